"""The engine's uniforms, which are made as they are first named."""

import ctypes

import numpy as np

from motes.backend.uniforms import UniformBlock, Uniforms


class Cells(dict[str, ctypes.c_double]):
    """Numbers by name, in cells that kernels read in place. A new cell holds 0."""

    def __missing__(self, name: str) -> ctypes.c_double:
        return self.setdefault(name, ctypes.c_double())


class LiveUniforms(Uniforms):
    """Cells as graphs read them."""

    def __init__(self, cells: Cells, *blocks: UniformBlock) -> None:
        super().__init__(*blocks)
        self._cells = cells

    def plus(self, *blocks: UniformBlock) -> "LiveUniforms":
        return LiveUniforms(self._cells, *self._blocks, *blocks)

    def place_of(self, name: str) -> tuple[np.ndarray, int]:
        if name in self._homes:
            return super().place_of(name)
        return np.frombuffer(memoryview(self._cells[name])), ctypes.addressof(self._cells[name])

    def __getitem__(self, name: str) -> float:
        return super().__getitem__(name) if name in self._homes else self._cells[name].value
