"""The solver of `Gas`: trades between the particles and a grid of `air`, which has the method.

The grid's pressure is solved with SciPy's sine transform, so its step is asked of the host.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import HostObject, struct
from motes.backend.functions.entries import bound, code_of, unoptimized
from motes.backend.functions.requests import Buffer, Resumable, allocate, request, run
from motes.geometry.quads import padded
from motes.runtime.collisions.colliders import follow_colliders
from motes.runtime.host import Runtime
from motes.runtime.launch import Scalars, evaluate
from motes.runtime.linker import Linker
from motes.runtime.plan import CollidersPlan, ScalarsPlan, SolverPlan
from motes.runtime.solvers.air import Air
from motes.runtime.solvers.air_grid import AirGrid, AirGridPlan
from motes.runtime.solvers.air_kernels import turn_from_walls
from motes.runtime.solvers.group import (
    FIRST_OWN_COLUMN,
    POSITION,
    TRAITS,
    VELOCITY,
    Group,
    GroupPlan,
    find_members,
)
from motes.runtime.solvers.walls import Walls, WallSearch
from motes.runtime.state import Solver, World

_HALF_A_CELL = 0.501
"""No surface can pass between two cells without coming this near to the middle of one."""
_KERB = 1.0
"""Within so many cells of a surface, particles are turned from it."""
_MAX_WEATHER = 1e12


@dataclass(frozen=True, eq=False)
class GasPlan(SolverPlan):
    """The plan of a `GasSolver`."""

    group: GroupPlan
    grid: AirGridPlan
    weather: ScalarsPlan
    """The cooling, the vorticity, the lift of air whose heat is 1, and the wind."""
    objects: CollidersPlan | None

    def link(self, linker: Linker) -> "GasSolver":
        grid = self.grid.lay_out(linker.lasting)
        walls = WallSearch(
            scene=linker.scene(self.objects) if self.objects else None,
            is_wall=np.ones((1, len(self.objects.records) if self.objects else 0), bool),
            dimensions=linker.plan.dimensions,
            unit=grid.spacing,
            reach=0.0,
            results=Buffer(),
        )
        return GasSolver(
            before_motion=code_of(step_gas),
            group=Group(self.group, linker),
            spacing=grid.spacing,
            exchange=AirExchange(grid, linker.scalars(self.weather), walls, linker.threads),
        )


@struct
class AirExchange(HostObject):
    """The host's side of a gas: the grid, and the memory in which particles meet it."""

    particles: Buffer
    """Quads: all their positions, then their velocities in cells, then their stir and heat."""
    weather: Scalars
    walls: WallSearch
    points: Annotated[ndarray, np.float32, (-1, 4)]
    kinds: Annotated[ndarray, np.int32]
    """What the next search for walls is given."""

    def __init__(self, grid: AirGrid, weather: Scalars, walls: WallSearch, threads: int) -> None:
        super().__init__(particles=Buffer(), weather=weather, walls=walls)
        self.air, self._origin = Air(grid.cells, threads), padded(grid.origin[None])
        self._spacing, self._blocked_version = grid.spacing, 0

    def step(self, runtime: Runtime, count: int) -> None:
        """Steps the air, and replaces each particle's position with the flow that it rides."""
        air, dt, per_length = self.air, runtime.clock.dt, np.float32(1 / self._spacing)
        finite = np.nan_to_num(self.weather.values, posinf=0, neginf=0)
        cooling, vorticity, *vectors = finite.clip(-_MAX_WEATHER, _MAX_WEATHER).tolist()
        lift, wind = (tuple(row) for row in np.reshape(vectors, (2, -1)) * per_length)
        quads = self.particles.memory[: 48 * count].view(np.float32).reshape(3, count, 4)
        places, velocity, traits = (quads[0] - self._origin) * per_length, quads[1], quads[2]
        self._follow_objects(runtime)
        air.blow(wind)
        air.take(places, velocity, traits[:, 0], traits[:, 1].copy())
        air.step(dt, lift, max(cooling, 0), max(vorticity, 0))
        quads[0] = air.flow_at(places + velocity * np.float32(dt / 2))
        # The grid knows an object only to a cell, so the flow is bent to its true surface.
        near = np.flatnonzero(air.is_by_solid(places))
        if len(near):
            walls = self._walls_near(runtime, places.take(near, axis=0), _KERB)
            bound(turn_from_walls, walls, runtime.clock.rate, near, velocity, quads[0])(
                0, len(near)
            )

    def _follow_objects(self, runtime: Runtime) -> None:
        if self.walls.scene is not None and self.walls.scene.version != self._blocked_version:
            inner = self.air.inner_cells()
            places = padded(np.transpose(np.unravel_index(inner, self.air.shape)))
            walls = self._walls_near(runtime, places, _HALF_A_CELL)
            solid = np.flatnonzero(walls.counts)
            self.air.block(inner[solid], walls.velocities[0, solid] * runtime.clock.rate)
            self._blocked_version = self.walls.scene.version

    def _walls_near(self, runtime: Runtime, places: ndarray, cells: float) -> Walls:
        self.points = places + self._origin / np.float32(self._spacing)
        self.kinds, self.walls.reach = np.zeros(len(places), np.int32), cells * self._spacing
        run(code_of(_search_for_walls), (runtime.world, self), runtime)
        return self.walls.found


@struct
class GasSolver(Solver):
    """One body of air. Its own column is the flow that each particle rides."""

    group: Group
    spacing: float
    exchange: AirExchange

    def state(self) -> dict[str, ndarray]:
        air = self.exchange.air
        return {"cells": air.cells, "pressure": air.pressure, "wind": air.wind}

    def restore(self, state: dict[str, ndarray]) -> None:
        for name, array in self.state().items():
            array[:] = state[name].reshape(array.shape)


@request
class StepAir(NamedTuple):
    """Asks the host to step the air, among so many particles."""

    exchange: AirExchange
    members: int

    def answer(self, host: Runtime) -> None:
        self.exchange.step(host, self.members)


@unoptimized
def step_gas(world: World, gas: GasSolver) -> Resumable[None]:
    yield from evaluate(gas.exchange.weather)
    members = yield from find_members(world, gas.group)
    floats = yield from allocate(gas.exchange.particles, np.float32, 12 * members.size)
    quads = floats.reshape(3, members.size, 4)
    members.copy_quads(POSITION, quads[0])
    members.copy_quads(VELOCITY, quads[1], 1 / gas.spacing)
    members.copy_quads(TRAITS, quads[2])
    if gas.exchange.walls.scene is not None:
        yield from follow_colliders(world, gas.exchange.walls.scene)
    yield StepAir(gas.exchange, members.size)
    members.write_quads(FIRST_OWN_COLUMN, quads[0], gas.spacing)


def _search_for_walls(world: World, exchange: AirExchange) -> Resumable[None]:
    yield from exchange.walls.run(world, exchange.points, exchange.kinds)
