"""Moves the window with the gas, and chooses the strips in it that are live.

A *block* is four cells a side. It is busy if it holds gas, a source or a swift flow, and the strips
in and round busy blocks are live.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import Const, inlined, unoptimized
from motes.backend.functions.intrinsics import has_python, store_vector
from motes.backend.functions.requests import GrowBuffer, Resumable, allocate, request
from motes.backend.functions.simd import LANES, shuffle
from motes.base.errors import EffectWarning
from motes.runtime.solvers.gas.air import Air, AirParticles, Weather
from motes.runtime.solvers.gas.grid import (
    DEAD,
    FRESH,
    FUEL,
    HEAT,
    PLANES,
    SAVED_PLANES,
    SCRATCH,
    SMOKE,
    VELOCITY,
    CellStrip,
    Grid,
    sweep,
    zero,
)
from motes.runtime.solvers.gas.sources import is_giving, reach_of

BLOCK = 4
TRACE = 0.003
"""Less smoke or fuel than this is not worth following."""
_WARM = 0.05
"""Nor is less heat than this."""
_SWIFT = 0.2
"""A flow counts without gas in it, if it has this share of the greatest speed in the gas."""
_WAKE = 12
"""Such a flow is followed for so many cells beyond the box round the gas."""
_MAX_MARGIN = 6
"""In blocks."""
_ROOMY = 2.5
"""A window is fitted again when it has this many times the cells that a new one would."""


@request
class AirIsCramped(NamedTuple):
    """Tells the host that the gas has outgrown the largest window."""

    air: Air

    def answer(self, host: object) -> None:
        message = (
            f"{self.air.path}.spacing: the gas has spread over more than the limit of "
            f"{self.air.max_cells:,} cells, so its far side is cut off. Use a spacing of "
            f'{1.5 * self.air.spacing:.3g} or more, or give it "bounds" or more "dissipation".'
        )
        warnings.warn(message, EffectWarning, stacklevel=2)


@unoptimized
def follow_gas(air: Air, particles: AirParticles, weather: Weather) -> Resumable[bool]:
    """Fits the window and its live strips to the gas. Returns whether the strips changed."""
    dimensions, box = len(weather.wind), np.empty((3, 3), np.int64)
    if air.follows_gas:
        yield from sweep(_survey, air.grid(dimensions), (weather.wind,), 6.0)
        margin = _find_box(air, air.grid(dimensions), particles, weather, box)
    elif air.levels[0].live:
        return False
    else:
        box[:2], box[2], margin = air.limits, air.limits[0], 0
    if box[0, 0] > box[1, 0]:
        air.levels[0].live = air.levels[0].pitch = 0
        return False
    if _round_box(air, box, dimensions) and not air.is_cramped:
        air.is_cramped = True
        if has_python():
            yield AirIsCramped(air)
    was_moved = not _suits(air, box, dimensions)
    if was_moved:
        _add_slack(air, box, dimensions)
        yield from _move(air, box, dimensions)
        yield from sweep(_survey, air.grid(dimensions), (weather.wind,), 6.0)
    size = air.levels[0].size
    across, up, deep = size[0] // BLOCK, size[1] // BLOCK, (size[2] + BLOCK - 1) // BLOCK
    marks = yield from allocate(air.blocks, np.uint8, across * up * deep)
    blocks = marks.reshape(deep, up, across)
    _mark_blocks(air, air.grid(dimensions), particles, weather.dt, blocks, margin)
    return _list_strips(air, air.grid(dimensions), blocks) or was_moved


@inlined
def _survey(grid: Grid, strip: CellStrip, wind: tuple[np.float32, ...]) -> None:
    """Notes the most gas and the greatest speed in each half of a strip, in its first cells."""
    at = strip.at
    gas = np.maximum(grid.load(SMOKE, at), grid.load(FUEL, at))
    gas = np.maximum(gas, grid.load(HEAT, at) * (TRACE / _WARM))
    flow = [grid.load(VELOCITY + axis, at) for axis in range(len(grid.size))]
    # The flow is stored less the wind, so the inside of the ground would seem to rush upwind.
    in_world = max(*[abs(part + wind[axis]) for axis, part in enumerate(flow)])
    speed = np.minimum(max(*[abs(part) for part in flow]), in_world)
    store_vector(grid.planes[SCRATCH], at, _most_in_halves(gas))
    store_vector(grid.planes[SCRATCH], at + 2, _most_in_halves(speed))


@inlined
def _most_in_halves(values: ndarray) -> ndarray:
    pairs = np.maximum(shuffle(values, 0, 4, 1, 5), shuffle(values, 2, 6, 3, 7))
    return np.maximum(shuffle(pairs, 0, 1), shuffle(pairs, 2, 3))


@inlined
def _is_busy(air: Air, grid: Grid, at: int, half: int) -> bool:
    notes = grid.planes[SCRATCH]
    is_swift = air.fastest > 0 and notes[at + 2 + half] > _SWIFT * air.fastest
    return notes[at + half] > TRACE or is_swift


def _find_box(air: Air, grid: Grid, particles: AirParticles, weather: Weather, box: ndarray) -> int:
    """Writes the lowest and highest cell that must be live, and one to keep if not all can be.

    Returns the margin round what is busy, in blocks.
    """
    dimensions, notes, fastest = len(grid.size), grid.planes[SCRATCH], 0.0
    air.has_gas = False
    for axis in range(3):
        box[0, axis], box[1, axis] = air.limits[1, axis], air.limits[0, axis]
        box[2, axis] = air.corner[axis] + air.levels[0].size[axis] // 2
    for row in grid.strips:
        for half in (0, 1):
            if notes[row[3] + half] > TRACE:
                air.has_gas, fastest = True, max(fastest, float(notes[row[3] + 2 + half]))
                _include_block(air, box, row, half, dimensions)
    air.fastest = fastest
    for n in range(len(particles.places)):
        if is_giving(air, particles, n, dimensions):
            lows, highs = reach_of(air, particles, n, weather.dt)
            air.has_gas = True
            for axis in tuple(range(dimensions)):
                box[0, axis] = min(box[0, axis], math.floor(lows[axis]))
                box[1, axis] = max(box[1, axis], math.ceil(highs[axis]))
                box[2, axis] = math.floor(particles.places[n, axis])
    _include_swift_air(air, grid, box)
    travel = (fastest + max(*[abs(x) for x in weather.wind])) * weather.dt
    margin = min(int(travel / BLOCK + 1.5), _MAX_MARGIN)
    for axis in range(dimensions * air.has_gas):
        box[0, axis] = max(box[0, axis] - BLOCK * margin, air.limits[0, axis])
        box[1, axis] = min(box[1, axis] + BLOCK * margin, air.limits[1, axis])
    return margin


def _include_swift_air(air: Air, grid: Grid, box: ndarray) -> None:
    """Widens the gas's box, but not without end: a wind that blows at a plane stirs all the air."""
    dimensions = len(grid.size)
    around = [(box[0, axis] - _WAKE, box[1, axis] + _WAKE) for axis in range(dimensions)]
    for row in grid.strips:
        for half in (0, 1):
            if _is_busy(air, grid, row[3], half):
                _include_block(air, box, row, half, dimensions)
    for axis, (low, high) in enumerate(around):
        box[0, axis], box[1, axis] = max(box[0, axis], low), min(box[1, axis], high)


