"""How kernel functions reach memory: their own variables, arrays, records and structs."""

import ast
from collections.abc import Iterable, Sequence

import numpy as np

from motes.backend.blocks import SLOT_BYTES, Struct
from motes.backend.functions.arithmetic import combined, converted, number, truth
from motes.backend.functions.values import (
    Array,
    StructList,
    StructRef,
    constant,
    leaves,
    matched,
    with_leaves,
)
from motes.backend.ir import (
    F32,
    F64,
    I1,
    I8,
    I32,
    I64,
    POINTER,
    VOID,
    Builder,
    Module,
    Type,
    Value,
    integer,
)

_SPARE_BYTES = 1 << 16


class FunctionBuilder(Builder):
    """The builder of one kernel function.

    A resumable one keeps what must outlast a `yield` in a *frame*, whose address is its parameter.
    """

    def __init__(self, module: Module, name: str, parameters: Iterable[Type], result: Type) -> None:
        super().__init__(module, name, parameters, result)
        self.linkage = "internal"
        self.site = ""
        """The file and line that is being compiled."""
        self.frame_bytes: int | None = None
        """How much of the frame is taken, or None if the function is not resumable."""

    def reserve(self, kind: Type, count: int = 1) -> Value:
        """The address of memory that lasts until the function returns."""
        if self.frame_bytes is None:
            return self.alloca(kind, count)
        with self.at(self.entry):
            address = self.offset(self.parameters[0], self.frame_bytes)
        self.frame_bytes += slot_bytes(kind, count)
        return address


