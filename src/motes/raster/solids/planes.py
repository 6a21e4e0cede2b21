"""One endless plane: where it is in the picture, and how it fades with distance."""

import math
from typing import Any, NamedTuple

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.layers import FAR
from motes.raster.lens import Lens, Projection
from motes.raster.lighting import Lighting
from motes.raster.lighting.plane_shadows import AmbientShadow, GlowShadow
from motes.raster.lighting.shadows import aim_of, seen_height
from motes.raster.objects import MATERIAL, PosedObject, material_at
from motes.raster.shader import Arrays, chained, inverted, publish, transformed

_FADE_DISTANCES = 1.4
"""A plane is half as strong this many camera distances from what the camera looks at."""


class PlanePixel(NamedTuple):
    """The graph of a plane at one place in the picture."""

    nearness: Any
    """Falls with depth, and is linear across the picture."""
    slope: Vec
    """That of the nearness, per pixel."""
    depth: Any
    normal: Vec
    material: Vec
    strength: Any
    openness: Any
    glow_share: Any

    def ahead_of(self, other: "PlanePixel") -> Any:
        """The share of the pixel in which it is the nearer."""
        width = f.length(self.slope - other.slope) + 1e-30
        return f.clamp(0.5 + (self.nearness - other.nearness) / width)


class PlaneLayer:
    def __init__(self, view: View, lens: Lens, lighting: Lighting, posed: PosedObject) -> None:
        self._view, self._projection, self._posed = view, Projection(lens), posed
        self._name = posed.description.path
        is_shaded = any(not other.is_plane for other in lighting.objects)
        self._shade = AmbientShadow(f"{self._name}.shade") if is_shaded else None
        self._fire = GlowShadow(f"{self._name}.fire") if is_shaded and lighting.has_glow else None

    def at(self, pixel: Vec) -> PlanePixel:
        name, projection, posed = self._name, self._projection, self._posed
        slope = uniform_vector(f"{name}.nearness", 3)
        nearness = f.dot(slope, f.vec(pixel, 1.0))
        depth = 1 / f.max(nearness, 1e-12) if projection.is_perspective else -nearness
        point = projection.from_pixel(pixel, depth)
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
            self._shade.openness(point) if self._shade else 1.0,
            self._fire.glow_share(point) if self._fire else 1.0,
        )

    def prepare(
        self, view: View, lens: Lens, lighting: Lighting, posed: PosedObject
    ) -> tuple[Arrays, np.ndarray]:
        """Sets its uniforms. Returns its tables, and which rows of the picture may show it."""
        normal = np.cross(posed.matrix[:, 2], posed.matrix[:, 0])
        normal /= np.linalg.norm(normal) or 1.0
        toward_eye = (
            lens.eye - posed.matrix[:, 3] if lens.is_perspective else -np.array(lens.forward)
        )
        normal = normal if normal @ toward_eye >= 0 else -normal
        height, matrix = normal @ posed.matrix[:, 3], lens.view_from_world
        seen = matrix[:, :3] @ normal
        slope = _nearness(lens, seen, height - normal @ lens.eye)
        target = aim_of(view)
        middle = matrix @ (*(target - normal * (normal @ target - height)), 1)
        distance = max(math.hypot(*middle) * lens.is_perspective, 1.2 * seen_height(view, lens))
        publish(view, f"{self._name}.nearness", slope)
        publish(view, f"{self._name}.normal", seen)
        publish(view, f"{self._name}.material", posed.material)
        publish(view, f"{self._name}.fade", (*middle, 1 / (_FADE_DISTANCES * distance)))
        if posed.has_pattern:
            publish(view, f"{self._name}.own", inverted(chained(matrix, posed.matrix)))
        rows = slope[1] * (np.arange(lens.height) + 0.5) + slope[2] + max(slope[0] * lens.width, 0)
        where = view, lens, normal, height, lighting.casters
        tables = self._shade.prepare(*where) if self._shade else {}
        tables |= self._fire.prepare(*where, lighting.whole_glow) if self._fire else {}
        return tables, rows > (0 if lens.is_perspective else -FAR)


def _nearness(lens: Lens, normal: np.ndarray, height: float) -> np.ndarray:
    """Its coefficients of pixel x, pixel y and 1, for a plane in view space."""
    across = np.array([*normal[:2], -normal[:2] @ lens.center]) / lens.focal
    if lens.is_perspective:
        return np.add(across, (0, 0, normal[2])) / height if abs(height) > 1e-12 else np.zeros(3)
    is_edge_on = abs(normal[2]) < 1e-6
    return np.array([0, 0, -FAR]) if is_edge_on else (across - (0, 0, height)) / normal[2]
