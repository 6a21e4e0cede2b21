"""Spray: the specks and mist round each foaming drop of a `Water` look."""

from motes.backend.blocks import struct
from motes.backend.functions.requests import Resumable
from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.graph import Node, lane, lookup
from motes.formula.hashing import fraction, hash32, salt
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Water
from motes.raster.appearance import opacity_of
from motes.raster.cutting import at_row
from motes.raster.looks.drops import foam_of, neighbourhood_of, surroundings
from motes.raster.splats import (
    PIXEL,
    Footprint,
    Paint,
    RenderState,
    Splat,
    SplatPieces,
    SplatShader,
)
from motes.raster.tasks import FrameState, ParticleRows, perform, rows_program
from motes.runtime.linker import NamedTable

_SPECKS = 8
"""For each drop. The first is a breath of mist."""
_MIN_FOAM = 0.25
_SHED_A_SECOND = 2.5
_SPECK_SIZES, _MIST_SIZE, _SCATTER = (0.045, 0.16), 2.6, 1.5
"""In diameters of the drop."""
_MIST_OPACITY, _PACKED = 0.1, 15.0
_STREAK_SECONDS = 0.006
_SMALLEST = 0.9
"""In pixels. A smaller speck is drawn with this radius and fainter, so that it does not flicker."""


class SprayShader(SplatShader[Water]):
    """The splat shader of a `Water` look's spray. Its surface is drawn with the solids."""

    draws = Water

    def __init__(self, look: Water) -> None:
        super().__init__(look)
        self.is_lit = True

    def pieces(self, frame: FrameState, emitter: EmitterView) -> "FoamingDrops":
        return FoamingDrops(frame, emitter, self.look)

    def is_alive(self, p: Scope) -> Node:
        return _of_drop("foam") > 0

    def splat(self, p: Scope, state: RenderState) -> Splat:
        look, projector, number = self.look, state.projector, lane() & (_SPECKS - 1)
        assert p.key is not None and state.shading is not None
        opacity = opacity_of(p, look)
        own = (
            p.key,
            p.age,
            scaled_diameter(p, look),
            opacity,
            *p(look.color),
            *p.position,
            *p.velocity,
        )
        key, age, size, opacity, *rest = at_row(own, _of_drop("row").as_uint())
        position, velocity = Vec(rest[3 : 3 + p.dimensions]), Vec(rest[3 + p.dimensions :])

        # Each speck leaves its drop and fades, and then another takes its place.
        seed = hash32(key + number * salt("spray"))
        clock = age * _SHED_A_SECOND + fraction(seed)
        progress, seed = f.fract(clock), hash32(seed + f.floor(clock).as_uint())
        draws = [fraction(hash32(seed + n)) for n in range(1, 5)]
        is_mist = number < 1
        way = (Vec(draws[: p.dimensions]) * 2 - 1) * (size * _SCATTER * (0.35 + 0.65 * progress))
        in_view = projector.to_view(position + way)
        width = size * f.where(is_mist, _MIST_SIZE, f.mix(*_SPECK_SIZES, draws[3] ** 4))
        true_radius = 0.5 * width * projector.scale_at(in_view.z)
        radius = f.max(true_radius, _SMALLEST)
        motion = projector.pixel_velocity(in_view, projector.direction_to_view(velocity))
        length = radius + 0.5 * _STREAK_SECONDS * f.length(motion)
        footprint = Footprint(
            projector.to_pixel(in_view),
            f.vec(length, radius),
            True,
            f.normalize(motion + f.vec(1e-3, 0.0)),
        )

        amount = _of_drop("foam") * opacity * f.min(6 * progress, 1.0) * (1 - progress)
        faintness = (true_radius / radius) ** 2 * f.sqrt(radius / length)
        alpha = f.min(amount * faintness * f.where(is_mist, _of_drop("mist"), 2.5), 1.0)
        white = f.mix(state.light_of(f.clamp(Vec(rest[:3]))), 1.0, 0.85)
        place = footprint.to_local(PIXEL - footprint.center, 1 / footprint.radii)
        cover = f.max(1 - f.dot(place, place), 0.0)
        paint = Paint(white * state.shading.on_smoke(in_view) * alpha, alpha)
        return Splat(
            footprint, paint.times(cover * f.where(is_mist, cover, 1.0)), in_view.z, width, alpha
        )


def _of_drop(name: str) -> Node:
    return lookup(f"spray.{name}", lane() >> _SPECKS.bit_length() - 1)


@struct
class FoamingDrops(SplatPieces):
    """Lists the drops that shed spray. The solids, drawn first, have found their neighbours."""

    drops: ParticleRows

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Water) -> None:
        p, near = emitter.scope(), neighbourhood_of(frame.view, emitter, look)
        foam = (foam_of(p, emitter, look) - _MIN_FOAM) * (1 / (1 - _MIN_FOAM))
        # Round a lone drop, mist would be a halo. Drops that overlap must not pile it up.
        crowd = surroundings().crowd
        mist = _MIST_OPACITY * f.smoothstep(1.0, 5.0, crowd) * f.min(_PACKED / (crowd + 1), 1.0)
        program = rows_program(p.alive & (foam > 0), {"row": lane(), "foam": foam, "mist": mist})
        super().__init__(frame=frame, emitter=emitter.index)
        self.drops = ParticleRows(
            frame, emitter, program, reads=[near.named_table()], keeps_few=True
        )

    def named_tables(self) -> list[NamedTable]:
        return [(self.drops.table, ["spray.row", "spray.foam", "spray.mist", "spray.spare"])]

    def run(self) -> Resumable[None]:
        yield from perform(self.drops)
        self.count = _SPECKS * self.drops.count
