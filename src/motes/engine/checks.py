"""Finds an effect's mistakes before any long work, and what keeps a loop from closing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.base.errors import blame
from motes.compiler.compiler import Compiler
from motes.compiler.family import feeds_itself
from motes.compiler.variables import (
    BEFORE_BIRTH,
    bound_fields,
    clock_scope,
    names_read,
    present_scope,
    reads_parent_id,
)
from motes.engine.instance import Instance
from motes.engine.seeking import LONGEST_WARM_UP, longest_lives
from motes.formula.graph import column, lane
from motes.formula.hashing import hash32
from motes.formula.scope import BUILT_INS, BoundField, Kind, Scope
from motes.formula.vectors import Color, Vec, named_parts
from motes.model.description import values_of, walk
from motes.model.effect import Effect
from motes.model.interactions import Interaction
from motes.model.looks import Links, Pyro
from motes.model.rules import Script
from motes.model.shapes import Mesh

_SAMPLES = 32
_MOMENTS = 48
_SEAM_SHARE = 0.02
"""A jump counts if it is more than this share of how far the value ranges over the loop."""


def check_pictures(compiler: Compiler) -> None:
    """Lowers the formulas that only drawing would otherwise reach."""
    effect = compiler.effect
    p = clock_scope(effect, "outside an emitter")
    surface = p.given(position=p.up, normal=p.up, uv=Vec((0.0, 0.0)), shape_color=Color((1, 1, 1)))
    for field in bound_fields((effect.camera, effect.lights)):
        p(field)
    for field in bound_fields(tuple(thing.shape for thing in effect.objects.values())):
        p(field)
    objects = tuple(values_of(thing) | {"shape": None} for thing in effect.objects.values())
    for field in bound_fields((effect.film, objects)):
        surface(field)
    for layout in compiler.layouts.values():
        particle = present_scope(effect, layout.stored_state())
        for look in layout.emitter.look:
            if isinstance(look, Links):
                p(look.distance)
            scope = look.at_any_point(p) if isinstance(look, Pyro) else look.at_middle(particle)
            for field in bound_fields(values_of(look) | {"shape": None}):
                scope(field)


def check_media(effect: Effect) -> None:
    """Opens its sound and its plate, which would otherwise fail only when they are needed."""
    if effect.audio:
        from motes.assets.sound import samples_of

        with blame("audio"):
            next(samples_of(effect.audio, 8000, 1))
    if effect.film.plate:
        from motes.assets.plates import open_plate

        with blame("film.plate"):
            open_plate(effect.film.plate)


def warnings_for(effect: Effect) -> list[str]:
    """Raises the first mistake, or lists what will not work as its author probably hopes."""
    with effect.locating():
        instance = Instance(effect, effect.seed, 1, "numpy")
        check_pictures(instance.compiler)
        for thing in instance.compiler.effect.objects.values():
            thing.shape.extent(effect.dimensions)
        check_media(effect)
        return [*_cannot_close(instance), *_jumps(instance)] if effect.loop else []


def _cannot_close(instance: Instance) -> Iterator[str]:
    lives, ending = longest_lives(instance), "so the loop cannot close exactly."
    for name, emitter in instance.compiler.effect.emitters.items():
        path, parents = emitter.path, instance.compiler.parents
        if any(isinstance(rule, Script) for rule in emitter.rules):
            yield f"{path}.rules: a script may do anything, {ending}"
        elif lives[name] >= LONGEST_WARM_UP:
            yield f"{path}.lifetime: it is endless or has no known bound, {ending}"
        for force in emitter.forces:
            if isinstance(force, Interaction):
                yield f"{force.path}: forces between particles never repeat, {ending}"
        if feeds_itself(parents, name):
            yield f"{path}.rules: it is in a cycle of emitters that feed each other, {ending}"
        if (
            emitter.capacity
            and emitter.when_full == "skip"
            and _may_fill(instance, name, lives[name])
        ):
            yield f"{path}.capacity: births are skipped when it is full, {ending}"
        if "id" in names_read(emitter):
            yield f'{path}: it reads "id", which never repeats, {ending} Use random().'
        if parents[name] and reads_parent_id(emitter):
            yield f'{path}: it reads "parent.id", which never repeats, {ending} Use an attribute.'


def _may_fill(instance: Instance, name: str, life: float) -> bool:
    """Whether more than its capacity are born within any one lifetime."""
    runtime, clock = instance.runtime, instance.runtime.clock
    if instance.compiler.parents[name] or life >= LONGEST_WARM_UP:
        return True
    pool, stretch = runtime.kept_pools()[instance.index[name]], max(1, clock.cycle // 1000)
    clock.step, pool.next_id, totals = 0, 0, [0]
    runtime.reset_schedules()
    for step in range(stretch, clock.cycle + stretch, stretch):
        runtime.skip_to(min(step, clock.cycle))
        totals.append(pool.next_id)
    cycles, rest = divmod(math.ceil((math.ceil(life * clock.rate) + 1) / stretch), len(totals) - 1)
    twice = np.concatenate([totals, np.add(totals[1:], totals[-1])])
    most = cycles * totals[-1] + (twice[rest:] - twice[: len(twice) - rest]).max()
    return bool(most > instance.effect.emitters[name].capacity)


def _jumps(instance: Instance) -> Iterator[str]:
    """Tries each formula of time at the loop's two ends, for a sample of made-up particles."""
    effect = instance.compiler.effect
    scenery = effect.camera, effect.lights, effect.film, effect.objects, effect.params
    groups: list[tuple[Any, Scope]] = [(scenery, _made_up_scope(instance, {}))]
    for name, layout in instance.compiler.layouts.items():
        fields, samples = values_of(layout.emitter), instance.compiler.parent_samples(name)
        of_life = tuple(fields.pop(stage) for stage in ("forces", "collide", "rules", "look"))
        samples |= layout.attributes
        groups.append((fields, _made_up_scope(instance, samples)))
        groups.append((of_life, _made_up_scope(instance, samples | {"progress": 0.0})))
    meshes = {f"{x.path}.time": x for _, x in walk(effect) if isinstance(x, Mesh)}
    unused = {path for path, mesh in meshes.items() if mesh.animation is None}
    periods = {path: motion.duration for path, x in meshes.items() if (motion := x.motion())}
    for values, p in groups:
        for field in bound_fields(values):
            if field.path in unused or not {"t", "progress"} & _time_names(field):
                continue
            is_angle = field.kind is Kind.ANGLES or field.path.endswith(".rotation")
            if _is_seam_visible(instance, p, field, 360 if is_angle else periods.get(field.path)):
                yield (
                    f"{field.path}: it jumps where the loop wraps from t = {effect.duration:g} "
                    'to 0. Make it repeat, as "sin(2 * pi * t / duration)" does.'
                )


