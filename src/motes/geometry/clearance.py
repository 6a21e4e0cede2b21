"""Tells in a look-up or two that a path is clear of a surface, or which part of it may not be.

Each cell of a mesh's grid knows a slab: two parallel planes that hold all of the mesh within
`REACH` of the cell's centre. Where the mesh is smooth the slab is thin, so it clears even a path
that skims the surface. A slab is fitted when it is first asked for, so a mesh is ready at once. It
fills one word, so threads that race to fit it write the same thing and never read half of it.

Lengths here are in cells, and heights are over a cell's centre.
"""

from math import inf
from typing import Any

import numpy as np

from motes.geometry.bvh_layout import MOST_PENDING, leaf_range
from motes.geometry.points import Point, add, dot, length, minus, moved, point_at, size_of, times
from motes.geometry.surfaces import PLANE, SPHERE, Surfaces
from motes.geometry.walks import (
    ROUNDING,
    beyond_triangle,
    height_over_mesh,
    pushed,
    squared_gaps,
    triangle_at,
)

REACH = 2.0
_STRIDE = 2.2
"""A path this long is in reach of the cell that holds its middle."""
_MOST_STRIDES = 8
"""The tree is quicker for a longer path."""
_LEVEL = 2 * REACH / 127
_SAFETY = 1e-3
"""Far more than the rounding of a place in the grid, even in float32."""
_UNSCALED = (1.0, 1.0, 1.0)


def slab_of(word: Any) -> tuple[Any, Any, Any]:
    """The normal, of length at most 1, and the low and high levels, for numbers and graph nodes.

    A word of zero, which is a cell not yet fitted, clears nothing.
    """
    x, y, z = (word & 63) ^ 32, (word >> 6 & 63) ^ 32, (word >> 12 & 63) ^ 32
    normal = x * (1 / 32) - 1.0, y * (1 / 32) - 1.0, z * (1 / 32) - 1.0
    return normal, (word >> 18 & 127) * _LEVEL - REACH, REACH - (word >> 25 & 127) * _LEVEL


def doubtful_part(
    surfaces: Surfaces, form: Any, start: Point, way: Point, gap: float
) -> tuple[float, float]:
    """The shares of a path between which it may come within `gap` of a mesh.

    If it is clear all the way, the first is the greater.
    """
    per_unit = 1.0 / form.cell
    start, way = times(minus(start, point_at(form.low, 0)), per_unit), times(way, per_unit)
    if not length(way) < _MOST_STRIDES * _STRIDE:
        return 0.0, 1.0
    strides = 1 + int(length(way) * (1 / _STRIDE))
    share, since, until = 1.0 / strides, inf, -inf
    stride = times(way, share)
    for n in range(strides):
        first, last = _within_slab(surfaces, form, moved(start, stride, n), stride, gap * per_unit)
        if first <= last:
            since, until = min(since, (n + first) * share), (n + last) * share
    return since, until


def _within_slab(
    surfaces: Surfaces, form: Any, start: Point, way: Point, gap: float
) -> tuple[float, float]:
    middle = moved(start, way, 0.5)
    i, j = _nearest(middle[0], form.cells[0]), _nearest(middle[1], form.cells[1])
    k = _nearest(middle[2], form.cells[2])
    start, room = minus(start, (i, j, k)), max(REACH - gap, 0.0)
    end = add(start, way)
    if not max(dot(start, start), dot(end, end)) < room * room:
        return (1.0, 0.0) if _is_beside(form, middle, way, gap) else (0.0, 1.0)
    cell = form.firsts[2] + (i * form.cells[1] + j) * form.cells[2] + k
    if not surfaces.slabs[cell]:
        centre = moved(point_at(form.low, 0), (i, j, k), form.cell)
        surfaces.slabs[cell] = _fitted(surfaces, form, centre)
    normal, low, high = slab_of(surfaces.slabs[cell])
    height, rise = dot(normal, start), dot(normal, way)
    pace = 1.0 / (rise if rise != 0.0 else 1e-30)
    under, over = (low - gap - height) * pace, (high + gap - height) * pace
    return max(under if pace > 0.0 else over, 0.0), min(over if pace > 0.0 else under, 1.0)


def _is_beside(form: Any, middle: Point, way: Point, gap: float) -> bool:
    """Whether a path keeps to one side of the mesh, which leaves the grid's outer cells empty."""
    is_beside = False
    for axis in range(3):
        half = 0.5 * (form.cells[axis] - 1)
        is_beside |= abs(middle[axis] - half) - 0.5 * abs(way[axis]) > half - 0.5 + gap
    return is_beside


def _nearest(place: float, cells: int) -> int:
    return int(min(max(0.0, place + 0.5), cells - 1.0))


def _fitted(surfaces: Surfaces, form: Any, centre: Point) -> int:
    """The word of a cell. Its slab faces the nearest point; with none in reach it is inside out."""
    reach = (REACH + _SAFETY) * form.cell
    _, (x, y, z) = height_over_mesh(surfaces, form, _UNSCALED, centre, reach)
    word = _six_bits(x) | _six_bits(y) << 6 | _six_bits(z) << 12
    low, high = _extent(surfaces, form, centre, reach, times(slab_of(word)[0], 1.0 / form.cell))
    return word | _levels(REACH + low) << 18 | _levels(REACH - high) << 25


def _six_bits(part: float) -> int:
    return int(31.0 * part + 32.5) ^ 32


def _levels(height: float) -> int:
    return int(min(max(0.0, (height - _SAFETY) / _LEVEL), 127.0))


def _extent(
    surfaces: Surfaces, form: Any, centre: Point, reach: float, normal: Point
) -> tuple[float, float]:
    """The least and greatest heights of the triangles that come within reach."""
    low, high, limit = inf, -inf, reach + ROUNDING * (reach + size_of(centre))
    pending, top = np.empty(MOST_PENDING, np.int64), 1
    pending[0] = 0
    while top:
        top -= 1
        if pending[top] >= 0:
            node = surfaces.nodes[form.firsts[0] + pending[top]]
            top = pushed(pending, top, node, squared_gaps(node, centre, _UNSCALED) - limit * limit)
            continue
        first, end = leaf_range(pending[top])
        for triangle in range(first, end):
            a, b, c = triangle_at(surfaces.corners, form.firsts[1] + 9 * triangle, _UNSCALED)
            p, q = dot(minus(a, centre), normal), dot(minus(b, centre), normal)
            r = dot(minus(c, centre), normal)
            widens = min(p, q, r) < low or max(p, q, r) > high
            if widens and length(beyond_triangle(centre, a, b, c)) <= reach:
                low, high = min(low, p, q, r), max(high, p, q, r)
    return low, high


def is_clear_of_primitive(form: Any, start: Point, way: Point, gap: float) -> bool:
    """The middle alone clears most paths. For the rest, it and two more points share the way."""
    if _least_distance(form, moved(start, way, 1 / 2)) > gap + length(way) * (1 / 2):
        return True
    least = inf
    for share in (1 / 6, 1 / 2, 5 / 6):
        least = min(_least_distance(form, moved(start, way, share)), least)
    return least > gap + length(way) * (1 / 6)


def _least_distance(form: Any, point: Point) -> float:
    half = point_at(form.half, 0)
    if form.kind == PLANE:
        return abs(point[1])
    if form.kind == SPHERE:
        return abs(length(point) - half[0])
    return abs(max(abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]))
