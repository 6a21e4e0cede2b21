"""Gets an instance to any step quickly: by leaping over what cannot matter, or from a keyframe."""

import math
from collections.abc import Mapping

from motes.compiler.compiler import Compiler
from motes.compiler.variables import names_read, reads_parent_id
from motes.engine.instance import Instance
from motes.engine.sharing import shared
from motes.formula.bounds import Interval, bounds_of
from motes.model.rules import Script
from motes.runtime.host import Snapshot

_KEPT_BYTES = 64 << 20
_MAX_KEYFRAMES = 16
LONGEST_WARM_UP = 600.0


def longest_lives(
    instance: Instance, params: Mapping[str, Interval] | None = None
) -> dict[str, float]:
    """For each emitter, the longest that one of its particles can live.

    Params have today's values, but for the uniforms in `params`, which are anywhere in a range.
    """
    plan, uniforms = instance.runtime.plan, instance.runtime.linker.lasting
    known = {name: (uniforms[name],) * 2 for name in (*plan.params, "dt", "duration")}
    known |= params or {}
    if plan.timing.cycle:
        known["t_start"] = (0.0, plan.timing.duration)
    lives = {}
    for n, emitter in enumerate(plan.emitters):
        births = [event.birth for event in plan.events_feeding(n)]
        lives[emitter.name] = max(bounds_of(x.lifetime, known)[1] for x in (emitter.birth, *births))
        rules = instance.effect.emitters[emitter.name].rules
        if any(isinstance(rule, Script) or "lifetime" in rule.set for rule in rules):
            lives[emitter.name] = math.inf
    return lives


def memory_of(compiler: Compiler, lives: dict[str, float]) -> float:
    """The seconds after which nothing is left of a birth, even down a chain of emitters."""
    chains: dict[str, float] = {}
    for name in compiler.order:
        before = [chains.get(parent, math.inf) for parent in compiler.parents[name]]
        chains[name] = lives[name] + max(before, default=0.0)
    return max(chains.values(), default=0.0)


def warm_up_of_loop(instance: Instance, longest: dict[str, float]) -> float:
    """The seconds by which a loop starts early.

    Endless lives are left out, and a cycle of emitters is gone round once.
    """
    lives = {name: life if life < LONGEST_WARM_UP else 0.0 for name, life in longest.items()}
    memory = memory_of(instance.compiler, lives)
    return memory + 2 * instance.runtime.clock.dt if memory < math.inf else sum(lives.values())


def _needs_whole_past(compiler: Compiler) -> bool:
    """Whether the present depends on particles that are gone.

    It does where a pool can be full. And a leap cannot count the children that it passes over, so
    it does where a formula reads a child's id.
    """
    for name, parents in compiler.parents.items():
        emitter = compiler.effect.emitters[name]
        is_grandchild = any(compiler.parents[parent] for parent in parents)
        reads_own = bool(parents) and "id" in names_read(emitter)
        if emitter.capacity or reads_own or (is_grandchild and reads_parent_id(emitter)):
            return True
    return False


def leaps_allowed(instance: Instance, is_seek: bool) -> bool:
    """Only a seek may pass over events, and give children other ids than a full run does."""
    compiler, plan = instance.compiler, instance.runtime.plan
    if plan.solvers or (not is_seek and (plan.reports or any(compiler.parents.values()))):
        return False
    return not shared(compiler.effect, _needs_whole_past, lambda: _needs_whole_past(compiler))


