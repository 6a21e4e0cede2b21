"""Depth of field for the layers, as four graphs that both renderers run.

A reduced copy is blurred by gathering: each pixel asks some of its neighbours whether their circles
of confusion reach it. What is nearer spreads over it, and the rest is seen through its own circle.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lane
from motes.formula.vectors import Vec, as_vec, named_parts
from motes.raster.layers import FAR, Layers
from motes.raster.projection import Projection, Projector
from motes.raster.shader import Shader, Stores, divided
from motes.raster.tables import lookup_vector, named_planes

Reader = Callable[[Vec], Vec]
"""From a whole pixel, which must be inside, to the channels there."""

_ROWS = 360
"""The reduced copy has about so many."""
MAX_RADIUS = 20.0
"""In its pixels."""
_TAPS = 96
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
STEP = f.max(f.floor(Projector.height * (1 / _ROWS) + 0.5), 1.0)
REDUCED = -f.floor(-Projector.size / STEP)


def _taps() -> dict[tuple[int, int], float]:
    """Whole offsets along a spiral that is densest in the middle, and the area that each has."""
    taps: dict[tuple[int, int], float] = {}
    for n in range(_TAPS):
        radius, angle = MAX_RADIUS * (n + 0.5) / _TAPS, n * _GOLDEN_ANGLE
        offset = round(radius * math.cos(angle)), round(radius * math.sin(angle))
        taps[offset] = taps.get(offset, 0.0) + 2 * math.pi * radius * MAX_RADIUS / _TAPS
    return taps


def reduced(projector: Projector, layers: Reader, pixel: Vec) -> Vec:
    """From colour and depth to colour and the signed radius of the blur, in reduced pixels."""
    corners = [(x, y) for x in (0.25, 0.75) for y in (0.25, 0.75)]
    samples = [layers(f.min(f.floor((pixel + x) * STEP), Projector.size - 1)) for x in corners]
    depth = f.min(*(sample[4] for sample in samples))
    radius = f.clamp(projector.blur_at(depth) / STEP, -MAX_RADIUS, MAX_RADIUS)
    return f.vec(f.min(as_vec(sum(Vec(sample[:4]) for sample in samples)) * 0.25, 1e30), radius)


def gathered(source: Reader, pixel: Vec) -> Vec:
    """From `reduced` to the blurred colour, and the share of that which has spread from nearer."""
    own = source(pixel)[4]
    size, near, rest = abs(own), Vec([0.0] * 5), Vec([0.0] * 5)
    for offset, area in _taps().items():
        *color, radius = source(f.clamp(pixel + offset, 0.0, REDUCED - 1))
        inset, sample = 1 - math.hypot(*offset), f.vec(*color, 1.0)
        is_near, reach = f.clamp(own - radius - 1), abs(radius)
        spread = f.clamp(reach + (inset - 0.5)) * (area / math.pi) / f.max(reach * reach, 1.0)
        near += sample * (spread * is_near)
        rest += sample * (f.clamp(size + inset - 0.5 * any(offset)) * (1 - is_near) * area)
    cover = f.min(near[4], 1.0)
    blurred = Vec(near[:4]) * (cover / f.max(near[4], 1e-9)) + Vec(rest[:4]) * (
        (1 - cover) / rest[4]
    )
    return f.vec(blurred, f.max(f.clamp(3 * cover), f.clamp(size - 0.5)))


def smoothed(source: Reader, pixel: Vec) -> Vec:
    """A tent filter over `gathered`, which hides its taps. What is sharp takes no part."""
    own, total, weights = source(pixel), Vec([0.0] * 4), as_node(0.0)
    for x in (-1, 0, 1):
        for y in (-1, 0, 1):
            sample = source(f.clamp(pixel + f.vec(x, y), 0.0, REDUCED - 1))
            weight = sample[4] * own[4] * 0.5 ** (abs(x) + abs(y)) if x or y else as_node(1.0)
            total, weights = total + Vec(sample[:4]) * weight, weights + weight
    return f.vec(total * (1 / weights), own[4])


def merged(projector: Projector, layers: Reader, blurred: Reader, pixel: Vec) -> Vec:
    """A pixel of the layers, with as much of `smoothed` as its blur calls for."""
    place = f.clamp((pixel + 0.5) / STEP - 0.5, 0.0, REDUCED - 1)
    low = f.floor(place)
    a, b, c, d = (blurred(f.min(low + f.vec(x, y), REDUCED - 1)) for y in (0, 1) for x in (0, 1))
    share, (*sharp, depth) = place - low, layers(pixel)
    *soft, spread = f.mix(f.mix(a, b, share.x), f.mix(c, d, share.x), share.y)
    own = f.clamp(abs(projector.blur_at(depth)) / STEP - 0.3)
    return f.mix(Vec(sharp), Vec(soft), f.max(own, f.clamp(2 * spread - 1)))


class _Stage(NamedTuple):
    """A graph, with the planes that it writes."""

    shader: Shader
    name: str
    planes: np.ndarray


class Defocus:
    """Blurs layers of one size on the CPU."""

    def __init__(self, view: View, proj: Projection) -> None:
        projector, step = proj.projector, max(math.floor(proj.height / _ROWS + 0.5), 1)
        self._result = Layers(proj.width, proj.height)
        self._far = np.full_like(self._result.depth, FAR)
        self._made_for: object = None

        def reader(name: str, width: Node) -> Reader:
            return lambda at: lookup_vector(
                name, 5, at.y.as_uint() * width.as_uint() + at.x.as_uint()
            )

        def stage(name: str, graph: Callable[[], Vec], planes: np.ndarray | None = None) -> _Stage:
            def stores() -> Stores:
                return named_parts(name, graph())

            size = 5, -(-proj.height // step), -(-proj.width // step)
            planes = np.empty(size, np.float32) if planes is None else planes
            return _Stage(Shader(view, (Defocus, name, projector), stores), name, planes)

        small, layers = divided(lane(), REDUCED.x), reader("layers", Projector.width)
        self._stages = [
            stage("reduced", lambda: reduced(projector, layers, small)),
            stage("gathered", lambda: gathered(reader("reduced", REDUCED.x), small)),
            stage("smoothed", lambda: smoothed(reader("gathered", REDUCED.x), small)),
            stage(
                "merged",
                lambda: merged(
                    projector,
                    layers,
                    reader("smoothed", REDUCED.x),
                    divided(lane(), Projector.width),
                ),
                self._result.color,
            ),
        ]

    def of(self, layers: Layers, proj: Projection) -> Layers:
        """The projection's uniforms must be loaded. The result's depths stay sharp."""
        result = self._result
        if (wanted := (layers, layers.version, proj)) != self._made_for:
            self._made_for, arrays = None, named_planes("layers", layers.color)
            arrays["layers.4"] = (layers.depth if layers.has_depth else self._far).ravel()
            for shader, name, planes in self._stages:
                arrays |= named_planes(name, planes)
                shader.run(arrays, planes[0].size)
            result.depths[:] = layers.depths
            result.has_depth, result.has_particles = layers.has_depth, layers.has_particles
            self._made_for = wanted
        return result
