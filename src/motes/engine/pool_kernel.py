"""A kernel over the rows of a pool, whose arrays move when it grows."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.base.threads import split
from motes.engine.cells import LiveUniforms
from motes.formula.program import Program

if TYPE_CHECKING:
    from motes.engine.pool import Pool


class Sequel(NamedTuple):
    """Work on the places that a program has just listed, by the thread that has them in cache."""

    run: Callable[[int, int], None]
    ns_each: float


class PoolKernel:
    """What the program stores that is not a column goes to the pool's scratch arrays."""

    def __init__(self, pool: "Pool", program: Program, is_tally_rare: bool = True) -> None:
        world, self._rows, self.program = pool.world, pool.rows, program
        self._kernel = Kernel(program, LiveUniforms(world.uniforms), world.backend, is_tally_rare)
        self._threads = world.threads
        self._bound: Mapping[str, np.ndarray] | None = None
        self._more: Mapping[str, np.ndarray] | None = None
        self.bind, self.prepare = self._kernel.bind, self._kernel.prepare

    def run(
        self,
        start: int,
        stop: int,
        more: Mapping[str, np.ndarray] | None = None,
        sequel: Sequel | None = None,
    ) -> int:
        """Returns the tally. `more` are arrays besides the pool's: a new mapping if any is new."""
        rows = self._rows
        if self._bound is not rows.arrays:
            for name, dtype in self.program.outputs().items():
                if name not in (more or ()):
                    rows.scratch(name, dtype)
            self._kernel.bind(rows.arrays)
            self._bound = rows.arrays
        if more is not None and more is not self._more:
            self._kernel.bind(more)
            self._more = more
        if sequel is None or stop <= start:
            return self._kernel.run(start, stop, self._threads)

        def both(first: int, end: int) -> int:
            if count := self._kernel.run(first, end):
                sequel.run(first, first + count)
            return count

        return sum(split(both, start, stop, self._threads, 2 + 0.01 * sequel.ns_each))
