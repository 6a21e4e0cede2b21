"""Orbit controls for a 3D effect, applied on top of whatever its own camera does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from motes.engine.framing import Viewpoint
from motes.raster.projection import camera_projection

_RADIANS_PER_HEIGHT = math.pi
_MAX_ELEVATION = math.radians(89)
_ZOOM_PER_NOTCH = 1.12
_MAX_NOTCHES = 50


@dataclass(frozen=True)
class Orbit:
    """The rotation, zoom and pan that the user has added. Drags are in heights of the picture."""

    yaw: float = 0.0
    pitch: float = 0.0
    notches: float = 0.0
    shift: tuple[float, ...] = (0.0, 0.0, 0.0)

    def turned(self, across: float, down: float, camera: Viewpoint) -> "Orbit":
        elevation = _polar(camera)[2]
        pitch = self.pitch + down * _RADIANS_PER_HEIGHT
        return replace(
            self,
            yaw=self.yaw - across * _RADIANS_PER_HEIGHT,
            pitch=min(max(pitch, -_MAX_ELEVATION - elevation), _MAX_ELEVATION - elevation),
        )

    def zoomed(self, notches: float) -> "Orbit":
        return replace(self, notches=min(max(self.notches + notches, -_MAX_NOTCHES), _MAX_NOTCHES))

    def panned(self, across: float, down: float, camera: Viewpoint) -> "Orbit":
        """Pans so that the plane which the camera looks at follows the pointer."""
        seen = self.applied(camera)
        dragged = seen_point(seen, (1, 1), (0.5 + across, 0.5 + down)) - seen.look_at
        return replace(self, shift=tuple((self.shift - dragged).tolist()))

    def applied(self, camera: Viewpoint) -> Viewpoint:
        distance, azimuth, elevation = _polar(camera)
        closer = _ZOOM_PER_NOTCH**-self.notches
        azimuth += self.yaw
        elevation = min(max(elevation + self.pitch, -_MAX_ELEVATION), _MAX_ELEVATION)
        level = math.cos(elevation)
        away = np.array([level * math.sin(azimuth), math.sin(elevation), level * math.cos(azimuth)])
        target = np.add(camera.look_at, self.shift)
        position = target + away * distance * (1 if camera.height else closer)
        return camera._replace(
            position=tuple(position.tolist()),
            look_at=tuple(target.tolist()),
            height=camera.height and camera.height * closer,
            focus=camera.focus and camera.focus * (1 if camera.height else closer),
        )


def seen_point(camera: Viewpoint, size: tuple[int, int], pixel: Iterable[float]) -> np.ndarray:
    """The point that is drawn at a pixel, and is as deep as what the camera looks at."""
    origin, direction = camera_projection(size, camera).ray(*pixel)
    return origin + direction * math.dist(camera.position, camera.look_at)


def _polar(camera: Viewpoint) -> tuple[float, float, float]:
    x, y, z = np.subtract(camera.position, camera.look_at)
    return math.hypot(x, y, z), math.atan2(x, z), math.atan2(y, math.hypot(x, z))
