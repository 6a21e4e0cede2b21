"""From a look's mark to the record that is kept of it, and the recipe that paints that record."""

from motes.formula import library as f
from motes.formula.graph import Node, as_node, editable, select
from motes.formula.scope import Scope
from motes.model.looks import Look
from motes.raster.layers import canvas_depth
from motes.raster.marks import PIXEL, Mark, Marker, Outline, Setting
from motes.raster.tiles.binning import CULLED
from motes.raster.tiles.block_shader import rewritten, split
from motes.raster.tiles.layout import ALPHA, BLOCK, BLOCKS_ACROSS, BLOCKS_DOWN, TileFormat
from motes.raster.tiles.painting import COARSE_BIT, Recipe

REASONS = ("dead", "behind the camera", "not finite", "of size zero", "invisible", "off screen")
"""Why a mark is left out. The first that applies is kept in place of its record."""
_LARGEST = 1e30
_STEEPEST_BAND = 64.0
_LARGEST_WIDTH = 1e15


def plan_records(
    marker: Marker[Look], p: Scope, setting: Setting, form: TileFormat, emitter: int
) -> tuple[Recipe, list[Node]]:
    """Gives the recipe, and the words of a record followed by the mark's reach and its order."""
    mark, projection = marker.mark(p, setting), setting.projection
    light, alpha = mark.paint
    paint = [*light] if marker.is_additive else [*light, alpha, sum(light)][: form.channels]
    shader, fields = split(paint, PIXEL)
    names, words = tuple(fields), list(fields.values())

    def added(more: list[Node]) -> tuple[int, ...]:
        words.extend(more)
        return tuple(range(len(words) - len(more), len(words)))

    band = added(_band(mark.outline))
    fade = added(_fade(mark, emitter if projection.is_canvas else None) if form.has_depth else [])
    recipe = Recipe(shader, names, band, fade, mark.is_smooth is not None)
    *header, reach = _placement(mark, p.alive, setting)
    columns = [*header, *words, *[as_node(0.0)] * (recipe.record_size - len(words) - len(header))]
    columns += (
        [reach] if projection.is_canvas or form.channels == ALPHA else [reach, _order(mark.depth)]
    )
    return recipe, rewritten(columns, marker.per_mark)


def _placement(mark: Mark, is_alive: Node, setting: Setting) -> tuple[Node, Node, Node]:
    """The record's two first words, and the mark's reach."""
    outline, projection = mark.outline, setting.projection
    reach = f.vec(outline.reach(f.vec(1, 0)), outline.reach(f.vec(0, 1))) - 0.5
    is_smooth = as_node(False) if mark.is_smooth is None else mark.is_smooth
    reach += f.where(is_smooth, BLOCK, 0.0)
    first = f.max(outline.center - reach, 0.0)
    last = f.min(outline.center + reach, f.vec(projection.width, projection.height) - 0.5)
    numbers = [*outline.center, *reach, mark.depth, mark.strength]
    passes = [
        is_alive,
        ~(mark.depth <= projection.near),
        sum(f.abs(number) for number in numbers) < _LARGEST,
        as_node(mark.size) > 0,
        as_node(mark.strength) > 0,
        (f.floor(first.x) <= last.x) & (f.floor(first.y) <= last.y),
    ]
    reason, is_drawn = as_node(0).as_uint(), as_node(True)
    for passed in passes:
        is_drawn &= passed
        reason += is_drawn.as_uint()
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
    """Exact for every block of the largest frame."""
    return (block * -(-(1 << 16) // by)) >> 16


def _band(outline: Outline) -> list[Node]:
    """A slanted strip that holds the mark: its slope, its left edge at y = 0, and its width.

    They are in blocks, but for y, which is in pixels.
    """
    direction = outline.lengthwise()
    if direction is None:
        return []
    slope = f.clamp(direction.x / direction.y, -_STEEPEST_BAND, _STEEPEST_BAND)
    half = outline.reach(f.vec(1.0, -slope)) + abs(slope) * (BLOCK - 1) / 2 - 0.45
    middle = outline.center.x - slope * outline.center.y
    width = f.clamp(f.floor(half * (2 / BLOCK)) + 2, 1.0, _LARGEST_WIDTH)
    return [slope * (1 / BLOCK), (middle - half) * (1 / BLOCK), width]


def _fade(mark: Mark, emitter: int | None) -> list[Node]:
    if emitter is not None:
        return [editable(canvas_depth(emitter) - 0.75), as_node(2.0)]
    begins, whole = mark.fade or (mark.size * -0.25, mark.size * 0.3)
    return [mark.depth + begins, 1 / f.max(whole - begins, 1e-9)]


def _order(depth: Node) -> Node:
    """Rises as the depth falls, and tells apart depths that differ by a few parts in a million."""
    return ((40 - f.log(depth)) * 2.0**24).as_uint()
