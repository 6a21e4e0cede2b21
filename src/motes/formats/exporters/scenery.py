"""The camera, objects and lights of one frame, as plain arrays in the exporters' space."""

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.base.srgb import exactly_decoded
from motes.engine.view import View
from motes.formats.exporters.exporter import Arrays
from motes.formats.exporters.particles import space_from_world
from motes.formula.graph import column
from motes.formula.operations import UINT
from motes.formula.vectors import column_vector, named_parts
from motes.geometry.arrays import unit
from motes.geometry.triangles import Triangles, from_corners
from motes.model.scene import Lamp, Light, Sun
from motes.model.shapes import Shape
from motes.raster.lighting.lights import lights_of
from motes.raster.object_table import object_table_of, posed_objects
from motes.raster.objects import (
    MATERIAL,
    FacePoint,
    PosedObject,
    material_at,
    material_tables,
    paint_of,
)
from motes.raster.projection import projection_of

_CANVAS_DISTANCE = 500.0
_CANVAS_LAMP_LIFT = 0.5
_LAYER = 0.002
"""On a canvas, each object lies this far in front of the one before, and behind all particles."""
_PATTERN_SAMPLES = 256


def visible_objects(view: View) -> dict[str, Shape]:
    bodies = view.bodies.items()
    return {name: body.shape for name, body in bodies if getattr(body.description, "visible", 0)}


def triangles_of(shape: Shape, dimensions: int) -> Triangles:
    """A shape's surface, or on a canvas its filled outline, in its own frame and units."""
    if dimensions == 3:
        return shape.surface()
    corners = np.insert(shape.outline().triangles[:, ::-1], 2, 0, axis=2)
    return from_corners(corners, np.broadcast_to((0, 0, -1), corners.shape))


def scenery_of(view: View, size: tuple[int, int]) -> Arrays:
    """`poses` and `materials` follow `visible_objects`, and `lights` follows `lights_of`.

    Animated object `n` also has "vertices.n", and at its corners "normals.n" and "pattern.n".
    """
    objects = {posed.description.path: posed for posed in posed_objects(view)}
    names, space = list(visible_objects(view)), space_from_world(view.effect)
    # An object whose pose is not finite is not among them. It is left with no size.
    poses, materials = np.zeros((len(names), 3, 4)), np.zeros((len(names), MATERIAL))
    animated: Arrays = {}
    for n, name in enumerate(names):
        if posed := objects.get(view.bodies[name].description.path):
            if posed.number in object_table_of(view).mesh_poses:
                surface = _surface_of(view, posed)
                animated[f"vertices.{n}"] = surface.vertices
                animated[f"normals.{n}"] = surface.normals
                animated[f"pattern.{n}"] = _corner_materials(view, posed, surface)
            poses[n] = space @ np.r_[posed.matrix, [(0, 0, 0, 1)]]
            materials[n] = _material(view, posed)
            poses[n, 2, 3] += (n - len(names)) * _LAYER * (view.effect.dimensions == 2)
    lights = [_light(view, light, space) for light in lights_of(view)]
    return {
        **_camera(view, size),
        **animated,
        "poses": poses,
        "materials": materials,
        "lights": np.nan_to_num(np.reshape(lights, (-1, 2, 3))),
    }


def _camera(view: View, size: tuple[int, int]) -> Arrays:
    """The camera's "frame": right, up, back and position; and its "lens".

    That is the distance to its aim, the height seen, and whether it is in perspective. In
    perspective, the height is that at a depth of 1. Its "focus" is a distance and an aperture.
    """
    projection, canvas, meter = projection_of(view, size), view.effect.canvas, view.effect.meter
    height = size[1] / projection.focal / meter
    if canvas:
        position = (canvas[0] / meter / 2, canvas[1] / meter / 2, _CANVAS_DISTANCE)
        return {
            "frame": np.r_[np.eye(3), [position]],
            "lens": np.array([position[2], height, 0]),
            "focus": np.array([position[2], 0]),
        }
    distance = np.linalg.norm(np.subtract(projection.aim, projection.eye)) or 1.0
    axes = [projection.right, np.negative(projection.down), np.negative(projection.forward)]
    return {
        "frame": np.array([*axes, projection.eye]),
        "lens": np.array([distance, height, projection.is_perspective]),
        "focus": np.array([projection.focus, projection.aperture]),
    }


