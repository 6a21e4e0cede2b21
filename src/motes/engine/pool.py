"""One emitter's particles, and what happens to them in a step."""

from collections.abc import Callable, Hashable
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from motes.backend.compaction import compact
from motes.backend.functions.entries import bound
from motes.base import limits
from motes.base.errors import EffectError
from motes.compiler import jumps, rules
from motes.compiler.births import Birth, Variant
from motes.compiler.layout import Layout
from motes.compiler.motion import Mover, Stride
from motes.compiler.variables import age_at
from motes.engine.bodies import Body
from motes.engine.carrier import Carrier
from motes.engine.clock import Leg
from motes.engine.history import History
from motes.engine.nursery import Nursery
from motes.engine.particles import ScriptRun
from motes.engine.pool_kernel import PoolKernel
from motes.engine.schedule import Progress, Schedule
from motes.engine.sharing import shared
from motes.engine.storage import Storage
from motes.formula.graph import Node, as_node, column, uniform
from motes.formula.operations import FLOAT
from motes.formula.program import Program
from motes.model.looks import Trail
from motes.model.rules import Script

if TYPE_CHECKING:
    from motes.engine.world import World

T = TypeVar("T")

_STEPS_BETWEEN_SWEEPS = 32


@cache
def _markers() -> list[Program]:
    """They mark and count the rows that live now, and those that this step still needs."""
    lifetime, start_age = column("lifetime"), age_at(1.0)
    tests = age_at(uniform("left")) < lifetime, (start_age < lifetime) | (start_age <= 0)
    return [Program({"mark": test}, test) for test in tests]


class Counters(NamedTuple):
    """A pool's state, apart from its rows."""

    next_id: int
    newborn: int
    batches: int
    schedule: Progress
    carried: list[list[float]] | None


