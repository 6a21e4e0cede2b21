"""Writes the instructions of a program as LLVM vector instructions, inside any function."""

from collections.abc import Callable, Sequence
from copy import copy

from motes.backend.graphs.adjacent_lookups import Run, find_runs, read_run
from motes.backend.ir import F32, F64, I1, I32, I64, Builder, Type, Value
from motes.formula.operations import BOOL, DOUBLE, FLOAT, FLOAT_LAYOUTS, MAX_UINT, UINT
from motes.formula.program import Instruction

TYPES = {FLOAT: F32, DOUBLE: F64, UINT: I32, BOOL: I1}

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


class GraphWriter:
    """Writes each instruction once, where the builder is when its value is first asked for.

    `leaf` supplies the inputs: a vector for a column or lane, a scalar for a literal, and a double
    for a uniform. `table` gives a lookup's address, and its last index as an i32.
    """

    def __init__(
        self,
        builder: Builder,
        instructions: Sequence[Instruction],
        lanes: int,
        leaf: Callable[[Instruction], Value],
        table: Callable[[str], tuple[Value, Value]],
    ) -> None:
        self.builder, self.instructions, self.lanes = builder, instructions, lanes
        self.leaf, self.table = leaf, table
        self._values: dict[int, Value] = {}
        self._vectors: dict[int, Value] = {}
        # WebAssembly has no gather to save, and its code must stay small.
        self._runs = find_runs(instructions) if builder.module.target.lanes > 4 else {}
        self._entries: dict[Run, list[Value]] = {}

    def copy(self) -> "GraphWriter":
        """A writer for a branch or inner loop, whose values the code after it may not use."""
        inner = copy(self)
        inner._values, inner._vectors = dict(self._values), dict(self._vectors)
        inner._entries = dict(self._entries)
        return inner

    def hoist(self) -> None:
        """Writes the arithmetic that is the same for every row.

        Literals are left to be read where they are used. Held in registers, hundreds of them
        would only be spilled, and slowly compiled.
        """
        for number, instruction in enumerate(self.instructions):
            if instruction.varying:
                for arg in instruction.args:
                    source = self.instructions[arg]
                    if not source.varying and source.op != "literal":
                        self.vector(arg)
            elif instruction.op != "literal":
                self.value(number)

    def value(self, wanted: int) -> Value:
        """A vector, or a scalar if the instruction does not vary."""
        missing, waiting = set(), [wanted]
        while waiting:
            if (number := waiting.pop()) not in self._values and number not in missing:
                missing.add(number)
                waiting += self.instructions[number].args
        for number in sorted(missing):
            self._values[number] = self._write(self.instructions[number])
        return self._values[wanted]

    def vector(self, number: int) -> Value:
        if self.instructions[number].varying:
            return self._values.get(number) or self.value(number)
        if number not in self._vectors:
            self._vectors[number] = self.builder.splat(self.value(number), self.lanes)
        return self._vectors[number]

    def _write(self, instruction: Instruction) -> Value:
        b, kind, value = self.builder, TYPES[instruction.dtype], instruction.value
        args = [
            self.vector(n) if instruction.varying else self._values[n] for n in instruction.args
        ]
        match instruction.op:
            case "constant":
                return kind(float.fromhex(value) if isinstance(value, str) else int(value))
            case "uniform":
                return _from_double(b, self.leaf(instruction), instruction.dtype)
            case "literal" | "column" | "lane":
                return self.leaf(instruction)
            case "lookup" if instruction in self._runs:
                run, offset = self._runs[instruction]
                if run not in self._entries:
                    first = self._values[run.first]
                    self._entries[run] = read_run(b, kind, self.table(value), first, run.width)
                return self._entries[run][offset]
            case "lookup":
                table, last = self.table(value)
                if not instruction.varying:
                    place = b.cast("zext", b.intrinsic("umin", I32, *args, last), I64)
                    return b.load(kind, b.offset(table, place, kind))
                last = b.splat(last, self.lanes)
                return b.gather(kind, table, b.intrinsic("umin", last.type, *args, last))
            case "select":
                return b.select(*args)
        given = self.instructions[instruction.args[0]].dtype
        if given in (UINT, BOOL):
            return _on_bits(b, instruction.op, *args)
        return _on_floats(b, instruction.op, given, *args)


def _from_double(b: Builder, number: Value, dtype: str) -> Value:
    if dtype == UINT:
        return b.cast("trunc", b.cast("fptosi", number, I64), I32)
    return b.binary("fcmp une", number, F64(0)) if dtype == BOOL else number


def _on_bits(b: Builder, op: str, x: Value, *others: Value) -> Value:
    match op:
        case "min" | "max":
            return b.intrinsic(f"u{op}", x.type, x, *others)
        case "to_float" | "to_double":
            return b.cast("uitofp", x, F32 if op == "to_float" else F64)
        case "not":
            return b.invert(x)
        case "shl" | "shr":
            return b.binary(_ON_BITS[op], x, b.binary("and", others[0], x.type(31)))
    return b.binary(_ON_BITS[op], x, *others)


def _on_floats(b: Builder, op: str, dtype: str, x: Value, *others: Value) -> Value:
    match op:
        case "neg":
            return b.negate(x)
        case "floor" | "round":
            return b.round(x, down=op == "floor")
        case "abs" | "sqrt":
            return b.intrinsic("fabs" if op == "abs" else op, x.type, x)
        case "min" | "max":
            is_first = b.binary("fcmp olt" if op == "min" else "fcmp ogt", x, *others)
            return b.select(is_first, x, *others)
        case "to_float":
            return b.cast("fptrunc", x, F32)
        case "to_double":
            return b.cast("fpext", x, F64)
        case "to_uint":
            return _clamped_integer(b, x, dtype, 0, MAX_UINT)
        case "pow2":
            return _power_of_two(b, x, dtype)
        case "exponent":
            return _exponent(b, x, dtype)
    return b.binary(_ON_FLOATS[op], x, *others)


def _clamped_integer(b: Builder, x: Value, dtype: str, low: float, high: float) -> Value:
    x = _on_floats(b, "max", dtype, x, x.type(low))
    return b.cast("fptosi", _on_floats(b, "min", dtype, x, x.type(high)), I32)


def _power_of_two(b: Builder, x: Value, dtype: str) -> Value:
    fraction_bits, bias = FLOAT_LAYOUTS[dtype]
    whole = _clamped_integer(b, x, dtype, 1 - bias, bias)
    biased = b.cast("zext", b.binary("add", whole, whole.type(bias)), _bits_of(dtype))
    return b.cast("bitcast", b.binary("shl", biased, biased.type(fraction_bits)), TYPES[dtype])


def _exponent(b: Builder, x: Value, dtype: str) -> Value:
    fraction_bits, bias = FLOAT_LAYOUTS[dtype]
    bits = b.cast("bitcast", x, _bits_of(dtype))
    top = b.cast("trunc", b.binary("lshr", bits, bits.type(fraction_bits)), I32)
    biased = b.binary("and", top, top.type(2 * bias + 1))
    return b.cast("sitofp", b.binary("sub", biased, top.type(bias)), TYPES[dtype])


def _bits_of(dtype: str) -> Type:
    return I32 if dtype == FLOAT else I64
