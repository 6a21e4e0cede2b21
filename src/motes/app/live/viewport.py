"""One picture of a playing effect. A window has one, and so has each tab of the studio."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from motes.app.live.dynamic_resolution import DynamicResolution
from motes.engine.framing import Viewpoint
from motes.engine.simulation import Simulation
from motes.formats.sizes import fitted, scaled
from motes.model.effect import Effect
from motes.raster.renderer import ViewportRenderer

_LARGEST_PICTURE = (3840, 2160)


class LiveViewport:
    """A view of a playing effect: its size, its renderer, and the cameras of its last frame."""

    def __init__(self, gpu: bool = False) -> None:
        self.room: Sequence[float] = (640.0, 360.0)
        self.own_camera: Viewpoint | None = None
        """The effect's camera. An automatic one depends on the picture's shape."""
        self.camera: Viewpoint | None = None
        """That camera, after the user's orbit."""
        self.revision = -1
        """The player's count of changes when this was last drawn."""
        self.draw_seconds = 0.0
        self._resolution = DynamicResolution()
        self._renderer = ViewportRenderer((1, 1), gpu=gpu)

    def size_for(self, effect: Effect) -> tuple[int, int]:
        """The picture's size at full resolution."""
        room = tuple(max(side, 1) for side in self.room)
        shape = tuple(effect.canvas or room)
        return fitted(shape, tuple(map(min, fitted(shape, room), _LARGEST_PICTURE)))

    def is_sharp(self, effect: Effect) -> bool:
        return self._renderer.size == self.size_for(effect)

    def forget_effect(self) -> None:
        self.own_camera, self._resolution = None, DynamicResolution()

    def draw(self, sim: Simulation, is_moving: bool) -> np.ndarray:
        """A moving picture may be drawn smaller, to keep up."""
        began, scale = perf_counter(), self._resolution.scale if is_moving else 1
        size = scaled(self.size_for(sim.effect), scale)
        if size != self._renderer.size:
            self._renderer = ViewportRenderer(size, gpu=self._renderer.gpu)
        self._renderer.camera = self.camera
        pixels = self._renderer.draw(sim)
        self.draw_seconds = perf_counter() - began
        if is_moving:
            self._resolution.record(self.draw_seconds)
        return pixels

    def why_empty(self) -> str:
        return self._renderer.why_empty()
