"""The projection from the world to pixels and back, as numbers and as graph code.

View space has x to the right, y down and z, the depth, straight ahead, in the world's units.
Pixel (0, 0) covers the square from (0, 0) to (1, 1). A canvas is an orthographic view whose
view space is its world, so a ball on it bulges toward negative z.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.kernel import Uniforms
from motes.formula.graph import Node, uniform
from motes.formula.library import dot, vec
from motes.formula.vectors import Vec

Triple = tuple[float, float, float]
_NEAR_SHARE = 0.002
"""The near plane's depth, as a share of the distance to what the camera looks at."""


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

    @property
    def view_from_world(self) -> np.ndarray:
        """A (3, 4) matrix."""
        turn = np.array([self.right, self.down, self.forward])
        return np.column_stack([turn, -turn @ self.eye])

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

    def publish(self, uniforms: Uniforms) -> None:
        """Sets the uniforms that an `Projection` reads."""
        values = [self.width, self.height, self.focal, *self.center, self.near]
        if not self.is_canvas:
            values += (*self.eye, *self.right, *self.down, *self.forward)
        for name, value in zip(_UNIFORMS, values, strict=False):
            uniforms[name].value = value


_UNIFORMS = [
    *(f"lens.{name}" for name in ("width", "height", "focal", "center.0", "center.1", "near")),
    *(f"lens.{name}.{n}" for name in ("eye", "right", "down", "forward") for n in range(3)),
]


def canvas_lens(size: tuple[int, int], canvas: Sequence[float]) -> Lens:
    """Fits the whole canvas into the middle of a frame."""
    scale = min(size[0] / canvas[0], size[1] / canvas[1])
    margin = (size[0] - scale * canvas[0]) / 2, (size[1] - scale * canvas[1]) / 2
    return Lens(*size, scale, margin)


def camera_lens(size: tuple[int, int], camera: Any) -> Lens:
    """Looks through a viewpoint: `position`, `look_at`, and `fov` or an orthographic `height`."""
    eye = np.asarray(camera.position, float)
    forward = np.asarray(camera.look_at, float) - eye
    distance = math.hypot(*forward)
    forward = forward / distance if distance > 0 else np.array([0.0, 0.0, -1.0])
    level = math.hypot(forward[0], forward[2])
    # Looking straight up or down, no direction is level, so x stays to the right.
    right = np.array([-forward[2], 0.0, forward[0]]) / level if level > 1e-9 else np.eye(3)[0]
    is_perspective = not camera.height
    seen_height = 2 * math.tan(math.radians(camera.fov) / 2) if is_perspective else camera.height
    return Lens(
        *size,
        size[1] / seen_height,
        (size[0] / 2, size[1] / 2),
        False,
        is_perspective,
        _NEAR_SHARE * (distance or 1.0),
        *(tuple(axis.tolist()) for axis in (eye, right, np.cross(forward, right), forward)),
    )


class Projection:
    """The graph code of every lens of one kind. `Lens.publish` gives it its numbers."""

    def __init__(self, lens: Lens) -> None:
        self.is_canvas, self.is_perspective = lens.is_canvas, lens.is_perspective
        self.width, self.height, self.focal, x, y, self.near, *frame = map(uniform, _UNIFORMS)
        self.center = vec(x, y)
        self.eye, self.right, self.down, self.forward = (
            vec(*axis)
            for axis in (lens[-4:] if lens.is_canvas else zip(*[iter(frame)] * 3, strict=True))
        )

    def to_view(self, point: Vec) -> Vec:
        """A point of the world, in view space."""
        return self.turn_to_view(point if self.is_canvas else point - self.eye)

    def turn_to_view(self, direction: Vec) -> Vec:
        """A direction of the world, in view space."""
        if self.is_canvas:
            return direction if len(direction) == 3 else vec(*direction, 0.0)
        return vec(*(dot(direction, axis) for axis in (self.right, self.down, self.forward)))

    def turn_to_world(self, direction: Vec) -> Vec:
        """A direction of view space, in the world. It has three parts on a canvas too."""
        if self.is_canvas:
            return direction
        return self.right * direction.x + self.down * direction.y + self.forward * direction.z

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
