"""Writes the steps of a program as LLVM vector instructions, inside any function."""

from collections.abc import Callable, Collection, Iterable
from copy import copy
from functools import cache
from typing import Any

from llvmlite import ir

from motes.backend import jit
from motes.formula.operations import BOOL, DOUBLE, FLOAT, FLOAT_LAYOUTS, MOST_UINT, UINT
from motes.formula.program import Program, Step

I1, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
F32, F64, POINTER = ir.FloatType(), ir.DoubleType(), ir.PointerType()
TYPES = {FLOAT: F32, DOUBLE: F64, UINT: I32, BOOL: I1}
_FIRST = I32(0)
_SIGNS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!="}
_ROUNDINGS = {"floor": "floor", "round": "roundeven"}


@cache
def _vector_of(element: Any, lanes: int) -> Any:
    """One object for each type, since each works out its spelling once."""
    return ir.VectorType(element, lanes)


def like(value: Any, element: Any) -> Any:
    """The type of that element with as many lanes as the value."""
    lanes = getattr(value.type, "count", None)
    return element if lanes is None else _vector_of(element, lanes)


def filled(kind: Any, number: float) -> Any:
    """A constant scalar or vector."""
    if not isinstance(kind, ir.VectorType):
        return ir.Constant(kind, number)
    return _Splat(kind, number)


class _Splat(ir.Constant):
    """Spells its number once, which keeps the text short."""

    def __init__(self, kind: Any, number: float) -> None:
        self.type, self.constant = kind, number

    def _get_reference(self) -> str:
        return f"splat ({ir.Constant(self.type.element, self.constant)})"


@cache
def _blank(kind: Any) -> Any:
    return ir.Constant(kind, None)


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    kind = _vector_of(scalar.type, lanes)
    if isinstance(scalar, ir.Constant):
        return filled(kind, scalar.constant)
    first = builder.insert_element(_blank(kind), scalar, _FIRST)
    return builder.shuffle_vector(first, first, _blank(_vector_of(I32, lanes)))


def intrinsic(builder: Any, name: str, result: Any, *args: Any, typed: Iterable[Any] = ()) -> Any:
    """Calls `llvm.name`, overloaded on the types in `typed`, or else on the result's."""
    full = ".".join(["llvm", name, *map(_suffix, typed or [result])])
    function = builder.module.globals.get(full) or ir.Function(
        builder.module, ir.FunctionType(result, [arg.type for arg in args]), full
    )
    return builder.call(function, args)


def masked(builder: Any, name: str, kind: Any, address: Any, mask: Any, value: Any = None) -> Any:
    """A "load" or "gather", or of a value a "store" or "scatter", in the lanes of `mask`."""
    typed = [kind, address.type]
    if value is None:
        args = address, I32(1), mask, ir.Constant(kind, None)
        return intrinsic(builder, f"masked.{name}", kind, *args, typed=typed)
    args = value, address, I32(1), mask
    return intrinsic(builder, f"masked.{name}", ir.VoidType(), *args, typed=typed)


def gather(builder: Any, element: Any, table: Any, indices: Any) -> Any:
    addresses = builder.gep(table, [indices], source_etype=element)
    addresses.type = like(indices, POINTER)
    every = filled(like(indices, I1), 1)
    return masked(builder, "gather", like(indices, element), addresses, every)


def scatter(builder: Any, values: Any, table: Any, indices: Any) -> None:
    addresses = builder.gep(table, [indices], source_etype=values.type.element)
    addresses.type = like(indices, POINTER)
    masked(builder, "scatter", values.type, addresses, filled(like(indices, I1), 1), values)


def _suffix(kind: Any) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{_suffix(kind.element)}"
    return "p0" if isinstance(kind, ir.PointerType) else str(kind.intrinsic_name)


class Emitter:
    """Emits each step once, where the builder is when its value is first asked for.

    `leaf` supplies the inputs: a vector for a column or lane, a double for a uniform or literal,
    and for a lookup the table's address with its last index as an i32.
    """

    def __init__(
        self, builder: Any, program: Program, lanes: int, leaf: Callable[[Step], Any]
    ) -> None:
        self.builder, self.steps, self.lanes, self.leaf = builder, program.steps, lanes, leaf
        self._values: dict[int, Any] = {}
        self._vectors: dict[int, Any] = {}

    def copy(self) -> "Emitter":
        """One for a branch or inner loop, whose values the code after it may not use."""
        inner = copy(self)
        inner._values, inner._vectors = dict(self._values), dict(self._vectors)
        return inner

    def hoist(self, columns: Collection[str] = ()) -> None:
        """Emits all that depends only on uniforms and these columns."""
        ready: set[int] = set()
        for number, step in enumerate(self.steps):
            is_input = step.op == "lane" or (step.op == "column" and step.value not in columns)
            if not is_input and ready.issuperset(step.args) and (columns or not step.varying):
                ready.add(number)
                self.value(number)
            else:
                for arg in ready.intersection(step.args):
                    self.vector(arg)

    def value(self, wanted: int) -> Any:
        """A vector, or a scalar if the step does not vary."""
        missing, waiting = set(), [wanted]
        while waiting:
            if (number := waiting.pop()) not in self._values and number not in missing:
                missing.add(number)
                waiting += self.steps[number].args
        for number in sorted(missing):
            self._values[number] = self._emit(self.steps[number])
        return self._values[wanted]

    def vector(self, number: int) -> Any:
        if self.steps[number].varying:
            return self.value(number)
        if number not in self._vectors:
            self._vectors[number] = splat(self.builder, self.value(number), self.lanes)
        return self._vectors[number]

    def _emit(self, step: Step) -> Any:
        builder, kind = self.builder, TYPES[step.dtype]
        args = [self.vector(n) if step.varying else self._values[n] for n in step.args]
        match step.op:
            case "constant":
                return kind(float.fromhex(step.value) if kind in (F32, F64) else int(step.value))
            case "uniform" | "literal":
                return _from_double(builder, self.leaf(step), step.dtype)
            case "column" | "lane":
                return self.leaf(step)
            case "lookup":
                table, last = self.leaf(step)
                last = splat(builder, last, self.lanes)
                return gather(
                    builder, kind, table, intrinsic(builder, "umin", last.type, *args, last)
                )
            case "select":
                return builder.select(*args)
        given = self.steps[step.args[0]].dtype
        if given in (UINT, BOOL):
            return _on_bits(builder, step.op, *args)
        return _on_floats(builder, step.op, given, *args)


