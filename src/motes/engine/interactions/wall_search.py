"""Finds the walls near each point. `backend.scalar` compiles this."""

import numpy as np
from numpy import ndarray

from motes.engine.contacts.layout import Course
from motes.engine.contacts.walls import height_over, surface_velocity
from motes.geometry.points import ZERO, dot, minus, moved, point_at, times

_SAME_WALL = 0.85
"""The cosine between two normals above which they belong to one curved wall."""


def find_walls(
    course: Course,
    is_wall: ndarray,
    kinds: ndarray,
    points: ndarray,
    reach: float,
    planes: ndarray,
    distances: ndarray,
    counts: ndarray,
    start: int,
    stop: int,
) -> None:
    """Writes the nearest walls at the leg's begin. `is_wall[kinds[i]]` are those of point `i`.

    A surface tells only of its nearest part. To find the other walls of a corner, a probe backs off
    from the last one until that is out of reach.
    """
    for i in range(start, stop):
        probe = point = point_at(points[i], 0)
        count = 0
        for _ in range(len(distances[i])):
            gap, normal, nearest = reach, ZERO, -1
            for index in range(len(course.obstacles)):
                if is_wall[kinds[i], index]:
                    height, outward = height_over(
                        course, index, course.poses[0, index], probe, 0.0, reach
                    )
                    if abs(height) < gap:
                        gap, nearest = abs(height), index
                        normal = times(outward, -1.0 if height < 0 else 1.0)
            if nearest < 0:
                break
            distance = gap + dot(minus(point, probe), normal)
            is_new = distance >= 0 and distance < reach
            for earlier in range(count):
                is_new = is_new and dot(point_at(planes[i, earlier], 0), normal) < _SAME_WALL
            if is_new:
                place, seconds = moved(probe, normal, -gap), course.seconds / len(course.poses)
                velocity = surface_velocity(course.poses[0, nearest], place, seconds)
                for axis in range(3):
                    planes[i, count, axis] = normal[axis]
                    planes[i, count, 4 + axis] = velocity[axis]
                planes[i, count, 3] = planes[i, count, 7] = 0
                distances[i, count] = distance
                count += 1
            probe = moved(probe, normal, 1.001 * reach - gap)
        counts[i] = count
        for unused in range(count, len(distances[i])):
            distances[i, unused] = np.inf
