"""Volumes: spheres of medium, integrated along the view ray."""

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Volume
from motes.raster.lens import Projection
from motes.raster.looks.puff_light import PuffLight
from motes.raster.looks.sprite import MIN_SOFT_RADIUS
from motes.raster.looks.waves import billows, draws_of, relief
from motes.raster.marks import PIXEL, Mark, Marker, Outline, Paint, Setting, strength_of

_SMOOTH_RADIUS, _SMOOTH_RIM = 34, 0.9
"""Above this radius in pixels, and this softness and roughness together, no rim is sharp."""
_MIN_CLEARANCE = 0.04
"""Keeps the outline finite as the eye enters the sphere."""


class VolumeMarker(Marker[Volume]):
    """At the share r of its radius, the density is `density * (1 - softness * r**2) ** 2`."""

    draws = Volume

    def mark(self, p: Scope, setting: Setting) -> Mark:
        look, projection = self.look, setting.projection
        seen, size = projection.to_view(p.position), f.max(0.0, p(look.size))
        radius, softness = 0.5 * size, f.clamp(p(look.softness))
        outline, slant = _outline(seen, radius, projection)
        radii = f.max(MIN_SOFT_RADIUS, outline.radii)
        gain = outline.radii.x * outline.radii.y / (radii.x * radii.y)
        outline = outline._replace(radii=radii, motion=setting.motion_of(seen, p.velocity))
        paint = setting.paint_of(look, p).times(gain)
        thickness = size * f.max(0.0, p(look.density))
        draw = draws_of(p, look.stream)
        puff_light = PuffLight(setting, seen, radius) if look.lit else None

        roughness, is_rough = f.clamp(p(look.roughness)), look.roughness.value != 0

        def shade(place: Vec) -> Paint:
            square = 1 - f.clamp((1 - f.dot(place, place)) * slant)
            mean = _mean_density(square, softness)
            if is_rough:
                large, middle, small = billows(place, draw, p.progress)
                lumps = (large + middle * 0.6 + small * 0.3) * (0.5 + square)
                mean *= f.max(1 + (lumps - square) * roughness, 0.0) ** 2
            shaded = paint.times(1 - f.exp(-thickness * f.sqrt(1 - square) * mean))
            if not puff_light:
                return shaded
            light = puff_light.at(outline.to_screen(place))
            if is_rough:
                toward = outline.own(puff_light.toward, f.vec(1, 1))
                light *= f.mix(1.0, relief(place, toward, draw, p.progress), roughness)
            return Paint(shaded.light * light, shaded.alpha)

        is_smooth = (radii.y > _SMOOTH_RADIUS) & (softness + roughness > _SMOOTH_RIM)
        strength = strength_of(paint, False) * thickness
        return Mark(
            outline, outline.exposed(shade), seen.z, size, strength, (-radius, radius), is_smooth
        )


def _mean_density(square: Node, softness: Node) -> Node:
    """As a share of the centre's, along a chord at this square of a distance from it."""
    nearest, fall = 1 - softness * square, softness * (1 - square)
    return nearest * (nearest - fall * (2 / 3)) + fall * fall * 0.2


def _outline(seen: Vec, radius: Node, projection: Projection) -> tuple[Outline, Node | float]:
    """In perspective a sphere is an ellipse, whose long axis points away from the middle.

    Also gives what the square of the pixel's chord must be multiplied by, for its ray's slant.
    """
    if not projection.is_perspective:
        return Outline(
            projection.to_pixel(seen), f.vec(radius, radius) * projection.focal, True
        ), 1.0
    aside, ray = f.vec(seen.x, seen.y), (PIXEL - projection.center) * (1 / projection.focal)
    clearance = f.max(seen.z * seen.z - radius * radius, _MIN_CLEARANCE * radius * radius)
    center = projection.center + aside * (projection.focal * seen.z / clearance)
    short = projection.focal * radius / f.sqrt(clearance)
    widening = 1 + f.dot(aside, aside) / clearance
    outward = f.normalize(aside + f.vec(1e-6 * radius, 0.0))
    slant = widening / (1 + f.dot(ray, ray))
    return Outline(center, f.vec(short * f.sqrt(widening), short), True, outward), slant
