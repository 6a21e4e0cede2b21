"""A sun's sharp shadows: a shadow map of the solids, with percentage-closer filtering."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.entries import lightly_optimized
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.lighting.casters import ParticleCasters, add_objects
from motes.raster.matrices import along, transformed, write_from_view
from motes.raster.object_table import ObjectTable, casts_shadow, extent_along
from motes.raster.objects import PosedObject
from motes.raster.scan.coverage import LANES
from motes.raster.scan.depth_map import DepthMap
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays
from motes.raster.tasks import Task

BORDER = 4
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


@struct
class ShadowMap(Task):
    """Fits a sun's depth map round the solids. The CPU or the GPU then draws it."""

    objects: ObjectTable
    particles: Sequence[ParticleCasters]
    rotation: Annotated[np.ndarray, np.float64, (3, 3)]
    from_view: Annotated[np.ndarray, np.float64, (3, 4)]
    from_world: Annotated[np.ndarray, np.float64, (3, 4)]
    size: Annotated[np.ndarray, np.float64, (3,)]
    """Its width and height in cells, and a cell's in the world."""

    def __init__(
        self,
        sun: str,
        rotation: np.ndarray,
        objects: ObjectTable,
        particles: Sequence[ParticleCasters],
    ) -> None:
        super().__init__(objects.frame, objects=objects, particles=particles, rotation=rotation)
        self.name = f"{sun}.map"
        self.uniforms = VectorUniforms(self.name, {"matrix": 12, "from_world": 12, "size": 3})
        self.from_view, self.from_world = self.uniforms.values[:24].reshape(2, 3, 4)
        self.size = self.uniforms.values[24:]
        self._map = DepthMap()
        self._drawn_for: object = None

    @lightly_optimized
    def run(self) -> None:
        proj, box = self.frame.projections[0], np.empty((3, 2), np.float64)
        cell = _to_two_digits(proj.seen_height / min(proj.full_height, _CELLS_ACROSS_VIEW))
        for n in range(3):
            box[n, 0], box[n, 1] = self._extent_along(self.rotation[n], cell)
        while max(box[0, 1] - box[0, 0], box[1, 1] - box[1, 0]) > cell * _MAX_CELLS_A_SIDE:
            cell *= 2
        # Cells stay where they are in the world, so that a still object's shadow never crawls.
        for n in range(3):
            first = math.floor(box[n, 0] / cell) - BORDER
            for column in range(3):
                self.from_world[n, column] = self.rotation[n, column] / cell
            self.from_world[n, 3] = -first
            self.size[n] = math.ceil(box[n, 1] / cell) + BORDER - first + 1
        self.size[0], self.size[2] = math.ceil(self.size[0] / LANES) * LANES, cell
        write_from_view(self.from_view, self.from_world, proj)

    def _extent_along(self, axis: np.ndarray, cell: float) -> tuple[float, float]:
        """The casters' extent along an axis, but not far beyond what the camera looks at."""
        aim, reach = along(axis, self.frame.projections[0].aim), _MAX_CELLS_A_SIDE * cell * 0.49
        low, high = math.inf, -math.inf
        for record in self.objects.records:
            if casts_shadow(record):
                start, end = _within(extent_along(record, axis), aim, 4 * reach)
                low, high = min(low, start), max(high, end)
        for casters in self.particles:
            if casters.rows.count:
                start, end = _within(casters.extent_along(axis), aim, reach)
                low, high = min(low, start), max(high, end)
        return (low, high) if low <= high else (aim, aim)

    def drawn(self, objects: Sequence[PosedObject]) -> Arrays:
        """Draws it on the CPU, unless nothing has moved, and gives it as a table."""
        view, matrix, (width, height, _) = self.frame.view, self.from_world, self.size
        particles = [casters for casters in self.particles if casters.rows.count]
        wanted = matrix.tobytes(), width, height, [posed.placement for posed in objects]
        if particles or wanted != self._drawn_for:
            self._drawn_for = None
            self._map.clear(int(width), int(height), BORDER)
            add_objects(view, self._map, objects, matrix)
            for casters in particles:
                casters.add_to(view, self._map, matrix)
            self._drawn_for = None if particles else wanted
        return self._map.tables(self.name)


def _within(ends: tuple[float, float], middle: float, reach: float) -> list[float]:
    return [min(max(end, middle - reach), middle + reach) for end in ends]


def _to_two_digits(number: float) -> float:
    number, unit = min(max(1e-30, number), 1e30), 1.0
    while number >= 100 * unit:
        unit *= 10
    while number < 10 * unit:
        unit /= 10
    return round(number / unit) * unit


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
