"""Small array tools that the rest of the package shares."""

import numpy as np

R2_STEPS = (0.7548776662466927, 0.5698402909980532)
"""The steps of the R2 low-discrepancy sequence: 1/g and 1/g², where g is the plastic number."""


def frozen(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A read-only, contiguous view, so that a cached result can be shared."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors along the last axis at length one. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def bounds_of(points: np.ndarray) -> np.ndarray:
    """The lowest and highest corner of the box around points; zeros if there are none."""
    rows = points.reshape(-1, points.shape[-1])
    if not len(rows):
        return np.zeros((2, rows.shape[1]))
    return np.array([[axis.min() for axis in rows.T], [axis.max() for axis in rows.T]], np.float64)


def ragged(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end: each item's group, and its place within it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]


def labels_of(points: np.ndarray) -> np.ndarray:
    """Numbers the points from zero, so that equal points get equal numbers."""
    order = np.lexsort(points.T)
    ordered = points[order]
    labels = np.zeros(len(points), np.int64)
    labels[order[1:]] = np.cumsum((ordered[1:] != ordered[:-1]).any(axis=1))
    return labels


def sums_by(labels: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each row, the sum of all the rows that have its label."""
    return np.stack([np.bincount(labels, axis) for axis in vectors.T], axis=1)[labels]


def circle_points(count: int) -> np.ndarray:
    """Points around the unit circle, from +x toward +y."""
    angles = np.arange(count) * (2 * np.pi / count)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).round(15)
