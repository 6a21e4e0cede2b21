"""Gets a world to any step quickly: by leaping over what cannot matter, or from a kept state."""

import math
from typing import NamedTuple

import numpy as np

from motes.compiler.births import Variant
from motes.compiler.variables import names_read, reads_parent_id
from motes.engine.pool import Counters
from motes.engine.world import World
from motes.formula.bounds import bounds_of
from motes.model.rules import Script

_KEPT_BYTES = 64 << 20
_MAX_KEYFRAMES = 16
LONGEST_WARM_UP = 600.0


class State(NamedTuple):
    """All that a world's past has left in it, apart from live input."""

    step: int
    counters: dict[str, Counters]
    rows: dict[str, np.ndarray]
    interactions: list[dict[str, np.ndarray]]

    @property
    def size(self) -> int:
        arrays = [*self.rows.values(), *(a for each in self.interactions for a in each.values())]
        return sum(array.nbytes for array in arrays)


def state_of(world: World) -> State:
    world.end_preview()
    return State(
        world.clock.step,
        {name: pool.counters() for name, pool in world.pools.items()},
        {name: pool.rows.in_use().copy() for name, pool in world.pools.items()},
        [_copied(interaction.state()) for interaction in world.interactions],
    )


def restore(world: World, state: State) -> None:
    world.end_preview()
    world.clock.step = state.step
    for name, pool in world.pools.items():
        pool.restore(state.counters[name], state.rows[name])
    for interaction, saved in zip(world.interactions, state.interactions, strict=True):
        interaction.restore(_copied(saved))


def _copied(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: np.array(array) for name, array in arrays.items()}


def longest_lives(world: World) -> dict[str, float]:
    """For each emitter, the longest that one of its particles can live with today's params."""
    known = {
        name: (cell.value, cell.value)
        for name, cell in world.uniforms.items()
        if name.startswith("param.") or name in ("dt", "duration")
    }
    if world.clock.cycle:
        known["t.step"] = (0.0, world.effect.duration)
    lives = {}
    for name, pool in world.pools.items():
        variants = [Variant(parent=parent) for parent in (None, *world.parents[name])]
        lives[name] = max(bounds_of(pool.nursery.kernel(v).lifetime, known)[1] for v in variants)
        if any(isinstance(rule, Script) or "lifetime" in rule.set for rule in pool.emitter.rules):
            lives[name] = math.inf
    return lives


def memory_of(world: World, lives: dict[str, float]) -> float:
    """The seconds after which nothing is left of a birth, even down a chain of emitters."""
    chains: dict[str, float] = {}
    for pool in world.parents_first:
        before = [chains.get(parent, math.inf) for parent in world.parents[pool.name]]
        chains[pool.name] = lives[pool.name] + max(before, default=0.0)
    return max(chains.values(), default=0.0)


def _warm_up_of_loop(world: World) -> float:
    """Endless lives are left out, and a cycle of emitters is gone round once."""
    longest = longest_lives(world).items()
    lives = {name: life if life < LONGEST_WARM_UP else 0.0 for name, life in longest}
    memory = memory_of(world, lives)
    return memory + 2 * world.clock.dt if memory < math.inf else sum(lives.values())


def _reads_a_childs_id(world: World, name: str) -> bool:
    """A leap cannot count the children that it passes over, so it changes their ids."""
    emitter, parents = world.pools[name].emitter, world.parents[name]
    is_grandchild = any(world.parents[parent] for parent in parents)
    reads_own = bool(parents) and "id" in names_read(emitter)
    return reads_own or (is_grandchild and reads_parent_id(emitter))


