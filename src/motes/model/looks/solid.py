"""Looks that have a surface: they are lit, and hide what is behind them."""

from dataclasses import KW_ONLY

from motes.model.description import described
from motes.model.fields import Align, Amount, Angles, Color, Length, Share
from motes.model.looks.look import Look
from motes.model.shapes import Box, Shape


@described
class Solid(Look, abstract=True):
    """An opaque, lit look. At an `intensity` of 1 it only reflects light; above 1 it glows."""

    _: KW_ONLY
    size: Amount = "0.1 * meter"


@described
class Ball(Solid):
    """A lit sphere."""

    _: KW_ONLY
    gloss: Share = 0.4
    """From matt at 0 to polished at 1."""


@described
class Model(Solid):
    """A lit copy of a shape for each particle."""

    shape: Shape = Box()
    """What each particle looks like. On a canvas it is the shape's flat outline."""
    _: KW_ONLY
    size: Length = 1.0
    """Multiplies the shape's size."""
    rotation: Angles = 0.0
    """In degrees: about x, then y, then z. On a canvas, one angle, clockwise."""
    align: Align = None
    """Turns its own up along its motion."""
    gloss: Share = 0.2
    """From matt at 0 to polished at 1."""


@described
class Water(Solid):
    """Particles merged into one surface, which reflects and refracts.

    They merge where they touch, so give a liquid a `size` of about twice its spacing. Where the
    water is thin, each is drawn out toward its neighbours, which makes sheets and strands.
    """

    _: KW_ONLY
    color: Color = "#86d2ea"
    """The tint that it gives to what is seen through a quarter of a meter of it."""
    ripple: Share = 0.3
    """Small waves that travel with the particles and catch the light. At 0 it is glassy."""
    foam: Amount = 1.0
    """How readily quick, churning water turns white and throws fine spray. At 0 it stays clear."""
