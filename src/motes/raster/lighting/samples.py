"""What the particles of each look give to the light: a glow, and a cross-section that shades."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from motes.backend.kernel import Kernel
from motes.engine.view import Crowd, View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import uniform
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import named_parts
from motes.model.looks import Ball, Look, Model, Sprite, Volume, Water
from motes.raster.shader import flat

Source = tuple[Crowd, Look]

_MASK_COVER = {"disc": 1.0, "square": 1.27, "ring": 0.35, "soft": 0.3, "star": 0.2, "flare": 0.1}
_OTHER_COVER = 0.4
_WATER_COVER = 0.06


def is_glowing(look: Look) -> bool:
    intensity = look.intensity.value
    is_bright = not isinstance(intensity, float) or intensity > 1
    return look.light.value != 0 and (is_bright or _is_luminous(look))


def is_shading(look: Look) -> bool:
    is_sheer = not isinstance(look, Ball | Model) and getattr(look, "blend", "alpha") == "alpha"
    return is_sheer and look.shadow.value != 0


def sources(view: View, test: Callable[[Look], bool]) -> list[Source]:
    return [(crowd, look) for crowd in view.crowds for look in crowd.emitter.look if test(look)]


def glows(view: View, source: Source, most: int) -> np.ndarray:
    """Rows of x, y, z, radius, and red, green and blue times area."""

    def light(p: Scope, look: Look, area: Any) -> Any:
        intensity = p(look.intensity)
        own = intensity if _is_luminous(look) else f.max(intensity - 1, 0.0)
        return f.vec(*to_linear(p(look.color))) * (own * area * p(look.light))

    return _sampled(view, source, light, most)


def puffs(view: View, source: Source, most: int) -> np.ndarray:
    """Rows of x, y, z, radius, and the area that is blocked."""

    def blocked(p: Scope, look: Look, area: Any) -> Any:
        return f.vec(area * p(look.shadow) * (_WATER_COVER if isinstance(look, Water) else 1.0))

    return _sampled(view, source, blocked, most)


def _is_luminous(look: Look) -> bool:
    return getattr(look, "blend", "") == "add" or (isinstance(look, Volume) and not look.lit)


def _sampled(
    view: View, source: Source, amounts: Callable[[Scope, Look, Any], Any], most: int
) -> np.ndarray:
    """About `most` particles stand for all. The same ones are picked from frame to frame."""
    crowd, look = source
    if (key := (amounts.__name__, look.path)) not in view.cache:
        p = look.at_middle(crowd.scope())
        radius, cover = _extent(p, look)
        area = math.pi * radius * radius * cover * f.clamp(p(look.opacity) * p(look.color).alpha)
        rows = f.vec((*p.position, 0.0)[:3], radius, amounts(p, look, area))
        is_picked = p.alive & (p.random("light") < uniform("sample.share"))
        program = Program({"sample": is_picked}, is_picked, named_parts("sample", rows))
        view.cache[key] = Kernel(program, view.uniforms, view.backend), len(rows)
    kernel, size = view.cache[key]
    share = view.uniforms["sample.share"].value = min(1.0, most / max(crowd.live_count(), 1))
    picked, table = np.empty(crowd.count, bool), np.empty((size, crowd.count), np.float32)
    kernel.bind(crowd.columns | flat("sample", table) | {"sample": picked})
    kernel.run(0, crowd.count, view.threads)
    table = table.take(np.flatnonzero(picked), axis=1).astype(float)
    table[4:] = np.maximum(table[4:], 0) / share
    return table[:, np.isfinite(table).all(axis=0) & (table[3] > 0) & table[4:].any(axis=0)]


def _extent(p: Scope, look: Look) -> tuple[Any, Any]:
    """The radius of a disc that stands for a particle, and the share of it that is covered."""
    size = p(look.size)
    radius = 0.5 * (f.sqrt(size[0] * size[1]) if isinstance(size, tuple) else size)
    if isinstance(look, Model):
        sides = np.diff(look.shape.extent(p.dimensions), axis=0)
        return radius * float(np.nan_to_num(sides, posinf=0).mean()), 1.0
    if isinstance(look, Volume):
        chord = radius * (4 / 3 - p(look.softness))
        return radius, 1 - f.exp(-p(look.density) * chord)
    if isinstance(look, Sprite):
        mask = look.mask or (None if look.texture else "soft")
        return radius, _MASK_COVER.get(mask, _OTHER_COVER) if isinstance(
            mask, str
        ) else _OTHER_COVER
    return radius, 1.0
