"""The values of SVG's attributes: lengths, colours, transforms and view boxes."""

import math
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import shapely
import svgelements
from shapely.geometry.base import BaseGeometry
from tinycss2.color4 import parse_color

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PIXELS_IN = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 4 / 3, "pc": 16}
_PIXELS_IN |= {"em": 16, "rem": 16, "ex": 8}
_LARGEST = 1e15


class ViewSize(NamedTuple):
    """What percentages are shares of."""

    width: float
    height: float

    def length(self, text: str, name: str = "") -> float:
        """In user units. `name` is the attribute's, which says along which side it runs."""
        found = re.fullmatch(rf"({_NUMBER})\s*([a-z%]*)", text.strip().lower())
        side = math.hypot(*self) / math.sqrt(2)
        side = self.width if "x" in name or name == "width" else side
        side = self.height if "y" in name or name == "height" else side
        units = _PIXELS_IN | {"%": side / 100}
        if not found or found[2] not in units or abs(float(found[1])) > _LARGEST:
            raise ValueError(f'"{text[:40]}" is not a length')
        return float(found[1]) * units[found[2]]


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]


def count_numbers(text: str, maximum: int) -> int:
    return sum(1 for _ in islice(re.finditer(_NUMBER, text), maximum))


def share(text: str) -> float:
    """An opacity or a gradient's offset, from 0 to 1."""
    return min(max(ViewSize(1, 1).length(text), 0.0), 1.0)


def color_of(text: str, current: str) -> np.ndarray:
    """Red, green, blue and alpha. `current` is what "currentColor" means."""
    text = text.partition("icc-color")[0].strip()
    color = parse_color(current if text.lower() == "currentcolor" else text)
    if color is None or isinstance(color, str):
        raise ValueError(f'"{text[:40]}" is not a colour')
    if color.space not in ("srgb", "hsl", "hwb", "display-p3"):
        raise ValueError(f'the colour "{text[:40]}" is not sRGB')
    color = color if color.space == "display-p3" else color.to("srgb")
    return np.clip([part or 0.0 for part in (*color.coordinates, color.alpha)], 0, 1)


def matrix_of(transform: str) -> np.ndarray:
    """(3, 3), for columns of x, y and 1."""
    given = svgelements.Matrix(transform).render(ppi=96)
    return np.array([[given.a, given.c, given.e], [given.b, given.d, given.f], [0, 0, 1]], float)


def box_matrix(corner: Iterable[float], sides: Iterable[float] = (1, 1)) -> np.ndarray:
    """Takes the unit square to that box."""
    (x, y), (width, height) = corner, sides
    return np.array([[width, 0, x], [0, height, y], [0, 0, 1]], float)


def fitting(view_box: list[float], size: ViewSize, aspect: str) -> np.ndarray:
    """The matrix that puts a `viewBox` into a viewport, as `preserveAspectRatio` says."""
    corner, sides = np.reshape(view_box, (2, 2))
    scale, shares = np.divide(size, sides), np.full(2, 0.5)
    if "none" not in aspect:
        scale[:] = scale.max() if "slice" in aspect else scale.min()
        shares += [0.5 * ((f"{axis}Max" in aspect) - (f"{axis}Min" in aspect)) for axis in "xY"]
    return box_matrix((size - sides * scale) * shares - corner * scale, scale)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    # A sum, since a matrix library rounds differently on each machine.
    result: np.ndarray = (points[..., None, :] * matrix[:2, :2]).sum(axis=-1) + matrix[:2, 2]
    if not (np.abs(result) < _LARGEST).all():
        raise ValueError("a coordinate is not finite, or far too large")
    return result


def moved_area(area: BaseGeometry, matrix: np.ndarray) -> BaseGeometry:
    return shapely.transform(area, lambda points: moved(points, matrix))
