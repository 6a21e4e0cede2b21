"""Bound fields, and the scopes that lower them to graphs."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, SupportsFloat, TypeVar, cast, overload

from motes.base.errors import EffectError, blame, suggest
from motes.formula.colors import CSS_COLORS
from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, Operand, as_node, constant, literal, maximum, uniform
from motes.formula.hashing import GOLDEN, fraction, hash32, salt
from motes.formula.library import clamp, log, mix, sqrt, vec
from motes.formula.lowering import color_named, lower_text
from motes.formula.operations import BOOL, UINT
from motes.formula.vectors import Color, Value, Vec, alpha_of, as_vec, each, size_of, wording

EVERYWHERE = ("t", "dt", "duration", "progress", "up", "meter", "pi", "inf")
INPUT = ("pointer", "pressed", "clicked")
AT_BIRTH = ("id", "index", "count", "position", "normal", "shape_color", "parent")
THROUGH_LIFE = ("id", "position", "velocity", "speed", "age", "lifetime", "mass")
IN_RULES = ("born", "dying", "hit", "hit_speed", "hit_normal")
METER_IN = {2: 100, 3: 1}
"""The length of `meter`, by the number of dimensions. On a canvas it is in pixels."""
GAS_VARIABLES = ("gas.heat", "gas.smoke", "gas.fuel")
BUILT_INS = frozenset((*EVERYWHERE, *INPUT, *AT_BIRTH, *THROUGH_LIFE, *IN_RULES, "uv"))


class Kind(Enum):
    """The type of value that a field needs."""

    NUMBER = auto()
    VECTOR = auto()
    COLOR = auto()
    CONDITION = auto()
    ANGLES = auto()
    SIZE = auto()
    NUMBER_OR_VECTOR = auto()
    ANY = auto()

    @property
    def knows_colors(self) -> bool:
        """Whether a formula of this kind may name a CSS colour, as in `mix(red, blue, t)`."""
        return self in (Kind.COLOR, Kind.ANY)


T = TypeVar("T", bound=Value, covariant=True)


class Lowerable(Protocol):
    """A value that builds its own graph: a range, a choice or a curve."""

    def lower(self, p: "Scope", field: "BoundField[Value]") -> Value: ...


Stored = bool | float | str | tuple["Stored", ...] | Lowerable
"""A field's value once it has been checked. Text is a formula or a hex colour."""
Written = SupportsFloat | str | Collection[object] | Callable[..., object] | Lowerable
"""A field's value as users may write it, which also allows lists, tables and functions."""


@dataclass(frozen=True)
class BoundField(Generic[T]):
    """A field's value together with its position in the effect. It lowers to a `T`."""

    value: Stored
    path: str = ""
    """Names the field in errors."""
    kind: Kind = Kind.ANY
    stream: str = ""
    """Names the field's random draws."""
    is_opaque: bool = False
    """The field has no use for alpha, so its colour is taken as seen over black."""

    def part(self, value: Stored, suffix: str, kind: Kind | None = None) -> "BoundField[Value]":
        """A value inside this one, such as a range's `.min` or a vector's `[1]`."""
        step = suffix if suffix[:1] in ".[" else f".{suffix}"
        return BoundField(value, self.path + step, kind or self.kind, self.stream + step)


FieldValue = Written | BoundField[T]
"""The type of a field that lowers to a `T`: what the user wrote, or after `bind` a `BoundField`."""


@overload
def bound(field: FieldValue[T]) -> BoundField[T]: ...
@overload
def bound(field: object) -> BoundField[Value]: ...
def bound(field: object) -> BoundField[Value]:
    """A field of a bound description, for code that needs its `value`, `path` or `stream`."""
    if not isinstance(field, BoundField):
        raise TypeError(f"{field!r} is not a field of a bound description")
    return field


