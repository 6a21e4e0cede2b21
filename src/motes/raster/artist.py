"""Draws a simulation: its solids, then its marks, then the film."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula.scope import Slot
from motes.formula.vectors import Vec
from motes.model.looks.solid import Solid
from motes.raster.batch import Batch
from motes.raster.easel import easel_for
from motes.raster.film import Output, Stock
from motes.raster.layers import Layers
from motes.raster.lens import Lens, Optics
from motes.raster.looks import marker_for
from motes.raster.marks import PIXEL, Setting
from motes.raster.records import REASONS
from motes.raster.shutter import exposed_layers, open_shutter
from motes.raster.srgb import exactly_decoded
from motes.raster.tiles import ALPHA, COVERING, TileFormat

_MOST_STOPS = 40


class Artist:
    """What is kept between the frames of one simulation, for one kind of picture."""

    def __init__(self, view: View, output: Output, transparent: bool) -> None:
        self._output, self._transparent = output, transparent
        self._film = film = view.effect.film
        looks = [(n, look) for n, crowd in enumerate(view.crowds) for look in crowd.emitter.look]
        self._markers = [(n, marker_for(look)) for n, look in looks if not isinstance(look, Solid)]
        self._solid_looks = [n for n, look in looks if isinstance(look, Solid)]
        self._has_objects = any(thing.visible for thing in view.effect.objects.values())
        self._is_lit = any(marker.is_lit for _, marker in self._markers)
        is_additive = all(marker.is_additive for _, marker in self._markers)
        self._stock = Stock(
            output,
            COVERING + 1 if transparent else ALPHA + (not is_additive),
            film.blending == "linear",
            film.tonemap,
            has_layers=False,
            has_bloom=output != "screen" and film.bloom.value != 0,
        )
        self._is_bare = not (self._solid_looks or self._has_objects) and (
            output == "screen" or transparent or _is_one_color(view, film.background)
        )
        self._batches: dict[tuple[bool, bool], list[Batch]] = {}
        self._drawn: list[Batch] = []
        self._is_empty = False

    def draw(
        self,
        view: View,
        lens: Lens,
        target: dict[str, Any],
        frame_time: float,
        only: Collection[str] | None = None,
    ) -> None:
        """`target` has the film's arguments that say where the pixels are."""
        crowds = view.crowds
        shown = [only is None or crowd.name in only for crowd in crowds]
        seconds = self._film.shutter * frame_time
        layers = None if self._is_bare else self._layers(view, lens, shown, only is None, seconds)
        if seconds:
            open_shutter(view, lens, seconds)
        lens.publish(view.uniforms)
        has_depth = bool(layers and layers.has_depth)
        tables = _lighting_of(view, lens).smoke_tables() if self._is_lit else {}
        self._drawn = [
            batch
            for batch in self._batches_for(view, lens, has_depth)
            if shown[batch.number] and batch.prepare(view, crowds[batch.number], tables)
        ]
        stock = self._stock._replace(has_layers=True) if layers else self._stock
        with easel_for((lens.width, lens.height), stock, has_depth) as easel:
            film, bloom = self._film_numbers(view, layers)
            entries = easel.paint(self._drawn, layers, target | film, bloom, view.threads)
        self._is_empty = not entries and not any(crowds[n].count for n in self._solid_looks)

    def compile(self, view: View, lens: Lens) -> None:
        """Compiles what the marks of any later frame need, even of emitters that are empty now."""
        for has_depth in {self._has_objects, self._has_objects or bool(self._solid_looks)}:
            for batch in self._batches_for(view, lens, has_depth):
                batch.compile()

    def why_empty(self, view: View) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        if not self._is_empty:
            return ""
        left_out: Counter[tuple[str, str]] = Counter()
        for batch in self._drawn:
            for reason, count in zip(REASONS[1:], batch.hidden()[1:], strict=True):
                left_out[view.crowds[batch.number].name, reason] += count
        causes = [f'particles of "{name}" are {reason}' for name, reason in +left_out]
        return "; ".join(causes) or view.why_empty() or "no live particle has a look to draw"

    def _batches_for(self, view: View, lens: Lens, has_depth: bool) -> list[Batch]:
        key = lens.is_perspective, has_depth
        if key not in self._batches:
            lighting = _lighting_of(view, lens) if self._is_lit else None
            setting = Setting(Optics(lens), self._stock.is_linear, self._film.shutter > 0, lighting)
            form = TileFormat(self._stock.channels, has_depth)
            self._batches[key] = [
                Batch(view, n, marker, setting, form) for n, marker in self._markers
            ]
        return self._batches[key]

    @cached_property
    def _stage(self) -> Any:
        from motes.raster.solids import Stage

        return Stage()

    def _layers(
        self, view: View, lens: Lens, shown: list[bool], objects: bool, seconds: float
    ) -> Layers | None:
        def draw(lens: Lens) -> Any:
            crowds = [crowd for crowd, is_shown in zip(view.crowds, shown, strict=True) if is_shown]
            is_clear = self._transparent or self._output == "screen"
            return self._stage.draw(view, lens, _lighting_of(view, lens), crowds, is_clear, objects)

        if seconds and self._stage.moves(view):
            return exposed_layers(view, lens, seconds, draw)
        return draw(lens)  # type: ignore[no-any-return]

    def _film_numbers(self, view: View, layers: Layers | None) -> tuple[dict[str, float], float]:
        stops = min(max(_now(view, self._film.exposure), -_MOST_STOPS), _MOST_STOPS)
        numbers = {"exposure": 2.0**stops}
        if not (layers or self._transparent or self._output == "screen"):
            color = np.nan_to_num(view.evaluate(self._film.background)[:3]).clip(0)
            light = exactly_decoded(color) if self._stock.is_linear else color
            numbers |= {f"background.{n}": part for n, part in enumerate(light.tolist())}
        return numbers, max(_now(view, self._film.bloom), 0.0) if self._stock.has_bloom else 0.0


def artist_of(view: View, output: Output, transparent: bool) -> Artist:
    key = Artist, output, transparent
    if key not in view.cache:
        view.cache[key] = Artist(view, output, transparent)
    return view.cache[key]  # type: ignore[no-any-return]


def _now(view: View, slot: Slot) -> float:
    number = slot.value if isinstance(slot.value, float) else view.evaluate(slot)
    return number if abs(number) < np.inf else 0.0


def _is_one_color(view: View, background: Any) -> bool:
    if not isinstance(background, Slot):
        return False
    color: Vec = view.scope().given(uv=PIXEL)(background)
    return not any(part.varying for part in color)


def _lighting_of(view: View, lens: Lens) -> Any:
    """Imported late, so that an effect without lights does not wait for their code."""
    from motes.raster.lighting import lighting_of

    return lighting_of(view, lens)
