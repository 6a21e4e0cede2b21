"""Four float32 numbers in one register, as a type that Numba kernels do arithmetic on.

A quad holds one vector, padded with zeros, so one kernel serves 2D and 3D at the price of scalar
code.
"""

from typing import Any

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

Quad = Any
"""For annotations. A quad exists only inside kernels."""

_FLOATS = ir.VectorType(FLOAT, 4)


class _QuadType(types.Type):
    def __init__(self) -> None:
        super().__init__("Quad")


register_model(_QuadType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_QUAD = _QuadType()


@instruction(_QUAD, types.float32)
def splat(builder: IRBuilder, number: Value) -> Value:
    """The number, four times."""
    return repeated(builder, number, 4)


@instruction(_QUAD, *[types.float32] * 4)
def quad(builder: IRBuilder, *numbers: Value) -> Value:
    return vector_of(builder, list(numbers))


@instruction(types.float32, _QUAD, types.intp)
def part(builder: IRBuilder, vector: Value, lane: Value) -> Value:
    return builder.extract_element(vector, lane)


@instruction(_QUAD, _QUAD, _QUAD)
def lowest(builder: IRBuilder, a: Value, b: Value) -> Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@instruction(_QUAD, _QUAD, _QUAD)
def highest(builder: IRBuilder, a: Value, b: Value) -> Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@instruction(_QUAD, None, types.intp)
def get(builder: IRBuilder, rows: Memory, row: Value) -> Value:
    """A row of a contiguous (n, 4) array."""
    return builder.load(rows.address(builder, builder.shl(row, row.type(2)), _FLOATS), align=4)


@instruction(types.void, None, types.intp, _QUAD)
def put(builder: IRBuilder, rows: Memory, row: Value, vector: Value) -> None:
    """Writes a row of a contiguous (n, 4) array."""
    builder.store(vector, rows.address(builder, builder.shl(row, row.type(2)), _FLOATS), align=4)


@instruction(types.float32, _QUAD, _QUAD)
def dot(builder: IRBuilder, a: Value, b: Value) -> Value:
    products = builder.fmul(a, b)
    pairs = builder.fadd(products, shuffled(builder, products, products, [2, 3, 2, 3]))
    return builder.fadd(*(builder.extract_element(pairs, INT(lane)) for lane in (0, 1)))


def _define(operator: Any, name: str) -> None:
    """Gives quads an operator, whose right side is a quad or a number."""

    def signature_for(a: types.Type, b: types.Type) -> Any:
        return _QUAD(a, b if b == _QUAD else types.float32) if a == _QUAD else None

    @lower_builtin(operator, _QuadType, types.Any)
    def apply(_context: object, builder: IRBuilder, _signature: object, sides: Any) -> Value:
        a, b = sides
        return getattr(builder, name)(a, b if b.type == _FLOATS else repeated(builder, b, 4))

    give_types(operator, signature_for)


for _operator, _name in OPERATORS.items():
    _define(_operator, _name)
