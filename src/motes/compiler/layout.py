"""What each particle of an emitter holds, and under which columns."""

from typing import Any

from motes.base.errors import EffectError
from motes.compiler.headings import needs_heading
from motes.compiler.variables import names_read
from motes.formula.graph import as_node, column
from motes.formula.operations import FLOAT, UINT
from motes.formula.vectors import Color, Vec, column_vector, parts_of, rebuilt, size_of, wording

_HIT_NAMES = {"hit", "hit_speed", "hit_normal", "dying"}
_PARENTS_NUMBERS = ("id", "speed", "age", "lifetime", "progress", "mass", "hit_speed")
_PARENTS_VECTORS = ("position", "velocity", "hit_normal")
_VECTOR_FIELDS = ("position", "offset", "direction", "velocity")


class Layout:
    """A *sample* is any value of the same shape as another: a number, a vector or a colour."""

    def __init__(self, emitter: Any, dimensions: int) -> None:
        self._emitter, self._vector = emitter, Vec([0.0] * dimensions)
        self.keeps_hits = bool(emitter.collide and _HIT_NAMES & names_read(emitter.rules))
        self.keeps_heading = needs_heading(emitter.look)
        self.is_carried = emitter.space == "local"
        self.attributes: dict[str, Any] = {}
        """A sample of each attribute, once a birth has been lowered."""

    def stored_state(self) -> dict[str, Any]:
        """The variables that are read straight from columns."""
        samples = {"position": self._vector, "velocity": self._vector, "lifetime": 0, "mass": 0}
        stored = {
            name: rebuilt(self.column_of(name), sample, column)
            for name, sample in (samples | self.attributes).items()
        }
        return {"id": column("id", UINT).widen(), **stored}

    def in_world(self, state: dict[str, Any]) -> dict[str, Any]:
        """That state, with the velocity that a local emitter lends added to the particle's own."""
        if not self.is_carried:
            return state
        return state | {"velocity": state["velocity"] + column_vector("carry", len(self._vector))}

    def column_of(self, variable: str) -> str:
        return f"attribute.{variable}" if variable in self.attributes else variable

    def columns(self) -> dict[str, str]:
        """The type of each, apart from those that rules, trails and contacts add."""
        state = self.stored_state()
        samples = {self.column_of(name): value for name, value in state.items() if name != "id"}
        if self.keeps_hits:
            samples |= {"hit_age": 0, "hit_speed": 0}
            samples |= {"hit_normal": self._vector, "hit_position": self._vector}
        if self.is_carried:
            samples["carry"] = self._vector
        if self.keeps_heading:
            samples["heading"] = self._vector
        whole = dict.fromkeys(("id", "key", "born_step"), UINT)
        return whole | dict.fromkeys(("born_lead", *parts_of(samples)), FLOAT)

    def as_parent(self) -> dict[str, Any]:
        """A sample of each variable that its children can read."""
        samples: dict[str, Any] = dict.fromkeys((*_PARENTS_NUMBERS, *self._emitter.attributes), 0.0)
        samples |= dict.fromkeys(_PARENTS_VECTORS, self._vector) | self.attributes
        return {f"parent.{name}": sample for name, sample in samples.items()}

    def sample_of(self, field: str) -> Any:
        """Of a birth field, or of `attribute.name`."""
        if field.startswith("attribute."):
            return self.attributes.get(field.removeprefix("attribute."), 0.0)
        is_vector = field in _VECTOR_FIELDS or (field == "rotation" and len(self._vector) == 3)
        return self._vector if is_vector else 0.0

    def as_attribute(self, name: str, value: Any) -> Any:
        """The value in the shape that the attribute has."""
        sample = self.attributes.get(name, value)
        if isinstance(sample, Vec) and not isinstance(value, Vec) and as_node(value).equals(0):
            value = Vec([0.0] * len(sample))
        if size_of(sample) != size_of(value):
            raise EffectError(f'is {wording(value)}, but "{name}" is {wording(sample)}.')
        if isinstance(sample, Vec) and type(sample) is not type(value):
            return Color(value) if isinstance(sample, Color) else Vec(value)
        return value
