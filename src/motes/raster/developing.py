"""The loops that finish tiles: they run the film over each block, and write it to the frame."""

from types import SimpleNamespace

import numpy as np
from llvmlite import ir

from motes.raster import film
from motes.raster.film import Stock
from motes.raster.native import REAL, WHOLE, WORD, Code, Layout, Pointer, Value, Variable, routine
from motes.raster.painting import blocks_in
from motes.raster.shaders import Shader
from motes.raster.tiles import (
    BLOCKS,
    LANES,
    Patch,
    Tile,
    between_corners,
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
def keeper(code: Code, stock: Stock) -> None:
    """Puts a painted tile aside until the bloom is known, and notes how much each block glows."""
    address, workspace, number, marks = code.parameters
    given, tile = FILM.read(address), Tile(workspace, stock.channels)
    with blocks_in(code, tile, given.width, given.height) as (column, row, patch):
        block = tile.block(column, row)
        paint = vectors(block, stock.channels)
        with code.when(marks > 0):
            store_vectors(tile.block(column, row, _kept(given, tile, number)), paint)
            clear_vectors(block, stock.channels)
        inputs = _named("paint", paint) | _layers(given, patch, stock.layer_planes)
        glowing = Shader.of(film.glowing(stock)).run(code, inputs)
        cell = (tile.origin[1] + row) * given.means_pitch + tile.origin[0] + column
        given.means[cell * 4] = _sums([*glowing, glowing[0]]) * (1 / LANES)


def _sums(four: list[Value]) -> Value:
    """A vector of the totals of four vectors."""

    def merged(a: Value, b: Value, lanes: int) -> Value:
        return a.pick(range(0, 2 * lanes, 2), b) + a.pick(range(1, 2 * lanes, 2), b)

    total = merged(merged(*four[:2], LANES), merged(*four[2:], LANES), LANES)
    for lanes in (LANES // 2, LANES // 4):
        total = merged(total, total, lanes)
    return total


@routine
def developer(code: Code, stock: Stock) -> None:
    """Writes a tile to the frame's pixels, and leaves it clear."""
    address, workspace, number, _ = code.parameters
    given, tile = FILM.read(address), Tile(workspace, stock.channels)
    blocks = tile.blocks
    if stock.has_bloom:
        is_empty = given.starts[number].equals(given.starts[number + 1])
        blocks = (
            _kept(given, tile, number).address.unless(is_empty, blocks.address).pointing_at(REAL)
        )
    is_plain = not (stock.has_layers or stock.has_bloom)
    skips_clear = is_plain and stock.output == "screen"
    blank, has_blank = Variable(code.constant(np.zeros(LANES, int), WORD)), Variable(code.whole(0))
    with blocks_in(code, tile, given.width, given.height) as (column, row, patch):
        block = tile.block(column, row, blocks)
        paint = vectors(block, stock.channels)
        bits = [channel.bits_as(_WORDS) for channel in paint]
        is_clear = (_either(bits) << 1).equals(0)
        # On a plain background, every clear block comes out as the first did.
        is_known = is_clear.all() & (has_blank.get() >= (0 if skips_clear else 1))
        with code.either(is_known) as (known, new):
            with known:
                if not skips_clear:
                    patch.write(given.pixels, given.pitch, blank.get())
            with new:
                inputs = _named("paint", paint) | _surroundings(
                    given, stock, tile, column, row, patch
                )
                pixels = _develop(code, stock, given, patch, inputs, is_clear)
                if pixels and is_plain and not skips_clear:
                    blank.set(blank.get().unless(is_clear.all(), pixels))
                    has_blank.set(has_blank.get().unless(is_clear.all(), 1))
                if not stock.has_bloom:
                    clear_vectors(block, stock.channels)


def _either(words: list[Value]) -> Value:
    return words[0] | _either(words[1:]) if words[1:] else words[0]


def _surroundings(
    given: SimpleNamespace, stock: Stock, tile: Tile, column: Value, row: Value, patch: Patch
) -> dict[str, Value]:
    """The film's inputs other than the paint."""
    inputs = vars(given) | _layers(given, patch, stock.layer_planes)
    if stock.has_bloom:
        corner = (tile.origin[1] + row) * given.glow_pitch + tile.origin[0] + column
        glow = [
            between_corners(given.glow + (corner * 4 + n), 4, given.glow_pitch * 4)
            for n in range(3)
        ]
        inputs |= _named("glow", glow)
    if stock.output == "screen":
        inputs |= _named("shift", [inputs[f"shift.{n}"].to(WORD) for n in range(4)])
        inputs["pixel"] = patch.read(given.pixels, given.pitch)
    return inputs


def _develop(
    code: Code,
    stock: Stock,
    given: SimpleNamespace,
    patch: Patch,
    inputs: dict[str, Value],
    is_clear: Value,
) -> Value | None:
    """Writes one block, and returns its words unless they are floats."""
    shown = Shader.of(film.developed(stock)).run(code, inputs)
    if stock.output == "linear":
        for n, channel in enumerate(shown):
            patch.write(
                given.pixels.of(REAL) + given.width * given.height * n, given.pitch, channel
            )
        return None
    rounding = code.constant(0.501) if stock.output == "screen" else _rounding(code, shown, stock)
    inputs = inputs | _named("shown", shown) | {"rounding": rounding}
    (pixels,) = Shader.of([film.packed(stock)]).run(code, inputs)
    if stock.output == "screen":
        if stock.has_layers:
            light = [inputs[f"layer.{n}"].bits_as(_WORDS) for n in range(stock.layer_planes)]
            is_clear = is_clear & _either(light).equals(0)
        pixels = pixels.unless(is_clear, inputs["pixel"])
    patch.write(given.pixels, given.pitch, pixels)
    return pixels


def _rounding(code: Code, shown: list[Value], stock: Stock) -> Value:
    """Dithers gentle slopes, and leaves flat colour and fine detail alone."""
    total = shown[0] + shown[1] + shown[2]
    if stock.is_transparent:
        total = total * shown[3]
    change = total - total.lane(0)
    is_gentle = (change * change < _GENTLE**2).all() & ~change.equals(0).all()
    return code.constant(np.full(LANES, 0.501)).unless(is_gentle, code.constant(_DITHER + 0.5))
