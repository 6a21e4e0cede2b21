"""Puts a frame together as one task: its solids, then its splats, then the film."""

from typing import TYPE_CHECKING, NamedTuple

from motes.raster.gpu.film import FilmPass
from motes.raster.gpu.splat_pass import SplatPass
from motes.raster.gpu.splats import SplatFormat, splat_pass
from motes.raster.gpu.stage import Stage, Uploads
from motes.raster.projection import Projector
from motes.raster.scene import Scene
from motes.raster.shutter import ShutterUniforms
from motes.raster.tasks import Series, Task

if TYPE_CHECKING:
    from motes.raster.gpu.solid_tasks import SampleLayer
    from motes.raster.lighting.lights import Lighting


class FrameKind(NamedTuple):
    """All that a frame's tasks depend on, besides the scene and the objects' shapes."""

    is_perspective: bool
    may_be_half: bool
    """Whether the device may be one that blends in float16."""
    has_objects: bool = True
    has_game_depths: bool = False


class GpuFrame:
    """The `task` that draws a frame, once the projection and the shutter are set."""

    def __init__(self, stage: Stage, scene: Scene, kind: FrameKind) -> None:
        frame, film = stage.frame, scene.format._replace(has_layers=scene.needs_layers)
        self._scene = scene
        self._samples: SampleLayer | None = None
        lighting, solids = None, None
        if scene.is_lit or scene.needs_layers or kind.has_game_depths:
            lighting, solids = self._solids(stage, kind)
            lighting = lighting if scene.is_lit else None
        shutter = ShutterUniforms(frame) if scene.film.shutter else None
        projector = Projector(stage.view.effect.canvas is not None, kind.is_perspective)
        state = scene.render_state(projector, lighting.shading if lighting else None)
        splat_format = SplatFormat(
            state,
            film.channels,
            is_sorted=not (projector.is_canvas or all(x.is_additive for _, x in scene.shaders)),
            has_depth=scene.has_solids or kind.has_game_depths,
            finds_box=film.output == "screen" and not scene.needs_layers,
            may_be_half=kind.may_be_half,
        )
        blocks = [*([shutter.block] if shutter else []), *(lighting.blocks if lighting else [])]
        finish = FilmPass(stage, film, scene.film_uniforms).task
        self._splats: SplatPass = splat_pass(stage, scene.shaders, splat_format, blocks, finish)
        constants = (
            Uploads(frame=frame, tables=[*stage.constants.values()]) if stage.constants else None
        )
        self.task = Series(frame, constants, solids, shutter, self._splats)

    def why_empty(self) -> str:
        """Why it last showed no particle, or nothing if it did."""
        if self._splats.drawn or (self._samples and self._samples.has_particles):
            return ""
        emitters, looks = self._scene.view.emitters, self._splats.looks
        names = [emitters[number].name for number, _ in self._scene.shaders]
        return self._scene.why_empty(zip(names, (look.culled() for look in looks), strict=True))

    def _solids(self, stage: Stage, kind: FrameKind) -> "tuple[Lighting, Task]":
        # Imported late, so that an effect without solids or lights does not wait for them.
        from motes.raster.gpu.defocus import defocus_task
        from motes.raster.gpu.shadows import light_tasks
        from motes.raster.gpu.solids import SolidPasses
        from motes.raster.lighting.lights import lighting_of

        scene, lighting = self._scene, lighting_of(stage.view, kind.is_perspective)
        if not (scene.needs_layers or kind.has_game_depths):
            return lighting, light_tasks(stage, lighting, shades_smoke=True)
        solids = SolidPasses(
            stage,
            lighting,
            has_background=scene.has_background,
            has_objects=kind.has_objects,
            has_game_depths=kind.has_game_depths,
            shades_smoke=scene.is_lit,
        )
        self._samples = solids.samples
        if not scene.defocuses_layers:
            return lighting, solids.task
        return lighting, Series(
            stage.frame, solids.task, defocus_task(stage, lighting.shading.projector)
        )
