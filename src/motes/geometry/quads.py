"""Quads: vectors of two or three float32, padded with zeros to fill one SIMD register.

With them one kernel function serves 2D and 3D, at the price of scalar code.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy import ndarray

from motes.backend.functions.simd import shuffle, vector


def padded(vectors: ndarray) -> ndarray:
    """Vectors of 2 or 3 numbers as rows of quads."""
    rows = np.zeros((len(vectors), 4), np.float32)
    rows[:, : vectors.shape[1]] = vectors
    return rows


def quad_of(parts: Sequence[float | np.float32] | ndarray) -> ndarray:
    """The quad of two or three numbers, in a tuple or a fixed-length array. A kernel function."""
    return vector(parts[0], parts[1], parts[2] if len(parts) > 2 else 0, 0)


@cache
def directions(dimensions: int) -> ndarray:
    """Unit quads that point all ways, for parting points that coincide."""
    ways = np.array(list(product(range(-5, 6), repeat=dimensions)), np.float64)
    lengths = np.sqrt((ways * ways).sum(axis=1))
    keep = (lengths > 3) & (lengths <= 5)
    return padded(ways[keep] / lengths[keep, None])


def dot(a: ndarray, b: ndarray) -> float:
    products = a * b
    pairs = products + shuffle(products, 2, 3, 2, 3)
    return pairs[0] + pairs[1]


def squared_length(quad: ndarray) -> float:
    """Summed from x to z, which rounds differently from `dot`."""
    squares = quad * quad
    return squares[0] + squares[1] + squares[2]
