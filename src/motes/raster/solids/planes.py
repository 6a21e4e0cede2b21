"""One endless plane: where it is in the picture, and how it fades with distance."""

import math
from typing import NamedTuple

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.layers import FAR
from motes.raster.lighting.lights import Lighting
from motes.raster.lighting.plane_shadows import AmbientShadow, Floor, GlowShadow
from motes.raster.matrices import composed, inverted, transformed
from motes.raster.objects import MATERIAL, PosedObject, material_at
from motes.raster.projection import Projection
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays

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

    def ahead_of(self, other: "PlanePixel") -> Node:
        """The share of the pixel in which it is the nearer."""
        width = f.length(self.slope - other.slope) + 1e-30
        return f.clamp(0.5 + (self.nearness - other.nearness) / width)


class PlaneLayer:
    """An endless plane with its shadows and uniforms. `key` settles the graph that `at` gives."""

    def __init__(
        self, view: View, proj: Projection, lighting: Lighting, posed: PosedObject
    ) -> None:
        self._view, self._projector, self._posed = view, proj.projector, posed
        self._name = name = posed.description.path
        has_glow_shadow = lighting.has_occluders and lighting.shading.has_glow
        self._ambient_shadow = AmbientShadow(f"{name}.ambient") if lighting.has_occluders else None
        self._glow_shadow = GlowShadow(f"{name}.glow") if has_glow_shadow else None
        sizes = {"nearness": 3, "normal": 3, "material": MATERIAL, "fade": 4, "own": 12}
        self._uniforms = VectorUniforms(name, sizes)
        shadows = self._ambient_shadow, self._glow_shadow
        self.blocks = self._uniforms, *(shadow.uniforms for shadow in shadows if shadow)
        self.has_pattern = posed.has_pattern
        pattern = posed.material_key(view) if posed.has_pattern else None
        self.key = name, proj.projector, lighting.has_occluders, has_glow_shadow, pattern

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
        )

    def prepare(
        self, view: View, proj: Projection, lighting: Lighting, posed: PosedObject
    ) -> tuple[Arrays, np.ndarray]:
        """Sets its uniforms. Returns its tables, and which rows of the picture may show it."""
        normal = np.cross(posed.matrix[:, 2], posed.matrix[:, 0])
        normal /= np.linalg.norm(normal) or 1.0
        toward_eye = (
            proj.eye - posed.matrix[:, 3] if proj.is_perspective else -np.array(proj.forward)
        )
        normal = normal if normal @ toward_eye >= 0 else -normal
        height, matrix = normal @ posed.matrix[:, 3], proj.view_from_world
        seen = matrix[:, :3] @ normal
        slope = _nearness(proj, seen, height - normal @ proj.eye)
        target = np.array(proj.aim)
        middle = matrix @ (*(target - normal * (normal @ target - height)), 1)
        distance = max(math.hypot(*middle) * proj.is_perspective, 1.2 * proj.seen_height)
        self._uniforms.set("nearness", slope)
        self._uniforms.set("normal", seen)
        self._uniforms.set("material", posed.material)
        self._uniforms.set("fade", (*middle, 1 / (_FADE_DISTANCES * distance)))
        if posed.has_pattern:
            self._uniforms.set("own", inverted(composed(matrix, posed.matrix)))
        rows = slope[1] * (np.arange(proj.height) + 0.5) + slope[2] + max(slope[0] * proj.width, 0)
        where = view, proj, Floor(normal, height), lighting.casters
        tables = self._ambient_shadow.prepare(*where) if self._ambient_shadow else {}
        if self._glow_shadow:
            tables |= self._glow_shadow.prepare(*where, lighting.whole_glow)
        return tables, rows > (0 if proj.is_perspective else -FAR)


def _nearness(proj: Projection, normal: np.ndarray, height: float) -> np.ndarray:
    """A plane's nearness as coefficients of pixel x, pixel y and 1. The plane is in view space."""
    across = np.array([*normal[:2], -normal[:2] @ proj.center]) / proj.focal
    if proj.is_perspective:
        return np.add(across, (0, 0, normal[2])) / height if abs(height) > 1e-12 else np.zeros(3)
    is_edge_on = abs(normal[2]) < 1e-6
    return np.array([0, 0, -FAR]) if is_edge_on else (across - (0, 0, height)) / normal[2]
