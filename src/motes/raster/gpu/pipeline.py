"""Draws a frame on the GPU: its solids, then its splats, then the film."""

from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from motes.engine.view import View
from motes.raster.caching import per_simulation
from motes.raster.film.graphs import Output
from motes.raster.gpu.contexts import GpuContext, in_own_context
from motes.raster.gpu.film import PICTURE, FilmPass
from motes.raster.gpu.layers import GAME_DEPTHS
from motes.raster.gpu.splats import SplatFormat, SplatPass
from motes.raster.gpu.stage import Stage
from motes.raster.projection import Projection, projection_uniforms
from motes.raster.scene import FilmSettings, Scene
from motes.raster.shutter import ShutterUniforms
from motes.raster.splats import RenderState

# These are imported late, so that an effect without solids or lights does not wait for their code.
if TYPE_CHECKING:
    from motes.raster.gpu.solids import SolidPasses
    from motes.raster.lighting.lights import Lighting


def gpu_pipeline_of(
    sim: object, view: View, context: GpuContext, output: Output, transparent: bool
) -> "GpuPipeline":
    """Its textures last as long as the simulation."""
    key = GpuPipeline, context, output, transparent
    return per_simulation(
        view, key, lambda: GpuPipeline(Stage(view, context, sim), output, transparent)
    )


def draw_offscreen(
    sim: object,
    view: View,
    kind: tuple[Output, bool],
    proj: Projection,
    frame_time: float,
    pixels: np.ndarray,
) -> "GpuPipeline":
    """Fills the array, in motes' own context. `kind` is the output, and if it is transparent."""

    def draw(context: GpuContext) -> GpuPipeline:
        device = context.device
        device.begin()
        try:
            pipeline = gpu_pipeline_of(sim, view, context, *kind)
            pipeline.draw(proj, frame_time)
            device.read(PICTURE, pixels)
        finally:
            device.end()
        return pipeline

    return in_own_context(draw)


class GpuPipeline:
    """The passes that draw one simulation into one kind of picture, in one context.

    The device must have begun.
    """

    def __init__(self, stage: Stage, output: Output, transparent: bool) -> None:
        self._stage, self._scene = stage, Scene(stage.view, output, transparent)
        self._camera = projection_uniforms(stage.view)
        self._shutter = ShutterUniforms() if self._scene.film.shutter else None
        self._passes: dict[Hashable, tuple[SplatPass, FilmPass]] = {}
        self._settings: FilmSettings | None = None
        self._empty: SplatPass | None = None

    def draw(
        self,
        proj: Projection,
        frame_time: float,
        only: Collection[str] | None = None,
        game_depth: Sequence[float] | None = None,
    ) -> None:
        """With `game_depth`, as `GameCamera.depth_terms`, the game's depth buffer hides things."""
        scene, device, size = self._scene, self._stage.device, (proj.width, proj.height)
        seconds, lighting = scene.film.shutter * frame_time, None
        if game_depth is not None and not device.copy_game_depths(GAME_DEPTHS):
            game_depth = None
        has_layers = scene.needs_layers or game_depth is not None
        if has_layers:
            lighting = self._solids.draw(proj, only, seconds, game_depth, scene.is_lit)
        elif scene.is_lit:
            lighting = self._solids.light(proj, True)
        if self._shutter:
            self._shutter.load(scene.view, proj, seconds)
        self._camera.load(proj)
        key = (
            proj.is_perspective,
            scene.is_lit and lighting,
            game_depth is not None,
            device.blends_float32,
        )
        if key not in self._passes:
            self._passes[key] = self._new_passes(proj, lighting, game_depth is not None)
        splats, film = self._passes[key]
        splats.make_records(only)
        self._empty = (
            None if splats.drawn or (has_layers and self._solids.has_particles) else splats
        )
        if film.format.output == "screen" and not scene.needs_layers:
            if not splats.drawn:
                return
            device.box = splats.box(size)
        splats.draw(size)
        if self._settings is None or scene.film_changes:
            self._settings = scene.film_settings(film.format)
        film.draw(size, self._settings)

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        return self._scene.why_empty(self._empty.culled()) if self._empty else ""

    @cached_property
    def _solids(self) -> "SolidPasses":
        from motes.raster.gpu.solids import SolidPasses

        return SolidPasses(self._stage, self._scene.has_background)

    def _new_passes(
        self, proj: Projection, lighting: "Lighting | None", has_game_depths: bool
    ) -> tuple[SplatPass, FilmPass]:
        scene, lit = self._scene, lighting if self._scene.is_lit else None
        film = scene.format._replace(has_layers=scene.needs_layers)
        state = RenderState(
            proj.projector, film.is_linear, scene.film.shutter > 0, lit.shading if lit else None
        )
        splat_format = SplatFormat(
            state,
            film.channels,
            has_depth=scene.has_solids or has_game_depths,
            finds_box=film.output == "screen" and not scene.needs_layers,
            is_half=not self._stage.device.blends_float32,
        )
        blocks = [*filter(None, [self._shutter]), *(lit.blocks if lit else ())]
        return SplatPass(self._stage, scene.shaders, splat_format, blocks), FilmPass(
            self._stage, film
        )
