"""Flattens painted areas that overlap into triangles that do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from motes.assets.svg.brushes import Brush
from motes.geometry.outlines import faces_between, signed_areas

_GRID_BITS = 20
"""Corners are snapped to so fine a grid, on which float32 keeps them apart."""
_CLEAR = 1 / 512


class PaintedArea(NamedTuple):
    """One fill or stroke, on the page."""

    area: BaseGeometry
    brush: Brush


class Artwork(NamedTuple):
    """Triangles that meet edge to edge, and turn from x toward y. They have y down."""

    corners: np.ndarray
    """(triangles, 3, 2)"""
    colors: np.ndarray
    """(triangles, 3, 4): sRGB, with straight alpha."""

    @property
    def nbytes(self) -> int:
        return self.corners.nbytes + self.colors.nbytes


def flattened(patches: Sequence[PaintedArea]) -> Artwork:
    """Later patches lie over earlier ones."""
    if not patches:
        return Artwork(np.empty((0, 3, 2)), np.empty((0, 3, 4)))
    areas = [patch.area for patch in patches]
    seams = shapely.get_parts([None, *(x for area, brush in patches for x in brush.seams(area))])
    side = np.ptp(shapely.total_bounds(areas).reshape(2, 2), axis=0).max()
    grid = 2.0 ** (np.ceil(np.log2(side)) - _GRID_BITS)
    lines = [*shapely.boundary(areas), *_lengthened(seams[shapely.length(seams) > 0], 4 * grid)]
    faces = faces_between(lines, grid)
    tree = shapely.STRtree(shapely.point_on_surface(faces))
    covering, covered = tree.query(areas, "contains")
    painted, covered = np.unique(covered, return_inverse=True)
    triangles, face_of = shapely.get_parts(
        shapely.constrained_delaunay_triangles(faces[painted]), return_index=True
    )
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    corners = np.where(signed_areas(corners)[:, None, None] < 0, corners[:, ::-1], corners)
    light = np.zeros((len(corners), 3, 4))
    for number, patch in enumerate(patches):
        shown = np.flatnonzero(np.isin(face_of, covered[covering == number], kind="table"))
        colors = patch.brush.colors_at(corners[shown])
        alpha = colors[..., 3:]
        light[shown] = light[shown] * (1 - alpha) + np.insert(colors[..., :3], 3, 1, -1) * alpha
        # A corner that is clear keeps the colour that it fades from.
        light[shown, :, :3] += colors[..., :3] * 1e-9
        light[shown, :, 3] += 1e-9
    is_seen = light[..., 3].max(axis=1, initial=0) > _CLEAR
    light[..., :3] /= light[..., 3:]
    return Artwork(corners[is_seen], light[is_seen].clip(0, 1))


def _lengthened(lines: np.ndarray, reach: float) -> list[BaseGeometry]:
    """So that a line which ends on a boundary still cuts it after rounding."""
    longer = []
    for points in map(shapely.get_coordinates, lines):
        if (points[0] != points[-1]).any():
            ways = points[[0, -1]] - points[[1, -2]]
            points[[0, -1]] += ways * reach / np.maximum(np.hypot(*ways.T), 1e-300)[:, None]
        longer.append(shapely.LineString(points))
    return longer
