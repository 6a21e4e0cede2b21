"""Translucent looks, which are blended over each other from back to front."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

from motes.base.errors import EffectError
from motes.formula.graph import Node
from motes.formula.library import vec
from motes.formula.scope import FieldValue, Kind, Scope
from motes.model.containers import Many
from motes.model.description import described
from motes.model.field_types import Constant, Integer, default
from motes.model.fields import Align, Amount, Number, OptionalFile, Share, Size, ValueType
from motes.model.looks.look import Look

MASKS = ("soft", "disc", "ring", "square", "star", "flare", "puff", "flame")
_MAX_FRAMES_A_SIDE = 64
_MAX_TRAIL_SECONDS = 60.0

Blend = Literal["alpha", "add"]
Mask = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, words=MASKS)]
Grid = Annotated[
    Sequence[int], Many(Integer(minimum=1, maximum=_MAX_FRAMES_A_SIDE), 2, 2, "[columns, rows]")
]


@described
class Sprite(Look):
    """A flat picture that faces the camera."""

    _: KW_ONLY
    size: Size = "0.1 * meter"
    """The diameter, or [width, height]."""
    mask: Mask | None = None
    """Its shape: a name, or a formula in `uv` from 0 to 1. Without a texture it is "soft"."""
    texture: OptionalFile = default(None)
    """An image, which `color` tints. One with no alpha is as opaque as it is bright."""
    frames: Grid | None = None
    """The texture is a flipbook of [columns, rows], played once over life."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), or only adds light ("add")."""
    rotation: Number = 0.0
    """Turns it clockwise, in degrees."""
    align: Align = None
    """Turns its own up along its motion."""
    stretch: Amount = 0.0
    """Draws it out along its motion, by the way that it goes in this many seconds."""
    lit: bool = False
    """Whether the lights and nearby glows shade it, as smoke."""
    pixelated: bool = False
    """Keeps the texture's pixels square and its frames unblended."""
    coarse: bool = False
    """When it is large, shades only every fourth pixel. It speeds up soft formulas and images."""

    def _check(self) -> None:
        if self.frames and not self.texture:
            raise EffectError('a flipbook needs a "texture" to take its frames from.', "frames")

    def at_middle(self, p: Scope) -> Scope:
        return p.given(uv=vec(0.0, 0.0))


@described
class Trail(Look):
    """A ribbon along the way that the particle came.

    Its size, color, opacity and intensity may read `along`: 0 at the head and 1 at the tail.
    """

    seconds: Annotated[float, Constant(above=0, maximum=_MAX_TRAIL_SECONDS)] = 0.5
    """How far back it reaches."""
    _: KW_ONLY
    size: Amount = "0.05 * meter"
    """The width."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), or only adds light ("add")."""
    taper: Share = 1.0
    """How much of its width and opacity is gone at the tail."""
    softness: Share = 0.5
    """The share of its width over which the edges fade."""

    def at_middle(self, p: Scope) -> Scope:
        return p.given(along=0.5)


@described
class Links(Look):
    """A line between each two particles that are nearer than `distance`, fading as they part.

    Its size, color, opacity and intensity are worked out for both, and blend along it.
    """

    distance: Amount = "1 * meter"
    """It is one number for the whole emitter, which may change with time and params."""
    _: KW_ONLY
    size: Amount = "0.01 * meter"
    """The width."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), or only adds light ("add")."""
    light: Amount = 0.0
    """How strongly its particles' glow lights objects and smoke."""
    shadow: Share = 0.0
    """How much of the sun its particles block."""


@described
class Volume(Look):
    """A sphere of medium that absorbs light and glows. Where it is thick, it shows `color`."""

    density: Amount = "4 / meter"
    """Along a way of length d, the share exp(-density * d) of what is behind gets through."""
    _: KW_ONLY
    size: Amount = "0.5 * meter"
    """The diameter."""
    softness: Share = 0.0
    """At 0 the medium is even. At 1 it thins out from the centre, so that no rim shows."""
    roughness: Share = 0.0
    """Breaks the medium up into billows, which differ from particle to particle."""
    lit: bool = False
    """Whether the lights and nearby glows shade it, as smoke."""
