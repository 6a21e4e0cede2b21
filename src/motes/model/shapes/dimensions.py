"""The types of the fields that say how large a shape is, or where its points are."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from motes.base.errors import EffectError
from motes.model.containers import Many
from motes.model.field_types import Constant, Converted, FieldType, NumberArray, Schema, is_list
from motes.model.fields import Points
from motes.model.shapes.shape import or_meters
from motes.model.wording import shown

MAX_POINTS = 20_000

Sides = float | tuple[float, ...]


class _Sides(FieldType[Sides]):
    """The sides of a box: one number for all of them, or one for each."""

    def __init__(self, wording: str, maximum: int) -> None:
        self.wording = f"a constant number, or {wording}"
        self._side = Constant(minimum=0)
        self._each = Many(self._side, 2, maximum, self.wording)

    def read(self, raw: object) -> Sides:
        if is_list(raw) and not 2 <= len(raw) <= self._each.maximum:
            raise self.refusal(raw)
        return (self._each if is_list(raw) else self._side).read(raw)

    def write(self, value: Sides) -> object:
        return list(value) if isinstance(value, tuple) else value

    def schema(self) -> Schema:
        return {"anyOf": [self._side.schema(), self._each.schema()], "x-kind": "array"}


class _Points(NumberArray):
    """A list of at least `minimum` points, whose number of coordinates is one of `widths`."""

    def __init__(self, minimum: int, *widths: int) -> None:
        spellings = " or ".join("[x, y, z]" if width == 3 else "[x, y]" for width in widths)
        super().__init__(np.float64, 2, wording=f"a list of {minimum} or more points, {spellings}")
        self._min_count, self._widths = minimum, widths

    def read(self, raw: object) -> np.ndarray:
        points = super().read(raw)
        if len(points) < self._min_count:
            raise self.refusal(raw)
        if points.shape[1] not in self._widths:
            raise EffectError(f"must be {self.wording}, but each is {shown(points[0])}.")
        if len(points) > MAX_POINTS:
            raise EffectError(f"has {len(points):,} points, above the limit of {MAX_POINTS:,}.")
        Constant().read(np.abs(points).max())
        return points


_OptionalSides = Converted[Sides | None, float | Sequence[float] | np.ndarray | None]
TwoSides = Annotated[_OptionalSides, _Sides("[width, length]", 2)]
ThreeSides = Annotated[_OptionalSides, _Sides("[width, height, depth]", 3)]
Polyline = Annotated[Converted[np.ndarray, Points], _Points(2, 2, 3)]
Ring = Annotated[Converted[np.ndarray, Points], _Points(3, 2)]
Thickness = Annotated[float, Constant(minimum=0)]


def half_sides(size: Sides | None, count: int, dimensions: int) -> np.ndarray:
    """Half of the first `count` sides of a box, which is one meter each way by default."""
    if not isinstance(size, tuple):
        return np.full(count, or_meters(size, 1, dimensions) / 2)
    if len(size) < count:
        raise EffectError(f"must be {count} numbers in a 3D effect, not {len(size)}.", "size")
    return np.array(size[:count]) / 2
