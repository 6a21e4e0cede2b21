"""What surrounds the particles: objects, lights, the camera and its film."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from motes.assets.images import SUFFIXES
from motes.base.errors import EffectError
from motes.base.files import FilePath
from motes.formula.colors import hex_of, parse_color
from motes.formula.graph import Node
from motes.formula.scope import FieldValue, Kind, Stored, Written
from motes.model.containers import Many, Maybe, lower_keys
from motes.model.description import Description, Nested, described
from motes.model.field_types import (
    Constant,
    Converted,
    FieldType,
    FileName,
    Schema,
    default,
    is_list,
)
from motes.model.fields import (
    Align,
    Amount,
    Angles,
    Color,
    Length,
    Number,
    NumberOrVector,
    OpaqueColor,
    OpaqueColorType,
    OptionalFile,
    Share,
    ValueType,
    Vector,
)
from motes.model.shapes import Image, Shape
from motes.model.wording import shown

_MAX_STOPS = 32
MAX_PALETTE = 256


@described
class Camera(Description):
    """Where a 3D effect is seen from."""

    position: Vector = (0.0, 2.0, 8.0)
    """Where the camera is."""
    look_at: Vector = 0.0
    """The point in the middle of the picture."""
    fov: Annotated[FieldValue[Node], ValueType(Kind.NUMBER, above=0, maximum=175)] = 40.0
    """The angle from the bottom of the picture to its top, in degrees."""
    height: Length | None = None
    """Gives an orthographic view, which is this high in the world's units."""
    _: KW_ONLY
    focus: Length | None = None
    """The distance at which things are sharp. By default, that of `look_at`."""
    aperture: Amount = 0.0
    """The lens's diameter, in the world's units. The wider it is, the more the rest blurs."""
    roll: Number = 0.0
    """Tilts the camera clockwise, in degrees."""

    def _check(self) -> None:
        position, target = ((0.0,) * 3 if v == 0.0 else v for v in (self.position, self.look_at))
        if position == target:
            raise EffectError('is the same as "position", so the camera faces no way.', "look_at")


@described
class Gradient(Description):
    """A background that blends colours from the top of the picture to its bottom."""

    gradient: Annotated[
        Sequence[OpaqueColor],
        Many(OpaqueColorType(), 2, _MAX_STOPS, "two or more colours"),
    ]
    """The colours, from the top down."""
    at: (
        Annotated[
            Sequence[float], Many(Constant(minimum=0, maximum=1), 2, _MAX_STOPS, "a list of stops")
        ]
        | None
    ) = None
    """Where each colour lies, from 0 at the top to 1 at the bottom. Evenly spaced by default."""

    def _check(self) -> None:
        if self.at is None:
            return
        if len(self.at) != len(self.gradient):
            raise EffectError(f"has {len(self.at)} stops for {len(self.gradient)} colours.", "at")
        if list(self.at) != sorted(self.at):
            raise EffectError("must rise from each stop to the next.", "at")


class Background(FieldType[Stored | Gradient | Path]):
    """A colour in any form of value, a `Gradient`, or the `Path` of an image."""

    wording = "a colour, { gradient = [...] } or the name of an image file"

    def __init__(self) -> None:
        self._color, self._gradient, self._file = OpaqueColorType(), Nested(Gradient), FileName()
        self._color.wording = self.wording

    def read(self, raw: object) -> Stored | Gradient | Path:
        if isinstance(raw, Image):
            raw = raw.file
        if is_list(raw) and len(raw) and all(_names_a_color(part) for part in raw):
            raise self.refusal(raw)
        return self._type_of(raw).read(raw)

    def write(self, value: Stored | Gradient | Path) -> object:
        return self._type_of(value).write(value)

    def bind(self, value: Stored | Gradient | Path, path: str, stream: str) -> object:
        return self._type_of(value).bind(value, path, stream)

    def schema(self) -> Schema:
        field_types = (self._color, self._gradient, self._file)
        return {"anyOf": [each.schema() for each in field_types], "x-kind": "color"}

    def _type_of(self, raw: object) -> FieldType[Any]:
        if isinstance(raw, Gradient) or (
            isinstance(raw, Mapping) and "gradient" in lower_keys(raw)
        ):
            return self._gradient
        is_name = isinstance(raw, str) and Path(raw.strip()).suffix.lower() in SUFFIXES
        return self._file if is_name or isinstance(raw, os.PathLike) else self._color


def _names_a_color(raw: object) -> bool:
    return isinstance(raw, str) and parse_color(raw) is not None


_BackgroundField = Annotated[
    Converted[OpaqueColor | Gradient | Path, Written | Gradient | Image | FilePath], Background()
]


