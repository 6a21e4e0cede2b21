"""The built-in shapes of sprites. Each gives the share of a pixel that it covers."""

import math
from collections.abc import Callable
from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.looks.waves import Random, billows, wave


class SpritePixel(NamedTuple):
    """A pixel of a sprite. `uv` runs from -1 to 1, y downward, and `radii` are in pixels."""

    uv: Vec
    radii: Vec
    is_oblong: bool
    random: Random
    progress: Node

    @property
    def square(self) -> Node:
        """The square of the distance from the centre."""
        return f.dot(self.uv, self.uv)


class Mask(NamedTuple):
    """The shape of a sprite: `cover` gives a pixel's coverage, and `area` is the mean of that.

    Between the radii `detail`, in pixels, it turns into a blur of the same light, which does not
    flicker. Above the radius `smooth`, it hardly changes from one pixel to the next.
    """

    cover: Callable[[SpritePixel], Node]
    area: Node | float
    detail: tuple[float, float] | None = None
    smooth: float | None = None
    is_hard: bool = False
    is_round: bool = True
    has_billows: bool = False


def soft(spot: SpritePixel) -> Node:
    return f.max(1 - spot.uv.y**2 - spot.uv.x**2, 0.0) ** 3


def square(spot: SpritePixel) -> Node:
    """Exactly the share of the pixel that the sprite's rectangle covers."""
    sides = f.clamp(spot.radii + 0.5 - f.abs(spot.uv) * spot.radii)
    return sides.x * sides.y


def _within(spot: SpritePixel, radius: Node | float) -> Node:
    """A disc whose rim is one pixel wide."""
    if spot.is_oblong:
        steepness = 0.5 / (f.length(spot.uv * (1 / spot.radii)) + 1e-9)
    else:
        steepness = spot.radii.x * (0.5 / radius)
    return f.clamp((radius * radius - spot.square) * steepness + 0.5)


def _disc(spot: SpritePixel) -> Node:
    return _within(spot, 1.0)


def _ring(spot: SpritePixel) -> Node:
    return f.max(_within(spot, 1.0) - _within(spot, 0.8), 0.0)


def _ray(along: Node, aside: Node, width: Node | float, pixel: Node) -> Node:
    """A spike both ways from the centre. Where it is thinner than a pixel it dims instead."""
    left = f.max(1 - abs(along), 0.0)
    thin = left * left * width
    wide = thin + pixel
    return f.max(1 - abs(aside) / wide, 0.0) ** 2 * f.min(2 * thin / wide, 1.0) * left


def _star(spot: SpritePixel) -> Node:
    """A glint with four points."""
    (x, y), pixel = spot.uv, 1.2 / spot.radii
    rays = _ray(x, y, 0.2, pixel.y) + _ray(y, x, 0.2, pixel.x)
    return f.min(rays + soft(spot) * (0.006 / (spot.square + 0.008)), 1.0)


def _flare(spot: SpritePixel) -> Node:
    """A hot core in a wide glow, with six rays and the faint ring that a lens makes."""
    square, pixel = spot.square, 1.2 / f.min(*spot.radii)
    total = soft(spot) * (0.014 / (square + 0.013))
    total += f.max(1 - ((square - 0.3) * 9) ** 2, 0.0) ** 2 * 0.008
    for degrees, length in ((8, 1.0), (68, 0.7), (128, 0.7)):
        axis = f.vec(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        total += (
            _ray(f.dot(axis, spot.uv) * (1 / length), f.cross(axis, spot.uv), 0.05, pixel) * 0.6
        )
    return f.min(total, 1.0)


def _puff(spot: SpritePixel) -> Node:
    """A ragged cloud that differs by particle, and churns slowly as it ages."""
    large, middle, small = billows(spot.uv, spot.random, spot.progress)
    body = f.max(1 - spot.square, 0.0)
    ragged = f.max(body * 0.95 - 0.17 + large * 0.2 + middle * 0.15 + small * 0.08, 0.0)
    return f.min(ragged * ragged * f.smoothstep(0.0, 0.3, body), 1.0)


def _flame(spot: SpritePixel) -> Node:
    """A round foot that frays into swaying tongues, each particle in its own way."""
    height = f.clamp(0.5 - 0.5 * spot.uv.y)
    phase = spot.random("phase") * 7 - spot.progress * 0.9
    sway = wave(height * 0.8 + phase) * 0.24 + wave(height * 2.1 + phase * 2.3) * 0.08
    x = spot.uv.x - sway * height
    licks = wave(x * 1.5 + spot.random("licks") + wave(height * 1.3 + phase * 1.7) * 0.16)
    licks += wave(x * 3.1 + height * 0.5 + phase + licks * 0.1) * 0.45
    body = 1 - x * x / (height * (1 - height) * (3.2 - 2 * height) + 1e-4)
    heat = f.max(f.max(body, 0.0) * (1.15 - height * (0.95 - 0.3 * licks)) - 0.3 * height, 0.0)
    return f.min(heat * heat * f.smoothstep(0.0, 0.3, height) * (1 - height**4), 1.0)


def hard_square(spot: SpritePixel) -> Node:
    return (f.max(*f.abs(spot.uv)) < 1).as_float()


def _hard_disc(spot: SpritePixel, inset: Vec | float = 0.0) -> Node:
    """It is a little small, so that one of three pixels is a cross and not a square."""
    uv = spot.uv * (spot.radii / f.max(spot.radii - inset - 0.1, 1e-6))
    return (f.dot(uv, uv) < 1).as_float()


def _hard_ring(spot: SpritePixel) -> Node:
    thickness = f.max(f.floor(spot.radii * 0.2 + 0.5), 1.0)
    return _hard_disc(spot) * (1 - _hard_disc(spot, thickness) * (f.min(*spot.radii) > 1))


MASKS = {
    "soft": Mask(soft, math.pi / 16, smooth=24),
    "disc": Mask(_disc, math.pi / 4, (0.7, 1.6), is_hard=True),
    "ring": Mask(_ring, math.pi / 4 * 0.36, (0.7, 2.0), is_hard=True),
    "square": Mask(square, 1.0, is_hard=True, is_round=False),
    "star": Mask(_star, 0.052, (2.0, 5.0)),
    "flare": Mask(_flare, 0.038, (2.5, 7.0)),
    "puff": Mask(_puff, 0.14, (1.5, 4.0), smooth=30, has_billows=True),
    "flame": Mask(_flame, 0.084, (1.5, 4.0), smooth=120, is_round=False),
}
PIXEL_ART_MASKS = MASKS | {
    name: MASKS[name]._replace(cover=cover)
    for name, cover in (("disc", _hard_disc), ("ring", _hard_ring), ("square", hard_square))
}
