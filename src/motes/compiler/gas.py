"""The plan of a body of air, from the `Gas` forces of the emitters that share it."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from motes.base.errors import EffectError
from motes.compiler.scalars import scalars_plan
from motes.compiler.variables import clock_scope, middle_of_view, param_uniforms
from motes.formula.graph import Node
from motes.formula.library import clamp
from motes.formula.scope import Scope, bound
from motes.model.interactions import Gas
from motes.model.looks import Pyro
from motes.model.shapes import Box, Plane, Shape, Sphere
from motes.runtime.plan import POINTER_TRACK, SolverPlan

if TYPE_CHECKING:
    from motes.compiler.compiler import Compiler, Setup
    from motes.runtime.solvers.gas.layout import AirPlan
    from motes.runtime.solvers.group import GroupPlan

_CANVAS_MARGIN = 0.08
_RADIUS_METERS = 0.15
_SPACING_METERS = {2: 0.025, 3: 0.05}
_MAX_GIFT = 1000


def traits(force: Gas, p: Scope, meter: float) -> Sequence[Node | float]:
    """Stir and heat; and fuel, smoke and radius if it may have any."""
    touch = clamp(p(force.stir)), clamp(p(force.heat), 0, _MAX_GIFT)
    if not force.gives_gas and force.radius is None:
        return touch
    radius = _RADIUS_METERS * meter if force.radius is None else p(force.radius)
    return *touch, *(clamp(p(x), 0, _MAX_GIFT) for x in (force.fuel, force.smoke)), radius


def gas_plan(
    compiler: "Compiler",
    setup: "Setup",
    forces: Mapping[str, Gas],
    members: "GroupPlan",
    key: tuple[Hashable, ...],
) -> SolverPlan:
    """`forces` are by emitter."""
    from motes.runtime.solvers.gas.solver import GasPlan

    effect, gas = compiler.effect, next(iter(forces.values()))
    objects = compiler.colliders(list(effect.objects), setup) if effect.objects else None
    is_drawn = any(isinstance(x, Pyro) for name in forces for x in effect.emitters[name].look)
    # Live input must not move the grid, so it is laid out as if there were none.
    lay_out = partial(_air_plan, compiler, type(setup)(), forces, is_drawn)
    air = compiler.part(("air", gas.group), lay_out)

    def build() -> GasPlan:
        p = clock_scope(effect, "to the air, which is the same for all particles")
        rates = gas.cooling, gas.burn, gas.soot, gas.dissipation
        amounts = [p(x) for x in (*rates, gas.vorticity, gas.expansion, gas.disturbance)]
        weather = scalars_plan((*amounts, *p.up * p(gas.buoyancy), *p(gas.wind)))
        shapes = [dict(setup.shapes).get(x.path, x.shape) for x in effect.objects.values()]
        closed = tuple(air.follows_gas and _is_closed(x, effect.dimensions) for x in shapes)
        return GasPlan(gas.group, members, air, weather, objects, closed, is_drawn)

    return compiler.part((*key, objects), build, is_transient=bool(setup.shapes))


def _is_closed(shape: Shape, dimensions: int) -> bool:
    if isinstance(shape, Plane | Sphere | Box):
        return True
    return (shape.outline() if dimensions == 2 else shape.surface()).is_closed


def _air_plan(
    compiler: "Compiler", setup: "Setup", forces: Mapping[str, Gas], is_drawn: bool
) -> "AirPlan":
    from motes.runtime.solvers.gas.layout import AirPlan

    effect, gas, bounds, sources = compiler.effect, next(iter(forces.values())), None, []
    follows_gas = is_drawn or any(force.gives_gas for force in forces.values())
    if gas.bounds is not None:
        if len(gas.bounds[0]) != effect.dimensions:
            message = f"each corner must be {effect.dimensions} numbers here."
            raise EffectError(message, f"{gas.path}.bounds")
        bounds = np.array(gas.bounds, float)
    elif effect.canvas is not None and not follows_gas:
        bounds = np.outer([-_CANVAS_MARGIN, 1 + _CANVAS_MARGIN], effect.canvas)
    else:
        for emitter in (effect.emitters[name] for name in forces):
            shape, extent = compiler.shape_of(emitter, setup), np.zeros((2, 3))
            if shape is not None:
                extent[:, : effect.dimensions] = shape.extent(effect.dimensions)
            pose = compiler.body(emitter, setup).pose
            sources.append((pose, np.nan_to_num(extent, posinf=0, neginf=0)))
    pointer = dict(enumerate(middle_of_view(effect)))
    at_start = {f"{name}.{n}": x for name in (POINTER_TRACK, "pointer") for n, x in pointer.items()}
    usual = _SPACING_METERS[effect.dimensions] * effect.meter if follows_gas else None
    radius = None if gas.radius is None else bound(gas.radius).value
    return AirPlan(
        gas.path,
        effect.dimensions,
        gas.spacing or usual,
        bounds,
        follows_gas,
        radius if isinstance(radius, float) and radius else _RADIUS_METERS * effect.meter,
        tuple(sources),
        at_start | param_uniforms(effect),
    )
