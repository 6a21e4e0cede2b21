"""Where obstacles are during a leg, cut into slices in which none turns far."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from motes.runtime.collisions.layout import POSE

MAX_TURN = math.radians(10)
MAX_SLICES = 64

_FLAT = 1e-9
_CORNERS = np.array(list(product((0, 1), repeat=3)))


class ColliderMotion(NamedTuple):
    """One obstacle's way through a leg."""

    poses: np.ndarray
    """One for each slice."""
    travel: float
    """How far a plane moves along its normal: infinite if it tilts."""
    turns: bool


def solid_matrix(matrix: np.ndarray) -> np.ndarray:
    """A pose as (3, 4). A canvas's lies in the plane z = 0."""
    if len(matrix) == 3:
        return matrix
    (a, b, x), (c, d, y) = matrix.tolist()
    depth = math.sqrt(a * a + c * c) or math.sqrt(b * b + d * d)
    return np.array([[a, b, 0, x], [c, d, 0, y], [0, 0, depth, 0]])


def slices_for(keys: np.ndarray) -> int:
    """How many slices it takes to follow an object through these poses."""
    axes = keys[:, :, :3]
    if (axes == axes[0]).all():
        return 1
    with np.errstate(all="ignore"):
        steps = np.diff(axes / _lengths(axes, 1)[:, None], axis=0)
    # One of the object's axes is at least 55 degrees from that of the turn, and sin 55 = 1 / 1.22.
    turn = 1.25 * np.nan_to_num(_lengths(steps, 1)).max(axis=1).sum()
    return min(int(turn / MAX_TURN) + 1, MAX_SLICES)


def passage(keys: np.ndarray, bounds: np.ndarray | None) -> ColliderMotion:
    """From poses at each slice's begin, middle and end, and its own bounds; None for a plane."""
    keys = _thickened(keys)
    ends = keys[::2]
    poses = np.zeros(len(ends) - 1, POSE)
    turns, travel = bool((ends[:, :, :3] != ends[0, :, :3]).any()), 0.0
    with np.errstate(all="ignore"):
        scales, inverses = _lengths(ends[1:, :, :3], 1), _inverted(ends)
        begin, end = inverses[:-1] * scales[:, :, None], inverses[1:] * scales[:, :, None]
        poses["frame_at_begin"], poses["frame_at_end"] = begin, end
        poses["moves"] = (begin != end).any(axis=(1, 2))
        poses["world_from_object"], poses["scale"] = ends[1:], scales
        if bounds is None:
            travel = _bound_plane(poses, turns)
        else:
            _bound_solid(poses, keys, bounds, turns)
        is_absent = ~np.isfinite(begin + end).all(axis=(1, 2))
    if is_absent.any():  # What is scaled to nothing cannot be met.
        poses["frame_at_begin"][is_absent] = poses["frame_at_end"][is_absent] = 0
        poses["low"][is_absent], poses["high"][is_absent] = np.inf, -np.inf
    return ColliderMotion(poses, travel, turns)


def _thickened(keys: np.ndarray) -> np.ndarray:
    """What is scaled flat is still a surface, so its lost axis is given back, very short."""
    if keys[:, :, :3].any(axis=1).all():
        return keys
    axes = keys[:, :, :3]
    across = np.cross(axes[:, :, (1, 2, 0)], axes[:, :, (2, 0, 1)], axis=1)
    short = across * (_FLAT / np.sqrt(_lengths(across, 1) + 1e-300))[:, None]
    axes = np.where(axes.any(axis=1, keepdims=True), axes, short)
    return np.concatenate([axes, keys[:, :, 3:]], axis=2)


def _bound_solid(poses: np.ndarray, keys: np.ndarray, bounds: np.ndarray, turns: bool) -> None:
    own = bounds[_CORNERS, (0, 1, 2)]
    corners = (keys[:, None, :, :3] * own[:, None]).sum(axis=3) + keys[:, None, :, 3]
    begins, middles, ends = corners[:-1:2], corners[1::2], corners[2::2]
    low, high = np.minimum(begins, ends).min(axis=1), np.maximum(begins, ends).max(axis=1)
    bulge = 0.25 * _lengths(ends - begins, 2).max(axis=1, keepdims=True) * turns
    poses["low"], poses["high"] = low - bulge, high + bulge
    poses["magnitude"] = np.maximum(-low, high)
    poses["wobble"] = 2 * _lengths(middles - (begins + ends) / 2, 2).max(axis=1)


def _bound_plane(poses: np.ndarray, turns: bool) -> float:
    """Returns its travel."""
    begin, end = poses["frame_at_begin"][:, 1], poses["frame_at_end"][:, 1]
    tilts = turns and bool((np.abs(begin[:, :3] - end[:, :3]) > 1e-12).any())
    across = (end[:, :3] != 0) | tilts
    is_level = across.sum(axis=1, keepdims=True) == 1
    height = np.maximum(np.abs(begin[:, 3:]), np.abs(end[:, 3:]))
    poses["low"], poses["high"] = -np.inf, np.inf
    poses["magnitude"] = np.where(across, np.where(is_level, height, np.inf), 0)
    return math.inf if tilts else float(np.abs(begin[:, 3] - end[:, 3]).sum())


def _inverted(matrices: np.ndarray) -> np.ndarray:
    """By cofactors, which unlike LAPACK give the same bits on every machine."""
    once, twice = matrices[:, (1, 2, 0)], matrices[:, (2, 0, 1)]
    cofactors = once[:, :, (1, 2, 0)] * twice[:, :, (2, 0, 1)]
    cofactors -= once[:, :, (2, 0, 1)] * twice[:, :, (1, 2, 0)]
    determinants = (cofactors[:, 0] * matrices[:, 0, :3]).sum(axis=1)
    linear = cofactors.transpose(0, 2, 1) / determinants[:, None, None]
    shift = -(linear * matrices[:, None, :, 3]).sum(axis=2, keepdims=True)
    return np.concatenate([linear, shift], axis=2)


def _lengths(vectors: np.ndarray, axis: int) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=axis))
