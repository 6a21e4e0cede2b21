"""Draws what blocks the sun, as the sun sees it."""

import numpy as np
from numpy import ndarray as Array

from motes.base.loops import compiled

f32 = np.float32


@compiled
def draw_depths(depths: Array, points: Array, faces: Array) -> None:
    """Keeps the least z of triangles at the middle of each cell. Points are in cells."""
    for i, j, k in faces:
        x0, y0, z0 = points[i, 0], points[i, 1], points[i, 2]
        x1, y1, z1 = points[j, 0] - x0, points[j, 1] - y0, points[j, 2] - z0
        x2, y2, z2 = points[k, 0] - x0, points[k, 1] - y0, points[k, 2] - z0
        area = x1 * y2 - x2 * y1
        if not 1e-9 < abs(area) < 1e30:
            continue
        left, right = x0 + min(0.0, x1, x2), x0 + max(0.0, x1, x2)
        top, bottom = y0 + min(0.0, y1, y2), y0 + max(0.0, y1, y2)
        first, last = int(max(left, 0.0)), int(min(right + 1, depths.shape[1]))
        du, dv = f32(y2 / area), f32(-y1 / area)
        for y in range(int(max(top, 0.0)), int(min(bottom + 1, depths.shape[0]))):
            u0 = f32(((first - x0) * y2 - (y - y0) * x2) / area)
            v0 = f32(((y - y0) * x1 - (first - x0) * y1) / area)
            row = depths[y, first:]
            for x in range(last - first):
                u, v = u0 + du * f32(x), v0 + dv * f32(x)
                z = f32(z0) + u * f32(z1) + v * f32(z2)
                is_inside = (u >= f32(-1e-5)) & (v >= f32(-1e-5)) & (u + v <= f32(1.00001))
                row[x] = z if is_inside & (z < row[x]) else row[x]


@compiled
def _bump(weights: Array, middle: float, reach: float) -> tuple[int, int]:
    """Spreads a total of 1 over the cells near `middle`. Returns those inside the border."""
    first, last = int(max(middle - reach, 0.0)) + 1, int(min(middle + reach + 1, len(weights) - 1))
    total = 0.0
    for n in range(first, last):
        weights[n] = (1 - ((n - middle) / reach) ** 2) ** 2
        total += weights[n]
    for n in range(first, last):
        weights[n] /= max(total, 0.95 * reach)
    return first, last


@compiled
def spread_puffs(grid: Array, puffs: Array, across: Array, down: Array) -> None:
    """Adds puffs to a (z, y, x) grid that two running sums along z turn into optical depth.

    A puff is its middle and its reach along x, y and z, in cells, and its cross-section.
    """
    for n in range(puffs.shape[1]):
        left, right = _bump(across, puffs[0, n], puffs[3, n])
        top, bottom = _bump(down, puffs[1, n], puffs[4, n])
        weights = across[left:]
        for end in range(2):
            z = max(puffs[2, n], 1.0) + end * puffs[5, n]
            for layer in range(int(min(z, len(grid))), int(min(z + 2, len(grid)))):
                amount = (1 - abs(z - layer)) * (1 - 2 * end) * puffs[6, n] / puffs[5, n]
                for y in range(top, bottom):
                    row, scale = grid[layer, y, left:], f32(amount * down[y])
                    for x in range(right - left):
                        row[x] += scale * weights[x]
