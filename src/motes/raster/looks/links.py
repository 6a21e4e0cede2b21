"""Links: a line between each two near particles, found through the neighbour grid."""

from typing import NamedTuple

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.graph import Node, lane, lookup
from motes.formula.operations import UINT
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.geometry.neighbours import Neighbours, NeighbourSearch
from motes.geometry.scratch import Scratch
from motes.model.looks import Links
from motes.raster.cutting import at_row, read_at
from motes.raster.looks.strokes import NUDGED_PIXEL, defocused, half_width, hard_cover, line_end
from motes.raster.splats import (
    PIXEL,
    Footprint,
    Paint,
    RenderState,
    Splat,
    SplatPieces,
    SplatShader,
    strength_of,
)
from motes.raster.tasks import DerivedUniforms, FrameState, or_zero, perform
from motes.runtime.linker import NamedTable
from motes.runtime.pool import POSITION
from motes.runtime.spawning import mark_rows
from motes.runtime.tables import Table, make_room, new_table

_MAX_NEIGHBOURS, _MAX_LISTED = 128, 2_000_000
"""For one particle, and for all. Each line is listed from both its ends."""
_ROW = lane()
_ENDS = [lookup(f"links.{n}", _ROW, UINT) for n in range(2)]


class _End(NamedTuple):
    """One end of a line, on the screen."""

    pixel: Vec
    radius: Node
    paint: Paint
    size: Node
    in_view: Vec


class LinksShader(SplatShader[Links]):
    """The splat shader of `Links`, which makes a splat for each line."""

    draws = Links

    def pieces(self, frame: FrameState, emitter: EmitterView) -> "NearPairs":
        return NearPairs(frame, emitter, self.look)

    def per_splat(self, node: Node) -> Node | None:
        return None if node is _ROW else read_at(node, _ENDS[0])

    def splat(self, p: Scope, state: RenderState) -> Splat:
        one, other = (self._end(p, state, row) for row in _ENDS)
        fade = f.clamp(1 - f.length(other.in_view - one.in_view) / lookup("links.distance", 0))
        chord, radius = other.pixel - one.pixel, f.max(one.radius, other.radius) + 0.5
        along, length = f.normalize(chord), f.length(chord)
        offset = (NUDGED_PIXEL if state.is_pixelated else PIXEL) - one.pixel
        share = f.clamp(f.dot(offset, along * (1 / length)))
        gap, half = f.length(offset - chord * share), f.mix(one.radius, other.radius, share)
        softness, gain = defocused(state, 0.0, half, one.in_view.z)
        cover = f.clamp((half + 0.5 - gap) / (1 + half * softness)) * gain
        cover = hard_cover(gap, half, along) if state.is_pixelated else cover
        first, last = one.paint.times(fade), other.paint.times(fade)
        size = f.max(one.size, other.size)
        return Splat(
            Footprint(one.pixel + chord * 0.5, f.vec(0.5 * length + radius, radius), False, along),
            first.mix(last, share).times(cover),
            depth=f.min(one.in_view.z, other.in_view.z),
            size=f.where(f.dot(along, along) > 0.5, size, 0.0),
            strength=strength_of(first.plus(last), self.is_additive),
            fade=(size * -0.5, 0.0),
        )

    def _end(self, p: Scope, state: RenderState, row: Node) -> _End:
        paint, projector = state.paint_of(self.look, p), state.projector
        own = f.max(0.0, scaled_diameter(p, self.look)), paint.alpha, *paint.light, *p.position
        size, alpha, *rest = at_row(own, row)
        in_view = projector.to_view(Vec(rest[3:]))
        radius, gain = half_width(size, in_view.z, state)
        paint = Paint(Vec(rest[:3]), alpha).times(gain)
        return _End(line_end(in_view, state), radius, paint, size, in_view)


@struct
class NearPairs(SplatPieces):
    """Lists the rows at the two ends of each line."""

    distance: DerivedUniforms
    search: NeighbourSearch
    scratch: Scratch
    ends: Table
    reach: Table
    """The distance, for the look's graph."""

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Links) -> None:
        view = frame.view
        distance = DerivedUniforms(
            frame,
            (NearPairs, look.path),
            lambda: {"distance": or_zero(view.scope()(look.distance))},
        )
        search = NeighbourSearch(dimensions=view.effect.dimensions, radius=0.0, maximum=0)
        super().__init__(frame=frame, emitter=emitter.index)
        self.distance, self.search = distance, search
        self.scratch, self.ends, self.reach = Scratch(), new_table(2), new_table(1)

    def named_tables(self) -> list[NamedTable]:
        return [(self.ends, ["links.0", "links.1"]), (self.reach, ["links.distance"])]

    def run(self) -> Resumable[None]:
        world, self.count = self.frame.world, 0
        pool = world.emitters[self.emitter].frame
        yield from perform(self.distance)
        yield from make_room(self.reach, 1)
        living = yield from mark_rows(world, pool, world.mark_living)
        self.reach.floats[0, 0] = self.search.radius = self.distance.scalars.values[0]
        if living < 2 or self.search.radius <= 0:
            return
        self.scratch.release()
        points = yield from self.scratch.rows(living)
        rows = yield from self.scratch.array(np.uint32, living)
        points[:], count = 0, 0
        for row in range(pool.count):
            if world.marks.buffer.memory[row]:
                for axis in range(world.dimensions):
                    points[count, axis] = pool.rows.floats[POSITION + axis, row]
                rows[count], count = row, count + 1
        self.search.maximum = min(max(_MAX_LISTED // living, 1), _MAX_NEIGHBOURS)
        near = yield from self.search.among(points, self.scratch, world.threads)
        listed = 0
        for n in near.counts:
            listed += n
        yield from make_room(self.ends, listed + 1)
        self._list(near, rows)

    def _list(self, near: Neighbours, rows: np.ndarray) -> None:
        ends, count = self.ends.bits, 0
        for n in range(len(rows)):
            for other in near.table[n, : near.counts[n]]:
                ends[0, count], ends[1, count] = rows[near.order[n]], rows[near.order[other]]
                count += other > n
        self.count = count
