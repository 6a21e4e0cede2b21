"""Finds the gas, its detail and the light at any place in a medium's box, in cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import Const, inlined
from motes.backend.functions.intrinsics import load_vector
from motes.backend.functions.simd import shuffle, splat, truncated, vector
from motes.geometry.quads import quad_of
from motes.raster.intrinsics import fuse_arithmetic
from motes.raster.medium import Medium
from motes.raster.pyro.noise import TEXELS_A_CELL, noise_at, units
from motes.runtime.solvers.gas.detail import coarse_velocity, cycles_a_second, offsets_after
from motes.runtime.solvers.gas.grid import Grid

_FAINTEST, _THINNER, _THIN = 7e-4, 0.1, 0.7
"""A coarse cell's optical depth and light together, from which it shows, and needs short steps."""
_FAR = 200
_WISP_CELLS = 2.2
"""The displacement of the noise, at a detail of 1."""


class LitGas(NamedTuple):
    """The arrays that rays sample: the gas, the light in it, its empty space and the noise."""

    cells: ndarray
    """Heat, smoke, fuel, and the sun as `light.sweep_sun` leaves it."""
    coarse: ndarray
    """Four quads a coarse cell: the two offsets of the noise, a spare, and the light around."""
    distances: ndarray
    """For each coarse cell, how many cells along the axes lead to one that may show gas.

    In such a one it is negative: so many steps may be taken as one there, since its gas is thin.
    """
    noise: ndarray


class Detail(NamedTuple):
    """How the two sets of `gas.detail` read the noise in one frame."""

    weights: tuple[np.float32, np.float32]
    shifts: tuple[ndarray, ndarray]
    """In texels. Each cycle reads another part of the noise."""
    wisps: np.float32


def detail_now(medium: Medium, amount: float, dimensions: Const) -> Detail:
    air = medium.air
    phase = air.detail_phase + cycles_a_second(air) * medium.frame.clock.seconds_into_step()
    # A set that is due to start afresh has no weight until a step has done that.
    phase = min(phase, math.floor(2 * air.detail_phase + 1) / 2 - 1e-9)
    corner = (
        vector(*[air.corner[k] + medium.first[k] for k in range(3)], 0) * TEXELS_A_CELL[dimensions]
    )
    first, second = [
        corner + vector(17.3, 29.1, 10.7, 0) * (2 * (math.floor(phase + n / 2) % 1024) + n)
        for n in (0, 1)
    ]
    rising = 1 - abs(2 * (phase - math.floor(phase)) - 1)
    share = rising * rising * (3 - 2 * rising)
    # Two noises that are blended would have less contrast than one.
    scale = 1 / math.sqrt(share * share + (1 - share) * (1 - share))
    weights = np.float32(share * scale), np.float32((1 - share) * scale)
    return Detail(weights, (first, second), np.float32(amount * _WISP_CELLS))


