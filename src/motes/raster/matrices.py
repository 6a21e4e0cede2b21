"""Affine transforms as (3, 4) matrices: a linear part, and a translation in the last column."""

import numpy as np

from motes.formula import library as f
from motes.formula.vectors import Vec, uniform_vector


def transformed(name: str, point: Vec, weight: float = 1.0) -> Vec:
    """A point times the (3, 4) matrix in the uniforms of that name. A direction has `weight` 0."""
    matrix = uniform_vector(name, 12)
    return Vec(f.dot(point, matrix[n : n + 3]) + matrix[n + 3] * weight for n in (0, 4, 8))


def rotation_toward(direction: Vec) -> Vec:
    """The rows of a rotation whose z runs along a unit direction. It is smooth for a high sun."""
    x, y, z = direction
    k = 1 / f.max(1 - y, 1e-4)
    usual = f.vec(1 - x * x * k, x, -x * z * k, -x * z * k, z, 1 - z * z * k)
    return f.vec(f.where(y > 0.999, f.vec(1.0, 0.0, 0.0, 0.0, 0.0, -1.0), usual), direction)


def composed(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The (3, 4) matrix that applies `inner`, then `outer`."""
    matrix = outer[:, :3] @ inner
    matrix[..., 3] += outer[:, 3]
    return matrix


def inverted(matrix: np.ndarray) -> np.ndarray:
    try:
        rotation = np.linalg.inv(matrix[:, :3])
    except np.linalg.LinAlgError:  # An object may be scaled flat.
        rotation = np.linalg.pinv(matrix[:, :3])
    return np.column_stack([rotation, -rotation @ matrix[:, 3]])


# Kernel functions


def along(axis: np.ndarray, point: np.ndarray) -> float:
    """The dot product of their first three numbers."""
    total: float = axis[0] * point[0] + axis[1] * point[1] + axis[2] * point[2]
    return total


def compose(out: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> None:
    """`composed`, into a third matrix."""
    for row in range(3):
        for column in range(4):
            total = outer[row, 3] if column == 3 else 0.0
            for n in range(3):
                total += outer[row, n] * inner[n, column]
            out[row, column] = total


def write_view_from_world(out: np.ndarray, proj: np.recarray) -> None:
    """Writes the view matrix of a record of `projection.PROJECTION`."""
    for row in range(3):
        out[row, :3] = proj.axes[row]
        out[row, 3] = -along(proj.axes[row], proj.eye)


def write_from_view(out: np.ndarray, from_world: np.ndarray, proj: np.recarray) -> None:
    """Makes a matrix that takes the world's points into one that takes those of view space."""
    for row in range(3):
        for column in range(3):
            out[row, column] = along(from_world[row], proj.axes[column])
        out[row, 3] = along(from_world[row], proj.eye) + from_world[row, 3]
