"""The paint on the GPU: the framebuffer that splats are blended into, and where its channels lie.

All of it is blended by the same rule, each texture with its own alpha. So where a look multiplies,
red, green and blue have a texture each.
"""

from collections.abc import Sequence

from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.gpu.nodes import texel
from motes.raster.gpu.passes import Framebuffer
from motes.raster.tiles.layout import (
    ALPHA,
    BLUE,
    COVERING,
    FILTER,
    GREEN,
    RED,
    has_covering,
    has_filter,
)

_UNUSED = 99


def _textures(channels: int) -> Sequence[tuple[int, ...]]:
    """The channel in each part of each texture."""
    covering = (COVERING if has_covering(channels) else _UNUSED, _UNUSED, _UNUSED, ALPHA)
    if has_filter(channels):
        return [*((n, _UNUSED, _UNUSED, channels - FILTER + n) for n in range(FILTER)), covering]
    return [(RED, GREEN, BLUE, ALPHA), covering][: 1 + has_covering(channels)]


def paint_framebuffer(channels: int) -> Framebuffer:
    return Framebuffer("paint", tuple("blended" for _ in _textures(channels)))


def paint_colors(channels: int, paint: Sequence[Node]) -> list[Vec]:
    """What a splat gives each texture. The channels that it lacks are 0."""
    return [
        Vec(paint[n] if n < len(paint) else 0.0 for n in parts) for parts in _textures(channels)
    ]


def painted_channels(channels: int, place: Vec, is_inside: bool) -> Vec:
    found: dict[int, Node] = {}
    for number, parts in enumerate(_textures(channels)):
        found = dict(zip(parts, texel(f"paint:{number}", place, is_inside), strict=True)) | found
    return Vec(found[n] for n in range(channels))
