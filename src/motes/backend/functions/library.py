"""The functions of Python, `math` and NumPy that kernel functions may call."""

import ast
import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from motes.backend.functions import memory
from motes.backend.functions.arithmetic import (
    alike,
    chosen,
    combined,
    converted,
    is_known,
    number,
    part_by_part,
    truth,
)
from motes.backend.functions.memory import FunctionBuilder
from motes.backend.functions.values import (
    NUMBER_TYPES,
    REFERENCES,
    Array,
    Parts,
    StructList,
    constant,
)
from motes.backend.ir import F32, F64, I1, I32, I64, Type, Value
from motes.formula import graph
from motes.formula import library as formulas

Emit = TypeVar("Emit", bound=Callable[..., object])

EMITTERS: dict[object, Callable[..., object]] = {}
"""For each function that is not translated, what writes a call of it, given the builder."""
FOLDED = {min, max, abs, bool, int, float, round, math.sqrt, math.floor, math.ceil, np.float32}
"""These are simply called when their arguments are known at compile time."""
UNROLLED: dict[object, Callable[..., Iterable[object]]] = {
    function: function for function in (tuple, zip, enumerate, reversed, range)
}
"""So are these, on tuples and constants. Each gives a tuple."""


def emits(*functions: object) -> Callable[[Emit], Emit]:
    """Registers how calls of these functions are compiled."""

    def register(emit: Emit) -> Emit:
        EMITTERS.update(dict.fromkeys(functions, emit))
        return emit

    return register


def _on_each_part(emit: Callable[[FunctionBuilder, Value], Value]) -> Callable[..., object]:
    return lambda b, x: part_by_part(lambda part: emit(b, number(b, part)), x)


def _extreme(op: type, b: FunctionBuilder, *values: object) -> object:
    """As Python's: a later number wins only if it is beyond, so a NaN there is passed over."""

    def better(best: object, other: object) -> Value:
        x, y = alike(b, best, other)
        return b.select(number(b, combined(b, op, y, x)), y, x)

    return reduce(partial(part_by_part, better), values)


emits(min, np.minimum)(partial(_extreme, ast.Lt))
emits(max, np.maximum)(partial(_extreme, ast.Gt))
emits(np.where)(chosen)
emits(bool)(truth)
emits(Parts)(lambda _, parts: Parts(parts))


@emits(abs)
@_on_each_part
def _abs(b: FunctionBuilder, x: Value) -> Value:
    return (
        b.intrinsic("fabs", x.type, x) if x.type.is_float else b.intrinsic("abs", x.type, x, I1(0))
    )


@emits(math.sqrt)
def _sqrt_of_f64(b: FunctionBuilder, x: object) -> Value:
    return b.intrinsic("sqrt", F64, converted(b, x, F64))


@emits(np.sqrt)
@_on_each_part
def _sqrt(b: FunctionBuilder, x: Value) -> Value:
    return b.intrinsic("sqrt", x.type, x) if x.type.is_float else _sqrt_of_f64(b, x)


@emits(np.floor)
@_on_each_part
def _floor(b: FunctionBuilder, x: Value) -> Value:
    return b.round(x, down=True)


def _saturated(b: FunctionBuilder, x: Value) -> Value:
    """A number beyond an i64 gives the nearest one, and NaN gives 0."""
    return b.intrinsic("fptosi.sat", I64, x, typed=(I64, x.type))


emits(math.floor)(lambda b, x: _saturated(b, b.round(converted(b, x, F64), down=True)))


@emits(math.ceil)
def _ceil(b: FunctionBuilder, x: object) -> Value:
    return _saturated(b, b.negate(b.round(b.negate(converted(b, x, F64)), down=True)))


@emits(round)
def _round(b: FunctionBuilder, x: object, digits: int | None = None) -> Value:
    """With digits it differs from Python's only within rounding of a tie, or past 2**53."""
    if digits is None:
        return _saturated(b, b.round(converted(b, x, F64)))
    scale = F64(10**digits)
    return b.binary("fdiv", b.round(b.binary("fmul", converted(b, x, F64), scale)), scale)


