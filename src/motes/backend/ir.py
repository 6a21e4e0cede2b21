"""The emitter: writes LLVM's intermediate representation, as text.

llvmlite has a builder of its own, but that takes longer to write a module than LLVM takes to
compile it. Instructions here work on scalars and vectors alike.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import Enum, auto
from functools import cache

import numpy as np

from motes.backend.targets import Target


class Effort(Enum):
    """How hard LLVM works on a module, before it makes machine code of it."""

    NONE = auto()
    """For code that is written as it should run."""
    LIGHT = auto()
    """Only inlines short functions and tidies up, in a fifth of the time that `FULL` takes."""
    FULL = auto()


class Type:
    """A scalar or vector type. There is one object for each, and calling it makes a constant."""

    def __init__(self, text: str, bits: int, element: "Type | None" = None, lanes: int = 0) -> None:
        self.text, self.bits, self.lanes = text, bits, lanes
        self.element: Type = element or self
        self.is_float = self.element.text in ("float", "double")

    def __repr__(self) -> str:
        return self.text

    def __call__(self, number: float) -> "Value":
        spelled = self.element._spelled(number)
        return Value(self, f"splat ({self.element} {spelled})" if self.lanes else spelled)

    @cache  # noqa: B019
    def vector(self, lanes: int) -> "Type":
        """So many lanes of this type's element. No lanes is the scalar."""
        element = self.element
        if element is not self or not lanes:
            return element.vector(lanes) if lanes else element
        return Type(f"<{lanes} x {self}>", self.bits, self, lanes)

    def of(self, numbers: Sequence[float]) -> "Value":
        """A constant vector of this element."""
        parts = ", ".join(f"{self} {self._spelled(number)}" for number in numbers)
        return Value(self.vector(len(numbers)), f"<{parts}>")

    def _spelled(self, number: float) -> str:
        if self.text == "float":
            with np.errstate(over="ignore"):
                number = float(np.float32(number))
        if self.is_float:
            return "0x" + struct.pack(">d", number).hex()
        if self.text == "ptr":
            return "null"
        sign = 1 << self.bits - 1
        return str((int(number) + sign) % (2 * sign) - sign)


@cache
def integer(bits: int) -> Type:
    return Type(f"i{bits}", bits)


I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
F32, F64, POINTER, VOID = Type("float", 32), Type("double", 64), Type("ptr", 64), Type("void", 0)


class Value:
    """A constant, or the result of an instruction. It prints as an operand, with its type."""

    __slots__ = ("name", "type")

    def __init__(self, kind: Type, name: str) -> None:
        self.type, self.name = kind, name

    def __repr__(self) -> str:
        return f"{self.type.text} {self.name}"


class BasicBlock:
    """Instructions that run one after another, of which the last leaves the block."""

    def __init__(self, label: str) -> None:
        self.label, self.is_closed = label, False
        self.lines: list[object] = [f"{label}:"]


class Phi(Value):
    """A value that depends on the block that control came from."""

    __slots__ = ("_sources",)

    def __init__(self, kind: Type, name: str) -> None:
        super().__init__(kind, name)
        self._sources: list[str] = []

    def add(self, value: Value, source: BasicBlock) -> None:
        self._sources.append(f"[{value.name}, %{source.label}]")

    def line(self) -> str:
        return f"{self.name} = phi {self.type} {', '.join(self._sources)}"


class Module:
    """The functions, constants and declarations of one compilation."""

    def __init__(self, target: Target, checks_indices: bool = False) -> None:
        self.target, self.checks_indices = target, checks_indices
        self.functions: list[Builder] = []
        self.globals: dict[str, str] = {}
        self._metadata: dict[str, str] = {}

    def metadata(self, text: str) -> str:
        """The name of a metadata node. In its text, `!self` stands for that name."""
        return self._metadata.setdefault(text, f"!{len(self._metadata)}")

    def constant_bytes(self, name: str, data: bytes) -> Value:
        """The address of read-only data."""
        if name not in self.globals:
            escaped = "\\" + data.hex("\\")
            self.globals[name] = f'@{name} = internal constant [{len(data)} x i8] c"{escaped}"'
        return Value(POINTER, f"@{name}")

    def __str__(self) -> str:
        nodes = (f"{name} = {text.replace('!self', name)}" for text, name in self._metadata.items())
        return "\n".join([*map(str, self.functions), *self.globals.values(), *nodes])


