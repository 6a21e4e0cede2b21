"""The loops of the grid of air. Lengths are in cells, and a cell's middle is a whole number.

A field has one quad for each cell; the air's is its velocity and then its heat. `layout` is the
number of cells along each axis and the stride of each, which is 0 along z on a canvas.
"""

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._quads import Quad, dot, get, highest, lowest, part, put, quad, splat
from motes.runtime.solvers.walls import Walls

Layout = tuple[tuple[int, int, int], tuple[int, int, int]]

ZERO, HALF, ONE = float32(0), float32(0.5), float32(1)
_TINY = float32(1e-12)
"""Adding and taking this turns far smaller numbers to 0, before denormals slow the processor."""
_FADING_CELLS = float32(100)
"""Over this distance outside the grid, its flow gives way to the wind."""
_CLEARANCE, _APPROACH = float32(0.25), float32(10)
"""Particles near a surface slow down toward this distance from it, at this rate a second."""


@inlined
def _within(place: Quad, layout: Layout) -> Quad:
    """The nearest place on the grid."""
    cells = layout[0]
    return lowest(highest(place, splat(ZERO)), quad(cells[0] - 1, cells[1] - 1, cells[2] - 1, 0))


@inlined
def _split(coordinate: float32, cells: int) -> tuple[int, float32]:
    inside = min(coordinate, float32(cells - 1)) if coordinate > ZERO else ZERO
    whole = min(int(inside), max(cells - 2, 0))
    return whole, inside - float32(whole)


@inlined
def _locate(place: Quad, layout: Layout) -> tuple[int, float32, float32, float32]:
    """The lowest of the eight cells round a place, and how far the place is toward the others."""
    cells, strides = layout
    i, x = _split(part(place, 0), cells[0])
    j, y = _split(part(place, 1), cells[1])
    k, z = _split(part(place, 2), cells[2])
    return i * strides[0] + j * strides[1] + k * strides[2], x, y, z


@inlined
def _sample(field: ndarray, place: Quad, layout: Layout) -> tuple[Quad, Quad, Quad]:
    """The field at a place, and the least and the most of what that was blended from."""
    first, x, y, z = _locate(place, layout)
    dx, dy, dz = layout[1]
    value, minimum, maximum = splat(ZERO), get(field, first), get(field, first)
    for layer in range(2 if dz else 1):
        cell = first + layer * dz
        a, b = get(field, cell), get(field, cell + dx)
        c, d = get(field, cell + dy), get(field, cell + dx + dy)
        minimum = lowest(minimum, lowest(lowest(a, b), lowest(c, d)))
        maximum = highest(maximum, highest(highest(a, b), highest(c, d)))
        near, far = a + (b - a) * x, c + (d - c) * x
        value += (near + (far - near) * y) * (z if layer else ONE - z)
    return value, minimum, maximum


@compiled
def advect(
    start: int,
    stop: int,
    layout: Layout,
    air: ndarray,
    dt: float,
    guess: ndarray,
    is_first_pass: bool,
    out: ndarray,
) -> None:
    """MacCormack's scheme. The first pass looks upstream; the second takes its blur back out."""
    cells, strides = layout
    edge = min(strides[2], 1)
    for i in range(start, stop):
        for j in range(1, cells[1] - 1):
            for k in range(edge, cells[2] - edge):
                cell = i * strides[0] + j * strides[1] + k
                here, travel = quad(i, j, k, 0), get(air, cell) * dt
                value, minimum, maximum = _sample(air, here - travel, layout)
                if not is_first_pass:
                    blurred = _sample(guess, here + travel, layout)[0]
                    value = lowest(
                        highest(value + (get(air, cell) - blurred) * HALF, minimum), maximum
                    )
                put(out, cell, value + _TINY - _TINY)


