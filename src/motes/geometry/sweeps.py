"""Surfaces made by moving a figure: around an axis, straight along, or down a path."""

from collections.abc import Iterator

import numpy as np

from motes.geometry.arrays import circle_points, labels_of, sums_by, unit
from motes.geometry.outlines import Outline
from motes.geometry.triangles import CREASE_DEGREES, Triangles, from_corners

FLAT = np.array([[1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
"""Where a figure's x and y, and its front, point in space when it lies on the ground."""
UPRIGHT = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])
"""The same when it stands and faces +z. A figure's y runs down, as on a canvas."""

_SIDES = 64
_WALL = [0, 2, 3, 0, 3, 1]
_BEND_STEP = np.radians(11.25)


def lathe(*strips: tuple[np.ndarray, np.ndarray]) -> Triangles:
    """Turns strips of (radius, y) points, each with its normals, about y. They run upward."""
    x, z = circle_points(_SIDES).T

    def turned(rows: np.ndarray) -> np.ndarray:
        radius, y = np.asarray(rows, np.float64).T[..., None]
        return _skin(np.stack(np.broadcast_arrays(radius * x, y, -radius * z), axis=2))

    corners = np.concatenate([turned(points) for points, _ in strips])
    normals = np.concatenate([turned(normals) for _, normals in strips])
    return _without_slivers(corners, normals)


def extrude(outline: Outline, axes: np.ndarray, back: float = 0, front: float = 0) -> Triangles:
    """A figure in space, placed by `FLAT` or `UPRIGHT`: one face, or a solid if it has depth."""
    face = outline.triangles[:, ::-1]  # Both placements mirror the figure.
    corners, normals = [_lifted(face, front)], [_lifted(np.zeros_like(face), 1)]
    if front > back:
        smooth = _smoothed_normals(outline)
        corners += [
            _lifted(outline.triangles, back),
            _wall(_lifted(outline.segments, back), _lifted(outline.segments, front)),
        ]
        normals += [-normals[0], _wall(_lifted(smooth, 0), _lifted(smooth, 0))]
    return from_corners(np.concatenate(corners) @ axes, np.concatenate(normals) @ axes)


def extruded_colors(faces: np.ndarray, segments: np.ndarray, is_solid: bool) -> np.ndarray:
    """The colours of `extrude`'s corners, from those of an outline's triangles and segments."""
    walls = np.concatenate([segments, segments], axis=1)[:, _WALL].reshape(-1, *faces.shape[1:])
    return np.concatenate([faces[:, ::-1], faces, walls]) if is_solid else faces[:, ::-1]


def tube(path: np.ndarray, radius: float, is_closed: bool) -> Triangles:
    """A round tube with round bends and ends. No two neighbours in `path` may be equal."""
    rings = np.array(list(_tube_rings(path, radius, is_closed)))
    if is_closed:
        # The first ring comes back twisted, so the tube is joined at the vertex that lies nearest.
        shift = np.linalg.norm(rings[0, 1] - rings[-1, 1, 0], axis=1).argmin()
        rings[-1] = np.roll(rings[0], -shift, axis=1)
    return _without_slivers(_skin(rings[:, 0]), _skin(rings[:, 1]))


def _tube_rings(path: np.ndarray, radius: float, is_closed: bool) -> Iterator[np.ndarray]:
    """Yields (points, normals) of each ring around the tube."""
    legs = np.diff(np.r_[path, path[:2]] if is_closed else path, axis=0)
    lengths, headings = np.linalg.norm(legs, axis=1), unit(legs)
    across = _perpendicular(headings[0])
    sides = circle_points(_SIDES if len(path) < 100 else _SIDES // 4)
    ring = sides @ np.array([across, np.cross(headings[0], across)])
    quarter = circle_points(32)[:9]
    if not is_closed:
        for cos, sin in quarter[::-1]:
            yield _ring_at(path[0], radius, ring * cos - headings[0] * sin)
    else:
        yield _ring_at(path[0] + legs[0] / 2, radius, ring)
    for k in range(len(legs) - 1):
        room = min(lengths[k : k + 2]) / 2
        bend, ring = _bend(ring, headings[k], headings[k + 1], room / radius)
        yield from (_ring_at(path[(k + 1) % len(path)], radius, offsets) for offsets in bend)
    if is_closed:
        yield _ring_at(path[0] + legs[0] / 2, radius, ring)
    else:
        for cos, sin in quarter:
            yield _ring_at(path[-1], radius, ring * cos + headings[-1] * sin)


def _bend(
    ring: np.ndarray, before: np.ndarray, after: np.ndarray, room: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """The rings of a bend, round outside and mitred inside, and the ring that leaves it."""
    angle = np.arccos(np.clip(before @ after, -1, 1))
    inward = after - before * (before @ after)
    inward = unit(inward) if inward @ inward > 1e-16 else _perpendicular(before)
    depth = (ring @ inward)[:, None]
    setback = np.minimum(depth * np.tan(min(angle, 3.1) / 2), room)
    turned = [
        ring + depth * (inward * (np.cos(part) - 1) - before * np.sin(part))
        for part in np.linspace(0, angle, int(np.ceil(angle / _BEND_STEP)) + 1)
    ]
    mitre = [ring - setback * before] * (len(turned) - 1) + [turned[-1] + setback * after]
    rings = [np.where(depth > 0, inner, outer) for inner, outer in zip(mitre, turned, strict=True)]
    return rings, turned[-1]


def _ring_at(centre: np.ndarray, radius: float, offsets: np.ndarray) -> np.ndarray:
    return np.array([centre + radius * offsets, unit(offsets)])


def _perpendicular(direction: np.ndarray) -> np.ndarray:
    return unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))


def _skin(rings: np.ndarray) -> np.ndarray:
    """The corners of the triangles between successive rings of (rings, sides, 3)."""
    sides = np.stack([rings, np.roll(rings, -1, axis=1)], axis=2)
    return _wall(sides[1:].reshape(-1, 2, 3), sides[:-1].reshape(-1, 2, 3))


def _wall(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Two triangles between each segment of `one` and its twin in `other`."""
    return np.concatenate([one, other], axis=1)[:, _WALL].reshape(-1, 3, 3)


def _lifted(points: np.ndarray, height: float) -> np.ndarray:
    return np.insert(points.astype(np.float64), 2, height, axis=-1)


def _smoothed_normals(outline: Outline) -> np.ndarray:
    """The normal at both ends of each segment, shared with its neighbour unless at a crease."""
    own = np.repeat(outline.normals, 2, axis=0)
    shared = unit(sums_by(labels_of(outline.segments.reshape(-1, 2)), own))
    is_gentle = (own * shared).sum(axis=1) > np.cos(np.radians(CREASE_DEGREES / 2))
    return np.where(is_gentle[:, None], shared, own).reshape(-1, 2, 2)


def _without_slivers(corners: np.ndarray, normals: np.ndarray) -> Triangles:
    """Leaves out the triangles that have collapsed, as they do at a pole."""
    corners = corners.astype(np.float32)
    is_whole = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)
    return from_corners(corners[is_whole], normals[is_whole])
