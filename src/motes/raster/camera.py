"""An effect's camera as a task, which sets the projection where no Python does."""

from collections.abc import Callable, Hashable
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.vectors import Vec
from motes.raster.caching import per_simulation
from motes.raster.projection import MIN_HEIGHT, NARROWEST_FOV, WIDEST_FOV, near_depth, view_axes
from motes.raster.tasks import DerivedUniforms, FrameState, Task, perform


def rig_of(frame: FrameState) -> "CameraRig | None":
    """None on a canvas, and for an automatic camera, which stands still."""
    view = frame.view
    if view.effect.canvas or (camera := view.effect.camera) is None:
        return None

    def placement() -> Vec:
        p = view.scope()
        seen = height_seen(p(camera.fov)) if camera.height is None else p(camera.height)
        return f.vec(p(camera.position), p(camera.look_at), f.max(seen, MIN_HEIGHT))

    return per_simulation(
        view, CameraRig, lambda: CameraRig(frame, "own", placement, camera.height is None)
    )


def height_seen(fov: Node | float) -> Node:
    """At a depth of 1."""
    return as_node(2 * f.tan(f.radians(f.clamp(fov, NARROWEST_FOV, WIDEST_FOV)) * 0.5))


@struct
class CameraRig(Task):
    """Points the projection as a camera is now. The picture's size and middle stay.

    `placement` gives its position, what it looks at, and the height that it sees.
    """

    formulas: DerivedUniforms
    placement: Annotated[np.ndarray, np.float64, (7,)]
    is_perspective: bool

    def __init__(
        self, frame: FrameState, key: Hashable, placement: Callable[[], Vec], is_perspective: bool
    ) -> None:
        formulas = DerivedUniforms(frame, (CameraRig, key), lambda: {"camera": placement()})
        super().__init__(frame, formulas=formulas, placement=formulas.vector("camera", 7))
        self.is_perspective = is_perspective

    def run(self) -> Resumable[None]:
        yield from perform(self.formulas)
        proj, given = self.frame.projections[0], self.placement
        axes, distance = view_axes(given[3] - given[0], given[4] - given[1], given[5] - given[2])
        for row, axis in enumerate(axes):
            for column, part in enumerate(axis):
                proj.axes[row, column] = part
        proj.eye[:], proj.aim[:] = given[:3], given[3:6]
        proj.focal, proj.near = proj.full_height / given[6], near_depth(distance)
        proj.seen_height = given[6] * (distance if self.is_perspective and distance else 1.0)
