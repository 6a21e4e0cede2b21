"""The NumPy back end: slow, plain, and the oracle for the native one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motes.formula.operations import MEANINGS, UINT
from motes.formula.program import Program, Step

_ROWS_AT_ONCE = 8192
"""Every step keeps its result, so rows go through in batches to bound the memory."""


def interpret(
    program: Program, uniforms: Any, arrays: Mapping[str, np.ndarray], start: int, stop: int
) -> int:
    """Runs the rows from `start` to `stop`, and returns the tally."""
    with np.errstate(all="ignore"):
        return sum(
            _batch(program, uniforms, arrays, slice(first, min(first + _ROWS_AT_ONCE, stop)))
            for first in range(start, stop, _ROWS_AT_ONCE)
        )


def _batch(program: Program, uniforms: Any, arrays: Mapping[str, np.ndarray], rows: slice) -> int:
    values: list[Any] = []

    def compute(step: Step) -> Any:
        args = [values[n] for n in step.args]
        match step.op:
            case "constant":
                return float.fromhex(step.value) if isinstance(step.value, str) else step.value
            case "literal":
                return program.literals[step.value]
            case "uniform":
                number = uniforms[step.value].value
                return int(number) & 0xFFFFFFFF if step.dtype == UINT else number
            case "column":
                return arrays[step.value][rows].astype(step.dtype)
            case "lane":
                return np.arange(rows.start, rows.stop)
            case "lookup":
                return arrays[step.value].take(args[0], mode="clip")
        return MEANINGS[step.op](*args)

    for step in program.steps:
        values.append(np.asarray(compute(step), step.dtype))
    for name, number in program.stores.items():
        arrays[name][rows] = values[number]
    if program.tally is None:
        return 0
    tallied = np.broadcast_to(values[program.tally], rows.stop - rows.start)
    for name, number in program.sparse.items():
        np.copyto(arrays[name][rows], values[number], where=tallied)
    return int(np.count_nonzero(tallied))