class Pool:
    """Rows that are still to be moved, or ruled, in this step are always the last so many.

    Pools depend on each other, so each of `plan`, `build` and `build_rules` runs on all in turn.
    """

    def __init__(self, world: "World", name: str) -> None:
        self.world, self.name = world, name
        self.emitter: Any = world.effect.emitters[name]
        self.body = Body(world, name, self.emitter, world.bodies.get(self.emitter.object))
        self.layout = Layout(self.emitter, world.effect.dimensions)
        self.is_local = self.emitter.space == "local"
        self.min_radius = 0.0
        self.next_id = self.newborn = self.unmoved = self.unruled = 0
        self.fed_by = ""
        """The last rule that gave it children."""
        self.was_full = False
        self._batches = self._steps_unswept = 0

    def plan(self) -> None:
        """Works out what its particles hold. Its parents have been planned, but for cycles."""
        emitter, effect = self.emitter, self.world.effect
        if emitter.attributes:
            self.layout.attributes = self.shared(
                "attributes", lambda: Birth(self, emitter, Variant()).attributes
            )
        self.schedule = Schedule(self.world, self.body)
        self.contacts: Any = None
        if emitter.collide:
            from motes.engine.contacts import contacts_of

            self.contacts = contacts_of(self)
        trails = [look.seconds for look in emitter.look if isinstance(look, Trail)]
        is_shifted = jumps.sets_position(emitter.rules)
        rides = self.contacts is not None and self.contacts.sticks_to_objects
        self.history = None
        if trails:
            may_jump = is_shifted or rides or self.is_local
            self.history = History(max(trails), self.world.clock, effect.dimensions, may_jump)
        sheds = any(getattr(rule, "rate", None) is not None for rule in emitter.rules)
        self.watches_shifts = (is_shifted or rides) if trails else (is_shifted and sheds)

    def build(self, more_columns: dict[str, Any]) -> None:
        """Makes its storage and its kernels for birth and motion."""
        self.rows = Storage(self.shared("columns", self._columns) | more_columns)
        self.nursery, self.mover = Nursery(self), Mover(self)
        self.carrier = Carrier(self) if self.is_local else None
        self._jumps = jumps.JumpDetector(self) if self.watches_shifts else None
        self._mark_living, self._mark_needed = (PoolKernel(self, each) for each in _markers())

    def build_rules(self) -> None:
        """Comes last, because a rule logs only what the births of its children read."""
        self.rules: list[Any] = []
        for is_script, run in groupby(self.emitter.rules, lambda rule: isinstance(rule, Script)):
            if is_script:
                self.rules += [ScriptRun(self, script) for script in run]
            else:
                self.rules.append(rules.RuleRun(self, list(run)))

    def shared(self, key: Hashable, build: Callable[[], T]) -> T:
        return shared(self.world.effect, (self.name, key), build)

    def shape_of(self, emitter: Any) -> Any:
        """What it emits from: a shape that it was given, or its object's, or its preset's."""
        is_reshaped = self.body.shape is not self.emitter.shape
        if emitter.shape != self.emitter.shape:
            return emitter.shape
        if self.body.mount is None or emitter.own_shape or is_reshaped:
            return self.body.shape
        return self.body.mount.shape

    def is_stuck(self) -> Node:
        """Graph code for whether a row is stuck to an object."""
        sticks = self.contacts is not None and self.contacts.sticks
        return column("holder") > 0 if sticks else as_node(False)

    def give_birth(self, fraction: float) -> None:
        """Delivers what is scheduled up to that fraction of the step."""
        for batch in self.schedule.due(fraction):
            self.nursery.deliver(batch)

    def begin_leg(self, leg: Leg) -> None:
        rows = self.rows
        self.unmoved = self.unruled = rows.count
        if self.carrier is not None and not self.body.is_still:
            self.carrier.begin_leg(leg)
            if self.history is not None and self.newborn:  # Their birthplaces have moved.
                self.history.begin(rows, rows.count - self.newborn, rows.count)
        if self.layout.keeps_hits:
            rows["hit_age"][: rows.count] = -1
        if "was.0" in rows:
            rows.block("was")[:, : rows.count] = rows.block("position")[:, : rows.count]

    def move(self, leg: Leg) -> None:
        self.mover.run(leg, self.rows.count - self.unmoved, self.newborn)
        self.unmoved = 0

    def apply_rules(self) -> None:
        waiting, self.unruled = self.unruled, 0
        runs = self.rules
        if self._jumps is not None:
            runs = [self._jumps.before, *runs, self._jumps.after]
        for run in runs:
            # Its own children wait behind the rows that are being ruled.
            stop = self.rows.count - self.unruled
            run.run(max(stop - waiting, 0), stop)

    def end_leg(self, leg: Leg) -> None:
        if self._batches > 1:
            self._sort_newborn()
        if not leg.is_kept:
            if self._jumps is not None and leg.end > leg.begin and "holder" in self.rows:
                self._jumps.between.run(0, self.rows.count)
            return
        self.newborn = self._batches = 0
        self._steps_unswept += 1
        if self.history is not None:
            self.history.record(self.rows)
        if self._steps_unswept > _STEPS_BETWEEN_SWEEPS:
            self._sweep(tolerated=self.rows.count // 8)

    def kick(self, begin: float, end: float) -> None:
        """Applies forces over a part of the step, for interactions that take steps of their own."""
        self.mover.run(self.world.clock.enter(begin, end), 0, self.newborn, Stride.KICK)

    def drift(self, begin: float, end: float) -> None:
        """Moves all rows straight over a part of the step, and lets them meet objects."""
        self.mover.run(self.world.clock.enter(begin, end), 0, self.newborn, Stride.DRIFT)

    def make_room(self, wanted: int, path: str) -> tuple[int, int]:
        """How many of these births to pass over, and how many then to give."""
        rows, capacity, skipped = self.rows, self.emitter.capacity, 0
        fits = rows.count + wanted <= min(rows.capacity, capacity or limits.PARTICLES)
        if fits and self.world.has_room_for(wanted):
            return 0, wanted
        recycles = capacity is not None and self.emitter.when_full == "recycle"
        if recycles:
            skipped, wanted = max(wanted - capacity, 0), min(wanted, capacity)
        self._sweep(maximum=capacity - wanted if recycles else None)
        if capacity is not None and rows.count + wanted > capacity:
            wanted, self.was_full = capacity - rows.count, True
        if not self.world.has_room_for(wanted):
            raise EffectError(
                f'would take "{self.name}" past the limit of {limits.PARTICLES:,} live particles. '
                'Emit fewer, shorten their lifetime, or set a "capacity".',
                path,
            )
        if rows.is_tight(rows.count + wanted):
            rows.grow(rows.count + wanted)
        return skipped, wanted

    def add_newborn(self, size: int) -> None:
        """Takes in the rows that a birth kernel has just written."""
        if self.history is not None:
            self.history.begin(self.rows, self.rows.count, self.rows.count + size)
        self.rows.count += size
        self.next_id += size
        self.newborn += size
        self.unmoved += size
        self.unruled += size
        self._batches += 1

    def clear(self) -> None:
        self.rows.count = self.newborn = self.unmoved = self.unruled = self._batches = 0

    def live_count(self) -> int:
        return self._mark_living.run(0, self.rows.count)

    def needed(self) -> int:
        """How many rows were alive when this step began, or have been born since."""
        return self._mark_needed.run(0, self.rows.count)

    def owes_children(self) -> bool:
        """Whether some that died since the last kept step have yet to meet a rule that emits."""
        emits = any(self.name in parents for parents in self.world.parents.values())
        return emits and self.needed() > 0

    def live_rows(self) -> np.ndarray:
        self.live_count()
        return np.flatnonzero(self.rows["mark"][: self.rows.count])

    def ages(self, rows: np.ndarray) -> np.ndarray:
        """At the end of the current leg: `age_at`, without the cost of a kernel."""
        clock, left = self.world.clock, np.float32(self.world.uniforms["left"].value)
        whole = np.uint32((clock.step + 1) % 2**32) - self.rows["born_step"].take(rows)
        steps = whole.astype(FLOAT) - left + self.rows["born_lead"].take(rows)
        return np.maximum(steps, 0) / np.float32(clock.rate)

    def ids(self, rows: np.ndarray) -> np.ndarray:
        """Only the low 32 bits are stored; the rest follow from the next id."""
        behind = np.uint32(self.next_id % 2**32) - self.rows["id"].take(rows)
        return np.uint64(self.next_id) - behind.astype(np.uint64)

    def counters(self) -> Counters:
        carried = None if self.carrier is None else self.carrier.matrix.tolist()
        return Counters(self.next_id, self.newborn, self._batches, self.schedule.progress, carried)

    def restore(self, counters: Counters, bits: np.ndarray | None) -> None:
        """Without its rows' bits, it only takes back the births since those counters."""
        if bits is None:
            self.rows.count -= self.next_id - counters.next_id
        else:
            self.rows.refill(bits)
        self.next_id, self.newborn, self._batches, self.schedule.progress, carried = counters
        if self.carrier is not None:
            self.carrier.place(carried)

    def prepare(self) -> None:
        """Compiles all that it is likely to run."""
        variants = [Variant(parent=parent) for parent in self.world.parents[self.name]]
        variants += [
            Variant(is_steered, given=given)
            for is_steered in (False, True)
            for given in ((), ("position",))
        ]
        kernels: list[PoolKernel] = [self.nursery.kernel(variant) for variant in variants]
        kernels += [run.kernel for run in self.rules if isinstance(run, rules.RuleRun)]
        kernels += [] if self.carrier is None else [self.carrier.kernel]
        kernels += [] if self._jumps is None else self._jumps.kernels
        for kernel in (*kernels, self._mark_living, self._mark_needed):
            kernel.prepare()
        self.mover.prepare()
        if self.contacts is not None:
            self.contacts.compile()
        self.body.probe(True)()

    def _columns(self) -> dict[str, Any]:
        floats = rules.columns_for(self.emitter.rules, self.world.effect.dimensions)
        floats += [] if self.history is None else self.history.columns
        floats += jumps.shift_columns(self.world.effect.dimensions) if self.watches_shifts else []
        contacts = {} if self.contacts is None else self.contacts.columns
        return self.layout.columns() | dict.fromkeys(floats, FLOAT) | contacts

    def _sweep(self, tolerated: int = 0, maximum: int | None = None) -> None:
        """Squeezes out those that were dead before this step, and the oldest beyond `maximum`."""
        rows = self.rows
        kept, keep = self._mark_needed.run(0, rows.count), rows["mark"]
        self._steps_unswept = 0
        if maximum is not None and kept > maximum:
            keep[: np.flatnonzero(keep[: rows.count])[kept - maximum - 1] + 1] = False
            kept = maximum
        if rows.count - kept > tolerated:
            bound(compact, rows.data, keep, rows.count)(0, len(rows.data))
            rows.count = kept
            self.newborn, self.unmoved, self.unruled = (
                min(n, kept) for n in (self.newborn, self.unmoved, self.unruled)
            )

    def _sort_newborn(self) -> None:
        newborn = slice(self.rows.count - self.newborn, self.rows.count)
        order = np.argsort(-self.rows["born_lead"][newborn], kind="stable")
        self.rows.data[:, newborn] = self.rows.data[:, newborn][:, order]
