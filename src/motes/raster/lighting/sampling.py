"""Samples of a look's particles, as lighting needs them: what they emit, and what they block."""

import math
from collections.abc import Callable

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, uniform
from motes.formula.program import Program
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, named_parts
from motes.model.looks import Ball, Look, Model, Sprite, Volume, Water
from motes.raster.appearance import is_additive
from motes.raster.caching import look_key, per_process
from motes.raster.tables import named_planes

_GLOWS, _PUFFS = 1000, 5000
"""So many particles of a look stand for them all."""
_MASK_COVER = {"disc": 1.0, "square": 1.27, "ring": 0.35, "soft": 0.3, "star": 0.2, "flare": 0.1}
"""The share of its disc with which a sprite glows and shades."""
_OTHER_COVER = 0.4
_WATER_COVER = 0.06


def is_glowing(look: Look) -> bool:
    intensity = bound(look.intensity).value
    is_bright = not isinstance(intensity, float) or intensity > 1
    return bound(look.light).value != 0 and (is_bright or _is_luminous(look))


def is_shading(look: Look) -> bool:
    """Whether a look casts soft shadows, through the shadow grid."""
    return (
        not (isinstance(look, Ball | Model) or is_additive(look)) and bound(look.shadow).value != 0
    )


def looks_that(view: View, test: Callable[[Look], bool]) -> list[tuple[EmitterView, Look]]:
    return [(each, look) for each in view.emitters for look in each.emitter.look if test(look)]


def glow_sampler(view: View, emitter: EmitterView, look: Look) -> "LookSampler":
    """A sampler of x, y, z, radius, and red, green and blue times area."""
    return LookSampler(view, emitter, look, _light, _GLOWS)


def puff_sampler(view: View, emitter: EmitterView, look: Look) -> "LookSampler":
    """A sampler of x, y, z, radius, and the area that is blocked."""
    return LookSampler(view, emitter, look, _blocked, _PUFFS)


def _is_luminous(look: Look) -> bool:
    return is_additive(look) or (isinstance(look, Volume) and not look.lit)


def _light(p: Scope, look: Look, area: Node) -> Vec:
    intensity = p(look.intensity)
    own = intensity if _is_luminous(look) else f.max(intensity - 1, 0.0)
    return Vec(to_linear(p(look.color)) * (own * area * p(look.light)))


def _blocked(p: Scope, look: Look, area: Node) -> Vec:
    return f.vec(area * p(look.shadow) * (_WATER_COVER if isinstance(look, Water) else 1.0))


class LookSampler:
    """A random subset of a look's particles, about `maximum`, that stays the same over time."""

    def __init__(
        self,
        view: View,
        emitter: EmitterView,
        look: Look,
        amounts: Callable[[Scope, Look, Node], Vec],
        maximum: int,
    ) -> None:
        def program() -> Program:
            p = look.at_middle(emitter.scope())
            radius, cover = _extent(p, look)
            opacity = f.clamp(p(look.opacity) * p(look.color).alpha)
            area = math.pi * radius * radius * cover * opacity
            rows = f.vec((*p.position, 0.0)[:3], radius, amounts(p, look, area))
            is_picked = p.alive & (p.random("light") < uniform("sample.share"))
            return Program({"sample": is_picked}, is_picked, named_parts("sample", rows))

        self._emitter, self._maximum, self._threads = emitter, maximum, view.threads
        self._uniforms = UniformBlock(["sample.share"])
        key = amounts, look_key(view, emitter, look), _span(look, view.effect.dimensions)
        uniforms = view.uniforms.plus(self._uniforms)
        self._kernel = Kernel(per_process(key, program), uniforms, view.backend)

    def sample(self) -> np.ndarray:
        """A column for each picked particle, whose amounts make up for those left out."""
        emitter, kernel = self._emitter, self._kernel
        share = self._uniforms["sample.share"] = min(
            1.0, self._maximum / max(emitter.live_count(), 1)
        )
        picked = np.empty(emitter.count, bool)
        table = np.empty((len(kernel.program.sparse), emitter.count), np.float32)
        kernel.bind(emitter.columns | named_planes("sample", table) | {"sample": picked})
        kernel.run(0, emitter.count, self._threads)
        table = table.take(np.flatnonzero(picked), axis=1).astype(float)
        table[4:] = np.maximum(table[4:], 0) / share
        return table[:, np.isfinite(table).all(axis=0) & (table[3] > 0) & table[4:].any(axis=0)]


def _span(look: Look, dimensions: int) -> float:
    """About how wide a particle is whose size is 1."""
    if not isinstance(look, Model):
        return 1.0
    return float(np.nan_to_num(np.diff(look.shape.extent(dimensions), axis=0), posinf=0).mean())


def _extent(p: Scope, look: Look) -> tuple[Node, Node | float]:
    """The radius of a disc that stands for a particle, and the share of it that is covered."""
    size = p(look.size)
    diameter = f.sqrt(size[0] * size[1]) if isinstance(size, tuple) else size
    radius = 0.5 * diameter * _span(look, p.dimensions)
    if isinstance(look, Volume):
        chord = radius * (4 / 3 - p(look.softness))
        return radius, 1 - f.exp(-p(look.density) * chord)
    if isinstance(look, Sprite):
        mask = look.mask or (None if look.texture else "soft")
        return radius, _MASK_COVER.get(mask if isinstance(mask, str) else "", _OTHER_COVER)
    return radius, 1.0
