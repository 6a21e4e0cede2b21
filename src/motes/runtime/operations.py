"""The one entry point of the runtime: all that a host can ask of a world.

It is the same for every effect, and calls a plan's graphs by address. So it is compiled once.
"""

from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Resumable
from motes.runtime.bodies import pose_at
from motes.runtime.carrier import BEGIN, take_pose
from motes.runtime.clock import SNAP
from motes.runtime.schedule import count_births, give_births, halt, is_over, reset, restart
from motes.runtime.spawning import Batch, mark_rows, spawn
from motes.runtime.state import EmitterState, Spawner, World
from motes.runtime.step import enter, preview, take_step
from motes.runtime.tracks import publish_latest, sweep

STEP = 0
SWEEP_TRACKS = 1
"""From moment `x` to moment `y`. Keys before step `n` are dropped."""
PREVIEW = 2
"""The fraction `x` of the step. With an `n` of 1 it is only fit for counting."""
COUNT_ALL = 3
MARK_LIVING = 4
"""Counts and marks emitter `n`'s rows."""
IS_FINISHED = 5
"""At moment `x`."""
POSE = 6
"""Of body `n`, at `x` seconds."""
SETTLE_BIRTHS = 7
"""Makes emitter `n`'s births before the fraction `x` final, and with a `y` of 1 those at it."""
EMIT = 8
"""`y` births of the series `m` for emitter `n`, by the spawner, at the fraction `x`."""
START, STOP = 9, 10
"""Emitter `n`'s schedule, at moment `x`."""
RESET_SCHEDULES = 11
SKIP_TO = 12
"""Step `n`, leaving no particle and counting the births on the way."""


@lightly_optimized
def operate(
    world: World, operation: int, n: int, x: float, y: float, m: int, spawner: Spawner
) -> Resumable[int]:
    """Does one of the operations above. Each reads only the arguments that it names."""
    if operation in (STEP, SETTLE_BIRTHS, EMIT, START, STOP, RESET_SCHEDULES, SKIP_TO):
        world.is_previewing = False
    total = 0
    if operation == STEP:
        yield from take_step(world)
    elif operation == SWEEP_TRACKS:
        for track in world.tracks:
            yield from sweep(track, n, x, y)
    elif operation == PREVIEW:
        yield from preview(world, x, n == 1)
    elif operation == COUNT_ALL:
        for emitter in world.emitters:
            total += yield from mark_rows(world, world.pool_of(emitter), world.mark_living)
    elif operation == MARK_LIVING:
        total = yield from mark_rows(world, world.pool_of(world.emitters[n]), world.mark_living)
    elif operation == IS_FINISHED:
        total = yield from _is_finished(world, x)
    elif operation == POSE:
        yield from pose_at(world, n, x)
    elif operation == SETTLE_BIRTHS:
        enter(world, x)
        if x or y:
            yield from give_births(world, world.emitters[n], x if y else x - 2 * SNAP, False)
    elif operation == EMIT:
        yield from _emit(world, world.emitters[n], spawner, Batch(m, 0, int(y), x, 0.0, int(y)))
    elif operation == START:
        yield from restart(world, world.emitters[n], x)
    elif operation == STOP:
        halt(world, world.emitters[n], x)
    elif operation == RESET_SCHEDULES:
        for emitter in world.emitters:
            yield from reset(world, emitter, 0)
    elif operation == SKIP_TO:
        yield from _skip_to(world, n)
    return total


def _is_finished(world: World, moment: float) -> Resumable[bool]:
    """Whether no birth is scheduled, none lives, and none that died has yet to emit or report."""
    for emitter in world.emitters:
        emits = False
        for rules in emitter.rules:
            emits = emits or len(rules.events) + len(rules.reports) > 0
        has_ended = yield from is_over(world, emitter, moment)
        if not has_ended:
            return False
        test = world.mark_needed if emits else world.mark_living
        if (yield from mark_rows(world, world.pool_of(emitter), test)):
            return False
    lingers = False
    for solver in world.solvers:
        lingers |= solver.lingers
    return not lingers


def _emit(world: World, emitter: EmitterState, spawner: Spawner, batch: Batch) -> Resumable[None]:
    for track in world.tracks:
        publish_latest(track)
    if emitter.carrier is not None:  # Births that are placed by hand need the frame as it is now.
        time = (world.clock.step + batch.origin) * world.clock.dt
        yield from take_pose(
            world, emitter, time, emitter.kept.carried, emitter.carrier.frames[BEGIN]
        )
    yield from spawn(world, emitter, spawner, batch)


def _skip_to(world: World, step: int) -> Resumable[None]:
    for emitter in world.emitters:
        emitter.kept.clear()
        births = yield from count_births(world, emitter, step)
        emitter.kept.next_id += births
    world.clock.step = step
    for emitter in world.emitters:
        if emitter.carrier is not None:
            pose = yield from pose_at(world, emitter.body, step / world.clock.rate)
            emitter.kept.carried[:] = pose
