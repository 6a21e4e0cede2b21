"""The suns' shadow maps, drawn by the GPU."""

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.gpu.meshes import INSTANCE, Instancer, instance_fields, mesh_vertex
from motes.raster.gpu.nodes import (
    CORNER,
    ShaderGraph,
    clip_position,
    size_of_texture,
    smooth,
)
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.scan.triangles import FaceSet
from motes.raster.splats import PIXEL
from motes.raster.tables import Arrays

_HALFWAY_CELLS = 1000.0
"""The depth buffer is finest within about this many cells of the map's first layer."""


class GpuDepthMap:
    """A `shadow_map.CasterMap` in a framebuffer of its name, which all effects share."""

    is_kept = False

    def __init__(self, stage: Stage, instancer: Instancer, name: str) -> None:
        self._stage, self._instancer = stage, instancer
        self._target = Framebuffer(name, ("r32f",), has_depth=True, blank=-FAR)
        self.size, self._meshes = (1, 1), 0

    def clear(self, width: int, height: int, border: int) -> None:
        stage, self.size, self._meshes = self._stage, (width, height), 0
        stage.aim_at(self._target, self.size, clears=True)
        stage.device.box = border, border, width - 2 * border, height - 2 * border
        stage.aim_at(self._target, self.size)
        stage.device.box = None

    def add_faces(self, view: View, faces: FaceSet, poses: np.ndarray, copies: int = 1) -> None:
        mesh, self._meshes = f"{self._target.name}.casters.{self._meshes}", self._meshes + 1

        def plan() -> PassPlan:
            point = mesh_vertex(mesh).point
            graph = self._graph(Vec(point[:2]), smooth(f.vec(point.z)).x)
            return PassPlan([graph], self._target, depth_test="write", draws_quads=False)

        call = self._stage.call(mesh, plan, self._instancer.uniforms)
        self._instancer.draw_faces(call, mesh, faces, poses.reshape(-1, 12).T, copies)

    def add_balls(self, view: View, middles: np.ndarray, radii: np.ndarray) -> None:
        def plan() -> PassPlan:
            x, y, z, radius = instance_fields(INSTANCE, 0, 4)
            offset = PIXEL - 0.5 - (x, y)
            height = radius * radius - f.dot(offset, offset)
            graph = self._graph(CORNER * radius + (x, y), z - f.sqrt(f.max(height, 0.0)))
            return PassPlan([graph._replace(discards=height < 0)], self._target, depth_test="write")

        call = self._stage.call((self._target, "balls"), plan, self._instancer.uniforms)
        self._instancer.draw_quads(call, np.vstack([middles, radii]))

    def tables(self, name: str) -> Arrays:
        return {}

    def _graph(self, cell: Vec, z: Node) -> ShaderGraph:
        position = clip_position(cell + 0.5, size_of_texture(self._target.name))
        depth = 0.5 + 0.5 * z / (abs(z) + _HALFWAY_CELLS)
        return ShaderGraph(position, [f.vec(-z, 0.0, 0.0, 0.0)], depth)
