"""Finding the border of what is inside: of a function's negative part, of cells, of triangles.

Areas are shapely geometries. Grids are indexed [x, y] or [x, y, z].
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from motes.geometry.arrays import sums_by, unit
from motes.geometry.outlines import signed_areas
from motes.geometry.triangles import Triangles, no_triangles

if TYPE_CHECKING:
    from shapely import Geometry

Function = Callable[[np.ndarray], np.ndarray]

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_MAX_UNITED = 20_000
_SILHOUETTE_CELLS = 2048


def area_of_cells(grid: np.ndarray, size: float) -> "Geometry":
    """The squares of a [row, column] grid that are not zero."""
    import shapely

    rows, columns = np.nonzero(np.diff(grid.astype(np.int8), axis=1, prepend=0, append=0))
    runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    return shapely.transform(shapely.union_all(runs).simplify(0), lambda points: points * size)


def area_of_triangles(corners: np.ndarray) -> "Geometry":
    """What triangles cover. For very many, that is traced from a fine grid."""
    import shapely

    from motes.geometry.chords import flat_grid_points

    corners = corners[signed_areas(corners) != 0].astype(np.float64)
    if len(corners) <= _MAX_UNITED:
        return shapely.union_all(shapely.polygons(corners))
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    step = np.full(2, (high - low).max() / _SILHOUETTE_CELLS)
    levels = np.ones((_SILHOUETTE_CELLS + 1,) * 2, np.float32)
    levels[tuple(flat_grid_points((corners - low) / step).astype(int).T)] = -1
    return area_below_zero(levels, low, step, np.array([low, high])).simplify(step[0])


def area_within(function: Function, box: np.ndarray, cells: int) -> "Geometry":
    """Where a function is negative inside a box."""
    return area_below_zero(*_levels(function, box, cells), box)


def area_below_zero(
    levels: np.ndarray, first: np.ndarray, step: np.ndarray, box: np.ndarray
) -> "Geometry":
    """Marching squares, cut to a box. `levels[0, 0]` is at `first`."""
    import shapely

    levels = np.pad(levels, 1, constant_values=1)
    inside, (width, height) = levels < 0, np.array(levels.shape) - 1
    corners = np.stack([inside[x : x + width, y : y + height] for x, y in _SQUARE], axis=2)
    # A cell's crossings come in order around it, so each two in a row are a segment.
    *cell, side = np.nonzero(corners != np.roll(corners, -1, axis=2))
    ends = np.stack(cell, axis=1) + _SQUARE[np.array([side, (side + 1) % 4])]
    low, high = ends.min(axis=0), ends.max(axis=0)
    before, after = levels[tuple(low.T)], levels[tuple(high.T)]
    share = (before / (before - after)).clip(1e-4, 1 - 1e-4)[:, None]
    points = first + (low - 1 + (high - low) * share) * step
    area = shapely.build_area(
        shapely.multilinestrings(shapely.linestrings(points.reshape(-1, 2, 2)))
    )
    return area.simplify(step.min() / 20).intersection(shapely.box(*box.ravel()))


def surface_at_zero(function: Function, box: np.ndarray, cells: int) -> Triangles:
    """The closed surface of where a function is negative inside a box, by dual contouring.

    Each cell that the surface crosses gets one vertex, and each crossed edge of the grid a quad.
    """

    def clipped(points: np.ndarray) -> np.ndarray:
        levels = function(points)
        for axis, low, high in zip(points.T, *box, strict=True):
            levels = np.maximum(levels, np.maximum(low - axis, axis - high))
        return levels

    levels, first, step = _levels(clipped, box, cells)
    inner, outer, around = _crossed_edges(levels < 0)
    if not len(inner):
        return no_triangles()
    crossings = _roots(clipped, first + inner * step, first + outer * step)
    numbers, quads = np.unique(around, return_inverse=True)
    quads = quads.reshape(-1, 4)
    low = first + np.stack(np.unravel_index(numbers, levels.shape), axis=1) * step
    vertices = _meeting_points(quads, crossings, _normals(clipped, crossings, step))
    vertices = vertices.clip(low - step / 2, low + 1.5 * step)
    faces = _halved(clipped, vertices, quads)
    # Read a little inside each face, so that a sharp edge has a normal for either side.
    corners = vertices[faces]
    probes = corners + (corners.mean(axis=1, keepdims=True) - corners) * 0.3
    normals = _normals(clipped, probes.reshape(-1, 3), step)
    return Triangles(vertices, faces, normals.reshape(-1, 3, 3))


def _levels(
    function: Function, box: np.ndarray, cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A function on a grid that ends half a cell outside the box; its first point; its step."""
    size = box[1] - box[0]
    counts = np.maximum(np.ceil(cells * size / size.max()), min(cells, 8)).astype(int)
    step = size / counts
    first, shape = box[0] - step / 2, counts + 2
    levels = np.empty(shape.prod())
    for start in range(0, len(levels), 1 << 18):
        numbers = np.arange(start, min(start + (1 << 18), len(levels)))
        levels[numbers] = function(first + np.stack(np.unravel_index(numbers, shape), 1) * step)
    return levels.reshape(shape), first, step