class _Swatch(FieldType[str]):
    """One colour of a palette, as its name or hex code. Three numbers become a code."""

    wording = 'a colour, such as "#ff8000"'

    def read(self, raw: object) -> str:
        value = OpaqueColorType().read(raw)
        if isinstance(value, tuple) and all(isinstance(part, float) for part in value):
            return hex_of([*cast(tuple[float, ...], value), 1])
        parts = parse_color(value) if isinstance(value, str) else None
        if parts is None or parts[3] < 1:
            raise EffectError(f"must be a constant, opaque colour, not {shown(raw)}.")
        return str(value)

    def schema(self) -> Schema:
        return {"type": "string", "x-kind": "text"}


class _PaletteType(FieldType[tuple[str, ...] | Path]):
    """Some colours, or the `Path` of an image that has them."""

    wording = "a list of colours, or the name of an image file"

    def __init__(self) -> None:
        self._colors, self._file = Many(_Swatch(), 1, MAX_PALETTE, self.wording), FileName()

    def read(self, raw: object) -> tuple[str, ...] | Path:
        return (
            self._colors.read(raw) if is_list(raw) or _names_a_color(raw) else self._file.read(raw)
        )

    def write(self, value: tuple[str, ...] | Path) -> object:
        return self._file.write(value) if isinstance(value, Path) else list(value)

    def schema(self) -> Schema:
        return {"anyOf": [self._colors.schema(), self._file.schema()], "x-kind": "array"}


_PaletteField = Annotated[
    Converted[tuple[str, ...] | Path | None, Sequence[Written] | FilePath | None],
    Maybe(_PaletteType()),
]


@described
class Film(Description):
    """How light becomes pixels. With the defaults, a colour comes out as typed."""

    background: _BackgroundField = default("black")
    """What lies behind everything. An image covers the frame; a formula may use `uv`, -1 to 1."""
    _: KW_ONLY
    exposure: Number = 0.0
    """Brightens the picture, in stops: each one doubles the light."""
    bloom: Amount = 0.0
    """The strength of the glow that spreads from bright light."""
    tonemap: Literal["none", "filmic", "aces", "reinhard"] = "none"
    """How light brighter than white is brought into range. "none" clips it."""
    shutter: Annotated[float, Constant(minimum=0, maximum=4)] = 0.0
    """Motion blur, as a share of the time between frames."""
    blending: Literal["linear", "srgb"] = "linear"
    """"srgb" mixes colours as 2D game engines do."""
    pixelated: bool = False
    """Pixel art: particles lie on whole pixels of the canvas, and nothing is smoothed."""
    palette: _PaletteField = default(None)
    """Colours, or an image of them. Each pixel that a particle touches takes the nearest."""
    plate: OptionalFile = default(None)
    """A video, an image or a `####` sequence behind everything. Uncovered, it stays as it is."""


@described
class Object(Description):
    """A shape in the world. It is drawn, and particles can be born from it and collide with it."""

    shape: Shape
    """Its form, in its own frame."""
    position: Vector = 0.0
    """Where its origin is."""
    rotation: Angles = 0.0
    """In degrees: about x, then y, then z. On a canvas, one angle, clockwise."""
    _: KW_ONLY
    align: Align = None
    """Turns its own up along its motion."""
    scale: NumberOrVector = 1.0
    """Multiplies its size, evenly or along each of its own axes."""
    color: Color = "#b4b4b4"
    """Its colour. For a pattern, a formula may use `position` and `normal`, in its own frame.

    It may also use `shape_color`, which is the default for an `Svg` and for an animated `Mesh`.
    """
    gloss: Share = 0.2
    """From matt at 0 to polished at 1."""
    glow: Amount = 0.0
    """How much of its colour it gives off with no light on it."""
    visible: bool = True
    """An object that is not drawn still collides and emits."""
    holdout: bool = False
    """It hides particles and takes their shadow and light, but shows the plate or background."""


class Light(Description):
    """Lights objects, solid looks and `lit` smoke."""

    color: OpaqueColor
    intensity: Amount


@described
class Sun(Light):
    """Parallel light from far away, which casts shadows."""

    direction: Vector = "-up"
    """The direction in which the light travels. On a canvas it also shines into the picture."""
    color: OpaqueColor = "white"
    """The colour of its light."""
    intensity: Amount = 1.0
    """At 1, a surface that faces it has its own colour."""
    _: KW_ONLY
    shadows: bool = True
    """Whether objects and particles block it."""


@described
class Lamp(Light):
    """Light from a point, which weakens with the square of distance. It casts no shadows."""

    position: Vector
    """Where the lamp is. On a canvas, it hangs half a meter in front of this point."""
    color: OpaqueColor = "white"
    """The colour of its light."""
    intensity: Amount = 1.0
    """At 1, a surface that faces it from a meter away has its own colour."""


@described
class Ambient(Light):
    """Even light from all around."""

    color: OpaqueColor = "white"
    """The colour of its light."""
    intensity: Amount = 1.0
    """At 1, every surface has its own colour."""
