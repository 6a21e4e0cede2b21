"""The steps of a traversal of a mesh's BVH, and the search for the nearest triangle."""

from math import inf

import numpy as np

from motes.backend.functions.intrinsics import append_lanes
from motes.geometry.bvh import MAX_PENDING, WIDTH
from motes.geometry.points import (
    ZERO,
    Point,
    cross,
    dot,
    inverse,
    length,
    minus,
    moved,
    size_of,
    stretched,
    times,
    unit,
)
from motes.geometry.surfaces import Record, Surfaces

ROUNDING = 2e-6
"""Nodes and leaves are tested in float32, so they are widened by this share of the coordinates."""

Lanes = np.ndarray
"""One float32 or condition for each child of a node, or for each triangle of a leaf."""
Triangle = tuple[Point, Point, Point]


def leaf_at(surfaces: Surfaces, form: Record, place: int) -> Record:
    return surfaces.leaves[form.leaves + place - form.first_leaf]


def triangle_at(leaf: Record, lane: int, scale: Point) -> Triangle:
    return (
        stretched(_corner(leaf.a, lane), scale),
        stretched(_corner(leaf.b, lane), scale),
        stretched(_corner(leaf.c, lane), scale),
    )


def _corner(lanes: np.ndarray, lane: int) -> Point:
    return float(lanes[0, lane]), float(lanes[1, lane]), float(lanes[2, lane])


def min_of(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return np.minimum(np.minimum(a, b), c)


def max_of(a: Lanes, b: Lanes, c: Lanes | float) -> Lanes:
    return np.maximum(np.maximum(a, b), c)


def height_over_mesh(
    surfaces: Surfaces, form: Record, scale: Point, point: Point, reach: float
) -> tuple[float, Point]:
    """A point's signed distance from a mesh, infinite beyond `reach`, and the outward normal."""
    local, height, normal = stretched(point, inverse(scale)), inf, ZERO
    pending, lanes, top = np.empty(MAX_PENDING, np.int32), np.empty(WIDTH, np.int32), 1
    pending[0] = 0
    while top:
        top -= 1
        place = pending[top]
        is_near = within_reach(surfaces, form, place, local, scale, reach)
        if place < form.first_leaf:
            top = append_lanes(pending, top, WIDTH * place + 1, is_near)
            continue
        for n in range(append_lanes(lanes, 0, 0, is_near)):
            a, b, c = triangle_at(leaf_at(surfaces, form, place), lanes[n], scale)
            offset = beyond_triangle(point, a, b, c)
            if length(offset) <= reach:
                reach, outward = length(offset), _outward(a, b, c)
                side = -1.0 if dot(offset, outward) < 0.0 else 1.0
                height, normal = reach * side, times(offset, side) if reach > 1e-12 else outward
    return height, unit(normal)


def within_reach(
    surfaces: Surfaces, form: Record, place: int, point: Point, scale: Point, reach: float
) -> Lanes:
    """Which of a node's children or a leaf's triangles have their boxes that near, once scaled."""
    x = _gaps(surfaces, form, place, 0, point[0]) * scale[0]
    y = _gaps(surfaces, form, place, 1, point[1]) * scale[1]
    z = _gaps(surfaces, form, place, 2, point[2]) * scale[2]
    limit = reach + ROUNDING * (reach + size_of(stretched(point, scale)))
    return x * x + y * y + z * z <= limit * limit


def _gaps(surfaces: Surfaces, form: Record, place: int, axis: int, at: float) -> Lanes:
    if place < form.first_leaf:
        node = surfaces.nodes[form.nodes + place]
        return max_of(node.low[axis] - at, at - node.high[axis], 0.0)
    leaf = leaf_at(surfaces, form, place)
    a, b, c = leaf.a[axis], leaf.b[axis], leaf.c[axis]
    return max_of(min_of(a, b, c) - at, at - max_of(a, b, c), 0.0)


def _outward(a: Point, b: Point, c: Point) -> Point:
    """A triangle's normal, or for a segment in the plane, the direction (dy, -dx)."""
    side = minus(b, a)
    normal = cross(side, minus(c, a))
    return normal if dot(normal, normal) > 0.0 else (side[1], -side[0], 0.0)


def beyond_triangle(point: Point, a: Point, b: Point, c: Point) -> Point:
    """The vector to `point` from the closest point on a triangle, which may have no area."""
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    from_a, from_b, from_c = minus(point, a), minus(point, b), minus(point, c)
    normal = cross(ab, bc)
    best, minimum = ZERO, inf
    for edge, offset in ((ab, from_a), (bc, from_b), (ca, from_c)):
        if dot(cross(edge, offset), normal) <= 0.0:
            share = min(max(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
            beyond = moved(offset, edge, -share)
            if dot(beyond, beyond) < minimum:
                best, minimum = beyond, dot(beyond, beyond)
    return best if minimum < inf else times(normal, dot(from_a, normal) / dot(normal, normal))
