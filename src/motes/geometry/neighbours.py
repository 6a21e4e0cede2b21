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

_ROW_STRIDES = (0.7548776662466927, 0.5698402909980532)
"""As shares of the table. Multiples of these (from the plastic number) keep furthest apart."""
_FEWEST_BUCKETS = 256
_CANDIDATES_PER_NEIGHBOUR = 8
"""The cells round a point hold 6.4 times the volume of its sphere."""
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


def find_neighbours(
    points: ndarray, dimensions: int, radius: float, most: int, threads: int = 1
) -> Neighbours:
    """Lists the others within `radius` of each of the `padded` points.

    Where a point has more than about `most`, an even sample is listed, so that the time stays
    linear however they crowd.
    """
    from motes.geometry import _neighbour_kernels as kernels

    count, width = len(points), most + -most % 4
    size = max(_FEWEST_BUCKETS, 1 << (2 * count).bit_length())
    along_y, along_z = (int(size * share) | 1 for share in _ROW_STRIDES)
    layers = (-along_z, 0, along_z) if dimensions == 3 else (0,)
    rows = np.array([layer + row for layer in layers for row in (-along_y, 0, along_y)])
    starts = np.zeros(size + 2, np.int32)
    buckets = np.empty(count, np.int32)
    axes = np.zeros((3, count + 3), np.float32)
    near = Neighbours(
        order=np.empty(count, np.intp),
        points=np.empty_like(points),
        table=np.empty((count, width), np.uint32),
        counts=np.empty(count, np.int32),
        thinning=np.empty(count, np.float32),
    )
    cells = 1 / (radius * _CELL_MARGIN), (along_y, along_z)
    kernels.sort_into_buckets(
        points, *cells, starts, near.order, np.empty_like(buckets), buckets, near.points, axes
    )
    grid = near.points, axes, buckets, starts, rows, np.float32(radius) ** 2

    def search(start: int, stop: int) -> None:
        runs = np.empty((2 * len(rows), 2), np.int64)
        found = np.empty(_CANDIDATES_PER_NEIGHBOUR * width + 4, np.uint32)
        kernels.search(start, stop, *grid, runs, found, near.table, near.counts, near.thinning)

    split(search, 0, count, threads, _NS_PER_ROW * len(rows))
    return near
