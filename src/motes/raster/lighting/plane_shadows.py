"""The soft shadows that objects cast on an endless plane: ambient occlusion, and from a glow."""

import math
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.intrinsics import load_vector, store_vector
from motes.backend.functions.requests import Resumable
from motes.backend.functions.simd import splat
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.matrices import along, transformed, write_from_view
from motes.raster.object_table import ObjectTable, casts_shadow, extent_along, write_pose
from motes.raster.projection import Projection
from motes.raster.scan.depth_map import FixedDepthMap
from motes.raster.shader import VectorUniforms
from motes.raster.tables import interpolated
from motes.raster.tasks import Task

_SIDE, _LANES = 160, 16
_REACHES = (1, 3, 9)
"""In cells. Each is a blur of all that is not much higher above the plane than that."""
_DARKEST = 0.9
_GLOW_SPREAD = 5.0
"""A glow's shadows reach this many times its height to each side."""
_GLOW_FOCAL = _SIDE / (2 * _GLOW_SPREAD)
_GLOW_CORE = 0.35
"""The share of a glow's height within which things are in it or carry it, and cast nothing."""
_GLOW_BLUR = 1


@struct
class PlaneShadow(Task):
    """A square map of the share of some light that reaches a plane."""

    objects: ObjectTable
    casters: Annotated[np.ndarray, np.int64]
    """The numbers of the objects that can cast a shadow."""
    floor: Annotated[np.ndarray, np.float64, (10,)]
    """The rows of a rotation toward the plane's normal, which faces the camera, and the dot product
    of that with the plane's points."""
    depth_map: FixedDepthMap
    from_view: Annotated[np.ndarray, np.float64, (3, 4)]
    planes: Annotated[np.ndarray, np.float32, (3, _SIDE, _SIDE)]
    """The map, and two more to work in."""

    def __init__(
        self, name: str, objects: ObjectTable, floor: np.ndarray, proj: Projection, **fields: object
    ) -> None:
        casters = objects.casters
        faces = objects.faces_of(casters, is_lit=False, is_decimated=proj.is_perspective)
        self.name, self.uniforms = name, VectorUniforms(name, {"matrix": 12})
        super().__init__(objects.frame, objects=objects, floor=floor, **fields)
        self.casters = np.array(casters, np.int64)
        self.from_view = self.uniforms.values.reshape(3, 4)
        self.depth_map = FixedDepthMap(objects.frame, faces, proj)
        self.planes = np.ones((3, _SIDE, _SIDE), np.float32)

    @property
    def table(self) -> np.ndarray:
        return self.planes[0].reshape(-1)

    def visibility(self, point: Vec) -> Node:
        """The graph of the share of the light that reaches a point of the plane."""
        place = transformed(f"{self.name}.matrix", point)[:2]
        return interpolated([self.name], place, (_SIDE, _SIDE))[0]


@struct
class AmbientShadow(PlaneShadow):
    """A map of the ambient occlusion on a plane, by the objects near it.

    It is a blurred depth map, seen from below, and is kept while no object moves.
    """

    is_drawn: bool = False
    changes: int = 0
    """Those of the objects' forms, when it was drawn."""

    def __init__(self, name: str, objects: ObjectTable, floor: np.ndarray) -> None:
        super().__init__(name, objects, floor, Projection(_SIDE, _SIDE, 1.0, (0.5, 0.5)))

    @lightly_optimized
    def run(self) -> Resumable[None]:
        from_world = np.empty((3, 4), np.float64)
        self._fit(from_world)
        write_from_view(self.from_view, from_world, self.frame.projections[0])
        for n in range(len(self.casters)):
            record = self.objects.records[self.casters[n]]
            if write_pose(self.depth_map.poses, n, from_world, record, self._shades(record)):
                self.is_drawn = False
        if self.is_drawn and self.changes == self.objects.changes:
            return
        self.is_drawn, self.changes = False, self.objects.changes
        nearness = yield from self.depth_map.drawn(self.frame.world.threads)
        openness, near = self.table, self.planes[1].reshape(-1)
        openness[:] = 1
        for level in range(len(_REACHES)):
            for n in range(len(near)):
                near[n] = min(max(1.5 + nearness.reshape(-1)[n] / (2 * _REACHES[level]), 0.0), 1.0)
            _blur(self.planes[1], self.planes[2], _REACHES[level])
            for n in range(len(near)):
                openness[n] -= near[n] * (_DARKEST / len(_REACHES))
        for n in range(len(near)):
            openness[n] *= openness[n]
        self.is_drawn = True

    def _shades(self, record: np.recarray) -> bool:
        return casts_shadow(record) and extent_along(record, self.floor[6:9])[1] > self.floor[9]

    def _fit(self, from_world: np.ndarray) -> None:
        rotation, middles, width = self.floor[:9].reshape(3, 3), np.empty(2, np.float64), 1e-9
        for axis in range(2):
            low, high = math.inf, -math.inf
            for record in self.objects.records:
                if self._shades(record):
                    start, end = extent_along(record, rotation[axis])
                    low, high = min(low, start), max(high, end)
            middles[axis], width = (low + high) / 2 if low <= high else 0.0, max(width, high - low)
        scale = (_SIDE - 4 * _REACHES[-1] - 4) / width
        for row in range(3):
            for column in range(3):
                from_world[row, column] = rotation[row, column] * scale
            from_world[row, 3] = (
                _SIDE / 2 - middles[row] * scale if row < 2 else -self.floor[9] * scale
            )


