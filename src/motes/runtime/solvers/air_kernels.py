"""The loops of the grid of air. Lengths are in cells, and a cell's middle is a whole number.

A field has one quad for each cell; the air's is its velocity and then its heat. Every loop runs
over a range of cells or of particles.
"""

from typing import Annotated

import numpy as np
from numpy import ndarray

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import Const, inlined, vectorized
from motes.backend.functions.simd import splat, vector
from motes.geometry.quads import dot
from motes.runtime.solvers.walls import Walls

_TINY = 1e-12
"""Adding and taking this turns far smaller numbers to 0, before denormals slow the processor."""
_FADING_CELLS = 100
"""Over this distance outside the grid, its flow gives way to the wind."""
_CLEARANCE, _APPROACH = 0.25, 10
"""Particles near a surface slow down toward this distance from it, at this rate a second."""
_LEAK = 1e-5
"""A trace of give, so that air shut in by a moving wall still has a solution."""

Quads = Annotated[ndarray, np.float32, (-1, 4)]
Numbers = Annotated[ndarray, np.float32]
Triple = tuple[int, int, int]


@struct
class AirArrays(Struct):
    """What the loops work on: the grid's flat fields, and then what each call is given."""

    layout: Annotated[ndarray, np.int64, (2, 3)]
    """The number of cells along each axis, and the stride of each, which is 0 along z in 2D."""
    air: Quads
    faces: Quads
    """The flow through each cell's low faces."""
    wind: Annotated[ndarray, np.float32, (4,)]
    guess: Quads
    result: Quads
    is_air: Numbers
    solids: Quads
    """The velocity of each solid cell."""
    solid_cells: Annotated[ndarray, np.int64]
    is_by_solid: Annotated[ndarray, np.bool_]

    dt: float = 0.0
    confinement: float = 0.0
    pressure: Numbers
    outflow: Numbers
    places: Quads
    gifts: Quads
    heat: Numbers
    answers: Annotated[ndarray, np.bool_]

    def __init__(self, layout: ndarray, wind: ndarray, *fields: ndarray) -> None:
        super().__init__(layout=layout, wind=wind)
        self.air, self.faces, self.guess, self.result = fields

    @property
    def cells(self) -> Triple:
        return self.layout[0, 0], self.layout[0, 1], self.layout[0, 2]

    @property
    def strides(self) -> Triple:
        return self.layout[1, 0], self.layout[1, 1], self.layout[1, 2]


@inlined
def _within(place: ndarray, cells: Triple) -> ndarray:
    """The nearest place on the grid."""
    return np.minimum(vector(cells[0] - 1, cells[1] - 1, cells[2] - 1, 0), np.maximum(0, place))


@inlined
def _split(coordinate: float, cells: int) -> tuple[int, float]:
    inside = min(max(0.0, coordinate), cells - 1)
    whole = min(int(inside), max(cells - 2, 0))
    return whole, inside - whole


@inlined
def _locate(place: ndarray, cells: Triple, strides: Triple) -> tuple[int, float, float, float]:
    """The lowest of the eight cells round a place, and how far the place is toward the others."""
    (i, x), (j, y), (k, z) = [_split(place[axis], cells[axis]) for axis in range(3)]
    return i * strides[0] + j * strides[1] + k * strides[2], x, y, z


@inlined
def _sample(
    field: ndarray, place: ndarray, cells: Triple, strides: Triple
) -> tuple[ndarray, ndarray, ndarray]:
    """The field at a place, and the least and the most of what that was blended from."""
    first, x, y, z = _locate(place, cells, strides)
    dx, dy, dz = strides
    value, minimum, maximum = splat(0, 4), field[first].copy(), field[first].copy()
    for layer, share in ((0, 1 - z), (1, z)):
        cell = first + layer * dz
        a, b, c, d = field[cell], field[cell + dx], field[cell + dy], field[cell + dx + dy]
        minimum = np.minimum(np.minimum(np.minimum(d, c), np.minimum(b, a)), minimum)
        maximum = np.maximum(np.maximum(np.maximum(d, c), np.maximum(b, a)), maximum)
        near, far = a + (b - a) * x, c + (d - c) * x
        value += (near + (far - near) * y) * share
        if not dz:
            break
    return value, minimum, maximum


