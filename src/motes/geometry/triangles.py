"""A surface made of triangles. What costs time to know is worked out on first use."""

from functools import cached_property

import numpy as np

from motes.geometry import topology
from motes.geometry.arrays import bounds_of, frozen, labels_of, sums_by, unit

CREASE_DEGREES = 40
"""Faces that meet at a sharper angle than this are shaded as separate facets."""


class Triangles:
    """A triangle mesh. Its faces may have no area, and need not agree on which side is out."""

    def __init__(
        self, vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray | None = None
    ) -> None:
        self.vertices = frozen(np.reshape(vertices, (-1, 3)))
        self.faces = frozen(np.reshape(faces, (-1, 3)), np.int32)
        self._given_normals = normals

    @property
    def nbytes(self) -> int:
        return self.vertices.nbytes + self.faces.nbytes

    @cached_property
    def bounds(self) -> np.ndarray:
        is_used = np.zeros(len(self.vertices), bool)
        is_used[self.faces] = True
        return bounds_of(self.vertices[is_used])

    @cached_property
    def corners(self) -> np.ndarray:
        """(faces, 3 corners, 3)."""
        return frozen(self.vertices[self.faces])

    @cached_property
    def areas(self) -> np.ndarray:
        return np.linalg.norm(self._area_vectors(), axis=1)

    @cached_property
    def face_normals(self) -> np.ndarray:
        """By the right-hand rule, from the corners in the order given."""
        return frozen(unit(self._area_vectors()))

    @cached_property
    def outward(self) -> np.ndarray:
        """For each face, 1 if its normal points out of the solid, and -1 if it is flipped."""
        if self._given_normals is not None:
            return np.ones(len(self.faces))
        return topology.outward_signs(self.corners, self._edges)

    @cached_property
    def normals(self) -> np.ndarray:
        """(faces, 3 corners, 3): outward, smooth across gentle bends and sharp at creases."""
        if self._given_normals is not None:
            return frozen(self._given_normals)
        facing = self.face_normals * self.outward[:, None]
        weighted = facing[:, None] * self._corner_angles()[..., None]
        return frozen(unit(sums_by(self.fans, weighted.reshape(-1, 3))).reshape(-1, 3, 3))

    @cached_property
    def fans(self) -> np.ndarray:
        """A label for each corner. Corners with the same label share one smoothed normal."""
        facing = self.face_normals * self.outward[:, None]
        return topology.smooth_fans(self._edges, facing, np.cos(np.radians(CREASE_DEGREES)))

    @cached_property
    def rim(self) -> np.ndarray:
        """The edges along which the surface is open, each as `3 * face + its first corner`."""
        return self._edges.unpaired

    @property
    def is_closed(self) -> bool:
        return bool(len(self.faces)) and not len(self.rim)

    def moved_to(self, vertices: np.ndarray) -> "Triangles":
        """The same faces in another pose. They hang together, and face out, as these do."""
        moved = Triangles(vertices, self.faces)
        moved._edges, moved.outward, moved.fans = self._edges, self.outward, self.fans
        return moved

    @cached_property
    def _edges(self) -> topology.Edges:
        # Files repeat a vertex wherever its normal or texture changes, with rounding of their own.
        low, high = self.bounds
        grain = max((high - low).max(), 1e-30) / 2**22
        return topology.edges_of(labels_of(np.rint((self.vertices - low) / grain))[self.faces])

    def _area_vectors(self) -> np.ndarray:
        a, b, c = self.corners.astype(np.float64).transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    def _corner_angles(self) -> np.ndarray:
        sides = unit(np.roll(self.corners, -1, axis=1).astype(np.float64) - self.corners)
        return np.arccos((-sides * np.roll(sides, 1, axis=1)).sum(axis=2).clip(-1, 1))


def no_triangles() -> Triangles:
    return Triangles(np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 3, 3)))


def from_corners(corners: np.ndarray, normals: np.ndarray | None = None) -> Triangles:
    """Triangles from their corners' positions, with equal corners made one vertex."""
    points = corners.reshape(-1, 3).astype(np.float32)
    labels = labels_of(points)
    vertices = np.empty((labels.max(initial=-1) + 1, 3), np.float32)
    vertices[labels] = points
    return Triangles(vertices, labels, normals)
