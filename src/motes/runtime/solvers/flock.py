"""`Flock`: tells each member what it senses. The force's own formula does the steering."""

from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from motes.base.threads import split
from motes.geometry.neighbours import NeighbourSearch, directions
from motes.model.interactions import FLOCK_SENSES, Flock
from motes.runtime.solvers import _flock_kernels as kernels
from motes.runtime.solvers.group import Group

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

_MAX_NEIGHBOURS = {2: 48, 3: 96}
_NS_TO_SENSE = 200
_ROOM = 0.7
"""A flock is together within this many spacings, times its members along a side of a cube."""
_FAR_SIGHT = 0.25
"""How much the whole flock's heading counts beside the neighbours', so that its parts agree."""


class Solver(Group[Flock]):
    def __init__(self, world: "World", forces: dict["Pool", Flock]) -> None:
        super().__init__(world, forces)
        self._spacing = self.agreed("spacing", lambda force: force.rest_spacing(self.meter))
        self._sight = self.agreed("sight", lambda force: force.reach(self.meter))
        maximum = _MAX_NEIGHBOURS[self.dimensions]
        self._search = NeighbourSearch(self.dimensions, self._sight, maximum, world.threads)
        for name in FLOCK_SENSES:
            self.keep_vector(f"flock.{name}")

    def before_motion(self) -> None:
        members = self.members()
        if not len(members):
            return
        self.refuse_too_many(len(members), self._spacing)
        near = self._search.among(members.read_vectors("position"))
        members.reorder(near.order)
        headings = _capped(members.read_vectors("velocity"), 1e-9)
        spacing, sight = np.float32(self._spacing), np.float32(self._sight)
        birds = kernels.Birds(headings, spacing, sight, directions(self.dimensions))
        away, heading, middle = np.empty((3, len(members), 4), np.float32)

        def sense(start: int, stop: int) -> None:
            kernels.sense(start, stop, near, birds, (away, heading, middle))

        split(sense, 0, len(members), self.world.threads, _NS_TO_SENSE)
        heading += headings.mean(axis=0) * _FAR_SIGHT
        middle += self._homesickness(near.points)
        for name, vectors in zip(FLOCK_SENSES, (away, heading, middle), strict=True):
            members.write_vectors(f"flock.{name}", vectors)

    def _homesickness(self, points: ndarray) -> ndarray:
        """Draws strays back. The middle is the median, which one far away cannot move."""
        radius = _ROOM * self._spacing * len(points) ** (1 / self.dimensions)
        home = np.median(points, axis=0) - points
        return _capped(home, 2 * radius) * 2 - _capped(home, radius)


def _capped(vectors: ndarray, length: float) -> ndarray:
    """In units of that length, and no longer than 1."""
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    return vectors / np.maximum(lengths, np.float32(length))
