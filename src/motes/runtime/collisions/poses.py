"""One collider's motion through an interval, from *keys*: its `world_from_body` at some times.

The interval is cut into slices in which no collider turns far. Each has a key at its begin, its
middle and its end.
"""

import math

import numpy as np

from motes.geometry.points import Point, add, cross, dot, length, minus, point_at, times
from motes.geometry.surfaces import Record
from motes.runtime.collisions.frames import transformed

MAX_TURN = math.radians(10)
MAX_SLICES = 64
_THIN = 1e-9


def slices_for(keys: np.ndarray) -> int:
    """How many slices it takes to follow a body through these keys."""
    turn = 0.0
    for n in range(1, len(keys)):
        widest = 0.0
        for axis in range(3):
            widest = max(widest, length(minus(_way(keys[n], axis), _way(keys[n - 1], axis))))
        turn += widest
    # One of the body's axes is at least 55 degrees from that of the turn, and sin 55 = 1 / 1.22.
    return int(min(1.25 * turn / MAX_TURN, MAX_SLICES - 1)) + 1


def complete(key: np.ndarray, dimensions: int) -> None:
    """Makes a pose solid. A canvas's lies in the plane z = 0, and is as deep as it is wide."""
    if dimensions == 2:
        across = length(_axis(key, 0))
        key[2, 2] = across if across else length(_axis(key, 1))


def thicken(key: np.ndarray) -> None:
    """What is scaled flat is still a surface, so its lost axis is given back, very short."""
    axes = _axis(key, 0), _axis(key, 1), _axis(key, 2)
    for n in range(3):
        if not (key[0, n] or key[1, n] or key[2, n]):
            across = cross(axes[(n + 1) % 3], axes[(n + 2) % 3])
            short = times(across, _THIN / math.sqrt(length(across) + 1e-300))
            key[0, n], key[1, n], key[2, n] = short


def frame_row(key: np.ndarray, scaled_as: np.ndarray, axis: int) -> tuple[Point, float]:
    """A row of the inverse of a pose, stretched by another pose's scale along that axis.

    It is found by cofactors, which unlike LAPACK give the same bits on every machine.
    """
    row = cross(_axis(key, (axis + 1) % 3), _axis(key, (axis + 2) % 3))
    volume = dot(cross(point_at(key[1], 0), point_at(key[2], 0)), point_at(key[0], 0))
    row, scale = (row[0] / volume, row[1] / volume, row[2] / volume), length(_axis(scaled_as, axis))
    return times(row, scale), -(dot(row, _axis(key, 3)) + 0.0) * scale


def set_frames(pose: Record, begin: np.ndarray, end: np.ndarray) -> bool:
    """Fills in how a slice's pose takes the world to the collider. False if it cannot."""
    is_finite, pose.moves = True, False
    for axis in range(3):
        early, late = pose.frame_at_begin[axis], pose.frame_at_end[axis]
        (early[0], early[1], early[2]), early[3] = frame_row(begin, end, axis)
        (late[0], late[1], late[2]), late[3] = frame_row(end, end, axis)
        pose.scale[axis] = length(_axis(end, axis))
        for n in range(4):
            pose.moves |= early[n] != late[n]
            is_finite = is_finite and math.isfinite(early[n] + late[n])
    pose.world_from_object = end
    return is_finite


def turns(keys: np.ndarray) -> bool:
    """Whether the axes differ between the ends of any slice."""
    for n in range(2, len(keys), 2):
        for axis in range(9):
            if keys[n, axis // 3, axis % 3] != keys[0, axis // 3, axis % 3]:
                return True
    return False


def bound_solid(pose: Record, keys: np.ndarray, bounds: np.ndarray, is_turning: bool) -> None:
    """Boxes in all that a collider passes through in a slice, given that slice's three keys."""
    longest = strayed = 0.0
    for axis in range(3):
        pose.low[axis], pose.high[axis] = math.inf, -math.inf
    for n in range(8):
        own = bounds[n >> 2, 0], bounds[n >> 1 & 1, 1], bounds[n & 1, 2]
        begin, middle, end = [transformed(keys[k], own) for k in (0, 1, 2)]
        longest = max(longest, length(minus(end, begin)))
        strayed = max(strayed, length(minus(middle, times(add(begin, end), 0.5))))
        for axis in range(3):
            pose.low[axis] = min(pose.low[axis], begin[axis], end[axis])
            pose.high[axis] = max(pose.high[axis], begin[axis], end[axis])
    bulge, pose.wobble = 0.25 * longest * is_turning, 2 * strayed
    for axis in range(3):
        pose.magnitude[axis] = max(-pose.low[axis], pose.high[axis])
        pose.low[axis] -= bulge
        pose.high[axis] += bulge


def bound_plane(poses: np.ndarray, index: int, is_turning: bool) -> float:
    """The same for a plane, in every slice. Returns how far it travels: infinite if it tilts."""
    tilts, travel = False, 0.0
    for row in poses:
        begin, end = row[index].frame_at_begin[1], row[index].frame_at_end[1]
        travel += abs(begin[3] - end[3])
        for axis in range(3):
            tilts = tilts or (is_turning and abs(begin[axis] - end[axis]) > 1e-12)
    for row in poses:
        pose = row[index]
        begin, end = pose.frame_at_begin[1], pose.frame_at_end[1]
        is_level = not tilts and (end[0] != 0) + (end[1] != 0) + (end[2] != 0) == 1
        height, pose.wobble = max(abs(begin[3]), abs(end[3])) if is_level else math.inf, 0.0
        for axis in range(3):
            pose.low[axis], pose.high[axis] = -math.inf, math.inf
            pose.magnitude[axis] = height if tilts or end[axis] != 0 else 0.0
    return math.inf if tilts else travel


def make_absent(pose: Record) -> None:
    """What is scaled to nothing cannot be met."""
    pose.frame_at_begin = pose.frame_at_end = 0
    for axis in range(3):
        pose.low[axis], pose.high[axis] = math.inf, -math.inf


def _axis(key: np.ndarray, n: int) -> Point:
    return key[0, n], key[1, n], key[2, n]


def _way(key: np.ndarray, n: int) -> Point:
    x, y, z = axis = _axis(key, n)
    size = length(axis)
    return x / size, y / size, z / size
