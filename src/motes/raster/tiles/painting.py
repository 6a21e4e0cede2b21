"""The loops that paint marks into tiles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from motes.raster.native import (
    HALF_WORD,
    REAL,
    WHOLE,
    WORD,
    Code,
    Layout,
    Pointer,
    Value,
    Variable,
    routine,
)
from motes.raster.tiles.binning import SPARE_ENTRIES
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    ALPHA,
    BLOCK,
    BLOCKS_ACROSS,
    BLOCKS_DOWN,
    DEPTH_PLANES,
    FRAME,
    LANE_X,
    LANE_Y,
    LANES,
    Tile,
    TileFormat,
    between_corners,
    blocks_in,
    clear_vectors,
    store_vectors,
    vectors,
)

HEADER = 2
"""A record starts with four half words: its first and last block across, and the same down."""
COARSE_BIT = 15
"""Set in the last of those, for a mark that is shaded only at the corners of blocks."""

BATCH = Layout(
    first=WHOLE,
    stop=WHOLE,
    painter=WHOLE,
    spread=WHOLE,
    records=[REAL],
    texels=[WORD],
    texel_count=WHOLE,
)


class Recipe(NamedTuple):
    """All that a painter's code depends on.

    `shader` gives the channels from "x", "y" and the record's `fields`. `band` and `fade` are the
    places of further fields, which the painter reads itself: the slanted strip that holds a long
    mark, and the depths over which it fades into solids.
    """

    shader: BlockShader
    fields: tuple[str, ...]
    band: tuple[int, ...]
    fade: tuple[int, ...]
    has_coarse: bool

    @property
    def record_size(self) -> int:
        return -(-(HEADER + len(self.fields + self.band + self.fade)) // 4) * 4


@routine
def tile_walker(code: Code, form: TileFormat, finishes_empty: bool) -> None:
    """Paints the tiles in a range, and hands each to the frame's `finish`."""
    address, start, stop, workspace = code.parameters
    frame, tile = FRAME.read(address), Tile(workspace, form.channels)
    with code.loop(start, stop) as number:
        first, last = frame.starts[number], frame.starts[number + 1]
        with nullcontext() if finishes_empty else code.when(first < last):
            row = number // frame.across
            tile.origin[0] = (number - row * frame.across) * BLOCKS_ACROSS
            tile.origin[1] = row * BLOCKS_DOWN
            if form.has_depth:
                with code.when(first < last):
                    _read_depths(code, tile, frame)
            _paint_entries(code, tile, frame, frame.entries + first, frame.entries + last)
            code.call(frame.finish, frame.film, workspace, number, last - first)


def _paint_entries(
    code: Code, tile: Tile, frame: SimpleNamespace, first: Pointer, stop: Pointer
) -> None:
    """Calls the painter of each run of marks that are of one batch."""
    entry, end = Variable(first.address), stop.address
    with code.repeat(lambda: entry.get() < end):
        mark, place = entry.get().pointing_at(WORD)[0], Variable(code.whole(0))
        with code.repeat(lambda: BATCH.read(frame.batches[place.get()]).stop <= mark):
            place.set(place.get() + 1)
        batch = frame.batches[place.get()]
        entry.set(code.call(BATCH.read(batch).painter, batch, tile.address, entry.get(), end))
    _settle(code, tile, frame.spread)


def _read_depths(code: Code, tile: Tile, frame: SimpleNamespace) -> None:
    nearest = Variable(code.constant(np.full(LANES, np.inf)))
    with blocks_in(code, tile, frame.width, frame.height) as (column, row, patch):
        planes = [patch.read(getattr(frame, name), frame.width) for name in DEPTH_PLANES]
        store_vectors(tile.depths(column, row), planes)
        nearest.set(nearest.get().at_most(planes[0]))
    tile.nearest[0] = nearest.get().fold(Value.at_most)


def _settle(code: Code, tile: Tile, spread: Value, fade: Pointer | None = None) -> None:
    with code.when(tile.gathered[2] > 0):
        code.call(spread, tile.address, fade or code.whole(0))


def _faded(paint: Sequence[Value], depths: Pointer, fade: Pointer, meets: Value) -> list[Value]:
    """Dims paint as it sinks into a solid. `fade` is its nearest depth and 1 / its thickness."""
    code = depths.code
    kept = [Variable(channel) for channel in paint]
    with code.when(meets):
        depth, cover, behind = vectors(depths, len(DEPTH_PLANES))
        front, back = (((z - fade[0]) * fade[1]).at_least(0).at_most(1) for z in (depth, behind))
        share = back + (front - back) * cover
        for channel in kept:
            channel.set(channel.get() * share)
    return [channel.get() for channel in kept]


def _blend(place: Pointer, paint: Sequence[Value]) -> None:
    """Lays paint over a block. Paint without alpha only adds."""
    under = vectors(place, len(paint))
    if len(paint) > ALPHA:
        through = 1 - paint[ALPHA]
        under = [channel * through for channel in under]
    store_vectors(place, [old + new for old, new in zip(under, paint, strict=True)])


@routine
def coarse_spreader(code: Code, form: TileFormat) -> None:
    """Lays the coarse layer over the blocks, faded if a mark's `fade` is given, and clears it."""
    workspace, fade, *_ = code.parameters
    tile = Tile(workspace, form.channels)
    left, top, right, bottom = (tile.gathered[n] for n in range(4))
    with code.loop(top, bottom) as row, code.loop(left, right) as column:
        corners, pitch = tile.corners(row) + column, form.channels * LANES
        paint = [between_corners(corners + n * LANES, 1, pitch) for n in range(form.channels)]
        if form.has_depth:
            paint = _faded(paint, tile.depths(column, row), fade.pointing_at(REAL), fade > 0)
        _blend(tile.block(column, row), paint)
    with code.loop(top, bottom + 1) as row:
        clear_vectors(tile.corners(row), form.channels)
    tile.gathered[2] = 0


