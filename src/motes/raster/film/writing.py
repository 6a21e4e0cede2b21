"""The loops that finish tiles: they run the film over each block, and write it to the frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from types import SimpleNamespace

import numpy as np

from motes.raster.film import graphs
from motes.raster.film.graphs import FilmFormat
from motes.raster.native import REAL, WHOLE, WORD, Code, Layout, Pointer, Value, Variable, routine
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    BLOCKS,
    LANES,
    Patch,
    Place,
    Tile,
    between_corners,
    blocks_in,
    clear_vectors,
    store_vectors,
    vectors,
)

FILM = Layout(
    width=WHOLE,
    height=WHOLE,
    pixels=[WORD],
    pitch=WHOLE,
    layers=[REAL],
    exposure=REAL,
    **{f"background.{n}": REAL for n in range(3)},
    **{f"shifts.{n}": WHOLE for n in range(4)},
    starts=[WHOLE],
    kept=[REAL],
    means=[REAL],
    means_pitch=WHOLE,
    glow=[REAL],
    glow_pitch=WHOLE,
)

_BAYER = np.array([0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5])
_DITHER = (_BAYER - 7.5) * 0.056
"""Less than half a level, so that a colour that bytes can hold comes out as it is."""
_GENTLE = 15 / 255
"""Only blocks whose channels vary by less than this, in sum, could show bands."""
_FLAT = 5e-6
"""Less than this is the rounding of floats, which differs from one processor to another."""
_HALF = 0.501
"""Rounds to the nearest level, and a tie up even when arithmetic has left it a little low."""
_WORDS = WORD.vector(LANES)


def _named(name: str, values: list[Value]) -> dict[str, Value]:
    return {f"{name}.{n}": value for n, value in enumerate(values)}


def _layer(given: SimpleNamespace, patch: Patch, plane: int) -> Value:
    return patch.read(given.layers + given.width * given.height * plane, given.width)


def _kept(given: SimpleNamespace, tile: Tile, number: Value) -> Pointer:
    return given.kept + number * (BLOCKS * tile.channels * LANES)


@routine
def tile_saver(code: Code, film: FilmFormat) -> None:
    """Puts a painted tile aside until the bloom is known, and notes how much each block glows."""
    address, workspace, number, marks = code.parameters
    given, tile = FILM.read(address), Tile(workspace, film.channels)
    with blocks_in(code, tile, given.width, given.height) as (column, row, patch):
        block, mean = tile.block(column, row), Variable(code.constant(np.zeros(4)))
        with code.when(marks >= int(not film.has_layers)):
            paint = vectors(block, film.channels)
            with code.when(marks > 0):
                store_vectors(tile.block(column, row, _kept(given, tile, number)), paint)
                clear_vectors(block, film.channels)
            layers = [_layer(given, patch, n) for n in range(film.layer_planes)]
            inputs = _named("paint", paint) | _named("layer", layers)
            glowing = BlockShader.of(graphs.glowing(film)).run(code, inputs)
            mean.set(_sums([*glowing, glowing[0]]) * (1 / LANES))
        cell = (tile.origin[1] + row) * given.means_pitch + tile.origin[0] + column
        given.means[cell * 4] = mean.get()


def _sums(four: list[Value]) -> Value:
    """A vector of the totals of four vectors."""

    def merged(a: Value, b: Value, lanes: int) -> Value:
        return a.pick(range(0, 2 * lanes, 2), b) + a.pick(range(1, 2 * lanes, 2), b)

    total = merged(merged(four[0], four[1], LANES), merged(four[2], four[3], LANES), LANES)
    for lanes in (LANES // 2, LANES // 4):
        total = merged(total, total, lanes)
    return total


@routine
def tile_writer(code: Code, film: FilmFormat) -> None:
    """Writes a tile to the frame's pixels, and leaves it clear."""
    address, workspace, number, _ = code.parameters
    given, tile = FILM.read(address), Tile(workspace, film.channels)
    painted, clear = (_BlockList(code, given, tile) for _ in range(2))
    writer, source = _TileWriter(code, film, given, tile), tile.blocks
    if film.has_bloom:
        is_empty = given.starts[number].equals(given.starts[number + 1])
        source = (
            _kept(given, tile, number).address.unless(is_empty, source.address).pointing_at(REAL)
        )
    skips_clear = not (film.has_bloom or film.has_layers or film.output == "linear")
    fills_clear = skips_clear and film.output == "bytes"
    with blocks_in(code, tile, given.width, given.height) as (column, row, _):
        is_clear = code.whole(0)
        if skips_clear:
            is_clear = _are_zero(vectors(tile.block(column, row), tile.channels)).all().to(WHOLE)
        painted.add(row * LANES + column, 1 - is_clear)
        if fills_clear:
            clear.add(row * LANES + column, is_clear)
    if fills_clear:
        # On a background of one colour, every clear block comes out as the first does.
        painted.add(clear.numbers[0], clear.count.get().at_most(1))
    last = writer.write(painted, source)
    if fills_clear:
        with clear.each() as place:
            place.patch.write(given.pixels, given.pitch, last)


