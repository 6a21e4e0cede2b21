"""Tells the player where things are in a linked effect's memory. See `player/manifest.mjs`."""

import math
from collections.abc import Mapping
from typing import cast

from motes.backend.blocks import SLOT_BYTES, Struct, reachable
from motes.backend.functions.requests import REQUESTS, STACK_BYTES, Buffer
from motes.backend.uniforms import UniformBlock
from motes.backend.wasm import IMAGE_START
from motes.base import limits
from motes.compiler.poses import Posed, tracks_of
from motes.compiler.variables import is_set, param_parts, param_value
from motes.engine.seeking import leaps_allowed, longest_lives, memory_of, warm_up_of_loop
from motes.formats.web.linking import LinkedEffect
from motes.formula.bounds import Interval
from motes.formula.hashing import name_bits
from motes.formula.program import inputs_of
from motes.formula.vectors import Color, size_of
from motes.model.effect import Param, ParamValue, is_constant
from motes.raster.gpu.commands import DrawCall, GpuArray, GpuTarget
from motes.raster.gpu.passes import ShaderSource
from motes.raster.tasks import Task
from motes.runtime import operations
from motes.runtime.plan import RulesPlan
from motes.runtime.pool import BORN_LEAD, BORN_STEP, POSITION, Pool
from motes.runtime.state import Spawner
from motes.runtime.tables import Table
from motes.runtime.tracks import Track

Json = dict[str, object]

_ANSWERED = {"GrowBuffer", "Breathe", "TooManyParticles", "EndlessChain", "CollectReports"}
_ANSWERED |= {"AimAt", "ClipTo", "Draw", "SwapTargets", "WriteArray"}
_FIELDS: dict[type[Struct], tuple[str, ...]] = {
    Buffer: ("memory",),
    Table: ("buffer", "capacity"),
    Pool: ("own", "kept", "is_borrowing", "count", "next_id"),
    Track: ("buffer", "length", "target", "has_target", "heading"),
}
"""The fields of each struct that the player uses."""


def manifest_of(linked: LinkedEffect) -> Json:
    instance, image, at = linked.instance, linked.image, linked.image.address_of
    effect, linker, world = instance.effect, instance.runtime.linker, instance.runtime.world
    seed = linker.lasting.place_of("seed")
    return {
        "imageStart": IMAGE_START,
        "stackBytes": STACK_BYTES,
        "entries": len(image.codes),
        "requests": {k: x.__name__ for k, x in REQUESTS.items() if x.__name__ in _ANSWERED},
        "operations": {k: x for k, x in vars(operations).items() if k.isupper() and type(x) is int},
        "offsets": {
            cls.__name__: {name: SLOT_BYTES * cls.fields[name].slot for name in names}
            for cls, names in _FIELDS.items()
        },
        "dimensions": effect.dimensions,
        "maxParticles": limits.PARTICLES,
        "seed": str(effect.seed),
        "seedBits": _field(linked, world, "seed_bits"),
        "seedUniform": at(seed[0]) + seed[1] - seed[0].ctypes.data,
        "operate": {"entry": 1 + image.codes.index(linked.operate), "address": at(world)},
        "timing": _timing(linked),
        "input": _places(linked, linker.input),
        "pointer": at(instance.pointer),
        "solverCounts": [_field(linked, *x) for solver in world.solvers for x in solver.counts()],
        "marks": at(world.marks),
        "given": at(linked.steering.given),
        "params": [_param(linked, *each) for each in _first_params(linked).items()],
        "emitters": [_emitter(linked, *each) for each in instance.index.items()],
        "bodies": [_body(linked, *each) for each in instance.compiler.bodies_by_name.items()],
        "patches": [
            [
                sorted(bodies),
                at(owner) + SLOT_BYTES * slot,
                at(x) if isinstance(x, Struct) else int(x or 0),
            ]
            for bodies, owner, slot, x in linked.steering.patches
        ],
        "spawners": {at(x): x.path for x in image.memories if isinstance(x, Spawner)},
        "picture": _picture(linked),
    }


def _field(linked: LinkedEffect, owner: Struct, name: str) -> int:
    return linked.image.address_of(owner) + SLOT_BYTES * owner.fields[name].slot


def _places(linked: LinkedEffect, block: UniformBlock, prefix: str = "") -> dict[str, int]:
    start = linked.image.address_of(block.values)
    return {name.removeprefix(prefix): start + SLOT_BYTES * n for name, n in block.index.items()}


def _timing(linked: LinkedEffect) -> Json:
    instance, clock = linked.instance, linked.instance.runtime.clock
    timing, sliders = instance.runtime.plan.timing, dict[str, Interval]()
    for name, param in _first_params(linked).items():
        sliders |= zip(
            param_parts(name, cast(ParamValue, param.value)), _slider_ranges(param), strict=False
        )

    def spans(params: Mapping[str, Interval]) -> list[float | None]:
        lives = longest_lives(instance, params)
        memory = memory_of(instance.compiler, lives)
        warm_up = warm_up_of_loop(instance, lives) if clock.cycle else 0.0
        return [max(timing.prewarm, warm_up), memory if memory < math.inf else None]

    plan = instance.runtime.plan
    births = [x.birth for n in range(len(plan.emitters)) for x in plan.events_feeding(n)]
    births += [each.birth for each in plan.emitters]
    read = inputs_of([birth.lifetime for birth in births])
    return {
        "rate": clock.rate,
        "cycle": clock.cycle,
        "duration": timing.duration,
        "latest": limits.LATEST_TIME,
        "step": _field(linked, clock, "step"),
        "left": _field(linked, clock.uniforms, "left"),
        "leaps": [leaps_allowed(instance, is_seek=x) for x in (False, True)],
        "spans": spans({}),
        "widestSpans": spans(sliders),
        "lifetimeParams": [
            [address, instance.runtime.linker.params[name], *sliders.get(name, (0, 1))]
            for name, address in _places(linked, instance.runtime.linker.params).items()
            if name in read
        ],
    }