def _time_names(field: BoundField) -> set[str]:
    """A curve reads `progress` unless it says otherwise."""
    has_curve = any(getattr(part, "over", None) is not None for _, part in walk(field.value))
    return names_read(field) | ({"progress"} if has_curve else set())


def _made_up_scope(instance: Instance, samples: dict[str, Any]) -> Scope:
    p = clock_scope(instance.effect, BEFORE_BIRTH, column("t"), hash32(lane() & (_SAMPLES - 1)))

    def made_up(name: str, like: Any) -> Any:
        if isinstance(like, Vec):
            return type(like)(p.random(f"{name}.{n}") * p.meter for n in range(len(like)))
        return p.random(name)

    vectors = ("position", "velocity", "normal", "hit_normal")
    shapes: dict[str, Any] = dict.fromkeys(BUILT_INS - set(p.variables) | {"along"}, 0.0)
    shapes |= dict.fromkeys(vectors, p.up) | {"uv": Vec((0, 0)), "shape_color": Vec((0, 0, 0))}
    return p.given(**{name: made_up(name, like) for name, like in (shapes | samples).items()})


def _is_seam_visible(instance: Instance, p: Scope, field: BoundField, period: float | None) -> bool:
    """Values that are a whole `period` apart look the same."""
    parts = {name: part.as_float() for name, part in named_parts("", p(field)).items()}
    times = np.linspace(0, instance.compiler.effect.duration, _MOMENTS, dtype=np.float32).repeat(
        _SAMPLES
    )
    results = evaluate(parts, {"t": times}, len(times), instance.runtime.linker.uniforms)
    values = np.nan_to_num(np.stack(list(results.values()))).reshape(-1, _MOMENTS, _SAMPLES)
    jump = np.abs(values[:, -1] - values[:, 0])
    if period:
        jump = np.abs((jump + period / 2) % period - period / 2)
    return bool((jump > _SEAM_SHARE * np.ptp(values, axis=1) + 1e-6).any())
