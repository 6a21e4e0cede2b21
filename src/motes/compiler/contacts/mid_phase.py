"""The mid phase: graph code that clears most paths within a collider's box, in its own frame."""

import operator
from functools import reduce
from typing import NamedTuple

from motes.formula.graph import Node, lookup, maximum, minimum, uniform
from motes.formula.library import dot, floor, where
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, each
from motes.geometry.distance_grid import REACH, slab_of
from motes.geometry.surfaces import BOX, MESH

SLABS = "contacts.slabs"
"""The table of the meshes' distance grids."""


class Bounds(NamedTuple):
    """One collider's `runtime.collision_state.BOUNDS`, as uniforms."""

    collider: int
    dimensions: int

    def number(self, field: str, k: int = 0) -> Node:
        return uniform(f"bounds.{self.collider}.{field}.{k}")

    def vector(self, field: str, first: int = 0) -> Vec:
        return Vec(self.number(field, first + axis) for axis in range(self.dimensions))

    def transformed(self, matrix: str, point: Vec) -> Vec:
        rows = range(0, 4 * self.dimensions, 4)
        return Vec(dot(self.vector(matrix, n), point) + self.number(matrix, n + 3) for n in rows)


def may_touch(kind: int, bounds: Bounds, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    if kind not in (BOX, MESH):
        return is_near
    start, end = bounds.transformed("begin", start), bounds.transformed("end", end)
    return (_may_touch_box if kind == BOX else _may_touch_mesh)(bounds, is_near, radius, start, end)


def _may_touch_box(bounds: Bounds, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    """Clears the paths that stay well inside, as those in a tank do."""
    room = bounds.vector("half") - (radius + bounds.number("pad"))
    inside = each(operator.lt, each(maximum, abs(start), abs(end)), room)
    return is_near & ~reduce(operator.and_, inside)


def _may_touch_mesh(bounds: Bounds, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    """The look-up of `geometry.distance_grid`, for a path of one stride. Lengths are in cells."""
    last, middle = bounds.vector("last"), (start + end) * 0.5
    gap = radius * bounds.number("per_unit") + bounds.number("pad")
    # The mesh leaves the grid's outer cells empty.
    for beyond in abs(middle - last * 0.5) - abs(end - middle) - (last * 0.5 - 0.5):
        is_near &= ~(beyond > gap)
    centre = each(lambda x, top: floor(minimum(maximum(x, 0.0), top)), middle + 0.5, last)
    # The far ones all read one cell, which spares the cache.
    cell = where(is_near, dot(centre, bounds.vector("cell_strides")), 0.0).as_uint()
    normal, low, high = slab_of(lookup(SLABS, cell + bounds.number("first").as_uint(), UINT))
    start, end, normal = start - centre, end - centre, Vec(normal[: len(start)])
    room, before, after = maximum(REACH - gap, 0.0), dot(normal, start), dot(normal, end)
    is_in_reach = (dot(start, start) < room * room) & (dot(end, end) < room * room)
    is_off_slab = (minimum(before, after) > high + gap) | (maximum(before, after) < low - gap)
    return is_near & ~(is_in_reach & is_off_slab)
