"""The graphs that resolve a fragment: its depth, normal and material, and how much of it shows."""

from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, column, constant, lookup, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.raster.lighting.shading import SurfacePoint
from motes.raster.objects import MATERIAL
from motes.raster.projection import Projection, Projector
from motes.raster.scan import coverage
from motes.raster.scan.triangles import triangle_at
from motes.raster.shader import Shader, Stores, cached_shader, divided
from motes.raster.tables import lookup_vector


def resolver(view: View, proj: Projection, are_balls: bool, canvas: UniformBlock) -> Shader:
    """The shader that resolves fragments.

    It looks up the primitives as they were drawn, "material" by their owner, and the layers'
    depths.
    """

    is_pixelated = view.effect.film.pixelated

    def stores() -> Stores:
        shape, mask = column("shape", UINT), column("mask", UINT)
        bits = [((mask >> n) & 1).as_float() for n in range(4)]
        # The middle of the samples that it covers is inside it, which the pixel's may not be.
        inset = Vec(f.dot(Vec(bits), Vec(axis)) for axis in coverage.SAMPLES.T) * (1 / sum(bits))
        place = divided(column("pixel", UINT), Projector.width) + inset
        depth, normal = (ball_at if are_balls else triangle_at)(shape, place, proj.is_perspective)
        material = lookup_vector("material", MATERIAL, lookup("owner", shape))
        found = placed_among_layers(proj.projector, place, depth, normal, sum(bits) * 0.25)
        if is_pixelated:  # The first sample alone counts.
            found["share"] = bits[0] * (found["share"] > sum(bits) * 0.125).as_float()
        found |= named_parts("place", place) | named_parts("facing", normal)
        return found | named_parts("paint", material)

    return cached_shader(
        view, ("resolver", proj.projector, are_balls, is_pixelated), stores, canvas
    )


def ball_at(shape: Node, pixel: Vec, is_perspective: bool) -> tuple[Node, Vec]:
    """The depth of a ball and its normal, at a place inside it."""
    x, y, pixels, depth, radius = (lookup(name, shape) for name in coverage.BALL[-5:])
    u, v = (pixel - f.vec(x, y)) * (1 / pixels)
    bulge = f.sqrt(f.max(1 - u * u - v * v, 0.0))
    sight = f.vec(0.0, 0.0, 1.0)
    if is_perspective:
        aside = f.vec(x, y) - Projector.center
        sight = f.normalize(f.vec(aside, Projector.focal))
    normal = f.vec(u * sight.z, v * sight.z, -(u * sight.x + v * sight.y)) - sight * bulge
    return depth - radius * bulge, f.normalize(normal)


def placed_among_layers(
    projector: Projector, place: Vec, depth: Node, normal: Vec, share: Node | float
) -> dict[str, Node]:
    """A fragment's "level" in the layers, and the "share" of its pixel that they leave to it."""
    if projector.is_canvas:
        return {"level": uniform("canvas.level"), "share": as_node(share)}
    pixel = column("pixel", UINT)
    there, hiding, behind = lookup_vector("depths", 3, pixel)

    def slope(step: Node | int) -> Node:
        """The gentler of the steps on both sides, since one may be a cliff."""
        before = there - lookup("depths.0", pixel - step)
        after = lookup("depths.0", pixel + step) - there
        return f.max(f.min(before, after), 0.0) + f.min(f.max(before, after), 0.0)

    # Where two surfaces cut, the line between them is found from their slopes.
    theirs = f.vec(slope(1), slope(projector.width.as_uint()))
    ray = (
        projector.from_pixel(place, constant(1))
        if projector.is_perspective
        else f.vec(0.0, 0.0, 1.0)
    )
    own = Vec(normal[:2]) / (projector.scale_at(depth) * f.max(-f.dot(normal, ray), 0.3))
    slack = 1e-5 * abs(depth) + 1e-20
    gap = there + f.dot(theirs, f.fract(place) - 0.5) - depth + slack
    ahead = f.clamp(0.5 + gap / (f.length(theirs - own) * share + slack))
    shown = f.mix(f.where(depth < behind, 1 - hiding, 0.0), 1.0, ahead)
    return {"level": depth, "share": share * shown}


def surface_of_fragment(proj: Projection) -> SurfacePoint:
    depth = as_node(0.0) if proj.is_canvas else column("level")
    point = proj.projector.from_pixel(column_vector("place", 2), depth)
    return SurfacePoint(point, column_vector("facing", 3), column_vector("paint", MATERIAL))
