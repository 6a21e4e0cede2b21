"""The values of scalar code: LLVM numbers, arrays, and tuples of them that exist only in Python."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from llvmlite import ir

from motes.backend.llvm import F32, F64, I1, I8, I64, POINTER, prefetch, splat
from motes.base.memory import CACHE_LINE

_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_ON_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_SHIFTS = {ast.LShift: "shl", ast.RShift: "ashr"}
_ON_WHOLES = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"} | _SHIFTS
_ON_BITS = {ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"}


class Array(NamedTuple):
    """With no axes it is a record, or the place of one number."""

    address: Any
    shape: tuple[Any, ...]
    """Python's own numbers where it is fixed by a record's type."""
    dtype: Any

    def element(self, builder: Any, index: Any) -> "Array":
        for side in self.shape[1:]:
            index = builder.mul(index, as_value(side))
        offset = builder.mul(index, I64(self.dtype.itemsize))
        address = builder.gep(self.address, [offset], source_etype=I8)
        return Array(address, self.shape[1:], self.dtype)

    def field(self, builder: Any, name: str) -> "Array":
        dtype, offset = self.dtype.fields[name][:2]
        address = builder.gep(self.address, [I64(offset)], source_etype=I8)
        return Array(address, dtype.shape, dtype.base)

    def read(self, builder: Any) -> Any:
        if self.shape or self.dtype.fields:
            return self
        number = builder.load(self.address, typ=self.stored_type())
        if self.dtype.kind == "f":
            return builder.fpext(number, F64)
        return (builder.sext if self.dtype.kind == "i" else builder.zext)(number, I64)

    def write(self, builder: Any, value: Any) -> None:
        if self.dtype.kind == "f":
            number = builder.fptrunc(converted(builder, value, F64), self.stored_type())
        else:
            number = builder.trunc(converted(builder, value, I64), self.stored_type())
        builder.store(number, self.address)

    def prefetch(self, builder: Any) -> None:
        """Asks for every cache line that a number or record may lie in."""
        last = self.dtype.itemsize - 1 if self.dtype.fields else 0
        for offset in (*range(0, last, CACHE_LINE), last):
            prefetch(builder, builder.gep(self.address, [I64(offset)], source_etype=I8))

    def stored_type(self) -> Any:
        if self.dtype.kind == "f":
            return F32 if self.dtype.itemsize == 4 else F64
        return ir.IntType(8 * self.dtype.itemsize)


def as_value(value: Any) -> Any:
    """Makes Python's numbers constants, inside tuples too. All else stays as it is."""
    if isinstance(value, tuple):
        return rebuilt(type(value), [as_value(part) for part in value])
    kind = {bool: I1, int: I64, float: F64}.get(type(value))
    return value if kind is None else kind(value)


def rebuilt(kind: Any, parts: list[Any]) -> Any:
    return tuple(parts) if kind is tuple else kind(*parts)


def mapped(function: Callable[..., Any], *values: Any) -> Any:
    """Applies a function to the matching numbers of values that have one shape."""
    first = values[0]
    if isinstance(first, tuple):
        parts = [mapped(function, *matching) for matching in zip(*values, strict=True)]
        return rebuilt(type(first), parts)
    return function(*values) if isinstance(first, ir.Value) else first


def numbers_of(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from numbers_of(part)
    elif isinstance(value, ir.Value):
        yield value


def room_for(builder: Any, like: Any) -> Any:
    """Stack space for a value. In the entry block, LLVM turns it into registers."""
    first = ir.IRBuilder(builder.function.entry_basic_block)
    first.position_at_start(first.block)
    slots = sum(_lanes(number.type) for number in numbers_of(like))
    room = first.alloca(ir.ArrayType(I64, slots))
    room.type = POINTER
    builder.position_at_end(builder.block)
    return room


def load_slots(builder: Any, block: Any, like: Any) -> Any:
    """Reads a value of that shape from eight bytes for each of its numbers."""
    slots = _slots(builder, block, like)
    return mapped(lambda number: builder.load(next(slots), typ=number.type, align=8), like)


def store_slots(builder: Any, block: Any, like: Any, value: Any) -> None:
    slots = _slots(builder, block, like)
    mapped(lambda a, b: builder.store(converted(builder, b, a.type), next(slots), 8), like, value)


def _slots(builder: Any, block: Any, like: Any) -> Iterator[Any]:
    offset = 0
    for number in numbers_of(like):
        yield builder.gep(block, [I64(offset)], source_etype=I64) if offset else block
        offset += _lanes(number.type)


def _lanes(kind: Any) -> int:
    return kind.count if isinstance(kind, ir.VectorType) else 1


def _operand(builder: Any, value: Any) -> Any:
    """Arithmetic on a record's row of float32s works on all at once, in float32, as in NumPy."""
    if not isinstance(value, Array):
        return value
    return builder.load(value.address, typ=ir.VectorType(F32, value.shape[0]), align=4)


def converted(builder: Any, number: Any, kind: Any) -> Any:
    """Widens a condition to a whole number, and that to a float. Never narrows."""
    if number.type == kind:
        return number
    if _lanes(kind) > 1:
        return splat(builder, builder.fptrunc(converted(builder, number, F64), F32), kind.count)
    if kind == F64 and isinstance(number, ir.Constant):
        return F64(float(number.constant))
    if number.type == I1:
        return converted(builder, builder.zext(number, I64), kind)
    if kind != F64:
        raise TypeError(f"a {number.type} cannot be kept in a {kind}")
    return builder.sitofp(number, F64)


def alike(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    a, b = _operand(builder, a), _operand(builder, b)
    kind = max(a.type, b.type, key=lambda kind: (_lanes(kind), kind == F64, kind == I64))
    return converted(builder, a, kind), converted(builder, b, kind)


def truth(builder: Any, number: Any) -> Any:
    return number if number.type == I1 else compared(builder, ast.NotEq, number, I64(0))


def compared(builder: Any, operator: Any, a: Any, b: Any) -> Any:
    a, b = alike(builder, a, b)
    on_floats = builder.fcmp_unordered if operator is ast.NotEq else builder.fcmp_ordered
    compare = builder.icmp_signed if isinstance(a.type, ir.IntType) else on_floats
    return compare(_SIGNS[operator], a, b)


def combined(builder: Any, operator: Any, a: Any, b: Any) -> Any:
    a, b = alike(builder, a, b)
    if operator in _ON_BITS:
        return getattr(builder, _ON_BITS[operator])(a, b)
    if not isinstance(a.type, ir.IntType):
        return getattr(builder, _ON_FLOATS[operator])(a, b)
    kind, names = (F64, _ON_FLOATS) if operator is ast.Div else (I64, _ON_WHOLES)
    return getattr(builder, names[operator])(*(converted(builder, x, kind) for x in (a, b)))


def chosen(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return mapped(lambda x, y: builder.select(condition, *alike(builder, x, y)), a, b)