def fill_coarse(medium: Medium, grid: Grid, gas: LitGas) -> None:
    """Fills `gas.distances`, and `gas.coarse` but for its light, which is left dark."""
    matter, dimensions, marks = medium.box().matter, len(grid.size), gas.distances
    (deep, high, wide), seconds = marks.shape, np.float32(medium.frame.clock.seconds_into_step())
    wind = quad_of(medium.air.wind)
    marks.reshape(-1)[:] = _FAR
    for z in range(deep):
        for y in range(high):
            for x in range(wide):
                cell = tuple([medium.first[k] // 2 + (x, y, z)[k] for k in range(dimensions)])
                both = offsets_after(grid, cell, (coarse_velocity(grid, cell) + wind) * seconds)
                quads = gas.coarse[z, y, x]
                if dimensions == 2:
                    quads[0] = vector(both[0], both[1], 0, 0)
                    quads[1] = vector(both[2], both[3], 0, 0)
                else:
                    quads[0], quads[1] = shuffle(both, 0, 1, 2, 3), shuffle(both, 4, 5, 6, 7)
                quads[2], quads[3] = splat(0, 4), splat(0, 4)
                own = matter[z, y, x]
                amount = own[0] + own[1] + own[2] + own[3]
                if amount > _FAINTEST:
                    _mark_round(marks, (x, y, z), _stride_for(amount, dimensions))
    _spread(marks.reshape(deep * high, wide, 1))
    _spread(marks)
    _spread(marks.reshape(1, deep, high * wide))


@inlined
def _stride_for(amount: np.float32, dimensions: int) -> np.float32:
    """A canvas takes only one step."""
    return np.float32(
        1 if dimensions == 2 else 2 if amount > _THIN else 4 if amount > _THINNER else 8
    )


@inlined
def _mark_round(marks: ndarray, cell: tuple[int, int, int], stride: np.float32) -> None:
    """The spline and the noise draw a cell's gas in its neighbours too."""
    (left, right), (bottom, top), (back, front) = [
        (max(x - 1, 0), min(x + 2, marks.shape[2 - k])) for k, x in enumerate(cell)
    ]
    for z in range(back, front):
        for y in range(bottom, top):
            for x in range(left, right):
                marks[z, y, x] = -stride if marks[z, y, x] > 0 else max(marks[z, y, x], -stride)


def _spread(steps: ndarray) -> None:
    """Along the middle axis, until no number is more than 1 above its neighbour's."""
    for block in steps:
        for n in range(1, len(block)):
            for k in range(block.shape[1]):
                block[n, k] = min(block[n, k], max(block[n - 1, k], 0.0) + 1)
        for n in range(len(block) - 2, -1, -1):
            for k in range(block.shape[1]):
                block[n, k] = min(block[n, k], max(block[n + 1, k], 0.0) + 1)


def read_samples(gas: LitGas, detail: Detail, samples: ndarray, dimensions: Const) -> None:
    """Samples the gas in place. Each sample is four quads, of which the last is its place.

    The first three become the gas with the sun, the noise's gradient and height, and the light from
    all around. There are three loops, since the processor can overlap short ones.
    """
    fuse_arithmetic()
    deep, high, wide = gas.distances.shape
    last = vector(wide - 1.001, high - 1.001, max(deep - 1.001, 0.0), 0)
    coarse = gas.coarse.reshape(deep, high, wide, 16)
    for sample in samples:
        found = _blended(coarse, np.minimum(np.maximum(0.0, sample[3] * 0.5 - 0.25), last))
        sample[0] = sample[3] + shuffle(found, 0, 1, 2, 3)
        sample[1] = sample[3] + shuffle(found, 4, 5, 6, 7)
        sample[2] = shuffle(found, 12, 13, 14, 15)
    for sample in samples:
        first, second = [
            noise_at(gas.noise, sample[n] * TEXELS_A_CELL[dimensions] + detail.shifts[n])
            * detail.weights[n]
            for n in (0, 1)
        ]
        both = (first + second) * units()
        sample[0] = sample[3] + shuffle(both, 0, 1, 2, 3) * detail.wisps
        sample[1] = shuffle(both, 4, 5, 6, 7)
    for sample in samples:
        sample[0] = _spline(gas.cells, sample[0].copy(), dimensions)


@inlined
def _blended(table: ndarray, place: ndarray) -> ndarray:
    """The rows of a block, read linearly at a quad that is inside it."""
    fuse_arithmetic()
    whole, (_, high, wide, width) = truncated(place), table.shape
    shares, rows = place - np.float32(whole), table.reshape(len(table) * high * wide, width)
    first = (int(whole[2]) * high + whole[1]) * wide + whole[0]
    behind = high * wide * (len(table) > 1)
    a, b, c, d = [
        rows[n] + (rows[n + 1] - rows[n]) * shares[0]
        for n in (first, first + wide, first + behind, first + behind + wide)
    ]
    near, far = a + (b - a) * shares[1], c + (d - c) * shares[1]
    return near + (far - near) * shares[2]


@inlined
def _spline(cells: ndarray, place: ndarray, dimensions: Const) -> ndarray:
    """A quadratic B-spline, which shows no facets as a linear blend does."""
    fuse_arithmetic()
    deep, high, wide = cells.shape[:3]
    held = np.minimum(np.maximum(0.5, place), vector(wide - 1.501, high - 1.501, deep - 1.501, 0))
    whole = truncated(held + 0.5)
    away = held - np.float32(whole)
    weights = (
        (0.5 - away) * (0.5 - away) * 0.5,
        0.75 - away * away,
        (0.5 + away) * (0.5 + away) * 0.5,
    )
    flat, first = cells.reshape(-1), 4 * ((int(whole[1]) - 1) * wide + whole[0] - 1)
    if dimensions == 2:
        total = _rows(flat, first, 4 * wide, weights)
    else:
        first += 4 * (int(whole[2]) - 1) * high * wide
        layers = [_rows(flat, first + 4 * k * high * wide, 4 * wide, weights) for k in range(3)]
        total = np.sum([layer * weights[k][2] for k, layer in enumerate(layers)], axis=0)
    parts = [shuffle(total, *range(4 * k, 4 * k + 4)) * weights[k][0] for k in range(3)]
    return np.sum(parts, axis=0)


@inlined
def _rows(flat: ndarray, first: int, pitch: int, weights: tuple[ndarray, ...]) -> ndarray:
    """Four cells along x, blended along y."""
    fuse_arithmetic()
    rows = [load_vector(flat, first + k * pitch, 16) * weights[k][1] for k in range(3)]
    return np.sum(rows, axis=0)
