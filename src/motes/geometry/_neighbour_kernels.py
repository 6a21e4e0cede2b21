"""The loops of the neighbour grid."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._lanes import LANES, eight_from, lanes_within, put_set_lanes
from motes.geometry._quads import dot, get, put

if TYPE_CHECKING:
    from motes.geometry.neighbours import Neighbours

_FARTHEST_CELL = 1e15
_GOLDEN = 0.6180339887498949
"""Its multiples spread evenly, so that points in a crowd take different samples."""


class Grid(NamedTuple):
    """Points sorted into buckets."""

    cells_per_length: float
    strides: tuple[int, int]
    """From a bucket to that of the next cell along y, and along z."""
    rows: ndarray
    """From a bucket to the middle of each row of three cells round it."""
    starts: ndarray
    """Of each bucket's points. It has two entries more than there are buckets."""
    buckets: ndarray
    axes: ndarray
    """The points as rows of x, y and z, with `LANES` to spare."""
    squared_radius: np.float32
    set_lanes: ndarray


@inlined
def _cell(coordinate: float, cells_per_length: float) -> int:
    scaled = np.float64(coordinate) * cells_per_length
    return int(np.floor(scaled)) if abs(scaled) < _FARTHEST_CELL else 0


@compiled
def sort_into_buckets(points: ndarray, unsorted: ndarray, grid: Grid, near: "Neighbours") -> None:
    """A stable counting sort. `unsorted` is room for each given point's bucket."""
    starts, mask = grid.starts, len(grid.starts) - 3
    for i in range(np.uintp(len(points))):
        bucket = _cell(points[i, 0], grid.cells_per_length)
        bucket += (_cell(points[i, 1], grid.cells_per_length) & mask) * grid.strides[0]
        bucket += (_cell(points[i, 2], grid.cells_per_length) & mask) * grid.strides[1]
        unsorted[i] = bucket & mask
        starts[np.uintp((bucket & mask) + 2)] += 1
    total = 0
    for bucket in range(np.uintp(len(starts))):
        total += starts[bucket]
        starts[bucket] = total
    for i in range(np.uintp(len(points))):
        next_free = np.uintp(unsorted[i] + 1)
        place = starts[next_free]
        starts[next_free] += 1
        near.order[place], grid.buckets[place] = i, unsorted[i]
        put(near.points, place, get(points, i))
    for i in range(np.uintp(len(points))):
        for axis in range(3):
            grid.axes[axis, i] = near.points[i, axis]


@inlined
def _find_runs(grid: Grid, bucket: int, runs: ndarray) -> tuple[int, int]:
    """Lists the runs of points in the cells round a bucket. Returns how many, and their points."""
    starts, size = grid.starts, len(grid.starts) - 2
    count = candidates = 0
    for row in grid.rows:
        first = (bucket + row - 1) & (size - 1)
        last = first + 3
        if last > size:
            runs[count, 0], runs[count, 1] = 0, starts[last - size]
            candidates += runs[count, 1]
            count += 1
            last = size
        start, stop = int(starts[np.uintp(first)]), int(starts[np.uintp(last)])
        runs[np.uintp(count), 0], runs[np.uintp(count), 1] = start, stop
        candidates += runs[np.uintp(count), 1] - runs[np.uintp(count), 0]
        count += stop > start
    return count, candidates


@inlined
def _scan(grid: Grid, i: int, runs: ndarray, out: ndarray) -> int:
    """Tests eight candidates at a time, and writes down the near ones without a branch.

    It counts them all, even if `out` holds fewer.
    """
    axes, length, room = grid.axes, grid.axes.shape[1], len(out) - LANES
    x, y, z = axes[0, np.uintp(i)], axes[1, np.uintp(i)], axes[2, np.uintp(i)]
    count = 0
    for run in range(np.uintp(len(runs))):
        j, stop = runs[run, 0], runs[run, 1]
        while j < stop:
            dx = eight_from(axes, j) - x
            dy = eight_from(axes, j + length) - y
            dz = eight_from(axes, j + 2 * length) - z
            near = lanes_within(dx * dx + dy * dy + dz * dz, grid.squared_radius)
            near &= (1 << min(stop - j, LANES)) - 1
            near &= ~(1 << min(np.uintp(i - j), np.uintp(LANES)))
            count += put_set_lanes(out, min(count, room), grid.set_lanes, near, j)
            j += LANES
    return count


@inlined
def _sample(points: ndarray, i: int, runs: ndarray, stride: int, bound: float, out: ndarray) -> int:
    """Tests every `stride`-th candidate, from a start that differs from point to point."""
    count, skip = 0, i % stride
    for run in range(len(runs)):
        j = runs[run, 0] + skip
        while j < runs[run, 1]:
            offset = get(points, j) - get(points, i)
            out[count] = j
            count += (dot(offset, offset) <= bound) & (j != i)
            j += stride
        skip = j - runs[run, 1]
    return count


@compiled
def search(
    start: int, stop: int, grid: Grid, near: "Neighbours", runs: ndarray, found: ndarray
) -> None:
    """Fills the table with each point's neighbours, or an even sample where they are too many.

    `runs` and `found` are room to work in.
    """
    maximum, max_candidates = near.table.shape[1] - LANES, len(found) - LANES
    bucket, run_count, candidates = -1, 0, 0
    for i in range(np.uintp(start), np.uintp(stop)):
        point, row = np.intp(i), near.table[i]
        if grid.buckets[i] != bucket:
            bucket = grid.buckets[i]
            run_count, candidates = _find_runs(grid, bucket, runs)
        if candidates > max_candidates:
            stride = 1 + 2 * candidates // max_candidates
            count = _sample(
                near.points, point, runs[:run_count], stride, grid.squared_radius, found
            )
        else:
            stride = 1
            for out in (row, found):
                count = _scan(grid, point, runs[:run_count], out)
                if count <= maximum:
                    break
            if count <= maximum:
                near.counts[i], near.thinning[i] = count, 1
                continue
        listed = min(count, maximum)
        gap = count / listed
        first = gap * (point * _GOLDEN % 1)
        for k in range(listed):
            row[k] = found[min(int(first + k * gap), count - 1)]
        near.counts[i], near.thinning[i] = listed, stride * max(count / maximum, 1)
