"""Lists for each tile the marks that reach it, in the order in which they are painted."""

import numpy as np

from motes.base.errors import EffectError
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.native import (
    WHOLE,
    WORD,
    Arguments,
    Code,
    Layout,
    Value,
    Variable,
    aligned,
    routine,
)

NOWHERE = 0x0001_0001
"""The reach of a mark that is not drawn. A reach's bytes are its first and last tile across, then
its first and last tile down."""
MOST_ENTRIES = 100_000_000
SPARE_ENTRIES = 6
"""Painters read this far ahead, to fetch records early."""
_NS_PER_MARK = 5

_BINS = Layout(
    reaches=[WORD],
    keys=[WORD],
    count=WHOLE,
    pieces=WHOLE,
    across=WHOLE,
    down=WHOLE,
    tallies=[WORD],
    starts=[WHOLE],
    entries=[WORD],
)


class Bins:
    """Tile n's marks are `entries[starts[n]:starts[n + 1]]`.

    Write each mark's reach into `reaches`. For a sorted frame, write `keys` too: the mark's number,
    with its place in the order above that.
    """

    def __init__(self) -> None:
        self.reaches = self.entries = self._tallies = np.empty(0, np.uint32)
        self.keys = self.starts = np.empty(0, np.int64)
        self._arguments = Arguments(_BINS)
        self._grid = (0, 0, 0)

    def make_room(self, count: int, is_sorted: bool) -> None:
        if count > len(self.reaches):
            self.reaches = aligned(2 * count, np.uint32)
        if is_sorted and count > len(self.keys):
            self.keys = aligned(2 * count, np.uint64)

    def fill(self, count: int, is_sorted: bool, across: int, down: int, threads: int) -> int:
        """Returns the number of entries."""
        pieces = threads if count * _NS_PER_MARK > WORTH_A_THREAD_NS else 1
        if self._grid != (across, down, pieces):
            self._lay_out(across, down, pieces)
        if is_sorted:
            self.keys[:count].sort()
        self._arguments.update({"reaches": self.reaches, "keys": self.keys, "count": count})
        address = self._arguments.address
        tally, scatter = _tally(is_sorted).run, _scatter(is_sorted).run
        each(lambda piece: tally(address, piece, 0, 0), pieces, pieces)
        total: int = _add_up().run(address, 0, 0, 0)
        if total + SPARE_ENTRIES > len(self.entries):
            self._grow_entries(total)
        each(lambda piece: scatter(address, piece, 0, 0), pieces, pieces)
        return total

    def _lay_out(self, across: int, down: int, pieces: int) -> None:
        self._grid = across, down, pieces
        self._tallies = np.empty(pieces * (across + 1) * (down + 1), np.uint32)
        self.starts = np.empty(across * down + 1, np.int64)
        grid = {"across": across, "down": down, "pieces": pieces}
        self._arguments.update(grid | {"tallies": self._tallies, "starts": self.starts})

    def _grow_entries(self, total: int) -> None:
        if total > MOST_ENTRIES:
            raise EffectError(
                f"the particles overlap too much to be drawn: they make {total:,} pieces of tiles, "
                f'and the limit is {MOST_ENTRIES:,}. Lower their "size" or their number.'
            )
        self.entries = np.empty(total + total // 2 + SPARE_ENTRIES, np.uint32)
        self._arguments.update({"entries": self.entries})


class _Piece:
    """One thread's share of the marks, and its own grid of tallies, a tile wider and higher."""

    def __init__(self, code: Code, is_sorted: bool) -> None:
        address, number, *_ = code.parameters
        self.bins = bins = _BINS.read(address)
        self.start, self.stop = (bins.count * n // bins.pieces for n in (number, number + 1))
        self.pitch = bins.across + 1
        self.cells = self.pitch * (bins.down + 1)
        self.tallies = bins.tallies + number * self.cells
        self._is_sorted = is_sorted

    def mark(self, place: Value) -> tuple[Value, list[Value]]:
        """The number of the mark at a place in the order, and the bytes of its reach."""
        number = self.bins.keys[place * 2] if self._is_sorted else place
        reach = self.bins.reaches[number]
        return number, [(reach >> shift) & 255 for shift in (0, 8, 16, 24)]


@routine
def _tally(code: Code, is_sorted: bool) -> None:
    """Marks only the corners of each reach, so that a large one costs no more than a small."""
    piece = _Piece(code, is_sorted)
    tallies, pitch = piece.tallies, piece.pitch
    with code.loop(0, piece.cells) as cell:
        tallies[cell] = 0
    with code.loop(piece.start, piece.stop) as place:
        _, (left, right, top, bottom) = piece.mark(place)
        for row, sign in ((top * pitch, 1), ((bottom + 1) * pitch, -1)):
            tallies[row + left] += sign
            tallies[row + right + 1] -= sign
    with code.loop(1, piece.cells) as cell:
        tallies[cell] += tallies[cell - 1]
    with code.loop(pitch, piece.cells) as cell:
        tallies[cell] += tallies[cell - pitch]


@routine
def _add_up(code: Code) -> Value:
    """Turns each tally into the place where that piece's entries for that tile begin."""
    bins = _BINS.read(code.parameters[0])
    cells = (bins.across + 1) * (bins.down + 1)
    total = Variable(code.whole(0))
    with code.loop(0, bins.down) as row, code.loop(0, bins.across) as column:
        tile = row * bins.across + column
        bins.starts[tile] = total.get()
        with code.loop(0, bins.pieces) as piece:
            tally = bins.tallies + (piece * cells + tile + row)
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
