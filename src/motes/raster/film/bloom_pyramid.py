"""Bloom: the glow of bright light, as a sum of five ever wider blurs.

The blurs' grids are sized by the frame's shape and not by its pixels, so the glow is the same at
any resolution. These are their sizes and the filters between them, for both renderers.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Buffer, Resumable, reserve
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
_RIM = math.exp(-4.5)
"""A Gaussian at three sigmas."""


@struct
class BloomGrid(Struct):
    """One level of the pyramid: so many rows and columns of cells, `spacing` pixels apart."""

    number: int
    counts: Annotated[np.ndarray, np.int64, (2,)]
    spacing: Annotated[np.ndarray, np.float64, (2,)]
    offset: float
    """The first cell's middle is so many cells from the frame's corner."""

    def __init__(self, number: int, offset: float = 0.5) -> None:
        counts, spacing = np.zeros(2, np.int64), np.full(2, float(BLOCK))
        super().__init__(number=number, counts=counts, spacing=spacing, offset=offset)


@struct
class BloomFilter(Struct):
    """A resampling filter along one axis, whose result times `gain` fills or `adds` to a grid."""

    source: BloomGrid
    target: BloomGrid
    gain: float = 1.0
    adds: bool = False
    axis: int = 0
    """0 runs down."""
    taps: int = 0
    start: int = 0
    """Where its part of the pyramid's table begins."""


@struct
class BloomPyramid(Struct):
    """A pyramid of Gaussian blurs, filtered down and then summed on the way back up.

    The first filter reads each block's mean light, and the last gives the glow at blocks' corners.
    """

    filters: Sequence[BloomFilter]
    """In pairs, one for each axis."""
    memory: Buffer
    length: int = 0

    def __init__(self) -> None:
        numbers, filters = count(), list[BloomFilter]()
        levels = [BloomGrid(next(numbers)) for _ in range(1 + len(_SHARES))]

        def resample(source: BloomGrid, target: BloomGrid, **fields: float) -> None:
            between = BloomGrid(next(numbers))
            filters.append(BloomFilter(source=source, target=between))
            filters.append(BloomFilter(source=between, target=target, **fields))  # type: ignore[arg-type]

        for n in range(len(_SHARES)):
            resample(levels[n], levels[n + 1])
        # Each level holds the sum from there on, over its own share.
        for n in range(len(_SHARES) - 1, 0, -1):
            resample(levels[n + 1], levels[n], gain=_SHARES[n] / _SHARES[n - 1], adds=True)
        resample(levels[1], BloomGrid(next(numbers), offset=0.0), gain=_SHARES[0])
        super().__init__(filters=filters, memory=Buffer())

    @property
    def table(self) -> np.ndarray:
        return self.memory.memory[: 4 * self.length].view(np.float32)

    def table_of(self, each: BloomFilter) -> np.ndarray:
        """For each cell along the target's axis: the source's first to read, and the weights."""
        cells, width = each.target.counts[each.axis], 1 + each.taps
        return self.table[each.start : each.start + cells * width].reshape(cells, width)

    def fit(self, width: float, height: float) -> Resumable[None]:
        """Makes it ready for frames of that size."""
        filters, cell = self.filters, max(height, width / _WIDEST_SHAPE) / _FINEST_ROWS
        blocks, glow, self.length = filters[0].source, filters[len(filters) - 1].target, 0
        for axis in range(2):
            blocks.counts[axis] = math.ceil((width if axis else height) / BLOCK)
            glow.counts[axis] = blocks.counts[axis] + 1
        for n in range(len(filters) // 2):
            source, target, blur = filters[2 * n].source, filters[2 * n + 1].target, 0.0
            if n < len(_SHARES):
                for axis in range(2):
                    side = width if axis else height
                    target.counts[axis] = max(round(side / cell), 1)
                    target.spacing[axis] = side / target.counts[axis]
                known = 0.0 if n else _BLOCK_VARIANCE * BLOCK * BLOCK
                blur, cell = math.sqrt(max(cell * cell - known, 0.0)), 2 * cell
            # The filter along the rows is slower, so it goes where they are fewer.
            first = int(target.counts[0] >= source.counts[0])
            between = filters[2 * n].target.counts
            between[first], between[1 - first] = target.counts[first], source.counts[1 - first]
            for k in range(2):
                each, axis = filters[2 * n + k], first ^ k
                sigma = max(blur / source.spacing[axis], _SMOOTHING)
                each.axis, each.start = axis, self.length
                each.taps = min(math.ceil(6 * sigma), source.counts[axis])
                self.length += target.counts[axis] * (1 + each.taps)
                yield from reserve(self.memory, 4 * self.length)
                _write_gaussians(self.table_of(each), source, target, axis, sigma, n < len(_SHARES))


def _write_gaussians(
    table: np.ndarray,
    source: BloomGrid,
    target: BloomGrid,
    axis: int,
    sigma: float,
    loses_light: bool,
) -> None:
    cells, taps = source.counts[axis], table.shape[1] - 1
    for n in range(len(table)):
        place = (n + target.offset) * target.spacing[axis] / source.spacing[axis] - source.offset
        if not loses_light:
            # In a small frame a coarse cell's middle may lie so far out that nothing reaches it.
            place = min(max(place, -sigma), cells - 1 + sigma)
        first, total = min(max(round(place - (taps - 1) / 2), 0), cells - taps), 0.0
        table[n, 0] = first
        for tap in range(taps):
            # Lowered to end at zero, so that no edge shows around very bright light.
            table[n, 1 + tap] = weight = max(_bell((first + tap - place) / sigma) - _RIM, 0.0)
            total += weight
        if loses_light:
            total = max(total, 0.95 * sigma * math.sqrt(math.tau))
        for tap in range(taps):
            table[n, 1 + tap] = table[n, 1 + tap] / total


def _bell(x: float) -> float:
    """exp(-x * x / 2) up to four sigmas, as a short series that is then squared eight times."""
    y = min(x * x, 16.0) * (-0.5 / 256)
    result = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
    for _ in range(8):
        result *= result
    return result
