"""Moves a pool's particles through an interval, and hands them to its contacts."""

from motes.backend.functions.requests import Resumable, load, resume
from motes.runtime.launch import run_over
from motes.runtime.state import EmitterState, World
from motes.runtime.tables import resize


def move(world: World, emitter: EmitterState) -> Resumable[None]:
    """Moves the rows that have not yet moved in this interval."""
    pool = world.pool_of(emitter)
    start, old = pool.count - pool.unmoved, pool.count - pool.newborn
    if pool.unmoved:
        yield from _prepare_contacts(world, emitter)
        if emitter.lean is not None and start < old:
            yield from run_over(emitter.lean, pool.rows, start, old, world.threads)
            start = old
        yield from run_over(emitter.exact, pool.rows, start, pool.count, world.threads)
        pool.unmoved = 0


def kick(world: World, emitter: EmitterState) -> Resumable[None]:
    """Applies forces over the interval, for a solver that takes sub-steps."""
    assert emitter.kick is not None
    yield from run_over(emitter.kick, emitter.kept.rows, 0, emitter.kept.count, world.threads)


def drift(world: World, emitter: EmitterState) -> Resumable[None]:
    """Moves all rows straight over the interval, and lets them meet objects."""
    assert emitter.drift is not None
    if emitter.kept.count:
        yield from _prepare_contacts(world, emitter)
        yield from run_over(emitter.drift, emitter.kept.rows, 0, emitter.kept.count, world.threads)


def _prepare_contacts(world: World, emitter: EmitterState) -> Resumable[None]:
    contacts = emitter.contacts
    if contacts is not None:
        contacts.is_previewing = world.is_previewing
        yield from resize(contacts.log, world.pool_of(emitter).rows.capacity, 0)
        yield from load(contacts.prepare)
        yield from resume(contacts.prepare, world, contacts)
