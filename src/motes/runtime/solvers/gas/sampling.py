"""Reads a plane between its cells, at eight places at once."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined
from motes.backend.functions.intrinsics import count_lanes, load_vector
from motes.backend.functions.simd import LANES, gather_pairs, lane_numbers, truncated
from motes.runtime.solvers.gas.grid import Grid


class Stencil(NamedTuple):
    """For each place, the lowest of the cells round it, and how far it is toward the others."""

    first: ndarray
    shares: tuple[ndarray, ...]


class Sample(NamedTuple):
    """A blend of some cells, with the least and the most of them."""

    value: ndarray
    minimum: ndarray
    maximum: ndarray


@inlined
def stencil_at(grid: Grid, cells: tuple[ndarray, ...], offsets: tuple[ndarray, ...]) -> Stencil:
    """At whole `cells` plus `offsets`. A place outside the window reads its rim."""
    wholes = [np.floor(offset) for offset in offsets]
    lows = [
        np.minimum(np.maximum(cells[axis] + truncated(wholes[axis]), 0), side - 2)
        for axis, side in enumerate(grid.size)
    ]
    first = grid.index_of(lows)  # type: ignore[arg-type]
    return Stencil(first, tuple([offsets[k] - wholes[k] for k in range(len(wholes))]))  # type: ignore[arg-type]


@inlined
def sample(grid: Grid, plane: int, stencil: Stencil) -> Sample:
    """Interpolates a plane linearly along each axis."""
    values, first, up = grid.planes[plane], stencil.first, grid.strides[1]
    x, y = stencil.shares[:2]
    rows = (0, up) if len(grid.size) == 2 else (0, up, grid.strides[-1], grid.strides[-1] + up)
    # Neighbouring cells mostly move alike, and then their sources are neighbours too.
    if count_lanes(first - lane_numbers(LANES) == first[0]) == LANES:
        pairs = [
            (load_vector(values, first[0] + n, LANES), load_vector(values, first[0] + n + 1, LANES))
            for n in rows
        ]
    else:
        pairs = [gather_pairs(values[n:], first) for n in rows]
    lines = [a + (b - a) * x for a, b in pairs]
    value = lines[0] + (lines[1] - lines[0]) * y
    if len(grid.size) == 3:
        value += (lines[2] + (lines[3] - lines[2]) * y - value) * stencil.shares[2]
    return Sample(value, min(*[min(a, b) for a, b in pairs]), max(*[max(a, b) for a, b in pairs]))
