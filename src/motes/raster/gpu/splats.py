"""Splats on the GPU: the CPU makes a record of each, and a quad shades it from that."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from motes.backend.functions.requests import Buffer
from motes.backend.uniforms import UniformBlock
from motes.base.errors import blame
from motes.engine.sharing import shared
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, constant, minimum, select, uniform
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.model.looks import Look
from motes.raster.cutting import cut, rewritten
from motes.raster.gpu.layers import DEPTHS, shadow_map_inputs
from motes.raster.gpu.nodes import (
    CORNER,
    QUAD,
    VERTEX,
    ShaderGraph,
    clip_position,
    filling,
    record_field,
    texel,
    word,
)
from motes.raster.gpu.paint import paint_colors, paint_framebuffer
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.splat_pass import NOT_DRAWN, LookRecords, SplatPass, UploadedPieces
from motes.raster.gpu.stage import IS_HALF, PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.pixel_art import splat_in_frame
from motes.raster.projection import Projector
from motes.raster.splats import PIXEL, Footprint, RenderState, Splat, SplatShader
from motes.raster.tasks import Task
from motes.raster.tiles.records import channels_of, culling, pixel_fade, sort_key
from motes.runtime.plan import GraphPlan
from motes.runtime.tables import new_table

_NUMBER = QUAD + uniform("splats.first", UINT)
"""The place of a quad's splat in the order of drawing."""
_MARGIN, _OUT_OF_SIGHT = 0.01, -1e7
_LARGEST = 1e6
_BRIGHTEST_HALF = 1000.0


class SplatFormat(NamedTuple):
    """All that the splats' graphs depend on, besides the effect."""

    state: RenderState
    channels: int
    is_sorted: bool
    has_depth: bool
    """Whether they fade into the layers."""
    finds_box: bool
    may_be_half: bool
    """Whether they may be blended in float16."""

    @property
    def paint(self) -> Framebuffer:
        return paint_framebuffer(self.channels)


class _CutSplat(NamedTuple):
    """A look's graph in two parts.

    A program writes a record's `fields`, why it is culled, and its sort key. A second, if the
    format finds the box, also writes the splat's sides.
    """

    programs: list[Program]
    fields: dict[str, str]
    shader: ShaderGraph


def splat_pass(
    stage: Stage,
    shaders: Sequence[tuple[int, SplatShader[Look]]],
    splat_format: SplatFormat,
    blocks: Sequence[UniformBlock],
    film: Task,
) -> SplatPass:
    """The task for some blended looks, each of which comes with the number of its emitter."""
    paint, numbers = splat_format.paint, list(range(len(shaders)))
    splats = [_splat_of(stage.view, *each, splat_format) for each in shaders]
    texels = [np.zeros(0, np.uint32) if x.texels is None else x.texels for _, x in shaders]
    if any(shader.texels is not None for _, shader in shaders):
        stage.add_constants({"texels": np.concatenate(texels)})
    own = UniformBlock(["splats.first", *(f"splats.start.{n}" for n in numbers)])
    key = SplatPass, splat_format, tuple(shader.structure for _, shader in shaders)
    plan = partial(_plan, splats, [len(each) for each in texels], splat_format)
    groups = [numbers] if splat_format.is_sorted else [[n] for n in numbers]
    partial_sum = paint._replace(name="partial sum")

    def adding_plan() -> PassPlan:
        colors = [texel(f"{partial_sum.name}:{n}") for n in range(len(paint.formats))]
        return PassPlan([filling(*colors)], paint, "over")

    return SplatPass(
        frame=stage.frame,
        looks=[_records(stage, n, *shaders[n], splats[n], blocks) for n in numbers],
        calls=[stage.call((key, *x), partial(plan, x), own, *blocks) for x in groups if x],
        paint=stage.target(paint),
        records=stage.array("splats"),
        order=stage.array("splats.order") if splat_format.is_sorted else None,
        sorting=Buffer(),
        uniforms=own.values,
        shown=stage.shown,
        is_half=stage.host.values[:1],
        add_partial_sum=stage.call(partial_sum, adding_plan) if splat_format.may_be_half else None,
        partial_sum=stage.target(partial_sum),
        is_boxed=splat_format.finds_box,
        film=film,
    )


def _plan(
    splats: list[_CutSplat], texel_counts: list[int], splat_format: SplatFormat, looks: list[int]
) -> PassPlan:
    """Sorted looks take turns from one quad to the next, so they share a shader.

    A look with no constant texels may make some for each frame, which have an array of their own.
    """

    def variant(look: int, row: Node) -> ShaderGraph:
        first, last = sum(texel_counts[:look]), texel_counts[look] - 1
        fields = {
            name: record_field("splats", look, n, row, dtype)
            for n, (name, dtype) in enumerate(splats[look].fields.items())
        }
        texels = {"texels": lambda index: word("texels", minimum(index, last) + first, UINT)}
        if not texel_counts[look]:
            texels = {"texels": lambda index: word(f"texels.{look}", index, UINT)}
        maps = shadow_map_inputs(splat_format.state.shading)
        return splats[look].shader.bound({**fields, **texels, **maps})

    if not splat_format.is_sorted:
        return PassPlan([variant(looks[0], _NUMBER)], splat_format.paint, "over")
    number = word("splats.order", _NUMBER, UINT)
    starts = [uniform(f"splats.start.{n}", UINT) for n in looks]
    variants = [variant(n, number - starts[n]) for n in looks]
    choice = sum(((number >= x).as_uint() for x in starts[1:]), constant(0, UINT))
    return PassPlan(variants, splat_format.paint, "over", choice=choice if looks[1:] else None)


