"""Lists for each tile the marks that reach it, in the order in which they are painted."""

from typing import Any

import numpy as np

from motes.base.errors import EffectError
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.native import (
    WHOLE,
    WORD,
    Arguments,
    Code,
    Layout,
    Routine,
    Value,
    Variable,
    routine,
)

NOWHERE = 0x0001_0001
"""The reach of a mark that is not drawn. A reach's bytes are its first and last tile across, then
its first and last tile down."""
MAX_ENTRIES = 100_000_000
SPARE_ENTRIES = 13
"""Painters read this far ahead, to fetch records early."""
_NS_PER_MARK = 10
_STRIDE = 8
_ENTRIES_PER_LINE = 16

_BINS = Layout(
    reaches=[WORD],
    keys=[WORD],
    pieces=WHOLE,
    across=WHOLE,
    down=WHOLE,
    tallies=[WORD],
    starts=[WHOLE],
    entries=[WORD],
)


def _pitch(across: Any) -> Any:
    """The tallies in a row: one more than the tiles, filled up to whole vectors."""
    return (across + _STRIDE) // _STRIDE * _STRIDE


class Bins:
    """Tile n's marks are `entries[starts[n]:starts[n + 1]]`.

    Write each mark's reach into `reaches`. For a sorted frame, write `keys` too: the mark's number,
    with its place in the order above that.
    """

    def __init__(self, across: int, down: int, is_sorted: bool) -> None:
        self.reaches = self.entries = np.empty(0, np.uint32)
        self.keys, self.starts = np.empty(0, np.uint64), np.zeros(across * down + 1, np.int64)
        self._cells, self._is_sorted, self._pieces = _pitch(across) * (down + 1), is_sorted, 0
        self._arguments = Arguments(_BINS, across=across, down=down, starts=self.starts)
        self._tally, self._add_up, self._scatter = _tally(is_sorted), _add_up(), _scatter(is_sorted)

    def make_room(self, count: int) -> None:
        if count > len(self.reaches):
            self.reaches = aligned(2 * count, np.uint32)
            self.keys = aligned(2 * count * self._is_sorted, np.uint64)
            self._arguments.update({"reaches": self.reaches, "keys": self.keys})

    def fill(self, count: int, threads: int) -> int:
        """Returns the number of entries."""
        pieces = threads if count * _NS_PER_MARK > WORTH_A_THREAD_NS else 1
        if pieces != self._pieces:
            self._pieces = self._arguments["pieces"] = pieces
            self._arguments["tallies"] = np.empty(pieces * self._cells, np.uint32)
        if self._is_sorted:
            _sort(self.keys[:count], pieces)
        self._by_piece(self._tally, count)
        total: int = self._add_up.run(self._arguments.address, 0, 0, 0)
        if total + SPARE_ENTRIES > len(self.entries):
            self._grow_entries(total)
        self._by_piece(self._scatter, count)
        return total

    def _by_piece(self, work: Routine, count: int) -> None:
        address, pieces = self._arguments.address, self._pieces
        if pieces == 1:
            work.run(address, 0, count, 0)
        else:
            each(lambda piece: work.run(address, piece, count, 0), pieces, pieces)

    def _grow_entries(self, total: int) -> None:
        if total > MAX_ENTRIES:
            raise EffectError(
                f"the particles overlap too much to be drawn: they make {total:,} pieces of tiles, "
                f'and the limit is {MAX_ENTRIES:,}. Lower their "size" or their number.'
            )
        self.entries = np.empty(total + total // 2 + SPARE_ENTRIES, np.uint32)
        self._arguments.update({"entries": self.entries})


def _sort(keys: np.ndarray, threads: int) -> None:
    if threads == 1:
        return keys.sort()
    middle = len(keys) // 2
    keys.partition(middle)
    halves, shares = (keys[:middle], keys[middle:]), (threads // 2, threads - threads // 2)
    each(lambda n: _sort(halves[n], shares[n]), 2, 2)


class _Piece:
    """One thread's share of the marks, and its own grid of tallies, a tile wider and higher."""

    def __init__(self, code: Code, is_sorted: bool) -> None:
        address, number, count, _ = code.parameters
        self.bins = bins = _BINS.read(address)
        self.start, self.stop = (count * n // bins.pieces for n in (number, number + 1))
        self.pitch = _pitch(bins.across)
        self.cells = self.pitch * (bins.down + 1)
        self.tallies = bins.tallies + number * self.cells
        self._is_sorted = is_sorted

    def fetch_reach(self, place: Value) -> None:
        """Once the keys are sorted, each one's upper half is free to hold its mark's reach."""
        keys, reaches = self.bins.keys, self.bins.reaches
        (reaches + keys[(place + _ENTRIES_PER_LINE).at_most(self.stop - 1) * 2]).prefetch()
        keys[place * 2 + 1] = reaches[keys[place * 2]]

    def mark(self, place: Value) -> tuple[Value, list[Value]]:
        """The number of the mark at a place in the order, and the bytes of its reach."""
        number, reach = place, self.bins.reaches[place]
        if self._is_sorted:
            number, reach = self.bins.keys[place * 2], self.bins.keys[place * 2 + 1]
        return number, [(reach >> shift) & 255 for shift in (0, 8, 16, 24)]


@routine
def _tally(code: Code, is_sorted: bool) -> None:
    """Marks only the corners of each reach, so that a large one costs no more than a small."""
    piece = _Piece(code, is_sorted)
    tallies, pitch = piece.tallies, piece.pitch
    with code.loop(0, piece.cells, _STRIDE) as cell:
        tallies[cell] = code.constant(np.zeros(_STRIDE, int), WORD)
    with code.loop(piece.start, piece.stop) as place:
        if is_sorted:
            piece.fetch_reach(place)
        _, (left, right, top, bottom) = piece.mark(place)
        for row, sign in ((top * pitch, 1), ((bottom + 1) * pitch, -1)):
            tallies[row + left] += sign
            tallies[row + right + 1] -= sign
    running = Variable(code.whole(0))
    with code.loop(0, piece.cells) as cell:
        running.set(running.get() + tallies[cell])
        tallies[cell] = running.get()
    with code.loop(pitch, piece.cells, _STRIDE) as cell:
        tallies[cell] = tallies.vector(cell, _STRIDE) + tallies.vector(cell - pitch, _STRIDE)


@routine
def _add_up(code: Code) -> Value:
    """Turns each tally into the place where that piece's entries for that tile begin."""
    bins = _BINS.read(code.parameters[0])
    pitch, total = _pitch(bins.across), Variable(code.whole(0))
    with code.loop(0, bins.down) as row, code.loop(0, bins.across) as column:
        bins.starts[row * bins.across + column] = total.get()
        with code.loop(0, bins.pieces) as piece:
            tally = bins.tallies + ((piece * (bins.down + 1) + row) * pitch + column)
            count, tally[0] = tally[0], total.get()
            total.set(total.get() + count)
    bins.starts[bins.down * bins.across] = total.get()
    return total.get()


@routine
def _scatter(code: Code, is_sorted: bool) -> None:
    piece = _Piece(code, is_sorted)
    entries, cursors = piece.bins.entries, piece.tallies
    spare = code.scratch(WORD, 1).address
    with code.loop(piece.start, piece.stop) as place:
        number, (left, right, top, bottom) = piece.mark(place)
        wider, higher = right - left, bottom - top
        first = cursors + (top * piece.pitch + left)
        (entries + (first[0] + _ENTRIES_PER_LINE)).prefetch()

        def enter(cell: Value | int, count: Value | None = None) -> None:
            cursor = first[cell]
            address = (entries + cursor).address
            if count:
                address = address.unless(count.equals(0), spare)
            address.pointing_at(WORD)[0] = number
            first[cell] = cursor + (count or 1)

        with code.either(((wider | higher) >> 1).equals(0)) as (small, large):
            # Whether a small mark crosses a border cannot be predicted, so this does not branch.
            with small:
                enter(0)
                enter(1, wider)
                enter(piece.pitch, higher)
                enter(piece.pitch + 1, wider & higher)
            with large, code.loop(0, higher + 1) as row, code.loop(0, wider + 1) as column:
                enter(row * piece.pitch + column)