def _first_params(linked: LinkedEffect) -> dict[str, Param]:
    """The params, with each animated one replaced by its value at the time 0."""
    instance = linked.instance
    return {
        name: param if is_constant(param.value) else param.replace(value=instance.param_at(name, 0))
        for name, param in instance.effect.params.items()
    }


def _slider_ranges(param: Param) -> list[Interval]:
    """A range for each of a param's numbers. Without ends, it is the value ± its magnitude."""
    value = param_value(param.value)
    if isinstance(value, Color):
        return [(0.0, 1.0)] * 4

    def parts(given: object, count: int) -> list[float | None]:
        return (
            list(given)
            if isinstance(given, tuple)
            else [given if isinstance(given, float) else None] * count
        )

    count, ranges = size_of(value), []
    for now, low, high in zip(
        *(parts(x, count) for x in (param.value, param.min, param.max)), strict=False
    ):
        assert now is not None
        reach = abs(now) or 1.0
        start = (now - reach if now or count > 1 else 0.0) if low is None else low
        ranges.append((start, max(now + reach, start) if high is None else high))
    return ranges


def _param(linked: LinkedEffect, name: str, param: Param) -> Json:
    places = _places(linked, linked.instance.runtime.linker.params)
    parts = sorted(
        part for part in param_parts(name, cast(ParamValue, param.value)) if part in places
    )
    parts += [is_set(name)] * (is_set(name) in places)
    return {
        "name": name,
        "value": param.value,
        "isColor": isinstance(param.value, str),
        "addresses": [places[part] for part in parts],
        "ranges": _slider_ranges(param),
    }


def _emitter(linked: LinkedEffect, name: str, index: int) -> Json:
    state, at = linked.instance.runtime.world.emitters[index], linked.image.address_of
    plan = linked.instance.runtime.plan.emitters[index]
    columns = {"position": POSITION, "bornStep": BORN_STEP, "bornLead": BORN_LEAD}
    counts = "count", "newborn", "unmoved", "unruled", "batches"
    return {
        "name": name,
        "nameBits": name_bits(name),
        "salt": _field(linked, state.schedule, "salt"),
        "kept": at(state.kept),
        "frame": at(state.frame),
        "counts": [_field(linked, state.kept, field) for field in counts],
        "columns": columns
        | {"velocity": state.columns.velocity, "lifetime": state.columns.lifetime},
        "reports": [
            [(x.name, at(log)) for x, log in zip(rules.reports, linked_rules.reports, strict=True)]
            for rules, linked_rules in zip(plan.rules, state.rules, strict=True)
            if isinstance(rules, RulesPlan)
        ],
        "spawners": [at(spawner) for spawner in linked.steering.emits[index]],
    }


def _body(linked: LinkedEffect, name: str, thing: Posed) -> list[object]:
    linker, is_fixed = linked.instance.runtime.linker, thing.path in linked.steering.fixed
    tracks = (
        () if is_fixed else [linked.image.address_of(linker.track(x)) for x in tracks_of(thing)]
    )
    return [name, linked.instance.compiler.body_index[thing.path], *tracks]


def _picture(linked: LinkedEffect) -> Json:
    image, at, locate = linked.image, linked.image.address_of, linked.viewport.locate
    effect, shaders = linked.instance.effect, dict[ShaderSource, int]()

    def task(given: Task) -> Json:
        return {"entry": 1 + image.codes.index(given.code), "address": at(given)}

    def call(given: DrawCall) -> list[object]:
        source, textures, _, *state = given.render_pass
        shader = shaders.setdefault(source, len(shaders))
        return [shader, textures, *state, at(given.words), len(given.words)]

    def picture(given: Task) -> Json:
        found = (x.render_pass.source for x in reachable([given]) if isinstance(x, DrawCall))
        return task(given) | {"shaders": sorted({shaders[source] for source in found})}

    calls = {at(x): call(x) for x in image.memories if isinstance(x, DrawCall)}
    return {
        "tasks": [picture(each) for each in linked.pictures],
        "pixelArt": effect.canvas if effect.film.pixelated else None,
        "locate": task(locate),
        "point": at(locate.block.values),
        "viewport": _places(linked, linked.viewport.uniforms, "viewport."),
        "isHalf": _places(linked, linked.stage.host)["host.is_half.0"],
        "targets": {at(x): x.framebuffer for x in image.memories if isinstance(x, GpuTarget)},
        "arrays": {at(x): x.name for x in image.memories if isinstance(x, GpuArray)},
        "calls": calls,
        # Like ones lie side by side, where they compress better.
        "vertexShaders": [source.vertex for source in shaders],
        "fragmentShaders": [source.fragment for source in shaders],
    }
