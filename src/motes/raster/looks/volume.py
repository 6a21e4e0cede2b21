"""Volumes: spheres of medium, integrated along the view ray."""

from motes.compiler.scales import scaled_diameter
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec
from motes.model.looks import Volume
from motes.raster.looks.placement import MIN_SOFT_RADIUS
from motes.raster.looks.puff_light import PuffLight
from motes.raster.looks.waves import billows, randoms_of, relief
from motes.raster.projection import Projector
from motes.raster.splats import (
    PIXEL,
    Footprint,
    Paint,
    RenderState,
    Splat,
    SplatShader,
    strength_of,
)

_SMOOTH_RADIUS, _SMOOTH_RIM = 34, 0.9
"""Above this radius in pixels, and this softness and roughness together, no rim is sharp."""
_MIN_CLEARANCE = 0.04
"""Keeps the outline finite as the eye enters the sphere."""


class VolumeShader(SplatShader[Volume]):
    """The splat shader of a `Volume`: a sphere of medium, under the Beer-Lambert law.

    At the share r of its radius, the density is `density * (1 - softness * r**2) ** 2`.
    """

    draws = Volume

    def splat(self, p: Scope, state: RenderState) -> Splat:
        look, projector = self.look, state.projector
        in_view, size = projector.to_view(p.position), f.max(0.0, scaled_diameter(p, look))
        radius, softness = 0.5 * size, f.clamp(p(look.softness))
        footprint, slant = _footprint(in_view, radius, projector)
        radii = f.max(MIN_SOFT_RADIUS, footprint.radii)
        if (blur := state.blur_at(in_view.z)) is not None:
            radii = f.sqrt(radii * radii + 2 * blur * blur)
        gain = footprint.radii.x * footprint.radii.y / (radii.x * radii.y)
        footprint = footprint._replace(radii=radii, motion=state.motion_of(in_view, p.velocity))
        paint = state.paint_of(look, p).times(gain)
        thickness = size * f.max(0.0, p(look.density))
        random = randoms_of(p, look.stream)
        puff_light = PuffLight(state, in_view, radius) if look.lit else None

        roughness, is_rough = f.clamp(p(look.roughness)), bound(look.roughness).value != 0

        def shade(place: Vec) -> Paint:
            square = 1 - f.clamp((1 - f.dot(place, place)) * slant)
            mean = _mean_density(square, softness)
            if is_rough:
                large, middle, small = billows(place, random, p.progress)
                lumps = (large + middle * 0.6 + small * 0.3) * (0.5 + square)
                mean *= f.max(1 + (lumps - square) * roughness, 0.0) ** 2
            shaded = paint.times(1 - f.exp(-thickness * f.sqrt(1 - square) * mean))
            if not puff_light:
                return shaded
            light = puff_light.at(footprint.to_screen(place))
            if is_rough:
                toward = footprint.to_local(puff_light.toward, f.vec(1, 1))
                light *= f.mix(1.0, relief(place, toward, random, p.progress), roughness)
            return Paint(shaded.light * light, shaded.alpha)

        is_smooth = (radii.y > _SMOOTH_RADIUS) & (softness + roughness > _SMOOTH_RIM)
        strength = strength_of(paint, False) * thickness
        return Splat(
            footprint,
            footprint.motion_blurred(shade),
            in_view.z,
            size,
            strength,
            (-radius, radius),
            is_smooth,
        )


def _mean_density(square: Node, softness: Node) -> Node:
    """The mean density along a chord, over the centre's. `square` is its distance squared."""
    nearest, fall = 1 - softness * square, softness * (1 - square)
    return nearest * (nearest - fall * (2 / 3)) + fall * fall * 0.2


def _footprint(in_view: Vec, radius: Node, projector: Projector) -> tuple[Footprint, Node | float]:
    """The footprint of a sphere: in perspective, an ellipse that points away from the middle.

    Also gives what the square of the pixel's chord must be multiplied by, for its ray's slant.
    """
    if not projector.is_perspective:
        return Footprint(
            projector.to_pixel(in_view), f.vec(radius, radius) * projector.focal, True
        ), 1.0
    aside, ray = f.vec(in_view.x, in_view.y), (PIXEL - projector.center) * (1 / projector.focal)
    clearance = f.max(in_view.z * in_view.z - radius * radius, _MIN_CLEARANCE * radius * radius)
    center = projector.center + aside * (projector.focal * in_view.z / clearance)
    short = projector.focal * radius / f.sqrt(clearance)
    widening = 1 + f.dot(aside, aside) / clearance
    outward = f.normalize(aside + f.vec(1e-6 * radius, 0.0))
    slant = widening / (1 + f.dot(ray, ray))
    return Footprint(center, f.vec(short * f.sqrt(widening), short), True, outward), slant
