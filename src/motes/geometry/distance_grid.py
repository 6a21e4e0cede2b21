"""A distance grid: a quick, conservative test of whether a path is clear of a surface.

Each cell of a mesh's grid knows a slab: two parallel planes that hold all of the mesh within
`REACH` of the cell's centre. Where the mesh is smooth the slab is thin, so it clears even a path
that skims the surface. A slab is fitted when it is first asked for, so a mesh is ready at once. It
fills one word, so threads that race to fit it write the same thing and never read half of it.

Lengths here are in cells, and heights are over a cell's centre.
"""

from math import inf
from typing import Any

import numpy as np

from motes.backend.functions.intrinsics import append_lanes
from motes.geometry.bvh import MAX_PENDING, WIDTH
from motes.geometry.bvh_traversal import (
    beyond_triangle,
    height_over_mesh,
    leaf_at,
    triangle_at,
    within_reach,
)
from motes.geometry.points import Point, add, dot, length, minus, moved, point_at, times
from motes.geometry.surfaces import MESH, PLANE, SPHERE, Record, Surfaces

REACH = 2.0
_STRIDE = 2.2
"""A path this long is in reach of the cell that holds its middle."""
_MAX_STRIDES = 8
"""The most strides that a path is cut into. For a longer one the BVH is quicker."""
_LEVEL = 2 * REACH / 127
_SAFETY = 1e-3
"""Far more than the rounding of a place in the grid, even in float32."""
_UNSCALED = (1.0, 1.0, 1.0)


def slab_of(word: Any) -> tuple[Any, Any, Any]:
    """Unpacks a slab, from a number or a node: its normal, and its low and high planes.

    The normal is at most 1 long. A word of zero, which is a cell not yet fitted, clears nothing.
    """
    x, y, z = (word & 63) ^ 32, (word >> 6 & 63) ^ 32, (word >> 12 & 63) ^ 32
    normal = x * (1 / 32) - 1.0, y * (1 / 32) - 1.0, z * (1 / 32) - 1.0
    return normal, (word >> 18 & 127) * _LEVEL - REACH, REACH - (word >> 25 & 127) * _LEVEL


def is_clear(surfaces: Surfaces, index: int, start: Point, way: Point, gap: float) -> bool:
    """Whether a path is known to keep more than `gap` from a surface, in its own units."""
    form = surfaces.forms[index]
    if form.kind != MESH:
        return _is_clear_of_primitive(form, start, way, gap)
    per_unit = 1.0 / form.cell
    start, way = times(minus(start, point_at(form.low, 0)), per_unit), times(way, per_unit)
    if form.deforms or not length(way) < _MAX_STRIDES * _STRIDE:
        return False
    strides = 1 + int(length(way) * (1 / _STRIDE))
    stride = times(way, 1.0 / strides)
    for n in range(strides):
        if not _is_off_slab(surfaces, form, moved(start, stride, n), stride, gap * per_unit):
            return False
    return True


def _is_off_slab(surfaces: Surfaces, form: Record, start: Point, way: Point, gap: float) -> bool:
    middle = moved(start, way, 0.5)
    i, j = _nearest(middle[0], form.cells[0]), _nearest(middle[1], form.cells[1])
    k = _nearest(middle[2], form.cells[2])
    start, room = minus(start, (i, j, k)), max(REACH - gap, 0.0)
    end = add(start, way)
    if not max(dot(start, start), dot(end, end)) < room * room:
        return _is_beside(form, middle, way, gap)
    cell = form.slabs + (i * form.cells[1] + j) * form.cells[2] + k
    if not surfaces.slabs[cell]:
        centre = moved(point_at(form.low, 0), (i, j, k), form.cell)
        surfaces.slabs[cell] = _fitted(surfaces, form, centre)
    normal, low, high = slab_of(surfaces.slabs[cell])
    before, after = dot(normal, start), dot(normal, end)
    return bool(min(before, after) > high + gap or max(before, after) < low - gap)


def _is_beside(form: Record, middle: Point, way: Point, gap: float) -> bool:
    """Whether a path keeps to one side of the mesh, which leaves the grid's outer cells empty."""
    is_beside = False
    for axis in range(3):
        half = 0.5 * (form.cells[axis] - 1)
        is_beside |= abs(middle[axis] - half) - 0.5 * abs(way[axis]) > half - 0.5 + gap
    return is_beside


def _nearest(place: float, cells: int) -> int:
    return int(min(max(0.0, place + 0.5), cells - 1.0))


def _fitted(surfaces: Surfaces, form: Record, centre: Point) -> int:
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
    surfaces: Surfaces, form: Record, centre: Point, reach: float, normal: Point
) -> tuple[float, float]:
    """The least and greatest heights of the triangles that come within reach."""
    low, high = inf, -inf
    pending, lanes, top = np.empty(MAX_PENDING, np.int32), np.empty(WIDTH, np.int32), 1
    pending[0] = 0
    while top:
        top -= 1
        place = pending[top]
        is_near = within_reach(surfaces, form, place, centre, _UNSCALED, reach)
        if place < form.first_leaf:
            top = append_lanes(pending, top, WIDTH * place + 1, is_near)
            continue
        for n in range(append_lanes(lanes, 0, 0, is_near)):
            a, b, c = triangle_at(leaf_at(surfaces, form, place), lanes[n], _UNSCALED)
            p, q = dot(minus(a, centre), normal), dot(minus(b, centre), normal)
            r = dot(minus(c, centre), normal)
            widens = min(p, q, r) < low or max(p, q, r) > high
            if widens and length(beyond_triangle(centre, a, b, c)) <= reach:
                low, high = min(low, p, q, r), max(high, p, q, r)
    return low, high


def _is_clear_of_primitive(form: Record, start: Point, way: Point, gap: float) -> bool:
    """The middle alone clears most paths. For the rest, it and two more points share the way."""
    if _min_distance(form, moved(start, way, 1 / 2)) > gap + length(way) * (1 / 2):
        return True
    minimum = inf
    for share in (1 / 6, 1 / 2, 5 / 6):
        minimum = min(_min_distance(form, moved(start, way, share)), minimum)
    return minimum > gap + length(way) * (1 / 6)


def _min_distance(form: Record, point: Point) -> float:
    half = point_at(form.half, 0)
    if form.kind == PLANE:
        return abs(point[1])
    if form.kind == SPHERE:
        return abs(length(point) - half[0])
    return abs(max(abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]))
