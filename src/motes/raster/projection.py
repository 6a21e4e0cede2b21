"""The projection from the world to pixels and back, as numbers and as graph code.

View space has x to the right, y down and z, the depth, straight ahead, in the world's units.
Pixel (0, 0) covers the square from (0, 0) to (1, 1). A canvas is an orthographic view whose
view space is its world, so a ball on it bulges toward negative z.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.uniforms import UniformBlock
from motes.base.errors import EffectError
from motes.engine.framing import Viewpoint
from motes.engine.view import View
from motes.formula.graph import Node, uniform
from motes.formula.library import clamp, dot, vec
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.caching import per_simulation

Triple = tuple[float, float, float]
_NEAR_SHARE = 0.002
"""The near plane's depth, as a share of the distance to what the camera looks at."""
NARROWEST_FOV, WIDEST_FOV = 1e-3, 179.0
MIN_HEIGHT = 1e-9
_MAX_BLUR = 0.25
"""As a share of the picture's height."""


class Projection(NamedTuple):
    """One frame's projection. `focal` is pixels per unit: at depth 1, if in perspective."""

    width: int
    height: int
    focal: float
    center: tuple[float, float]
    is_canvas: bool = True
    is_perspective: bool = False
    near: float = -1e30
    eye: Triple = (0.0, 0.0, 0.0)
    right: Triple = (1.0, 0.0, 0.0)
    down: Triple = (0.0, 1.0, 0.0)
    forward: Triple = (0.0, 0.0, 1.0)
    full_height: int = 0
    """The height of the whole picture, if this is a part of one."""
    aim: Triple = (0.0, 0.0, 0.0)
    """The point of the world that the camera looks at."""
    is_fixed: bool = False
    """Whether the camera stands in for the effect's, and so stays put while the shutter is open."""
    aperture: float = 0.0
    focus: float = 1.0

    @property
    def seen_height(self) -> float:
        """The height of the picture in the world, at what the camera looks at."""
        depth = math.dist(self.eye, self.aim) if self.is_perspective else 1.0
        return (depth or 1.0) * (self.full_height or self.height) / self.focal

    @property
    def projector(self) -> "Projector":
        return Projector(self.is_canvas, self.is_perspective)

    @property
    def view_from_world(self) -> np.ndarray:
        """The view matrix, (3, 4)."""
        (x, y, z), axes = self.eye, (self.right, self.down, self.forward)
        return np.array([(a, b, c, -(a * x + b * y + c * z)) for a, b, c in axes])

    def moved_to(self, camera: Viewpoint) -> "Projection":
        """The same part of the same picture, through another camera."""
        moved = camera_projection((self.width, self.full_height or self.height), camera)
        return moved.cropped(self.width, self.height, self.center)

    def cropped(self, width: int, height: int, center: tuple[float, float]) -> "Projection":
        """Shows part of the picture. `center` is where the middle of the whole lies in that."""
        whole = self.full_height or self.height
        return self._replace(width=width, height=height, center=center, full_height=whole)

    def zoomed(self, zoom: float, x: float, y: float) -> "Projection":
        """Shows at `pixel * zoom + (x, y)` what this shows at `pixel`."""
        if (zoom, x, y) == (1, 0, 0):
            return self
        center = self.center[0] * zoom + x, self.center[1] * zoom + y
        height = round((self.full_height or self.height) * zoom)
        return self._replace(focal=self.focal * zoom, center=center, full_height=max(height, 1))

    def project(self, points: ArrayLike) -> np.ndarray:
        """Takes (..., 2 or 3) points in the world to (..., 3): pixel x, pixel y and depth."""
        world, matrix = np.asarray(points, float), self.view_from_world
        in_view = world @ matrix[:, : world.shape[-1]].T + matrix[:, 3]
        scale = (
            self.focal / np.maximum(in_view[..., 2:], self.near)
            if self.is_perspective
            else self.focal
        )
        in_view[..., :2] = in_view[..., :2] * scale + self.center
        return in_view

    def ray(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        """The ray through a pixel, such that `origin + depth * direction` is seen at (x, y)."""
        aside = (x - self.center[0]) * np.array(self.right)
        aside = (aside + (y - self.center[1]) * np.array(self.down)) / self.focal
        if self.is_perspective:
            return np.array(self.eye), aside + self.forward
        return aside + self.eye, np.array(self.forward)


_AXES = ("right", "down", "forward")
PROJECTION = np.dtype(
    [(name, float) for name in ("width", "height", "focal", "near", "full_height", "seen_height")]
    + [("is_fixed", float), ("center", float, 2), ("eye", float, 3), ("aim", float, 3)]
    + [("axes", float, (3, 3)), ("aperture", float), ("focus", float)]
    + [("is_perspective", float)]
)
"""A `Projection`, as kernel functions see it."""
_UNIFORMS = [
    *(f"proj.{name}" for name in (*(PROJECTION.names or ())[:7], "center.0", "center.1")),
    *(f"proj.{name}.{n}" for name in ("eye", "aim", *_AXES) for n in range(3)),
    *("proj.aperture", "proj.focus", "proj.is_perspective"),
]


class ProjectionUniforms(UniformBlock):
    """The uniforms that a `Projector` reads."""

    def __init__(self) -> None:
        super().__init__(_UNIFORMS)
        self._loaded: Projection | None = None

    def load(self, proj: Projection) -> None:
        if proj is not self._loaded and proj != self._loaded:
            self._loaded = None
            frame = proj.width, proj.height, proj.focal, proj.near, proj.full_height or proj.height
            places = (*proj.center, *proj.eye, *proj.aim, *proj.right, *proj.down, *proj.forward)
            self.values[:] = (
                *frame,
                proj.seen_height,
                proj.is_fixed,
                *places,
                proj.aperture,
                proj.focus,
                proj.is_perspective,
            )
            self._loaded = proj

    def forget(self) -> None:
        """Makes the next `load` write again. Call it before a task that changes the uniforms."""
        self._loaded = None


def projection_uniforms(view: View) -> ProjectionUniforms:
    """The block that all of a simulation's shaders read. Whoever begins a picture loads it."""
    return per_simulation(view, ProjectionUniforms, ProjectionUniforms)


def projection_of(view: View, size: tuple[int, int]) -> Projection:
    """Shows the effect's canvas, or looks through its camera as that is now."""
    if canvas := view.effect.canvas:
        return canvas_projection(size, canvas)
    camera = view.camera(size)
    assert camera is not None
    return camera_projection(size, camera)


def canvas_projection(size: tuple[int, int], canvas: Sequence[float]) -> Projection:
    """Fits the whole canvas into the middle of a frame."""
    scale = min(size[0] / canvas[0], size[1] / canvas[1])
    margin = (size[0] - scale * canvas[0]) / 2, (size[1] - scale * canvas[1]) / 2
    return Projection(*size, scale, margin)


@lru_cache
def game_projection(width: int, height: int, zoom: float, x: float, y: float) -> Projection:
    """A canvas's projection. A game's many effects share the object, so none sees a change."""
    return Projection(width, height, zoom, (x, y))


def camera_projection(size: tuple[int, int], camera: Viewpoint) -> Projection:
    """The projection of a camera. A `fov` or `height` outside its range is clamped."""
    for name, value in camera._asdict().items():
        if value is not None and not np.isfinite(value).all():
            raise EffectError(f"must be finite, but its formula gave {value}.", f"camera.{name}")
    way = [to - start for start, to in zip(camera.position, camera.look_at, strict=True)]
    (right, down, forward), distance = view_axes(*way)
    if camera.roll:
        turn = math.radians(camera.roll)
        right, down = rolled(right, down, math.cos(turn), math.sin(turn))
    focus = distance if camera.focus is None else camera.focus
    if camera.height is None:
        fov = min(max(camera.fov, NARROWEST_FOV), WIDEST_FOV)
        seen_height = 2 * math.tan(math.radians(fov) / 2)
    else:
        seen_height = max(camera.height, MIN_HEIGHT)
    (eye_x, eye_y, eye_z), (aim_x, aim_y, aim_z) = camera.position, camera.look_at
    return Projection(
        *size,
        focal=size[1] / seen_height,
        center=(size[0] / 2, size[1] / 2),
        is_canvas=False,
        is_perspective=camera.height is None,
        near=near_depth(distance),
        eye=(eye_x, eye_y, eye_z),
        right=right,
        down=down,
        forward=forward,
        aim=(aim_x, aim_y, aim_z),
        aperture=max(camera.aperture, 0.0),
        focus=max(focus, near_depth(distance)),
    )


def rolled(right: Triple, down: Triple, cos: float, sin: float) -> tuple[Triple, Triple]:
    """The axes of a camera that is tilted clockwise. A kernel function."""
    (x, y, z), (u, v, w) = right, down
    return (
        (x * cos + u * sin, y * cos + v * sin, z * cos + w * sin),
        (u * cos - x * sin, v * cos - y * sin, w * cos - z * sin),
    )


def view_axes(x: float, y: float, z: float) -> tuple[tuple[Triple, Triple, Triple], float]:
    """Right, down and forward when looking along a vector, and its length. A kernel function."""
    distance = math.sqrt(x * x + y * y + z * z)
    x, y, z = (x / distance, y / distance, z / distance) if distance else (0.0, 0.0, -1.0)
    level = math.sqrt(x * x + z * z)
    # Looking straight up or down, no direction is level, so x stays to the right.
    right_x, right_z = (-z / level, x / level) if level > 1e-9 else (1.0, 0.0)
    down = y * right_z, z * right_x - x * right_z, -y * right_x
    return ((right_x, 0.0, right_z), down, (x, y, z)), distance


def near_depth(distance: float) -> float:
    """The near plane's depth, for a camera whose aim is so far away. A kernel function."""
    return _NEAR_SHARE * (distance if distance else 1.0)


@dataclass(frozen=True)
class Projector:
    """The graph code of every `Projection` of one kind. Its numbers are `ProjectionUniforms`."""

    is_canvas: bool
    is_perspective: bool

    width, height = uniform("proj.width"), uniform("proj.height")
    size = vec(width, height)
    focal, near = uniform("proj.focal"), uniform("proj.near")
    seen_height, center = uniform("proj.seen_height"), uniform_vector("proj.center", 2)
    eye, aim, forward = (uniform_vector(f"proj.{name}", 3) for name in ("eye", "aim", "forward"))

    def to_view(self, point: Vec) -> Vec:
        """A point of the world, in view space."""
        return self.direction_to_view(point if self.is_canvas else point - self.eye)

    def direction_to_view(self, direction: Vec) -> Vec:
        """A direction of the world, in view space."""
        if self.is_canvas:
            return direction if len(direction) == 3 else vec(*direction, 0.0)
        return Vec(dot(direction, uniform_vector(f"proj.{axis}", 3)) for axis in _AXES)

    def scale_at(self, depth: Node) -> Node:
        """Pixels per unit of the world."""
        return self.focal / depth if self.is_perspective else self.focal

    def blur_at(self, depth: Node) -> Node:
        """The radius in pixels of a thin lens's circle of confusion. It is negative if too near."""
        focus, reach = uniform("proj.focus"), _MAX_BLUR * self.height
        defocus = 1 / focus - 1 / depth if self.is_perspective else depth * (1 / focus) - 1
        return clamp(defocus * (0.5 * uniform("proj.aperture") * self.focal), -reach, reach)

    def to_pixel(self, in_view: Vec) -> Vec:
        """Where a point of view space is drawn. It means nothing nearer than `near`."""
        return self.center + vec(in_view.x, in_view.y) * self.scale_at(in_view.z)

    def from_pixel(self, pixel: Vec, depth: Node) -> Vec:
        """The point of view space that is drawn at a pixel and has that depth."""
        aside = (pixel - self.center) * (1 / self.focal)
        return vec(*(aside * depth if self.is_perspective else aside), depth)

    def pixel_velocity(self, in_view: Vec, velocity: Vec) -> Vec:
        """Pixels per second, for a point and its velocity in view space."""
        aside = vec(velocity.x, velocity.y)
        if self.is_perspective:
            aside = aside - vec(in_view.x, in_view.y) * (velocity.z / in_view.z)
        return aside * self.scale_at(in_view.z)
