"""The passes that draw objects, balls and models, and lay them over the layers.

They are drawn at twice the width and height. WebGL2 cannot read the depths of multisamples, and
splats need those to pass behind an edge smoothly.
"""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.vectors import Vec, as_vec
from motes.model.shapes import Shape
from motes.raster.gpu.layers import (
    COLOR,
    DEPTHS,
    NEXT_LAYERS,
    depths_under,
    layer_inputs,
    shadow_map_inputs,
)
from motes.raster.gpu.meshes import INSTANCE, INSTANCES, instance_fields, mesh_vertex
from motes.raster.gpu.nodes import (
    CORNER,
    IS_FRONT,
    ShaderGraph,
    clip_position,
    filling,
    record_tables,
    smooth,
    texel,
)
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan
from motes.raster.layers import FAR
from motes.raster.lighting.shading import Shading, SurfacePoint
from motes.raster.object_table import POSE_FIELDS
from motes.raster.objects import MATERIAL, OPACITY, FacePoint, PosedObject, material_at
from motes.raster.projection import Projector
from motes.raster.scan.coverage import BALL
from motes.raster.solids.resolving import ball_at, placed_among_layers
from motes.raster.splats import PIXEL

SAMPLES = Framebuffer("samples", ("rgba16f", "rgba16f", "blended"), has_depth=True)
"""Light, the alpha of what is translucent, and the level of the last of that to be drawn."""
BALL_FIELDS = BALL[-5:]
"""A ball's record is these and then its material."""

_PLACE = PIXEL * 0.5
_RANGE = 200 * (f.length(Projector.aim - Projector.eye) + Projector.seen_height)
"""How deep the depth buffer is, without perspective."""
_BRIGHTEST = 6e4


class Layering(Enum):
    """How surfaces hide each other among the samples."""

    OPAQUE = auto()
    BLENDED = auto()
    """Each goes over what was drawn before."""
    ALONE = auto()
    """One translucent object has the samples to itself, and only its nearest faces show."""


def faces_plan(
    view: View,
    shading: Shading,
    mesh: str,
    layering: Layering,
    pattern: PosedObject | None = None,
    outward: int = 0,
    behind: Callable[[Vec], Vec] | None = None,
) -> PassPlan:
    """The pass that draws a mesh, from records of a pose to view space and a material.

    An object's `pattern` takes the material's place. With an `outward` from `outward_of`, back
    faces are left out. With the background `behind` a pixel, the faces are a holdout.
    """
    vertex, projector = mesh_vertex(mesh), shading.projector
    point, side = vertex.point, f.where(IS_FRONT, -1.0, 1.0)
    material = instance_fields(vertex.owner, POSE_FIELDS, MATERIAL)
    if pattern is not None:
        own_normal = f.normalize(smooth(vertex.own_normal)) * (side * _handedness(vertex.owner))
        place, on_face = smooth(vertex.own), FacePoint(vertex.face, smooth(vertex.shares))
        material = material_at(view, pattern.description, pattern.shape, place, own_normal, on_face)
    if projector.is_perspective:
        aside = (Vec(point[:2]) * projector.focal + projector.center * point.z) * (
            2 / Projector.size
        )
        position = f.vec(aside - point.z, point.z - 2 * projector.near, point.z)
    else:
        position = clip_position(
            projector.to_pixel(point), Projector.size, _buffered(projector, point.z)
        )
    depth, normal = smooth(f.vec(point.z)).x, f.normalize(smooth(vertex.normal)) * side
    plan = _lit(shading, position, depth, normal, material, layering, behind)
    (graph,) = plan.variants
    if outward and graph.discards is not None:
        is_back = side * _handedness(vertex.owner) * outward < 0
        graph = graph._replace(discards=graph.discards | is_back)
    return plan._replace(variants=[graph], draws_quads=False)


def outward_of(shape: Shape) -> int:
    """1 if a closed surface winds anticlockwise from outside, -1 if not, and 0 for an open one."""
    surface = shape.surface()
    return int(np.sign(np.linalg.det(surface.corners).sum())) if surface.is_closed else 0


