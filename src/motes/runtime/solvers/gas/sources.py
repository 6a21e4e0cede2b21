"""Lets particles give the air heat, fuel, smoke and their own motion.

A cell gets the most that any particle offers it, not the sum. So the gas depends neither on how
many particles there are nor on the length of a step.
"""

import math

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined, unoptimized
from motes.backend.functions.intrinsics import count_lanes
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import LANES, gather, splat, truncated, vector
from motes.geometry.quads import dot, quad_of
from motes.runtime.solvers.gas.air import Air, AirParticles, Weather
from motes.runtime.solvers.gas.forces import PUSH, push_faces
from motes.runtime.solvers.gas.grid import (
    DIAGONAL,
    FUEL,
    HEAT,
    SMOKE,
    SOLID,
    CellStrip,
    Grid,
    sweep,
)

_WEIGHT = PUSH + 3
"""The sum of stir. Until it is applied, `PUSH` has the sum of stir times velocity."""
_MIN_GIFT = 0.01
_MIN_STIR = 1e-4
_MAX_RADIUS = _MAX_WAY = 128.0
"""In cells."""
_BORN_ON = 0.75
"""A wall within so many cells of a particle is no hindrance, for it may have been born there."""
_RIM = 1.5
"""A gift fades over the outer half of its radius, but over so many cells at least."""


@inlined
def is_giving(air: Air, particles: AirParticles, n: int, dimensions: int) -> bool:
    """Whether a particle gives enough for the air to come to life round it."""
    touch, gift, place = particles.touches[n], particles.gifts[n], particles.places[n]
    is_near, reach = True, _radius(air, particles, n)
    for axis in range(dimensions):
        is_near &= air.limits[0, axis] - reach <= place[axis] <= air.limits[1, axis] + reach
    return is_near and max(touch[0], touch[1], gift[0], gift[1]) > _MIN_GIFT


@inlined
def _radius(air: Air, particles: AirParticles, n: int) -> np.float32:
    return np.float32(min(max(particles.gifts[n, 2] / air.spacing, 1.0), _MAX_RADIUS))


@inlined
def _way(particles: AirParticles, n: int, dt: np.float32) -> ndarray:
    return np.minimum(np.maximum(particles.velocities[n] * dt, -_MAX_WAY), _MAX_WAY)


@inlined
def reach_of(air: Air, particles: AirParticles, n: int, dt: np.float32) -> tuple[ndarray, ndarray]:
    """The corners of the box that a particle's gift may touch in a step."""
    start, radius = particles.places[n].copy(), _radius(air, particles, n)
    end = start + _way(particles, n, dt)
    return np.minimum(start, end) - radius, np.maximum(start, end) + radius


@unoptimized
def give(
    air: Air, grid: Grid, particles: AirParticles, weather: Weather, has_shells: bool
) -> Resumable[None]:
    stirs, cells = _take_stock(air, particles, len(grid.size))
    if stirs:
        yield from sweep(_clear_stir, grid, (), 3.0)
    _give_at_points(air, grid, particles)
    layers, given = grid.size[-1], (air, grid, particles, weather.dt, stirs, has_shells)
    if cells:
        yield from parallel(_give_along_ways, given, 0, layers, grid.threads, cells / layers)
    if stirs:
        yield from sweep(_stir, grid, (weather.wind,), 8.0)
        yield from sweep(push_faces, grid, (), 5.0)


def _take_stock(air: Air, particles: AirParticles, dimensions: int) -> tuple[bool, float]:
    """Whether any particle stirs, and about how many cells those that have a radius cover."""
    stirs, cells = False, 0.0
    for n in range(len(particles.places)):
        fuel, smoke, radius = [particles.gifts[n, k] for k in range(3)]
        stirs |= particles.touches[n, 0] > _MIN_STIR
        if fuel + smoke + radius > 0:
            air.has_fuel |= fuel > 0
            air.has_smoke |= fuel + smoke > 0
            side = 2 * _radius(air, particles, n) + 2
            cells += (side + LANES) * side * (side if dimensions == 3 else 1.0) * (radius > 0)
    return stirs, cells


@inlined
def _clear_stir(grid: Grid, strip: CellStrip) -> None:
    for plane in (PUSH, PUSH + 1, PUSH + 2, _WEIGHT):
        grid.store(plane, strip.at, splat(0, LANES))


def _give_at_points(air: Air, grid: Grid, particles: AirParticles) -> None:
    """A particle with no radius gives to the cells round it."""
    planes, dimensions = grid.planes, len(grid.size)
    corner = quad_of(air.corner)
    last = vector(*(*[side - 2 for side in grid.size], 0, 0)[:4])
    for n in range(len(particles.places)):
        place, gift = particles.places[n] - corner, particles.gifts[n].copy()
        if gift[2] > 0 or count_lanes((place < 0) | (place > last)):
            continue
        whole, stir, heat = np.floor(place), particles.touches[n, 0], particles.touches[n, 1]
        first = grid.index_of(tuple([int(whole[k]) for k in range(dimensions)]))
        shares = place - whole
        for bits in tuple(range(1 << dimensions)):
            at, weight = first, np.float32(1)
            for axis in tuple(range(dimensions)):
                at += grid.strides[axis] * (bits >> axis & 1)
                weight *= shares[axis] if bits >> axis & 1 else 1 - shares[axis]
            if planes[DIAGONAL, at] > 0:
                share = min(weight + weight, 1.0)
                planes[HEAT, at] = max(planes[HEAT, at], heat * share)
                if gift[0] + gift[1] > 0:
                    planes[FUEL, at] = max(planes[FUEL, at], gift[0] * share)
                    planes[SMOKE, at] = max(planes[SMOKE, at], gift[1] * share)
                if stir > _MIN_STIR:
                    planes[_WEIGHT, at] += stir * weight
                    for k in tuple(range(dimensions)):
                        planes[PUSH + k, at] += particles.velocities[n, k] * (stir * weight)


