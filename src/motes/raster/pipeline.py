"""Draws a frame: its solids, then its splats over them, then the film."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from motes.engine.view import View
from motes.formula.graph import Node
from motes.formula.scope import FieldValue, bound
from motes.model.looks.solid import Solid
from motes.raster.compositor import Compositor, FilmSettings, RenderTarget
from motes.raster.film.background import background_field, is_one_color
from motes.raster.film.graphs import FilmFormat, Output
from motes.raster.layers import Layers
from motes.raster.looks import SplatShader
from motes.raster.projection import Projection, projection_uniforms
from motes.raster.shutter import ShutterUniforms, motion_blurred_layers
from motes.raster.splats import RenderState
from motes.raster.srgb import exactly_decoded
from motes.raster.tiles.batch import SplatBatch
from motes.raster.tiles.layout import ALPHA, COVERING, TileFormat
from motes.raster.tiles.records import CULL_REASONS

# These are imported late, so that an effect without solids or lights does not wait for their code.
if TYPE_CHECKING:
    from motes.raster.lighting.lights import Lighting
    from motes.raster.solids.solid_pass import SolidPass

_MAX_STOPS = 40
_BRIGHTEST_BACKGROUND = 1e3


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
        self._view, self._film = view, view.effect.film
        looks = [(n, look) for n, each in enumerate(view.emitters) for look in each.emitter.look]
        blended = [(n, look) for n, look in looks if not isinstance(look, Solid)]
        self._shaders = [(n, SplatShader.of(look)) for n, look in blended]
        self._solids = {view.emitters[n]: None for n, look in looks if isinstance(look, Solid)}
        objects = [thing for thing in view.effect.objects.values() if thing.visible]
        self._is_lit = any(shader.is_lit for _, shader in self._shaders)
        is_additive = all(shader.is_additive for _, shader in self._shaders)
        self._format = FilmFormat(
            output,
            channels=COVERING + 1 if transparent else ALPHA + (not is_additive),
            is_linear=self._film.blending == "linear",
            tonemap=self._film.tonemap,
            has_layers=False,
            has_bloom=output != "screen" and bound(self._film.bloom).value != 0,
            layers_glow=bool(self._solids) or any(bound(thing.glow).value for thing in objects),
        )
        self._has_background = not transparent and output != "screen"
        has_picture = self._has_background and not is_one_color(view)
        self._needs_layers = bool(self._solids or objects or has_picture)
        self._film_changes = self._has_background or not all(
            isinstance(bound(field).value, float)
            for field in (self._film.exposure, self._film.bloom)
        )
        self._film_settings: FilmSettings | None = None
        self._camera = projection_uniforms(view)
        self._shutter = ShutterUniforms() if self._film.shutter else None
        self._compositor: Compositor | None = None
        self._made_for: object = None
        self._batches: dict[tuple[RenderState, TileFormat, Lighting | None], list[SplatBatch]] = {}
        self._is_empty = False

    def draw(
        self,
        proj: Projection,
        target: RenderTarget,
        frame_time: float,
        only: Collection[str] | None = None,
    ) -> None:
        view, seconds = self._view, self._film.shutter * frame_time
        layers = self._draw_solids(proj, only, seconds) if self._needs_layers else None
        if self._shutter:
            self._shutter.load(view, proj, seconds)
        lighting = self._lighting(proj, layers) if self._is_lit else None
        size = proj.width, proj.height
        wanted = size, proj.is_perspective, lighting, layers and layers.has_depth
        compositor = self._compositor
        if compositor is None or wanted != self._made_for:
            compositor = self._compositor = self._new_compositor(proj, lighting, layers)
            self._made_for = wanted
        if self._film_settings is None or self._film_changes:
            self._film_settings = self._evaluate_film(compositor.film)
        tables = lighting.smoke_tables() if lighting else None
        self._camera.load(proj)
        splats = 0
        for batch in compositor.batches:
            splats = batch.prepare(splats, only is None or batch.emitter.name in only, tables)
        entries = compositor.paint(splats, target, self._film_settings, layers, view.threads)
        self._is_empty = not (entries or (layers and layers.has_particles))

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        if not (self._compositor and self._is_empty):
            return ""
        left_out: Counter[tuple[str, str]] = Counter()
        for batch in self._compositor.batches:
            for reason, count in zip(CULL_REASONS[1:], batch.hidden()[1:], strict=True):
                left_out[batch.emitter.name, reason] += count
        for emitter in self._solids:
            left_out[emitter.name, "off screen, of size zero or invisible"] = emitter.live_count()
        causes = [f'{n:,} of "{name}" are {reason}' for (name, reason), n in (+left_out).items()]
        return "; ".join(causes) or self._view.why_empty() or "no live particle has a look to draw"

    @cached_property
    def _solid_pass(self) -> "SolidPass":
        from motes.raster.solids.solid_pass import SolidPass

        return SolidPass(self._view, transparent=not self._has_background)

    def _draw_solids(
        self, proj: Projection, only: Collection[str] | None, seconds: float
    ) -> Layers | None:
        def draw(then: Projection) -> Layers | None:
            self._camera.load(then)
            return self._solid_pass.draw(then, only)

        if seconds and self._solid_pass.moves():
            return motion_blurred_layers(self._view, proj, seconds, draw)
        return draw(proj)

    def _lighting(self, proj: Projection, layers: Layers | None) -> "Lighting":
        from motes.raster.lighting.lights import lighting_of

        return lighting_of(self._view, proj, again=layers is not None)

    def _new_compositor(
        self, proj: Projection, lighting: "Lighting | None", layers: Layers | None
    ) -> Compositor:
        self._compositor = None  # Its buffers are freed before the next one's are made.
        film = self._format._replace(has_layers=layers is not None)
        tile_format = TileFormat(film.channels, layers is not None and layers.has_depth)
        shading = lighting.shading if lighting else None
        state = RenderState(proj.projector, film.is_linear, self._film.shutter > 0, shading)
        key = state, tile_format, lighting
        if key not in self._batches:
            blocks = filter(None, [self._shutter, *(lighting.blocks if lighting else ())])
            uniforms = self._view.uniforms.plus(self._camera, *blocks)
            self._batches[key] = [
                SplatBatch(self._view, *shader, state, tile_format, uniforms)
                for shader in self._shaders
            ]
        size = proj.width, proj.height
        return Compositor(size, film, tile_format, self._batches[key], self._view.backend)

    def _evaluate_film(self, film_format: FilmFormat) -> FilmSettings:
        film, background = self._film, np.zeros(3)
        if self._has_background and not film_format.has_layers:
            color = np.nan_to_num(self._view.vector(background_field(self._view))[:3])
            color = color.clip(0, _BRIGHTEST_BACKGROUND)
            background = exactly_decoded(color) if film_format.is_linear else color
        stops = min(max(self._now(film.exposure), -_MAX_STOPS), _MAX_STOPS)
        return FilmSettings(2.0**stops, max(self._now(film.bloom), 0.0), background.tolist())

    def _now(self, field: FieldValue[Node]) -> float:
        value = bound(field).value
        number = value if isinstance(value, float) else self._view.number(field)
        return number if math.isfinite(number) else 0.0
