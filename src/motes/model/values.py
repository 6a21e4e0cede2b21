"""Values made of other values: ranges, choices and curves."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Annotated, TypeVar, cast

import numpy as np

from motes.base.errors import EffectError
from motes.formula.graph import Node, Scalar, as_node, literal, maximum, minimum
from motes.formula.library import clamp, where
from motes.formula.scope import BoundField, Kind, Scope, Stored, Written
from motes.formula.vectors import Color, Value, Vec, alpha_of, as_vec
from motes.model.containers import Many
from motes.model.description import described
from motes.model.easing import Ease, EaseType, eased
from motes.model.field_types import Constant, Converted, FieldType, Schema, default, is_list
from motes.model.fields import ValueType, Varying

T = TypeVar("T")

MAX_KEYS = 256
_MIN_ALPHA = 1e-6
"""Keeps a transparent key's own colour through premultiplying, and is too little to see."""


class _List(Many[T]):
    """A list that needs its brackets, so that `Curve(0, 1)` is not read as one key with a stop."""

    def __init__(self, item_type: FieldType[T], items: str) -> None:
        super().__init__(item_type, 1, MAX_KEYS, f"a list of {items}")

    def read(self, raw: object) -> tuple[T, ...]:
        if not is_list(raw):
            raise self.refusal(raw)
        return super().read(raw)

    def schema(self) -> Schema:
        return {"x-kind": "list", **super().schema()["anyOf"][0]}


# These fields are never bound: they are lowered as parts of the field that holds them.
_Part = Converted[Stored, Written]
_Parts = Converted[tuple[Stored, ...], Sequence[Written] | np.ndarray]

_EaseField = Annotated[
    Converted[Ease | tuple[Ease, ...], str | Sequence[float | str | Sequence[float]]],
    EaseType(MAX_KEYS),
]

_BLENDABLE = ValueType(Kind.ANY)
_NUMBERS = _List(Constant(), "constant numbers")
_WEIGHTS = _List(Constant(minimum=0), "constant numbers")


@described
class Range(Varying):
    """A value drawn once for each particle, evenly between two others.

    Vectors are drawn per component, and colours along the line between the two.
    """

    min: Annotated[_Part, _BLENDABLE]
    """One end."""
    max: Annotated[_Part, _BLENDABLE]
    """The other end."""

    def outcomes(self) -> dict[str, Stored]:
        return {"min": self.min, "max": self.max}

    def lower(self, p: Scope, field: BoundField[Value]) -> Value:
        low, high = (p(field.part(end, step)) for step, end in self.outcomes().items())
        return p.between(low, high, field.stream)


@described
class Choice(Varying):
    """One of several values, picked once for each particle."""

    choice: Annotated[_Parts, _List(ValueType(Kind.ANY, allow_inf=True), "values")]
    """The values to pick from."""
    weights: Annotated[Sequence[float], _WEIGHTS] | None = None
    """How likely each one is, relative to the others. By default they are equally likely."""

    def _check(self) -> None:
        _check_one_each(self.weights, self.choice, "weights")
        if self.weights is not None and not any(self.weights):
            raise EffectError("must not all be 0.", "weights")

    def outcomes(self) -> dict[str, Stored]:
        return {f"choice[{index}]": value for index, value in enumerate(self.choice)}

    def lower(self, p: Scope, field: BoundField[Value]) -> Value:
        options, rebuild = _lowered_outcomes(self, p, field)
        totals = list(accumulate(self.weights or [1.0] * len(options)))
        draw = p.random(field.stream)
        passed = [draw >= literal(total / totals[-1]) for total in totals[:-1]]
        return rebuild([_last_passed(passed, part) for part in zip(*options, strict=True)])


