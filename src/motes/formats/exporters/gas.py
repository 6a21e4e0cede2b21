"""What exporters read of the gas: the fields of a body of air, as dense arrays."""

from typing import NamedTuple

import numpy as np

from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import run
from motes.engine.view import View
from motes.runtime.solvers.gas.advection import look_ahead
from motes.runtime.solvers.gas.grid import VELOCITY
from motes.runtime.solvers.gas.solver import GasPlan, air_of

FAINTEST = 1e-3
"""Less of a gas than this is left out."""


class GasBlock(NamedTuple):
    """The cells round all the gas, by x, y and z in the effect's own axes and lengths."""

    amounts: np.ndarray
    """The heat, the smoke and the fuel."""
    velocity: np.ndarray
    """At the cells' middles, with the axis first."""
    first: np.ndarray
    """The number of its first cell, which stays the same for a place from frame to frame."""
    origin: np.ndarray
    """The middle of cell 0."""
    spacing: float


def gas_groups(view: View) -> list[str]:
    return [plan.name for plan in view.runtime.plan.solvers if isinstance(plan, GasPlan)]


def gas_block(view: View, group: str) -> GasBlock:
    """A group's gas at the view's moment, even if that is between two steps."""
    air, dimensions = air_of(view.runtime, group), view.effect.dimensions
    nothing = np.zeros((3, 0, 0, 0), np.float32)
    empty = GasBlock(nothing, nothing, np.zeros(3, np.int64), air.origin.copy(), air.spacing)
    if not air.levels[0].live:
        return empty
    ahead = code_of(look_ahead, dimensions=dimensions)
    heat, grid = run(ahead, (air, view.clock.seconds_into_step())), air.grid(dimensions)
    size = (*grid.size, 1)[:3]
    planes = grid.planes[:, grid.first :][:, : np.prod(size)].reshape(-1, *size[::-1])
    planes = planes.transpose(0, 3, 2, 1)
    has_gas = planes[heat : heat + 3].max(axis=0) > FAINTEST
    if not has_gas.any():
        return empty
    filled = [np.flatnonzero(has_gas.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    box = tuple(slice(max(x[0] - 1, 0), x[-1] + 2) for x in filled)
    velocity = np.zeros((3, *has_gas[box].shape), np.float32)
    for axis in range(dimensions):
        faces = planes[VELOCITY + axis]
        velocity[axis] = (faces[box] + np.roll(faces, -1, axis)[box]) / 2 + air.wind[axis]
    amounts = np.stack([plane[box] for plane in planes[heat : heat + 3]])
    first = air.corner + [part.start for part in box]
    return empty._replace(amounts=amounts, velocity=velocity * np.float32(air.spacing), first=first)


def block_in_space(block: GasBlock, view: View) -> GasBlock:
    """The block in the exporters' space (see `particles`). A canvas's gas is one cell deep."""
    canvas, meter = view.effect.canvas, view.effect.meter
    if canvas is None:
        return block
    (x, y, _), high = block.origin, block.amounts.shape[2]
    velocity = (
        block.velocity[:, :, ::-1] * np.array([1, -1, 0], np.float32)[:, None, None, None] / meter
    )
    first = np.array([block.first[0], 1 - high - block.first[1], 0])
    origin = np.array([x, canvas[1] - y, 0.0]) / meter
    return GasBlock(block.amounts[:, :, ::-1], velocity, first, origin, block.spacing / meter)
