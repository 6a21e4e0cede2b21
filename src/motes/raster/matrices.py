"""Affine transforms as (3, 4) matrices: a linear part, and a translation in the last column."""

import numpy as np

from motes.formula import library as f
from motes.formula.vectors import Vec, uniform_vector


def transformed(name: str, point: Vec, weight: float = 1.0) -> Vec:
    """A point times the (3, 4) matrix in the uniforms of that name. A direction has `weight` 0."""
    matrix = uniform_vector(name, 12)
    return Vec(f.dot(point, matrix[n : n + 3]) + matrix[n + 3] * weight for n in (0, 4, 8))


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


def rotation_toward(direction: np.ndarray) -> np.ndarray:
    """A (3, 3) rotation whose z runs along a unit direction. It is smooth for a sun that is up."""
    x, y, z = direction
    if y > 0.999:
        return np.array([[1.0, 0, 0], [0, 0, -1], direction])
    k = 1 / (1 - y)
    return np.array([[1 - x * x * k, x, -x * z * k], [-x * z * k, z, 1 - z * z * k], direction])
