"""Forces between particles: one solver for each set of emitters that feel each other."""

from importlib import import_module
from typing import TYPE_CHECKING

from motes.base.errors import EffectError
from motes.model.description import type_name
from motes.model.interactions import Interaction, Liquid, Repel
from motes.runtime.solvers.group import Group

if TYPE_CHECKING:
    from motes.engine.pool import Pool
    from motes.engine.world import World


def interactions_of(world: "World") -> list[Group[Interaction]]:
    """A force of the type `name` is solved by `Solver` in the module of that name."""
    groups: dict[tuple[str, str], dict[Pool, Interaction]] = {}
    for pool in world.pools.values():
        forces = [force for force in pool.emitter.forces if isinstance(force, Interaction)]
        _refuse_rivals(forces)
        for force in forces:
            groups.setdefault((type_name(type(force)), force.group), {})[pool] = force
    return [
        import_module(f"{__name__}.{name}").Solver(world, forces)
        for (name, _), forces in groups.items()
    ]


def _refuse_rivals(forces: list[Interaction]) -> None:
    for index, force in enumerate(forces):
        for earlier in forces[:index]:
            if type(earlier) is type(force) or {type(earlier), type(force)} == {Liquid, Repel}:
                raise EffectError(
                    f"this emitter has {type_name(type(earlier))} already, and cannot have "
                    f"{type_name(type(force))} too. Use a second emitter.",
                    force.path,
                )
