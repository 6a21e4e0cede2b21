"""The renderer: a simulation's present moment, as pixels."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from motes.base.errors import EffectError
from motes.base.limits import FRAME_SIDE
from motes.engine.framing import Viewpoint
from motes.engine.simulation import Simulation
from motes.engine.view import View, view_of
from motes.model.field_types import is_number
from motes.raster.compositor import RenderTarget
from motes.raster.film.graphs import Output
from motes.raster.games import checked_offset, checked_zoom, emitter_names
from motes.raster.pipeline import Pipeline, pipeline_of
from motes.raster.pixel_art import Enlargement
from motes.raster.projection import Projection, camera_projection, projection_of

if TYPE_CHECKING:
    from motes.raster.gpu.pipeline import GpuPipeline


class Renderer:
    """Draws frames of one size. `fps` matters only to the film's `shutter`.

    With `gpu`, OpenGL draws them. Those are nearly the same, but differ from one driver to another.
    """

    def __init__(
        self,
        size: Sequence[int] = (1280, 720),
        transparent: bool = False,
        *,
        fps: float = 30.0,
        gpu: bool = False,
    ) -> None:
        if not (is_number(fps) and 0 < fps < math.inf):
            raise EffectError(f"must be a number above 0, not {fps!r}.", "fps")
        self.size, self.transparent, self.fps = _checked(size), bool(transparent), float(fps)
        self.gpu = bool(gpu)
        self._pipeline: Pipeline | GpuPipeline | None = None
        if gpu:
            from motes.raster.gpu.contexts import in_own_context

            in_own_context(lambda context: context.device.check_size(self.size))

    def __repr__(self) -> str:
        gpu = ", gpu=True" * self.gpu
        return f"Renderer({self.size}, transparent={self.transparent}, fps={self.fps:g}{gpu})"

    def draw(
        self,
        sim: Simulation,
        *,
        offset: Sequence[float] = (0, 0),
        zoom: float = 1,
        only: Iterable[str] | str | None = None,
    ) -> np.ndarray:
        """Returns (height, width, 4) bytes of sRGB, with straight alpha.

        What would be drawn at a pixel lands at `pixel * zoom + offset`. `only` lists the emitters
        to draw, and leaves out the objects.
        """
        return self._draw(sim, "bytes", offset, zoom, only)

    def draw_linear(
        self,
        sim: Simulation,
        *,
        offset: Sequence[float] = (0, 0),
        zoom: float = 1,
        only: Iterable[str] | str | None = None,
    ) -> np.ndarray:
        """Returns (height, width, 4) float32 of premultiplied, linear light, not tone mapped."""
        return self._draw(sim, "linear", offset, zoom, only)

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or "" if it did."""
        return self._pipeline.why_empty() if self._pipeline else ""

    def _draw(
        self,
        sim: Simulation,
        output: Output,
        offset: Sequence[float],
        zoom: float,
        only: Iterable[str] | str | None,
    ) -> np.ndarray:
        view, placing = view_of(sim), (checked_zoom(zoom), *checked_offset(offset))
        names = None if only is None else emitter_names(view, only)
        with view.effect.locating():
            proj = self._projection(view).zoomed(*placing)
            if not (view.effect.film.pixelated and proj.is_canvas and proj.focal > 1):
                return self._frame(sim, view, output, proj, names)
            # So the background, solids and bloom get the canvas's pixels too.
            enlargement = Enlargement.to(proj)
            return enlargement.of(self._frame(sim, view, output, enlargement.projection, names))

    def _frame(
        self, sim: Simulation, view: View, output: Output, proj: Projection, only: list[str] | None
    ) -> np.ndarray:
        size, dtype = (proj.height, proj.width), np.uint8 if output == "bytes" else np.float32
        has_planes = output == "linear" and not self.gpu
        pixels = np.empty((4, *size) if has_planes else (*size, 4), dtype)
        if self.gpu:
            from motes.raster.gpu.pipeline import draw_offscreen

            kind = output, self.transparent
            self._pipeline = draw_offscreen(sim, view, kind, proj, 1 / self.fps, only, pixels)
        else:
            self._pipeline = pipeline = pipeline_of(view, output, self.transparent)
            pipeline.draw(proj, RenderTarget(pixels.ctypes.data, proj.width), 1 / self.fps, only)
        return np.ascontiguousarray(pixels.transpose(1, 2, 0)) if has_planes else pixels

    def _projection(self, view: View) -> Projection:
        return projection_of(view, self.size)


class ViewportRenderer(Renderer):
    """A renderer that looks through its own `camera`, if it has one, in place of the effect's."""

    camera: Viewpoint | None = None

    def _projection(self, view: View) -> Projection:
        if self.camera is None:
            return super()._projection(view)
        return camera_projection(self.size, self.camera)._replace(is_fixed=True)


def _checked(size: Sequence[int]) -> tuple[int, int]:
    sides = tuple(size) if np.iterable(size) else ()
    if len(sides) != 2 or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise EffectError(
            f"must be a width and height in pixels, such as (1280, 720), not {size!r}.", "size"
        )
    if max(sides) > FRAME_SIDE:
        raise EffectError(
            f"{sides[0]} x {sides[1]} is above the limit of {FRAME_SIDE} pixels a side.", "size"
        )
    return int(sides[0]), int(sides[1])
