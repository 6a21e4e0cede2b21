"""The visible objects, as they stand in one frame."""

from collections.abc import Hashable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from motes.assets.images import read_image
from motes.compiler.scalars import scalars_plan
from motes.compiler.variables import names_read
from motes.engine.instance import PosedBody
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, lane
from motes.formula.scope import bound
from motes.formula.vectors import Color, Vec, column_vector
from motes.geometry.paint import SurfacePaint
from motes.model.description import stated, unbound
from motes.model.scene import Object
from motes.model.shapes import Image, Plane, Shape
from motes.model.shapes.painting import paint_at, paint_tables
from motes.raster.caching import per_process, scope_key
from motes.raster.tables import Arrays, interpolated, named_planes
from motes.runtime.plan import ScalarsPlan

GLOSS, GLOW, OPACITY, MATERIAL = 3, 4, 5, 6
"""A material is `MATERIAL` numbers: linear red, green and blue, and then these three."""


class FacePoint(NamedTuple):
    """The graph of a face's number in its shape, and the shares of its second and third corners."""

    face: Node
    shares: Vec


class PosedObject(NamedTuple):
    """A visible object in one frame: its shape, transform and material."""

    description: Object
    shape: Shape
    matrix: np.ndarray
    """(3, 4), to the world. On a canvas it leaves z alone."""
    material: tuple[float, ...]
    """With a pattern, only its opacity means anything: whether it is below 1."""
    has_pattern: bool
    number: int
    """Its place among the visible objects."""
    changes: int = 0
    """How often its mesh has changed its form."""

    @property
    def placement(self) -> tuple[Shape, bytes, int]:
        """A key that stays equal as long as the object fills the same space."""
        return self.shape, self.matrix.tobytes(), self.changes

    @property
    def is_plane(self) -> bool:
        return isinstance(self.shape, Plane)

    @property
    def is_holdout(self) -> bool:
        return self.description.holdout

    @property
    def opacity(self) -> float:
        return self.material[OPACITY]

    def material_key(self, view: View) -> Hashable:
        """A key that is equal for objects whose materials have the same graph."""
        return _material_key(view, self.description, self.shape)

    def corners(self) -> np.ndarray:
        """The corners of its bounding box, in a 3D world."""
        return _own_corners(self.shape) @ self.matrix.T


@lru_cache(256)
def _own_corners(shape: Shape) -> np.ndarray:
    return np.array(list(product(*shape.extent(3).T, [1.0])))


def visible_bodies(view: View) -> list[PosedBody]:
    bodies = view.bodies.values()
    return [b for b in bodies if isinstance(b.description, Object) and b.description.visible]


def can_cast(body: PosedBody) -> bool:
    """A holdout stands for a real thing, whose shadow is in the plate already."""
    return not (isinstance(body.shape, Plane) or body.description.holdout)


def material_at(
    view: View,
    thing: Object,
    shape: Shape,
    position: Vec,
    normal: Vec,
    point: FacePoint | None = None,
) -> Vec:
    """The graph of an object's material, at a place in its own frame. A plane has no `point`."""
    size, own = view.effect.dimensions, Color((1.0, 1.0, 1.0))
    if isinstance(shape, Image):
        own = Color(_picture_at(thing.path, shape, position, size))
    elif point and (paint := paint_of(view, thing, shape)):
        own = paint_at(f"{thing.path}.paint", paint, *point)
    p = view.scope().given(
        position=Vec(position[:size]), normal=Vec(normal[:size]), shape_color=own
    )
    shows_own = (isinstance(shape, Image) or shape.shows_paint) and not _is_tinted(thing)
    color = own if shows_own else p(thing.color)
    albedo = f.vec(*to_linear(color))
    if isinstance(shape, Image) and not (shows_own or _names_paint(thing)):
        albedo *= to_linear(Vec(own))
    gloss = f.clamp(p(thing.gloss)) if size == 3 else 0.0
    return f.vec(albedo, gloss, f.max(p(thing.glow), 0.0), f.clamp(color.alpha))


def _picture_at(name: str, image: Image, position: Vec, dimensions: int) -> Vec:
    rows, columns = read_image(image.file).shape[:2]
    width, height = 2 * image.half_size(dimensions)
    x = (position.x / width + 0.5) * columns - 0.5
    y = (position.y / (height if dimensions == 2 else -height) + 0.5) * rows - 0.5
    tables = [f"{name}.picture.{n}" for n in range(4)]
    *color, alpha = interpolated(tables, (x, y), (columns, rows))
    return Vec(color) / f.max(alpha, 1e-6)


def paint_of(view: View, thing: Object, shape: Shape) -> SurfacePaint | None:
    """The shape's, if the object's material reads it."""
    is_read = _names_paint(thing) or (shape.shows_paint and not _is_tinted(thing))
    return shape.paint(view.effect.dimensions) if is_read else None


def material_tables(view: View, thing: Object, shape: Shape) -> Arrays:
    """What an object's material looks up."""
    if not isinstance(shape, Image):
        paint = paint_of(view, thing, shape)
        return paint_tables(f"{thing.path}.paint", paint) if paint else {}
    # Premultiplying hides the colour of clear pixels.
    *color, alpha = read_image(shape.file).reshape(-1, 4).T
    planes = np.array([*(part * alpha for part in color), alpha])
    return named_planes(f"{thing.path}.picture", planes)


def _material_key(view: View, thing: Object, shape: Shape) -> Hashable:
    key = scope_key(view), bound(thing.color), bound(thing.gloss), bound(thing.glow)
    is_own = isinstance(shape, Image) or shape.shows_paint or _names_paint(thing)
    return (key, shape, shape.stamps(), _is_tinted(thing)) if is_own else key


def _names_paint(thing: Object) -> bool:
    return "shape_color" in names_read((thing.color, thing.gloss, thing.glow))


def _is_tinted(thing: Object) -> bool:
    return "color" in stated(unbound(thing))


def material_plan(view: View, thing: Object, shape: Shape) -> tuple[ScalarsPlan, bool]:
    """The formulas of its material, and whether that differs from place to place."""

    def build() -> tuple[ScalarsPlan, bool]:
        place, point = column_vector("p", 3), FacePoint(lane(), column_vector("shares", 2))
        parts = material_at(view, thing, shape, place, column_vector("n", 3), point)
        if any(part.varying for part in parts):
            return scalars_plan([1, 1, 1, 0, 0, 1 if parts[OPACITY].equals(1) else 0.5]), True
        return scalars_plan(f.max(parts, 0.0)), False

    return per_process(("material", _material_key(view, thing, shape)), build)
