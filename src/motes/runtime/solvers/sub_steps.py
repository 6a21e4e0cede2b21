"""What liquids and grains share: particles that take up room, and move in sub-steps.

In a sub-step the other forces change the velocities, the solver corrects them, and the particles
drift. The drift is swept against the colliders, so nothing leaks whatever the solver does. Solvers
work in spacings and sub-steps, on arrays in the neighbour search's order.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import Const, unoptimized
from motes.backend.functions.requests import Breathe, Buffer, Resumable
from motes.backend.functions.simd import vector
from motes.backend.uniforms import UniformBlock
from motes.geometry.neighbours import MAX_LISTED, Neighbours, NeighbourSearch
from motes.geometry.quads import dot, squared_length
from motes.runtime.linker import Linker
from motes.runtime.motion import drift, kick
from motes.runtime.plan import CollidersPlan, SolverPlan
from motes.runtime.solvers.group import (
    BULLET_SPEED,
    FIRST_OWN_COLUMN,
    POSITION,
    VELOCITY,
    Group,
    GroupPlan,
    Members,
    find_members,
)
from motes.runtime.solvers.numerics import hashed, near_top, random_fraction, side_of_cube
from motes.runtime.solvers.walls import WallSearch
from motes.runtime.state import Solver, World

PUSH = FIRST_OWN_COLUMN
"""The last acceleration by neighbours, for frames between steps."""
RANK = FIRST_OWN_COLUMN + 1
"""1 plus a particle's place in the last sub-step's arrays, or 0 if it is new."""

_MIN_RATE, _MAX_RATE = 120.0, 1920.0
"""In sub-steps a second, as are the next two."""
_MAX_FOR_SPEED = 720.0
_AFTER_A_FLOOD = 480.0
"""When most particles are new, their weight is not known yet."""
_EASING = 3.0
"""The share of its sub-steps that a solver may give up in a second."""
_BULLET = 8.0
"""A particle that goes further than so many spacings in a sub-step passes through the others."""
_UNIT_BALL = {2: math.pi, 3: math.pi * 4 / 3}
_OVERCROWDED = 2.5
_MANY = 50_000
"""With more particles a step takes so long that the host must be able to stop it."""


@dataclass(frozen=True, eq=False)
class SubSteppedPlan(SolverPlan):
    """The constants that liquids and grains have in common."""

    group: GroupPlan
    radii: tuple[float, ...]
    """Of each emitter's particles."""
    walls: CollidersPlan | None
    is_wall: ndarray
    """For each emitter, whether each of those colliders is a wall to it."""


class Reach(NamedTuple):
    """How far a method looks, in spacings."""

    neighbours: float
    walls: float
    travel: float
    """How far a particle should move in a sub-step, at most."""
    max_neighbours: dict[int, int]
    """By the number of dimensions, among particles of one size."""


@struct
class SubSteppedSolver(Solver):
    """The state that liquids and grains have in common."""

    group: Group
    spacing: float
    """The diameter of the largest particles."""
    finest_in_a_cube: float
    """How many of the smallest take the room of one of the largest."""
    max_travel: float
    search: NeighbourSearch
    walls: WallSearch
    rate: float = 0.0
    """Sub-steps a second."""
    bullet_speed: Annotated[ndarray, np.float64, (1,)]

    def __init__(self, plan: SubSteppedPlan, linker: Linker, reach: Reach) -> None:
        size, spacing, bullet = linker.plan.dimensions, 2 * max(plan.radii), np.zeros(1)
        finest = min(max(plan.radii) / min(plan.radii), 1e6) ** size
        listed = int(min(reach.max_neighbours[size] * finest, MAX_LISTED))
        walls = WallSearch(
            scene=linker.scene(plan.walls) if plan.walls else None,
            is_wall=plan.is_wall,
            dimensions=size,
            unit=spacing,
            reach=reach.walls * spacing,
            results=Buffer(),
        )
        super().__init__(
            group=Group(plan.group, linker, UniformBlock([BULLET_SPEED], bullet)),
            spacing=spacing,
            finest_in_a_cube=finest,
            max_travel=reach.travel,
            search=NeighbourSearch(dimensions=size, radius=reach.neighbours, maximum=listed),
            walls=walls,
            bullet_speed=bullet,
        )

    def state(self) -> dict[str, ndarray]:
        return {"rate": np.array([self.rate])}

    def restore(self, state: dict[str, ndarray]) -> None:
        self.rate = float(state["rate"][0])
        if not 0 <= self.rate <= _MAX_RATE:
            raise ValueError("a rate of sub-steps is out of range")


class SubStep(NamedTuple):
    """What a solver is given in one sub-step, besides the walls that its search has found."""

    members: Members
    near: Neighbours
    velocity: ndarray
    ranks: ndarray
    seconds: float
    threads: int


S = TypeVar("S", bound=SubSteppedSolver)


