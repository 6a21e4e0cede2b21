"""What lies behind all else: the background, and endless planes that fade into it."""

import math
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.vectors import Vec, named_parts, uniform_vector
from motes.raster.layers import FAR, Layers
from motes.raster.lens import Lens, Optics
from motes.raster.lighting import Lighting, Surface
from motes.raster.lighting.contact import ContactShade
from motes.raster.lighting.props import MATERIAL, Prop, material_at
from motes.raster.scan.shader import (
    Arrays,
    Shader,
    chained,
    flat,
    inverted,
    pixel_of_row,
    publish,
    transformed,
)
from motes.raster.solids.sky import Sky

_FADE_DISTANCES = 1.7
"""A plane is a quarter as strong this many camera distances from what the camera looks at."""


class _Plane:
    """One plane's graph. Its `nearness` falls with depth, and is linear across the picture."""

    def __init__(self, view: View, optics: Optics, prop: Prop, name: str, shaded: bool) -> None:
        self._name = name
        self.slope, pixel = uniform_vector(f"{name}.nearness", 3), pixel_of_row()
        self.nearness = f.dot(self.slope, f.vec(pixel, 1.0))
        self.depth = 1 / f.max(self.nearness, 1e-12) if optics.is_perspective else -self.nearness
        self.point = optics.from_pixel(pixel, self.depth)
        self.normal = uniform_vector(f"{name}.normal", 3)
        self.material = uniform_vector(f"{name}.material", MATERIAL)
        if prop.has_pattern:
            x, _, z = transformed(f"{name}.own", self.point)
            self.material = material_at(
                view, prop.description, prop.shape, f.vec(x, 0, z), f.vec(0, 1, 0)
            )
        *middle, shrink = uniform_vector(f"{name}.fade", 4)
        offset = (self.point - Vec(middle)) * shrink
        far = f.min(f.dot(offset, offset), 1e3)
        self.strength = f.max(1.001 / (1 + far * far) ** 2 - 0.001, 0.0)
        self._shade = ContactShade(f"{name}.shade") if shaded else None
        self.openness = self._shade.openness(self.point) if self._shade else 1.0

    def ahead_of(self, other: "_Plane") -> Any:
        """The share of the pixel in which it is the nearer."""
        width = f.length(Vec((self.slope - other.slope)[:2])) + 1e-30
        lead = self.nearness - other.nearness
        return f.clamp(0.5 + lead / width)

    def prepare(
        self, view: View, lens: Lens, lighting: Lighting, prop: Prop
    ) -> tuple[Arrays, np.ndarray]:
        """Sets its uniforms. Returns its tables, and which rows of the picture may show it."""
        normal = np.cross(prop.matrix[:, 2], prop.matrix[:, 0])
        normal /= np.linalg.norm(normal) or 1.0
        toward_eye = (
            lens.eye - prop.matrix[:, 3] if lens.is_perspective else -np.array(lens.forward)
        )
        normal = normal if normal @ toward_eye >= 0 else -normal
        height, matrix = normal @ prop.matrix[:, 3], lens.view_from_world
        seen = matrix[:, :3] @ normal
        slope = _nearness(lens, seen, height - normal @ lens.eye)
        target = np.array(view.camera.look_at)
        middle = matrix @ (*(target - normal * (normal @ target - height)), 1)
        distance = max(math.hypot(*middle) * lens.is_perspective, 1.2 * lighting.seen_height)
        publish(view, f"{self._name}.nearness", slope)
        publish(view, f"{self._name}.normal", seen)
        publish(view, f"{self._name}.material", prop.material)
        publish(view, f"{self._name}.fade", (*middle, 1 / (_FADE_DISTANCES * distance)))
        if prop.has_pattern:
            publish(view, f"{self._name}.own", inverted(chained(matrix, prop.matrix)))
        rows = slope[1] * (np.arange(lens.height) + 0.5) + slope[2] + max(slope[0] * lens.width, 0)
        shade = self._shade
        tables = shade.prepare(view, lens, normal, height, lighting.casters) if shade else {}
        return tables, rows > (0 if lens.is_perspective else -FAR)


def _nearness(lens: Lens, normal: np.ndarray, height: float) -> np.ndarray:
    """Its coefficients of pixel x, pixel y and 1, for a plane in view space."""
    across = np.array([*normal[:2], -normal[:2] @ lens.center]) / lens.focal
    if lens.is_perspective:
        return np.add(across, (0, 0, normal[2])) / height if abs(height) > 1e-12 else np.zeros(3)
    is_edge_on = abs(normal[2]) < 1e-6
    return np.array([0, 0, -FAR]) if is_edge_on else (across - (0, 0, height)) / normal[2]


class Backdrop:
    """Writes every pixel of the layers. All planes are lit in one pass."""

    def __init__(
        self, view: View, lens: Lens, lighting: Lighting, planes: list[Prop], sky: Sky
    ) -> None:
        self._sky = sky
        optics, shaded = Optics(lens), any(not prop.is_plane for prop in lighting.props)
        self._planes = [
            _Plane(view, optics, prop, f"plane.{n}", shaded) for n, prop in enumerate(planes)
        ]
        self._tables: Arrays = {}
        self._rows = 0, 0
        self._above = self._ground = Shader(view, named_parts("color", sky.color))
        depth: Any = FAR
        for plane in self._planes:
            depth = f.min(f.where(plane.strength > 0, plane.depth, FAR), depth)
        self._depths = Shader(view, named_parts("depths", f.vec(depth, 1.0, depth)))
        if self._planes:
            self._ground = Shader(view, named_parts("color", self._lit(lighting, optics, depth)))

    def _lit(self, lighting: Lighting, optics: Optics, depth: Any) -> Vec:
        shares = [
            math.prod(plane.ahead_of(other) for other in self._planes if other is not plane)
            for plane in self._planes
        ]
        total = f.max(sum(shares), 1e-6)

        def blended(name: str) -> Any:
            parts = zip(self._planes, shares, strict=True)
            return sum(getattr(plane, name) * (share / total) for plane, share in parts)

        point = optics.from_pixel(pixel_of_row(), f.min(depth, 1e12))
        normal = f.normalize(blended("normal"))
        surface = Surface(point, normal, blended("material"), blended("openness"), casts=False)
        lit = lighting.on_surface(surface) * blended("strength")
        return self._sky.color * (1 - lit[3]) + lit

    def prepare(self, view: View, lens: Lens, lighting: Lighting, planes: list[Prop]) -> Any:
        """Sets the frame's uniforms, and returns all that its colours depend on."""
        shown = np.zeros(lens.height, bool)
        for plane, prop in zip(self._planes, planes, strict=True):
            tables, rows = plane.prepare(view, lens, lighting, prop)
            self._tables |= tables
            shown |= rows
        numbers = np.flatnonzero(shown)
        self._rows = (int(numbers[0]), int(numbers[-1]) + 1) if len(numbers) else (0, 0)
        return self._sky.reading(view), self._ground.reading()

    def draw_colors(self, view: View, tables: Arrays, layers: Layers) -> None:
        arrays = tables | self._tables | self._sky.arrays(view) | flat("color", layers.color)
        first, last = (row * layers.width for row in self._rows)
        self._above.run(arrays, first)
        self._ground.run(arrays, last, first)
        self._above.run(arrays, layers.width * layers.height, last)

    def draw_depths(self, layers: Layers) -> None:
        self._depths.run(flat("depths", layers.depths), layers.width * layers.height)
