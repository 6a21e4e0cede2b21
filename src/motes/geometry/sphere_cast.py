"""Sphere casts: where a moving ball first touches a surface, and how far a point is from one.

Every surface is thickened by the ball's radius, which is never zero, so triangles that share an
edge leave no crack between them. Along a line, the distance to a convex piece is a convex
function: Newton's method from the start never steps past its first root, and lands on a flat
face in one step. Surfaces are stretched by `scale`, so that distances are the world's.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from motes.backend.functions.intrinsics import append_lanes, prefetch
from motes.geometry.bvh import MAX_PENDING, WIDTH
from motes.geometry.bvh_traversal import beyond_triangle, height_over_mesh, leaf_at, triangle_at
from motes.geometry.points import (
    ZERO,
    Point,
    add,
    cross,
    dot,
    inverse,
    length,
    minus,
    moved,
    point_at,
    stretched,
    times,
    unit,
)
from motes.geometry.ray_culling import boxes_met, sheared_ray, thick_ray, triangles_met
from motes.geometry.surfaces import BORDER, BOX, MESH, PLANE, SPHERE, Record, Surfaces

MAX_NEWTON_STEPS = 48


class Sweep(NamedTuple):
    """A ball that moves in a straight line, from `start` to `start + way`."""

    start: Point
    way: Point
    radius: float
    tolerance: float


class Touch(NamedTuple):
    """Where a swept ball first meets a surface."""

    share: float
    """How much of the way is gone. Above 1 there is no touch."""
    normal: Point
    gap: float
    """From the ball to the surface: about zero, or less where they began overlapped."""
    bend: float
    """The curvature of a sphere along the way, negative on its outside. Otherwise zero."""


MISS = Touch(inf, ZERO, 0.0, 0.0)


def first_touch(surfaces: Surfaces, index: int, scale: Point, sweep: Sweep) -> Touch:
    form = surfaces.forms[index]
    half = stretched(point_at(form.half, 0), scale)
    if form.kind == MESH:
        return _touch_mesh(surfaces, form, scale, sweep)
    if form.kind == PLANE:
        return _touch_plane(sweep)
    if form.kind == SPHERE:
        return _touch_sphere(half, sweep)
    if form.kind == BORDER or length(_beyond_box(sweep.start, half)) == 0.0:
        return _touch_walls(half, sweep)
    return _touch_convex(BOX, half, ZERO, ZERO, sweep, 0.0, 1.0)


def nearest(
    surfaces: Surfaces, index: int, scale: Point, point: Point, reach: float
) -> tuple[float, Point]:
    """The signed distance from a surface, negative behind it, and the outward normal.

    Beyond `reach` the distance may be infinite.
    """
    form = surfaces.forms[index]
    half = stretched(point_at(form.half, 0), scale)
    if form.kind == MESH:
        return height_over_mesh(surfaces, form, scale, point, reach)
    if form.kind == PLANE:
        return point[1] * form.half[1], (0.0, form.half[1], 0.0)
    if form.kind == SPHERE:
        return _height_over_sphere(point, half)
    height, outward = _height_over_box(point, half)
    return (-height, times(outward, -1.0)) if form.kind == BORDER else (height, outward)


def _touch_plane(sweep: Sweep) -> Touch:
    side = 1.0 if sweep.start[1] >= 0.0 else -1.0
    gap, closing = sweep.start[1] * side - sweep.radius, -sweep.way[1] * side
    if closing <= 0.0:
        return MISS
    return Touch(max(gap, 0.0) / closing, (0.0, side, 0.0), min(gap, 0.0), 0.0)


def _touch_sphere(half: Point, sweep: Sweep) -> Touch:
    """A sphere that is scaled unevenly is an ellipsoid, and the radius is added to its axes."""
    side = 1.0 if length(stretched(sweep.start, inverse(half))) >= 1.0 else -1.0
    minimum = min(half[0], half[1], half[2])
    growth = max(side * sweep.radius, -0.99 * minimum)
    shrink = inverse(add(half, (growth, growth, growth)))
    start, way = stretched(sweep.start, shrink), stretched(sweep.way, shrink)
    a, b, c = dot(way, way), dot(start, way), dot(start, start) - 1.0
    # The discriminant, in a form that keeps its digits for a small sphere far away.
    across = cross(start, way)
    square = a - dot(across, across)
    if side * c <= 0.0 and side * b < 0.0:
        share = 0.0
    elif side < 0.0 and a > 0.0:
        share = (sqrt(max(square, 0.0)) - b) / a
    elif b < 0.0 and square >= 0.0:
        share = c / (sqrt(square) - b)
    else:
        return MISS
    if share > 1.0:
        return MISS
    at = moved(start, way, share)
    slope = stretched(at, shrink)
    gap = min(side * (length(at) - 1.0) * length(at) / length(slope), 0.0)
    along = stretched(unit(sweep.way), shrink)
    bend = -side * dot(along, along) / length(slope)
    return Touch(share, times(unit(slope), side), gap, bend)


def _touch_walls(half: Point, sweep: Sweep) -> Touch:
    """The inside of a box. From outside it is touched only by a ball that has come in."""
    touch, comes_in, goes_out = MISS, 0.0, inf
    for axis in range(3):
        side = 1.0 if sweep.way[axis] > 0.0 else -1.0
        ahead, closing = half[axis] - sweep.start[axis] * side, abs(sweep.way[axis])
        if closing == 0.0:
            if abs(sweep.start[axis]) > half[axis]:
                return MISS
            continue
        comes_in = max(comes_in, (ahead - 2.0 * half[axis]) / closing)
        goes_out = min(goes_out, ahead / closing)
        gap = ahead - sweep.radius
        if max(gap, 0.0) / closing < touch.share:
            touch = Touch(max(gap, 0.0) / closing, _along_axis(axis, -side), min(gap, 0.0), 0.0)
    return touch if comes_in <= min(goes_out, 1.0) else MISS


def _touch_convex(
    kind: int, a: Point, b: Point, c: Point, sweep: Sweep, share: float, limit: float
) -> Touch:
    """Newton's method, against a box of half size `a` or the triangle `a b c`."""
    for step in range(MAX_NEWTON_STEPS):
        at = moved(sweep.start, sweep.way, share)
        offset = _beyond_box(at, a) if kind == BOX else beyond_triangle(at, a, b, c)
        distance = length(offset)
        closing, gap = -dot(offset, sweep.way) / distance, distance - sweep.radius
        if not closing > 0.0:
            break
        if gap <= sweep.tolerance or step == MAX_NEWTON_STEPS - 1:
            return Touch(share, times(offset, 1.0 / distance), min(gap, 0.0), 0.0)
        share += gap / closing
        if share > limit:
            break
    return MISS


