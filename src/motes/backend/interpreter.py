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
    tally = 0
    with np.errstate(all="ignore"):
        for first in range(start, stop, _ROWS_AT_ONCE):
            rows = slice(first, min(first + _ROWS_AT_ONCE, stop))
            tally += _batch(program, uniforms, arrays, rows, start + tally)
    return tally


def _batch(
    program: Program, uniforms: Any, arrays: Mapping[str, np.ndarray], rows: slice, first_free: int
) -> int:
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
    if program.listing is not None:
        tallied = tallied & values[program.listing]
    count = int(np.count_nonzero(tallied))
    is_list = program.listing is not None
    places = first_free + np.arange(count) if is_list else rows.start + np.flatnonzero(tallied)
    for name, number in program.sparse.items():
        arrays[name][places] = np.broadcast_to(values[number], len(tallied))[tallied]
    return count
