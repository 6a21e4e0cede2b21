"""A sun's soft shadows: an opacity shadow map of the particles."""

import numpy as np

from motes.backend.blocks import address_of
from motes.backend.functions.entries import code_of
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.matrices import composed, rotation_toward, transformed
from motes.raster.projection import Projection
from motes.raster.scan.blobs import SPARE, Blobs, add_puffs
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays, interpolated

_GRID = 96, 96, 32
"""Its cells across, down and along the light."""
_MAX_FOOTPRINTS = 1e6
"""The cells that all puffs together may cover."""


def sunlit(sun: str, point: Vec) -> Node:
    """The share of the sun that gets to a point."""
    name = f"{sun}.grid"
    return interpolated([name], transformed(f"{name}.matrix", point), _GRID)[0]


class ShadowGrid:
    """A 3D grid of the sun's transmittance through the particles, fitted round them."""

    def __init__(self, sun: str) -> None:
        self._name = f"{sun}.grid"
        self.uniforms = VectorUniforms(self._name, {"matrix": 12})
        self._grid = np.empty(_GRID[::-1], np.float32)

    def prepare(self, proj: Projection, direction: np.ndarray, puffs: np.ndarray) -> Arrays:
        """Fills the grid from the samples of `sampling.puff_sampler`, and returns it as a table."""
        grid_from_world = np.zeros((3, 4))
        self._grid[:2] = 1  # With no puffs, every point reads between these first layers.
        if puffs.shape[1]:
            grid_from_world = self._fill(rotation_toward(direction), puffs)
        self.uniforms.set("matrix", composed(grid_from_world, proj.world_from_view))
        return {self._name: self._grid.reshape(-1)}

    def _fill(self, rotation: np.ndarray, puffs: np.ndarray) -> np.ndarray:
        places, radii, areas = rotation @ puffs[:3], puffs[3], puffs[4]
        low, high = _robust_bounds(places, radii, areas)
        cells = (high - low) / np.subtract(_GRID, (SPARE + 6, 6, 7))
        # Coarser cells, where puffs are so wide that fine ones would cost much and show nothing.
        footprints = 4 * (radii**2).sum() / (cells[0] * cells[1])
        cells[:2] *= max(1.0, np.sqrt(footprints / _MAX_FOOTPRINTS))
        first = low / cells - 3
        x, y, z = places / cells[:, None] - first[:, None]
        wide, high, deep = radii / cells[:, None] + [[1.5], [1.5], [1]]
        peaks = areas * 3 / (np.pi * wide * high * cells[0] * cells[1])
        # A stray fades as it leaves the grid, rather than have its shadow cut off.
        room = np.minimum(
            np.minimum(x, _GRID[0] - SPARE - x) / wide, np.minimum(y, _GRID[1] - y) / high
        )
        peaks *= np.clip(2 * room - 1, 0, 1)
        # A puff starts to shade a little past its middle, so that a lone one is fully lit.
        table = np.array([x, y, wide, high, np.zeros_like(x), z + 1, deep, peaks], np.float32)
        self._integrate(table)
        return np.column_stack([rotation / cells[:, None], -first])

    def _integrate(self, table: np.ndarray) -> None:
        """Sums the puffs along the light, and leaves the share that Beer's law lets through."""
        grid = self._grid
        grid.fill(0)
        puffs = Blobs(table=table, grid=grid)
        code_of(add_puffs).load()(address_of(puffs), 1, _GRID[1] - 1)
        grid[:, :, 0] = grid[:, :, -1] = 0
        for _ in range(2):
            for layer in range(1, len(grid)):
                grid[layer] += grid[layer - 1]
        np.exp(np.negative(np.clip(grid, 0, 30, out=grid), out=grid), out=grid)


def _robust_bounds(
    places: np.ndarray, radii: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The box round the puffs, without strays that would coarsen the grid and shade nothing."""
    weights = areas / areas.sum()
    middle = places @ weights
    spread = np.sqrt((places - middle[:, None]) ** 2 @ weights)
    reach = 4.5 * spread + 1.5 * np.sqrt(radii**2 @ weights)
    low = np.maximum((places - radii).min(axis=1), middle - reach)
    high = np.minimum((places + radii).max(axis=1), middle + reach)
    return low, np.maximum(high, low + 1e-6 * (1 + abs(low)))
