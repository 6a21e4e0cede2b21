"""The things that an emitter's contacts name, and the surfaces of their shapes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motes.assets.cache import stamp
from motes.compiler.scalars import scalars_plan
from motes.compiler.variables import clock_scope
from motes.formula.graph import uniform
from motes.geometry import surfaces
from motes.geometry.animation import MeshAnimation
from motes.geometry.bvh import leaf_order
from motes.geometry.surfaces import Surface, deforming_mesh_of, mesh_of, packed
from motes.model.contacts import EDGES, Contact
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.shapes import Box, Circle, Cone, Cylinder, Mesh, Plane, Rect, Shape, Sphere, Torus
from motes.runtime.collision_state import COLLIDER
from motes.runtime.plan import CollidersPlan, DeformationPlan

_ENDLESS = 1e30
"""The half depth of a rectangle on a canvas, whose front and back are never met."""
_ROUND_SHAPES = (Circle, Cone, Cylinder, Torus)
"""Particles are born on their true curves, but meet their facets."""
_FACETS_SLACK, _ROUNDING_SLACK = 5e-3, 1e-6
"""How far off a collider a particle that is born on it may be, as shares of its size."""


class ColliderShape(NamedTuple):
    """A shape as the resolver sees it."""

    surface: Surface
    bounds: np.ndarray
    """(2, 3). A plane's are zeros."""


class Collider(NamedTuple):
    """An object, or the edges of the canvas, with what happens to a particle that meets it."""

    name: str
    contact: Contact


def colliders_of(contacts: Sequence[Contact], objects: Iterable[str]) -> list[Collider]:
    """An object takes the first contact that names it, or else the first that names none."""
    chosen: dict[str, Contact] = {}
    for contact in sorted(contacts, key=lambda contact: contact.object is None):
        for name in objects if contact.object is None else contact.object:
            chosen.setdefault(name, contact)
    return [Collider(*pair) for pair in chosen.items()]


def colliders_plan(
    effect: Effect,
    bodies: Mapping[str, int],
    reshaped: Mapping[str, Shape],
    met_by: tuple[Emitter, np.ndarray] | None,
) -> CollidersPlan:
    """`bodies` has each collider's body. `met_by` is an emitter, and its contacts' records."""
    emitter, records = met_by or (None, np.zeros(len(bodies), COLLIDER))
    records, found, deformations = records.copy(), list[Surface](), []
    records["body"] = list(bodies.values())
    for record, name in zip(records, bodies, strict=True):
        if name == EDGES:
            solid = border_of(effect.canvas or (0, 0))
        else:
            thing = effect.objects[name]
            shape = reshaped.get(thing.path, thing.shape)
            record["is_reshaped"] = thing.path in reshaped
            if isinstance(shape, Mesh) and (motion := shape.motion()):
                solid, deformation = _deforming(effect, shape, motion, len(found))
                record["is_reshaped"] = True
                deformations.append(deformation)
            else:
                solid = collider_shape(shape, effect.dimensions)
            rides = emitter and emitter.object == name and not emitter.own_shape
            if emitter and (rides or emitter.shape == shape):
                is_mesh = solid.surface.kind == surfaces.MESH
                is_faceted = is_mesh and isinstance(shape, _ROUND_SHAPES)
                record["slack_share"] = _FACETS_SLACK if is_faceted else _ROUNDING_SLACK
        record["bounds"] = solid.bounds
        found.append(solid.surface)
    return CollidersPlan(packed(found), records, False, tuple(deformations))


def _deforming(
    effect: Effect, mesh: Mesh, motion: MeshAnimation, collider: int
) -> tuple[ColliderShape, DeformationPlan]:
    surface, (bounds, speed) = mesh.surface(), motion.reach()
    faces = np.where(surface.outward[:, None] < 0, surface.faces[:, ::-1], surface.faces)
    faces = np.ascontiguousarray(faces[leaf_order(surface.corners)])
    indexed = deforming_mesh_of(surface.vertices[faces], bounds)
    p = clock_scope(effect, "to an object").at_time(uniform("t_start", grows=True))
    time, speed = scalars_plan([p(mesh.time)]), speed * surface.is_closed
    solid = ColliderShape(Surface(surfaces.MESH, mesh=indexed), bounds)
    return solid, DeformationPlan(collider, time, motion, faces, speed)


def border_of(canvas: Sequence[float]) -> ColliderShape:
    """The edges of a canvas, around its centre."""
    x, y = canvas[0] / 2, canvas[1] / 2
    return ColliderShape(
        Surface(surfaces.BORDER, (x, y, _ENDLESS)), np.array([[-x, -y, 0], [x, y, 0]])
    )


def collider_shape(shape: Shape, dimensions: int) -> ColliderShape:
    """Kept between simulations, until a file that the shape names is changed."""
    return _collider_shape(shape, dimensions, tuple(map(stamp, shape.files())))


@lru_cache(maxsize=16)
def _collider_shape(shape: Shape, dimensions: int, _stamps: object) -> ColliderShape:
    """Planes, spheres and boxes stay exact. All else is triangles, or on a canvas, segments."""
    is_flat = dimensions == 2
    if isinstance(shape, Plane):
        return ColliderShape(
            Surface(surfaces.PLANE, (0.0, -1.0 if is_flat else 1.0, 0.0)), np.zeros((2, 3))
        )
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
