"""The loops of the liquid. Lengths are in spacings and times in sub-steps.

A particle has two motions, solved side by side: its velocity, and a shift that only moves it. Row
`2 i` of `motion` is the velocity and row `2 i + 1` the shift, and `pressure` has a column for each.
"""

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._quads import Quad, dot, get, put, splat

ZERO, HALF, ONE = float32(0), float32(0.5), float32(1)
WALL_SAMPLES = 32
"""Entries per spacing in the table of what a wall adds to the density."""
_CLOSEST = float32(0.75)
"""Spray is too thin to have a pressure, so a shift keeps it this far apart."""
_COINCIDENT = float32(1e-3)
_TOUCHING = float32(0.05)
_LONGEST_SHIFT = float32(0.5)
_SLACK = float32(0.05)
"""Liquid this much too thin still counts as packed. Feeding the density to the pressure any sooner
would make it ring."""
_HIGHEST_PRESSURE = float32(0.2)
"""More would shake the particles' arrangement faster than a sub-step can follow."""
SHIFT_TAKEN = float32(0.5)
"""A whole shift would overshoot where the liquid is deep, and set it boiling."""
_STIFFNESS = float32(0.45)
"""Times the squared sum of a particle's slopes, this bounds how much its pressure can do."""


@inlined
def _scatter(i: int, j: int, directions: ndarray) -> Quad:
    """A direction for two particles at one point, opposite for each."""
    direction = get(directions, (min(i, j) * 40503 + max(i, j) * 7919) % len(directions))
    return direction if i < j else direction * -ONE


@inlined
def _capped(vector: Quad, most: float) -> Quad:
    return vector * (most / max(np.sqrt(dot(vector, vector)), most))


@inlined
def _along_walls(
    velocity: Quad, shift: Quad, walls: ndarray, distances: ndarray, first: int, last: int
) -> tuple[Quad, Quad]:
    """Takes out what would go into a wall. One that is not yet touched is left to the contacts."""
    for wall in range(first, last):
        normal, gap = get(walls, 2 * wall), distances[wall] - HALF
        if gap < _TOUCHING:
            closing = dot(get(walls, 2 * wall + 1) - velocity, normal)
            velocity += normal * max(closing, ZERO)
        shift += normal * max(-gap - dot(shift, normal), ZERO)
    return velocity, shift


@compiled
def measure(
    start: int,
    stop: int,
    points: ndarray,
    table: ndarray,
    counts: ndarray,
    thinning: ndarray,
    walls: ndarray,
    distances: ndarray,
    wall_starts: ndarray,
    wall_table: ndarray,
    unit: float,
    directions: ndarray,
    velocity: ndarray,
    material: ndarray,
    slopes: ndarray,
    own_slope: ndarray,
    needs: ndarray,
    free: ndarray,
) -> None:
    """Finds each density and its gradients, and the motion that there would be without pressure.

    The smoothing kernel is Wendland's, reaching two spacings. A row of `needs` is what the
    velocity and the shift must each take off the density, and the pressure per unit of that.
    """
    for i in range(np.uintp(start), np.uintp(stop)):
        here, moving = get(points, i), get(velocity, i)
        weight = unit * thinning[i]
        total = steepness = ZERO
        gradient = mixed = pull = apart = splat(ZERO)
        for k in range(np.uintp(counts[i])):
            j = table[i, k]
            offset = here - get(points, j)
            distance = np.sqrt(dot(offset, offset))
            rest = ONE - HALF * distance
            cube = rest * rest * rest * weight
            share, slope = cube * rest * (ONE + distance + distance), cube * float32(-5)
            slopes[i, k] = slope
            total += share
            steepness -= slope * distance
            gradient += offset * slope
            mixed += (get(velocity, j) - moving) * (share * (material[i, 0] + material[j, 0]))
            pull += offset * ((ONE - distance) * rest * (material[i, 1] + material[j, 1]))
            if distance < _CLOSEST:
                way = (
                    offset * (ONE / distance)
                    if distance > _COINCIDENT
                    else _scatter(i, j, directions)
                )
                apart += way * ((_CLOSEST - distance) * float32(0.25))
        density = unit + total
        wall_rate = ZERO
        for wall in range(wall_starts[i], wall_starts[i + 1]):
            place = distances[wall] * float32(WALL_SAMPLES)
            entry = min(int(place), len(wall_table) - 2)
            rise = wall_table[entry + 1] - wall_table[entry]
            share = wall_table[entry] + rise * (place - float32(entry))
            slope = rise * float32(WALL_SAMPLES)
            normal, carried = get(walls, 2 * wall), get(walls, 2 * wall + 1)
            density += share
            steepness -= slope
            gradient += normal * slope
            wall_rate -= dot(carried, normal) * slope
            slip = carried - moving
            slip -= normal * dot(slip, normal)
            mixed += _capped(slip * material[i, 2], material[i, 3]) * share
        crowding = max(density, ONE)
        moving += mixed * (ONE / crowding) + pull * (ONE / (crowding * crowding))
        put(free, 2 * i, moving)
        put(free, 2 * i + 1, _capped(apart, _LONGEST_SHIFT))
        put(own_slope, i, gradient)
        give = ONE / (_STIFFNESS * steepness * steepness + dot(gradient, gradient) + float32(0.01))
        needs[i, 0] = wall_rate + min(density - ONE + _SLACK, ZERO)
        needs[i, 1] = density - ONE
        needs[i, 2] = give


