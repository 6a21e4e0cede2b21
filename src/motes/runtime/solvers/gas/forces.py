"""Burning, cooling, and the forces on the air: buoyancy, vorticity confinement and disturbance."""

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined, unoptimized
from motes.backend.functions.requests import Resumable
from motes.backend.functions.simd import LANES, splat
from motes.runtime.solvers.gas.air import Air, Weather
from motes.runtime.solvers.gas.grid import (
    DIAGONAL,
    FUEL,
    HEAT,
    SCRATCH,
    SMOKE,
    TINY,
    VELOCITY,
    CellStrip,
    Grid,
    sweep,
)

PUSH = SCRATCH
"""Three planes: the change of velocity at each cell's middle. Before that, they hold its curl."""
SWELLING = SCRATCH + 5
"""The divergence that the air is to have."""
FASTEST = 2000.0
"""In cells a second. It keeps the air finite whatever is done to it."""
_SPIN = SCRATCH + 3
_CONFINEMENT = 1.0
_HEAT_OF_FUEL = 2.0
_RADIATION = 0.6
"""Flames cool by so much a second, times the fourth power of their heat."""
_DISTURBANCE = 8.0
"""At a disturbance of 1, the most that it changes a velocity in a second, as a share of that."""


@unoptimized
def apply_forces(air: Air, grid: Grid, weather: Weather, gust: int) -> Resumable[None]:
    """`gust` is a random number that changes with time."""
    yield from sweep(_burn, grid, (air, weather), 8.0)
    yield from sweep(_find_curl, grid, (), 8.0)
    friction = np.float32(min(air.friction * float(weather.dt), 1.0))
    corner = tuple([air.corner[axis] for axis in range(len(grid.size))])
    yield from sweep(_find_push, grid, (weather, corner, gust, friction), 12.0)
    yield from sweep(push_faces, grid, (), 5.0)


@inlined
def reacted(air: Air, grid: Grid, first: int, at: int, seconds: np.float32) -> tuple[ndarray, ...]:
    """The heat, smoke and fuel in the planes from `first` on, so much later.

    A mixture that is richer than 1 burns no more fiercely, but for longer.
    """
    cooling, burn, soot, dissipation = [np.float32(air.rates[n]) for n in range(4)]
    heat, smoke, fuel = [grid.load(first + n, at) for n in range(3)]
    burnt = np.minimum(fuel, 1.0) * (1 - 1 / (1 + burn * seconds))
    heat += burnt * _HEAT_OF_FUEL
    heat /= 1 + (cooling + heat * heat * heat * (_RADIATION * air.has_fuel)) * seconds
    return heat, (smoke + burnt * soot) * (1 / (1 + dissipation * seconds)), fuel - burnt


@inlined
def _burn(grid: Grid, strip: CellStrip, air: Air, weather: Weather) -> None:
    at, before = strip.at, grid.load(FUEL, strip.at)
    heat, smoke, fuel = reacted(air, grid, HEAT, at, weather.dt)
    swelling = (before - fuel) * (weather.expansion / weather.dt) / np.maximum(before, 1.0)
    grid.store(SWELLING, at, swelling)
    for plane, values in ((FUEL, fuel), (HEAT, heat), (SMOKE, smoke)):
        grid.store(plane, at, np.minimum(FASTEST, values) + TINY - TINY)


@inlined
def _find_curl(grid: Grid, strip: CellStrip) -> None:
    at = strip.at
    slopes = [
        [(high - low) * 0.5 for low, high in zip(grid.velocity(at - n), grid.velocity(at + n))]  # noqa: B905
        for n in grid.strides
    ]
    turn = slopes[0][1] - slopes[1][0]
    if len(slopes) == 2:
        curl = splat(0, LANES), splat(0, LANES), turn
    else:
        curl = slopes[1][2] - slopes[2][1], slopes[2][0] - slopes[0][2], turn
    # Where the air ends, its speed falls to nothing, and that is no swirl.
    is_inner = grid.load(DIAGONAL, at) > 0
    for stride in grid.strides:
        is_inner &= grid.load(DIAGONAL, at - stride) * grid.load(DIAGONAL, at + stride) > 0
    x, y, z = [np.where(is_inner, part, 0.0) for part in curl]
    for n, part in enumerate((x, y, z, np.sqrt(x * x + y * y + z * z))):
        grid.store(PUSH + n, at, part)


@inlined
def _find_push(
    grid: Grid,
    strip: CellStrip,
    weather: Weather,
    corner: tuple[int, ...],
    gust: int,
    friction: np.float32,
) -> None:
    """Confinement pushes the air round the places where it spins most."""
    at, dt = strip.at, weather.dt
    slopes = [grid.load(_SPIN, at + n) - grid.load(_SPIN, at - n) for n in grid.strides]
    x, y, z = (*slopes, splat(0, LANES))[:3]
    a, b, c = [grid.load(PUSH + k, at) for k in range(3)]
    scale = min(_CONFINEMENT * weather.vorticity * dt, 1.0) / (
        np.sqrt(x * x + y * y + z * z) + 1e-6
    )
    turning, heat = (y * c - z * b, z * a - x * c, x * b - y * a), grid.load(HEAT, at)
    pushes = [turning[k] * scale + heat * (lift * dt) for k, lift in enumerate(weather.lift)]
    if friction > 0:
        pushes = [pushes[k] - flow * friction for k, flow in enumerate(grid.velocity(at))]
    if weather.disturbance > 0:
        jolts = _jolts(grid, strip, corner, gust)
        strength = min(_DISTURBANCE * weather.disturbance * dt, 1.0)
        pushes = [push + jolts[k] * strength for k, push in enumerate(pushes)]
    for axis, push in enumerate(pushes):
        grid.store(PUSH + axis, at, np.where(grid.load(DIAGONAL, at) > 0, push, 0.0))


@inlined
def _jolts(grid: Grid, strip: CellStrip, corner: tuple[int, ...], gust: int) -> tuple[ndarray, ...]:
    """Random velocities at the edge of the gas, as great as the flow there, in blocks of cells."""
    at = strip.at
    sides = [(_gas(grid, at - n), _gas(grid, at + n)) for n in grid.strides]
    change = np.sum([abs(high - low) for low, high in sides], axis=0)
    edge = np.minimum(change / (_gas(grid, at) + 0.2), 1.0)
    size = edge * np.sqrt(np.sum([x * x for x in grid.velocity(at)], axis=0)) * (1 / 512)
    cells = strip.coordinates()
    bits = cells[0] * 0 + gust
    for axis, cell in enumerate(cells):
        bits = (bits ^ (cell + corner[axis] + (gust >> 2 * axis & 3)) >> 2) * 0x2C1B3C6D
        bits ^= bits >> 15
    bits *= 0x297A2D39
    return tuple(
        [(np.float32(bits >> 2 + 10 * k & 1023) - 511.5) * size for k in range(len(cells))]
    )


@inlined
def _gas(grid: Grid, at: int) -> ndarray:
    return grid.load(SMOKE, at) + grid.load(FUEL, at)


@inlined
def push_faces(grid: Grid, strip: CellStrip) -> None:
    """Gives each face the mean `PUSH` of its two cells."""
    at = strip.at
    for axis, stride in enumerate(grid.strides):
        push = (grid.load(PUSH + axis, at) + grid.load(PUSH + axis, at - stride)) * 0.5
        flow = grid.load(VELOCITY + axis, at) + push
        grid.store(VELOCITY + axis, at, np.minimum(FASTEST, np.maximum(-FASTEST, flow)))
