"""The layout of a tile: the piece of the frame that one thread paints while it stays in cache.

A tile is made of blocks of 4 x 4 pixels, each channel of which is one vector. Large, smooth marks
are not shaded at every pixel, but only at the blocks' corners. They gather in a coarse layer,
which is spread over the blocks when a finer mark has to go on top.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from motes.raster.native import REAL, WHOLE, WORD, Code, Layout, Pointer, Value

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
"""The channels, premultiplied. COVERING sums the light of the marks that are not additive."""
_MAX_CHANNELS = 5
DEPTH_PLANES = ("depth", "cover", "behind")

_STATE = 16
_COARSE = _STATE + _MAX_CHANNELS * (BLOCKS_DOWN + 1) * LANES
_DEPTHS = _COARSE + len(DEPTH_PLANES) * BLOCKS * LANES
TILE_FLOATS = _DEPTHS + _MAX_CHANNELS * BLOCKS * LANES

FRAME = Layout(
    width=WHOLE,
    height=WHOLE,
    across=WHOLE,
    starts=[WHOLE],
    entries=[WORD],
    batches=[WHOLE],
    spread=WHOLE,
    finish=WHOLE,
    film=WHOLE,
    **{name: [REAL] for name in DEPTH_PLANES},
)


class TileFormat(NamedTuple):
    """What a frame's tiles hold: the first so many channels, and perhaps the depth of solids."""

    channels: int
    has_depth: bool


class Tile:
    """A thread's tile, for the code being written. Between tiles, its channels are all zero."""

    def __init__(self, address: Value, channels: int) -> None:
        self.address, self.channels = address, channels
        self._floats = floats = address.pointing_at(REAL)
        self.origin = floats.of(WORD)
        """The column and row in the frame of its first block."""
        self.gathered = floats.of(WORD) + 2
        """The blocks under the coarse layer's marks: left, top, and one past right and bottom."""
        self.nearest = floats + 6
        """The least depth of any solid in it."""
        self.blocks = floats + _DEPTHS

    def block(self, column: Value | int, row: Value, blocks: Pointer | None = None) -> Pointer:
        """One of its own blocks, or of a copy of them."""
        return (blocks or self.blocks) + (row * BLOCKS_ACROSS + column) * (self.channels * LANES)

    def corners(self, row: Value) -> Pointer:
        """A row of the coarse layer."""
        return self._floats + _STATE + row * (self.channels * LANES)

    def depths(self, column: Value, row: Value) -> Pointer:
        return self._floats + _COARSE + (row * BLOCKS_ACROSS + column) * (len(DEPTH_PLANES) * LANES)


def vectors(place: Pointer, count: int) -> list[Value]:
    return [place.vector(n * LANES, LANES) for n in range(count)]


def store_vectors(place: Pointer, values: Sequence[Value]) -> None:
    for n, value in enumerate(values):
        place[n * LANES] = value


def clear_vectors(place: Pointer, count: int) -> None:
    store_vectors(place, [place.code.constant(np.zeros(LANES))] * count)


def between_corners(corner: Pointer, right: Value | int, below: Value | int) -> Value:
    """A block's pixels, blended from the numbers at its four corners."""
    offsets = (0, right, below, below + right)
    terms = [
        corner.code.constant(weights) * corner[offset]
        for weights, offset in zip(_CORNER_WEIGHTS, offsets, strict=True)
    ]
    return sum(terms[1:], terms[0])


class Patch:
    """Where a block lies in the frame's row-by-row arrays, whose edge may cut it short."""

    def __init__(self, code: Code, x: Value, y: Value, width: Value, height: Value) -> None:
        self._code, self._x, self._y = code, x, y
        self._columns, self._rows = (width - x).at_most(BLOCK), (height - y).at_most(BLOCK)
        self._is_whole = (self._columns + self._rows).equals(2 * BLOCK)

    def _look_ahead(self, first: Pointer, pitch: Value) -> None:
        """Fetches a line of the next tile, whose rows are too many for the processor to foresee."""
        (first + ((self._x // BLOCK & (BLOCK - 1)) * pitch + TILE_WIDTH)).prefetch()

    def read(self, plane: Pointer, pitch: Value) -> Value:
        """Beyond the frame's edge, the lanes repeat the last pixel."""
        code, first = self._code, plane + (self._y * pitch + self._x)
        spare = code.scratch(plane.kind, LANES)
        self._look_ahead(first, pitch)
        with code.when(~self._is_whole), code.loop(0, LANES) as lane:
            row = (lane // BLOCK).at_most(self._rows - 1)
            spare[lane] = first[row * pitch + (lane & (BLOCK - 1)).at_most(self._columns - 1)]
        source = spare.address.unless(self._is_whole, first.address).pointing_at(plane.kind)
        step = pitch.unless(~self._is_whole, BLOCK)
        a, b, c, d = (source.vector(step * n, BLOCK) for n in range(BLOCK))
        half = range(LANES // 2)
        return a.pick(half, b).pick(range(LANES), c.pick(half, d))

    def write(self, plane: Pointer, pitch: Value, pixels: Value) -> None:
        code, first = self._code, plane + (self._y * pitch + self._x)
        self._look_ahead(first, pitch)
        with code.either(self._is_whole) as (whole, cut):
            with whole:
                for n in range(BLOCK):
                    first[pitch * n] = pixels.pick(range(n * BLOCK, (n + 1) * BLOCK))
            with cut:
                spare = code.scratch(plane.kind, LANES)
                spare[0] = pixels
                with code.loop(0, self._rows) as row, code.loop(0, self._columns) as column:
                    first[row * pitch + column] = spare[row * BLOCK + column]


class Place(NamedTuple):
    """A block's column and row in its tile, and where it lies in the frame."""

    column: Value
    row: Value
    patch: Patch

    @classmethod
    def of(cls, tile: Tile, column: Value, row: Value, width: Value, height: Value) -> "Place":
        x, y = (tile.origin[0] + column) * BLOCK, (tile.origin[1] + row) * BLOCK
        return cls(column, row, Patch(row.code, x, y, width, height))


@contextmanager
def blocks_in(code: Code, tile: Tile, width: Value, height: Value) -> Iterator[Place]:
    """Loops over those of a tile's blocks that are within the frame."""
    columns = ((width + (BLOCK - 1)) // BLOCK - tile.origin[0]).at_most(BLOCKS_ACROSS)
    rows = ((height + (BLOCK - 1)) // BLOCK - tile.origin[1]).at_most(BLOCKS_DOWN)
    with code.loop(0, rows) as row, code.loop(0, columns) as column:
        yield Place.of(tile, column, row, width, height)
