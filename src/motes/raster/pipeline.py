"""Draws a frame: its solids, then its marks over them, then the film."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from motes.engine.view import View
from motes.formula.scope import BoundField
from motes.model.looks.solid import Solid
from motes.raster.compositor import Compositor, FilmSettings, Target
from motes.raster.film.background import is_one_color
from motes.raster.film.graphs import FilmFormat, Output
from motes.raster.layers import Layers
from motes.raster.lens import Lens, projection_uniforms
from motes.raster.looks import Marker
from motes.raster.marks import Setting
from motes.raster.shutter import ShutterUniforms, exposed_layers
from motes.raster.srgb import exactly_decoded
from motes.raster.tiles.batch import Batch
from motes.raster.tiles.layout import ALPHA, COVERING, TileFormat
from motes.raster.tiles.records import REASONS

# These are imported late, so that an effect without solids or lights does not wait for their code.
if TYPE_CHECKING:
    from motes.raster.lighting.lights import Lighting
    from motes.raster.solids.solid_pass import SolidPass

_MAX_STOPS = 40
_BRIGHTEST_BACKGROUND = 1e3


def pipeline_of(view: View, output: Output, transparent: bool) -> "Pipeline":
    key = Pipeline, output, transparent
    return view.cache.get(key) or view.cache.setdefault(key, Pipeline(view, output, transparent))


class Pipeline:
    """What is kept between the frames of one simulation, for one kind of picture.

    A game draws dozens of small effects in a frame, so `draw` does as little Python as it can.
    """

    def __init__(self, view: View, output: Output, transparent: bool) -> None:
        self._view, self._film = view, view.effect.film
        looks = [(n, look) for n, crowd in enumerate(view.crowds) for look in crowd.emitter.look]
        self._markers = [(n, Marker.of(look)) for n, look in looks if not isinstance(look, Solid)]
        self._solid_crowds = {view.crowds[n]: None for n, look in looks if isinstance(look, Solid)}
        objects = [thing for thing in view.effect.objects.values() if thing.visible]
        self._is_lit = any(marker.is_lit for _, marker in self._markers)
        is_additive = all(marker.is_additive for _, marker in self._markers)
        self._format = FilmFormat(
            output,
            channels=COVERING + 1 if transparent else ALPHA + (not is_additive),
            is_linear=self._film.blending == "linear",
            tonemap=self._film.tonemap,
            has_layers=False,
            has_bloom=output != "screen" and self._film.bloom.value != 0,
            layers_glow=bool(self._solid_crowds) or any(thing.glow.value for thing in objects),
        )
        self._has_background = not transparent and output != "screen"
        has_picture = self._has_background and not is_one_color(view)
        self._needs_layers = bool(self._solid_crowds or objects or has_picture)
        self._film_changes = self._has_background or not all(
            isinstance(slot.value, float) for slot in (self._film.exposure, self._film.bloom)
        )
        self._film_settings: FilmSettings | None = None
        self._camera = projection_uniforms(view)
        self._shutter = ShutterUniforms() if self._film.shutter else None
        self._compositor: Compositor | None = None
        self._made_for: object = None
        self._batches: dict[tuple[Setting, TileFormat, Lighting | None], list[Batch]] = {}
        self._is_empty = False

    def draw(
        self, lens: Lens, target: Target, frame_time: float, only: Collection[str] | None = None
    ) -> None:
        view, seconds = self._view, self._film.shutter * frame_time
        layers = self._draw_solids(lens, only, seconds) if self._needs_layers else None
        if self._shutter:
            self._shutter.load(view, lens, seconds)
        lighting = self._lighting(lens, layers) if self._is_lit else None
        wanted = lens.width, lens.height, lens.is_perspective, lighting, layers and layers.has_depth
        compositor = self._compositor
        if compositor is None or wanted != self._made_for:
            compositor = self._compositor = self._new_compositor(lens, lighting, layers)
            self._made_for = wanted
        if self._film_settings is None or self._film_changes:
            self._film_settings = self._evaluate_film(compositor.film)
        tables = lighting.smoke_tables() if lighting else None
        self._camera.load(lens)
        for batch in compositor.batches:
            batch.prepare(only is None or batch.crowd.name in only, tables)
        entries = compositor.paint(target, self._film_settings, layers, view.threads)
        self._is_empty = not (entries or (layers and layers.has_particles))

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        if not (self._compositor and self._is_empty):
            return ""
        left_out: Counter[tuple[str, str]] = Counter()
        for batch in self._compositor.batches:
            for reason, count in zip(REASONS[1:], batch.hidden()[1:], strict=True):
                left_out[batch.crowd.name, reason] += count
        for crowd in self._solid_crowds:
            left_out[crowd.name, "off screen, of size zero or invisible"] = crowd.live_count()
        causes = [f'{n:,} of "{name}" are {reason}' for (name, reason), n in (+left_out).items()]
        return "; ".join(causes) or self._view.why_empty() or "no live particle has a look to draw"

    @cached_property
    def _solid_pass(self) -> "SolidPass":
        from motes.raster.solids.solid_pass import SolidPass

        return SolidPass(self._view, transparent=not self._has_background)

    def _draw_solids(
        self, lens: Lens, only: Collection[str] | None, seconds: float
    ) -> Layers | None:
        def draw(then: Lens) -> Layers | None:
            self._camera.load(then)
            return self._solid_pass.draw(then, only)

        if seconds and self._solid_pass.moves():
            return exposed_layers(self._view, lens, seconds, draw)
        return draw(lens)

    def _lighting(self, lens: Lens, layers: Layers | None) -> "Lighting":
        from motes.raster.lighting.lights import lighting_of

        return lighting_of(self._view, lens, again=layers is not None)

    def _new_compositor(
        self, lens: Lens, lighting: "Lighting | None", layers: Layers | None
    ) -> Compositor:
        self._compositor = None  # Its buffers are freed before the next one's are made.
        film = self._format._replace(has_layers=layers is not None)
        form = TileFormat(film.channels, layers is not None and layers.has_depth)
        shading = lighting.shading if lighting else None
        setting = Setting(lens.projection, film.is_linear, self._film.shutter > 0, shading)
        key = setting, form, lighting
        if key not in self._batches:
            blocks = filter(None, [self._shutter, *(lighting.blocks if lighting else ())])
            uniforms = self._view.uniforms.plus(self._camera, *blocks)
            self._batches[key] = [
                Batch(self._view, *marker, setting, form, uniforms) for marker in self._markers
            ]
        return Compositor((lens.width, lens.height), film, form, self._batches[key])

    def _evaluate_film(self, film_format: FilmFormat) -> FilmSettings:
        film, background = self._film, np.zeros(3)
        if self._has_background and not film_format.has_layers:
            color = np.nan_to_num(self._view.evaluate(film.background)[:3])
            color = color.clip(0, _BRIGHTEST_BACKGROUND)
            background = exactly_decoded(color) if film_format.is_linear else color
        stops = min(max(self._now(film.exposure), -_MAX_STOPS), _MAX_STOPS)
        return FilmSettings(2.0**stops, max(self._now(film.bloom), 0.0), background.tolist())

    def _now(self, slot: BoundField) -> float:
        number = slot.value if isinstance(slot.value, float) else self._view.evaluate(slot)
        return number if math.isfinite(number) else 0.0
