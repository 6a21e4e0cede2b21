"""`Liquid`: its fields, in the units of the pressure solver."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from motes.formula.graph import Node
from motes.formula.library import clamp
from motes.formula.operations import FLOAT
from motes.formula.scope import Scope
from motes.geometry.neighbours import Neighbours
from motes.model.interactions import Liquid
from motes.runtime.solvers import pressure
from motes.runtime.solvers._member_kernels import apply_ramps
from motes.runtime.solvers.members import Members
from motes.runtime.solvers.packed import SubSteppedSolver, near_top
from motes.runtime.solvers.walls import Walls

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

_BEARABLE_PRESSURE = 0.12
_MIXING_RATE = 1000.0
"""How quickly, per second, neighbours share their velocities at a viscosity of 1."""
_MIN_GRIP, _GRIP = 40.0, 1500.0
"""The same between a wall and what is beside it, at viscosities of 0 and 1."""
_MIN_HOLD, _HOLD = 5.0, 150.0
"""The most acceleration that this can give, in meters. It stills a pool but lets a flood run."""
_COHESION = 40.0
"""About the acceleration between two neighbours at a cohesion of 1, in meters."""


class Solver(SubSteppedSolver[Liquid]):
    reach, wall_reach = pressure.REACH, pressure.WALL_REACH
    max_neighbours, longest_stride = pressure.MAX_NEIGHBOURS, 0.8

    def __init__(self, world: "World", forces: dict["Pool", Liquid]) -> None:
        super().__init__(world, forces)
        self.agreed("spacing", lambda force: force.rest_spacing(self.meter))
        self.columns["pressure"] = FLOAT
        self._pressure = pressure.PressureSolver(self.dimensions, world.threads)

    def traits(self, force: Liquid, p: Scope) -> Sequence[Node]:
        return clamp(p(force.viscosity)), clamp(p(force.cohesion))

    def rate_for_load(self, members: Members) -> float:
        for_pressure = math.sqrt(near_top(abs(members.read("pressure"))) / _BEARABLE_PRESSURE)
        return max(for_pressure, _MIXING_RATE * near_top(members.read(f"{self.traits_column}.0")))

    def solve(
        self, members: Members, near: Neighbours, walls: Walls, velocity: ndarray, seconds: float
    ) -> tuple[ndarray, ndarray]:
        squared = np.float32(seconds * seconds)
        traits = members.read_vectors(self.traits_column)
        material = material_of(traits, seconds, self.spacing / self.meter)
        last = members.read("pressure") * squared
        flow = self._pressure.solve(near, walls, velocity, material, last)
        members.write("pressure", flow.pressure / squared)
        return flow.velocity, flow.shift


def material_of(traits: ndarray, seconds: float, meters: float) -> ndarray:
    """Turns each viscosity and cohesion into the solver's material, in place.

    That is for a sub-step and a spacing. The caps are what a sub-step takes without overshooting.
    """
    per_acceleration = seconds * seconds / meters
    ramps = [  # The value at a viscosity and cohesion of 0, the gain from each, and the cap.
        (0, _MIXING_RATE * seconds / 2, 0, 0.5),
        (0, 0, _COHESION * per_acceleration, 0.05),
        (_MIN_GRIP * seconds, _GRIP * seconds, 0, 2),
        (_MIN_HOLD * per_acceleration, _HOLD * per_acceleration, 0, math.inf),
    ]
    apply_ramps(np.array(ramps, np.float32).T.copy(), traits)
    return traits
