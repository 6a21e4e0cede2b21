"""The annotations of fields that take any form of value: constant, range, curve or formula.

Such a field holds what the user wrote. In the copy that `bind` makes, it holds a `BoundField`. Its
annotation covers both, and says what it lowers to: `p(field)` is a `Vec` for a `Vector`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from motes.base import limits
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.formula import vectors
from motes.formula.colors import parse_color
from motes.formula.graph import Node
from motes.formula.scope import BoundField, FieldValue, Kind, Scope, Stored
from motes.formula.tracing import Expression, trace
from motes.formula.vectors import Value, Vec
from motes.model.byte_colors import byte_advice, checked_formula
from motes.model.containers import Many, Maybe, lower_keys
from motes.model.description import Description, fields_of, to_table, values_of
from motes.model.field_types import (
    Constant,
    Converted,
    FieldType,
    FileName,
    Schema,
    String,
    is_list,
    is_number,
    is_numeral,
    refuse_decimal_comma,
)
from motes.model.wording import shown, within

Corners = tuple[tuple[float, ...], ...]
Points = Sequence[Sequence[float]] | np.ndarray
"""Rows of numbers, as users write them."""

_WORDINGS = {
    Kind.NUMBER: "a number",
    Kind.VECTOR: "a vector",
    Kind.COLOR: "a colour",
    Kind.CONDITION: "a condition",
    Kind.ANGLES: "three angles, or one on a canvas",
    Kind.SIZE: "a number or [width, height]",
    Kind.NUMBER_OR_VECTOR: "a number or a vector",
    Kind.ANY: "a number, vector or colour",
}


def _leaves(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else [value]


_MAX_DEPTH = 8
"""How deep values may nest, so that the deepest still fits within the nesting of an effect file."""
_MAX_NESTED = 10_000


class Varying(Description):
    """A value that is made of other values: a range, a choice or a curve."""

    def __init__(self, /, *args: object, **named: object) -> None:
        super().__init__(*args, **named)
        inside = [part for part in _leaves(values_of(self).values()) if isinstance(part, Varying)]
        depth = 1 + max((vars(part)["_depth"] for part in inside), default=0)
        count = 1 + sum(vars(part)["_count"] for part in inside)
        if depth > _MAX_DEPTH or count > _MAX_NESTED:
            raise EffectError(
                f"ranges, choices and curves may be nested {_MAX_DEPTH} deep, and "
                f"{_MAX_NESTED:,} in one value."
            )
        vars(self).update(_depth=depth, _count=count)

    def outcomes(self) -> dict[str, Stored]:
        """The values that it picks among or blends, by their paths."""
        raise NotImplementedError

    def lower(self, p: Scope, field: BoundField[Value]) -> Value:
        """Builds its graph. `field` is the bound field that holds it."""
        raise NotImplementedError


class ValueType(FieldType[Stored]):
    """A constant, range, choice, curve or formula. The bounds apply to the numbers typed in it.

    `words` are keywords, which stay plain text when the field is bound.
    """

    def __init__(
        self,
        kind: Kind,
        words: tuple[str, ...] = (),
        *,
        minimum: float | None = None,
        maximum: float | None = None,
        above: float | None = None,
        allow_inf: bool = False,
    ) -> None:
        self.kind, self.words = kind, words
        self.number = Constant(minimum, maximum, above, allow_inf)
        self.wording = _WORDINGS[kind]
        if words:
            self.wording = ", ".join(f'"{word}"' for word in words) + f" or {self.wording}"

    def read(self, raw: object) -> Stored:
        if isinstance(raw, str) and raw.strip().lower() in self.words:
            return raw.strip().lower()
        value = self._normal(raw)
        self._verify(value)
        return value

    def _normal(self, raw: object) -> Stored:
        if isinstance(raw, np.ndarray) and not raw.ndim:
            raw = raw[()]
        if isinstance(raw, bool | np.bool_):
            return bool(raw)
        if is_number(raw):
            return _ANY_NUMBER.read(raw)
        if isinstance(raw, str):
            return _read_text(raw, self.kind)
        if isinstance(raw, Varying):
            return raw
        if isinstance(raw, Expression):
            return checked_formula(trace(raw), self.kind is Kind.COLOR)
        if isinstance(raw, Mapping):
            return _read_varying(lower_keys(raw))
        if is_list(raw) and 2 <= len(raw) <= 4:
            return _COMPONENTS.read(raw)
        if callable(raw) and not isinstance(raw, type):
            return checked_formula(trace(raw), self.kind is Kind.COLOR)
        raise self.refusal(raw, _CURVE_ADVICE if is_list(raw) and len(raw) > 4 else "")

    def _verify(self, value: Stored) -> None:
        if isinstance(value, Varying):
            for step, outcome in value.outcomes().items():
                with within(step):
                    self._verify(outcome)
        elif isinstance(value, tuple):
            self._verify_vector(value)
        elif isinstance(value, bool):
            if self.kind not in (Kind.CONDITION, Kind.ANY):
                raise self.refusal(value)
        elif isinstance(value, float):
            if self.kind is Kind.COLOR or (self.kind is Kind.VECTOR and value):
                raise self.refusal(value)
            self.number.read(value)
        elif isinstance(value, str) and value.startswith("#"):
            if not self.kind.knows_colors:
                raise self.refusal(value)
        elif isinstance(value, str) and self.kind is Kind.COLOR:
            checked_formula(value, vectors_are_colors=True)  # A curve's key was read as any kind.

    def _verify_vector(self, parts: tuple[Stored, ...]) -> None:
        if self.kind in (Kind.NUMBER, Kind.CONDITION):
            advice = " A range is { min = 1, max = 2 }." if len(parts) == 2 else _CURVE_ADVICE
            raise self.refusal(parts, advice)
        if self.kind is Kind.COLOR:
            _verify_color(parts)
        elif len(parts) > (2 if self.kind is Kind.SIZE else 3):
            raise self.refusal(parts)
        component = ValueType(Kind.NUMBER)
        component.number = self.number
        for index, part in enumerate(parts):
            with within(f"[{index}]"):
                component._verify(part)

    def write(self, value: Stored) -> object:
        if isinstance(value, tuple):
            return [self.write(part) for part in value]
        return to_table(value) if isinstance(value, Varying) else value

    def bind(self, value: Stored, path: str, stream: str) -> object:
        return value if value in self.words else BoundField(value, path, self.kind, stream)

    def schema(self) -> Schema:
        bounds = {key: bound for key, bound in self.number.schema().items() if "imum" in key}
        words = {"x-words": list(self.words)} if self.words else {}
        return {"$ref": "#/$defs/Value", "x-kind": self.kind.name.lower(), **bounds, **words}


class OpaqueColorType(ValueType):
    """The colour of a light or background. These have no alpha, so transparent is black."""

    def __init__(self) -> None:
        super().__init__(Kind.COLOR)

    def bind(self, value: Stored, path: str, stream: str) -> BoundField[vectors.Color]:
        return BoundField(value, path, self.kind, stream, is_opaque=True)


class _Component(ValueType):
    """One number of a vector. It is verified with the bounds of the whole."""

    def read(self, raw: object) -> Stored:
        if is_list(raw):
            raise self.refusal(raw)
        return self._normal(raw)


class _Corners(Many[tuple[float, ...]]):
    """The lowest and the highest corner of a box."""

    def __init__(self) -> None:
        corner = Many(Constant(), 2, 3, "a corner of 2 or 3 numbers")
        super().__init__(corner, 2, 2, "two corners, such as [[-1, -1, -1], [1, 1, 1]]")

    def read(self, raw: object) -> Corners:
        low, high = super().read(raw)
        if len(low) != len(high) or any(a >= b for a, b in zip(low, high, strict=True)):
            raise EffectError("the first corner must be below the second along every axis.")
        return low, high


_ANY_NUMBER = Constant(allow_inf=True)
_COMPONENTS = Many(_Component(Kind.NUMBER))
_CURVE_ADVICE = " A list is always a vector; a curve is { curve = [...] }."


def _read_text(raw: str, kind: Kind) -> str | float:
    text = str(raw).strip()
    if text.lower() == "inf" or is_numeral(text):
        return _ANY_NUMBER.read(float(text))
    if not text.startswith("#"):
        refuse_decimal_comma(text)
        return checked_formula(text, kind is Kind.COLOR)
    if parse_color(text) is None:
        raise EffectError(f'{shown(text)} is not a colour. Use "#rgb", "#rrggbb" or "#rrggbbaa".')
    return text


def _read_varying(table: dict[str, object]) -> Varying:
    """A table is whichever form of value it shares most keys with."""
    from motes.model.values import Choice, Curve, Range  # Their own fields are values.

    classes: list[type[Varying]] = [Range, Choice, Curve]
    cls = max(classes, key=lambda cls: len(table.keys() & fields_of(cls)))
    if table.keys().isdisjoint(fields_of(cls)):
        key = next(iter(table), "")
        raise EffectError(
            "a table here is { min = ..., max = ... }, { choice = [...] } or { curve = [...] }."
            + suggest(key, ["min", "max", "choice", "curve"]),
            key,
        )
    return cls(**table)


def _verify_color(parts: tuple[Stored, ...]) -> None:
    numbers = [part for part in parts if isinstance(part, float)]
    if len(numbers) == len(parts) and (advice := byte_advice(numbers)):
        raise EffectError(advice)
    if len(parts) == 4:
        raise EffectError('a colour is 3 numbers. For alpha, set "opacity" or write "#rrggbbaa".')
    if len(parts) != 3 or any(isinstance(part, str) and part[0] == "#" for part in parts):
        raise EffectError("a colour is 3 numbers. Colours over time are { curve = [...] }.")
    if not all(0 <= number <= 1 for number in numbers):
        raise EffectError('colours run from 0 to 1. For brighter light, raise "intensity".')


Number = Annotated[FieldValue[Node], ValueType(Kind.NUMBER)]
Amount = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0)]
"""A number that is not negative."""
Length = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, above=0)]
"""A number above zero."""
Share = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0, maximum=1)]
Vector = Annotated[FieldValue[Vec], ValueType(Kind.VECTOR)]
Color = Annotated[FieldValue[vectors.Color], ValueType(Kind.COLOR)]
OpaqueColor = Annotated[FieldValue[vectors.Color], OpaqueColorType()]
Condition = Annotated[FieldValue[Node], ValueType(Kind.CONDITION)]
Angles = Annotated[FieldValue[Value], ValueType(Kind.ANGLES)]
Size = Annotated[FieldValue[Value], ValueType(Kind.SIZE, minimum=0)]
NumberOrVector = Annotated[FieldValue[Value], ValueType(Kind.NUMBER_OR_VECTOR)]
Anything = Annotated[FieldValue[Value], ValueType(Kind.ANY, allow_inf=True)]

Rate = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0, maximum=1e9)]
"""Births a second."""
Count = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0, maximum=limits.PARTICLES)]
"""Births at one moment."""

Bounds = Annotated[Converted[Corners, Points], _Corners()]
"""The lowest and the highest corner of a box, as constants."""
OptionalBounds = Annotated[Converted[Corners | None, Points | None], Maybe(_Corners())]
Positive = Annotated[float, Constant(above=0)]
"""A constant above zero, such as a shape's radius."""
File = Annotated[Converted[Path, FilePath], FileName()]
OptionalFile = Annotated[Converted[Path | None, FilePath | None], Maybe(FileName())]
ObjectName = Annotated[str, String("object")]
EmitterName = Annotated[str, String("emitter")]
Align = Literal["velocity"] | None
