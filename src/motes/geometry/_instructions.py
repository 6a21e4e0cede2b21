"""Teaches Numba new types and instructions, for `_quads` and `_lanes`."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

FLOAT, INT = ir.FloatType(), ir.IntType(32)

OPERATORS = {
    operator.add: "fadd",
    operator.iadd: "fadd",
    operator.sub: "fsub",
    operator.isub: "fsub",
    operator.mul: "fmul",
    operator.imul: "fmul",
    operator.truediv: "fdiv",
    operator.itruediv: "fdiv",
}
"""None is fused or reordered, so every processor gives the same bits."""


class Memory(NamedTuple):
    """How a contiguous array arrives at an instruction."""

    data: ir.Value
    kind: types.Array

    def address(self, builder: ir.IRBuilder, index: ir.Value, of: ir.Type) -> ir.Value:
        """Of an element, counted as if the array were flat, for reading or writing that type."""
        return builder.bitcast(builder.gep(self.data, [index]), of.as_pointer())


def instruction(result: Any, *wanted: types.Type | None) -> Callable[[Callable[..., Any]], Any]:
    """Makes `emit(builder, *values)` callable in kernels, without its first argument.

    Arguments are converted to the `wanted` types; None takes whatever is passed. `result` is a
    type, or a function from the arguments' types to one.
    """

    def declare(emit: Callable[..., Any]) -> Any:
        def signature_for(*given: types.Type) -> Any:
            kinds = [kind or passed for kind, passed in zip(wanted, given, strict=True)]
            return (result if isinstance(result, types.Type) else result(*kinds))(*kinds)

        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            arguments = (
                Memory(context.make_array(kind)(context, builder, value).data, kind)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            return emit(builder, *arguments)

        give_types(emit, signature_for)
        lower_builtin(emit, types.VarArg(types.Any))(generate)
        return emit

    return declare


def give_types(function: Callable[..., Any], signature_for: Callable[..., Any]) -> None:
    """`signature_for` takes the types of a call's arguments, and gives None for another's call."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, given: tuple[types.Type, ...], _keywords: object) -> Any:
            return signature_for(*given)

    infer_global(function, types.Function(Template))


def repeated(builder: ir.IRBuilder, number: ir.Value, times: int) -> ir.Value:
    first = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, INT(0))
    return shuffled(builder, first, first, [0] * times)


def shuffled(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: list[int]) -> ir.Value:
    """Picks count through `a`, and on through `b`."""
    return builder.shuffle_vector(a, b, ir.VectorType(INT, len(picks))(picks))


def vector_of(builder: ir.IRBuilder, numbers: list[ir.Value]) -> ir.Value:
    vector = ir.VectorType(numbers[0].type, len(numbers))(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, INT(lane))
    return vector
