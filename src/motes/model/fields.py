"""The annotations of fields that take any form of value: constant, range, curve or formula."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np

from motes.base.errors import EffectError, suggest
from motes.formula.scope import BoundField, Kind, Scope
from motes.formula.tracing import Expression, trace
from motes.model.byte_colors import byte_advice, checked_formula
from motes.model.containers import Many, lower_keys
from motes.model.description import Description, fields_of, to_table, values_of
from motes.model.forms import (
    Constant,
    FieldType,
    FileName,
    Schema,
    Words,
    is_list,
    is_number,
    is_numeral,
    refuse_decimal_comma,
)
from motes.model.wording import shown, within

_HEX_COLOR = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)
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


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else [value]


_DEEPEST = 8
"""So that the deepest value still fits within the nesting of an effect file."""
_MAX_NESTED = 10_000


class Varying(Description):
    """A value that is made of other values: a range, a choice or a curve."""

    def __init__(self, /, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        inside = [part for part in _leaves(values_of(self).values()) if isinstance(part, Varying)]
        depth = 1 + max((vars(part)["_depth"] for part in inside), default=0)
        count = 1 + sum(vars(part)["_count"] for part in inside)
        if depth > _DEEPEST or count > _MAX_NESTED:
            raise EffectError(
                f"ranges, choices and curves may be nested {_DEEPEST} deep, and "
                f"{_MAX_NESTED:,} in one value."
            )
        vars(self).update(_depth=depth, _count=count)

    def outcomes(self) -> dict[str, Any]:
        """The values that it picks among or blends, by their paths."""
        raise NotImplementedError

    def lower(self, p: Scope, slot: BoundField) -> Any:
        """Its graph."""
        raise NotImplementedError


class Value(FieldType):
    """Any form of value. `bounds` are those of `Constant`, and apply to the numbers typed in it.

    `words` are keywords, which stay plain text when it is placed.
    """

    def __init__(self, kind: Kind, words: tuple[str, ...] = (), **bounds: Any) -> None:
        self.kind, self.words, self.number = kind, words, Constant(**bounds)
        self.wording = _WORDINGS[kind]
        if words:
            self.wording = ", ".join(f'"{word}"' for word in words) + f" or {self.wording}"

    def read(self, raw: Any) -> Any:
        if isinstance(raw, str) and raw.strip().lower() in self.words:
            return raw.strip().lower()
        value = self._normal(raw)
        self._verify(value)
        return value

    def _normal(self, raw: Any) -> Any:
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

    def _verify(self, value: Any) -> None:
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
        elif value.startswith("#") and self.kind not in (Kind.COLOR, Kind.ANY):
            raise self.refusal(value)
        elif self.kind is Kind.COLOR and not value.startswith("#"):
            checked_formula(value, vectors_are_colors=True)  # A curve's key was read as any kind.

    def _verify_vector(self, parts: tuple[Any, ...]) -> None:
        if self.kind in (Kind.NUMBER, Kind.CONDITION):
            advice = " A range is { min = 1, max = 2 }." if len(parts) == 2 else _CURVE_ADVICE
            raise self.refusal(parts, advice)
        if self.kind is Kind.COLOR:
            _verify_color(parts)
        elif len(parts) > (2 if self.kind is Kind.SIZE else 3):
            raise self.refusal(parts)
        component = Value(Kind.NUMBER)
        component.number = self.number
        for index, part in enumerate(parts):
            with within(f"[{index}]"):
                component._verify(part)

    def write(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self.write(part) for part in value]
        return to_table(value) if isinstance(value, Varying) else value

    def place(self, value: Any, path: str, stream: str) -> Any:
        return value if value in self.words else BoundField(value, path, self.kind, stream)

    def schema(self) -> Schema:
        bounds = {key: bound for key, bound in self.number.schema().items() if "imum" in key}
        words = {"x-words": list(self.words)} if self.words else {}
        return {"$ref": "#/$defs/Value", "x-kind": self.kind.name.lower(), **bounds, **words}


class OpaqueColorValue(Value):
    """The colour of a light or background. These have no alpha, so transparent is black."""

    def __init__(self) -> None:
        super().__init__(Kind.COLOR)

    def place(self, value: Any, path: str, stream: str) -> BoundField:
        return BoundField(value, path, self.kind, stream, is_opaque=True)


class _Component(Value):
    """One number of a vector. It is verified with the bounds of the whole."""

    def read(self, raw: Any) -> Any:
        if is_list(raw):
            raise self.refusal(raw)
        return self._normal(raw)


class _Corners(Many):
    def __init__(self) -> None:
        corner = Many(Constant(), 2, 3, "a corner of 2 or 3 numbers")
        super().__init__(corner, 2, 2, "two corners, such as [[-1, -1, -1], [1, 1, 1]]")

    def read(self, raw: Any) -> tuple[Any, ...]:
        low, high = super().read(raw)
        if len(low) != len(high) or any(a >= b for a, b in zip(low, high, strict=True)):
            raise EffectError("the first corner must be below the second along every axis.")
        return low, high


_ANY_NUMBER = Constant(endless=True)
_COMPONENTS = Many(_Component(Kind.NUMBER))
_CURVE_ADVICE = " A list is always a vector; a curve is { curve = [...] }."


def _read_text(raw: str, kind: Kind) -> str | float:
    text = str(raw).strip()
    if text.lower() == "inf" or is_numeral(text):
        return _ANY_NUMBER.read(float(text))
    if not text.startswith("#"):
        refuse_decimal_comma(text)
        return checked_formula(text, kind is Kind.COLOR)
    if not _HEX_COLOR.fullmatch(text):
        raise EffectError(f'{shown(text)} is not a colour. Use "#rgb", "#rrggbb" or "#rrggbbaa".')
    return text


def _read_varying(table: dict[str, Any]) -> Varying:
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


def _verify_color(parts: tuple[Any, ...]) -> None:
    numbers = [part for part in parts if isinstance(part, float)]
    if len(numbers) == len(parts) and (advice := byte_advice(numbers)):
        raise EffectError(advice)
    if len(parts) == 4:
        raise EffectError('a colour is 3 numbers. For alpha, set "opacity" or write "#rrggbbaa".')
    if len(parts) != 3 or any(isinstance(part, str) and part[0] == "#" for part in parts):
        raise EffectError("a colour is 3 numbers. Colours over time are { curve = [...] }.")
    if not all(0 <= number <= 1 for number in numbers):
        raise EffectError('colours run from 0 to 1. For brighter light, raise "intensity".')


Number = Annotated[Any, Value(Kind.NUMBER)]
Amount = Annotated[Any, Value(Kind.NUMBER, minimum=0)]
"""A number that is not negative."""
Length = Annotated[Any, Value(Kind.NUMBER, above=0)]
"""A number above zero."""
Share = Annotated[Any, Value(Kind.NUMBER, minimum=0, maximum=1)]
Vector = Annotated[Any, Value(Kind.VECTOR)]
Color = Annotated[Any, Value(Kind.COLOR)]
OpaqueColor = Annotated[Any, OpaqueColorValue()]
Condition = Annotated[Any, Value(Kind.CONDITION)]
Angles = Annotated[Any, Value(Kind.ANGLES)]
Size = Annotated[Any, Value(Kind.SIZE, minimum=0)]
NumberOrVector = Annotated[Any, Value(Kind.NUMBER_OR_VECTOR)]
Anything = Annotated[Any, Value(Kind.ANY, endless=True)]

Rate = Annotated[Any, Value(Kind.NUMBER, minimum=0, maximum=1e9)]
"""Births a second."""

Bounds = Annotated[Any, _Corners()]
"""The lowest and the highest corner of a box, as constants."""
Positive = Annotated[float, Constant(above=0)]
"""A constant above zero, such as a shape's radius."""
File = Annotated[Any, FileName()]
ObjectName = Annotated[str, Words("object")]
EmitterName = Annotated[str, Words("emitter")]
Align = Literal["velocity"] | None