class Scope:
    """The variables and random draws that formulas can use at one stage of the simulation.

    `p(field)` lowers a bound field to its graph, and `p.age` is a variable. `context` finishes
    the sentence "... is not known". `key` is the particle's random key.
    """

    # The built-in variables, which `__getattr__` looks up. No scope has all of them.
    t: Node
    dt: Node
    duration: Node
    progress: Node
    up: Vec
    meter: Node
    pi: Node
    inf: Node
    pointer: Vec
    pressed: Node
    clicked: Node
    id: Node
    index: Node
    count: Node
    position: Vec
    normal: Vec
    shape_color: Color
    velocity: Vec
    speed: Node
    age: Node
    lifetime: Node
    mass: Node
    born: Node
    dying: Node
    hit: Node
    hit_speed: Node
    hit_normal: Vec
    uv: Vec

    def __init__(
        self,
        dimensions: int,
        variables: Mapping[str, Value],
        context: str,
        key: Node | None = None,
        period: Node | None = None,
        alive: Node | None = None,
    ) -> None:
        self.dimensions, self.variables, self.context = dimensions, variables, context
        self.key = uniform("seed", UINT) if key is None else key
        self.period = period
        """The length of the loop, or None."""
        self.alive = constant(True, BOOL) if alive is None else alive
        self.of_time: Callable[[Node], Mapping[str, Value]] | None = None
        """Recomputes the variables that depend on `t`, when `given` replaces it."""
        self._lowered: dict[int, tuple[BoundField[Value], Value]] = {}

    def given(self, /, **variables: Operand) -> "Scope":
        """This scope with more, or other, variables."""
        nodes = {name: each(as_node, value) for name, value in variables.items()}
        timed = self.of_time(as_node(nodes["t"])) if self.of_time and "t" in nodes else {}
        known = {**self.variables, **timed, **nodes}
        scope = Scope(self.dimensions, known, self.context, self.key, self.period, self.alive)
        scope.of_time = self.of_time
        return scope

    def at_time(self, t: Node) -> "Scope":
        """A scope outside any particle's life, at another time."""
        return self.given(t=t, progress=t / self.duration)

    def __getattr__(self, name: str) -> Value:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.variable(name)

    def variable(self, name: str, knows_colors: bool = False) -> Value:
        if name in self.variables:
            return self.variables[name]
        if name in BUILT_INS or (name.startswith("parent.") and "parent.id" not in self.variables):
            usable = ", ".join(n for n in self.variables if n not in ("pi", "inf") and "." not in n)
            raise EffectError(f'"{name}" is not known {self.context}. Here you can use {usable}.')
        if name == "sound" or name.startswith("sound."):
            parts = ", ".join(n for n in self.variables if n.startswith("sound."))
            advice = f"Use {parts}." if parts else 'Give the effect an "audio" file.'
            raise EffectError(f'"{name[:60]}" is not a variable here. {advice}')
        if name == "gas" or name.startswith("gas."):
            advice = f"Use {', '.join(GAS_VARIABLES)}."
            if GAS_VARIABLES[0] not in self.variables:
                advice = 'Only a particle that has a "gas" force knows the gas, once it is born.'
            raise EffectError(f'"{name[:60]}" is not a variable here. {advice}')
        advice = suggest(name, [*self.variables, *(CSS_COLORS if knows_colors else ())])
        what = "a colour or variable" if knows_colors else "a variable, param or attribute"
        raise EffectError(f'"{name[:60]}" is not {what} here.{advice}')

    def __call__(self, field: FieldValue[T]) -> T:
        field = bound(field)
        if id(field) not in self._lowered:
            with blame(field.path):
                value = self._as_kind(self._lower(field), field.kind)
            if field.is_opaque:
                value = Color(as_vec(value) * clamp(alpha_of(value)))
            self._lowered[id(field)] = field, value
        return cast(T, self._lowered[id(field)][1])  # `_as_kind` has checked it.

    def _lower(self, field: BoundField[Value]) -> Value:
        value = field.value
        if isinstance(value, bool):
            return as_node(value)
        if isinstance(value, float | int):
            return literal(value)
        if isinstance(value, str):
            knows_colors = field.kind.knows_colors
            color = color_named(value) if value.startswith("#") else None
            return lower_text(self, value, field.stream, knows_colors) if color is None else color
        if isinstance(value, tuple):
            parts = (field.part(x, f"[{n}]", Kind.NUMBER) for n, x in enumerate(value))
            return Vec(as_node(self(part)) for part in parts)
        return value.lower(self, field)

    def _as_kind(self, value: Value, kind: Kind) -> Value:
        size = size_of(value)
        vector = f"a vector of {self.dimensions} numbers in a {self.dimensions}D effect"
        sizes, needed = {
            Kind.NUMBER: ((1,), "a number"),
            Kind.CONDITION: ((1,), 'a condition, such as "age > 1"'),
            Kind.VECTOR: ((self.dimensions,), vector),
            Kind.COLOR: ((3,), "a colour"),
            Kind.ANGLES: ((3,), "3 angles in 3D") if self.dimensions == 3 else ((1,), "1 angle"),
            Kind.SIZE: ((1, 2), "a number or [width, height]"),
            Kind.NUMBER_OR_VECTOR: ((1, self.dimensions), f"a number or {vector}"),
            Kind.ANY: ((1, 2, 3), "a number, vector or colour"),
        }[kind]
        is_lone_zero = isinstance(value, Node) and value.equals(0)
        if is_lone_zero and kind in (Kind.VECTOR, Kind.ANGLES) and size not in sizes:
            return Vec([0.0] * sizes[0])
        if size not in sizes:
            raise EffectError(f"must be {needed}, but is {wording(value)}.")
        if kind is Kind.CONDITION:
            return as_node(value).as_bool()
        if kind is Kind.COLOR and not isinstance(value, Color):
            value = Color(as_vec(value))
        return each(Node.as_float, value, alpha_too=True)

    def random(self, stream: str, fresh: bool = False) -> Node:
        """A uniform draw from 0 to 1. It is fixed for life, or with `fresh` for one step."""
        bits = salt(stream)
        if fresh:
            bits = hash32(bits + (uniform("cycle_step", UINT) + 1) * GOLDEN)
        return fraction(hash32(self.key ^ bits))

    def seeded(self, stream: str) -> Node:
        """A uniform draw from 0 to 1 that depends only on the effect's seed."""
        return fraction(hash32(uniform("seed", UINT) ^ salt(stream)))

    def between(self, low: Operand, high: Operand, stream: str, fresh: bool = False) -> Value:
        """A uniform draw between two numbers, vectors or colours."""
        return mix(low, high, self.drawn_like([low, high], self.random, stream, fresh))

    def drawn_like(
        self, values: Sequence[Operand], draw: Callable[[str, bool], Node], stream: str, fresh: bool
    ) -> Value:
        """One draw for each component of the values. A colour gets one draw for all three."""
        size = max(map(size_of, values))
        if size == 1 or any(isinstance(value, Color) for value in values):
            return draw(stream, fresh)
        return Vec(draw(f"{stream}[{n}]", fresh) for n in range(size))

    def gaussian(self, stream: str, fresh: bool = False) -> Node:
        """A standard normal draw, by the Box-Muller transform."""
        radius = sqrt(maximum(-2 * log(1 - self.random(f"{stream}.radius", fresh)), 0.0))
        draw = radius * cosine(self.random(f"{stream}.turn", fresh))
        return draw.within(-5.8, 5.8)

    def direction(self, stream: str, fresh: bool = False) -> Vec:
        """A vector of length 1, with no direction more likely than another."""
        turn = self.random(f"{stream}.turn", fresh)
        around = vec(cosine(turn), sine(turn))
        if self.dimensions == 2:
            return around
        height = 1 - 2 * self.random(f"{stream}.height", fresh)
        return vec(around * sqrt(1 - height * height), height)


def constant_scope(dimensions: int) -> Scope:
    """A scope with only the variables that follow from the number of dimensions."""
    variables: dict[str, Value] = {
        "up": vec(0, 1, 0) if dimensions == 3 else vec(0, -1),
        "meter": constant(METER_IN[dimensions]),
        "pi": constant(math.pi),
        "inf": constant(math.inf),
    }
    return Scope(dimensions, variables, "where a constant is needed")
