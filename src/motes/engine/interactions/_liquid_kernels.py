"""The loops of the liquid. Lengths are in spacings and times in sub-steps.

They work on blocks of eight particles. A particle has two motions, solved side by side: its
velocity, and a shift that only moves it. Each has a pressure of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
from motes.engine.interactions.walls import Walls
from motes.geometry._lanes import (
    LANES,
    Lanes,
    dot,
    gather,
    halves,
    if_below,
    joined,
    lanes_within,
    load,
    look_up,
    put,
    sqrt,
    store,
    zeros_like,
)
from motes.geometry.neighbours import Neighbours

WALL_SAMPLES = 32
"""Entries per spacing in the table of what a wall adds to the density."""
_CLOSEST = 0.75
"""Spray is too thin to have a pressure, so a shift keeps it this far apart."""
_COINCIDENT = 1e-3
_TOUCHING = 0.05
_LONGEST_SHIFT = 0.5
_SLACK = 0.05
"""Liquid this much too thin still counts as packed. Feeding the density to the pressure any sooner
would make it ring."""
_HIGHEST_PRESSURE = 0.2
"""More would shake the particles' arrangement faster than a sub-step can follow."""
_SHIFT_TAKEN = 0.5
"""A whole shift would overshoot where the liquid is deep, and set it boiling."""
_STIFFNESS = 0.45
"""Times the squared sum of a particle's slopes, this bounds how much its pressure can do."""


class Pairs(NamedTuple):
    """Block `b` has the slots from `starts[b]` up to `starts[b + 1]`.

    Its first slot is its own particles, and each further one a neighbour of each. One that has run
    out of neighbours is paired with itself.
    """

    starts: ndarray
    indices: ndarray
    gradients: ndarray
    """Of the density, by the place of the slot's particle."""
    wall_counts: ndarray
    """For each block, the most walls that any of its particles is near."""


class Drops(NamedTuple):
    """What is given of each particle, as records."""

    points: ndarray
    velocity: ndarray
    material: ndarray
    last_pressure: ndarray
    jitter: ndarray
    """A random vector, for parting those that coincide."""


class Smoothing(NamedTuple):
    """Wendland's kernel, reaching two spacings."""

    unit: float32
    wall_table: ndarray
    """Records of what a wall adds to the density: at no distance, and for each spacing more."""


class Work(NamedTuple):
    """Records of two halves, for the velocity and for the shift, but for `give`."""

    free: ndarray
    """The motion that there would be without pressure."""
    motion: ndarray
    needs: ndarray
    """What each motion must take off the density."""
    give: ndarray
    """The pressure that takes 1 off it."""
    settled: ndarray
    pressure: ndarray
    """The settled pressure, with momentum."""


@inlined
def _most(a: Lanes, b: Lanes) -> Lanes:
    return if_below(a, b, b, a)


@inlined
def _least(a: Lanes, b: Lanes) -> Lanes:
    return if_below(a, b, a, b)


@inlined
def _capped(vector: Lanes, most: Lanes) -> Lanes:
    return vector * (most / _most(sqrt(dot(vector, vector)), most))


@compiled
def count_slots(counts: ndarray, walls: ndarray, starts: ndarray, wall_counts: ndarray) -> None:
    """Lays out `Pairs`, from how many neighbours and walls each particle has."""
    starts[0] = 0
    for block in range(len(wall_counts)):
        neighbours = most_walls = 0
        for lane in range(LANES):
            i = np.uintp(min(block * LANES + lane, len(counts) - 1))
            neighbours, most_walls = max(neighbours, counts[i]), max(most_walls, walls[i])
        starts[block + 1], wall_counts[block] = starts[block] + 1 + neighbours, most_walls


@compiled
def list_pairs(start: int, stop: int, near: Neighbours, pairs: Pairs) -> None:
    for block in range(start, stop):
        slots = pairs.indices[pairs.starts[block] : pairs.starts[block + 1]]
        for lane in range(LANES):
            i = np.uint32(min(block * LANES + lane, len(near.counts) - 1))
            slots[0, lane], count = i, np.uintp(near.counts[i])
            for k in range(np.uintp(len(slots) - 1)):
                listed = near.table[i, k]
                slots[k + np.uintp(1), lane] = listed if k < count else i


@compiled
def measure(
    start: int,
    stop: int,
    near: Neighbours,
    pairs: Pairs,
    walls: Walls,
    drops: Drops,
    smoothing: Smoothing,
    work: Work,
) -> None:
    """Finds each density and its gradients, and the motion that there would be without pressure."""
    indices = pairs.indices
    for block in range(start, stop):
        own = pairs.starts[block]
        here, moving = gather(drops.points, indices, own), gather(drops.velocity, indices, own)
        in_bulk, on_walls = halves(gather(drops.material, indices, own))
        count = gather(near.counts, indices, own)
        weight = gather(near.thinning, indices, own) * smoothing.unit
        total = steepness = wall_rate = zeros_like(count)
        gradient = mixed = pull = apart = zeros_like(here)
        for slot in range(own + 1, pairs.starts[block + 1]):
            offset = here - gather(drops.points, indices, slot)
            distance = if_below(count, slot - own, 2, sqrt(dot(offset, offset)))
            rest = 1 - 0.5 * distance
            cube = rest * rest * rest * weight
            share, slope = cube * rest * (1 + distance + distance), cube * 5
            store(pairs.gradients, slot, offset * slope)
            total += share
            steepness += slope * distance
            gradient -= offset * slope
            mixing, cohesion = halves(in_bulk + halves(gather(drops.material, indices, slot))[0])
            mixed += (gather(drops.velocity, indices, slot) - moving) * (share * mixing)
            pull += offset * ((1 - distance) * rest * cohesion)
            if lanes_within(distance, _CLOSEST):
                apart += _parting(offset, distance, drops.jitter, indices, own, slot)
        grip, hold = halves(on_walls)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(walls, wall, indices, own)
            share, slope = _wall_density(smoothing.wall_table, distance)
            total += share
            steepness += slope
            gradient -= normal * slope
            wall_rate += dot(carried, normal) * slope
            slip = carried - moving
            mixed += _capped((slip - normal * dot(slip, normal)) * grip, hold) * share
        excess = total + smoothing.unit - 1
        looseness = 1 / (1 + _most(excess, 0))
        moving += (mixed + pull * looseness) * looseness
        store(pairs.gradients, own, gradient)
        store(work.free, block, joined(moving, _capped(apart, _LONGEST_SHIFT)))
        store(work.needs, block, joined(wall_rate + _least(excess + _SLACK, 0), excess))
        stiffness = _STIFFNESS * steepness * steepness + dot(gradient, gradient)
        store(work.give, block, 1 / (stiffness + 0.01))
        pressure = joined(gather(drops.last_pressure, indices, own), zeros_like(count))
        store(work.settled, block, pressure)
        put(work.pressure, block, pressure)


