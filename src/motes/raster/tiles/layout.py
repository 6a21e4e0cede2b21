"""The layout of a tile: the piece of the frame that one thread paints while it stays in cache.

A tile is made of blocks of 4 x 4 pixels, each channel of which is one vector. Large, smooth splats
are not shaded at every pixel, but only at the blocks' corners. They gather in a coarse layer,
which is spread over the blocks when a finer splat has to go on top.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from motes.backend.ir import F32, I32, I64
from motes.backend.tracing import Traced, TracedArray, Tracer, select

BLOCK = 4
LANES = BLOCK * BLOCK
BLOCKS_ACROSS, BLOCKS_DOWN = LANES - 1, 8
"""So that a row of corners is one vector."""
BLOCKS = BLOCKS_ACROSS * BLOCKS_DOWN
TILE_WIDTH, TILE_HEIGHT = BLOCK * BLOCKS_ACROSS, BLOCK * BLOCKS_DOWN

LANE_Y, LANE_X = np.divmod(np.arange(LANES), BLOCK) + np.array(0.5)
"""The middles of a block's pixels."""
_CORNER_WEIGHTS = [
    (LANE_X / BLOCK if right else 1 - LANE_X / BLOCK)
    * (LANE_Y / BLOCK if below else 1 - LANE_Y / BLOCK)
    for below in (0, 1)
    for right in (0, 1)
]

RED, GREEN, BLUE, ALPHA, COVERING = range(5)
"""The channels, premultiplied. COVERING sums the light of the splats that are not additive."""
FILTER = 3
"""If a look multiplies, so many channels follow: an alpha for each of red, green and blue."""
_MAX_CHANNELS = COVERING + 1 + FILTER
DEPTH_PLANES = ("depth", "cover", "behind")

_STATE = 16
_COARSE = _STATE + _MAX_CHANNELS * (BLOCKS_DOWN + 1) * LANES
_DEPTHS = _COARSE + len(DEPTH_PLANES) * BLOCKS * LANES


def has_filter(channels: int) -> bool:
    return channels > COVERING + 1


def has_covering(channels: int) -> bool:
    return channels - FILTER * has_filter(channels) > COVERING


class TileFormat(NamedTuple):
    """What a frame's tiles hold: so many channels, and perhaps the depth of solids."""

    channels: int
    has_depth: bool


