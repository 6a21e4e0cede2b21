"""Puts together the tasks that draw the background and solids, in the CPU renderer's order."""

import math
from functools import partial
from itertools import groupby

import numpy as np

from motes.backend.functions.requests import Buffer
from motes.backend.uniforms import UniformBlock
from motes.engine.view import EmitterView
from motes.model.looks.solid import Model, Solid, Water
from motes.raster.camera import rig_of
from motes.raster.gpu.backdrop import BackdropPass
from motes.raster.gpu.commands import DrawCall
from motes.raster.gpu.layers import COLOR, DEPTHS, LAYERS, NEXT_LAYERS
from motes.raster.gpu.meshes import Instancer, ObjectBatch, add_mesh, mesh_name
from motes.raster.gpu.nodes import filling, texel
from motes.raster.gpu.shadows import light_tasks
from motes.raster.gpu.solid_tasks import (
    BlurredSolids,
    ObjectPass,
    ParticlePass,
    ParticleRecords,
    SampleLayer,
    SolidLookPass,
    TranslucentObjects,
)
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.gpu.surfaces import (
    BALL_FIELDS,
    SAMPLES,
    Layering,
    balls_plan,
    faces_plan,
    outward_of,
    resolving_plan,
)
from motes.raster.gpu.water import water_task
from motes.raster.layers import canvas_depth
from motes.raster.lighting.lights import Lighting
from motes.raster.looks.drops import neighbourhood_of
from motes.raster.object_table import POSE_FIELDS, object_table_of
from motes.raster.objects import MATERIAL, OPACITY, PosedObject, material_tables
from motes.raster.scan.triangles import faces_of
from motes.raster.shutter import TIME_SAMPLES
from motes.raster.solids.particles import visible_particles
from motes.raster.solids.solid_pass import SolidLooks
from motes.raster.tasks import ParticleRows, Series, Task
from motes.runtime.tables import new_table

_MEAN = LAYERS._replace(name="mean layers")
_MATERIAL = [f"material.{n}" for n in range(MATERIAL)]
_POSE = [f"pose.{n}" for n in range(POSE_FIELDS)]
_FAINTEST = math.ulp(0.0)


