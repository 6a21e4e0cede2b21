"""The film, as graphs: from what was painted to the colours that are shown."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node, as_node, column, constant, select
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, column_vector, each, named_parts
from motes.raster import srgb
from motes.raster.cutting import substituted
from motes.raster.film.palette import Levels, nearest
from motes.raster.layers import FAR
from motes.raster.tiles.layout import ALPHA, COVERING, FILTER, has_covering, has_filter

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
    dithers: bool = True
    palette: tuple[Levels, ...] = ()
    rounds_solids: bool = False
    """Whether the palette also holds wherever the column "depth" shows a solid."""
    has_plate: bool = False

    @property
    def is_over_pixels(self) -> bool:
        """Whether it is laid over the column "pixel", which is neither exposed nor tone mapped."""
        return self.has_plate or self.output == "screen"

    @property
    def is_transparent(self) -> bool:
        return has_covering(self.channels)

    def for_bloom(self) -> "FilmFormat":
        """The format with only what `glowing` depends on, so that more films share its code."""
        has_layers = self.has_layers and self.layers_glow
        plain = FilmFormat(self.output, self.channels, self.is_linear, "none", has_layers, True)
        return plain._replace(has_plate=self.has_plate)

    @property
    def layer_planes(self) -> int:
        return self.has_layers * (4 if self.is_transparent or self.is_over_pixels else 3)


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
    filter: Vec | None = None
    """An alpha for each of red, green and blue, if those differ."""

    def over(self, under: "_Layer") -> "_Layer":
        through = 1 - self.alpha
        return _Layer(
            self.light + under.light * (through if self.filter is None else 1 - self.filter),
            self.alpha + under.alpha * through,
            self.covering + under.covering * through,
        )


def _painted(film: FilmFormat) -> _Layer:
    channels = column_vector("paint", film.channels)
    return _Layer(
        Vec(channels[:ALPHA]),
        channels[ALPHA] if film.channels > ALPHA else 0.0,
        channels[COVERING] if film.is_transparent else 0.0,
        Vec(channels[-FILTER:]) if has_filter(film.channels) else None,
    )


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
    return [_in_palette(film)] if film.palette else _true_color_stages(film)


def _in_palette(film: FilmFormat) -> Vec:
    """All the stages in one, since only the first can tell what the particles have touched."""
    shown = _composed(film._replace(output="bytes") if film.output == "linear" else film)
    marks = [*column_vector("paint", film.channels), *column_vector("glow", 3 * film.has_bloom)]
    is_touched = sum(map(abs, marks)) > 0
    if film.rounds_solids:
        is_touched |= column("depth") < FAR / 2
    rounded, alpha = nearest(Vec(shown[:ALPHA]), film.palette), as_node(1.0)
    if film.is_transparent:
        alpha = (shown[ALPHA] >= 0.5).as_float()
    if film.output == "linear":
        rounded, shown = each(srgb.decoded, rounded), _composed(film)
    # On a game's layer, the last channel leaves as it is a pixel that was rounded to nothing.
    rounded = Vec(f.vec(rounded * alpha, alpha, alpha)[: len(shown)])
    return f.where(is_touched, rounded, shown)


def _composed(film: FilmFormat) -> Vec:
    first, *later = _true_color_stages(film)
    for stage in later:
        first = Vec(substituted(stage, named_parts("paint", first)))
    return first


def _true_color_stages(film: FilmFormat) -> list[Vec]:
    picture, tonemap = _exposed(film), film.tonemap
    if film.output == "linear":
        picture = picture.over(_on_screen(film)) if film.has_plate else picture
        return [Vec(_in_linear_light(picture, film)[: film.channels])]
    if film.is_over_pixels:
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
    elif not (film.is_over_pixels or film.is_transparent):
        picture = picture.over(_Layer(column_vector("background", 3), 1.0, 0.0))
    light = picture.light + column_vector("glow", 3) if film.has_bloom else picture.light
    exposure = column("exposure")
    alphas = picture.filter
    if film.has_layers and (alphas := _painted(film).filter) is not None:
        alphas = f.mix(alphas, 1.0, _solids(film).alpha)
    return _Layer(light * exposure, picture.alpha, picture.covering * exposure, alphas)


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
