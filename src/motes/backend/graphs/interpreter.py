"""The NumPy back end: slow, plain, and the oracle for the native one."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from motes.formula.operations import MEANINGS, UINT
from motes.formula.program import Instruction, Program

_ROWS_AT_ONCE = 8192
"""Every instruction keeps its result, so rows go through in batches to bound the memory."""


def interpret(
    program: Program,
    uniforms: Mapping[str, float],
    arrays: Mapping[str, np.ndarray],
    start: int,
    stop: int,
) -> int:
    """Runs the rows from `start` to `stop`, and returns how many it counted."""
    count = 0
    with np.errstate(all="ignore"):
        for first in range(start, stop, _ROWS_AT_ONCE):
            rows = slice(first, min(first + _ROWS_AT_ONCE, stop))
            count += _batch(program, uniforms, arrays, rows, start + count)
    return count


def _batch(
    program: Program,
    uniforms: Mapping[str, float],
    arrays: Mapping[str, np.ndarray],
    rows: slice,
    first_free: int,
) -> int:
    values: list[np.ndarray] = []

    def compute(instruction: Instruction) -> ArrayLike:
        args, value = [values[n] for n in instruction.args], instruction.value
        match instruction.op:
            case "constant":
                return float.fromhex(value) if isinstance(value, str) else value
            case "literal":
                return program.literals[value]
            case "uniform":
                number = uniforms[value]
                return int(number) & 0xFFFFFFFF if instruction.dtype == UINT else number
            case "column":
                return arrays[value][rows].astype(instruction.dtype)
            case "lane":
                return np.arange(rows.start, rows.stop)
            case "lookup":
                return arrays[value].take(args[0], mode="clip")
        return MEANINGS[instruction.op](*args)

    for instruction in program.instructions:
        values.append(np.asarray(compute(instruction), instruction.dtype))
    for name, number in program.stores.items():
        arrays[name][rows] = values[number]
    if program.count is None:
        return 0
    counted = np.broadcast_to(values[program.count], rows.stop - rows.start)
    if program.append is not None:
        counted = counted & values[program.append]
    count = int(np.count_nonzero(counted))
    is_appended = program.append is not None
    places = first_free + np.arange(count) if is_appended else rows.start + np.flatnonzero(counted)
    for name, number in program.sparse.items():
        arrays[name][places] = np.broadcast_to(values[number], len(counted))[counted]
    return count
