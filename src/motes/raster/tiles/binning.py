"""Binning: lists for each tile the splats that touch it, in the order in which they are painted.

It is a counting sort. Each thread counts its piece of the splats by tile, a prefix sum turns the
counts into cursors, and each thread then scatters its splats' numbers through its own cursors.
"""

from typing import Annotated

import numpy as np

from motes.backend.blocks import Entry, Struct, address_of, struct
from motes.backend.code import Code
from motes.backend.functions.entries import Const, code_of, inlined
from motes.backend.functions.intrinsics import load_vector, prefetch, store_vector
from motes.backend.tracing import loaded
from motes.base.errors import EffectError
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.intrinsics import keep_loops_rolled

CULLED = 0x0001_0001
"""The tile rectangle of a splat that is not drawn. A rectangle's four bytes are its first and last
tile across, then its first and last tile down."""
MAX_ENTRIES = 100_000_000
SPARE_ENTRIES = 40
"""Painters read this far ahead, to fetch records early."""
_NS_PER_SPLAT = 10
_LANES = 8
_ENTRIES_PER_LINE = 16


@struct
class Bins(Struct):
    """A frame's splats by tile: those of tile n are `entries[starts[n]:starts[n + 1]]`."""

    across: int
    down: int
    pitch: int
    """The counters in a row: one more than the tiles, filled up to whole vectors."""
    splats: int
    pieces: int
    rectangles: Annotated[np.ndarray, np.uint32]
    """Each splat's tile rectangle. The batches write these."""
    keys: Annotated[np.ndarray, np.uint64]
    """For a sorted frame, each splat's number with its sort key above. The batches write these."""
    counters: Annotated[np.ndarray, np.uint32, (-1, -1)]
    """For each piece, a grid that is a tile wider and higher than the frame."""
    starts: Annotated[np.ndarray, np.int64]
    entries: Annotated[np.ndarray, np.uint32]
    count_entries: Code
    prefix_sum: Code
    scatter_entries: Code

    def __init__(self, across: int, down: int, is_sorted: bool) -> None:
        super().__init__(across=across, down=down, pitch=(across + _LANES) // _LANES * _LANES)
        self.rectangles = self.entries = np.empty(0, np.uint32)
        self.keys, self.starts = np.empty(0, np.uint64), np.zeros(across * down + 1, np.int64)
        self.counters = np.empty((1, self.pitch * (down + 1)), np.uint32)
        self._is_sorted, self._address = is_sorted, address_of(self)
        self.count_entries = loaded(code_of(_count_entries, is_sorted=is_sorted))
        self.prefix_sum = loaded(code_of(_prefix_sum))
        self.scatter_entries = loaded(code_of(_scatter_entries, is_sorted=is_sorted))

    def reserve(self, splats: int) -> None:
        if splats > len(self.rectangles):
            self.keys = aligned(2 * splats * self._is_sorted, np.uint64)
            self.rectangles = aligned(2 * splats, np.uint32)

    def fill(self, splats: int, threads: int) -> int:
        """Bins so many splats, and returns the number of entries."""
        pieces = threads if splats * _NS_PER_SPLAT > WORTH_A_THREAD_NS else 1
        if pieces > len(self.counters):
            self.counters = np.empty((pieces, self.counters.shape[1]), np.uint32)
        self.splats, self.pieces = splats, pieces
        if self._is_sorted:
            _sort(self.keys[:splats], pieces)
        self._run_pieces(self.count_entries.load())
        total = self.prefix_sum.load()(self._address, 0, self.down)
        if (needed := self.room_for(total)) > len(self.entries):
            if total > MAX_ENTRIES:
                raise EffectError(
                    f"the particles overlap too much to be drawn: they make {total:,} pieces of "
                    f'tiles, and the limit is {MAX_ENTRIES:,}. Lower their "size" or their number.'
                )
            self.entries = np.empty(needed + total // 2, np.uint32)
        self._run_pieces(self.scatter_entries.load())
        return total

    def touched_rows(self) -> tuple[int, int]:
        """The range of the rows of tiles that hold every splat."""
        first, stop = self.down, 0
        for rectangle in self.rectangles[: self.splats]:
            if rectangle != CULLED:
                _, _, top, bottom = _sides(rectangle)
                first, stop = min(first, top), max(stop, bottom + 1)
        return min(first, stop), stop

    def room_for(self, total: int) -> int:
        """The length that `entries` must have to take so many."""
        return total + SPARE_ENTRIES + self.pieces * _ENTRIES_PER_LINE

    def _run_pieces(self, work: Entry) -> None:
        if self.pieces == 1:
            work(self._address, 0, 1)
        else:
            each(lambda piece: work(self._address, piece, piece + 1), self.pieces, self.pieces)


def _sort(keys: np.ndarray, threads: int) -> None:
    if threads == 1:
        return keys.sort()
    middle = len(keys) // 2
    keys.partition(middle)
    halves, shares = (keys[:middle], keys[middle:]), (threads // 2, threads - threads // 2)
    each(lambda n: _sort(halves[n], shares[n]), 2, 2)


def _sides(rectangle: int) -> tuple[int, int, int, int]:
    return rectangle & 255, rectangle >> 8 & 255, rectangle >> 16 & 255, rectangle >> 24


def _count_entries(bins: Bins, piece: int, _: int, is_sorted: Const) -> None:
    """Counts a piece's splats in each tile.

    Only the corners of each rectangle are noted, and a summed-area table fills it in, so a large
    splat costs no more than a small one.
    """
    counts, pitch, rectangles = bins.counters[piece], bins.pitch, bins.rectangles
    keys, stop = bins.keys.view(np.uint32), bins.splats * (piece + 1) // bins.pieces
    counts[:] = 0
    for place in range(bins.splats * piece // bins.pieces, stop):
        if is_sorted:
            prefetch(rectangles, keys[2 * min(place + _ENTRIES_PER_LINE, stop - 1)])
            # Once they are sorted, each key's upper half is free to hold the rectangle.
            rectangle = keys[2 * place + 1] = rectangles[keys[2 * place]]
        else:
            rectangle = rectangles[place]
        left, right, top, bottom = _sides(rectangle)
        counts[top * pitch + left] += 1
        counts[top * pitch + right + 1] -= 1
        counts[(bottom + 1) * pitch + left] -= 1
        counts[(bottom + 1) * pitch + right + 1] += 1
    running = 0
    for cell in range(len(counts)):
        running += counts[cell]
        counts[cell] = running
    for cell in range(pitch, len(counts), _LANES):
        above = load_vector(counts, cell - pitch, _LANES)
        store_vector(counts, cell, load_vector(counts, cell, _LANES) + above)


def _prefix_sum(bins: Bins, top: int, bottom: int) -> int:
    """Turns each count into the place where that piece's entries for that tile begin."""
    keep_loops_rolled()
    total = 0
    for row in range(top, bottom):
        for column in range(bins.across):
            bins.starts[row * bins.across + column] = total
            for piece in range(bins.pieces):
                count = bins.counters[piece, row * bins.pitch + column]
                bins.counters[piece, row * bins.pitch + column] = total
                total += count
    bins.starts[bottom * bins.across] = total
    return total


def _scatter_entries(bins: Bins, piece: int, _: int, is_sorted: Const) -> None:
    """Enters each splat of a piece in the list of every tile that it touches."""
    keep_loops_rolled()
    cursors, pitch, entries = bins.counters[piece], bins.pitch, bins.entries
    keys, stop = bins.keys.view(np.uint32), bins.splats * (piece + 1) // bins.pieces
    spare = len(entries) - 1 - piece * _ENTRIES_PER_LINE
    for place in range(bins.splats * piece // bins.pieces, stop):
        splat = keys[2 * place] if is_sorted else place
        rectangle = keys[2 * place + 1] if is_sorted else bins.rectangles[place]
        left, right, top, bottom = _sides(rectangle)
        wider, higher, first = right - left, bottom - top, top * pitch + left
        prefetch(entries, cursors[first] + _ENTRIES_PER_LINE)
        if (wider | higher) >> 1 == 0:
            # Whether a small splat crosses a border cannot be predicted, so this does not branch.
            _append(entries, cursors, first, splat, 1, spare)
            _append(entries, cursors, first + 1, splat, wider, spare)
            _append(entries, cursors, first + pitch, splat, higher, spare)
            _append(entries, cursors, first + pitch + 1, splat, wider & higher, spare)
        else:
            for row in range(higher + 1):
                for column in range(wider + 1):
                    _append(entries, cursors, first + row * pitch + column, splat, 1, spare)


@inlined
def _append(
    entries: np.ndarray, cursors: np.ndarray, tile: int, splat: int, times: int, spare: int
) -> None:
    """Appends a splat to a tile's list once, or if `times` is 0, writes to the spare entry."""
    cursor = cursors[tile]
    entries[np.where(times, cursor, spare)] = splat
    cursors[tile] = cursor + times
