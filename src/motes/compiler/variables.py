"""The variables that formulas can read, at each stage of a particle's life."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from motes.base.errors import blame
from motes.base.extras import require_av
from motes.base.side_tables import side_table
from motes.formula import sound
from motes.formula.graph import Node, column, maximum, minimum, select, uniform
from motes.formula.library import clamp, length, where
from motes.formula.lowering import color_named
from motes.formula.operations import BOOL, UINT
from motes.formula.parser import members_in, names_in
from motes.formula.scope import BoundField, Scope, bound, constant_scope
from motes.formula.vectors import Value, Vec, named_parts, rebuilt, uniform_vector
from motes.model.description import bind, walk
from motes.model.effect import Effect, Param, ParamValue, constant_params, is_constant

BEFORE_BIRTH = "before a particle is born"


def param_uniforms(effect: Effect) -> dict[str, float]:
    """The uniforms of all of an effect's params, with the values that it gives them.

    One that changes by itself has zeros, which do not count until its "is_set" is true.
    """
    uniforms: dict[str, float] = {}
    constants = constant_params(effect)
    for name in effect.params:
        if name in constants:
            uniforms |= param_parts(name, constants[name])
        else:
            sample = clock_scope(effect, "to a param").variable(name)
            uniforms |= dict.fromkeys([*named_parts(f"param.{name}", sample), is_set(name)], 0.0)
            uniforms |= {f"param.{name}.3": 1.0} if isinstance(sample, Vec) else {}
    return uniforms


def is_set(param: str) -> str:
    return f"param.{param}.is_set"


def soundtrack_of(effect: Effect) -> Path | None:
    """Its audio, or its plate if that has sound."""
    if effect.audio or effect.film.plate is None:
        return effect.audio
    from motes.assets.plates import is_video

    if not is_video(effect.film.plate):
        return None
    with blame("film.plate"):
        require_av()
        from motes.assets.sound import has_sound

        return effect.film.plate if has_sound(effect.film.plate) else None


def sound_tables(effect: Effect) -> dict[str, np.ndarray]:
    """Nothing is decoded unless a formula reads `sound`."""
    if not (effect.audio or effect.film.plate) or "sound" in effect.params:
        return {}
    kept, path = side_table(effect), "audio" if effect.audio else "film.plate"
    if sound_tables not in kept:
        kept[sound_tables] = "sound" in names_read(bind(effect)) and (
            effect.audio or effect.film.plate
        )
    if not isinstance(file := kept[sound_tables], Path):
        return {}
    with blame(path):
        require_av()
        from motes.assets.sound_analysis import sound_table

        return {sound.TABLE: sound_table(file)}


def param_parts(name: str, value: ParamValue) -> dict[str, float]:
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
    constants = constant_params(effect)
    for name, value in constants.items():
        variables[name] = rebuilt(f"param.{name}", param_value(value), uniform)
    scope = Scope(effect.dimensions, variables, place, key, duration if effect.loop else None)
    tables = sound_tables(effect)
    if not tables and len(constants) == len(effect.params):
        return scope
    steady = Scope(effect.dimensions, variables, "to a param", None, scope.period)
    scope.of_time = partial(_timed_variables, effect.params, tables, steady)
    return scope.given(t=t)


def _timed_variables(
    params: Mapping[str, Param], tables: Mapping[str, np.ndarray], p: Scope, t: Node
) -> dict[str, Value]:
    """The sound's, and the params that change by themselves."""
    found = sound.sound_variables(t, p.dt, len(tables[sound.TABLE])) if tables else {}
    for name, param in params.items():
        if not is_constant(param.value):
            own: Value = p.at_time(t).given(**found)(bound(bind(param, f"params.{name}").value))
            given = rebuilt(f"param.{name}", own, uniform)
            found[name] = where(uniform(is_set(name), BOOL), given, own)
    return found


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


def bound_fields(description: Any) -> list[BoundField]:
    """Every bound field in a description, or in a container of descriptions."""
    return [part for _, part in walk(description) if isinstance(part, BoundField)]


def _formulas_in(description: Any) -> list[str]:
    fields = bound_fields(description)
    values = [(path, x) for field in fields for path, x in walk(field.value) if isinstance(x, str)]
    return [x for path, x in values if x.strip()[:1] not in "#" and "ease" not in path]


def names_read(description: Any) -> set[str]:
    """The variables that the formulas in a description name."""
    return {name for text in _formulas_in(description) for name in names_in(text)}


def reads_parent_id(emitter: Any) -> bool:
    """Whether any of its formulas reads `parent.id`."""
    return any("parent.id" in members_in(text) for text in _formulas_in(emitter))


def present_scope(effect: Effect, state: dict[str, Any]) -> Scope:
    """A particle as it is drawn."""
    age = age_at(uniform("left"))
    if effect.film.shutter:
        back = minimum(uniform("rewind"), maximum(age, 0.0))
        state = state | {"position": state["position"] - state["velocity"] * back}
    return life_scope(effect, state, age)
