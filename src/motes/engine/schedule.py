"""When an emitter gives birth: steadily, in bursts, or by the distance that it moves."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from motes.base import limits
from motes.base.errors import EffectError
from motes.compiler.births import PLACE
from motes.compiler.variables import clock_scope
from motes.engine.clock import SNAP
from motes.engine.scalars import ScalarEvaluator
from motes.formula.graph import uniform
from motes.formula.hashing import GOLDEN, hash32, name_bits
from motes.formula.operations import UINT
from motes.formula.scope import BoundField
from motes.model.description import bind
from motes.model.emitter import SHORTEST_REPEAT, Burst

if TYPE_CHECKING:
    from motes.engine.bodies import Body
    from motes.engine.world import World

_MAX_BIRTHS = 1e15
_STEADY, _SPACED, _BURST = map(name_bits, ("rate", "spacing", "burst"))


class Batch(NamedTuple):
    """Births numbered from `first`, with number n at the moment `origin + n * gap` of the step.

    `series` and its number make a particle's key. A `whole` above 0 is the size of a burst.
    """

    path: str
    series: int
    first: int
    size: int
    origin: float
    gap: float = 0.0
    whole: int = 0


class Progress(NamedTuple):
    """How far a schedule has come. Its moments count from `base`, the start of a loop's cycle."""

    base: int = 0
    start: float = 0.0
    stop: float = math.inf
    run: int = 0
    """How often it has been started by hand, so that each time looks different."""
    made: int = 0
    anchor: float = 0.0
    total: float = 0.0
    per_step: float = -1.0
    """From the moment `anchor`, at which `total` births were owed, so many more are each step.
    It is negative until the first."""
    bursts_until: float = -math.inf
    spaced: int = 0
    walked: float = 0.0
    walked_until: float = -math.inf
    is_paused: bool = False
    """Stops a loop from starting it again."""