def _records(
    stage: Stage,
    section: int,
    number: int,
    shader: SplatShader[Look],
    splat: _CutSplat,
    blocks: Sequence[UniformBlock],
) -> LookRecords:
    frame, emitter, names = stage.frame, stage.view.emitters[number], [*splat.programs[-1].stores]
    pieces, table = shader.pieces(frame, emitter), new_table(len(names))
    outlives_particles = pieces is not None and not pieces.needs_particles
    if pieces and pieces.texels:
        array = stage.array(f"texels.{section}")
        pieces = UploadedPieces(frame=frame, emitter=emitter.index, pieces=pieces, array=array)
    tables = [(table, names), *(pieces.named_tables() if pieces else ())]
    plain, *with_sides = (
        frame.launch(GraphPlan(x, shader.tables, False), *blocks, emitter=emitter, tables=tables)
        for x in splat.programs
    )
    return LookRecords(
        emitter=emitter.index,
        pool=emitter.pool,
        pieces=pieces,
        outlives_particles=int(outlives_particles),
        launch=plain,
        with_sides=with_sides[0] if with_sides else None,
        table=table,
        width=len(splat.fields),
        section=stage.pair(f"records.splats.{section}"),
    )


def _splat_of(
    view: View, number: int, shader: SplatShader[Look], splat_format: SplatFormat
) -> _CutSplat:
    def build() -> _CutSplat:
        with blame(shader.look.path):
            p = view.emitters[number].scope()
            splat = splat_in_frame(shader, p, splat_format.state)
            return _cut_splat(splat, shader.is_alive(p), shader, splat_format, number)

    return shared(view.effect, (_CutSplat, shader.look.path, shader.structure, splat_format), build)


def _cut_splat(
    splat: Splat, is_alive: Node, shader: SplatShader[Look], splat_format: SplatFormat, emitter: int
) -> _CutSplat:
    first, last, reason, is_drawn = culling(splat, is_alive, splat_format.state, 0.0)
    position = clip_position(_corner(splat.footprint, is_drawn), Projector.size)
    graph = ShaderGraph(position, _colors(splat, shader, splat_format, emitter))
    # What is not drawn goes far out of sight. Pixels share that centre, so it is sent only once.
    moved = {x: select(is_drawn, x, _OUT_OF_SIGHT) for x in splat.footprint.center}
    nodes = rewritten(graph.nodes(), lambda node, _: moved.get(node))
    nodes, fields = cut(nodes, _is_on_gpu, carries_uniforms=False)
    columns = [*fields.values(), reason]
    if splat_format.is_sorted:
        columns.append(select(is_drawn, sort_key(splat.depth), NOT_DRAWN))
    count, sides = len(columns), f.where(is_drawn, f.vec(first, -last), _LARGEST)
    *columns, is_drawn = rewritten([*columns, *sides, is_drawn], lambda x, _: shader.per_splat(x))
    programs = [
        Program({f"={n}": column for n, column in enumerate(stored)}, is_drawn)
        for stored in (columns[:count], columns)[: 1 + splat_format.finds_box]
    ]
    dtypes = dict(zip(fields, programs[0].outputs().values(), strict=False))
    return _CutSplat(programs, dtypes, graph.with_nodes(nodes))


def _is_on_gpu(node: Node) -> bool:
    """Besides pixels and corners, that is where the lights' tables are."""
    is_light = node.op == "lookup" and node.value.startswith("light.")
    return is_light or node is VERTEX or any(node is part for part in PIXEL)


def _corner(footprint: Footprint, is_drawn: Node) -> Vec:
    """The graph of a corner of the quad round a footprint. It is never NaN for a culled splat."""
    along = footprint.across or f.vec(1.0, 0.0)
    if footprint.motion is not None:
        axis = f.normalize(footprint.major_axis() or along)
        along = f.where(f.dot(axis, axis) > 0.5, axis, along)
    sides = [along, f.vec(-along.y, along.x)]
    reaches = footprint.radii
    if footprint.motion is not None:
        reaches = Vec(footprint.extent_along(side) for side in sides)
    offsets = [side * (reach + _MARGIN) for side, reach in zip(sides, reaches, strict=True)]
    across, down = (
        Vec(select(is_drawn, x, 0.0) if x.varying else f.clamp(x, -_LARGEST, _LARGEST) for x in v)
        for v in offsets
    )
    return footprint.center + across * CORNER.x + down * CORNER.y


def _colors(
    splat: Splat, shader: SplatShader[Look], splat_format: SplatFormat, emitter: int
) -> list[Vec]:
    paint = splat.paint
    if splat_format.has_depth:
        level = emitter if splat_format.state.projector.is_canvas else None
        (begins, sharpness), (depth, cover, behind, _) = pixel_fade(splat, level), texel(DEPTHS)
        front, back = (f.clamp((z - begins) * sharpness) for z in (depth, behind))
        paint = paint.times(f.mix(back, front, cover))
    if splat_format.may_be_half:
        paint = paint._replace(light=f.min(paint.light, f.where(IS_HALF, _BRIGHTEST_HALF, FAR)))
    return paint_colors(splat_format.channels, channels_of(paint, shader, splat_format.channels))
