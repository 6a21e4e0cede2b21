"""A graph's program, ready for Python to run over arrays on either back end."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from motes.backend.code import Code, code_for
from motes.backend.graphs.arguments import GraphArguments
from motes.backend.graphs.interpreter import interpret
from motes.backend.graphs.loop import ScalarRow, VectorLoop
from motes.backend.graphs.sparse_loops import AppendingLoop, DeferringLoop, is_worth_deferring
from motes.backend.uniforms import Uniforms
from motes.base.threads import WORTH_A_THREAD_NS, split
from motes.formula.graph import Node
from motes.formula.program import Program

BACKENDS = ("native", "numpy")
_NS_PER_OPERATION = 0.015
_NS_PER_COLUMN = 0.15
_NS_PER_TABLE = 1.0


def graph_code(program: Program, counts_few: bool = True) -> Code:
    """The native loop of a program. It takes `GraphArguments` and a range, and returns the count.

    `counts_few` says that few rows are counted. It only picks the quicker of two loops.
    """
    loop = DeferringLoop if counts_few and is_worth_deferring(program) else VectorLoop
    loop = ScalarRow if program.is_scalar else loop if program.append is None else AppendingLoop
    return code_for(f"{program.structure} {loop.__name__}", lambda b: loop(b, program).write())


def cost_per_row(program: Program) -> float:
    """An estimate in nanoseconds, by which work is shared between threads."""
    columns = len(program.stores) + len(program.inputs("column")) + 1
    return (
        len(program.instructions) * _NS_PER_OPERATION
        + columns * _NS_PER_COLUMN
        + len(program.inputs("lookup")) * _NS_PER_TABLE
    )


def run_in_numpy(arguments: GraphArguments, start: int, stop: int) -> int:
    """Does what their program's native loop would do with these arguments."""
    return interpret(arguments.program, *arguments.read_back(stop), start, stop)


class Kernel:
    """A graph compiled to a vector loop over columns.

    Compilation waits for the first run, or for `prepare`.
    """

    def __init__(
        self, program: Program, uniforms: Uniforms, backend: str = "native", counts_few: bool = True
    ) -> None:
        self.program, self.uniforms, self._backend = program, uniforms, backend
        self._counts_few = counts_few
        self.arguments = GraphArguments(program, uniforms)
        self._run: Callable[[int, int], int] | None = None
        self._ns_each = cost_per_row(program)
        self.bind = self.arguments.bind

    def prepare(self) -> Callable[[int, int], int]:
        if self._run is None and self._backend == "numpy":
            self._run = partial(run_in_numpy, self.arguments)
        elif self._run is None:
            entry = graph_code(self.program, self._counts_few).load()
            self._run = partial(entry, self.arguments.address)
        return self._run

    def run(self, start: int, stop: int, threads: int = 1) -> int:
        """Runs the rows from `start` up to `stop`, and returns how many it counted."""
        if stop <= start:
            return 0
        if start < 0 or stop > self.arguments.rows:
            unbound = self.arguments.unbound()
            raise IndexError(f"not bound: {unbound}" if unbound else f"no rows {start} to {stop}")
        run = self._run or self.prepare()
        if threads == 1 or (stop - start) * self._ns_each < WORTH_A_THREAD_NS:
            return run(start, stop)
        return sum(split(run, start, stop, threads, self._ns_each))


def evaluate(
    values: Mapping[str, Node | float],
    arrays: Mapping[str, np.ndarray] | None = None,
    count: int = 1,
    uniforms: Mapping[str, float] | None = None,
    wide: bool = False,
) -> dict[str, np.ndarray]:
    """Computes nodes once through NumPy, which is quicker than compiling them."""
    program = Program({f"={name}": value for name, value in values.items()}, float64=wide)
    results = {name: np.empty(count, dtype) for name, dtype in program.outputs().items()}
    tables = uniforms.tables if isinstance(uniforms, Uniforms) else {}
    interpret(program, uniforms or {}, {**tables, **(arrays or {}), **results}, 0, count)
    return {name[1:]: array for name, array in results.items()}
