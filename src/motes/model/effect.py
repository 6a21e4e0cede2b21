"""Effects: emitters and objects in a scene, with the params that tune them."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, TypeGuard

from motes.base import limits
from motes.base.display import Displayable
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.formula.colors import CSS_COLORS, parse_color
from motes.formula.scope import METER_IN, Kind, Stored, Written
from motes.model.containers import EMPTY, FrozenMapping, Many, Maybe, Named
from motes.model.description import Description, Nested, described, fields_of, unbound
from motes.model.emitter import Emitter
from motes.model.field_types import Constant, Converted, Integer, Schema, default
from motes.model.fields import OptionalFile, ValueType
from motes.model.loadable import Loadable
from motes.model.scene import Camera, Film, Light, Object
from motes.model.validation import check_effect
from motes.model.values import Choice, Range
from motes.model.wording import shown

MAX_DURATION = 1e6

ParamValue = float | str | tuple[float, ...]
"""A number, a colour's name or code, or a vector."""


def is_constant(value: object) -> TypeGuard[ParamValue]:
    parts = value if isinstance(value, tuple) else (value,)
    is_color = isinstance(value, str) and parse_color(value) is not None
    return is_color or all(isinstance(part, float) for part in parts)


class _ParamType(ValueType):
    """A constant number, vector or colour. If it `may_change`, a curve or a formula too."""

    def __init__(self, may_change: bool) -> None:
        super().__init__(Kind.ANY)
        self._may_change = may_change
        self.wording = "a constant number, vector or colour"
        self.wording += ", or a curve or formula in t" * may_change

    def read(self, raw: object) -> Stored:
        value = super().read(raw)
        if isinstance(value, bool):
            return float(value)
        if not (is_constant(value) or (self._may_change and not isinstance(value, Range | Choice))):
            raise self.refusal(raw, suggest(raw, CSS_COLORS) if isinstance(raw, str) else "")
        return value

    def bind(self, value: Stored, path: str, stream: str) -> object:
        return value if is_constant(value) else super().bind(value, path, stream)

    def schema(self) -> Schema:
        kinds = ["number", "array", "string", *["object"] * self._may_change]
        return {"type": kinds, "x-kind": "setting"}


CONSTANT_PARAM = _ParamType(may_change=False)
_SliderEnd = Annotated[Converted[ParamValue | None, Written | None], Maybe(CONSTANT_PARAM)]


@described
class Param(Description):
    """A named value that every formula can use, and that can be changed while the effect runs."""

    value: Annotated[Converted[Stored, Written], _ParamType(True)]
    """A number, vector or colour. A curve, or a formula in `t`, holds until the param is set."""
    min: _SliderEnd = default(None)
    """Where its slider starts."""
    max: _SliderEnd = default(None)
    """Where its slider ends."""

    def _check(self) -> None:
        for name, end in (("min", self.min), ("max", self.max)):
            if isinstance(self.value, float) and not isinstance(end, float | None):
                raise EffectError(f"must be a number, as the value is, not {shown(end)}.", name)
        if isinstance(self.min, float) and isinstance(self.max, float) and self.max < self.min:
            raise EffectError(f"{self.max:g} is below the min, {self.min:g}.", "max")


def constant_params(effect: "Effect") -> dict[str, ParamValue]:
    """The values of the params that are not curves or formulas."""
    return {name: x.value for name, x in effect.params.items() if is_constant(x.value)}


class _Emitters(Named[Emitter]):
    """A table of emitters by name, or in Python one emitter alone."""

    def read(self, raw: object) -> FrozenMapping[Emitter]:
        for name, item in raw.items() if isinstance(raw, Mapping) else ():
            if name in fields_of(Emitter) and not isinstance(item, Mapping | Emitter):
                raise EffectError("an emitter needs a name, as in [emitters.sparks].", name)
        return super().read({"particles": raw} if isinstance(raw, Emitter) else raw)


_EmittersField = Annotated[
    Converted[Mapping[str, Emitter], Emitter | Mapping[str, Emitter | Mapping[str, object]]],
    _Emitters(Nested(Emitter)),
]
_ParamsField = Annotated[
    Converted[Mapping[str, Param], Mapping[str, Param | Written]],
    Named(Nested(Param, short="value")),
]
_CANVAS = Many(Integer(minimum=1, maximum=limits.FRAME_SIDE), 2, 2, "[width, height] in pixels")


@described
class Effect(Loadable, Displayable):
    """A whole particle effect. It is 3D unless it has a `canvas`."""

    _promised = ("dimensions", "file", "meter", "replace", "save")

    emitters: _EmittersField = default(EMPTY)
    """Emitters by name. In Python, a lone emitter is named "particles"."""
    objects: Mapping[str, Object] = EMPTY
    """Things to draw, emit from and collide with, by name."""
    params: _ParamsField = default(EMPTY)
    """Values by name, for formulas to use and for sliders to change."""
    _: KW_ONLY
    camera: Camera | None = None
    """The view in 3D. By default one is placed so that the whole effect is seen."""
    canvas: Annotated[Sequence[int], _CANVAS] | None = None
    """Makes the effect 2D, in pixels from the top left, with y down."""
    lights: Sequence[Light] | None = None
    """What lights objects and lit particles, in place of the default lights."""
    film: Film = Film()
    """How light becomes a picture."""
    audio: OptionalFile = default(None)
    """A sound file, or a video with sound. By default, that of the film's `plate`."""
    duration: Annotated[float, Constant(above=0, maximum=MAX_DURATION)] = 5.0
    """The seconds that a render or a loop lasts. A simulation runs on past it."""
    loop: bool = False
    """Whether the end joins the start without a seam."""
    prewarm: Annotated[float, Constant(minimum=0, maximum=3600)] = 0.0
    """Starts steady rates this many seconds before 0."""
    steps_per_second: Annotated[float, Constant(minimum=1, maximum=10_000)] = 60.0
    """How finely time is simulated, whatever the frame rate."""
    seed: Annotated[int, Integer(minimum=0, maximum=2**64)] = 0
    """Another seed gives other random draws."""
    description: str = ""
    """A line that says what it shows."""

    def _check(self) -> None:
        fitted = ((name, each.fitted(self.dimensions)) for name, each in self.emitters.items())
        vars(self)["emitters"] = FrozenMapping(fitted)
        check_effect(self)

    @property
    def dimensions(self) -> int:
        """3, or 2 on a canvas."""
        return 3 if self.canvas is None else 2

    @property
    def meter(self) -> float:
        """The length that defaults are measured in: 1, or 100 pixels on a canvas."""
        return float(METER_IN[self.dimensions])

    def save(self, path: FilePath) -> None:
        """Writes it as TOML. The files that it names are written relative to that file."""
        from motes.model.effect_file import write_effect
        from motes.model.input_files import check_effect_path

        check_effect_path(self, path)
        write_effect(unbound(self), path)

    @classmethod
    def _home_of(cls, name: str) -> str:
        if name in fields_of(Film):
            return " It belongs under [film]."
        return " It belongs under [emitters.NAME]." if name in fields_of(Emitter) else ""
