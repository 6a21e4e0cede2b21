"""The built-in shapes of sprites. Each gives the share of a pixel that it covers."""

import math
from collections.abc import Callable
from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope
from motes.formula.vectors import Vec


class Spot(NamedTuple):
    """A pixel of a sprite. `uv` runs from -1 to 1, y downward, and `radii` are in pixels."""

    uv: Vec
    radii: Vec
    is_oblong: bool
    p: Scope
    stream: str

    def random(self, name: str) -> Node:
        return self.p.random(f"{self.stream}.{name}")

    @property
    def square(self) -> Node:
        """The square of the distance from the centre."""
        return f.dot(self.uv, self.uv)


class Mask(NamedTuple):
    """`area` is its mean over the sprite's square.

    Between the radii `detail`, in pixels, it turns into a blur of the same light, which does not
    flicker. Above the radius `smooth`, it hardly changes from one pixel to the next.
    """

    cover: Callable[[Spot], Node]
    area: float
    detail: tuple[float, float] | None = None
    smooth: float | None = None
    is_hard: bool = False
    is_round: bool = True


def soft(spot: Spot) -> Node:
    return f.max(1 - spot.square, 0.0) ** 3


def square(spot: Spot) -> Node:
    """Exactly the share of the pixel that the sprite's rectangle covers."""
    sides = f.clamp(spot.radii + 0.5 - f.abs(spot.uv) * spot.radii)
    return sides.x * sides.y


def _within(spot: Spot, radius: Node | float) -> Node:
    """A disc whose rim is one pixel wide."""
    if spot.is_oblong:
        steepness = 0.5 / (f.length(spot.uv * (1 / spot.radii)) + 1e-9)
    else:
        steepness = spot.radii.x * (0.5 / radius)
    return f.clamp((radius * radius - spot.square) * steepness + 0.5)


def _disc(spot: Spot) -> Node:
    return _within(spot, 1.0)


def _ring(spot: Spot) -> Node:
    return f.max(_within(spot, 1.0) - _within(spot, 0.8), 0.0)


def _ray(along: Node, aside: Node, width: Node | float, pixel: Node) -> Node:
    """A spike both ways from the centre. Where it is thinner than a pixel it dims instead."""
    left = f.max(1 - abs(along), 0.0)
    thin = left * left * width
    wide = thin + pixel
    return f.max(1 - abs(aside) / wide, 0.0) ** 2 * f.min(2 * thin / wide, 1.0) * left


def _star(spot: Spot) -> Node:
    """A glint with four points."""
    (x, y), pixel = spot.uv, 1.2 / spot.radii
    rays = _ray(x, y, 0.2, pixel.y) + _ray(y, x, 0.2, pixel.x)
    return f.min(rays + f.max(1 - spot.square * 5, 0.0) ** 3 * 0.45, 1.0)


def _flare(spot: Spot) -> Node:
    """A hot core in a wide glow, with six rays and the faint ring that a lens makes."""
    square, pixel = spot.square, 1.2 / f.min(*spot.radii)
    total = f.max(1 - square, 0.0) ** 3 * 0.012 / (square + 0.011)
    total += f.max(1 - ((square - 0.3) * 9) ** 2, 0.0) ** 2 * 0.018
    for degrees, length in ((8, 1.0), (68, 0.7), (128, 0.7)):
        axis = f.vec(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        total += (
            _ray(f.dot(axis, spot.uv) * (1 / length), f.cross(axis, spot.uv), 0.05, pixel) * 0.6
        )
    return f.min(total, 1.0)


def _wave(turns: Node) -> Node:
    """Like a sine, from -1 to 1, and a quarter of the work."""
    part = f.fract(turns) - 0.5
    return part * (8 - 16 * abs(part))


def _billows(point: Vec, phases: list[Node], octaves: int) -> list[Node]:
    """Octaves of noise from waves that bend each other, which needs no hashing per pixel."""
    found = []
    for n in range(octaves):
        a, b = _wave(point.x + phases[n]), _wave(point.y + phases[n + 1])
        found.append(
            _wave(point.x * 0.6 + b * 0.19 + phases[n + 1]) * _wave(point.y * 0.7 + a * 0.17)
        )
        point = f.vec(
            point.x * 1.5 - point.y * 1.2 + b * 0.12, point.x * 1.2 + point.y * 1.5 + a * 0.12
        )
    return found


def _puff(spot: Spot) -> Node:
    """A ragged cloud that differs by particle, and churns slowly as it ages."""
    angle = spot.random("turn") * math.tau
    axis = f.vec(f.cos(angle), f.sin(angle)) * 0.8
    churn = spot.p.progress * 0.35
    phases = [spot.random(f"phase{n}") * 5 + churn * (-1) ** n for n in range(4)]
    point = f.vec(f.dot(axis, spot.uv), f.cross(axis, spot.uv)) + phases[3]
    large, middle, small = _billows(point, phases, 3)
    body = f.max(1 - spot.square, 0.0)
    ragged = f.max(body * (0.9 + 0.16 * middle) - 0.16 + large * 0.16 + small * 0.05, 0.0)
    return f.min(ragged * ragged * (1 + 0.2 * small) * f.min(body * 5, 1.0), 1.0)


def _flame(spot: Spot) -> Node:
    """A tongue with a round foot and a tip that sways, each particle in its own way."""
    height = f.clamp(0.5 - 0.5 * spot.uv.y)
    phase = spot.random("phase") - spot.p.progress * 0.9
    sway = _wave(height * 0.9 + phase) * 0.26 + _wave(height * 2.1 + phase * 2.3) * 0.09
    width = f.sqrt(height) * (1 - height) * (1.9 - 0.7 * height)
    width *= 1 + 0.14 * _wave(height * 1.6 + phase * 1.7 + spot.random("swell"))
    aside = (spot.uv.x - sway * height) / (width + 1e-3)
    return f.max(1 - aside * aside, 0.0) ** 2 * f.min(height * 4, 1.0) ** 2 * (1 - height * height)


MASKS = {
    "soft": Mask(soft, math.pi / 16, smooth=24),
    "disc": Mask(_disc, math.pi / 4, (0.7, 1.6), is_hard=True),
    "ring": Mask(_ring, math.pi / 4 * 0.36, (0.7, 2.0), is_hard=True),
    "square": Mask(square, 1.0, is_hard=True, is_round=False),
    "star": Mask(_star, 0.06, (2.0, 5.0)),
    "flare": Mask(_flare, 0.03, (2.5, 7.0)),
    "puff": Mask(_puff, 0.13, (1.5, 4.0), smooth=48),
    "flame": Mask(_flame, 0.15, (1.5, 4.0), smooth=120, is_round=False),
}
