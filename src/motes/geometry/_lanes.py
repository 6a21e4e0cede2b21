"""Eight particles at once, as a type that Numba kernels do arithmetic on.

A value has one or more *parts*, such as x and y, and each part is a register with a lane for each
particle. A value of one part, or a plain number, goes with any other. The number of parts is in
the type, and comes from the arrays: see `records`. So one kernel is compiled for 2D and for 3D.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import lower_builtin, models, register_model

from motes.geometry._instructions import (
    FLOAT,
    INT,
    OPERATORS,
    Memory,
    give_types,
    instruction,
    repeated,
    shuffled,
    vector_of,
)

Lanes = Any
"""For annotations. Such a value exists only inside kernels."""

LANES = 8
SET_LANES = np.array(
    [sorted(range(LANES), key=lambda lane: not bits >> lane & 1) for bits in range(1 << LANES)],
    np.uint32,
)
"""For each pattern of bits, the lanes of those that are set come first."""
_FLOATS, _INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)
_INDEX = ir.IntType(types.intp.bitwidth)
_EVEN, _ODD = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]


class _LanesType(types.Type):
    def __init__(self, parts: int) -> None:
        self.parts = parts
        super().__init__(f"Lanes{parts}")


@register_model(_LanesType)
def _model(manager: object, kind: _LanesType) -> models.PrimitiveModel:
    return models.PrimitiveModel(manager, kind, ir.ArrayType(_FLOATS, kind.parts))


_ONE_PART = _LanesType(1)


def records(rows: np.ndarray, parts: int | None = None) -> np.ndarray:
    """A view of float32 rows, whose type says how many numbers of each to read: all by default."""
    return rows.view(_record(parts or rows.shape[-1], rows.shape[-1]))[..., 0]


@cache
def _record(parts: int, width: int) -> np.dtype:
    names, formats = [f"f{n}" for n in range(parts)], ["f4"] * parts
    return np.dtype({"names": names, "formats": formats, "itemsize": 4 * width})


def _held_by(array: types.Array, *_: object) -> _LanesType:
    return _LanesType(len(array.dtype) if isinstance(array.dtype, types.Record) else 1)


def _widest(*kinds: types.Type) -> _LanesType:
    return _LanesType(max(getattr(kind, "parts", 1) for kind in kinds))


def _parts(builder: IRBuilder, value: Value) -> list[Value]:
    if isinstance(value.type, ir.ArrayType):
        return [builder.extract_value(value, n) for n in range(value.type.count)]
    if value.type != FLOAT:
        convert = builder.sitofp if isinstance(value.type, ir.IntType) else builder.fptrunc
        value = convert(value, FLOAT)
    return [repeated(builder, value, LANES)]


def _whole(builder: IRBuilder, parts: list[Value]) -> Value:
    value = ir.ArrayType(_FLOATS, len(parts))(ir.Undefined)
    for n, part in enumerate(parts):
        value = builder.insert_value(value, part, n)
    return value


def _part_by_part(builder: IRBuilder, emit: Callable[..., Value], *values: Value) -> Value:
    sides = [_parts(builder, value) for value in values]
    count = max(map(len, sides))
    sides = [side * count if len(side) == 1 else side for side in sides]
    return _whole(builder, [emit(*parts) for parts in zip(*sides, strict=True)])


@instruction(_widest, None, None, None, None)
def if_below(builder: IRBuilder, *values: Value) -> Value:
    """`if_below(a, b, then, otherwise)` chooses in each lane."""

    def choose(a: Value, b: Value, then: Value, otherwise: Value) -> Value:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _part_by_part(builder, choose, *values)


@instruction(types.intp, None, None)
def lanes_within(builder: IRBuilder, value: Value, bound: Value) -> Value:
    """A bit for each lane that is at most the bound."""
    is_within = builder.fcmp_ordered("<=", *_parts(builder, value), *_parts(builder, bound))
    return builder.zext(builder.bitcast(is_within, ir.IntType(LANES)), _INDEX)


@instruction(_ONE_PART, _ONE_PART)
def sqrt(builder: IRBuilder, value: Value) -> Value:
    root = _call(builder, "llvm.sqrt.v8f32", _FLOATS, *_parts(builder, value))
    return _whole(builder, [root])


@instruction(_ONE_PART, None, None)
def dot(builder: IRBuilder, a: Value, b: Value) -> Value:
    products = _parts(builder, _part_by_part(builder, builder.fmul, a, b))
    return _whole(builder, [reduce(builder.fadd, products)])


@instruction(_widest, None)
def zeros_like(_builder: IRBuilder, value: Value) -> Value:
    return value.type(None)


@instruction(lambda a, b: _LanesType(a.parts + b.parts), None, None)
def joined(builder: IRBuilder, a: Value, b: Value) -> Value:
    return _whole(builder, _parts(builder, a) + _parts(builder, b))


@instruction(lambda both: types.UniTuple(_LanesType(both.parts // 2), 2), None)
def halves(builder: IRBuilder, both: Value) -> Value:
    """Undoes `joined`."""
    parts, half = _parts(builder, both), both.type.count // 2
    first, second = _whole(builder, parts[:half]), _whole(builder, parts[half:])
    pair = ir.ArrayType(first.type, 2)(ir.Undefined)
    return builder.insert_value(builder.insert_value(pair, first, 0), second, 1)


def _registers(builder: IRBuilder, array: Memory, block: Value) -> list[Value]:
    first = array.address(builder, builder.mul(block, _INDEX(LANES)), _FLOATS)
    return [builder.gep(first, [_INDEX(n)]) for n in range(_held_by(array.kind).parts)]


@instruction(_held_by, None, types.intp)
def load(builder: IRBuilder, array: Memory, block: Value) -> Value:
    """Reads what `store` wrote."""
    return _whole(builder, [builder.load(at, align=4) for at in _registers(builder, array, block)])


@instruction(types.void, None, types.intp)
def prefetch(builder: IRBuilder, array: Memory, block: Value) -> None:
    """Asks for what `load` would read. The block may lie beyond the array."""
    for at in _registers(builder, array, block)[::2]:
        address = builder.bitcast(at, FLOAT.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(3), INT(1))


@instruction(types.void, None, types.intp, None)
def store(builder: IRBuilder, array: Memory, block: Value, value: Value) -> None:
    """Writes part after part, in the room of eight records. Only `load` can read that."""
    for part, at in zip(_parts(builder, value), _registers(builder, array, block), strict=True):
        builder.store(part, at, align=4)


@instruction(types.void, None, types.intp, None)
def put(builder: IRBuilder, array: Memory, block: Value, value: Value) -> None:
    """Writes eight records, from number `8 * block` on, for `gather` or NumPy to read."""
    width = array.kind.dtype.size // 4
    parts = _parts(builder, value)
    parts += [_FLOATS(None)] * (width - len(parts))
    first = array.address(builder, builder.mul(block, _INDEX(LANES)), FLOAT)
    for part, size in _pieces(width):
        for lane, piece in enumerate(_by_lane(builder, parts[part : part + size])):
            at = builder.gep(first, [_INDEX(lane * width + part)])
            builder.store(piece, builder.bitcast(at, piece.type.as_pointer()), align=4)


@instruction(_held_by, None, None, types.intp)
def gather(builder: IRBuilder, array: Memory, indices: Memory, row: Value) -> Value:
    """The records or numbers that a row of an (n, 8) array of uint32 points to."""
    first = indices.address(builder, builder.mul(row, _INDEX(LANES)), INT)
    places = [builder.load(builder.gep(first, [_INDEX(lane)])) for lane in range(LANES)]
    return _gathered(builder, array, [builder.zext(place, _INDEX) for place in places])


@instruction(_held_by, None, _ONE_PART)
def look_up(builder: IRBuilder, table: Memory, place: Value) -> Value:
    """The entries at these places, rounded down."""
    whole = builder.fptosi(*_parts(builder, place), _INTS)
    places = [builder.extract_element(whole, INT(lane)) for lane in range(LANES)]
    return _gathered(builder, table, places)


@instruction(_ONE_PART, None, types.intp)
def eight_from(builder: IRBuilder, numbers: Memory, index: Value) -> Value:
    """Eight float32 in a row."""
    return _whole(builder, [builder.load(numbers.address(builder, index, _FLOATS), align=4)])


@instruction(types.intp, None, types.intp, None, types.intp, types.int32)
def put_set_lanes(
    builder: IRBuilder, out: Memory, index: Value, set_lanes: Memory, bits: Value, base: Value
) -> Value:
    """Writes `base` plus the number of each bit that is set, from `out[index]` on, and counts them.

    It takes `SET_LANES`, and overwrites eight uint32 in all.
    """
    lanes = set_lanes.address(builder, builder.mul(bits, _INDEX(LANES)), _INTS)
    total = builder.add(builder.load(lanes, align=4), repeated(builder, base, LANES))
    builder.store(total, out.address(builder, index, _INTS), align=4)
    return builder.ctpop(bits)


def _call(builder: IRBuilder, name: str, result: ir.Type, *args: Value) -> Value:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), args
    )


def _pieces(width: int) -> list[tuple[int, int]]:
    """Cuts a record of an even width into fours and a two: the first part and size of each."""
    return [(part, min(width - part, 4)) for part in range(0, width, 4)]


def _gathered(builder: IRBuilder, array: Memory, places: list[Value]) -> Value:
    """Loads each record whole and transposes. A processor's own gather is slower than that."""
    if not isinstance(array.kind.dtype, types.Record):
        numbers = vector_of(builder, [builder.load(builder.gep(array.data, [n])) for n in places])
        return _whole(
            builder, [builder.sitofp(numbers, _FLOATS) if numbers.type == _INTS else numbers]
        )
    count, parts = _held_by(array.kind).parts, []
    starts = [array.address(builder, place, FLOAT) for place in places]
    for part, size in _pieces(count + count % 2):
        piece = ir.VectorType(FLOAT, size).as_pointer()
        pieces = (builder.bitcast(builder.gep(start, [_INDEX(part)]), piece) for start in starts)
        parts += _by_part(builder, [builder.load(at, align=4) for at in pieces])
    return _whole(builder, parts[:count])


