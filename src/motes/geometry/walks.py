"""The steps of a walk through a mesh's tree, and the walks that need no sweep."""

from math import inf
from typing import Any

import numpy as np

from motes.backend.hints import prefetch
from motes.geometry.bvh_layout import MOST_PENDING, WIDTH, leaf_range
from motes.geometry.points import (
    ZERO,
    Point,
    cross,
    dot,
    inverse,
    length,
    minus,
    moved,
    point_at,
    size_of,
    stretched,
    times,
    unit,
)
from motes.geometry.surfaces import Surfaces

ROUNDING = 4e-7
"""Boxes are tested in float32, so they are widened by this share of the coordinates."""
MOST_SCOUTED = 64
_QUEUE = 16 * MOST_SCOUTED


def height_over_mesh(
    surfaces: Surfaces, form: np.record, scale: Point, point: Point, reach: float
) -> tuple[float, Point]:
    """The height, which is infinite beyond reach, and the outward normal."""
    local, height, normal = stretched(point, inverse(scale)), inf, ZERO
    pending, top = np.empty(MOST_PENDING, np.int64), 1
    pending[0] = 0
    while top:
        top -= 1
        if pending[top] >= 0:
            node = surfaces.nodes[form.firsts[0] + pending[top]]
            limit = reach + ROUNDING * (reach + size_of(point))
            top = pushed(pending, top, node, squared_gaps(node, local, scale) - limit * limit)
            continue
        first, end = leaf_range(pending[top])
        for triangle in range(first, end):
            a, b, c = triangle_at(surfaces.corners, form.firsts[1] + 9 * triangle, scale)
            offset = beyond_triangle(point, a, b, c)
            if length(offset) <= reach:
                reach, outward = length(offset), _outward(a, b, c)
                side = -1.0 if dot(offset, outward) < 0.0 else 1.0
                height, normal = reach * side, times(offset, side) if reach > 1e-12 else outward
    return height, unit(normal)


def scout(surfaces: Surfaces, form: Any, boxes: np.ndarray, count: int) -> None:
    """Brings the parts of a tree that are in some boxes, of six numbers each, into the cache.

    One walk waits for memory at each level. These take turns, so they all wait at once.
    """
    links = np.empty(_QUEUE, np.int64)
    owners = np.empty(_QUEUE, np.int64)
    for n in range(count):
        links[n], owners[n] = 0, n
    visit = 0
    while visit < count <= _QUEUE - WIDTH:
        if links[visit] >= 0:
            node, owner = surfaces.nodes[form.firsts[0] + links[visit]], owners[visit]
            gaps = _box_gaps(node, point_at(boxes, 6 * owner), point_at(boxes, 6 * owner + 3))
            before, count = count, pushed(links, count, node, gaps)
            for n in range(before, count):
                owners[n] = owner
                _fetch(surfaces, form, links[n])
        visit += 1


def _fetch(surfaces: Surfaces, form: Any, link: int) -> None:
    if link >= 0:
        prefetch(surfaces.nodes, form.firsts[0] + link)
    else:
        first, end = leaf_range(link)
        prefetch(surfaces.corners, form.firsts[1] + 9 * first)
        prefetch(surfaces.corners, form.firsts[1] + 9 * end - 1)


def _box_gaps(node: Any, low: Point, high: Point) -> Any:
    x = np.maximum(node.low[0] - high[0], low[0] - node.high[0])
    y = np.maximum(node.low[1] - high[1], low[1] - node.high[1])
    return np.maximum(np.maximum(x, y), np.maximum(node.low[2] - high[2], low[2] - node.high[2]))


def pushed(pending: np.ndarray, top: int, node: Any, misses: Any) -> int:
    """Stacks the children that are not missed, without a branch. Returns the new top."""
    for child in range(WIDTH):
        pending[top] = node.links[child]
        top += misses[child] <= 0.0
    return top


def squared_gaps(node: Any, point: Point, scale: Point) -> Any:
    x = np.maximum(np.maximum(node.low[0] - point[0], point[0] - node.high[0]), 0.0) * scale[0]
    y = np.maximum(np.maximum(node.low[1] - point[1], point[1] - node.high[1]), 0.0) * scale[1]
    z = np.maximum(np.maximum(node.low[2] - point[2], point[2] - node.high[2]), 0.0) * scale[2]
    return x * x + y * y + z * z


def _outward(a: Point, b: Point, c: Point) -> Point:
    """A triangle's normal, or for a segment in the plane, the direction (dy, -dx)."""
    side = minus(b, a)
    normal = cross(side, minus(c, a))
    return normal if dot(normal, normal) > 0.0 else (side[1], -side[0], 0.0)


def triangle_at(corners: np.ndarray, first: int, scale: Point) -> tuple[Point, Point, Point]:
    return (
        stretched(point_at(corners, first), scale),
        stretched(point_at(corners, first + 3), scale),
        stretched(point_at(corners, first + 6), scale),
    )


def beyond_triangle(point: Point, a: Point, b: Point, c: Point) -> Point:
    """From the nearest place on a triangle, which may have no area, to the point."""
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    from_a, from_b, from_c = minus(point, a), minus(point, b), minus(point, c)
    normal = cross(ab, bc)
    best, least = ZERO, inf
    for edge, offset in ((ab, from_a), (bc, from_b), (ca, from_c)):
        if dot(cross(edge, offset), normal) <= 0.0:
            share = min(max(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
            beyond = moved(offset, edge, -share)
            if dot(beyond, beyond) < least:
                best, least = beyond, dot(beyond, beyond)
    return best if least < inf else times(normal, dot(from_a, normal) / dot(normal, normal))
