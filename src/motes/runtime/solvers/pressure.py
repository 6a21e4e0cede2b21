"""One sub-step of a liquid, by smoothed particle hydrodynamics (SPH), in spacings and sub-steps.

Each particle's smoothed density is a constraint, as in Macklin and Müller, "Position Based Fluids"
(2013). It is met twice, as in Bender and Koschier, "Divergence-Free Smoothed Particle
Hydrodynamics" (2015). One pressure, carried over from the last sub-step, stops the velocities from
compressing the liquid. Another shifts away what compression there is anyway, with no gain in speed,
so that particles born on top of each other spread out and never explode.

The loops work on blocks of eight particles, with a SIMD lane for each.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import Const, inlined, unoptimized
from motes.backend.functions.intrinsics import count_lanes, prefetch, store_vector
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import LANES, gather, lane_numbers, splat, store_rows, truncated
from motes.base.threads import WORTH_A_THREAD_NS
from motes.geometry.neighbours import Neighbours
from motes.geometry.scratch import Scratch
from motes.runtime.solvers.barrier import SpinBarrier, new_barrier
from motes.runtime.solvers.sph_kernel import WALL_SAMPLES
from motes.runtime.solvers.walls import Walls

MAX_NEIGHBOURS = {2: 24, 3: 72}
MOMENTUM = (0.3, 0.6, 0.8, 0.0)
"""For each iteration, how much of its change is made again before the next."""
_STAGES = 2 + 2 * len(MOMENTUM)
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
_NS_PER_SLOT = 150
_PIECES_PER_THREAD = 4


class Drops(NamedTuple):
    """What is given of each particle, in the order of `near`, and of the smoothing kernel."""

    near: Neighbours
    walls: Walls
    velocity: ndarray
    material: ndarray
    """Each one's half of a pair's mixing and cohesion, and its grip and hold on walls."""
    last_pressure: ndarray
    jitter: ndarray
    """A random quad, for parting those that coincide."""
    kernel_unit: float
    wall_lines: ndarray


class Pairs(NamedTuple):
    """The pairs of neighbours. Block `b` has the slots from `starts[b]` up to `starts[b + 1]`.

    A block's first slot is its own particles, and each further one a neighbour of each. A particle
    that has run out of neighbours is paired with itself.
    """

    starts: ndarray
    indices: ndarray
    gradients: ndarray
    """Of the density, by the place of the slot's particle: (slots, dimensions, lanes)."""
    wall_counts: ndarray
    """For each block, the most walls that any of its particles is near."""


class PressureState(NamedTuple):
    """The solver's unknowns. Where there are two of a thing, the second is for the shift."""

    free: ndarray
    """By block: the two motions that there would be without pressure."""
    terms: ndarray
    """By block: the rows that `_ERROR`, `_INVERSE_DIAGONAL` and `_SETTLED` name."""
    motion: ndarray
    pressure: ndarray
    """The two settled pressures, with momentum."""
    velocity: ndarray
    shift: ndarray


_ERROR = 0
"""Two rows: what each motion must take off the density."""
_INVERSE_DIAGONAL = 2
"""Of the Jacobi iteration: the pressure that lowers the density by 1."""
_SETTLED = 3
"""Two rows: the pressures after the last iteration."""
_TERMS = 5


