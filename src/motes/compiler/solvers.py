"""Forces between particles: one solver for each group of emitters that feel each other.

The solvers are imported where they are needed, so that other effects never load them.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

import numpy as np

from motes.base.errors import EffectError
from motes.compiler import gas
from motes.compiler.layout import Layout
from motes.compiler.variables import age_at, life_scope
from motes.formula.graph import Node, as_node, column, uniform
from motes.formula.library import clamp, dot
from motes.formula.operations import FLOAT, UINT
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.model.contacts import Kill, Stick
from motes.model.description import type_name
from motes.model.interactions import FLOCK_SENSES, Flock, Gas, Interaction, Liquid, PairForce, Repel
from motes.runtime.plan import GraphPlan, SolverPlan

if TYPE_CHECKING:
    from motes.compiler.compiler import Compiler, Setup
    from motes.runtime.solvers.group import GroupPlan

F = TypeVar("F", bound=Interaction)

MAX_NEIGHBOURING = 2_500_000
"""Particles that feel their neighbours take about 1,500 bytes each."""
_MAX_MAGNITUDE = 1e18
_GRAIN_MASSES = 1e-6, 1e6


class SolverNeeds(NamedTuple):
    """What an emitter's solvers ask of its own plan."""

    columns: Mapping[str, str] = {}
    min_radius: float = 0.0
    """How near its particles' centres may come to a surface."""
    takes_sub_steps: bool = False
    """Whether a solver moves its particles, by kicks and drifts."""


class SolverColumns(NamedTuple):
    """The columns that one force's solver keeps, in the order in which it numbers them."""

    traits: str
    """A *trait* is a number that the solver needs to know of each particle."""
    vectors: Sequence[str]
    numbers: Mapping[str, str] = {}
    optional: Sequence[str] = ()
    """Vectors that only some emitters keep."""


def needs_of(layouts: Mapping[str, Layout]) -> dict[str, SolverNeeds]:
    return {name: _needs(layout) for name, layout in layouts.items()}


def solver_plans(compiler: "Compiler", setup: "Setup") -> tuple[SolverPlan, ...]:
    groups: dict[tuple[object, str], dict[str, Interaction]] = {}
    for name, layout in compiler.layouts.items():
        for force in _interactions(layout):
            groups.setdefault((_kind(force), force.group), {})[name] = force
    return tuple(_solver_plan(compiler, setup, forces) for forces in groups.values())


def _interactions(layout: Layout) -> list[Interaction]:
    return [force for force in layout.emitter.forces if isinstance(force, Interaction)]


def _kind(force: Interaction) -> tuple[type, str]:
    return type(force), force.channel if isinstance(force, PairForce) else ""


def _needs(layout: Layout) -> SolverNeeds:
    forces, radius = _interactions(layout), 0.0
    columns: dict[str, str] = {}
    _refuse_rivals(forces)
    for force in forces:
        traits, vectors, numbers, _ = _columns(force)
        parts = [f"{name}.{axis}" for name in vectors for axis in range(layout.effect.dimensions)]
        parts += [f"{traits}.{n}" for n in range(len(_traits(force, layout, _scope(layout))))]
        columns |= dict.fromkeys(parts, FLOAT) | dict(numbers)
        if isinstance(force, Liquid | Repel):
            radius = force.rest_spacing(layout.effect.meter) / 2
    return SolverNeeds(columns, radius, "push.0" in columns)


def _refuse_rivals(forces: list[Interaction]) -> None:
    for index, force in enumerate(forces):
        for earlier in forces[:index]:
            if _kind(earlier) == _kind(force) or {type(earlier), type(force)} == {Liquid, Repel}:
                raise EffectError(
                    f"this emitter has {type_name(type(earlier))} already, and cannot have "
                    f"{type_name(type(force))} too. Use a second emitter.",
                    force.path,
                )


def _columns(force: Interaction) -> SolverColumns:
    """Checkpoints hold them by these names."""
    match force:
        case Liquid():
            return SolverColumns("Liquid.traits", ["push"], {"rank": UINT, "pressure": FLOAT})
        case Repel():
            return SolverColumns("Repel.traits", ["push"], {"rank": UINT})
        case Flock():
            return SolverColumns("Flock.traits", [f"flock.{sense}" for sense in FLOCK_SENSES])
        case Gas():
            return SolverColumns("Gas.traits", ["gas.air"], optional=["gas"])
        case PairForce():
            return SolverColumns(f"{force.channel}.traits", [f"{force.channel}.sum"])
    raise TypeError(f"{type(force).__name__} has no solver")


def _traits(force: Interaction, layout: Layout, p: Scope) -> Sequence[Node | float]:
    match force:
        case Liquid():
            return clamp(p(force.viscosity)), clamp(p(force.cohesion))
        case Repel():
            radius = force.rest_spacing(layout.effect.meter) / 2
            return radius, clamp(p(force.friction), 0, 100), clamp(p.mass, *_GRAIN_MASSES)
        case Gas():
            return gas.traits(force, p, layout.effect.meter)
    return force.traits(p) if isinstance(force, PairForce) else ()


