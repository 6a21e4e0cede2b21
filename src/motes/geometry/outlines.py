"""Figures in a plane: the segments around them, and the triangles that fill them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from motes.base.errors import EffectError
from motes.geometry.arrays import bounds_of, frozen, labels_of, sums_by, unit
from motes.geometry.topology import edges_of, next_corner

if TYPE_CHECKING:
    from shapely import Geometry

MAX_CROSSINGS = 200_000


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
        """(count, 3 corners, 2), turning from x toward y."""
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
        """The outline's outward normal at, or nearest to, each corner of `triangles`."""
        ends, corners = self.segments.reshape(-1, 2), self.triangles.reshape(-1, 2)
        normals = np.r_[np.repeat(self.normals, 2, axis=0), np.zeros_like(corners)]
        sums = sums_by(labels_of(np.r_[ends, corners]), normals)[len(ends) :]
        if self._area is None and (is_inner := ~sums.any(axis=1)).any():
            from scipy.spatial import KDTree

            sums[is_inner] = normals[KDTree(ends).query(corners[is_inner])[1]]
        return frozen(unit(sums).reshape(-1, 3, 2))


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


def of_triangles(corners: np.ndarray) -> tuple[Outline, np.ndarray]:
    """The outline that triangles fill edge to edge, and the corner at which each segment starts."""
    points = corners.reshape(-1, 2).astype(np.float32)
    starts = edges_of(labels_of(points).reshape(-1, 3)).unpaired
    outline = Outline(np.stack([points[starts], points[next_corner(starts)]], axis=1), True)
    outline.triangles = frozen(corners)
    return outline, starts


def enclosed(rings: Sequence[np.ndarray], is_even_odd: bool = False) -> "Geometry":
    """The shapely geometry that rings wind around, or wind around an odd number of times."""
    import shapely

    loops = [np.r_[ring, ring[:1]] for ring in rings if len(ring) > 2]
    if not loops:
        return shapely.Polygon()
    pieces = faces_between([shapely.LineString(loop) for loop in loops])
    segments = np.concatenate([_segments_along(loop) for loop in loops])
    windings = _windings(segments, shapely.get_coordinates(shapely.point_on_surface(pieces)))
    return shapely.union_all(pieces[windings % 2 != 0 if is_even_odd else windings != 0])


def faces_between(lines: Sequence["Geometry"], grid_size: float | None = None) -> np.ndarray:
    """The shapely polygons that some lines cut out of the plane."""
    import shapely

    refuse_scribble(lines)
    noded = shapely.union_all(lines, grid_size=grid_size)
    faces: np.ndarray = shapely.get_parts(shapely.polygonize([noded]))
    return faces


def refuse_scribble(lines: Sequence["Geometry"]) -> None:
    """Refuses lines that cross too often. Crossings can be quadratic, so it counts a sample."""
    import shapely

    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    if (stride := len(points) // 100) > 1:
        segments = shapely.linestrings(_segments_along(points)[line[1:] == line[:-1]])
        crossings = shapely.STRtree(segments).query(segments[::stride], "crosses").shape[1] / 2
        if crossings * stride > MAX_CROSSINGS:
            raise EffectError(f"its lines cross more than the limit of {MAX_CROSSINGS:,} times")


def triangulate(area: "Geometry") -> np.ndarray:
    """(count, 3 corners, 2) that fill a shapely geometry, in no particular order."""
    import shapely

    triangles = shapely.constrained_delaunay_triangles(shapely.get_parts(area))
    return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]


def signed_areas(corners: np.ndarray) -> np.ndarray:
    """The areas of triangles in a plane: positive if their corners turn from x toward y."""
    (ax, ay), (bx, by), (cx, cy) = corners.astype(np.float64).transpose(1, 2, 0)
    return ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) / 2


def _segments_along(points: np.ndarray) -> np.ndarray:
    return np.stack([points[:-1], points[1:]], axis=1)


def _windings(segments: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point, the segments that rise to its right, less those that fall there."""
    import shapely

    rays = shapely.box(points[:, 0], points[:, 1], segments[..., 0].max(), points[:, 1])
    point, segment = shapely.STRtree(shapely.linestrings(segments)).query(rays)
    (ax, ay), (bx, by) = (segments[segment] - points[point, None]).transpose(1, 2, 0)
    rise = (by > 0).astype(int) - (ay > 0)
    return np.bincount(point, rise * ((ax * by - ay * bx) * rise > 0), len(points)).astype(int)
