"""Motion blur. The shutter is open for as long before a frame's time as after it.

Splats are smeared along their way exactly, in one pass. Solids are drawn at several moments.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.raster.camera import CameraRig, rig_of
from motes.raster.layers import Layers
from motes.raster.matrices import write_from_view, write_view_from_world
from motes.raster.projection import PROJECTION, Projection
from motes.raster.tasks import FrameState, Task, perform

TIME_SAMPLES = 7


@struct
class ShutterUniforms(Task):
    """What `RenderState.motion_of` reads: the exposure's seconds, and the camera's drift.

    The drift is how far the camera's own motion carries a point of view space.
    """

    rig: CameraRig | None
    values: Annotated[np.ndarray, np.float64, (13,)]

    def __init__(self, frame: FrameState) -> None:
        drift = (f"shutter.drift.{row}.{column}" for row in range(3) for column in range(4))
        self.block = UniformBlock(["shutter.seconds", *drift])
        super().__init__(frame, rig=rig_of(frame), values=self.block.values)

    def run(self) -> Resumable[None]:
        frame, now, matrices = self.frame, np.empty(1, PROJECTION), np.empty((2, 3, 4), np.float64)
        self.values[:] = 0
        self.values[0] = frame.shutter
        now[:] = frame.projections
        for side in range(-1, 2, 2):
            yield from wind(frame, self.rig, side * frame.shutter / 2)
            write_view_from_world(matrices[0], frame.projections[0])
            write_from_view(matrices[1], matrices[0], now[0])
            for n in range(12):
                self.values[1 + n] += side * matrices[1].reshape(-1)[n]
        unwind(frame, now)


def wind(frame: FrameState, rig: CameraRig | None, later: float) -> Resumable[None]:
    """Moves the clock and the camera by so many seconds from the frame's time."""
    frame.clock.rewind(-later)
    if rig is not None and not frame.projections[0].is_fixed:
        yield from perform(rig)


def unwind(frame: FrameState, projections: np.ndarray) -> None:
    frame.clock.rewind(0.0)
    frame.projections[:] = projections


def _other_moments(view: View, proj: Projection, seconds: float) -> Iterator[Projection]:
    """Takes the view to each moment at which solids are drawn, but for the middle one."""
    # An automatic camera stands still, and was fitted to a picture of which this may be a part.
    has_still_camera = proj.is_fixed or view.effect.camera is None
    try:
        for step in range(-(TIME_SAMPLES // 2), TIME_SAMPLES // 2 + 1):
            if step:
                view.clock.rewind(-seconds * step / TIME_SAMPLES)
                camera = None if has_still_camera else view.camera()
                yield proj if camera is None else proj.moved_to(camera)
    finally:
        view.clock.rewind(0.0)


def motion_blurred_layers(
    view: View, proj: Projection, seconds: float, draw: Callable[[Projection], Layers | None]
) -> Layers | None:
    """The mean of the layers at several moments, with the depths of the middle one."""
    middle = draw(proj)
    if middle is None:
        return None
    mean = Layers(proj.width, proj.height)
    mean.copy_from(middle)
    for then in _other_moments(view, proj, seconds):
        mean.color += (draw(then) or middle).color
    mean.color *= 1 / TIME_SAMPLES
    return mean
