"""Writes the steps of a program as LLVM vector instructions, inside any function."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

from motes.backend import jit
from motes.backend.llvm import (
    F32,
    F64,
    I32,
    I64,
    TYPES,
    binary,
    cast,
    choose,
    filled,
    gather,
    intrinsic,
    splat,
)
from motes.formula.operations import BOOL, FLOAT, FLOAT_LAYOUTS, MOST_UINT, UINT
from motes.formula.program import Step

_ON_FLOATS = {
    **{op: f"f{op}" for op in ("add", "sub", "mul", "div")},
    "lt": "fcmp olt",
    "le": "fcmp ole",
    "eq": "fcmp oeq",
    "ne": "fcmp une",
}
_ON_BITS = {
    **{op: op for op in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    "shr": "lshr",
    "lt": "icmp ult",
    "le": "icmp ule",
    "eq": "icmp eq",
    "ne": "icmp ne",
}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor", "round": "roundeven"}


class StepWriter:
    """Writes each step once, where the builder is when its value is first asked for.

    `leaf` supplies the inputs: a vector for a column or lane, a scalar for a literal, a double for
    a uniform, and for a lookup the table's address with its last index as an i32.
    """

    def __init__(
        self, builder: Any, steps: Sequence[Step], lanes: int, leaf: Callable[[Step], Any]
    ) -> None:
        self.builder, self.steps, self.lanes, self.leaf = builder, steps, lanes, leaf
        self._values: dict[int, Any] = {}
        self._vectors: dict[int, Any] = {}

    def copy(self) -> "StepWriter":
        """One for a branch or inner loop, whose values the code after it may not use."""
        inner = copy(self)
        inner._values, inner._vectors = dict(self._values), dict(self._vectors)
        return inner

    def hoist(self) -> None:
        """Writes the arithmetic that is the same for every row.

        Literals are left to be read where they are used. Held in registers, hundreds of them
        would only be spilled, and slowly compiled.
        """
        for number, step in enumerate(self.steps):
            if step.varying:
                for arg in step.args:
                    if not self.steps[arg].varying and self.steps[arg].op != "literal":
                        self.vector(arg)
            elif step.op != "literal":
                self.value(number)

    def value(self, wanted: int) -> Any:
        """A vector, or a scalar if the step does not vary."""
        missing, waiting = set(), [wanted]
        while waiting:
            if (number := waiting.pop()) not in self._values and number not in missing:
                missing.add(number)
                waiting += self.steps[number].args
        for number in sorted(missing):
            self._values[number] = self._write(self.steps[number])
        return self._values[wanted]

    def vector(self, number: int) -> Any:
        if self.steps[number].varying:
            return self._values.get(number) or self.value(number)
        if number not in self._vectors:
            self._vectors[number] = splat(self.builder, self.value(number), self.lanes)
        return self._vectors[number]

    def _write(self, step: Step) -> Any:
        builder, kind = self.builder, TYPES[step.dtype]
        args = [self.vector(n) if step.varying else self._values[n] for n in step.args]
        match step.op:
            case "constant":
                is_float = isinstance(step.value, str)
                return kind(float.fromhex(step.value) if is_float else int(step.value))
            case "uniform":
                return _from_double(builder, self.leaf(step), step.dtype)
            case "literal" | "column" | "lane":
                return self.leaf(step)
            case "lookup":
                table, last = self.leaf(step)
                last = splat(builder, last, self.lanes)
                index = intrinsic(builder, "umin", last.type, *args, last)
                return gather(builder, kind, table, index)
            case "select":
                return choose(builder, *args)
        given = self.steps[step.args[0]].dtype
        if given in (UINT, BOOL):
            return _on_bits(builder, step.op, *args)
        return _on_floats(builder, step.op, given, *args)


def _from_double(builder: Any, number: Any, dtype: str) -> Any:
    if dtype == UINT:
        return cast(builder, "trunc", cast(builder, "fptosi", number, I64), I32)
    return binary(builder, "fcmp une", number, F64(0)) if dtype == BOOL else number


def _on_bits(builder: Any, op: str, a: Any, b: Any = None) -> Any:
    match op:
        case "min" | "max":
            return intrinsic(builder, f"u{op}", a.type, a, b)
        case "to_float" | "to_double":
            return cast(builder, "uitofp", a, F32 if op == "to_float" else F64)
        case "not":
            return binary(builder, "xor", a, filled(a.type, -1))
        case "shl" | "shr":
            b = binary(builder, "and", b, filled(b.type, 31))
    return binary(builder, _ON_BITS[op], a, b)


def _on_floats(builder: Any, op: str, dtype: str, a: Any, b: Any = None) -> Any:
    match op:
        case "neg":
            return builder.fneg(a)
        case "floor" | "round" if not jit.CAN_ROUND:
            return _rounded_by_adding(builder, a, dtype, op == "floor")
        case "abs" | "sqrt" | "floor" | "round":
            return intrinsic(builder, _INTRINSICS[op], a.type, a)
        case "min" | "max":
            is_first = binary(builder, "fcmp olt" if op == "min" else "fcmp ogt", a, b)
            return choose(builder, is_first, a, b)
        case "to_float":
            return cast(builder, "fptrunc", a, F32)
        case "to_double":
            return cast(builder, "fpext", a, F64)
        case "to_uint":
            return _whole_between(builder, a, dtype, 0, MOST_UINT)
        case "pow2":
            return _power_of_two(builder, a, dtype)
        case "exponent":
            return _exponent(builder, a, dtype)
    return binary(builder, _ON_FLOATS[op], a, b)


def _whole_between(builder: Any, x: Any, dtype: str, low: float, high: float) -> Any:
    x = _on_floats(builder, "max", dtype, x, filled(x.type, low))
    return cast(builder, "fptosi", _on_floats(builder, "min", dtype, x, filled(x.type, high)), I32)


def _power_of_two(builder: Any, x: Any, dtype: str) -> Any:
    fraction_bits, bias = FLOAT_LAYOUTS[dtype]
    whole = _whole_between(builder, x, dtype, 1 - bias, bias)
    biased = binary(builder, "add", whole, filled(whole.type, bias))
    biased = biased if dtype == FLOAT else cast(builder, "zext", biased, I64)
    bits = binary(builder, "shl", biased, filled(biased.type, fraction_bits))
    return cast(builder, "bitcast", bits, TYPES[dtype])


def _exponent(builder: Any, x: Any, dtype: str) -> Any:
    fraction_bits, bias = FLOAT_LAYOUTS[dtype]
    bits = cast(builder, "bitcast", x, I32 if dtype == FLOAT else I64)
    top = binary(builder, "lshr", bits, filled(bits.type, fraction_bits))
    top = top if dtype == FLOAT else cast(builder, "trunc", top, I32)
    biased = binary(builder, "and", top, filled(top.type, 2 * bias + 1))
    whole = binary(builder, "sub", biased, filled(top.type, bias))
    return cast(builder, "sitofp", whole, TYPES[dtype])


def _rounded_by_adding(builder: Any, x: Any, dtype: str, down: bool) -> Any:
    """Adding a number so large that it has no fraction rounds to the nearest even."""
    large = filled(x.type, 2.0 ** FLOAT_LAYOUTS[dtype][0])
    size = intrinsic(builder, "fabs", x.type, x)
    near = intrinsic(builder, "copysign", x.type, builder.fsub(builder.fadd(size, large), large), x)
    near = builder.select(builder.fcmp_ordered("<", size, large), near, x)
    if not down:
        return near
    lower = builder.fsub(near, filled(x.type, 1))
    return builder.select(builder.fcmp_ordered(">", near, x), lower, near)
