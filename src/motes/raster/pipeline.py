"""Draws a simulation: its solids, then its marks, then the film."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula.scope import Slot
from motes.model.looks.solid import Solid
from motes.raster.compositor import Compositor, Target
from motes.raster.film.graphs import FilmFormat, Output
from motes.raster.layers import Layers
from motes.raster.lens import Lens, Projection
from motes.raster.looks import marker_for
from motes.raster.marks import PIXEL, Setting
from motes.raster.shutter import exposed_layers, open_shutter
from motes.raster.srgb import exactly_decoded
from motes.raster.tiles.batch import Batch
from motes.raster.tiles.layout import ALPHA, COVERING, TileFormat
from motes.raster.tiles.records import REASONS

_MOST_STOPS = 40


class Pipeline:
    """What is kept between the frames of one simulation, for one kind of picture.

    A game draws dozens of small effects in a frame, so `draw` does as little Python as it can.
    """

    def __init__(self, view: View, output: Output, transparent: bool) -> None:
        self._view, self._film = view, view.effect.film
        looks = [(n, look) for n, crowd in enumerate(view.crowds) for look in crowd.emitter.look]
        self._markers = [(n, marker_for(look)) for n, look in looks if not isinstance(look, Solid)]
        self._solid_crowds = [view.crowds[n] for n, look in looks if isinstance(look, Solid)]
        objects = [thing for thing in view.effect.objects.values() if thing.visible]
        self._has_objects = bool(objects)
        self._is_lit = any(marker.is_lit for _, marker in self._markers)
        is_additive = all(marker.is_additive for _, marker in self._markers)
        self._film_format = FilmFormat(
            output,
            COVERING + 1 if transparent else ALPHA + (not is_additive),
            self._film.blending == "linear",
            self._film.tonemap,
            has_layers=False,
            has_bloom=output != "screen" and self._film.bloom.value != 0,
            layers_glow=bool(self._solid_crowds) or any(thing.glow.value for thing in objects),
        )
        self._has_background = not transparent and output != "screen"
        self._is_bare = not (self._solid_crowds or self._has_objects) and (
            not self._has_background or _is_one_color(view, self._film.background)
        )
        self._is_steady = not self._has_background and all(
            isinstance(slot.value, float) for slot in (self._film.exposure, self._film.bloom)
        )
        self._compositor: Compositor | None = None
        self._made_for: tuple[Any, ...] = ()
        self._batches: dict[tuple[bool, bool], list[Batch]] = {}
        self._is_empty = False

    def draw(
        self, lens: Lens, target: Target, frame_time: float, only: Collection[str] | None = None
    ) -> None:
        view, seconds = self._view, self._film.shutter * frame_time
        layers = None if self._is_bare else self._layers(lens, only, seconds)
        if seconds:
            open_shutter(view, lens, seconds)
        wanted = lens.width, lens.height, lens.is_perspective, layers and layers.has_depth
        compositor = self._compositor
        if compositor is None or wanted != self._made_for:
            compositor = self._compositor = self._new_compositor(
                lens, layers is not None, bool(wanted[-1])
            )
            self._made_for = wanted
        elif not self._is_steady:
            self._load_film(compositor)
        tables = _lighting_of(view, lens, bool(layers)).smoke_tables() if self._is_lit else None
        lens.publish(view.uniforms)
        for batch in compositor.batches:
            batch.prepare(only is None or batch.crowd.name in only, tables)
        self._is_empty = not compositor.paint(target, layers, view.threads)

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        if not (self._compositor and self._is_empty) or any(
            c.live_count() for c in self._solid_crowds
        ):
            return ""
        left_out: Counter[tuple[str, str]] = Counter()
        for batch in self._compositor.batches:
            for reason, count in zip(REASONS[1:], batch.hidden()[1:], strict=True):
                left_out[batch.crowd.name, reason] += count
        causes = [f'{n:,} of "{name}" are {reason}' for (name, reason), n in (+left_out).items()]
        return "; ".join(causes) or self._view.why_empty() or "no live particle has a look to draw"

    def _new_compositor(self, lens: Lens, has_layers: bool, has_depth: bool) -> Compositor:
        view, film_format, key = self._view, self._film_format, (lens.is_perspective, has_depth)
        form, self._compositor = TileFormat(film_format.channels, has_depth), None
        if key not in self._batches:
            lighting = _lighting_of(view, lens) if self._is_lit else None
            setting = Setting(
                Projection(lens), film_format.is_linear, self._film.shutter > 0, lighting
            )
            self._batches[key] = [Batch(view, *marker, setting, form) for marker in self._markers]
        film_format = film_format._replace(has_layers=has_layers)
        compositor = Compositor((lens.width, lens.height), film_format, form, self._batches[key])
        self._load_film(compositor)
        return compositor

    def _load_film(self, compositor: Compositor) -> None:
        view, film, background = self._view, self._film, np.zeros(3)
        if self._has_background and not compositor.film_format.has_layers:
            background = np.nan_to_num(view.evaluate(film.background)[:3]).clip(0, 1e3)
            background = (
                exactly_decoded(background) if compositor.film_format.is_linear else background
            )
        stops = min(max(_now(view, film.exposure), -_MOST_STOPS), _MOST_STOPS)
        compositor.load_film(2.0**stops, max(_now(view, film.bloom), 0.0), background.tolist())

    @cached_property
    def _solid_pass(self) -> Any:
        from motes.raster.solids import SolidPass

        return SolidPass()

    def _layers(self, lens: Lens, only: Collection[str] | None, seconds: float) -> Layers | None:
        view, is_clear = self._view, not self._has_background
        crowds = [crowd for crowd in view.crowds if only is None or crowd.name in only]

        def draw(lens: Lens) -> Any:
            lighting = _lighting_of(view, lens)
            return self._solid_pass.draw(view, lens, lighting, crowds, is_clear, only is None)

        if seconds and self._solid_pass.moves(view):
            return exposed_layers(view, lens, seconds, draw)
        return draw(lens)


def pipeline_of(view: View, output: Output, transparent: bool) -> Pipeline:
    key = Pipeline, output, transparent
    return view.cache.get(key) or view.cache.setdefault(key, Pipeline(view, output, transparent))


def _now(view: View, slot: Slot) -> float:
    number = slot.value if isinstance(slot.value, float) else view.evaluate(slot)
    return number if math.isfinite(number) else 0.0


def _is_one_color(view: View, background: Any) -> bool:
    if not isinstance(background, Slot):
        return False
    return not any(part.varying for part in view.scope().given(uv=PIXEL)(background))


def _lighting_of(view: View, lens: Lens, again: bool = False) -> Any:
    """Imported late, so that an effect without lights does not wait for their code."""
    from motes.raster.lighting import lighting_of

    return lighting_of(view, lens, again)
