"""Bloom on the GPU: passes for the filters of `film.bloom_pyramid`."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import minimum
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.film.bloom_pyramid import BloomPyramid
from motes.raster.gpu.commands import DrawCall, GpuArray, aim_at, draw, fill, write_table
from motes.raster.gpu.nodes import filling, texel, word
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import IS_HALF, PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.shader import VectorUniforms
from motes.raster.splats import PIXEL
from motes.raster.tasks import Task
from motes.raster.tiles.layout import BLOCK

GLOW = "glow"
"""The name of the result, which has a texel for each corner of a block of pixels."""
_MEANS = Framebuffer("bloom 0", ("rgba32f",))
_TAPS_AT_A_TIME = 8
"""A longer filter is drawn several times, so that one shader serves all sizes of frame."""
_BRIGHTEST_HALF = 1e4


@struct
class BloomPasses(Task):
    """Blurs the light that `glowing` gives for a pixel. `key` must settle that graph."""

    pyramid: BloomPyramid
    table: GpuArray
    means: DrawCall
    filters: Sequence[DrawCall]
    uniforms: Annotated[np.ndarray, np.float64, (5,)]
    strength: Annotated[np.ndarray, np.float64, (1,)]
    fitted_to: int = 0
    """The frame's width and height, as one number."""

    def __init__(
        self, stage: Stage, glowing: Callable[[Vec], Vec], key: Hashable, strength: np.ndarray
    ) -> None:
        pyramid, block = BloomPyramid(), VectorUniforms("bloom", {"filter": 5})
        super().__init__(stage.frame, pyramid=pyramid, uniforms=block.values, strength=strength)
        self.table = stage.array("bloom")
        self.means = stage.call((BloomPasses, key), partial(_means, glowing))
        model, calls = stage.call(_filter, _filter, block), []
        for each in pyramid.filters:
            name = GLOW if each is pyramid.filters[-1] else f"bloom {each.target.number}"
            target, source = Framebuffer(name, ("blended",)), f"bloom {each.source.number}:0"
            textures = tuple(x if x == "bloom" else source for x in model.render_pass.textures)
            render_pass = model.render_pass._replace(textures=textures, target=target)
            calls.append(DrawCall(render_pass, stage.target(target), model.launch, model.words))
        self.filters = calls

    def run(self) -> Resumable[None]:
        proj, filters, uniforms = self.frame.projections[0], self.pyramid.filters, self.uniforms
        size = int(proj.width) << 16 | int(proj.height)
        if size != self.fitted_to:
            self.fitted_to = 0
            yield from self.pyramid.fit(proj.width, proj.height)
            self.fitted_to = size
        yield from write_table(self.table, self.pyramid.table.view(np.uint32), size)
        blocks = filters[0].source.counts
        yield from fill(self.means, float(blocks[1]), float(blocks[0]))
        for n in range(len(filters)):
            each, call, counts = filters[n], self.filters[n], filters[n].target.counts
            yield from aim_at(call.target, float(counts[1]), float(counts[0]), not each.adds)
            uniforms[0], uniforms[1], uniforms[2] = each.axis, each.start, each.taps
            uniforms[3] = each.gain * (self.strength[0] if n == len(filters) - 1 else 1.0)
            for tap in range(0, each.taps, _TAPS_AT_A_TIME):
                uniforms[4] = tap
                yield from draw(call, 1)


def _means(glowing: Callable[[Vec], Vec]) -> PassPlan:
    corner = f.floor(PIXEL) * BLOCK
    total = sum(glowing(corner + f.vec(x, y)) for y in range(BLOCK) for x in range(BLOCK))
    mean = f.min(total * BLOCK**-2, f.where(IS_HALF, _BRIGHTEST_HALF, FAR))
    return PassPlan([filling(f.vec(mean, 0.0))], _MEANS)


def _filter() -> PassPlan:
    axis, start, taps, gain, first_tap = uniform_vector("bloom.filter", 5)
    row = start.as_uint() + f.where(axis > 0, PIXEL.x, PIXEL.y).as_uint() * (taps + 1).as_uint()
    step = f.vec(axis, 1 - axis)
    first, total = PIXEL * (1 - step) + step * word("bloom", row), f.vec(0.0, 0.0, 0.0)
    for n in range(_TAPS_AT_A_TIME):
        tap = minimum(first_tap + n, taps - 1)
        weight = word("bloom", row + (tap + 1).as_uint()) * f.where(first_tap + n < taps, gain, 0.0)
        total += Vec(texel("source:0", first + step * tap, is_inside=True)[:3]) * weight
    return PassPlan([filling(f.vec(total, 0.0))], _MEANS, "add")
