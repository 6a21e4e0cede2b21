"""A sun's shadows: a map of depths for objects, and a grid of transmission for particles."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, lookup
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.layers import FAR
from motes.raster.lens import Lens
from motes.raster.lighting.props import Prop
from motes.raster.native import Arguments
from motes.raster.scan.blobs import BLOBS, SPARE, spread_puffs
from motes.raster.scan.maps import nearness_map
from motes.raster.scan.shader import (
    Arrays,
    chained,
    interpolated,
    inverted,
    publish,
    transformed,
)

_BORDER = 4
_MOST_CELLS_A_SIDE = 1024
_CELLS_ACROSS_VIEW = 300
"""Ties the softness of shadows to the picture, whatever its size in pixels."""
_GRID = 96, 96, 32
_MOST_FOOTPRINTS = 1e6


def facing(direction: np.ndarray) -> np.ndarray:
    """A (3, 3) turn whose z runs along a unit direction. It is smooth for every sun that is up."""
    x, y, z = direction
    if y > 0.999:
        return np.array([[1.0, 0, 0], [0, 0, -1], direction])
    k = 1 / (1 - y)
    return np.array([[1 - x * x * k, x, -x * z * k], [-x * z * k, z, 1 - z * z * k], direction])


def map_of(view: View, props: Sequence[Prop], map_from_world: np.ndarray, size: Any) -> np.ndarray:
    poses = chained(map_from_world, np.reshape([prop.matrix for prop in props], (-1, 3, 4)))
    return nearness_map(view, [prop.shape for prop in props], poses, *map(int, size))


class ObjectShadow:
    """The depth of the first object along each ray. It is kept while nothing moves."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._drawn_for: Any = None
        self._map_from_world = np.zeros((3, 4))
        self._nearness = np.full((1, 1), -FAR, np.float32)

    def sunlit(self, point: Vec, normal: Vec | None) -> Node:
        """The share of the sun that reaches a surface, or with no normal, smoke."""
        width, height, cell = uniform_vector(f"{self._name}.size", 3)
        if normal is not None:
            # Stepping off the surface keeps it from shadowing itself under the wide filter.
            point = point + normal * (2.2 * cell)
        x, y, z = transformed(self._name, point)
        x, y = f.clamp(x, 1.0, width - 3), f.clamp(y, 1.0, height - 3)
        weigh = _linear if normal is None else _cubic
        across, down = weigh(f.fract(x)), weigh(f.fract(y))
        stride, back = width.as_uint(), len(across) // 2 - 1
        corner = (y - back).as_uint() * stride + (x - back).as_uint()

        def row(start: Node) -> Any:
            taps = enumerate(across)
            return sum(f.where(lookup(self._name, start + n) < 1 - z, w, 0.0) for n, w in taps)

        return sum(row(corner + stride * n) * weight for n, weight in enumerate(down))  # type: ignore[return-value]

    def prepare(
        self, view: View, lens: Lens, direction: np.ndarray, props: Sequence[Prop], height: float
    ) -> Arrays:
        """`height` is that of the picture, in the world."""
        cell = float(f"{height / _CELLS_ACROSS_VIEW:.2g}")
        wanted = (cell, direction.tobytes(), [prop.key for prop in props])
        if wanted != self._drawn_for:
            self._draw(view, facing(direction), props, cell)
            self._drawn_for = wanted
        publish(view, self._name, chained(self._map_from_world, inverted(lens.view_from_world)))
        cell = 1 / (np.linalg.norm(self._map_from_world[0, :3]) or 1.0)
        publish(view, f"{self._name}.size", (*self._nearness.shape[::-1], cell))
        return {self._name: self._nearness.reshape(-1)}

    def _draw(self, view: View, turn: np.ndarray, props: Sequence[Prop], cell: float) -> None:
        corners = np.vstack([prop.corners() for prop in props] or [np.zeros(3)]) @ turn.T
        low, high = corners.min(axis=0), corners.max(axis=0)
        # Cells stay where they are in the world, so that a still object's shadow never crawls.
        side = (high - low)[:2].max()
        cell *= 2 ** np.ceil(np.log2(max(side / cell / _MOST_CELLS_A_SIDE, 1)))
        first = np.floor(low / cell) - _BORDER
        size = (np.ceil(high / cell) + _BORDER - first)[:2].astype(int) + 1
        self._map_from_world = np.column_stack([turn / cell, -first])
        self._nearness = map_of(view, props, self._map_from_world, size)