def _by_part(builder: IRBuilder, pieces: list[Value]) -> list[Value]:
    """From a piece for each lane to a register for each part, in shuffles that stay in a half."""
    size = pieces[0].type.count
    if size == 2:
        pieces = [
            shuffled(builder, pieces[n], pieces[n + 1], [0, 1, 2, 3]) for n in range(0, LANES, 2)
        ]
    rows = [shuffled(builder, pieces[n], pieces[n + size], [*range(8)]) for n in range(size)]
    for _ in range(size // 2):
        pairs = [rows[n : n + 2] for n in range(0, size, 2)]
        rows = [shuffled(builder, a, b, picks) for picks in (_EVEN, _ODD) for a, b in pairs]
    return rows


def _by_lane(builder: IRBuilder, parts: list[Value]) -> list[Value]:
    """Undoes `_by_part`."""
    pairs = [
        shuffled(builder, parts[n], parts[n + 1], [*range(16)]) for n in range(0, len(parts), 2)
    ]
    return [
        shuffled(builder, pairs[0], pairs[-1], [lane + LANES * n for n in range(len(parts))])
        for lane in range(LANES)
    ]


def _define(operator: Any, name: str) -> None:
    def signature_for(*sides: types.Type) -> Any:
        is_ours = any(isinstance(side, _LanesType) for side in sides)
        return _widest(*sides)(*sides) if is_ours else None

    @lower_builtin(operator, _LanesType, _LanesType)
    @lower_builtin(operator, _LanesType, types.Number)
    @lower_builtin(operator, types.Number, _LanesType)
    def apply(_context: object, builder: IRBuilder, _signature: object, sides: Any) -> Value:
        return _part_by_part(builder, getattr(builder, name), *sides)

    give_types(operator, signature_for)


for _operator, _name in OPERATORS.items():
    _define(_operator, _name)
