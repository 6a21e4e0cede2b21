"""The forms of the fields that say how large a shape is, or where its points are."""

from typing import Annotated, Any

import numpy as np

from motes.base.errors import EffectError
from motes.model.containers import Many
from motes.model.forms import Array, Constant, FieldType, Schema, is_list
from motes.model.shapes.shape import or_meters
from motes.model.wording import shown

MAX_POINTS = 20_000


class _Sides(FieldType):
    """One number for every side, or one for each."""

    def __init__(self, wording: str, maximum: int) -> None:
        self.wording = f"a constant number, or {wording}"
        self._side = Constant(minimum=0)
        self._each = Many(self._side, 2, maximum, self.wording)

    def read(self, raw: Any) -> float | tuple[float, ...]:
        if is_list(raw) and not 2 <= len(raw) <= self._each.maximum:
            raise self.refusal(raw)
        return (self._each if is_list(raw) else self._side).read(raw)

    def write(self, value: Any) -> Any:
        return list(value) if isinstance(value, tuple) else value

    def schema(self) -> Schema:
        return {"anyOf": [self._side.schema(), self._each.schema()], "x-kind": "array"}


class _Points(Array):
    def __init__(self, minimum: int, *widths: int) -> None:
        spellings = " or ".join("[x, y, z]" if width == 3 else "[x, y]" for width in widths)
        super().__init__(np.float64, 2, wording=f"a list of {minimum} or more points, {spellings}")
        self._least, self._widths = minimum, widths

    def read(self, raw: Any) -> np.ndarray:
        points = super().read(raw)
        if len(points) < self._least:
            raise self.refusal(raw)
        if points.shape[1] not in self._widths:
            raise EffectError(f"must be {self.wording}, but each is {shown(points[0])}.")
        if len(points) > MAX_POINTS:
            raise EffectError(f"has {len(points):,} points, above the limit of {MAX_POINTS:,}.")
        Constant().read(np.abs(points).max())
        return points


TwoSides = Annotated[Any, _Sides("[width, length]", 2)]
ThreeSides = Annotated[Any, _Sides("[width, height, depth]", 3)]
Path = Annotated[Any, _Points(2, 2, 3)]
Ring = Annotated[Any, _Points(3, 2)]
Thickness = Annotated[float, Constant(minimum=0)]


def half_sides(size: Any, count: int, dimensions: int) -> np.ndarray:
    """Half of the first `count` sides of a box, which is one meter each way by default."""
    if not isinstance(size, tuple):
        return np.full(count, or_meters(size, 1, dimensions) / 2)
    if len(size) < count:
        raise EffectError(f"must be {count} numbers in a 3D effect, not {len(size)}.", "size")
    return np.array(size[:count]) / 2
