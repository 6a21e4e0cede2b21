"""The formulas that say when an emitter gives birth."""

import math

from motes.base import limits
from motes.base.errors import EffectError
from motes.compiler.scalars import CONSTANT_UNIFORMS, scalars_plan
from motes.compiler.variables import BEFORE_BIRTH, clock_scope
from motes.formula.graph import Node, constant, minimum, select, uniform
from motes.formula.operations import UINT
from motes.formula.scope import FieldValue, bound
from motes.model.description import bind
from motes.model.effect import Effect
from motes.model.emitter import Burst, Emitter
from motes.runtime.plan import SchedulePlan
from motes.runtime.schedule import MAX_BIRTHS


def schedule_plan(effect: Effect, emitter: Emitter, is_fed: bool) -> SchedulePlan:
    t, key = uniform("schedule.t", grows=True), uniform("schedule.key", UINT)
    p = clock_scope(effect, BEFORE_BIRTH, t, key)

    def amount(given: FieldValue[Node] | None) -> Node:
        """From 0 up. A time that is not given is endless."""
        if given is None:
            return constant(math.inf)
        field = bound(given)
        if isinstance(field.value, float):
            return constant(field.value)
        node = p(field).as_float()
        if node.is_known and node.value < 0:
            raise EffectError(f"must not be negative, but is {node.value:g}.", field.path)
        return select(node > 0, minimum(node, MAX_BIRTHS), 0.0)

    burst = emitter.burst
    if emitter.region == "fill" and not (burst or emitter.rate or emitter.spacing or is_fed):
        burst = bind(Burst(limits.PARTICLES), f"{emitter.path}.region")  # It is filled once.
    rate, count, spacing = (
        None if field is None else scalars_plan([minimum(amount(field), MAX_BIRTHS)])
        for field in (emitter.rate, burst.count if burst else None, emitter.spacing)
    )
    every = amount(burst.every) if burst and burst.every else 0.0
    firings = map(amount, burst.at) if burst else ()
    changing = rate.inputs - CONSTANT_UNIFORMS if rate else ()
    return SchedulePlan(
        times=scalars_plan([amount(emitter.start), amount(emitter.stop), every, *firings]),
        rate=rate,
        burst=count,
        spacing=spacing,
        paths=(f"{emitter.path}.rate", burst.path if burst else "", f"{emitter.path}.spacing"),
        is_rate_steady=all(name.startswith("param.") for name in changing),
        repeats=bool(burst and burst.every),
    )
