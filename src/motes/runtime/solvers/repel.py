"""`Repel`: its fields, in the units of the friction solver."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from motes.formula.graph import Node
from motes.formula.library import clamp
from motes.formula.scope import Scope
from motes.geometry.neighbours import Neighbours
from motes.model.interactions import Repel
from motes.runtime.solvers import friction
from motes.runtime.solvers._grain_kernels import Memory
from motes.runtime.solvers.members import Members
from motes.runtime.solvers.packed import SubSteppedSolver, near_top
from motes.runtime.solvers.walls import Walls

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

_BEARABLE_IMPULSE = 0.15
_MASSES = 1e-6, 1e6


class Solver(SubSteppedSolver[Repel]):
    reach, wall_reach = friction.REACH, friction.WALL_REACH
    max_neighbours, longest_stride = friction.MAX_NEIGHBOURS, 0.6

    def __init__(self, world: "World", forces: dict["Pool", Repel]) -> None:
        super().__init__(world, forces)
        self._memory, self._seconds = Memory(), 1.0

    def traits(self, force: Repel, p: Scope) -> Sequence[Node | float]:
        radius = force.rest_spacing(self.meter) / 2
        return radius, clamp(p(force.friction), 0, 100), clamp(p.mass, *_MASSES)

    def rate_for_load(self, members: Members) -> float:
        impulses = abs(self._memory.impulses.T)
        load = near_top(impulses[0] + impulses[1] + impulses[2]) if impulses.size else 0.0
        return math.sqrt(load / _BEARABLE_IMPULSE) / self._seconds

    def solve(
        self, members: Members, near: Neighbours, walls: Walls, velocity: ndarray, seconds: float
    ) -> tuple[ndarray, ndarray]:
        traits = members.read_vectors(self.traits_column)
        traits[:, 0] /= self.spacing
        if seconds != self._seconds:
            self._memory.impulses[:] *= (seconds / self._seconds) ** 2
        names = members.read("rank")
        velocity, shift, self._memory = friction.solve(
            near, walls, velocity, traits, names, self._memory, self.dimensions
        )
        self._seconds = seconds
        return velocity, shift

    def state(self) -> dict[str, ndarray]:
        return super().state() | self._memory._asdict() | {"seconds": np.array([self._seconds])}

    def restore(self, state: dict[str, ndarray]) -> None:
        super().restore(state)
        self._memory = _checked(Memory(*(state[name] for name in Memory._fields)))
        self._seconds = float(state["seconds"][0])
        if not 0 < self._seconds < math.inf:
            raise ValueError("the grains' sub-step is out of range")


def _checked(memory: Memory) -> Memory:
    """The kernels check no index, and this may come from a file."""
    starts, partners, impulses = memory
    is_sound = (
        [array.dtype for array in memory] == [array.dtype for array in Memory()]
        and (starts.ndim, partners.ndim, impulses.shape) == (1, 1, (partners.size, 4))
        and bool(((starts >= 0) & (starts <= len(partners))).all())
    )
    if not is_sound:
        raise ValueError("the grains' contacts disagree")
    return Memory(*map(np.ascontiguousarray, memory))