def advect(grid: AirArrays, start: int, stop: int, corrects: Const) -> None:
    """One pass of MacCormack's scheme, over these layers along x.

    The first looks upstream, into `guess`. The second takes the blur back out, into `result`.
    """
    cells, strides, air, guess = grid.cells, grid.strides, grid.air, grid.guess
    edge, out = min(strides[2], 1), grid.result if corrects else guess
    for i in range(start, stop):
        for j in range(1, cells[1] - 1):
            for k in range(edge, cells[2] - edge):
                cell = i * strides[0] + j * strides[1] + k
                here, travel = vector(i, j, k, 0), air[cell] * grid.dt
                value, minimum, maximum = _sample(air, here - travel, cells, strides)
                if corrects:
                    value += (air[cell] - _sample(guess, here + travel, cells, strides)[0]) * 0.5
                    value = np.minimum(maximum, np.maximum(minimum, value))
                out[cell] = value + _TINY - _TINY


def confine(grid: AirArrays, start: int, stop: int) -> None:
    """Vorticity confinement: pushes the air round the places where it spins most."""
    (dx, dy, dz), air, curls = grid.strides, grid.air, grid.guess
    curls[:] = 0
    for cell in range(start + dx, stop - dx):
        along_x, along_y, along_z = [air[cell + step] - air[cell - step] for step in (dx, dy, dz)]
        x, y, z = along_y[2] - along_z[1], along_z[0] - along_x[2], along_x[1] - along_y[0]
        curls[cell] = vector(x, y, z, np.sqrt(x * x + y * y + z * z)) * 0.5
    for cell in range(start + dx, stop - dx):
        x, y, z = [curls[cell + step, 3] - curls[cell - step, 3] for step in (dx, dy, dz)]
        a, b, c = curls[cell, 0], curls[cell, 1], curls[cell, 2]
        scale = np.float32(grid.confinement) / (np.sqrt(x * x + y * y + z * z) + 1e-6)
        air[cell] += vector(y * c - z * b, z * a - x * c, x * b - y * a, 0) * scale


def deposit(grid: AirArrays, start: int, stop: int) -> None:
    """Heats the cells round each place, and adds to `guess` its velocity times stir, and stir.

    A cell is as hot as the hottest particle in it, so the flow does not depend on their number.
    """
    cells, (dx, dy, dz), air, stirred = grid.cells, grid.strides, grid.air, grid.guess
    for particle in range(start, stop):
        place = grid.places[particle].copy()
        outside = place - _within(place, cells)
        if dot(outside, outside):
            continue
        first, x, y, z = _locate(place, cells, (dx, dy, dz))
        gift, heat = grid.gifts[particle].copy(), grid.heat[particle]
        for layer in range(2 if dz else 1):
            share = z if layer else 1 - z
            for i, j in ((0, 0), (1, 0), (0, 1), (1, 1)):
                weight = (x if i else 1 - x) * (y if j else 1 - y) * share
                cell = first + i * dx + j * dy + layer * dz
                air[cell, 3] = max(air[cell, 3], heat * min(weight + weight, 1.0))
                stirred[cell] += gift * weight


def look_for_solids(grid: AirArrays, start: int, stop: int) -> None:
    """Answers with `is_by_solid` of the cell nearest to each place."""
    cells, (dx, dy, dz) = grid.cells, grid.strides
    for particle in range(start, stop):
        place = _within(grid.places[particle].copy(), cells) + 0.5
        cell = int(place[0]) * dx + int(place[1]) * dy + int(place[2]) * dz
        grid.answers[particle] = grid.is_by_solid[cell]


def turn_from_walls(
    walls: Walls,
    steps_a_second: float,
    rows: ndarray,
    velocity: ndarray,
    flow: ndarray,
    start: int,
    stop: int,
) -> None:
    """Bends these rows of the flow. Particles lag behind it, so their own closing counts too."""
    for i in range(start, stop):
        own, bent = _quad(velocity[rows[i]]), _quad(flow[rows[i]])
        for wall in range(walls.counts[i]):
            normal, carried = _quad(walls.normals[wall, i]), _quad(walls.velocities[wall, i])
            allowed = (walls.distances[wall, i] - _CLEARANCE) * _APPROACH
            slowest = dot(carried, normal) * np.float32(steps_a_second) - allowed
            by_flow = max(slowest - dot(bent, normal), 0.0)
            by_lag = max(slowest - dot(own, normal), 0.0)
            bent[:] = bent + normal * (by_flow + by_lag)


