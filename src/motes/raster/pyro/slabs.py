"""Slabs: what a tile's rays gather between two depths, as a square of texels for a splat.

A texel is two words. The first has the square roots of red and green in 16 bits each. The second
has that of blue in 15, the alpha in 12, and in 5 how far through the slab the gas is.
"""

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.backend.functions.simd import LANES, gather, lane_numbers, truncated
from motes.formula import library as f
from motes.formula.graph import Node, lookup
from motes.formula.operations import UINT
from motes.raster.splats import Paint

TILE = 32
"""Its side in pixels."""
PIXELS = TILE * TILE
SLAB_WORDS = 2 * PIXELS
SLAB_COLUMNS = "slab.x", "slab.y", "slab.near", "slab.far"
RAY_WIDTH = 8
"""A ray's sums are red, green, blue, alpha, a weight, that times the depth, and two to spare."""
SUMS = 6
SPENT = 0.004
"""A ray ends when less than this gets through to it, and counts as opaque."""
_BRIGHTEST = 128.0


def write_slab(
    rays: ndarray,
    across: int,
    rows: ndarray,
    before: ndarray,
    depths: tuple[float, float],
    out: ndarray,
) -> None:
    """Writes a slab's texels, from the sums of `across` rays each way.

    The last rays are on the next tile's first pixels. The sums are spread over the pixels, and not
    each slab's part of them: else the slabs would not add up between two rays that end in different
    ones. `before` has the sums as the last slab left them.
    """
    pitch = np.float32((across - 1) / TILE)
    for x in range(0, TILE, LANES):
        places = (lane_numbers(LANES) + x) * pitch
        lefts, shares = truncated(places), places - np.floor(places)
        for j in range(across):
            left, right = [gather(rays, lefts + (j * across + n), SUMS) for n in (0, 1)]
            for k in tuple(range(SUMS)):
                store_vector(rows[j, k], x, left[k] + (right[k] - left[k]) * shares)
    near, scale = np.float32(depths[0]), np.float32(31 / (depths[1] - depths[0]))
    for y in range(TILE):
        j = int(y * pitch)
        for x in range(0, TILE, LANES):
            at = y * TILE + x
            above, below = [
                [load_vector(rows[j + n, k], x, LANES) for k in range(SUMS)] for n in (0, 1)
            ]
            sums = [a + (below[k] - a) * (np.float32(y) * pitch - j) for k, a in enumerate(above)]
            # It becomes so by degrees, or a bright background would show where rays end.
            opacity = np.maximum(sums[3], 1 - 1.5 * np.maximum(1 - SPENT - sums[3], 0.0))
            now = (*sums[:3], opacity, *sums[4:])
            then = [load_vector(before[k], at, LANES) for k in range(SUMS)]
            for k, values in enumerate(now):
                store_vector(before[k], at, values)
            red, green, blue, alpha, weight, moment = [a - then[k] for k, a in enumerate(now)]
            gain = 1 / np.maximum(1 - then[3], 1e-4)
            way = np.minimum(np.maximum(0.0, (moment / (weight + 1e-12) - near) * scale), 31.0)
            cover = truncated(np.minimum(np.maximum(0.0, alpha * gain), 1.0) * 4095 + 0.5)
            store_vector(out, at, _root(red * gain, 65535) | _root(green * gain, 65535) << 16)
            rest = _root(blue * gain, 32767) | cover << 15 | truncated(way + 0.5) << 27
            store_vector(out, PIXELS + at, rest)


@inlined
def _root(light: ndarray, max_level: int) -> ndarray:
    share = np.minimum(np.maximum(0.0, light * (1 / _BRIGHTEST)), 1.0)
    return truncated(np.sqrt(share) * max_level + 0.5)


def texel_of(slab: Node, x: Node, y: Node) -> tuple[Paint, Node]:
    """Graph code for a texel's paint, and how far through the slab it is, from 0 to 1."""
    index = slab * SLAB_WORDS + y.as_uint() * TILE + x.as_uint()
    first, second = (lookup("texels", index + n * PIXELS, UINT) for n in range(2))
    roots = f.vec(_share(first, 0, 16), _share(first, 16, 16), _share(second, 0, 15))
    return Paint(roots * roots * _BRIGHTEST, _share(second, 15, 12)), _share(second, 27, 5)


def _share(word: Node, first: int, bits: int) -> Node:
    max_level = (1 << bits) - 1
    return ((word >> first) & max_level).as_float() * (1 / max_level)
