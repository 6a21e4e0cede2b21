"""Presets: ready-made emitters, each a TOML file of an emitter's fields.

One file serves every scale, in 2D and 3D. Its formulas measure lengths in `meter`, and its shape's
numbers and a force's `spacing` are meters. An optional `[canvas]` table holds the fields that
differ in 2D.
"""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, cast

from motes.formula.scope import METER_IN
from motes.model.description import Description, Nested, described
from motes.model.field_types import FieldType, OneOf, Schema, is_number
from motes.model.fields import Positive

FOLDER = Path(__file__).parents[1] / "presets"


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))


class _Name(FieldType[str]):
    """The name of a preset. The folder is listed only when a preset is used."""

    @property
    def wording(self) -> str:  # type: ignore[override]
        return OneOf(*names()).wording

    def read(self, raw: object) -> str:
        return OneOf(*names()).read(raw)

    def schema(self) -> Schema:
        return OneOf(*names()).schema()


@described
class Preset(Description):
    """A ready-made emitter to start from."""

    type: Annotated[str, _Name()]
    """Its name."""
    scale: Positive = 1.0
    """Multiplies its lengths, speeds and accelerations. Its timing stays the same."""

    def __repr__(self) -> str:
        """As users write it: they never name this class."""
        return repr(self.type if self.scale == 1 else {"type": self.type, "scale": self.scale})

    def table(self, dimensions: int) -> dict[str, object]:
        """Its fields as plain data."""
        fields = dict(_read(self.type))
        on_canvas = fields.pop("canvas", {})
        if dimensions == 2:
            fields |= on_canvas
        return _scaled(fields, self.scale, METER_IN[dimensions])


PRESET = Nested(Preset, short="type")


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def _scaled(fields: dict[str, object], scale: float, meter: float) -> dict[str, object]:
    def in_formulas(value: object) -> object:
        return (
            re.sub(r"\bmeter\b", f"({scale!r} * meter)", value)
            if isinstance(value, str) and scale != 1
            else value
        )

    def in_shape(value: object) -> object:
        return value * scale * meter if is_number(value) else value

    scaled = {
        name: _mapped(value, in_shape if name == "shape" else in_formulas)
        for name, value in fields.items()
    }
    for force in cast(list[dict[str, object]], scaled.get("forces", [])):
        if "spacing" in force:
            force["spacing"] = in_shape(force["spacing"])
    return scaled


def _mapped(data: object, change: Callable[[object], object]) -> object:
    if isinstance(data, dict):
        return {key: _mapped(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [_mapped(item, change) for item in data]
    return change(data)