@compiled
def confine(layout: Layout, air: ndarray, strength: float, curls: ndarray) -> None:
    """Vorticity confinement: pushes the air round the places where it spins most."""
    dx, dy, dz = layout[1]
    for cell in range(dx, len(air) - dx):
        along_x = get(air, cell + dx) - get(air, cell - dx)
        along_y = get(air, cell + dy) - get(air, cell - dy)
        along_z = get(air, cell + dz) - get(air, cell - dz)
        x = part(along_y, 2) - part(along_z, 1)
        y = part(along_z, 0) - part(along_x, 2)
        z = part(along_x, 1) - part(along_y, 0)
        put(curls, cell, quad(x, y, z, np.sqrt(x * x + y * y + z * z)) * HALF)
    for cell in range(dx, len(air) - dx):
        x = curls[cell + dx, 3] - curls[cell - dx, 3]
        y = curls[cell + dy, 3] - curls[cell - dy, 3]
        z = curls[cell + dz, 3] - curls[cell - dz, 3]
        a, b, c = curls[cell, 0], curls[cell, 1], curls[cell, 2]
        scale = strength / (np.sqrt(x * x + y * y + z * z) + float32(1e-6))
        push = quad(y * c - z * b, z * a - x * c, x * b - y * a, 0) * scale
        put(air, cell, get(air, cell) + push)


@compiled
def deposit(
    layout: Layout, places: ndarray, gifts: ndarray, heat: ndarray, air: ndarray, stirred: ndarray
) -> None:
    """Heats the cells round each place, and sums the gifts there: velocity times stir, and stir.

    A cell is as hot as the hottest particle in it, so the flow does not depend on their number.
    """
    dx, dy, dz = layout[1]
    for particle in range(len(places)):
        place = get(places, particle)
        outside = place - _within(place, layout)
        if dot(outside, outside) != ZERO:
            continue
        first, x, y, z = _locate(place, layout)
        gift, own_heat = get(gifts, particle), heat[particle]
        for layer in range(2 if dz else 1):
            share = z if layer else ONE - z
            for i, j in ((0, 0), (1, 0), (0, 1), (1, 1)):
                weight = (x if i else ONE - x) * (y if j else ONE - y) * share
                cell = first + i * dx + j * dy + layer * dz
                warmth = quad(-np.inf, -np.inf, -np.inf, own_heat * min(weight + weight, ONE))
                put(air, cell, highest(warmth, get(air, cell)))
                put(stirred, cell, get(stirred, cell) + gift * weight)


@compiled
def read_cells(layout: Layout, field: ndarray, places: ndarray, out: ndarray) -> None:
    """What a flat field holds for the cell nearest to each place."""
    dx, dy, dz = layout[1]
    for particle in range(len(places)):
        place = _within(get(places, particle), layout) + HALF
        cell = int(part(place, 0)) * dx + int(part(place, 1)) * dy + int(part(place, 2)) * dz
        out[particle] = field[cell]


@compiled
def turn_from_walls(
    walls: Walls, steps_a_second: float, rows: ndarray, velocity: ndarray, flow: ndarray
) -> None:
    """Bends these rows of the flow. Particles lag behind it, so their own closing counts too."""
    for i, row in enumerate(rows):
        for wall in range(walls.counts[i]):
            normal, carried = get(walls.normals[wall], i), get(walls.velocities[wall], i)
            allowed = (walls.distances[wall, i] - _CLEARANCE) * _APPROACH
            slowest = dot(carried, normal) * steps_a_second - allowed
            by_flow = max(slowest - dot(get(flow, row), normal), ZERO)
            by_lag = max(slowest - dot(get(velocity, row), normal), ZERO)
            put(flow, row, get(flow, row) + normal * (by_flow + by_lag))