def _give_along_ways(
    air: Air,
    grid: Grid,
    particles: AirParticles,
    dt: np.float32,
    stirs: bool,
    has_shells: bool,
    start: int,
    stop: int,
) -> None:
    """One with a radius gives to the capsule that it sweeps in the step, within these layers."""
    dimensions, corner = len(grid.size), quad_of(air.corner)
    for n in range(len(particles.places)):
        if particles.gifts[n, 2] <= 0 or not is_giving(air, particles, n, dimensions):
            continue
        lows, highs = [end - corner for end in reach_of(air, particles, n, dt)]
        low = [max(math.ceil(lows[k]), start if k == dimensions - 1 else 0) for k in range(3)]
        high = [
            min(math.floor(highs[k]) + 1, stop if k == dimensions - 1 else (*grid.size, 1)[k])
            for k in range(3)
        ]
        begin, way = particles.places[n] - corner, _way(particles, n, dt)
        for z in range(low[2], high[2]):
            for y in range(low[1], high[1]):
                for x in range(low[0] & -LANES, high[0], LANES):
                    place = (x, y, z)[:dimensions]
                    strip = CellStrip(grid.index_of(place), place)
                    share = _cover(grid, strip, begin, way, _radius(air, particles, n), has_shells)
                    if count_lanes(share > 0):
                        _give_to_strip(grid, strip.at, particles, n, share, stirs)


@inlined
def _cover(
    grid: Grid, strip: CellStrip, begin: ndarray, way: ndarray, radius: np.float32, has_shells: bool
) -> ndarray:
    """The share of a particle's gift that each cell gets."""
    cells = [np.float32(x) for x in strip.coordinates()]
    offsets = [x - begin[k] for k, x in enumerate(cells)]
    along = np.sum([x * way[k] for k, x in enumerate(offsets)], axis=0) / (dot(way, way) + 1e-9)
    along = np.minimum(np.maximum(along, 0.0), 1.0)
    gaps = [x - along * way[k] for k, x in enumerate(offsets)]
    distance = np.sqrt(np.sum([x * x for x in gaps], axis=0))
    depth = np.minimum(np.maximum((radius + 0.25 - distance) / max(0.5 * radius, _RIM), 0.0), 1.0)
    share = np.where(grid.load(DIAGONAL, strip.at) > 0, depth * depth * (3 - 2 * depth), 0.0)
    # Nothing is given through a wall.
    steps = int(2 * radius) if has_shells and count_lanes(share > 0) else 0
    for step in range(1, steps):
        between = [
            np.minimum(np.maximum(truncated(x - gaps[k] * (step / steps) + 0.5), 0), side - 1)
            for k, (x, side) in enumerate(zip(cells, grid.size))  # noqa: B905
        ]
        is_solid = gather(grid.planes[SOLID], grid.index_of(between)) > 0  # type: ignore[arg-type]
        share = np.where(is_solid & (distance * (1 - step / steps) > _BORN_ON), 0.0, share)
    return share


@inlined
def _give_to_strip(
    grid: Grid, at: int, particles: AirParticles, n: int, share: ndarray, stirs: bool
) -> None:
    touch, gift = particles.touches[n], particles.gifts[n]
    for plane, amount in ((HEAT, touch[1]), (FUEL, gift[0]), (SMOKE, gift[1])):
        grid.store(plane, at, np.maximum(grid.load(plane, at), share * amount))
    if stirs:
        weight = share * touch[0]
        grid.store(_WEIGHT, at, grid.load(_WEIGHT, at) + weight)
        for k in tuple(range(len(grid.size))):
            grid.store(PUSH + k, at, grid.load(PUSH + k, at) + weight * particles.velocities[n, k])


@inlined
def _stir(grid: Grid, strip: CellStrip, wind: tuple[np.float32, ...]) -> None:
    """Particles only ever speed the air up, or those born at rest would pin it down."""
    at = strip.at
    weight, flows = grid.load(_WEIGHT, at), grid.velocity(at)
    given = [grid.load(PUSH + k, at) / np.maximum(weight, _MIN_STIR) for k in range(len(wind))]
    lead = np.sum([(x - flows[k] - wind[k]) * x for k, x in enumerate(given)], axis=0)
    share = np.maximum(lead, 0.0) / (np.sum([x * x for x in given], axis=0) + 1e-6)
    share = np.minimum(share * np.minimum(weight, 1.0), 1.0)
    for axis, velocity in enumerate(given):
        grid.store(PUSH + axis, at, velocity * share)
