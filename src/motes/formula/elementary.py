"""Elementary functions as series in the graph, so that every machine gives the same bits.

In float32, sin, cos, exp, log and atan2 are within 1e-6 of the truth (relative for exp and log,
absolute for the others) for arguments of ordinary size. Float64 nodes take more terms.
"""

import math
from collections.abc import Sequence

from motes.formula.graph import Node, as_node, constant, maximum, minimum, select, unary
from motes.formula.operations import DOUBLE

_MAX_INTEGER_EXPONENT = 32
_LN2 = 0.6931471805599453
_LN2_HIGH = 0.693359375
"""The leading bits of ln 2, so that its product with a whole exponent is exact."""
_EXP_RANGE = 86.0
_SMALLEST_NORMAL = 2.0**-126


def polynomial(x: Node, coefficients: Sequence[float]) -> Node:
    """Horner's rule. The coefficients start with the constant term."""
    total = as_node(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _terms(x: Node, for_float32: int, for_float64: int) -> range:
    return range(for_float64 if x.dtype == DOUBLE else for_float32)


def off_whole(x: Node) -> Node:
    """How far x is from the nearest whole number: -0.5 to 0.5."""
    return (x - unary("round", x)).wrapped()


def sine(turns: Node) -> Node:
    """The sine of an angle in turns, not radians. `cosine` takes turns too."""
    part = off_whole(turns)
    return _quarter_sine(maximum(minimum(0.5 - part, part), -0.5 - part))


def cosine(turns: Node) -> Node:
    return _quarter_sine(0.25 - abs(off_whole(turns)))


def _quarter_sine(turns: Node) -> Node:
    series, term = [], math.tau
    for n in _terms(turns, 7, 11):
        series.append(term)
        term *= -math.tau * math.tau / ((2 * n + 2) * (2 * n + 3))
    return minimum(1.0, maximum(-1.0, turns * polynomial(turns * turns, series))).within(-1, 1)


def exponential(x: Node) -> Node:
    """exp(x). It is 0 below -86, and overflows float32 above 89."""
    x = x.as_float()
    held = minimum(_EXP_RANGE + 3, maximum(-_EXP_RANGE, x)).wrapped()
    whole = unary("round", held * (1 / _LN2))
    rest = held - whole * _LN2_HIGH - whole * (_LN2 - _LN2_HIGH)
    series = [1 / math.factorial(n) for n in _terms(held, 7, 13)]
    result = polynomial(rest, series) * 2 * unary("pow2", whole - 1)
    return select(x < -_EXP_RANGE, 0.0, result).meaning("exp", x)


def logarithm(x: Node) -> Node:
    x = x.as_float().wrapped()
    whole = unary("exponent", x * math.sqrt(2))
    near_one = x * unary("pow2", -whole)
    z = (near_one - 1) / (near_one + 1)
    result = z * polynomial(z * z, [2 / (2 * n + 1) for n in _terms(x, 5, 10)]) + whole * _LN2
    beyond = select(x > 1, math.inf, select(x >= 0, -math.inf, math.nan))
    is_ordinary = (x >= _SMALLEST_NORMAL) & (x < 1 / _SMALLEST_NORMAL)
    return select(is_ordinary, result, beyond).meaning("log", x)


def power(base: Node, exponent: Node) -> Node:
    base, exponent = base.as_float(), exponent.as_float()
    if exponent.is_known and abs(exponent.value) <= _MAX_INTEGER_EXPONENT:
        if float(exponent.value).is_integer():
            return _integer_power(base, int(exponent.value))
        if exponent.equals(0.5):
            return unary("sqrt", base)
    size = exponential(logarithm(abs(base)) * exponent)
    half = exponent * 0.5
    is_even, is_integer = unary("floor", half) == half, unary("floor", exponent) == exponent
    sign = select(is_even, 1.0, select(is_integer, -1.0, math.nan))
    result = select(exponent == 0, 1.0, select(base < 0, size * sign, size))
    return result.meaning("pow", base, exponent)


def _integer_power(base: Node, exponent: int) -> Node:
    if exponent < 0:
        return 1 / _integer_power(base, -exponent)
    result = constant(1)
    for bit in f"{exponent:b}":
        result = result * result * base if bit == "1" else result * result
    return result


def angle(y: Node, x: Node) -> Node:
    """atan2, in radians. It is 0 at the origin."""
    across, along = abs(y).wrapped(), abs(x).wrapped()
    slope = minimum(across, along) / maximum(maximum(across, along), _SMALLEST_NORMAL)
    is_steep = slope > math.sqrt(2) - 1
    z = select(is_steep, (slope - 1) / (slope + 1), slope)
    series = [(-1) ** n / (2 * n + 1) for n in _terms(z, 8, 17)]
    result = z * polynomial(z * z, series) + select(is_steep, math.pi / 4, 0.0)
    result = select(across > along, math.pi / 2 - result, result)
    result = select(x < 0, math.pi - result, result)
    return select(y < 0, -result, result).within(-math.pi, math.pi)
