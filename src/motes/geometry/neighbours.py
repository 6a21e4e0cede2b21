"""Finds the points within a radius of each point, anywhere in space, by spatial hashing.

Space is cut into cells as wide as the radius, and a cell's bucket is a linear function of its
coordinates, modulo the size of the table. So there are no bounds, a far point costs what any other
does, and the three cells of a row stay next to each other in memory.

A compact cloud gets a table as large as the box round it, filled layer by layer. A range of its
sorted points is then a slab of space, which shares few neighbours with another thread's slab.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import unoptimized
from motes.backend.functions.intrinsics import append_lanes, count_lanes, load_vector
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import LANES, lane_numbers
from motes.geometry.arrays import R2_STEPS
from motes.geometry.quads import dot
from motes.geometry.scratch import Scratch

MAX_LISTED = 504
"""The longest list of neighbours that can be asked for."""

_GOLDEN = 0.6180339887498949
"""Its multiples spread evenly, so that points in a crowd take different samples."""
_MIN_BUCKETS = 256
_MAX_CELLS_PER_BUCKET = 4
"""A cloud is compact if its box is at most so many times the table that hashing would take."""
_BOX_SAMPLES, _BOX_MARGIN = 64, 1.1
"""The box is that of a sample, so that a stray point does not stretch it."""
_CANDIDATES_PER_NEIGHBOUR = 8
"""The cells round a point hold 6.4 times the volume of its sphere."""
_MAX_RADIUS, _MAX_CELL = 1e19, 1e15
_CELL_MARGIN = 1.00001
"""A float32 distance may round down to the radius."""
_MAX_RUNS = 18
"""Nine rows of cells, each of which may wrap round the end of the table."""
_NS_PER_ROW = 12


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


class HashGrid(NamedTuple):
    """Points sorted into buckets."""

    along_y: int
    """From a bucket to that of the next cell along y."""
    along_z: int
    starts: ndarray
    """Where each bucket's points start. It has two entries more than there are buckets."""
    buckets: ndarray
    axes: ndarray
    """The points as rows of x, y and z, with `LANES` to spare."""


@struct
class NeighbourSearch(Struct):
    """Lists the others within `radius` of each point.

    Where a point has more than `maximum`, an even sample is listed, so that the time stays linear
    however they crowd.
    """

    dimensions: int
    radius: float
    maximum: int

    @unoptimized
    def among(self, points: ndarray, scratch: Scratch, threads: int) -> Resumable[Neighbours]:
        """Finds the neighbours of `points`, which are quads. The result lies in `scratch`."""
        count, width = len(points), min(self.maximum, MAX_LISTED) + LANES
        cells_per_length = 1 / (self.radius * _CELL_MARGIN)
        size, along_y, along_z = _table_for(points, cells_per_length, self.dimensions)
        ordered = yield from scratch.rows(count)
        table = yield from scratch.array(np.uint32, count * width)
        whole = yield from scratch.array(np.int32, 4 * count + size + 2)
        floats = yield from scratch.array(np.float32, 4 * count + 3 * LANES)
        lists, axes = whole[: 4 * count].reshape(4, count), floats[count:].reshape(3, count + LANES)
        near = Neighbours(lists[0], ordered, table.reshape(count, width), lists[1], floats[:count])
        grid = HashGrid(along_y, along_z, whole[4 * count :], lists[2], axes)
        _sort_into_buckets(points, cells_per_length, lists[3], grid, near)
        ns_each = float(_NS_PER_ROW * (9 if self.dimensions == 3 else 3))
        yield from parallel(_list_neighbours, (self, grid, near), 0, count, threads, ns_each)
        return near


def _table_for(points: ndarray, cells_per_length: float, dimensions: int) -> tuple[int, int, int]:
    """The number of buckets, which is a power of two, and the strides along y and z."""
    size = _MIN_BUCKETS
    while size <= len(points):
        size *= 2
    x, y, z = [_cells_across(points, axis, cells_per_length) for axis in (0, 1, 2)]
    cells = x * y * (z if dimensions == 3 else 1.0)
    if cells <= _MAX_CELLS_PER_BUCKET * size:
        while size < cells:
            size *= 2
        return size, int(x), int(x * y)
    # Multiples of these strides keep furthest apart in the table.
    along_y, along_z = [int(size * share) | 1 for share in R2_STEPS]
    return size, along_y, along_z


def _cells_across(points: ndarray, axis: int, cells_per_length: float) -> float:
    """A side of the box round nearly all points. It is at least the 3 cells that a search reads."""
    low, high = _MAX_CELL, -_MAX_CELL
    for n in range(min(len(points), _BOX_SAMPLES)):
        turn = n * _GOLDEN
        point = points[int((turn - np.floor(turn)) * len(points))]
        cell = float(_cell(point[axis], cells_per_length))
        low, high = min(low, cell), max(high, cell)
    return float(np.floor(max(high - low, 0.0) * _BOX_MARGIN)) + 3


def _cell(coordinate: float, cells_per_length: float) -> int:
    scaled = coordinate * cells_per_length
    return int(np.floor(scaled)) if abs(scaled) < _MAX_CELL else 0


