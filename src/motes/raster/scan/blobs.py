"""Kernel functions that add soft elliptical blobs to grids: puffs that shade, and drops that merge.

Each takes `Blobs`, and the range of the grid's rows to fill.
"""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import Const, inlined
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.backend.functions.simd import lane_numbers
from motes.raster.intrinsics import fuse_arithmetic, keep_loops_rolled
from motes.raster.layers import FAR

SPARE = 8
"""Cells are filled so many at a time. So many at the end of each row take what spills over."""
DROP_REACH = 1.6
"""How far a drop's field spreads, in radii."""
FRONT_RADII = 3.0


class Blobs(NamedTuple):
    """Some blobs, and the grid that they are added to, as float32."""

    table: np.ndarray
    """A column for each blob. The first rows are x, y and the radius along each, in cells, and the
    shear: how far x shifts from one row of the grid to the next."""
    grid: np.ndarray
    """Planes of rows of cells."""


def add_puffs(puffs: Blobs, top: int, bottom: int) -> None:
    """Adds puffs to a volume, such that two running sums along z then give its optical depth.

    The table's further rows are z, the length along z and the peak.
    """
    fuse_arithmetic()
    keep_loops_rolled()
    table, last = puffs.table, np.float32(len(puffs.grid) - 2)
    for n in range(table.shape[1]):
        start, length = table[5, n], table[6, n]
        slope = table[7, n] / length
        steps = (*_steps(start, slope, last), *_steps(start + length, 0 - slope, last))
        _for_each_run(puffs, n, np.float32(1), top, bottom, _add_steps, steps)


@inlined
def _steps(z: np.float32, rise: np.float32, last: np.float32) -> tuple[tuple[int, np.float32], ...]:
    """Shares a change of slope between the two planes around z."""
    fuse_arithmetic()
    held = min(last, max(np.float32(1), z))
    plane = int(held)
    share = held - np.float32(plane)
    return (plane, rise * (1 - share)), (plane + 1, rise * share)


@inlined
def _add_steps(
    grid: np.ndarray, cell: int, falloff: np.ndarray, steps: tuple[tuple[int, np.float32], ...]
) -> None:
    fuse_arithmetic()
    for plane, amount in steps:
        _add(grid[plane], cell, falloff * falloff * amount)


@struct
class DropBlobs(Struct):
    """The two arrays of `Blobs`, for Python to hand to `add_drops`."""

    table: Annotated[np.ndarray, np.float32, (-1, -1)]
    grid: Annotated[np.ndarray, np.float32, (-1, -1, -1)]


def add_drops(given: DropBlobs, top: int, bottom: int, extras: Const) -> None:
    """Adds the fields of drops. The table's further rows are depth, radius and the extras.

    The planes are the depth of the drop in front, which starts far away; the sums of the field,
    alone and times the depth and its square; and for the drops near the front, the sums of the
    field, alone and times the depth and extras.
    """
    keep_loops_rolled()
    table = given.table
    drops = Blobs(table, given.grid)
    for n in range(table.shape[1]):
        _for_each_run(drops, n, np.float32(1 / DROP_REACH), top, bottom, _test_depth, table[5, n])
    for n in range(table.shape[1]):
        sharpness = (1 / FRONT_RADII) / table[6, n]
        drop = (sharpness, table[5, n], *[table[7 + k, n] for k in range(extras)])
        _for_each_run(drops, n, np.float32(1), top, bottom, _add_field, drop)


@inlined
def _test_depth(grid: np.ndarray, cell: int, falloff: np.ndarray, depth: np.float32) -> None:
    front = load_vector(grid[0], cell, SPARE)
    store_vector(grid[0], cell, np.where(falloff > 0, np.minimum(depth, front), front))


@inlined
def _add_field(
    grid: np.ndarray, cell: int, falloff: np.ndarray, drop: tuple[np.float32, ...]
) -> None:
    fuse_arithmetic()
    sharpness, depth = drop[:2]
    field, front = falloff * falloff, load_vector(grid[0], cell, SPARE)
    lag = np.where(front >= FAR, 0, (front - depth) * sharpness)
    near = field * np.maximum(0, 1 - lag * lag)
    sums = (field, field * depth, field * (depth * depth), near, *[near * x for x in drop[1:]])
    for plane, amount in enumerate(sums, 1):
        _add(grid[plane], cell, amount)


@inlined
def _add(plane: np.ndarray, cell: int, amount: np.ndarray) -> None:
    fuse_arithmetic()
    store_vector(plane, cell, load_vector(plane, cell, SPARE) + amount)


@inlined
def _for_each_run(
    blobs: Blobs,
    n: int,
    scale: np.float32,
    top: int,
    bottom: int,
    visit: Callable[..., None],
    values: object,
) -> None:
    """Calls `visit(grid, cell, falloff, values)` for each run of cells under a scaled blob.

    The grid's planes are flat there, and the falloff is 1 - (distance / radius) ** 2, or 0.
    """
    fuse_arithmetic()
    table, (planes, height, pitch) = blobs.table, blobs.grid.shape
    grid, lanes = blobs.grid.reshape(planes, height * pitch), np.float32(lane_numbers(SPARE))
    x, y, shear = table[0, n], table[1, n], table[4, n]
    radius_x, radius_y = table[2, n] * scale, table[3, n] * scale
    across, down = 1 / radius_x, 1 / radius_y
    first_row, stop_row = _span(y, radius_y, top, bottom)
    for row in range(first_row, stop_row):
        middle, v = x + (np.float32(row) - y) * shear, (np.float32(row) - y) * down
        left, right = _span(middle, radius_x, 0, pitch - SPARE)
        for column in range(left, right, SPARE):
            u = (lanes + (np.float32(column) - middle)) * across
            visit(grid, row * pitch + column, np.maximum(0, (1 - v * v) - u * u), values)


@inlined
def _span(middle: np.float32, radius: np.float32, first: int, stop: int) -> list[int]:
    """The range of cells within a radius, clipped to another range."""
    fuse_arithmetic()
    ends = middle - radius + 1, middle + radius + 1
    return [int(min(np.float32(stop), max(np.float32(first), end))) for end in ends]