def _from_double(builder: Any, number: Any, dtype: str) -> Any:
    if dtype == UINT:
        return builder.trunc(builder.fptosi(number, I64), I32)
    if dtype == BOOL:
        return builder.fcmp_unordered("!=", number, F64(0))
    return builder.fptrunc(number, F32) if dtype == FLOAT else number


def _on_bits(builder: Any, op: str, a: Any, b: Any = None) -> Any:
    if op in _SIGNS:
        return builder.icmp_unsigned(_SIGNS[op], a, b)
    if op in ("min", "max"):
        return intrinsic(builder, f"u{op}", a.type, a, b)
    if op in ("to_float", "to_double"):
        return builder.uitofp(a, like(a, F32 if op == "to_float" else F64))
    if op == "not":
        return builder.xor(a, filled(a.type, -1))
    if op in ("shl", "shr"):
        b = builder.and_(b, filled(b.type, 31))
    return getattr(builder, {"and": "and_", "or": "or_", "shr": "lshr"}.get(op, op))(a, b)


def _on_floats(builder: Any, op: str, dtype: str, a: Any, b: Any = None) -> Any:
    fraction_bits, bias = FLOAT_LAYOUTS[dtype]

    def held(low: float, high: float) -> Any:
        above = _on_floats(builder, "max", dtype, a, filled(a.type, low))
        return builder.fptosi(_on_floats(builder, "min", dtype, above, filled(a.type, high)), whole)

    if op in ("add", "sub", "mul", "div"):
        return getattr(builder, f"f{op}")(a, b)
    whole, bits = like(a, I32), like(a, I32 if dtype == FLOAT else I64)
    match op:
        case "neg":
            return builder.fneg(a)
        case "abs" | "sqrt":
            return intrinsic(builder, "fabs" if op == "abs" else op, a.type, a)
        case "floor" | "round" if jit.CAN_ROUND:
            return intrinsic(builder, _ROUNDINGS[op], a.type, a)
        case "floor" | "round":
            return _rounded_by_adding(builder, a, 2.0**fraction_bits, op == "floor")
        case "min" | "max":
            return builder.select(builder.fcmp_ordered("<" if op == "min" else ">", a, b), a, b)
        case "ne":
            return builder.fcmp_unordered("!=", a, b)
        case "to_float":
            return builder.fptrunc(a, like(a, F32))
        case "to_double":
            return builder.fpext(a, like(a, F64))
        case "to_uint":
            return held(0, MOST_UINT)
        case "pow2":
            biased = builder.add(held(1 - bias, bias), filled(whole, bias))
            biased = biased if dtype == FLOAT else builder.zext(biased, bits)
            return builder.bitcast(builder.shl(biased, filled(bits, fraction_bits)), a.type)
        case "exponent":
            top = builder.lshr(builder.bitcast(a, bits), filled(bits, fraction_bits))
            top = top if dtype == FLOAT else builder.trunc(top, whole)
            biased = builder.and_(top, filled(whole, 2 * bias + 1))
            return builder.sitofp(builder.sub(biased, filled(whole, bias)), a.type)
    return builder.fcmp_ordered(_SIGNS[op], a, b)


def _rounded_by_adding(builder: Any, x: Any, whole_from: float, down: bool) -> Any:
    """Adding a number so large that it has no fraction rounds to the nearest even."""
    large, size = filled(x.type, whole_from), intrinsic(builder, "fabs", x.type, x)
    near = intrinsic(builder, "copysign", x.type, builder.fsub(builder.fadd(size, large), large), x)
    near = builder.select(builder.fcmp_ordered("<", size, large), near, x)
    if not down:
        return near
    lower = builder.fsub(near, filled(x.type, 1))
    return builder.select(builder.fcmp_ordered(">", near, x), lower, near)
