"""Bloom on the GPU: a pass for each filter of `film.bloom`'s pyramid."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from motes.formula import library as f
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.film.bloom import BloomFilter, BloomGrid, bloom_filters
from motes.raster.gpu.nodes import filling, record_field, texel
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.shader import VectorUniforms
from motes.raster.splats import PIXEL
from motes.raster.tiles.layout import BLOCK

GLOW = "glow"
"""The name of the result, which has a texel for each corner of a block of pixels."""
_TAPS_AT_A_TIME = 8
"""Filters are filled up to a multiple of this, so that few sizes of frame need other shaders."""


class BloomPasses:
    """Blurs the light that `glowing` gives for a pixel. `key` must settle that graph."""

    def __init__(self, stage: Stage, glowing: Callable[[Vec], Vec], key: Hashable) -> None:
        self._stage, self._uniforms = stage, VectorUniforms("bloom", {"scales": 2})
        self._means = stage.call((BloomPasses, key), partial(_means, glowing))

    def draw(self, size: tuple[int, int], strength: float) -> None:
        stage, filters = self._stage, bloom_filters(*size)
        if stage.has_changed("bloom", size):
            tables = [_table_of(each) for each in filters]
            stage.write_records("bloom", [(table, table.shape[1]) for table in tables])
        stage.fill(self._means, filters[0].source.counts[::-1])
        source, levels = _grid("means"), dict[BloomGrid, Framebuffer]()
        for n, each in enumerate(filters):
            # Each filter reads the last one's result, and on the way up adds to an earlier one.
            target, earlier = (
                _grid(GLOW if each is filters[-1] else f"bloom {n}"),
                levels.get(each.target),
            )
            key = n, each.axis, _taps(each), source, earlier, target
            self._uniforms.values[:] = each.retained, strength if each is filters[-1] else each.gain
            stage.fill(
                stage.call(key, partial(_filter, *key), self._uniforms), each.target.counts[::-1]
            )
            source = levels[each.target] = target


def _grid(name: str) -> Framebuffer:
    return Framebuffer(name, ("rgba32f",))


def _taps(each: BloomFilter) -> int:
    return -(-each.weights.shape[1] // _TAPS_AT_A_TIME) * _TAPS_AT_A_TIME


def _table_of(each: BloomFilter) -> np.ndarray:
    """For each cell, the first one to read and the weights."""
    table = np.zeros((1 + _taps(each), len(each.firsts)), np.float32)
    table[0], table[1 : 1 + each.weights.shape[1]] = each.firsts, each.weights.T
    return table


def _means(glowing: Callable[[Vec], Vec]) -> PassPlan:
    corner = f.floor(PIXEL) * BLOCK
    total = sum(glowing(corner + f.vec(x, y)) for y in range(BLOCK) for x in range(BLOCK))
    return PassPlan([filling(f.vec(total * BLOCK**-2, 0.0))], _grid("means"))


def _filter(
    number: int,
    axis: int,
    taps: int,
    source: Framebuffer,
    earlier: Framebuffer | None,
    target: Framebuffer,
) -> PassPlan:
    """Axis 0 runs down."""
    cell = PIXEL[1 - axis].as_uint()
    first, *weights = (record_field("bloom", number, n, cell) for n in range(1 + taps))
    retained, gain = uniform_vector("bloom.scales", 2)
    total = f.vec(0.0, 0.0, 0.0, 0.0)
    for n, weight in enumerate(weights):
        place = f.vec(first + n, PIXEL.y) if axis else f.vec(PIXEL.x, first + n)
        total += texel(f"{source.name}:0", place) * weight
    total *= gain
    if earlier is not None:
        total += texel(f"{earlier.name}:0") * retained
    return PassPlan([filling(total)], target)
