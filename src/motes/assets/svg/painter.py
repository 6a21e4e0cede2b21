"""Walks an SVG document, and lists its fills and strokes in the order in which they are painted."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from motes.assets.svg import brushes, paths, values
from motes.assets.svg.artwork import PaintedArea
from motes.assets.svg.document import SvgDocument, refuse_too_many
from motes.assets.svg.styles import Style
from motes.assets.svg.values import ViewSize, box_matrix, moved_area, share
from motes.base.errors import EffectError
from motes.geometry.arrays import bounds_of
from motes.geometry.outlines import enclosed

_INHERITED = {
    "fill": "black",
    "fill-rule": "nonzero",
    "fill-opacity": "1",
    "color": "black",
    "stroke": "none",
    "stroke-width": "1",
    "stroke-opacity": "1",
    "stroke-miterlimit": "4",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "paint-order": "normal",
    "stroke-dasharray": "none",
    "stroke-dashoffset": "0",
    "clip-rule": "nonzero",
    "visibility": "visible",
}
_GROUPS = ("g", "a", "switch")
_VIEWPORTS = ("svg", "symbol")
_UNDRAWN_ELEMENTS = {
    "image": "an embedded picture",
    "foreignObject": "embedded HTML",
    **dict.fromkeys(("animate", "animateTransform", "animateMotion", "set"), "animation"),
}
_UNDRAWN_PROPERTIES = (
    *("filter", "marker", "marker-start", "marker-mid", "marker-end"),
    *("mix-blend-mode", "vector-effect", "transform-origin"),
)
_UNSIZED = ViewSize(300, 150)
_TOLERANCE = 1e-4
"""How far a curve may be off, as a share of the page's diagonal."""


class _Context(NamedTuple):
    """What an element takes from those around it."""

    style: Style
    matrix: np.ndarray
    size: ViewSize
    is_clip: bool = False
    depth: int = 0


