"""Finds the walls near each point. `backend.scalar` compiles this."""

from typing import TYPE_CHECKING, NamedTuple

from numpy import ndarray

from motes.geometry.points import ZERO, Point, dot, minus, moved, point_at, times
from motes.runtime.collisions.frames import surface_velocity
from motes.runtime.collisions.layout import CollisionScene
from motes.runtime.collisions.walls import height_over

if TYPE_CHECKING:
    from motes.runtime.solvers.walls import Walls

BATCH = 64
"""Threads take whole batches, so that the same points are passed over however many there are."""
_SAME_WALL = 0.85
"""The cosine between two normals above which they belong to one curved wall."""
_LOOK_AHEAD = 8.0
"""In reaches: how far a point in the open looks for walls, on behalf of those that follow it."""


class Question(NamedTuple):
    points: ndarray
    kinds: ndarray
    is_wall: ndarray
    """For each kind, whether each obstacle is a wall to it."""
    unit: float
    reach: float


def find_walls(
    scene: CollisionScene, question: Question, walls: "Walls", start: int, stop: int
) -> None:
    """Writes the nearest walls at the leg's begin, for these batches. Counts start at 0.

    Points come in a grid's order, so most lie in the clearing round one just before them.
    """
    reach = question.reach
    for batch in range(start, stop):
        middle, clearing, kind, is_by_wall = ZERO, 0.0, -1, False
        for i in range(batch * BATCH, min((batch + 1) * BATCH, len(question.points))):
            point = times(point_at(question.points[i], 0), question.unit)
            offset = minus(point, middle)
            if dot(offset, offset) < clearing * clearing and question.kinds[i] == kind:
                continue
            kind, sight = question.kinds[i], reach if is_by_wall else _LOOK_AHEAD * reach
            gap, normal, index = _nearest(scene, question.is_wall[kind], point, sight)
            middle, clearing, is_by_wall = point, max(gap - reach, 0.0), gap < reach
            if is_by_wall:
                _list_walls(scene, question, walls, i, (gap, normal, index))


def _nearest(
    scene: CollisionScene, is_wall: ndarray, point: Point, sight: float
) -> tuple[float, Point, int]:
    """The gap to the nearest wall, its normal and its obstacle; or `sight`, nothing and -1."""
    gap, normal, nearest = sight, ZERO, -1
    for index in range(len(scene.colliders)):
        if is_wall[index]:
            height, outward = height_over(scene, index, scene.poses[0, index], point, 0.0, sight)
            if abs(height) < gap:
                gap, normal, nearest = (
                    abs(height),
                    times(outward, -1.0 if height < 0 else 1.0),
                    index,
                )
    return gap, normal, nearest


def _list_walls(
    scene: CollisionScene,
    question: Question,
    walls: "Walls",
    i: int,
    first: tuple[float, Point, int],
) -> None:
    """A surface tells only of its nearest part. To find the other walls of a corner, a probe backs
    off from the last one until that is out of reach."""
    reach, unit, (gap, normal, index) = question.reach, question.unit, first
    probe = point = times(point_at(question.points[i], 0), unit)
    for attempt in range(len(walls.distances)):
        if attempt > 0:
            gap, normal, index = _nearest(scene, question.is_wall[question.kinds[i]], probe, reach)
        if index < 0:
            break
        count, distance = walls.counts[i], gap + dot(minus(point, probe), normal)
        is_new = distance >= 0 and distance < reach
        for earlier in range(count):
            is_new = is_new and dot(point_at(walls.normals[earlier, i], 0), normal) < _SAME_WALL
        if is_new:
            place, share = moved(probe, normal, -gap), 1 / len(scene.poses)
            velocity = surface_velocity(scene.poses[0, index], place, share * unit)
            _put(walls.normals[count, i], normal)
            _put(walls.velocities[count, i], velocity)
            walls.distances[count, i], walls.counts[i] = distance / unit, count + 1
        probe = moved(probe, normal, 1.001 * reach - gap)


def _put(padded: ndarray, vector: Point) -> None:
    padded[0], padded[1], padded[2], padded[3] = vector[0], vector[1], vector[2], 0.0
