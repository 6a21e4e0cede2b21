"""Graph code that picks the particles whose flight may have met an obstacle.

It is a few comparisons against planes and boxes in the world, then for those that are near a mesh
a look-up in its grid. It may err only toward yes.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from motes.backend.kernel import Uniforms
from motes.engine.contacts import layout, slabs
from motes.engine.contacts.obstacles import Solid
from motes.engine.contacts.terrain import Terrain
from motes.formula.graph import Node, as_node, least, most, uniform
from motes.formula.library import dot
from motes.formula.vectors import Vec, each, uniform_vector
from motes.geometry import surfaces

MOST_BOXES = 4
"""More obstacles than this share one box."""
_ROUNDING = 8 * layout.SKIN


class Sieve:
    """Its graph depends only on the kinds of the surfaces. All else is in uniforms."""

    def __init__(self, name: str, uniforms: Uniforms, dimensions: int, meter: float) -> None:
        self._name, self._uniforms = name, uniforms
        self._dimensions, self._meter = dimensions, meter

    def may_meet(
        self, solids: Sequence[Solid], radii: Sequence[Node], start: Vec, end: Vec
    ) -> tuple[Node, Node]:
        """A quick test, and a closer one that holds only for a flight through the whole leg."""
        kinds = [solid.surface.kind for solid in solids]
        unbounded = [
            self._meets_plane(n, radii[n], start, end)
            if kind == surfaces.PLANE
            else self._leaves_box(n, radii[n], end)
            for n, kind in enumerate(kinds)
            if kind in (surfaces.PLANE, surfaces.BORDER)
        ]
        bounded = _bounded(solids)
        if len(bounded) > MOST_BOXES:
            radius = reduce(most, [radii[n] for n in bounded])
            is_near = _any([*unbounded, self._meets_box("all", radius, start, end)])
            return is_near, is_near
        boxes = {n: self._meets_box(n, radii[n], start, end) for n in bounded}
        doubts = [
            slabs.may_touch(f"{self._name}.{n}.grid", box, radii[n], start, end)
            if kinds[n] == surfaces.MESH
            else box
            for n, box in boxes.items()
        ]
        return _any([*unbounded, *boxes.values()]), _any([*unbounded, *doubts])

    def aim(self, terrain: Terrain) -> None:
        """Sets the uniforms for a leg."""
        solids, slacks, boxes = terrain.solids, terrain.records["slack"], {}
        has_own_boxes = len(_bounded(solids)) <= MOST_BOXES
        for n, (solid, way) in enumerate(zip(solids, terrain.passages, strict=True)):
            last = way.poses[-1]
            frame = last[layout.FRAME_AT_END : layout.WORLD_FROM_OBJECT].reshape(3, 4)
            if solid.bounds is None:
                self._set(n, normal=frame[1, :3], level=-frame[1, 3])
                self._set(n, pad=way.travel + _ROUNDING * (self._meter + abs(frame[1, 3])))
                continue
            low = way.poses[:, layout.LOW : layout.HIGH].min(axis=0)
            high = way.poses[:, layout.HIGH : layout.MAGNITUDE].max(axis=0)
            pad = _ROUNDING * (self._meter + last[layout.MAGNITUDE : layout.WOBBLE].max())
            if has_own_boxes and solid.surface.kind == surfaces.MESH:
                form = terrain.surfaces.forms[n]
                self._set(f"{n}.grid", **slabs.grid_numbers(form, way.poses, pad, self._dimensions))
            pad += slacks[n] + way.poses[:, layout.WOBBLE].max()
            pad *= -1 if solid.surface.kind == surfaces.BORDER else 1
            self._set(n, low=low - pad, high=high + pad)
            boxes[n] = low - pad, high + pad
        if not has_own_boxes:
            bounded = [boxes[n] for n in _bounded(solids)]
            self._set("all", low=np.fmin.reduce(bounded)[0], high=np.fmax.reduce(bounded)[1])

    def _meets_box(self, n: int | str, radius: Node, start: Vec, end: Vec) -> Node:
        above = each(operator.ge, each(most, start, end), self._vector(n, "low") - radius)
        below = each(operator.le, each(least, start, end), self._vector(n, "high") + radius)
        return reduce(operator.and_, [*above, *below])

    def _leaves_box(self, n: int, radius: Node, end: Vec) -> Node:
        below = each(operator.le, end, self._vector(n, "low") + radius)
        return _any([*below, *each(operator.ge, end, self._vector(n, "high") - radius)])

    def _meets_plane(self, n: int, radius: Node, start: Vec, end: Vec) -> Node:
        normal, level = self._vector(n, "normal"), self._number(n, "level")
        first, last = dot(normal, start), dot(normal, end)
        reach = dot(abs(normal) * _ROUNDING, abs(end)) + (radius + self._number(n, "pad"))
        return (least(first, last) <= level + reach) & (most(first, last) >= level - reach)

    def _number(self, n: int | str, name: str) -> Node:
        return uniform(f"{self._name}.{n}.{name}")

    def _vector(self, n: int | str, name: str) -> Vec:
        return uniform_vector(f"{self._name}.{n}.{name}", self._dimensions)

    def _set(self, n: int | str, **values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                for axis, number in enumerate(value.tolist()):
                    self._uniforms[f"{self._name}.{n}.{name}.{axis}"].value = number
            else:
                self._uniforms[f"{self._name}.{n}.{name}"].value = value


def _bounded(solids: Sequence[Solid]) -> list[int]:
    unbounded = (surfaces.PLANE, surfaces.BORDER)
    return [n for n, solid in enumerate(solids) if solid.surface.kind not in unbounded]


def _any(conditions: Iterable[Node]) -> Node:
    return reduce(operator.or_, conditions, as_node(False))
