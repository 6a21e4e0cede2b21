"""The film, as graphs: from what was painted to the colours that are shown."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node, as_node, column, constant, select
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, column_vector, each
from motes.raster import srgb
from motes.raster.tiles.layout import ALPHA, COVERING

Output = Literal["bytes", "linear", "screen"]
_WHITE = 1000.0
"""Light that every tone map shows as white."""


class FilmFormat(NamedTuple):
    """All that the film's code depends on. The output "screen" blends onto existing pixels."""

    output: Output
    channels: int
    is_linear: bool
    tonemap: str
    has_layers: bool
    has_bloom: bool
    layers_glow: bool = False

    @property
    def is_transparent(self) -> bool:
        return self.channels > COVERING

    def for_bloom(self) -> "FilmFormat":
        """The format with only what `glowing` depends on, so that more films share its code."""
        return self._replace(tonemap="none", has_layers=self.has_layers and self.layers_glow)

    @property
    def layer_planes(self) -> int:
        return self.has_layers * (4 if self.is_transparent or self.output == "screen" else 3)


def _quotients(above: Vec, below: Vec) -> Vec:
    """Three quotients from one division, which is the slowest thing that the film does."""
    red, green, blue = below
    return above * f.vec(green * blue, red * blue, red * green) * (1 / (red * green * blue))


def _filmic(light: Vec) -> Vec:
    """Leaves dark colours as they are, and lets any colour burn slowly out to white."""
    light += f.max(f.max(*light) - 1, 0.0) * 0.015
    rising = light * (1 + light * 0.5)
    return _quotients(rising, 1 + rising)


def _aces(light: Vec) -> Vec:
    """Krzysztof Narkowicz's fit of the ACES curve."""
    return _quotients(light * (2.51 * light + 0.03), light * (2.43 * light + 0.59) + 0.14)


_TONEMAPS: dict[str, Callable[[Vec], Vec]] = {
    "filmic": _filmic,
    "aces": _aces,
    "reinhard": lambda light: _quotients(light, 1 + light),
}


def _mapped(light: Vec, tonemap: str) -> Vec:
    return light if tonemap == "none" else _TONEMAPS[tonemap](f.min(light, _WHITE))


class _Layer(NamedTuple):
    """Premultiplied light and alpha. `covering` sums the part of the light that is not additive."""

    light: Vec
    alpha: Node | float
    covering: Node | float

    def over(self, under: "_Layer") -> "_Layer":
        through = 1 - self.alpha
        return _Layer(
            self.light + under.light * through,
            self.alpha + under.alpha * through,
            self.covering + under.covering * through,
        )


def _painted(film: FilmFormat) -> _Layer:
    channels = [*column_vector("paint", film.channels), 0.0, 0.0]
    return _Layer(Vec(channels[:ALPHA]), channels[ALPHA], channels[COVERING])


def _solids(film: FilmFormat) -> _Layer:
    light = column_vector("layer", 3)
    alpha = column("layer.3") if film.layer_planes > ALPHA else 1.0
    if not film.is_linear:
        light = each(srgb.encoded, light * (1 / (alpha + 1e-9))) * alpha
    return _Layer(light, alpha, sum(light))


def _on_screen(film: FilmFormat) -> _Layer:
    pixel = column("pixel", UINT)
    *color, stored = (((pixel >> shift) & 255).as_float() * (1 / 255) for shift in _shifts(film))
    alpha = stored if film.is_transparent else 1.0
    light = (each(srgb.decoded, Vec(color)) if film.is_linear else Vec(color)) * alpha
    return _Layer(light, alpha, sum(light))


def _shifts(film: FilmFormat) -> list[Node | int]:
    """Where red, green, blue and alpha lie in a pixel's word."""
    return [column(f"shift.{n}", UINT) if film.output == "screen" else 8 * n for n in range(4)]


def glowing(film: FilmFormat) -> Vec:
    """The light that blooms: all of the particles', and what solids have above white."""
    painted = _painted(film)
    if not film.has_layers:
        return painted.light
    return painted.light + f.max(_solids(film).light - 1, 0.0) * (1 - painted.alpha)


