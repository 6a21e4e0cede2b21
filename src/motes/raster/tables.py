"""The arrays that a graph looks up by name, and ways to read them."""

from collections.abc import Sequence

import numpy as np

from motes.formula import library as f
from motes.formula.graph import Node, constant, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec

Arrays = dict[str, np.ndarray]


def named_planes(name: str, planes: np.ndarray) -> Arrays:
    """Names the planes of an array as `column_vector(name, ...)` reads them."""
    return {f"{name}.{n}": plane.ravel() for n, plane in enumerate(planes)}


def lookup_vector(name: str, size: int, index: Node) -> Vec:
    """A vector from the tables that `named_planes(name, ...)` names."""
    return Vec(lookup(f"{name}.{n}", index) for n in range(size))


def interpolated(tables: Sequence[str], place: Sequence[Node], sizes: Sequence[Node | int]) -> Vec:
    """Reads grids linearly between their cells. The first axis is the one that varies fastest."""
    corner = constant(0, UINT)
    stride: Node | int = 1
    steps = []
    for coordinate, size in zip(place, sizes, strict=True):
        held = f.clamp(coordinate, 0.0, f.max(size - 1.001, 0.0))
        cell = f.floor(held)
        corner = corner + cell.as_uint() * stride
        steps.append((stride, held - cell))
        stride = stride * (size if isinstance(size, int) else size.as_uint())

    def read(table: str, index: Node, axes: int) -> Node:
        if not axes:
            return lookup(table, index)
        step, share = steps[axes - 1]
        return f.mix(read(table, index, axes - 1), read(table, index + step, axes - 1), share)

    return Vec(read(table, corner, len(steps)) for table in tables)
