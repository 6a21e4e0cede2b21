"""Points in a collider's moving frame, for compiled loops. Time is a share of the slice."""

import numpy as np

from motes.geometry.points import (
    ZERO,
    Point,
    add,
    dot,
    inverse,
    minus,
    moved,
    point_at,
    stretched,
    times,
    unit,
)
from motes.geometry.surfaces import Record
from motes.runtime.collision_state import SKIN


def to_frame(pose: Record, point: Point, time: float) -> Point:
    early = transformed(pose.frame_at_begin, point)
    if not pose.moves:
        return early
    return moved(early, minus(transformed(pose.frame_at_end, point), early), time)


def in_own_units(pose: Record, framed: Point) -> Point:
    return stretched(framed, inverse(point_at(pose.scale, 0)))


def to_world(pose: Record, own: Point) -> Point:
    """Where a point of the object is at the slice's end."""
    return transformed(pose.world_from_object, own)


def world_normal(pose: Record, normal: Point, time: float) -> Point:
    """A normal in the frame, as one in the world. Its length is about 1."""
    early = _turned_back(pose.frame_at_begin, normal)
    if not pose.moves:
        return early
    return moved(early, minus(_turned_back(pose.frame_at_end, normal), early), time)


def turned_along(pose: Record, way: Point) -> Point:
    """Where a direction that is fixed to the collider as the slice begins points at its end."""
    if not pose.moves:
        return way
    begin = pose.frame_at_begin
    framed = minus(transformed(begin, way), transformed(begin, ZERO))
    return unit(_turned_back(pose.frame_at_end, framed))


def surface_velocity(pose: Record, place: Point, seconds: float) -> Point:
    if not pose.moves:
        return ZERO
    begin, end = pose.frame_at_begin, pose.frame_at_end
    drift = minus(transformed(begin, place), transformed(end, place))
    # The transpose of the frame at mid-slice points the right way, but scales the wrong way.
    once = _turned_back(begin, drift)
    twice = add(once, _turned_back(end, drift))
    # If the collider flips within the slice, the two halves cancel, and must not be divided by.
    squared = max(dot(twice, twice), dot(once, once))
    return times(twice, 2.0 * dot(drift, drift) / (seconds * squared + 1e-300))


def skin_of(pose: Record, a: Point, b: Point, minimum: float) -> float:
    x = min(max(abs(a[0]), abs(b[0])), pose.magnitude[0])
    y = min(max(abs(a[1]), abs(b[1])), pose.magnitude[1])
    z = min(max(abs(a[2]), abs(b[2])), pose.magnitude[2])
    return SKIN * (minimum + max(x, y, z))


def is_near(pose: Record, a: Point, b: Point, reach: float) -> bool:
    """Whether the way between two points comes that near to the collider's box."""
    for axis in (0, 1, 2):
        low, high = min(a[axis], b[axis]), max(a[axis], b[axis])
        if not (high >= pose.low[axis] - reach and low <= pose.high[axis] + reach):
            return False
    return True


def transformed(matrix: np.ndarray, point: Point) -> Point:
    """A point under an affine matrix of three rows of four."""
    return (
        dot(point_at(matrix[0], 0), point) + matrix[0, 3],
        dot(point_at(matrix[1], 0), point) + matrix[1, 3],
        dot(point_at(matrix[2], 0), point) + matrix[2, 3],
    )


def _turned_back(matrix: np.ndarray, way: Point) -> Point:
    turned = moved(times(point_at(matrix[0], 0), way[0]), point_at(matrix[1], 0), way[1])
    return moved(turned, point_at(matrix[2], 0), way[2])
