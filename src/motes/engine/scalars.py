"""Evaluates formulas that have one value at a time, such as a rate or a pose."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import Uniforms
from motes.engine.cells import Cells, LiveUniforms
from motes.formula.graph import as_node
from motes.formula.program import Program, inputs_of

_STEADY = ("dt", "duration", "seed")


class ScalarEvaluator:
    """Call it for the nodes' values under the uniforms as they are now."""

    def __init__(self, values: Iterable[Any], uniforms: Cells | Uniforms, backend: str) -> None:
        self._uniforms = LiveUniforms(uniforms) if isinstance(uniforms, Cells) else uniforms
        nodes = [as_node(value).as_float() for value in values]
        self.inputs = inputs_of(nodes)
        self.is_steady = all(name in _STEADY or name.startswith("param.") for name in self.inputs)
        """Whether only params can change its values."""
        self._kernel: Kernel | None = None
        if all(node.is_known for node in nodes):
            self._known = [float(node.value) for node in nodes]
        elif all(node.op == "uniform" or node.is_known for node in nodes):
            self._known = []
            self._nodes = nodes
        else:
            self._results = np.zeros(len(nodes))
            program = Program({str(n): node for n, node in enumerate(nodes)}, float64=True)
            self._kernel = Kernel(program, self._uniforms, backend)
            self._kernel.bind({str(n): self._results[n : n + 1] for n in range(len(nodes))})

    def __call__(self) -> list[float]:
        if self._kernel is None:
            return self._known or [
                n.value if n.is_known else self._uniforms[n.value] for n in self._nodes
            ]
        self._kernel.run(0, 1)
        return self._results.tolist()
