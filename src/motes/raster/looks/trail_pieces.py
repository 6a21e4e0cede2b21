"""Cuts trails into pieces, from the ring of earlier places that each particle keeps."""

import math

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.engine.view import EmitterView
from motes.raster.splats import SplatPieces
from motes.raster.tasks import FrameState
from motes.runtime.linker import NamedTable
from motes.runtime.pool import POSITION
from motes.runtime.spawning import mark_rows
from motes.runtime.tables import Table, make_room, new_table

_MAX_PIECES_PER_SPAN = 3
_FINE_SPLATS = 60_000
"""Spans between two remembered places are cut into pieces, until there are this many."""
_MAX_SPLATS = 1_000_000
"""Beyond this many, remembered places are skipped, and the spline bridges them."""


@struct
class TrailPieces(SplatPieces):
    """The tables of some moments of every row's path. The first moment is now."""

    seconds: float
    sizes: Table
    """The rows, the spans between moments, and the pieces of a span."""
    ages: Table
    """Each moment's seconds before now."""
    places: Table
    """By moment, axis and row."""
    jumps: Table
    """How often each row had jumped by each moment, if any can."""
    lengths: Table
    """How far each row has come since each moment, if it `measures` that."""
    measures: bool = False

    def __init__(
        self, frame: FrameState, emitter: EmitterView, seconds: float, measures: bool
    ) -> None:
        tables = {name: new_table(1) for name in ("sizes", "ages", "places", "jumps", "lengths")}
        super().__init__(frame, emitter=emitter.index, seconds=seconds, measures=measures, **tables)
        self._named: list[NamedTable] = [(x, [f"trail.{name}"]) for name, x in tables.items()]

    def named_tables(self) -> list[NamedTable]:
        return self._named

    def run(self) -> Resumable[None]:
        world, moment = self.frame.world, self.frame.clock.moment
        emitter, clock, size = world.emitters[self.emitter], world.clock, world.dimensions
        count, every, columns = emitter.frame.count, emitter.trail_every, emitter.columns
        # Places are numbered as they are taken. The oldest to show is `seconds` before the step.
        latest = clock.step // every
        newest = oldest = latest - (round(moment - latest * every, 6) <= 0)
        while (
            latest - oldest < emitter.trail_places
            and clock.step - (oldest + 1) * every < self.seconds * clock.rate
        ):
            oldest -= 1
        known = newest - oldest
        # How many dead rows linger depends on how the moment was reached, so the living decide.
        living = yield from mark_rows(world, emitter.frame, world.mark_living)
        spans = min(known, max(_MAX_SPLATS // max(living, count // 2, 1), 1))
        pieces = min(_FINE_SPLATS // max(spans * living, 1), _MAX_SPLATS // max(spans * count, 1))
        pieces = min(max(pieces, 1), _MAX_PIECES_PER_SPAN)
        yield from make_room(self.sizes, 3)
        yield from make_room(self.ages, spans + 1)
        yield from make_room(self.places, (spans + 1) * size * count)
        yield from make_room(self.jumps, (spans + 1) * count * (columns.trail_jumps >= 0))
        rows, sizes = emitter.frame.rows.bits, self.sizes.bits[0]
        sizes[0], sizes[1], sizes[2] = count, spans, pieces
        for n in range(spans + 1):
            taken = newest + 1 - round(n * known / max(spans, 1))
            place = taken % emitter.trail_places
            self.ages.floats[0, n] = round(moment - taken * every, 6) / clock.rate if n else 0.0
            for axis in range(size):
                column = columns.trail + place * size + axis if n else POSITION + axis
                start = (n * size + axis) * count
                self.places.bits[0, start : start + count] = rows[column, :count]
            if columns.trail_jumps >= 0:
                column = columns.trail_jumps + place if n else columns.jump_count
                self.jumps.bits[0, n * count : (n + 1) * count] = rows[column, :count]
        self.count = count * spans * pieces
        if self.measures:
            yield from make_room(self.lengths, (spans + 1) * count)
            self._measure(count, spans, size)

    def _measure(self, count: int, spans: int, size: int) -> None:
        places, lengths = self.places.floats[0], self.lengths.floats[0]
        lengths[:count] = 0
        for n in range(spans):
            for row in range(count):
                squared = 0.0
                for axis in range(size):
                    at = (n * size + axis) * count + row
                    step = places[at + size * count] - places[at]
                    squared += step * step
                lengths[(n + 1) * count + row] = lengths[n * count + row] + math.sqrt(squared)
