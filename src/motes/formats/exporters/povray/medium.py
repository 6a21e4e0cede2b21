"""Particles blurred into a grid of densities, for POV-Ray's media.

A container for each particle would be exact, but POV-Ray crashes where a few hundred overlap.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motes.formats.exporters.exporter import Arrays
from motes.geometry.triangles import Triangles, from_corners

_SPREAD = 0.16
"""The standard deviation of the blur that stands for a particle, over its diameter."""
_OUTLIERS = 0.0005
_MAX_SIDE = 400
_FAINTEST = 6
_MIN_BLUR = 0.6


class Puffs(NamedTuple):
    """Particles as soft balls that emit and block light."""

    positions: np.ndarray
    sizes: np.ndarray
    amounts: np.ndarray
    """(count, 4): the area that each hides, times its red, green and blue light, and alone."""

    @classmethod
    def of(cls, columns: Arrays, maximum: int) -> "Puffs":
        share = min(maximum / len(columns["random"]), 1)
        columns = {name: values[columns["random"] < share] for name, values in columns.items()}
        size, sweep = columns["size"], columns["velocity"] * columns["stretch"][:, None]
        with np.errstate(all="ignore"):
            length = size * columns["aspect"] + np.linalg.norm(sweep, axis=1)
            area = np.pi / 4 * size * length * columns["cover"] * columns["opacity"] / share
            light = columns["color"] * columns["intensity"][:, None]
            amounts = np.column_stack([light * area[:, None], area]).astype(np.float64)
            shown = np.isfinite(amounts).all(axis=1) & (area > 0)
        # A streak is stood in for by three points along it.
        shares = (-1 / 3, 0, 1 / 3) if sweep[shown].any() else (0,)
        positions = [columns["position"][shown] + sweep[shown] * part for part in shares]
        repeats = len(shares)
        return cls(
            np.concatenate(positions),
            np.tile(size[shown], repeats),
            np.tile(amounts[shown] / repeats, (repeats, 1)),
        )


class PovMedium(NamedTuple):
    """One frame's density grid, with its bounds and the values that the scene declares for it."""

    df3: bytes
    """Grids end to end along z: red, green and blue light, what is hidden, and a gas's glow."""
    hull: Triangles
    """Around all that shows. POV-Ray spends as long on empty space in a medium as on the rest."""
    values: dict[str, ArrayLike]

    @classmethod
    def of(
        cls,
        levels: np.ndarray,
        is_filled: np.ndarray,
        corner: np.ndarray,
        cell: float,
        **values: ArrayLike,
    ) -> "PovMedium":
        """From `levels`, which are big-endian uint16 by channel, z, y and x."""
        channels, counts = len(levels), np.array(levels.shape[:0:-1])
        header = (counts * (1, 1, channels)).astype(">u2")
        grid = {
            "Grid_Corner": corner,
            "Grid_Size": counts * cell,
            "Grid_Channels": channels,
            "Grid_Across": np.cbrt(np.count_nonzero(is_filled)) * 1.5,
        }
        hull = _hull_of(is_filled, corner, cell)
        return cls(header.tobytes() + levels.tobytes(), hull, {**grid, **values})


def glow_of(puffs: Puffs, strength: float) -> dict[str, ArrayLike]:
    """One lamp that gives the light of them all."""
    weights = puffs.amounts[:, :3].sum(axis=1)
    if not weights.any():
        return {}
    middle = np.average(puffs.positions, axis=0, weights=weights)
    spread = np.average(
        ((puffs.positions - middle) ** 2).sum(axis=1) + puffs.sizes**2 / 4, weights=weights
    )
    light = puffs.amounts[:, :3].sum(axis=0) * strength / np.pi
    return {"Glow_Position": middle, "Glow_Radius": np.sqrt(spread), "Glow_Color": light}


