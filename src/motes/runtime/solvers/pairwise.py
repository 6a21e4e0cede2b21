"""The solver of any force that brings its own loop over all pairs, as `Mutual` does.

The loop sees where particles will be in the middle of the step if they coast. Held over the step,
its result then makes the leapfrog method (drift, kick, drift), under which orbits do not decay.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import LANES
from motes.runtime.linker import Linker
from motes.runtime.plan import SolverPlan
from motes.runtime.solvers.group import (
    FIRST_OWN_COLUMN,
    POSITION,
    TRAITS,
    VELOCITY,
    Group,
    GroupPlan,
    find_members,
)
from motes.runtime.state import Solver, World

PairLoop: TypeAlias = Callable[[ndarray, ndarray, ndarray, int, int], None]
"""See `model.interactions.PairForce.loop`."""

_NS_PER_PAIR = 0.5


@struct
class PairwiseSolver(Solver):
    """One group of particles that all feel each other. Its own column is the loop's result."""

    group: Group


@dataclass(frozen=True, eq=False)
class PairwisePlan(SolverPlan):
    """The plan of a `PairwiseSolver`."""

    group: GroupPlan
    loop: PairLoop

    def link(self, linker: Linker) -> PairwiseSolver:
        code = code_of(step_pairwise, loop=self.loop)
        return PairwiseSolver(before_motion=code, group=Group(self.group, linker))


def step_pairwise(world: World, solver: PairwiseSolver, loop: PairLoop) -> Resumable[None]:
    members = yield from find_members(world, solver.group)
    count, blocks = members.size, (members.size + LANES - 1) // LANES
    points = yield from members.read_quads(POSITION)
    travel = yield from members.read_quads(VELOCITY, world.clock.dt / 2)
    traits = yield from members.read_quads(TRAITS)
    sums = yield from solver.group.scratch.rows(blocks * LANES)
    for i in range(count):
        points[i] += travel[i]
    ns_each = _NS_PER_PAIR * LANES * count
    yield from parallel(loop, (points, traits, sums), 0, blocks, world.threads, ns_each)
    members.write_quads(FIRST_OWN_COLUMN, sums)
