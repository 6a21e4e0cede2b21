"""Ribbons: straight segments from particle to particle, which meet in round joints.

A pixel is painted by the segment that is nearest to it, and by no other close by. So a joint has
neither a gap nor a bead, however sharp it is. All this is on the screen, so nothing can twist.
"""

from typing import NamedTuple

from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lane, lookup
from motes.formula.operations import UINT
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Ribbon
from motes.raster.cutting import at_row, read_at
from motes.raster.looks.ribbon_pieces import NEIGHBOURS, NUMBERS, ROWS, RibbonPieces
from motes.raster.looks.strokes import NUDGED_PIXEL, StripShader, half_width, line_end
from motes.raster.splats import Footprint, Paint, RenderState, Splat, strength_of
from motes.raster.tasks import FrameState

_ROW = lane()
_ROWS = [lookup(name, _ROW, UINT) for name in ROWS]
_FROM, _TO, _BEFORE, _UNTIL, _WHOLE = (lookup(name, _ROW) for name in NUMBERS)
_CLIP = 10
"""Segments are cut off at so many times the near plane's depth, where pixels are still exact."""
_TIE = 1e-3
"""In pixels. Of two segments that are as near as this, the earlier one wins."""


class _Segment:
    """The line between two particles, as far as it is before the camera, and where a pixel is."""

    def __init__(self, p: Scope, state: RenderState, rows: list[Node]) -> None:
        projector = self._projector = state.projector
        self._start, self._end = (projector.to_view(Vec(at_row(p.position, x))) for x in rows)
        self.exists, self.seen = rows[0] != rows[1], (as_node(0.0), as_node(1.0))
        """The shares of it between which it is before the camera."""
        if projector.is_perspective:
            near, one, other = projector.near * _CLIP, self._start.z, self._end.z
            cut = (near - one) / (other - one)
            self.seen = f.where(one < near, cut, 0.0), f.where(other < near, cut, 1.0)
            self.exists &= f.max(one, other) > near
        self._depths = [self.point(share).z for share in self.seen]
        self.origin, end = (line_end(self.point(share), state) for share in self.seen)
        self.chord, offset = end - self.origin, NUDGED_PIXEL - self.origin
        self.share = f.dot(offset, self.chord * (1 / f.max(f.dot(self.chord, self.chord), 1e-12)))
        """How far along the chord the pixel is. Beyond its ends, this is outside 0 to 1."""
        self.distance = f.length(offset - self.chord * f.clamp(self.share))

    def point(self, share: Node) -> Vec:
        return self._start * (1 - share) + self._end * share

    def on_chord(self, share: Node) -> Node:
        """Where on the screen a share of it lies, as a share of the chord."""
        if not self._projector.is_perspective:
            return share
        first, last = self.seen
        before, after = (share - first) * self._depths[1], (last - share) * self._depths[0]
        return before / (before + after)

    def loses_to(self, later: "_Segment", is_next: bool) -> Node:
        """Whether a later segment takes the pixel. If not, this one takes it from that."""
        return (self.share >= 1 if is_next else as_node(False)) | (
            (later.share > 0) & (later.distance + _TIE < self.distance)
        )


class _PieceEnd(NamedTuple):
    """One end of a piece of a segment."""

    share: Node
    """Of the chord."""
    depth: Node
    size: Node
    radius: Node
    paint: Paint
    copies: Node


