"""Where a value is used: the variables and random draws that it can have there."""

import math
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from motes.base.errors import EffectError, blame, suggest
from motes.formula.colors import CSS_COLORS
from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, as_node, constant, literal, maximum, uniform
from motes.formula.hashing import GOLDEN, fraction, hash32, salt
from motes.formula.library import clamp, log, mix, sqrt, vec
from motes.formula.lowering import color_named, lower_text
from motes.formula.operations import BOOL, UINT
from motes.formula.vectors import Color, Vec, each, size_of, wording

EVERYWHERE = ("t", "dt", "duration", "progress", "up", "meter", "pi", "inf")
INPUT = ("pointer", "pressed", "clicked")
AT_BIRTH = ("id", "index", "count", "position", "normal", "shape_color", "parent")
THROUGH_LIFE = ("id", "position", "velocity", "speed", "age", "lifetime", "mass")
IN_RULES = ("born", "dying", "hit", "hit_speed", "hit_normal")
BUILT_INS = frozenset((*EVERYWHERE, *INPUT, *AT_BIRTH, *THROUGH_LIFE, *IN_RULES, "uv"))


class Kind(Enum):
    """What a field takes."""

    NUMBER = auto()
    VECTOR = auto()
    COLOR = auto()
    CONDITION = auto()
    ANGLES = auto()
    SIZE = auto()
    NUMBER_OR_VECTOR = auto()
    ANY = auto()


class BoundField(NamedTuple):
    """A value with its place in the effect. `stream` names its random draws."""

    value: Any
    path: str = ""
    kind: Kind = Kind.ANY
    stream: str = ""
    is_opaque: bool = False
    """The field has no use for alpha, so its colour is taken as seen over black."""

    def part(self, value: Any, suffix: str, kind: Kind | None = None) -> "BoundField":
        """A value inside this one, such as a range's `.min` or a vector's `[1]`."""
        step = suffix if suffix[:1] in ".[" else f".{suffix}"
        return BoundField(value, self.path + step, kind or self.kind, self.stream + step)


class Scope:
    """Call it with a slot to get that value's graph. Built-in variables are its attributes.

    `place` finishes the sentence "... is not known". `key` is the particle's, for its draws.
    """

    def __init__(
        self,
        dimensions: int,
        variables: Mapping[str, Any],
        place: str,
        key: Node | None = None,
        period: Node | None = None,
        alive: Node | None = None,
    ) -> None:
        self.dimensions, self.variables, self.place = dimensions, variables, place
        self.key = uniform("seed", UINT) if key is None else key
        self.period = period
        """The length of the loop, or None."""
        self.alive = constant(True, BOOL) if alive is None else alive
        self._lowered: dict[int, tuple[BoundField, Any]] = {}

    def given(self, /, **variables: Any) -> "Scope":
        """This scope with more, or other, variables."""
        nodes = {name: each(as_node, value) for name, value in variables.items()}
        known = {**self.variables, **nodes}
        return Scope(self.dimensions, known, self.place, self.key, self.period, self.alive)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.variable(name)

    def variable(self, name: str, knows_colors: bool = False) -> Any:
        if name in self.variables:
            return self.variables[name]
        if name in BUILT_INS or (name.startswith("parent.") and "parent.id" not in self.variables):
            usable = ", ".join(n for n in self.variables if n not in ("pi", "inf") and "." not in n)
            raise EffectError(f'"{name}" is not known {self.place}. Here you can use {usable}.')
        advice = suggest(name, [*self.variables, *(CSS_COLORS if knows_colors else ())])
        what = "a colour or variable" if knows_colors else "a variable, param or attribute"
        raise EffectError(f'"{name[:60]}" is not {what} here.{advice}')

    def __call__(self, slot: BoundField) -> Any:
        if id(slot) not in self._lowered:
            with blame(slot.path):
                value = self._as_kind(self._lower(slot), slot.kind)
            if slot.is_opaque:
                value = Color(value * clamp(value.alpha))
            self._lowered[id(slot)] = slot, value
        return self._lowered[id(slot)][1]

    def _lower(self, slot: BoundField) -> Any:
        value = slot.value
        if isinstance(value, bool):
            return as_node(value)
        if isinstance(value, float | int):
            return literal(value)
        if isinstance(value, str):
            knows_colors = slot.kind in (Kind.COLOR, Kind.ANY)
            color = color_named(value) if value.startswith("#") else None
            return lower_text(self, value, slot.stream, knows_colors) if color is None else color
        if isinstance(value, tuple):
            return Vec(self(slot.part(x, f"[{n}]", Kind.NUMBER)) for n, x in enumerate(value))
        return value.lower(self, slot)

    def _as_kind(self, value: Any, kind: Kind) -> Any:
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
        is_lone_zero = size == 1 and value.equals(0)
        if is_lone_zero and kind in (Kind.VECTOR, Kind.ANGLES) and size not in sizes:
            return Vec([0.0] * sizes[0])
        if size not in sizes:
            raise EffectError(f"must be {needed}, but is {wording(value)}.")
        if kind is Kind.CONDITION:
            return value.as_bool()
        if kind is Kind.COLOR and not isinstance(value, Color):
            value = Color(value)
        return each(Node.as_float, value, alpha_too=True)

    def random(self, stream: str, fresh: bool = False) -> Node:
        """From 0 to 1, fixed for the particle's life, or with `fresh` for one step."""
        bits = salt(stream)
        if fresh:
            bits = hash32(bits + (uniform("cycle_step", UINT) + 1) * GOLDEN)
        return fraction(hash32(self.key ^ bits))

    def seeded(self, stream: str) -> Node:
        """From 0 to 1, and the same for every particle."""
        return fraction(hash32(uniform("seed", UINT) ^ salt(stream)))

    def between(self, low: Any, high: Any, stream: str, fresh: bool = False) -> Any:
        return mix(low, high, self.drawn_like([low, high], self.random, stream, fresh))

    def drawn_like(
        self, values: list[Any], draw: Callable[[str, bool], Node], stream: str, fresh: bool
    ) -> Any:
        """For a vector, a draw for each part. A colour's parts share one, and so stay on a line."""
        size = max(map(size_of, values))
        if size == 1 or any(isinstance(value, Color) for value in values):
            return draw(stream, fresh)
        return Vec(draw(f"{stream}[{n}]", fresh) for n in range(size))

    def gaussian(self, stream: str, fresh: bool = False) -> Node:
        """Of mean 0 and spread 1, by Box and Muller's method."""
        radius = sqrt(maximum(-2 * log(1 - self.random(f"{stream}.radius", fresh)), 0.0))
        draw: Node = radius * cosine(self.random(f"{stream}.turn", fresh))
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
    """Knows only what follows from the number of dimensions."""
    variables = {
        "up": vec(0, 1, 0) if dimensions == 3 else vec(0, -1),
        "meter": constant(1 if dimensions == 3 else 100),
        "pi": constant(math.pi),
        "inf": constant(math.inf),
    }
    return Scope(dimensions, variables, "where a constant is needed")
