"""Samples of a look's particles, as lighting needs them: what they emit, and what they block."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Buffer, Resumable, allocate
from motes.backend.uniforms import UniformBlock
from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, uniform
from motes.formula.program import Program
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, named_parts
from motes.model.looks import Ball, Look, Model, Pyro, Sprite, Volume, Water
from motes.raster.appearance import drawn_looks, is_additive, opacity_of
from motes.raster.caching import look_key, per_process
from motes.raster.tasks import FrameState, ParticleRows, Task, perform, rows_program
from motes.runtime.spawning import mark_rows
from motes.runtime.tables import Table

Looks = list[tuple[EmitterView, Look]]

_GLOWS, _PUFFS = 1000, 5000
"""So many particles of a look stand for them all."""
_MASK_COVER = {"disc": 1.0, "square": 1.27, "ring": 0.35, "soft": 0.3, "star": 0.2, "flare": 0.1}
"""The share of its disc with which a sprite glows and shades."""
_OTHER_COVER = 0.4
_WATER_COVER = 0.06
_LARGEST = 3e38


def is_glowing(look: Look) -> bool:
    intensity = bound(look.intensity).value
    is_bright = not isinstance(intensity, float) or intensity > 1
    return bound(look.light).value != 0 and (is_bright or _is_luminous(look))


def is_shading(look: Look) -> bool:
    """Whether a look casts soft shadows, through the shadow grid."""
    return (
        not (isinstance(look, Ball | Model) or is_additive(look)) and bound(look.shadow).value != 0
    )


def looks_that(view: View, test: Callable[[Look], bool]) -> Looks:
    return [(emitter, look) for emitter, look in drawn_looks(view) if test(look)]


def glow_samples(frame: FrameState, looks: Looks, spare: int) -> "LookSamples":
    """Rows of x, y, z, radius, red, green and blue times area, and so many numbers to spare."""
    return LookSamples(frame, looks, is_glow=True, width=7 + spare)


def puff_samples(frame: FrameState, looks: Looks) -> "LookSamples":
    """Rows of x, y, z, radius, and the area that is blocked."""
    return LookSamples(frame, looks, is_glow=False, width=5)


def _is_luminous(look: Look) -> bool:
    if isinstance(look, Pyro):
        return bound(look.glow).value != 0
    return is_additive(look) or (isinstance(look, Volume) and not look.lit)


def _light(p: Scope, look: Look, area: Node) -> Vec:
    intensity = p(look.intensity)
    own = intensity if _is_luminous(look) else f.max(intensity - 1, 0.0)
    return Vec(to_linear(p(look.color)) * (own * area * p(look.light)))


def _blocked(p: Scope, look: Look, area: Node) -> Vec:
    return f.vec(area * p(look.shadow) * (_WATER_COVER if isinstance(look, Water) else 1.0))


@struct
class LightSampler(Task):
    """Fills a table with balls that stand for a look. Its last column is spare."""

    table: Table
    count: int = 0


@struct
class LookSampler(LightSampler):
    """A random subset of a look's particles, about `maximum`, that stays the same over time.

    Their amounts make up for those that are left out.
    """

    rows: ParticleRows
    share: Annotated[np.ndarray, np.float64, (1,)]
    maximum: int

    def __init__(
        self,
        frame: FrameState,
        emitter: EmitterView,
        look: Look,
        amounts: Callable[[Scope, Look, Node], Vec],
        maximum: int,
    ) -> None:
        def program() -> Program:
            p, share = look.at_middle(emitter.scope()), uniform("sample.share")
            radius, cover = _extent(p, look)
            opacity = opacity_of(p, look)
            given = amounts(p, look, math.pi * radius * radius * cover * opacity)
            row = f.vec((*p.position, 0.0)[:3], radius, f.max(0.0, given) * (1 / share))
            is_sound = (sum(f.abs(row)) < _LARGEST) & (radius > 0) & (sum(row[4:]) > 0)
            is_picked = p.alive & (p.random("light") < share)
            return rows_program(is_picked, named_parts("sample", f.where(is_sound, row, 0.0)))

        view, block = frame.view, UniformBlock(["sample.share"])
        key = amounts, look_key(view, emitter, look), _span(look, view.effect.dimensions)
        rows = ParticleRows(frame, emitter, per_process(key, program), block, keeps_few=True)
        super().__init__(frame=frame, table=rows.table)
        self.rows, self.share, self.maximum = rows, block.values, maximum

    @lightly_optimized
    def run(self) -> Resumable[None]:
        world = self.frame.world
        living = yield from mark_rows(world, self.rows.pool, world.mark_living)
        self.share[0] = min(1.0, self.maximum / max(living, 1))
        yield from perform(self.rows)
        self.count = self.rows.count


@struct
class LookSamples(Struct):
    """The samples of several looks, as one array."""

    samplers: Sequence[LightSampler]
    width: int
    rows: Buffer

    def __init__(self, frame: FrameState, looks: Looks, is_glow: bool, width: int) -> None:
        amounts, maximum = (_light, _GLOWS) if is_glow else (_blocked, _PUFFS)
        samplers: list[LightSampler] = []
        for emitter, look in looks:
            if isinstance(look, Pyro):
                from motes.raster.lighting.medium_samples import MediumSampler

                samplers.append(MediumSampler(frame, emitter, look, is_glow))
            else:
                samplers.append(LookSampler(frame, emitter, look, amounts, maximum))
        super().__init__(samplers=samplers, width=width, rows=Buffer())

    def taken(self) -> Resumable[np.ndarray]:
        """A kernel function. It gives a row of float64 for each particle that counts."""
        room = count = 0
        for sampler in self.samplers:
            yield from perform(sampler)
            room += sampler.count
        memory = yield from allocate(self.rows, np.float64, room * self.width)
        rows = memory.reshape(room, self.width)
        for sampler in self.samplers:
            columns = sampler.table.floats
            for n in range(sampler.count):
                for column in range(len(columns) - 1):
                    rows[count, column] = columns[column, n]
                count += columns[3, n] > 0
        return rows[:count]


def _span(look: Look, dimensions: int) -> float:
    """About how wide a particle is whose size is 1."""
    if not isinstance(look, Model):
        return 1.0
    return float(np.nan_to_num(np.diff(look.shape.extent(dimensions), axis=0), posinf=0).mean())


def _extent(p: Scope, look: Look) -> tuple[Node, Node | float]:
    """The radius of a disc that stands for a particle, and the share of it that is covered."""
    radius = 0.5 * scaled_diameter(p, look) * _span(look, p.dimensions)
    if isinstance(look, Volume):
        chord = radius * (4 / 3 - p(look.softness))
        return radius, 1 - f.exp(-p(look.density) * chord)
    if isinstance(look, Sprite):
        mask = look.mask or (None if look.texture else "soft")
        return radius, _MASK_COVER.get(mask if isinstance(mask, str) else "", _OTHER_COVER)
    return radius, 1.0
