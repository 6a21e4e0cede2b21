"""Shares a sub-step of grains between threads, by a red-black ordering of slabs.

Sequential impulses must not work on one grain from two threads. So the grains are cut into slabs,
which are ranges in the neighbour search's order. A slab's contacts may reach half way into the
slabs on either side, and the even slabs take turns with the odd ones. The few contacts that reach
further are *far*, and one thread solves them after both.

The slabs depend only on the grains, so the number of threads changes no bit.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import unoptimized
from motes.backend.functions.requests import Buffer, Resumable, parallel, reserve
from motes.backend.functions.simd import splat
from motes.base.threads import WORTH_A_THREAD_NS
from motes.geometry.scratch import Scratch
from motes.runtime.solvers.barrier import SpinBarrier, new_barrier
from motes.runtime.solvers.friction import (
    GRAIN_CONTACT,
    ITERATIONS,
    ContactCache,
    ContactList,
    Grains,
    cache_bytes,
    cache_in,
    list_contacts,
    sweep,
    take_apart,
)
from motes.runtime.solvers.numerics import side_of_cube

_GRAINS_THROUGH_FOUR = {2: 96, 3: 40}
"""A heap gets four more slabs for so many grains from side to side. Thinner slabs would have many
far contacts."""
_FAR = 2
"""A sweep takes the even slabs, the odd ones, and then the far contacts."""
_STAGES = 2 + 3 * (1 + ITERATIONS)
"""Listing, three for each sweep, and keeping the results."""
_NS_PER_NEIGHBOUR = 25
_PATIENCE = 100
"""In nanoseconds for each neighbour in a piece: a few times what the slowest stage takes."""

_SLAB = np.dtype(
    [
        ("start", np.int64),  # Its range of grains.
        ("stop", np.int64),
        ("first", np.int64),  # Its range of contacts.
        ("end", np.int64),
        ("first_wall", np.int64),  # The first pair of rows of `motion` that its walls take.
        ("far", np.int64),  # How many of its contacts are far.
    ]
)


class Results(NamedTuple):
    """What a sub-step gives."""

    velocity: ndarray
    shift: ndarray
    contacts: int
    """How many the new `ContactCache` holds."""


class _Work(NamedTuple):
    """All that the stages read and write."""

    slabs: ndarray
    grains: Grains
    found: ContactList
    ends: ndarray
    far: ndarray
    """From a slab's `first` on: its far contacts, and then its `end`."""
    last: ContactCache
    cached: ndarray
    """The bytes of `last`, which the last stage fills with the new cache."""
    velocity: ndarray
    shift: ndarray