@routine
def painter(code: Code, recipe: Recipe, form: TileFormat) -> Value:
    """Paints a tile's entries for as long as they are of one batch. Returns where it stopped."""
    address, workspace, start, end = code.parameters
    batch, tile = BATCH.read(address), Tile(workspace, form.channels)
    entry = Variable(start)

    def record(ahead: int) -> Pointer:
        mark = entry.get().pointing_at(WORD)[ahead]
        return batch.records + (mark - batch.first) * recipe.record_size

    def is_mine() -> Value:
        mark = entry.get().pointing_at(WORD)[0]
        return (entry.get() < end) & (mark >= batch.first) & (mark < batch.stop)

    with code.repeat(is_mine):
        coming = record(SPARE_ENTRIES - 1)
        for offset in range(0, recipe.record_size + LANES - 1, LANES):
            (coming + min(offset, recipe.record_size - 1)).prefetch()
        _MarkPainter(code, recipe, tile, batch, record(0)).paint()
        entry.set(entry.get() + 4)
    return entry.get()


class _MarkPainter:
    """The code that paints one mark's part of one tile."""

    def __init__(
        self, code: Code, recipe: Recipe, tile: Tile, batch: SimpleNamespace, record: Pointer
    ):
        self._code, self._recipe, self._tile, self._batch = code, recipe, tile, batch
        self._fields = record + HEADER
        self._inputs = {name: self._fields[n] for n, name in enumerate(recipe.fields)}
        left, right, top, bottom = (record.of(HALF_WORD)[n] for n in range(4))
        self._is_coarse = bottom >= 1 << COARSE_BIT
        if recipe.has_coarse:
            bottom = bottom & ((1 << COARSE_BIT) - 1)
        self._x, self._y = x, y = tile.origin[0], tile.origin[1]
        self._left, self._right = (left - x).at_least(0), (right + 1 - x).at_most(BLOCKS_ACROSS)
        self._top, self._bottom = (top - y).at_least(0), (bottom + 1 - y).at_most(BLOCKS_DOWN)
        self._band = [self._fields[n] for n in recipe.band]
        if recipe.fade:
            self._fade = code.scratch(REAL, 2)
            near, sharpness = (self._fields[n] for n in recipe.fade)
            self._fade[0], self._fade[1] = near, sharpness
            self._meets = (tile.nearest[0] - near) * sharpness < 1

    def paint(self) -> None:
        if not self._recipe.has_coarse:
            return self._finely()
        with self._code.either(self._is_coarse) as (coarse, fine):
            with coarse:
                self._coarsely()
            with fine:
                self._finely()

    def _shade(self, x: Value, y: Value) -> list[Value]:
        texels = self._batch.texels, self._batch.texel_count
        return self._recipe.shader.run(self._code, self._inputs | {"x": x, "y": y}, texels)

    def _finely(self) -> None:
        code, tile = self._code, self._tile
        _settle(code, tile, self._batch.spread)
        with code.loop(self._top, self._bottom) as row:
            top = ((self._y + row) * BLOCK).to(REAL)
            y = code.constant(LANE_Y) + top
            with self._span(top + BLOCK / 2) as (left, count):
                x = Variable(code.constant(LANE_X) + ((self._x + left) * BLOCK).to(REAL))
                with code.loop(0, count) as n:
                    paint = self._shade(x.get(), y)
                    if self._recipe.fade:
                        paint = _faded(paint, tile.depths(left + n, row), self._fade, self._meets)
                    _blend(tile.block(left + n, row), paint)
                    x.set(x.get() + BLOCK)

    @contextmanager
    def _span(self, y: Value) -> Iterator[tuple[Value, Value]]:
        """The first block of a row to paint, and how many. Rows that a band misses are skipped.

        Every row gets as many as the widest needs, because a loop of steady length is foreseen.
        """
        if not self._band:
            yield self._left, self._right - self._left
            return
        slope, edge, width = self._band
        blocks, first = width.to(WHOLE), slope * y + (edge - self._x.to(REAL))
        count = blocks.at_most(self._right - self._left)
        with self._code.when((first < BLOCKS_ACROSS) & (first + width > 0)):
            yield (
                first.at_least(0).to(WHOLE).at_least(self._left).at_most(self._right - count),
                count,
            )

    def _coarsely(self) -> None:
        code, tile = self._code, self._tile
        with self._alone() if self._recipe.fade else nullcontext():
            x = code.constant(np.arange(LANES) * BLOCK) + (self._x * BLOCK).to(REAL)
            with code.loop(self._top, self._bottom + 1) as row:
                _blend(tile.corners(row), self._shade(x, ((self._y + row) * BLOCK).to(REAL)))
            is_first = tile.gathered[2].equals(0)
            for n, edge in enumerate((self._left, self._top, self._right, self._bottom)):
                wider = (Value.at_most if n < 2 else Value.at_least)(tile.gathered[n], edge)
                tile.gathered[n] = wider.unless(is_first, edge)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """A coarse mark that meets a solid has the layer to itself, to be faded pixel by pixel."""
        with self._code.when(self._meets):
            _settle(self._code, self._tile, self._batch.spread)
        yield
        with self._code.when(self._meets):
            _settle(self._code, self._tile, self._batch.spread, self._fade)
