"""The loops that paint splats into tiles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.code import Code
from motes.backend.ir import F32, I16, I32, I64
from motes.backend.tracing import (
    Traced,
    TracedArray,
    TracedStruct,
    TracedVariable,
    Tracer,
    select,
    traced,
)
from motes.raster.tiles.binning import SPARE_ENTRIES, Bins
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    ALPHA,
    BLOCK,
    BLOCKS_ACROSS,
    BLOCKS_DOWN,
    DEPTH_PLANES,
    FILTER,
    LANE_X,
    LANE_Y,
    LANES,
    Tile,
    TileFormat,
    between_corners,
    blocks_in,
    clear_vectors,
    has_filter,
    store_vectors,
    vectors,
)

HEADER = 2
"""A record starts with four half words: its first and last block across, and the same down."""
COARSE_BIT = 15
"""Set in the last of those, for a splat that is shaded only at the corners of blocks."""


@struct
class BatchArguments(Struct):
    """What a painter reads of its batch, whose splats are numbered from `first` up to `stop`."""

    first: int = 0
    stop: int = 0
    painter: Code
    upsampler: Code
    records: Annotated[np.ndarray, np.float32]
    texels: Annotated[np.ndarray, np.uint32]
    texel_count: int


@struct
class TilePass(Struct):
    """One pass over a frame's tiles, which paints what `bins` lists and then calls `finish`."""

    width: int
    height: int
    bins: Bins
    paints: bool
    """If not, every tile is taken to be empty."""
    batches: Sequence[BatchArguments]
    depths: Annotated[np.ndarray, np.float32, (3, -1, -1)] = np.empty((3, 0, 0), np.float32)
    """Those of the `Layers`, if the tiles' format has depth."""
    upsampler: Code
    finish: Code
    film: Struct
    """The arguments of `finish`, which finds them through the tile."""


