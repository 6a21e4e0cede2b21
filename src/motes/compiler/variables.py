"""The variables that formulas can read, at each stage of a particle's life."""

from collections.abc import Mapping
from typing import Any

from motes.formula.graph import Node, column, maximum, minimum, select, uniform
from motes.formula.library import clamp, length
from motes.formula.lowering import color_named
from motes.formula.operations import BOOL, UINT
from motes.formula.parser import members_in, names_in
from motes.formula.scope import BoundField, Scope, constant_scope
from motes.formula.vectors import Vec, named_parts, rebuilt, uniform_vector
from motes.model.description import walk
from motes.model.effect import Effect

"""The graph of a number, a vector or a colour."""

BEFORE_BIRTH = "before a particle is born"


def param_uniforms(effect: Effect) -> dict[str, float]:
    """The uniforms of all of an effect's params, with the values that it gives them."""
    parts = (param_parts(name, param.value) for name, param in effect.params.items())
    return {name: value for each in parts for name, value in each.items()}


def param_parts(name: str, value: float | str | tuple[float, ...]) -> dict[str, float]:
    """One param's uniforms. A colour that is given without alpha is opaque."""
    if isinstance(value, float):
        return {f"param.{name}": value}
    parts = named_parts(f"param.{name}", param_value(value))
    return {f"param.{name}.3": 1.0} | {part: node.value for part, node in parts.items()}


def param_value(value: Any) -> Any:
    """A param's plain value as nodes: a number, vector or colour."""
    if isinstance(value, str):
        return color_named(value)
    return Vec(value) if isinstance(value, tuple) else value


def middle_of_view(effect: Effect) -> list[float]:
    """Where the pointer is until it is first moved."""
    if effect.canvas is not None:
        return [side / 2 for side in effect.canvas]
    target = effect.camera.look_at if effect.camera is not None else None
    numbers = [x for x in target if isinstance(x, float)] if isinstance(target, tuple) else []
    return numbers if len(numbers) == 3 else [0.0] * 3


def clock_scope(
    effect: Effect, place: str, t: Node | None = None, key: Node | None = None
) -> Scope:
    """What is known everywhere. `t` is by default the end of the current interval."""
    t = uniform("t", grows=True) if t is None else t
    duration = uniform("duration")
    variables = {
        "t": t,
        "dt": uniform("dt"),
        "duration": duration,
        "progress": t / duration,
        **constant_scope(effect.dimensions).variables,
        "pointer": uniform_vector("pointer", effect.dimensions),
        "pressed": uniform("pressed", BOOL),
        "clicked": uniform("clicked", BOOL),
    }
    for name, param in effect.params.items():
        variables[name] = rebuilt(f"param.{name}", param_value(param.value), uniform)
    return Scope(effect.dimensions, variables, place, key, duration if effect.loop else None)


def age_at(left: Node | float) -> Node:
    """A row's age when `left` of the current step is still to come; negative before its birth.

    It is whole steps plus the share of a step before the first of them, so it never drifts.
    """
    whole = (uniform("step", UINT) - column("born_step", UINT)).as_float()
    return (whole - left + column("born_lead")) / uniform("steps_per_second")


def seconds_flown(begin: Node | float, lifetime: Node | None) -> Node:
    """How long a row has lived since `begin` of the step was left, until its death if given."""
    end = uniform("left")
    seconds = minimum(age_at(end), (begin - end) * uniform("dt"))
    return maximum(
        seconds if lifetime is None else seconds - maximum(age_at(end) - lifetime, 0.0), 0.0
    )


def life_scope(effect: Effect, state: Mapping[str, Any], age: Node, t: Node | None = None) -> Scope:
    """A particle of that state and age. Its age is held within its life."""
    scope = clock_scope(effect, "outside rules and births", t, column("key", UINT))
    lifetime = state["lifetime"]
    held = minimum(maximum(age, 0.0), lifetime)
    scope.alive = age < lifetime
    progress = select(lifetime > 0, clamp(held / lifetime), 1.0)
    return scope.given(**state, speed=length(state["velocity"]), age=held, progress=progress)


def names_read(description: Any) -> set[str]:
    """The variables that the formulas in a description name."""
    names: set[str] = set()
    for _, part in walk(description):
        if isinstance(part, BoundField):
            for _, value in walk(part.value):
                if isinstance(value, str) and value.strip()[:1] not in "#":
                    names |= names_in(value)
    return names


def reads_parent_id(emitter: Any) -> bool:
    """Whether any of its formulas reads `parent.id`."""
    slots = [part for _, part in walk(emitter) if isinstance(part, BoundField)]
    texts = [text for slot in slots for _, text in walk(slot.value) if isinstance(text, str)]
    return any("parent.id" in members_in(text) for text in texts if text.strip()[:1] not in "#")


def present_scope(effect: Effect, state: dict[str, Any]) -> Scope:
    """A particle as it is drawn."""
    age = age_at(uniform("left"))
    if effect.film.shutter:
        back = minimum(uniform("rewind"), maximum(age, 0.0))
        state = state | {"position": state["position"] - state["velocity"] * back}
    return life_scope(effect, state, age)