@compiled
def accelerate(
    start: int,
    stop: int,
    points: ndarray,
    table: ndarray,
    counts: ndarray,
    slopes: ndarray,
    own_slope: ndarray,
    walls: ndarray,
    distances: ndarray,
    wall_starts: ndarray,
    free: ndarray,
    pressure: ndarray,
    motion: ndarray,
) -> None:
    """The motion under these pressures."""
    for i in range(np.uintp(start), np.uintp(stop)):
        here, own = get(points, i), get(own_slope, i)
        velocity = get(free, 2 * i) - own * pressure[i, 0]
        shift = get(free, 2 * i + 1) - own * pressure[i, 1]
        for k in range(np.uintp(counts[i])):
            j = table[i, k]
            gradient = (here - get(points, j)) * slopes[i, k]
            velocity -= gradient * pressure[j, 0]
            shift -= gradient * pressure[j, 1]
        if dot(shift, shift) > _LONGEST_SHIFT * _LONGEST_SHIFT:
            shift = _capped(shift, _LONGEST_SHIFT)
        velocity, shift = _along_walls(
            velocity, shift, walls, distances, wall_starts[i], wall_starts[i + 1]
        )
        put(motion, 2 * i, velocity)
        put(motion, 2 * i + 1, shift)


@compiled
def press(
    start: int,
    stop: int,
    points: ndarray,
    table: ndarray,
    counts: ndarray,
    slopes: ndarray,
    own_slope: ndarray,
    needs: ndarray,
    motion: ndarray,
    momentum: float,
    settled: ndarray,
    pressure: ndarray,
) -> None:
    """Raises the pressure where the motion would compress: a Jacobi step, with momentum."""
    for i in range(np.uintp(start), np.uintp(stop)):
        here, own = get(points, i), get(own_slope, i)
        by_velocity, by_shift = own * get(motion, 2 * i), own * get(motion, 2 * i + 1)
        for k in range(np.uintp(counts[i])):
            j = np.intp(table[i, k])
            gradient = (here - get(points, j)) * slopes[i, k]
            by_velocity -= gradient * get(motion, 2 * j)
            by_shift -= gradient * get(motion, 2 * j + 1)
        ones = splat(ONE)
        holding = pressure[i, 0] + (needs[i, 0] + dot(by_velocity, ones)) * needs[i, 2]
        holding = min(max(holding, ZERO), _HIGHEST_PRESSURE)
        shifting = pressure[i, 1] + (needs[i, 1] + dot(by_shift, ones)) * needs[i, 2]
        shifting = max(shifting, -holding)  # Gaps are closed, but the sum of the two never pulls.
        pressure[i, 0] = holding + momentum * (holding - settled[i, 0])
        pressure[i, 1] = shifting + momentum * (shifting - settled[i, 1])
        settled[i, 0], settled[i, 1] = holding, shifting


@compiled
def finish(
    motion: ndarray, needs: ndarray, pressure: ndarray, velocities: ndarray, shifts: ndarray
) -> None:
    """Brakes squeezed liquid that moves against its shift, or it would stay squeezed."""
    for i in range(len(needs)):
        velocity, shift = get(motion, 2 * i), get(motion, 2 * i + 1) * SHIFT_TAKEN
        if needs[i, 1] > _SLACK:
            length = np.sqrt(dot(shift, shift)) + float32(1e-9)
            against = max(-dot(velocity, shift) / length, ZERO)
            velocity += shift * (min(against, length, pressure[i, 0]) / length)
        put(velocities, i, velocity)
        put(shifts, i, shift)
