"""The soft shadows that objects cast on an endless plane: ambient occlusion, and from a glow."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from motes.engine.view import View
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.lighting.casters import add_objects
from motes.raster.matrices import composed, rotation_toward, transformed
from motes.raster.objects import PosedObject
from motes.raster.projection import Projection
from motes.raster.scan.depth_map import DepthMap
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays, interpolated

_SIDE = 160
_REACHES = (1, 3, 9)
"""In cells. Each is a blur of all that is not much higher above the plane than that."""
_DARKEST = 0.9
_FIRE_SIDE = 160
_FIRE_SPREAD = 5.0
"""A fire's shadows reach this many times its height to each side."""
_FIRE_CORE = 0.35
"""The share of its height within which things are in the fire or carry it, and cast nothing."""
_FIRE_BLUR = 1


class Floor(NamedTuple):
    """A plane in the world: the points whose dot product with `normal` is `height`.

    The normal faces the camera.
    """

    normal: np.ndarray
    height: float


class AmbientShadow:
    """A map of the ambient occlusion on a plane, by the objects near it.

    It is a blurred depth map, seen from below, and is kept while no object moves.
    """

    def __init__(self, name: str) -> None:
        self._name, self.uniforms = name, VectorUniforms(name, {"matrix": 12})
        self._drawn_for: object = None
        self._map_from_world = np.zeros((3, 4))
        self._openness = np.ones((_SIDE, _SIDE), np.float32)

    def visibility(self, point: Vec) -> Node:
        """The share of the light from all around that reaches a point of the plane."""
        return interpolated(
            [self._name], transformed(f"{self._name}.matrix", point)[:2], (_SIDE, _SIDE)
        )[0]

    def prepare(
        self, view: View, proj: Projection, floor: Floor, objects: Sequence[PosedObject]
    ) -> Arrays:
        normal, height = floor
        wanted = (normal.tobytes(), height, [posed.placement for posed in objects])
        if wanted != self._drawn_for:
            self._draw(view, rotation_toward(normal), height, objects)
            self._drawn_for = wanted
        self.uniforms.set("matrix", composed(self._map_from_world, proj.world_from_view))
        return {self._name: self._openness.reshape(-1)}

    def _draw(
        self, view: View, rotation: np.ndarray, height: float, objects: Sequence[PosedObject]
    ) -> None:
        boxes = [posed.corners() @ rotation.T - (0, 0, height) for posed in objects]
        objects = [posed for posed, box in zip(objects, boxes, strict=True) if box[:, 2].max() > 0]
        corners = np.vstack([box for box in boxes if box[:, 2].max() > 0] or [np.zeros(3)])[:, :2]
        low, high = corners.min(axis=0), corners.max(axis=0)
        cell = max((high - low).max(), 1e-9) / (_SIDE - 4 * _REACHES[-1] - 4)
        origin = np.append((low + high) / 2 / cell - _SIDE / 2, height / cell)
        self._map_from_world = np.column_stack([rotation / cell, -origin])
        from_below = DepthMap()
        from_below.clear(_SIDE, _SIDE)
        add_objects(view, from_below, objects, self._map_from_world)
        lowest = -from_below.cells
        hidden = sum(_blurred(np.clip(1.5 - lowest / (2 * r), 0, 1), r) for r in _REACHES)
        ambient_visibility = 1 - hidden * (_DARKEST / len(_REACHES))
        self._openness[:] = ambient_visibility * ambient_visibility


class GlowShadow:
    """A map of the shadows on a plane, cast away from the middle of all that glows."""

    def __init__(self, name: str) -> None:
        self._name, self._map = name, DepthMap()
        self.uniforms = VectorUniforms(name, {"matrix": 12})
        rim = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, _FIRE_SIDE, dtype=np.float32)] * 2))
        self._darkest = _DARKEST * np.clip(2.5 * (0.98 - rim), 0, 1)

    def visibility(self, point: Vec) -> Node:
        place = transformed(f"{self._name}.matrix", point)[:2]
        return interpolated([self._name], place, (_FIRE_SIDE, _FIRE_SIDE))[0]

    def prepare(
        self,
        view: View,
        proj: Projection,
        floor: Floor,
        objects: Sequence[PosedObject],
        glow: np.ndarray,
    ) -> Arrays:
        """Draws the map, and returns it as a table. `glow` is a middle and a radius."""
        normal, height = floor
        above = max(normal @ glow[:3] - height, 1e-9)
        # A glow that is wider than it is high shines past anything.
        strength = float(np.clip(1.8 - glow[3] / above, 0, 1))
        rotation = rotation_toward(normal) * [[1], [-1], [-1]]
        fire_from_world = np.column_stack([rotation, -rotation @ glow[:3]]) / above
        focal, middle = _FIRE_SIDE / (2 * _FIRE_SPREAD), _FIRE_SIDE / 2
        self._map.clear(_FIRE_SIDE, _FIRE_SIDE)
        self._map.proj = Projection(
            _FIRE_SIDE, _FIRE_SIDE, focal, (middle, middle), False, True, _FIRE_CORE
        )
        add_objects(
            view, self._map, objects if strength else [], fire_from_world, is_decimated=True
        )
        hidden = _blurred((self._map.cells > 1).astype(np.float32), _FIRE_BLUR)
        map_from_world = fire_from_world * focal + np.array([0, 0, 0, middle - 0.5])
        self.uniforms.set("matrix", composed(map_from_world, proj.world_from_view))
        return {self._name: (1 - hidden * self._darkest * strength).ravel()}


def _blurred(plane: np.ndarray, radius: int) -> np.ndarray:
    """A bell-shaped blur, which reaches twice the radius. Outside is 0."""
    width = 2 * radius + 1
    for _ in range(2):
        rows = np.zeros((len(plane) + 4 * radius, plane.shape[1]), np.float32)
        rows[2 * radius : -2 * radius] = plane
        for _ in range(2):
            rows = reduce(np.add, (rows[n : len(rows) - width + 1 + n] for n in range(width)))
        plane = rows.T
    return plane * (1 / width**4)
