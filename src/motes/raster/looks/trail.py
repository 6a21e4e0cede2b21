"""Trails: bands along a spline through where each particle has been.

Each short piece of the spline is a splat. Neighbours meet along one line through their joint, which
each keeps to its own side of, so a trail has neither gaps nor beads. A span in which the particle
jumped is left out.
"""

from typing import NamedTuple

from motes.compiler.scales import scaled_diameter
from motes.engine.view import TRAIL_DELAY, EmitterView
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lane, literal, lookup, maximum, minimum, select
from motes.formula.operations import UINT
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Trail
from motes.raster.cutting import read_at
from motes.raster.looks.strokes import NUDGED_PIXEL, StripShader, half_width
from motes.raster.looks.trail_pieces import TrailPieces
from motes.raster.splats import (
    PIXEL,
    Footprint,
    Paint,
    RenderState,
    Splat,
    strength_of,
)
from motes.raster.tasks import FrameState

_SHARPEST_JOINT = 0.3
"""The cosine between a piece and the spline below which the piece ends in a round cap instead."""
_SLIVER = 0.01
"""Less of a span than this share of a step is too short to have a direction, and is left out."""

_ROW = lane()
_COUNT, _SPANS, _PIECES = (lookup("trail.sizes", n, UINT) for n in range(3))


def _divided(number: Node, by: Node) -> tuple[Node, Node]:
    whole = ((number.widen() + 0.5).widen() / by.widen()).as_uint()
    return whole, number - whole * by


_PARTICLE, _PLACE = _divided(_ROW, _SPANS * _PIECES)
_SPAN, _PIECE = _divided(_SPANS * _PIECES - 1 - _PLACE, _PIECES)  # The head is painted last.


class _TrailJoint(NamedTuple):
    """One end of a piece of a trail, on the screen."""

    pixel: Vec
    tangent: Vec
    depth: Node
    size: Node
    radius: Node
    paint: Paint
    copies: Node


class TrailShader(StripShader[Trail]):
    """The splat shader of a `Trail`, which makes a splat for each piece of each trail."""

    draws = Trail

    def pieces(self, frame: FrameState, emitter: EmitterView) -> TrailPieces:
        return TrailPieces(frame, emitter, self.look.seconds, self.look.repeat is not None)

    def per_splat(self, node: Node) -> Node | None:
        return None if node is _ROW else read_at(node, _PARTICLE)

    def splat(self, p: Scope, state: RenderState) -> Splat:
        spline = _Spline(p, self.look.seconds)
        head, tail = (
            self._joint(p, state, spline, (_PIECE + n).as_float() / _PIECES.as_float())
            for n in (0, 1)
        )
        chord = tail.pixel - head.pixel
        along, radius = f.normalize(chord), f.max(head.radius, tail.radius) + 1
        center, radii = head.pixel + chord * 0.5, f.vec(0.5 * f.length(chord) + radius, radius)
        is_head = spline.is_first & (_PIECE == 0)
        is_tail = spline.is_last & (_PIECE + 1 == _PIECES)
        pixel = NUDGED_PIXEL if state.is_pixelated else PIXEL
        if self.texture:  # It is cut off square at both ends.
            is_head = is_tail = as_node(False)
        past_head, after_head = _beyond(pixel, head, along, is_head, 1.0)
        past_tail, before_tail = _beyond(pixel, tail, along, is_tail, -1.0)
        share = f.clamp(past_head / f.max(past_head - past_tail, 1e-6))
        half, offset = f.mix(head.radius, tail.radius, share), pixel - head.pixel - chord * share
        cover = self.cover(p, state, f.length(offset), half, along, head.depth)
        cover = f.where((after_head >= 0) & (before_tail < 0), cover, 0.0)
        paint = head.paint.mix(tail.paint, share)
        if self.texture:
            place = f.vec(f.mix(head.copies, tail.copies, share), f.cross(along, offset) / half)
            copy = f.length(chord) / f.max(tail.copies - head.copies, 1e-9)
            paint = self.textured(paint, p, state, place, f.vec(0.5 * copy, radius - 1))
        size = f.max(head.size, tail.size)
        return Splat(
            Footprint(center, radii, False, along),
            paint.times(cover),
            depth=f.min(head.depth, tail.depth),
            size=f.where(spline.shows & (f.dot(along, along) > 0.5), size, 0.0),
            strength=sum(strength_of(joint.paint, self.is_additive) for joint in (head, tail)),
            fade=(size * -0.5, 0.0),
        )

    def _joint(self, p: Scope, state: RenderState, spline: "_Spline", share: Node) -> _TrailJoint:
        look, projector = self.look, state.projector
        point, tangent, age = spline.at(share)
        along = f.clamp(age / f.clamp(p.age, 1e-6, f.min(spline.oldest, look.seconds)))
        p, in_view = p.given(along=along), projector.to_view(point)
        lost = f.clamp(p(look.taper))
        size = f.max(0.0, scaled_diameter(p, look)) * (1 - lost * along * along)
        radius, gain = half_width(size, in_view.z, state)
        if (blur := state.blur_at(in_view.z)) is not None:
            # Near an end, part of the lens's disc finds no trail. A taper shortens what counts.
            span = f.max(p.speed * f.min(p.age, look.seconds), spline.reach(p.position))
            span *= projector.scale_at(in_view.z)
            ends = span * along, span * (1 - along) * (1 - 0.5 * lost)
            gain *= sum(f.min(end + radius - blur, radius) for end in ends) / (2 * radius)
        length = along if look.repeat is None else spline.length_until(share)
        return _TrailJoint(
            projector.to_pixel(in_view),
            f.normalize(projector.pixel_velocity(in_view, projector.direction_to_view(tangent))),
            in_view.z,
            size,
            radius,
            state.paint_of(look, p).times((1 - lost * along * (2 - along)) * gain),
            self.copies_until(p, along, length),
        )


