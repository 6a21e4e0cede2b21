"""A bounding volume hierarchy over triangles, built by sorting them along a Morton curve."""

from typing import NamedTuple

import numpy as np

from motes.geometry.bvh_layout import NODE, build


class Tree(NamedTuple):
    nodes: np.ndarray
    corners: np.ndarray
    """Nine float32s a triangle, flat, in the order of the leaves."""

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3), and zero where there are no triangles."""
        root = self.nodes[0]
        if not len(self.corners):
            return np.zeros((2, 3))
        low, high = (root[end][:, root["links"] != 0] for end in ("low", "high"))
        return np.array([low.min(axis=1), high.max(axis=1)], float)


def tree_of(corners: np.ndarray) -> Tree:
    """Builds the tree of (count, 3, 3) corners. A segment is a triangle that repeats a corner."""
    from motes.backend.scalar import bound

    corners = np.array(corners, np.float32, order="C").reshape(-1, 9)
    count = len(corners)
    index_bits = count.bit_length()
    centres = corners[:, 0:3] + corners[:, 3:6] + corners[:, 6:9]
    keys = _morton_codes(centres, (63 - index_bits) // 3) << index_bits | np.arange(count)
    keys.sort()
    corners = corners.take(keys & ((1 << index_bits) - 1), axis=0).ravel()
    nodes = np.empty(count // 2 + 1, NODE)
    used = np.zeros(1, np.int64)
    bound(build, keys, corners, nodes, used)(0, count)
    return Tree(nodes[: used[0]].copy(), corners)


def _morton_codes(points: np.ndarray, bits: int) -> np.ndarray:
    """Interleaves the bits of each point's cell in a cubic grid, a byte at a time."""
    axes = np.ascontiguousarray(points.T, np.float64)
    axes -= axes.min(axis=1, keepdims=True, initial=np.inf)
    axes *= ((1 << bits) - 1) / (axes.max(initial=0) or 1.0)
    spread = sum((np.arange(256) >> bit & 1) << 3 * bit for bit in range(8))
    codes = np.zeros(len(points), np.int64)
    for axis, cells in enumerate(axes.astype(np.int32)):
        for shift in range(0, bits, 8):
            codes |= np.take(spread << 3 * shift + axis, cells >> shift & 255)
    return codes