@inlined
def _parting(
    offset: Lanes, distance: Lanes, jitter: ndarray, indices: ndarray, own: int, slot: int
) -> Lanes:
    """The shift that keeps two apart. It is opposite for each, even if they are at one point."""
    random = gather(jitter, indices, own) - gather(jitter, indices, slot)
    way = if_below(_COINCIDENT, distance, offset, random)
    return way * (0.25 * _most(_CLOSEST - distance, 0) / _most(sqrt(dot(way, way)), _COINCIDENT))


@inlined
def _wall(walls: Walls, wall: int, indices: ndarray, own: int) -> tuple[Lanes, Lanes, Lanes]:
    """The normal, velocity and distance. One with fewer walls gets one that is out of reach."""
    count = gather(walls.counts, indices, own)
    return (
        if_below(wall, count, gather(walls.normals[wall], indices, own), 0),
        if_below(wall, count, gather(walls.velocities[wall], indices, own), 0),
        if_below(wall, count, gather(walls.distances[wall], indices, own), 2),
    )


@inlined
def _wall_density(table: ndarray, distance: Lanes) -> tuple[Lanes, Lanes]:
    """What a wall adds to the density, and how steeply that falls with the distance."""
    base, rise = halves(look_up(table, _least(distance * WALL_SAMPLES, len(table) - 1)))
    return base + rise * distance, 0 - rise


@compiled
def accelerate(start: int, stop: int, pairs: Pairs, walls: Walls, work: Work) -> None:
    """Finds the motion under the pressures."""
    for block in range(start, stop):
        own = pairs.starts[block]
        holding, shifting = halves(gather(work.pressure, pairs.indices, own))
        gradient = load(pairs.gradients, own)
        velocity, shift = halves(
            load(work.free, block) - joined(gradient * holding, gradient * shifting)
        )
        for slot in range(own + 1, pairs.starts[block + 1]):
            holding, shifting = halves(gather(work.pressure, pairs.indices, slot))
            gradient = load(pairs.gradients, slot)
            velocity += gradient * holding
            shift += gradient * shifting
        if lanes_within(_LONGEST_SHIFT * _LONGEST_SHIFT, dot(shift, shift)):
            shift = _capped(shift, _LONGEST_SHIFT)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(walls, wall, pairs.indices, own)
            gap, closing = distance - 0.5, _most(dot(carried - velocity, normal), 0)
            # A wall that is not yet touched is left to the contacts.
            velocity += normal * if_below(gap, _TOUCHING, closing, 0)
            shift += normal * _most(0 - gap - dot(shift, normal), 0)
        put(work.motion, block, joined(velocity, shift))


@compiled
def press(start: int, stop: int, pairs: Pairs, work: Work, momentum: float) -> None:
    """Raises the pressure where the motion would compress: a Jacobi step, with momentum."""
    for block in range(start, stop):
        own = pairs.starts[block]
        growth = load(work.needs, block)
        for slot in range(own, pairs.starts[block + 1]):
            velocity, shift = halves(gather(work.motion, pairs.indices, slot))
            gradient = load(pairs.gradients, slot)
            growth += joined(dot(gradient, velocity), dot(gradient, shift))
        old = gather(work.pressure, pairs.indices, own)
        holding, shifting = halves(old + growth * load(work.give, block))
        holding = _least(_most(holding, 0), _HIGHEST_PRESSURE)
        # Gaps are closed, but the sum of the two never pulls.
        new = joined(holding, _most(shifting, 0 - holding))
        put(work.pressure, block, new + (new - load(work.settled, block)) * momentum)
        store(work.settled, block, new)


@compiled
def finish(pairs: Pairs, work: Work, velocities: ndarray, shifts: ndarray) -> None:
    """Brakes squeezed liquid that moves against its shift, or it would stay squeezed."""
    for block in range(len(pairs.wall_counts)):
        velocity, shift = halves(gather(work.motion, pairs.indices, pairs.starts[block]))
        shift *= _SHIFT_TAKEN
        length = sqrt(dot(shift, shift)) + 1e-9
        against = _most(0 - dot(velocity, shift) / length, 0)
        holding, excess = halves(load(work.settled, block))[0], halves(load(work.needs, block))[1]
        braking = if_below(_SLACK, excess, _least(_least(against, length), holding), 0)
        put(velocities, block, velocity + shift * (braking / length))
        put(shifts, block, shift)