def balls_plan(shading: Shading, layering: Layering) -> PassPlan:
    projector = shading.projector
    x, y, pixels = instance_fields(INSTANCE, 0, 3)
    position = clip_position(CORNER * pixels + (x, y), Projector.size)
    depth, normal = ball_at(INSTANCE, _PLACE, projector.is_perspective)
    material = instance_fields(INSTANCE, len(BALL_FIELDS), MATERIAL)
    plan = _lit(shading, position, depth, normal, material, layering)
    (graph,), offset = plan.variants, _PLACE - (x, y)
    assert graph.discards is not None
    discards = (f.dot(offset, offset) > pixels * pixels) | (depth < Projector.near) | graph.discards
    graph = graph._replace(depth=_buffered(projector, depth), discards=discards)
    return plan._replace(variants=[graph.bound(record_tables(INSTANCES, BALL_FIELDS))])


def resolving_plan(projector: Projector, has_opaque: bool, is_pixelated: bool) -> PassPlan:
    """Lays the mean of each pixel's four samples over the layers, or in pixel art the first."""
    places = [f.floor(PIXEL) * 2 + (x, y) for y in (0, 1) for x in (0, 1)]
    places = places[:1] * 4 if is_pixelated else places
    light, clear = (
        as_vec(sum(texel(f"samples:{n}", place, True) for place in places)) * 0.25 for n in (0, 1)
    )
    depths = texel(DEPTHS)
    if has_opaque:
        stored = [texel("samples:depth", place, True).x for place in places]
        cover = as_node(sum((each < 1).as_float() for each in stored)) * 0.25
        depths = depths_under(depths, _unbuffered(projector, f.min(*stored)), cover)
    levels = [texel("samples:2", place, True) for place in places]
    level = f.min(*(f.where(each[3] > 0, each.x, FAR) for each in levels))
    depths = depths_under(depths, level, clear[3])
    hidden = light[3] if has_opaque else clear[3]  # A holdout hides more than its alpha says.
    return PassPlan([filling(light + texel(COLOR) * (1 - hidden), depths)], NEXT_LAYERS)


def _lit(
    shading: Shading,
    position: Vec,
    depth: Node,
    normal: Vec,
    material: Vec,
    layering: Layering,
    behind: Callable[[Vec], Vec] | None = None,
) -> PassPlan:
    projector = shading.projector
    found = placed_among_layers(projector, _PLACE, depth, normal, 0.5)
    point = projector.from_pixel(_PLACE, as_node(0.0) if projector.is_canvas else depth)
    share = found["share"] * 2
    surface = SurfacePoint(point, normal, material)
    light = shading.caught(surface) if behind else shading.on_surface(surface)
    cover = (material[OPACITY] if behind else light[3]) * share
    light += behind(_PLACE) * (material[OPACITY] - light[3]) if behind else 0.0
    light = f.min(light, _BRIGHTEST) * share
    clear = [f.vec(0.0, 0.0, 0.0, cover), f.vec(found["level"], 0.0, 0.0, 1.0)]
    clear = [part * float(layering is not Layering.OPAQUE) for part in clear]
    graph = ShaderGraph(position, [light, *clear], discards=cover <= 0)
    graph = graph.bound({**layer_inputs(_PLACE), **shadow_map_inputs(shading)})
    if layering is not Layering.BLENDED:
        return PassPlan([graph], SAMPLES, "replace", "write")
    return PassPlan([graph], SAMPLES, "over", "off" if projector.is_canvas else "read")


def _handedness(owner: Node) -> Node:
    pose = instance_fields(owner, 0, POSE_FIELDS)
    x, y, z = (Vec(pose[n::4]) for n in range(3))
    return f.where(f.dot(f.cross(x, y), z) < 0, -1.0, 1.0)


def _buffered(projector: Projector, depth: Node) -> Node | float:
    """A depth as the depth buffer holds it."""
    if projector.is_canvas:
        return 0.5
    return (
        1 - Projector.near / depth
        if projector.is_perspective
        else (depth - Projector.near) / _RANGE
    )


def _unbuffered(projector: Projector, stored: Node) -> Node:
    if projector.is_perspective:
        return Projector.near / f.max(1 - stored, 1 / FAR)
    return stored * _RANGE + Projector.near
