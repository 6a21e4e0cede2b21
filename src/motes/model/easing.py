"""Eases: ways to get from 0 to 1 between two of a curve's keys."""

from collections.abc import Callable

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.elementary import cosine
from motes.formula.graph import Node, as_node, editable
from motes.model.containers import Many
from motes.model.field_types import Constant, FieldType, OneOf, Schema, is_list, is_number

Ease = str | tuple[float, ...]
"""A name, or the four numbers of CSS's `cubic-bezier`."""

_BISECTIONS = 10
_BACK = 1.70158
"""The constant with which "back" overshoots by a tenth."""


def _bounce(x: Node) -> Node:
    """A fall, and three bounces that each reach a quarter of the height of the last."""
    arcs = [(x * 2.75 - middle) ** 2 + top for middle, top in _BOUNCES]
    return f.min(*arcs)


_BOUNCES = (0, 0), (1.5, 3 / 4), (2.25, 15 / 16), (2.625, 63 / 64)
_SHAPES: dict[str, Callable[[Node], Node]] = {
    "in": lambda x: x**3,
    "out": lambda x: 1 - (1 - x) ** 3,
    "in-out": lambda x: f.where(x < 0.5, 4 * x**3, 1 - 4 * (1 - x) ** 3),
    "back": lambda x: 1 + (x - 1) ** 2 * ((_BACK + 1) * (x - 1) + _BACK),
    "elastic": lambda x: 1 - f.pow(2.0, -10 * x) * cosine(x * (10 / 3)) * (1 - x**8),
    "bounce": _bounce,
    "step": lambda x: as_node(0.0),
}
WORDS = ("linear", "smooth", "step", "in", "out", "in-out", "back", "elastic", "bounce")


def eased(ease: Ease, along: Node) -> Node:
    """The eased share of a span. "smooth" leaves it as it is, since a spline shapes the values."""
    if isinstance(ease, tuple):
        return _bezier(ease, along).within(min(0, *ease[1::2]), max(1, *ease[1::2]))
    if ease not in _SHAPES:
        return along
    shaped = _SHAPES[ease](along)
    return shaped.within(0, 1.4 if ease in ("back", "elastic") else 1) if shaped.args else shaped


def _bezier(handles: tuple[float, ...], x: Node) -> Node:
    """Bisects for the parameter at which the curve reaches x, and ends with a secant."""
    x1, y1, x2, y2 = map(editable, handles)

    def at(s: Node, first: Node, second: Node) -> Node:
        return s * (3 * first + s * (3 * second - 6 * first + s * (1 + 3 * first - 3 * second)))

    low, width = as_node(0.0), 1.0
    for _ in range(_BISECTIONS):
        width /= 2
        low = f.where(at(low + width, x1, x2) <= x, low + width, low)
    before, after = at(low, x1, x2), at(low + width, x1, x2)
    return at(low + width * f.clamp((x - before) / f.max(after - before, 1e-20)), y1, y2)


class _OneEase(FieldType[Ease]):
    """A name, or four numbers."""

    def __init__(self) -> None:
        self._word, self._numbers = OneOf(*WORDS), Many(Constant(), 4, 4, "four numbers")
        self.wording = f"{self._word.wording}, or four numbers"

    def read(self, raw: object) -> Ease:
        if not is_list(raw):
            return self._word.read(raw)
        handles = self._numbers.read(raw)
        if not (0 <= handles[0] <= 1 and 0 <= handles[2] <= 1):
            raise EffectError("its first and third numbers are times, from 0 to 1.")
        return handles

    def write(self, value: Ease) -> object:
        return list(value) if isinstance(value, tuple) else value

    def schema(self) -> Schema:
        return {"anyOf": [self._word.schema(), {"type": "array"}], "x-kind": "word"}


class EaseType(FieldType[Ease | tuple[Ease, ...]]):
    """One ease, or a list with one for each span."""

    def __init__(self, max_spans: int) -> None:
        self._one = _OneEase()
        self._each = Many(self._one, 1, max_spans, "a list of eases")
        self.wording, self.words = f"{self._one.wording}, or a list of those", WORDS

    def read(self, raw: object) -> Ease | tuple[Ease, ...]:
        is_each = is_list(raw) and not any(map(is_number, raw))
        return self._each.read(raw) if is_each else self._one.read(raw)

    def write(self, value: Ease | tuple[Ease, ...]) -> object:
        if isinstance(value, str):
            return value
        return [list(part) if isinstance(part, tuple) else part for part in value]

    def schema(self) -> Schema:
        return self._one.schema()