class SolidPasses:
    """The GPU pipeline's first stage. Its `task` also leaves the light ready for splats."""

    def __init__(
        self,
        stage: Stage,
        lighting: Lighting,
        *,
        has_background: bool,
        has_objects: bool,
        has_game_depths: bool,
        shades_smoke: bool,
    ) -> None:
        view, frame, projector = stage.view, stage.frame, lighting.shading.projector
        self._stage, self._lighting, self._projector = stage, lighting, projector
        self._objects, self._instancer = object_table_of(view), Instancer(stage)
        self._level, looks = UniformBlock(["canvas.level"]), SolidLooks(view)
        objects = [self._objects.posed(n) for n in range(len(self._objects.bodies) * has_objects)]
        planes = [] if projector.is_canvas else [x for x in objects if x.is_plane]
        others = [x for x in objects if projector.is_canvas or not x.is_plane]
        self._backdrop = BackdropPass(stage, lighting, planes, has_background, has_game_depths)
        tasks = [light_tasks(stage, lighting, shades_smoke), self._backdrop.task]
        self.samples: SampleLayer | None = None
        if others or looks.looks:
            resolve = self._resolving(has_opaque=not projector.is_canvas)
            samples = self.samples = SampleLayer(
                frame=frame, target=stage.target(SAMPLES), resolve=resolve, level=self._level.values
            )
            solid = [x for x in others if not x.is_holdout]
            tasks.append(
                ObjectPass(frame=frame, samples=samples, batches=self._first_batches(solid))
            )
            tasks += [self._look_pass(samples, *each) for each in looks.looks]
            if clear := [x for x in others if x.is_holdout or self._may_be_clear(x)]:
                tasks.append(self._translucent(samples, clear))
            tasks.append(samples)
        self.task: Task = Series(frame, *tasks)
        if view.effect.film.shutter:
            self.task = self._blurred(self.task, looks.move())

    def _may_be_clear(self, posed: PosedObject) -> bool:
        return not (self._projector.is_canvas or self._objects.is_always_opaque(posed.number))

    def _first_batches(self, objects: list[PosedObject]) -> list[ObjectBatch]:
        """An object with a pattern has its own shader. The others between those share one."""
        layering, batches = self._layering(is_clear=False), []
        min_opacity = _FAINTEST if self._projector.is_canvas else 1.0
        for _, group in groupby(objects, lambda x: x.has_pattern and x.description.path):
            batches.append(self._batch(list(group), layering, (min_opacity, math.inf)))
        return batches

    def _translucent(self, samples: SampleLayer, objects: list[PosedObject]) -> Task:
        return TranslucentObjects(
            frame=self._stage.frame,
            samples=samples,
            resolve_alone=self._resolving(has_opaque=False),
            batches=[
                self._batch([x], Layering.ALONE, (_FAINTEST, math.inf if x.is_holdout else 1.0))
                for x in objects
            ],
            depths=np.zeros(len(objects)),
        )

    def _batch(
        self, objects: list[PosedObject], layering: Layering, opacities: tuple[float, float]
    ) -> ObjectBatch:
        stage, view, first = self._stage, self._stage.view, objects[0]
        numbers = [x.number for x in objects]
        mesh = mesh_name(numbers)
        faces = self._objects.faces_of(numbers)
        upload = add_mesh(stage, mesh, faces)
        stage.add_constants(material_tables(view, first.description, first.shape))
        pattern = first if first.has_pattern else None
        behind = self._backdrop.sky if first.is_holdout else None
        key = mesh, layering, pattern and pattern.material_key(view), behind and self._backdrop.key
        call = self._call(
            key,
            partial(faces_plan, view, self._lighting.shading, mesh, layering, pattern, 0, behind),
        )
        return ObjectBatch(self._objects, numbers, faces, opacities, self._instancer, call, upload)

    def _look_pass(self, samples: SampleLayer, emitter: EmitterView, look: Solid) -> Task:
        stage, view = self._stage, self._stage.view
        visible = visible_particles(view, self._projector, emitter, look)
        if isinstance(look, Water):
            water = water_task(stage, self._lighting, visible, self._instancer, self._level)
            drawing: Task = Series(stage.frame, samples, water)
        else:
            drawing = self._particles(samples, visible, look)
        return SolidLookPass(
            frame=stage.frame,
            samples=samples,
            survey=neighbourhood_of(view, emitter, look) if isinstance(look, Water) else None,
            visible=visible,
            is_shown=stage.shown[emitter.index : emitter.index + 1],
            level=canvas_depth(view.emitters.index(emitter)),
            drawing=drawing,
        )

    def _particles(self, samples: SampleLayer, visible: ParticleRows, look: Solid) -> Task:
        view, shading, is_canvas = (
            self._stage.view,
            self._lighting.shading,
            self._projector.is_canvas,
        )
        layerings = [self._layering(is_clear) for is_clear in (False, True)[: 2 - is_canvas]]
        if isinstance(look, Model):
            faces, mesh = faces_of(view, look), f"{look.path}.mesh"
            add_mesh(self._stage, mesh, faces)

            def plan(layering: Layering) -> PassPlan:
                is_clear = layering is Layering.BLENDED and not is_canvas
                outward = outward_of(look.shape) if is_clear else 0
                return faces_plan(view, shading, mesh, layering, outward=outward)

            calls = [self._call((mesh, x), partial(plan, x)) for x in layerings]
            fields, count = [*_POSE, *_MATERIAL], faces.faces
        else:
            calls = [
                self._call((balls_plan, x), partial(balls_plan, shading, x)) for x in layerings
            ]
            fields, count = [*BALL_FIELDS, *_MATERIAL], -1
        columns = np.array([visible.names.index(name) for name in fields], np.int64)
        return ParticlePass(
            frame=self._stage.frame,
            samples=samples,
            instancer=self._instancer,
            records=ParticleRecords(visible=visible, columns=columns, table=new_table(len(fields))),
            faces=count,
            calls=calls,
            depth_column=visible.names.index("depth"),
            opacity_column=visible.names.index(f"material.{OPACITY}"),
            sorting=Buffer(),
        )

    def _call(self, key: object, plan: "partial[PassPlan]") -> DrawCall:
        blocks = self._level, self._instancer.block, *self._lighting.blocks
        return self._stage.call((key, self._lighting.shading), plan, *blocks)

    def _layering(self, is_clear: bool) -> Layering:
        return Layering.BLENDED if is_clear or self._projector.is_canvas else Layering.OPAQUE

    def _resolving(self, has_opaque: bool) -> Task:
        key = resolving_plan, self._projector, has_opaque, self._stage.view.effect.film.pixelated
        return self._stage.fill(key, partial(resolving_plan, *key[1:]), self._level, becomes=LAYERS)

    def _blurred(self, moment: Task, always_moves: bool) -> Task:
        def plan(is_first: bool) -> PassPlan:
            earlier = 0.0 if is_first else texel(f"{_MEAN.name}:0")
            graph = filling(texel(COLOR) * (1 / TIME_SAMPLES) + earlier, texel(DEPTHS))
            return PassPlan([graph], NEXT_LAYERS)

        stage = self._stage
        begin, add = (
            stage.fill((_MEAN, x), partial(plan, x), becomes=_MEAN) for x in (True, False)
        )
        return BlurredSolids(
            frame=stage.frame,
            moment=moment,
            begin_mean=begin,
            add_to_mean=add,
            layers=stage.target(LAYERS),
            mean=stage.target(_MEAN),
            rig=rig_of(stage.frame),
            always_moves=always_moves,
            bodies=self._objects.records["body"].copy(),
        )
