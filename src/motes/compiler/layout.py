"""What each particle of an emitter holds, and under which columns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from motes.base.errors import EffectError
from motes.compiler.colliders import Collider, colliders_of
from motes.compiler.contact_log import CandidateLog
from motes.compiler.headings import needs_heading
from motes.compiler.poses import with_mount
from motes.compiler.scales import is_scalable
from motes.compiler.variables import names_read
from motes.formula.graph import Node, as_node, column
from motes.formula.operations import FLOAT, UINT
from motes.formula.scope import GAS_VARIABLES
from motes.formula.vectors import (
    Color,
    Value,
    Vec,
    column_vector,
    parts_of,
    rebuilt,
    size_of,
    wording,
)
from motes.model.contacts import EDGES, Stick
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.interactions import Gas
from motes.model.looks import Pyro, Ribbon, Trail
from motes.model.rules import Rule, Script
from motes.runtime.collision_state import ADHESION
from motes.runtime.plan import HistoryPlan, Timing

JUMP_COUNT = "jump.count"
"""The column of how often a particle has jumped. Only pools with a trail keep it."""

SCALE_COLUMNS = ("scale.0", "scale.1")

_HIT_NAMES = {"hit", "hit_speed", "hit_normal", "dying"}
_PARENTS_NUMBERS = ("id", "speed", "age", "lifetime", "progress", "mass", "hit_speed")
_PARENTS_VECTORS = ("position", "velocity", "hit_normal")
_VECTOR_FIELDS = ("position", "offset", "direction", "velocity", "scale")
_FEW_PLACES, _MAX_PLACES = 32, 1024
_PLACES_A_SECOND = 60
"""A trail keeps at least this many, if there are so many steps and it has room."""
_NUMBER = as_node(0.0)


@dataclass(frozen=True, eq=False)
class Layout:
    """The state that one emitter of a bound effect keeps for each particle.

    A *sample* is any value of the same shape as another: a number, a vector or a colour.
    """

    effect: Effect
    name: str
    attributes: Mapping[str, Value] = field(default_factory=dict)
    """A sample of each attribute. They are found by lowering a birth without them."""
    solver_columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def emitter(self) -> Emitter:
        return self.effect.emitters[self.name]

    @property
    def is_local(self) -> bool:
        return self.emitter.space == "local"

    @cached_property
    def keeps_hits(self) -> bool:
        return bool(self.emitter.collide and _HIT_NAMES & names_read(self.emitter.rules))

    @cached_property
    def reads_gas(self) -> bool:
        """Whether a formula reads the gas at its particles."""
        emitter = self.emitter
        looks = [look for look in emitter.look if not isinstance(look, Pyro)]
        is_hidden = "gas" in emitter.attributes or "gas" in self.effect.params
        has_gas = any(isinstance(force, Gas) for force in emitter.forces) and not is_hidden
        return has_gas and "gas" in names_read(
            (emitter.forces, emitter.rules, emitter.collide, *looks)
        )

    @cached_property
    def keeps_heading(self) -> bool:
        return needs_heading(self.emitter.look)

    @cached_property
    def is_scaled(self) -> bool:
        """Whether its emitter, or the object that this rides on, may scale or mirror its looks."""
        return any(map(is_scalable, with_mount(self.effect, self.emitter)))

    @property
    def keeps_scale(self) -> bool:
        """A particle keeps that of its birth, unless it is local and so follows its emitter."""
        return self.is_scaled and not self.is_local

    @cached_property
    def keeps_strip(self) -> bool:
        """Whether the column "strip" tells which of the ribbons each particle is in."""
        return any(isinstance(look, Ribbon) for look in self.emitter.look)

    @cached_property
    def colliders(self) -> list[Collider]:
        return colliders_of(self.emitter.collide, self.effect.objects)

    @cached_property
    def log(self) -> CandidateLog:
        return CandidateLog([collider.contact for collider in self.colliders])

    @cached_property
    def sticks(self) -> bool:
        return any(isinstance(collider.contact, Stick) for collider in self.colliders)

    @property
    def clings(self) -> bool:
        return self.log.may_be_set(ADHESION)

    @property
    def is_shifted(self) -> bool:
        """Whether a rule or a script may set a position."""
        return any(isinstance(x, Script) or "position" in x.set for x in self.emitter.rules)

    @property
    def rides_objects(self) -> bool:
        return any(isinstance(x.contact, Stick) and x.name != EDGES for x in self.colliders)

    @property
    def watches_shifts(self) -> bool:
        """Whether jumps must be told from motion: for a trail, or for children shed on the way."""
        if self.history is not None:
            return self.is_shifted or self.rides_objects
        return self.is_shifted and any(rule.rate is not None for rule in self._emitting_rules)

    @cached_property
    def history(self) -> HistoryPlan | None:
        return self.history_ring()

    def history_ring(self, is_coarse: bool = False) -> HistoryPlan | None:
        """The ring that trails need. The first release's was coarse, with about 32 places."""
        trails = [look.seconds for look in self.emitter.look if isinstance(look, Trail)]
        if not trails:
            return None
        timing = timing_of(self.effect)
        steps = math.ceil(max(trails) * timing.rate)
        fewest = math.ceil(steps / _FEW_PLACES)
        if not is_coarse:
            fine = max(int(timing.rate / _PLACES_A_SECOND), math.ceil(steps / _MAX_PLACES))
            fewest = min(fewest, fine)
        # In a loop, the places must be taken at the same steps of every cycle.
        fitting = [n for n in range(fewest, 2 * fewest + 1) if timing.cycle % n == 0]
        every, may_jump = min(fitting, default=fewest), self.is_shifted or self.rides_objects
        return HistoryPlan(every, math.ceil(steps / every) + 1, may_jump or self.is_local)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The type of each column, in the order in which they are stored."""
        vector, state = self._vector, self.stored_state()
        samples = {self.column_of(name): value for name, value in state.items() if name != "id"}
        if self.keeps_hits:
            samples |= dict.fromkeys(("hit_age", "hit_speed"), _NUMBER)
            samples |= dict.fromkeys(("hit_normal", "hit_position"), vector)
        owed = [f"owed.{rule.stream}" for rule in self._emitting_rules if rule.rate is not None]
        is_kept = {
            "carry": self.is_local,
            "heading": self.keeps_heading,
            "was": owed or any("born" in names_read(rule.when) for rule in self._logging_rules),
            "anchor": self.sticks,
            "jump.from": self.watches_shifts,
            "jump.last": self.watches_shifts,
        }
        samples |= {name: vector for name in is_kept if is_kept[name]}
        floats = ["born_lead", *parts_of(samples), *owed]
        floats += ["holder"] if self.sticks or self.clings else []
        floats += ["jump.flight", "jump.pace", "jump.was_stuck"] if self.watches_shifts else []
        if self.history is not None:
            floats += self.trail_columns(self.history)
            counts = [JUMP_COUNT, *(f"trail_jumps.{n}" for n in range(self.history.places))]
            floats += counts if self.history.may_jump else []
        whole = dict.fromkeys(("id", "key", "born_step"), UINT)
        columns = whole | dict.fromkeys(floats, FLOAT) | dict(self.solver_columns)
        columns |= {"strip": UINT} if self.keeps_strip else {}
        # These come last, because a running simulation may gain them.
        return columns | dict.fromkeys(SCALE_COLUMNS if self.keeps_scale else (), FLOAT)

    def trail_columns(self, history: HistoryPlan) -> list[str]:
        axes = range(self.effect.dimensions)
        return [f"trail.{n}.{axis}" for n in range(history.places) for axis in axes]

    def stored_state(self) -> dict[str, Value]:
        """The variables that are read straight from columns."""
        samples: dict[str, Value] = dict.fromkeys(("position", "velocity"), self._vector)
        samples |= dict.fromkeys(("lifetime", "mass"), _NUMBER) | dict(self.attributes)
        samples |= dict.fromkeys(GAS_VARIABLES if self.reads_gas else (), _NUMBER)
        stored = {name: rebuilt(self.column_of(name), x, column) for name, x in samples.items()}
        return {"id": column("id", UINT).widen(), **stored}

    def in_world(self, state: dict[str, Value]) -> dict[str, Value]:
        """That state, with the velocity that a local emitter lends added to the particle's own."""
        if not self.is_local:
            return state
        return state | {"velocity": state["velocity"] + column_vector("carry", len(self._vector))}

    def is_stuck(self) -> Node:
        """Graph code for whether a row is stuck to an object."""
        return column("holder") > 0 if self.sticks else as_node(False)

    def column_of(self, variable: str) -> str:
        return f"attribute.{variable}" if variable in self.attributes else variable

    def as_parent(self) -> dict[str, Value]:
        """A sample of each variable that its children can read."""
        samples: dict[str, Value] = dict.fromkeys(_PARENTS_NUMBERS, _NUMBER)
        samples |= dict.fromkeys(self.emitter.attributes, _NUMBER)
        samples |= dict.fromkeys(_PARENTS_VECTORS, self._vector) | dict(self.attributes)
        return {f"parent.{name}": sample for name, sample in samples.items()}

    def sample_of(self, name: str) -> Value:
        """Of a birth field, or of `attribute.name`."""
        if name.startswith("attribute."):
            return self.attributes.get(name.removeprefix("attribute."), _NUMBER)
        is_vector = name in _VECTOR_FIELDS or (name == "rotation" and len(self._vector) == 3)
        return self._vector if is_vector else _NUMBER

    def as_attribute(self, name: str, value: Value) -> Value:
        """The value in the shape that the attribute has."""
        sample = self.attributes.get(name, value)
        if isinstance(sample, Vec) and not isinstance(value, Vec) and as_node(value).equals(0):
            value = Vec([0.0] * len(sample))
        if size_of(sample) != size_of(value):
            raise EffectError(f'is {wording(value)}, but "{name}" is {wording(sample)}.')
        if isinstance(value, Vec) and type(sample) is not type(value):
            return Color(value) if isinstance(sample, Color) else Vec(value)
        return value

    @property
    def _vector(self) -> Vec:
        return Vec([0.0] * self.effect.dimensions)

    @property
    def _emitting_rules(self) -> list[Rule]:
        return [rule for rule in self.emitter.rules if isinstance(rule, Rule) and rule.emit]

    @property
    def _logging_rules(self) -> list[Rule]:
        return [x for x in self.emitter.rules if isinstance(x, Rule) and (x.emit or x.event)]


def timing_of(effect: Effect) -> Timing:
    """A loop is a whole number of steps, which are stretched slightly to fit it."""
    cycle = max(1, round(effect.duration * effect.steps_per_second)) if effect.loop else 0
    rate = cycle / effect.duration if cycle else effect.steps_per_second
    return Timing(float(rate), cycle, float(effect.duration), float(effect.prewarm))
