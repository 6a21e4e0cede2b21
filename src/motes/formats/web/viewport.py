"""The tasks that fit an effect's canvas or camera to an element, and find the pointer in it."""

from itertools import pairwise
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.engine.framing import Framing
from motes.formula import library as f
from motes.formula.graph import editable
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.camera import CameraRig, height_seen, rig_of
from motes.raster.projection import Projector
from motes.raster.shader import VectorUniforms
from motes.raster.tasks import DerivedUniforms, FrameState, Series, Task

_ASPECTS = (1 / 4, 9 / 16, 3 / 4, 1, 4 / 3, 16 / 9, 4)
"""The shapes of picture for which an automatic camera is placed. It is blended between them."""


class Viewport:
    """A page's view of an effect. The player sets the `uniforms`, then runs `fit` or `locate`."""

    def __init__(self, frame: FrameState, projector: Projector) -> None:
        self.uniforms = VectorUniforms(
            "viewport", {"size": 2, "covers": 1, "moment": 1, "pointer": 2}
        )
        canvas = np.array(frame.view.effect.canvas or (0, 0), float)
        rig = None if projector.is_canvas else rig_of(frame) or _automatic_rig(frame)
        given, is_pixel_art = self.uniforms.values, frame.view.effect.film.pixelated
        fit = _Fit(frame=frame, given=given, canvas=canvas, is_pixel_art=is_pixel_art)
        self.fit = Series(frame, fit, rig)
        """Sets the clock and the projection."""
        self.locate = DerivedUniforms(
            frame, Viewport, lambda: {"point": _under_pointer(projector)}, self.uniforms
        )
        """Finds the point of the world under the pointer, which is given as shares of the size."""


@struct
class _Fit(Task):
    """Shows a moment, gives the projection its size, and fits a canvas into it or over it."""

    given: Annotated[np.ndarray, np.float64]
    canvas: Annotated[np.ndarray, np.float64, (2,)]
    """Its width and height, or zeros."""
    is_pixel_art: bool
    """If so, the player has chosen the size that shows the canvas pixel for pixel."""

    def run(self) -> None:
        proj, width, height = self.frame.projections[0], self.given[0], self.given[1]
        self.frame.clock.show(self.given[3])
        proj.width, proj.height, proj.full_height = width, height, height
        if self.canvas[0]:
            across, down = width / self.canvas[0], height / self.canvas[1]
            proj.focal = max(across, down) if self.given[2] else min(across, down)
            proj.focal = 1.0 if self.is_pixel_art else proj.focal
            proj.seen_height = height / proj.focal
        proj.center[0] = (width - proj.focal * self.canvas[0]) / 2
        proj.center[1] = (height - proj.focal * self.canvas[1]) / 2


def _automatic_rig(frame: FrameState) -> CameraRig:
    framing: Framing = frame.view.framing

    def placement() -> Vec:
        # Where the width is what limits it, the camera's distance is linear in this.
        narrowness, widest = Projector.height / Projector.width, framing.camera(_ASPECTS[-1])
        position = Vec(map(editable, widest.position))
        for wider, aspect in pairwise(reversed(_ASPECTS)):
            share = f.clamp((narrowness - 1 / wider) / (1 / aspect - 1 / wider))
            position = f.mix(position, Vec(map(editable, framing.camera(aspect).position)), share)
        return f.vec(position, *map(editable, widest.look_at), height_seen(widest.fov))

    return CameraRig(frame, Framing, placement, is_perspective=True)


def _under_pointer(projector: Projector) -> Vec:
    """The point of the world under the pointer, as deep as what the camera looks at."""
    pixel = uniform_vector("viewport.pointer", 2) * projector.size
    x, y, depth = projector.from_pixel(pixel, f.length(projector.aim - projector.eye))
    right, down = (uniform_vector(f"proj.{axis}", 3) for axis in ("right", "down"))
    return projector.eye + right * x + down * y + projector.forward * depth
