"""SVG's shapes as polylines, and the areas that filling and stroking those cover."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
import svgelements as svg
from shapely.geometry.base import BaseGeometry

from motes.assets.svg.styles import Style
from motes.assets.svg.values import ViewSize, count_numbers, numbers
from motes.base.errors import EffectError
from motes.geometry.outlines import refuse_scribble

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
MAX_POINTS = 500_000
_MAX_DASHES = 10_000
_MAX_STEPS = 64
"""The most segments that one curve is cut into."""


class Subpath(NamedTuple):
    """A polyline. A closed one ends where it began."""

    points: np.ndarray
    is_closed: bool


def subpaths_of(tag: str, own: Style, size: ViewSize, tolerance: float) -> list[Subpath]:
    """A shape's polylines, which stray from its curves by about `tolerance` at most."""
    # Counted before they are parsed, which would take far longer.
    refuse_many_points(
        count_numbers(own.get("d", "") + own.get("points", ""), 2 * MAX_POINTS + 2) // 2
    )
    if tag in ("polyline", "polygon"):
        given = numbers(own.get("points", ""))
        points = np.reshape(given[: len(given) // 2 * 2], (-1, 2))
        is_closed = tag == "polygon"
        return (
            [Subpath(np.r_[points, points[: int(is_closed)]], is_closed)] if len(points) > 1 else []
        )
    found, pieces, count = [], list[np.ndarray](), 0
    for segment in [*_segments(tag, own, size), svg.Move()]:
        is_move = isinstance(segment, svg.Move)
        if not is_move:
            pieces = pieces or [np.array([tuple(segment.start)], float)]
            pieces.append(_points_along(segment, tolerance))
            refuse_many_points(count := count + len(pieces[-1]))
        if pieces and (is_move or isinstance(segment, svg.Close)):
            found.append(Subpath(np.concatenate(pieces), not is_move))
            pieces = []
    return found


def refuse_many_points(count: int) -> None:
    if count > MAX_POINTS:
        raise EffectError(f"has more than the limit of {MAX_POINTS:,} points")


def stroked(subpaths: list[Subpath], style: Style, size: ViewSize) -> BaseGeometry:
    pattern = style["stroke-dasharray"].replace(",", " ").split()
    dashes = [size.length(each) for each in pattern if each != "none"]
    if sum(dashes) > 0 and min(dashes) >= 0:
        offset = size.length(style["stroke-dashoffset"])
        subpaths = [dash for each in subpaths for dash in _dashed(each.points, dashes * 2, offset)]
    lines = [
        (shapely.LinearRing if is_closed and len(points) > 3 else shapely.LineString)(points)
        for points, is_closed in subpaths
    ]
    refuse_scribble(lines)
    areas = shapely.buffer(
        lines,
        size.length(style["stroke-width"]) / 2,
        quad_segs=12,
        cap_style={"round": "round", "square": "square"}.get(style["stroke-linecap"], "flat"),
        join_style={"round": "round", "bevel": "bevel"}.get(style["stroke-linejoin"], "mitre"),
        mitre_limit=max(size.length(style["stroke-miterlimit"]), 1.0),
    )
    return shapely.union_all(shapely.make_valid(areas))


def _segments(tag: str, own: Style, size: ViewSize) -> list[svg.PathSegment]:
    def lengths(*names: str) -> list[float]:
        return [size.length(own.get(x, "0").replace("auto", "0"), x) for x in names]

    if tag == "path":
        (path := svg.Path()).parse(own.get("d", ""))
        return list(path)
    if tag == "line":
        return list(svg.SimpleLine(*lengths("x1", "y1", "x2", "y2")).segments())
    across, down = lengths("r", "r") if tag == "circle" else lengths("rx", "ry")
    across, down = (across if "rx" in own else across or down), (down if "ry" in own else across)
    if tag != "rect":
        is_seen = min(across, down) > 0
        return list(svg.Ellipse(*lengths("cx", "cy"), across, down).segments()) if is_seen else []
    x, y, width, height = lengths("x", "y", "width", "height")
    corner = min(across, width / 2), min(down, height / 2)
    return list(svg.Rect(x, y, width, height, *corner).segments()) if min(width, height) > 0 else []


def _points_along(segment: svg.PathSegment, tolerance: float) -> np.ndarray:
    """The points along a segment, without its start."""
    end = np.array([tuple(segment.end)], float)
    if isinstance(segment, svg.Linear):
        return end
    rough = np.array(segment.npoint(np.linspace(0, 1, 5)), float)
    # The sag of a chord falls with the square of the number of steps.
    sag = np.abs(np.diff(rough, 2, axis=0)).max() / 8
    steps = math.ceil(min(4 * math.sqrt(sag / tolerance), _MAX_STEPS))
    if steps < 2:
        return end
    return np.r_[np.array(segment.npoint(np.linspace(0, 1, steps + 1)[1:-1]), float), end]


def _dashed(points: np.ndarray, dashes: list[float], offset: float) -> Iterator[Subpath]:
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    rounds = math.ceil(along[-1] / sum(dashes)) + 1
    if rounds * len(dashes) > 2 * _MAX_DASHES:
        raise ValueError(f"it has more than the limit of {_MAX_DASHES:,} dashes")
    ends = np.r_[0, np.cumsum(dashes * rounds)[:-1]] - offset % sum(dashes)
    for start, stop in ends.reshape(-1, 2):
        if stop >= 0 and start < along[-1]:
            places = np.r_[start, along[(start < along) & (along < stop)], stop]
            yield Subpath(np.stack([np.interp(places, along, x) for x in points.T], 1), False)