class SvgPainter:
    """A single-use reader of what a document shows."""

    def __init__(self, document: SvgDocument) -> None:
        self._document = document
        self._elements = self._points = 0
        self._tolerance = _TOLERANCE * math.hypot(*_UNSIZED)

    def patches(self) -> list[PaintedArea]:
        for element in self._document.root.iter():
            if _UNDRAWN_ELEMENTS.get(element.tag) == "animation":
                self._document.leave_out("animation")
        return self._painted(self._document.root, _Context(_INHERITED, np.eye(3), _UNSIZED))

    def _painted(
        self, element: Element, outer: _Context, user: Style | None = None
    ) -> list[PaintedArea]:
        """`user` is the style of the <use> that shows it, if one does."""
        own = self._document.styles[element]
        if own.get("display") == "none" or (element.tag == "symbol" and user is None):
            return []
        self._elements += 1
        refuse_too_many(self._elements, outer.depth)
        try:
            context = self._entered(own, outer)
            patches = self._contents(element, context, user or {})
            for name in _UNDRAWN_PROPERTIES if patches else ():
                if own.get(name, "none") not in ("none", "normal"):
                    self._document.leave_out(f"{name} {own[name][:40]}")
            for name in ("clip-path", "mask"):
                if patches and own.get(name, "none") != "none":
                    patches = self._clipped(patches, own[name], context)
            opacity = 1.0 if outer.is_clip else share(own.get("opacity", "1"))
        except EffectError as error:
            error.line = error.line or self._document.lines[element]
            raise
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            # The path parser fails in many ways, and mostly gives no reason.
            cause = str(error) if type(error) is ValueError and str(error) else "it is malformed"
            line = self._document.lines[element]
            raise EffectError(f"<{element.tag}> cannot be drawn: {cause}.", line=line) from None
        return [PaintedArea(area, brush.faded(opacity)) for area, brush in patches if opacity]

    def _entered(self, own: Style, outer: _Context) -> _Context:
        style = {x: own[x] for x in _INHERITED if own.get(x, "") not in ("", "inherit")}
        if style.get("color", "").lower() == "currentcolor":
            del style["color"]
        matrix = outer.matrix @ values.matrix_of(own.get("transform", ""))
        return outer._replace(style=outer.style | style, matrix=matrix, depth=outer.depth + 1)

    def _contents(self, element: Element, context: _Context, user: Style) -> list[PaintedArea]:
        tag, own = element.tag, self._document.styles[element]
        if tag in paths.SHAPES:
            return self._shape(tag, own, context)
        if tag in _VIEWPORTS:
            sides = {name: user[name] for name in ("width", "height") if name in user}
            return self._viewport(element, own | sides, context)
        if tag == "use" and (target := self._document.target(own.get("href", "#"))) is not None:
            shift = (context.size.length(own.get(name, "0"), name) for name in "xy")
            inner = context._replace(matrix=context.matrix @ box_matrix(shift))
            return self._painted(target, inner, own)
        if tag in ("text", "flowRoot") and (words := " ".join("".join(element.itertext()).split())):
            self._document.leave_out(f'the text "{words[:30]}" (convert it to outlines)')
        if tag in _UNDRAWN_ELEMENTS:
            self._document.leave_out(_UNDRAWN_ELEMENTS[tag])
        return self._children(element, context) if tag in _GROUPS else []

    def _children(self, element: Element, context: _Context) -> list[PaintedArea]:
        children = [child for child in element if "requiredExtensions" not in child.attrib]
        children = children[:1] if element.tag == "switch" else children
        return [patch for child in children for patch in self._painted(child, context)]

    def _viewport(self, element: Element, own: Style, context: _Context) -> list[PaintedArea]:
        box, is_page = values.numbers(own.get("viewBox", "")), element is self._document.root
        has_box = len(box) == 4 and min(box[2:]) > 0
        around = ViewSize(*box[2:]) if is_page and has_box else context.size
        sides = [own.get(name, "100%").replace("auto", "100%") for name in ("width", "height")]
        size = ViewSize(around.length(sides[0], "x"), around.length(sides[1], "y"))
        corner = [0.0 if is_page else around.length(own.get(name, "0"), name) for name in "xy"]
        matrix = context.matrix @ box_matrix(corner)
        frame, is_cut = shapely.box(0, 0, *size), own.get("overflow") not in ("visible", "auto")
        inner = context._replace(matrix=matrix, size=size)
        if is_page:
            self._tolerance = _TOLERANCE * math.hypot(*size)
            is_cut = has_box or not any("%" in side for side in sides)
        if has_box:
            fit = values.fitting(box, size, own.get("preserveAspectRatio", ""))
            inner = context._replace(matrix=matrix @ fit, size=ViewSize(*box[2:]))
        patches = self._children(element, inner) if min(size) > 0 else []
        return _within(patches, moved_area(frame, matrix)) if is_cut else patches

    def _shape(self, tag: str, own: Style, context: _Context) -> list[PaintedArea]:
        style, matrix, size, is_clip, _ = context
        scale = math.sqrt(abs(np.linalg.det(matrix)))
        if style["visibility"] != "visible" or not scale:
            return []
        subpaths = paths.subpaths_of(tag, own, size, self._tolerance / scale)
        self._points += sum(len(each.points) for each in subpaths)
        paths.refuse_many_points(self._points)
        if not subpaths:
            return []
        rings = [values.moved(each.points, matrix) for each in subpaths]
        if is_clip:
            return _polygons_of(
                enclosed(rings, style["clip-rule"] == "evenodd"), brushes.solid(np.ones(4))
            )
        low, high = bounds_of(np.concatenate([each.points for each in subpaths]))
        box, patches = box_matrix(low, high - low), []
        if brush := self._brush("fill", context, box):
            patches += _polygons_of(enclosed(rings, style["fill-rule"] == "evenodd"), brush)
        if brush := self._brush("stroke", context, box):
            patches += _polygons_of(moved_area(paths.stroked(subpaths, style, size), matrix), brush)
        order = style["paint-order"].replace("normal", "") + " fill stroke"
        return patches[:: 1 if order.index("fill") < order.index("stroke") else -1]

    def _brush(self, part: str, context: _Context, box: np.ndarray) -> brushes.Brush | None:
        paint, opacity = context.style[part], share(context.style[f"{part}-opacity"])
        brush = None
        if paint.lower().startswith("url("):
            server, paint = self._document.target(paint), paint.partition(")")[2].strip() or "none"
            if server is not None and server.tag in brushes.GRADIENTS:
                size, matrix = context.size, context.matrix
                brush = brushes.gradient_brush(self._document, server, size, box, matrix)
            elif server is not None:
                self._document.leave_out(f'the {server.tag} "{server.attrib["id"][:40]}"')
        if brush is None and paint.lower() != "none":
            brush = brushes.solid(values.color_of(paint, context.style["color"]))
        return brush.faded(opacity) if brush and opacity and brush.colors[:, 3].any() else None

    def _clipped(
        self, patches: list[PaintedArea], reference: str, context: _Context
    ) -> list[PaintedArea]:
        """A mask is taken as a clip, along where it is half open."""
        element = self._document.target(reference)
        if element is None:
            return patches
        own, is_clip, matrix = self._document.styles[element], element.tag != "mask", context.matrix
        if own.get("clipPathUnits" if is_clip else "maskContentUnits") == "objectBoundingBox":
            inverse = np.linalg.inv(matrix)
            box = shapely.total_bounds([moved_area(patch.area, inverse) for patch in patches])
            matrix = matrix @ box_matrix(box[:2], box[2:] - box[:2])
        inner = self._entered(
            own, context._replace(style=_INHERITED, matrix=matrix, is_clip=is_clip)
        )
        opening: BaseGeometry = shapely.Polygon()
        for area, brush in self._children(element, inner):
            *color, alpha = brush.colors.mean(axis=0)
            level = 1.0 if own.get("mask-type") == "alpha" else float(np.mean(color))
            if len(brush.offsets) > 1 or 0.02 < level * alpha < 0.98:
                self._document.leave_out(f'the softness of the mask "{own["id"][:40]}"')
                opening |= area
            else:
                opening = opening | area if level * alpha > 0.5 else opening - area
        return _within(patches, opening)


def _within(patches: list[PaintedArea], opening: BaseGeometry) -> list[PaintedArea]:
    shapely.prepare(opening)
    return [
        part
        for area, brush in patches
        for part in _polygons_of(area if opening.covers(area) else area & opening, brush)
    ]


def _polygons_of(area: BaseGeometry, brush: brushes.Brush) -> list[PaintedArea]:
    """A patch without stray points and lines, or none if that leaves nothing."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(area)))
    polygons = list(parts[shapely.area(parts) > 0])
    return [PaintedArea(shapely.MultiPolygon(polygons), brush)] if polygons else []