def _touch_mesh(surfaces: Surfaces, form: Record, scale: Point, sweep: Sweep) -> Touch:
    ray = thick_ray(form, scale, sweep.start, sweep.way, sweep.radius)
    sheared, touch, limit = sheared_ray(ray), MISS, 1.0
    pending, lanes, top = np.empty(MAX_PENDING, np.int32), np.empty(WIDTH, np.int32), 1
    pending[0] = 0
    while top:
        top -= 1
        place = pending[top]
        if place < form.first_leaf:
            met = boxes_met(surfaces.nodes[form.nodes + place], ray, limit)
            before, top = top, append_lanes(pending, top, WIDTH * place + 1, met)
            if WIDTH * place + 1 >= form.first_leaf:
                for n in range(before, top):  # So that they all wait for memory at once.
                    prefetch(surfaces.leaves, form.leaves + pending[n] - form.first_leaf)
            continue
        leaf = leaf_at(surfaces, form, place)
        for n in range(append_lanes(lanes, 0, 0, triangles_met(leaf, sheared, limit))):
            a, b, c = triangle_at(leaf, lanes[n], scale)
            share = _nears_plane(a, b, c, sweep)
            if share <= limit:
                other = _touch_convex(MESH, a, b, c, sweep, share, limit)
                is_deeper = other.share == touch.share and other.gap < touch.gap
                if other.share < touch.share or is_deeper:
                    touch, limit = other, other.share
    return touch


def _nears_plane(a: Point, b: Point, c: Point, sweep: Sweep) -> float:
    """When the ball comes within its radius of a triangle's plane: a quick first step."""
    normal = cross(minus(b, a), minus(c, b))
    height, rise = dot(minus(sweep.start, a), normal), dot(sweep.way, normal)
    gap = abs(height) - sweep.radius * length(normal)
    if gap <= 0.0:
        return 0.0
    return gap / abs(rise) if height * rise < 0.0 else inf


def _beyond_box(point: Point, half: Point) -> Point:
    return (
        point[0] - min(max(point[0], -half[0]), half[0]),
        point[1] - min(max(point[1], -half[1]), half[1]),
        point[2] - min(max(point[2], -half[2]), half[2]),
    )


def _height_over_sphere(point: Point, half: Point) -> tuple[float, Point]:
    shrunk = stretched(point, inverse(half))
    size, slope = length(shrunk), stretched(shrunk, inverse(half))
    if size == 0.0:
        return -half[1], (0.0, 1.0, 0.0)
    return (size - 1.0) * size / length(slope), unit(slope)


def _height_over_box(point: Point, half: Point) -> tuple[float, Point]:
    """The distance, negative inside, and the outward normal."""
    beyond = _beyond_box(point, half)
    if length(beyond) > 0.0:
        return length(beyond), unit(beyond)
    height, outward = -inf, ZERO
    for axis in range(3):
        if abs(point[axis]) - half[axis] > height:
            height = abs(point[axis]) - half[axis]
            outward = _along_axis(axis, 1.0 if point[axis] >= 0.0 else -1.0)
    return height, outward


def _along_axis(axis: int, amount: float) -> Point:
    return amount * (axis == 0), amount * (axis == 1), amount * (axis == 2)