class _BlockList:
    """Some of a tile's blocks. They are listed first, since a branch on each is not foreseen."""

    def __init__(self, code: Code, given: SimpleNamespace, tile: Tile) -> None:
        self._code, self._given, self._tile = code, given, tile
        self.numbers, self.count = code.scratch(WORD, BLOCKS + 1), Variable(code.whole(0))

    def add(self, number: Value, times: Value) -> None:
        """`number` is its row times `LANES` plus its column, and `times` is 0 or 1."""
        self.numbers[self.count.get()] = number
        self.count.set(self.count.get() + times)

    @contextmanager
    def each(self) -> Iterator[Place]:
        with self._code.loop(0, self.count.get()) as n:
            column, row = self.numbers[n] & (LANES - 1), self.numbers[n] // LANES
            yield Place.of(self._tile, column, row, self._given.width, self._given.height)


class _TileWriter:
    """The code that takes blocks through the film's stages, in place, and writes them out.

    Each stage has a loop of its own: the processor overlaps short bodies, but not one long one.
    """

    def __init__(self, code: Code, film: FilmFormat, given: SimpleNamespace, tile: Tile) -> None:
        self._code, self._film, self._given, self._tile = code, film, given, tile

    def write(self, blocks: _BlockList, source: Pointer) -> Value:
        """`source` is the tile's blocks, or a saved copy. Returns the last block's pixels."""
        code, tile, given = self._code, self._tile, self._given
        for stage in graphs.stages(self._film):
            with blocks.each() as place:
                results = BlockShader.of(stage).run(code, self._inputs(place, source))
                store_vectors(tile.block(place.column, place.row), results)
            source = tile.blocks
        last = Variable(code.constant(np.zeros(LANES, int), WORD))
        with blocks.each() as place:
            inputs = self._inputs(place, source)
            clear_vectors(tile.block(place.column, place.row), tile.channels)
            if self._film.output == "linear":
                planes = BlockShader.of(graphs.planes(self._film)).run(code, inputs)
                for n, light in enumerate(planes):
                    plane = given.pixels.of(REAL) + given.width * given.height * n
                    place.patch.write(plane, given.pitch, light)
            else:
                inputs["rounding"] = _rounding(code, inputs, self._film)
                last.set(*BlockShader.of([graphs.packed(self._film)]).run(code, inputs))
                place.patch.write(given.pixels, given.pitch, last.get())
        return last.get()

    def _inputs(self, place: Place, source: Pointer) -> "_Inputs":
        given, origin, patch = self._given, self._tile.origin, place.patch
        block = self._tile.block(place.column, place.row, source)
        inputs = _Inputs(vars(given) | _named("paint", vectors(block, self._tile.channels)))

        def glow(n: int) -> Value:
            corner = (origin[1] + place.row) * given.glow_pitch + origin[0] + place.column
            return between_corners(given.glow + (corner * 4 + n), 4, given.glow_pitch * 4)

        inputs.readers = {
            "glow": glow,
            "layer": lambda n: _layer(given, patch, n),
            "shift": lambda n: getattr(given, f"shifts.{n}").to(WORD),
            "pixel": lambda _: patch.read(given.pixels, given.pitch),
        }
        return inputs


class _Inputs(dict[str, Value]):
    """A block's columns. Those that have a reader are read only if a graph asks for them."""

    readers: dict[str, Callable[[int], Value]]

    def __missing__(self, name: str) -> Value:
        kind, _, part = name.partition(".")
        return self.setdefault(name, self.readers[kind](int(part or 0)))


def _are_zero(channels: list[Value]) -> Value:
    """For each lane, whether it is zero in all of them."""
    return (reduce(or_, [channel.bits_as(_WORDS) for channel in channels]) & 0x7FFFFFFF).equals(0)


def _rounding(code: Code, inputs: dict[str, Value], film: FilmFormat) -> Value:
    """Dithers gentle slopes, and leaves flat colour and fine detail alone."""
    if film.output == "screen":
        return code.constant(_HALF)
    total = inputs["paint.0"] + inputs["paint.1"] + inputs["paint.2"]
    if film.is_transparent:
        total = total * inputs["paint.3"]
    change = total - total.lane(0)
    square = change * change
    is_gentle = (square < _GENTLE**2).all() & ~(square < _FLAT**2).all()
    return code.constant(_DITHER) * is_gentle.to(WHOLE).to(REAL) + _HALF