class Schedule:
    def __init__(self, world: "World", body: "Body") -> None:
        self._world, self._body, self._clock = world, body, world.clock
        self._emitter = emitter = body.description
        self._t, self._key = world.uniforms["t.schedule"], world.uniforms["schedule.key"]
        self._rate, self._spacing = self._probe(emitter.rate), self._probe(emitter.spacing)
        self._burst = emitter.burst or self._filling()
        self._count = self._probe(self._burst.count if self._burst else None)
        self._salt = hash32(world.seed_bits ^ name_bits(body.name))
        firing = (*self._burst.at, self._burst.every) if self._burst else ()
        self._times = {
            time.path: self._probe(time)
            for time in (emitter.start, emitter.stop, *firing)
            if time and not isinstance(time.value, float)
        }
        self.reset()

    def reset(self, base: int = 0) -> None:
        """Goes back to the beginning, which for a loop is that of the cycle at `base`."""
        start, stop = self._window()
        is_warm = not self._clock.cycle and not start
        anchor = -self._world.effect.prewarm * self._clock.rate if is_warm else start
        self.progress = Progress(base, start, stop, anchor=anchor)

    def start(self, moment: float) -> None:
        """Starts it over from that moment, unless it is a steady one that is running."""
        at, now = self.progress, moment - self.progress.base
        if self._clock.cycle:
            self.progress = at._replace(is_paused=False)
        elif self._count is not None or not at.start <= now < at.stop:
            start, stop = self._window()
            self.progress = Progress(0, now, now + stop - start, at.run + 1, anchor=now)

    def stop(self, moment: float) -> None:
        if self._clock.cycle:
            self.progress = self.progress._replace(is_paused=True)
        else:
            self.progress = self.progress._replace(stop=min(self.progress.stop, moment))

    def is_over(self, moment: float) -> bool:
        """Whether no birth can follow."""
        at = self.progress
        flows = self._spacing is not None or (
            self._rate is not None and (bool(self._rate.inputs) or self._rate()[0] > 0)
        )
        if self._clock.cycle:
            return at.is_paused or not (flows or self._count)
        if max(moment, at.start) >= at.stop - SNAP:
            return True
        return not flows and next(self._firings(at.bursts_until, at.stop - SNAP), None) is None

    def due(self, fraction: float) -> list[Batch]:
        """The births not yet given, up to that fraction of the step. The step's end is left out."""
        clock, at = self._clock, self.progress
        if clock.cycle and at.base != clock.cycle_start:
            self.reset(clock.cycle_start)
            self.progress = at = self.progress._replace(is_paused=at.is_paused)
        step = clock.step - at.base
        until = min(step + 1 - SNAP, step + fraction + SNAP, at.stop - SNAP)
        batches: list[Batch] = []
        if self._rate is not None:
            batches += self._steady(step, until)
        if self._count is not None and until > at.bursts_until:
            batches += self._bursts(until)
        if self._spacing is not None and until > at.start:
            batches += self._spaced(step, min(step + fraction, at.stop))
        return [] if at.is_paused else batches

    def skip_to(self, step: int) -> int:
        """Passes over all steps before that one, and returns how many births they held."""
        clock, here, total = self._clock, self._clock.step, 0
        while clock.step < step:
            is_cycle_start = clock.cycle and clock.step == clock.cycle_start
            cycles = max((step - clock.step) // clock.cycle, 1) if is_cycle_start else 1
            end = min(step, clock.cycle_start + clock.cycle) if clock.cycle else step
            total += self._count_until(end) * cycles
            clock.step = end + (cycles - 1) * clock.cycle
        clock.step = here
        return total

    def _count_until(self, end: int) -> int:
        """Winds the clock on through the steps before `end`, which lie within one cycle."""
        steps: Sequence[int] = range(self._clock.step, end)
        if self._spacing is None and (self._rate is None or self._rate.is_steady):
            # The first step fixes the rate, from which the last one then counts all the rest.
            steps = sorted({steps[0], steps[-1]})
        births = 0
        for step in steps:
            self._clock.step = step
            births += sum(batch.size for batch in self.due(1))
        return births

    def _filling(self) -> Any:
        """A shape that is to be filled, and is told no more, is filled once."""
        emitter, is_fed = self._emitter, bool(self._world.parents[self._body.name])
        is_due = emitter.region == "fill" and not (emitter.rate or emitter.spacing or is_fed)
        return bind(Burst(limits.PARTICLES), f"{emitter.path}.region") if is_due else None

    def _probe(self, slot: BoundField | None) -> ScalarEvaluator | None:
        if slot is None:
            return None
        t, key = uniform("t.schedule", grows=True), uniform("schedule.key", UINT)
        node = clock_scope(self._world.effect, PLACE, t, key)(slot)
        if node.is_known and node.value < 0:
            raise EffectError(f"must not be negative, but is {node.value:g}.", slot.path)
        return ScalarEvaluator([node], self._world.uniforms, self._world.backend)

    def _value(self, probe: ScalarEvaluator, moment: float, key: int) -> float:
        self._t.value, self._key.value = moment / self._clock.rate, key
        value = probe()[0]
        return min(value, _MAX_BIRTHS) if value > 0 else 0.0

    def _steps(self, time: BoundField) -> float:
        """A time in steps. A random one is drawn once for the emitter."""
        probe = self._times.get(time.path)
        return (self._value(probe, 0, self._salt) if probe else time.value) * self._clock.rate

    def _window(self) -> tuple[float, float]:
        stop = self._steps(self._emitter.stop) if self._emitter.stop else math.inf
        return self._steps(self._emitter.start), min(stop, self._clock.cycle or math.inf)

    def _series(self, kind: int) -> int:
        return (self._salt + kind + self.progress.run * GOLDEN) & 0xFFFFFFFF

    def _steady(self, step: int, until: float) -> list[Batch]:
        assert self._rate is not None
        at = self.progress
        if until <= at.anchor:
            return []
        if self._rate.inputs or at.per_step < 0:
            at = self._follow_rate(self._rate, step)
        per_step = at.per_step
        made = math.ceil(at.total + (until - at.anchor) * per_step)
        if made <= at.made or not per_step:
            return []
        self.progress = at._replace(made=made)
        origin = at.anchor - at.total / per_step - step
        path, series = self._emitter.rate.path, self._series(_STEADY)
        return [Batch(path, series, at.made, made - at.made, origin, 1 / per_step)]

    def _follow_rate(self, rate: ScalarEvaluator, step: int) -> Progress:
        """Samples the rate for this step, and moves the anchor up if it has changed."""
        at = self.progress
        # A rate that only params change counts from its start, even if steps were leapt over.
        is_first = rate.is_steady and at.per_step < 0
        begin = at.anchor if is_first else min(max(step, at.anchor), at.stop)
        middle = (begin + min(step + 1, at.stop)) / 2
        per_step = self._value(rate, middle, self._salt) / self._clock.rate
        if self._clock.cycle and per_step and rate.is_steady:
            window = at.stop - at.start
            per_step = max(1, round(per_step * window)) / window
        if per_step != at.per_step:
            total = at.total + (begin - at.anchor) * max(at.per_step, 0)
            self.progress = at._replace(anchor=begin, total=total, per_step=per_step)
        return self.progress

    def _firings(self, after: float, until: float) -> Iterator[tuple[float, int]]:
        """The moments of bursts in that span, each with a number of its own."""
        burst, start, rate = self._burst, self.progress.start, self._clock.rate
        for n, time in enumerate(burst.at if burst else ()):
            first = start + self._steps(time)
            if burst.every is None:
                yield from [(first, n)] if after < first <= until else []
                continue
            gap = max(self._steps(burst.every), SHORTEST_REPEAT * rate)
            repeat = math.floor(max(after - first, 0) / gap)
            while (moment := first + repeat * gap) <= until:
                if moment > after:
                    yield moment, n + repeat * len(burst.at)
                repeat += 1

    def _bursts(self, until: float) -> list[Batch]:
        assert self._count is not None
        at, batches = self.progress, []
        for moment, number in sorted(self._firings(at.bursts_until, until)):
            series = hash32((self._series(_BURST) + number) & 0xFFFFFFFF)
            size = math.floor(self._value(self._count, moment, series) + 0.5)
            origin = moment - (self._clock.step - at.base)
            batches.append(Batch(self._burst.path, series, 0, size, origin, 0.0, size))
        if batches:
            self.progress = at._replace(bursts_until=until)
        return batches

    def _spaced(self, step: int, end: float) -> list[Batch]:
        assert self._spacing is not None
        at, clock = self.progress, self._clock
        begin = max(step, at.start, at.walked_until)
        spacing = self._value(self._spacing, (begin + end) / 2, self._salt)
        if end <= begin or not spacing:
            return []
        poses = [self._body.matrix((at.base + moment) / clock.rate) for moment in (begin, end)]
        strides = math.dist(*(pose[:, -1] for pose in poses)) / spacing
        if not 0 < strides < math.inf:
            return []
        walked = at.walked + min(strides, _MAX_BIRTHS)
        made = max(at.spaced, math.ceil(walked - SNAP))
        self.progress = at._replace(spaced=made, walked=walked, walked_until=end)
        gap = (end - begin) / strides
        origin, series = begin - step - at.walked * gap, self._series(_SPACED)
        return [Batch(self._emitter.spacing.path, series, at.spaced, made - at.spaced, origin, gap)]