@inlined
def _include_block(air: Air, box: ndarray, row: ndarray, half: int, dimensions: Const) -> None:
    for axis in tuple(range(dimensions)):
        low = (row[axis] & -BLOCK) + air.corner[axis] + BLOCK * half * (axis == 0)
        box[0, axis] = min(box[0, axis], low)
        box[1, axis] = max(box[1, axis], low + BLOCK - 1)


def _round_box(air: Air, box: ndarray, dimensions: int) -> bool:
    """Makes it a window's first cell and the one after its last. Says if it had to be cut."""
    was_cut, room = False, _room(air, dimensions)
    for axis in range(dimensions):
        # Beyond the air are the cells that hold its last faces, and then some that are never live.
        box[0, axis], box[1, axis] = box[0, axis] - 1 & -LANES, box[1, axis] + LANES + 2 & -LANES
    while _volume(box, dimensions, 0) > room:
        longest = 0
        for axis in range(dimensions):
            if box[1, axis] - box[0, axis] > box[1, longest] - box[0, longest]:
                longest = axis
        low, high, kept = box[0, longest], box[1, longest], box[2, longest]
        cut = max((high - low) // 64 & -LANES, LANES)
        if kept - low > high - kept:
            box[0, longest] += cut
        else:
            box[1, longest] -= cut
        was_cut = True
    return was_cut


def _room(air: Air, dimensions: int) -> float:
    """The cells that a window may have. Accepted bounds always fit, with the cells round them."""
    inner = outer = 1.0
    for axis in range(dimensions):
        side = air.limits[1, axis] - air.limits[0, axis] + 1
        inner, outer = inner * side, outer * (side + LANES + 2)
    return outer if inner <= air.max_cells else float(air.max_cells)


def _volume(box: ndarray, dimensions: int, slack: int) -> float:
    cells = 1.0
    for axis in range(dimensions):
        cells *= box[1, axis] - box[0, axis] + 2 * slack
    return cells


def _suits(air: Air, box: ndarray, dimensions: int) -> bool:
    """Whether the window holds the box, and not far more."""
    level = air.levels[0]
    for axis in range(dimensions):
        if box[0, axis] < air.corner[axis] or box[1, axis] > air.corner[axis] + level.size[axis]:
            return False
    return 0 < level.pitch < _ROOMY * _volume(box, dimensions, LANES)


def _add_slack(air: Air, box: ndarray, dimensions: int) -> None:
    """So that the window need not move at every step."""
    if air.follows_gas and _volume(box, dimensions, LANES) <= _room(air, dimensions):
        for axis in range(dimensions):
            box[0, axis] -= LANES * (box[0, axis] >= air.limits[0, axis])
            box[1, axis] += LANES * (box[1, axis] < air.limits[1, axis] + 3)


@unoptimized
def _move(air: Air, box: ndarray, dimensions: Const) -> Resumable[None]:
    """The live strips wait in the planes that are not saved, so no second window is needed."""
    level = air.levels[0]
    count, pitch = level.live, level.pitch
    waiting = yield from allocate(air.blocks, np.int32, 4 * count)
    places = waiting.reshape(count, 4)
    places[:] = level.rows()[:count]
    level.set_size(tuple([box[1, axis] - box[0, axis] for axis in range(dimensions)]), 0)
    half = SAVED_PLANES * max(pitch, level.pitch)
    if 8 * half > len(level.memory.memory):
        # Growing costs a copy, and memory that is not yet touched costs nothing.
        spare = min(half, max(SAVED_PLANES * air.max_cells - half, 0)) * air.follows_gas
        yield GrowBuffer(level.memory, 8 * (half + spare))
    yield from level.make_room()
    floats = level.memory.memory.view(np.float32)
    values = floats[half:][: SAVED_PLANES * count * LANES].reshape(SAVED_PLANES, count, LANES)
    _pack(floats[: SAVED_PLANES * pitch].reshape(SAVED_PLANES, pitch), places, values)
    _shift(places, air.corner, box[0], dimensions)
    zero(floats[: SAVED_PLANES * level.pitch])
    _unpack(air, air.grid(dimensions), places, values)
    zero(floats[SAVED_PLANES * level.pitch : PLANES * level.pitch])


def _shift(places: ndarray, corner: ndarray, new_corner: ndarray, dimensions: int) -> None:
    for axis in range(dimensions):
        for row in places:
            row[axis] += corner[axis] - new_corner[axis]
        corner[axis] = new_corner[axis]


def _pack(planes: ndarray, places: ndarray, values: ndarray) -> None:
    for plane in range(SAVED_PLANES):
        for n in range(len(places)):
            values[plane, n] = planes[plane, places[n, 3] :][:LANES]


def _unpack(air: Air, grid: Grid, places: ndarray, values: ndarray) -> None:
    """Makes these strips live in an empty window, but for those that do not fit."""
    for n in range(len(places)):
        x, y, z = places[n, 0], places[n, 1], places[n, 2]
        if _may_live(air, grid, (x, y, z)):
            at = grid.index_of((x, y, z)[: len(grid.size)])
            air.levels[0].add_strip(at, x, y, z)
            grid.states[at // LANES] = FRESH
            for plane in range(SAVED_PLANES):
                grid.planes[plane, at:][:LANES] = values[plane, n]


@inlined
def _may_live(air: Air, grid: Grid, place: tuple[int, int, int]) -> bool:
    """The outermost rows and layers never do, so that every live cell has neighbours to read."""
    fits = True
    for axis, side in enumerate(grid.size):
        rim, cell = int(axis > 0), place[axis] + air.corner[axis]
        is_allowed = (
            air.limits[0, axis] - (LANES - 1) * (1 - rim) <= cell <= air.limits[1, axis] + 1
        )
        fits = fits and rim <= place[axis] < side - rim and is_allowed
    return fits


def _mark_blocks(
    air: Air, grid: Grid, particles: AirParticles, dt: np.float32, blocks: ndarray, margin: int
) -> None:
    """Leaves a number that is not 0 in each block that is to be live."""
    blocks.reshape(-1)[:] = not air.follows_gas
    if not air.follows_gas:
        return
    for row in grid.strips:
        for half in (0, 1):
            if _is_busy(air, grid, row[3], half):
                blocks[row[2] // BLOCK, row[1] // BLOCK, row[0] // BLOCK + half] = 1
    for n in range(len(particles.places)):
        if is_giving(air, particles, n, len(grid.size)):
            lows, highs = reach_of(air, particles, n, dt)
            (left, right), (bottom, top), (back, front) = [
                _block_range(lows[axis], highs[axis], air.corner[axis], blocks.shape[2 - axis])
                for axis in range(3)
            ]
            for z in range(back if len(grid.size) == 3 else 0, front):
                for y in range(bottom, top):
                    blocks[z, y, min(left, right) : right] = 1
    deep, up, across = blocks.shape
    _widen(blocks.reshape(deep * up, across, 1), margin)
    _widen(blocks, margin)
    _widen(blocks.reshape(1, deep, up * across), margin)


def _block_range(low: float, high: float, corner: int, blocks: int) -> tuple[int, int]:
    first, last = (math.floor(low) - corner) // BLOCK, (math.ceil(high) - corner) // BLOCK
    return max(first, 0), max(min(last + 1, blocks), 0)


def _widen(marks: ndarray, margin: int) -> None:
    """Dilates the marks by `margin` along the middle axis."""
    length = marks.shape[1]
    for outer in range(marks.shape[0]):
        for inner in range(marks.shape[2]):
            for is_back in range(2):
                since = margin + 1
                for step in range(length):
                    n = length - 1 - step if is_back else step
                    since = 0 if marks[outer, n, inner] else since + 1
                    marks[outer, n, inner] = since <= margin


def _list_strips(air: Air, grid: Grid, blocks: ndarray) -> bool:
    """Says whether any strip has come to life or died."""
    level, has_changed = air.levels[0], False
    level.live = 0
    for z in range(level.size[2]):
        for y in range(level.size[1]):
            marks, row = blocks[z // BLOCK, y // BLOCK], grid.index_of((0, y, z)[: len(grid.size)])
            for x in range(0, level.size[0], LANES):
                at, state = row + x, grid.states[(row + x) // LANES]
                if marks[x // BLOCK] | marks[x // BLOCK + 1] and _may_live(air, grid, (x, y, z)):
                    level.add_strip(at, x, y, z)
                    if state == DEAD:
                        grid.states[at // LANES], has_changed = FRESH, True
                elif state != DEAD:
                    grid.states[at // LANES], has_changed = DEAD, True
                    for plane in range(PLANES):
                        grid.planes[plane, at:][:LANES] = 0
    return has_changed
