"""The loops of the liquid. Lengths are in spacings and times in sub-steps.

They work on blocks of eight particles. A particle has two motions, solved side by side: its
velocity, and a shift that only moves it. Each has a pressure of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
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
    prefetch,
    put,
    sqrt,
    store,
    zeros_like,
)
from motes.geometry.neighbours import Neighbours
from motes.runtime.solvers._relay import claim, hand_in, is_done
from motes.runtime.solvers.walls import Walls

MOMENTUM = (0.3, 0.6, 0.8, 0.0)
"""For each iteration, how much of its change is made again before the next."""
STAGES = 2 + 2 * len(MOMENTUM)
WALL_SAMPLES = 32
"""Entries per spacing in the table of what a wall adds to the density."""
_CLOSEST = 0.75
"""Spray is too thin to have a pressure, so a shift keeps it this far apart."""
_PARTING = 0.25
"""The share of the overlap, and of the speed of closing, that each of two takes out."""
_COINCIDENT = 1e-3
_TOUCHING = 0.05
_RESTING_GAP, _RESTING_SPEED = 0.3, 0.04
_WALL_GAP = 0.505
"""A shade more than the contacts keep, which then have nothing to do for liquid at rest."""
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
_SLOTS_AHEAD = 24
_PATIENCE = 300
"""In nanoseconds for each slot of a piece: a few times what the slowest stage takes."""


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
    """What is given of each particle, as records, and of the smoothing kernel."""

    near: Neighbours
    walls: Walls
    points: ndarray
    velocity: ndarray
    material: ndarray
    last_pressure: ndarray
    jitter: ndarray
    """A random vector, for parting those that coincide."""
    unit: float32
    """What scales the kernel, which is Wendland's and reaches two spacings."""
    wall_lines: ndarray
    """What a wall adds to the density, as straight pieces: a value at 0 and a slope for each."""


class Work(NamedTuple):
    """Records. Those with two halves have one for the velocity and one for the shift."""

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
    velocity: ndarray
    shift: ndarray


@inlined
def _most(a: Lanes, b: Lanes) -> Lanes:
    return if_below(a, b, b, a)


@inlined
def _least(a: Lanes, b: Lanes) -> Lanes:
    return if_below(a, b, a, b)


@inlined
def _capped(vector: Lanes, maximum: Lanes) -> Lanes:
    return vector * (maximum / _most(sqrt(dot(vector, vector)), maximum))


@compiled
def count_slots(counts: ndarray, walls: ndarray, starts: ndarray, wall_counts: ndarray) -> None:
    """Lays out `Pairs`, from how many neighbours and walls each particle has."""
    starts[0] = 0
    for block in range(len(wall_counts)):
        neighbours = max_walls = 0
        for lane in range(LANES):
            i = np.uintp(min(block * LANES + lane, len(counts) - 1))
            neighbours, max_walls = max(neighbours, counts[i]), max(max_walls, walls[i])
        starts[block + 1], wall_counts[block] = starts[block] + 1 + neighbours, max_walls