def _light(view: View, light: Light, space: np.ndarray) -> np.ndarray:
    """A lamp's position or the way that a sun's light travels, and then its linear colour."""
    color = exactly_decoded(np.maximum(view.vector(light.color)[:3], 0))
    place, meter = np.zeros(3), view.effect.meter
    if isinstance(light, Lamp):
        place = space @ (*(*view.vector(light.position), -_CANVAS_LAMP_LIFT * meter)[:3], 1)
    elif isinstance(light, Sun):
        way = np.array(view.vector(light.direction))
        way = way / np.linalg.norm(way) if way.any() else np.eye(len(way))[1] * (-1) ** len(way)
        place = space[:, :3] @ (*way, 1)[:3]
        place /= np.linalg.norm(place)
    return np.array([place, color * max(view.number(light.intensity), 0)])


def _material(view: View, posed: PosedObject) -> np.ndarray:
    """An object's one material. A pattern or picture is exported as its mean."""
    if not posed.has_pattern:
        return np.array(posed.material)
    surface = _surface_of(view, posed)
    if not surface.areas.any():
        return np.array(posed.material)
    chance = np.random.default_rng(0)
    faces = chance.choice(
        len(surface.areas), _PATTERN_SAMPLES, p=surface.areas / surface.areas.sum()
    )
    return _materials_at(view, posed, surface, faces, chance.dirichlet([1] * 3, len(faces))).mean(0)


def patterns_of(view: View) -> list[np.ndarray | None]:
    """For each visible object, the material at each corner, if those can show its pattern."""
    objects = {posed.description.path: posed for posed in posed_objects(view)}
    patterns: list[np.ndarray | None] = []
    for name, shape in visible_objects(view).items():
        posed = objects.get(view.bodies[name].description.path)
        patterns.append(None)
        if posed and posed.has_pattern:
            surface = _surface_of(view, posed)
            is_fine = view.effect.dimensions == 3 and len(surface.vertices) >= _PATTERN_SAMPLES
            if is_fine or paint_of(view, posed.description, shape):
                patterns[-1] = _corner_materials(view, posed, surface)
    return patterns


def _surface_of(view: View, posed: PosedObject) -> Triangles:
    """An object's surface, in its present pose if it is animated."""
    surface = triangles_of(posed.shape, view.effect.dimensions)
    pose = object_table_of(view).mesh_poses.get(posed.number)
    return surface.moved_to(pose.skinner.posed[:, :3].copy()) if pose else surface


def _corner_materials(view: View, posed: PosedObject, surface: Triangles) -> np.ndarray:
    count = len(surface.faces)
    faces, weights = np.arange(count).repeat(3), np.tile(np.eye(3), (count, 1))
    return _materials_at(view, posed, surface, faces, weights).reshape(count, 3, MATERIAL)


def _materials_at(
    view: View, posed: PosedObject, surface: Triangles, faces: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The material at points on `faces`, which are given by barycentric `weights`."""
    points, normals = (
        (x[faces] * weights[..., None]).sum(axis=1) for x in (surface.corners, surface.normals)
    )
    shares = weights[:, 1:] if view.effect.dimensions == 3 else weights[:, 1::-1]
    rows = {"p": points, "n": unit(normals), "shares": shares}
    arrays = {f"{x}.{k}": axis.astype(np.float32) for x in rows for k, axis in enumerate(rows[x].T)}
    arrays |= {"face": faces.astype(np.uint32)} | material_tables(
        view, posed.description, posed.shape
    )
    place, normal = column_vector("p", 3), column_vector("n", 3)
    point = FacePoint(column("face", UINT), column_vector("shares", 2))
    material = material_at(view, posed.description, posed.shape, place, normal, point)
    parts = evaluate(named_parts("m", material), arrays, len(faces), view.uniforms)
    return np.nan_to_num(np.stack([parts[f"m.{k}"] for k in range(MATERIAL)], axis=1))
