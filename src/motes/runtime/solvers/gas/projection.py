"""Makes the air incompressible, but for its swelling: conjugate gradients, guided by multigrid."""

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined, unoptimized
from motes.backend.functions.requests import Resumable
from motes.runtime.solvers.gas.air import Air
from motes.runtime.solvers.gas.forces import FASTEST, SWELLING
from motes.runtime.solvers.gas.grid import (
    DIAGONAL,
    PRESSURE,
    SCRATCH,
    SOLID,
    TINY,
    VELOCITY,
    CellStrip,
    Grid,
    sweep,
)
from motes.runtime.solvers.gas.multigrid import (
    CORRECTION,
    RESIDUAL,
    level_grid,
    pushed_out,
    v_cycle,
)

_DIVERGENCE_LEFT = 0.005
_MAX_ITERATIONS = 40
_RESIDUAL, _CORRECTION = DIAGONAL + RESIDUAL, DIAGONAL + CORRECTION
_DIRECTION, _CHANGE = SCRATCH + 3, SCRATCH + 4


@unoptimized
def project(air: Air, grid: Grid) -> Resumable[None]:
    """Solves for the pressure, from the last step's unless that is worse than none."""
    dimensions = len(grid.size)
    finest = level_grid(air, 0, dimensions)
    at_first = yield from sweep(_find_divergence, grid, (), 5.0)
    left = yield from sweep(_try_pressure, grid, (np.float32(1),), 4.0)
    if not left < at_first:
        left = yield from sweep(_try_pressure, grid, (np.float32(0),), 4.0)
    air.iterations, agreement = 0, np.inf
    while left > _DIVERGENCE_LEFT**2 * at_first and air.iterations < _MAX_ITERATIONS:
        before = agreement
        agreement = yield from v_cycle(air, dimensions)
        yield from sweep(_turn, grid, (np.float32(agreement / before),), 2.0)
        curvature = yield from sweep(_find_change, finest, (), 3.0)
        if not (curvature > 0 and agreement > 0):
            break  # What is left is too small for float32.
        left = yield from sweep(_advance, grid, (np.float32(agreement / curvature),), 3.0)
        air.iterations += 1
    yield from sweep(_apply_pressure, grid, (), 6.0)


@inlined
def _find_divergence(grid: Grid, strip: CellStrip) -> ndarray:
    """Leaves in `SWELLING` what the pressure must drive out, and returns its square."""
    at = strip.at
    is_air = grid.load(DIAGONAL, at) > 0
    wanted = np.where(is_air, grid.load(SWELLING, at) - grid.outflow(at), 0.0)
    grid.store(SWELLING, at, wanted)
    grid.store(PRESSURE, at, np.where(is_air, grid.load(PRESSURE, at) + TINY - TINY, 0.0))
    return wanted * wanted


@inlined
def _try_pressure(grid: Grid, strip: CellStrip, share: np.float32) -> ndarray:
    """Starts from all of the old pressure, or from none of it."""
    at, own = strip.at, grid.load(DIAGONAL, strip.at)
    residual = grid.load(SWELLING, at)
    if share:
        around = [grid.load(PRESSURE, at - n) + grid.load(PRESSURE, at + n) for n in grid.strides]
        residual -= np.where(own > 0, own * grid.load(PRESSURE, at) - np.sum(around, axis=0), 0.0)
    else:
        grid.store(PRESSURE, at, own * 0)
    grid.store(_RESIDUAL, at, residual)
    grid.store(_DIRECTION, at, own * 0)
    return residual * residual


@inlined
def _turn(grid: Grid, strip: CellStrip, kept: np.float32) -> None:
    at = strip.at
    grid.store(_DIRECTION, at, grid.load(_CORRECTION, at) + grid.load(_DIRECTION, at) * kept)


@inlined
def _find_change(finest: Grid, strip: CellStrip) -> ndarray:
    change = pushed_out(finest, _DIRECTION - DIAGONAL, strip.at, True)
    finest.store(_CHANGE - DIAGONAL, strip.at, change)
    return change * finest.load(_DIRECTION - DIAGONAL, strip.at)


@inlined
def _advance(grid: Grid, strip: CellStrip, length: np.float32) -> ndarray:
    at = strip.at
    grid.store(PRESSURE, at, grid.load(PRESSURE, at) + grid.load(_DIRECTION, at) * length)
    residual = grid.load(_RESIDUAL, at) - grid.load(_CHANGE, at) * length
    grid.store(_RESIDUAL, at, residual)
    return residual * residual


@inlined
def _apply_pressure(grid: Grid, strip: CellStrip) -> None:
    at = strip.at
    for axis, stride in enumerate(grid.strides):
        is_open = grid.load(SOLID, at) + grid.load(SOLID, at - stride) == 0
        push = np.where(is_open, grid.load(PRESSURE, at - stride) - grid.load(PRESSURE, at), 0.0)
        flow = grid.load(VELOCITY + axis, at) + push
        grid.store(VELOCITY + axis, at, np.minimum(FASTEST, np.maximum(-FASTEST, flow)))