@unoptimized
def take_sub_steps(
    world: World,
    solver: S,
    rate_for_load: Callable[[S, Members], Resumable[float]],
    solve: Callable[[S, SubStep, int], Resumable[tuple[ndarray, ndarray]]],
    dimensions: Const,
) -> Resumable[None]:
    """Moves the group's pools through one step.

    `rate_for_load` gives the sub-steps a second that it takes to bear the particles' weight.
    `solve` gives their new velocities, and *shifts*, which move them without any gain in speed.
    """
    for own in solver.group.pools:
        for part in own.column(PUSH):
            part[: own.pool.count] = 0
    world.clock.enter(1.0, 1.0)
    solver.bullet_speed[0], rate = math.inf, 0.0
    members = yield from find_members(world, solver.group)
    if members.size:
        rate = yield from _rate_for_motion(solver, members, world.clock.dt)
        for_load = yield from rate_for_load(solver, members)
        rate = min(max(rate, for_load), _MAX_RATE)
    count = max(math.ceil(rate * world.clock.dt - 1e-6), 1)
    solver.rate = rate
    solver.bullet_speed[0] = _BULLET * solver.spacing * count * world.clock.rate
    for index in range(count):
        yield from _sub_step(world, solver, solve, index, count, dimensions)
        if members.size > _MANY:
            yield Breathe()
    for own in solver.group.pools:
        own.pool.unmoved = 0


def _rate_for_motion(solver: SubSteppedSolver, members: Members, dt: float) -> Resumable[float]:
    velocity = yield from members.read_quads(VELOCITY)
    ranks = yield from members.read(RANK)
    known, squares = 0, ranks.view(np.float32)
    for i in range(len(ranks)):
        known += ranks[i] != 0
        squares[i] = squared_length(velocity[i])
    speed = math.sqrt(near_top(squares)) / solver.spacing
    eased = solver.rate / (1 + _EASING * dt)
    lowest = _AFTER_A_FLOOD if 2 * known < len(ranks) else _MIN_RATE
    return max(lowest, eased, min(speed / solver.max_travel, _MAX_FOR_SPEED))


@unoptimized
def _sub_step(
    world: World,
    solver: S,
    solve: Callable[[S, SubStep, int], Resumable[tuple[ndarray, ndarray]]],
    index: int,
    count: int,
    dimensions: Const,
) -> Resumable[None]:
    begin, end = index / count, (index + 1) / count
    seconds = (end - begin) * world.clock.dt
    speed = solver.spacing / seconds
    world.clock.enter(begin, end)
    for own in solver.group.pools:
        yield from kick(world, world.emitters[own.emitter])
    members = yield from find_members(world, solver.group)
    points = yield from members.read_quads(POSITION, 1 / solver.spacing)
    near = yield from solver.search.among(points, solver.group.scratch, world.threads)
    members.reorder(near.order)
    kinds = yield from members.pool_numbers()
    yield from solver.walls.run(world, near.points, kinds)
    before = yield from members.read_quads(VELOCITY, 1 / speed)
    ranks = yield from members.read(RANK)
    given = SubStep(members, near, before, ranks, seconds, world.threads)
    velocity, shift = yield from solve(solver, given, dimensions)
    key = hashed(hashed(world.seed_bits + world.clock.step) + index)
    _scatter_newborn(solver, near, ranks, key, shift, dimensions)
    _rank(ranks)
    members.write(RANK, ranks)
    members.write_quads(VELOCITY, _sum(velocity, shift, 1, points), speed)
    for own in solver.group.pools:
        yield from drift(world, world.emitters[own.emitter])
    drifted = yield from members.read_quads(VELOCITY, 1 / speed)
    _add_rebounds(velocity, shift, drifted)
    members.write_quads(VELOCITY, velocity, speed)
    if index + 1 == count:
        members.write_quads(PUSH, _sum(velocity, before, -1, points), speed / seconds)


def _rank(ranks: ndarray) -> None:
    for i in range(len(ranks)):
        ranks[i] = i + 1


def _sum(a: ndarray, b: ndarray, sign: int, out: ndarray) -> ndarray:
    """Of two arrays of quads."""
    for i in range(len(out)):
        out[i] = a[i] + b[i] * sign
    return out


def _scatter_newborn(
    solver: SubSteppedSolver,
    near: Neighbours,
    ranks: ndarray,
    key: int,
    shift: ndarray,
    dimensions: Const,
) -> None:
    """Spreads those born in a crush over the room that they need, which pushing does slowly."""
    ball, reach = _UNIT_BALL[dimensions], solver.search.radius
    usual = ball * reach * reach * (reach if dimensions == 3 else 1.0)
    for i in range(len(ranks)):
        if ranks[i]:
            continue
        crowd = near.counts[i] * float(near.thinning[i]) / solver.finest_in_a_cube
        if crowd > _OVERCROWDED * usual:
            spot = _point_in_ball(hashed(key + i), dimensions)
            shift[i] = spot * side_of_cube(crowd / ball, dimensions)


def _point_in_ball(key: int, dimensions: Const) -> ndarray:
    """A random quad that is shorter than 1, by rejection."""
    while True:
        x, y, z = [2 * random_fraction(key + axis) - 1 for axis in range(3)]
        spot = vector(x, y, z if dimensions == 3 else 0.0, 0)
        if squared_length(spot) < 1:
            return spot
        key += 3


def _add_rebounds(velocity: ndarray, shift: ndarray, drifted: ndarray) -> None:
    """Adds what the colliders did to each velocity, less what only its shift can have caused."""
    for i in range(len(velocity)):
        travel = velocity[i] + shift[i]
        rebound = drifted[i] - travel
        squared = dot(rebound, rebound)
        if squared > 1e-10 * dot(travel, travel):
            by_shift = min(max(-2 * dot(shift[i], rebound) / squared, 0.0), 1.0)
            velocity[i] += rebound * (1 - by_shift)
