"""Finds the points within a radius of each point, anywhere in space.

Space is cut into cells as wide as the radius, and a cell's bucket is a linear function of its
coordinates, modulo the size of the table. So there are no bounds, a far point costs what any other
does, and the three cells of a row stay next to each other in memory.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.base.threads import split
from motes.geometry import _neighbour_kernels as kernels
from motes.geometry._lanes import LANES, SET_LANES
from motes.geometry.scratch import Scratch

_ROW_STRIDES = (0.7548776662466927, 0.5698402909980532)
"""As shares of the table. Multiples of these (from the plastic number) keep furthest apart."""
_FEWEST_BUCKETS = 256
_CANDIDATES_PER_NEIGHBOUR = 8
"""The cells round a point hold 6.4 times the volume of its sphere."""
_WIDEST = 1e19
_NS_PER_ROW = 30
_CELL_MARGIN = 1.00001
"""A float32 distance may round down to the radius."""


class Neighbours(NamedTuple):
    """Points in an order that keeps near ones near in memory. Every index counts in that order."""

    order: ndarray
    """Which of the given points each one is."""
    points: ndarray
    table: ndarray
    """Row `i` starts with the `counts[i]` neighbours of point `i`."""
    counts: ndarray
    thinning: ndarray
    """How many neighbours each listed one stands for: 1, unless the list is a sample."""


def padded(vectors: ndarray) -> ndarray:
    """Vectors of 2 or 3 numbers as the rows of 4 float32 that the kernels read."""
    rows = np.zeros((len(vectors), 4), np.float32)
    rows[:, : vectors.shape[1]] = vectors
    return rows


@cache
def directions(dimensions: int) -> ndarray:
    """Unit vectors that point all ways, padded, for parting points that coincide."""
    ways = np.array(list(product(range(-5, 6), repeat=dimensions)), np.float64)
    lengths = np.sqrt((ways * ways).sum(axis=1))
    keep = (lengths > 3) & (lengths <= 5)
    return padded(ways[keep] / lengths[keep, None])


class NeighbourSearch:
    """Lists the others within `radius` of each point.

    Where a point has more than `maximum`, an even sample is listed, so that the time stays linear
    however they crowd.
    """

    def __init__(self, dimensions: int, radius: float, maximum: int, threads: int = 1) -> None:
        self._dimensions, self._radius, self._most = dimensions, radius, maximum
        self._threads, self._scratch = threads, Scratch()
        self._room: tuple[kernels.Grid, Neighbours] | None = None

    def among(self, points: ndarray) -> Neighbours:
        """The points are `padded`. The next search overwrites the result."""
        count, array = len(points), self._scratch.array
        if self._room is None or len(self._room[1].order) != count:
            self._room = self._grid_for(count), self._lists_for(count)
        grid, near = self._room
        grid.starts[:] = 0
        kernels.sort_into_buckets(points, array("unsorted", count, dtype=np.int32), grid, near)

        def search(start: int, stop: int) -> None:
            runs = np.empty((2 * len(grid.rows), 2), np.intp)
            found = np.empty(_CANDIDATES_PER_NEIGHBOUR * self._most + LANES, np.uint32)
            kernels.search(start, stop, grid, near, runs, found)

        split(search, 0, count, self._threads, _NS_PER_ROW * len(grid.rows))
        return near

    def _lists_for(self, count: int) -> Neighbours:
        array = self._scratch.array
        return Neighbours(
            order=array("order", count, dtype=np.uint32),
            points=array("points", count, 4),
            table=array("table", count, self._most + LANES, dtype=np.uint32),
            counts=array("counts", count, dtype=np.int32),
            thinning=array("thinning", count),
        )

    def _grid_for(self, count: int) -> kernels.Grid:
        size, array = max(_FEWEST_BUCKETS, 1 << count.bit_length()), self._scratch.array
        along_y, along_z = (int(size * share) | 1 for share in _ROW_STRIDES)
        layers = (-along_z, 0, along_z) if self._dimensions == 3 else (0,)
        return kernels.Grid(
            cells_per_length=1 / (self._radius * _CELL_MARGIN),
            strides=(along_y, along_z),
            rows=np.array([layer + row for layer in layers for row in (-along_y, 0, along_y)]),
            starts=array("starts", size + 2, dtype=np.uint32),
            buckets=array("buckets", count, dtype=np.int32),
            axes=array("axes", 3, count + LANES),
            squared_radius=np.float32(min(self._radius, _WIDEST)) ** 2,
            set_lanes=SET_LANES,
        )
