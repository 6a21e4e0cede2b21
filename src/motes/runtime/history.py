"""Keeps the ring of earlier positions from which trails are drawn."""

from motes.runtime.pool import POSITION, Pool
from motes.runtime.state import EmitterState, World


def begin_history(world: World, emitter: EmitterState, pool: Pool, start: int) -> None:
    """The rows from `start` on are newborn, and have always been at their birthplace."""
    for place in range(emitter.trail_places):
        _take_place(world, emitter, pool, place, start)


def record_history(world: World, emitter: EmitterState, pool: Pool) -> None:
    """Called at the end of a step."""
    taken = world.clock.step + 1
    if emitter.trail_places and taken % emitter.trail_every == 0:
        _take_place(world, emitter, pool, taken // emitter.trail_every % emitter.trail_places, 0)


def _take_place(world: World, emitter: EmitterState, pool: Pool, place: int, start: int) -> None:
    columns, bits, stop = emitter.columns, pool.rows.bits, pool.count
    for axis in range(world.dimensions):
        column = columns.trail + place * world.dimensions + axis
        bits[column, start:stop] = bits[POSITION + axis, start:stop]
    if columns.trail_jumps >= 0:
        bits[columns.trail_jumps + place, start:stop] = bits[columns.jump_count, start:stop]