class Seeker:
    """Runs an instance to a step. It keeps keyframes only of a run that no input has touched."""

    def __init__(self, instance: Instance) -> None:
        self._instance, self._runtime = instance, instance.runtime
        self._clock = instance.runtime.clock
        self._rate = self._clock.rate
        self._blank = self._runtime.snapshot()
        self._keyframes: list[Snapshot] = []
        self._keyframe_gap = math.ceil(self._clock.rate)
        self._is_replayable, self._has_begun = True, False
        self._has_solvers = bool(self._runtime.plan.solvers)
        self.keeps_ids = False
        """Forbids the leaps that give children other ids than a full run does."""

    def note_input(self, is_lasting: bool = False) -> None:
        """Lasting input, such as a param, holds for a replay too, so keyframes are out of date."""
        self._is_replayable = not self._has_begun and is_lasting
        if is_lasting:
            self.forget_keyframes()

    def forget_keyframes(self) -> None:
        self._keyframes.clear()

    def resume(self, snapshot: Snapshot) -> None:
        self._runtime.restore(snapshot)
        self._is_replayable, self._has_begun = False, True

    def is_at(self, step: int) -> bool:
        """Whether `run_to` would have nothing to do."""
        return self._has_begun and self._clock.step == step

    def run_to(self, step: int, is_seek: bool = False) -> None:
        clock = self._clock
        if not self._has_begun:
            self._begin()
        if step - clock.step > self._rate and self._may_leap(is_seek):
            self._leap_toward(step)
        if is_seek and self._is_replayable:
            self._restore_keyframe(clock.step, step)
        keeps = self._is_replayable and (is_seek or self._has_solvers)
        while clock.step < step:
            self._instance.step()
            if keeps and clock.step % self._keyframe_gap == 0:
                self._keep()

    def rewind(self) -> None:
        """Goes back to before the start, without the input that was for one moment only."""
        self._runtime.restore(self._blank)
        self._is_replayable, self._has_begun = True, False

    def _may_leap(self, is_seek: bool) -> bool:
        return leaps_allowed(self._instance, is_seek and not self.keeps_ids)

    def _memory(self) -> float:
        return memory_of(self._instance.compiler, longest_lives(self._instance))

    def _begin(self) -> None:
        """Winds the clock back, for the prewarm or for the cycles before a loop's first."""
        runtime, clock, seconds = self._runtime, self._clock, self._runtime.plan.timing.prewarm
        self._has_begun = True
        runtime.reset_schedules()  # Their times may depend on params that have been set since.
        if clock.cycle:
            seconds = max(seconds, warm_up_of_loop(self._instance, longest_lives(self._instance)))
        first = -math.ceil(seconds * clock.rate)
        clock.step = first - first % clock.cycle if clock.cycle else first
        runtime.skip_to(first)
        for pool in runtime.kept_pools():
            pool.next_id = 0

    def _leap_toward(self, step: int) -> None:
        runtime, clock, memory = self._runtime, self._clock, self._memory() * (1 + 1e-5)
        living = [
            pool.rows.floats[emitter.columns.lifetime, : pool.count].max(initial=0)
            for pool, emitter in zip(runtime.kept_pools(), runtime.world.emitters, strict=True)
        ]
        if (memory + float(max(living, default=0))) * clock.rate + 4 < step - clock.step:
            runtime.skip_to(step - math.ceil(memory * clock.rate) - 2)
            self._instance.set_clicked(False)

    def _restore_keyframe(self, after: int, until: int) -> None:
        usable = [state for state in self._keyframes if after < state.step <= until]
        if usable:
            self._runtime.restore(max(usable, key=lambda state: state.step))

    def _keep(self) -> None:
        is_known = any(state.step == self._clock.step for state in self._keyframes)
        size = sum(4 * pool.rows.columns * pool.count for pool in self._runtime.kept_pools())
        if (
            is_known
            or size > _KEPT_BYTES // 2
            or (self._may_leap(True) and self._memory() < math.inf)
        ):
            return
        kept = [*self._keyframes, self._runtime.snapshot()]
        while len(kept) > _MAX_KEYFRAMES or sum(state.size for state in kept) > _KEPT_BYTES:
            self._keyframe_gap *= 2
            kept = [state for state in kept if state.step and state.step % self._keyframe_gap == 0]
        self._keyframes = kept
