"""Writes native loops in Python syntax, for the parts of drawing that a graph cannot say.

A function under `@routine` runs once, and what it does with its `Value`s becomes machine code.
Whole numbers are 64 bits wide there. Unlike Numba's, such code is ready in milliseconds, can
take in a user's formulas, and costs no import.
"""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partialmethod, wraps
from types import SimpleNamespace
from typing import Any

import numpy as np

from motes.backend import ir
from motes.backend.code import code_for
from motes.backend.code_cache import cached

WHOLE, REAL, WORD, HALF_WORD = ir.I64, ir.F32, ir.I32, ir.I16
_CALLABLE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 4)  # Quickest to convert to.


class Value:
    """A number or a vector in the code being written. Scalars spread to meet vectors."""

    def __init__(self, code: "Code", raw: ir.Value) -> None:
        self.code, self.raw = code, raw

    def _meet(self, other: "Value | float") -> tuple[ir.Value, ir.Value]:
        if not isinstance(other, Value):
            other = self.code.constant(other, self.raw.type.element)
        lanes = max(self.raw.type.lanes, other.raw.type.lanes)
        return self.spread(lanes).raw, other.spread(lanes).raw

    def _operate(self, whole: str, real: str, other: "Value | float") -> "Value":
        opcode = real if self.raw.type.is_float else whole
        return Value(self.code, self.code.builder.binary(opcode, *self._meet(other)))

    __add__ = __radd__ = partialmethod(_operate, "add", "fadd")
    __sub__ = partialmethod(_operate, "sub", "fsub")
    __mul__ = __rmul__ = partialmethod(_operate, "mul", "fmul")
    __truediv__ = partialmethod(_operate, "", "fdiv")
    __floordiv__ = partialmethod(_operate, "udiv", "")
    __and__ = partialmethod(_operate, "and", "")
    __or__ = partialmethod(_operate, "or", "")
    __lshift__ = partialmethod(_operate, "shl", "")
    __rshift__ = partialmethod(_operate, "lshr", "")
    __lt__ = partialmethod(_operate, "icmp slt", "fcmp olt")
    __le__ = partialmethod(_operate, "icmp sle", "fcmp ole")
    __gt__ = partialmethod(_operate, "icmp sgt", "fcmp ogt")
    __ge__ = partialmethod(_operate, "icmp sge", "fcmp oge")
    equals = partialmethod(_operate, "icmp eq", "fcmp oeq")

    def __rsub__(self, other: float) -> "Value":
        return self.code.constant(other, self.raw.type.element) - self

    def __invert__(self) -> "Value":
        return Value(self.code, self.code.builder.invert(self.raw))

    def unless(self, condition: "Value", other: "Value | float") -> "Value":
        """`other` where the condition holds, and this value elsewhere."""
        this, that = self._meet(other)
        return Value(self.code, self.code.builder.select(condition.raw, that, this))

    def at_least(self, other: "Value | float") -> "Value":
        return self.unless(~(self > other), other)

    def at_most(self, other: "Value | float") -> "Value":
        return self.unless(~(self < other), other)

    def spread(self, lanes: int) -> "Value":
        """A scalar in every lane. A vector, or a count of 0, changes nothing."""
        return Value(self.code, self.code.builder.splat(self.raw, lanes))

    def pick(self, lanes: Sequence[int], more: "Value | None" = None) -> "Value":
        """A vector of the given lanes. Those of `more` are numbered after this one's."""
        return Value(self.code, self.code.builder.shuffle(self.raw, (more or self).raw, lanes))

    def lane(self, index: int) -> "Value":
        return Value(self.code, self.code.builder.extract(self.raw, WORD(index)))

    def fold(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        """Combines all lanes into one scalar."""
        value, count = self, self.raw.type.lanes
        while count := count // 2:
            value = combine(value.pick(range(count)), value.pick(range(count, 2 * count)))
        return value.lane(0)

    def all(self) -> "Value":
        return self.bits_as(ir.integer(self.raw.type.lanes)).equals(-1)

    def sqrt(self) -> "Value":
        """Of a vector of reals."""
        return Value(self.code, self.code.builder.intrinsic("sqrt", self.raw.type, self.raw))

    def bits(self) -> "Value":
        """A vector of conditions as one whole number, the first in the lowest bit."""
        return Value(self.code, self.code.builder.mask_bits(self.raw))

    def lowest_bit(self) -> "Value":
        """The place of the lowest bit that is set, in a whole number that is not 0."""
        return Value(
            self.code, self.code.builder.intrinsic("cttz", self.raw.type, self.raw, ir.I1(1))
        )

    def bits_as(self, kind: ir.Type) -> "Value":
        return Value(self.code, self.code.builder.bitcast(self.raw, kind))

    def to(self, kind: ir.Type) -> "Value":
        """Converts a scalar. A real must be in range; a narrow whole number has no sign."""
        own = self.raw.type
        if REAL in (own, kind):
            opcode = "fptosi" if own is REAL else "sitofp"
        else:
            opcode = "zext" if own.bits < kind.bits else "trunc"
        return Value(self.code, self.code.builder.cast(opcode, self.raw, kind))

    def pointing_at(self, kind: ir.Type) -> "Pointer":
        return Pointer(self.code, self.code.builder.cast("inttoptr", self.raw, ir.POINTER), kind)


class Pointer:
    """An array in the code being written. Whole numbers are read from it as 64 bits."""

    def __init__(self, code: "Code", raw: ir.Value, kind: ir.Type) -> None:
        self.code, self.raw, self.kind = code, raw, kind

    def __add__(self, offset: Value | int) -> "Pointer":
        index = offset.raw if isinstance(offset, Value) else WHOLE(offset)
        raw = self.code.builder.offset(self.raw, index, self.kind)
        return Pointer(self.code, raw, self.kind)

    def __getitem__(self, index: Value | int) -> Value:
        value = Value(self.code, self.code.builder.load(self.kind, (self + index).raw))
        return value if self.kind == REAL else value.to(WHOLE)

    def __setitem__(self, index: Value | int, value: Value | float) -> None:
        """Stores a scalar, or a vector's lanes from this index on."""
        if not isinstance(value, Value):
            value = self.code.constant(value, self.kind)
        elif value.raw.type == WHOLE:
            value = value.to(self.kind)
        self.code.builder.store(value.raw, (self + index).raw)

    def vector(self, index: Value | int, lanes: int) -> Value:
        kind = self.kind.vector(lanes)
        return Value(self.code, self.code.builder.load(kind, (self + index).raw))

    def of(self, kind: ir.Type) -> "Pointer":
        return Pointer(self.code, self.raw, kind)

    @property
    def address(self) -> Value:
        return Value(self.code, self.code.builder.cast("ptrtoint", self.raw, WHOLE))

    def prefetch(self) -> None:
        self.code.builder.prefetch(self.raw)


class Variable:
    """A value that changes as the code runs."""

    def __init__(self, first: Value) -> None:
        self._code, self._kind = first.code, first.raw.type
        self._place = self._code.scratch(self._kind, 1).raw
        self.set(first)

    def get(self) -> Value:
        return Value(self._code, self._code.builder.load(self._kind, self._place))

    def set(self, value: Value | float) -> None:
        raw = value.raw if isinstance(value, Value) else self._kind(value)
        self._code.builder.store(raw, self._place)


class Code:
    """One function being written. It takes four whole numbers, and returns one."""

    def __init__(self, builder: ir.Builder) -> None:
        self.builder = builder
        builder.parameters = [ir.Value(WHOLE, f"%p{n}") for n in range(4)]
        # Pixels need not agree to the bit across machines, so products and sums may fuse.
        builder.float_flags = "contract nsz"
        # No loop may become a call of `memcpy`, which would push every vector out of its register.
        builder.attributes += ' "no-builtins"'
        self.parameters = [Value(self, argument) for argument in builder.parameters]

    def constant(self, value: Any, kind: ir.Type = REAL) -> Value:
        """A number, or a vector from an array."""
        is_vector = isinstance(value, np.ndarray)
        return Value(self, kind.of(value.ravel().tolist()) if is_vector else kind(value))

    def whole(self, number: int) -> Value:
        return self.constant(number, WHOLE)

    def scratch(self, kind: ir.Type, count: int) -> Pointer:
        """A little memory that lasts for the call."""
        return Pointer(self, self.builder.alloca(kind, count), kind)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        with self.builder.if_then(condition.raw):
            yield

    def either(self, condition: Value) -> Any:
        """`with code.either(c) as (then, otherwise)`, and then `with` each of those."""
        return self.builder.if_else(condition.raw)

    @contextmanager
    def repeat(self, condition: Callable[[], Value]) -> Iterator[None]:
        b = self.builder
        test, body, done = b.new_block(), b.new_block(), b.new_block()
        b.branch(test)
        b.block = test
        b.branch_if(condition().raw, body, done)
        b.block = body
        yield
        # Unrolling or vectorising it would only lengthen compiling.
        hint = b.module.metadata('!{!"llvm.loop.disable_nonforced"}')
        loop = b.module.metadata(f"distinct !{{!self, {hint}}} ; {test.label}")
        b.branch(test, f", !llvm.loop {loop}")
        b.block = done

    @contextmanager
    def loop(self, start: Value | int, stop: Value | int, step: int = 1) -> Iterator[Value]:
        index = Variable(start if isinstance(start, Value) else self.whole(start))
        with self.repeat(lambda: index.get() < stop):
            now = index.get()
            yield now
            index.set(now + step)

    def call(self, address: Value, *parameters: Value | Pointer) -> Value:
        """Calls another routine."""
        raws = [(p.address if isinstance(p, Pointer) else p).raw for p in parameters]
        function = self.builder.cast("inttoptr", address.raw, ir.POINTER).name
        return Value(self, self.builder.call(function, WHOLE, raws + [WHOLE(0)] * (4 - len(raws))))


class Routine:
    """Compiled code. `run` takes four whole numbers, releases the GIL, and keeps it alive."""

    def __init__(self, write: Callable[..., Value | None], *choices: Any) -> None:
        def fill(builder: ir.Builder) -> None:
            result = write(Code(builder), *choices)
            builder.ret(result.raw if result else WHOLE(0))

        code = code_for(f"{write.__module__}.{write.__name__}{choices!r}", fill, level=1)
        code.load()
        self.address, self.run = code.address, _CALLABLE(code.address)
        vars(self.run)["code"] = code


def routine(write: Callable[..., Value | None]) -> Callable[..., Routine]:
    """Turns `write(code, *choices)` into a function from the choices to their `Routine`.

    Their `repr` names the code on disk, so it must tell them apart.
    """

    @wraps(write)
    def compiled(*choices: Any) -> Routine:
        return cached((write, choices), lambda: Routine(write, *choices))

    return compiled


class Layout:
    """Names the arguments of routines. Each is a WHOLE, a REAL, or an array: `[its kind]`."""

    def __init__(self, **kinds: Any) -> None:
        self.kinds = kinds
        self.slots = {name: slot for slot, name in enumerate(kinds)}

    def read(self, address: Value) -> SimpleNamespace:
        """The arguments at an address, for the code being written."""
        block = address.pointing_at(WHOLE)
        found = {}
        for slot, (name, kind) in enumerate(self.kinds.items()):
            is_array = isinstance(kind, list)
            value = (block + slot).of(WHOLE if is_array else kind)[0]
            found[name] = value.pointing_at(kind[0]) if is_array else value
        return SimpleNamespace(**found)


class Arguments:
    """The memory behind a `Layout`. It keeps alive whatever it points at."""

    def __init__(self, layout: Layout, **values: Any) -> None:
        self._slots, self._kinds = layout.slots, layout.kinds
        self._wholes = (ctypes.c_int64 * len(layout.slots))()
        self._reals = (ctypes.c_float * (2 * len(layout.slots))).from_buffer(self._wholes)
        self._held: dict[str, Any] = {}
        self.address = ctypes.addressof(self._wholes)
        self.update(values)

    def __setitem__(self, name: str, value: Any) -> None:
        """Takes a number, an array, or whatever has an `address`."""
        if type(value) is int and self._kinds[name] is not REAL:
            self._wholes[self._slots[name]] = value
            self._held[name] = None
        elif self._kinds[name] is REAL:
            self._reals[2 * self._slots[name]] = value
        elif self._held.get(name) is not value:
            self._held[name] = value
            is_array = isinstance(value, np.ndarray)
            address = value.ctypes.data if is_array else getattr(value, "address", value)
            self._wholes[self._slots[name]] = address

    def update(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self[name] = value
