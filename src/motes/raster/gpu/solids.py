"""Draws a frame's background and solids into the layers, in the CPU renderer's order."""

import math
from collections.abc import Collection, Hashable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from motes.backend.uniforms import UniformBlock
from motes.engine.view import EmitterView, View
from motes.model.looks.solid import Model, Solid, Water
from motes.raster.caching import per_simulation
from motes.raster.gpu.backdrop import BackdropPass
from motes.raster.gpu.layers import COLOR, DEPTHS, LAYERS, NEXT_LAYERS
from motes.raster.gpu.meshes import Instancer
from motes.raster.gpu.nodes import filling, texel
from motes.raster.gpu.shadows import GpuDepthMap
from motes.raster.gpu.stage import DrawCall, PassPlan, Stage
from motes.raster.gpu.surfaces import (
    BALL_FIELDS,
    SAMPLES,
    Layering,
    balls_plan,
    faces_plan,
    outward_of,
    resolving_plan,
)
from motes.raster.gpu.water import WaterPasses
from motes.raster.layers import canvas_depth
from motes.raster.lighting.lights import Lighting, lighting_of
from motes.raster.lighting.shading import Shading
from motes.raster.matrices import composed
from motes.raster.objects import MATERIAL, PosedObject, picture_tables
from motes.raster.projection import Projection, projection_uniforms
from motes.raster.scan.triangles import FaceSet
from motes.raster.shutter import TIME_SAMPLES, other_moments
from motes.raster.solids.particles import in_drawing_order, visible_particles
from motes.raster.solids.solid_pass import DrawOrder, SolidLooks

_MEAN = LAYERS._replace(name="mean layers")
_MATERIAL = [f"material.{n}" for n in range(MATERIAL)]
_POSE = [f"pose.{n}" for n in range(12)]
_DEPTHS_IN_VIEW = 200
"""Without perspective, solids are drawn to so many times the camera's distance and height."""


