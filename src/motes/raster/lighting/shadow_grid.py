"""A sun's soft shadows: an opacity shadow map of the particles."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.backend.functions.requests import Buffer, Resumable, allocate
from motes.formula import library as f
from motes.formula.graph import Node, as_node, column
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.raster.lighting.sampling import Looks, LookSamples, puff_samples
from motes.raster.matrices import along, transformed, write_from_view
from motes.raster.scan.blobs import SPARE, Blobs, add_puffs
from motes.raster.shader import VectorUniforms
from motes.raster.tables import interpolated
from motes.raster.tasks import FrameState, Task
from motes.runtime.launch import Launch, run_range
from motes.runtime.plan import GraphPlan

_GRID = 96, 96, 32
"""Its cells across, down and along the light."""
_CELLS = math.prod(_GRID)
_INNER_CELLS = _GRID[0] - SPARE - 6, _GRID[1] - 6, _GRID[2] - 7
"""Those that the puffs are fitted into."""
_MAX_FOOTPRINTS = 1e6
"""The cells that all puffs together may cover."""


def sunlit(sun: str, point: Vec) -> Node:
    """The share of the sun that gets to a point."""
    name = f"{sun}.grid"
    return interpolated([name], transformed(f"{name}.matrix", point), _GRID)[0]


@struct
class ShadowGrid(Struct):
    """A 3D grid of the sun's transmittance through the particles, fitted round them."""

    rotation: Annotated[np.ndarray, np.float64, (3, 3)]
    from_view: Annotated[np.ndarray, np.float64, (3, 4)]
    cells: Annotated[np.ndarray, np.float32, _GRID[::-1]]
    beers_law: Launch

    def __init__(self, frame: FrameState, sun: str, rotation: np.ndarray) -> None:
        self.name = f"{sun}.grid"
        self.uniforms = VectorUniforms(self.name, {"matrix": 12})
        super().__init__(rotation=rotation, from_view=self.uniforms.values.reshape(3, 4))
        self.cells = np.zeros(_GRID[::-1], np.float32)
        self.beers_law = frame.launch(GraphPlan(_beers_law(), {"cell": self.cells.reshape(-1)}))


@cache
def _beers_law() -> Program:
    return Program({"cell": as_node(f.exp(-f.clamp(column("cell"), 0.0, 30.0)))})


@struct
class ShadowGrids(Task):
    """Fills the suns' grids from one sample of the puffs."""

    samples: LookSamples
    grids: Sequence[ShadowGrid]
    blobs: Buffer

    def __init__(self, frame: FrameState, looks: Looks, grids: Sequence[ShadowGrid]) -> None:
        super().__init__(frame, samples=puff_samples(frame, looks), grids=grids, blobs=Buffer())

    def run(self) -> Resumable[None]:
        puffs = yield from self.samples.taken()
        memory = yield from allocate(self.blobs, np.float32, 8 * len(puffs))
        table, from_world = memory.reshape(8, len(puffs)), np.empty((3, 4), np.float64)
        for grid in self.grids:
            from_world[:] = 0
            if len(puffs):
                _fit(from_world, grid.rotation, puffs)
                _write_blobs(table, from_world, puffs)
                _integrate(grid.cells, table)
                yield from run_range(grid.beers_law, 0, _CELLS, self.frame.world.threads)
                _soften(grid.cells)
            else:
                grid.cells[:2].reshape(-1)[:] = 1  # Every point then reads between these layers.
            write_from_view(grid.from_view, from_world, self.frame.projections[0])


