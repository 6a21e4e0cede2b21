"""A small, round spot as a lens blurs it: an even disc with a soft rim, and the same energy."""

import math

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec

_RIM = 3.0
"""Makes the rim about as wide as the true convolution's."""
_WIDEST = 1.4
"""A hard sprite blurs as a soft one of at most so many times its radius does."""
_SMOOTH_RIM = 14.0
"""A rim of so many pixels need only be shaded every few of them."""
_FAINT, _FAINT_RIM, _FAINT_RADIUS = 0.015, 5.0, 11.0
"""So may a narrower one, of a wide disc that adds less light than this: its steps do not show."""


class Bokeh:
    """The blur of a sprite of those `radii`, whose mask has that mean, by a disc of radius `blur`.

    With no blur, a soft sprite is exactly itself. All lengths are in pixels.
    """

    def __init__(self, radii: Vec, area: Node | float, blur: Node) -> None:
        # The squared radii of the even ellipses that have as much light, before and after.
        own = radii * radii * (area * (4 / math.pi))
        spread = own + blur * blur
        soft = radii * f.min(2 * f.sqrt(area * (4 / math.pi)), _WIDEST)
        self._evenness = 3 * f.clamp(blur / f.max(*soft)) ** 2
        mean = 0.25 + self._evenness * (1 / 12)
        rims = f.min(soft * (soft + _RIM * blur), spread * (1 / mean))
        self._steepness = f.min(*(spread / rims)) + (1 - mean)
        self.radii: Vec = f.sqrt(spread * (1 / (1 - (1 - mean) / self._steepness)))
        self.gain: Node = f.sqrt(own.x * own.y / (spread.x * spread.y))

    def is_smooth(self, strength: Node) -> Node:
        """Whether it can be shaded coarsely, if its middle is so bright."""
        radius = f.min(*self.radii)
        rim = radius * (1 - f.sqrt(f.max(1 - 1 / self._steepness, 0.0)))
        is_faint = (strength < _FAINT) & (radius > _FAINT_RADIUS)
        return (rim > f.where(is_faint, _FAINT_RIM, _SMOOTH_RIM)) & (self._evenness > 1)

    def cover(self, place: Vec) -> Node:
        """`place` is in units of its `radii`. It is 1 in the middle: the `gain` is left out."""
        steepness, evenness = self._steepness, self._evenness
        inside = f.clamp((1 - place.y**2) * steepness - place.x**2 * steepness)
        return inside * inside * (evenness + (1 - evenness) * inside)
