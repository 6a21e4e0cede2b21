"""Glowing particles, clustered into a few spherical lamps."""

import math
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Resumable
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec, uniform_vector
from motes.model.looks import Look
from motes.raster.lighting.sampling import LookSamples, glow_samples
from motes.raster.matrices import along, write_view_from_world
from motes.raster.shader import VectorUniforms
from motes.raster.tasks import FrameState, Task

_SPLITS = 3
_LAMPS = 2**_SPLITS
_LAMP_SIZE = 7
COMBINED = 0
"""The number of the lamp that stands for all the others."""
_SQUARINGS = 24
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


@struct
class GlowLights(Task):
    """The point lights that stand in for glowing particles, and their uniforms."""

    samples: LookSamples
    lamps: Annotated[np.ndarray, np.float64, (_LAMPS + 1, _LAMP_SIZE)]
    whole: Annotated[np.ndarray, np.float64, (4,)]
    """The middle and radius of all that glows, in the world."""

    def __init__(self, frame: FrameState, looks: list[tuple[EmitterView, Look]]) -> None:
        sizes = {str(n): _LAMP_SIZE for n in range(_LAMPS + 1)}
        self.uniforms = VectorUniforms("glow", sizes | {"whole": 4})
        lamps, whole = self.uniforms.values[:-4].reshape(-1, _LAMP_SIZE), self.uniforms.values[-4:]
        samples = glow_samples(frame, looks, spare=_LAMPS)
        super().__init__(frame, samples=samples, lamps=lamps, whole=whole)

    @lightly_optimized
    def run(self) -> Resumable[None]:
        particles = yield from self.samples.taken()
        world, view, place = self.frame.world, np.empty((3, 4), np.float64), np.empty(3, np.float64)
        _cluster(particles, self.lamps)
        self.whole[:] = self.lamps[COMBINED, :4]
        write_view_from_world(view, self.frame.projections[0])
        for each in self.lamps:
            place[:] = each[:3]
            for n in range(3):
                each[n], each[4 + n] = along(view[n], place) + view[n, 3], each[4 + n] * _GAIN
            if world.dimensions == 2:
                each[2] = -_CANVAS_LIFT * world.meter


def _cluster(particles: np.ndarray, lamps: np.ndarray) -> None:
    """Finds one lamp for all the particles, and then the lamps that share their light.

    Each group is halved across its longest axis. A particle near the cut belongs partly to both
    halves, so that the lamps move smoothly, with no memory of earlier frames. A particle's row
    begins as a lamp's does, and goes on with its share in each group.
    """
    spread, axis = np.empty((3, 3), np.float64), np.empty(3, np.float64)
    for particle in particles:
        particle[_LAMP_SIZE] = 1
    for split in range(_SPLITS + 1):
        for group in range(1 << split):
            own, share = lamps[1 + group if split else COMBINED], _LAMP_SIZE + group
            _summarise(particles, share, own, spread)
            if split < _SPLITS:
                _find_longest_axis(spread, axis)
                middle, steepness = along(axis, own), 2 / own[3]
                for particle in particles:
                    side = (along(axis, particle) - middle) * steepness
                    upper = particle[share] * min(max(0.5 + side, 0.0), 1.0)
                    particle[share + (1 << split)], particle[share] = particle[share] - upper, upper


def _summarise(particles: np.ndarray, share: int, out: np.ndarray, spread: np.ndarray) -> None:
    """Makes one group into a lamp, and finds the covariance of its places."""
    out[:], spread[:] = 0, 0
    power = square = 0.0
    for particle in particles:
        weight = particle[share] * (particle[4] + particle[5] + particle[6])
        power += weight
        for n in (0, 1, 2):
            out[n] += particle[n] * weight
            out[4 + n] += particle[4 + n] * particle[share]
    scale = 1 / max(power, 1e-300)
    for n in (0, 1, 2):
        out[n] *= scale
    for particle in particles:
        weight = particle[share] * (particle[4] + particle[5] + particle[6]) * scale
        square += particle[3] * particle[3] * weight
        offset = [particle[k] - out[k] for k in (0, 1, 2)]
        for row in (0, 1, 2):
            for column in (0, 1, 2):
                spread[row, column] += offset[row] * offset[column] * weight
    square += spread[0, 0] + spread[1, 1] + spread[2, 2]
    out[3] = math.sqrt(max(square, 1e-12)) if len(particles) else 1.0


def _find_longest_axis(spread: np.ndarray, axis: np.ndarray) -> None:
    """The first eigenvector, by squaring the matrix until nothing else is left of it."""
    squared = np.empty((3, 3), np.float64)
    for _ in range(_SQUARINGS):
        scale = 1 / max(spread[0, 0] + spread[1, 1] + spread[2, 2], 1e-150)
        for n in range(9):
            squared[n // 3, n % 3] = along(spread[n // 3], spread[n % 3]) * (scale * scale)
        spread[:] = squared
    best = 0
    for n in range(1, 3):
        best = n if spread[n, n] > spread[best, best] else best
    length = math.sqrt(along(spread[best], spread[best]))
    for n in range(3):
        axis[n] = spread[best, n] / max(length, 1e-150)
