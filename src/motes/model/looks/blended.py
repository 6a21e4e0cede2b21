"""Translucent looks, which are blended over each other from back to front."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

from motes.assets.atlas import is_atlas
from motes.base.errors import EffectError
from motes.formula.graph import Node
from motes.formula.library import vec
from motes.formula.scope import FieldValue, Kind, Scope
from motes.model.containers import Many
from motes.model.description import described
from motes.model.field_types import Constant, Integer, default
from motes.model.fields import (
    Align,
    Amount,
    Length,
    Number,
    OptionalFile,
    Share,
    Size,
    ValueType,
    Vector,
)
from motes.model.looks.look import Look

MASKS = ("soft", "disc", "ring", "square", "star", "flare", "puff", "flame")
_MAX_FRAMES_A_SIDE = 64
_MAX_TRAIL_SECONDS = 60.0

Blend = Literal["alpha", "add", "multiply"]
Mask = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, words=MASKS)]
Grid = Annotated[
    Sequence[int], Many(Integer(minimum=1, maximum=_MAX_FRAMES_A_SIDE), 2, 2, "[columns, rows]")
]
Pivot = Annotated[Sequence[FieldValue[Node]], Many(ValueType(Kind.NUMBER), 2, 2, "[x, y]")]
Flip = Annotated[
    Sequence[FieldValue[Node]], Many(ValueType(Kind.CONDITION), 2, 2, "two conditions, for x and y")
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
    """An image or a JSON atlas, which `color` tints. With no alpha, black is clear."""
    frames: Grid | None = None
    """The texture is a flipbook of [columns, rows], played once over life."""
    frame: Number | None = None
    """Which frame of the flipbook or atlas shows instead, from 0. It wraps: "age * 12" loops."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), adds light to it, or darkens it."""
    rotation: Number = 0.0
    """Turns it clockwise, in degrees."""
    pivot: Pivot | None = None
    """The point of it, in `uv`, that lies on the particle. By default its middle, or an atlas's."""
    flip: Flip | None = None
    """Whether it is mirrored about its pivot: left to right, and top to bottom."""
    normal: Vector | None = None
    """In 3D, lays it in the plane that has this normal, instead of facing the camera."""
    align: Align = None
    """Turns its own up along its motion."""
    stretch: Amount = 0.0
    """Lengthens it along its motion, by the distance that it travels in this many seconds."""
    lit: bool = False
    """Whether the lights and nearby glows shade it, as smoke."""
    pixelated: bool = False
    """Keeps the texture's pixels square and its frames unblended."""
    coarse: bool = False
    """When it is large, shades only every fourth pixel. It speeds up soft formulas and images."""

    def _check(self) -> None:
        if self.frames and not self.texture:
            raise EffectError('a flipbook needs a "texture" to take its frames from.', "frames")
        has_atlas = self.texture is not None and is_atlas(self.texture)
        if self.frames and has_atlas:
            raise EffectError(
                "is for an image. An atlas says itself where its frames are.", "frames"
            )
        if self.frame is not None and not (self.frames or has_atlas):
            raise EffectError('needs a "texture" that has "frames", or is an atlas.', "frame")

    def at_middle(self, p: Scope) -> Scope:
        return p.given(uv=vec(0.0, 0.0))


@described
class Strip(Look, abstract=True):
    """A band that always faces the camera. Its formulas may read `along`, from 0 to 1."""

    _: KW_ONLY
    size: Amount = "0.05 * meter"
    """The width."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), adds light to it, or darkens it."""
    softness: Share = 0.5
    """The share of its width over which the edges fade. A texture has edges of its own."""
    texture: OptionalFile = default(None)
    """An image, whose width is stretched along it. `color` tints it."""
    repeat: Length | None = None
    """Repeats the texture instead: this is the length of each copy."""
    scroll: Number = 0.0
    """Slides the texture toward higher `along`, by this many copies a second."""

    def _check(self) -> None:
        if not self.texture and (self.repeat is not None or self.scroll != 0):
            field = "scroll" if self.repeat is None else "repeat"
            raise EffectError('needs a "texture".', field)

    def at_middle(self, p: Scope) -> Scope:
        return p.given(along=0.5)


@described
class Trail(Strip):
    """A band along the path that each particle has travelled.

    Its size, color, opacity and intensity may read `along`: 0 at the head and 1 at the tail.
    """

    seconds: Annotated[float, Constant(above=0, maximum=_MAX_TRAIL_SECONDS)] = 0.5
    """How far back it reaches."""
    _: KW_ONLY
    taper: Share = 1.0
    """How much of its width and opacity is gone at the tail."""


@described
class Ribbon(Strip):
    """One band through an emitter's particles, in the order of their births.

    Each burst, each call of `emit` and the children of each parent make a band of their own. Its
    size, color, opacity and intensity may read `along`: 0 at the oldest and 1 at the newest.
    """


@described
class Links(Look):
    """A line between each two particles that are nearer than `distance`, fading as they part.

    Its size, color, opacity and intensity are worked out for both, and blend along it.
    """

    distance: Amount = "1 * meter"
    """The longest link: one number for the whole emitter, which may follow time and params."""
    _: KW_ONLY
    size: Amount = "0.01 * meter"
    """The width."""
    blend: Blend = "alpha"
    """Whether it covers what is behind it ("alpha"), adds light to it, or darkens it."""
    light: Amount = 0.0
    """How strongly its particles' glow lights objects and smoke."""
    shadow: Share = 0.0
    """How much of the sun its particles block."""


@described
class Volume(Look):
    """A sphere of medium that absorbs light and glows. Where it is thick, it shows `color`."""

    density: Amount = "4 / meter"
    """How strongly it absorbs: a layer d thick lets exp(-density * d) of the light through."""
    _: KW_ONLY
    size: Amount = "0.5 * meter"
    """The diameter."""
    softness: Share = 0.0
    """At 0 the medium is even. At 1 it thins out from the centre, so that no rim shows."""
    roughness: Share = 0.0
    """Breaks the medium up into billows, which differ from particle to particle."""
    lit: bool = False
    """Whether the lights and nearby glows shade it, as smoke."""
