"""What liquids and grains share: particles that take up room, and move in sub-steps.

In a sub-step the other forces change the velocities, the solver corrects them, and the particles
drift. The drift is swept against the contacts, so nothing leaks whatever the solver does.
"""

import math
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np
from numpy import ndarray

from motes.compiler.contacts.colliders import Collider
from motes.formula.graph import Node, uniform
from motes.formula.library import dot
from motes.formula.operations import UINT
from motes.formula.scope import Scope
from motes.geometry.neighbours import Neighbours, NeighbourSearch, padded
from motes.model.contacts import Kill, Stick
from motes.model.interactions import Liquid, Repel
from motes.runtime.solvers._member_kernels import take_out_shifts
from motes.runtime.solvers.group import Group
from motes.runtime.solvers.members import Members
from motes.runtime.solvers.walls import Surroundings, Walls

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

_SUB_STEPS_A_SECOND = 120, 1920
"""The fewest and the most."""
_MAX_FOR_SPEED = 720
_AFTER_A_FLOOD = 480
"""When most particles are new, their weight is not known yet."""
_EASING = 3.0
"""The share of its sub-steps that it may give up in a second."""
_OUTLIERS = 0.02
"""The share of particles whose speed or load does not count toward the number of sub-steps."""
_BULLET = 8.0
"""One that goes further than this many spacings in a sub-step passes through the others."""
_BALL = {2: math.pi, 3: math.pi * 4 / 3}
_OVERCROWDED = 2.5
_MAX_NEIGHBOURS = 504
"""However much the grains differ in size."""

ForceT = TypeVar("ForceT", bound=Liquid | Repel)


