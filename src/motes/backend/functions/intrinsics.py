"""Processor instructions that Python has no word for.

Each function's body says what it does, and the emitter beside it is what is compiled.
"""

from typing import TypeVar

import numpy as np

from motes.backend import targets
from motes.backend.blocks import ArgumentBlock, Struct, address_of
from motes.backend.code import Code
from motes.backend.functions import memory
from motes.backend.functions.arithmetic import converted
from motes.backend.functions.library import emits
from motes.backend.functions.memory import FunctionBuilder
from motes.backend.functions.values import Array, StructRef, constant
from motes.backend.ir import I8, I32, I64, POINTER, Value
from motes.base.memory import CACHE_LINE

S = TypeVar("S", bound=Struct)


def target_lanes() -> int:
    """How many four-byte numbers the widest vector holds. It is a constant."""
    return targets.host().lanes


emits(target_lanes)(lambda b: b.module.target.lanes)


def has_threads() -> bool:
    """Whether the target can share work between threads. It is a constant."""
    return True


emits(has_threads)(lambda b: b.module.target.has_threads)


def has_python() -> bool:
    """Whether the target's host is Python. It is a constant."""
    return True


emits(has_python)(lambda b: b.module.target.has_python)


def prefetch(array: np.ndarray, index: int) -> None:
    """Starts to load a number or record into the cache. Any index is harmless."""


@emits(prefetch)
def _prefetch(b: FunctionBuilder, array: Array, index: object) -> None:
    place = memory.unchecked_element(b, array, index)
    last = place.dtype.itemsize - 1 if place.dtype.fields else 0
    for offset in (*range(0, last, CACHE_LINE), last):
        b.prefetch(b.offset(place.address, offset))


def load_vector(array: np.ndarray, index: int, lanes: int) -> np.ndarray:
    """So many neighbours in a flat array of float32, four-byte whole numbers or booleans."""
    return array[index : index + lanes].copy()


@emits(load_vector)
def _load_vector(b: FunctionBuilder, array: Array, index: object, lanes: int) -> Value:
    kind = memory.stored_type(array.dtype).vector(lanes)
    vector = b.load(kind, memory.element(b, array, index, lanes).address)
    return b.binary("icmp ne", vector, kind(0)) if array.dtype.kind == "b" else vector


def store_vector(array: np.ndarray, index: int, vector: np.ndarray) -> None:
    array[index : index + len(vector)] = vector


@emits(store_vector)
def _store_vector(b: FunctionBuilder, array: Array, index: object, vector: Value) -> None:
    kind = memory.stored_type(array.dtype).vector(vector.type.lanes)
    b.store(converted(b, vector, kind), memory.element(b, array, index, kind.lanes).address)


def count_lanes(holds: np.ndarray) -> int:
    """How many lanes of a vector of conditions hold."""
    return int(np.count_nonzero(holds))


@emits(count_lanes)
def _count_lanes(b: FunctionBuilder, holds: Value) -> Value:
    return b.intrinsic("ctpop", I64, b.mask_bits(holds))


def compress(vector: np.ndarray, holds: np.ndarray) -> np.ndarray:
    """The lanes that hold, moved to the front. Those after them may be anything."""
    return np.concatenate([vector[holds], vector[~holds]])


@emits(compress)
def _compress(b: FunctionBuilder, vector: Value, holds: Value) -> Value:
    return b.intrinsic("experimental.vector.compress", vector.type, vector, holds, vector)


def append_lanes(out: np.ndarray, count: int, first: int, holds: np.ndarray) -> int:
    """Appends `first + lane` for each lane that holds, with no branch, and gives the new count.

    There must be room for every lane.
    """
    lanes = np.flatnonzero(holds)
    out[count : count + len(lanes)] = first + lanes
    return count + len(lanes)


@emits(append_lanes)
def _append_lanes(
    b: FunctionBuilder, out: Array, count: object, first: object, holds: Value
) -> Value:
    """Looks the lanes up in a table, since few processors can compress a vector."""
    lanes, kind = holds.type.lanes, memory.stored_type(out.dtype).vector(holds.type.lanes)
    is_unset = np.arange(1 << lanes)[:, None] >> np.arange(lanes) & 1 == 0
    set_first = np.argsort(is_unset, kind="stable").astype(np.uint8).tobytes()
    table = b.module.constant_bytes(f"lanes{lanes}", set_first)
    row = b.load(I8.vector(lanes), b.offset(table, b.mask_bits(holds), I8.vector(lanes)))
    numbers = b.binary("add", b.cast("zext", row, kind.element), converted(b, first, kind))
    b.store(numbers, memory.element(b, out, count, lanes).address)
    return b.binary("add", memory.whole(b, count), _count_lanes(b, holds))


def atomic_add(counters: np.ndarray, index: int, amount: int) -> int:
    """Adds to an int32 that threads share, and returns what it held before."""
    counters[index] += amount
    return int(counters[index] - amount)


@emits(atomic_add)
def _atomic_add(b: FunctionBuilder, counters: Array, index: object, amount: object) -> Value:
    address, change = memory.element(b, counters, index).address, converted(b, amount, I32, True)
    return b.cast("sext", b.write(I32, f"atomicrmw add {address}, {change} acq_rel"), I64)


def atomic_load(counters: np.ndarray, index: int) -> int:
    """Reads such a counter, and with it all that was written before the last `atomic_add`."""
    return int(counters[index])


@emits(atomic_load)
def _atomic_load(b: FunctionBuilder, counters: Array, index: object) -> Value:
    address = memory.element(b, counters, index).address
    return b.cast("sext", b.write(I32, f"load atomic i32, {address} acquire, align 4"), I64)


def address_of_array(array: np.ndarray) -> int:
    return address_of(array)


emits(address_of_array)(lambda b, array: b.cast("ptrtoint", array.address, I64))


def copy_numbers(to: S, source: S) -> None:
    """Copies the fields of a struct that are numbers."""
    for name in _number_fields(type(to)):
        setattr(to, name, getattr(source, name))


@emits(copy_numbers)
def _copy_numbers(b: FunctionBuilder, to: StructRef, source: StructRef) -> None:
    for name in _number_fields(to.cls):
        memory.write_field(b, to, name, memory.read_field(b, source, name))


def _number_fields(cls: type[Struct]) -> list[str]:
    return [name for name, field in cls.fields.items() if field.kind in (int, float, bool)]


def call(code: Code, arguments: ArgumentBlock | Struct, start: int, stop: int) -> int:
    """Calls an entry point that has been loaded, such as a compiled graph."""
    return code.load()(address_of(arguments), start, stop)


@emits(call)
def _call(b: FunctionBuilder, code: StructRef, arguments: StructRef, *limits: object) -> Value:
    ends = [memory.whole(b, limit) for limit in limits]
    return b.call(entry_address(b, code).name, I64, [arguments.address, *ends])


def entry_address(b: FunctionBuilder, code: StructRef) -> Value:
    return b.cast("inttoptr", constant(memory.read_field(b, code, "address")), POINTER)