def stages(film: FilmFormat) -> list[Vec]:
    """Graphs that each read the tile's channels, and give the next ones.

    The last leaves sRGB with straight alpha, or for a linear picture, premultiplied light.
    """
    picture, tonemap = _exposed(film), film.tonemap
    if film.output == "linear":
        return [Vec(_in_linear_light(picture, film)[: film.channels])]
    if film.output == "screen":
        # The game's own picture is not tone mapped.
        picture = picture._replace(light=_mapped(picture.light, tonemap)).over(_on_screen(film))
        tonemap = "none"

    def encoded(light: Vec) -> Vec:
        return Vec(each(srgb.encoded if film.is_linear else f.clamp, light))

    if not film.is_transparent:
        return [_mapped(picture.light, tonemap), encoded(_painted(film).light)]
    straight = _straight(picture, lambda light: encoded(_mapped(light, tonemap)))
    if film.output != "screen":
        return [straight]
    # A clear pixel's colour would not survive being premultiplied, so `packed` must leave it.
    drawn = [*column_vector("paint", film.channels), *column_vector("layer", film.layer_planes)]
    return [f.vec(straight, sum(abs(part) for part in drawn))]


def _exposed(film: FilmFormat) -> _Layer:
    """The splats over the solids or the background, with their glow."""
    picture = _painted(film)
    if film.has_layers:
        picture = picture.over(_solids(film))
    elif film.output != "screen" and not film.is_transparent:
        picture = picture.over(_Layer(column_vector("background", 3), 1.0, 0.0))
    light = picture.light + column_vector("glow", 3) if film.has_bloom else picture.light
    exposure = column("exposure")
    return _Layer(light * exposure, picture.alpha, picture.covering * exposure)


def _in_linear_light(picture: _Layer, film: FilmFormat) -> Vec:
    light, alpha = picture.light, picture.alpha if film.is_transparent else 1.0
    if film.is_linear:
        return f.vec(light, alpha)
    scale = f.max(f.max(*light), alpha, 1e-9)
    return f.vec(each(srgb.decoded, light * (1 / scale)) * scale, alpha)


def _straight(picture: _Layer, shown: Callable[[Vec], Vec]) -> Vec:
    """Converts premultiplied light to straight alpha, in which additive light has no exact form.

    What covers keeps its own colour and alpha. Light on top of that gets the least alpha with which
    it looks right over black.
    """
    alpha = f.clamp(picture.alpha)
    covering = f.min(picture.light * f.clamp(picture.covering / sum(picture.light)), alpha * 1e6)
    own = covering * (1 / (alpha + 1e-12))
    over_black = shown(own) * alpha + f.max(
        shown(picture.light) - shown(f.min(covering, alpha)), 0.0
    )
    alpha = f.min(f.max(alpha, *over_black), 1.0)
    return f.vec(f.min(over_black * f.where(alpha > 0.4 / 255, 1 / alpha, 0.0), 1.0), alpha)


def planes(film: FilmFormat) -> Vec:
    """Red, green, blue and alpha, after the `stages`."""
    return f.vec(_painted(film).light, _painted(film).alpha if film.is_transparent else 1.0)


def packed(film: FilmFormat) -> Node:
    """A pixel's 32-bit word after the `stages`. The column "rounding" is added to its levels."""
    levels = [level.as_uint() for level in planes(film) * 255 + column("rounding")]
    shifts, pixel = _shifts(film), column("pixel", UINT)
    if not film.is_transparent:
        levels[ALPHA] = (
            (pixel >> shifts[ALPHA]) & 255 if film.output == "screen" else constant(255, UINT)
        )
    red, green, blue, alpha = (level << shift for level, shift in zip(levels, shifts, strict=True))
    word = as_node(red | green | blue | alpha)
    if film.output == "screen" and film.is_transparent:
        return select(_painted(film).covering > 0, word, pixel)
    return word