class SubSteppedSolver(Group[ForceT]):
    """The solver works in spacings and sub-steps, on arrays in the neighbour grid's order."""

    takes_over = True
    reach: ClassVar[float]
    wall_reach: ClassVar[float]
    max_neighbours: ClassVar[dict[int, int]]
    longest_stride: ClassVar[float]
    """How many spacings a particle should move in a sub-step, at most."""

    def __init__(self, world: "World", forces: dict["Pool", ForceT]) -> None:
        super().__init__(world, forces)
        for pool, force in forces.items():
            pool.min_radius = force.rest_spacing(self.meter) / 2
        radii = [pool.min_radius for pool in self.pools]
        self.spacing = 2 * max(radii)
        self._finest_in_a_cube = min(max(radii) / min(radii), 1e6) ** self.dimensions
        self.keep_vector("push")
        self.columns["rank"] = UINT  # 1 plus its place in the last sub-step's arrays, or 0.
        walls, size = [_walls_of(pool) for pool in self.pools], self.dimensions
        self._surroundings = Surroundings(world, walls, self.spacing, self.wall_reach)
        maximum = int(min(self.max_neighbours[size] * self._finest_in_a_cube, _MAX_NEIGHBOURS))
        self._search = NeighbourSearch(size, self.reach, maximum, world.threads)
        self._rate = 0.0
        self._bullet_speed = world.uniforms[f"{self.first.path}.bullet_speed"]

    def solve(
        self, members: Members, near: Neighbours, walls: Walls, velocity: ndarray, seconds: float
    ) -> tuple[ndarray, ndarray]:
        """Returns the velocities and the shifts."""
        raise NotImplementedError

    def rate_for_load(self, members: Members) -> float:
        """The sub-steps a second that it takes to bear the particles' weight."""
        raise NotImplementedError

    def takes_part(self, p: Scope, age: Node) -> Node:
        bullet_speed = uniform(f"{self.first.path}.bullet_speed")
        return (age >= 0) & (dot(p.velocity, p.velocity) < bullet_speed * bullet_speed)

    def move(self) -> None:
        """Leaves the last acceleration by neighbours in `push`, for frames between steps."""
        for pool in self.pools:
            pool.rows.block("push")[:, : pool.rows.count] = 0
        count = self._count_sub_steps()
        for index in range(count):
            self._sub_step(index / count, (index + 1) / count)

    def state(self) -> dict[str, ndarray]:
        return {"rate": np.array([self._rate])}

    def restore(self, state: dict[str, ndarray]) -> None:
        self._rate = float(state["rate"][0])
        if not 0 <= self._rate <= _SUB_STEPS_A_SECOND[1]:
            raise ValueError("a rate of sub-steps is out of range")

    def _count_sub_steps(self) -> int:
        clock = self.world.clock
        clock.enter(1.0, 1.0)
        self._bullet_speed.value = math.inf
        members = self.members()
        self.refuse_too_many(len(members), self.spacing)
        fewest, maximum = _SUB_STEPS_A_SECOND
        rates = [fewest, self._rate / (1 + _EASING * clock.dt)]
        if len(members):
            velocity = members.read_vectors("velocity")
            speed = math.sqrt(near_top(_dot(velocity, velocity))) / self.spacing
            rates += [
                min(speed / self.longest_stride, _MAX_FOR_SPEED),
                self.rate_for_load(members),
            ]
            if 2 * np.count_nonzero(members.read("rank")) < len(members):
                rates.append(_AFTER_A_FLOOD)
        self._rate = min(max(rates), maximum) if len(members) else 0.0
        count = max(math.ceil(self._rate * clock.dt - 1e-6), 1)
        self._bullet_speed.value = _BULLET * self.spacing * count * clock.rate
        return count

    def _sub_step(self, begin: float, end: float) -> None:
        for pool in self.pools:
            pool.kick(begin, end)
        members, seconds = self.members(), (end - begin) * self.world.clock.dt
        speed = self.spacing / seconds
        near = self._search.among(members.read_vectors("position", 1 / self.spacing))
        members.reorder(near.order)
        leg = self.world.clock.enter(begin, end)
        walls = self._surroundings.walls_near(near.points, members.kinds(), leg)
        before = members.read_vectors("velocity", 1 / speed)
        velocity, shift = self.solve(members, near, walls, before, seconds)
        if not (ranks := members.read("rank")).all():
            self._scatter_newborn(near, np.flatnonzero(ranks == 0), shift)
        members.write("rank", np.arange(1, len(members) + 1, dtype=UINT))
        members.write_vectors("velocity", velocity + shift, speed)
        for pool in self.pools:
            pool.drift(begin, end)
        take_out_shifts(velocity, shift, members.read_vectors("velocity", 1 / speed))
        members.write_vectors("velocity", velocity, speed)
        if end == 1:
            members.write_vectors("push", velocity - before, speed / seconds)

    def _scatter_newborn(self, near: Neighbours, new: ndarray, shift: ndarray) -> None:
        """Spreads those born in a crush over the room that they need, which pushing does slowly."""
        size = self.dimensions
        crowd = near.counts[new] * near.thinning[new] / self._finest_in_a_cube
        is_crushed = crowd > _OVERCROWDED * _BALL[size] * self.reach**size
        if count := np.count_nonzero(is_crushed):
            draws = np.random.default_rng(
                [self.world.seed_bits, abs(self.world.clock.step), int(count)]
            )
            spots = padded(draws.uniform(-1, 1, (3 * count + 64, size)))
            radius = (crowd[is_crushed].astype(float) / _BALL[size]) ** (1 / size)
            shift[new[is_crushed]] = spots[_dot(spots, spots) < 1][:count] * radius[:, None]


def near_top(values: ndarray) -> float:
    """The highest value but for a few outliers."""
    index = len(values) - 1 - math.ceil(_OUTLIERS * (len(values) - 1))
    return float(np.partition(values, index)[index])


def _walls_of(pool: "Pool") -> list[Collider]:
    """A drain must not hold the particles back, nor glue keep them off."""
    colliders = [] if pool.contacts is None else pool.contacts.obstacles
    return [each for each in colliders if not isinstance(each.contact, Kill | Stick)]


def _dot(a: ndarray, b: ndarray) -> ndarray:
    products = a * b
    return products[:, 0] + products[:, 1] + products[:, 2]
