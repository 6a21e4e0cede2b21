"""Finds the walls near each of many points, as planes."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import unoptimized
from motes.backend.functions.requests import Buffer, Resumable, parallel, reserve
from motes.geometry.points import ZERO, Point, dot, minus, moved, point_at, times
from motes.runtime.collision_state import CollisionScene
from motes.runtime.collisions.colliders import follow_colliders
from motes.runtime.collisions.frames import surface_velocity
from motes.runtime.collisions.walls import height_over
from motes.runtime.state import World

_BATCH = 64
"""Threads take whole batches, so that the same points are passed over however many there are."""
_SAME_WALL = 0.85
"""The cosine between two normals above which they belong to one curved wall."""
_LOOK_AHEAD = 8.0
"""In reaches: how far a point in the open looks for walls, on behalf of those that follow it."""
_NS_PER_QUERY = 25.0


class Walls(NamedTuple):
    """The walls near some points. Point `i` has `counts[i]`, at `[wall, i]` in the other arrays."""

    counts: ndarray
    normals: ndarray
    """Quads, toward the point."""
    velocities: ndarray
    """Quads, per interval."""
    distances: ndarray


@struct
class WallSearch(Struct):
    """Finds up to one wall per dimension for each point, so that corners count in full."""

    scene: CollisionScene | None
    """None if there are no walls."""
    is_wall: Annotated[ndarray, np.bool_, (-1, -1)]
    """For each kind of point, whether each collider is a wall to it."""
    dimensions: int
    unit: float
    """The length in which points and the walls found are measured."""
    reach: float
    """In the world's lengths."""
    results: Buffer
    count: int = 0

    @property
    def found(self) -> Walls:
        """The result of the last search."""
        size, count = self.dimensions, self.count
        quads, floats = 4 * size * count, self.results.memory.view(np.float32)
        return Walls(
            floats[2 * quads + size * count :][:count].view(np.int32),
            floats[:quads].reshape(size, count, 4),
            floats[quads : 2 * quads].reshape(size, count, 4),
            floats[2 * quads :][: size * count].reshape(size, count),
        )

    @unoptimized
    def run(self, world: World, points: ndarray, kinds: ndarray) -> Resumable[None]:
        """Searches round these quads, as the clock's interval begins."""
        yield from reserve(self.results, (36 * self.dimensions + 4) * len(points))
        self.count = len(points)
        self.found.counts[:] = 0
        if self.scene is not None:
            yield from follow_colliders(world, self.scene)
            batches = (len(points) + _BATCH - 1) // _BATCH
            ns_each = _NS_PER_QUERY * _BATCH * self.is_wall.shape[1]
            given = self.scene, self, points, kinds
            yield from parallel(_find_walls, given, 0, batches, world.threads, ns_each)


def _find_walls(
    scene: CollisionScene,
    search: WallSearch,
    points: ndarray,
    kinds: ndarray,
    start: int,
    stop: int,
) -> None:
    """Writes the nearest walls for these batches of points.

    Points come in a grid's order, so most lie in the clearing round one just before them.
    """
    reach = search.reach
    for batch in range(start, stop):
        middle, clearing, kind, is_by_wall = ZERO, 0.0, -1, False
        for i in range(batch * _BATCH, min((batch + 1) * _BATCH, len(points))):
            point = times(point_at(points[i], 0), search.unit)
            offset = minus(point, middle)
            if dot(offset, offset) < clearing * clearing and kinds[i] == kind:
                continue
            kind, sight = kinds[i], reach if is_by_wall else _LOOK_AHEAD * reach
            gap, normal, index = _nearest(scene, search.is_wall[kind], point, sight)
            middle, clearing, is_by_wall = point, max(gap - reach, 0.0), gap < reach
            if is_by_wall:
                _list_walls(scene, search, kind, i, point, (gap, normal, index))


def _nearest(
    scene: CollisionScene, is_wall: ndarray, point: Point, sight: float
) -> tuple[float, Point, int]:
    """The gap to the nearest wall, its normal and its collider; or `sight`, nothing and -1."""
    gap, normal, nearest = sight, ZERO, -1
    for index in range(len(scene.colliders)):
        if is_wall[index]:
            height, outward = height_over(scene, index, scene.poses[0, index], point, 0.0, sight)
            if abs(height) < gap:
                gap, nearest = abs(height), index
                normal = times(outward, -1.0 if height < 0 else 1.0)
    return gap, normal, nearest


def _list_walls(
    scene: CollisionScene,
    search: WallSearch,
    kind: int,
    i: int,
    point: Point,
    first: tuple[float, Point, int],
) -> None:
    """Lists the walls of point `i`, given the nearest.

    A surface tells only of its nearest part. To find the other walls of a corner, a probe backs off
    from the last one until that is out of reach.
    """
    reach, unit, walls, (gap, normal, index) = search.reach, search.unit, search.found, first
    probe = point
    for attempt in range(len(walls.distances)):
        if attempt > 0:
            gap, normal, index = _nearest(scene, search.is_wall[kind], probe, reach)
        if index < 0:
            break
        count, distance = walls.counts[i], gap + dot(minus(point, probe), normal)
        is_new = distance >= 0 and distance < reach
        for earlier in range(count):
            is_new = is_new and dot(point_at(walls.normals[earlier, i], 0), normal) < _SAME_WALL
        if is_new:
            place, share = moved(probe, normal, -gap), 1 / scene.slices
            velocity = surface_velocity(scene.poses[0, index], place, share * unit)
            _put(walls.normals[count, i], normal)
            _put(walls.velocities[count, i], velocity)
            walls.distances[count, i], walls.counts[i] = distance / unit, count + 1
        probe = moved(probe, normal, 1.001 * reach - gap)


def _put(padded: ndarray, vector: Point) -> None:
    padded[0], padded[1], padded[2], padded[3] = vector[0], vector[1], vector[2], 0.0