class Builder:
    """One function as it is written. Instructions are added to the end of `block`."""

    def __init__(
        self, module: Module, name: str, parameters: Iterable[Type], result: Type = I64
    ) -> None:
        self.module, self.name, self.result = module, name, result
        self.parameters = [Value(kind, f"%p{n}") for n, kind in enumerate(parameters)]
        self.linkage, self.attributes = "", "nounwind"
        self.float_flags = ""
        """Such as "contract", which lets products and sums fuse. Without any, bits are exact."""
        self._blocks: list[BasicBlock] = []
        self._values = 0
        self.entry = self.new_block()
        """The first block. It holds the stack's memory, and goes on to the second unless closed."""
        self.block = self.new_block()
        module.functions.append(self)

    def __str__(self) -> str:
        if not self.entry.is_closed:
            with self.at(self.entry):
                self.branch(self._blocks[1])
        parameters = ", ".join(map(repr, self.parameters))
        head = (
            f"define {self.linkage} {self.result} @{self.name}({parameters}) {self.attributes} {{"
        )
        lines = (line for block in self._blocks for line in block.lines)
        return "\n".join([head, *(x.line() if isinstance(x, Phi) else str(x) for x in lines), "}"])

    @property
    def length(self) -> int:
        """In instructions."""
        return self._values

    def write(self, kind: Type, instruction: str) -> Value:
        """Any instruction, given as its text."""
        self._values += 1
        name = f"%v{self._values}"
        self.block.lines.append(instruction if kind is VOID else f"{name} = {instruction}")
        return Value(kind, name)

    # Arithmetic

    def binary(self, opcode: str, a: Value, b: Value) -> Value:
        """Arithmetic, such as "fadd", or a comparison, such as "fcmp olt"."""
        if "cmp " in opcode:
            return self.write(I1.vector(a.type.lanes), f"{opcode} {a}, {b.name}")
        flags = self.float_flags if opcode in ("fadd", "fsub", "fmul") else ""
        return self.write(a.type, f"{opcode} {flags} {a}, {b.name}")

    def negate(self, x: Value) -> Value:
        if x.type.is_float:
            return self.write(x.type, f"fneg {x}")
        return self.binary("sub", x.type(0), x)

    def invert(self, x: Value) -> Value:
        return self.binary("xor", x, x.type(-1))

    def cast(self, opcode: str, x: Value, element: Type) -> Value:
        """Converts each lane, as with "sitofp"."""
        kind = element.vector(x.type.lanes)
        return x if kind is x.type else self.write(kind, f"{opcode} {x} to {kind}")

    def bitcast(self, x: Value, kind: Type) -> Value:
        return self.write(kind, f"bitcast {x} to {kind}")

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.write(a.type, f"select {condition}, {a}, {b}")

    def round(self, x: Value, down: bool = False) -> Value:
        """Rounds floats to the nearest even whole number, or down."""
        if self.module.target.can_round:
            return self.intrinsic("floor" if down else "roundeven", x.type, x)
        # Adding a number so large that it has no fraction rounds to the nearest even.
        large = x.type(2.0 ** (23 if x.type.bits == 32 else 52))
        size = self.intrinsic("fabs", x.type, x)
        near = self.binary("fsub", self.binary("fadd", size, large), large)
        near = self.intrinsic("copysign", x.type, near, x)
        near = self.select(self.binary("fcmp olt", size, large), near, x)
        if not down:
            return near
        lower = self.binary("fsub", near, x.type(1))
        return self.select(self.binary("fcmp ogt", near, x), lower, near)

    # Vectors

    def splat(self, scalar: Value, lanes: int) -> Value:
        """A scalar in every lane. A vector, or no lanes, changes nothing."""
        if scalar.type.lanes or not lanes:
            return scalar
        kind = scalar.type.vector(lanes)
        if scalar.name[0] not in "%@":
            return Value(kind, f"splat ({scalar})")
        first = self.write(kind, f"insertelement {kind} poison, {scalar}, i32 0")
        everywhere = f"<{lanes} x i32> zeroinitializer"
        return self.write(kind, f"shufflevector {first}, {kind} poison, {everywhere}")

    def vector(self, scalars: Sequence[Value]) -> Value:
        whole = Value(scalars[0].type.vector(len(scalars)), "poison")
        for lane, scalar in enumerate(scalars):
            whole = self.write(whole.type, f"insertelement {whole}, {scalar}, i32 {lane}")
        return whole

    def shuffle(self, a: Value, b: Value, picks: Sequence[int]) -> Value:
        """A vector of the picked lanes, which count through `a` and on through `b`."""
        return self.write(a.type.vector(len(picks)), f"shufflevector {a}, {b}, {I32.of(picks)}")

    def extract(self, vector: Value, lane: Value) -> Value:
        return self.write(vector.type.element, f"extractelement {vector}, {lane}")

    def mask_bits(self, conditions: Value) -> Value:
        """A vector of conditions as an i64, with the first lane in the lowest bit."""
        return self.cast("zext", self.bitcast(conditions, integer(conditions.type.lanes)), I64)

    # Memory

    def alloca(self, kind: Type, count: int = 1) -> Value:
        """The address of memory on the stack, which lasts for the call."""
        self._values += 1
        name, array = f"%v{self._values}", kind if count == 1 else f"[{count} x {kind}]"
        self.entry.lines.insert(1, f"{name} = alloca {array}")
        return Value(POINTER, name)

    def offset(self, address: Value, index: Value | int, element: Type = I8) -> Value:
        """The address so many elements on. A vector of indices gives a vector of addresses."""
        if isinstance(index, int):
            if not index:
                return address
            index = I64(index)
        kind = POINTER.vector(index.type.lanes)
        return self.write(kind, f"getelementptr {element}, {address}, {index}")

    def load(self, kind: Type, address: Value, notes: str = "") -> Value:
        """A vector need only be aligned as its element is."""
        return self.write(kind, f"load {kind}, {address}{_alignment(kind)}{notes}")

    def store(self, value: Value, address: Value, notes: str = "") -> None:
        self.block.lines.append(f"store {value}, {address}{_alignment(value.type)}{notes}")

    def masked_load(self, kind: Type, address: Value, mask: Value) -> Value:
        """Reads the lanes of `mask`, side by side or from a vector of addresses. Others are 0."""
        if not (self.module.target.has_threads or address.type.lanes):
            return self.select(mask, self.load(kind, address), kind(0))
        name = "masked.gather" if address.type.lanes else "masked.load"
        return self.intrinsic(
            name, kind, address, I32(1), mask, kind(0), typed=(kind, address.type)
        )

    def masked_store(self, value: Value, address: Value, mask: Value) -> None:
        if not (self.module.target.has_threads or address.type.lanes):
            # WebAssembly has no masks, and a branch for each lane would double a graph's code.
            return self.store(self.select(mask, value, self.load(value.type, address)), address)
        name = "masked.scatter" if address.type.lanes else "masked.store"
        self.intrinsic(name, VOID, value, address, I32(1), mask, typed=(value.type, address.type))
        return None

    def gather(self, element: Type, table: Value, indices: Value) -> Value:
        lanes, addresses = indices.type.lanes, self.offset(table, indices, element)
        return self.masked_load(element.vector(lanes), addresses, I1.vector(lanes)(1))

    def scatter(self, values: Value, table: Value, indices: Value) -> None:
        addresses = self.offset(table, indices, values.type.element)
        self.masked_store(values, addresses, I1.vector(indices.type.lanes)(1))

    def prefetch(self, address: Value) -> None:
        """Starts to load a cache line for reading. Any address is harmless."""
        self.intrinsic("prefetch", VOID, address, I32(0), I32(3), I32(1), typed=[POINTER])

    # Calls

    def call(self, function: str, result: Type, arguments: Iterable[Value]) -> Value:
        """`function` is "@name", or the name of a value that holds its address."""
        return self.write(result, f"call {result} {function}({', '.join(map(repr, arguments))})")

    def call_outside(self, name: str, result: Type, *arguments: Value) -> Value:
        """Calls a function that this module only declares."""
        if name not in self.module.globals:
            kinds = ", ".join(argument.type.text for argument in arguments)
            self.module.globals[name] = f"declare {result} @{name}({kinds})"
        return self.call(f"@{name}", result, arguments)

    def intrinsic(
        self, name: str, result: Type, *arguments: Value, typed: Sequence[Type] = ()
    ) -> Value:
        """Calls `llvm.name`, overloaded on the types in `typed`, or else on the result's."""
        full = ".".join(["llvm", name, *map(_suffix, typed or [result])])
        return self.call_outside(full, result, *arguments)

    # Control flow

    def new_block(self) -> BasicBlock:
        self._blocks.append(BasicBlock(f"b{len(self._blocks)}"))
        return self._blocks[-1]

    @contextmanager
    def at(self, block: BasicBlock) -> Iterator[None]:
        """Writes to another block for a while."""
        before, self.block = self.block, block
        yield
        self.block = before

    def phi(self, kind: Type) -> Phi:
        self._values += 1
        self.block.lines.append(phi := Phi(kind, f"%v{self._values}"))
        return phi

    def close(self, instruction: str) -> None:
        """Ends the block with that instruction, unless it has ended already."""
        if not self.block.is_closed:
            self.block.lines.append(instruction)
            self.block.is_closed = True

    def ret(self, value: Value | None = None) -> None:
        self.close(f"ret {value or VOID}")

    def branch(self, to: BasicBlock, notes: str = "") -> None:
        self.close(f"br label %{to.label}{notes}")

    def branch_if(
        self, condition: Value, then: BasicBlock, otherwise: BasicBlock, likely: bool | None = None
    ) -> None:
        notes = ""
        if likely is not None:
            weights = "i32 99, i32 1" if likely else "i32 1, i32 99"
            notes = ", !prof " + self.module.metadata(f'!{{!"branch_weights", {weights}}}')
        self.close(f"br {condition}, label %{then.label}, label %{otherwise.label}{notes}")

    @contextmanager
    def if_then(self, condition: Value, likely: bool | None = None) -> Iterator[None]:
        then, after = self.new_block(), self.new_block()
        self.branch_if(condition, then, after, likely)
        with self._arm(then, after):
            yield
        self.block = after

    @contextmanager
    def if_else(
        self, condition: Value, likely: bool | None = None
    ) -> Iterator[tuple[AbstractContextManager[None], AbstractContextManager[None]]]:
        """`with builder.if_else(c) as (then, otherwise)`, and then `with` each of those."""
        then, otherwise, after = self.new_block(), self.new_block(), self.new_block()
        self.branch_if(condition, then, otherwise, likely)
        yield self._arm(then, after), self._arm(otherwise, after)
        self.block = after

    @contextmanager
    def _arm(self, block: BasicBlock, after: BasicBlock) -> Iterator[None]:
        self.block = block
        yield
        self.branch(after)


def _alignment(kind: Type) -> str:
    return f", align {kind.bits // 8 or 1}" if kind.lanes else ""


def _suffix(kind: Type) -> str:
    if kind.lanes:
        return f"v{kind.lanes}{_suffix(kind.element)}"
    return "p0" if kind is POINTER else f"f{kind.bits}" if kind.is_float else kind.text
