"""The solver of `Flock`: tells each member what it senses. The force's own formula steers.

The three senses are those of boids: Reynolds, "Flocks, Herds, and Schools: A Distributed Behavioral
Model" (1987).
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import code_of, unoptimized
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import splat, vector
from motes.geometry.neighbours import Neighbours, NeighbourSearch
from motes.geometry.quads import directions, dot, squared_length
from motes.runtime.linker import Linker
from motes.runtime.plan import SolverPlan
from motes.runtime.solvers.group import (
    FIRST_OWN_COLUMN,
    POSITION,
    VELOCITY,
    Group,
    GroupPlan,
    find_members,
)
from motes.runtime.solvers.numerics import median, side_of_cube
from motes.runtime.state import Solver, World

_MAX_NEIGHBOURS = {2: 48, 3: 96}
_NS_TO_SENSE = 200.0
_TINY = 1e-12
_PERSONAL_SPACE = 1.5
"""Members start to avoid each other at this many spacings, so as to stop at about one."""
_ROOM = 0.7
"""A flock is together within this many spacings, times its members along a side of a cube."""
_FAR_SIGHT = 0.25
"""How much the whole flock's heading counts beside the neighbours', so that its parts agree."""


@struct
class FlockSolver(Solver):
    """One flock. Its own columns are the three senses."""

    group: Group
    spacing: float
    search: NeighbourSearch
    directions: Annotated[ndarray, np.float32, (-1, 4)]


@dataclass(frozen=True, eq=False)
class FlockPlan(SolverPlan):
    """The plan of a `FlockSolver`."""

    group: GroupPlan
    spacing: float
    sight: float

    def link(self, linker: Linker) -> FlockSolver:
        size = linker.plan.dimensions
        return FlockSolver(
            before_motion=code_of(step_flock),
            group=Group(self.group, linker),
            spacing=self.spacing,
            search=NeighbourSearch(
                dimensions=size, radius=self.sight, maximum=_MAX_NEIGHBOURS[size]
            ),
            directions=directions(size),
        )


class WholeFlock(NamedTuple):
    """What every member knows of the flock, however far it has strayed."""

    heading: ndarray
    home: ndarray
    """The median position, which one far stray cannot move."""
    radius: float


@unoptimized
def step_flock(world: World, flock: FlockSolver) -> Resumable[None]:
    members = yield from find_members(world, flock.group)
    count, threads = members.size, world.threads
    if not count:
        return
    points = yield from members.read_quads(POSITION)
    near = yield from flock.search.among(points, flock.group.scratch, threads)
    members.reorder(near.order)
    headings = yield from members.read_quads(VELOCITY)
    rows = yield from flock.group.scratch.rows(3 * count)
    whole = _survey(flock, near.points, headings, rows.reshape(-1))
    senses = rows.reshape(3, count, 4)
    given = flock, near, headings, whole, senses
    yield from parallel(_sense, given, 0, count, threads, _NS_TO_SENSE)
    for sense in range(3):
        members.write_quads(FIRST_OWN_COLUMN + sense, senses[sense])


def _survey(flock: FlockSolver, points: ndarray, headings: ndarray, room: ndarray) -> WholeFlock:
    """It also turns the velocities that `headings` holds into unit vectors."""
    count, total = len(points), splat(0, 4)
    axes = room[: 3 * count].reshape(3, count)
    for i in range(count):
        headings[i] = _capped(headings[i].copy(), 1e-9)
        total += headings[i]
        axes[0, i], axes[1, i], axes[2, i] = points[i, 0], points[i, 1], points[i, 2]
    z = median(axes[2]) if flock.search.dimensions == 3 else 0.0
    radius = _ROOM * flock.spacing * side_of_cube(float(count), flock.search.dimensions)
    return WholeFlock(total / count, vector(median(axes[0]), median(axes[1]), z, 0), radius)


def _sense(
    flock: FlockSolver,
    near: Neighbours,
    headings: ndarray,
    whole: WholeFlock,
    senses: ndarray,
    start: int,
    stop: int,
) -> None:
    """Writes each one's way out of the crush, its neighbours' heading, and the way to their middle.

    Each is at most about 1 long.
    """
    space, sight = _PERSONAL_SPACE * np.float32(flock.spacing), np.float32(flock.search.radius)
    for i in range(start, stop):
        here = near.points[i].copy()
        away = heading = middle = splat(0, 4)
        for j in near.table[i, : near.counts[i]]:
            offset = near.points[j] - here
            heading += headings[j]
            middle += offset
            squared = dot(offset, offset)
            if squared < _TINY * space * space:
                away += flock.directions[i * 40503 % len(flock.directions)]
            elif squared < space * space:
                away -= offset * (1 / np.sqrt(squared) - 1 / space)
        each, home = 1 / np.float32(max(near.counts[i], 1)), whole.home - here
        homeward = _capped(home, 2 * whole.radius) * 2 - _capped(home, whole.radius)
        senses[0, i] = away * (1 / max(np.sqrt(dot(away, away)), 1.0))
        senses[1, i] = heading * each + whole.heading * _FAR_SIGHT
        senses[2, i] = middle * (each / sight) + homeward


def _capped(quad: ndarray, length: float) -> ndarray:
    """In units of that length, and no longer than 1."""
    return quad / np.maximum(np.sqrt(squared_length(quad)), np.float32(length))