def _scope(layout: Layout) -> Scope:
    """A particle as the interval begins."""
    return life_scope(layout.effect, layout.stored_state(), age_at(uniform("left_at_begin")))


def _census(force: Interaction, layout: Layout) -> GraphPlan:
    """The graph that marks the particles that take part, and stores their traits."""
    from motes.runtime.solvers.group import BULLET_SPEED

    p, age = _scope(layout), age_at(uniform("left_at_begin"))
    traits = [as_node(trait).as_float() for trait in _traits(force, layout, p)]
    # One that is not finite would spoil all its neighbours.
    size = dot(p.position, p.position) + dot(p.velocity, p.velocity)
    takes_part = (age < column("lifetime")) & (sum(map(abs, traits), size) < _MAX_MAGNITUDE)
    if isinstance(force, Liquid | Repel):
        limit = uniform(BULLET_SPEED)
        takes_part &= (age >= 0) & (dot(p.velocity, p.velocity) < limit * limit)
    stores = {f"{_columns(force).traits}.{n}": trait for n, trait in enumerate(traits)}
    return GraphPlan(Program(stores | {"mark": takes_part}))


def _solver_plan(
    compiler: "Compiler", setup: "Setup", forces: dict[str, Interaction]
) -> SolverPlan:
    """`forces` are by emitter, and all of one kind."""
    from motes.runtime.solvers.group import GroupPlan

    first, meter = next(iter(forces.values())), compiler.effect.meter

    def group(max_members: int, spacing: float | None = None) -> GroupPlan:
        censuses = {
            compiler.order.index(name): _census(force, compiler.layouts[name])
            for name, force in forces.items()
        }
        traits, vectors, numbers, optional = _columns(first)
        names = traits, *vectors, *numbers, *optional
        return GroupPlan(first.path, censuses, names, max_members, spacing)

    key = "solver", *_kind(first), first.group, *(force.path for force in forces.values())
    match first:
        case PairForce():
            from motes.runtime.solvers.pairwise import PairwisePlan

            return compiler.part(key, lambda: PairwisePlan(group(first.max_particles), first.loop))
        case Flock():
            from motes.runtime.solvers.flock import FlockPlan

            flocks = cast(Iterable[Flock], forces.values())
            spacing = _agreed(flocks, "spacing", lambda force: force.rest_spacing(meter))
            sight = _agreed(flocks, "sight", lambda force: force.reach(meter))
            return compiler.part(
                key, lambda: FlockPlan(group(MAX_NEIGHBOURING, spacing), spacing, sight)
            )
        case Gas():
            members = compiler.part(key, partial(group, 2**31 - 1))
            return gas.gas_plan(compiler, setup, cast(dict[str, Gas], forces), members, key)
    return _sub_stepped_plan(compiler, setup, forces, partial(group, MAX_NEIGHBOURING), key)


def _agreed(forces: Iterable[F], field: str, value_of: Callable[[F], float]) -> float:
    """A constant that all the forces must have alike."""
    first, *others = forces
    value = value_of(first)
    for force in others:
        if value_of(force) != value:
            raise EffectError(
                f"is {value_of(force):g}, but {value:g} in {first.path}. Make them equal, "
                'or give one a "group" of its own, so that they do not feel each other.',
                f"{force.path}.{field}",
            )
    return value


def _sub_stepped_plan(
    compiler: "Compiler",
    setup: "Setup",
    forces: dict[str, Interaction],
    group: Callable[[float], "GroupPlan"],
    key: tuple[Hashable, ...],
) -> SolverPlan:
    from motes.runtime.solvers.grains import GrainPlan
    from motes.runtime.solvers.liquid import LiquidPlan

    liquids = [force for force in forces.values() if isinstance(force, Liquid)]
    if liquids:
        _agreed(liquids, "spacing", lambda force: force.rest_spacing(compiler.effect.meter))
    # A drain must not hold the particles back, nor glue keep them off.
    felt = [
        [
            x.name
            for x in compiler.layouts[name].colliders
            if not isinstance(x.contact, Kill | Stick)
        ]
        for name in forces
    ]
    names = list(dict.fromkeys(name for own in felt for name in own))
    is_wall = np.array([[name in own for name in names] for own in felt], bool)
    walls = compiler.colliders(names, setup) if names else None
    radii = tuple(compiler.needs[name].min_radius for name in forces)
    members = compiler.part(key, lambda: group(2 * max(radii)))
    plan = partial(LiquidPlan if liquids else GrainPlan, members, radii, walls, is_wall)
    return compiler.part((*key, walls), plan, is_transient=bool(setup.shapes))
