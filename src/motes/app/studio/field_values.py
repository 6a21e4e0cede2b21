"""Works out what an effect's formulas and curves come to, for the page to show and start from."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from motes.backend.graphs.interpreter import interpret
from motes.base.errors import EffectError
from motes.compiler.variables import clock_scope, middle_of_view, param_uniforms, sound_tables
from motes.formula.colors import hex_of
from motes.formula.graph import Node, column, minimum
from motes.formula.hashing import hash32
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.scope import GAS_VARIABLES, IN_RULES, BoundField, Scope
from motes.formula.vectors import Color, Value, Vec, named_parts, parts_of
from motes.model.description import bind, walk
from motes.model.effect import Effect
from motes.model.emitter import Emitter

_HANDLED = re.compile(
    r"\.(position|rotation|scale|align|direction|spread|axis|start|stop|at\[\d+\]|every|value)$"
)
_STOPS = 5
_PARTICLES = 256
_LONGEST_LIFE = 10.0


class HandleValues:
    """The fields that the page draws handles and bars for, by path, as they are at any time."""

    def __init__(self, effect: Effect) -> None:
        self._effect = effect = bind(effect)
        self._constants: dict[str, object] = {}
        self._formulas: dict[str, Value] = {}
        self._scopes: dict[str, Scope] = {}
        for path, field in walk(effect):
            if isinstance(field, BoundField) and _has_handle(path):
                self._add(field)
        self._program = _program(self._formulas)
        self._uniforms = _uniforms(effect) if self._formulas else {}

    def at(self, t: float, pointer: Sequence[float]) -> dict[str, object]:
        """The values by path. A position that changes also has a `.motion`, its velocity."""
        if not self._formulas:
            return self._constants
        step = 1 / self._effect.steps_per_second
        rows = {
            "t": np.array([t, t + step / 8]),
            "stop": np.zeros(2),
            "key": np.zeros(2, np.uint32),
        }
        self._uniforms |= _pointing(pointer)
        found = _run(self._effect, self._program, self._formulas, self._uniforms, rows)
        values = {path: _plain(self._formulas[path], both[0]) for path, both in found.items()}
        for path in (path for path in found if path.endswith(".position")):
            with np.errstate(invalid="ignore"):
                velocity = (found[path][1] - found[path][0]) * 8 / step
            values[path.removesuffix("position") + "motion"] = _plain(
                self._formulas[path], velocity
            )
        return self._constants | values

    def _add(self, field: BoundField[Value]) -> None:
        parts = field.value if isinstance(field.value, tuple) else (field.value,)
        if all(isinstance(part, float) for part in parts):
            self._constants[field.path] = field.value
            return
        emitter = _emitter_of(self._effect, field.path)
        owner = emitter.path if emitter else ""
        with suppress(EffectError):  # The simulation reports it.
            if owner not in self._scopes:
                self._scopes[owner] = _typical_scope(self._effect, emitter)
            self._formulas[field.path] = self._scopes[owner](field)


def samples_of(effect: Effect, path: str, t: float) -> dict[str, object] | None:
    """A field's typical values along a particle's `life`, and from `low` to `high` in its middle.

    A lone item may be named without its `[0]`, as files may spell it.
    """
    effect = bind(effect)
    fields = (x for at, x in walk(effect) if isinstance(x, BoundField) and _key(at) == _key(path))
    if (field := next(fields, None)) is None:
        return None
    emitter = _emitter_of(effect, field.path)
    p = _typical_scope(effect, emitter)
    values = {"it": (p if _has_handle(field.path) else _through_life(p, emitter))(field)}
    rows = {
        "t": np.full(_STOPS * _PARTICLES, t),
        "stop": np.linspace(0, 1, _STOPS).repeat(_PARTICLES),
        "key": np.tile(np.arange(_PARTICLES, dtype=np.uint32), _STOPS),
    }
    found = _run(effect, _program(values), values, _uniforms(effect), rows)["it"]
    found = np.nan_to_num(found, posinf=0, neginf=0).reshape(_STOPS, _PARTICLES, -1)
    middle, value = found[_STOPS // 2], values["it"]
    by_light = middle[np.argsort(middle.sum(axis=1))]
    low, high = by_light[[0, -1]] if isinstance(value, Color) else np.sort(middle, axis=0)[[0, -1]]
    life = [_plain(value, row, 3) for row in np.median(found, axis=1)]
    return {"life": life, "low": _plain(value, low, 3), "high": _plain(value, high, 3)}


def _key(path: str) -> str:
    return path.replace("[0]", "").lower()


def _has_handle(path: str) -> bool:
    return bool(_HANDLED.search(path)) and ".look[" not in path


def _emitter_of(effect: Effect, path: str) -> Emitter | None:
    return next((x for x in effect.emitters.values() if path.startswith(f"{x.path}.")), None)


def _typical_scope(effect: Effect, emitter: Emitter | None) -> Scope:
    """A newborn particle at the origin, moving up."""
    p = clock_scope(effect, "here", column("t"), hash32(column("key", UINT)))
    own: dict[str, Value | float] = dict.fromkeys(("id", "index", "age", *IN_RULES), 0.0)
    own |= {"count": 1.0, "mass": 1.0, "lifetime": 1.0, "speed": p.meter, "position": p.up * 0.0}
    own |= {"velocity": p.up * p.meter, "normal": p.up, "hit_normal": p.up, "along": 0.5}
    own |= {"uv": Vec((0.0, 0.0)), "shape_color": Color((1, 1, 1))}
    own |= dict.fromkeys(GAS_VARIABLES, 0.5)
    p = p.given(**own, **{f"parent.{name}": value for name, value in own.items()})
    return _with_attributes(_with_parents(p, effect, emitter), emitter) if emitter else p


def _with_parents(p: Scope, effect: Effect, emitter: Emitter) -> Scope:
    for parent in effect.emitters.values():
        fed = (getattr(rule, "emit", None) for rule in parent.rules)
        if emitter.path in (f"emitters.{name}" for name in fed):
            known = _with_attributes(p, parent).variables
            p = p.given(**{f"parent.{x}": known.get(x, 1.0) for x in parent.attributes})
    return p


def _with_attributes(p: Scope, emitter: Emitter) -> Scope:
    for name, field in emitter.attributes.items():
        with suppress(EffectError):
            p = p.given(**{name: p(field)})
    return p


def _through_life(p: Scope, emitter: Emitter | None) -> Scope:
    """The typical particle, at the share of its life that the column `stop` holds."""
    lifetime: Node = p.lifetime
    with suppress(EffectError):
        lifetime = minimum(p(emitter.lifetime), _LONGEST_LIFE) if emitter else lifetime
    return p.given(progress=column("stop"), age=column("stop") * lifetime, lifetime=lifetime)


def _program(values: Mapping[str, Value]) -> Program:
    parts = parts_of({f"={n}": value for n, value in enumerate(values.values())})
    return Program({name: node.as_float() for name, node in parts.items()}, float64=True)


def _uniforms(effect: Effect) -> dict[str, float]:
    clock = {"dt": 1 / effect.steps_per_second, "duration": effect.duration}
    return defaultdict(float, param_uniforms(effect) | clock | _pointing(middle_of_view(effect)))


def _pointing(pointer: Sequence[float]) -> dict[str, float]:
    return {f"pointer.{axis}": part for axis, part in enumerate(pointer)}


def _run(
    effect: Effect,
    program: Program,
    values: Mapping[str, Value],
    uniforms: Mapping[str, float],
    rows: dict[str, np.ndarray],
) -> dict[str, np.ndarray]:
    """For each value, (rows, parts)."""
    count = len(rows["t"])
    results = {name: np.empty(count) for name in program.outputs()}
    interpret(program, uniforms, sound_tables(effect) | rows | results, 0, count)
    return {
        path: np.stack([results[part] for part in named_parts(f"={n}", value)], axis=1)
        for n, (path, value) in enumerate(values.items())
    }


def _plain(value: Value, parts: np.ndarray, digits: int = 6) -> object:
    if isinstance(value, Color):
        return hex_of(parts.tolist())
    numbers = [float(f"{part:.{digits}g}") for part in parts]
    return numbers if isinstance(value, Vec) else numbers[0]
