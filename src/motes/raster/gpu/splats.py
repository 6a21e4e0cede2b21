"""Splats on the GPU: the CPU makes a record of each, and a quad shades it from that."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock
from motes.base.errors import blame
from motes.base.memory import aligned
from motes.engine.sharing import shared
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, constant, minimum, select, uniform
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.model.looks import Look
from motes.raster.cutting import cut, rewritten
from motes.raster.gpu.device import Box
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
from motes.raster.gpu.passes import MAX_QUADS, Framebuffer
from motes.raster.gpu.stage import DrawCall, PassPlan, Stage
from motes.raster.projection import Projector, projection_uniforms
from motes.raster.splats import PIXEL, Footprint, RenderState, Splat, SplatShader
from motes.raster.tables import Arrays
from motes.raster.tiles.layout import ALPHA, COVERING
from motes.raster.tiles.records import culling, depth_fade, sort_key

_FRAME = f.vec(Projector.width, Projector.height)
_NUMBER = QUAD + uniform("splats.first", UINT)
"""The place of a quad's splat in the order of drawing."""
_MARGIN, _OUT_OF_SIGHT = 0.01, -1e7
_LARGEST = 1e6
_MAX_BOXED = 10_000
"""More splats than this are taken to cover the frame."""
_BRIGHTEST_HALF = 1000.0
_SPLATS_PER_PARTIAL_SUM, _MAX_PARTIAL_SUMS = 500, 16


class SplatFormat(NamedTuple):
    """All that the splats' graphs depend on, besides the effect."""

    state: RenderState
    channels: int
    has_depth: bool
    """Whether they fade into the layers."""
    finds_box: bool
    is_half: bool
    """Whether they are blended in float16."""

    @property
    def is_sorted(self) -> bool:
        return self.channels > ALPHA and not self.state.projector.is_canvas

    @property
    def paint(self) -> Framebuffer:
        """A second texture has the channel `COVERING`."""
        has_covering = self.channels > COVERING
        return Framebuffer("paint", ("blended", "blended") if has_covering else ("blended",))


class _CutSplat(NamedTuple):
    """A look's graph in two parts.

    A program writes a record's `fields`, why it is culled, and its sort key. A second, if the
    format finds the box, also writes the splat's sides.
    """

    programs: list[Program]
    fields: dict[str, str]
    shader: ShaderGraph