class Tile:
    """A thread's tile, for the code being written. It is the block of the entry points that paint.

    Between one tile of the frame and the next, its channels are all zero.
    """

    def __init__(self, memory: TracedArray, channels: int) -> None:
        self.memory = floats = memory.view(F32)
        self.channels = channels
        self.batch, self.film = floats.view(I64) + 4, floats.view(I64) + 5
        """The addresses of the arguments of the batch that is being painted, and of the film."""
        self.origin = floats.view(I32)
        """The column and row in the frame of its first block."""
        self.coarse_bounds = floats.view(I32) + 2
        """The blocks under the coarse layer's splats: left, top, and one past right and bottom."""
        self.nearest = floats + 6
        """The least depth of any solid in it."""
        self.blocks = floats + _DEPTHS

    @classmethod
    def on_the_stack(cls, t: Tracer, channels: int) -> "Tile":
        """A clear tile, whose vectors are aligned."""
        tile = cls(t.alloca(F32.vector(LANES), _DEPTHS // LANES + channels * BLOCKS), channels)
        for first, count in ((tile.memory, _COARSE), (tile.blocks, channels * BLOCKS * LANES)):
            with t.range(0, count, LANES) as n:
                clear_vectors(first + n, 1)
        return tile

    def block(
        self, column: Traced | int, row: Traced, blocks: TracedArray | None = None
    ) -> TracedArray:
        """One of its own blocks, or of a copy of them."""
        return (blocks or self.blocks) + (row * BLOCKS_ACROSS + column) * (self.channels * LANES)

    def corners(self, row: Traced) -> TracedArray:
        """A row of the coarse layer."""
        return self.memory + _STATE + row * (self.channels * LANES)

    def depths(self, column: Traced, row: Traced) -> TracedArray:
        return self.memory + _COARSE + (row * BLOCKS_ACROSS + column) * (len(DEPTH_PLANES) * LANES)


def vectors(place: TracedArray, count: int) -> list[Traced]:
    return [place.load_vector(n * LANES, LANES) for n in range(count)]


def store_vectors(place: TracedArray, values: Sequence[Traced]) -> None:
    for n, value in enumerate(values):
        place[n * LANES] = value


def clear_vectors(place: TracedArray, count: int) -> None:
    store_vectors(place, [place.tracer.f32(np.zeros(LANES))] * count)


def between_corners(corner: TracedArray, right: Traced | int, below: Traced | int) -> Traced:
    """A block's pixels, blended from the numbers at its four corners."""
    offsets = (0, right, below, below + right)
    terms = [
        corner.tracer.f32(weights) * corner[offset]
        for weights, offset in zip(_CORNER_WEIGHTS, offsets, strict=True)
    ]
    return sum(terms[1:], terms[0])


class Patch:
    """A block's pixels in the frame's row-by-row arrays, whose edge may cut the block short."""

    def __init__(self, t: Tracer, x: Traced, y: Traced, width: Traced, height: Traced) -> None:
        self._tracer, self._x, self._y = t, x, y
        self._columns, self._rows = (width - x).min(BLOCK), (height - y).min(BLOCK)
        self._is_whole = (self._columns + self._rows).equals(2 * BLOCK)

    def prefetch(self, plane: TracedArray, pitch: Traced) -> None:
        """Fetches one of its rows. Four blocks share a cache line, and each takes another row."""
        self._prefetch(plane + (self._y * pitch + self._x), pitch)

    def _prefetch(self, first: TracedArray, pitch: Traced) -> None:
        (first + (self._x // BLOCK & (BLOCK - 1)) * pitch).prefetch()

    def _look_ahead(self, first: TracedArray, pitch: Traced) -> None:
        """Fetches a line of the next tile, whose rows are too many for the processor to predict."""
        self._prefetch(first + TILE_WIDTH, pitch)

    def read(self, plane: TracedArray, pitch: Traced) -> Traced:
        """Beyond the frame's edge, the lanes repeat the last pixel."""
        t, first = self._tracer, plane + (self._y * pitch + self._x)
        spare = t.alloca(plane.element, LANES)
        self._look_ahead(first, pitch)
        with t.if_then(~self._is_whole), t.range(0, LANES) as lane:
            row = (lane // BLOCK).min(self._rows - 1)
            spare[lane] = first[row * pitch + (lane & (BLOCK - 1)).min(self._columns - 1)]
        source = select(self._is_whole, first.address, spare.address).as_array(plane.element)
        step = select(~self._is_whole, BLOCK, pitch)
        a, b, c, d = (source.load_vector(step * n, BLOCK) for n in range(BLOCK))
        half = range(LANES // 2)
        return a.shuffle(half, b).shuffle(range(LANES), c.shuffle(half, d))

    def write(self, plane: TracedArray, pitch: Traced, pixels: Traced) -> None:
        t, first = self._tracer, plane + (self._y * pitch + self._x)
        self._look_ahead(first, pitch)
        with t.builder.if_else(self._is_whole) as (whole, cut):
            with whole:
                for n in range(BLOCK):
                    first[pitch * n] = pixels.shuffle(range(n * BLOCK, (n + 1) * BLOCK))
            with cut:
                spare = t.alloca(plane.element, LANES)
                spare[0] = pixels
                with t.range(0, self._rows) as row, t.range(0, self._columns) as column:
                    first[row * pitch + column] = spare[row * BLOCK + column]


class TileBlock(NamedTuple):
    """One block of a tile: its column and row there, and its patch of the frame."""

    column: Traced
    row: Traced
    patch: Patch

    @classmethod
    def of(
        cls, tile: Tile, column: Traced, row: Traced, width: Traced, height: Traced
    ) -> "TileBlock":
        x, y = (tile.origin[0] + column) * BLOCK, (tile.origin[1] + row) * BLOCK
        return cls(column, row, Patch(row.tracer, x, y, width, height))


@contextmanager
def blocks_in(t: Tracer, tile: Tile, width: Traced, height: Traced) -> Iterator[TileBlock]:
    """Loops over those of a tile's blocks that are within the frame."""
    columns = ((width + (BLOCK - 1)) // BLOCK - tile.origin[0]).min(BLOCKS_ACROSS)
    rows = ((height + (BLOCK - 1)) // BLOCK - tile.origin[1]).min(BLOCKS_DOWN)
    with t.range(0, rows) as row, t.range(0, columns) as column:
        yield TileBlock.of(tile, column, row, width, height)