@described
class Curve(Varying):
    """A value that runs through keys. Before the first stop and after the last, it holds."""

    curve: Annotated[_Parts, _List(_BLENDABLE, "values")]
    """The keys. Each may be a constant, a range, a choice or a formula."""
    at: Annotated[Sequence[float], _NUMBERS] | None = None
    """Each key's stop, in rising order. By default they are evenly spaced from 0 to 1."""
    over: Annotated[_Part, ValueType(Kind.NUMBER)] = default("progress")
    """The formula that the stops are measured in."""
    ease: _EaseField = default("linear")
    """How it gets from key to key: one way, or a list with one for each span.

    "linear" is straight, "smooth" a spline that never overshoots, and "step" holds. "in" starts
    slowly, "out" ends slowly, and "in-out" does both. "back", "elastic" and "bounce" are ways to
    arrive. Four numbers are as in CSS's `cubic-bezier`.
    """

    def _check(self) -> None:
        _check_one_each(self.at, self.curve, "at")
        if len(self.eases) != len(self.curve) - 1:
            message = f"needs one for each of {len(self.curve) - 1} spans, not {len(self.eases)}."
            raise EffectError(message, "ease")
        for index, (earlier, later) in enumerate(pairwise(self.at or ()), start=1):
            if later < earlier:
                raise EffectError(f"must rise, but {later:g} follows {earlier:g}.", f"at[{index}]")

    @property
    def stops(self) -> Sequence[float]:
        gaps = max(len(self.curve) - 1, 1)
        return self.at or [index / gaps for index in range(len(self.curve))]

    @property
    def eases(self) -> Sequence[Ease]:
        """One for each span."""
        is_one = isinstance(self.ease, str) or isinstance(self.ease[0], float)
        return cast(list[Ease], [self.ease] * (len(self.curve) - 1) if is_one else self.ease)

    def outcomes(self) -> dict[str, Stored]:
        return {f"curve[{index}]": key for index, key in enumerate(self.curve)}

    def lower(self, p: Scope, field: BoundField[Value]) -> Value:
        keys, rebuild = _lowered_outcomes(self, p, field)
        over = as_node(p(field.part(self.over, ".over", Kind.NUMBER)))
        passed = [over >= literal(stop) for stop in self.stops[1:]]
        if self.ease == "step" or not passed:
            return rebuild([_last_passed(passed, part) for part in zip(*keys, strict=True)])

        # Only the piece that a particle is in is worked out. After the last key comes a flat
        # one, so that the curve ends on that key exactly.
        widths = [later - earlier for earlier, later in pairwise(self.stops)]
        start = _last_passed(passed[:-1], [literal(stop) for stop in self.stops[:-1]])
        scale = _last_passed(passed[:-1], [literal(_inverse(width)) for width in widths])
        along = clamp((over - start) * scale, 0.0, 1.0)
        timings = {ease: eased(ease, along) for ease in dict.fromkeys(self.eases)}
        along = _last_passed(passed[:-1], [timings[ease] for ease in self.eases])

        def blended(part: Sequence[Node]) -> Node:
            *lower_terms, value = (
                _last_passed(passed, terms) for terms in self._polynomials(part, widths)
            )
            for term in reversed(lower_terms):
                value = value * along + term
            return value

        parts = list(zip(*keys, strict=True))
        if rebuild is not _color_of or all(alpha.equals(1) for alpha in parts[3]):
            return rebuild([blended(part) for part in parts])

        # Colours blend premultiplied, so that a fade to "transparent" does not darken.
        alpha, weights = blended(parts[3]), [maximum(alpha, _MIN_ALPHA) for alpha in parts[3]]
        unweigh, channels = 1 / maximum(alpha, _MIN_ALPHA), []
        for part in parts[:3]:
            channel = blended([x * weight for x, weight in zip(part, weights, strict=True)])
            # A quotient of two splines can overshoot, though neither of them does.
            ends = _last_passed(passed[:-1], part[:-1]), _last_passed(passed[:-1], part[1:])
            channels.append(clamp(channel * unweigh, minimum(*ends), maximum(*ends)))
        return Color(channels, alpha)

    def _polynomials(self, keys: Sequence[Node], widths: list[float]) -> list[Sequence[Node]]:
        """For each power from 0 up, its coefficient in every piece."""
        rises = [later - earlier for earlier, later in pairwise(keys)]
        if "smooth" not in self.eases:
            return [keys, rises]
        is_closed = len(keys) > 2 and self.curve[0] == self.curve[-1]
        slopes = pairwise(_monotone_slopes(rises, widths, is_closed))
        pieces = []
        for rise, width, (first, last), ease in zip(rises, widths, slopes, self.eases, strict=True):
            leaving, arriving = first * literal(width), last * literal(width)
            cubic = leaving + arriving - 2.0 * rise
            straight = rise, as_node(0.0), as_node(0.0)
            pieces.append(
                (leaving, rise - leaving - cubic, cubic) if ease == "smooth" else straight
            )
        return [keys, *zip(*pieces, strict=True)]


def _monotone_slopes(rises: list[Node], widths: list[float], is_closed: bool) -> Sequence[Scalar]:
    """The slope at each key: the harmonic mean of those on either side, or flat at a turn.

    This keeps each piece monotone (Fritsch and Butland, 1984).
    An open curve starts and ends flat. A closed one runs on smoothly into its own start.
    """
    secants = [rise * literal(_inverse(width)) for rise, width in zip(rises, widths, strict=True)]
    sides = [secants[-1], *secants, secants[0]] if is_closed else secants
    slopes = [where(a * b > 0.0, 2.0 * a * b / (a + b), 0.0) for a, b in pairwise(sides)]
    return slopes if is_closed else [0.0, *slopes, 0.0]


def _inverse(width: float) -> float:
    """Two keys at one stop make a sharp edge, with no piece between them."""
    return 1 / width if width > 1e-20 else 0.0


def _last_passed(passed: Sequence[Node], values: Sequence[Node]) -> Node:
    """The first value, or the one after the last condition that holds. Past the values, 0."""
    picked = values[0]
    for condition, value in zip(passed, [*values[1:], as_node(0.0)], strict=False):
        picked = where(condition, value, picked)
    return picked


def _check_one_each(numbers: Sequence[float] | None, values: Sequence[Stored], name: str) -> None:
    if numbers is not None and len(numbers) != len(values):
        raise EffectError(f"needs one number for each of {len(values)}, not {len(numbers)}.", name)


def _color_of(row: list[Node]) -> Color:
    return Color(row[:3], row[3])


def _lowered_outcomes(
    varying: Varying, p: Scope, field: BoundField[Value]
) -> tuple[list[Sequence[Node]], Callable[[list[Node]], Value]]:
    """Each outcome as a row of equally many numbers, and the function that makes a row a value."""
    fields = [field.part(value, f".{step}") for step, value in varying.outcomes().items()]
    values = [p(part) for part in fields]
    if any(isinstance(value, Color) for value in values):
        colors = [p(part.part(part.value, "", Kind.COLOR)) for part in fields]
        return [(*as_vec(color), alpha_of(color)) for color in colors], _color_of
    sizes = {len(value) for value in values if isinstance(value, Vec)}
    if not sizes:
        return [(as_node(value),) for value in values], lambda row: row[0]
    if len(sizes) > 1:
        raise EffectError("mixes vectors of 2 and of 3 numbers.", field.path)
    return [value if isinstance(value, Vec) else (value,) * max(sizes) for value in values], Vec