class Seeker:
    """Keyframes are kept only while the run is the plain one, that no live input has touched."""

    def __init__(self, world: World) -> None:
        self._world, self._blank = world, state_of(world)
        self._keyframes: list[State] = []
        self._keyframe_gap = math.ceil(world.clock.rate)
        self._is_plain, self._has_begun = True, False
        self._has_children = any(world.parents.values())
        self._is_forgetful = not world.interactions and not any(
            pool.emitter.capacity is not None or _reads_a_childs_id(world, name)
            for name, pool in world.pools.items()
        )
        self.keeps_ids = False
        """Forbids the leaps that give children other ids than a full run does."""

    def note_input(self, is_lasting: bool = False) -> None:
        """Lasting input, such as a param, holds for a replay too, so keyframes are out of date."""
        self._is_plain = not self._has_begun and is_lasting
        if is_lasting:
            self._keyframes.clear()

    def resume(self, state: State) -> None:
        restore(self._world, state)
        self._is_plain, self._has_begun = False, True

    def run_to(self, step: int, is_seek: bool = False) -> None:
        """Only a seek leaps where children's ids would differ from those of a full run."""
        world, clock = self._world, self._world.clock
        if not self._has_begun:
            self._begin()
        may_leap = self._is_forgetful and not (
            self._has_children and (self.keeps_ids or not is_seek)
        )
        if may_leap and step - clock.step > clock.rate:
            self._leap_toward(step)
        if is_seek and self._is_plain:
            self._restore_keyframe(clock.step, step)
        keeps = self._is_plain and (is_seek or bool(world.interactions))
        while clock.step < step:
            world.take_step()
            if keeps and clock.step % self._keyframe_gap == 0:
                self._keep()

    def rewind(self) -> None:
        """Goes back to before the start, without the input that was for one moment only."""
        restore(self._world, self._blank)
        self._is_plain, self._has_begun = True, False

    def _begin(self) -> None:
        """Winds the clock back, for the prewarm or for the cycles before a loop's first."""
        world, clock = self._world, self._world.clock
        self._has_begun, seconds = True, world.effect.prewarm
        for pool in world.parents_first:
            pool.schedule.reset()  # Its times may depend on params that have been set since.
        if clock.cycle:
            seconds = max(seconds, _warm_up_of_loop(world))
        first = -math.ceil(seconds * clock.rate)
        world.end_preview()
        clock.step = first - first % clock.cycle if clock.cycle else first
        self._skip_to(first)
        for pool in world.parents_first:
            pool.next_id = 0

    def _leap_toward(self, step: int) -> None:
        world, clock = self._world, self._world.clock
        world.end_preview()
        memory = memory_of(world, longest_lives(world)) * (1 + 1e-5)
        living = [
            pool.rows["lifetime"][: pool.rows.count].max(initial=0) for pool in world.parents_first
        ]
        if (memory + float(max(living, default=0))) * clock.rate + 4 < step - clock.step:
            self._skip_to(step - math.ceil(memory * clock.rate) - 2)
            world.clicked.value = 0

    def _skip_to(self, step: int) -> None:
        world = self._world
        for pool in world.parents_first:
            pool.clear()
            pool.next_id += pool.schedule.skip_to(step)
        world.clock.step = step
        for pool in world.parents_first:
            if pool.carrier is not None:
                pool.carrier.place(pool.body.matrix(step / world.clock.rate))

    def _restore_keyframe(self, after: int, until: int) -> None:
        usable = [state for state in self._keyframes if after < state.step <= until]
        if usable:
            restore(self._world, max(usable, key=lambda state: state.step))

    def _keep(self) -> None:
        world = self._world
        is_known = any(state.step == world.clock.step for state in self._keyframes)
        size = sum(pool.rows.in_use().nbytes for pool in world.parents_first)
        if is_known or size > _KEPT_BYTES // 2:
            return
        if (
            self._is_forgetful
            and not self.keeps_ids
            and memory_of(world, longest_lives(world)) < math.inf
        ):
            return
        kept = [*self._keyframes, state_of(world)]
        while len(kept) > _MAX_KEYFRAMES or sum(state.size for state in kept) > _KEPT_BYTES:
            self._keyframe_gap *= 2
            kept = [state for state in kept if state.step and state.step % self._keyframe_gap == 0]
        self._keyframes = kept
