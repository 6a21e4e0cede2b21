"""The things that an emitter's contacts name, and the surfaces of their shapes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from motes.assets.cache import stamp
from motes.engine.bodies import Body
from motes.geometry import surfaces
from motes.geometry.surfaces import Surface, mesh_of
from motes.model.contacts import EDGES, Contact
from motes.model.shapes import Box, Circle, Plane, Rect, Shape, Sphere

_ENDLESS = 1e30
"""The half depth of a rectangle on a canvas, whose front and back are never met."""


class ColliderShape(NamedTuple):
    """A shape as the resolver sees it."""

    surface: Surface
    bounds: np.ndarray | None
    """(2, 3), or None for a plane."""


class Collider(NamedTuple):
    name: str
    body: Body | None
    """None for the edges of the canvas."""
    contact: Any = None


def colliders_of(contacts: Sequence[Contact], bodies: Mapping[str, Body]) -> list[Collider]:
    """An object takes the first contact that names it, or else the first that names none."""
    chosen: dict[str, Contact] = {}
    for contact in sorted(contacts, key=lambda contact: contact.object is None):
        for name in bodies if contact.object is None else contact.object:
            chosen.setdefault(name, contact)
    return [
        Collider(name, None if name == EDGES else bodies[name], contact)
        for name, contact in chosen.items()
    ]


def border_of(canvas: Sequence[float]) -> ColliderShape:
    """The edges of a canvas, around its centre."""
    x, y = canvas[0] / 2, canvas[1] / 2
    return ColliderShape(
        Surface(surfaces.BORDER, (x, y, _ENDLESS)), np.array([[-x, -y, 0], [x, y, 0]])
    )


def border_pose(canvas: Sequence[float]) -> np.ndarray:
    return np.array([[1, 0, canvas[0] / 2], [0, 1, canvas[1] / 2]])


def collider_shape(shape: Shape, dimensions: int) -> ColliderShape:
    """Kept between simulations, until a file that the shape names is changed."""
    return _collider_shape(shape, dimensions, tuple(map(stamp, shape.files())))


@lru_cache(maxsize=16)
def _collider_shape(shape: Shape, dimensions: int, _stamps: object) -> ColliderShape:
    """Planes, spheres and boxes stay exact. All else is triangles, or on a canvas, segments."""
    is_flat = dimensions == 2
    if isinstance(shape, Plane):
        return ColliderShape(Surface(surfaces.PLANE, (0.0, -1.0 if is_flat else 1.0, 0.0)), None)
    bounds = np.pad(shape.extent(dimensions), ((0, 0), (0, 3 - dimensions)))
    x, y, z = bounds[1].tolist()
    if isinstance(shape, Sphere | Circle if is_flat else Sphere) and x > 0:
        return ColliderShape(Surface(surfaces.SPHERE, (x, x, x)), bounds)
    if isinstance(shape, Box | Rect if is_flat else Box):
        return ColliderShape(Surface(surfaces.BOX, (x, y, _ENDLESS if is_flat else z)), bounds)
    mesh = mesh_of(_segments(shape) if is_flat else shape.surface().corners)
    return ColliderShape(Surface(surfaces.MESH, mesh=mesh), mesh.tree.bounds)


def _segments(shape: Shape) -> np.ndarray:
    """An outline's segments as triangles, each turned so that (dy, -dx) points outward."""
    outline = shape.outline()
    way = outline.segments[:, 1] - outline.segments[:, 0]
    is_backward = way[:, 1] * outline.normals[:, 0] < way[:, 0] * outline.normals[:, 1]
    segments = np.where(is_backward[:, None, None], outline.segments[:, ::-1], outline.segments)
    return np.pad(segments[:, (0, 1, 1)], ((0, 0), (0, 0), (0, 1)))
