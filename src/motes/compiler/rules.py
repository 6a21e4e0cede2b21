"""A run of rules as one graph. It changes particles, and logs what emits or is reported."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from motes.base.errors import blame
from motes.compiler.jumps import shift_to
from motes.compiler.layout import Layout
from motes.compiler.variables import age_at, life_scope, names_read, seconds_flown
from motes.formula.graph import Node, Operand, as_node, column, maximum, minimum, uniform
from motes.formula.hashing import GOLDEN, hash32, salt
from motes.formula.library import clamp, floor, where
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.scope import BoundField, Kind, Scope, bound
from motes.formula.vectors import Value, Vec, column_vector, named_parts, parts_of
from motes.model.rules import Rule

_KINDS = {"position": Kind.VECTOR, "velocity": Kind.VECTOR}
_HAIR = 1e-3
"""A birth that is due within this share of a gap of the step's end waits for the next step."""


class _Emission(NamedTuple):
    """A rule's children: the first at `age` and `place`, each next a `gap` and `stride` on."""

    children: Node
    age: Node
    place: Vec
    gap: Node | float
    stride: Vec


class RuleGraph:
    """The graph of a run of rules. `read_by` gives the tables that an emitter's births look up.

    `logs` has an `EventPlan.log` for each rule that emits, by its path, and `reports` a
    `ReportPlan.log` for each that has an `event`.
    """

    def __init__(
        self, layout: Layout, rules: Sequence[Rule], read_by: Callable[[str], Iterable[str]]
    ) -> None:
        self._layout, self._rules, self._read_by = layout, rules, read_by
        self._stored = layout.stored_state()
        self.logs: dict[str, dict[str, str]] = {}
        self.reports: dict[str, tuple[str, ...]] = {}
        size, lifetime = layout.effect.dimensions, column("lifetime")
        self._age, self._start_age = age_at(uniform("left")), age_at(1.0)
        self._span = seconds_flown(1.0, lifetime)
        self._born = (self._start_age <= 0) & (self._age > 0)
        self._hit_age = column("hit_age") if layout.keeps_hits else as_node(-1.0)
        self._hit = (self._hit_age >= 0) & (self._hit_age <= lifetime)
        self._hit_facts: dict[str, Operand] = {
            "hit_speed": 0.0,
            "hit_normal": self._stored["position"] * 0.0,
        }
        if layout.keeps_hits:
            facts: dict[str, Value] = {
                "hit_speed": column("hit_speed"),
                "hit_normal": column_vector("hit_normal", size),
            }
            self._hit_facts = {name: where(self._hit, fact, 0.0) for name, fact in facts.items()}
        self._active = ((self._start_age < lifetime) & (self._age > 0)) | self._born | self._hit
        self.program = self._lowered()

    def _lowered(self) -> Program:
        dying = self._active & (self._age >= column("lifetime"))
        if any("dying" in names_read(rule) for rule in self._rules):
            # A first pass finds those that a rule kills, so that even earlier rules see them die.
            dying |= self._active & (self._age >= as_node(self._apply_all(dying)["lifetime"]))
        state = self._apply_all(dying)
        for name, value in state.items():
            if value is not self._stored[name]:
                self._stores |= named_parts(self._layout.column_of(name), value)
        return Program(self._stores, self._emits, self._sparse)

    def _apply_all(self, dying: Node) -> dict[str, Value]:
        self._stores: dict[str, Node] = {}
        self._sparse: dict[str, Node] = {}
        self._emits = as_node(False)
        state, layout = dict(self._stored), self._layout
        for rule in self._rules:
            p = self._scope(layout.in_world(state), dying)
            # A carried particle's own velocity is what is set, so that is what its formula reads.
            own = self._scope(state, dying) if layout.is_local else p
            holds = p(rule.when) & self._active
            for name, field in rule.set.items():
                value = self._setting(own if name == "velocity" else p, name, bound(field))
                state[name] = where(holds, value, state[name])
            if not (kills := p(rule.kill)).equals(False):
                ended = minimum(self._age, as_node(state["lifetime"]))
                state["lifetime"] = where(holds & kills, ended, state["lifetime"])
            if rule.emit:
                self._log(rule, self._scope(layout.in_world(state), dying), holds)
            if rule.event:
                self._report(rule, self._scope(layout.in_world(state), dying), holds)
        return state

    def _scope(self, state: dict[str, Value], dying: Node) -> Scope:
        """Its `dt` is the time that the particle has lived in this step."""
        p = life_scope(self._layout.effect, state, self._age)
        return p.given(
            dt=self._span, born=self._born, dying=dying, hit=self._hit, **self._hit_facts
        )

    def _setting(self, p: Scope, name: str, field: BoundField[Value]) -> Value:
        if name in self._layout.attributes:
            with blame(field.path):
                return self._layout.as_attribute(name, p(field))
        value = p(field.part(field.value, "", _KINDS.get(name, Kind.NUMBER)))
        return (
            maximum(as_node(value), maximum(self._start_age, 0.0)) if name == "lifetime" else value
        )

    def _log(self, rule: Rule, p: Scope, holds: Node) -> None:
        event = self._once(rule, p, holds) if rule.rate is None else self._steadily(rule, p, holds)
        steps_lived = uniform("step", UINT) - column("born_step", UINT)
        per_second = uniform("steps_per_second")
        parent = self._layout.as_parent()
        then = p.given(position=event.place, age=event.age)
        occasion = hash32(salt(rule.stream) + steps_lived * GOLDEN)
        facts = {
            **{name: then.variable(name.removeprefix("parent.")) for name in parent},
            "key": hash32(column("key", UINT) ^ occasion),
            "strip": column("key", UINT) ^ hash32(column("born_step", UINT)),
            "lead": clamp((self._age - event.age) * per_second),
            "gap": event.gap * per_second,
            "place": event.place,
            "stride": event.stride,
        }
        needed = [name for name in self._read_by(str(rule.emit)) if name.startswith("event.")]
        names = "event.count", "event.lead", "event.gap", *needed
        log = self.logs[rule.path] = {name: f"log of {rule.stream} {name}" for name in names}
        for name, part in parts_of({f"event.{name}": x for name, x in facts.items()}).items():
            if name in log:
                self._sparse[log[name]] = part
        count = self._stores[log["event.count"]] = event.children.as_uint()
        self._emits |= count > 0

    def _report(self, rule: Rule, p: Scope, holds: Node) -> None:
        age, place = self._occasion(rule, p)
        lead = clamp((self._age - age) * uniform("steps_per_second"))
        facts = [holds.as_float(), lead, *place, *p.velocity]
        holds_name, *names = self.reports[rule.path] = tuple(
            f"report of {rule.stream} {n}" for n in range(len(facts))
        )
        self._stores[holds_name] = facts[0]
        self._sparse |= zip(names, facts[1:], strict=True)
        self._emits |= holds

    def _occasion(self, rule: Rule, p: Scope) -> tuple[Node, Vec]:
        """The age and place of what `when` names: a hit or a birth, or else the step's end."""
        named, age, place = names_read(rule.when), p.age, p.position
        if "hit" in named and self._layout.keeps_hits:
            age = where(self._hit, self._hit_age, age)
            place = where(self._hit, column_vector("hit_position", p.dimensions), place)
        if "born" in named:
            age = where(self._born, 0.0, age)
            place = where(self._born, column_vector("was", p.dimensions), place)
        return age, place

    def _once(self, rule: Rule, p: Scope, holds: Node) -> _Emission:
        """A fraction of the count is the chance of one more."""
        wanted, (age, place) = p(rule.count), self._occasion(rule, p)
        count = floor(wanted) + (p.random(f"{rule.stream}.extra", True) < wanted - floor(wanted))
        return _Emission(where(holds, count, 0.0), age, place, 0.0, place * 0.0)

    def _steadily(self, rule: Rule, p: Scope, holds: Node) -> _Emission:
        """Spread along the way that the particle went. `owed` is the gaps until the next birth."""
        assert rule.rate is not None
        gaps = where(holds, maximum(p(rule.rate), 0.0) * self._span, 0.0)
        owed, was = column(f"owed.{rule.stream}"), column_vector("was", p.dimensions)
        if self._layout.watches_shifts:  # Nothing is shed along a jump.
            shift, is_jump = shift_to(p.position, self._layout.effect.meter)
            was = where(is_jump & ~self._born, was + shift, was)
        count = where(gaps > 0, maximum(-floor(owed + _HAIR * minimum(gaps, 1.0) - gaps), 0.0), 0.0)
        self._stores[f"owed.{rule.stream}"] = owed + count - gaps
        share, first = 1 / maximum(gaps, 1e-20), maximum(owed, 0.0)
        gap, stride = self._span * share, (p.position - was) * share
        return _Emission(
            count, maximum(self._start_age, 0.0) + first * gap, was + stride * first, gap, stride
        )
