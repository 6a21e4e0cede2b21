"""Tables of the liquid's smoothing kernel, which is Wendland's C2. Lengths are in spacings."""

from itertools import product

import numpy as np
from numpy import ndarray

REACH = 2.0
WALL_REACH = 1.5
"""Behind a wall the liquid is thought to go on, its first layer half a spacing deep."""
WALL_SAMPLES = 32
"""Entries per spacing in the table of what a wall adds to the density."""


def _layer_density(depth: ndarray, dimensions: int) -> ndarray:
    """The kernel, summed over a layer of the rest lattice at this distance."""
    sideways = np.array(list(product((-1, 0, 1), repeat=dimensions - 1)))
    distance = np.sqrt(depth[:, None] * depth[:, None] + (sideways * sideways).sum(axis=1))
    rest = np.maximum(1 - distance / REACH, 0)
    return (rest * rest * rest * rest * (1 + 2 * distance)).sum(axis=1)


def kernel_unit(dimensions: int) -> np.float32:
    """What scales the kernel so that the rest lattice has a density of 1."""
    return np.float32(1 / _layer_density(np.array([-1.0, 0.0, 1.0]), dimensions).sum())


def wall_table(dimensions: int) -> ndarray:
    """What a wall adds to the density, by the distance from it."""
    distance = np.arange(WALL_REACH * WALL_SAMPLES + 1) / WALL_SAMPLES
    behind = sum(_layer_density(distance + depth, dimensions) for depth in (0.5, 1.5))
    return np.asarray(behind * kernel_unit(dimensions), np.float32)


def wall_lines(dimensions: int) -> ndarray:
    """The value at 0 and the slope of the line through each two entries of `wall_table`."""
    table = wall_table(dimensions).astype(float)
    rises = np.diff(table, append=0) * WALL_SAMPLES
    bases = table - rises * np.arange(len(table)) / WALL_SAMPLES
    return np.stack([bases, rises], axis=1).astype(np.float32)
