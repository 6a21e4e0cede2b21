"""Traced entry points: loops that have a graph spliced in, or that shuffle SIMD lanes.

A function under `@traced` runs once, in Python, and what it does with its `Traced` values is
written through `ir`. Python's own loops and branches are thus unrolled. The result is a `Code` like
any other: it takes a block and two whole numbers, and can be written for any target.

These loops make pixels, which need not agree to the bit between machines, so products and sums
may fuse. No index is checked. Prefer a kernel function wherever one will do.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partialmethod
from typing import Any, Concatenate, ParamSpec

import numpy as np

from motes.backend.blocks import Struct
from motes.backend.code import Code, code_for
from motes.backend.code_cache import cached
from motes.backend.ir import (
    F32,
    F64,
    I1,
    I8,
    I32,
    I64,
    POINTER,
    Builder,
    Effort,
    Type,
    Value,
    integer,
)

Choices = ParamSpec("Choices")

FUSED = "contract nsz"
"""LLVM's flags for arithmetic that may fuse, and may lose the sign of a zero."""


class Traced(Value):
    """A scalar or vector with Python's operators. A scalar is splatted to meet a vector.

    `//` and `>>` are unsigned.
    """

    def __init__(self, tracer: "Tracer", value: Value) -> None:
        super().__init__(value.type, value.name)
        self.tracer, self._builder = tracer, tracer.builder

    def alike(self, other: "Traced | float") -> tuple["Traced", "Traced"]:
        """This value and another, in one type."""
        if not isinstance(other, Traced):
            other = Traced(self.tracer, self.type.element(other))
        lanes = max(self.type.lanes, other.type.lanes)
        return self.splat(lanes), other.splat(lanes)

    def _binary(self, on_integers: str, on_floats: str, other: "Traced | float") -> "Traced":
        opcode = on_floats if self.type.is_float else on_integers
        return Traced(self.tracer, self._builder.binary(opcode, *self.alike(other)))

    __add__ = __radd__ = partialmethod(_binary, "add", "fadd")
    __sub__ = partialmethod(_binary, "sub", "fsub")
    __mul__ = __rmul__ = partialmethod(_binary, "mul", "fmul")
    __truediv__ = partialmethod(_binary, "", "fdiv")
    __floordiv__ = partialmethod(_binary, "udiv", "")
    __and__ = partialmethod(_binary, "and", "")
    __or__ = partialmethod(_binary, "or", "")
    __rshift__ = partialmethod(_binary, "lshr", "")
    __lt__ = partialmethod(_binary, "icmp slt", "fcmp olt")
    __le__ = partialmethod(_binary, "icmp sle", "fcmp ole")
    __gt__ = partialmethod(_binary, "icmp sgt", "fcmp ogt")
    __ge__ = partialmethod(_binary, "icmp sge", "fcmp oge")
    equals = partialmethod(_binary, "icmp eq", "fcmp oeq")

    def __rsub__(self, other: float) -> "Traced":
        return Traced(self.tracer, self.type.element(other)) - self

    def __invert__(self) -> "Traced":
        return Traced(self.tracer, self._builder.invert(self))

    def max(self, other: "Traced | float") -> "Traced":
        """The greater of the two, or `other` if either is NaN."""
        return select(~(self > other), other, self)

    def min(self, other: "Traced | float") -> "Traced":
        """The lesser of the two, or `other` if either is NaN."""
        return select(~(self < other), other, self)

    def sqrt(self) -> "Traced":
        return Traced(self.tracer, self._builder.intrinsic("sqrt", self.type, self))

    def splat(self, lanes: int) -> "Traced":
        return Traced(self.tracer, self._builder.splat(self, lanes))

    def shuffle(self, picks: Sequence[int], more: "Traced | None" = None) -> "Traced":
        """A vector of the picked lanes, which count through this vector and on through `more`."""
        return Traced(self.tracer, self._builder.shuffle(self, more or self, picks))

    def extract(self, lane: int) -> "Traced":
        return Traced(self.tracer, self._builder.extract(self, I32(lane)))

    def reduce(self, combine: Callable[["Traced", "Traced"], "Traced"]) -> "Traced":
        """Combines all lanes into one scalar, half against half."""
        value, count = self, self.type.lanes
        while count := count // 2:
            value = combine(value.shuffle(range(count)), value.shuffle(range(count, 2 * count)))
        return value.extract(0)

    def all(self) -> "Traced":
        return self.bitcast(integer(self.type.lanes)).equals(-1)

    def mask_bits(self) -> "Traced":
        """A vector of conditions as an i64, with the first lane in the lowest bit."""
        return Traced(self.tracer, self._builder.mask_bits(self))

    def trailing_zeros(self) -> "Traced":
        """The place of the lowest bit that is set. There must be one."""
        return Traced(self.tracer, self._builder.intrinsic("cttz", self.type, self, I1(1)))

    def bitcast(self, kind: Type) -> "Traced":
        return Traced(self.tracer, self._builder.bitcast(self, kind))

    def cast(self, kind: Type) -> "Traced":
        """Converts a scalar. A float must be in range, and a narrow integer has no sign."""
        if self.type.is_float:
            opcode = "fptrunc" if kind.is_float else "fptosi"
        else:
            opcode = (
                "sitofp" if kind.is_float else "zext" if self.type.bits < kind.bits else "trunc"
            )
        return Traced(self.tracer, self._builder.cast(opcode, self, kind))

    def as_array(self, element: Type) -> "TracedArray":
        """The array that starts at this address."""
        return TracedArray(self.tracer, self._builder.cast("inttoptr", self, POINTER), element)


