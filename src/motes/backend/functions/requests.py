"""What resumable kernel functions ask of their host, and the Python host's answers.

Native code cannot allocate, compile or start a thread. A function that needs such a thing yields a
*request*. That returns to the host, which does it and calls again, and the function goes on where
it stopped. Python's `run` is one host; a page's script is another.
"""

import ctypes
from collections.abc import Callable, Generator
from functools import lru_cache, partial
from typing import Annotated, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from motes.backend.blocks import (
    SLOT_BYTES,
    HostObject,
    Struct,
    entry_at,
    host_object_at,
    struct,
)
from motes.backend.code import Code
from motes.backend.functions.entries import MAX_STACK_BYTES, write_range_entry
from motes.backend.functions.intrinsics import entry_address, has_python, has_threads
from motes.backend.functions.library import emits
from motes.backend.functions.memory import FunctionBuilder, Variable, slot_bytes
from motes.backend.functions.translation import FIRST_ARGUMENT_SLOT, RESULT_SLOT, ResumableCall
from motes.backend.functions.values import StructRef, at_run_time, leaves
from motes.backend.ir import I64, POINTER, Builder, Value
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, split
from motes.formula.hashing import name_bits

T = TypeVar("T")
RequestClass = TypeVar("RequestClass", bound=type[tuple[object, ...]])

Resumable: TypeAlias = Generator[tuple[object, ...], int, T]
"""What a function that yields requests returns. Each request gets a whole number as its reply."""

REQUESTS: dict[int, type[tuple[object, ...]]] = {}
"""Every class of request, by the number that stands for it in native code."""

STACK_BYTES = 12 * MAX_STACK_BYTES
"""Room for the frames of twelve entry points, each called by the one before."""


def request(cls: RequestClass) -> RequestClass:
    """Declares a named tuple of `int`s, `float`s and `HostObject`s as a kind of request."""
    setattr(cls, "KIND", kind := name_bits(cls.__name__))  # noqa: B010
    REQUESTS[kind] = cls
    return cls


@struct
class Buffer(HostObject):
    """Memory that a kernel function can have grown. What it holds is kept, and the rest is zero."""

    memory: Annotated[np.ndarray, np.uint8] = aligned(0, np.uint8)

    def grow(self, size: int) -> None:
        if size > len(self.memory):
            larger = aligned(size, np.uint8)
            larger[: len(self.memory)] = self.memory
            self.memory = larger


@request
class GrowBuffer(NamedTuple):
    """Asks for a buffer to have at least so many bytes."""

    buffer: Buffer
    size: int


@request
class LoadCode(NamedTuple):
    """Asks for an entry point to be compiled."""

    code: Code


@request
class ShareWork(NamedTuple):
    """Asks for a range to be cut into pieces for threads. The reply is the sum of their results."""

    entry: int
    arguments: int
    start: int
    stop: int
    threads: int
    ns_each: float


@request
class Breathe(NamedTuple):
    """Asks for nothing, but lets the host stop long work, as on Ctrl+C."""