def _beyond(
    pixel: Vec, joint: _TrailJoint, along: Vec, is_end: Node, side: float
) -> tuple[Node, Node]:
    """How far the pixel is past a joint, and the same with no bound where there is a cap."""
    is_sharp = ~(f.dot(joint.tangent, along) > _SHARPEST_JOINT)
    past = f.dot(pixel - joint.pixel, f.where(is_sharp, along, joint.tangent))
    return past, past + f.where(is_sharp | is_end, side * 1e9, 0.0)


class _Spline:
    """The cubic across this splat's span, from the four remembered places around it.

    It is cut off where the trail's `seconds` end. `is_first` and `is_last` mark a trail's ends.
    """

    def __init__(self, p: Scope, seconds: float) -> None:
        dimensions, self._delay = p.dimensions, as_node(p.variables.get(TRAIL_DELAY, 0.0))
        rows = [maximum(_SPAN, 1) - 1, _SPAN, _SPAN + 1, minimum(_SPAN + 2, _SPANS)]
        is_jump = as_node(False)
        if TRAIL_DELAY in p.variables:
            jumps = [lookup("trail.jumps", row * _COUNT + _PARTICLE) for row in rows]
            is_jump = jumps[1] != jumps[2]
            rows[0] = select(jumps[0] == jumps[1], rows[0], rows[1])
            rows[3] = select(jumps[3] == jumps[2], rows[3], rows[2])
        self._ages = ages = [lookup("trail.ages", row) for row in rows]
        self._points = points = [
            Vec(
                lookup("trail.places", (row * dimensions + axis) * _COUNT + _PARTICLE)
                for axis in range(dimensions)
            )
            for row in rows
        ]
        self._slopes = [
            (points[n + 2] - points[n]) * ((ages[2] - ages[1]) / (ages[n + 2] - ages[n]))
            for n in (0, 1)
        ]
        self.oldest = lookup("trail.ages", _SPANS)
        reach, sliver = literal(seconds) + self._delay, p.dt * _SLIVER
        self._kept = f.clamp((reach - ages[1]) / (ages[2] - ages[1]))
        is_in_reach = (_SPAN == 0) | (ages[1] < reach - sliver)
        self.shows = _differ(points[1], points[2]) & is_in_reach & ~is_jump
        self.is_first = (rows[0] == rows[1]) | ((_SPAN == 1) & ~_differ(points[0], points[1]))
        self.is_last = (rows[3] == rows[2]) | (ages[2] >= reach - sliver)

    def at(self, share: Node) -> tuple[Vec, Vec, Node]:
        """The point, its tangent and its seconds behind the head. The ends come out exactly."""
        t = share * self._kept
        (_, start, end, _), (leaving, arriving), s = self._points, self._slopes, 1 - t
        weight = t * t * (3 - 2 * t)
        point = start * (1 - weight) + end * weight + (leaving * s - arriving * t) * (t * s)
        tangent = (end - start) * (6 * t * s) + leaving * (s * (1 - 3 * t))
        age = f.mix(self._ages[1], self._ages[2], t) - self._delay
        return point, tangent + arriving * (t * (3 * t - 2)), age

    def reach(self, head: Vec) -> Node:
        """The straight way to the oldest place that is remembered."""
        rows = (_SPANS * len(head) + axis for axis in range(len(head)))
        return f.length(head - Vec(lookup("trail.places", n * _COUNT + _PARTICLE) for n in rows))

    def length_until(self, share: Node) -> Node:
        """The trail's length from its head to a share of this span."""
        start, end = (lookup("trail.lengths", (_SPAN + n) * _COUNT + _PARTICLE) for n in (0, 1))
        return f.mix(start, end, share * self._kept)


def _differ(one: Vec, other: Vec) -> Node:
    return f.dot(one - other, one - other) > 0
