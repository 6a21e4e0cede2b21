"""A coarse grid that tells, in one look-up, how far a point surely is from a mesh."""

from itertools import product
from typing import NamedTuple

import numpy as np

MOST_CELLS = 1 << 18
REACH = 12
"""In cells. The grid does not tell greater distances apart."""


class Clearance(NamedTuple):
    """Covers the mesh's bounds. A point outside them is no nearer than the nearest cell."""

    low: np.ndarray
    cell: float
    distances: np.ndarray
    """One axis per dimension: no point of a cell is nearer to the mesh than this."""


def clearance_of(corners: np.ndarray) -> Clearance:
    """The grid round triangles or segments, given as (count, corners, dimensions)."""
    by_corner = np.ascontiguousarray(corners.transpose(1, 2, 0))
    lows, highs = by_corner.min(axis=0), by_corner.max(axis=0)
    low = lows.min(axis=1).astype(float)
    size = highs.max(axis=1) - low
    cell = _cell_size(size, min(max(64 * len(corners), 4096), MOST_CELLS))
    shape = tuple((size / cell).astype(int) + 1)
    first, last = (((ends - low[:, None]) / cell).astype(np.int32) for ends in (lows, highs))
    squares = np.where(_covered(first, last, shape), 0, REACH**2).astype(np.int16)
    for axis in range(len(shape)):
        squares = _spread(squares, axis)
    return Clearance(low, cell, np.sqrt(squares, dtype=np.float32, order="C") * np.float32(cell))


def _cell_size(size: np.ndarray, cells: int) -> float:
    cell = float(size.max()) or 1.0
    while size.any() and np.prod(size // (0.9 * cell) + 1) <= cells:
        cell *= 0.9
    return cell


def _covered(first: np.ndarray, last: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The cells in any of these boxes: signed marks at their corners, summed along each axis."""
    padded = tuple(side + 1 for side in shape)
    marks = np.zeros(padded, np.int64)
    strides = [stride // marks.itemsize for stride in marks.strides]
    ends = [
        (a * stride, (b + 1) * stride) for a, b, stride in zip(first, last, strides, strict=True)
    ]
    for corner in product((0, 1), repeat=len(shape)):
        places = sum(end[side] for end, side in zip(ends, corner, strict=True))
        marks += (-1) ** sum(corner) * np.bincount(places, minlength=marks.size).reshape(padded)
    for axis in range(len(shape)):
        marks = marks.cumsum(axis)
    return marks[tuple(slice(side) for side in shape)] > 0


def _spread(squares: np.ndarray, axis: int) -> np.ndarray:
    """One pass of a distance transform. Neighbours touch, so cells n apart have n - 1 between."""
    before = np.ascontiguousarray(np.moveaxis(squares, axis, 0))
    after = before.copy()
    for apart in range(1, min(REACH + 1, len(before))):
        further = before + (apart - 1) ** 2
        np.minimum(after[apart:], further[:-apart], out=after[apart:])
        np.minimum(after[:-apart], further[apart:], out=after[:-apart])
    return np.moveaxis(after, 0, axis)