def _sort_into_buckets(
    points: ndarray, cells_per_length: float, unsorted: ndarray, grid: HashGrid, near: Neighbours
) -> None:
    """A stable counting sort. `unsorted` is room for each given point's bucket."""
    starts, mask = grid.starts, len(grid.starts) - 3
    starts[:] = 0
    for i in range(len(points)):
        bucket = _cell(points[i, 0], cells_per_length)
        bucket += (_cell(points[i, 1], cells_per_length) & mask) * grid.along_y
        bucket += (_cell(points[i, 2], cells_per_length) & mask) * grid.along_z
        unsorted[i] = bucket & mask
        starts[(bucket & mask) + 2] += 1
    total = 0
    for bucket in range(len(starts)):
        total += starts[bucket]
        starts[bucket] = total
    for i in range(len(points)):
        bucket = unsorted[i]
        place = starts[bucket + 1]
        starts[bucket + 1] = place + 1
        near.order[place], grid.buckets[place], near.points[place] = i, bucket, points[i].copy()
    for i in range(len(points)):
        for axis in (0, 1, 2):
            grid.axes[axis, i] = near.points[i, axis]


def _list_neighbours(
    search: NeighbourSearch, grid: HashGrid, near: Neighbours, start: int, stop: int
) -> None:
    """Fills the table with each point's neighbours, or an even sample where they are too many."""
    runs = np.empty((_MAX_RUNS, 2), np.int64)
    found = np.empty(_CANDIDATES_PER_NEIGHBOUR * MAX_LISTED + LANES, np.uint32)
    radius, maximum = np.float32(min(search.radius, _MAX_RADIUS)), near.table.shape[1] - LANES
    bound, max_candidates = radius * radius, _CANDIDATES_PER_NEIGHBOUR * maximum
    bucket, run_count, candidates = -1, 0, 0
    for i in range(start, stop):
        if grid.buckets[i] != bucket:
            bucket = grid.buckets[i]
            run_count, candidates = _find_runs(grid, search.dimensions - 2, bucket, runs)
        stride, count, out = 1, 0, near.table[i]
        if candidates > max_candidates:
            stride = 1 + 2 * candidates // max_candidates
            count = _sample(near.points, i, runs[:run_count], stride, bound, found)
        else:
            for _ in range(2):  # If the row cannot hold them all, again with more room.
                count = _scan(grid.axes, i, runs[:run_count], bound, out)
                if count <= maximum:
                    break
                out = found[: max_candidates + LANES]
            if count <= maximum:
                near.counts[i], near.thinning[i] = count, 1
                continue
        listed, turn = min(count, maximum), i * _GOLDEN
        gap = count / listed
        first = gap * (turn - np.floor(turn))
        for k in range(listed):
            near.table[i, k] = found[min(int(first + k * gap), count - 1)]
        near.counts[i], near.thinning[i] = listed, stride * max(count / maximum, 1)


def _find_runs(grid: HashGrid, layers: int, bucket: int, runs: ndarray) -> tuple[int, int]:
    """Lists the runs of points in the cells round a bucket. Returns how many, and their points.

    `layers` is how many cells to look each way along z.
    """
    starts, size = grid.starts, len(grid.starts) - 2
    count = candidates = 0
    for z in range(-layers, layers + 1):
        for y in (-1, 0, 1):
            first = (bucket + z * grid.along_z + y * grid.along_y - 1) & (size - 1)
            last = first + 3
            if last > size:
                runs[count, 0], runs[count, 1] = 0, starts[last - size]
                candidates += starts[last - size]
                count, last = count + 1, size
            start, stop = starts[first], starts[last]
            runs[count, 0], runs[count, 1] = start, stop
            candidates += stop - start
            count += stop > start
    return count, candidates


def _scan(axes: ndarray, i: int, runs: ndarray, bound: np.float32, out: ndarray) -> int:
    """Tests eight candidates at a time, and writes down the near ones without a branch.

    It counts them all, even if `out` holds fewer.
    """
    x, y, z, count = axes[0, i], axes[1, i], axes[2, i], 0
    for run in runs:
        stop = run[1]
        for j in range(run[0], stop, LANES):
            dx = load_vector(axes[0], j, LANES) - x
            dy = load_vector(axes[1], j, LANES) - y
            dz = load_vector(axes[2], j, LANES) - z
            others = lane_numbers(LANES) + j
            is_near = (dx * dx + dy * dy + dz * dz <= bound) & (others < stop) & (others != i)
            append_lanes(out, min(count, len(out) - LANES), j, is_near)
            count += count_lanes(is_near)
    return count


def _sample(
    points: ndarray, i: int, runs: ndarray, stride: int, bound: np.float32, out: ndarray
) -> int:
    """Tests every `stride`-th candidate, from a start that differs from point to point."""
    count, skip = 0, i % stride
    for run in runs:
        j = run[0] + skip
        while j < run[1]:
            offset = points[j] - points[i]
            out[count] = j
            count += (dot(offset, offset) <= bound) & (j != i)
            j += stride
        skip = j - run[1]
    return count
