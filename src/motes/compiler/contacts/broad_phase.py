"""Graph code that picks the particles whose flight may have met an obstacle.

It is a few comparisons against planes and boxes in the world, then for those that are near, a
closer test from `doubts`. It may err only toward yes.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from motes.compiler.contacts import mid_phase as doubts
from motes.engine.cells import Cells as Uniforms
from motes.engine.contacts.poses import ColliderMotion
from motes.engine.contacts.terrain import ColliderSet
from motes.formula.graph import Node, as_node, maximum, minimum, uniform
from motes.formula.library import dot
from motes.formula.vectors import Vec, each, uniform_vector
from motes.geometry import surfaces
from motes.runtime.collisions import layout

MAX_BOXES = 4
"""More obstacles than this share one box."""
_ROUNDING = 8 * layout.SKIN
_UNBOUNDED = (surfaces.PLANE, surfaces.BORDER)
_CLOSER_TESTS = {surfaces.BOX: doubts.may_touch_box, surfaces.MESH: doubts.may_touch_mesh}


class BroadPhase:
    """Its graph depends only on the kinds of the surfaces. All else is in uniforms."""

    def __init__(self, name: str, uniforms: Uniforms, dimensions: int, meter: float) -> None:
        self._name, self._uniforms = name, uniforms
        self._dimensions, self._meter = dimensions, meter

    def may_meet(
        self, kinds: Sequence[int], radii: Sequence[Node], start: Vec, end: Vec
    ) -> tuple[Node, Node]:
        """A quick test, and a closer one that holds only for a flight through the whole leg."""
        unbounded = [
            self._meets_plane(n, radii[n], start, end)
            if kind == surfaces.PLANE
            else self._leaves_box(n, radii[n], end)
            for n, kind in enumerate(kinds)
            if kind in _UNBOUNDED
        ]
        bounded = _bounded(kinds)
        if len(bounded) > MAX_BOXES:
            radius = reduce(maximum, [radii[n] for n in bounded])
            is_near = _any([*unbounded, self._meets_box("all", radius, start, end)])
            return is_near, is_near
        boxes = {n: self._meets_box(n, radii[n], start, end) for n in bounded}
        closer = [
            _CLOSER_TESTS[kinds[n]](f"{self._name}.{n}.own", box, radii[n], start, end)
            if kinds[n] in _CLOSER_TESTS
            else box
            for n, box in boxes.items()
        ]
        return _any([*unbounded, *boxes.values()]), _any([*unbounded, *closer])

    def aim(self, terrain: ColliderSet) -> None:
        """Sets the uniforms for a leg."""
        bounded, boxes = _bounded(terrain.kinds), {}
        for n, (kind, way) in enumerate(zip(terrain.kinds, terrain.passages, strict=True)):
            if kind == surfaces.PLANE:
                self._aim_at_plane(n, way)
                continue
            poses, wobble = way.poses, way.poses["wobble"].max()
            rounding = _ROUNDING * (self._meter + poses["magnitude"].max())
            pad = rounding + terrain.records["slack"][n] + wobble
            pad *= -1 if kind == surfaces.BORDER else 1
            boxes[n] = poses["low"].min(axis=0) - pad, poses["high"].max(axis=0) + pad
            self._set(n, {"low": boxes[n][0], "high": boxes[n][1]})
            form = terrain.surfaces.forms[n]
            if len(bounded) <= MAX_BOXES and kind == surfaces.BOX:
                self._set(f"{n}.own", doubts.box_numbers(form, poses, rounding))
            elif len(bounded) <= MAX_BOXES and kind == surfaces.MESH:
                self._set(f"{n}.own", doubts.mesh_numbers(form, poses, rounding, self._dimensions))
        if len(bounded) > MAX_BOXES:
            corners = [boxes[n] for n in bounded]
            self._set(
                "all", {"low": np.fmin.reduce(corners)[0], "high": np.fmax.reduce(corners)[1]}
            )

    def _aim_at_plane(self, n: int, way: ColliderMotion) -> None:
        upward = way.poses[-1]["frame_at_end"][1]
        pad = way.travel + _ROUNDING * (self._meter + abs(upward[3]))
        self._set(n, {"normal": upward[:3], "level": -upward[3], "pad": pad})

    def _meets_box(self, n: int | str, radius: Node, start: Vec, end: Vec) -> Node:
        above = each(operator.ge, each(maximum, start, end), self._vector(n, "low") - radius)
        below = each(operator.le, each(minimum, start, end), self._vector(n, "high") + radius)
        return reduce(operator.and_, [*above, *below])

    def _leaves_box(self, n: int, radius: Node, end: Vec) -> Node:
        below = each(operator.le, end, self._vector(n, "low") + radius)
        return _any([*below, *each(operator.ge, end, self._vector(n, "high") - radius)])

    def _meets_plane(self, n: int, radius: Node, start: Vec, end: Vec) -> Node:
        normal, level = self._vector(n, "normal"), self._number(n, "level")
        first, last = dot(normal, start), dot(normal, end)
        reach = dot(abs(normal) * _ROUNDING, abs(end)) + (radius + self._number(n, "pad"))
        return (minimum(first, last) <= level + reach) & (maximum(first, last) >= level - reach)

    def _number(self, n: int | str, name: str) -> Node:
        return uniform(f"{self._name}.{n}.{name}")

    def _vector(self, n: int | str, name: str) -> Vec:
        return uniform_vector(f"{self._name}.{n}.{name}", self._dimensions)

    def _set(self, n: int | str, values: doubts.Numbers) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                for axis, number in enumerate(value.tolist()):
                    self._uniforms[f"{self._name}.{n}.{name}.{axis}"].value = number
            else:
                self._uniforms[f"{self._name}.{n}.{name}"].value = value


def _bounded(kinds: Sequence[int]) -> list[int]:
    return [n for n, kind in enumerate(kinds) if kind not in _UNBOUNDED]


def _any(conditions: Iterable[Node]) -> Node:
    return reduce(operator.or_, conditions, as_node(False))
