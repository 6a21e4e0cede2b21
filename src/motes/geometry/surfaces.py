"""What a ball can be swept against, packed into the arrays that compiled loops read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motes.geometry.bvh import Tree, tree_of
from motes.geometry.bvh_layout import NODE

PLANE, SPHERE, BOX, BORDER, MESH = range(5)
"""A plane is y = 0, with its normal as `half`. A border is a box that is only met from inside."""

FORM = np.dtype(
    [
        ("kind", np.int64),
        ("half", np.float64, 3),
        ("firsts", np.int64, 3),  # Where its nodes, corners and cells begin.
        ("low", np.float64, 3),  # The corner, cell and size of its grid of slabs.
        ("cell", np.float64),
        ("cells", np.int64, 3),
    ]
)


MOST_CELLS = 1 << 15
MOST_CELLS_ACROSS = 64


class Mesh(NamedTuple):
    tree: Tree
    cell: float
    slabs: np.ndarray
    """A grid whose first cell is centred one cell beyond the low corner of the tree's bounds."""


class Surface(NamedTuple):
    """A surface in its own frame. All but a mesh are centred on the origin."""

    kind: int
    half: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mesh: Mesh | None = None


class Surfaces(NamedTuple):
    forms: np.ndarray
    nodes: np.ndarray
    corners: np.ndarray
    slabs: np.ndarray


def mesh_of(corners: np.ndarray) -> Surface:
    """From (count, 3, 3) corners. A segment is a triangle that repeats a corner."""
    tree = tree_of(corners)
    size = tree.bounds[1] - tree.bounds[0]
    cell = float(size.max()) / MOST_CELLS_ACROSS or 1.0
    while np.prod(np.ceil(size / cell) + 1) > MOST_CELLS:
        cell *= 1.05
    slabs = np.zeros(np.ceil(size / cell).astype(int) + 3, np.uint32)
    return Surface(MESH, mesh=Mesh(tree, cell, slabs))


def packed(surfaces: Sequence[Surface]) -> Surfaces:
    """Lays the meshes' arrays end to end. A mesh that several share is stored once."""
    forms = np.zeros(len(surfaces), FORM)
    meshes: list[tuple[np.ndarray, ...]] = []
    firsts, used = {}, np.zeros(3, int)
    for form, (kind, half, mesh) in zip(forms, surfaces, strict=True):
        form["kind"], form["half"] = kind, half
        if mesh is None:
            continue
        if id(mesh) not in firsts:
            meshes.append((*mesh.tree, mesh.slabs.ravel()))
            firsts[id(mesh)], used = used, used + list(map(len, meshes[-1]))
        form["firsts"], form["low"] = firsts[id(mesh)], mesh.tree.bounds[0] - mesh.cell
        form["cell"], form["cells"] = mesh.cell, mesh.slabs.shape
    if len(meshes) == 1:
        return Surfaces(forms, *meshes[0])
    nothing = [np.zeros(0, dtype) for dtype in (NODE, np.float32, np.uint32)]
    return Surfaces(forms, *map(np.concatenate, zip(nothing, *meshes, strict=True)))
