"""Glowing particles, clustered into a few spherical lamps."""

import numpy as np

from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec, uniform_vector
from motes.model.looks import Look
from motes.raster.lighting.sampling import glow_sampler
from motes.raster.projection import Projection
from motes.raster.shader import VectorUniforms

_SPLITS = 3
_LAMPS = 2**_SPLITS
_LAMP_SIZE = 7
COMBINED = 0
"""The number of the lamp that stands for all the others."""
NO_GLOW = np.array([0.0, 0.0, 0.0, 1.0])
_GAIN = 1.5
"""The true factor is 1 / pi, but a picture shows a fire far dimmer than it is beside its ground."""
_CANVAS_LIFT = 0.3
"""How far in front of a canvas its glows are, in meters."""


def lamp(number: int) -> tuple[Vec, Node, Vec]:
    """A lamp's place in view space, radius and colour."""
    parts = uniform_vector(f"glow.{number}", _LAMP_SIZE)
    return Vec(parts[:3]), parts[3], Vec(parts[4:])


def glow_at(point: Vec, normal: Vec | None) -> Vec:
    """The lamps' light on a surface, or with no normal, on smoke."""
    total = f.vec(0.0, 0.0, 0.0)
    for number in range(1, _LAMPS + 1):
        place, radius, color = lamp(number)
        offset = place - point
        square = f.dot(offset, offset) + radius * radius
        if normal is None:
            total = total + color * (0.5 / square)
        else:
            # A lamp that is partly above the surface's horizon still lights it.
            facing = f.max(f.dot(offset, normal) + 0.5 * radius, 0.0)
            total = total + color * (facing / (square * f.sqrt(square)))
    return total


class GlowLights:
    """The point lights that stand in for glowing particles, and their uniforms."""

    def __init__(self, view: View, looks: list[tuple[EmitterView, Look]]) -> None:
        self._meter = view.effect.meter
        self._samplers = [glow_sampler(view, *look) for look in looks]
        self.uniforms = VectorUniforms("glow", {str(n): _LAMP_SIZE for n in range(_LAMPS + 1)})

    def update(self, proj: Projection) -> np.ndarray:
        """Clusters the particles as they are now. Returns the world's middle and radius of all."""
        lamps = _clustered(np.concatenate([each.sample() for each in self._samplers], axis=1))
        whole, matrix = lamps[COMBINED, :4].copy(), proj.view_from_world
        lamps[:, :3] = lamps[:, :3] @ matrix[:, :3].T + matrix[:, 3]
        lamps[:, 4:] *= _GAIN
        if proj.is_canvas:
            lamps[:, 2] = -_CANVAS_LIFT * self._meter
        self.uniforms.values[:] = lamps.ravel()
        return whole


def _clustered(particles: np.ndarray) -> np.ndarray:
    """One lamp for all the particles, and then the lamps that share their light between them.

    Each group is halved across its longest axis. A particle near the cut belongs partly to both
    halves, so that the lamps move smoothly, with no memory of earlier frames.
    """
    if not particles.shape[1]:
        return np.tile([*NO_GLOW, 0, 0, 0], (_LAMPS + 1, 1))
    colors, power = particles[4:], particles[4:].sum(axis=0)
    origin = particles[:3] @ power / power.sum()
    places = particles[:3] - origin[:, None]
    products = (places[:, None] * places).reshape(9, -1)
    moments = (np.vstack([places, products, particles[3:4] ** 2]) * power).T
    shares, levels = np.ones((1, len(power))), []
    for split in range(_SPLITS + 1):
        means = shares @ moments / np.maximum(shares @ power, 1e-300)[:, None]
        middles = means[:, :3]
        spreads = means[:, 3:12].reshape(-1, 3, 3) - middles[:, :, None] * middles[:, None]
        squares = np.trace(spreads, axis1=1, axis2=2) + means[:, 12]
        radii = np.sqrt(np.maximum(squares, 1e-12))
        levels.append(np.column_stack([middles + origin, radii, shares @ colors.T]))
        if split < _SPLITS:
            axes = np.linalg.eigh(spreads).eigenvectors[:, :, -1] / radii[:, None]
            side = axes @ places - (axes * middles).sum(axis=1, keepdims=True)
            upper = shares * np.clip(0.5 + 2 * side, 0, 1)
            shares = np.vstack([upper, shares - upper])
    return np.vstack([levels[0], levels[-1]])
