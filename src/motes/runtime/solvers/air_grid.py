"""Lays a grid of air over the scene."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.fft import next_fast_len

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.base.errors import EffectError
from motes.runtime.plan import ScalarsPlan

MAX_CELLS = 20_000_000
"""A cell takes about 130 bytes."""
_USUAL_CELLS = {2: 16_000, 3: 64_000}
_MIN_CELLS_ALONG = 4
_ROOM = np.array([[-2.0, -1.0, -2.0], [2.0, 6.0, 2.0]])
"""Round the emitters, in 3D."""


class AirGrid(NamedTuple):
    """Where the cells of a grid of air are."""

    spacing: float
    cells: tuple[int, ...]
    origin: ndarray
    """The middle of the first cell, which is just outside the bounds."""


@dataclass(frozen=True, eq=False)
class AirGridPlan:
    """What decides a grid's place and size. An emitter's pose may depend on the seed."""

    path: str
    spacing: float | None
    bounds: ndarray | None
    sources: tuple[tuple[ScalarsPlan, ndarray], ...]
    """If there are no bounds: each emitter's pose, and the corners of its shape."""
    at_start: Mapping[str, float]
    """The params and the pointer, as the effect begins."""

    def lay_out(self, lasting: Uniforms) -> AirGrid:
        """`lasting` has the simulation's constants."""
        low, high = self._round_sources(lasting) if self.bounds is None else self.bounds
        sides = high - low
        spacing = self.spacing or _spacing_for(sides, _USUAL_CELLS[len(sides)])
        cells = _cells_along(sides, spacing)
        if math.prod(cells) > MAX_CELLS:
            raise EffectError(
                f"a grid this fine would not fit in memory: the limit is {MAX_CELLS:,} cells. "
                f"Use a spacing of {_spacing_for(sides, int(0.7 * MAX_CELLS)):.3g} or more, or "
                'smaller "bounds".',
                f"{self.path}.spacing",
            )
        return AirGrid(spacing, cells, (low + high - (np.array(cells) + 1) * spacing) / 2)

    def _round_sources(self, lasting: Uniforms) -> ndarray:
        known = {name: lasting[name] for name in ("seed", "dt", "duration")} | dict(self.at_start)
        corners = []
        for pose, extent in self.sources:
            matrix = _evaluated(pose, known, lasting).reshape(3, 4)
            middle = matrix[:, :3] @ extent.mean(axis=0) + matrix[:, 3]
            half = abs(matrix[:, :3]) @ (extent[1] - extent[0]) / 2
            corners += [middle - half, middle + half]
        return np.round([np.min(corners, axis=0), np.max(corners, axis=0)], 3) + _ROOM


def _evaluated(plan: ScalarsPlan, known: Mapping[str, float], lasting: Uniforms) -> ndarray:
    """All other uniforms are 0 as an effect begins."""
    values = np.array(plan.constants)
    if plan.program is not None:
        uniforms = Uniforms(
            UniformBlock.holding({x: known.get(x, 0.0) for x in plan.inputs}), tables=lasting.tables
        )
        kernel = Kernel(plan.program, uniforms, "numpy")
        kernel.bind({name: values[int(name) :] for name in plan.program.stores})
        kernel.run(0, 1)
    return values


def _spacing_for(sides: ndarray, cells: int) -> float:
    spacing = float((math.prod(sides.tolist()) / cells) ** (1 / len(sides)))
    while math.prod(_cells_along(sides, spacing)) > 1.25 * cells:
        spacing *= 1.05
    return spacing


def _cells_along(sides: ndarray, spacing: float) -> tuple[int, ...]:
    """Rounded up to counts that the Fourier transform is quick for."""
    counts = [min(max(side / spacing, _MIN_CELLS_ALONG), MAX_CELLS) for side in sides.tolist()]
    return tuple(next_fast_len(math.ceil(count - 1e-6), real=True) for count in counts)
