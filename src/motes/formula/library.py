"""The functions of formulas. Each takes numbers, nodes or vectors."""

import builtins
import math
from typing import Any

from motes.base.errors import EffectError
from motes.formula import elementary
from motes.formula.colors import blackbody, hsv, rgb
from motes.formula.graph import Node, as_node, maximum, minimum, select, unary
from motes.formula.noise import curl, noise
from motes.formula.vectors import Color, Vec, each, size_of, wording

__all__ = [
    "abs", "atan2", "blackbody", "clamp", "cos", "cross", "curl", "degrees", "dot", "exp",
    "floor", "fract", "hsv", "length", "log", "max", "min", "mix", "noise", "normalize", "pow",
    "radians", "rgb", "sign", "sin", "smoothstep", "sqrt", "tan", "vec", "where",
]  # fmt: skip

_TINY_SQUARE = 1e-36


def vec(*parts: Any) -> Vec:
    """A vector of these numbers. A vector among them gives all of its own."""
    return Vec(n for part in parts for n in (part if isinstance(part, tuple) else (part,)))


def dot(a: Any, b: Any) -> Any:
    if isinstance(a, tuple) != isinstance(b, tuple):
        raise EffectError(f"dot needs two vectors, not {wording(a)} and {wording(b)}.")
    products = each(lambda x, y: x * y, a, b)
    return sum(products) if isinstance(products, tuple) else products


def cross(a: Any, b: Any) -> Any:
    """In 2D, the number that would be its z."""
    if not (isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b)):
        raise EffectError(f"cross needs two vectors, not {wording(a)} and {wording(b)}.")
    z = a[0] * b[1] - a[1] * b[0]
    return z if len(a) == 2 else vec(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], z)


def length(v: Any) -> Any:
    return sqrt(dot(v, v)) if isinstance(v, tuple) else abs(v)


def normalize(v: Any) -> Any:
    """Of length 1, or zero if `v` is."""
    if not isinstance(v, Vec):
        return sign(v)
    square = dot(v, v)
    return v * select(square > _TINY_SQUARE, 1 / sqrt(square), 0.0)


def sin(x: Any) -> Any:
    return each(lambda x: elementary.sine(x * (1 / math.tau)), x)


def cos(x: Any) -> Any:
    return each(lambda x: elementary.cosine(x * (1 / math.tau)), x)


def tan(x: Any) -> Any:
    return sin(x) / cos(x)


def atan2(y: Any, x: Any) -> Any:
    return each(elementary.angle, y, x)


def radians(x: Any) -> Any:
    return each(lambda x: x * (math.pi / 180), x)


def degrees(x: Any) -> Any:
    return each(lambda x: x * (180 / math.pi), x)


def sqrt(x: Any) -> Any:
    return each(lambda x: unary("sqrt", x), x)


def exp(x: Any) -> Any:
    return each(elementary.exponential, x)


def log(x: Any) -> Any:
    return each(elementary.logarithm, x)


def pow(x: Any, y: Any) -> Any:
    return each(elementary.power, x, y)


def abs(x: Any) -> Any:
    return each(builtins.abs, x)


def sign(x: Any) -> Any:
    return each(lambda x: select(x > 0, 1.0, select(x < 0, -1.0, 0.0)), x)


def floor(x: Any) -> Any:
    return each(lambda x: unary("floor", x), x)


def fract(x: Any) -> Any:
    return each(lambda x: (x - floor(x)).wrapped().within(0, 1), x)


def min(a: Any, b: Any, *more: Any) -> Any:
    return min(each(minimum, a, b), *more) if more else each(minimum, a, b)


def max(a: Any, b: Any, *more: Any) -> Any:
    return max(each(maximum, a, b), *more) if more else each(maximum, a, b)


def clamp(x: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    """NaN gives `low`."""
    return each(_clamp, x, low, high)


def _clamp(x: Node, low: Node, high: Node) -> Node:
    held = minimum(maximum(x, low), high)
    return held if low.grows or high.grows else held.wrapped()


def mix(a: Any, b: Any, share: Any) -> Any:
    """Colours blend premultiplied, so the more transparent one lends less of its hue."""
    blend = each(_mix, a, b, share, alpha_too=True)
    if not isinstance(blend, Color) or isinstance(share, tuple) or size_of(a) != size_of(b):
        return blend
    first, second = (as_node(getattr(end, "alpha", 1.0)) for end in (a, b))
    if first is second or (first.equals(1) and second.equals(1)):
        return blend
    weight = select(blend.alpha > 0, second * share / blend.alpha, share)
    return Color(each(_mix, a, b, weight), blend.alpha)


def _mix(a: Node, b: Node, share: Node) -> Any:
    return a + (b - a) * share


def smoothstep(low: Any, high: Any, x: Any) -> Any:
    """0 at `low` and 1 at `high`, which may be the smaller, with a gentle start and end."""
    share = clamp(each(lambda low, high, x: (x - low) * (1 / (high - low)), low, high, x))
    return each(lambda s: (s * s * (3 - 2 * s)).within(0, 1), share)


def where(condition: Any, a: Any, b: Any) -> Any:
    return each(select, as_node(condition), a, b, alpha_too=True)