def _linear(share: Node) -> list[Any]:
    return [1 - share, share]


def _cubic(share: Node) -> list[Any]:
    """The weights of a B-spline, which leaves no trace of the cells."""
    rest = 1 - share
    first, last = rest * rest * rest * (1 / 6), share * share * share * (1 / 6)
    second = 2 / 3 - share * share + 3 * last
    return [first, second, 1 - first - second - last, last]


class ParticleShadow:
    """The share of the sun that gets through the particles, in a grid fitted round them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._grid = np.empty(_GRID[::-1], np.float32)

    def sunlit(self, point: Vec) -> Node:
        return interpolated([self._name], transformed(self._name, point), _GRID)[0]

    def prepare(self, view: View, lens: Lens, direction: np.ndarray, puffs: np.ndarray) -> Arrays:
        grid_from_world = np.zeros((3, 4))
        self._grid[0] = 1
        if puffs.shape[1]:
            grid_from_world = self._fill(facing(direction), puffs)
        publish(view, self._name, chained(grid_from_world, inverted(lens.view_from_world)))
        return {self._name: self._grid.reshape(-1)}

    def _fill(self, turn: np.ndarray, puffs: np.ndarray) -> np.ndarray:
        places, radii, areas = turn @ puffs[:3], puffs[3], puffs[4]
        low, high = _bulk(places, radii, areas)
        cells = (high - low) / np.subtract(_GRID, (SPARE + 6, 6, 7))
        # Coarser cells, where puffs are so wide that fine ones would cost much and show nothing.
        footprints = 4 * (radii**2).sum() / (cells[0] * cells[1])
        cells[:2] *= max(1.0, np.sqrt(footprints / _MOST_FOOTPRINTS))
        first = low / cells - 3
        x, y, z = places / cells[:, None] - first[:, None]
        wide, high, deep = radii / cells[:, None] + [[1.5], [1.5], [1]]
        peaks = areas * 3 / (np.pi * wide * high * cells[0] * cells[1])
        # A puff starts to shade a little past its middle, so that a lone one is fully lit.
        table = np.array([x, y, wide, high, z + 1, deep, peaks], np.float32)
        grid = self._grid
        grid.fill(0)
        sizes = {"count": len(x), "pitch": _GRID[0], "plane": grid[0].size, "planes": len(grid)}
        arguments = Arguments(BLOBS, table=table, grid=grid, **sizes)
        spread_puffs().run(arguments.address, 1, _GRID[1] - 1, 0)
        grid[:, :, 0] = grid[:, :, -1] = 0
        for _ in range(2):
            for layer in range(1, len(grid)):
                grid[layer] += grid[layer - 1]
        np.exp(np.negative(np.clip(grid, 0, 30, out=grid), out=grid), out=grid)
        return np.column_stack([turn / cells[:, None], -first])


def _bulk(places: np.ndarray, radii: np.ndarray, areas: np.ndarray) -> tuple[Any, Any]:
    """The box round the puffs, without strays that would coarsen the grid and shade nothing."""
    weights = areas / areas.sum()
    middle = places @ weights
    spread = np.sqrt((places - middle[:, None]) ** 2 @ weights)
    reach = 3.5 * spread + 1.5 * np.sqrt(radii**2 @ weights)
    low = np.maximum((places - radii).min(axis=1), middle - reach)
    high = np.minimum((places + radii).max(axis=1), middle + reach)
    return low, np.maximum(high, low + 1e-6 * (1 + abs(low)))
