"""Figures in a plane: the segments around them, and the triangles that fill them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from motes.geometry.arrays import bounds_of, frozen, labels_of, sums_by, unit

if TYPE_CHECKING:
    from shapely import Geometry


class Outline:
    """The segments round a figure in a plane, or along an open line.

    `segments` is (count, 2 ends, 2). A segment along (x, y) has the outward normal (y, -x).
    `area` is the shapely geometry that a closed outline encloses, where that is at hand.
    """

    def __init__(
        self, segments: np.ndarray, is_closed: bool, area: "Geometry | None" = None
    ) -> None:
        self.segments = frozen(np.reshape(segments, (-1, 2, 2)))
        self.is_closed = is_closed
        self._area = area

    @cached_property
    def bounds(self) -> np.ndarray:
        return bounds_of(self.segments)

    @cached_property
    def normals(self) -> np.ndarray:
        along = np.diff(self.segments.astype(np.float64), axis=1)[:, 0]
        return frozen(unit(along[:, ::-1] * (1, -1)))

    @cached_property
    def triangles(self) -> np.ndarray:
        """(count, 3 corners, 2), turning from x toward y. Their corners are ends of segments."""
        if not self.is_closed:
            return frozen(np.empty((0, 3, 2)))
        if self._area is None:
            ring = self.segments[:, 0]
            return frozen(np.stack(np.broadcast_arrays(ring[0], ring[1:-1], ring[2:]), axis=1))
        corners = triangulate(self._area)
        is_reversed = signed_areas(corners) < 0
        corners[is_reversed] = corners[is_reversed, ::-1]
        return frozen(corners)

    @cached_property
    def corner_normals(self) -> np.ndarray:
        """The outline's outward normal at each corner of `triangles`."""
        ends, corners = self.segments.reshape(-1, 2), self.triangles.reshape(-1, 2)
        normals = np.r_[np.repeat(self.normals, 2, axis=0), np.zeros_like(corners)]
        sums = sums_by(labels_of(np.r_[ends, corners]), normals)
        return frozen(unit(sums[len(ends) :]).reshape(-1, 3, 2))


def polyline(points: np.ndarray) -> Outline:
    """An open line, which encloses nothing."""
    return Outline(_segments_along(points), is_closed=False)


def convex(points: np.ndarray) -> Outline:
    """A convex figure whose points turn from x toward y."""
    return Outline(_segments_along(np.r_[points, points[:1]]), is_closed=True)


def rectangle(low: ArrayLike, high: ArrayLike) -> Outline:
    (x0, y0), (x1, y1) = np.asarray(low), np.asarray(high)
    return convex(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))


def around(area: "Geometry") -> Outline:
    """The outline of a valid shapely geometry. Its stray points and lines are left out."""
    import shapely

    parts = shapely.get_parts(shapely.get_parts(area))
    polygons = shapely.orient_polygons(parts[shapely.area(parts) > 0])
    points, ring = shapely.get_coordinates(shapely.get_rings(polygons), return_index=True)
    segments = _segments_along(points)[ring[1:] == ring[:-1]]
    return Outline(segments, is_closed=True, area=shapely.MultiPolygon(list(polygons)))


def enclosed(rings: Sequence[np.ndarray]) -> "Geometry":
    """The shapely geometry that rings wind around, as fonts define it. They may cross."""
    import shapely

    loops = [np.r_[ring, ring[:1]] for ring in rings if len(ring) > 2]
    if not loops:
        return shapely.Polygon()
    lines = shapely.union_all([shapely.LineString(loop) for loop in loops])
    pieces = shapely.get_parts(shapely.polygonize([lines]))
    segments = np.concatenate([_segments_along(loop) for loop in loops])
    probes = shapely.get_coordinates(shapely.point_on_surface(pieces))
    return shapely.union_all(pieces[[_winding(segments, probe) != 0 for probe in probes]])


def triangulate(area: "Geometry") -> np.ndarray:
    """(count, 3 corners, 2) that fill a shapely geometry, in no particular order."""
    import shapely

    triangles = shapely.constrained_delaunay_triangles(shapely.get_parts(area))
    return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]


def signed_areas(corners: np.ndarray) -> np.ndarray:
    """Of triangles in a plane: positive for those that turn from x toward y."""
    (ax, ay), (bx, by), (cx, cy) = corners.astype(np.float64).transpose(1, 2, 0)
    return ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) / 2


def _segments_along(points: np.ndarray) -> np.ndarray:
    return np.stack([points[:-1], points[1:]], axis=1)


def _winding(segments: np.ndarray, point: np.ndarray) -> int:
    (ax, ay), (bx, by) = (segments - point).transpose(1, 2, 0)
    return round(np.arctan2(ax * by - ay * bx, ax * bx + ay * by).sum() / (2 * np.pi))
