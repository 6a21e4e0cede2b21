"""The solver of `Liquid`: its columns and fields, in the units of `pressure`.

That module has the method, which is SPH.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import Const, code_of, unoptimized
from motes.backend.functions.requests import Buffer, Resumable, allocate
from motes.backend.functions.simd import vector
from motes.runtime.linker import Linker
from motes.runtime.solvers import sph_kernel
from motes.runtime.solvers.group import TRAITS, Members
from motes.runtime.solvers.numerics import near_top, random_fraction
from motes.runtime.solvers.pressure import MAX_NEIGHBOURS, Drops, solve_pressure
from motes.runtime.solvers.sub_steps import (
    RANK,
    Reach,
    SubStep,
    SubSteppedPlan,
    SubSteppedSolver,
    take_sub_steps,
)
from motes.runtime.state import World

PRESSURE = RANK + 1

_REACH = Reach(sph_kernel.REACH, sph_kernel.WALL_REACH, 0.8, MAX_NEIGHBOURS)
_BEARABLE_PRESSURE = 0.12
_MIXING_RATE = 1000.0
"""How quickly, per second, neighbours share their velocities at a viscosity of 1."""
_MIN_GRIP, _GRIP = 40.0, 1500.0
"""The same between a wall and what is beside it, at viscosities of 0 and 1."""
_MIN_HOLD, _HOLD = 5.0, 150.0
"""The most acceleration that this can give, in meters. It stills a pool but lets a flood run."""
_COHESION = 40.0
"""About the acceleration between two neighbours at a cohesion of 1, in meters."""


@struct
class LiquidSolver(SubSteppedSolver):
    """One body of liquid. Its particles' traits are their viscosity and cohesion."""

    meters: float
    """The spacing, in meters."""
    kernel_unit: float
    wall_lines: Annotated[ndarray, np.float32, (-1, 2)]
    jitter: Buffer
    jitter_drawn: int = 0

    def __init__(self, plan: SubSteppedPlan, linker: Linker) -> None:
        size = linker.plan.dimensions
        super().__init__(plan, linker, _REACH)
        self.move, self.jitter = code_of(step_liquid, dimensions=size), Buffer()
        self.meters = self.spacing / linker.plan.meter
        self.kernel_unit = float(sph_kernel.kernel_unit(size))
        self.wall_lines = sph_kernel.wall_lines(size)


@dataclass(frozen=True, eq=False)
class LiquidPlan(SubSteppedPlan):
    """The plan of a `LiquidSolver`."""

    def link(self, linker: Linker) -> LiquidSolver:
        return LiquidSolver(self, linker)


def step_liquid(world: World, liquid: LiquidSolver, dimensions: Const) -> Resumable[None]:
    yield from take_sub_steps(world, liquid, _rate_for_load, _solve, dimensions)


def _rate_for_load(liquid: LiquidSolver, members: Members) -> Resumable[float]:
    pressure = yield from members.read(PRESSURE)
    viscosity = yield from members.read(TRAITS)
    sizes = pressure.view(np.float32)
    for i in range(len(sizes)):
        sizes[i] = abs(sizes[i])
    for_pressure = math.sqrt(near_top(sizes) / _BEARABLE_PRESSURE)
    return max(for_pressure, _MIXING_RATE * near_top(viscosity.view(np.float32)))


@unoptimized
def _solve(
    liquid: LiquidSolver, given: SubStep, dimensions: Const
) -> Resumable[tuple[ndarray, ndarray]]:
    members, near, velocity, _, seconds, threads = given
    count, squared = members.size, np.float32(seconds * seconds)
    material = yield from members.read_quads(TRAITS)
    bits = yield from members.read(PRESSURE)
    jitter = yield from allocate(liquid.jitter, np.float32, 4 * count)
    for n in range(liquid.jitter_drawn, len(jitter)):
        jitter[n], liquid.jitter_drawn = random_fraction(n), n + 1
    to_material(material, seconds, liquid.meters, 0, count)
    pressure, walls = bits.view(np.float32), liquid.walls.found
    _to_sub_steps(pressure, squared)
    kernel = liquid.kernel_unit, liquid.wall_lines
    drops = Drops(near, walls, velocity, material, pressure, jitter.reshape(count, 4), *kernel)
    state = yield from solve_pressure(drops, liquid.group.scratch, threads, dimensions)
    _to_seconds(state.pressure, squared, pressure)
    members.write(PRESSURE, bits)
    return state.velocity[:count], state.shift[:count]


def _to_sub_steps(pressure: ndarray, squared_seconds: np.float32) -> None:
    for i in range(len(pressure)):
        pressure[i] *= squared_seconds


def _to_seconds(both: ndarray, squared_seconds: np.float32, pressure: ndarray) -> None:
    for i in range(len(pressure)):
        pressure[i] = both[i, 0] / squared_seconds


def to_material(traits: ndarray, seconds: float, meters: float, start: int, stop: int) -> None:
    """Turns quads of viscosity and cohesion into `Drops.material`, in place.

    That is for a sub-step and a spacing. The caps are what a sub-step takes without overshooting.
    """
    per_acceleration = seconds * seconds / meters
    base = vector(0, 0, _MIN_GRIP * seconds, _MIN_HOLD * per_acceleration)
    by_viscosity = vector(_MIXING_RATE * seconds / 2, 0, _GRIP * seconds, _HOLD * per_acceleration)
    by_cohesion = vector(0, _COHESION * per_acceleration, 0, 0)
    caps = vector(0.5, 0.05, 2, math.inf)
    for quad in traits.reshape(len(traits), 4)[start:stop]:
        quad[:] = np.minimum(caps, base + by_viscosity * quad[0] + by_cohesion * quad[1])
