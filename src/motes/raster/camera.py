"""An effect's camera as a task, which sets the projection where no Python does."""

from collections.abc import Callable, Hashable
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.rotations import cos_sin
from motes.formula.scope import bound
from motes.formula.vectors import Vec
from motes.geometry.points import point_at
from motes.raster.caching import per_simulation
from motes.raster.projection import (
    MIN_HEIGHT,
    NARROWEST_FOV,
    WIDEST_FOV,
    near_depth,
    rolled,
    view_axes,
)
from motes.raster.tasks import DerivedUniforms, FrameState, Task, perform


def rig_of(frame: FrameState) -> "CameraRig | None":
    """The task that moves the effect's camera. A canvas has none, nor has an automatic camera."""
    view = frame.view
    if view.effect.canvas or (camera := view.effect.camera) is None:
        return None

    def placement() -> Vec:
        p = view.scope()
        seen = height_seen(p(camera.fov)) if camera.height is None else p(camera.height)
        return f.vec(p(camera.position), p(camera.look_at), f.max(seen, MIN_HEIGHT))

    def with_lens() -> Vec:
        p = view.scope()
        focus = (
            p(camera.focus) if camera.focus else f.length(p(camera.look_at) - p(camera.position))
        )
        return f.vec(placement(), *cos_sin(p(camera.roll)), f.max(p(camera.aperture), 0.0), focus)

    is_plain = bound(camera.roll).value == bound(camera.aperture).value == 0
    kind, values = (CameraRig, placement) if is_plain else (LensRig, with_lens)
    return per_simulation(
        view, CameraRig, lambda: kind(frame, "own", values, camera.height is None)
    )


def height_seen(fov: Node | float) -> Node:
    """The height that a field of view in degrees spans at a depth of 1."""
    return as_node(2 * f.tan(f.radians(f.clamp(fov, NARROWEST_FOV, WIDEST_FOV)) * 0.5))


@struct
class CameraRig(Task):
    """A task that sets the projection from a camera's formulas. The picture's size and middle stay.

    `placement` gives its position, what it looks at, and the height that it sees.
    """

    formulas: DerivedUniforms
    placement: Annotated[np.ndarray, np.float64]
    is_perspective: bool

    def __init__(
        self, frame: FrameState, key: Hashable, placement: Callable[[], Vec], is_perspective: bool
    ) -> None:
        formulas = DerivedUniforms(frame, (CameraRig, key), lambda: {"camera": placement()})
        super().__init__(frame, formulas=formulas, placement=formulas.block.values)
        self.is_perspective = is_perspective

    def run(self) -> Resumable[None]:
        yield from perform(self.formulas)
        self.point()

    def point(self) -> None:
        proj, given = self.frame.projections[0], self.placement
        axes, distance = view_axes(given[3] - given[0], given[4] - given[1], given[5] - given[2])
        for row, axis in enumerate(axes):
            for column, part in enumerate(axis):
                proj.axes[row, column] = part
        proj.eye[:], proj.aim[:] = given[:3], given[3:6]
        proj.focal, proj.near = proj.full_height / given[6], near_depth(distance)
        proj.seen_height = given[6] * (distance if self.is_perspective and distance else 1.0)


@struct
class LensRig(CameraRig):
    """A `CameraRig` whose placement ends with a roll's cosine and sine, an aperture and a focus."""

    def __init__(
        self, frame: FrameState, key: Hashable, placement: Callable[[], Vec], is_perspective: bool
    ) -> None:
        super().__init__(frame, key, placement, is_perspective)

    def run(self) -> Resumable[None]:
        yield from perform(self.formulas)
        self.point()
        proj, given = self.frame.projections[0], self.placement
        axes = rolled(point_at(proj.axes[0], 0), point_at(proj.axes[1], 0), given[7], given[8])
        for row, axis in enumerate(axes):
            for column, part in enumerate(axis):
                proj.axes[row, column] = part
        proj.aperture, proj.focus = given[9], max(given[10], proj.near)
