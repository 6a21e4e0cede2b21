"""What each operation of a graph means, in NumPy. The native back end must give the same bits."""

import operator
from collections.abc import Callable

import numpy as np

FLOAT, DOUBLE, UINT, BOOL = "float32", "float64", "uint32", "bool"

MAX_UINT = 2.0**31 - 128
"""Conversions clamp to this, the largest float32 that a signed 32-bit integer holds."""
FLOAT_LAYOUTS = {FLOAT: (23, 127), DOUBLE: (52, 1023)}
"""The bits of the fraction, and the bias of the exponent."""


def _min(a: np.ndarray, b: np.ndarray | float) -> np.ndarray:
    return np.where(a < b, a, b)


def _max(a: np.ndarray, b: np.ndarray | float) -> np.ndarray:
    return np.where(a > b, a, b)


def _to_uint(x: np.ndarray) -> np.ndarray:
    return _min(_max(x, 0), MAX_UINT).astype(UINT)


def _power_of_two(n: np.ndarray) -> np.ndarray:
    fraction_bits, bias = FLOAT_LAYOUTS[n.dtype.name]
    exponent = _min(_max(n, 1 - bias), bias).astype(f"i{n.itemsize}")
    return ((exponent + bias) << fraction_bits).view(n.dtype)


def _exponent(x: np.ndarray) -> np.ndarray:
    fraction_bits, bias = FLOAT_LAYOUTS[x.dtype.name]
    return (((x.view(f"i{x.itemsize}") >> fraction_bits) & (2 * bias + 1)) - bias).astype(x.dtype)


MEANINGS: dict[str, Callable[..., np.ndarray]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "round": np.rint,
    # Compare and select, so a NaN in the first operand gives the second.
    "min": _min,
    "max": _max,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": lambda a, b: a << (b & 31),
    "shr": lambda a, b: a >> (b & 31),
    "select": np.where,
    "pow2": _power_of_two,
    "exponent": _exponent,
    "to_uint": _to_uint,
    "to_float": lambda x: x.astype(FLOAT),
    "to_double": lambda x: x.astype(DOUBLE),
}

_IN_PYTHON = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
"""The operations that are folded most. On doubles, Python gives the same bits far sooner."""


def fold(op: str, operands: list[tuple[float, str]]) -> float:
    """Constant folding: one operation on (value, dtype) pairs, as a Python number."""
    if op in _IN_PYTHON and operands[0][1] == DOUBLE:
        return _IN_PYTHON[op](operands[0][0], operands[1][0])
    with np.errstate(all="ignore"):
        return MEANINGS[op](*[np.array(value, dtype) for value, dtype in operands]).item()
