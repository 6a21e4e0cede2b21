"""One palette for a whole GIF, and ordered dithering, which stays still where the picture does.

Colours are split by variance, then refined by k-means (Lloyd's algorithm). Pillow's `quantize` is
not used, because it leaves larger errors in rare colours, such as those of sparks (see
docs/video.md), needs all pixels in one image, and has no ordered dithering.
"""

import heapq
from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

_ALL_COLORS = 1 << 24
_CHANNEL_WEIGHTS = np.array([0.8, 1.0, 0.6])
"""How much an error in red, green and blue shows."""
_MAX_SAMPLES = 40_000
_REFINEMENTS = 6


def _bayer(side: int) -> np.ndarray:
    if side == 1:
        return np.zeros((1, 1), np.uint8)
    quarter = 4 * _bayer(side // 2)
    return np.block([[quarter, quarter + 2], [quarter + 3, quarter + 1]])


_THRESHOLDS = _bayer(8)


class Palette:
    """A palette of at most `size` colours for the given pictures, arrays of (..., 4) uint8."""

    def __init__(self, pictures: Iterable[np.ndarray], size: int) -> None:
        codes, counts = _histogram(pictures)
        seen = np.stack([codes & 255, codes >> 8 & 255, codes >> 16], axis=1).astype(np.float32)
        self.colors = (seen if len(seen) <= size else _choose(seen, counts, size)).astype(np.uint8)
        self._dither_table = np.zeros((_ALL_COLORS, 3), np.uint8)
        self._dither_table[codes] = _dither_pairs(seen, self.colors.astype(np.float32))

    def indices(self, pixels: np.ndarray, dithers: bool = True) -> np.ndarray:
        """The (height, width) palette entries for one of the pictures that it was made from."""
        height, width = pixels.shape[:2]
        pairs = self._dither_table.take(_codes(pixels), axis=0)
        if not dithers:
            return np.ascontiguousarray(pairs[..., 0])
        thresholds = np.tile(_THRESHOLDS, (height // 8 + 1, width // 8 + 1))[:height, :width]
        return np.where(pairs[..., 2] > thresholds, pairs[..., 1], pairs[..., 0])


def _codes(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pixels).view("<u4")[..., 0] & (_ALL_COLORS - 1)


def _histogram(pictures: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The histogram: every colour that occurs, and how often."""
    counts = np.zeros(_ALL_COLORS, np.float32)
    for pixels in pictures:
        codes, found = np.unique(_codes(pixels), return_counts=True)
        counts[codes] += found
    codes = np.flatnonzero(counts)
    return (codes, counts[codes]) if len(codes) else (np.zeros(1, int), np.ones(1))


def _choose(seen: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    # The square root keeps a wide background from taking the colours that a few sparks need.
    points, weights = _pooled(seen * _CHANNEL_WEIGHTS, np.sqrt(counts))
    centers = _split(points, weights, size)
    for _ in range(_REFINEMENTS):
        centers, _totals = _means(points, weights, KDTree(centers).query(points)[1])
    colors = np.round(centers / _CHANNEL_WEIGHTS)
    # A flat area keeps its exact colour, and so is not dithered.
    owners = KDTree(centers).query(seen * _CHANNEL_WEIGHTS)[1]
    is_flat = counts > 0.5 * np.bincount(owners, counts)[owners]
    colors[owners[is_flat]] = seen[is_flat]
    return colors


def _pooled(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merges near colours on ever coarser grids until they are few enough."""
    cell = 1.5
    while len(points) > _MAX_SAMPLES:
        groups = np.unique((points // cell) @ [1, 1 << 8, 1 << 16], return_inverse=True)[1]
        points, weights = _means(points, weights, groups)
        cell *= 2
    return points, weights


def _means(
    points: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centre and weight of each group that has members."""
    totals = np.bincount(groups, weights)
    sums = np.stack([np.bincount(groups, weights * axis) for axis in points.T], axis=1)
    return sums[totals > 0] / totals[totals > 0, None], totals[totals > 0]


def _split(points: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Halves the group with the largest error along its longest axis, until there are `size`."""

    def group(rows: np.ndarray) -> tuple[float, int, np.ndarray, int, np.ndarray]:
        center = np.average(points[rows], axis=0, weights=weights[rows])
        errors = weights[rows] @ (points[rows] - center) ** 2
        return -errors.sum() * (len(rows) > 1), rows[0], rows, errors.argmax(), center

    groups = [group(np.arange(len(points)))]
    while len(groups) < size and groups[0][0] < 0:
        _, _, rows, axis, center = heapq.heappop(groups)
        is_low = points[rows, axis] < center[axis]
        heapq.heappush(groups, group(rows[is_low]))
        heapq.heappush(groups, group(rows[~is_low]))
    return np.array([center for *_, center in groups])


def _dither_pairs(seen: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """For each colour: the nearest entry, one on its far side, and how many 64ths to mix in."""
    seen, colors = seen * _CHANNEL_WEIGHTS, colors * _CHANNEL_WEIGHTS
    tree = KDTree(colors)
    near = tree.query(seen)[1]
    error = seen - colors[near]
    far = tree.query(seen + 3 * error)[1]
    step = colors[far] - colors[near]
    share = (error * step).sum(axis=1) / np.maximum((step * step).sum(axis=1), 1e-9)
    return np.stack([near, far, np.round(np.clip(share, 0, 1) * _THRESHOLDS.size)], axis=1)
