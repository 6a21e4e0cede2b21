"""The lines that outline a shape in the viewport."""

from itertools import product

import numpy as np

from motes.geometry.arrays import labels_of
from motes.geometry.triangles import Triangles
from motes.model.description import unbound
from motes.model.effect import Effect
from motes.model.shapes import Line, Plane, Shape

MAX_SEGMENTS = 2500
_MAX_FACES = 300_000
_PLANE_METERS = 2


def shapes_of(effect: Effect) -> dict[str, Shape]:
    """Each shape, by the path of its emitter or object."""
    sections = {"emitters": effect.emitters, "objects": effect.objects}
    things = ((f"{kind}.{name}", x) for kind, each in sections.items() for name, x in each.items())
    return {path: thing.shape for path, thing in things if thing.shape}  # type: ignore[attr-defined]


def version_of(shape: Shape, dimensions: int) -> str:
    """A name that changes when the shape's wireframe does."""
    return f"{hash((unbound(shape), shape.stamps(), dimensions)):x}"


def wireframe_of(shape: Shape, dimensions: int) -> np.ndarray:
    """(segments, 2 ends, dimensions). A shape with too much detail is shown as its box."""
    if isinstance(shape, Plane):
        return _grid(dimensions)
    if dimensions == 2:
        segments = shape.outline().segments
    elif isinstance(shape, Line) and not shape.thickness:
        path = shape.path_in(3)
        segments = np.stack([path[:-1], path[1:]], axis=1)
    elif shape.motion() or len(shape.surface().faces) > _MAX_FACES:
        return _box(shape.extent(3))
    else:
        segments = _features(shape.surface())
    return segments if len(segments) <= MAX_SEGMENTS else _box(shape.extent(dimensions))


def _features(surface: Triangles) -> np.ndarray:
    """A surface's creases and rims, and if it is rounded, its three middle cross-sections."""
    if not len(surface.faces):
        return np.empty((0, 2, 3))
    fans, corners = surface.fans.reshape(-1, 3).astype(np.int64), surface.corners
    ends = np.sort(np.stack([fans, np.roll(fans, -1, axis=1)], axis=2), axis=2).reshape(-1, 2)
    keys = ends[:, 0] * (fans.max() + 1) + ends[:, 1]
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    creases = edges[firsts[counts == 1]]
    points = np.sort(labels_of(creases.reshape(-1, 3)).reshape(-1, 2), axis=1)
    creases = creases[np.unique(points, axis=0, return_index=True)[1]]  # Both faces have one.
    if np.allclose(surface.normals, surface.normals[:, :1], atol=1e-3):
        return creases
    sections = [_section(corners, axis, surface.bounds[:, axis]) for axis in range(3)]
    return np.concatenate([*sections, *[creases] * (len(creases) < MAX_SEGMENTS / 2)])


def _section(corners: np.ndarray, axis: int, span: np.ndarray) -> np.ndarray:
    # A little off the middle, where symmetric meshes have vertices.
    heights = corners[..., axis] - (span[0] + 0.5001 * (span[1] - span[0]))
    following, rises = np.roll(corners, -1, axis=1), np.roll(heights, -1, axis=1)
    crosses = (heights < 0) != (rises < 0)
    shares = heights[crosses] / (heights - rises)[crosses]
    points: np.ndarray = corners[crosses] + shares[:, None] * (following - corners)[crosses]
    return points.reshape(-1, 2, 3)


def _grid(dimensions: int) -> np.ndarray:
    if dimensions == 2:
        return np.array([[[-1e4, 0], [1e4, 0]]])
    reach = _PLANE_METERS
    along = np.array([[[x, 0, -reach], [x, 0, reach]] for x in range(-reach, reach + 1)], float)
    return np.concatenate([along, along[..., ::-1]])


def _box(extent: np.ndarray) -> np.ndarray:
    corners = np.array(list(product(*extent.T)))
    bits = [1 << axis for axis in range(extent.shape[1])]
    pairs = [(n, n | bit) for n in range(len(corners)) for bit in bits if not n & bit]
    return corners[np.array(pairs)]
