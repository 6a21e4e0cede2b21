"""Effects: emitters and objects in a scene, with the params that tune them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Self

from motes.base import limits
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.formula.colors import CSS_COLORS, parse_color
from motes.formula.scope import Kind, constant_scope
from motes.model.coherence import check_effect
from motes.model.containers import EMPTY, Many, Named, Table
from motes.model.description import Description, Nested, described, fields_of, unbound
from motes.model.emitter import Emitter
from motes.model.fields import Value
from motes.model.forms import Constant, Schema, Whole
from motes.model.scene import Camera, Film, Light, Object
from motes.model.source import Source
from motes.model.wording import shown

LONGEST_DURATION = 1e6


class _Setting(Value):
    """A constant number, vector or colour."""

    def __init__(self) -> None:
        super().__init__(Kind.ANY)
        self.wording = "a constant number, vector or colour"

    def read(self, raw: Any) -> Any:
        value = super().read(raw)
        if isinstance(value, bool):
            return float(value)
        is_color = isinstance(value, str) and parse_color(value) is not None
        parts = value if isinstance(value, tuple) else (value,)
        if not is_color and not all(isinstance(part, float) for part in parts):
            raise self.refusal(raw, suggest(raw, CSS_COLORS) if isinstance(raw, str) else "")
        return value

    def place(self, value: Any, path: str, stream: str) -> Any:
        return value

    def schema(self) -> Schema:
        return {"type": ["number", "array", "string"], "x-kind": "setting"}


@described
class Param(Description):
    """A named value that every formula can use, and that can be changed while the effect runs."""

    value: Annotated[Any, _Setting()]
    """A number, vector or colour."""
    min: Annotated[Any, _Setting()] | None = None
    """Where its slider starts."""
    max: Annotated[Any, _Setting()] | None = None
    """Where its slider ends."""

    def _check(self) -> None:
        for name, end in (("min", self.min), ("max", self.max)):
            if isinstance(self.value, float) and not isinstance(end, float | None):
                raise EffectError(f"must be a number, as the value is, not {shown(end)}.", name)
        if isinstance(self.min, float) and isinstance(self.max, float) and self.max < self.min:
            raise EffectError(f"{self.max:g} is below the min, {self.min:g}.", "max")


class _Emitters(Named):
    def read(self, raw: Any) -> Table:
        for name, item in raw.items() if isinstance(raw, Mapping) else ():
            if name in fields_of(Emitter) and not isinstance(item, Mapping | Emitter):
                raise EffectError("an emitter needs a name, as in [emitters.sparks].", name)
        return super().read({"particles": raw} if isinstance(raw, Emitter) else raw)


_CANVAS = Many(Whole(minimum=1, maximum=limits.FRAME_SIDE), 2, 2, "[width, height] in pixels")


@described
class Effect(Description):
    """A whole particle effect. It is 3D unless it has a `canvas`."""

    _promised = ("dimensions", "file", "meter", "replace", "save")

    emitters: Annotated[Any, _Emitters(Nested(Emitter))] = EMPTY
    """Emitters by name. In Python, a lone emitter is named "particles"."""
    objects: Mapping[str, Object] = EMPTY
    """Things to draw, emit from and collide with, by name."""
    params: Mapping[str, Annotated[Any, Nested(Param, short="value")]] = EMPTY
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
    duration: Annotated[float, Constant(above=0, maximum=LONGEST_DURATION)] = 5.0
    """The seconds that a render or a loop lasts. A simulation runs on past it."""
    loop: bool = False
    """Whether the end joins the start without a seam."""
    prewarm: Annotated[float, Constant(minimum=0, maximum=3600)] = 0.0
    """Starts steady rates this many seconds before 0."""
    steps_per_second: Annotated[float, Constant(minimum=1, maximum=10_000)] = 60.0
    """How finely time is simulated, whatever the frame rate."""
    seed: Annotated[int, Whole(minimum=0, maximum=2**64)] = 0
    """Another seed gives other random draws."""
    description: str = ""
    """A line that says what it shows."""

    def _check(self) -> None:
        fitted = ((name, each.fitted(self.dimensions)) for name, each in self.emitters.items())
        vars(self)["emitters"] = Table(fitted)
        check_effect(self)

    @property
    def dimensions(self) -> int:
        """3, or 2 on a canvas."""
        return 3 if self.canvas is None else 2

    @property
    def meter(self) -> float:
        """The length that defaults are measured in: 1, or 100 pixels on a canvas."""
        return float(constant_scope(self.dimensions).meter.value)

    @property
    def file(self) -> Path | None:
        """The file that it was loaded from, if any."""
        return self._source.file

    @property
    def origin(self) -> Path | None:
        """`file` as an absolute path, which stays right when the current folder changes."""
        name = vars(unbound(self)).get("_origin")
        return None if name is None else Path(name)

    @property
    def is_imported(self) -> bool:
        """Whether it was translated from another program's file."""
        return self.file is not None and not self._source.text

    @property
    def _source(self) -> Source:
        return vars(unbound(self)).get("source") or Source()

    def loaded_from(self, source: Source) -> Self:
        """Notes where it was written, for the sake of later errors."""
        # As text, since a Windows path cannot be unpickled by a worker on Linux.
        vars(self).update(source=source, _origin=source.file and str(source.file.absolute()))
        return self

    def locating(self) -> AbstractContextManager[None]:
        """Inside, an error about one of its fields gains the file and line of that field."""
        return self._source.locating()

    def replace(self, **fields: Any) -> Self:
        """Returns a copy with these fields changed."""
        changed = super().replace(**fields)
        vars(changed).update(source=self._source, _origin=self.origin and str(self.origin))
        return changed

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

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return import_module("motes.app.notebook").show_effect(self)