class SplatPass:
    """Draws all of a simulation's blended looks into the paint."""

    def __init__(
        self,
        stage: Stage,
        shaders: Sequence[tuple[int, SplatShader[Look]]],
        splat_format: SplatFormat,
        blocks: Sequence[UniformBlock],
    ) -> None:
        self._stage, self._format = stage, splat_format
        self._looks = [_LookRecords(stage.view, *each, splat_format, blocks) for each in shaders]
        starts = [f"splats.start.{n}" for n in range(len(shaders))]
        self._uniforms = UniformBlock(["splats.first", *starts])
        self._blocks = self._uniforms, *blocks
        self._texels = [
            np.zeros(1, np.uint32) if x.texels is None else x.texels for _, x in shaders
        ]
        if any(shader.texels is not None for _, shader in shaders):
            stage.write_tables({"texels": np.concatenate(self._texels)})
        self._key = SplatPass, splat_format, tuple(shader.structure for _, shader in shaders)
        looks = list(range(len(shaders)))
        groups = [looks] if splat_format.is_sorted else [[n] for n in looks]
        self._calls = [
            stage.call((self._key, *x), partial(self._plan, x), *self._blocks) for x in groups
        ]
        self._paint, self.drawn = splat_format.paint, 0

    def make_records(self, only: Collection[str] | None) -> None:
        threads = self._stage.view.threads
        self.drawn = sum(
            [look.fill(only is None or look.name in only, threads) for look in self._looks]
        )

    def box(self, size: tuple[int, int]) -> Box:
        """The pixels that the records may touch."""
        sides = [look.sides() for look in self._looks if look.count]
        left, top, right, bottom = map(min, zip(*sides, strict=True))
        x, y = int(left), int(top)
        return x, y, min(int(1 - right), size[0]) - x, min(int(1 - bottom), size[1]) - y

    def culled(self) -> list[tuple[str, np.ndarray]]:
        return [(look.name, look.culled()) for look in self._looks]

    def draw(self, size: tuple[int, int]) -> None:
        stage, looks = self._stage, self._looks
        stage.aim_at(self._paint, size, clears=True)
        if not self.drawn:
            return
        stage.write_records("splats", [(look.records, look.count) for look in looks])
        counts = [look.count for look in looks]
        if self._format.is_sorted:
            self._uniforms.values[1:] = np.cumsum([0, *counts[:-1]])
            stage.write_tables({"splats.order": self._order()})
            counts = [self.drawn]
        share = max(-(-sum(counts) // _MAX_PARTIAL_SUMS), _SPLATS_PER_PARTIAL_SUM)
        is_split = self._format.is_half and sum(counts) > share
        for call, count in zip(self._calls, counts, strict=True):
            step = min(share, MAX_QUADS) if is_split else MAX_QUADS
            for first in range(0, count, step):
                self._uniforms.values[0] = first
                if is_split:
                    self._draw_apart(call, min(count - first, step), size)
                else:
                    stage.draw(call, min(count - first, step))

    def _draw_apart(self, call: DrawCall, count: int, size: tuple[int, int]) -> None:
        """Sums some splats by themselves first.

        In float16, whatever is less than a thousandth of what it is added to would be lost.
        """
        stage, paint = self._stage, self._format.paint
        partial_sum = paint._replace(name="partial sum")

        def plan() -> PassPlan:
            colors = [texel(f"{partial_sum.name}:{n}") for n in range(len(paint.formats))]
            return PassPlan([filling(*colors)], paint, "over")

        stage.aim_at(partial_sum, size, clears=True)
        stage.draw(call, count)
        stage.fill(stage.call(partial_sum, plan), size)

    def _order(self) -> np.ndarray:
        """The numbers of the splats that are drawn, from back to front."""
        keys = np.concatenate([look.keys() for look in self._looks]).astype(np.uint64) << 32
        keys |= np.arange(len(keys), dtype=np.uint64)
        keys.sort()
        return keys[: self.drawn].astype(np.uint32)

    def _plan(self, looks: list[int]) -> PassPlan:
        """Sorted looks take turns from one quad to the next, so they share a shader."""
        if not self._format.is_sorted:
            return PassPlan([self._variant(looks[0], _NUMBER)], self._format.paint, "over")
        number = word("splats.order", _NUMBER, UINT)
        starts = [uniform(f"splats.start.{n}", UINT) for n in looks]
        variants = [self._variant(n, number - starts[n]) for n in looks]
        choice = sum(((number >= x).as_uint() for x in starts[1:]), constant(0, UINT))
        return PassPlan(variants, self._format.paint, "over", choice=choice if looks[1:] else None)

    def _variant(self, look: int, row: Node) -> ShaderGraph:
        splat, first = self._looks[look].splat, sum(map(len, self._texels[:look]))
        last = len(self._texels[look]) - 1
        fields = {
            name: record_field("splats", look, n, row, dtype)
            for n, (name, dtype) in enumerate(splat.fields.items())
        }
        texels = {"texels": lambda index: word("texels", minimum(index, last) + first, UINT)}
        return splat.shader.bound(
            {**fields, **texels, **shadow_map_inputs(self._format.state.shading)}
        )


class _LookRecords:
    """The records of one look's splats, as a column for each field."""

    def __init__(
        self,
        view: View,
        number: int,
        shader: SplatShader[Look],
        splat_format: SplatFormat,
        blocks: Sequence[UniformBlock],
    ) -> None:
        self._emitter, self._shader = view.emitters[number], shader
        self.name, self.count = self._emitter.name, 0

        def build() -> _CutSplat:
            with blame(shader.look.path):
                splat, alive = shader.splat(p := self._emitter.scope(), splat_format.state), p.alive
                return _cut_splat(splat, alive, shader, splat_format, number)

        key = _CutSplat, shader.look.path, shader.structure, splat_format
        self.splat = shared(view.effect, key, build)
        uniforms = view.uniforms.plus(projection_uniforms(view), *blocks)
        self._kernels = [Kernel(x, uniforms, view.backend, False) for x in self.splat.programs]
        for kernel in self._kernels:
            kernel.prepare()
        self._bound: object = None
        self._grow(0)

    def fill(self, is_shown: bool, threads: int) -> int:
        """Works this frame's records out, and returns how many of them are drawn."""
        self.count, emitter = 0, self._emitter
        if not (is_shown and emitter.count):
            return 0
        count, tables = self._shader.prepare(emitter)
        if (columns := emitter.columns) is not self._bound:
            self._bind(columns)
            self._bound = columns
        if tables:
            self._bind(tables)
        if count > self._columns.shape[1]:
            self._grow(count)
        self.count = count
        return self._kernels[0 if count > _MAX_BOXED else -1].run(0, count, threads)

    def culled(self) -> np.ndarray:
        return np.bincount(self._columns[len(self.records), : self.count].view(UINT))

    def keys(self) -> np.ndarray:
        return self._columns[len(self.records) + 1, : self.count].view(UINT)

    def sides(self) -> list[float]:
        """Left and top, and right and bottom negated."""
        if self.count > _MAX_BOXED:
            return [0, 0, -_LARGEST, -_LARGEST]
        sides: list[float] = np.minimum.reduce(self._columns[-4:, : self.count], 1).tolist()
        return sides

    def _bind(self, arrays: Arrays) -> None:
        for kernel in self._kernels:
            kernel.bind(arrays)

    def _grow(self, count: int) -> None:
        outputs = self.splat.programs[-1].outputs()
        pitch = ((count + count // 2) // 16 + 1 | 1) * 16  # As `SplatBatch` has it.
        columns = aligned(len(outputs) * pitch).reshape(-1, pitch)
        pairs = zip(outputs.items(), columns, strict=True)
        self._bind({name: column.view(dtype) for (name, dtype), column in pairs})
        self._columns, self.records = columns, columns[: len(self.splat.fields)]


def _cut_splat(
    splat: Splat, is_alive: Node, shader: SplatShader[Look], splat_format: SplatFormat, emitter: int
) -> _CutSplat:
    first, last, reason, is_drawn = culling(splat, is_alive, splat_format.state, 0.0)
    position = clip_position(_corner(splat.footprint, is_drawn), _FRAME)
    graph = ShaderGraph(position, _colors(splat, shader.is_additive, splat_format, emitter))
    # What is not drawn goes far out of sight. Pixels share that centre, so it is sent only once.
    moved = {x: select(is_drawn, x, _OUT_OF_SIGHT) for x in splat.footprint.center}
    nodes = rewritten(graph.nodes(), lambda node, _: moved.get(node))
    nodes, fields = cut(nodes, _is_on_gpu, carries_uniforms=False)
    columns = [*fields.values(), reason]
    if splat_format.is_sorted:
        columns.append(select(is_drawn, sort_key(splat.depth), 0xFFFFFFFF))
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
    """Of the rectangle round a footprint. Nothing of one that is not drawn is NaN."""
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


def _colors(splat: Splat, is_additive: bool, splat_format: SplatFormat, emitter: int) -> list[Vec]:
    paint = splat.paint
    if splat_format.has_depth:
        level = emitter if splat_format.state.projector.is_canvas else None
        (begins, sharpness), (depth, cover, behind, _) = depth_fade(splat, level), texel(DEPTHS)
        front, back = (f.clamp((z - begins) * sharpness) for z in (depth, behind))
        paint = paint.times(f.mix(back, front, cover))
    light = f.min(paint.light, _BRIGHTEST_HALF) if splat_format.is_half else paint.light
    alpha, covering = (0.0, 0.0) if is_additive else (paint.alpha, as_node(sum(light)))
    colors = [f.vec(light, alpha), f.vec(covering, 0.0, 0.0, alpha)]
    return colors[: len(splat_format.paint.formats)]
