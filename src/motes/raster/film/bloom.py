"""Bloom on the CPU: the filters of `bloom_pyramid`, as vector loops.

A grid's cells are (rows, columns, 4) float32, with both counts a multiple of 4.
"""

import math
from functools import lru_cache, partial
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, address_of, struct
from motes.backend.functions.entries import Const, code_of, inlined
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.backend.functions.requests import run
from motes.backend.functions.simd import splat
from motes.base.memory import aligned
from motes.base.threads import split
from motes.raster.film.bloom_pyramid import BloomFilter, BloomGrid, BloomPyramid
from motes.raster.intrinsics import fuse_arithmetic, keep_loops_rolled

_BUNDLE = 4
"""Cells are blended so many at a time."""
_NS_PER_TAP = (0.05, 0.2)
_FAINTEST = 1e-20
"""Every cell has this much, so that no number gets small enough to slow the processor."""


class Bloom:
    """The bloom pyramid on the CPU. Fill `means`, call `blur`, and read `glow`."""

    def __init__(self, width: int, height: int) -> None:
        filters, grids = _pyramid_of(width, height).filters, dict[int, np.ndarray]()

        def cells(grid: BloomGrid) -> np.ndarray:
            return grids.setdefault(grid.number, _cells_of(grid))

        self.means, self.glow = cells(filters[0].source), cells(filters[-1].target)
        self._passes = [
            _FilterPass(x, _pyramid_of(width, height).table_of(x), cells(x.source), cells(x.target))
            for x in filters
        ]
        self._last_gain = filters[-1].gain

    def blur(self, strength: float, threads: int) -> None:
        self._passes[-1].gain = strength * self._last_gain
        for one in self._passes:
            one.run(threads)


@lru_cache(maxsize=8)
def _pyramid_of(width: int, height: int) -> BloomPyramid:
    pyramid = BloomPyramid()
    run(code_of(BloomPyramid.fit), (pyramid, float(width), float(height)))
    return pyramid


def _cells_of(grid: BloomGrid) -> np.ndarray:
    shape = (*(n + -n % _BUNDLE for n in grid.counts.tolist()), 4)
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

    def __init__(
        self, given: BloomFilter, table: np.ndarray, source: np.ndarray, target: np.ndarray
    ) -> None:
        firsts, weights, axis = table[:, 0].astype(np.uint32), table[:, 1:].copy(), given.axis
        super().__init__(
            firsts=firsts, weights=weights, retained=float(given.adds), gain=given.gain
        )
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
