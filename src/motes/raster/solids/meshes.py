"""Shapes as triangles to draw, and posed copies of them as fragments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from motes.geometry.arrays import labels_of
from motes.model.shapes import Shape
from motes.raster.layers import Layers
from motes.raster.lens import Lens
from motes.raster.lighting.shader import chained
from motes.raster.solids.fragments import Fragments, boxes_round, copies_drawing

_STROKE = 2.0
"""The width at which a line of no thickness is drawn on a canvas."""


class Meshes(NamedTuple):
    """Several shapes in one set of arrays."""

    vertices: np.ndarray
    """Position and normal. Normals are on the side from which their faces wind anticlockwise."""
    faces: np.ndarray
    parts: np.ndarray
    """For each shape, the start and stop of its vertices and of its faces."""
    spheres: np.ndarray
    """For each shape, the middle and radius of a sphere round it."""


def meshes_of(shapes: Sequence[Shape], dimensions: int) -> Meshes:
    distinct = {shape: _triangles(shape, dimensions) for shape in dict.fromkeys(shapes)}
    parts, spheres, start = {}, {}, np.zeros(2, np.int64)
    for shape, (vertices, faces) in distinct.items():
        stop = start + np.array([len(vertices), len(faces)])
        parts[shape], start = np.column_stack([start, stop]).ravel(), stop
        points = vertices[:, :3] if len(vertices) else np.zeros((1, 3))
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        spheres[shape] = (*middle, 1.001 * np.linalg.norm(points - middle, axis=1).max())
    return Meshes(
        np.concatenate([vertices for vertices, _ in distinct.values()], dtype=np.float32),
        np.concatenate([faces for _, faces in distinct.values()], dtype=np.int32),
        np.array([parts[shape] for shape in shapes]),
        np.array([spheres[shape] for shape in shapes], float),
    )


def _triangles(shape: Shape, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    if dimensions == 3:
        surface = shape.surface()
        corners, normals = surface.corners, surface.normals
    else:
        outline = shape.outline()
        flat = outline.triangles if len(outline.triangles) else _stroked(outline.segments)
        corners = np.pad(flat, [(0, 0), (0, 0), (0, 1)])
        normals = np.broadcast_to(np.float32([0, 0, 1]), corners.shape)
    winding = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sides = np.where((winding * normals.sum(axis=1)).sum(axis=1) < 0, -1, 1)
    rows = np.concatenate([corners, normals * sides[:, None, None]], 2, dtype=np.float32)
    labels = labels_of(rows.reshape(-1, 6))
    vertices = np.empty((labels.max(initial=-1) + 1, 6), np.float32)
    vertices[labels] = rows.reshape(-1, 6)
    return vertices, labels.reshape(-1, 3)


def _stroked(segments: np.ndarray) -> np.ndarray:
    start, end = segments.transpose(1, 0, 2)
    along = (end - start) / np.maximum(np.linalg.norm(end - start, axis=1, keepdims=True), 1e-20)
    along, aside = along * (_STROKE / 2), along[:, ::-1] * (-_STROKE / 2, _STROKE / 2)
    a, b, c, d = (
        start - along - aside,
        start - along + aside,
        end + along + aside,
        end + along - aside,
    )
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])


class Copies(NamedTuple):
    """Posed shapes. `kinds` numbers each one's shape in `meshes`."""

    meshes: Meshes
    kinds: np.ndarray
    view_from_own: np.ndarray
    """(n, 3, 4)."""
    materials: np.ndarray

    def spheres(self) -> tuple[np.ndarray, np.ndarray]:
        """The middles (3, n) and radii of spheres round them, in view space."""
        own, turns = self.meshes.spheres[self.kinds], self.view_from_own[:, :, :3]
        middles = np.einsum("nij,nj->in", turns, own[:, :3]) + self.view_from_own[:, :, 3].T
        return middles, own[:, 3] * np.sqrt(np.einsum("nij,nij->nj", turns, turns).max(axis=1))

    def picked(self, rows: np.ndarray) -> "Copies":
        return Copies(self.meshes, self.kinds[rows], self.view_from_own[rows], self.materials[rows])

    def draw(self, fragments: Fragments, lens: Lens, layers: Layers, is_layered: bool) -> None:
        from motes.raster.solids._kernels import draw_meshes

        vertices, faces, parts, _ = self.meshes
        most = (parts[:, 1] - parts[:, 0]).max()

        def kernel(*arguments: Any) -> int:
            return int(draw_meshes(*arguments, np.empty((most, 9))))

        boxes = boxes_round(lens, *self.spheres())
        geometry = self._poses(lens), parts[self.kinds], vertices, faces
        fragments.draw(
            copies_drawing(
                fragments, lens, layers, kernel, boxes, self.materials, is_layered, *geometry
            )
        )

    def _poses(self, lens: Lens) -> np.ndarray:
        poses = np.zeros((len(self.kinds), 7, 4))
        homogeneous = np.zeros((3, 4))
        homogeneous[0, 0] = homogeneous[1, 1] = lens.focal
        homogeneous[:, 2 if lens.is_perspective else 3] = (*lens.center, 1)
        poses[:, :3] = chained(homogeneous, self.view_from_own)
        poses[:, 3] = self.view_from_own[:, 2]
        # Cofactors turn normals as the winding turns, also when mirrored or flattened.
        x, y, z = self.view_from_own[:, :, :3].transpose(2, 0, 1)
        poses[:, 4:, :3] = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=2)
        return poses