def slot_bytes(kind: Type, count: int = 1) -> int:
    """The room that so many values take, in whole slots."""
    size = -(-kind.bits // 8) * max(kind.lanes, 1) * count
    return size + -size % SLOT_BYTES


class Variable:
    """Memory for a value that changes, with a place for each leaf of its first value."""

    def __init__(self, b: Builder, like: object, places: Iterable[Value]) -> None:
        self._builder, self.like, self._places = b, like, list(places)

    @classmethod
    def reserved(cls, b: FunctionBuilder, like: object) -> "Variable":
        return cls(b, like, [b.reserve(leaf.type) for leaf in leaves(like)])

    @classmethod
    def in_slots(cls, b: Builder, like: object, address: Value, start: int = 0) -> "Variable":
        """Its leaves lie side by side, from so many bytes past the address."""
        places = []
        for leaf in leaves(like):
            places.append(b.offset(address, start))
            start += slot_bytes(leaf.type)
        return cls(b, like, places)

    def get(self) -> object:
        places = iter(self._places)
        return with_leaves(self.like, lambda leaf: self._builder.load(leaf.type, next(places)))

    def set(self, value: object) -> None:
        b = self._builder
        for (leaf, part), place in zip(matched(self.like, value), self._places, strict=True):
            b.store(converted(b, part, leaf.type), place)


def whole(b: Builder, value: object) -> Value:
    return converted(b, value, I64)


def product(b: Builder, factors: Iterable[object]) -> Value | int:
    total: object = 1
    for factor in factors:
        total = factor if total == 1 else combined(b, ast.Mult, total, factor)
    return total if isinstance(total, int) else whole(b, total)


def checked(
    b: FunctionBuilder, address: Value, index: object, length: object, span: object = 1
) -> Value:
    """In the checked mode, reports a span that leaves its array, and diverts it to spare memory."""
    if not b.module.checks_indices:
        return address
    end = combined(b, ast.Add, index, span)
    tests = (ast.Lt, index, 0), (ast.Lt, span, 0), (ast.Gt, end, length)
    is_outside = I1(False)
    for test in tests:
        is_outside = b.binary("or", is_outside, constant(combined(b, *test)))
    with b.if_then(is_outside, likely=False):
        site = b.module.constant_bytes(f"site{len(b.module.globals)}", f"{b.site}\0".encode())
        last = b.select(
            b.binary("icmp slt", whole(b, index), I64(0)), whole(b, index), _last(b, end)
        )
        b.call_outside("motes_index_error", VOID, site, last, whole(b, length))
    b.module.globals["spare"] = f"@spare = internal global [{_SPARE_BYTES} x i8] zeroinitializer"
    return b.select(is_outside, Value(POINTER, "@spare"), address)


def _last(b: Builder, end: object) -> Value:
    return whole(b, combined(b, ast.Sub, end, 1))


def element(b: FunctionBuilder, array: Array, index: object, span: object = 1) -> Array:
    """One index along the first axis. `span` is how many from there are going to be used."""
    if not array.shape:
        raise TypeError("too many indices")
    address = checked(b, unchecked_element(b, array, index).address, index, array.shape[0], span)
    return Array(address, array.shape[1:], array.dtype)


def unchecked_element(b: Builder, array: Array, index: object) -> Array:
    size = array.dtype.itemsize
    unit = integer(8 * size) if size in (2, 4, 8) else I8
    offset = product(b, [index, *array.shape[1:], *([size] if unit is I8 and size > 1 else [])])
    return Array(b.offset(array.address, offset, unit), array.shape[1:], array.dtype)


def sliced(b: FunctionBuilder, array: Array, start: object, stop: object) -> Array:
    """Rows that must lie within the array."""
    stop = array.shape[0] if stop is None else stop
    length = stop if start is None else combined(b, ast.Sub, stop, start)
    first = element(b, array, 0 if start is None else start, length)
    return Array(first.address, (product(b, [length]), *first.shape), array.dtype)


def record_field(b: Builder, record: Array, name: str) -> Array:
    if record.shape or record.dtype.fields is None or name not in record.dtype.fields:
        raise TypeError(f"this array has no {name}")
    dtype, offset = record.dtype.fields[name][:2]
    return Array(b.offset(record.address, offset), dtype.shape, dtype.base)


def stored_type(dtype: np.dtype) -> Type:
    if dtype.kind == "f":
        return F32 if dtype.itemsize == 4 else F64
    return integer(8 * dtype.itemsize)


def read(b: Builder, place: Array) -> object:
    """The number at a place. An array or a record stays a reference."""
    if place.shape or place.dtype.fields:
        return place
    x = b.load(stored_type(place.dtype), place.address, _aliasing(b, "array"))
    if place.dtype.kind == "f":
        return x
    if place.dtype.kind == "b":
        return b.binary("icmp ne", x, I8(0))
    return b.cast("sext" if place.dtype.kind == "i" else "zext", x, I64)


def write(b: FunctionBuilder, place: Array, value: object) -> None:
    """Stores a number or vector, copies an array of the same type, or fills one."""
    rank = len(place.shape)
    if isinstance(value, Array) and value.dtype == place.dtype and len(value.shape) == rank:
        size, available = (product(b, [*x.shape, x.dtype.itemsize]) for x in (place, value))
        source = checked(b, value.address, 0, available, size)
        arguments = place.address, source, whole(b, size), I1(False)
        b.intrinsic("memmove", VOID, *arguments, typed=(POINTER, POINTER, I64))
    elif not (place.shape or place.dtype.fields):
        x = converted(b, value, stored_type(place.dtype), may_narrow=True)
        b.store(x, place.address, _aliasing(b, "array"))
    elif type(value) in (int, float) and value == 0:
        size = whole(b, product(b, [*place.shape, place.dtype.itemsize]))
        b.intrinsic("memset", VOID, place.address, I8(0), size, I1(False), typed=(POINTER, I64))
    elif rank == 1 and not number(b, value).type.lanes:
        _fill(b, place, converted(b, value, stored_type(place.dtype), may_narrow=True))
    elif place.shape == (number(b, value).type.lanes,):
        kind = stored_type(place.dtype).vector(constant(value).type.lanes)
        b.store(converted(b, value, kind), place.address, _aliasing(b, "array"))
    else:
        raise TypeError("an array takes an array like it, a vector of its length, or a number")


def _fill(b: Builder, row: Array, x: Value) -> None:
    lanes, before, loop, done = b.module.target.lanes, b.block, b.new_block(), b.new_block()
    b.branch(loop)
    b.block = loop
    index = b.phi(I64)
    left = b.splat(b.cast("trunc", b.binary("sub", whole(b, row.shape[0]), index), I32), lanes)
    in_range = b.binary("icmp slt", I32.of(range(lanes)), left)
    b.masked_store(b.splat(x, lanes), b.offset(row.address, index, x.type), in_range)
    following = b.binary("add", index, I64(lanes))
    index.add(I64(0), before)
    index.add(following, loop)
    b.branch_if(b.binary("icmp slt", following, whole(b, row.shape[0])), loop, done)
    b.block = done


def listed_struct(b: FunctionBuilder, structs: StructList, index: object) -> StructRef:
    slot = checked(b, b.offset(structs.address, whole(b, index), I64), index, structs.length)
    return StructRef(b.load(POINTER, slot, _aliasing(b, "pointer")), structs.cls)


def read_field(b: Builder, owner: StructRef, name: str) -> object:
    field = owner.cls.fields[name]
    slots = iter(range(field.slot, owner.cls.slots))

    def next_slot(kind: Type, role: str = "pointer") -> Value:
        return b.load(kind, b.offset(owner.address, next(slots), I64), _aliasing(b, role))

    if field.kind in (int, float, bool):
        x = next_slot(F64 if field.kind is float else I64, "field")
        return truth(b, x) if field.kind is bool else x
    address = next_slot(POINTER)
    shape = tuple(next_slot(I64) if side < 0 else side for side in field.shape)
    if isinstance(field.element, np.dtype):
        return Array(address, shape, field.element)
    if field.kind is Sequence and isinstance(field.element, type):
        return StructList(address, constant(shape[0]), field.element)
    if issubclass(field.kind, Struct):
        return StructRef(address, field.kind)
    return Array(address, (2**31,), np.dtype(np.int64))


def write_field(b: Builder, owner: StructRef, name: str, value: object) -> None:
    field = owner.cls.fields[name]
    if field.kind not in (int, float, bool):
        raise TypeError("only Python can point a field elsewhere")
    x = converted(b, value, F64 if field.kind is float else I64)
    b.store(x, b.offset(owner.address, field.slot, I64), _aliasing(b, "field"))


def _aliasing(b: Builder, role: str) -> str:
    """Tells LLVM that arrays, structs' numbers and structs' pointers never overlap."""
    metadata = b.module.metadata
    root = metadata('!{!"motes"}')
    kind = metadata(f'!{{!"{role}", {root}}}')
    return ", !tbaa " + metadata(f"!{{{kind}, {kind}, i64 0}}")
