"""What both renderers must know of an effect: its looks by kind, its film, and what it hides."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from motes.base.errors import blame
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.scope import bound
from motes.formula.vectors import Value, Vec
from motes.model.looks import Look, Pyro
from motes.model.looks.solid import Solid, Water
from motes.model.scene import Gradient
from motes.raster.appearance import drawn_looks
from motes.raster.caching import per_simulation
from motes.raster.film.background import background_field, is_one_color
from motes.raster.film.graphs import FilmFormat, Output
from motes.raster.film.palette import palette_of
from motes.raster.looks import SplatShader
from motes.raster.projection import Projector
from motes.raster.splats import RenderState
from motes.raster.tasks import DerivedUniforms, frame_of, or_zero
from motes.raster.tiles.layout import ALPHA, COVERING, FILTER
from motes.raster.tiles.records import CULL_REASONS

if TYPE_CHECKING:
    from motes.raster.lighting.shading import Shading

_MAX_STOPS = 40
_BRIGHTEST_BACKGROUND = 1e3


class FilmSettings(NamedTuple):
    """The film's numbers in one frame. `exposure` is a factor, and `background` a plain colour."""

    exposure: float
    bloom: float
    background: Sequence[float]


class Scene:
    """A simulation, as one kind of picture shows it."""

    def __init__(self, view: View, output: Output, transparent: bool) -> None:
        self.view, self.film = view, view.effect.film
        looks = [(view.emitters.index(emitter), look) for emitter, look in drawn_looks(view)]
        self.shaders = [(n, SplatShader.of(x)) for n, x in looks if self._has_splats(x)]
        """Of the blended looks, each with the number of its emitter."""
        self._solids = {view.emitters[n]: None for n, look in looks if isinstance(look, Solid)}
        objects = [thing for thing in view.effect.objects.values() if thing.visible]
        self.is_lit = any(shader.is_lit for _, shader in self.shaders)
        is_additive = all(shader.is_additive for _, shader in self.shaders)
        filter_channels = FILTER * any(shader.multiplies for _, shader in self.shaders)
        palette, camera = palette_of(self.film), view.effect.camera
        has_plate = self.film.plate is not None and not transparent and output != "screen"
        is_wide_open = camera is not None and bound(camera.aperture).value != 0
        self.has_lens = is_wide_open and not self.film.pixelated
        self.format = FilmFormat(
            output,
            channels=(COVERING + 1 if transparent else ALPHA + (not is_additive)) + filter_channels,
            is_linear=self.film.blending == "linear",
            tonemap=self.film.tonemap,
            has_layers=False,
            has_bloom=output != "screen" and bound(self.film.bloom).value != 0,
            layers_glow=bool(self._solids) or any(bound(thing.glow).value for thing in objects),
            dithers=not (self.film.pixelated or palette or has_plate),
            palette=palette,
            rounds_solids=bool(palette and self._solids),
            has_plate=has_plate,
        )
        self.has_background = not (transparent or self.format.is_over_pixels)
        self.has_solids = bool(self._solids or objects)
        self.needs_layers = self.has_solids or (self.has_background and not is_one_color(view))
        has_picture = self.needs_layers and not isinstance(self.film.background, Gradient)
        self.defocuses_layers = self.has_lens and (self.has_solids or has_picture)
        shows_color = self.has_background and is_one_color(view)
        self.film_uniforms = DerivedUniforms(
            frame_of(view), (Scene, shows_color), lambda: self._film_values(shows_color)
        )
        self.film_changes = bool(self.film_uniforms.inputs)

    def _has_splats(self, look: Look) -> bool:
        if isinstance(look, Water):
            return bound(look.foam).value != 0 and not self.film.pixelated
        return not isinstance(look, Solid)

    def render_state(self, projector: Projector, shading: "Shading | None") -> RenderState:
        film = self.film
        return RenderState(
            projector,
            self.format.is_linear,
            film.shutter > 0,
            shading,
            film.pixelated,
            self.has_lens,
        )

    def plate_at(self, size: tuple[int, int], frame_time: float) -> np.ndarray:
        """The plate's picture now, as `Plate.picture` gives it."""
        from motes.assets.plates import open_plate

        file = self.film.plate
        assert file is not None
        with blame("film.plate"):
            plate = per_simulation(self.view, open_plate, lambda: open_plate(file))
            return plate.picture(self.view.clock.uniforms.t, 1 / frame_time, size)

    def film_settings(self) -> FilmSettings:
        self.film_uniforms.perform()
        exposure, bloom, *background = self.film_uniforms.block.values.tolist()
        return FilmSettings(exposure, bloom, background)

    def why_empty(self, culled: Iterable[tuple[str, np.ndarray]]) -> str:
        """Why a frame has no particle, from each look's emitter and counts by `CULL_REASONS`."""
        left_out: Counter[tuple[str, str]] = Counter()
        for name, counts in culled:
            for reason, count in zip(CULL_REASONS[1:], counts[1:], strict=False):
                left_out[name, reason] += count
        for emitter in self._solids:
            left_out[emitter.name, "off screen, of size zero or invisible"] = emitter.live_count()
        causes = [f'{n:,} of "{name}" are {reason}' for (name, reason), n in (+left_out).items()]
        for look in (x.look for _, x in self.shaders if isinstance(x.look, Pyro)):
            causes.append(
                f'{look.path} shows no gas: check the "fuel" and "smoke" of its force, and that '
                "the camera sees it"
            )
        return "; ".join(causes) or self.view.why_empty() or "no live particle has a look to draw"

    def _film_values(self, shows_color: bool) -> dict[str, Value]:
        p, color = self.view.scope(), f.vec(0.0, 0.0, 0.0)
        if shows_color:
            color = Vec(p(background_field(self.view)))
            color = Vec(f.where(x > 0, f.min(x, _BRIGHTEST_BACKGROUND), 0.0) for x in color)
        stops, bloom = (or_zero(p(field)) for field in (self.film.exposure, self.film.bloom))
        return {
            "film.exposure": f.pow(2.0, f.clamp(stops, -_MAX_STOPS, _MAX_STOPS)),
            "film.bloom": f.max(bloom, 0.0),
            "film.background": to_linear(color) if self.format.is_linear else color,
        }
