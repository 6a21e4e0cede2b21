"""Graphs that run over whole arrays of pixels, fragments or triangles."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.graphs.kernel import Kernel
from motes.engine.cells import LiveUniforms
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, lane
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.raster.caching import per_process, per_simulation
from motes.raster.lens import Projection
from motes.raster.tables import Arrays

Stores = Mapping[str, Any]
"""The graph of each column that a shader writes."""


class Shader:
    """A kernel that can tell whether running it again would give the same result.

    `key` must settle what `stores` gives. Runs of rows in which `only` never holds are skipped.
    """

    def __init__(
        self, view: View, key: Hashable, stores: Callable[[], Stores], only: Node | None = None
    ) -> None:
        def build() -> Program:
            return Program(stores()) if only is None else Program({}, only, stores())

        program = per_process(key, build)
        self._kernel = Kernel(program, LiveUniforms(view.uniforms), view.backend)
        self._cells = [view.uniforms[name] for name in program.inputs("uniform")]
        self._threads = view.threads

    def uniform_values(self) -> list[float]:
        return [cell.value for cell in self._cells]

    def run(self, arrays: Arrays, stop: int, start: int = 0) -> None:
        if stop > start:
            self._kernel.bind(arrays)
            self._kernel.run(start, stop, self._threads)

    def bound(self, arrays: Arrays) -> Callable[[int, int], int]:
        """A function of start and stop, which several threads may call at once."""
        self._kernel.bind(arrays)
        self._kernel.prepare()
        return self._kernel.run


def kept_shader(view: View, key: Hashable, stores: Callable[[], Stores]) -> Shader:
    """The simulation's one shader of this key."""
    return per_simulation(view, key, lambda: Shader(view, key, stores))


def publish(view: View, name: str, numbers: ArrayLike) -> None:
    """Sets the uniforms that `uniform_vector(name, ...)` reads."""
    values = np.asarray(numbers).ravel().tolist()
    count, uniforms = len(values), view.uniforms
    cells = per_simulation(
        view, (publish, name, count), lambda: [uniforms[f"{name}.{n}"] for n in range(count)]
    )
    for cell, number in zip(cells, values, strict=True):
        cell.value = number


def divided(whole: Node, divisor: Node) -> Vec:
    """The remainder and the quotient of a whole number, exactly."""
    wide = whole.widen()
    quotient = f.floor((wide + 0.5) * (1 / divisor))
    return f.vec((wide - quotient * divisor).narrow(), quotient.narrow())


def pixel_of_row() -> Vec:
    """The middle of the pixel that a row of a whole frame stands for."""
    middle: Vec = divided(lane(), Projection.width) + 0.5
    return middle