def select(condition: Traced, then: Traced | float, otherwise: Traced) -> Traced:
    otherwise, then = otherwise.alike(then)
    return Traced(condition.tracer, condition.tracer.builder.select(condition, then, otherwise))


class TracedArray(Value):
    """A pointer to elements of one type, as in C. An integer element is read as an i64."""

    def __init__(self, tracer: "Tracer", pointer: Value, element: Type) -> None:
        super().__init__(POINTER, pointer.name)
        self.tracer, self._builder, self.element = tracer, tracer.builder, element

    def __add__(self, index: Traced | int) -> "TracedArray":
        pointer = self._builder.offset(self, index, self.element)
        return TracedArray(self.tracer, pointer, self.element)

    def __getitem__(self, index: Traced | int) -> Traced:
        value = Traced(self.tracer, self._builder.load(self.element, self + index))
        return value if self.element.is_float else value.cast(I64)

    def __setitem__(self, index: Traced | int, value: Traced | float) -> None:
        """Stores a scalar, or a vector's lanes from this index on."""
        if isinstance(value, Traced) and value.type is I64:
            value = value.cast(self.element)
        self._builder.store(
            value if isinstance(value, Value) else self.element(value), self + index
        )

    def load_vector(self, index: Traced | int, lanes: int) -> Traced:
        return Traced(self.tracer, self._builder.load(self.element.vector(lanes), self + index))

    def view(self, element: Type) -> "TracedArray":
        return TracedArray(self.tracer, self, element)

    @property
    def address(self) -> Traced:
        return Traced(self.tracer, self._builder.cast("ptrtoint", self, I64))

    def prefetch(self) -> None:
        self._builder.prefetch(self)


class TracedVariable:
    """A value that changes as the code runs."""

    def __init__(self, first: Traced) -> None:
        self._tracer, self._type = first.tracer, first.type
        self._address = first.tracer.builder.alloca(first.type)
        self.set(first)

    def get(self) -> Traced:
        return Traced(self._tracer, self._tracer.builder.load(self._type, self._address))

    def set(self, value: Traced | float) -> None:
        stored = value if isinstance(value, Value) else self._type(value)
        self._tracer.builder.store(stored, self._address)