def _quad(row: ndarray) -> ndarray:
    """A row whose length is known while compiling, so that it can be used as a vector."""
    return row[:4]


def read_flow(grid: AirArrays, start: int, stop: int) -> None:
    """Replaces each place with the velocity there."""
    cells, strides, faces = grid.cells, grid.strides, grid.faces
    for particle in range(start, stop):
        place = grid.places[particle].copy()
        x = _sample(faces, place + vector(0.5, 0, 0, 0), cells, strides)[0][0]
        y = _sample(faces, place + vector(0, 0.5, 0, 0), cells, strides)[0][1]
        z = _sample(faces, place + vector(0, 0, 0.5, 0), cells, strides)[0][2] if strides[2] else 0
        outside, flow = place - _within(place, cells), vector(x, y, z, 0)
        faded = min(1.0, np.sqrt(dot(outside, outside)) / _FADING_CELLS)
        grid.places[particle] = flow + (grid.wind - flow) * faded


def find_faces(grid: AirArrays, start: int, stop: int) -> None:
    """The flow through a face is the mean of its two cells, or else the solid's own."""
    (dx, dy, dz), air, is_air, faces = grid.strides, grid.air, grid.is_air, grid.faces
    for cell in range(start + dx, stop):
        for axis, stride in enumerate((dx, dy, dz)):
            other = cell - stride
            if is_air[cell] * is_air[other]:
                faces[cell, axis] = 0.5 * (air[cell, axis] + air[other, axis])
            else:
                faces[cell, axis] = grid.solids[other if is_air[cell] else cell, axis]
    for cell in range(start + dx, stop - dx):
        leaving = faces[cell + dx, 0] + faces[cell + dy, 1] + faces[cell + dz, 2]
        grid.outflow[cell] = leaving - (faces[cell, 0] + faces[cell, 1] + faces[cell, 2])


@vectorized
def find_outflow(grid: AirArrays, start: int, stop: int) -> None:
    """What the pressures drive out of each cell."""
    pressure, is_air, outflow, edge = grid.pressure, grid.is_air, grid.outflow, grid.strides[0]
    for cell in range(start, stop):
        outflow[cell] = pressure[cell] * _LEAK
    for stride in grid.layout[1]:
        for n in range(start + edge, stop - edge if stride else 0):
            own, low, high = pressure[n], n - stride, n + stride
            outflow[n] += (own - pressure[low]) * is_air[low] + (own - pressure[high]) * is_air[
                high
            ]


def apply_pressure(grid: AirArrays, start: int, stop: int) -> None:
    """Speeds up the flow through each open face, and its two cells by half as much each."""
    (dx, dy, dz), air, is_air, pressure = grid.strides, grid.air, grid.is_air, grid.pressure
    for cell in range(start + dx, stop):
        x, y, z = [
            (pressure[cell - step] - pressure[cell]) * is_air[cell - step] * is_air[cell]
            for step in (dx, dy, dz)
        ]
        grid.faces[cell] += vector(x, y, z, 0)
        air[cell] += vector(x, y, z, 0) * 0.5
        air[cell - dx, 0] += 0.5 * x
        air[cell - dy, 1] += 0.5 * y
        air[cell - dz, 2] += 0.5 * z


def slip(grid: AirArrays, start: int, stop: int) -> None:
    """Gives each solid cell the air beside it, less what would go through, so that none clings."""
    for cell in grid.solid_cells[start:stop]:
        total, toward, count = splat(0, 4), splat(0, 4), np.float32(0)
        for axis in range(3):
            for side in (-1, 1):
                other = cell + side * grid.layout[1, axis]
                if grid.is_air[other] and not grid.is_air[cell]:
                    total += grid.air[other]
                    toward += vector(axis == 0, axis == 1, axis == 2, 0) * side
                    count += 1
        beside = total * (1 / max(count, np.float32(1)))
        through = dot(beside - grid.solids[cell], toward) / max(dot(toward, toward), 1.0)
        grid.air[cell] = beside - toward * through
