"""The walls near each particle, as planes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.scalar import bound
from motes.base.threads import split
from motes.engine.contacts.obstacles import Obstacle
from motes.engine.contacts.terrain import Terrain
from motes.engine.interactions.wall_search import find_walls

_NS_PER_QUERY = 40


class Walls(NamedTuple):
    """Point `i` is near the walls from `starts[i]` up to `starts[i + 1]`, nearest first."""

    planes: ndarray
    """Two padded rows for each wall: its normal, toward the point, and its velocity."""
    distances: ndarray
    starts: ndarray

    @classmethod
    def none(cls, points: int) -> "Walls":
        nothing = np.zeros((0, 4), np.float32), np.zeros(0, np.float32)
        return cls(*nothing, np.zeros(points + 1, np.intp))

    def scaled(self, per_length: float, per_speed: float) -> "Walls":
        """Changes the units, in place."""
        self.planes[1::2] *= per_speed
        self.distances[:] *= per_length
        return self


class Surroundings:
    """The obstacles that are walls to each of several kinds of point."""

    def __init__(self, world: Any, by_kind: Sequence[Sequence[Obstacle]]) -> None:
        named = {obstacle.name: obstacle for obstacles in by_kind for obstacle in obstacles}
        felt = [{obstacle.name for obstacle in obstacles} for obstacles in by_kind]
        self._is_wall = np.array([[name in names for name in named] for names in felt], bool)
        self._terrain = Terrain(world, list(named.values())) if named else None
        self._world = world

    def poses(self, begin: float, end: float) -> object:
        """Something that stays the same object while no wall moves or changes shape."""
        if self._terrain is None:
            return None
        self._terrain.follow(begin, end)
        return self._terrain.passages

    def walls_near(
        self, points: ndarray, kinds: ndarray, reach: float, begin: float, end: float
    ) -> Walls:
        """Up to one wall per dimension for each padded point, so that corners count in full."""
        if self._terrain is None:
            return Walls.none(len(points))
        self._terrain.follow(begin, end)
        count, most = len(points), self._world.effect.dimensions
        planes = np.empty((count, most, 8), np.float32)
        distances = np.empty((count, most), np.float32)
        starts = np.zeros(count + 1, np.intp)
        asked = self._terrain.course(end - begin), self._is_wall, kinds, points, float(reach)
        work = bound(find_walls, *asked, planes, distances, starts[1:])
        split(work, 0, count, self._world.threads, _NS_PER_QUERY * self._is_wall.shape[1])
        found = np.flatnonzero(distances < np.inf)
        planes = planes.reshape(-1, 8).take(found, axis=0).reshape(-1, 4)
        return Walls(planes, distances.take(found), starts.cumsum())
