"""A sun's sharp shadows: a shadow map of the solids, with percentage-closer filtering."""

from collections.abc import Callable, Sequence

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.lighting.casters import ParticleCasters, add_objects
from motes.raster.matrices import composed, rotation_toward, transformed
from motes.raster.objects import PosedObject
from motes.raster.projection import Projection
from motes.raster.scan.depth_map import CasterMap, DepthMap
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays

MapMaker = Callable[[str], CasterMap]
"""Makes a sun's map, given its name."""

_BORDER = 4
_MAX_CELLS_A_SIDE = 1024
_CELLS_ACROSS_VIEW = 300
"""Ties the softness of shadows to the picture, whatever its size in pixels."""


def sunlit(sun: str, point: Vec, lift: Vec | float, taps: int) -> Node:
    """The share of the sun that gets to a point, through a filter of 2 to 4 taps a side.

    A surface is looked up a little along `lift`, its normal, so as not to shadow itself.
    """
    name = f"{sun}.map"
    width, height, cell = uniform_vector(f"{name}.size", 3)
    x, y, z = transformed(f"{name}.matrix", point + lift * (0.6 * taps * cell))
    x = f.clamp(x + (1 - taps / 2), 0.0, width - taps)
    y = f.clamp(y + (1 - taps / 2), 0.0, height - taps)
    across, down = _spline(f.fract(x), taps), _spline(f.fract(y), taps)
    stride = width.as_uint()
    corner = y.as_uint() * stride + x.as_uint()

    def row(start: Node) -> Node:
        weights = enumerate(across)
        return as_node(sum(f.where(lookup(name, start + n) < 1 - z, w, 0.0) for n, w in weights))

    return as_node(sum(row(corner + stride * n) * weight for n, weight in enumerate(down)))


class ShadowMap:
    """A depth map of the solids as a sun sees them. It is kept while nothing moves."""

    def __init__(self, sun: str, depth_map: MapMaker | None) -> None:
        self._name = f"{sun}.map"
        self._drawn_for: object = None
        self.uniforms = VectorUniforms(self._name, {"matrix": 12, "size": 3})
        self._map = depth_map(self._name) if depth_map else DepthMap()

    def prepare(
        self,
        view: View,
        proj: Projection,
        direction: np.ndarray,
        objects: Sequence[PosedObject],
        particles: Sequence[ParticleCasters],
    ) -> Arrays:
        cells = min(_CELLS_ACROSS_VIEW, proj.full_height or proj.height)
        cell = float(f"{proj.seen_height / cells:.2g}")
        rotation = rotation_toward(direction)
        low, high = _bounds(rotation, objects, particles, rotation @ proj.aim, cell)
        # Cells stay where they are in the world, so that a still object's shadow never crawls.
        cell *= 2 ** np.ceil(np.log2(max((high - low)[:2].max() / cell / _MAX_CELLS_A_SIDE, 1)))
        first = np.floor(low / cell) - _BORDER
        size = (np.ceil(high / cell) + _BORDER - first)[:2].astype(int) + 1
        matrix = np.column_stack([rotation / cell, -first])
        wanted = (
            None if particles else (matrix.tobytes(), *size, [posed.placement for posed in objects])
        )
        if particles or wanted != self._drawn_for or not self._map.is_kept:
            self._map.clear(int(size[0]), int(size[1]), _BORDER)
            add_objects(view, self._map, objects, matrix)
            for casters in particles:
                casters.add_to(view, self._map, matrix)
            self._drawn_for = wanted
        self.uniforms.set("matrix", composed(matrix, proj.world_from_view))
        self.uniforms.set("size", (*self._map.size, cell))
        return self._map.tables(self._name)


def _bounds(
    rotation: np.ndarray,
    objects: Sequence[PosedObject],
    particles: Sequence[ParticleCasters],
    aim: np.ndarray,
    cell: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The box round the casters as the sun sees it, but not far beyond what the camera looks at."""
    reach = _MAX_CELLS_A_SIDE * cell * 0.49
    corners = [
        np.clip(posed.corners() @ rotation.T, aim - 4 * reach, aim + 4 * reach) for posed in objects
    ]
    for casters in particles:
        if len(casters.radii):
            places = casters.rotated(rotation)
            ends = (places - casters.radii).min(axis=1), (places + casters.radii).max(axis=1)
            corners.append(np.clip(ends, aim - reach, aim + reach))
    points = np.vstack(corners or [aim])
    return points.min(axis=0), points.max(axis=0)


def _spline(share: Node, taps: int) -> list[Node]:
    """The weights of a B-spline. With more taps it leaves less trace of the cells."""
    rest = 1 - share
    if taps == 2:
        return [rest, share]
    if taps == 3:
        return [0.5 * rest * rest, 0.5 + share * rest, 0.5 * share * share]
    first, last = rest * rest * rest * (1 / 6), share * share * share * (1 / 6)
    second = 2 / 3 - share * share + 3 * last
    return [first, second, 1 - first - second - last, last]