@emits(int, np.int32)
@_on_each_part
def _int(b: FunctionBuilder, x: Value) -> Value:
    kind = I32.vector(x.type.lanes) if x.type.lanes else I64
    return b.cast("fptosi", x, kind.element) if x.type.is_float else converted(b, x, kind)


def _as_float(element: Type) -> Callable[..., object]:
    return _on_each_part(lambda b, x: converted(b, x, element.vector(x.type.lanes), True))


emits(float)(_as_float(F64))
emits(np.float32)(_as_float(F32))


@emits(math.isfinite)
def _is_finite(b: FunctionBuilder, x: object) -> object:
    return combined(b, ast.Lt, _abs(b, x), math.inf)


@emits(isinstance)
def _is_instance(_: FunctionBuilder, value: object, kind: type) -> bool:
    """Known at compile time."""
    is_number = isinstance(value, Value) and kind in NUMBER_TYPES
    return constant(value).type is NUMBER_TYPES[kind] if is_number else isinstance(value, kind)


@emits(sum, np.sum)
def _sum(b: FunctionBuilder, values: Iterable[object], axis: int = 0) -> object:
    """Of a tuple, or of `Parts`."""
    if axis or isinstance(values, REFERENCES):
        raise TypeError("only the parts of a tuple can be summed")
    return reduce(partial(combined, b, ast.Add), values)


@emits(len)
def _len(_: FunctionBuilder, value: tuple[object, ...]) -> object:
    if isinstance(value, Array):
        return value.shape[0]
    return value.length if isinstance(value, StructList) else len(value)


def _sides(shape: object) -> tuple[object, ...]:
    return shape if isinstance(shape, tuple) and not isinstance(shape, REFERENCES) else (shape,)


@emits(np.empty)
def _on_the_stack(b: FunctionBuilder, shape: object, dtype: np.dtype) -> Array:
    sides = [side for side in _sides(shape) if isinstance(side, int)]
    if len(sides) < len(_sides(shape)):
        raise TypeError("its size must be a constant")
    size = math.prod(sides) * np.dtype(dtype).itemsize
    return Array(b.reserve(I64, -(-size // 8)), tuple(sides), np.dtype(dtype))


@emits(np.ndarray.view)
def _view(b: FunctionBuilder, array: Array, dtype: np.dtype) -> Array:
    *sides, last = array.shape
    old, new = array.dtype.itemsize, np.dtype(dtype).itemsize
    length = last if old == new else combined(b, ast.FloorDiv, memory.product(b, [last, old]), new)
    return Array(array.address, (*sides, memory.product(b, [length])), np.dtype(dtype))


@emits(np.ndarray.reshape)
def _reshape(b: FunctionBuilder, array: Array, *shape: object) -> Array:
    """Every side must be given, but for a lone -1."""
    size = memory.product(b, array.shape)
    sides = _sides(shape[0]) if len(shape) == 1 else shape
    if is_known(sides[0]) and sides == (-1,):
        return Array(array.address, (size,), array.dtype)
    address = memory.checked(b, array.address, 0, size, memory.product(b, sides))
    return Array(address, tuple(memory.product(b, [side]) for side in sides), array.dtype)


emits(np.ndarray.copy)(number)

# These words of graphs work on numbers and `Parts` too, so that one function can be both.
emits(graph.minimum)(lambda b, x, y: _extreme(ast.Lt, b, y, x))
emits(graph.maximum)(lambda b, x, y: _extreme(ast.Gt, b, y, x))
emits(formulas.where)(chosen)
emits(formulas.sqrt)(_sqrt)


@emits(formulas.dot)
def _dot(b: FunctionBuilder, x: Parts, y: Parts) -> object:
    return _sum(b, [combined(b, ast.Mult, *pair) for pair in zip(x, y, strict=True)])


emits(formulas.length)(lambda b, x: _sqrt(b, _dot(b, x, x)))


@emits(formulas.normalize)
def _normalize(b: FunctionBuilder, x: Parts) -> object:
    square = _dot(b, x, x)
    inverse = combined(b, ast.Div, 1.0, _sqrt(b, square))
    is_long = combined(b, ast.Gt, square, formulas.TINY_SQUARE)
    return combined(b, ast.Mult, x, chosen(b, is_long, inverse, 0.0))
