"""Shapes: where particles are born, and what objects are made of."""

from motes.model.shapes.figures import Image, Tiles
from motes.model.shapes.flat import Circle, Plane, Polygon, Rect
from motes.model.shapes.freeform import Implicit, Mesh
from motes.model.shapes.lines import Line, Point
from motes.model.shapes.reliefs import Svg, Text
from motes.model.shapes.sampling import ShapeSample
from motes.model.shapes.shape import Region, Shape
from motes.model.shapes.solids import Box, Cone, Cylinder, Sphere, Torus

__all__ = [
    "Box",
    "Circle",
    "Cone",
    "Cylinder",
    "Image",
    "Implicit",
    "Line",
    "Mesh",
    "Plane",
    "Point",
    "Polygon",
    "Rect",
    "Region",
    "Shape",
    "ShapeSample",
    "Sphere",
    "Svg",
    "Text",
    "Tiles",
    "Torus",
]