@compiled
def solve(first: int, tally: ndarray, pairs: Pairs, drops: Drops, work: Work) -> None:
    """One thread's part in the `STAGES`. It begins each at `first`, which is in its cache."""
    blocks, pieces = len(pairs.wall_counts), tally.shape[1] - 1
    patience = _PATIENCE * len(pairs.indices) // pieces
    for stage in range(STAGES):
        for turn in range(pieces):
            piece = (first + turn) % pieces
            if not claim(tally, stage, piece):
                continue
            start, stop = piece * blocks // pieces, (piece + 1) * blocks // pieces
            if stage == 0:
                _list_pairs(start, stop, drops.near, pairs)
                _measure(start, stop, pairs, drops, work)
            elif stage % 2:
                _accelerate(start, stop, pairs, drops.walls, work)
            else:
                _press(start, stop, pairs, work, MOMENTUM[stage // 2 - 1])
            if stage == STAGES - 1:
                _finish(start, stop, pairs, work)
            hand_in(tally, stage)
        if not is_done(tally, stage, patience):
            return


@inlined
def _list_pairs(start: int, stop: int, near: Neighbours, pairs: Pairs) -> None:
    for block in range(start, stop):
        own, slots = np.uintp(pairs.starts[block]), pairs.starts[block + 1] - pairs.starts[block]
        for place in range(LANES):
            pairs.indices[own, place] = min(block * LANES + place, len(near.counts) - 1)
        for k in range(np.uintp(slots - 1)):
            for lane in range(np.uintp(LANES)):
                i = pairs.indices[own, lane]
                # A mask, because a branch here would be mispredicted for every particle.
                listed = np.uint32(0) - np.uint32(np.intp(k) < near.counts[i])
                pairs.indices[own + k + np.uintp(1), lane] = i ^ (near.table[i, k] ^ i) & listed


@inlined
def _measure(start: int, stop: int, pairs: Pairs, drops: Drops, work: Work) -> None:
    """Finds each density and its gradients, and the motion that there would be without pressure."""
    indices, walls = pairs.indices, drops.walls
    for block in range(start, stop):
        own = pairs.starts[block]
        here, moving = gather(drops.points, indices, own), gather(drops.velocity, indices, own)
        in_bulk, on_walls = halves(gather(drops.material, indices, own))
        count = gather(drops.near.counts, indices, own)
        weight = gather(drops.near.thinning, indices, own) * drops.unit
        total = steepness = wall_rate = zeros_like(count)
        gradient = mixed = pull = apart = zeros_like(here)
        for slot in range(own + 1, pairs.starts[block + 1]):
            offset = here - gather(drops.points, indices, slot)
            distance = if_below(count, slot - own, 2, sqrt(dot(offset, offset)))
            rest = 1 - 0.5 * distance
            cube = rest * rest * rest * weight
            share, slope = cube * rest * (1 + distance + distance), cube * 5
            prefetch(pairs.gradients, slot + _SLOTS_AHEAD)
            store(pairs.gradients, slot, offset * slope)
            total += share
            steepness += slope * distance
            gradient -= offset * slope
            mixing, cohesion = halves(in_bulk + halves(gather(drops.material, indices, slot))[0])
            passing = gather(drops.velocity, indices, slot) - moving
            mixed += passing * (share * mixing)
            pull += offset * ((1 - distance) * rest * cohesion)
            if lanes_within(distance, _CLOSEST):
                random = gather(drops.jitter, indices, own) - gather(drops.jitter, indices, slot)
                way = if_below(_COINCIDENT, distance, offset, random)
                way /= _most(sqrt(dot(way, way)), _COINCIDENT)
                apart += way * (_PARTING * _most(_CLOSEST - distance, 0))
                # Or two would lean on the shift for ever, at a speed that takes them nowhere.
                closing = if_below(distance, _CLOSEST, _most(dot(passing, way), 0), 0)
                mixed += way * (_PARTING * closing)
        grip, hold = halves(on_walls)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(walls, wall, indices, own)
            share, slope = _wall_density(drops.wall_lines, distance)
            total += share
            steepness += slope
            gradient -= normal * slope
            wall_rate += dot(carried, normal) * slope
            slip = carried - moving
            mixed += _capped((slip - normal * dot(slip, normal)) * grip, hold) * share
        excess = total + drops.unit - 1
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


@inlined
def _gradient(pairs: Pairs, slot: int) -> Lanes:
    """The pairs are too many for the cache, so those that come later are sent for now."""
    prefetch(pairs.gradients, slot + _SLOTS_AHEAD)
    prefetch(pairs.indices, slot + _SLOTS_AHEAD)
    return load(pairs.gradients, slot)


@inlined
def _allowed_closing(gap: Lanes, free_closing: Lanes, pressure: Lanes) -> Lanes:
    """How fast one may near a wall. What arrives is left to the contacts, to bounce and hit.

    What lies under pressure, and has only crept off the wall, must not be slammed back into it.
    """
    gently = if_below(gap, _RESTING_GAP, _RESTING_SPEED * (gap - _TOUCHING), np.inf)
    resting = if_below(gap, _TOUCHING, 0, if_below(0, pressure, gently, np.inf))
    return if_below(free_closing, _RESTING_SPEED, resting, if_below(gap, 0, 0, np.inf))


@inlined
def _accelerate(start: int, stop: int, pairs: Pairs, walls: Walls, work: Work) -> None:
    """Finds the motion under the pressures."""
    for block in range(start, stop):
        own = pairs.starts[block]
        own_holding, shifting = halves(gather(work.pressure, pairs.indices, own))
        gradient, (free, apart) = load(pairs.gradients, own), halves(load(work.free, block))
        velocity, shift = free - gradient * own_holding, apart - gradient * shifting
        for slot in range(own + 1, pairs.starts[block + 1]):
            holding, shifting = halves(gather(work.pressure, pairs.indices, slot))
            gradient = _gradient(pairs, slot)
            velocity += gradient * holding
            shift += gradient * shifting
        if lanes_within(_LONGEST_SHIFT * _LONGEST_SHIFT, dot(shift, shift)):
            shift = _capped(shift, _LONGEST_SHIFT)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(walls, wall, pairs.indices, own)
            gap = distance - _WALL_GAP
            allowed = _allowed_closing(gap, dot(carried - free, normal), own_holding)
            velocity += normal * _most(dot(carried - velocity, normal) - allowed, 0)
            shift += normal * _most(0 - gap - dot(shift, normal), 0)
        put(work.motion, block, joined(velocity, shift))


@inlined
def _press(start: int, stop: int, pairs: Pairs, work: Work, momentum: float) -> None:
    """Raises the pressure where the motion would compress: a Jacobi step, with momentum."""
    for block in range(start, stop):
        own = pairs.starts[block]
        growth = load(work.needs, block)
        for slot in range(own, pairs.starts[block + 1]):
            velocity, shift = halves(gather(work.motion, pairs.indices, slot))
            gradient = _gradient(pairs, slot)
            growth += joined(dot(gradient, velocity), dot(gradient, shift))
        old = gather(work.pressure, pairs.indices, own)
        holding, shifting = halves(old + growth * load(work.give, block))
        holding = _least(_most(holding, 0), _HIGHEST_PRESSURE)
        # Gaps are closed, but the sum of the two never pulls.
        new = joined(holding, _most(shifting, 0 - holding))
        put(work.pressure, block, new + (new - load(work.settled, block)) * momentum)
        store(work.settled, block, new)


@inlined
def _finish(start: int, stop: int, pairs: Pairs, work: Work) -> None:
    """Brakes squeezed liquid that moves against its shift, or it would stay squeezed."""
    for block in range(start, stop):
        velocity, shift = halves(gather(work.motion, pairs.indices, pairs.starts[block]))
        shift *= _SHIFT_TAKEN
        length = sqrt(dot(shift, shift)) + 1e-9
        against = _most(0 - dot(velocity, shift) / length, 0)
        holding, excess = halves(load(work.settled, block))[0], halves(load(work.needs, block))[1]
        braking = if_below(_SLACK, excess, _least(_least(against, length), holding), 0)
        put(work.velocity, block, velocity + shift * (braking / length))
        put(work.shift, block, shift)
