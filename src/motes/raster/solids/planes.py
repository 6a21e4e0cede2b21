"""One endless plane: where it is in the picture, and how it fades with distance."""

from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Value, Vec, uniform_vector
from motes.raster.layers import FAR
from motes.raster.lighting.lights import Lighting
from motes.raster.lighting.plane_shadows import AmbientShadow, GlowShadow
from motes.raster.matrices import rotation_toward, transformed
from motes.raster.object_table import object_table_of
from motes.raster.objects import MATERIAL, OPACITY, PosedObject, material_at
from motes.raster.projection import Projector
from motes.raster.tasks import DerivedUniforms, Series

_FADE_DISTANCES = 1.4
"""A plane is half as strong this many camera distances from what the camera looks at."""


class PlanePixel(NamedTuple):
    """The graph of a plane at one place in the picture."""

    nearness: Node
    """The reversed depth, which is linear across the picture."""
    slope: Vec
    """The gradient of the nearness, per pixel."""
    depth: Node
    normal: Vec
    material: Vec
    strength: Node
    """How much of it is left, as it fades with distance."""
    ambient_visibility: Node | float
    glow_visibility: Node | float
    holdout: Node | float

    def ahead_of(self, other: "PlanePixel") -> Node:
        """The share of the pixel in which it is the nearer."""
        width = f.length(self.slope - other.slope) + 1e-30
        return f.clamp(0.5 + (self.nearness - other.nearness) / width)


class PlaneLayer:
    """An endless plane with its shadows and uniforms. `key` settles the graph that `at` gives."""

    def __init__(self, lighting: Lighting, posed: PosedObject) -> None:
        view, projector, name = lighting.view, lighting.shading.projector, posed.description.path
        self._view, self._projector, self._posed, self._name = view, projector, posed, name
        objects, glow = object_table_of(view), lighting.glow
        record, key = objects.uniforms_of(posed.number), (name, projector, posed.has_pattern)
        own = DerivedUniforms(objects.frame, key, lambda: _plane_values(*key), record)
        floor, self._rows = own.vector(f"{name}.floor", 10), own.vector(f"{name}.rows", 2)
        self._ambient_shadow = self._glow_shadow = None
        if lighting.has_occluders:
            self._ambient_shadow = AmbientShadow(f"{name}.ambient", objects, floor)
            self._glow_shadow = glow and GlowShadow(f"{name}.glow", objects, floor, glow.whole)
        self.shadows = [x for x in (self._ambient_shadow, self._glow_shadow) if x]
        self.blocks = record, own.block, *(shadow.uniforms for shadow in self.shadows)
        self.set_up = Series(objects.frame, own, *self.shadows)
        """It follows the lighting's."""
        self.has_pattern, self.is_holdout = posed.has_pattern, posed.is_holdout
        pattern = posed.material_key(view) if posed.has_pattern else None
        self.key = name, projector, len(self.shadows), pattern, posed.is_holdout

    def rows(self) -> range:
        """The rows of the picture that may show the plane."""
        return range(*map(int, self._rows))

    @property
    def first_row(self) -> Node:
        """The first of its `rows` as a graph, or the picture's height."""
        return uniform_vector(f"{self._name}.rows", 2).x

    def at(self, pixel: Vec) -> PlanePixel:
        name, projector, posed = self._name, self._projector, self._posed
        slope = uniform_vector(f"{name}.nearness", 3)
        nearness = f.dot(slope, f.vec(pixel, 1.0))
        depth = 1 / f.max(nearness, 1e-12) if projector.is_perspective else -nearness
        point = projector.from_pixel(pixel, depth)
        material = uniform_vector(f"{name}.material", MATERIAL)
        if posed.has_pattern:
            x, _, z = f.clamp(transformed(f"{name}.own", point), -1e6, 1e6)
            place, up = f.vec(x, 0, z), f.vec(0, 1, 0)
            material = material_at(self._view, posed.description, posed.shape, place, up)
        *middle, shrink = uniform_vector(f"{name}.fade", 4)
        offset = (point - Vec(middle)) * shrink
        far = f.min(f.dot(offset, offset), 1e3)
        return PlanePixel(
            nearness,
            Vec(slope[:2]),
            depth,
            uniform_vector(f"{name}.normal", 3),
            material,
            f.max(1.01 / (1 + far * far) - 0.01, 0.0),
            self._ambient_shadow.visibility(point) if self._ambient_shadow else 1.0,
            self._glow_shadow.visibility(point) if self._glow_shadow else 1.0,
            float(posed.is_holdout),
        )


def _plane_values(name: str, projector: Projector, has_pattern: bool) -> dict[str, Value]:
    matrix = uniform_vector(f"{name}.matrix", 12)
    x, _, z, origin = (Vec(matrix[n::4]) for n in range(4))
    normal = f.normalize(f.cross(z, x))
    toward_eye = projector.eye - origin if projector.is_perspective else -projector.forward
    normal = f.where(f.dot(normal, toward_eye) >= 0, normal, -normal)
    height, seen = f.dot(normal, origin), projector.direction_to_view(normal)
    opacity = uniform_vector(f"{name}.material", MATERIAL)[OPACITY]
    shows = (uniform_vector(f"{name}.is_finite", 1).x > 0) & (opacity > 0)
    slope = _nearness(projector, seen, height - f.dot(normal, projector.eye), shows)
    middle = projector.to_view(projector.aim - normal * (f.dot(normal, projector.aim) - height))
    distance = 1.2 * projector.seen_height
    distance = f.max(f.length(middle), distance) if projector.is_perspective else distance
    values = {
        "nearness": slope,
        "normal": f.where(shows, seen, 0.0),
        "fade": f.where(shows, f.vec(middle, 1 / (_FADE_DISTANCES * distance)), 1.0),
        "floor": f.vec(rotation_toward(normal), height),
        "rows": _rows(projector, slope),
    }
    if has_pattern:  # Its axes are at right angles.
        start, axes = projector.to_view(origin), map(projector.direction_to_view, (x, z))
        across, along = (axis / f.max(f.dot(axis, axis), 1e-300) for axis in axes)
        rows = f.vec(across, -f.dot(across, start), (0.0,) * 4, along, -f.dot(along, start))
        values["own"] = rows
    return {f"{name}.{part}": value for part, value in values.items()}


def _nearness(projector: Projector, normal: Vec, height: Node, shows: Node) -> Vec:
    """A plane's nearness as coefficients of pixel x, pixel y and 1. The plane is in view space."""
    aside = Vec(normal[:2])
    across = f.vec(aside, -f.dot(aside, projector.center)) / projector.focal
    if projector.is_perspective:
        slope = (across + f.vec(0.0, 0.0, normal.z)) / height
        return f.where(shows & (abs(height) > 1e-12), slope, 0.0)
    slope = (across - f.vec(0.0, 0.0, height)) / normal.z
    return f.where(shows & (abs(normal.z) >= 1e-6), slope, f.vec(0.0, 0.0, -FAR))


def _rows(projector: Projector, slope: Vec) -> Vec:
    """The first row in which some pixel sees the plane, and the row after the last."""
    nearest = slope.z + f.max(slope.x * projector.width, 0.0) + slope.y * 0.5
    top = nearest if projector.is_perspective else nearest + FAR
    bottom, horizon = top + slope.y * (projector.height - 1), -top / slope.y
    first = f.where(top > 0, 0.0, f.where(bottom > 0, f.floor(horizon) + 1, projector.height))
    return f.vec(first, f.where((top > 0) & (bottom <= 0), -f.floor(-horizon), projector.height))
