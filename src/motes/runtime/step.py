"""The step, and the partial step that shows a frame between two."""

from typing import NamedTuple

from motes.backend.functions.requests import Resumable, load, request, resume
from motes.runtime.history import record_history
from motes.runtime.launch import run_over
from motes.runtime.motion import move
from motes.runtime.pool import POSITION, borrow, stop_borrowing
from motes.runtime.schedule import give_births
from motes.runtime.spawning import NO_LIMIT, remove_dead, sort_newborn, spawn_from_events
from motes.runtime.state import EmitterState, World
from motes.runtime.tables import resize
from motes.runtime.tracks import publish

MAX_GENERATIONS = 100
"""In one step. A chain of births that is longer has no end."""
_STEPS_BETWEEN_COMPACTIONS = 32


@request
class RunScript(NamedTuple):
    """Asks for the script that is one of an emitter's passes of rules to be run."""

    emitter: int
    rule_pass: int


@request
class CollectReports(NamedTuple):
    """Tells the host that a pass of rules may have logged reports in those rows."""

    emitter: int
    rule_pass: int
    start: int
    stop: int


@request
class EndlessChain(NamedTuple):
    """Tells the host that an emitter is fed without end. The step cannot go on."""

    emitter: int


def take_step(world: World) -> Resumable[None]:
    enter(world, 1.0)
    for emitter in world.emitters:
        yield from give_births(world, emitter, 1.0, False)
        yield from _begin_interval(world, emitter)
    yield from _solve(world)
    # In a cycle of emitters, some are born after their pool has had its turn.
    generations, waiting = 0, 0
    while waiting < len(world.emitters):
        if generations > MAX_GENERATIONS:
            yield EndlessChain(waiting)
        for index in range(len(world.emitters)):
            if not generations or world.emitters[index].kept.unruled:
                yield from move(world, world.emitters[index])
                yield from _apply_rules(world, index)
        generations, waiting = generations + 1, _first_unruled(world)
    for emitter in world.emitters:
        yield from _end_step(world, emitter)
    world.clock.step += 1


def preview(world: World, fraction: float, only_counts: bool) -> Resumable[None]:
    """Shows a moment of the next step in the frames' pools: births, motion and contacts, no rules.

    If they are only to be counted, just the particles that a contact can kill are moved.
    """
    world.is_previewing = True
    enter(world, fraction)
    for emitter in world.emitters:
        borrow(emitter.frame, emitter.kept)
    for emitter in world.emitters:
        pool, is_local = emitter.frame, emitter.carrier is not None
        is_placed = emitter.can_kill or not only_counts
        if is_placed and (fraction or is_local or pool.newborn):
            yield from stop_borrowing(pool)
        yield from give_births(world, emitter, fraction, False)
        if is_placed and not pool.is_borrowing:
            yield from _begin_interval(world, emitter)
        if is_placed and fraction:
            yield from move(world, emitter)
        if is_placed and pool.batches > 1:
            yield from sort_newborn(world, pool)
        if is_placed and fraction and emitter.after_preview is not None:
            yield from run_over(emitter.after_preview, pool.rows, 0, pool.count, world.threads)


def enter(world: World, fraction: float) -> None:
    """Begins the interval from the start of the step to that fraction of it."""
    clock = world.clock
    for track in world.tracks:
        publish(track, track.in_step, float(clock.step), clock.step + fraction, clock.dt)
    clock.enter(0.0, fraction)


def _begin_interval(world: World, emitter: EmitterState) -> Resumable[None]:
    pool, columns = world.pool_of(emitter), emitter.columns
    pool.unmoved = pool.unruled = pool.count
    if emitter.carrier is not None and not world.bodies[emitter.body].is_still:
        yield from load(emitter.carrier.follow)
        yield from resume(emitter.carrier.follow, world, emitter)
    rows, count = pool.rows, pool.count
    if columns.hit_age >= 0:
        rows.floats[columns.hit_age, :count] = -1.0
    for axis in range(world.dimensions if columns.was >= 0 else 0):
        rows.bits[columns.was + axis, :count] = rows.bits[POSITION + axis, :count]


def _solve(world: World) -> Resumable[None]:
    """Runs the forces between particles. Those that take sub-steps come last."""
    for is_moving in range(2):
        for solver in world.solvers:
            code = solver.move if is_moving else solver.before_motion
            if code is not None:
                yield from load(code)
                yield from resume(code, world, solver)
    world.clock.enter(0.0, 1.0)


def _apply_rules(world: World, index: int) -> Resumable[None]:
    emitter = world.emitters[index]
    pool = emitter.kept
    waiting, pool.unruled = pool.unruled, 0
    for number in range(len(emitter.rules)):
        rules, stop = emitter.rules[number], pool.count - pool.unruled
        start = max(stop - waiting, 0)  # Its own children wait behind the rows that are ruled.
        if rules.launch is None:
            if not start:
                yield RunScript(index, number)
            continue
        for event in rules.events:
            yield from resize(event.log, pool.rows.capacity, 0)
        for log in rules.reports:
            yield from resize(log, pool.rows.capacity, 0)
        has_events = yield from run_over(rules.launch, pool.rows, start, stop, world.threads)
        if has_events:
            if len(rules.reports):
                yield CollectReports(index, number, start, stop)
            for event in rules.events:
                yield from spawn_from_events(world, event, start, stop)


def _first_unruled(world: World) -> int:
    index = 0
    while index < len(world.emitters) and not world.emitters[index].kept.unruled:
        index += 1
    return index


def _end_step(world: World, emitter: EmitterState) -> Resumable[None]:
    pool = emitter.kept
    if pool.batches > 1:
        yield from sort_newborn(world, pool)
    pool.newborn = pool.batches = 0
    record_history(world, emitter, pool)
    pool.steps_uncompacted += 1
    if pool.steps_uncompacted > _STEPS_BETWEEN_COMPACTIONS:
        yield from remove_dead(world, pool, pool.count // 8, NO_LIMIT)
