"""Which boxes of a node, and which triangles of a leaf, a thick ray may pass through.

These tests run on all lanes at once, in float32, and are conservative: they never miss a hit.
"""

from typing import NamedTuple

import numpy as np

from motes.geometry.bvh_traversal import ROUNDING, Lanes, max_of, min_of
from motes.geometry.points import Point, add, inverse, minus, moved, size_of, stretched
from motes.geometry.surfaces import Record

_NEVER_ZERO = (1e-30, 1e-30, 1e-30)


class ThickRay(NamedTuple):
    """A box of half size `pad` that goes along `way`, in a mesh's own units."""

    start: Point
    way: Point
    pad: Point
    pace: Point
    """The inverse of the way."""


class ShearedRay(NamedTuple):
    """A ray seen end on: space is sheared so that it runs along the last of `axes`."""

    axes: tuple[int, int, int]
    start: Point
    slopes: tuple[float, float]
    pad: Point
    depth: float
    """How far it goes along that axis."""


def thick_ray(form: Record, scale: Point, start: Point, way: Point, radius: float) -> ThickRay:
    shrink = inverse(scale)
    start, way = stretched(start, shrink), stretched(way, shrink)
    rounding = ROUNDING * (size_of(start) + form.magnitude + radius * size_of(shrink))
    pad = moved((rounding, rounding, rounding), shrink, radius)
    return ThickRay(start, way, pad, inverse(add(way, _NEVER_ZERO)))


def sheared_ray(ray: ThickRay) -> ShearedRay:
    start, way, pad, pace = ray
    is_x = abs(way[0]) >= max(abs(way[1]), abs(way[2]))
    i, j, k = (1, 2, 0) if is_x else (2, 0, 1) if abs(way[1]) >= abs(way[2]) else (0, 1, 2)
    u, v = way[i] * pace[k], way[j] * pace[k]
    widened = pad[i] + abs(u) * pad[k], pad[j] + abs(v) * pad[k], pad[k]
    return ShearedRay((i, j, k), (start[i], start[j], start[k]), (u, v), widened, way[k])


def boxes_met(node: Record, ray: ThickRay, limit: float) -> Lanes:
    """The slab test: which children the ray meets within the share `limit` of its way."""
    ahead, behind, pace = add(ray.start, ray.pad), minus(ray.start, ray.pad), ray.pace
    x0, x1 = (node.low[0] - ahead[0]) * pace[0], (node.high[0] - behind[0]) * pace[0]
    y0, y1 = (node.low[1] - ahead[1]) * pace[1], (node.high[1] - behind[1]) * pace[1]
    z0, z1 = (node.low[2] - ahead[2]) * pace[2], (node.high[2] - behind[2]) * pace[2]
    enters = np.maximum(np.minimum(x0, x1), np.minimum(y0, y1))
    enters = np.maximum(enters, np.maximum(np.minimum(z0, z1), 0.0))
    leaves = np.minimum(np.maximum(x0, x1), np.maximum(y0, y1))
    return enters <= np.minimum(leaves, np.minimum(np.maximum(z0, z1), limit))


def triangles_met(leaf: Record, sheared: ShearedRay, limit: float) -> Lanes:
    """Which triangles the ray may meet within the share `limit` of its way.

    Seen end on, the ray is a small box round the origin.
    """
    a, b, c = _seen(leaf.a, sheared), _seen(leaf.b, sheared), _seen(leaf.c, sheared)
    (x, y, z), depth = sheared.pad, sheared.depth * limit
    overlaps = _spans(a[0], b[0], c[0], -x, x) & _spans(a[1], b[1], c[1], -y, y)
    overlaps &= _spans(a[2], b[2], c[2], min(depth, 0.0) - z, max(depth, 0.0) + z)
    ab, bc, ca = _sides(a, b, x, y), _sides(b, c, x, y), _sides(c, a, x, y)
    # Whichever way a triangle faces, a point in it is on the same side of all its edges.
    return overlaps & ~((ab[0] | bc[0] | ca[0]) & (ab[1] | bc[1] | ca[1]))


def _seen(corner: np.ndarray, sheared: ShearedRay) -> tuple[Lanes, Lanes, Lanes]:
    (i, j, k), (x, y, z), (u, v) = sheared.axes, sheared.start, sheared.slopes
    depth = corner[k] - z
    return corner[i] - x - depth * u, corner[j] - y - depth * v, depth


def _spans(a: Lanes, b: Lanes, c: Lanes, low: float, high: float) -> Lanes:
    return (min_of(a, b, c) <= high) & (max_of(a, b, c) >= low)


def _sides(
    a: tuple[Lanes, ...], b: tuple[Lanes, ...], width: float, height: float
) -> tuple[Lanes, Lanes]:
    """Whether all of the box is left of an edge, and whether all is right of it."""
    across, up = b[0] - a[0], b[1] - a[1]
    side, slack = across * a[1] - up * a[0], abs(across) * height + abs(up) * width
    return side < -slack, side > slack
