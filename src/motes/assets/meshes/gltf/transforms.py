"""Stacks of 4 x 4 matrices. Products are plain sums, since BLAS rounds differently by machine."""

import numpy as np
from numpy.typing import ArrayLike


def trs_matrices(
    translation: ArrayLike = (0, 0, 0), rotation: ArrayLike = (0, 0, 0, 1), scale: ArrayLike = 1
) -> np.ndarray:
    """Scales, then turns by a quaternion (x, y, z, w), then moves. Each may be a row or rows."""
    shift, quaternion, factors = (np.atleast_2d(part) for part in (translation, rotation, scale))
    if (shift.shape[1], quaternion.shape[1]) != (3, 4):
        raise ValueError("a node's translation or rotation has too few or too many numbers")
    axes, vector, w = np.eye(3), quaternion[:, None, :3], quaternion[:, None, 3:]
    turned = axes + 2 * np.cross(vector, np.cross(vector, axes) + w * axes)
    matrices = np.tile(np.eye(4), (max(len(shift), len(quaternion), len(factors)), 1, 1))
    matrices[:, :3, :3] = turned.swapaxes(1, 2) * factors[:, None]
    matrices[:, :3, 3] = shift
    return matrices


def product(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    matrices: np.ndarray = (outer[..., None] * inner[..., None, :, :]).sum(axis=-2)
    return matrices


def transformed(matrices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The leading axes of the two are broadcast together."""
    moved: np.ndarray = (points[..., None, :] * matrices[..., :3, :3]).sum(axis=-1)
    return moved + matrices[..., :3, 3]


def mirrors(matrices: np.ndarray) -> np.ndarray:
    """Whether each has a negative determinant, and so turns triangles inside out."""
    x, y, z = (matrices[..., row, :3] for row in range(3))
    determinants: np.ndarray = (np.cross(x, y) * z).sum(axis=-1)
    return determinants < 0