def medium_of(puffs: Puffs, max_cells: int) -> PovMedium | None:
    if not len(puffs.sizes):
        return None
    corner, cell, counts = _grid_for(puffs, max_cells)
    grid = _blurred(puffs, (puffs.positions - corner) / cell, puffs.sizes * _SPREAD / cell, counts)
    for axis in (1, 2, 3):  # It ends in nothing, so neither its box nor the next grid shows.
        ramp = np.minimum(np.arange(grid.shape[axis]), np.arange(grid.shape[axis])[::-1]) / 3
        np.moveaxis(grid, axis, -1)[:] *= ramp.clip(0, 1)
    peaks = np.maximum([grid[:3].max(), grid[3].max()], 1e-30)
    levels = (grid * (65535 / peaks[[0, 0, 0, 1], None, None, None]) + 0.5).astype(">u2")
    is_filled, totals = (levels > _FAINTEST).any(axis=0), puffs.amounts.sum(axis=0)
    if not is_filled.any():
        return None
    tint = totals[:3] / totals[3]
    strays = np.abs(puffs.amounts[:, :3] - tint * puffs.amounts[:, 3:]).sum()
    return PovMedium.of(
        levels,
        is_filled,
        corner,
        cell,
        Grid_Light=peaks[0] / cell**3,
        Grid_Density=peaks[1] / cell**3,
        Grid_Tint=tint,
        Grid_Plain=strays <= 0.1 * totals[:3].sum(),
    )


def _hull_of(is_filled: np.ndarray, corner: np.ndarray, cell: float) -> Triangles:
    from scipy.spatial import ConvexHull

    ends = np.argwhere(np.diff(is_filled, axis=2))[:, ::-1]
    outer = np.concatenate([ends + side for side in np.r_[np.eye(3), -np.eye(3)]])
    points = corner + outer.clip(0, np.array(is_filled.shape[::-1]) - 1) * cell
    return from_corners(points[ConvexHull(points).simplices])


def _grid_for(puffs: Puffs, max_cells: int) -> tuple[np.ndarray, float, np.ndarray]:
    """Cells come in a few sizes and keep their places, so the medium does not shimmer."""
    picked = slice(None, None, len(puffs.sizes) // 20_000 + 1)
    weights, reach = puffs.amounts[picked, 3], 3 * _SPREAD * puffs.sizes[picked, None]
    low, high = (
        np.quantile(
            puffs.positions[picked] + side * reach,
            share,
            axis=0,
            weights=weights,
            method="inverted_cdf",
        ).astype(np.float64)
        for side, share in ((-1, _OUTLIERS), (1, 1 - _OUTLIERS))
    )
    finest = max(np.median(puffs.sizes[picked]) * _SPREAD / 2, (high - low).max() / _MAX_SIDE, 1e-6)
    cell = 2 ** (np.ceil(3 * np.log2(finest)) / 3)
    while ((high - low) / cell + 8).prod() > max_cells:
        cell *= 2 ** (1 / 3)
    corner = (np.floor(low / cell) - 3) * cell
    return corner, cell, np.ceil((high - corner) / cell).astype(int) + 4


def _blurred(
    puffs: Puffs, places: np.ndarray, spreads: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """(4, z, y, x). The widest go in first, and each blur takes all so far to the next width."""
    from scipy.ndimage import gaussian_filter

    is_inside = ((places >= 0) & (places < counts - 1)).all(axis=1)
    ranks = np.log2(spreads.clip(_MIN_BLUR, counts.max()) / _MIN_BLUR).round().astype(int)
    grid = np.zeros((4, *counts[::-1]), np.float32)
    for rank in range(ranks.max(), -1, -1):
        rows = is_inside & (ranks == rank)
        _add(grid, places[rows], puffs.amounts[rows])
        spread = _MIN_BLUR * 2**rank * (0.75**0.5 if rank else 1)
        grid = gaussian_filter(grid, spread, mode="constant", truncate=3, axes=(1, 2, 3))
    return grid


def _add(grid: np.ndarray, places: np.ndarray, amounts: np.ndarray) -> None:
    """Shares each amount among the eight cells around its place."""
    first = places.astype(int)
    shares = np.array([1 - (places - first), places - first], np.float32)
    for x, y, z in itertools.product((0, 1), repeat=3):
        cells = np.ravel_multi_index(tuple((first + np.array([x, y, z])).T[::-1]), grid.shape[1:])
        weights = shares[x, :, 0] * shares[y, :, 1] * shares[z, :, 2]
        for channel, amount in zip(grid, amounts.T.astype(np.float32), strict=True):
            np.add.at(channel.reshape(-1), cells, weights * amount)
