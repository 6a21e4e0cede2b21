"""LLVM instructions on scalars and vectors alike, for any of llvmlite's builders."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from llvmlite import ir

from motes.formula.operations import BOOL, DOUBLE, FLOAT, UINT

I1, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
F32, F64, POINTER = ir.FloatType(), ir.DoubleType(), ir.PointerType()
TYPES = {FLOAT: F32, DOUBLE: F64, UINT: I32, BOOL: I1}


class Line(ir.Value):
    """An instruction given as its text, which is far quicker to make than llvmlite's own."""

    def __init__(self, builder: Any, kind: Any, text: str) -> None:
        block = builder.block
        self.type, self._text = kind, text
        self._name = f'%"{block.name}#{len(block.instructions)}"'
        builder._insert(self)

    def get_reference(self) -> str:
        return self._name

    def __str__(self) -> str:
        return f"{self._name} = {self._text}"


def operand(value: Any) -> str:
    """A value with its type, as an instruction names it."""
    return f"{value.type} {value.get_reference()}"


def binary(builder: Any, opcode: str, a: Any, b: Any) -> Any:
    """Arithmetic, such as "fadd", or a comparison, such as "fcmp olt"."""
    kind = like(a, I1) if "cmp " in opcode else a.type
    return Line(builder, kind, f"{opcode} {operand(a)}, {b.get_reference()}")


def cast(builder: Any, opcode: str, value: Any, element: Any) -> Any:
    kind = like(value, element)
    return Line(builder, kind, f"{opcode} {operand(value)} to {kind}")


def choose(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return Line(builder, a.type, f"select {operand(condition)}, {operand(a)}, {operand(b)}")


def load(builder: Any, kind: Any, address: Any, offset: int = 0) -> Any:
    """From so many bytes past the address."""
    if offset:
        address = Line(builder, POINTER, f"getelementptr i8, {operand(address)}, i64 {offset}")
    return Line(builder, kind, f"load {kind}, {operand(address)}")


@cache
def vector_of(element: Any, lanes: int) -> Any:
    """One object for each type, since each works out its spelling once."""
    return ir.VectorType(element, lanes)


def like(value: Any, element: Any) -> Any:
    """The type of that element with as many lanes as the value."""
    lanes = getattr(value.type, "count", None)
    return element if lanes is None else vector_of(element, lanes)


def filled(kind: Any, number: float) -> Any:
    """A constant scalar or vector."""
    return _Splat(kind, number) if isinstance(kind, ir.VectorType) else ir.Constant(kind, number)


class _Splat(ir.Constant):
    """Spells its number once, which keeps the text short."""

    def __init__(self, kind: Any, number: float) -> None:
        self.type, self.constant = kind, number

    def _get_reference(self) -> str:
        return f"splat ({ir.Constant(self.type.element, self.constant)})"


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    kind = vector_of(scalar.type, lanes)
    if isinstance(scalar, ir.Constant):
        return filled(kind, scalar.constant)
    first = Line(builder, kind, f"insertelement {kind} poison, {operand(scalar)}, i32 0")
    everywhere = f"<{lanes} x i32> zeroinitializer"
    return Line(builder, kind, f"shufflevector {operand(first)}, {kind} poison, {everywhere}")


def intrinsic(builder: Any, name: str, result: Any, *args: Any, typed: Iterable[Any] = ()) -> Any:
    """Calls `llvm.name`, overloaded on the types in `typed`, or else on the result's."""
    full = ".".join(["llvm", name, *map(_suffix, typed or [result])])
    function = builder.module.globals.get(full) or ir.Function(
        builder.module, ir.FunctionType(result, [arg.type for arg in args]), full
    )
    return builder.call(function, args)


def prefetch(builder: Any, address: Any) -> None:
    """Starts to load a cache line for reading. Any address is harmless."""
    hints = I32(0), I32(3), I32(1)
    intrinsic(builder, "prefetch", ir.VoidType(), address, *hints, typed=[POINTER])


def masked(builder: Any, name: str, kind: Any, address: Any, mask: Any, value: Any = None) -> Any:
    """A "load" or "gather", or of a value a "store" or "scatter", in the lanes of `mask`."""
    overloads = [kind, address.type]
    if value is None:
        args = address, I32(1), mask, ir.Constant(kind, None)
        return intrinsic(builder, f"masked.{name}", kind, *args, typed=overloads)
    args = value, address, I32(1), mask
    return intrinsic(builder, f"masked.{name}", ir.VoidType(), *args, typed=overloads)


def gather(builder: Any, element: Any, table: Any, indices: Any) -> Any:
    addresses, every = _addresses(builder, element, table, indices), filled(like(indices, I1), 1)
    return masked(builder, "gather", like(indices, element), addresses, every)


def scatter(builder: Any, values: Any, table: Any, indices: Any) -> None:
    addresses = _addresses(builder, values.type.element, table, indices)
    masked(builder, "scatter", values.type, addresses, filled(like(indices, I1), 1), values)


def _addresses(builder: Any, element: Any, table: Any, indices: Any) -> Any:
    text = f"getelementptr {element}, {operand(table)}, {operand(indices)}"
    return Line(builder, like(indices, POINTER), text)


def _suffix(kind: Any) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{_suffix(kind.element)}"
    return "p0" if isinstance(kind, ir.PointerType) else str(kind.intrinsic_name)