@struct
class GlowShadow(PlaneShadow):
    """A map of the shadows on a plane, cast away from the middle of all that glows."""

    glow: Annotated[np.ndarray, np.float64, (4,)]
    """Its middle and radius."""

    def __init__(
        self, name: str, objects: ObjectTable, floor: np.ndarray, glow: np.ndarray
    ) -> None:
        proj = Projection(
            _SIDE, _SIDE, _GLOW_FOCAL, (_SIDE / 2, _SIDE / 2), False, True, _GLOW_CORE
        )
        super().__init__(name, objects, floor, proj, glow=glow)

    def run(self) -> Resumable[None]:
        rotation, from_world = self.floor[:9].reshape(3, 3), np.empty((3, 4), np.float64)
        above = max(along(rotation[2], self.glow) - self.floor[9], 1e-9)
        # A glow that is wider than it is high shines past anything.
        strength = min(max(1.8 - self.glow[3] / above, 0.0), 1.0)
        for row in range(3):
            for column in range(3):
                from_world[row, column] = rotation[row, column] / (-above if row else above)
            from_world[row, 3] = -along(from_world[row], self.glow)
        for n in range(len(self.casters)):
            record = self.objects.records[self.casters[n]]
            casts = strength > 0 and casts_shadow(record)
            write_pose(self.depth_map.poses, n, from_world, record, casts)
        nearness = yield from self.depth_map.drawn(self.frame.world.threads)
        for n in range(_SIDE * _SIDE):
            self.table[n] = nearness.reshape(-1)[n] > 1
        _blur(self.planes[0], self.planes[1], _GLOW_BLUR)
        _darken(self.planes[0], _DARKEST * strength)
        for n in range(12):
            offset = (_SIDE - 1) / 2 if n % 4 == 3 else 0.0
            from_world.reshape(-1)[n] = from_world.reshape(-1)[n] * _GLOW_FOCAL + offset
        write_from_view(self.from_view, from_world, self.frame.projections[0])


def _darken(hidden: np.ndarray, darkest: float) -> None:
    """Turns the share that is hidden into the light that is left. Shadows fade toward the rim."""
    for row in range(_SIDE):
        for column in range(_SIDE):
            x, y = column * (2 / (_SIDE - 1)) - 1, row * (2 / (_SIDE - 1)) - 1
            share = float(hidden[row, column])
            if share > 0:
                share *= darkest * min(max(2.5 * (0.98 - math.sqrt(x * x + y * y)), 0.0), 1.0)
            hidden[row, column] = 1 - share


def _blur(plane: np.ndarray, spare: np.ndarray, radius: int) -> None:
    """A bell-shaped blur, which reaches twice the radius. Outside is 0."""
    for _ in range(2):
        _blur_down(plane, spare, radius)
        _blur_down(spare, plane, radius)
        for row in range(_SIDE):
            for column in range(row):
                plane[row, column], plane[column, row] = plane[column, row], plane[row, column]


def _blur_down(source: np.ndarray, target: np.ndarray, radius: int) -> None:
    """The mean of the rows within the radius."""
    for row in range(_SIDE):
        for x in range(0, _SIDE, _LANES):
            total = splat(0.0, _LANES)
            for other in range(max(row - radius, 0), min(row + radius + 1, _SIDE)):
                total += load_vector(source[other], x, _LANES)
            store_vector(target[row], x, total * np.float32(1 / (2 * radius + 1)))
