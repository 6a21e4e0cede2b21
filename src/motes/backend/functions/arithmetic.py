"""Operators on the numbers and vectors of kernel functions, and the rules for mixing types."""

import ast
import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from motes.backend.functions.values import (
    NUMBER_TYPES,
    Array,
    Parts,
    StructRef,
    constant,
    rebuilt,
)
from motes.backend.ir import F32, F64, I1, I32, I64, POINTER, Builder, Type, Value

_IN_PYTHON: dict[type, Callable[..., object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}
_ON_BITS: dict[type, str] = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_OPCODES: dict[type, tuple[str, str]] = {  # For whole numbers, and for floats.
    ast.Add: ("add", "fadd"),
    ast.Sub: ("sub", "fsub"),
    ast.Mult: ("mul", "fmul"),
    ast.Div: ("", "fdiv"),
    ast.LShift: ("shl", ""),
    ast.RShift: ("ashr", ""),
    ast.Lt: ("icmp slt", "fcmp olt"),
    ast.LtE: ("icmp sle", "fcmp ole"),
    ast.Gt: ("icmp sgt", "fcmp ogt"),
    ast.GtE: ("icmp sge", "fcmp oge"),
    ast.Eq: ("icmp eq", "fcmp oeq"),
    ast.NotEq: ("icmp ne", "fcmp une"),
}
_RANK = {I1: 0, I32: 1, I64: 2, F32: 3, F64: 4}


def is_known(value: object) -> bool:
    """Whether it is a plain Python object, and so known at compile time."""
    return not isinstance(value, Value | tuple)


def number(b: Builder, value: object) -> Value:
    """A scalar or vector. A row of float32 whose length is fixed is loaded as a vector."""
    if not isinstance(value, Array):
        return constant(value)
    lanes = value.shape[0] if len(value.shape) == 1 else None
    if value.dtype != np.float32 or not isinstance(lanes, int):
        raise TypeError("only a row of float32 of a fixed length can be used as a vector")
    return b.load(F32.vector(lanes), value.address)


def converted(b: Builder, value: object, kind: Type, may_narrow: bool = False) -> Value:
    """Widens a number. Only a constant narrows unasked, or a scalar that becomes a vector."""
    fits = kind.is_float or isinstance(value, bool if kind.element is I1 else int)
    if fits and isinstance(value, int | float | np.float32):
        return kind(float(value) if kind.is_float else int(value))
    x = number(b, value)
    if x.type is kind:
        return x
    old, new = x.type.element, kind.element
    narrows = new.bits < old.bits and new.is_float == old.is_float
    may_narrow |= kind.lanes > x.type.lanes and new is not I1
    is_lost = (old.is_float and not new.is_float) or (narrows and not may_narrow)
    if is_lost or x.type.lanes not in (0, kind.lanes) or POINTER in (old, new):
        raise TypeError(f"a {x.type} cannot be kept in a {kind}")
    if old.is_float:
        opcode = "fptrunc" if narrows else "fpext"
    elif new.is_float:
        opcode = "uitofp" if old is I1 else "sitofp"
    else:
        opcode = "trunc" if narrows else "zext" if old is I1 else "sext"
    return b.splat(b.cast(opcode, x, new), kind.lanes)


def alike(b: Builder, x: object, y: object) -> tuple[Value, Value]:
    """Brings two operands to one type."""
    x, y = (side if type(side) in NUMBER_TYPES else number(b, side) for side in (x, y))
    kinds = [constant(side).type for side in (x, y)]
    if kinds[0] is not kinds[1]:
        # A Python float takes the width of a float that it meets.
        if F32 in kinds and float in (type(x), type(y)):
            kinds = [F32]
        lanes = max(kind.lanes for kind in kinds)
        element = max((kind.element for kind in kinds), key=_RANK.__getitem__)
        if lanes and element is not I1:
            element = F32 if element.is_float else I32
        kinds = [element.vector(lanes)]
    return converted(b, x, kinds[0]), converted(b, y, kinds[0])


def part_by_part(function: Callable[..., object], *values: object) -> object:
    """Applies a function to values, or to their matching parts if any is `Parts`."""
    sides = [value if isinstance(value, Parts) else (value,) for value in values]
    if not any(isinstance(value, Parts) for value in values):
        return function(*values)
    count = max(map(len, sides))
    filled = [tuple(side) * count if len(side) == 1 else side for side in sides]
    return Parts([function(*parts) for parts in zip(*filled, strict=True)])


def truth(b: Builder, value: object) -> Value | bool:
    if is_known(value):
        return bool(value)
    x = number(b, value)
    return x if x.type.element is I1 else _operated(b, ast.NotEq, x, 0)


def combined(b: Builder, op: type, x: object, y: object) -> object:
    """The result of a binary operator or a comparison."""
    if op is ast.In and isinstance(y, tuple):
        return reduce(partial(combined, b, ast.BitOr), [combined(b, ast.Eq, x, z) for z in y])
    if op in (ast.Is, ast.IsNot) and isinstance(x, StructRef) and y is None:
        return b.binary("icmp eq" if op is ast.Is else "icmp ne", x.address, POINTER(0))
    if (is_known(x) and is_known(y)) or (op in (ast.Is, ast.IsNot) and y is None):
        return _IN_PYTHON[op](x, y)
    return part_by_part(lambda left, right: _operated(b, op, left, right), x, y)


def _operated(b: Builder, op: type, left: object, right: object) -> Value:
    x, y = alike(b, left, right)
    if op in _ON_BITS and not x.type.is_float:
        return b.binary(_ON_BITS[op], x, y)
    if not x.type.is_float and (op is ast.Div or x.type is I1):
        kind = I64 if op is not ast.Div else F32.vector(x.type.lanes) if x.type.lanes else F64
        x, y = converted(b, x, kind), converted(b, y, kind)
    if op in (ast.FloorDiv, ast.Mod) and not x.type.is_float:
        return _floor_divided(b, x, y)[op is ast.Mod]
    if not (opcode := _OPCODES.get(op, ("", ""))[x.type.is_float]):
        raise TypeError(f"that operator does not take a {x.type}")
    return b.binary(opcode, x, y)


def _floor_divided(b: Builder, x: Value, y: Value) -> tuple[Value, Value]:
    """Python's quotient and remainder. The processor's own round toward zero."""
    quotient, rest, zero = b.binary("sdiv", x, y), b.binary("srem", x, y), x.type(0)
    signs_differ = b.binary("icmp slt", b.binary("xor", rest, y), zero)
    is_over = b.binary("and", signs_differ, b.binary("icmp ne", rest, zero))
    lower = b.select(is_over, b.binary("sub", quotient, x.type(1)), quotient)
    return lower, b.select(is_over, b.binary("add", rest, y), rest)


def chosen(b: Builder, condition: object, x: object, y: object) -> object:
    """`x` where the condition holds, and else `y`. Both have been worked out."""
    if isinstance(x, tuple) and isinstance(y, tuple) and not isinstance(x, Parts | Array):
        return rebuilt(x, [chosen(b, condition, *pair) for pair in zip(x, y, strict=True)])

    def choose(holds: object, first: object, second: object) -> Value:
        mask, (then, otherwise) = constant(truth(b, holds)), alike(b, first, second)
        if mask.type.lanes and not then.type.lanes:
            kind = (F32 if then.type.is_float else I32).vector(mask.type.lanes)
            then, otherwise = converted(b, first, kind), converted(b, second, kind)
        return b.select(mask, then, otherwise)

    return part_by_part(choose, condition, x, y)
