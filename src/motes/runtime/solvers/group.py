"""The emitters that share one force between particles."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from numpy import ndarray

from motes.base.errors import EffectError
from motes.compiler.variables import age_at, life_scope
from motes.engine.pool_kernel import PoolKernel
from motes.formula.graph import Node, as_node, column, uniform
from motes.formula.library import dot
from motes.formula.operations import FLOAT
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.model.interactions import Interaction
from motes.runtime.solvers.members import Members

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World

MAX_NEIGHBOURING = 2_500_000
"""Particles that feel their neighbours take about 1,500 bytes each."""
_FARTHEST = 1e18

ForceT = TypeVar("ForceT", bound=Interaction)


class Group(Generic[ForceT]):
    """What every solver shares. `forces` is each pool's own statement of the force."""

    takes_over: ClassVar[bool] = False
    """Whether `move` is called instead of the pools' own motion."""

    def __init__(self, world: "World", forces: dict["Pool", ForceT]) -> None:
        self.world, self.forces, self.pools = world, forces, list(forces)
        self.first = forces[self.pools[0]]
        self.dimensions, self.meter = world.effect.dimensions, world.effect.meter
        self.columns: dict[str, Any] = {}
        self.traits_column = f"{type(self.first).__name__}.traits"
        self._programs = [self._census(pool) for pool in self.pools]

    def traits(self, force: ForceT, p: Scope) -> Sequence[Node | float]:
        """Two or three numbers that the solver needs to know of each particle, if any."""
        return ()

    def takes_part(self, p: Scope, age: Node) -> Node | bool:
        """A further condition on those that are alive. `age` is negative before birth."""
        return True

    def before_motion(self) -> None:
        """Called in each step, after its births."""

    def state(self) -> dict[str, ndarray]:
        """What a checkpoint must hold besides the pools' columns."""
        return {}

    def restore(self, state: dict[str, ndarray]) -> None:
        """Takes back what `state` gave."""

    def keep_vector(self, name: str) -> None:
        self.columns |= {f"{name}.{axis}": FLOAT for axis in range(self.dimensions)}

    def members(self) -> Members:
        """Those that take part at the begin of the clock's leg. It works out their traits too."""
        rows = []
        for pool, kernel in zip(self.pools, self._kernels, strict=True):
            kernel.run(0, pool.rows.count)
            rows.append(pool.rows["is_member"][: pool.rows.count].nonzero()[0])
        return Members([pool.rows for pool in self.pools], rows)

    def refuse_too_many(self, count: int, spacing: float) -> None:
        if count > MAX_NEIGHBOURING:
            wider = 1.01 * spacing * (count / MAX_NEIGHBOURING) ** (1 / self.dimensions)
            raise EffectError(
                f"{count:,} particles that feel each other would not fit in memory: the limit is "
                f"{MAX_NEIGHBOURING:,}. Emit fewer, or fill at a spacing of {wider:.3g}.",
                f"{self.first.path}.spacing",
            )

    def agreed(self, field: str, value_of: Callable[[ForceT], float]) -> float:
        """A constant that all the forces must have alike."""
        value = value_of(self.first)
        for force in self.forces.values():
            if value_of(force) != value:
                raise EffectError(
                    f"is {value_of(force):g}, but {value:g} in {self.first.path}. Make them equal, "
                    'or give one a "group" of its own, so that they do not feel each other.',
                    f"{force.path}.{field}",
                )
        return value

    @cached_property
    def _kernels(self) -> list[PoolKernel]:
        """Made on first use, because a pool is built only once its groups have named columns."""
        return list(map(PoolKernel, self.pools, self._programs))

    def _census(self, pool: "Pool") -> Program:
        age = age_at(uniform("left.begin"))
        p = life_scope(self.world.effect, pool.layout.stored_state(), age)
        traits = [as_node(trait) for trait in self.traits(self.forces[pool], p)]
        # One that is not finite would spoil all its neighbours.
        size = dot(p.position, p.position) + dot(p.velocity, p.velocity)
        is_sound = sum(map(abs, traits), size) < _FARTHEST
        is_member = (age < column("lifetime")) & is_sound & self.takes_part(p, age)
        stores = {f"{self.traits_column}.{index}": trait for index, trait in enumerate(traits)}
        self.columns |= dict.fromkeys(stores, FLOAT)
        return Program(stores | {"is_member": is_member})
