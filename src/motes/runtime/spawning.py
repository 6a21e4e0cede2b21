"""Adds rows to a pool and takes the dead out: batches of births, events' children, compaction."""

from typing import NamedTuple

import numpy as np

from motes.backend.compaction import NS_PER_ELEMENT, compact
from motes.backend.functions.requests import Resumable, parallel, request
from motes.runtime.history import begin_history
from motes.runtime.launch import Launch, run_over
from motes.runtime.pool import BORN_LEAD, Pool, stop_borrowing
from motes.runtime.sorting import items_to_sort, sort_descending, sortable
from motes.runtime.state import EmitterState, Event, Spawner, World
from motes.runtime.tables import capacity_for, make_room, resize

NO_LIMIT = -1
_COUNT, _LEAD, _GAP = range(3)
"""The first columns of an event's log."""


class Batch(NamedTuple):
    """Births numbered from `first`, with number n at the moment `origin + n * gap` of the step.

    `series` and its number make a particle's key. A `whole` above 0 is the size of a burst.
    """

    series: int
    first: int
    size: int
    origin: float
    gap: float
    whole: int


@request
class TooManyParticles(NamedTuple):
    """Tells the host that some births would pass the limit. The step cannot go on."""

    spawner: Spawner


def spawn(world: World, emitter: EmitterState, spawner: Spawner, batch: Batch) -> Resumable[None]:
    size = min(batch.size, spawner.sites) if spawner.sites and batch.whole else batch.size
    skipped, count, stride = yield from _admit(world, emitter, spawner, size)
    birth = world.birth
    birth.series, birth.first = batch.series, batch.first + skipped
    birth.skipped, birth.stride = skipped, stride
    birth.origin, birth.gap, birth.whole = batch.origin, batch.gap, batch.whole
    yield from _add_rows(world, emitter, spawner, count)


def spawn_from_events(world: World, event: Event, start: int, stop: int) -> Resumable[None]:
    """Gives birth to the children of the events that a rule logged in those rows."""
    total = 0
    for count in event.log.bits[_COUNT, start:stop]:
        total += count
    if total:
        emitter = world.emitters[event.child]
        skipped, size, stride = yield from _admit(world, emitter, event.spawner, total)
        room = yield from items_to_sort(world.scratch, size)
        yield from make_room(world.children, size)
        _list_children(event, start, skipped, stride, room[:size])
        children, in_order = world.children, sort_descending(room)
        for n in range(size):
            children.bits[0, n], children.bits[1, n] = in_order[n].row, in_order[n].index
            children.floats[2, n] = in_order[n].key
        yield from _add_rows(world, emitter, event.spawner, size)


def _list_children(event: Event, row: int, skipped: int, stride: int, out: np.ndarray) -> None:
    """For each child: its event's row, its index in that event, and what is left of the step."""
    counts, floats, before = event.log.bits[_COUNT], event.log.floats, 0
    for n in range(len(out)):
        number, child = (skipped + n) * stride, out[n]
        while number >= before + counts[row]:
            row, before = row + 1, before + counts[row]
        child.row, child.index = row, number - before
        child.key = sortable(floats[_LEAD, row] - child.index * float(floats[_GAP, row]))


def sort_newborn(world: World, pool: Pool) -> Resumable[None]:
    """Puts the rows of several batches in the order of their moments of birth."""
    room = yield from items_to_sort(world.scratch, pool.newborn)
    first, rows = pool.count - pool.newborn, pool.rows
    for n in range(pool.newborn):
        room[n].key, room[n].row = sortable(float(rows.floats[BORN_LEAD, first + n])), first + n
    in_order = sort_descending(room)
    for column in rows.bits:
        for item in in_order:
            item.index = column[item.row]
        for n in range(pool.newborn):
            column[first + n] = in_order[n].index


def mark_rows(world: World, pool: Pool, test: Launch) -> Resumable[int]:
    """Sets `world.marks` by one of the world's tests, and counts the rows that pass."""
    yield from resize(world.marks, pool.rows.capacity, 0)
    return (yield from run_over(test, pool.rows, 0, pool.count, world.threads))


def remove_dead(world: World, pool: Pool, tolerated: int, limit: int) -> Resumable[None]:
    """Compacts away those that were dead before this step, and the oldest beyond `limit`."""
    kept = yield from mark_rows(world, pool, world.mark_needed)
    keep, row = world.marks.buffer.memory.view(np.bool_), 0
    while limit != NO_LIMIT and kept > limit:
        kept -= keep[row]
        keep[row] = False
        row += 1
    pool.steps_uncompacted = 0
    if pool.count - kept > tolerated:
        bits, ns_each = pool.rows.bits, pool.count * NS_PER_ELEMENT
        yield from parallel(compact, (bits, keep, pool.count), 0, len(bits), world.threads, ns_each)
        pool.count, pool.newborn = kept, min(pool.newborn, kept)
        pool.unmoved, pool.unruled = min(pool.unmoved, kept), min(pool.unruled, kept)


def _admit(
    world: World, emitter: EmitterState, spawner: Spawner, births: int
) -> Resumable[tuple[int, int, int]]:
    """Makes room for births. Returns how many to skip, how many to give, and their stride."""
    stride = max(1, -(-births // world.max_batch)) if world.max_batch else 1
    pool, capacity = world.pool_of(emitter), emitter.capacity
    skipped, wanted = 0, -(-births // stride)
    room = min(pool.rows.capacity, capacity) if capacity else pool.rows.capacity
    if wanted <= room - pool.count and wanted <= world.max_particles - _rows_in_use(world):
        return 0, wanted, stride
    if emitter.recycles:
        skipped, wanted = max(wanted - capacity, 0), min(wanted, capacity)
    yield from stop_borrowing(pool)
    yield from remove_dead(world, pool, 0, capacity - wanted if emitter.recycles else NO_LIMIT)
    if capacity and wanted > capacity - pool.count:
        wanted, pool.was_full = capacity - pool.count, True
    free = world.max_particles - _rows_in_use(world)
    if wanted > free:  # Other pools' dead do not count.
        free = world.max_particles
        for other in world.emitters:
            free -= yield from mark_rows(world, world.pool_of(other), world.mark_needed)
    if wanted > free:
        yield TooManyParticles(spawner)
    if pool.rows.is_tight(pool.count + wanted):
        yield from resize(pool.rows, capacity_for(pool.count + wanted), pool.count)
    return skipped, wanted, stride


def _rows_in_use(world: World) -> int:
    total = 0
    for emitter in world.emitters:
        total += world.pool_of(emitter).count
    return total


def _add_rows(world: World, emitter: EmitterState, spawner: Spawner, size: int) -> Resumable[None]:
    if size > 0:
        pool = world.pool_of(emitter)
        world.birth.row, world.birth.id = pool.count, pool.next_id
        if emitter.carrier is not None:
            emitter.carrier.frames[0] = pool.carried
        yield from run_over(spawner.launch, pool.rows, pool.count, pool.count + size, world.threads)
        pool.count += size
        pool.next_id += size
        pool.newborn += size
        pool.unmoved += size
        pool.unruled += size
        pool.batches += 1
        begin_history(world, emitter, pool, pool.count - size)
