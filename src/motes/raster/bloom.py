"""Bloom: the glow of bright light, as a sum of five ever wider blurs.

The blurs' grids are sized by the frame's shape and not by its pixels, so the glow is the same at
any resolution. A grid is (rows, columns, 4) float32, with both counts a multiple of 4.
"""

import math

import numpy as np

from motes.raster.native import (
    REAL,
    WHOLE,
    WORD,
    Arguments,
    Code,
    Layout,
    Variable,
    aligned,
    routine,
)
from motes.raster.tiles import BLOCK

_FINEST_ROWS = 128
_SHARES = (0.28, 0.24, 0.2, 0.16, 0.12)
"""Of the glow, in each blur from the narrowest to the widest."""
_WIDEST_SHAPE = 4
"""A frame that is wider than this many heights blooms as though it were not."""
_SMOOTHING = 0.6
"""The least blur, in cells, that hides a grid."""
_BLOCK_VARIANCE = 0.25
"""The blur, in blocks squared, that comes of taking blocks' means and blending their corners."""

_PASS = Layout(
    source=[REAL],
    target=[REAL],
    firsts=[WORD],
    weights=[REAL],
    taps=WHOLE,
    count=WHOLE,
    breadth=WHOLE,
    source_along=WHOLE,
    source_aside=WHOLE,
    target_along=WHOLE,
    target_aside=WHOLE,
    kept=REAL,
    gain=REAL,
)


class _Grid:
    """Cells that are `spacing` pixels apart. The first one's middle is at the pixel `offset`."""

    def __init__(self, counts: tuple[int, ...], spacing: tuple[float, ...], offset: float = 0.5):
        self.counts, self.spacing = counts, spacing
        self.middles = [(np.arange(n) + offset) * s for n, s in zip(counts, spacing, strict=True)]
        shape = (*(n + -n % 4 for n in counts), 4)
        self.cells = aligned(math.prod(shape)).reshape(shape)


class Bloom:
    """Fill `means` with each block's light, `spread` it, and read `glow` at the blocks' corners."""

    def __init__(self, width: int, height: int) -> None:
        blocks = (-(-height // BLOCK), -(-width // BLOCK))
        means = _Grid(blocks, (BLOCK, BLOCK))
        glow = _Grid((blocks[0] + 1, blocks[1] + 1), (BLOCK, BLOCK), offset=0)
        self.means, self.glow = means.cells, glow.cells
        finest = max(height, width / _WIDEST_SHAPE) / _FINEST_ROWS
        self._passes: list[Arguments] = []
        levels = [means]
        for n in range(len(_SHARES)):
            cell = finest * 2**n
            counts = tuple(max(round(side / cell), 1) for side in (height, width))
            levels.append(_Grid(counts, (height / counts[0], width / counts[1])))
            blur = math.sqrt(max(cell**2 - _BLOCK_VARIANCE * BLOCK**2, 0)) if n == 0 else cell
            self._blur(levels[-2], levels[-1], blur, loses_light=True)
        for n in range(len(_SHARES) - 1, 0, -1):
            gain = _SHARES[n] if n == len(_SHARES) - 1 else 1.0
            self._blur(levels[n + 1], levels[n], 0)
            self._passes[-1].update({"kept": _SHARES[n - 1], "gain": gain})
        self._blur(levels[1], glow, 0)

    def spread(self, strength: float) -> None:
        self._passes[-1].update({"gain": strength})
        run = _resampler().run
        for arguments in self._passes:
            run(arguments.address, 0, 0, 0)

    def _blur(self, source: _Grid, target: _Grid, blur: float, loses_light: bool = False) -> None:
        """Adds the passes that go down the rows and then along them."""
        between = _Grid((target.counts[0], source.counts[1]), source.spacing)
        for axis, (given, made) in enumerate(((source, between), (between, target))):
            places = (target.middles[axis] - source.middles[axis][0]) / source.spacing[axis]
            sigma = max(blur / source.spacing[axis], _SMOOTHING)
            firsts, weights = _gaussians(places, sigma, source.counts[axis], loses_light)
            strides = [np.array(grid.cells.strides) // 4 for grid in (given, made)]
            self._passes.append(
                Arguments(
                    _PASS,
                    source=given.cells,
                    target=made.cells,
                    firsts=firsts,
                    weights=weights,
                    taps=weights.shape[1],
                    count=len(places),
                    breadth=made.cells.shape[1 - axis],
                    source_along=int(strides[0][axis]),
                    source_aside=int(strides[0][1 - axis]),
                    target_along=int(strides[1][axis]),
                    target_aside=int(strides[1][1 - axis]),
                    kept=0.0,
                    gain=1.0,
                )
            )


def _gaussians(
    places: np.ndarray, sigma: float, count: int, loses_light: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each place among `count` cells, the first cell to read and the weights from there on."""
    taps = min(math.ceil(6 * sigma), count)
    firsts = np.clip(np.round(places - (taps - 1) / 2), 0, count - taps)
    weights = np.exp(-0.5 * ((firsts[:, None] + np.arange(taps) - places[:, None]) / sigma) ** 2)
    # Lowered to end at zero, so that no edge shows around very bright light.
    weights = np.maximum(weights - math.exp(-4.5), 1e-9)
    totals = weights.sum(1, keepdims=True)
    if loses_light:
        totals = np.maximum(totals, 0.95 * sigma * math.sqrt(math.tau))
    return firsts.astype(np.uint32), (weights / totals).astype(np.float32)


@routine
def _resampler(code: Code) -> None:
    """Blends cells along one axis, four lines at a time, into `kept` times the target."""
    given = _PASS.read(code.parameters[0])
    with code.loop(0, given.breadth, 4) as line, code.loop(0, given.count) as place:
        source = given.source + (
            line * given.source_aside + given.firsts[place] * given.source_along
        )
        target = given.target + (line * given.target_aside + place * given.target_along)
        totals = [Variable(code.constant(np.zeros(4))) for _ in range(4)]
        with code.loop(0, given.taps) as tap:
            weight = given.weights[place * given.taps + tap]
            for n, total in enumerate(totals):
                cell = source.vector(tap * given.source_along + given.source_aside * n, 4)
                total.set(total.get() + cell * weight)
        for n, total in enumerate(totals):
            cell = target + given.target_aside * n
            old = (cell.vector(0, 4) * given.kept).unless(given.kept.equals(0), 0.0)
            cell[0] = old + total.get() * given.gain
