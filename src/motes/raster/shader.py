"""Graphs that run over whole arrays of pixels, fragments or triangles, and their uniforms."""

import ctypes
from collections.abc import Callable, Hashable, Mapping
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, lane
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.raster.caching import per_process, per_simulation
from motes.raster.projection import Projector, projection_uniforms
from motes.raster.tables import Arrays

Stores = Mapping[str, Node]
"""The graph of each column that a shader writes."""


class VectorUniforms(UniformBlock):
    """Vectors and matrices, which graphs read as `uniform_vector("prefix.name", size)`."""

    def __init__(self, prefix: str, sizes: Mapping[str, int]) -> None:
        super().__init__(f"{prefix}.{name}.{n}" for name in sizes for n in range(sizes[name]))
        parts = np.split(self.values, list(accumulate(sizes.values())))
        self._vectors = dict(zip(sizes, parts, strict=False))

    def set(self, name: str, numbers: ArrayLike) -> None:
        """A matrix goes in row by row."""
        self._vectors[name][:] = np.ravel(numbers)


class Shader:
    """A compiled graph that reads the simulation's uniforms, the projection's, and `blocks`.

    `key` must settle what `stores` gives. Runs of rows in which `only` never holds are skipped.
    """

    def __init__(
        self,
        view: View,
        key: Hashable,
        stores: Callable[[], Stores],
        *blocks: UniformBlock,
        only: Node | None = None,
    ) -> None:
        def build() -> Program:
            return Program(stores()) if only is None else Program({}, only, stores())

        program = per_process(key, build)
        uniforms = view.uniforms.plus(projection_uniforms(view), *blocks)
        self._kernel, self._threads = Kernel(program, uniforms, view.backend), view.threads
        self.outputs = program.outputs()
        """The type of each column that it writes."""
        addresses = [uniforms.place_of(name)[1] for name in program.inputs("uniform")]
        self._inputs = [ctypes.c_double.from_address(address) for address in addresses]

    def uniform_values(self) -> list[float]:
        """While these and its arrays stay the same, running it again changes nothing."""
        return [number.value for number in self._inputs]

    def run(self, arrays: Arrays, stop: int, start: int = 0) -> None:
        if stop > start:
            self._kernel.bind(arrays)
            self._kernel.run(start, stop, self._threads)

    def bound(self, arrays: Arrays) -> Callable[[int, int], int]:
        """A function of start and stop, which several threads may call at once."""
        self._kernel.bind(arrays)
        self._kernel.prepare()
        return self._kernel.run


def cached_shader(
    view: View, key: Hashable, stores: Callable[[], Stores], *blocks: UniformBlock
) -> Shader:
    """The simulation's one shader of this key and these blocks, which it keeps for good."""
    return per_simulation(view, (key, blocks), lambda: Shader(view, key, stores, *blocks))


def divided(index: Node, divisor: Node) -> Vec:
    """The remainder and the quotient of a whole number, exactly."""
    wide = index.widen()
    quotient = f.floor((wide + 0.5) * (1 / divisor))
    return f.vec((wide - quotient * divisor).narrow(), quotient.narrow())


def pixel_of_row() -> Vec:
    """The middle of the pixel that a row of a whole frame stands for."""
    middle: Vec = divided(lane(), Projector.width) + 0.5
    return middle
