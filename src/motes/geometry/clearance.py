"""Tells in one look-up that a point is well away from a surface.

A mesh has a grid of the distances from its cells' centres. Each is measured when it is first
asked for, so a mesh is ready at once. Threads that race to fill a cell write the same number.
"""

from typing import Any, NamedTuple

from motes.geometry.points import Point, dot, length, minus, moved, point_at, times
from motes.geometry.surfaces import PLANE, SPHERE, Surfaces
from motes.geometry.touching import height_over_mesh

_STEPS = 16
"""A cell holds one more than its distance, in so many parts of a cell; zero until it is known."""
_REACH = 6.0
"""In cells. Greater distances are not told apart."""
_SLACK = 0.1


class Grid(NamedTuple):
    """A mesh's grid, read out of its form once for a whole loop."""

    low: Point
    per_unit: float
    last: Point
    rows: int
    columns: int
    first: int


def grid_of(form: Any) -> Grid:
    last = minus(point_at(form.cells, 0), (1.0, 1.0, 1.0))
    low = point_at(form.low, 0)
    return Grid(low, 1.0 / form.cell, last, form.cells[1], form.cells[2], form.firsts[2])


def is_clear_of_mesh(surfaces: Surfaces, form: Any, grid: Grid, point: Point, gap: float) -> bool:
    """The grid covers the mesh, so a point outside it is no nearer than its shadow on the grid."""
    x, y, z = times(minus(point, grid.low), grid.per_unit)
    x, y = min(max(0.0, x), grid.last[0]), min(max(0.0, y), grid.last[1])
    z = min(max(0.0, z), grid.last[2])
    i, j, k = int(x + 0.5), int(y + 0.5), int(z + 0.5)
    cell = grid.first + (i * grid.rows + j) * grid.columns + k
    if not surfaces.clearances[cell]:
        surfaces.clearances[cell] = _measured(surfaces, form, moved(grid.low, (i, j, k), form.cell))
    spare = (surfaces.clearances[cell] - 1) * (1 / _STEPS) - gap * grid.per_unit
    off_centre = x - i, y - j, z - k
    return spare * abs(spare) > dot(off_centre, off_centre)


def _measured(surfaces: Surfaces, form: Any, centre: Point) -> int:
    reach, slack = _REACH * form.cell, _SLACK * form.cell
    height, _ = height_over_mesh(surfaces, form, (1.0, 1.0, 1.0), centre, reach, slack)
    return 1 + int(max(0.0, min(reach, abs(height)) - slack) / form.cell * _STEPS)


def is_clear_of_primitive(kind: int, half: Point, point: Point, gap: float) -> bool:
    if kind == PLANE:
        return abs(point[1]) > gap
    if kind == SPHERE:
        return abs(length(point) - half[0]) > gap
    return abs(max(abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2])) > gap
