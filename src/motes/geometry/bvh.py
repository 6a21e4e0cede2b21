"""A bounding volume hierarchy over triangles, built by sorting them along a Morton curve."""

from typing import NamedTuple

import numpy as np

from motes.geometry.bvh_layout import build

NODE = np.dtype(
    [(name, np.float32) for name in ("x0", "y0", "z0", "x1", "y1", "z1")]
    + [("skip", np.int32), ("first", np.int32)]
)
"""A box, the node that follows its whole subtree, and its first triangle.

Nodes lie in depth-first order, so a walk needs no stack: it goes on to the next node where the
box is met, and to `skip` where it is not. A leaf's `skip` is the next node, and its triangles
end where that node's begin. One spare node closes the list.
"""

_DEEPEST = 66
"""Each level of the tree settles at least one bit of a key."""


class Tree(NamedTuple):
    nodes: np.ndarray
    corners: np.ndarray
    """Nine float32s a triangle, flat, in the order of the leaves."""


def tree_of(corners: np.ndarray) -> Tree:
    """Builds the tree of (count, 3, 3) corners. A segment is a triangle that repeats a corner."""
    from motes.backend.scalar import bound

    corners = np.array(corners, np.float32, order="C").reshape(-1, 9)
    count = len(corners)
    if not count:
        return Tree(np.zeros(1, NODE), corners.ravel())
    index_bits = count.bit_length()
    centres = corners[:, 0:3] + corners[:, 3:6] + corners[:, 6:9]
    keys = _morton_codes(centres, (63 - index_bits) // 3) << index_bits | np.arange(count)
    keys.sort()
    corners = corners.take(keys & ((1 << index_bits) - 1), axis=0).ravel()
    nodes = np.zeros(2 * count, NODE)
    bound(build, keys, corners, nodes, np.empty(_DEEPEST, np.int64))(0, count)
    return Tree(nodes[: nodes[0]["skip"] + 1].copy(), corners)


def _morton_codes(points: np.ndarray, bits: int) -> np.ndarray:
    """Interleaves the bits of each point's cell in a cubic grid, a byte at a time."""
    axes = np.ascontiguousarray(points.T, np.float64)
    axes -= axes.min(axis=1, keepdims=True)
    axes *= ((1 << bits) - 1) / (axes.max() or 1.0)
    spread = sum((np.arange(256) >> bit & 1) << 3 * bit for bit in range(8))
    codes = np.zeros(len(points), np.int64)
    for axis, cells in enumerate(axes.astype(np.int32)):
        for shift in range(0, bits, 8):
            codes |= np.take(spread << 3 * shift + axis, cells >> shift & 255)
    return codes
