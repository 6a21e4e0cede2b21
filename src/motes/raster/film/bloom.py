"""Bloom: the glow of bright light, as a sum of five ever wider blurs.

The blurs' grids are sized by the frame's shape and not by its pixels, so the glow is the same at
any resolution. A grid is (rows, columns, 4) float32, with both counts a multiple of 4.
"""

import math
from functools import cache, lru_cache, partial
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, address_of, struct
from motes.backend.functions.entries import Const, code_of, inlined
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.base.memory import aligned
from motes.base.threads import split
from motes.raster.intrinsics import fuse_arithmetic, keep_loops_rolled, splat
from motes.raster.tiles.layout import BLOCK

_FINEST_ROWS = 128
_SHARES = (0.28, 0.24, 0.2, 0.16, 0.12)
"""Of the glow, in each blur from the narrowest to the widest."""
_WIDEST_SHAPE = 4
"""A frame that is wider than this many heights blooms as though it were not."""
_SMOOTHING = 0.6
"""The least blur, in cells, that hides a grid."""
_BLOCK_VARIANCE = 0.25
"""The blur, in blocks squared, that comes of taking blocks' means and blending their corners."""
_BUNDLE = 4
"""Cells are blended so many at a time."""
_NS_PER_TAP = (0.05, 0.2)
_FAINTEST = 1e-20
"""Every cell has this much, so that no number gets small enough to slow the processor."""


class BloomGrid:
    """One level of the pyramid: so many rows and columns of cells, `spacing` pixels apart.

    The first cell's middle is `offset` cells from the frame's corner.
    """

    def __init__(self, counts: tuple[int, int], spacing: tuple[float, ...], offset: float = 0.5):
        self.counts, self.spacing = counts, spacing
        self.middles = [(np.arange(n) + offset) * s for n, s in zip(counts, spacing, strict=True)]


class BloomFilter(NamedTuple):
    """A resampling filter along one axis: `target = target * retained + filtered * gain`."""

    source: BloomGrid
    target: BloomGrid
    axis: int
    firsts: np.ndarray
    """For each cell along the axis of the target, the first cell of the source to read."""
    weights: np.ndarray
    retained: float = 0.0
    gain: float = 1.0


