"""The broad phase: graph code that picks the particles whose flight may have met a collider.

It is a few comparisons against planes and boxes in the world, and then for those that are near,
the `mid_phase`. It may err only toward yes. Its graph depends only on the kinds of the surfaces.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce

from motes.compiler.contacts import mid_phase
from motes.compiler.contacts.mid_phase import Bounds
from motes.formula.graph import Node, as_node, maximum, minimum
from motes.formula.library import dot
from motes.formula.vectors import Vec, each
from motes.geometry import surfaces
from motes.runtime.collision_state import ROUNDING

MAX_BOXES = 4
"""More colliders than this share one box."""
_UNBOUNDED = (surfaces.PLANE, surfaces.BORDER)


def may_meet(
    kinds: Sequence[int], radii: Sequence[Node], start: Vec, end: Vec
) -> tuple[Node, Node]:
    """A quick test, and a closer one that holds only for a flight through the whole interval."""
    *each_one, whole = (Bounds(n, len(start)) for n in range(len(kinds) + 1))
    unbounded = [
        (_meets_plane if kind == surfaces.PLANE else _leaves_box)(bounds, radius, start, end)
        for kind, bounds, radius in zip(kinds, each_one, radii, strict=True)
        if kind in _UNBOUNDED
    ]
    bounded = [n for n, kind in enumerate(kinds) if kind not in _UNBOUNDED]
    if len(bounded) > MAX_BOXES:
        radius = reduce(maximum, [radii[n] for n in bounded])
        is_near = _any([*unbounded, _meets_box(whole, radius, start, end)])
        return is_near, is_near
    boxes = {n: _meets_box(each_one[n], radii[n], start, end) for n in bounded}
    closer = [
        mid_phase.may_touch(kinds[n], each_one[n], box, radii[n], start, end)
        for n, box in boxes.items()
    ]
    return _any([*unbounded, *boxes.values()]), _any([*unbounded, *closer])


def _meets_box(bounds: Bounds, radius: Node, start: Vec, end: Vec) -> Node:
    above = each(operator.ge, each(maximum, start, end), bounds.vector("low") - radius)
    below = each(operator.le, each(minimum, start, end), bounds.vector("high") + radius)
    return reduce(operator.and_, [*above, *below])


def _leaves_box(bounds: Bounds, radius: Node, _start: Vec, end: Vec) -> Node:
    below = each(operator.le, end, bounds.vector("low") + radius)
    return _any([*below, *each(operator.ge, end, bounds.vector("high") - radius)])


def _meets_plane(bounds: Bounds, radius: Node, start: Vec, end: Vec) -> Node:
    normal, level = bounds.vector("normal"), bounds.number("level")
    first, last = dot(normal, start), dot(normal, end)
    reach = dot(abs(normal) * ROUNDING, abs(end)) + (radius + bounds.number("pad"))
    return (minimum(first, last) <= level + reach) & (maximum(first, last) >= level - reach)


def _any(conditions: Iterable[Node]) -> Node:
    return reduce(operator.or_, conditions, as_node(False))
