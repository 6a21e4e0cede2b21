"""The loops of the neighbour grid."""

import numpy as np
from numpy import ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._quads import dot, four_from, get, lanes_within, put, put_offsets, splat

_FARTHEST_CELL = 1e15
_SET_LANES = np.array(
    [sorted(range(4), key=lambda lane: not bits >> lane & 1) for bits in range(16)], np.uint32
)
_SET_COUNT = np.array([bits.bit_count() for bits in range(16)], np.int64)


@inlined
def _cell(coordinate: float, per_cell: float) -> int:
    scaled = np.float64(coordinate) * per_cell
    return int(np.floor(scaled)) if abs(scaled) < _FARTHEST_CELL else 0


@compiled
def sort_into_buckets(
    points: ndarray,
    per_cell: float,
    strides: tuple[int, int],
    starts: ndarray,
    order: ndarray,
    unsorted: ndarray,
    buckets: ndarray,
    sorted_points: ndarray,
    axes: ndarray,
) -> None:
    """A stable counting sort. `starts` has two more entries than there are buckets."""
    mask = len(starts) - 3
    for i in range(len(points)):
        bucket = _cell(points[i, 0], per_cell)
        bucket += (_cell(points[i, 1], per_cell) & mask) * strides[0]
        bucket += (_cell(points[i, 2], per_cell) & mask) * strides[1]
        unsorted[i] = bucket & mask
        starts[(bucket & mask) + 2] += 1
    for bucket in range(2, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for i in range(len(points)):
        place = starts[unsorted[i] + 1]
        starts[unsorted[i] + 1] += 1
        order[place], buckets[place] = i, unsorted[i]
        put(sorted_points, place, get(points, i))
        for axis in range(3):
            axes[axis, place] = points[i, axis]


@inlined
def _find_runs(starts: ndarray, bucket: int, rows: ndarray, runs: ndarray) -> tuple[int, int]:
    """Lists the runs of points in the cells round a bucket. Returns how many, and their points."""
    size = len(starts) - 2
    count = candidates = 0
    for row in range(len(rows)):
        first = (bucket + rows[row] - 1) & (size - 1)
        last = first + 3
        if last > size:
            runs[count, 0], runs[count, 1] = 0, starts[last - size]
            candidates += starts[last - size]
            count += 1
            last = size
        runs[count, 0], runs[count, 1] = starts[first], starts[last]
        candidates += starts[last] - starts[first]
        count += starts[last] > starts[first]
    return count, candidates


@inlined
def _scan(axes: ndarray, i: int, runs: ndarray, run_count: int, bound: float, out: ndarray) -> int:
    """Tests four candidates at a time, and writes down the near ones without a branch."""
    x, y, z = splat(axes[0, i]), splat(axes[1, i]), splat(axes[2, i])
    length = axes.shape[1]
    count = 0
    for run in range(run_count):
        j, stop = runs[run, 0], runs[run, 1]
        while j < stop:
            dx = four_from(axes, j) - x
            dy = four_from(axes, j + length) - y
            dz = four_from(axes, j + 2 * length) - z
            near = lanes_within(dx * dx + dy * dy + dz * dz, splat(bound))
            near &= (1 << min(stop - j, 4)) - 1
            near &= ~(1 << min(np.uintp(i - j), np.uintp(4)))
            put_offsets(out, count, _SET_LANES, (near, j))
            count += _SET_COUNT[np.uintp(near)]
            j += 4
    return count


@inlined
def _sample(
    points: ndarray, i: int, runs: ndarray, run_count: int, stride: int, bound: float, out: ndarray
) -> int:
    """Tests every `stride`-th candidate, from a start that differs from point to point."""
    count, skip = 0, i % stride
    for run in range(run_count):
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
    start: int,
    stop: int,
    points: ndarray,
    axes: ndarray,
    buckets: ndarray,
    starts: ndarray,
    rows: ndarray,
    bound: float,
    runs: ndarray,
    found: ndarray,
    table: ndarray,
    counts: ndarray,
    thinning: ndarray,
) -> None:
    """Fills the table with each point's neighbours, or an even sample where they are too many."""
    width = table.shape[1]
    most_candidates = len(found) - 4
    bucket, run_count, candidates = -1, 0, 0
    for i in range(start, stop):
        if buckets[i] != bucket:
            bucket = buckets[i]
            run_count, candidates = _find_runs(starts, bucket, rows, runs)
        stride = 1
        if candidates <= most_candidates:
            count = _scan(axes, i, runs, run_count, bound, found)
        else:
            stride = 1 + 2 * candidates // most_candidates
            count = _sample(points, i, runs, run_count, stride, bound, found)
        if count <= width:
            for k in range(0, count, 4):
                put_offsets(table, i * width + k, found, (k >> 2, 0))
        else:
            for k in range(width):
                table[i, k] = found[(k * count // width + i) % count]
        counts[i] = min(count, width)
        thinning[i] = stride * count / width if count > width else stride