@unoptimized
def solve_pressure(
    drops: Drops, scratch: Scratch, threads: int, dimensions: Const
) -> Resumable[PressureState]:
    """Finds the pressures, velocities and shifts. Their rows are padded to whole blocks."""
    blocks = (len(drops.velocity) + LANES - 1) // LANES
    layout = yield from scratch.array(np.int64, 2 * blocks + 1)
    slots = _count_slots(drops.near.counts, drops.walls.counts, layout[blocks:], layout[:blocks])
    indices = yield from scratch.array(np.uint32, slots * LANES)
    gradients = yield from scratch.rows(slots, dimensions * LANES)
    free = yield from scratch.rows(blocks, 2 * dimensions * LANES)
    terms = yield from scratch.rows(blocks, _TERMS * LANES)
    motion = yield from scratch.rows(blocks * LANES, 2 * dimensions)
    pressure = yield from scratch.rows(blocks * LANES, 2)
    results = yield from scratch.rows(2 * blocks * LANES)
    team = min(threads, 1 + _NS_PER_SLOT * slots // WORTH_A_THREAD_NS)
    barrier = yield from new_barrier(scratch, _STAGES, team * _PIECES_PER_THREAD if team > 1 else 1)
    pairs = Pairs(
        layout[blocks:],
        indices.reshape(slots, LANES),
        gradients.reshape(slots, dimensions, LANES),
        layout[:blocks],
    )
    state = PressureState(
        free.reshape(blocks, 2 * dimensions, LANES),
        terms.reshape(blocks, _TERMS, LANES),
        motion,
        pressure,
        results[: blocks * LANES],
        results[blocks * LANES :],
    )
    given = barrier, pairs, drops, state
    yield from parallel(_run_stages, given, 0, team, team, float(WORTH_A_THREAD_NS))
    return state


def _count_slots(counts: ndarray, walls: ndarray, starts: ndarray, wall_counts: ndarray) -> int:
    """Lays out `Pairs`, from how many neighbours and walls each particle has."""
    slots = starts[0] = 0
    for block in range(len(wall_counts)):
        neighbours = max_walls = 0
        for i in range(block * LANES, min((block + 1) * LANES, len(counts))):
            neighbours, max_walls = max(neighbours, counts[i]), max(max_walls, walls[i])
        slots += 1 + neighbours
        starts[block + 1], wall_counts[block] = slots, max_walls
    return slots


def _run_stages(
    barrier: SpinBarrier, pairs: Pairs, drops: Drops, state: PressureState, thread: int, _: int
) -> None:
    """One thread's part. It begins each stage at its own pieces, which are in its cache."""
    blocks, pieces = len(pairs.wall_counts), barrier.pieces
    for stage in range(_STAGES):
        for turn in range(pieces):
            piece = (thread * _PIECES_PER_THREAD + turn) % pieces
            if not barrier.claim(stage, piece):
                continue
            start, stop = piece * blocks // pieces, (piece + 1) * blocks // pieces
            if stage == 0:
                _list_pairs(drops.near, pairs, start, stop)
                _measure(pairs, drops, state, start, stop)
            elif stage & 1:
                _accelerate(pairs, drops.walls, state, start, stop)
            else:
                _press(pairs, state, MOMENTUM[(stage >> 1) - 1], start, stop)
            if stage == _STAGES - 1:
                _finish(pairs, state, start, stop)
            barrier.finish_piece(stage)
        if not barrier.wait(stage, _PATIENCE * len(pairs.indices) // pieces):
            return


def _dot(a: ndarray, b: ndarray) -> ndarray:
    return np.sum(a * b, axis=0)


def _capped(vector: ndarray, maximum: ndarray | float) -> ndarray:
    return vector * (maximum / np.maximum(np.sqrt(_dot(vector, vector)), maximum))


def _load(block: ndarray) -> ndarray:
    """A vector for each row of a (parts, lanes) array."""
    return np.stack([block[part].copy() for part in range(len(block))])


def _store(block: ndarray, parts: ndarray) -> None:
    for part, lanes in enumerate(parts):
        block[part] = lanes


def _list_pairs(near: Neighbours, pairs: Pairs, start: int, stop: int) -> None:
    table = near.table.reshape(-1)
    for block in range(start, stop):
        first = pairs.starts[block]
        own = np.minimum(lane_numbers(LANES) + block * LANES, len(near.counts) - 1)
        counts, rows = gather(near.counts, own), own * near.table.shape[1]
        store_vector(pairs.indices[first], 0, own)
        for k in range(pairs.starts[block + 1] - first - 1):
            others = np.where(k < counts, gather(table[k:], rows), own)
            store_vector(pairs.indices[first + k + 1], 0, others)


def _measure(pairs: Pairs, drops: Drops, state: PressureState, start: int, stop: int) -> None:
    """Finds each density and its gradients, and the motion that there would be without pressure."""
    size, points, zero = pairs.gradients.shape[1], drops.near.points, splat(0, LANES)
    for block in range(start, stop):
        first = pairs.starts[block]
        own = pairs.indices[first]
        here, moving = gather(points, own, size), gather(drops.velocity, own, size)
        own_mixing, own_cohesion, grip, hold = gather(drops.material, own)
        count = gather(drops.near.counts, own)
        weight = gather(drops.near.thinning, own) * drops.kernel_unit
        total = steepness = wall_rate = zero
        gradient = mixed = pull = apart = np.stack([zero for _ in here])
        for slot in range(first + 1, pairs.starts[block + 1]):
            other = pairs.indices[slot]
            offset = here - gather(points, other, size)
            mixing, cohesion = gather(drops.material, other, 2)
            passing = gather(drops.velocity, other, size) - moving
            distance = np.where(count < slot - first, 2, np.sqrt(_dot(offset, offset)))
            rest = 1 - 0.5 * distance
            cube = rest * rest * rest * weight
            share, slope = cube * rest * (1 + distance + distance), cube * 5
            _prefetch_gradient(pairs, slot)
            _store(pairs.gradients[slot], offset * slope)
            total += share
            steepness += slope * distance
            gradient -= offset * slope
            mixed += passing * (share * (own_mixing + mixing))
            pull += offset * ((1 - distance) * rest * (own_cohesion + cohesion))
            if count_lanes(distance <= _CLOSEST):
                random = gather(drops.jitter, own, size) - gather(drops.jitter, other, size)
                way = np.where(distance > _COINCIDENT, offset, random)
                way /= np.maximum(np.sqrt(_dot(way, way)), _COINCIDENT)
                apart += way * (_PARTING * np.maximum(_CLOSEST - distance, 0))
                # Or two would lean on the shift for ever, at a speed that takes them nowhere.
                closing = np.where(distance < _CLOSEST, np.maximum(_dot(passing, way), 0), 0)
                mixed += way * (_PARTING * closing)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(drops.walls, wall, own, size)
            share, slope = _wall_density(drops.wall_lines, distance)
            total += share
            steepness += slope
            gradient -= normal * slope
            wall_rate += _dot(carried, normal) * slope
            slip = carried - moving
            mixed += _capped((slip - normal * _dot(slip, normal)) * grip, hold) * share
        excess = total + drops.kernel_unit - 1
        looseness = 1 / (1 + np.maximum(excess, 0))
        moving += (mixed + pull * looseness) * looseness
        _store(pairs.gradients[first], gradient)
        _store(state.free[block], np.stack((*moving, *_capped(apart, _LONGEST_SHIFT))))
        error = wall_rate + np.minimum(0, excess + _SLACK)
        diagonal = _STIFFNESS * steepness * steepness + _dot(gradient, gradient) + 0.01
        pressure = gather(drops.last_pressure, own)
        _store(state.terms[block], np.stack((error, excess, 1 / diagonal, pressure, zero)))
        store_rows(state.pressure, block * LANES, np.stack((pressure, zero)))


def _wall(walls: Walls, wall: int, own: ndarray, size: Const) -> tuple[ndarray, ndarray, ndarray]:
    """The normal, velocity and distance. A particle with fewer walls gets one out of reach."""
    is_near = wall < gather(walls.counts, own)
    return (
        np.where(is_near, gather(walls.normals[wall], own, size), 0),
        np.where(is_near, gather(walls.velocities[wall], own, size), 0),
        np.where(is_near, gather(walls.distances[wall], own), 2),
    )


def _wall_density(lines: ndarray, distance: ndarray) -> tuple[ndarray, ndarray]:
    """What a wall adds to the density, and how steeply that falls with the distance."""
    base, rise = gather(lines, truncated(np.minimum(len(lines) - 1, distance * WALL_SAMPLES)))
    return base + rise * distance, 0 - rise


@inlined
def _prefetch_gradient(pairs: Pairs, slot: int) -> None:
    """The pairs are too many for the cache, so those that come later are sent for now."""
    size = pairs.gradients.shape[1]
    prefetch(pairs.gradients.reshape(-1), (slot + _SLOTS_AHEAD) * size * LANES)
    if size == 3:
        prefetch(pairs.gradients.reshape(-1), ((slot + _SLOTS_AHEAD) * size + 2) * LANES)


@inlined
def _gradient(pairs: Pairs, slot: int) -> ndarray:
    _prefetch_gradient(pairs, slot)
    prefetch(pairs.indices, slot + _SLOTS_AHEAD)
    return _load(pairs.gradients[slot])


def _allowed_closing(gap: ndarray, free_closing: ndarray, pressure: ndarray) -> ndarray:
    """How fast a particle may near a wall. What arrives is left to the contacts, to bounce and hit.

    What lies under pressure, and has only crept off the wall, must not be slammed back into it.
    """
    gently = np.where(gap < _RESTING_GAP, _RESTING_SPEED * (gap - _TOUCHING), np.inf)
    resting = np.where(gap < _TOUCHING, 0, np.where(pressure > 0, gently, np.inf))
    return np.where(free_closing < _RESTING_SPEED, resting, np.where(gap < 0, 0, np.inf))


def _accelerate(pairs: Pairs, walls: Walls, state: PressureState, start: int, stop: int) -> None:
    """Finds the motion under the pressures."""
    size = pairs.gradients.shape[1]
    for block in range(start, stop):
        first = pairs.starts[block]
        own_holding, own_shifting = gather(state.pressure, pairs.indices[first])
        free, own_gradient = _load(state.free[block, :size]), _load(pairs.gradients[first])
        velocity = free - own_gradient * own_holding
        shift = _load(state.free[block, size:]) - own_gradient * own_shifting
        for slot in range(first + 1, pairs.starts[block + 1]):
            holding, shifting = gather(state.pressure, pairs.indices[slot])
            gradient = _gradient(pairs, slot)
            velocity += gradient * holding
            shift += gradient * shifting
        if count_lanes(_dot(shift, shift) >= _LONGEST_SHIFT * _LONGEST_SHIFT):
            shift = _capped(shift, _LONGEST_SHIFT)
        for wall in range(pairs.wall_counts[block]):
            normal, carried, distance = _wall(walls, wall, pairs.indices[first], size)
            gap = distance - _WALL_GAP
            allowed = _allowed_closing(gap, _dot(carried - free, normal), own_holding)
            velocity += normal * np.maximum(_dot(carried - velocity, normal) - allowed, 0)
            shift += normal * np.maximum(0 - gap - _dot(shift, normal), 0)
        store_rows(state.motion, block * LANES, np.stack((*velocity, *shift)))


def _press(pairs: Pairs, state: PressureState, momentum: float, start: int, stop: int) -> None:
    """Raises the pressure where the motion would compress: a Jacobi step, with momentum."""
    size = pairs.gradients.shape[1]
    for block in range(start, stop):
        first, terms = pairs.starts[block], state.terms[block]
        growth = _load(terms[_ERROR:_INVERSE_DIAGONAL])
        for slot in range(first, pairs.starts[block + 1]):
            motion, gradient = gather(state.motion, pairs.indices[slot]), _gradient(pairs, slot)
            velocity, shift = motion[:size], motion[size:]
            growth += np.stack((_dot(gradient, velocity), _dot(gradient, shift)))
        old = gather(state.pressure, pairs.indices[first])
        unbounded, shifting = old + growth * terms[_INVERSE_DIAGONAL]
        holding = np.minimum(_HIGHEST_PRESSURE, np.maximum(unbounded, 0))
        # Gaps are closed, but the sum of the two never pulls.
        new = np.stack((holding, np.maximum(shifting, 0 - holding)))
        store_rows(state.pressure, block * LANES, new + (new - _load(terms[_SETTLED:])) * momentum)
        _store(terms[_SETTLED:], new)


def _finish(pairs: Pairs, state: PressureState, start: int, stop: int) -> None:
    """Brakes squeezed liquid that moves against its shift, or it would stay squeezed."""
    size = pairs.gradients.shape[1]
    for block in range(start, stop):
        motion = gather(state.motion, pairs.indices[pairs.starts[block]])
        velocity, shift = motion[:size], motion[size:] * _SHIFT_TAKEN
        length = np.sqrt(_dot(shift, shift)) + 1e-9
        against = np.maximum(0 - _dot(velocity, shift) / length, 0)
        holding, excess = state.terms[block, _SETTLED], state.terms[block, _ERROR + 1]
        braking = np.where(excess > _SLACK, np.minimum(holding, np.minimum(length, against)), 0)
        store_rows(state.velocity, block * LANES, velocity + shift * (braking / length))
        store_rows(state.shift, block * LANES, shift)
