"""A sun's shadows: a map of depths for solids, and a grid of transmission for the rest."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, lookup
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.layers import FAR
from motes.raster.lens import Lens
from motes.raster.lighting.casters import ParticleCasters, add_objects
from motes.raster.native import Arguments
from motes.raster.objects import PosedObject
from motes.raster.scan.blobs import BLOBS, SPARE, spread_puffs
from motes.raster.scan.nearness_map import NearnessMap
from motes.raster.shader import (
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


def aim_of(view: View) -> np.ndarray:
    """What the camera looks at."""
    return np.array(view.camera.look_at if view.camera else (0.0, 0.0, 0.0))


def seen_height(view: View, lens: Lens) -> float:
    """The height of the picture in the world, at what the camera looks at."""
    depth = math.dist(lens.eye, aim_of(view)) if lens.is_perspective else 1.0
    return (depth or 1.0) * lens.height / lens.focal


def facing(direction: np.ndarray) -> np.ndarray:
    """A (3, 3) turn whose z runs along a unit direction. It is smooth for every sun that is up."""
    x, y, z = direction
    if y > 0.999:
        return np.array([[1.0, 0, 0], [0, 0, -1], direction])
    k = 1 / (1 - y)
    return np.array([[1 - x * x * k, x, -x * z * k], [-x * z * k, z, 1 - z * z * k], direction])


class ShadowMap:
    """The depth of the first solid along each ray. It is kept while nothing moves."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._drawn_for: Any = None
        self._map = NearnessMap()

    def sunlit(self, point: Vec, lift: Any, taps: int) -> Any:
        """The share of the sun that gets to a point, through a filter of 2 to 4 taps a side.

        A surface is looked up a little along `lift`, its normal, so as not to shadow itself.
        """
        width, height, cell = uniform_vector(f"{self._name}.size", 3)
        x, y, z = transformed(self._name, point + lift * (0.6 * taps * cell))
        x = f.clamp(x + (1 - taps / 2), 0.0, width - taps)
        y = f.clamp(y + (1 - taps / 2), 0.0, height - taps)
        across, down = _spline(f.fract(x), taps), _spline(f.fract(y), taps)
        stride = width.as_uint()
        corner = y.as_uint() * stride + x.as_uint()

        def row(start: Node) -> Any:
            weights = enumerate(across)
            return sum(f.where(lookup(self._name, start + n) < 1 - z, w, 0.0) for n, w in weights)

        return sum(row(corner + stride * n) * weight for n, weight in enumerate(down))

    def prepare(
        self,
        view: View,
        lens: Lens,
        direction: np.ndarray,
        objects: Sequence[PosedObject],
        particles: Sequence[ParticleCasters],
    ) -> Arrays:
        cells = min(_CELLS_ACROSS_VIEW, lens.height)
        cell = float(f"{seen_height(view, lens) / cells:.2g}")
        turn = facing(direction)
        low, high = _bounds(turn, objects, particles, turn @ aim_of(view), cell)
        # Cells stay where they are in the world, so that a still object's shadow never crawls.
        cell *= 2 ** np.ceil(np.log2(max((high - low)[:2].max() / cell / _MOST_CELLS_A_SIDE, 1)))
        first = np.floor(low / cell) - _BORDER
        size = (np.ceil(high / cell) + _BORDER - first)[:2].astype(int) + 1
        matrix = np.column_stack([turn / cell, -first])
        wanted = None if particles else (matrix.tobytes(), *size, [posed.key for posed in objects])
        if particles or wanted != self._drawn_for:
            self._map.clear(*size.tolist())
            add_objects(view, self._map, objects, matrix)
            for casters in particles:
                casters.add_to(view, self._map, matrix)
            for rows in (self._map.cells, self._map.cells.T):
                rows[:_BORDER] = rows[-_BORDER:] = -FAR
            self._drawn_for = wanted
        publish(view, self._name, chained(matrix, inverted(lens.view_from_world)))
        publish(view, f"{self._name}.size", (*self._map.cells.shape[::-1], cell))
        return {self._name: self._map.cells.reshape(-1)}


def _bounds(
    turn: np.ndarray,
    objects: Sequence[PosedObject],
    particles: Sequence[ParticleCasters],
    aim: np.ndarray,
    cell: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The box round the casters as the sun sees it, but not far beyond what the camera looks at."""
    reach = _MOST_CELLS_A_SIDE * cell * 0.49
    corners = [
        np.clip(posed.corners() @ turn.T, aim - 4 * reach, aim + 4 * reach) for posed in objects
    ]
    for casters in particles:
        if len(casters.radii):
            places = casters.turned(turn)
            ends = (places - casters.radii).min(axis=1), (places + casters.radii).max(axis=1)
            corners.append(np.clip(ends, aim - reach, aim + reach))
    points = np.vstack(corners or [aim])
    return points.min(axis=0), points.max(axis=0)


def _spline(share: Node, taps: int) -> list[Any]:
    """The weights of a B-spline. With more taps it leaves less trace of the cells."""
    rest = 1 - share
    if taps == 2:
        return [rest, share]
    if taps == 3:
        return [0.5 * rest * rest, 0.5 + share * rest, 0.5 * share * share]
    first, last = rest * rest * rest * (1 / 6), share * share * share * (1 / 6)
    second = 2 / 3 - share * share + 3 * last
    return [first, second, 1 - first - second - last, last]


class ShadowGrid:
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
        # A stray fades as it leaves the grid, rather than have its shadow cut off.
        room = np.minimum(
            np.minimum(x, _GRID[0] - SPARE - x) / wide, np.minimum(y, _GRID[1] - y) / high
        )
        peaks *= np.clip(2 * room - 1, 0, 1)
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
    reach = 4.5 * spread + 1.5 * np.sqrt(radii**2 @ weights)
    low = np.maximum((places - radii).min(axis=1), middle - reach)
    high = np.minimum((places + radii).max(axis=1), middle + reach)
    return low, np.maximum(high, low + 1e-6 * (1 + abs(low)))
