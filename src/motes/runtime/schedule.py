"""When an emitter gives birth: steadily, in bursts, or by the distance that it moves."""

import math

import numpy as np

from motes.backend.functions.requests import Breathe, Resumable
from motes.base.limits import SHORTEST_REPEAT
from motes.formula.hashing import GOLDEN, hash32, name_bits
from motes.runtime.bodies import pose_at
from motes.runtime.clock import SNAP
from motes.runtime.launch import Scalars, evaluate
from motes.runtime.pool import Progress
from motes.runtime.spawning import Batch, spawn
from motes.runtime.state import EmitterState, Schedule, World

MAX_BIRTHS = 1e15
_START, _STOP, _EVERY, _FIRST_BURST = range(4)
_RATE, _BURST, _SPACING = range(3)
_SALTS = tuple(map(name_bits, ("rate", "burst", "spacing")))
_NO_BIRTHS = Batch(0, 0, 0, 0.0, 0.0, 0)
_WORD = 0xFFFFFFFF
_LAST = 2**63 - 1
"""A number that comes after every firing of the same moment."""
_LONG_WORK = 0xFFFFF
"""After so many rounds of a loop that may have no end in sight, the host can stop it."""


def give_births(
    world: World, emitter: EmitterState, fraction: float, only_counts: bool
) -> Resumable[int]:
    """Spawns what is due up to that fraction of the step, and counts it. The end is left out."""
    clock, schedule, at = world.clock, emitter.schedule, world.pool_of(emitter).progress
    if at.base != clock.cycle_start:
        is_paused = at.is_paused
        yield from reset(world, emitter, clock.cycle_start)
        at.is_paused = is_paused
    step, total, batch = clock.step - at.base, 0, _NO_BIRTHS
    until = min(step + 1 - SNAP, step + fraction + SNAP, at.stop - SNAP)
    if schedule.rate is not None and until > at.anchor:
        batch = yield from _steady(world, schedule, at, until)
        total += yield from _deliver(world, emitter, _RATE, batch, only_counts)
    if schedule.burst is not None and until > at.bursts_until:
        times = yield from _sample(world, schedule.times, 0.0, schedule.salt)
        moment, number = _next_firing(world, schedule, at, times, at.bursts_until, _LAST)
        while moment <= until:
            series = hash32((_series(schedule, at, _BURST) + number) & _WORD)
            count = yield from _sample(world, schedule.burst, moment, series)
            size, at.bursts_until = math.floor(count[0] + 0.5), until
            batch = Batch(series, 0, size, moment - step, 0.0, size)
            total += yield from _deliver(world, emitter, _BURST, batch, only_counts)
            if number & _LONG_WORK == _LONG_WORK:
                yield Breathe()
            moment, number = _next_firing(world, schedule, at, times, moment, number)
    if schedule.spacing is not None and until > at.start:
        batch = yield from _spaced(world, emitter, at, min(step + fraction, at.stop))
        total += yield from _deliver(world, emitter, _SPACING, batch, only_counts)
    return total


def reset(world: World, emitter: EmitterState, base: int) -> Resumable[None]:
    """Goes back to the beginning, which for a loop is that of the cycle at `base`."""
    start, stop = yield from _window(world, emitter.schedule)
    anchor = -world.prewarm * world.clock.rate if not world.clock.cycle and not start else start
    _begin_run(world.pool_of(emitter).progress, base, start, stop, anchor, 0)


def restart(world: World, emitter: EmitterState, moment: float) -> Resumable[None]:
    """Starts it over from that moment, unless it is a steady one that is running."""
    at = emitter.kept.progress
    if world.clock.cycle:
        at.is_paused = False
    elif emitter.schedule.burst is not None or not at.start <= moment < at.stop:
        start, stop = yield from _window(world, emitter.schedule)
        _begin_run(at, 0, moment, moment + stop - start, moment, at.run + 1)


def halt(world: World, emitter: EmitterState, moment: float) -> None:
    at = emitter.kept.progress
    if world.clock.cycle:
        at.is_paused = True
    else:
        at.stop = min(at.stop, moment)


def is_over(world: World, emitter: EmitterState, moment: float) -> Resumable[bool]:
    """Whether no scheduled birth can follow."""
    schedule, at = emitter.schedule, world.pool_of(emitter).progress
    flows = schedule.spacing is not None or (
        schedule.rate is not None
        and (schedule.rate.launch is not None or schedule.rate.values[0] > 0)
    )
    if world.clock.cycle:
        return at.is_paused or not (flows or schedule.burst is not None)
    times = yield from _sample(world, schedule.times, 0.0, schedule.salt)
    firing, _ = _next_firing(world, schedule, at, times, at.bursts_until, _LAST)
    fires = firing <= at.stop - SNAP and firing < math.inf
    return max(moment, at.start) >= at.stop - SNAP or not (flows or fires)


