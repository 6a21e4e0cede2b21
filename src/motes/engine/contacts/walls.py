"""Finds the wall that a particle meets, by following its path in each obstacle's moving frame.

Time within a slice is a share of it, from 0 to 1.
"""

from typing import NamedTuple

import numpy as np

from motes.engine.contacts.layout import (
    FRAME_AT_BEGIN,
    FRAME_AT_END,
    HIGH,
    LOW,
    MAGNITUDE,
    RADIUS,
    SCALE,
    SKIN,
    Course,
)
from motes.geometry.points import (
    ZERO,
    Point,
    dot,
    inverse,
    minus,
    moved,
    point_at,
    stretched,
    times,
    unit,
)
from motes.geometry.touching import MISS, Sweep, Touch, first_touch, nearest


class Path(NamedTuple):
    start: Point
    since: float
    end: Point
    until: float


class Wall(NamedTuple):
    """A surface where it is touched, taken as flat."""

    normal: Point
    velocity: Point
    end_normal: Point
    end_level: float
    """At the path's end, a centre rests on it where `dot(end_normal, centre)` is this."""
    skin: float
    bend: float


NO_WALL = Wall(ZERO, ZERO, ZERO, -1.0, 0.0, 0.0)


def setting(obstacle: np.record, which: int, log: np.ndarray, row: int) -> float:
    line = obstacle.lines[which]
    if line < 0:
        return obstacle.constants[which]
    return max(0.0, log[line, row])


def logged(log: np.ndarray, line: int, row: int) -> Point:
    return (
        log[line, row],
        log[line + 1, row],
        log[line + 2, row],
    )


def earliest_touch(
    course: Course, poses: np.ndarray, path: Path, log: np.ndarray, row: int, but: int
) -> tuple[int, Touch, float]:
    """The obstacle that is touched first, or -1; the touch, in its frame; and its skin.

    The obstacle `but` is left out.
    """
    found, earliest, its_skin = -1, MISS, 0.0
    for index in range(len(poses)):
        pose = poses[index]
        radius = max(setting(course.obstacles[index], RADIUS, log, row), course.least_radius)
        skin = skin_of(pose, path.start, path.end, course.meter + radius)
        if index != but and is_near(pose, path.start, path.end, radius + skin):
            start = to_frame(pose, path.start, path.since)
            way = minus(to_frame(pose, path.end, path.until), start)
            sweep = Sweep(start, way, radius + skin, 1e-3 * skin)
            touch = first_touch(course.surfaces, index, point_at(pose, SCALE), sweep)
            if touch.share <= 1.0 and touch.share < earliest.share:
                found, earliest, its_skin = index, touch, skin
    return found, earliest, its_skin


def shortened(path: Path, share: float) -> Path:
    end = moved(path.start, minus(path.end, path.start), share)
    return Path(path.start, path.since, end, path.since + (path.until - path.since) * share)


def safe_part(course: Course, poses: np.ndarray, path: Path, log: np.ndarray, row: int) -> Path:
    """As much of a path that ends on a wall as crosses none.

    In a turning frame a straight path is bent, so part of it is not part of the whole's chord.
    """
    if not course.anything_turns or path.since == path.until:
        return path
    for share in (0.999, 0.9, 0.5):
        if earliest_touch(course, poses, shortened(path, share), log, row, -1)[0] < 0:
            return shortened(path, share)
    return shortened(path, 0.0)


def resting_place(pose: np.ndarray, path: Path, touch: Touch, skin: float) -> Point:
    """Where a particle would lie after this touch, in the obstacle's frame."""
    start = to_frame(pose, path.start, path.since)
    framed = moved(start, minus(to_frame(pose, path.end, path.until), start), touch.share)
    return moved(framed, touch.normal, skin - touch.gap)


def wall_at(pose: np.ndarray, path: Path, touch: Touch, skin: float, seconds: float) -> Wall:
    _, _, place, time = shortened(path, touch.share)
    velocity = surface_velocity(pose, place, seconds)
    slope = _slope(pose, touch.normal, path.until)
    origin = dot(touch.normal, to_frame(pose, ZERO, path.until))
    level = dot(touch.normal, resting_place(pose, path, touch, skin)) - origin
    end_level = level / dot(slope, unit(slope))
    normal = unit(_slope(pose, touch.normal, time))
    return Wall(normal, velocity, unit(slope), end_level, skin, touch.bend)


def height_over(
    course: Course, index: int, pose: np.ndarray, point: Point, time: float, reach: float
) -> tuple[float, Point]:
    """The height over an obstacle, which may be infinite beyond reach, and the outward normal."""
    if not is_near(pose, point, point, reach):
        return np.inf, ZERO
    framed = to_frame(pose, point, time)
    height, outward = nearest(course.surfaces, index, point_at(pose, SCALE), framed, reach)
    return height, unit(_slope(pose, outward, time))


def surface_velocity(pose: np.ndarray, place: Point, seconds: float) -> Point:
    drift = minus(transformed(pose, FRAME_AT_BEGIN, place), transformed(pose, FRAME_AT_END, place))
    early, late = _turned_back(pose, FRAME_AT_BEGIN, drift), _turned_back(pose, FRAME_AT_END, drift)
    # The transpose of the frame at mid-slice points the right way, but scales the wrong way.
    twice = moved(early, late, 1.0)
    return times(twice, 2.0 * dot(drift, drift) / (seconds * dot(twice, twice) + 1e-300))


def skin_of(pose: np.ndarray, a: Point, b: Point, least: float) -> float:
    x = min(max(abs(a[0]), abs(b[0])), pose[MAGNITUDE])
    y = min(max(abs(a[1]), abs(b[1])), pose[MAGNITUDE + 1])
    z = min(max(abs(a[2]), abs(b[2])), pose[MAGNITUDE + 2])
    return SKIN * (least + max(x, y, z))


def is_near(pose: np.ndarray, a: Point, b: Point, reach: float) -> bool:
    near = True
    for axis in range(3):
        low, high = pose[LOW + axis] - reach, pose[HIGH + axis] + reach
        near &= ((a[axis] >= low) | (b[axis] >= low)) & ((a[axis] <= high) | (b[axis] <= high))
    return near


def to_frame(pose: np.ndarray, point: Point, time: float) -> Point:
    early = transformed(pose, FRAME_AT_BEGIN, point)
    return moved(early, minus(transformed(pose, FRAME_AT_END, point), early), time)


def in_own_units(pose: np.ndarray, framed: Point) -> Point:
    return stretched(framed, inverse(point_at(pose, SCALE)))


def _slope(pose: np.ndarray, normal: Point, time: float) -> Point:
    """A normal in the frame, as one in the world. Its length is about 1."""
    early = _turned_back(pose, FRAME_AT_BEGIN, normal)
    return moved(early, minus(_turned_back(pose, FRAME_AT_END, normal), early), time)


def transformed(pose: np.ndarray, matrix: int, point: Point) -> Point:
    return (
        dot(point_at(pose, matrix), point) + pose[matrix + 3],
        dot(point_at(pose, matrix + 4), point) + pose[matrix + 7],
        dot(point_at(pose, matrix + 8), point) + pose[matrix + 11],
    )


def _turned_back(pose: np.ndarray, matrix: int, way: Point) -> Point:
    turned = moved(times(point_at(pose, matrix), way[0]), point_at(pose, matrix + 4), way[1])
    return moved(turned, point_at(pose, matrix + 8), way[2])
