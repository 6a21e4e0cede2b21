"""Lays out the nodes of a tree over triangles that are sorted by Morton code."""

from math import inf
from typing import Any

import numpy as np

WIDTH = 8
"""Children of a node. Their boxes are tested at once, which saves most unpredictable branches."""
LEAF = 2
"""The most triangles in a leaf."""
MOST_PENDING = 64 * WIDTH
"""The stack of a walk: each level settles at least one of a key's 63 bits."""
_CUTS = WIDTH + 1

NODE = np.dtype(
    [("low", np.float32, (3, WIDTH)), ("high", np.float32, (3, WIDTH)), ("links", np.int32, WIDTH)]
)
"""A link is a child node's index, or below zero, a leaf. An unused box lies at infinity."""


def leaf_link(first: int, end: int) -> int:
    return -(4 * first + end - first)


def leaf_range(link: int) -> tuple[int, int]:
    return -link >> 2, (-link >> 2) + (-link & 3)


def build(
    keys: np.ndarray, corners: np.ndarray, nodes: np.ndarray, used: np.ndarray, first: int, end: int
) -> None:
    """Fills nodes from the root down, and writes how many to `used[0]`.

    Until a node's turn comes, its first two links hold its range of triangles.
    """
    nodes[0].links[0], nodes[0].links[1] = first, end
    index, count, cuts = 0, 1, np.empty(_CUTS, np.int64)
    while index < count:
        links = nodes[index].links
        parts = _divide(keys, links[0], links[1], cuts)
        for child in range(WIDTH):
            if child >= parts:
                links[child] = 0
            elif cuts[child + 1] - cuts[child] <= LEAF:
                links[child] = leaf_link(cuts[child], cuts[child + 1])
            else:
                nodes[count].links[0], nodes[count].links[1] = cuts[child], cuts[child + 1]
                links[child] = count
                count += 1
        index += 1
    used[0] = count
    for done in range(count):
        for child in range(WIDTH):
            _fit(nodes[count - 1 - done], child, nodes, corners)


def _divide(keys: np.ndarray, first: int, end: int, cuts: np.ndarray) -> int:
    """Cuts a range into up to `WIDTH` parts, always the longest next. Returns how many."""
    cuts[0], cuts[1], parts = first, end, 1
    while parts < WIDTH:
        longest = 0
        for part in range(parts):
            if cuts[part + 1] - cuts[part] > cuts[longest + 1] - cuts[longest]:
                longest = part
        if cuts[longest + 1] - cuts[longest] <= 1:
            break
        for shifted in range(parts - longest):
            cuts[parts + 1 - shifted] = cuts[parts - shifted]
        cuts[longest + 1] = _split(keys, cuts[longest], cuts[longest + 1])
        parts += 1
    return parts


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


def _fit(node: Any, child: int, nodes: np.ndarray, corners: np.ndarray) -> None:
    link = node.links[child]
    for axis in range(3):
        low, high = inf, -inf
        if link < 0:
            first, end = leaf_range(link)
            for corner in range(3 * first, 3 * end):
                low = min(low, corners[3 * corner + axis])
                high = max(high, corners[3 * corner + axis])
        elif link > 0:
            for other in range(WIDTH):
                if nodes[link].links[other]:
                    low = min(low, nodes[link].low[axis, other])
                    high = max(high, nodes[link].high[axis, other])
        node.low[axis, child], node.high[axis, child] = low, max(low, high)