def count_births(world: World, emitter: EmitterState, stop: int) -> Resumable[int]:
    """Passes over all steps before that one, and returns how many births they held."""
    clock, schedule = world.clock, emitter.schedule
    here, total = clock.step, 0
    # The first step fixes a steady rate, from which the last one then counts all the rest.
    is_steady = schedule.spacing is None and schedule.is_rate_steady
    while clock.step < stop:
        is_cycle_start = clock.cycle and clock.step == clock.cycle_start
        cycles = max((stop - clock.step) // clock.cycle, 1) if is_cycle_start else 1
        end = min(stop, clock.cycle_start + clock.cycle) if clock.cycle else stop
        while clock.step < end:
            births = yield from give_births(world, emitter, 1.0, True)
            total += births * cycles
            clock.step = max(clock.step + 1, end - 1) if is_steady else clock.step + 1
            if clock.step & _LONG_WORK == _LONG_WORK:
                yield Breathe()
        clock.step = end + (cycles - 1) * clock.cycle
    clock.step = here
    return total


def _deliver(
    world: World, emitter: EmitterState, kind: int, batch: Batch, only_counts: bool
) -> Resumable[int]:
    if world.pool_of(emitter).progress.is_paused:
        return 0
    if batch.size > 0 and not only_counts:
        yield from spawn(world, emitter, emitter.schedule.spawners[kind], batch)
    return batch.size


def _begin_run(at: Progress, base: int, start: float, stop: float, anchor: float, run: int) -> None:
    at.base, at.start, at.stop, at.anchor, at.run = base, start, stop, anchor, run
    at.made = at.spaced = 0
    at.total = at.walked = 0.0
    at.bursts_until = at.walked_until = -math.inf
    at.per_step, at.is_paused = -1.0, False


def _sample(world: World, formulas: Scalars, moment: float, key: int) -> Resumable[np.ndarray]:
    world.schedule.t, world.schedule.key = moment / world.clock.rate, key
    return (yield from evaluate(formulas))


def _window(world: World, schedule: Schedule) -> Resumable[tuple[float, float]]:
    """The moments of its start and stop. A random time is drawn once for the emitter."""
    times = yield from _sample(world, schedule.times, 0.0, schedule.salt)
    clock, stop = world.clock, times[_STOP] * world.clock.rate
    return times[_START] * clock.rate, min(stop, clock.cycle) if clock.cycle else stop


def _series(schedule: Schedule, at: Progress, kind: int) -> int:
    return (schedule.salt + _SALTS[kind] + at.run * GOLDEN) & _WORD


def _steady(world: World, schedule: Schedule, at: Progress, until: float) -> Resumable[Batch]:
    """Samples the rate for this step, and moves the anchor up if it has changed."""
    assert schedule.rate is not None
    clock, step = world.clock, world.clock.step - at.base
    if schedule.rate.launch is not None or at.per_step < 0:
        # A rate that only params change counts from its start, even if steps were leapt over.
        is_first = schedule.is_rate_steady and at.per_step < 0
        begin = at.anchor if is_first else min(max(step, at.anchor), at.stop)
        middle = (begin + min(step + 1, at.stop)) / 2
        rate = yield from _sample(world, schedule.rate, middle, schedule.salt)
        per_step = rate[0] / clock.rate
        if clock.cycle and per_step and schedule.is_rate_steady:
            window = at.stop - at.start
            per_step = max(1, round(per_step * window)) / window
        if per_step != at.per_step:
            at.total += (begin - at.anchor) * max(at.per_step, 0)
            at.anchor, at.per_step = begin, per_step
    first, made = at.made, math.ceil(at.total + (until - at.anchor) * at.per_step)
    if made <= first or not at.per_step:
        return _NO_BIRTHS
    at.made, origin = made, at.anchor - at.total / at.per_step - step
    return Batch(_series(schedule, at, _RATE), first, made - first, origin, 1 / at.per_step, 0)


def _next_firing(
    world: World, schedule: Schedule, at: Progress, times: np.ndarray, moment: float, number: int
) -> tuple[float, int]:
    """The moment and number of the firing that follows that one. With none, it is infinite."""
    rate, bursts, soonest, its_number = world.clock.rate, times[_FIRST_BURST:], math.inf, 0
    gap = max(times[_EVERY] * rate, SHORTEST_REPEAT * rate)
    for n in range(len(bursts)):
        first = at.start + bursts[n] * rate
        repeat = math.floor(max(moment - first, 0) / gap) if schedule.repeats else 0
        while True:
            when, which = first + repeat * gap, n + repeat * len(bursts)
            if when > moment or (when == moment and which > number):
                if when < soonest or (when == soonest and which < its_number):
                    soonest, its_number = when, which
                break
            if not (schedule.repeats and when < math.inf):
                break
            repeat += 1
    return soonest, its_number


def _spaced(world: World, emitter: EmitterState, at: Progress, end: float) -> Resumable[Batch]:
    clock, schedule, step = world.clock, emitter.schedule, world.clock.step - at.base
    assert schedule.spacing is not None
    begin = max(step, at.start, at.walked_until)
    spacing = yield from _sample(world, schedule.spacing, (begin + end) / 2, schedule.salt)
    if end <= begin or not spacing[0]:
        return _NO_BIRTHS
    pose = yield from pose_at(world, emitter.body, (at.base + begin) / clock.rate)
    x, y, z = pose[3], pose[7], pose[11]
    yield from pose_at(world, emitter.body, (at.base + end) / clock.rate)
    x, y, z = x - pose[3], y - pose[7], z - pose[11]
    strides = math.sqrt(x * x + y * y + z * z) / spacing[0]
    if not 0 < strides < math.inf:
        return _NO_BIRTHS
    first, gap = at.spaced, (end - begin) / strides
    origin = begin - step - at.walked * gap
    at.walked, at.walked_until = at.walked + min(strides, MAX_BIRTHS), end
    at.spaced = max(first, math.ceil(at.walked - SNAP))
    return Batch(_series(schedule, at, _SPACING), first, at.spaced - first, origin, gap, 0)
