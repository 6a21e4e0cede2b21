"""Splitting the faces of a mesh into triangles, concave ones included."""

import numpy as np

from motes.geometry.outlines import signed_areas, triangulate


def triangulated(vertices: np.ndarray, corners: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(triangles, 3) from faces whose `corners` are laid end to end, `counts` of them each."""
    if (counts == 3).all():
        return corners.reshape(-1, 3)
    starts = np.cumsum(counts) - counts
    parts = [np.empty((0, 3), corners.dtype)]
    for count in np.unique(counts[counts > 2]):
        faces = corners[starts[counts == count, None] + np.arange(count)]
        parts.append(faces if count == 3 else _split(vertices[faces].astype(np.float64), faces))
    return np.concatenate(parts)


def _split(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Fans each face from its first corner, or its second, if that turns no triangle over."""
    flat, count = _flattened(points), faces.shape[1]
    fan = np.stack(np.broadcast_arrays(0, np.arange(1, count - 1), np.arange(2, count)), axis=1)
    parts = []
    for order in (fan, (fan + 1) % count):
        fits = (signed_areas(flat[:, order].reshape(-1, 3, 2)).reshape(-1, count - 2) >= 0).all(1)
        parts.append(faces[fits][:, order].reshape(-1, 3))
        flat, faces = flat[~fits], faces[~fits]
    parts += [face[_cut(ring, fan)] for ring, face in zip(flat, faces, strict=True)]
    return np.concatenate(parts)


def _flattened(points: np.ndarray) -> np.ndarray:
    """Each face seen along the axis nearest its normal, from the side where it turns x to y."""
    spokes = points - points[:, :1]
    normals = np.cross(spokes, np.roll(spokes, -1, axis=1)).sum(axis=1)
    axis = np.abs(normals).argmax(axis=1)[:, None]
    is_backward = np.take_along_axis(normals, axis, axis=1) < 0
    kept = (axis + np.where(is_backward, (2, 1), (1, 2))) % 3
    return np.take_along_axis(points, kept[:, None], axis=2)


def _cut(ring: np.ndarray, fan: np.ndarray) -> np.ndarray:
    """A concave face's triangles, as numbers of its corners. One that crosses itself is fanned."""
    import shapely

    # A face with a hole is written as one ring that runs in to the hole and back out.
    area = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    triangles = triangulate(area)
    numbers = {tuple(point): number for number, point in enumerate(ring.tolist())}
    found = np.array([numbers.get(tuple(point), -1) for point in triangles.reshape(-1, 2).tolist()])
    if not len(found) or found.min() < 0:
        return fan
    found = found.reshape(-1, 3)
    return np.where(signed_areas(triangles)[:, None] < 0, found[:, ::-1], found)
