"""Bloom: the glow of bright light, as a sum of five ever wider blurs.

The blurs' grids are sized by the frame's shape and not by its pixels, so the glow is the same at
any resolution. A grid is (rows, columns, 4) float32, with both counts a multiple of 4.
"""

import math

import numpy as np

from motes.base.memory import aligned
from motes.base.threads import split
from motes.raster.native import (
    REAL,
    WHOLE,
    WORD,
    Arguments,
    Code,
    Layout,
    Pointer,
    Value,
    Variable,
    routine,
)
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

_PASS = Layout(
    source=[REAL],
    target=[REAL],
    firsts=[WORD],
    weights=[REAL],
    taps=WHOLE,
    count=WHOLE,
    source_pitch=WHOLE,
    target_pitch=WHOLE,
    kept=REAL,
    gain=REAL,
)


class _Grid:
    """Cells that are `spacing` pixels apart. The first one's middle is at the pixel `offset`."""

    def __init__(self, counts: tuple[int, ...], spacing: tuple[float, ...], offset: float = 0.5):
        self.counts, self.spacing = counts, spacing
        self.middles = [(np.arange(n) + offset) * s for n, s in zip(counts, spacing, strict=True)]
        shape = (*(n + -n % _BUNDLE for n in counts), 4)
        self.cells = aligned(math.prod(shape)).reshape(shape)


class Bloom:
    """Fill `means` with each block's light, `spread` it, and read `glow` at the blocks' corners."""

    def __init__(self, width: int, height: int) -> None:
        blocks = (-(-height // BLOCK), -(-width // BLOCK))
        means = _Grid(blocks, (BLOCK, BLOCK))
        glow = _Grid((blocks[0] + 1, blocks[1] + 1), (BLOCK, BLOCK), offset=0)
        self.means, self.glow = means.cells, glow.cells
        finest = max(height, width / _WIDEST_SHAPE) / _FINEST_ROWS
        self._passes: list[_Pass] = []
        levels = [means]
        for n in range(len(_SHARES)):
            cell = finest * 2**n
            counts = tuple(max(round(side / cell), 1) for side in (height, width))
            levels.append(_Grid(counts, (height / counts[0], width / counts[1])))
            blur = math.sqrt(max(cell**2 - _BLOCK_VARIANCE * BLOCK**2, 0)) if n == 0 else cell
            self._blur(levels[-2], levels[-1], blur, loses_light=True)
        for n in range(len(_SHARES) - 1, 0, -1):
            self._blur(levels[n + 1], levels[n], 0)
            gain = _SHARES[n] if n == len(_SHARES) - 1 else 1.0
            self._passes[-1].arguments.update({"kept": _SHARES[n - 1], "gain": gain})
        self._blur(levels[1], glow, 0)

    def spread(self, strength: float, threads: int) -> None:
        self._passes[-1].arguments["gain"] = strength
        for one in self._passes:
            one.run(threads)

    def _blur(self, source: _Grid, target: _Grid, blur: float, loses_light: bool = False) -> None:
        """Adds two passes. The one along the rows is slower, so it goes where they are fewer."""
        rows, columns = (target, source) if target.counts < source.counts else (source, target)
        between = _Grid((rows.counts[0], columns.counts[1]), source.spacing)
        axes = (0, 1) if rows is target else (1, 0)
        for axis, given, made in zip(axes, (source, between), (between, target), strict=True):
            places = (target.middles[axis] - source.middles[axis][0]) / source.spacing[axis]
            sigma = max(blur / source.spacing[axis], _SMOOTHING)
            taps = _gaussians(places, sigma, source.counts[axis], loses_light)
            self._passes.append(_Pass(given.cells, made.cells, axis, *taps))


class _Pass:
    """Blends cells along one axis."""

    def __init__(
        self,
        source: np.ndarray,
        target: np.ndarray,
        axis: int,
        firsts: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        count, taps = weights.shape
        self._resampler = _resampler(axis)
        self._lines = len(target) // _BUNDLE if axis else count
        self._ns_each = target.size // self._lines * taps * _NS_PER_TAP[axis]
        self.arguments = Arguments(
            _PASS,
            source=source,
            target=target,
            source_pitch=source[0].size,
            target_pitch=target[0].size,
            firsts=firsts,
            weights=weights,
            count=count,
            taps=taps,
            kept=0.0,
            gain=1.0,
        )

    def run(self, threads: int) -> None:
        split(self._run, 0, self._lines, threads, self._ns_each)

    def _run(self, start: int, stop: int) -> None:
        self._resampler.run(self.arguments.address, start, stop, 0)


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


@routine
def _resampler(code: Code, axis: int) -> None:
    """Makes rows of the target, or bundles of rows, adding to `kept` times what is there."""
    address, start, stop, _ = code.parameters
    given = _PASS.read(address)

    def blend(
        place: Value, source: Pointer, step: Value | int, targets: list[Pointer], lanes: int
    ) -> None:
        totals = [Variable(code.constant(np.full(lanes, _FAINTEST))) for _ in targets]
        with code.loop(0, given.taps) as tap:
            weight, cell = (
                given.weights[place * given.taps + tap],
                source + (given.firsts[place] + tap) * step,
            )
            for n, total in enumerate(totals):
                total.set(total.get() + cell.vector(given.source_pitch * n, lanes) * weight)
        for target, total in zip(targets, totals, strict=True):
            old = (target.vector(0, lanes) * given.kept).unless(given.kept.equals(0), 0.0)
            target[0] = old + total.get() * given.gain

    if axis == 0:
        with code.loop(start, stop) as row, code.loop(0, given.target_pitch, 4 * _BUNDLE) as part:
            target = given.target + (row * given.target_pitch + part)
            blend(row, given.source + part, given.source_pitch, [target], 4 * _BUNDLE)
        return
    with (
        code.loop(start * _BUNDLE, stop * _BUNDLE, _BUNDLE) as row,
        code.loop(0, given.count) as column,
    ):
        targets = [
            given.target + ((row + n) * given.target_pitch + column * 4) for n in range(_BUNDLE)
        ]
        blend(column, given.source + row * given.source_pitch, 4, targets, 4)
