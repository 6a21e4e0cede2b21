"""Splits a splat's graph into the record that is kept of it, and the painter of that record."""

from motes.formula import library as f
from motes.formula.graph import Node, as_node, editable, select
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Look
from motes.raster.cutting import cut, rewritten
from motes.raster.layers import canvas_depth
from motes.raster.pixel_art import splat_in_frame
from motes.raster.splats import PIXEL, Footprint, Paint, RenderState, Splat, SplatShader
from motes.raster.tiles.binning import CULLED
from motes.raster.tiles.block_shader import BlockShader
from motes.raster.tiles.layout import (
    ALPHA,
    BLOCK,
    BLOCKS_ACROSS,
    BLOCKS_DOWN,
    FILTER,
    TileFormat,
    has_covering,
    has_filter,
)
from motes.raster.tiles.painting import COARSE_BIT, PipelineKey

CULL_REASONS = (
    "dead",
    "behind the camera",
    "not finite",
    "of size zero",
    "invisible",
    "off screen",
)
"""Why a splat is left out. The first that applies is kept in place of its record."""
_LARGEST = 1e30
_STEEPEST_STRIP = 64.0
_LARGEST_WIDTH = 1e15


def plan_records(
    splat_shader: SplatShader[Look],
    p: Scope,
    state: RenderState,
    tile_format: TileFormat,
    emitter: int,
) -> tuple[PipelineKey, list[Node]]:
    """Gives the painter's key, and a record's words followed by the tile rectangle and sort key."""
    splat, projector = splat_in_frame(splat_shader, p, state), state.projector
    paint = channels_of(splat.paint, splat_shader, tile_format.channels)
    is_slanted = tile_format.has_depth and splat.pixel_depth is not None
    paint += pixel_fade(splat, None)[:1] if is_slanted else []
    shaded, fields = cut(paint, lambda node: any(node is x for x in PIXEL))
    names, words = tuple(fields), list(fields.values())

    def added(more: list[Node]) -> tuple[int, ...]:
        words.extend(more)
        return tuple(range(len(words) - len(more), len(words)))

    strip = added(_strip(splat.footprint))
    level = emitter if projector.is_canvas else None
    fade = added(depth_fade(splat, level) if tile_format.has_depth else [])
    key = PipelineKey(
        BlockShader.of(shaded), names, strip, fade, splat.is_smooth is not None, is_slanted
    )
    *header, rectangle = _placement(splat, splat_shader.is_alive(p), state)
    padding = [as_node(0.0)] * (key.record_size - len(words) - len(header))
    columns = [*header, *words, *padding, rectangle]
    if tile_format.channels > ALPHA and not projector.is_canvas:
        columns.append(sort_key(splat.depth))
    return key, rewritten(columns, lambda node, _: splat_shader.per_splat(node))


def channels_of(paint: Paint, shader: SplatShader[Look], channels: int) -> list[Node]:
    """What a splat lays over a frame of so many channels. One that adds light has only three."""
    (light, alpha), alphas = paint, [paint.alpha] * FILTER
    if shader.is_additive:
        return [*light]
    if shader.multiplies:
        alphas = [*f.clamp(alpha - light)]
        light, alpha = light * 0.0, as_node(sum(alphas)) * (1 / FILTER)
    covering = [sum(light)] * has_covering(channels)
    return [*map(as_node, (*light, alpha, *covering, *alphas * has_filter(channels)))]


def culling(
    splat: Splat, is_alive: Node, state: RenderState, margin: Node | float
) -> tuple[Vec, Vec, Node, Node]:
    """A splat's first and last pixel, its place among the `CULL_REASONS`, and if it is drawn."""
    footprint, projector = splat.footprint, state.projector
    reach = f.vec(footprint.extent_along(f.vec(1, 0)), footprint.extent_along(f.vec(0, 1))) - 0.5
    reach += margin
    first = f.max(footprint.center - reach, 0.0)
    last = f.min(footprint.center + reach, projector.size - 0.5)
    numbers = [*footprint.center, *reach, splat.depth, splat.strength]
    passes = [
        is_alive,
        ~(splat.depth <= projector.near),
        sum(f.abs(number) for number in numbers) < _LARGEST,
        as_node(splat.size) > 0,
        as_node(splat.strength) > 0,
        (f.floor(first.x) <= last.x) & (f.floor(first.y) <= last.y),
    ]
    reason, is_drawn = as_node(0).as_uint(), as_node(True)
    for passed in passes:
        is_drawn &= passed
        reason += is_drawn.as_uint()
    return first, last, reason, is_drawn


def _placement(splat: Splat, is_alive: Node, state: RenderState) -> tuple[Node, Node, Node]:
    """The record's first two words, and the splat's tile rectangle."""
    is_smooth = as_node(False) if splat.is_smooth is None else splat.is_smooth
    first, last, reason, is_drawn = culling(splat, is_alive, state, f.where(is_smooth, BLOCK, 0.0))
    (left, top), (right, bottom) = (
        [(part * (1 / BLOCK)).as_uint() for part in corner] for corner in (first, last)
    )
    tiles = (
        _divided(left, BLOCKS_ACROSS)
        | _divided(right, BLOCKS_ACROSS) << 8
        | _divided(top, BLOCKS_DOWN) << 16
        | _divided(bottom, BLOCKS_DOWN) << 24
    )
    bottom |= is_smooth.as_uint() << COARSE_BIT
    return (
        select(is_drawn, left | right << 16, reason),
        top | bottom << 16,
        select(is_drawn, tiles, CULLED),
    )


def _divided(block: Node, by: int) -> Node:
    """A block's number divided by a constant, exactly for every block of the largest frame."""
    return (block * -(-(1 << 16) // by)) >> 16


def _strip(footprint: Footprint) -> list[Node]:
    """A slanted strip that holds the splat: its slope, its left edge at y = 0, and its width.

    They are in blocks, but for y, which is in pixels.
    """
    direction = footprint.major_axis()
    if direction is None:
        return []
    slope = f.clamp(direction.x / direction.y, -_STEEPEST_STRIP, _STEEPEST_STRIP)
    half = footprint.extent_along(f.vec(1.0, -slope)) + abs(slope) * (BLOCK - 1) / 2 - 0.45
    middle = footprint.center.x - slope * footprint.center.y
    width = f.clamp(f.floor(half * (2 / BLOCK)) + 2, 1.0, _LARGEST_WIDTH)
    return [slope * (1 / BLOCK), (middle - half) * (1 / BLOCK), width]


def depth_fade(splat: Splat, emitter: int | None) -> list[Node]:
    """The depth of a solid at which it begins to show, and 1 over how much further it is whole."""
    if emitter is not None:
        return [editable(canvas_depth(emitter) - 0.75), as_node(2.0)]
    begins, whole = splat.fade or (splat.size * -0.25, splat.size * 0.3)
    return [splat.depth + begins, 1 / f.max(whole - begins, 1e-9)]


def pixel_fade(splat: Splat, emitter: int | None) -> list[Node]:
    """The `depth_fade` at `PIXEL`."""
    if splat.pixel_depth is not None:
        splat = splat._replace(depth=splat.pixel_depth)
    return depth_fade(splat, emitter)


def sort_key(depth: Node) -> Node:
    """A whole number that rises as the depth falls, and resolves a few parts in a million."""
    return ((40 - f.log(depth)) * 2.0**24).as_uint()
