"""Evaluates formulas that have one value at a time, for whoever draws or exports a simulation."""

from collections.abc import Iterable

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import Uniforms
from motes.compiler.scalars import scalars_plan
from motes.formula.graph import Node


class ScalarEvaluator:
    """A few compiled formulas. A call gives their values under the present uniforms."""

    def __init__(self, values: Iterable[Node | float], uniforms: Uniforms, backend: str) -> None:
        plan = scalars_plan(values)
        self._values = np.array(plan.constants)
        self._kernel = None if plan.program is None else Kernel(plan.program, uniforms, backend)
        if self._kernel is not None:
            self._kernel.bind(plan.outputs_in(self._values))

    def __call__(self) -> list[float]:
        if self._kernel is not None:
            self._kernel.run(0, 1)
        values: list[float] = self._values.tolist()
        return values
