"""`Gas`: lays a grid of air over the scene, and trades between it and the particles."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray
from scipy.fft import next_fast_len

from motes.base.errors import EffectError
from motes.compiler.contacts.colliders import Collider
from motes.compiler.variables import clock_scope
from motes.engine.clock import Leg
from motes.engine.scalars import ScalarEvaluator
from motes.formula.graph import Node
from motes.formula.library import clamp
from motes.formula.scope import Scope
from motes.geometry.neighbours import padded
from motes.model.interactions import Gas
from motes.runtime.solvers._air_kernels import turn_from_walls
from motes.runtime.solvers.air import Air
from motes.runtime.solvers.group import Group
from motes.runtime.solvers.walls import Surroundings

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

MAX_CELLS = 20_000_000
"""A cell takes about 130 bytes."""
_USUAL_CELLS = {2: 16_000, 3: 64_000}
_FEWEST_ALONG = 4
_ROOM = np.array([[-2.0, -1.0, -2.0], [2.0, 6.0, 2.0]])
"""Round the emitters, in 3D."""
_CANVAS_MARGIN = 0.08
_HALF_A_CELL = 0.501
"""No surface can pass between two cells without coming this near to the middle of one."""
_WILDEST = 1e12
_KERB = 1.0
"""Within so many cells of a surface, particles are turned from it."""


class Solver(Group[Gas]):
    def __init__(self, world: "World", forces: dict["Pool", Gas]) -> None:
        super().__init__(world, forces)
        self.keep_vector("gas.air")
        low, high = self._bounds()
        self._spacing, cells = self._divide(high - low)
        self._origin = padded(((low + high - (np.array(cells) + 1) * self._spacing) / 2)[None])
        self._air = Air(cells, world.threads)
        p = clock_scope(world.effect, "to the air, which is the same for all particles")
        air = self.first
        weather = p(air.cooling), p(air.vorticity), *p.up * p(air.buoyancy), *p(air.wind)
        self._weather = ScalarEvaluator(weather, world.uniforms, world.backend)
        objects = [Collider(name, body) for name, body in world.bodies.items()]
        self._surroundings = Surroundings(world, [objects], self._spacing, _HALF_A_CELL)
        self._kerbs = Surroundings(world, [objects], self._spacing, _KERB)
        self._blocked_for: object = None

    def traits(self, force: Gas, p: Scope) -> Sequence[Node]:
        return clamp(p(force.stir)), clamp(p(force.heat), 0, 1000)

    def before_motion(self) -> None:
        air, size, dt = self._air, self.dimensions, self.world.clock.dt
        per_length = np.float32(1 / self._spacing)
        weather = np.nan_to_num(self._weather(), posinf=0, neginf=0)
        cooling, vorticity, *vectors = weather.clip(-_WILDEST, _WILDEST).tolist()
        lift, wind = (tuple(row) for row in np.reshape(vectors, (2, size)) * per_length)
        members = self.members()
        traits = members.read_vectors(self.traits_column)
        places = (members.read_vectors("position") - self._origin) * per_length
        velocity = members.read_vectors("velocity", 1 / self._spacing)
        leg = self.world.clock.enter(0.0, 1.0)
        self._follow_objects(leg)
        air.blow(wind)
        air.take(places, velocity, traits[:, 0], traits[:, 1].copy())
        air.step(dt, lift, max(cooling, 0), max(vorticity, 0))
        flow = air.flow_at(places + velocity * np.float32(dt / 2))
        self._turn_from_objects(places, velocity, flow, leg)
        members.write_vectors("gas.air", flow, self._spacing)

    def state(self) -> dict[str, ndarray]:
        return {"cells": self._air.cells, "pressure": self._air.pressure, "wind": self._air.wind}

    def restore(self, state: dict[str, ndarray]) -> None:
        for name, array in self.state().items():
            array[:] = state[name].reshape(array.shape)

    def _turn_from_objects(
        self, places: ndarray, velocity: ndarray, flow: ndarray, leg: Leg
    ) -> None:
        """The grid knows an object only to a cell, so the flow is bent to its true surface."""
        near = np.flatnonzero(self._air.is_by_solid(places))
        points = self._from_origin(places.take(near, axis=0))
        walls = self._kerbs.walls_near(points, np.zeros_like(near), leg)
        turn_from_walls(walls, np.float32(self.world.clock.rate), near, velocity, flow)

    def _from_origin(self, places: ndarray) -> ndarray:
        """Still in cells, but from the world's origin and not the grid's."""
        return places + self._origin / np.float32(self._spacing)

    def _follow_objects(self, leg: Leg) -> None:
        poses = self._surroundings.poses(leg)
        if poses is self._blocked_for:
            return
        self._blocked_for, inner = poses, self._air.inner_cells()
        places = padded(np.transpose(np.unravel_index(inner, self._air.shape)))
        walls = self._surroundings.walls_near(self._from_origin(places), np.zeros_like(inner), leg)
        solid = np.flatnonzero(walls.counts)
        self._air.block(inner[solid], walls.velocities[0, solid] * self.world.clock.rate)

    def _bounds(self) -> ndarray:
        canvas, bounds = self.world.effect.canvas, self.first.bounds
        if bounds is not None:
            if len(bounds[0]) != self.dimensions:
                message = f"each corner must be {self.dimensions} numbers here."
                raise EffectError(message, f"{self.first.path}.bounds")
            return np.array(bounds, float)
        if canvas is not None:
            return np.outer([-_CANVAS_MARGIN, 1 + _CANVAS_MARGIN], canvas)
        corners = np.concatenate([_corners_at_start(pool) for pool in self.pools])
        return np.array([corners.min(axis=0), corners.max(axis=0)]) + _ROOM

    def _divide(self, sides: ndarray) -> tuple[float, tuple[int, ...]]:
        """The side of a cell, and how many there are along each axis."""

        def spacing_for(cells: int) -> float:
            spacing = (math.prod(sides.tolist()) / cells) ** (1 / self.dimensions)
            while math.prod(_cells_along(sides, spacing)) > 1.25 * cells:
                spacing *= 1.05
            return float(spacing)

        spacing = self.first.spacing or spacing_for(_USUAL_CELLS[self.dimensions])
        if math.prod(_cells_along(sides, spacing)) > MAX_CELLS:
            raise EffectError(
                f"a grid this fine would not fit in memory: the limit is {MAX_CELLS:,} cells. "
                f"Use a spacing of {spacing_for(int(0.7 * MAX_CELLS)):.3g} or more, or smaller "
                '"bounds".',
                f"{self.first.path}.spacing",
            )
        return spacing, _cells_along(sides, spacing)


def _cells_along(sides: ndarray, spacing: float) -> tuple[int, ...]:
    """Rounded up to counts that the Fourier transform is quick for."""
    counts = [min(max(side / spacing, _FEWEST_ALONG), MAX_CELLS) for side in sides.tolist()]
    return tuple(next_fast_len(math.ceil(count - 1e-6), real=True) for count in counts)


def _corners_at_start(pool: "Pool") -> ndarray:
    """A box round where a pool's particles are first born."""
    matrix, shape = pool.body.matrix(0.0), pool.shape_of(pool.emitter)
    extent = (
        np.zeros((2, 3)) if shape is None else np.nan_to_num(shape.extent(3), posinf=0, neginf=0)
    )
    middle = matrix[:, :3] @ extent.mean(axis=0) + matrix[:, 3]
    half = abs(matrix[:, :3]) @ (extent[1] - extent[0]) / 2
    return np.round([middle - half, middle + half], 3)