@lru_cache(maxsize=8)
def bloom_filters(width: int, height: int) -> list[BloomFilter]:
    """A pyramid of Gaussian blurs, filtered down and then summed on the way back up.

    The first reads each block's mean light, and the last gives the glow at the blocks' corners.
    """
    blocks = (-(-height // BLOCK), -(-width // BLOCK))
    finest = max(height, width / _WIDEST_SHAPE) / _FINEST_ROWS
    levels, filters = [BloomGrid(blocks, (BLOCK, BLOCK))], []
    for n in range(len(_SHARES)):
        cell = finest * 2**n
        rows, columns = (max(round(side / cell), 1) for side in (height, width))
        levels.append(BloomGrid((rows, columns), (height / rows, width / columns)))
        blur = math.sqrt(max(cell**2 - _BLOCK_VARIANCE * BLOCK**2, 0)) if n == 0 else cell
        filters += _filters_between(levels[-2], levels[-1], blur, loses_light=True)
    for n in range(len(_SHARES) - 1, 0, -1):
        first, second = _filters_between(levels[n + 1], levels[n], 0)
        gain = _SHARES[n] if n == len(_SHARES) - 1 else 1.0
        filters += first, second._replace(retained=_SHARES[n - 1], gain=gain)
    glow = BloomGrid((blocks[0] + 1, blocks[1] + 1), (BLOCK, BLOCK), offset=0)
    return filters + _filters_between(levels[1], glow, 0)


def _filters_between(
    source: BloomGrid, target: BloomGrid, blur: float, loses_light: bool = False
) -> list[BloomFilter]:
    """One for each axis. The one along the rows is slower, so it goes where they are fewer."""
    rows, columns = (target, source) if target.counts < source.counts else (source, target)
    between, filters = BloomGrid((rows.counts[0], columns.counts[1]), source.spacing), []
    axes = (0, 1) if rows is target else (1, 0)
    for axis, given, made in zip(axes, (source, between), (between, target), strict=True):
        places = (target.middles[axis] - source.middles[axis][0]) / source.spacing[axis]
        sigma = max(blur / source.spacing[axis], _SMOOTHING)
        taps = _gaussians(places, sigma, source.counts[axis], loses_light)
        filters.append(BloomFilter(given, made, axis, *taps))
    return filters


class Bloom:
    """The pyramid on the CPU. Fill `means`, call `blur`, and read `glow`."""

    def __init__(self, width: int, height: int) -> None:
        filters, cells = bloom_filters(width, height), cache(_cells_of)
        self.means, self.glow = cells(filters[0].source), cells(filters[-1].target)
        self._passes = [_FilterPass(x, cells(x.source), cells(x.target)) for x in filters]

    def blur(self, strength: float, threads: int) -> None:
        self._passes[-1].gain = strength
        for one in self._passes:
            one.run(threads)


def _cells_of(grid: BloomGrid) -> np.ndarray:
    shape = (*(n + -n % _BUNDLE for n in grid.counts), 4)
    return aligned(math.prod(shape)).reshape(shape)


@struct
class _FilterPass(Struct):
    """A `BloomFilter` with its grids' cells."""

    source: Annotated[np.ndarray, np.float32, (-1, -1)]
    target: Annotated[np.ndarray, np.float32, (-1, -1)]
    firsts: Annotated[np.ndarray, np.uint32]
    weights: Annotated[np.ndarray, np.float32, (-1, -1)]
    retained: float = 0.0
    gain: float = 1.0

    def __init__(self, given: BloomFilter, source: np.ndarray, target: np.ndarray) -> None:
        _, _, axis, firsts, weights, retained, gain = given
        super().__init__(firsts=firsts, weights=weights, retained=retained, gain=gain)
        self.source, self.target = (cells.reshape(len(cells), -1) for cells in (source, target))
        count, taps = weights.shape
        entry = code_of(_filter_across if axis else _filter_down).load()
        self._filter = partial(entry, address_of(self))
        self._lines = len(target) // _BUNDLE if axis else count
        self._ns_each = target.size // self._lines * taps * _NS_PER_TAP[axis]

    def scales(self) -> tuple[np.float32, np.float32]:
        return np.float32(self.retained), np.float32(self.gain)

    def run(self, threads: int) -> None:
        split(self._filter, 0, self._lines, threads, self._ns_each)


def _gaussians(
    places: np.ndarray, sigma: float, count: int, loses_light: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each place among `count` cells, the first cell to read and the weights from there on."""
    taps = min(math.ceil(6 * sigma), count)
    if not loses_light:
        # In a small frame a coarse cell's middle may lie so far out that nothing would reach it.
        places = np.clip(places, -sigma, count - 1 + sigma)
    firsts = np.clip(np.round(places - (taps - 1) / 2), 0, count - taps)
    weights = np.exp(-0.5 * ((firsts[:, None] + np.arange(taps) - places[:, None]) / sigma) ** 2)
    # Lowered to end at zero, so that no edge shows around very bright light.
    weights = np.maximum(weights - math.exp(-4.5), 0)
    totals = weights.sum(1, keepdims=True)
    if loses_light:
        totals = np.maximum(totals, 0.95 * sigma * math.sqrt(math.tau))
    return firsts.astype(np.uint32), (weights / totals).astype(np.float32)


def _filter_down(given: _FilterPass, start: int, stop: int) -> None:
    """Makes a range of the target's rows, a bundle of cells at a time."""
    fuse_arithmetic()
    keep_loops_rolled()
    source, target, scales = given.source, given.target, given.scales()
    for row in range(start, stop):
        first, weights = given.firsts[row], given.weights[row]
        for x in range(0, target.shape[1], 4 * _BUNDLE):
            total = splat(_FAINTEST, 4 * _BUNDLE)
            for tap in range(len(weights)):
                total += load_vector(source[first + tap], x, 4 * _BUNDLE) * weights[tap]
            _store(target[row], x, total, scales, 4 * _BUNDLE)


def _filter_across(given: _FilterPass, start: int, stop: int) -> None:
    """Makes a range of bundles of the target's rows, a cell of each row at a time."""
    fuse_arithmetic()
    keep_loops_rolled()
    firsts, filters, target, scales = given.firsts, given.weights, given.target, given.scales()
    for top in range(start * _BUNDLE, stop * _BUNDLE, _BUNDLE):
        rows = [given.source[top + n] for n in range(_BUNDLE)]
        for column in range(len(filters)):
            first, weights = firsts[column], filters[column]
            totals = [splat(_FAINTEST, 4) for _ in rows]
            for tap in range(len(weights)):
                cells = [load_vector(row, 4 * (first + tap), 4) for row in rows]
                totals = [totals[n] + cells[n] * weights[tap] for n in range(_BUNDLE)]
            for down, total in enumerate(totals):
                _store(target[top + down], 4 * column, total, scales, 4)


@inlined
def _store(
    row: np.ndarray, x: int, filtered: np.ndarray, scales: tuple[np.float32, ...], lanes: Const
) -> None:
    fuse_arithmetic()
    retained, gain = scales
    old = np.where(retained == 0, 0.0, load_vector(row, x, lanes) * retained)
    store_vector(row, x, old + filtered * gain)
