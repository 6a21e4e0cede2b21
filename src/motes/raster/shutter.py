"""Motion blur. The shutter is open for as long before a frame's time as after it.

Splats are smeared along their way exactly, in one pass. Solids are drawn at several moments.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.raster.layers import Layers
from motes.raster.projection import Projection

TIME_SAMPLES = 7


@contextmanager
def _moment(view: View, proj: Projection, later: float) -> Iterator[Projection]:
    """Moves the view in time, and gives the projection as it is then."""
    view.rewind(-later)
    try:
        camera = None if proj.is_fixed else view.camera((proj.width, proj.height))
        yield proj if camera is None else proj.moved_to(camera)
    finally:
        view.rewind(0)


class ShutterUniforms(UniformBlock):
    """What `RenderState.motion_of` reads: the exposure's seconds, and the camera's drift.

    The drift is how far the camera's own motion carries a point of view space.
    """

    def __init__(self) -> None:
        drift = (f"shutter.drift.{row}.{column}" for row in range(3) for column in range(4))
        super().__init__(["shutter.seconds", *drift])

    def load(self, view: View, proj: Projection, seconds: float) -> None:
        drift, now = np.zeros((3, 4)), np.vstack([proj.view_from_world, [0, 0, 0, 1]])
        for side in () if proj.is_canvas else (-1, 1):
            with _moment(view, proj, side * seconds / 2) as then:
                drift += side * then.view_from_world @ np.linalg.inv(now)
        self.values[0], self.values[1:] = seconds, drift.ravel()


def other_moments(view: View, proj: Projection, seconds: float) -> Iterator[Projection]:
    """Takes the view to each moment at which solids are drawn, but for the middle one."""
    for step in range(-(TIME_SAMPLES // 2), TIME_SAMPLES // 2 + 1):
        if step:
            with _moment(view, proj, seconds * step / TIME_SAMPLES) as then:
                yield then


def motion_blurred_layers(
    view: View, proj: Projection, seconds: float, draw: Callable[[Projection], Layers | None]
) -> Layers | None:
    """The mean of the layers at several moments, with the depths of the middle one."""
    middle = draw(proj)
    if middle is None:
        return None
    mean = Layers(proj.width, proj.height)
    mean.copy_from(middle)
    for then in other_moments(view, proj, seconds):
        mean.color += (draw(then) or middle).color
    mean.color *= 1 / TIME_SAMPLES
    return mean
