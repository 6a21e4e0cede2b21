"""Draws a frame: its solids, then its splats over them, then the film."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from motes.engine.view import View
from motes.raster.compositor import Compositor, RenderTarget
from motes.raster.film.graphs import Output
from motes.raster.layers import Layers
from motes.raster.projection import Projection, projection_uniforms
from motes.raster.scene import FilmSettings, Scene
from motes.raster.shutter import ShutterUniforms, motion_blurred_layers
from motes.raster.splats import RenderState
from motes.raster.tasks import frame_of
from motes.raster.tiles.batch import SplatBatch
from motes.raster.tiles.layout import TileFormat

# These are imported late, so that an effect without solids or lights does not wait for their code.
if TYPE_CHECKING:
    from motes.raster.lighting.frame_light import FrameLight
    from motes.raster.lighting.lights import Lighting
    from motes.raster.solids.defocus import Defocus
    from motes.raster.solids.solid_pass import SolidPass


def pipeline_of(view: View, output: Output, transparent: bool) -> "Pipeline":
    key = Pipeline, output, transparent
    pipeline = view.cache.get(key)
    if not isinstance(pipeline, Pipeline):
        pipeline = view.cache[key] = Pipeline(view, output, transparent)
    return pipeline


class Pipeline:
    """The stages that draw one simulation into one kind of picture, with their buffers.

    A game draws dozens of small effects in a frame, so `draw` does as little Python as it can.
    """

    def __init__(self, view: View, output: Output, transparent: bool) -> None:
        self._view, self._scene = view, Scene(view, output, transparent)
        self._film_settings: FilmSettings | None = None
        self._frame, self._camera = frame_of(view), projection_uniforms(view)
        self._shutter = ShutterUniforms(self._frame) if self._scene.film.shutter else None
        self._compositor: Compositor | None = None
        self._made_for: object = None
        self._batches: dict[tuple[RenderState, TileFormat, Lighting | None], list[SplatBatch]] = {}
        self._defocus: tuple[object, Defocus] | None = None
        self._is_empty = False

    def draw(
        self,
        proj: Projection,
        target: RenderTarget,
        frame_time: float,
        only: Collection[str] | None = None,
    ) -> None:
        view, seconds = self._view, self._scene.film.shutter * frame_time
        layers = self._draw_solids(proj, only, seconds) if self._scene.needs_layers else None
        if layers and self._scene.defocuses_layers and proj.aperture:
            layers = self._defocused(layers, proj)
        if self._shutter:
            self._frame.shutter = seconds
            self._camera.load(proj)
            self._camera.forget()
            self._shutter.perform()
        light = self._light(proj, layers) if self._scene.is_lit else None
        lighting = light.lighting if light else None
        size = proj.width, proj.height
        wanted = size, proj.is_perspective, lighting, layers and layers.has_depth
        compositor = self._compositor
        if compositor is None or wanted != self._made_for:
            compositor = self._compositor = self._new_compositor(proj, lighting, layers)
            self._made_for = wanted
        if self._film_settings is None or self._scene.film_changes:
            self._film_settings = self._scene.film_settings()
        tables = light.smoke_tables() if light else None
        self._camera.load(proj)
        splats = 0
        for batch in compositor.batches:
            splats = batch.prepare(splats, only is None or batch.emitter.name in only, tables)
        if self._scene.format.has_plate:
            compositor.lay_plate(self._scene.plate_at(size, frame_time), target)
        entries = compositor.paint(splats, target, self._film_settings, layers, view.threads)
        self._is_empty = not (entries or (layers and layers.has_particles))

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        if not (self._compositor and self._is_empty):
            return ""
        batches = self._compositor.batches
        return self._scene.why_empty((batch.emitter.name, batch.hidden()) for batch in batches)

    @cached_property
    def _solid_pass(self) -> "SolidPass":
        from motes.raster.solids.solid_pass import SolidPass

        return SolidPass(self._view, transparent=not self._scene.has_background)

    def _draw_solids(
        self, proj: Projection, only: Collection[str] | None, seconds: float
    ) -> Layers | None:
        def draw(then: Projection) -> Layers | None:
            self._camera.load(then)
            return self._solid_pass.draw(then, only)

        if seconds and self._solid_pass.looks.move():
            return motion_blurred_layers(self._view, proj, seconds, draw)
        return draw(proj)

    def _defocused(self, layers: Layers, proj: Projection) -> Layers:
        from motes.raster.solids.defocus import Defocus

        kind = proj.width, proj.height, proj.is_perspective
        if not self._defocus or self._defocus[0] != kind:
            self._defocus = kind, Defocus(self._view, proj)
        self._camera.load(proj)
        return self._defocus[1].of(layers, proj)

    def _light(self, proj: Projection, layers: Layers | None) -> "FrameLight":
        from motes.raster.lighting.frame_light import frame_light

        self._camera.load(proj)
        return frame_light(self._view, proj, again=layers is not None)

    def _new_compositor(
        self, proj: Projection, lighting: "Lighting | None", layers: Layers | None
    ) -> Compositor:
        self._compositor = None  # Its buffers are freed before the next one's are made.
        film, has_depth = self._scene.format, layers is not None and layers.has_depth
        rounds_solids = film.rounds_solids and has_depth
        film = film._replace(has_layers=layers is not None, rounds_solids=rounds_solids)
        tile_format = TileFormat(film.channels, has_depth)
        state = self._scene.render_state(proj.projector, lighting.shading if lighting else None)
        key = state, tile_format, lighting
        if key not in self._batches:
            blocks = filter(
                None,
                [self._shutter and self._shutter.block, *(lighting.blocks if lighting else ())],
            )
            uniforms = self._view.uniforms.plus(self._camera, *blocks)
            self._batches[key] = [
                SplatBatch(self._view, *shader, state, tile_format, uniforms)
                for shader in self._scene.shaders
            ]
        size = proj.width, proj.height
        return Compositor(size, film, tile_format, self._batches[key], self._view.backend)