@unoptimized
def solve_in_slabs(
    grains: Grains,
    velocity: ndarray,
    cached: tuple[Buffer, int, int],
    scratch: Scratch,
    threads: int,
    count: int,
) -> Resumable[Results]:
    """Solves so many slabs. `cached` is the cache's memory, and the sizes for `cache_in`."""
    (buffer, starts, contacts), size = cached, len(velocity)
    slabs = yield from scratch.array(_SLAB, count)
    room = _cut(slabs, grains.near.counts, grains.walls.counts)
    yield from reserve(buffer, cache_bytes(size + 2, room))
    terms = yield from scratch.array(GRAIN_CONTACT, room)
    numbers = yield from scratch.array(np.int32, 2 * room + size)
    quads = yield from scratch.rows(room + 2 * size)
    work = _Work(
        slabs,
        grains,
        ContactList(terms, numbers[:room], quads[:room]),
        numbers[2 * room :],
        numbers[room : 2 * room],
        cache_in(buffer.memory, starts, contacts),
        buffer.memory,
        quads[room : room + size],
        quads[room + size :],
    )
    team = min(threads, count // 2, 1 + _NS_PER_NEIGHBOUR * room // WORTH_A_THREAD_NS)
    barrier = yield from new_barrier(scratch, _STAGES, count // 2)
    given = barrier, work, velocity, team
    yield from parallel(_run_stages, given, 0, team, team, float(WORTH_A_THREAD_NS))
    return Results(work.velocity, work.shift, _contacts_in(slabs))


def slab_count(grains: int, dimensions: int) -> int:
    through = _GRAINS_THROUGH_FOUR[3] if dimensions == 3 else _GRAINS_THROUGH_FOUR[2]
    return 4 * (1 + int(side_of_cube(grains + 1.0, dimensions)) // through)


def _cut(slabs: ndarray, neighbours: ndarray, walls: ndarray) -> int:
    """Gives each slab its grains, and room for all contacts that they may have. Returns the sum."""
    size, room = len(neighbours), 0
    wall_rows = size
    for n in range(len(slabs)):
        slab = slabs[n]
        slab.start, slab.stop = n * size // len(slabs), (n + 1) * size // len(slabs)
        slab.first, slab.first_wall = room, wall_rows
        for i in range(slab.start, slab.stop):
            room, wall_rows = room + neighbours[i] + walls[i], wall_rows + walls[i]
        room += 1  # For the end of its far contacts.
    return room


def _contacts_in(slabs: ndarray) -> int:
    total = 0
    for n in range(len(slabs)):
        total += slabs[n].end - slabs[n].first
    return total


def _run_stages(
    barrier: SpinBarrier, work: _Work, velocity: ndarray, team: int, thread: int, _: int
) -> None:
    """One thread's part. A piece is an even slab and the odd one after it."""
    pieces = barrier.pieces
    for stage in range(_STAGES):
        is_sweep, colour = 0 < stage < _STAGES - 1, (stage + 2) % 3
        if is_sweep and colour == _FAR and not _has_far(work.slabs):
            continue
        for turn in range(pieces):
            piece = (thread * pieces // team + turn) % pieces
            if not barrier.claim(stage, piece):
                continue
            if not is_sweep:
                for n in range(2 * piece, 2 * piece + 2):
                    if stage == 0:
                        _list(work, work.slabs[n], velocity)
                    else:
                        _keep(work, n)
            elif colour != _FAR:
                _sweep_near(work, work.slabs[2 * piece + colour], stage <= 3)
            elif piece == 0:
                _sweep_far(work, stage <= 3)
            barrier.finish_piece(stage)
        if not barrier.wait(stage, _PATIENCE * len(work.far) // pieces):
            return


def _has_far(slabs: ndarray) -> bool:
    total = 0
    for n in range(len(slabs)):
        total += slabs[n].far
    return total > 0


def _list(work: _Work, slab: np.record, velocity: ndarray) -> None:
    """Lays out a slab's motion, lists its contacts, and picks out the far ones."""
    motion, size = work.grains.motion, len(velocity)
    for i in range(slab.start, slab.stop):
        motion[2 * i], motion[2 * i + 1] = velocity[i].copy(), splat(0, 4)
    span, first = (slab.start, slab.stop), (slab.first, slab.first_wall)
    end = list_contacts(work.grains, work.last, work.found, work.ends, span, first)
    margin, far = size // len(work.slabs) // 2, slab.first
    low, high = slab.start - margin, slab.stop + margin
    for n in range(slab.first, end):
        other = work.found.partners[n] - 1
        # The order wraps round, so the last slab lies beside the first.
        wraps = (other >= low + size) | (other < high - size)
        is_near = (other < 0) | (low <= other < high) | wraps
        work.far[far] = n
        far += not is_near
    work.far[far], slab.end, slab.far = end, end, far - slab.first


def _sweep_near(work: _Work, slab: np.record, is_first: bool) -> None:
    start = slab.first
    for stop in work.far[slab.first : slab.first + slab.far + 1]:
        sweep(work.found, work.grains.motion, is_first, start, stop)
        start = stop + 1


def _sweep_far(work: _Work, is_first: bool) -> None:
    for n in range(len(work.slabs)):
        slab = work.slabs[n]
        for far in work.far[slab.first : slab.first + slab.far]:
            sweep(work.found, work.grains.motion, is_first, far, far + 1)


def _keep(work: _Work, number: int) -> None:
    """Writes a slab's results, and its part of the new cache, which has no gaps between slabs."""
    slab, found = work.slabs[number], work.found
    cache = cache_in(work.cached, len(work.ends) + 2, _contacts_in(work.slabs))
    moved = _contacts_in(work.slabs[:number]) - slab.first
    if number == 0:
        cache.starts[:2] = 0
    for i in range(slab.start, slab.stop):
        cache.starts[i + 2] = work.ends[i] + moved
    for n in range(slab.first, slab.end):
        cache.partners[n + moved] = found.partners[n]
        cache.impulses[n + moved] = found.impulses[n].copy()
        cache.impulses[n + moved, 3] = found.terms[n].average
    take_apart(work.grains.motion, work.velocity, work.shift, slab.start, slab.stop)
