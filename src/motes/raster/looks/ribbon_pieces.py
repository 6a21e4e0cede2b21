"""Threads an emitter's particles into ribbons, and cuts those into pieces."""

import math

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.engine.view import EmitterView
from motes.geometry.scratch import Scratch
from motes.raster.splats import SplatPieces
from motes.raster.tasks import FrameState
from motes.runtime.linker import NamedTable
from motes.runtime.pool import POSITION
from motes.runtime.sorting import items_to_sort, sort_descending
from motes.runtime.spawning import mark_rows
from motes.runtime.tables import Table, make_room, new_table

NEIGHBOURS = 3
"""A segment knows so many others on each side, and leaves them the pixels that are nearer."""
ROWS = [f"ribbon.row.{n}" for n in range(2 * NEIGHBOURS + 2)]
"""The particles at their ends. Beyond the end of a ribbon, its last is repeated."""
NUMBERS = [f"ribbon.{name}" for name in ("from", "to", "before", "until", "whole")]
"""The shares of its segment that a piece spans, and the ribbon's length up to each end of that
segment and in all."""
_FROM, _TO, _BEFORE, _UNTIL, _WHOLE = range(len(ROWS), len(ROWS) + len(NUMBERS))
_ROW_COUNT = len(ROWS)
_PIECES_PER_RIBBON = 48
"""Long segments are cut, so that formulas in `along` are followed between far particles."""
_FINE_SPLATS = 30_000
"""With many ribbons, they are cut less, to stay near this many pieces."""
_LONGEST = 1e18


@struct
class RibbonPieces(SplatPieces):
    """The table of `ROWS` and `NUMBERS`, with a row for each piece of each segment."""

    strip_column: int
    scratch: Scratch
    table: Table

    def __init__(self, frame: FrameState, emitter: EmitterView) -> None:
        column = list(emitter.columns).index("strip")
        super().__init__(frame=frame, emitter=emitter.index)
        self.strip_column = column
        self.scratch, self.table = Scratch(), new_table(len(ROWS) + len(NUMBERS))

    def named_tables(self) -> list[NamedTable]:
        return [(self.table, [*ROWS, *NUMBERS])]

    def run(self) -> Resumable[None]:
        world, self.count = self.frame.world, 0
        pool = world.emitters[self.emitter].frame
        living = yield from mark_rows(world, pool, world.mark_living)
        if living < 2:
            return
        self.scratch.release()
        rows = yield from self.scratch.array(np.uint32, living)
        lengths = yield from self.scratch.array(np.float64, living)
        room = yield from items_to_sort(world.scratch, living)
        count = 0
        for row in range(pool.count):
            if world.marks.buffer.memory[row]:
                room[count].key, room[count].row = pool.rows.bits[self.strip_column, row], row
                count += 1
        # The sort is stable, so each ribbon's particles stay in the order of their births.
        room[:living] = sort_descending(room)
        _name_by_age(room[:living])
        count, ribbons = self._measure(sort_descending(room), rows, lengths)
        detail = min(max(_FINE_SPLATS // ribbons, 1), _PIECES_PER_RIBBON)
        yield from make_room(self.table, count + ribbons * detail)
        first = 0
        for n in range(1, count + 1):
            if n == count or not lengths[n]:
                self._cut(rows[first:n], lengths[first:n], detail)
                first = n

    def _measure(self, items: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> tuple[int, int]:
        """Lists each row with the length of its ribbon so far. Counts them, and the ribbons.

        A particle is left out if it is just where the one before is, or is nowhere.
        """
        world, count, ribbons, strip = self.frame.world, 0, 0, -1.0
        floats = world.emitters[self.emitter].frame.rows.floats
        for item in items:
            squared, reach = 0.0, 0.0
            for axis in range(POSITION, POSITION + world.dimensions):
                here = float(floats[axis, item.row])
                step = here - floats[axis, rows[count - 1]] if count else 0.0
                squared, reach = squared + step * step, reach + abs(here)
            is_first = item.key != strip
            if reach < _LONGEST and (is_first or squared > 0):
                lengths[count] = 0.0 if is_first else lengths[count - 1] + math.sqrt(squared)
                rows[count], strip = item.row, item.key
                count, ribbons = count + 1, ribbons + is_first
        return count, max(ribbons, 1)

    def _cut(self, rows: np.ndarray, lengths: np.ndarray, detail: int) -> None:
        bits, floats, last = self.table.bits, self.table.floats, len(rows) - 1
        for n in range(last):
            pieces = max(math.ceil((lengths[n + 1] - lengths[n]) / lengths[last] * detail), 1)
            for piece in range(pieces):
                at = self.count + piece
                for k in range(_ROW_COUNT):
                    bits[k, at] = rows[min(max(n + k - NEIGHBOURS, 0), last)]
                floats[_FROM, at], floats[_TO, at] = piece / pieces, (piece + 1) / pieces
                floats[_BEFORE, at], floats[_UNTIL, at] = lengths[n], lengths[n + 1]
                floats[_WHOLE, at] = lengths[last]
            self.count += pieces


def _name_by_age(items: np.ndarray) -> None:
    """Keys each ribbon by its first row, so that older ones are drawn first.

    The numbers that tell ribbons apart differ from one cycle of a loop to the next.
    """
    strip, first = -1.0, 0.0
    for n in range(len(items)):
        if items[n].key != strip:
            strip, first = items[n].key, float(items[n].row)
        items[n].key = 2.0**32 - first
