"""The task that makes a frame's splat records, sorts them and draws them into the paint."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Buffer, Resumable
from motes.raster.gpu.commands import (
    ClipTo,
    DrawCall,
    GpuArray,
    GpuTarget,
    aim_at,
    draw_quads,
    fill,
    rows_for,
    write_records,
    write_table,
)
from motes.raster.gpu.sorting import room_to_sort, sorted_values
from motes.raster.splats import SplatPieces
from motes.raster.tasks import Task, perform
from motes.runtime.launch import Launch, run_over
from motes.runtime.linker import NamedTable
from motes.runtime.pool import Pool
from motes.runtime.tables import Table, make_room

NOT_DRAWN = 0xFFFFFFFF
"""The sort key of a splat that is culled."""
_MAX_BOXED = 10_000
"""More splats than this are taken to cover the frame."""
_SPLATS_PER_PARTIAL_SUM, _MAX_PARTIAL_SUMS = 500, 16


@struct
class LookRecords(Struct):
    """The records of one look's splats, as a column for each field.

    Then come why each is culled, its sort key if it has one, and its sides if those are found:
    left and top, and right and bottom negated.
    """

    emitter: int
    pool: Pool
    pieces: SplatPieces | None
    outlives_particles: int
    """1 if it may show when there are none."""
    launch: Launch
    with_sides: Launch | None
    table: Table
    width: int
    """The fields of a record."""
    section: Annotated[np.ndarray, np.float64, (2,)]
    count: int = 0

    def culled(self) -> np.ndarray:
        """How many of the last frame's splats had each of the `CULL_REASONS`."""
        return np.bincount(self.table.bits[self.width, : self.count])

    def fill(self, threads: int) -> Resumable[int]:
        """Works this frame's records out, and returns how many of them are drawn."""
        count, launch = self.pool.count, self.launch
        if self.pieces is not None:
            yield from perform(self.pieces)
            count = self.pieces.count
        yield from make_room(self.table, count)
        if self.with_sides is not None and count <= _MAX_BOXED:
            launch = self.with_sides
        self.count = count
        return (yield from run_over(launch, self.pool.rows, 0, count, threads))


@struct
class UploadedPieces(SplatPieces):
    """Stands in for pieces that make their own texels, and uploads those."""

    pieces: SplatPieces
    array: GpuArray

    def named_tables(self) -> list[NamedTable]:
        return self.pieces.named_tables()

    def run(self) -> Resumable[None]:
        yield from perform(self.pieces)
        self.count, texels = self.pieces.count, self.pieces.texels
        if self.count and texels is not None:
            words = texels.memory.view(np.uint32)[: self.pieces.texel_count]
            yield from write_table(self.array, words, 0)


@struct
class SplatPass(Task):
    """Draws all of a simulation's blended looks into the paint, and then has the film finish."""

    looks: Sequence[LookRecords]
    calls: Sequence[DrawCall]
    """One for each look, or one for all if they are sorted."""
    paint: GpuTarget
    records: GpuArray
    order: GpuArray | None
    """The numbers of the splats that are drawn, from back to front, if they are sorted."""
    sorting: Buffer
    uniforms: Annotated[np.ndarray, np.float64]
    """A draw's first quad, and the number of each look's first splat."""
    shown: Annotated[np.ndarray, np.bool_]
    is_half: Annotated[np.ndarray, np.float64, (1,)]
    add_partial_sum: DrawCall | None
    partial_sum: GpuTarget
    is_boxed: bool
    """Whether only the pixels near splats need to be finished."""
    film: Task
    drawn: int = 0

    def run(self) -> Resumable[None]:
        proj, self.drawn, rows = self.frame.projections[0], 0, 0
        for look in self.looks:
            look.count = 0
            if self.shown[look.emitter] and look.pool.count | look.outlives_particles:
                self.drawn += yield from look.fill(self.frame.world.threads)
            look.section[0] = rows
            rows += look.width * rows_for(look.count)
        if self.is_boxed:
            if not self.drawn:
                return
            x, y, right, bottom = self._box()
            yield ClipTo(x, y, right - x, bottom - y)
        yield from aim_at(self.paint, proj.width, proj.height, True)
        if self.drawn:
            for look in self.looks:
                columns = look.table.bits[: look.width]
                yield from write_records(self.records, rows, look.section, columns, look.count)
            yield from self._draw()
        yield from perform(self.film)

    def _box(self) -> tuple[int, int, int, int]:
        """The first column and row that the records may touch, and those after the last."""
        proj, sides = self.frame.projections[0], np.empty(4, np.float32)
        sides[:] = np.inf
        for look in self.looks:
            if look.count > _MAX_BOXED:
                return 0, 0, int(proj.width), int(proj.height)
            for n in range(4):
                lowest = sides[n]
                for side in look.table.floats[look.table.columns - 4 + n, : look.count]:
                    lowest = min(lowest, side)
                sides[n] = lowest
        right, bottom = min(1.0 - sides[2], proj.width), min(1.0 - sides[3], proj.height)
        return int(sides[0]), int(sides[1]), int(right), int(bottom)

    def _draw(self) -> Resumable[None]:
        total = 0
        for n in range(len(self.looks)):
            self.uniforms[1 + n] = total
            total += self.looks[n].count
        if self.order is not None:
            room = yield from room_to_sort(self.sorting, self.drawn + 1)
            yield from write_table(self.order, self._sorted(room), 0)
            total = self.drawn
        # In float16, whatever is less than a thousandth of what it is added to would be lost.
        share = max((total - 1) // _MAX_PARTIAL_SUMS + 1, _SPLATS_PER_PARTIAL_SUM)
        share = share if self.is_half[0] else total
        for n in range(len(self.calls)):
            first, count = 0, total if self.order is not None else self.looks[n].count
            while first < count:
                stop, proj = min(first + share, count), self.frame.projections[0]
                if share < total:
                    yield from aim_at(self.partial_sum, proj.width, proj.height, True)
                yield from draw_quads(self.calls[n], self.uniforms, first, stop)
                if share < total and self.add_partial_sum is not None:
                    yield from fill(self.add_partial_sum, proj.width, proj.height)
                first = stop

    def _sorted(self, room: np.ndarray) -> np.ndarray:
        count = number = 0
        for look in self.looks:
            for key in look.table.bits[look.width + 1, : look.count]:
                room[0, 0, count], room[0, 1, count] = key, number
                count, number = count + (key != NOT_DRAWN), number + 1
        return sorted_values(room, count)
