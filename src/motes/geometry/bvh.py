"""A bounding volume hierarchy over triangles, eight ways wide, so that each test is one vector.

The tree is complete and needs no links: place 0 is the root, and the children of place `n` begin at
`WIDTH * n + 1`. All leaves are on the last level. A lane that is not in use holds NaN, which passes
no comparison.
"""

from typing import NamedTuple

import numpy as np

from motes.base.memory import aligned
from motes.geometry.arrays import bounds_of

WIDTH = 8
MAX_PENDING = 16 * WIDTH
"""The size of a traversal's stack: enough for any tree that fits in memory."""

NODE = np.dtype([("low", np.float32, (3, WIDTH)), ("high", np.float32, (3, WIDTH))])
LEAF = np.dtype([(corner, np.float32, (3, WIDTH)) for corner in "abc"])

_INDEX_BITS = 32
_INDEX = (1 << _INDEX_BITS) - 1


class Tree(NamedTuple):
    """The BVH of one mesh, as `NODE` and `LEAF` records."""

    nodes: np.ndarray
    leaves: np.ndarray
    first_leaf: int
    """The place of `leaves[0]` in the tree. Lower places are nodes."""
    bounds: np.ndarray
    """(2, 3), and zero where there are no triangles."""


def tree_of(corners: np.ndarray, order: np.ndarray | None = None) -> Tree:
    """Builds the tree of (count, 3, 3) corners. A segment is a triangle that repeats a corner.

    `order` is their `leaf_order`, if that is known.
    """
    corners = np.asarray(corners, np.float32)
    corners = corners.take(leaf_order(corners) if order is None else order, axis=0)
    leaves = _in_lanes(corners, LEAF)
    a, b, c = corners.transpose(1, 0, 2)
    boxes = np.stack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)], axis=1)
    levels: list[np.ndarray] = []
    while len(boxes := _merged(boxes)) > 1:
        levels.insert(0, _in_lanes(boxes, NODE))
    firsts = [(WIDTH**depth - 1) // (WIDTH - 1) for depth in range(len(levels) + 1)]
    nodes = aligned(firsts[-2] + len(levels[-1]) if levels else 0, NODE)
    for first, level in zip(firsts, levels, strict=False):
        nodes[first : first + len(level)] = level
    return Tree(nodes, leaves, firsts[-1], bounds_of(boxes))


def _in_lanes(items: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Records that each hold `WIDTH` of the items side by side. There is at least one."""
    records = aligned(max(-(-len(items) // WIDTH), 1), dtype)
    lanes = records.view(np.float32).reshape(len(records), *items.shape[1:], WIDTH)
    lanes[-1] = np.nan
    for lane in range(WIDTH):
        some = items[lane::WIDTH]
        lanes[: len(some), ..., lane] = some
    return records


def _merged(boxes: np.ndarray) -> np.ndarray:
    """The box around each `WIDTH` of these (count, 2 ends, 3) boxes."""
    merged = boxes[::WIDTH].copy()
    for lane in range(1, WIDTH):
        some = boxes[lane::WIDTH]
        low, high = merged[: len(some), 0], merged[: len(some), 1]
        np.minimum(low, some[:, 0], out=low)
        np.maximum(high, some[:, 1], out=high)
    return merged


def leaf_order(corners: np.ndarray) -> np.ndarray:
    """The numbers of the triangles, as the leaves hold them."""
    from motes.backend.functions.entries import bound

    order = np.arange(len(corners), dtype=np.int64)
    if len(corners) > WIDTH:
        centres = np.add(corners[:, 0], corners[:, 1], dtype=np.float64) + corners[:, 2]
        centres *= 2**30 / (np.abs(centres).max() or 1.0)
        bound(_arrange, centres.astype(np.int32, order="C"), order)(0, len(order))
    return order & _INDEX


def _arrange(centres: np.ndarray, keys: np.ndarray, start: int, stop: int) -> None:
    """Halves the triangles across their longest side, again and again, down to single leaves.

    Each key ends in a triangle's index, so no two are equal and every machine finds one order.
    """
    half = WIDTH
    while 2 * half < stop - start:
        half *= 2
    while half >= WIDTH:
        first = start
        while first + half < stop:
            end = min(first + 2 * half, stop)
            axis = _longest_axis(centres, keys, first, end)
            for n in range(first, end):
                index = keys[n] & _INDEX
                keys[n] = centres[index, axis] << _INDEX_BITS | index
            _partition(keys, first, first + half, end)
            first = end
        half >>= 1


def _longest_axis(centres: np.ndarray, keys: np.ndarray, first: int, end: int) -> int:
    low, high = (_INDEX, _INDEX, _INDEX), (-_INDEX, -_INDEX, -_INDEX)
    for n in range(first, end):
        centre = centres[keys[n] & _INDEX]
        low = min(low[0], centre[0]), min(low[1], centre[1]), min(low[2], centre[2])
        high = max(high[0], centre[0]), max(high[1], centre[1]), max(high[2], centre[2])
    x, y, z = high[0] - low[0], high[1] - low[1], high[2] - low[2]
    return 0 if x >= max(y, z) else 1 if y >= z else 2


def _partition(keys: np.ndarray, first: int, middle: int, end: int) -> None:
    """Quickselect: afterwards, the keys before `middle` are the least."""
    random = end
    while first < middle < end:
        random = (random * 20077 + 12345) & 0x7FFF
        chosen = first + ((end - first) * random >> 15)
        pivot, keys[chosen], below = keys[chosen], keys[end - 1], first
        for n in range(first, end - 1):
            key = keys[n]
            keys[n], keys[below] = keys[below], key
            below += key < pivot
        keys[end - 1], keys[below] = keys[below], pivot
        first, end = (below + 1, end) if below < middle else (first, below)
