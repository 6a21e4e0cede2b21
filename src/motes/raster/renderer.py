"""The renderer: a simulation's present moment, as pixels."""

import math
from collections.abc import Sequence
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
from motes.raster.pipeline import Pipeline, pipeline_of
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

    def draw(self, sim: Simulation) -> np.ndarray:
        """Returns (height, width, 4) bytes of sRGB, with straight alpha."""
        return self._draw(sim, "bytes", np.empty((*self.size[::-1], 4), np.uint8))

    def draw_linear(self, sim: Simulation) -> np.ndarray:
        """Returns (height, width, 4) float32 of premultiplied, linear light, not tone mapped."""
        if self.gpu:
            return self._draw(sim, "linear", np.empty((*self.size[::-1], 4), np.float32))
        planes = self._draw(sim, "linear", np.empty((4, *self.size[::-1]), np.float32))
        return np.ascontiguousarray(planes.transpose(1, 2, 0))

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or "" if it did."""
        return self._pipeline.why_empty() if self._pipeline else ""

    def _draw(self, sim: Simulation, output: Output, pixels: np.ndarray) -> np.ndarray:
        view = view_of(sim)
        with view.effect.locating():
            proj = self._projection(view)
            if self.gpu:
                from motes.raster.gpu.pipeline import draw_offscreen

                kind = output, self.transparent
                self._pipeline = draw_offscreen(sim, view, kind, proj, 1 / self.fps, pixels)
            else:
                self._pipeline = pipeline = pipeline_of(view, output, self.transparent)
                pipeline.draw(proj, RenderTarget(pixels.ctypes.data, proj.width), 1 / self.fps)
        return pixels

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
