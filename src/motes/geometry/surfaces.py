"""What a ball can be swept against, packed into the arrays that compiled loops read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motes.geometry.bvh import Tree
from motes.geometry.bvh_layout import NODE

PLANE, SPHERE, BOX, BORDER, MESH = range(5)
"""A plane is y = 0, with its normal as `half`. A border is a box that is only met from inside."""

FORM = np.dtype(
    [(name, np.int64) for name in ("kind", "root", "first_corner")]
    + [(name, np.float64) for name in ("x", "y", "z")]
)
"""One surface: its kind, where its tree lies, and its half size."""


class Surface(NamedTuple):
    """A surface in its own frame. All but a mesh are centred on the origin."""

    kind: int
    half: tuple[float, float, float] = (0.0, 0.0, 0.0)
    tree: Tree | None = None


class Surfaces(NamedTuple):
    forms: np.ndarray
    nodes: np.ndarray
    corners: np.ndarray


def packed(surfaces: Sequence[Surface]) -> Surfaces:
    """Lays the surfaces' trees end to end. A tree that several share is stored once."""
    forms = np.zeros(len(surfaces), FORM)
    trees: list[Tree] = []
    places: dict[int, tuple[int, int]] = {id(None): (0, 0)}
    root = first_corner = 0
    for index, (kind, half, tree) in enumerate(surfaces):
        if tree is not None and id(tree) not in places:
            places[id(tree)] = (root, first_corner)
            root, first_corner = root + len(tree.nodes), first_corner + len(tree.corners)
            trees.append(tree)
        forms[index] = (kind, *places[id(tree)], *half)
    if len(trees) == 1:
        return Surfaces(forms, *trees[0])
    nodes = np.concatenate([np.zeros(0, NODE), *(tree.nodes for tree in trees)])
    corners = np.concatenate([np.zeros(0, np.float32), *(tree.corners for tree in trees)])
    return Surfaces(forms, nodes, corners)
