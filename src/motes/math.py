"""The functions of formulas, for those written in Python: `lambda t: 3 * m.math.sin(t)`.

Each returns a part of a formula, not a number. Trigonometry is in radians.
"""

from typing import Any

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


def _given(*args: Any) -> list[Any]:
    return [arg for arg in args if arg is not None]


def _of_one(name: str) -> Any:
    def function(x: Any) -> Any:
        return _call(name, x)

    function.__name__ = function.__qualname__ = name
    return function


abs, sign, floor, fract = map(_of_one, ["abs", "sign", "floor", "fract"])
sin, cos, tan, radians, degrees = map(_of_one, ["sin", "cos", "tan", "radians", "degrees"])
sqrt, exp, log, length, normalize = map(_of_one, ["sqrt", "exp", "log", "length", "normalize"])


def vec(*parts: Any) -> Any:
    """A vector of 2 or 3 numbers."""
    return _call("vec", *parts)


def dot(a: Any, b: Any) -> Any:
    return _call("dot", a, b)


def cross(a: Any, b: Any) -> Any:
    """In 2D, the number that would be its z."""
    return _call("cross", a, b)


def atan2(y: Any, x: Any) -> Any:
    return _call("atan2", y, x)


def pow(x: Any, y: Any) -> Any:
    return _call("pow", x, y)


def min(a: Any, b: Any, *more: Any) -> Any:
    return _call("min", a, b, *more)


def max(a: Any, b: Any, *more: Any) -> Any:
    return _call("max", a, b, *more)


def clamp(x: Any, low: Any = 0, high: Any = 1) -> Any:
    return _call("clamp", x, low, high)


def mix(a: Any, b: Any, share: Any) -> Any:
    """`a` where the share is 0, and `b` where it is 1."""
    return _call("mix", a, b, share)


def smoothstep(low: Any, high: Any, x: Any) -> Any:
    """0 at `low` and 1 at `high`, with a gentle start and end."""
    return _call("smoothstep", low, high, x)


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds, and `b` elsewhere."""
    return _call("where", condition, a, b)


def noise(point: Any, time: Any = None) -> Any:
    """Smooth noise from -1 to 1, of a number or vector, with features about 1 across."""
    return _call("noise", *_given(point, time))


def curl(point: Any, time: Any = None) -> Any:
    """A swirling flow without divergence, of about length 1."""
    return _call("curl", *_given(point, time))


def rgb(red: Any, green: Any, blue: Any, alpha: Any = None) -> Any:
    return _call("rgb", *_given(red, green, blue, alpha))


def hsv(hue: Any, saturation: Any = 1, value: Any = 1) -> Any:
    """All three run from 0 to 1, and the hue goes round."""
    return _call("hsv", hue, saturation, value)


def blackbody(kelvin: Any) -> Any:
    """The colour of something that glows at that temperature."""
    return _call("blackbody", kelvin)


def random(a: Any = None, b: Any = None, *, fresh: bool = False) -> Any:
    """From 0 to 1, or from `a` to `b`. Fixed for the particle's life, unless `fresh`."""
    return _call("random", *_given(a, b), fresh=fresh)


def gaussian(mean: Any = 0, spread: Any = 1, *, fresh: bool = False) -> Any:
    """A draw from the normal distribution."""
    return _call("gaussian", mean, spread, fresh=fresh)


def random_direction(*, fresh: bool = False) -> Any:
    """A vector of length 1."""
    return _call("random_direction", fresh=fresh)
