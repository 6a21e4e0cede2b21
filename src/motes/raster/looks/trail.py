"""Trails: ribbons along a spline through where each particle has been.

Each short piece of the spline is a mark. Neighbours meet along one line through their joint, which
each keeps to its own side of, so a ribbon has neither gaps nor beads.
"""

from typing import NamedTuple

import numpy as np

from motes.engine.view import Crowd
from motes.formula import library as f
from motes.formula.graph import Node, lane, least, lookup, most
from motes.formula.operations import UINT
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Trail
from motes.raster.marks import PIXEL, Mark, Marker, Outline, Paint, Setting, strength_of

_MOST_PIECES_PER_SPAN = 3
_FINE_MARKS = 60_000
"""Spans between two remembered places are cut into pieces, until there are this many."""
_MOST_MARKS = 1_000_000
"""Beyond this many, remembered places are skipped, and the spline bridges them."""
_SHARPEST_JOINT = 0.3
"""The cosine between a piece and the spline below which the piece ends in a round cap instead."""

_ROW = lane()
_COUNT, _SPANS, _PIECES = (lookup("trail.sizes", n, UINT) for n in range(3))


def _divided(number: Node, by: Node) -> tuple[Node, Node]:
    whole = ((number.widen() + 0.5).widen() / by.widen()).as_uint()
    return whole, number - whole * by


_PARTICLE, _PLACE = _divided(_ROW, _SPANS * _PIECES)
_SPAN, _PIECE = _divided(_SPANS * _PIECES - 1 - _PLACE, _PIECES)  # The head is painted last.


class _Joint(NamedTuple):
    pixel: Vec
    tangent: Vec
    depth: Node
    size: Node
    radius: Node
    paint: Paint


class TrailMarker(Marker):
    draws = Trail

    def prepare(self, crowd: Crowd) -> tuple[int, dict[str, np.ndarray]]:
        ages, positions = crowd.history(self.look.seconds)
        spans = len(ages) - 1
        if spans * crowd.count > _MOST_MARKS:
            spans = max(_MOST_MARKS // crowd.count, 1)
            kept = np.linspace(0, len(ages) - 1, spans + 1).round().astype(int)
            ages, positions = ages[kept], positions[kept]
        pieces = min(max(_FINE_MARKS // max(spans * crowd.count, 1), 1), _MOST_PIECES_PER_SPAN)
        return crowd.count * spans * pieces, {
            "trail.sizes": np.array([crowd.count, spans, pieces], np.uint32),
            "trail.ages": np.ascontiguousarray(ages, np.float32),
            "trail.places": np.ascontiguousarray(positions, np.float32).ravel(),
        }

    def per_mark(self, node: Node) -> Node | None:
        if node.op == "lane" and node is not _ROW:
            return _PARTICLE
        return lookup(node.value, _PARTICLE, node.dtype) if node.op == "column" else None

    def mark(self, p: Scope, setting: Setting) -> Mark:
        spline = _Spline(p.dimensions)
        head, tail = (
            self._joint(p, setting, spline, (_PIECE + n).as_float() / _PIECES.as_float())
            for n in (0, 1)
        )
        chord = tail.pixel - head.pixel
        along, radius = f.normalize(chord), f.max(head.radius, tail.radius) + 1
        center, radii = head.pixel + chord * 0.5, f.vec(0.5 * f.length(chord) + radius, radius)
        is_head, is_tail = (_SPAN + _PIECE) == 0, _PLACE == 0
        past_head, after_head = _beyond(head, along, is_head, 1.0)
        past_tail, before_tail = _beyond(tail, along, is_tail, -1.0)
        share = f.clamp(past_head / f.max(past_head - past_tail, 1e-6))
        half_width = f.mix(head.radius, tail.radius, share)
        distance = f.length(PIXEL - head.pixel - chord * share)
        edge = 1 + half_width * f.clamp(self.look.at_middle(p)(self.look.softness))
        cover = f.smoothstep(0.0, 1.0, (half_width + 0.5 - distance) / edge)
        cover = f.where((after_head >= 0) & (before_tail < 0), cover, 0.0)
        paint = Paint(*(f.mix(a, b, share) for a, b in zip(head.paint, tail.paint, strict=True)))
        size = f.max(head.size, tail.size)
        return Mark(
            Outline(center, radii, False, along),
            paint.times(cover),
            depth=f.min(head.depth, tail.depth),
            size=f.where(spline.moves & (f.dot(along, along) > 0.5), size, 0.0),
            strength=sum(strength_of(joint.paint, self.is_additive) for joint in (head, tail)),
            fade=(size * -0.5, 0.0),
        )

    def _joint(self, p: Scope, setting: Setting, spline: "_Spline", share: Node) -> _Joint:
        look, projection = self.look, setting.projection
        point, tangent, age = spline.at(share)
        along = f.clamp(age / f.clamp(p.age, 1e-6, f.min(spline.oldest, look.seconds)))
        p, seen = p.given(along=along), projection.to_view(point)
        lost = f.clamp(p(look.taper))
        size = f.max(0.0, p(look.size)) * (1 - lost * along * along)
        true = 0.5 * size * projection.scale_at(seen.z)
        radius = f.max(0.5, true)
        return _Joint(
            projection.to_pixel(seen),
            f.normalize(projection.pixel_velocity(seen, projection.turn_to_view(tangent))),
            seen.z,
            size,
            radius,
            setting.paint_of(look, p).times((1 - lost * along * (2 - along)) * true / radius),
        )


def _beyond(joint: _Joint, along: Vec, is_end: Node, side: float) -> tuple[Node, Node]:
    """How far the pixel is past a joint, and the same with no bound where there is a cap."""
    is_sharp = ~(f.dot(joint.tangent, along) > _SHARPEST_JOINT)
    past = f.dot(PIXEL - joint.pixel, f.where(is_sharp, along, joint.tangent))
    return past, past + f.where(is_sharp | is_end, side * 1e9, 0.0)


class _Spline:
    """The cubic across this mark's span, from the four remembered places around it."""

    def __init__(self, dimensions: int) -> None:
        rows = [most(_SPAN, 1) - 1, _SPAN, _SPAN + 1, least(_SPAN + 2, _SPANS)]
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
        self.moves = f.dot(*[points[2] - points[1]] * 2) > 0

    def at(self, t: Node) -> tuple[Vec, Vec, Node]:
        """The point, its tangent and how long ago it was. The ends come out exactly."""
        (_, start, end, _), (leaving, arriving), s = self._points, self._slopes, 1 - t
        weight = t * t * (3 - 2 * t)
        point = start * (1 - weight) + end * weight + (leaving * s - arriving * t) * (t * s)
        tangent = (end - start) * (6 * t * s) + leaving * (s * (1 - 3 * t))
        return point, tangent + arriving * (t * (3 * t - 2)), f.mix(self._ages[1], self._ages[2], t)