class RibbonShader(StripShader[Ribbon]):
    """The splat shader of a `Ribbon`, which makes a splat for each piece of each segment."""

    draws = Ribbon

    def pieces(self, frame: FrameState, emitter: EmitterView) -> RibbonPieces:
        return RibbonPieces(frame, emitter)

    def per_splat(self, node: Node) -> Node | None:
        return None if node is _ROW else read_at(node, _ROWS[NEIGHBOURS + 1])

    def splat(self, p: Scope, state: RenderState) -> Splat:
        segments = [_Segment(p, state, _ROWS[n : n + 2]) for n in range(2 * NEIGHBOURS + 1)]
        own, is_mine = segments[NEIGHBOURS], _is_nearest(segments)
        shares = [f.clamp(share, *own.seen) for share in (_FROM, _TO)]
        first, last = (self._end(p, state, own, share) for share in shares)
        begins, ends = shares[0] <= own.seen[0], shares[1] >= own.seen[1]
        if self.texture:  # It is cut off square where the ribbon ends.
            begins &= segments[NEIGHBOURS - 1].exists
            ends &= segments[NEIGHBOURS + 1].exists
        is_mine &= (own.share >= f.where(begins, -1e30, first.share)) & (
            own.share < f.where(ends, 1e30, last.share)
        )
        share = f.clamp((own.share - first.share) * (1 / f.max(last.share - first.share, 1e-9)))
        radius, along = f.mix(first.radius, last.radius, share), f.normalize(own.chord)
        along = f.where(f.dot(along, along) > 0.5, along, f.vec(1.0, 0.0))
        depth = None
        if state.projector.is_perspective:  # What is linear in the world is not so on the screen.
            depth = 1 / f.mix(1 / first.depth, 1 / last.depth, share)
            share = share * depth / last.depth
        elif not state.projector.is_canvas:
            depth = f.mix(first.depth, last.depth, share)
        paint = first.paint.mix(last.paint, share)
        length, widest = f.length(own.chord), f.max(first.radius, last.radius)
        if self.texture:
            # Round the outside of a joint, the side is told by both segments.
            way = along + f.where(own.share < 0, f.normalize(segments[NEIGHBOURS - 1].chord), 0.0)
            across = f.sign(f.cross(way, NUDGED_PIXEL - own.origin)) * own.distance / radius
            place = f.vec(f.mix(first.copies, last.copies, share), across)
            copy = length * (last.share - first.share) / f.max(last.copies - first.copies, 1e-9)
            paint = self.textured(paint, p, state, place, f.vec(0.5 * copy, widest))
        cover = self.cover(p, state, own.distance, radius, along, first.depth)
        back, front = (
            end.share * length + way * f.where(is_joint, widest + 1, 0.1)
            for end, way, is_joint in ((first, -1, begins), (last, 1, ends))
        )
        center, size = own.origin + along * ((back + front) * 0.5), f.max(first.size, last.size)
        return Splat(
            Footprint(center, f.vec((front - back) * 0.5, widest + 1), False, along),
            paint.times(f.where(is_mine, cover, 0.0)),
            depth=f.max(first.depth, last.depth),
            size=f.where(own.exists & (shares[1] > shares[0]), size, 0.0),
            strength=strength_of(first.paint.plus(last.paint), self.is_additive),
            fade=(size * -0.5, 0.0),
            pixel_depth=depth,
        )

    def _end(self, p: Scope, state: RenderState, segment: _Segment, share: Node) -> _PieceEnd:
        """The look's formulas are worked out for both particles at this `along`, and blended."""
        length, depth = _BEFORE * (1 - share) + _UNTIL * share, segment.point(share).z
        along = f.clamp(length / _WHOLE)
        here = p.given(along=along)
        paint = state.paint_of(self.look, here)
        own = [f.max(0.0, scaled_diameter(here, self.look)), paint.alpha, *paint.light]
        one, other = (Vec(at_row(own, row, _ROW)) for row in _ROWS[NEIGHBOURS : NEIGHBOURS + 2])
        size, alpha, *light = f.mix(one, other, share)
        radius, gain = half_width(size, depth, state)
        paint, copies = Paint(Vec(light), alpha).times(gain), self.copies_until(p, along, length)
        return _PieceEnd(segment.on_chord(share), depth, size, radius, paint, copies)


def _is_nearest(segments: list[_Segment]) -> Node:
    """Whether the pixel belongs to the middle one."""
    own, is_mine = segments[NEIGHBOURS], as_node(True)
    for gap in range(1, NEIGHBOURS + 1):
        earlier, later = segments[NEIGHBOURS - gap], segments[NEIGHBOURS + gap]
        is_mine &= ~(later.exists & own.loses_to(later, gap == 1))
        if gap == 1:
            is_mine &= ~earlier.exists | earlier.loses_to(own, True)
        else:
            is_nearer = (earlier.share < 1) & ~(own.distance + _TIE < earlier.distance)
            is_mine &= ~(earlier.exists & is_nearer)
    return is_mine
