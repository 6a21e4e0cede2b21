"""The film on the GPU: one pass from the paint and the layers to the picture."""

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import Node, as_node, constant, lookup, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, named_parts, uniform_vector
from motes.raster.cutting import ShaderInputs, substituted
from motes.raster.film import graphs
from motes.raster.film.graphs import FilmFormat
from motes.raster.film.writing import DITHER_STEP, FLAT, GENTLE
from motes.raster.gpu.bloom import GLOW, BloomPasses
from motes.raster.gpu.commands import CopyGameColors
from motes.raster.gpu.layers import COLOR, DEPTHS
from motes.raster.gpu.nodes import bilinear, change_per_pixel, filling, pixel_number, texel
from motes.raster.gpu.paint import painted_channels
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.projection import Projector
from motes.raster.splats import PIXEL
from motes.raster.tasks import DerivedUniforms, Series, Task
from motes.raster.tiles.layout import ALPHA, BLOCK

PICTURE, GAME_COLORS, PLATE = "picture", "game colors", "plate"
"""The names of the finished picture, of the copy of a game's own, and of the plate's pixels."""


@struct
class _GameColors(Task):
    """Has the game's own picture copied."""

    def run(self) -> Resumable[None]:
        yield CopyGameColors()


class FilmPass:
    """Makes the `task` that finishes frames of one format, given the `Scene.film_uniforms`."""

    def __init__(self, stage: Stage, film: FilmFormat, uniforms: DerivedUniforms) -> None:
        self.format, bloom = film, None
        if film.has_bloom:
            first = uniforms.block.index["film.bloom"]
            strength = uniforms.block.values[first : first + 1]
            bloom = BloomPasses(stage, self._glowing, film, strength)
        is_in_game = film.output == "screen"
        plan = self._onto_game if is_in_game else self._into_picture
        finish = stage.fill((FilmPass, film), plan, uniforms.block)
        under = _GameColors(frame=stage.frame) if is_in_game else None
        self.task = Series(stage.frame, uniforms, bloom, under, finish)

    def _inputs(self, place: Vec, is_inside: bool = True) -> dict[str, Node]:
        paint = painted_channels(self.format.channels, place, is_inside)
        return {
            # A sum in float16 may have overflowed.
            **named_parts("paint", f.min(paint, 1e30)),
            **named_parts("layer", texel(COLOR, place, is_inside)),
            **named_parts("glow", bilinear(f"{GLOW}:0", place * (1 / BLOCK))),
            **named_parts("background", uniform_vector("film.background", 3)),
            "depth": texel(DEPTHS, place, is_inside).x,
            "exposure": uniform("film.exposure"),
            "pixel": lookup(PLATE, pixel_number(place, Projector.width), UINT),
        }

    def _glowing(self, place: Vec) -> Vec:
        return Vec(substituted(graphs.glowing(self.format), self._inputs(place, is_inside=False)))

    def _developed(self, inputs: ShaderInputs) -> Vec:
        for stage in graphs.stages(self.format):
            inputs = {**inputs, **named_parts("paint", Vec(substituted(stage, inputs)))}
        return Vec(substituted(graphs.planes(self.format), inputs))

    def _into_picture(self) -> PassPlan:
        color = self._developed(self._inputs(PIXEL))
        if self.format.output == "linear":
            return PassPlan([filling(color)], Framebuffer(PICTURE, ("rgba32f",)))
        dither = _dither(sum(color[:3]) * color[3]) * self.format.dithers
        dithered = color + f.vec(dither, dither, dither, dither * self.format.is_transparent)
        return PassPlan([filling(dithered)], Framebuffer(PICTURE, ("rgba8",)))

    def _onto_game(self) -> PassPlan:
        left, bottom, _, height = uniform_vector("host.viewport", 4)
        upward = PIXEL - (left, bottom)
        inputs, under = (
            self._inputs(f.vec(upward.x, height - upward.y)),
            texel(f"{GAME_COLORS}:0", upward, True),
        )
        shifts = {f"shift.{n}": constant(8 * n, UINT) for n in range(4)}
        levels = [(part * 255 + 0.5).as_uint() << 8 * n for n, part in enumerate(under)]
        color = self._developed({**inputs, **shifts, "pixel": levels[0] | levels[1] | levels[2]})
        drawn = [Vec(inputs.get(f"{x}.{n}", 0.0) for n in range(4)) for x in ("paint", "layer")]
        drawn = drawn[: 1 + self.format.has_layers]
        alpha = under[ALPHA]
        for each in drawn:
            alpha = f.mix(alpha, 1.0, each[ALPHA])
        is_clear = sum(abs(part) for each in drawn for part in each) == 0
        return PassPlan([filling(f.vec(color[:3], alpha), discards=as_node(is_clear))], None)


def _dither(brightness: Node) -> Node:
    """Bayer's pattern where the picture is a gentle slope, in less than half a level."""
    x, y = (part.as_uint() for part in PIXEL)
    rank = (((x ^ y) & 1) << 3) | ((y & 1) << 2) | ((x ^ y) & 2) | ((y & 2) >> 1)
    change = change_per_pixel(brightness) * (BLOCK - 1)
    is_gentle = (change < GENTLE) & (change > FLAT)
    return f.where(is_gentle, (rank.as_float() - 7.5) * (DITHER_STEP / 255), 0.0)
