"""The graphs that move an emitter's particles."""

from enum import Enum, auto

from motes.compiler.carrier import carried
from motes.compiler.contacts.landing import ContactGraph
from motes.compiler.headings import latest_heading
from motes.compiler.integrator import Landing, Motion, Trajectory, integrate
from motes.compiler.layout import Layout
from motes.compiler.variables import age_at, life_scope, seconds_flown
from motes.formula.graph import as_node, column, maximum, uniform
from motes.formula.library import where
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, column_vector, named_parts, parts_of
from motes.model.forces import Force, Pull

_LEAN_OPERATIONS = 150
"""A graph longer than this gains too little from a lean twin to be worth compiling twice."""


class MotionVariant(Enum):
    """The kinds of motion graph, which `MotionPlan` describes."""

    EXACT = auto()
    LEAN = auto()
    KICK = auto()
    DRIFT = auto()


class _NeighboursPush(Force):
    """In a frame between steps, the acceleration that a solver last gave."""

    def act(self, p: Scope) -> Pull:
        return Pull(acceleration=column_vector("push", p.dimensions))


def is_lean_worthwhile(layout: Layout, exact: Program) -> bool:
    """The newborn of a local emitter each invert its frame, which the old need not."""
    return (exact.work < _LEAN_OPERATIONS or layout.is_local) and not layout.emitter.rules


def motion_program(
    layout: Layout, variant: MotionVariant, contacts: ContactGraph | None
) -> Program:
    effect, state, forces = layout.effect, layout.stored_state(), list(layout.emitter.forces)
    forces += [_NeighboursPush()] if "push.0" in layout.columns else []
    begin, lifetime = uniform("left_at_begin"), column("lifetime")
    span = (begin - uniform("left")) * uniform("dt")
    start_age = age_at(begin)
    moving, since = start_age < lifetime, (1 - begin) * uniform("dt")
    if variant is not MotionVariant.LEAN:
        # Rules need to know exactly where a particle died.
        span = seconds_flown(begin, lifetime if layout.emitter.rules else None)
        since += maximum(-start_age, 0.0)
        start_age, moving = maximum(start_age, 0.0), moving & (span > 0)
    start, v = (column_vector(name, effect.dimensions) for name in ("position", "velocity"))
    x, carry, t = start, None, uniform("t_middle", grows=True)
    if layout.is_local and variant is not MotionVariant.KICK:
        x, v, carry = carried(x, v, since, span)

    def scope_at(position: Vec, velocity: Vec) -> Scope:
        now = state | {"position": position, "velocity": velocity}
        return life_scope(effect, now, start_age + span * 0.5, t)

    if variant is MotionVariant.DRIFT:
        motion = Motion(x + v * span, v, v * 0.0, as_node(0.0))
    else:
        motion = integrate(forces, scope_at, x, v, span)
    if variant is MotionVariant.KICK:
        return Program(named_parts("velocity", motion.velocity))
    landing = Landing(motion.position, motion.velocity, {}, None)
    if contacts is not None:
        is_newborn = as_node(False) if variant is MotionVariant.LEAN else start_age <= 0
        flight = Trajectory(start, v, *motion[:2], span, start_age, moving, *motion[2:], is_newborn)
        landing = contacts.land(layout, scope_at(start, v), flight, carry)
    stores = parts_of({"position": landing.position, "velocity": landing.velocity})
    if carry is not None:
        stores |= named_parts("carry", where(layout.is_stuck(), 0.0, carry))
    if layout.keeps_heading:
        # As the flight starts, because a contact, drag or a rule may yet stop it.
        heading = latest_heading(v if carry is None else v + carry, layout.is_stuck(), effect.meter)
        stores |= named_parts("heading", heading)
    changed = {name: n for name, n in stores.items() if n.op != "column" or n.value != name}
    return Program(changed, landing.counted, landing.sparse, append=landing.append)
