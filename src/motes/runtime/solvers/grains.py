"""The solver of `Repel`: its columns and fields, in the units of `friction`.

That module has the method, which is sequential impulses, and `slabs` shares it between threads.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import Const, code_of, unoptimized
from motes.backend.functions.requests import Buffer, Resumable
from motes.geometry.quads import directions
from motes.runtime.linker import Linker
from motes.runtime.solvers import friction
from motes.runtime.solvers.friction import ContactCache, Grains, cache_bytes, cache_in
from motes.runtime.solvers.group import TRAITS, Members
from motes.runtime.solvers.numerics import near_top
from motes.runtime.solvers.slabs import slab_count, solve_in_slabs
from motes.runtime.solvers.sub_steps import (
    Reach,
    SubStep,
    SubSteppedPlan,
    SubSteppedSolver,
    take_sub_steps,
)
from motes.runtime.state import World

_REACH = Reach(friction.REACH, friction.WALL_REACH, 0.6, friction.MAX_NEIGHBOURS)
_BEARABLE_IMPULSE = 0.15


@struct
class GrainSolver(SubSteppedSolver):
    """One heap of grains. Their traits are their radius, friction and mass."""

    directions: Annotated[ndarray, np.float32, (-1, 4)]
    cached: Buffer
    """The last sub-step's `ContactCache`."""
    cached_starts: int = 0
    cached_contacts: int = 0
    seconds: float = 1.0
    """How long the last sub-step was."""

    def __init__(self, plan: SubSteppedPlan, linker: Linker) -> None:
        super().__init__(plan, linker, _REACH)
        self.move = code_of(step_grains, dimensions=linker.plan.dimensions)
        self.directions, self.cached = directions(linker.plan.dimensions), Buffer()

    @property
    def cache(self) -> ContactCache:
        return cache_in(self.cached.memory, self.cached_starts, self.cached_contacts)

    def state(self) -> dict[str, ndarray]:
        return super().state() | self.cache._asdict() | {"seconds": np.array([self.seconds])}

    def restore(self, state: dict[str, ndarray]) -> None:
        """The loops check no index, and this may come from a file."""
        super().restore(state)
        starts, partners, impulses = cache = ContactCache(*(state[x] for x in ContactCache._fields))
        is_sound = (
            [array.dtype for array in cache] == [array.dtype for array in self.cache]
            and (starts.ndim, partners.ndim, impulses.shape) == (1, 1, (partners.size, 4))
            and bool(((starts >= 0) & (starts <= len(partners))).all())
        )
        if not is_sound:
            raise ValueError("the grains' contacts disagree")
        self.seconds = float(state["seconds"][0])
        if not 0 < self.seconds < math.inf:
            raise ValueError("the grains' sub-step is out of range")
        self.cached_starts, self.cached_contacts = len(starts), len(partners)
        self.cached.grow(cache_bytes(len(starts), len(partners)))
        for kept, given in zip(self.cache, cache, strict=True):
            kept[:] = given


@dataclass(frozen=True, eq=False)
class GrainPlan(SubSteppedPlan):
    """The plan of a `GrainSolver`."""

    def link(self, linker: Linker) -> GrainSolver:
        return GrainSolver(self, linker)


def step_grains(world: World, grains: GrainSolver, dimensions: Const) -> Resumable[None]:
    yield from take_sub_steps(world, grains, _rate_for_load, _solve, dimensions)


def _rate_for_load(grains: GrainSolver, members: Members) -> Resumable[float]:
    loads = yield from grains.group.scratch.array(np.float32, grains.cached_contacts)
    impulses = grains.cache.impulses
    for n in range(len(loads)):
        loads[n] = abs(impulses[n, 0]) + abs(impulses[n, 1]) + abs(impulses[n, 2])
    return math.sqrt(near_top(loads) / _BEARABLE_IMPULSE) / grains.seconds


@unoptimized
def _solve(
    solver: GrainSolver, given: SubStep, dimensions: Const
) -> Resumable[tuple[ndarray, ndarray]]:
    (members, near, velocity, ranks, seconds, threads), walls = given, solver.walls.found
    scratch, count = solver.group.scratch, members.size
    material = yield from members.read_quads(TRAITS)
    motion = yield from scratch.rows(2 * (count + _total(walls.counts)))
    _radii_in_spacings(material, solver.spacing)
    if seconds != solver.seconds:
        _scale(solver.cache.impulses, (seconds / solver.seconds) * (seconds / solver.seconds))
    grains = Grains(near, walls, solver.directions, ranks, material, motion)
    cached = solver.cached, solver.cached_starts, solver.cached_contacts
    slabs = slab_count(count, dimensions)
    results = yield from solve_in_slabs(grains, velocity, cached, scratch, threads, slabs)
    solver.cached_starts, solver.cached_contacts = count + 2, results.contacts
    solver.seconds = seconds
    return results.velocity, results.shift


def _radii_in_spacings(material: ndarray, spacing: float) -> None:
    for i in range(len(material)):
        material[i, 0] /= np.float32(spacing)


def _total(counts: ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total


def _scale(quads: ndarray, factor: float) -> None:
    for n in range(len(quads)):
        quads[n] *= factor
