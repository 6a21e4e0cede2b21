"""How far points are from an obstacle, for the forces that feel walls."""

import numpy as np

from motes.engine.contacts.layout import Course
from motes.engine.contacts.walls import height_over, surface_velocity
from motes.geometry.points import column_of, moved


def measure(
    course: Course,
    index: int,
    points: np.ndarray,
    reach: float,
    found: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Writes each point's height over an obstacle at the leg's end, the outward normal, and the
    surface's velocity, as seven numbers. Beyond reach, only an infinite height."""
    slices = len(course.poses)
    pose = course.poses[slices - 1, index]
    for row in range(start, stop):
        point = column_of(points, row)
        height, outward = height_over(course, index, pose, point, 1.0, reach)
        found[0, row] = height if abs(height) <= reach else np.inf
        if abs(height) <= reach:
            velocity = surface_velocity(
                pose, moved(point, outward, -height), course.seconds / slices
            )
            for axis in range(3):
                found[1 + axis, row], found[4 + axis, row] = outward[axis], velocity[axis]
