"""A block of noise that tiles, for the detail that is finer than the cells.

Its height is Worley's cellular noise in a few octaves, which is round on top and creased between,
as billows are. It also has a smooth displacement, which draws edges out into wisps.
"""

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined
from motes.backend.functions.intrinsics import load_vector
from motes.backend.functions.simd import joined, shuffle, splat, truncated, vector
from motes.geometry.quads import dot
from motes.raster.intrinsics import fuse_arithmetic

SIDE = 48
"""The block has one texel more each way, so that blending never wraps."""
TEXELS_A_CELL = {2: 0.9, 3: 3.0}
"""A canvas has finer cells, and no billows in depth to give it form."""
WIDTH = 8
"""A texel is a displacement and a spare number, then the height's gradient and the height."""
_OCTAVES = (4, 0.9, 0.9), (9, 0.7, 0.6), (19, 0.5, 0.35)
"""The billows along a side, their height, and their displacement."""
_MEAN_SQUARE = 0.278
"""Of the distance to the nearest billow's middle."""


@inlined
def units() -> ndarray:
    """What 1 in a texel's bytes stands for. Bytes let the whole block stay in the cache."""
    return vector(1, 1, 1, 1, 3, 3, 3, 1) * (1 / 127)


def fill_noise(table: ndarray, start: int, stop: int) -> None:
    """Fills a range of the block's layers."""
    for z in range(start, stop):
        for y in range(SIDE + 1):
            for x in range(SIDE + 1):
                total = splat(0, WIDTH)
                for count, height, shift in _OCTAVES:
                    place = vector(x % SIDE, y % SIDE, z % SIDE, 0) * (count / SIDE)
                    way, bump = _octave(place, count)
                    total += joined(way * shift, bump * height)
                for k in range(WIDTH):
                    table[z, y, x, k] = int(
                        np.floor(min(max((total / units())[k], -127.0), 127.0) + 0.5)
                    )


def _octave(place: ndarray, count: int) -> tuple[ndarray, ndarray]:
    """The gradient is per billow, not per texel, so that small ones are as steep as large."""
    whole, nearest, way = np.floor(place), splat(2, 4), splat(0, 4)
    for n in range(27):
        step = vector(n % 3 - 1, n // 3 % 3 - 1, n // 9 - 1, 0)
        x, y, z = [(int(whole[k] + step[k]) + count) % count for k in range(3)]
        bits = _hashed(((z * count + y) * count + x) * 31 + count)
        offset = whole + step + _fractions(bits) - place
        if dot(offset, offset) < dot(nearest, nearest):
            nearest = offset
        weight = max(1 - dot(offset, offset), 0.0)
        way += (_fractions(_hashed(bits)) - vector(0.5, 0.5, 0.5, 0)) * (weight * weight)
    return way, nearest * 2 + vector(0, 0, 0, _MEAN_SQUARE - dot(nearest, nearest))


@inlined
def _hashed(bits: int) -> int:
    bits = (bits ^ bits >> 16) * 0x7FEB352D & 0xFFFFFFFF
    bits = (bits ^ bits >> 15) * 0x2C1B3C6D & 0xFFFFFFFF
    return bits ^ bits >> 16


@inlined
def _fractions(bits: int) -> ndarray:
    return vector(bits & 1023, bits >> 10 & 1023, bits >> 20 & 1023, 0) * (1 / 1024)


@inlined
def noise_at(table: ndarray, place: ndarray) -> ndarray:
    """The noise in `units`, at a place in texels that may be far outside the block."""
    fuse_arithmetic()
    held = np.minimum(np.maximum(0.0, place - np.floor(place * (1 / SIDE)) * SIDE), SIDE - 1e-3)
    whole, row = truncated(held), WIDTH * (SIDE + 1)
    shares, layer = held - np.float32(whole), row * (SIDE + 1)
    first = int(whole[2] * layer + whole[1] * row + whole[0] * WIDTH)
    a, b, c, d = [
        np.float32(load_vector(table.reshape(-1), first + n, 2 * WIDTH))
        for n in (0, row, layer, layer + row)
    ]
    near, far = a + (b - a) * shares[1], c + (d - c) * shares[1]
    pair = near + (far - near) * shares[2]
    left, right = shuffle(pair, *range(WIDTH)), shuffle(pair, *range(WIDTH, 2 * WIDTH))
    return left + (right - left) * shares[0]