class PipelineKey(NamedTuple):
    """All that a painter's code depends on, as a pipeline state is for a GPU.

    `shader` gives the channels from "x", "y" and the record's `fields`. `strip` and `fade` are the
    places of further fields, which the painter reads itself: the slanted strip that holds a long
    splat, and the depths over which it fades into solids.
    """

    shader: BlockShader
    fields: tuple[str, ...]
    strip: tuple[int, ...]
    fade: tuple[int, ...]
    has_coarse: bool
    has_pixel_depth: bool = False
    """Whether the shader ends with the depth at which the pixel begins to show."""

    @property
    def record_size(self) -> int:
        return -(-(HEADER + len(self.fields + self.strip + self.fade)) // 4) * 4


@traced
def tile_loop(t: Tracer, tile_format: TileFormat, finishes_empty: bool) -> None:
    """Paints the tiles in a range, and hands each to the frame's `finish`."""
    frame, tile = t.arguments(TilePass), Tile.on_the_stack(t, tile_format.channels)
    bins, tile.film[0] = TracedStruct(Bins, frame.bins), frame.film
    with t.range(t.start, t.stop) as number:
        first, last = bins.starts[number], bins.starts[number + 1]
        last = select(frame.paints.equals(0), first, last)
        with nullcontext() if finishes_empty else t.if_then(first < last):
            row = number // bins.across
            tile.origin[0] = (number - row * bins.across) * BLOCKS_ACROSS
            tile.origin[1] = row * BLOCKS_DOWN
            if tile_format.has_depth:
                with t.if_then(first < last):
                    _read_depths(t, tile, frame)
            _paint_entries(t, tile, frame, bins.entries + first, bins.entries + last)
            t.call(frame.finish, tile.memory, number, last - first)


def _paint_entries(
    t: Tracer, tile: Tile, frame: TracedStruct, first: TracedArray, stop: TracedArray
) -> None:
    """Calls the painter of each run of splats that are of one batch."""
    entry, end = TracedVariable(first.address), stop.address
    with t.while_loop(lambda: entry.get() < end):
        splat, place = entry.get().as_array(I32)[0], TracedVariable(t.i64(0))
        with t.while_loop(
            lambda: TracedStruct(BatchArguments, frame.batches[place.get()]).stop <= splat
        ):
            place.set(place.get() + 1)
        tile.batch[0] = batch = frame.batches[place.get()]
        paint = TracedStruct(BatchArguments, batch).painter
        entry.set(t.call(paint, tile.memory, entry.get(), end))
    _flush_coarse(t, tile, frame.upsampler)


def _read_depths(t: Tracer, tile: Tile, frame: TracedStruct) -> None:
    nearest = TracedVariable(t.f32(np.full(LANES, np.inf)))
    size = frame.width * frame.height
    with blocks_in(t, tile, frame.width, frame.height) as (column, row, patch):
        planes = [
            patch.read(frame.depths + size * n, frame.width) for n in range(len(DEPTH_PLANES))
        ]
        store_vectors(tile.depths(column, row), planes)
        nearest.set(nearest.get().min(planes[0]))
    tile.nearest[0] = nearest.get().reduce(Traced.min)


def _flush_coarse(
    t: Tracer, tile: Tile, upsampler: Traced, fade: TracedArray | None = None
) -> None:
    """Lays the coarse layer over the blocks, if anything is in it."""
    with t.if_then(tile.coarse_bounds[2] > 0):
        t.call(upsampler, tile.memory, fade.address if fade else t.i64(0), t.i64(0))


def _depth_faded(
    paint: Sequence[Traced], depths: TracedArray, fade: tuple[Traced, Traced], meets: Traced
) -> list[Traced]:
    """Soft particles: dims paint as it sinks into a solid.

    `fade` holds the splat's nearest depth, and 1 / its thickness.
    """
    t = depths.tracer
    kept = [TracedVariable(channel) for channel in paint]
    with t.if_then(meets):
        depth, cover, behind = vectors(depths, len(DEPTH_PLANES))
        front, back = (((z - fade[0]) * fade[1]).max(0).min(1) for z in (depth, behind))
        share = back + (front - back) * cover
        for channel in kept:
            channel.set(channel.get() * share)
    return [channel.get() for channel in kept]


def _blend(place: TracedArray, paint: Sequence[Traced]) -> None:
    """Lays paint over a block. Paint without alpha only adds."""
    under = vectors(place, len(paint))
    if len(paint) > ALPHA:
        through = [1 - paint[ALPHA]] * len(paint)
        if has_filter(len(paint)):
            through[:ALPHA] = through[-FILTER:] = [1 - alpha for alpha in paint[-FILTER:]]
        under = [channel * share for channel, share in zip(under, through, strict=True)]
    store_vectors(place, [old + new for old, new in zip(under, paint, strict=True)])


@traced
def coarse_upsampler(t: Tracer, tile_format: TileFormat) -> None:
    """Lays a `Tile`'s coarse layer over its blocks, and clears the layer.

    `start` is the address of a splat's fade, or 0.
    """
    tile, fade = Tile(t.block, tile_format.channels), t.start
    left, top, right, bottom = (tile.coarse_bounds[n] for n in range(4))
    with t.range(top, bottom) as row, t.range(left, right) as column:
        corners, pitch = tile.corners(row) + column, tile_format.channels * LANES
        paint = [
            between_corners(corners + n * LANES, 1, pitch) for n in range(tile_format.channels)
        ]
        if tile_format.has_depth:
            # Without a fade, the tile's own memory is read in its place, and not used.
            given = select(fade > 0, fade, tile.memory.address).as_array(F32)
            paint = _depth_faded(paint, tile.depths(column, row), (given[0], given[1]), fade > 0)
        _blend(tile.block(column, row), paint)
    with t.range(top, bottom + 1) as row:
        clear_vectors(tile.corners(row), tile_format.channels)
    tile.coarse_bounds[2] = 0


@traced
def painter(t: Tracer, pipeline_key: PipelineKey, tile_format: TileFormat) -> Traced:
    """Paints a `Tile`'s entries between two addresses, for as long as they are of one batch.

    Returns the address at which it stopped.
    """
    tile, entry, end = Tile(t.block, tile_format.channels), TracedVariable(t.start), t.stop
    batch = TracedStruct(BatchArguments, tile.batch[0])

    def record(ahead: int) -> TracedArray:
        splat = entry.get().as_array(I32)[ahead]
        return batch.records + (splat - batch.first) * pipeline_key.record_size

    def is_mine() -> Traced:
        splat = entry.get().as_array(I32)[0]
        return (entry.get() < end) & (splat >= batch.first) & (splat < batch.stop)

    with t.while_loop(is_mine):
        coming = record(SPARE_ENTRIES - 1)
        for offset in range(0, pipeline_key.record_size + LANES - 1, LANES):
            (coming + min(offset, pipeline_key.record_size - 1)).prefetch()
        _SplatPainter(t, pipeline_key, tile, batch, record(0)).paint()
        entry.set(entry.get() + 4)
    return entry.get()


class _SplatPainter:
    """The code that paints one splat's part of one tile."""

    def __init__(
        self,
        t: Tracer,
        pipeline_key: PipelineKey,
        tile: Tile,
        batch: TracedStruct,
        record: TracedArray,
    ):
        self._tracer, self._pipeline_key, self._tile, self._batch = t, pipeline_key, tile, batch
        self._fields = record + HEADER
        self._inputs = {name: self._fields[n] for n, name in enumerate(pipeline_key.fields)}
        left, right, top, bottom = (record.view(I16)[n] for n in range(4))
        self._is_coarse = bottom >= 1 << COARSE_BIT
        if pipeline_key.has_coarse:
            bottom = bottom & ((1 << COARSE_BIT) - 1)
        self._x, self._y = x, y = tile.origin[0], tile.origin[1]
        self._left, self._right = (left - x).max(0), (right + 1 - x).min(BLOCKS_ACROSS)
        self._top, self._bottom = (top - y).max(0), (bottom + 1 - y).min(BLOCKS_DOWN)
        self._strip = [self._fields[n] for n in pipeline_key.strip]
        if pipeline_key.fade:
            self._fade = t.alloca(F32, 2)
            near, sharpness = (self._fields[n] for n in pipeline_key.fade)
            self._fade[0], self._fade[1] = near, sharpness
            self._meets = (tile.nearest[0] - near) * sharpness < 1

    def paint(self) -> None:
        if not self._pipeline_key.has_coarse:
            return self._finely()
        with self._tracer.builder.if_else(self._is_coarse) as (coarse, fine):
            with coarse:
                self._coarsely()
            with fine:
                self._finely()

    def _shade(self, x: Traced, y: Traced) -> list[Traced]:
        texels = self._batch.texels, self._batch.texel_count
        return self._pipeline_key.shader.run(self._tracer, self._inputs | {"x": x, "y": y}, texels)

    def _finely(self) -> None:
        t, tile = self._tracer, self._tile
        if tile.channels > ALPHA or self._pipeline_key.fade:  # Else all only adds, in any order.
            left, top, right, bottom = (tile.coarse_bounds[n] for n in range(4))
            overlaps = (self._left < right) & (left < self._right)
            with t.if_then(overlaps & (self._top < bottom) & (top < self._bottom)):
                _flush_coarse(t, tile, self._batch.upsampler)
        with t.range(self._top, self._bottom) as row:
            top = ((self._y + row) * BLOCK).cast(F32)
            y = t.f32(LANE_Y) + top
            with self._span(top + BLOCK / 2) as (left, count):
                x = TracedVariable(t.f32(LANE_X) + ((self._x + left) * BLOCK).cast(F32))
                with t.range(0, count) as n:
                    paint = self._shade(x.get(), y)
                    if self._pipeline_key.fade:
                        is_slanted = self._pipeline_key.has_pixel_depth
                        fade = paint.pop() if is_slanted else self._fade[0], self._fade[1]
                        paint = _depth_faded(paint, tile.depths(left + n, row), fade, self._meets)
                    _blend(tile.block(left + n, row), paint)
                    x.set(x.get() + BLOCK)

    @contextmanager
    def _span(self, y: Traced) -> Iterator[tuple[Traced, Traced]]:
        """The first block of a row to paint, and how many. Rows that a strip misses are skipped.

        Every row gets as many as the widest needs, because a loop of steady length is predicted.
        """
        if not self._strip:
            yield self._left, self._right - self._left
            return
        slope, edge, width = self._strip
        blocks, first = width.cast(I64), slope * y + (edge - self._x.cast(F32))
        count = blocks.min(self._right - self._left)
        with self._tracer.if_then((first < BLOCKS_ACROSS) & (first + width > 0)):
            yield (first.max(0).cast(I64).max(self._left).min(self._right - count), count)

    def _coarsely(self) -> None:
        t, tile = self._tracer, self._tile
        with self._alone() if self._pipeline_key.fade else nullcontext():
            x = t.f32(np.arange(LANES) * BLOCK) + (self._x * BLOCK).cast(F32)
            with t.range(self._top, self._bottom + 1) as row:
                _blend(tile.corners(row), self._shade(x, ((self._y + row) * BLOCK).cast(F32)))
            is_first = tile.coarse_bounds[2].equals(0)
            for n, edge in enumerate((self._left, self._top, self._right, self._bottom)):
                wider = (Traced.min if n < 2 else Traced.max)(tile.coarse_bounds[n], edge)
                tile.coarse_bounds[n] = select(is_first, edge, wider)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """A coarse splat that meets a solid has the layer to itself, to be faded pixel by pixel."""
        with self._tracer.if_then(self._meets):
            _flush_coarse(self._tracer, self._tile, self._batch.upsampler)
        yield
        with self._tracer.if_then(self._meets):
            _flush_coarse(self._tracer, self._tile, self._batch.upsampler, self._fade)