def reserve(buffer: Buffer, size: int) -> Resumable[None]:
    """Makes sure of so many bytes, with a quarter to spare if the buffer has to grow."""
    if size > len(buffer.memory):
        yield GrowBuffer(buffer, size + size // 4)


def allocate(buffer: Buffer, dtype: DTypeLike, count: int) -> Resumable[np.ndarray]:
    """A flat array at the start of a buffer. It is valid until the buffer next grows."""
    size = count * item_size(dtype)
    yield from reserve(buffer, size)
    return buffer.memory[:size].view(dtype)


def item_size(dtype: DTypeLike) -> int:
    return np.dtype(dtype).itemsize


emits(item_size)(lambda _, dtype: item_size(dtype))


def load(code: Code) -> Resumable[None]:
    """Makes sure that an entry point can be called."""
    if has_python() and not code.address:
        yield LoadCode(code)


def resume(code: Code, *args: float | Struct) -> Resumable[int]:
    """Runs a loaded, resumable entry point. The arguments must have its parameters' very types."""
    raise NotImplementedError("only a kernel function can resume native code; Python has `run`")


@emits(resume)
def _resume(b: FunctionBuilder, code: StructRef, *args: object) -> ResumableCall:
    return ResumableCall(entry_address(b, code), tuple(map(at_run_time, args)), None)


def parallel(
    work: Callable[..., int | None],
    args: tuple[object, ...],
    start: int,
    stop: int,
    threads: int,
    ns_each: float,
) -> Resumable[int]:
    """Runs `work(*args, start, stop)`, in pieces on several threads if it is worth waking them."""
    if has_threads() and threads > 1 and (stop - start) * ns_each >= WORTH_A_THREAD_NS:
        entry, arguments = _as_entry(work, args)
        return (yield ShareWork(entry, arguments, start, stop, threads, float(ns_each)))
    result = work(*args, start, stop)
    return 0 if result is None else result


def _as_entry(work: Callable[..., int | None], args: tuple[object, ...]) -> tuple[int, int]:
    """The addresses of an entry point for that work, and of a block that holds its arguments."""
    raise NotImplementedError("only compiled code has addresses")


@emits(_as_entry)
def _emit_entry(b: FunctionBuilder, work: object, args: object) -> tuple[Value, Value]:
    block = b.reserve(I64, sum(slot_bytes(leaf.type) for leaf in leaves(args)) // SLOT_BYTES)
    Variable.in_slots(b, args, block).set(args)
    entry = Builder(b.module, f"piece.{len(b.module.functions)}", (POINTER, I64, I64))
    entry.linkage = "internal"
    write_range_entry(entry, work, Variable.in_slots(entry, args, entry.parameters[0]).get())
    return b.cast("ptrtoint", Value(POINTER, f"@{entry.name}"), I64), b.cast("ptrtoint", block, I64)


class Host(Protocol):
    """Whoever answers the requests that are not this module's."""

    def answer(self, request: tuple[object, ...]) -> int | None:
        """If it raises, the run is abandoned."""


class CallStack:
    """Memory for the frames of one running entry point, beginning with its arguments."""

    def __init__(self, size: int = STACK_BYTES) -> None:
        slots = size // SLOT_BYTES
        self._words = (ctypes.c_int64 * slots)()
        self._floats = (ctypes.c_double * slots).from_buffer(self._words)
        self._address = ctypes.addressof(self._words)

    def set_arguments(self, args: tuple[float | Struct, ...]) -> None:
        """They serve any number of runs, if the function assigns to none of them."""
        words = self._words
        for slot, arg in enumerate(args, FIRST_ARGUMENT_SLOT):
            if isinstance(arg, float):
                self._floats[slot] = arg
            else:
                words[slot] = arg if isinstance(arg, int) else ctypes.addressof(arg)

    def run(self, code: Code, host: Host | None) -> int:
        entry, words, start = code.entry or code.load(), self._words, self._address
        words[0] = 0
        while address := entry(start, 0, 0):
            slot = (address - start) // SLOT_BYTES
            words[slot] = _answer(self._request_at(slot), host) or 0
        result: int = words[RESULT_SLOT]
        return result

    def _request_at(self, slot: int) -> tuple[object, ...]:
        cls, words = REQUESTS[self._words[slot]], self._words
        fields: list[object] = []
        for at, kind in enumerate(cls.__annotations__.values(), slot + 1):
            number = self._floats[at] if kind is float else words[at]
            fields.append(number if kind in (int, float) else host_object_at(words[at]))
        return tuple.__new__(cls, fields)


_free_stacks: list[CallStack] = []
_entry_at = lru_cache(maxsize=256)(entry_at)  # Each new one would wait for the garbage collector.


def run(code: Code, args: tuple[float | Struct, ...], host: Host | None = None) -> int:
    """Runs a resumable entry point to its end, and returns its result if that is a whole number."""
    try:
        stack = _free_stacks.pop()
    except IndexError:
        stack = CallStack()
    stack.set_arguments(args)
    result = stack.run(code, host)
    _free_stacks.append(stack)
    return result


def _answer(asked: tuple[object, ...], host: Host | None) -> int | None:
    match asked:
        case GrowBuffer(buffer, size):
            buffer.grow(size)
        case LoadCode(code):
            code.load()
        case ShareWork(entry, arguments, start, stop, threads, ns_each):
            work = partial(_entry_at(entry), arguments)
            return sum(split(work, start, stop, threads, ns_each))
        case Breathe():
            pass
        case _ if host is not None:
            return host.answer(asked)
        case _:
            raise LookupError(f"nothing answers {asked}")
    return None