@compiled
def read_flow(
    start: int, stop: int, layout: Layout, faces: ndarray, wind: ndarray, places: ndarray
) -> None:
    """Replaces each place with the velocity there. A cell holds the flow through its low faces."""
    for particle in range(start, stop):
        place = get(places, particle)
        x = part(_sample(faces, place + quad(HALF, 0, 0, 0), layout)[0], 0)
        y = part(_sample(faces, place + quad(0, HALF, 0, 0), layout)[0], 1)
        z = ZERO
        if layout[1][2]:
            z = part(_sample(faces, place + quad(0, 0, HALF, 0), layout)[0], 2)
        outside = place - _within(place, layout)
        faded = np.sqrt(dot(outside, outside)) / _FADING_CELLS
        flow = quad(x, y, z, 0)
        put(places, particle, flow + (get(wind, 0) - flow) * (faded if faded < ONE else ONE))


@compiled
def find_faces(
    layout: Layout, air: ndarray, is_air: ndarray, solids: ndarray, faces: ndarray, outflow: ndarray
) -> None:
    """The flow through a face is the mean of its two cells, or else the solid's own."""
    dx, dy, dz = layout[1]
    for cell in range(dx, len(air)):
        here = get(air, cell)
        faces[cell, 0] = HALF * (part(here, 0) + air[cell - dx, 0])
        faces[cell, 1] = HALF * (part(here, 1) + air[cell - dy, 1])
        faces[cell, 2] = HALF * (part(here, 2) + air[cell - dz, 2])
        if is_air[cell] * is_air[cell - dx] * is_air[cell - dy] * is_air[cell - dz] == ZERO:
            for axis in range(3):
                other = cell - layout[1][axis]
                if is_air[cell] * is_air[other] == ZERO:
                    faces[cell, axis] = solids[other if is_air[cell] else cell, axis]
    for cell in range(dx, len(air) - dx):
        leaving = faces[cell + dx, 0] + faces[cell + dy, 1] + faces[cell + dz, 2]
        outflow[cell] = leaving - (faces[cell, 0] + faces[cell, 1] + faces[cell, 2])


@compiled
def outflow_under(layout: Layout, is_air: ndarray, pressure: ndarray, outflow: ndarray) -> None:
    """What these pressures drive out of each cell."""
    first = layout[1][0]
    count = len(pressure) - 2 * first
    own, out = pressure[first:], outflow[first:]
    for stride in layout[1]:
        low, high = pressure[first - stride :], pressure[first + stride :]
        is_low_air, is_high_air = is_air[first - stride :], is_air[first + stride :]
        for n in range(count if stride else 0):
            out[n] += (own[n] - low[n]) * is_low_air[n] + (own[n] - high[n]) * is_high_air[n]


@compiled
def push(layout: Layout, is_air: ndarray, pressure: ndarray, faces: ndarray, air: ndarray) -> None:
    """Speeds up the flow through each open face, and its two cells by half as much each."""
    dx, dy, dz = layout[1]
    for cell in range(dx, len(air)):
        own = pressure[cell]
        x = (pressure[cell - dx] - own) * is_air[cell - dx] * is_air[cell]
        y = (pressure[cell - dy] - own) * is_air[cell - dy] * is_air[cell]
        z = (pressure[cell - dz] - own) * is_air[cell - dz] * is_air[cell]
        put(faces, cell, get(faces, cell) + quad(x, y, z, 0))
        put(air, cell, get(air, cell) + quad(x, y, z, 0) * HALF)
        air[cell - dx, 0] += HALF * x
        air[cell - dy, 1] += HALF * y
        air[cell - dz, 2] += HALF * z


@compiled
def slip(layout: Layout, solid: ndarray, is_air: ndarray, solids: ndarray, air: ndarray) -> None:
    """Gives each solid cell the air beside it, less what would go through, so that none clings."""
    for cell in solid:
        total, toward, count = splat(ZERO), splat(ZERO), ZERO
        for axis in range(3):
            for side in (-1, 1):
                other = cell + side * layout[1][axis]
                if is_air[other] and not is_air[cell]:
                    total += get(air, other)
                    toward += quad(axis == 0, axis == 1, axis == 2, 0) * side
                    count += ONE
        beside = total * (ONE / max(count, ONE))
        through = dot(beside - get(solids, cell), toward) / max(dot(toward, toward), ONE)
        put(air, cell, beside - toward * through)
