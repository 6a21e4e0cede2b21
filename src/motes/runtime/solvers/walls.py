"""The walls near each particle, as planes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import bound
from motes.base.threads import split
from motes.compiler.contacts.colliders import Collider
from motes.engine.clock import Leg
from motes.engine.contacts.terrain import ColliderSet
from motes.geometry.scratch import Scratch
from motes.runtime.solvers.wall_search import BATCH, Question, find_walls

if TYPE_CHECKING:
    from motes.engine.world import World

_NS_PER_QUERY = 50


class Walls(NamedTuple):
    """Point `i` is near `counts[i]` walls. The `w`-th is at `[w, i]` in the other arrays."""

    counts: ndarray
    normals: ndarray
    """Padded, and toward the point."""
    velocities: ndarray
    distances: ndarray


class Surroundings:
    """The obstacles that are walls to each of several kinds of point."""

    def __init__(
        self, world: "World", by_kind: Sequence[Sequence[Collider]], unit: float, reach: float
    ) -> None:
        """`unit` is the length in which points, `reach` and the walls found are measured."""
        named = {collider.name: collider for colliders in by_kind for collider in colliders}
        felt = [{collider.name for collider in colliders} for colliders in by_kind]
        self._is_wall = np.array([[name in names for name in named] for names in felt], bool)
        self._terrain = ColliderSet(world, list(named.values())) if named else None
        self._world, self._unit, self._reach = world, float(unit), float(reach * unit)
        self._scratch = Scratch()
        self._bound_to: tuple[object, ...] = ()

    def poses(self, leg: Leg) -> object:
        """Something that stays the same object while no wall moves or changes shape."""
        if self._terrain is None:
            return None
        self._terrain.follow(leg.begin, leg.end)
        return self._terrain.passages

    def walls_near(self, points: ndarray, kinds: ndarray, leg: Leg) -> Walls:
        """Up to one wall per dimension for each padded point, so that corners count in full.

        Velocities are per leg. The next call overwrites the result.
        """
        count, maximum, array = len(points), self._world.effect.dimensions, self._scratch.array
        walls = Walls(
            array("counts", count, dtype=np.int32),
            array("normals", maximum, count, 4),
            array("velocities", maximum, count, 4),
            array("distances", maximum, count),
        )
        walls.counts[:] = 0
        if self._terrain is None:
            return walls
        own_kinds = array("kinds", count, dtype=np.intp)
        own_kinds[:] = kinds
        self._terrain.follow(leg.begin, leg.end)
        scene = self._terrain.scene(leg.end - leg.begin)
        # Binding takes as long as searching 2,000 points. These ids are of objects that it keeps.
        key = tuple(map(id, (scene.surfaces, scene.poses, points, walls.counts)))
        if key != self._bound_to:
            question = Question(points, own_kinds, self._is_wall, self._unit, self._reach)
            self._search, self._bound_to = bound(find_walls, scene, question, walls), key
        ns_each = _NS_PER_QUERY * BATCH * self._is_wall.shape[1]
        split(self._search, 0, -(-count // BATCH), self._world.threads, ns_each)
        return walls
