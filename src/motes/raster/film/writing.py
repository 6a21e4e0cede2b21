"""The loops that finish tiles: they run the film over each block, and write it to the frame.

Each takes a `Tile`, its number in the frame, and how many splats were painted into it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.ir import F32, I32, I64
from motes.backend.tracing import (
    Traced,
    TracedArray,
    TracedStruct,
    TracedVariable,
    Tracer,
    select,
    traced,
)
from motes.raster.film import graphs
from motes.raster.film.graphs import FilmFormat
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    BLOCKS,
    LANES,
    Patch,
    Tile,
    TileBlock,
    between_corners,
    blocks_in,
    clear_vectors,
    store_vectors,
    vectors,
)

_BAYER = np.array([0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5])
DITHER_STEP = 0.056
_DITHER = (_BAYER - 7.5) * DITHER_STEP
"""Less than half a level, so that a colour that bytes can hold comes out as it is."""
GENTLE = 15 / 255
"""Only blocks whose channels vary by less than this, in sum, could show bands."""
FLAT = 5e-6
"""Less than this is the rounding of floats, which differs from one processor to another."""
_HALF = 0.501
"""Rounds to the nearest level, and a tie up even when arithmetic has left it a little low."""
_WORDS = I32.vector(LANES)
_Readers = dict[str, Callable[[int], Traced]]


@struct
class FilmArguments(Struct):
    """What the loops that finish tiles read and write, besides the tile."""

    width: int
    height: int
    pixels: int
    """The address of the render target's first pixel."""
    pitch: int
    plate: Annotated[np.ndarray, np.uint32]
    shifts: Annotated[np.ndarray, np.uint32, (4,)]
    layers: Annotated[np.ndarray, np.float32, (4, -1, -1)]
    depths: Annotated[np.ndarray, np.float32, (3, -1, -1)]
    exposure: float
    background: Annotated[np.ndarray, np.float32, (3,)]
    starts: Annotated[np.ndarray, np.int64]
    """Those of the frame's `Bins`, which tell the empty tiles."""
    saved: Annotated[np.ndarray, np.float32]
    """With bloom, every painted tile, as it waits for the glow."""
    means: Annotated[np.ndarray, np.float32, (-1, -1, 4)]
    means_pitch: int
    glow: Annotated[np.ndarray, np.float32, (-1, -1, 4)]
    glow_pitch: int

    def __init__(self, width: int, height: int, starts: np.ndarray) -> None:
        super().__init__(width=width, height=height, starts=starts)
        self.shifts, self.background = np.zeros(4, np.uint32), np.zeros(3, np.float32)


def _named(name: str, values: list[Traced]) -> dict[str, Traced]:
    return {f"{name}.{n}": value for n, value in enumerate(values)}


def _layer(given: TracedStruct, patch: Patch, plane: int) -> Traced:
    return patch.read(given.layers + given.width * given.height * plane, given.width)


def _saved(given: TracedStruct, tile: Tile, number: Traced) -> TracedArray:
    return given.saved + number * (BLOCKS * tile.channels * LANES)


@traced
def tile_saver(t: Tracer, film: FilmFormat) -> None:
    """Puts a painted tile aside until the bloom is known, and notes how much each block glows."""
    tile, number, splats = Tile(t.block, film.channels), t.start, t.stop
    given = TracedStruct(FilmArguments, tile.film[0])
    with blocks_in(t, tile, given.width, given.height) as (column, row, patch):
        block, mean = tile.block(column, row), TracedVariable(t.f32(np.zeros(4)))
        with t.if_then(splats >= int(not film.has_layers)):
            paint = vectors(block, film.channels)
            with t.if_then(splats > 0):
                store_vectors(tile.block(column, row, _saved(given, tile, number)), paint)
                clear_vectors(block, film.channels)
            layers = [_layer(given, patch, n) for n in range(film.layer_planes)]
            inputs = _named("paint", paint) | _named("layer", layers)
            glowing = BlockShader.of(graphs.glowing(film)).run(t, inputs)
            mean.set(_sums([*glowing, glowing[0]]) * (1 / LANES))
        cell = (tile.origin[1] + row) * given.means_pitch + tile.origin[0] + column
        given.means[cell * 4] = mean.get()


