"""Lays a lattice of air over the scene."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.uniforms import Uniforms
from motes.base.errors import EffectError
from motes.runtime.plan import ScalarsPlan

MAX_CELLS = 20_000_000
FARTHEST_CELL = 1 << 22
"""Beyond it, a float32 cannot tell places within a cell apart."""
_USUAL_CELLS = {2: 16_000, 3: 64_000}
_MIN_CELLS_ALONG = 4
_ROOM = np.array([[-2.0, -1.0, -2.0], [2.0, 6.0, 2.0]])
"""Round the emitters, in 3D."""


class AirLayout(NamedTuple):
    """The fields of `Air` that never change."""

    path: str
    spacing: float
    origin: ndarray
    limits: ndarray
    follows_gas: bool


@dataclass(frozen=True, eq=False)
class AirPlan:
    """What decides a lattice's place and size. An emitter's pose may depend on the seed."""

    path: str
    dimensions: int
    spacing: float | None
    bounds: ndarray | None
    follows_gas: bool
    radius: float
    """How far from a source its gas begins."""
    sources: tuple[tuple[ScalarsPlan, ndarray], ...]
    """If there are no bounds: each emitter's pose, and the corners of its shape."""
    at_start: Mapping[str, float]
    """The params and the pointer, as the effect begins."""

    def lay_out(self, lasting: Uniforms) -> AirLayout:
        """`lasting` has the simulation's constants."""
        low, high = self._round_sources(lasting) if self.bounds is None else self.bounds
        sides = high - low
        spacing = self.spacing or self._spacing_for(sides, _USUAL_CELLS[len(sides)])
        cells = self._cells_along(sides, spacing)
        if math.prod(cells) > MAX_CELLS:
            raise EffectError(
                f"a grid this fine would not fit in memory: the limit is {MAX_CELLS:,} cells. Use "
                f"a spacing of {self._spacing_for(sides, int(0.7 * MAX_CELLS)):.3g} or more, or "
                'smaller "bounds".',
                f"{self.path}.spacing",
            )
        origin, limits = np.zeros(3), np.zeros((2, 3), np.int64)
        if self.follows_gas and self.bounds is None:
            # A floor at height 0 then lies between two layers of cells.
            origin[: len(cells)] = spacing / 2
            limits[:, : len(cells)] = [[-FARTHEST_CELL], [FARTHEST_CELL]]
        else:
            origin[: len(cells)] = (low + high - (np.array(cells) + 1) * spacing) / 2
            limits[0, : len(cells)], limits[1, : len(cells)] = 1, cells
        return AirLayout(self.path, spacing, origin, limits, self.follows_gas)

    def _round_sources(self, lasting: Uniforms) -> ndarray:
        known = {name: lasting[name] for name in ("seed", "dt", "duration")} | dict(self.at_start)
        corners = []
        for pose, extent in self.sources:
            uniforms = dict.fromkeys(pose.inputs, 0.0) | known  # The rest are 0 at the start.
            matrix = pose.evaluate(uniforms, lasting.tables).reshape(3, 4)
            middle = matrix[:, :3] @ extent.mean(axis=0) + matrix[:, 3]
            half = abs(matrix[:, :3]) @ (extent[1] - extent[0]) / 2
            corners += [middle - half, middle + half]
        box = np.round([np.min(corners, axis=0), np.max(corners, axis=0)], 3)
        room = np.array([[-self.radius], [self.radius]]) if self.follows_gas else _ROOM
        return (box + room)[:, : self.dimensions]

    def _spacing_for(self, sides: ndarray, cells: int) -> float:
        spacing = float((math.prod(sides.tolist()) / cells) ** (1 / len(sides)))
        while math.prod(self._cells_along(sides, spacing)) > 1.25 * cells:
            spacing *= 1.05
        return spacing

    def _cells_along(self, sides: ndarray, spacing: float) -> tuple[int, ...]:
        exact = [min(max(side / spacing, _MIN_CELLS_ALONG), MAX_CELLS) for side in sides.tolist()]
        counts = tuple(math.ceil(count - 1e-6) for count in exact)
        if self.follows_gas:
            return counts
        from scipy.fft import next_fast_len

        # The first release's checkpoints hold grids of these sizes.
        return tuple(next_fast_len(count, real=True) for count in counts)
