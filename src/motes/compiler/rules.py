"""A run of rules as one kernel. It changes particles, and logs the events that emit others."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from motes.base.errors import blame
from motes.compiler.jumps import shift_to
from motes.compiler.variables import age_at, life_scope, names_read, seconds_flown
from motes.engine.pool_kernel import PoolKernel
from motes.formula.graph import Node, as_node, column, maximum, minimum, uniform
from motes.formula.hashing import GOLDEN, hash32, salt
from motes.formula.library import clamp, floor, where
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.scope import Kind, Scope
from motes.formula.vectors import column_vector, named_parts, parts_of
from motes.model.rules import Rule

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_KINDS = {"position": Kind.VECTOR, "velocity": Kind.VECTOR}
_HAIR = 1e-3
"""A birth that is due within this share of a gap of the step's end waits for the next step."""


class _Event(NamedTuple):
    """So many children: the first at that age and place, and the others a `gap` and `stride` on."""

    children: Node
    age: Node
    place: Any
    gap: Any
    stride: Any


def columns_for(rules: Sequence[Any], dimensions: int) -> list[str]:
    """What rules need kept for each particle."""
    emitting = [rule for rule in rules if isinstance(rule, Rule) and rule.emit]
    columns = [f"owed.{rule.stream}" for rule in emitting if rule.rate is not None]
    if columns or any("born" in names_read(rule.when) for rule in emitting):
        columns += [f"was.{axis}" for axis in range(dimensions)]
    return columns


class RuleRun:
    def __init__(self, pool: "Pool", rules: Sequence[Rule]) -> None:
        self._pool = pool
        self._emitting = [rule for rule in rules if rule.emit]
        program = pool.shared(rules[0].path, lambda: _Lowering(pool, rules).program())
        self.kernel = PoolKernel(pool, program)
        self._logs = {rule.path: _log_names(rule, program) for rule in self._emitting}

    def run(self, start: int, stop: int) -> None:
        """Applies the rules to those rows, and gives birth to what they emit."""
        pool = self._pool
        if self.kernel.run(start, stop):
            arrays = pool.rows.arrays  # Its own children may make the pool grow.
            for rule in self._emitting:
                log = {name: arrays[stored] for name, stored in self._logs[rule.path].items()}
                child = pool.world.pools[str(rule.emit)]
                child.nursery.adopt(pool.name, rule.path, log, start, stop)


def _log_prefix(rule: Rule) -> str:
    return f"log of {rule.stream} "


def _log_names(rule: Rule, program: Program) -> dict[str, str]:
    """For each table that a rule's children read, the scratch array that holds it."""
    prefix = _log_prefix(rule)
    stored = [name for name in program.outputs() if name.startswith(prefix)]
    return {name.removeprefix(prefix): name for name in stored}


