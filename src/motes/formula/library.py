"""The functions of formulas. Most are componentwise, as in GLSL."""

import builtins
import math
from collections.abc import Callable
from typing import Any, Protocol, cast, overload

from motes.base.errors import EffectError
from motes.formula import elementary
from motes.formula.colors import blackbody, hsv, rgb
from motes.formula.graph import Node, Operand, Scalar, as_node, maximum, minimum, select, unary
from motes.formula.noise import curl, noise
from motes.formula.vectors import Color, V, Value, Vec, alpha_of, as_vec, each, size_of, wording

__all__ = [
    "abs", "atan2", "blackbody", "clamp", "cos", "cross", "curl", "degrees", "dot", "exp",
    "floor", "fract", "hsv", "length", "log", "max", "min", "mix", "noise", "normalize", "pow",
    "radians", "rgb", "sign", "sin", "smoothstep", "sqrt", "tan", "vec", "where",
]  # fmt: skip

TINY_SQUARE = 1e-36


class Componentwise(Protocol):
    """The type of a function that gives a node for numbers, and a vector for any vector."""

    @overload
    def __call__(self, /, *args: Scalar, **named: Scalar) -> Node: ...
    @overload
    def __call__(self, a: V, /, *args: Operand, **named: Operand) -> V: ...
    @overload
    def __call__(self, a: Scalar, b: V, /, *args: Operand, **named: Operand) -> V: ...
    @overload
    def __call__(self, a: Scalar, b: Scalar, c: V, /) -> V: ...
    @overload
    def __call__(self, /, *args: Operand, **named: Operand) -> Value: ...


def _componentwise(function: Callable[..., Value]) -> Componentwise:
    """Gives a function the overloads above, which `each` makes true of it."""
    return cast(Componentwise, function)


def vec(*parts: Operand) -> Vec:
    """A vector of these numbers. A vector among them adds all of its components."""
    return Vec(n for part in parts for n in (part if isinstance(part, tuple) else (part,)))


def dot(a: Operand, b: Operand) -> Node:
    if isinstance(a, tuple) != isinstance(b, tuple):
        raise EffectError(f"dot needs two vectors, not {wording(a)} and {wording(b)}.")
    products = each(lambda x, y: x * y, a, b)
    return as_node(sum(products)) if isinstance(products, tuple) else products


def cross(a: Operand, b: Operand) -> Any:
    """A `Vec` in 3D. In 2D, a `Node`: the z that the product would have."""
    if not (isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b)):
        raise EffectError(f"cross needs two vectors, not {wording(a)} and {wording(b)}.")
    z = a[0] * b[1] - a[1] * b[0]
    return z if len(a) == 2 else vec(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], z)


def length(v: Operand) -> Node:
    return sqrt(dot(v, v)) if isinstance(v, tuple) else abs(v)


@_componentwise
def normalize(v: Operand) -> Value:
    """`v` scaled to length 1. A zero vector stays zero."""
    if not isinstance(v, Vec):
        return sign(v)
    square = dot(v, v)
    return v * select(square > TINY_SQUARE, 1 / sqrt(square), 0.0)


@_componentwise
def sin(x: Operand) -> Value:
    return each(lambda x: elementary.sine(x * (1 / math.tau)), x)


@_componentwise
def cos(x: Operand) -> Value:
    return each(lambda x: elementary.cosine(x * (1 / math.tau)), x)


@_componentwise
def tan(x: Operand) -> Value:
    return sin(x) / cos(x)


@_componentwise
def atan2(y: Operand, x: Operand) -> Value:
    return each(elementary.angle, y, x)


@_componentwise
def radians(x: Operand) -> Value:
    return each(lambda x: x * (math.pi / 180), x)


@_componentwise
def degrees(x: Operand) -> Value:
    return each(lambda x: x * (180 / math.pi), x)


@_componentwise
def sqrt(x: Operand) -> Value:
    return each(lambda x: unary("sqrt", x), x)


@_componentwise
def exp(x: Operand) -> Value:
    return each(elementary.exponential, x)


@_componentwise
def log(x: Operand) -> Value:
    return each(elementary.logarithm, x)


@_componentwise
def pow(x: Operand, y: Operand) -> Value:
    return each(elementary.power, x, y)


@_componentwise
def abs(x: Operand) -> Value:
    return each(builtins.abs, x)


@_componentwise
def sign(x: Operand) -> Value:
    return each(lambda x: select(x > 0, 1.0, select(x < 0, -1.0, 0.0)), x)


@_componentwise
def floor(x: Operand) -> Value:
    return each(lambda x: unary("floor", x), x)


@_componentwise
def fract(x: Operand) -> Value:
    return each(lambda x: (x - floor(x)).wrapped().within(0, 1), x)


@_componentwise
def min(a: Operand, b: Operand, *more: Operand) -> Value:
    return min(each(minimum, a, b), *more) if more else each(minimum, a, b)


@_componentwise
def max(a: Operand, b: Operand, *more: Operand) -> Value:
    return max(each(maximum, a, b), *more) if more else each(maximum, a, b)


@_componentwise
def clamp(x: Operand, low: Operand = 0.0, high: Operand = 1.0) -> Value:
    """`x` held between `low` and `high`. NaN gives `low`."""
    return each(_clamp, x, low, high)


def _clamp(x: Node, low: Node, high: Node) -> Node:
    held = minimum(maximum(x, low), high)
    return held if low.grows or high.grows else held.wrapped()


@_componentwise
def mix(a: Operand, b: Operand, share: Operand) -> Value:
    """Linear interpolation. Colours blend premultiplied, so a faint one lends less of its hue."""
    blend = each(_mix, a, b, share, alpha_too=True)
    if not isinstance(blend, Color) or isinstance(share, tuple) or size_of(a) != size_of(b):
        return blend
    first, second = alpha_of(a), alpha_of(b)
    if first is second or (first.equals(1) and second.equals(1)):
        return blend
    weight = select(blend.alpha > 0, second * share / blend.alpha, share)
    return Color(as_vec(each(_mix, a, b, weight)), blend.alpha)


def _mix(a: Node, b: Node, share: Node) -> Node:
    return a + (b - a) * share


@_componentwise
def smoothstep(low: Operand, high: Operand, x: Operand) -> Value:
    """0 at `low` and 1 at `high`, which may be the smaller, with a gentle start and end."""
    share = clamp(each(lambda low, high, x: (x - low) * (1 / (high - low)), low, high, x))
    return each(lambda s: (s * s * (3 - 2 * s)).within(0, 1), share)


@_componentwise
def where(condition: Operand, a: Operand, b: Operand) -> Value:
    return each(select, as_node(condition), a, b, alpha_too=True)
