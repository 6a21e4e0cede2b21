"""Lays out the nodes of a tree over triangles that are sorted by Morton code."""

import numpy as np

LEAF = 3


def build(
    keys: np.ndarray, corners: np.ndarray, nodes: np.ndarray, ends: np.ndarray, first: int, end: int
) -> None:
    """Fills `nodes`, which must be zeroed. `ends` is room for a stack."""
    used = depth = 0
    ends[0] = end
    while depth >= 0:
        end = ends[depth]
        nodes[used].first = first
        if end - first > LEAF:
            depth += 1
            ends[depth] = _split(keys, first, end)
        else:
            nodes[used].skip = used + 1
            first = end
            depth -= 1
        used += 1
    nodes[used].first = len(keys)
    for done in range(used):
        index = used - 1 - done
        if nodes[index].skip:
            _fit_leaf(nodes[index], corners, nodes[index + 1].first)
        else:
            _fit_branch(nodes[index], nodes[index + 1], nodes[nodes[index + 1].skip])


def _split(keys: np.ndarray, first: int, end: int) -> int:
    """The first key that has the highest bit in which the range differs."""
    low, high = first, end - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if keys[middle] ^ keys[first] < keys[middle] ^ keys[end - 1]:
            low = middle
        else:
            high = middle
    return high


def _fit_leaf(node: np.record, corners: np.ndarray, end: int) -> None:
    node.x0 = node.y0 = node.z0 = np.inf
    node.x1 = node.y1 = node.z1 = -np.inf
    for corner in range(3 * node.first, 3 * end):
        x, y, z = corners[3 * corner], corners[3 * corner + 1], corners[3 * corner + 2]
        node.x0, node.y0, node.z0 = min(node.x0, x), min(node.y0, y), min(node.z0, z)
        node.x1, node.y1, node.z1 = max(node.x1, x), max(node.y1, y), max(node.z1, z)


def _fit_branch(node: np.record, a: np.record, b: np.record) -> None:
    node.x0, node.y0, node.z0 = min(a.x0, b.x0), min(a.y0, b.y0), min(a.z0, b.z0)
    node.x1, node.y1, node.z1 = max(a.x1, b.x1), max(a.y1, b.y1), max(a.z1, b.z1)
    node.skip = b.skip
