"""The loops that finish tiles: they run the film over each block, and write it to the frame."""

from functools import reduce
from operator import or_
from types import SimpleNamespace

import numpy as np
from llvmlite import ir

from motes.raster.film import graphs
from motes.raster.film.graphs import FilmFormat
from motes.raster.native import REAL, WHOLE, WORD, Code, Layout, Pointer, Value, Variable, routine
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    BLOCKS,
    BLOCKS_ACROSS,
    BLOCKS_DOWN,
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
    **{f"shift.{n}": WHOLE for n in range(4)},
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
_HALF = 0.501
"""Rounds to the nearest level, and a tie up even when arithmetic has left it a little low."""
_WORDS = ir.VectorType(WORD, LANES)


def _named(name: str, values: list[Value]) -> dict[str, Value]:
    return {f"{name}.{n}": value for n, value in enumerate(values)}


def _layers(given: SimpleNamespace, patch: Patch, planes: int) -> dict[str, Value]:
    area = given.width * given.height
    return _named(
        "layer", [patch.read(given.layers + area * n, given.width) for n in range(planes)]
    )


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
            inputs = _named("paint", paint) | _layers(given, patch, film.layer_planes)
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
    writer = _TileWriter(code, film, given, tile)
    if film.has_bloom:
        is_empty = given.starts[number].equals(given.starts[number + 1])
        blocks = _kept(given, tile, number).address.unless(is_empty, tile.blocks.address)
        with blocks_in(code, tile, given.width, given.height) as place:
            writer.write(place, blocks.pointing_at(REAL))
    elif film.has_layers or film.output == "linear":
        with blocks_in(code, tile, given.width, given.height) as place:
            writer.write(place)
    elif film.output == "screen":
        writer.write_painted()
    else:
        writer.write_on_plain()


class _TileWriter:
    """The code that writes out the blocks of one tile."""

    def __init__(self, code: Code, film: FilmFormat, given: SimpleNamespace, tile: Tile) -> None:
        self._code, self._format, self._given, self._tile = code, film, given, tile

    def write_painted(self) -> None:
        """Lists the painted blocks first, since a branch on each could not be predicted."""
        code, tile, given = self._code, self._tile, self._given
        painted, count = code.scratch(WORD, BLOCKS), Variable(code.whole(0))
        with code.loop(0, BLOCKS_DOWN) as row:
            for column in range(BLOCKS_ACROSS):
                is_clear = _are_zero(vectors(tile.block(column, row), tile.channels)).all()
                painted[count.get()] = row * LANES + column
                count.set(count.get() + (~is_clear).to(WHOLE))
        with code.loop(0, count.get()) as n:
            across, down = painted[n] & (LANES - 1), painted[n] // LANES
            self.write(Place.of(tile, across, down, given.width, given.height))

    def write_on_plain(self) -> None:
        """On a background of one colour, every clear block comes out as the first did."""
        code, tile, given = self._code, self._tile, self._given
        blank = Variable(code.constant(np.zeros(LANES, int), WORD))
        has_blank = Variable(code.whole(0))
        with blocks_in(code, tile, given.width, given.height) as place:
            is_clear = _are_zero(vectors(tile.block(*place[:2]), tile.channels)).all()
            with code.either(is_clear & (has_blank.get() > 0)) as (known, new):
                with known:
                    place.patch.write(given.pixels, given.pitch, blank.get())
                with new:
                    blank.set(blank.get().unless(is_clear, self.write(place)))
                    has_blank.set(has_blank.get() | is_clear.to(WHOLE))

    def write(self, place: Place, kept: Pointer | None = None) -> Value:
        """Writes a block of the tile, or of a kept copy. Returns the last vector written."""
        code, film, given, patch = self._code, self._format, self._given, place.patch
        block = self._tile.block(place.column, place.row, kept)
        paint = _named("paint", vectors(block, film.channels))
        if not kept:
            clear_vectors(block, film.channels)
        layers = _layers(given, patch, film.layer_planes)
        inputs = self._surroundings(place) | paint | layers
        shown = BlockShader.of(graphs.developed(film)).run(code, inputs)
        if film.output == "linear":
            for n, channel in enumerate(shown):
                plane = given.pixels.of(REAL) + given.width * given.height * n
                patch.write(plane, given.pitch, channel)
            return shown[-1]
        is_screen = film.output == "screen"
        rounding = code.constant(_HALF) if is_screen else _rounding(code, shown, film)
        inputs |= _named("shown", shown) | {"rounding": rounding}
        (pixels,) = BlockShader.of([graphs.packed(film)]).run(code, inputs)
        if is_screen:
            pixels = pixels.unless(_are_zero([*(paint | layers).values()]), inputs["pixel"])
        patch.write(given.pixels, given.pitch, pixels)
        return pixels

    def _surroundings(self, place: Place) -> dict[str, Value]:
        given, origin = self._given, self._tile.origin
        inputs = dict(vars(given))
        if self._format.has_bloom:
            corner = (origin[1] + place.row) * given.glow_pitch + origin[0] + place.column
            glow = [given.glow + (corner * 4 + n) for n in range(3)]
            inputs |= _named("glow", [between_corners(g, 4, given.glow_pitch * 4) for g in glow])
        if self._format.output == "screen":
            inputs |= _named("shift", [inputs[f"shift.{n}"].to(WORD) for n in range(4)])
            inputs["pixel"] = place.patch.read(given.pixels, given.pitch)
        return inputs


def _are_zero(channels: list[Value]) -> Value:
    """For each lane, whether it is zero in all of them."""
    return (reduce(or_, [channel.bits_as(_WORDS) for channel in channels]) & 0x7FFFFFFF).equals(0)


def _rounding(code: Code, shown: list[Value], film: FilmFormat) -> Value:
    """Dithers gentle slopes, and leaves flat colour and fine detail alone."""
    total = shown[0] + shown[1] + shown[2]
    if film.is_transparent:
        total = total * shown[3]
    change = total - total.lane(0)
    is_gentle = (change * change < _GENTLE**2).all() & ~change.equals(0).all()
    return code.constant(_DITHER) * is_gentle.to(WHOLE).to(REAL) + _HALF
