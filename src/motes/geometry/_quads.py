"""Four float32 numbers in one register, as a type that Numba kernels do arithmetic on.

A quad holds a vector, padded with zeros, so one kernel serves 2D and 3D at the price of scalar
code. Nothing is fused or reordered, so every processor gives the same bits. Numba's cache does not
notice edits here: touch the kernels that use it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Quad = Any
"""For annotations. A quad exists only inside kernels."""

_FLOATS = ir.VectorType(ir.FloatType(), 4)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, 4)


class _QuadType(types.Type):
    def __init__(self) -> None:
        super().__init__("Quad")


@register_model(_QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_QUAD = _QuadType()


def _instruction(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes `emit(builder, *values)` callable in kernels. An array arrives as its data's address.

    An argument's type is None where it is whatever the caller passes.
    """

    def declare(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *values)

        def typed(*given: Any) -> Any:
            kinds = (wanted or kind for wanted, kind in zip(arguments, given, strict=True))
            return result(*kinds), generate

        # Numba reads the number of arguments from the function's signature.
        by_count = (
            lambda context, a: typed(a),
            lambda context, a, b: typed(a, b),
            lambda context, a, b, c: typed(a, b, c),
            lambda context, a, b, c, d: typed(a, b, c, d),
        )
        return intrinsic(by_count[len(arguments) - 1])

    return declare


def _address(builder: Any, data: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _row(builder: Any, data: Any, row: Any, vector: Any = _FLOATS) -> Any:
    return _address(builder, data, builder.shl(row, row.type(2)), vector)


def _repeated(builder: Any, value: Any, vector: Any = _FLOATS) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, _INTS([0] * 4))


@_instruction(_QUAD, types.float32)
def splat(builder: Any, number: Any) -> Any:
    """The number, four times."""
    return _repeated(builder, number)


@_instruction(_QUAD, *[types.float32] * 4)
def quad(builder: Any, *numbers: Any) -> Any:
    vector = _FLOATS(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INT(lane))
    return vector


@_instruction(types.float32, _QUAD, types.intp)
def part(builder: Any, vector: Any, lane: Any) -> Any:
    return builder.extract_element(vector, lane)


@_instruction(_QUAD, _QUAD, _QUAD)
def lowest(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(_QUAD, _QUAD, _QUAD)
def highest(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(_QUAD, None, types.intp)
def get(builder: Any, rows: Any, row: Any) -> Any:
    """A row of a contiguous (n, 4) array."""
    return builder.load(_row(builder, rows, row), align=4)


@_instruction(types.void, None, types.intp, _QUAD)
def put(builder: Any, rows: Any, row: Any, vector: Any) -> None:
    """Writes a row of a contiguous (n, 4) array."""
    builder.store(vector, _row(builder, rows, row), align=4)


@_instruction(_QUAD, None, types.intp)
def four_from(builder: Any, numbers: Any, index: Any) -> Any:
    """Four numbers in a row of a contiguous array, counted as if it were flat."""
    return builder.load(_address(builder, numbers, index, _FLOATS), align=4)


@_instruction(types.float32, _QUAD, _QUAD)
def dot(builder: Any, a: Any, b: Any) -> Any:
    products = builder.fmul(a, b)
    pairs = builder.fadd(products, builder.shuffle_vector(products, products, _INTS([2, 3, 2, 3])))
    return builder.fadd(*(builder.extract_element(pairs, _INT(lane)) for lane in (0, 1)))


@_instruction(types.intp, _QUAD, _QUAD)
def lanes_within(builder: Any, vector: Any, bound: Any) -> Any:
    """A bit for each lane that is at most the bound's."""
    bits = builder.bitcast(builder.fcmp_ordered("<=", vector, bound), ir.IntType(4))
    return builder.zext(bits, ir.IntType(types.intp.bitwidth))


@_instruction(types.void, None, types.intp, None, types.UniTuple(types.intp, 2))
def put_offsets(builder: Any, numbers: Any, index: Any, table: Any, row_and_base: Any) -> None:
    """Writes `table[row] + base`, four 32-bit integers, from a flat index on."""
    row, base = (builder.extract_value(row_and_base, part) for part in (0, 1))
    offsets = builder.load(_row(builder, table, row, _INTS), align=4)
    total = builder.add(offsets, _repeated(builder, builder.trunc(base, _INT), _INTS))
    builder.store(total, _address(builder, numbers, index, _INTS), align=4)


def _define(name: str, *operators: Any) -> None:
    """Gives quads an operator, whose right side is a quad or a number."""

    def apply(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        if signature.args[1] != _QUAD:
            number = context.cast(builder, right, signature.args[1], types.float32)
            right = _repeated(builder, number)
        return getattr(builder, name)(left, right)

    for each in operators:
        type_callable(each)(lambda context: lambda a, b: _QUAD if a == _QUAD else None)
        lower_builtin(each, _QuadType, _QuadType)(apply)
        lower_builtin(each, _QuadType, types.Number)(apply)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
