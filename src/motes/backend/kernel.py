"""A program, ready to run over arrays on either back end."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from motes.backend.arguments import Arguments, Uniforms
from motes.backend.interpreter import interpret
from motes.base.threads import WORTH_A_THREAD_NS, split
from motes.formula.program import Program

__all__ = ["BACKENDS", "Kernel", "Sequel", "Uniforms", "evaluate"]

BACKENDS = ("native", "numpy")
_NS_PER_OPERATION = 0.015
_NS_PER_COLUMN = 0.15
_NS_PER_TABLE = 1.0


class Sequel(NamedTuple):
    """Work on the places that a program has just listed, by the thread that has them in cache."""

    run: Callable[[int, int], None]
    ns_each: float


class Kernel:
    """It compiles when it first has rows to run, or on `prepare`.

    `is_tally_rare` only picks the quicker way to reach the program's sparse stores.
    """

    def __init__(
        self,
        program: Program,
        uniforms: Uniforms,
        backend: str = "native",
        is_tally_rare: bool = True,
    ) -> None:
        self.program, self.uniforms, self._backend = program, uniforms, backend
        self._is_tally_rare = is_tally_rare
        self._arguments = Arguments(program, uniforms)
        self._run: Callable[[int, int], int] | None = None
        self._share_listed = 0.0
        self.bind = self._arguments.bind
        columns = len(program.stores) + len(program.inputs("column")) + 1
        self._ns_each = (
            len(program.steps) * _NS_PER_OPERATION
            + columns * _NS_PER_COLUMN
            + len(program.inputs("lookup")) * _NS_PER_TABLE
        )

    def prepare(self) -> Callable[[int, int], int]:
        if self._run is None and self._backend == "numpy":
            self._run = partial(interpret, self.program, self.uniforms, self._arguments.arrays)
        elif self._run is None:
            from motes.backend.native import native_function

            function = native_function(self.program, self._arguments, self._is_tally_rare)
            self._run = partial(function, self._arguments.address)
        return self._run

    def run(self, start: int, stop: int, threads: int = 1, sequel: Sequel | None = None) -> int:
        """Runs the rows from `start` up to `stop`, and returns the tally."""
        if stop <= start:
            return 0
        if start < 0 or stop > self._arguments.rows:
            unbound = self._arguments.unbound()
            raise IndexError(f"not bound: {unbound}" if unbound else f"no rows {start} to {stop}")
        run = self._run or self.prepare()
        if sequel is not None:
            return self._run_with(sequel, start, stop, threads)
        if threads == 1 or (stop - start) * self._ns_each < WORTH_A_THREAD_NS:
            return run(start, stop)
        return sum(split(run, start, stop, threads, self._ns_each))

    def _run_with(self, sequel: Sequel, start: int, stop: int, threads: int) -> int:
        run = self.prepare()

        def both(first: int, end: int) -> int:
            if count := run(first, end):
                sequel.run(first, first + count)
            return count

        ns_each = self._ns_each + self._share_listed * sequel.ns_each
        listed = sum(split(both, start, stop, threads, ns_each))
        self._share_listed = listed / (stop - start)
        return listed


def evaluate(
    values: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray] | None = None,
    count: int = 1,
    uniforms: Uniforms | None = None,
    wide: bool = False,
) -> dict[str, np.ndarray]:
    """Computes nodes once through NumPy, which is quicker than compiling them."""
    program = Program({f"={name}": value for name, value in values.items()}, wide=wide)
    results = {name: np.empty(count, dtype) for name, dtype in program.outputs().items()}
    uniforms = Uniforms() if uniforms is None else uniforms
    interpret(program, uniforms, {**(arrays or {}), **results}, 0, count)
    return {name[1:]: array for name, array in results.items()}