class TracedStruct:
    """The fields of a `Struct` as attributes, all read where this object is made.

    An array is a flat `TracedArray`, and so is an `ArgumentBlock` or a sequence of structs. Another
    struct is its address.
    """

    def __init__(self, cls: type[Struct], address: Traced) -> None:
        slots = address.as_array(I64)
        self._fields: dict[str, Traced | TracedArray] = {}
        for name, field in cls.fields.items():
            word = slots.view(F64 if field.kind is float else I64)[field.slot]
            if isinstance(dtype := field.element, np.dtype):
                element = F32 if dtype == np.float32 else integer(8 * dtype.itemsize)
                self._fields[name] = word.as_array(element)
            else:
                is_scalar = issubclass(field.kind, int | float | Struct)
                self._fields[name] = word if is_scalar else word.as_array(I64)

    def __getattr__(self, name: str) -> Any:
        return self._fields[name]


class Tracer:
    """One entry point as it is written. `block`, `start` and `stop` are its parameters."""

    def __init__(self, builder: Builder) -> None:
        self.builder, builder.float_flags = builder, FUSED
        # No loop may become a call of `memcpy`, which would push every vector out of its register.
        builder.attributes += ' "no-builtins"'
        block, start, stop = builder.parameters
        self.block = TracedArray(self, block, I8)
        self.start, self.stop = Traced(self, start), Traced(self, stop)

    def arguments(self, cls: type[Struct]) -> TracedStruct:
        """Reads the entry point's block."""
        return TracedStruct(cls, self.block.address)

    def _constant(self, kind: Type, value: float | np.ndarray) -> Traced:
        """A scalar from a number, or a vector from an array."""
        if isinstance(value, np.ndarray):
            return Traced(self, kind.of(value.ravel().tolist()))
        return Traced(self, kind(value))

    f32 = partialmethod(_constant, F32)
    i32 = partialmethod(_constant, I32)
    i64 = partialmethod(_constant, I64)

    def alloca(self, element: Type, count: int) -> TracedArray:
        """An array on the stack, which lasts for the call."""
        return TracedArray(self, self.builder.alloca(element, count), element)

    def if_then(self, condition: Traced) -> AbstractContextManager[None]:
        return self.builder.if_then(condition)

    @contextmanager
    def while_loop(self, condition: Callable[[], Traced]) -> Iterator[None]:
        b = self.builder
        test, body, done = b.new_block(), b.new_block(), b.new_block()
        b.branch(test)
        b.block = test
        b.branch_if(condition(), body, done)
        b.block = body
        yield
        # Unrolling or vectorising it would only lengthen compiling.
        hint = b.module.metadata('!{!"llvm.loop.disable_nonforced"}')
        loop = b.module.metadata(f"distinct !{{!self, {hint}}} ; {b.name} {test.label}")
        b.branch(test, f", !llvm.loop {loop}")
        b.block = done

    @contextmanager
    def range(self, start: Traced | int, stop: Traced | int, step: int = 1) -> Iterator[Traced]:
        index = TracedVariable(start if isinstance(start, Traced) else self.i64(start))
        with self.while_loop(lambda: index.get() < stop):
            now = index.get()
            yield now
            index.set(now + step)

    def call(self, code: Traced, block: TracedArray, start: Traced, stop: Traced) -> Traced:
        """Calls the `Code` at an address. It must have been loaded."""
        entry = TracedStruct(Code, code).address.as_array(I8)
        return Traced(self, self.builder.call(entry.name, I64, [block, start, stop]))


def traced(write: Callable[Concatenate[Tracer, Choices], Traced | None]) -> Callable[Choices, Code]:
    """Turns `write(tracer, *choices)` into a function from the choices to their `Code`.

    The choices are hashable, and their `repr` is part of the code's key, so must tell them apart.
    """

    def code_with(*choices: Choices.args, **named: Choices.kwargs) -> Code:
        def fill(builder: Builder) -> None:
            builder.ret(write(Tracer(builder), *choices, **named) or I64(0))

        key = write.__module__, write.__qualname__, choices, *named.items()
        return cached(key, lambda: code_for(" ".join(map(str, key)), fill, Effort.FULL))

    return code_with


def loaded(code: Code) -> Code:
    """Compiles code that other native code will call. A struct that points to it keeps it alive."""
    code.load()
    return code
