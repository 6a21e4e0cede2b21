"""Collision surfaces (primitives and meshes), packed into the arrays that kernel functions read."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from motes.base.memory import aligned
from motes.geometry.bvh import LEAF, NODE, Tree, tree_of

PLANE, SPHERE, BOX, BORDER, MESH = range(5)
"""A plane is y = 0, with its normal as `half`. A border is a box that is only met from inside."""

FORM = np.dtype(
    [
        ("kind", np.int64),
        ("half", np.float64, 3),
        # The rest is for meshes. Where its nodes, leaves and slabs begin among those of all:
        ("nodes", np.int64),
        ("leaves", np.int64),
        ("slabs", np.int64),
        ("first_leaf", np.int64),
        ("magnitude", np.float64),  # Its largest coordinate.
        ("low", np.float64, 3),  # The corner, cell and size of its grid of slabs.
        ("cell", np.float64),
        ("cells", np.int64, 3),
        ("deforms", np.int64),  # If so, its slabs are never fitted.
    ]
)

Record: TypeAlias = np.record
"""An element of an array of records, whose fields kernel functions read as attributes."""

_MAX_CELLS = 1 << 15
_MAX_CELLS_ACROSS = 64


class IndexedMesh(NamedTuple):
    """Triangles with their BVH and their distance grid."""

    tree: Tree
    cell: float
    slabs: np.ndarray
    """A grid whose first cell is centred one cell beyond the low corner of the tree's bounds."""
    deforms: bool = False


class Surface(NamedTuple):
    """A surface in its own frame. All but a mesh are centred on the origin."""

    kind: int
    half: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mesh: IndexedMesh | None = None


class Surfaces(NamedTuple):
    """Several surfaces: a `FORM` for each, and the arrays of all their meshes, end to end."""

    forms: np.ndarray
    nodes: np.ndarray
    leaves: np.ndarray
    slabs: np.ndarray


def mesh_of(corners: np.ndarray) -> IndexedMesh:
    """Indexes (count, 3, 3) corners. A segment is a triangle that repeats a corner."""
    tree = tree_of(corners)
    size = tree.bounds[1] - tree.bounds[0]
    cell = float(size.max()) / _MAX_CELLS_ACROSS or 1.0
    while np.prod(np.ceil(size / cell) + 1) > _MAX_CELLS:
        cell *= 1.05
    return IndexedMesh(tree, cell, np.zeros(np.ceil(size / cell).astype(int) + 3, np.uint32))


def deforming_mesh_of(corners: np.ndarray, bounds: np.ndarray) -> IndexedMesh:
    """Indexes triangles that are in their `leaf_order`, and will move within `bounds`."""
    tree = tree_of(corners, np.arange(len(corners)))._replace(bounds=bounds)
    cell = float(np.ptp(bounds, axis=0).max()) or 1.0
    return IndexedMesh(tree, cell, np.zeros((4, 4, 4), np.uint32), deforms=True)


def packed(surfaces: Sequence[Surface]) -> Surfaces:
    """Lays the meshes' arrays end to end. A mesh that several share is stored once."""
    forms = np.zeros(len(surfaces), FORM)
    nodes: list[np.ndarray] = []
    leaves: list[np.ndarray] = []
    slabs: list[np.ndarray] = []
    firsts: dict[int, list[int]] = {}
    for form, (kind, half, mesh) in zip(forms, surfaces, strict=True):
        form["kind"], form["half"] = kind, half
        if mesh is None:
            continue
        tree = mesh.tree
        if id(mesh) not in firsts:
            firsts[id(mesh)] = [sum(map(len, parts)) for parts in (nodes, leaves, slabs)]
            nodes.append(tree.nodes)
            leaves.append(tree.leaves)
            slabs.append(mesh.slabs.ravel())
        form["nodes"], form["leaves"], form["slabs"] = firsts[id(mesh)]
        form["first_leaf"], form["magnitude"] = tree.first_leaf, np.abs(tree.bounds).max()
        form["low"], form["cell"] = tree.bounds[0] - mesh.cell, mesh.cell
        form["cells"], form["deforms"] = mesh.slabs.shape, mesh.deforms
    return Surfaces(forms, _joined(nodes, NODE), _joined(leaves, LEAF), _joined(slabs, np.uint32))


def _joined(parts: list[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    if len(parts) == 1:
        return parts[0]
    joined = aligned(sum(map(len, parts)), dtype)
    return np.concatenate(parts, out=joined) if parts else joined
