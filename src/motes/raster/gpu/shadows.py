"""The light on the GPU: the suns' shadow maps are drawn there, and their grids are uploaded."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import Node, editable
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.gpu.commands import ClipTo, DrawCall, GpuTarget, aim_at
from motes.raster.gpu.meshes import (
    INSTANCE,
    Instancer,
    ObjectBatch,
    add_mesh,
    instance_fields,
    mesh_name,
    mesh_vertex,
)
from motes.raster.gpu.nodes import CORNER, ShaderGraph, clip_position, size_of_texture, smooth
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.lighting.casters import ParticleCasters
from motes.raster.lighting.lights import Lighting
from motes.raster.lighting.shadow_map import BORDER, ShadowMap
from motes.raster.matrices import transformed
from motes.raster.object_table import CASTING_OPACITY, object_table_of
from motes.raster.splats import PIXEL
from motes.raster.tasks import Series, Task

_HALFWAY_CELLS = 1000.0
"""The depth buffer is finest within about this many cells of the map's first layer."""


def light_tasks(stage: Stage, lighting: Lighting, shades_smoke: bool) -> Task:
    """All that comes before the passes that are lit."""
    objects = object_table_of(stage.view)
    tasks: list[Task | None] = [objects if objects.bodies else None, lighting.set_up]
    tasks += [ShadowPasses(stage, each) for each in lighting.maps]
    if shades_smoke or not lighting.shading.projector.is_canvas:
        tasks += [lighting.fill_grids, stage.uploads(lighting.grid_tables)]
    return Series(stage.frame, *tasks)


@struct
class CasterCalls(Struct):
    """The passes that draw one look's particles into a shadow map."""

    casters: ParticleCasters
    balls: DrawCall
    models: DrawCall | None
    faces: int


@struct
class ShadowPasses(Task):
    """Draws a `ShadowMap` into a framebuffer of its name, which all effects share."""

    target: GpuTarget
    size: Annotated[np.ndarray, np.float64, (3,)]
    instancer: Instancer
    objects: ObjectBatch | None
    identity: Annotated[np.ndarray, np.float64, (3, 4)]
    looks: Sequence[CasterCalls]

    def __init__(self, stage: Stage, fitted: ShadowMap) -> None:
        target = Framebuffer(fitted.name, ("r32f",), has_depth=True, blank=-FAR)
        super().__init__(stage.frame, target=stage.target(target), size=fitted.size, objects=None)
        self.instancer, self.identity = Instancer(stage), np.eye(3, 4)
        blocks, table = (self.instancer.block, fitted.uniforms), fitted.objects

        def faces_call(mesh: str) -> DrawCall:
            return stage.call((target, mesh), partial(_faces_plan, target, mesh), *blocks)

        def calls_of(casters: ParticleCasters) -> CasterCalls:
            faces, share = casters.faces, casters.ball_share
            if faces:
                add_mesh(stage, f"{casters.path}.mesh", faces)
            return CasterCalls(
                casters=casters,
                balls=stage.call((target, share), partial(_balls_plan, target, share), *blocks),
                models=faces_call(f"{casters.path}.mesh") if faces else None,
                faces=faces.faces if faces else 0,
            )

        self.looks = [calls_of(casters) for casters in fitted.particles]
        if numbers := table.casters:
            faces, opacities = table.faces_of(numbers), (CASTING_OPACITY, math.inf)
            mesh = mesh_name(numbers)
            call, upload = faces_call(mesh), add_mesh(stage, mesh, faces)
            self.objects = ObjectBatch(
                table, numbers, faces, opacities, self.instancer, call, upload
            )

    def run(self) -> Resumable[None]:
        width, height = self.size[0], self.size[1]
        yield from aim_at(self.target, width, height, True)
        yield ClipTo(BORDER, BORDER, int(width) - 2 * BORDER, int(height) - 2 * BORDER)
        yield from aim_at(self.target, width, height, False)
        yield ClipTo(0, 0, 0, 0)
        if self.objects is not None and self.objects.place(self.identity):
            yield from self.objects.draw()
        for look in self.looks:
            rows, first = look.casters.rows, look.casters.first
            if look.models is not None and rows.count <= look.casters.max_models:
                poses = rows.table.bits[:first]
                yield from self.instancer.draw(look.models, poses, rows.count, look.faces)
            else:
                balls = rows.table.bits[first : first + 4]
                yield from self.instancer.draw(look.balls, balls, rows.count, -1)


def _faces_plan(target: Framebuffer, mesh: str) -> PassPlan:
    point = transformed(f"{target.name}.from_world", mesh_vertex(mesh).point)
    graph = _graph(target, Vec(point[:2]), smooth(f.vec(point.z)).x)
    return PassPlan([graph], target, depth_test="write", draws_quads=False)


def _balls_plan(target: Framebuffer, share: float) -> PassPlan:
    x, y, z = transformed(f"{target.name}.from_world", instance_fields(INSTANCE, 0, 3))
    cell = uniform_vector(f"{target.name}.size", 3).z
    radius, offset = (
        instance_fields(INSTANCE, 3, 1).x * (editable(share) / cell),
        PIXEL - 0.5 - (x, y),
    )
    height = radius * radius - f.dot(offset, offset)
    graph = _graph(target, CORNER * radius + (x, y), z - f.sqrt(f.max(height, 0.0)))
    return PassPlan([graph._replace(discards=height < 0)], target, depth_test="write")


def _graph(target: Framebuffer, cell: Vec, z: Node) -> ShaderGraph:
    position = clip_position(cell + 0.5, size_of_texture(target.name))
    depth = 0.5 + 0.5 * z / (abs(z) + _HALFWAY_CELLS)
    return ShaderGraph(position, [f.vec(-z, 0.0, 0.0, 0.0)], depth)
