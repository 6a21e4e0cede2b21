"""The functions of formulas, for those written in Python: `lambda t: 3 * m.math.sin(t)`.

Each returns a part of a formula, not a number. Trigonometry is in radians.
"""

from collections.abc import Callable

from motes.formula.tracing import Expression
from motes.formula.tracing import call as _call

__all__ = [
    "abs", "atan2", "blackbody", "clamp", "cos", "cross", "curl", "degrees", "dot", "exp",
    "floor", "fract", "gaussian", "hsv", "length", "log", "max", "min", "mix", "noise",
    "normalize", "pi", "pow", "radians", "random", "random_direction", "rgb", "sign", "sin",
    "smoothstep", "sqrt", "tan", "vec", "where",
]  # fmt: skip

pi = 3.141592653589793


def __dir__() -> list[str]:
    return __all__


def _given(*args: object) -> list[object]:
    return [arg for arg in args if arg is not None]


def _of_one(name: str) -> Callable[[object], Expression]:
    def function(x: object) -> Expression:
        return _call(name, x)

    function.__name__ = function.__qualname__ = name
    return function


abs, sign, floor, fract = map(_of_one, ["abs", "sign", "floor", "fract"])
sin, cos, tan, radians, degrees = map(_of_one, ["sin", "cos", "tan", "radians", "degrees"])
sqrt, exp, log, length, normalize = map(_of_one, ["sqrt", "exp", "log", "length", "normalize"])


def vec(*parts: object) -> Expression:
    """A vector of 2 or 3 numbers."""
    return _call("vec", *parts)


def dot(a: object, b: object) -> Expression:
    return _call("dot", a, b)


def cross(a: object, b: object) -> Expression:
    """In 2D, it is a number: the z that the product would have."""
    return _call("cross", a, b)


def atan2(y: object, x: object) -> Expression:
    return _call("atan2", y, x)


def pow(x: object, y: object) -> Expression:
    return _call("pow", x, y)


def min(a: object, b: object, *more: object) -> Expression:
    return _call("min", a, b, *more)


def max(a: object, b: object, *more: object) -> Expression:
    return _call("max", a, b, *more)


def clamp(x: object, low: object = 0, high: object = 1) -> Expression:
    return _call("clamp", x, low, high)


def mix(a: object, b: object, share: object) -> Expression:
    """`a` where the share is 0, and `b` where it is 1."""
    return _call("mix", a, b, share)


def smoothstep(low: object, high: object, x: object) -> Expression:
    """0 at `low` and 1 at `high`, with a gentle start and end."""
    return _call("smoothstep", low, high, x)


def where(condition: object, a: object, b: object) -> Expression:
    """`a` where the condition holds, and `b` elsewhere."""
    return _call("where", condition, a, b)


def noise(point: object, time: object = None) -> Expression:
    """Smooth noise from -1 to 1, of a number or vector, with features about 1 across."""
    return _call("noise", *_given(point, time))


def curl(point: object, time: object = None) -> Expression:
    """A swirling flow without divergence, of about length 1."""
    return _call("curl", *_given(point, time))


def rgb(red: object, green: object, blue: object, alpha: object = None) -> Expression:
    return _call("rgb", *_given(red, green, blue, alpha))


def hsv(hue: object, saturation: object = 1, value: object = 1) -> Expression:
    """All three run from 0 to 1, and the hue goes round."""
    return _call("hsv", hue, saturation, value)


def blackbody(kelvin: object) -> Expression:
    """The colour of something that glows at that temperature."""
    return _call("blackbody", kelvin)


def random(a: object = None, b: object = None, *, fresh: bool = False) -> Expression:
    """From 0 to 1, or from `a` to `b`. Fixed for the particle's life, unless `fresh`."""
    return _call("random", *_given(a, b), fresh=fresh)


def gaussian(mean: object = 0, spread: object = 1, *, fresh: bool = False) -> Expression:
    """A draw from the normal distribution."""
    return _call("gaussian", mean, spread, fresh=fresh)


def random_direction(*, fresh: bool = False) -> Expression:
    """A vector of length 1."""
    return _call("random_direction", fresh=fresh)