class SolidPasses:
    """The GPU pipeline's first stage."""

    def __init__(self, stage: Stage, has_background: bool) -> None:
        self._stage, self._view, self._has_background = stage, stage.view, has_background
        self._looks, self._instancer = SolidLooks(stage.view), Instancer(stage)
        self._uniforms = UniformBlock(["canvas.level", "solids.range"])
        self._water = WaterPasses(stage, self._instancer, self._uniforms)
        self._depth_map = partial(GpuDepthMap, stage, self._instancer)
        self._backdrops: dict[Hashable, BackdropPass] = {}
        self._faces: dict[str, tuple[object, FaceSet]] = {}
        self._has_samples = False
        self.has_particles = False
        """Whether any particle of a solid look was within the last frame."""

    def light(self, proj: Projection, shades_smoke: bool) -> Lighting:
        """Sets the lights' uniforms, uploads their tables, and draws their shadow maps."""
        lighting = lighting_of(self._view, proj, depth_map=self._depth_map)
        tables = lighting.smoke_tables() if shades_smoke else lighting.surface_tables()
        self._stage.write_tables(tables)
        return lighting

    def draw(
        self,
        proj: Projection,
        only: Collection[str] | None,
        seconds: float,
        game_depth: Sequence[float] | None,
        shades_smoke: bool,
    ) -> Lighting:
        """`seconds` is how long the shutter is open. It leaves the light as it is now."""
        stage, camera = self._stage, projection_uniforms(self._view)
        is_blurred = bool(seconds) and self._looks.move()
        for n, then in enumerate(other_moments(self._view, proj, seconds) if is_blurred else ()):
            camera.load(then)
            self._draw_moment(then, self.light(then, False), only, game_depth)
            self._add_to_mean(proj, is_first=not n)
        camera.load(proj)
        lighting = self.light(proj, shades_smoke)
        self._draw_moment(proj, lighting, only, game_depth)
        if is_blurred:
            self._add_to_mean(proj, is_first=False)
            stage.swap(LAYERS, _MEAN)
        return lighting

    def _add_to_mean(self, proj: Projection, is_first: bool) -> None:
        def plan() -> PassPlan:
            earlier = 0.0 if is_first else texel(f"{_MEAN.name}:0")
            graph = filling(texel(COLOR) * (1 / TIME_SAMPLES) + earlier, texel(DEPTHS))
            return PassPlan([graph], NEXT_LAYERS)

        self._stage.fill(self._stage.call((_MEAN, is_first), plan), (proj.width, proj.height))
        self._stage.swap(_MEAN, NEXT_LAYERS)

    def _draw_moment(
        self,
        proj: Projection,
        lighting: Lighting,
        only: Collection[str] | None,
        game_depth: Sequence[float] | None,
    ) -> None:
        objects = [posed for posed in lighting.objects if only is None and posed.opacity > 0]
        order = DrawOrder.of(proj, objects)
        self._backdrop(proj, lighting, order.planes, game_depth is not None).draw(
            proj, order.planes, game_depth
        )
        self._uniforms["solids.range"] = _DEPTHS_IN_VIEW * (
            math.dist(proj.eye, proj.aim) + proj.seen_height
        )
        self._uniforms["canvas.level"] = canvas_depth(None)
        self._has_samples = self.has_particles = False
        # Objects with a pattern have shaders of their own, and the others between them share one.
        for _, group in groupby(order.before, lambda x: x.has_pattern and x.description.path):
            self._draw_objects(proj, lighting, list(group), _layering(proj, False))
        for emitter, look in self._looks.shown(only):
            self._uniforms["canvas.level"] = canvas_depth(self._view.emitters.index(emitter))
            self._draw_particles(proj, lighting, emitter, look)
        for posed in order.back_to_front(proj):
            self._resolve(proj)
            self._draw_objects(proj, lighting, [posed], Layering.ALONE)
            self._resolve(proj, is_alone=True)
        self._resolve(proj)

    def _backdrop(
        self, proj: Projection, lighting: Lighting, planes: list[PosedObject], has_game_depths: bool
    ) -> BackdropPass:
        key = lighting, has_game_depths, *(posed.description.path for posed in planes)
        if key not in self._backdrops:
            self._backdrops[key] = BackdropPass(
                self._stage, proj, lighting, planes, self._has_background, has_game_depths
            )
        return self._backdrops[key]

    def _draw_objects(
        self, proj: Projection, lighting: Lighting, objects: list[PosedObject], layering: Layering
    ) -> None:
        view, first = self._view, objects[0]
        mesh, shapes = f"{first.description.path}.mesh", [posed.shape for posed in objects]
        if self._faces.get(mesh, (None,))[0] != shapes:
            self._faces[mesh] = shapes, FaceSet(shapes, view.effect.dimensions)
            self._stage.write_tables(picture_tables(first))
        pattern = first if first.has_pattern else None
        key = mesh, layering, pattern and pattern.material_key(view)
        plan = partial(faces_plan, view, proj, lighting.shading, mesh, layering, pattern)
        poses = composed(proj.view_from_world, np.array([posed.matrix for posed in objects]))
        records = np.hstack([poses.reshape(-1, 12), [posed.material for posed in objects]]).T
        call = self._into_samples(proj, lighting, key, plan)
        self._instancer.draw_faces(call, mesh, self._faces[mesh][1], records, 1)

    def _draw_particles(
        self, proj: Projection, lighting: Lighting, emitter: EmitterView, look: Solid
    ) -> None:
        view, shading, faces = self._view, lighting.shading, None
        if isinstance(look, Model):
            dimensions = view.effect.dimensions
            faces = per_simulation(
                view, ("faces", look.path), lambda: FaceSet([look.shape], dimensions)
            )
        visible = visible_particles(
            view, proj, emitter, look, *((faces.reach, 0.0) if faces else ())
        )
        if not len(visible["x"]):
            return
        self.has_particles = True
        if isinstance(look, Water):
            self._resolve(proj)
            return self._water.draw(proj, lighting, visible)
        names = [*(_POSE if faces else BALL_FIELDS), *_MATERIAL]
        records, mesh = np.array([visible[name] for name in names]), f"{look.path}.mesh"
        for rows, is_clear in in_drawing_order(proj, visible):
            layering = _layering(proj, is_clear)
            if len(rows) and faces and isinstance(look, Model):
                plan = partial(_models_plan, view, proj, shading, look, layering)
                call = self._into_samples(proj, lighting, (mesh, layering), plan)
                self._instancer.draw_faces(call, mesh, faces, records.take(rows, 1), len(rows))
            elif len(rows):
                plan = partial(balls_plan, proj, shading, layering)
                call = self._into_samples(proj, lighting, (balls_plan, layering), plan)
                self._instancer.draw_quads(call, records.take(rows, 1))
            if len(rows) and is_clear and not proj.is_canvas:
                self._resolve(proj)  # What is drawn next may lie behind them.

    def _into_samples(
        self, proj: Projection, lighting: Lighting, key: Hashable, plan: "partial[PassPlan]"
    ) -> DrawCall:
        stage, blocks = self._stage, (self._uniforms, self._instancer.uniforms, *lighting.blocks)
        stage.aim_at(SAMPLES, (2 * proj.width, 2 * proj.height), clears=not self._has_samples)
        self._has_samples = True
        return stage.call((key, lighting.shading), plan, *blocks)

    def _resolve(self, proj: Projection, is_alone: bool = False) -> None:
        if self._has_samples:
            stage, self._has_samples = self._stage, False
            has_opaque = not (is_alone or proj.is_canvas)
            key = resolving_plan, proj.projector, has_opaque
            plan = partial(resolving_plan, proj, has_opaque)
            stage.fill(stage.call(key, plan, self._uniforms), (proj.width, proj.height))
            stage.swap(LAYERS, NEXT_LAYERS)


def _layering(proj: Projection, is_clear: bool) -> Layering:
    return Layering.BLENDED if is_clear or proj.is_canvas else Layering.OPAQUE


def _models_plan(
    view: View, proj: Projection, shading: Shading, look: Model, layering: Layering
) -> PassPlan:
    is_clear = layering is Layering.BLENDED and not proj.is_canvas
    outward = outward_of(look.shape) if is_clear else 0
    return faces_plan(view, proj, shading, f"{look.path}.mesh", layering, outward=outward)
