"""The functions that scalar code may call without their being translated."""

import ast
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from motes.backend.hints import list_lanes, prefetch
from motes.backend.llvm import F64, I8, I64, POINTER, cast, intrinsic, splat, vector_of
from motes.backend.scalar.values import Array, alike, as_value, compared, converted, room_for, truth


def _extreme(operator: type, builder: Any, best: Any, *others: Any) -> Any:
    """As Python's: a later number wins only if it is beyond, so a NaN there is passed over."""
    for other in others:
        best, other = alike(builder, best, other)
        best = builder.select(compared(builder, operator, other, best), other, best)
    return best


def _magnitude(builder: Any, x: Any) -> Any:
    if x.type == I64:
        return _extreme(ast.Gt, builder, x, builder.neg(x))
    return intrinsic(builder, "fabs", x.type, x)


def _on_the_stack(builder: Any, count: Any, dtype: Any) -> Array:
    return Array(room_for(builder, (count,) * count.constant), (count,), np.dtype(dtype))


def _list_lanes(builder: Any, listed: Array, count: Any, first: Any, holds: Any) -> Any:
    """Looks the lanes up in a table, since few processors can compress a vector."""
    lanes, element = holds.type.count, listed.stored_type()
    bits = builder.zext(builder.bitcast(holds, ir.IntType(lanes)), I64)
    row = builder.gep(_lane_table(builder.module, lanes), [bits], source_etype=vector_of(I8, lanes))
    chosen = cast(builder, "zext", builder.load(row, typ=vector_of(I8, lanes), align=1), element)
    numbers = builder.add(chosen, splat(builder, builder.trunc(first, element), lanes))
    builder.store(numbers, listed.element(builder, count).address, align=4)
    return builder.add(count, intrinsic(builder, "ctpop", I64, bits))


def _lane_table(module: Any, lanes: int) -> Any:
    """For each pattern of bits, the places of those that are set, and then of the others."""
    name = f"lanes{lanes}"
    if name not in module.globals:
        is_unset = np.arange(1 << lanes)[:, None] >> np.arange(lanes) & 1 == 0
        places = bytearray(np.argsort(is_unset, kind="stable").astype(np.uint8))
        table = ir.GlobalVariable(module, ir.ArrayType(I8, len(places)), name)
        table.initializer, table.linkage = table.value_type(places), "internal"
        table.global_constant, table.type = True, POINTER
    return module.globals[name]


BUILT_INS: dict[Any, Callable[..., Any]] = {
    min: partial(_extreme, ast.Lt),
    max: partial(_extreme, ast.Gt),
    np.minimum: partial(_extreme, ast.Lt),
    np.maximum: partial(_extreme, ast.Gt),
    abs: _magnitude,
    math.sqrt: lambda builder, x: intrinsic(builder, "sqrt", F64, converted(builder, x, F64)),
    bool: truth,
    int: lambda builder, x: builder.fptosi(x, I64) if x.type == F64 else converted(builder, x, I64),
    float: lambda builder, x: converted(builder, x, F64),
    len: lambda _, array: as_value(array.shape[0]),
    np.empty: _on_the_stack,
    prefetch: lambda builder, array, index: array.element(builder, index).prefetch(builder),
    list_lanes: _list_lanes,
}
"""Each takes the builder, and then the call's arguments."""
