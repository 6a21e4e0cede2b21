"""The inside of a closed surface, as the stretches of parallel lines that run through it."""

import numpy as np

from motes.geometry.arrays import ragged
from motes.geometry.outlines import signed_areas
from motes.geometry.triangles import Triangles

_LINES = 150_000
# A rotation that lines up with no axis, so that no face lies along the lines and no camera does.
_ASKEW = np.array([[-20, 4, 22], [20, -10, 20], [10, 28, 4]]) / 30


def even_chords(surface: Triangles) -> np.ndarray:
    """(count, 2 ends, 3): evenly spaced lines, cut exactly where they leave the solid."""
    low, high = surface.bounds
    size = np.where(high > low, high - low, 1)
    turned = _times((surface.corners - low) / size, _ASKEW)
    shadow = np.abs(signed_areas(turned[..., :2])).sum() / 2
    spacing = max(np.sqrt(shadow / _LINES), 1e-5)
    chords = grid_chords(turned / spacing, surface.outward)
    return _times(chords * spacing, _ASKEW.T) * size + low


def grid_chords(corners: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """(count, 2 ends, 3): what is inside of the lines along z through whole x and y."""
    face, x, y = _covered_points(corners[..., :2])
    areas = signed_areas(corners[..., :2])
    z = _heights(corners[face], x, y)
    order = np.lexsort((z, x, y))
    points = np.stack([x, y, z], axis=1)[order]
    is_same_line = (points[1:, :2] == points[:-1, :2]).all(axis=1)
    # Counting entries less exits, and not only crossings, joins parts that overlap.
    steps = (np.sign(areas) * outward)[face[order]]
    depth = np.cumsum(steps)
    starts_line = np.r_[True, ~is_same_line][: len(points)]
    depth -= (depth - steps)[starts_line][np.cumsum(starts_line) - 1]
    first = np.flatnonzero(is_same_line & (depth[:-1] != 0))
    return np.stack([points[first], points[first + 1]], axis=1)


def grid_points(corners: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """The points with whole coordinates inside a closed surface."""
    chords = grid_chords(corners, outward)
    chord, z = _whole_numbers(chords[:, 0, 2], chords[:, 1, 2])
    return np.column_stack([chords[chord, 0, :2], z])


def flat_grid_points(corners: np.ndarray) -> np.ndarray:
    """The points with whole coordinates inside triangles that tile a figure."""
    return np.stack(_covered_points(corners)[1:], axis=1)


def _covered_points(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each whole (x, y) inside each triangle. One on a shared edge goes to just one of them."""
    rising = np.take_along_axis(corners, np.argsort(corners[..., 1:], axis=1), axis=1)
    face, y = _whole_numbers(rising[:, 0, 1], rising[:, 2, 1])
    low, middle, high = rising[face].transpose(1, 0, 2)
    is_below = (y < middle[:, 1])[:, None]
    long = _x_at(low, high, y)
    short = _x_at(np.where(is_below, low, middle), np.where(is_below, middle, high), y)
    row, x = _whole_numbers(np.minimum(long, short), np.maximum(long, short))
    return face[row], x, y[row]


def _whole_numbers(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The whole numbers from each `low` to just under its `high`, after the index of that pair."""
    first = np.ceil(low)
    pair, place = ragged((np.ceil(high) - first).astype(np.int64))
    return pair, first[pair] + place


def _x_at(start: np.ndarray, end: np.ndarray, y: np.ndarray) -> np.ndarray:
    (x0, y0), (x1, y1) = start.T, end.T
    return x0 + (x1 - x0) * (y - y0) / (y1 - y0)


def _heights(corners: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    a, b, c = corners.transpose(1, 0, 2)
    nx, ny, nz = np.cross(b - a, c - a).T
    z = a[:, 2] - (nx * (x - a[:, 0]) + ny * (y - a[:, 1])) / np.where(nz == 0, 1, nz)
    return z.clip(corners[..., 2].min(axis=1), corners[..., 2].max(axis=1))


def _times(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A matrix product without BLAS, whose rounding differs between machines."""
    return points[..., :1] * matrix[0] + points[..., 1:2] * matrix[1] + points[..., 2:] * matrix[2]