def _crossed_edges(inside: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each edge's inner end, its outer end, and the four cells around it, facing outward."""
    edges = []
    for axis, along in enumerate(np.eye(3, dtype=int)):
        start = np.argwhere(np.diff(inside, axis=axis))
        leaves = inside[tuple(start.T)][:, None]
        cells = start[:, None] - np.roll(np.pad(_SQUARE, ((0, 0), (1, 0))), axis, axis=1)
        around = np.ravel_multi_index(tuple(cells.T), inside.shape).T
        inner, outer = start + along * ~leaves, start + along * leaves
        edges.append((inner, outer, np.where(leaves, around, around[:, ::-1])))
    return tuple(np.concatenate(parts) for parts in zip(*edges, strict=True))


def _roots(function: Function, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    for _ in range(10):
        middle = (inner + outer) / 2
        is_inside = (function(middle) < 0)[:, None]
        inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
    return (inner + outer) / 2


def _normals(function: Function, points: np.ndarray, step: np.ndarray) -> np.ndarray:
    slopes = [function(points + nudge) - function(points - nudge) for nudge in np.diag(step / 50)]
    return unit(np.stack(slopes, axis=1) / step)


def _meeting_points(quads: np.ndarray, crossings: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """For each cell, the point nearest to the tangent planes at its crossings.

    That is a sharp corner where there is one. Elsewhere a faint pull holds it to their middle.
    """
    cell = quads.ravel()
    one_of_each = np.unique(cell, return_index=True)[1]
    points, planes = np.repeat(crossings, 4, axis=0), np.repeat(normals, 4, axis=0)
    middles = sums_by(cell, points) / np.bincount(cell)[cell, None]
    pulls = planes * (planes * (points - middles)).sum(axis=1, keepdims=True)
    products = (planes[:, :, None] * planes[:, None]).reshape(-1, 9)
    stiffness = sums_by(cell, products)[one_of_each].reshape(-1, 3, 3) + 0.01 * np.eye(3)
    # Cramer's rule, as LAPACK's rounding differs between machines.
    cofactors = np.cross(np.roll(stiffness, -1, axis=1), np.roll(stiffness, -2, axis=1))
    determinants = (cofactors[:, 0] * stiffness[:, 0]).sum(axis=1, keepdims=True)
    moves = (cofactors * sums_by(cell, pulls)[one_of_each, None]).sum(axis=2) / determinants
    return middles[one_of_each] + moves


def _halved(function: Function, vertices: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Splits each quad along the diagonal that stays nearer to the surface."""
    misses = [np.abs(function(vertices[quads[:, k::2]].mean(axis=1))) for k in (0, 1)]
    turned = np.where((misses[1] < misses[0])[:, None], np.roll(quads, 1, axis=1), quads)
    return turned[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