class _Lowering:
    def __init__(self, pool: "Pool", rules: Sequence[Rule]) -> None:
        self._pool, self._rules, self._stored = pool, rules, pool.layout.stored_state()
        size, lifetime = pool.world.effect.dimensions, self._stored["lifetime"]
        self._age, self._start_age = age_at(uniform("left")), age_at(1.0)
        self._span = seconds_flown(1.0, lifetime)
        self._born = (self._start_age <= 0) & (self._age > 0)
        self._hit_age = column("hit_age") if pool.layout.keeps_hits else as_node(-1.0)
        self._hit = (self._hit_age >= 0) & (self._hit_age <= lifetime)
        self._hit_facts = {"hit_speed": 0.0, "hit_normal": self._stored["position"] * 0.0}
        if pool.layout.keeps_hits:
            facts = {
                "hit_speed": column("hit_speed"),
                "hit_normal": column_vector("hit_normal", size),
            }
            self._hit_facts = {name: where(self._hit, fact, 0.0) for name, fact in facts.items()}
        self._active = ((self._start_age < lifetime) & (self._age > 0)) | self._born | self._hit

    def program(self) -> Program:
        dying = self._active & (self._age >= self._stored["lifetime"])
        if any("dying" in names_read(rule) for rule in self._rules):
            # A first pass finds those that a rule kills, so that even earlier rules see them die.
            dying |= self._active & (self._age >= self._apply_all(dying)["lifetime"])
        state = self._apply_all(dying)
        for name, value in state.items():
            if value is not self._stored[name]:
                self._stores |= named_parts(self._pool.layout.column_of(name), value)
        return Program(self._stores, self._emits, self._sparse)

    def _apply_all(self, dying: Node) -> dict[str, Any]:
        self._stores: dict[str, Node] = {}
        self._sparse: dict[str, Node] = {}
        self._emits = as_node(False)
        state, layout = dict(self._stored), self._pool.layout
        for rule in self._rules:
            p = self._scope(layout.in_world(state), dying)
            # A carried particle's own velocity is what is set, so that is what its formula reads.
            own = self._scope(state, dying) if layout.is_carried else p
            holds = p(rule.when) & self._active
            for name, slot in rule.set.items():
                value = self._setting(own if name == "velocity" else p, name, slot)
                state[name] = where(holds, value, state[name])
            if not (kills := p(rule.kill)).equals(False):
                ended = minimum(self._age, state["lifetime"])
                state["lifetime"] = where(holds & kills, ended, state["lifetime"])
            if rule.emit:
                self._log(rule, self._scope(layout.in_world(state), dying), holds)
        return state

    def _scope(self, state: dict[str, Any], dying: Node) -> Scope:
        """Its `dt` is the time that the particle has lived in this step."""
        p = life_scope(self._pool.world.effect, state, self._age)
        return p.given(
            dt=self._span, born=self._born, dying=dying, hit=self._hit, **self._hit_facts
        )

    def _setting(self, p: Scope, name: str, slot: Any) -> Any:
        if name in self._pool.layout.attributes:
            with blame(slot.path):
                return self._pool.layout.as_attribute(name, p(slot))
        value = p(slot.part(slot.value, "", _KINDS.get(name, Kind.NUMBER)))
        return maximum(value, maximum(self._start_age, 0.0)) if name == "lifetime" else value

    def _log(self, rule: Rule, p: Scope, holds: Node) -> None:
        event = self._once(rule, p, holds) if rule.rate is None else self._steadily(rule, p, holds)
        steps_lived = uniform("step", UINT) - column("born_step", UINT)
        per_second = uniform("steps_per_second")
        child, parent = self._pool.world.pools[str(rule.emit)], self._pool.layout.as_parent()
        then = p.given(position=event.place, age=event.age)
        occasion = hash32(salt(rule.stream) + steps_lived * GOLDEN)
        facts = {
            **{name: then.variable(name.removeprefix("parent.")) for name in parent},
            "key": hash32(column("key", UINT) ^ occasion),
            "lead": clamp((self._age - event.age) * per_second),
            "gap": event.gap * per_second,
            "place": event.place,
            "stride": event.stride,
        }
        needed = child.nursery.needs_of(self._pool.name) | {"event.lead", "event.gap"}
        for name, part in parts_of({f"event.{name}": x for name, x in facts.items()}).items():
            if name in needed:
                self._sparse[_log_prefix(rule) + name] = part
        count = event.children.as_uint()
        self._stores[_log_prefix(rule) + "event.count"] = count
        self._emits |= count > 0

    def _once(self, rule: Rule, p: Scope, holds: Node) -> _Event:
        """At the moment of the event that `when` names. A fraction is the chance of one more."""
        wanted, named = p(rule.count), names_read(rule.when)
        count = floor(wanted) + (p.random(f"{rule.stream}.extra", True) < wanted - floor(wanted))
        age, place = p.age, p.position
        if "hit" in named and self._pool.layout.keeps_hits:
            age = where(self._hit, self._hit_age, age)
            place = where(self._hit, column_vector("hit_position", p.dimensions), place)
        if "born" in named:
            age = where(self._born, 0.0, age)
            place = where(self._born, column_vector("was", p.dimensions), place)
        return _Event(where(holds, count, 0.0), age, place, 0.0, place * 0.0)

    def _steadily(self, rule: Rule, p: Scope, holds: Node) -> _Event:
        """Spread along the way that the particle went. `owed` is the gaps until the next birth."""
        assert rule.rate is not None
        gaps = where(holds, maximum(p(rule.rate), 0.0) * self._span, 0.0)
        owed, was = column(f"owed.{rule.stream}"), column_vector("was", p.dimensions)
        if self._pool.watches_shifts:  # Nothing is shed along a jump.
            shift, is_jump = shift_to(p.position, self._pool.world.effect.meter)
            was = where(is_jump & ~self._born, was + shift, was)
        count = where(gaps > 0, maximum(-floor(owed + _HAIR * minimum(gaps, 1.0) - gaps), 0.0), 0.0)
        self._stores[f"owed.{rule.stream}"] = owed + count - gaps
        share, first = 1 / maximum(gaps, 1e-20), maximum(owed, 0.0)
        gap, stride = self._span * share, (p.position - was) * share
        return _Event(
            count, maximum(self._start_age, 0.0) + first * gap, was + stride * first, gap, stride
        )
