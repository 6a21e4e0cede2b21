"""Interval arithmetic: lower and upper bounds on a node's value."""

import math
from collections.abc import Callable, Mapping

from motes.formula.graph import Node
from motes.formula.operations import BOOL, UINT

Interval = tuple[float, float]
_UNBOUNDED: Interval = (-math.inf, math.inf)


def bounds_of(root: Node, inputs: Mapping[str, Interval]) -> Interval:
    """An interval that holds every value of `root`, up to rounding. Other inputs are unbounded."""
    found: dict[Node, Interval] = {}
    waiting = [root]
    while waiting:
        node = waiting[-1]
        meant = node if node.means is None else node.means
        if missing := [arg for arg in meant.args if arg not in found]:
            waiting += missing
            continue
        low, high = _interval(meant, [found[arg] for arg in meant.args], inputs)
        minimum, maximum = node.bounds or _UNBOUNDED
        found[waiting.pop()] = (
            (minimum, maximum)
            if math.isnan(low) or math.isnan(high)
            else (max(low, minimum), min(high, maximum))
        )
    return found[root]


def _interval(node: Node, args: list[Interval], inputs: Mapping[str, Interval]) -> Interval:
    if node.is_known:
        return node.value, node.value
    if node.dtype in (BOOL, UINT):
        return 0, 1 if node.dtype == BOOL else 2**32
    if isinstance(node.value, str):
        return inputs.get(node.value, _UNBOUNDED)
    if node.op == "mul" and node.args[0] is node.args[1]:
        args = [_magnitude(args[0])] * 2
    return _RULES[node.op](*args) if node.op in _RULES else _UNBOUNDED


def _product(a: Interval, b: Interval) -> Interval:
    corners = [x * y if x and y else 0.0 for x in a for y in b]
    return min(corners), max(corners)


def _magnitude(a: Interval) -> Interval:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


def _exp(a: Interval) -> Interval:
    return math.exp(min(a[0], 700)), math.exp(a[1]) if a[1] < 700 else math.inf


def _log(a: Interval) -> Interval:
    low, high = (math.log(end) if end > 0 else -math.inf for end in a)
    return low, high


def _power(base: Interval, exponent: Interval) -> Interval:
    low, high = _exp(_product(_log(_magnitude(base)), exponent))
    return (low if base[0] >= 0 else -high), high


_RULES: dict[str, Callable[..., Interval]] = {
    "add": lambda a, b: (a[0] + b[0], a[1] + b[1]),
    "sub": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "mul": _product,
    "div": lambda a, b: _product(a, (1 / b[1], 1 / b[0])) if b[0] > 0 or b[1] < 0 else _UNBOUNDED,
    "neg": lambda a: (-a[1], -a[0]),
    "abs": _magnitude,
    "sqrt": lambda a: (math.sqrt(max(a[0], 0)), math.sqrt(max(a[1], 0))),
    "floor": lambda a: (a[0] - 1, a[1]),
    "round": lambda a: (a[0] - 0.5, a[1] + 0.5),
    "min": lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    "max": lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    "select": lambda _, a, b: (min(a[0], b[0]), max(a[1], b[1])),
    "exp": _exp,
    "log": _log,
    "pow": _power,
    "to_float": lambda a: a,
    "to_double": lambda a: a,
}