def _sums(four: list[Traced]) -> Traced:
    """A vector of the totals of four vectors."""

    def merged(a: Traced, b: Traced, lanes: int) -> Traced:
        return a.shuffle(range(0, 2 * lanes, 2), b) + a.shuffle(range(1, 2 * lanes, 2), b)

    total = merged(merged(four[0], four[1], LANES), merged(four[2], four[3], LANES), LANES)
    for lanes in (LANES // 2, LANES // 4):
        total = merged(total, total, lanes)
    return total


@traced
def tile_writer(t: Tracer, film: FilmFormat) -> None:
    """Writes a tile to the frame's pixels, and leaves it clear."""
    tile, number = Tile(t.block, film.channels), t.start
    given = TracedStruct(FilmArguments, tile.film[0])
    painted, clear = (_BlockList(t, given, tile) for _ in range(2))
    writer, source = _TileWriter(t, film, given, tile), tile.blocks
    if film.has_bloom:
        is_empty = given.starts[number].equals(given.starts[number + 1])
        source = select(is_empty, source.address, _saved(given, tile, number).address).as_array(F32)
    skips_clear = not (film.has_bloom or film.has_layers or film.output == "linear")
    fills_clear = skips_clear and not film.is_over_pixels
    with blocks_in(t, tile, given.width, given.height) as (column, row, patch):
        if film.has_plate:  # Its pixels arrive while the blocks are listed.
            patch.prefetch(given.plate, given.width)
        elif film.output == "screen":
            patch.prefetch(given.pixels.as_array(I32), given.pitch)
        is_clear = t.i64(0)
        if skips_clear:
            is_clear = _are_zero(vectors(tile.block(column, row), tile.channels)).all().cast(I64)
        painted.add(row * LANES + column, 1 - is_clear)
        if fills_clear:
            clear.add(row * LANES + column, is_clear)
    if fills_clear:
        # On a background of one colour, every clear block comes out as the first does.
        painted.add(clear.numbers[0], clear.count.get().min(1))
    last = writer.write(painted, source)
    if fills_clear:
        with clear.each() as place:
            place.patch.write(given.pixels.as_array(I32), given.pitch, last)


class _BlockList:
    """A list of some of a tile's blocks. Listing them first saves a mispredicted branch on each."""

    def __init__(self, t: Tracer, given: TracedStruct, tile: Tile) -> None:
        self._tracer, self._given, self._tile = t, given, tile
        self.numbers, self.count = t.alloca(I32, BLOCKS + 1), TracedVariable(t.i64(0))

    def add(self, number: Traced, times: Traced) -> None:
        """`number` is its row times `LANES` plus its column, and `times` is 0 or 1."""
        self.numbers[self.count.get()] = number
        self.count.set(self.count.get() + times)

    @contextmanager
    def each(self) -> Iterator[TileBlock]:
        with self._tracer.range(0, self.count.get()) as n:
            column, row = self.numbers[n] & (LANES - 1), self.numbers[n] // LANES
            yield TileBlock.of(self._tile, column, row, self._given.width, self._given.height)


class _TileWriter:
    """The code that takes blocks through the film's stages, in place, and writes them out.

    Each stage has a loop of its own: the processor overlaps short bodies, but not one long one.
    """

    def __init__(self, t: Tracer, film: FilmFormat, given: TracedStruct, tile: Tile) -> None:
        self._tracer, self._film, self._given, self._tile = t, film, given, tile
        self._constants = {
            "exposure": given.exposure.cast(F32),
            **_named("background", [given.background[n] for n in range(3)]),
            **_named("shift", [given.shifts[n].cast(I32) for n in range(4)]),
        }

    def write(self, blocks: _BlockList, source: TracedArray) -> Traced:
        """`source` is the tile's blocks, or a saved copy. Returns the last block's pixels."""
        t, tile, given = self._tracer, self._tile, self._given
        for stage in graphs.stages(self._film):
            with blocks.each() as place:
                results = BlockShader.of(stage).run(t, self._inputs(place, source))
                store_vectors(tile.block(place.column, place.row), results)
            source = tile.blocks
        last = TracedVariable(t.i32(np.zeros(LANES, int)))
        with blocks.each() as place:
            inputs = self._inputs(place, source)
            clear_vectors(tile.block(place.column, place.row), tile.channels)
            if self._film.output == "linear":
                planes = BlockShader.of(graphs.planes(self._film)).run(t, inputs)
                for n, light in enumerate(planes):
                    plane = given.pixels.as_array(F32) + given.width * given.height * n
                    place.patch.write(plane, given.pitch, light)
            else:
                inputs["rounding"] = _rounding(t, inputs, self._film)
                last.set(*BlockShader.of([graphs.packed(self._film)]).run(t, inputs))
                place.patch.write(given.pixels.as_array(I32), given.pitch, last.get())
        return last.get()

    def _inputs(self, place: TileBlock, source: TracedArray) -> "_Inputs":
        given, origin, patch = self._given, self._tile.origin, place.patch
        block = self._tile.block(place.column, place.row, source)
        paint = _named("paint", vectors(block, self._tile.channels))

        def glow(n: int) -> Traced:
            corner = (origin[1] + place.row) * given.glow_pitch + origin[0] + place.column
            return between_corners(given.glow + (corner * 4 + n), 4, given.glow_pitch * 4)

        readers: _Readers = {
            "glow": glow,
            "layer": lambda n: _layer(given, patch, n),
            "depth": lambda _: patch.read(given.depths, given.width),
            "pixel": lambda _: patch.read(given.pixels.as_array(I32), given.pitch),
        }
        if self._film.has_plate:
            readers["pixel"] = lambda _: patch.read(given.plate, given.width)
        return _Inputs(self._constants | paint, readers)


class _Inputs(dict[str, Traced]):
    """The columns of a block's graphs. One that has a reader is loaded only when asked for."""

    def __init__(self, known: dict[str, Traced], readers: _Readers) -> None:
        super().__init__(known)
        self._readers = readers

    def __missing__(self, name: str) -> Traced:
        kind, _, part = name.partition(".")
        return self.setdefault(name, self._readers[kind](int(part or 0)))


def _are_zero(channels: list[Traced]) -> Traced:
    """For each lane, whether it is zero in all of them."""
    return (reduce(or_, [channel.bitcast(_WORDS) for channel in channels]) & 0x7FFFFFFF).equals(0)


def _rounding(t: Tracer, inputs: dict[str, Traced], film: FilmFormat) -> Traced:
    """Dithers gentle slopes, and leaves flat colour and fine detail alone."""
    if film.output == "screen" or not film.dithers:
        return t.f32(_HALF)
    total = inputs["paint.0"] + inputs["paint.1"] + inputs["paint.2"]
    if film.is_transparent:
        total = total * inputs["paint.3"]
    change = total - total.extract(0)
    square = change * change
    is_gentle = (square < GENTLE**2).all() & ~(square < FLAT**2).all()
    return t.f32(_DITHER) * is_gentle.cast(I64).cast(F32) + _HALF