def _fit(from_world: np.ndarray, rotation: np.ndarray, puffs: np.ndarray) -> None:
    lows, cells, footprints = np.empty(3, np.float64), np.empty(3, np.float64), 0.0
    for n in range(3):
        lows[n], high = _robust_extent(rotation[n], puffs)
        cells[n] = (high - lows[n]) / _INNER_CELLS[n]
    for puff in puffs:
        footprints += 4 * puff[3] * puff[3] / (cells[0] * cells[1])
    # Coarser cells, where puffs are so wide that fine ones would cost much and show nothing.
    coarsening = max(1.0, math.sqrt(footprints / _MAX_FOOTPRINTS))
    for n in range(3):
        cell = cells[n] * (coarsening if n < 2 else 1.0)
        for axis in range(3):
            from_world[n, axis] = rotation[n, axis] / cell
        from_world[n, 3] = 3 - lows[n] / cell


def _robust_extent(axis: np.ndarray, puffs: np.ndarray) -> tuple[float, float]:
    """The puffs' extent along an axis, without strays that would only coarsen the grid."""
    low, high, origin = math.inf, -math.inf, along(axis, puffs[0])
    area = total = squares = radii = 0.0
    for puff in puffs:
        place = along(axis, puff) - origin
        low, high = min(low, place - puff[3]), max(high, place + puff[3])
        area, total = area + puff[4], total + place * puff[4]
        squares, radii = squares + place * place * puff[4], radii + puff[3] * puff[3] * puff[4]
    middle = total / area
    spread = math.sqrt(max(squares / area - middle * middle, 0.0))
    reach = 4.5 * spread + 1.5 * math.sqrt(radii / area)
    low, high = origin + max(low, middle - reach), origin + min(high, middle + reach)
    return low, max(high, low + 1e-6 * (1 + abs(low)))


def _write_blobs(table: np.ndarray, from_world: np.ndarray, puffs: np.ndarray) -> None:
    """Makes the table that `add_puffs` takes."""
    across, down, ahead = [math.sqrt(along(from_world[n], from_world[n])) for n in range(3)]
    for n in range(len(puffs)):
        puff = puffs[n]
        x, y, z = [along(from_world[axis], puff) + from_world[axis, 3] for axis in range(3)]
        wide, high, deep = puff[3] * across + 1.5, puff[3] * down + 1.5, puff[3] * ahead + 1
        # A stray fades as it leaves the grid, rather than have its shadow cut off.
        room = min(min(x, _GRID[0] - SPARE - x) / wide, min(y, _GRID[1] - y) / high)
        fade = min(max(2 * room - 1, 0.0), 1.0)
        peak = fade * puff[4] * 3 * across * down / (math.pi * wide * high)
        # A puff starts to shade a little past its middle, so that a lone one is fully lit.
        for row, number in enumerate((x, y, wide, high, 0.0, z + 1, deep, peak)):
            table[row, n] = number


def _integrate(cells: np.ndarray, table: np.ndarray) -> None:
    """Sums the puffs along the light, which leaves the optical depth."""
    cells[:] = 0
    add_puffs(Blobs(table, cells), 1, _GRID[1] - 1)
    for row in cells.reshape(_GRID[1] * _GRID[2], _GRID[0]):
        row[0] = row[_GRID[0] - 1] = 0
    flat, layer = cells.reshape(-1), _GRID[0] * _GRID[1]
    for _ in range(2):
        for n in range(layer, _CELLS, SPARE):
            store_vector(flat, n, load_vector(flat, n, SPARE) + load_vector(flat, n - layer, SPARE))


def _soften(cells: np.ndarray) -> None:
    """Blurs each layer a little, or the hard edge of thick smoke's shadow would show the cells."""
    wide, spare = _GRID[0], np.empty((_GRID[1], _GRID[0]), np.float32).reshape(-1)
    for layer in cells.reshape(_GRID[2], len(spare)):
        spare[:] = layer
        for source, target, step in ((layer, spare, 1), (spare, layer, wide)):
            for n in range(wide, len(spare) - wide, SPARE):
                sides = load_vector(source, n - step, SPARE) + load_vector(source, n + step, SPARE)
                store_vector(target, n, load_vector(source, n, SPARE) * 0.5 + sides * 0.25)
