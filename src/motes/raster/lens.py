"""The projection from the world to pixels and back, as numbers and as graph code.

View space has x to the right, y down and z, the depth, straight ahead, in the world's units.
Pixel (0, 0) covers the square from (0, 0) to (1, 1). A canvas is an orthographic view whose
view space is its world, so a ball on it bulges toward negative z.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.uniforms import UniformBlock
from motes.base.errors import EffectError
from motes.engine.framing import Viewpoint
from motes.engine.view import View
from motes.formula.graph import Node, uniform
from motes.formula.library import dot, vec
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.caching import per_simulation

Triple = tuple[float, float, float]
_NEAR_SHARE = 0.002
"""The near plane's depth, as a share of the distance to what the camera looks at."""
_NARROWEST_FOV, _WIDEST_FOV = 1e-3, 179.0
_MIN_HEIGHT = 1e-9


class Lens(NamedTuple):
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
    """That of the whole picture, if this is a part of one."""

    @property
    def projection(self) -> "Projection":
        return Projection(self.is_canvas, self.is_perspective)

    @property
    def view_from_world(self) -> np.ndarray:
        """A (3, 4) matrix."""
        (x, y, z), axes = self.eye, (self.right, self.down, self.forward)
        return np.array([(a, b, c, -(a * x + b * y + c * z)) for a, b, c in axes])

    @property
    def world_from_view(self) -> np.ndarray:
        return np.array([self.right, self.down, self.forward, self.eye]).T

    def moved_to(self, camera: Viewpoint) -> "Lens":
        """The same part of the same picture, through another camera."""
        moved = camera_lens((self.width, self.full_height or self.height), camera)
        return moved.cropped(self.width, self.height, self.center)

    def cropped(self, width: int, height: int, center: tuple[float, float]) -> "Lens":
        """Shows part of the picture. `center` is where the middle of the whole lies in that."""
        whole = self.full_height or self.height
        return self._replace(width=width, height=height, center=center, full_height=whole)

    def project(self, points: ArrayLike) -> np.ndarray:
        """Takes (..., 2 or 3) points in the world to (..., 3): pixel x, pixel y and depth."""
        world, matrix = np.asarray(points, float), self.view_from_world
        seen = world @ matrix[:, : world.shape[-1]].T + matrix[:, 3]
        scale = (
            self.focal / np.maximum(seen[..., 2:], self.near) if self.is_perspective else self.focal
        )
        seen[..., :2] = seen[..., :2] * scale + self.center
        return seen

    def ray(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        """The origin and direction such that `origin + depth * direction` is seen at (x, y)."""
        aside = (x - self.center[0]) * np.array(self.right)
        aside = (aside + (y - self.center[1]) * np.array(self.down)) / self.focal
        if self.is_perspective:
            return np.array(self.eye), aside + self.forward
        return aside + self.eye, np.array(self.forward)


_AXES = ("right", "down", "forward")
_UNIFORMS = [
    *(f"lens.{name}" for name in ("width", "height", "focal", "center.0", "center.1", "near")),
    *(f"lens.{name}.{n}" for name in ("eye", *_AXES) for n in range(3)),
]


class ProjectionUniforms(UniformBlock):
    """The uniforms that a `Projection` reads."""

    def __init__(self) -> None:
        super().__init__(_UNIFORMS)
        self._loaded: Lens | None = None

    def load(self, lens: Lens) -> None:
        if lens != self._loaded:
            self._loaded = None
            frame = lens.width, lens.height, lens.focal, *lens.center, lens.near
            self.values[:] = *frame, *lens.eye, *lens.right, *lens.down, *lens.forward
            self._loaded = lens


def projection_uniforms(view: View) -> ProjectionUniforms:
    """The block that all of a simulation's shaders read. Whoever begins a picture loads it."""
    return per_simulation(view, ProjectionUniforms, ProjectionUniforms)


def lens_of(view: View, size: tuple[int, int]) -> Lens:
    """Shows the effect's canvas, or looks through its camera as that is now."""
    if canvas := view.effect.canvas:
        return canvas_lens(size, canvas)
    camera = view.camera(size)
    assert camera is not None
    return camera_lens(size, camera)


def canvas_lens(size: tuple[int, int], canvas: Sequence[float]) -> Lens:
    """Fits the whole canvas into the middle of a frame."""
    scale = min(size[0] / canvas[0], size[1] / canvas[1])
    margin = (size[0] - scale * canvas[0]) / 2, (size[1] - scale * canvas[1]) / 2
    return Lens(*size, scale, margin)


def camera_lens(size: tuple[int, int], camera: Viewpoint) -> Lens:
    """A `fov` or `height` that a formula has taken out of its range is held at that range's end."""
    for name, value in camera._asdict().items():
        if value is not None and not np.isfinite(value).all():
            raise EffectError(f"must be finite, but its formula gave {value}.", f"camera.{name}")
    way = [to - start for start, to in zip(camera.position, camera.look_at, strict=True)]
    distance = math.hypot(*way)
    x, y, z = (part / distance for part in way) if distance else (0.0, 0.0, -1.0)
    level = math.hypot(x, z)
    # Looking straight up or down, no direction is level, so x stays to the right.
    right_x, right_z = (-z / level, x / level) if level > 1e-9 else (1.0, 0.0)
    if camera.height is None:
        fov = min(max(camera.fov, _NARROWEST_FOV), _WIDEST_FOV)
        seen_height = 2 * math.tan(math.radians(fov) / 2)
    else:
        seen_height = max(camera.height, _MIN_HEIGHT)
    eye_x, eye_y, eye_z = camera.position
    return Lens(
        *size,
        focal=size[1] / seen_height,
        center=(size[0] / 2, size[1] / 2),
        is_canvas=False,
        is_perspective=camera.height is None,
        near=_NEAR_SHARE * (distance or 1.0),
        eye=(eye_x, eye_y, eye_z),
        right=(right_x, 0.0, right_z),
        down=(y * right_z, z * right_x - x * right_z, -y * right_x),
        forward=(x, y, z),
    )


def aim_of(view: View) -> np.ndarray:
    """What the camera looks at."""
    camera = view.camera()
    return np.array(camera.look_at if camera else (0.0, 0.0, 0.0))


def seen_height(view: View, lens: Lens) -> float:
    """The height of the picture in the world, at what the camera looks at."""
    depth = math.dist(lens.eye, aim_of(view)) if lens.is_perspective else 1.0
    return (depth or 1.0) * (lens.full_height or lens.height) / lens.focal


@dataclass(frozen=True)
class Projection:
    """The graph code of every lens of one kind. `Lens.publish` gives it its numbers."""

    is_canvas: bool
    is_perspective: bool

    width, height = uniform("lens.width"), uniform("lens.height")
    focal, near = uniform("lens.focal"), uniform("lens.near")
    center = uniform_vector("lens.center", 2)

    def to_view(self, point: Vec) -> Vec:
        """A point of the world, in view space."""
        return self.turn_to_view(point if self.is_canvas else point - uniform_vector("lens.eye", 3))

    def turn_to_view(self, direction: Vec) -> Vec:
        """A direction of the world, in view space."""
        if self.is_canvas:
            return direction if len(direction) == 3 else vec(*direction, 0.0)
        return Vec(dot(direction, uniform_vector(f"lens.{axis}", 3)) for axis in _AXES)

    def scale_at(self, depth: Node) -> Node:
        """Pixels per unit of the world."""
        return self.focal / depth if self.is_perspective else self.focal

    def to_pixel(self, seen: Vec) -> Vec:
        """Where a point of view space is drawn. It means nothing nearer than `near`."""
        return self.center + vec(seen.x, seen.y) * self.scale_at(seen.z)

    def from_pixel(self, pixel: Vec, depth: Node) -> Vec:
        """The point of view space that is drawn at a pixel and has that depth."""
        aside = (pixel - self.center) * (1 / self.focal)
        return vec(*(aside * depth if self.is_perspective else aside), depth)

    def pixel_velocity(self, seen: Vec, velocity: Vec) -> Vec:
        """Pixels per second, for a point and its velocity in view space."""
        aside = vec(velocity.x, velocity.y)
        if self.is_perspective:
            aside = aside - vec(seen.x, seen.y) * (velocity.z / seen.z)
        return aside * self.scale_at(seen.z)
