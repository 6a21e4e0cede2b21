"""What SVG's fills and strokes are painted with: a colour, or a gradient."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from motes.assets.svg.document import SvgDocument
from motes.assets.svg.styles import Style
from motes.assets.svg.values import ViewSize, box_matrix, color_of, matrix_of, moved, share
from motes.base.errors import EffectError
from motes.geometry.arrays import circle_points

GRADIENTS = ("linearGradient", "radialGradient")
_MAX_SEAMS = 1000
_MAX_LINKS = 16
_RINGS = np.linspace(0, 1, 9)
"""A radial gradient is also cut at these, so that no triangle spans much of it."""


class Brush(NamedTuple):
    """Colours at offsets. In its own frame they run along x, or out from a focus to the circle."""

    offsets: np.ndarray
    colors: np.ndarray
    page_from_own: np.ndarray = np.eye(3)
    focus: np.ndarray | None = None
    spread: str = "pad"

    def faded(self, opacity: float) -> "Brush":
        return self._replace(colors=self.colors * (1, 1, 1, opacity))

    def seams(self, area: BaseGeometry) -> list[BaseGeometry]:
        """The lines across an area between which the colour changes evenly."""
        if len(self.offsets) == 1:
            return []
        box = np.reshape(shapely.get_coordinates(area.envelope), (-1, 2))
        own, levels = moved(box, np.linalg.inv(self.page_from_own)), self._levels(area)
        if self.focus is None:
            ends = own[:, 1].min() - 1, own[:, 1].max() + 1
            lines = [np.array([(level, y) for y in ends]) for level in levels]
        else:
            circle = circle_points(64)[[*range(64), 0]] - self.focus
            lines = [self.focus + circle * max(level, 1e-3) for level in levels]
        return [area & shapely.LineString(moved(line, self.page_from_own)) for line in lines]

    def colors_at(self, corners: np.ndarray) -> np.ndarray:
        """(triangles, 3, 4), for triangles that no seam crosses."""
        if len(self.offsets) == 1:
            return np.broadcast_to(self.colors[0], (*corners.shape[:2], 4))
        along = self._along(corners)
        middle = along.mean(axis=1, keepdims=True)
        if self.spread != "pad":
            turns = np.floor(middle)
            is_backward = (turns % 2 == 1) & (self.spread == "reflect")
            along, middle = (
                np.where(is_backward, turns + 1 - x, x - turns) for x in (along, middle)
            )
        # The middle chooses the span, or a corner on a hard stop could take the wrong side.
        after = np.searchsorted(self.offsets, middle)
        first, last = (np.clip(n, 0, len(self.offsets) - 1) for n in (after - 1, after))
        width = np.maximum(self.offsets[last] - self.offsets[first], 1e-12)
        shares = np.clip((along - self.offsets[first]) / width, 0, 1)[..., None]
        colors: np.ndarray = self.colors[first] * (1 - shares) + self.colors[last] * shares
        return colors

    def _along(self, points: np.ndarray) -> np.ndarray:
        own = moved(points, np.linalg.inv(self.page_from_own))
        if self.focus is None:
            return own[..., 0]
        way, room = own - self.focus, 1 - (self.focus**2).sum()
        toward = (way * self.focus).sum(axis=-1)
        along: np.ndarray = (toward + np.sqrt(toward**2 + room * (way**2).sum(axis=-1))) / room
        return along

    def _levels(self, area: BaseGeometry) -> np.ndarray:
        levels = np.unique(np.r_[self.offsets, () if self.focus is None else _RINGS])
        turns, along = np.zeros((1, 1)), self._along(shapely.get_coordinates(area.envelope))
        if self.spread != "pad":
            first = 0 if self.focus is not None else math.floor(along.min())
            levels = np.unique(np.r_[0, levels])
            turns = np.arange(first, min(along.max(), first + _MAX_SEAMS))[:, None]
        if len(turns) * len(levels) > _MAX_SEAMS:
            raise EffectError(f"has a gradient of more than the limit of {_MAX_SEAMS:,} bands")
        is_backward = (turns % 2 == 1) & (self.spread == "reflect")
        return np.unique(turns + np.where(is_backward, 1 - levels, levels))


def solid(color: np.ndarray) -> Brush:
    return Brush(np.zeros(1), color[None])


def gradient_brush(
    document: SvgDocument, element: Element, size: ViewSize, box: np.ndarray, matrix: np.ndarray
) -> Brush | None:
    """`box` takes the unit square to the shape's bounds, and `matrix` takes those to the page."""
    given, stops = _with_templates(document, element)
    if not stops:
        return None
    offsets = np.maximum.accumulate([share(stop.get("offset", "0")) for stop in stops])
    colors = np.array([_stop_color(stop) for stop in stops])
    if given.get("gradientUnits") != "userSpaceOnUse":
        size, matrix = ViewSize(1, 1), matrix @ box
    matrix, focus = matrix @ matrix_of(given.get("gradientTransform", "")), None

    def place(**defaults: str) -> np.ndarray:
        return np.array([size.length(given.get(name, x), name) for name, x in defaults.items()])

    if element.tag == "linearGradient":
        (x, y), (right, down) = (start := place(x1="0", y1="0")), place(x2="100%", y2="0") - start
        matrix = matrix @ np.array([[right, -down, x], [down, right, y], [0, 0, 1]])
    else:
        middle, (radius,) = place(cx="50%", cy="50%"), place(r="50%")
        focus = (place(fx=given.get("cx", "50%"), fy=given.get("cy", "50%")) - middle) / radius
        focus /= max(float(np.hypot(*focus)) / 0.99, 1)
        matrix = matrix @ box_matrix(middle, (radius, radius))
    if not abs(np.linalg.det(matrix)) > 1e-30:
        return solid(colors[-1])
    return Brush(offsets, colors, matrix, focus, given.get("spreadMethod", "pad"))


def _with_templates(document: SvgDocument, element: Element) -> tuple[Style, list[Style]]:
    """Its attributes and stops. What it lacks comes from the gradient that it links to."""
    given: Style = {}
    stops: list[Style] = []
    for _ in range(_MAX_LINKS):
        given = element.attrib | given
        stops = stops or [document.styles[child] for child in element if child.tag == "stop"]
        template = document.target(element.attrib["href"]) if "href" in element.attrib else None
        if template is None:
            break
        element = template
    return given, stops


def _stop_color(stop: Style) -> np.ndarray:
    color = color_of(stop.get("stop-color", "black"), stop.get("color", "black"))
    return color * (1, 1, 1, share(stop.get("stop-opacity", "1")))
