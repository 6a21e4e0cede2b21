"""Places a camera for an effect that has none, by watching a thinned-out run of it."""

import math
from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.backend.uniforms import UniformBlock
from motes.compiler import scales
from motes.compiler.layout import SCALE_COLUMNS
from motes.compiler.variables import names_read, present_scope
from motes.engine.inputs import ParamValue
from motes.engine.instance import Instance, PosedBody
from motes.engine.seeking import Seeker
from motes.formula.graph import as_node, column, maximum
from motes.formula.vectors import Vec, named_parts
from motes.model.description import bind
from motes.model.emitter import Emitter
from motes.model.forces import Force
from motes.model.interactions import Gas, Interaction
from motes.model.looks import Pyro
from motes.model.rules import Script

if TYPE_CHECKING:
    from motes.runtime.solvers.gas.solver import GasPlan

_FOV = 40.0
_TOWARD_EYE = np.array([0.0, math.sin(math.radians(12)), math.cos(math.radians(12))])
_UPWARD = np.array([0.0, _TOWARD_EYE[2], -_TOWARD_EYE[1]])
_MARGIN = 1.12
_SAMPLE_SIZE = 400
_GLIMPSES = 20
_LONGEST_WATCH = 20.0
_COARSER = 2.0
"""The trial run's cells of air are so many times as wide."""
_ONE_CELL = 10.0
"""A spacing so wide that the air costs next to nothing."""
_THICK_GAS = 0.03
"""Thinner gas may be left out of the picture."""
_STRAYS = 0.1
"""This percentage of particles may be left out of the picture."""


class Viewpoint(NamedTuple):
    """A camera at one moment, in plain numbers."""

    position: tuple[float, ...]
    look_at: tuple[float, ...]
    fov: float
    height: float | None
    focus: float | None = None
    aperture: float = 0.0
    roll: float = 0.0


class Framing:
    """The automatic camera. It frames bounding spheres, as rows of x, y, z and radius."""

    def __init__(self, instance: Instance, params: Mapping[str, ParamValue]) -> None:
        groups = [balls for balls in _watch(instance, params) if len(balls)]
        self._groups = groups or [np.array([[0.0, 0.0, 0.0, 1.0]])]
        lows = [np.percentile(g[:, :3] - g[:, 3:], _STRAYS, axis=0) for g in self._groups]
        highs = [np.percentile(g[:, :3] + g[:, 3:], 100 - _STRAYS, axis=0) for g in self._groups]
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        self._middle, self._size = (low + high) / 2, float((high - low).max())
        self._cameras: dict[float, Viewpoint] = {}

    def camera(self, aspect: float) -> Viewpoint:
        """The camera that holds the effect in a picture of that width over height."""
        if aspect not in self._cameras:
            distance = max(0.75 * self._size, *(self._distance(g, aspect) for g in self._groups))
            eye = tuple((self._middle + _TOWARD_EYE * (distance or 1.0)).tolist())
            self._cameras[aspect] = Viewpoint(eye, tuple(self._middle.tolist()), _FOV, None)
        return self._cameras[aspect]

    def _distance(self, balls: np.ndarray, aspect: float) -> float:
        offsets, radii = balls[:, :3] - self._middle, balls[:, 3]
        across, upward = np.abs(offsets[:, 0]) + radii, np.abs(offsets @ _UPWARD) + radii
        aside = _MARGIN * np.maximum(across / aspect, upward)
        needed = offsets @ _TOWARD_EYE + radii + aside / math.tan(math.radians(_FOV / 2))
        return float(np.percentile(needed, 100 - _STRAYS))


def _watch(real: Instance, params: Mapping[str, ParamValue]) -> list[np.ndarray]:
    """Samples of each emitter's particles and of drawn gas, and each visible object's corners."""
    effect, runtime = real.effect, real.runtime
    drawn = {x.name: x.air_in(runtime.linker).spacing for x in _drawn_gases(real)}
    emitters = {name: _tamed(emitter, drawn) for name, emitter in effect.emitters.items()}
    trial = Instance(
        effect.replace(emitters=emitters), runtime.seed, runtime.threads, runtime.backend
    )
    trial.runtime.world.max_batch = _SAMPLE_SIZE
    for name, value in params.items():
        trial.set_param(name, value)
    seeker, bodies, boxes = Seeker(trial), [PosedBody(trial, name) for name in effect.objects], []
    seen: dict[str, list[np.ndarray]] = {name: [] for name in effect.emitters}
    smoke = [np.empty((0, 4))]
    last = min(effect.duration, _LONGEST_WATCH) * runtime.clock.rate
    # The squares watch the start closely, where a short burst is over soon.
    shares = np.linspace(0, 1, _GLIMPSES)
    for step in sorted({round(last * share) for share in (*shares, *shares**2)}):
        seeker.run_to(step)
        trial.runtime.preview(0.0)
        for name in seen:
            seen[name].append(_sample(trial, name))
        smoke += [_gas_sample(trial, plan) for plan in _drawn_gases(trial)]
        boxes += [_corners(body, step / runtime.clock.rate) for body in bodies]
    clouds = [np.concatenate(parts) for parts in (*seen.values(), smoke)]
    if not any(map(len, clouds)):
        clouds = [_sample(real, name) for name in real.index]
    return clouds + boxes


def _drawn_gases(instance: Instance) -> "list[GasPlan]":
    return [x for x in instance.runtime.plan.solvers if getattr(x, "is_drawn", False)]  # type: ignore[misc]


def _gas_sample(instance: Instance, plan: "GasPlan") -> np.ndarray:
    from motes.runtime.solvers.gas.saving import places_with_gas

    air = plan.air_in(instance.runtime.linker)
    places = places_with_gas(air, _THICK_GAS)
    places = places[:: len(places) // _SAMPLE_SIZE + 1]
    return np.column_stack([places, np.full(len(places), air.spacing)])


def _tamed(emitter: Emitter, drawn: Mapping[str, float]) -> Emitter:
    """The emitter for a trial run: without its scripts, or solvers that thinning would upset.

    `drawn` has the spacing of each body of air that is drawn. Those stay, with wider cells.
    """
    forces: list[Force] = []
    for force in emitter.forces:
        if isinstance(force, Gas) and force.group in drawn:
            forces.append(force.replace(spacing=_COARSER * drawn[force.group]))
        elif isinstance(force, Gas) and "gas" in names_read(bind(emitter)):
            # Formulas read the gas, so it stays, as still air that moves nothing.
            forces.append(Gas(group=force.group, heat=0, stir=0, drag=0, spacing=_ONE_CELL))
        elif not isinstance(force, Interaction):
            forces.append(force)
    rules = [rule for rule in emitter.rules if not isinstance(rule, Script)]
    is_tame = (forces, rules) == (list(emitter.forces), list(emitter.rules))
    return emitter if is_tame else emitter.replace(forces=forces, rules=rules)


def _sample(instance: Instance, name: str) -> np.ndarray:
    runtime, index, layout = instance.runtime, instance.index[name], instance.layout(name)
    rows = runtime.live_rows(index)
    rows = rows[:: len(rows) // _SAMPLE_SIZE + 1]
    scale = {scales.VARIABLE: Vec(map(column, SCALE_COLUMNS))} if layout.keeps_scale else {}
    p, size = present_scope(layout.effect, layout.stored_state() | scale), as_node(0.0)
    for look in (x for x in layout.emitter.look if not isinstance(x, Pyro)):
        for side in named_parts("", scales.scaled_size(look.at_middle(p), look)).values():
            size = maximum(side, size)
    columns = {key: values[rows] for key, values in runtime.columns(index).items()}
    uniforms = runtime.linker.uniforms.plus(UniformBlock(["rewind"]))
    radius = evaluate({"size": size}, columns, len(rows), uniforms)["size"] / 2
    places = [columns[f"position.{axis}"].astype(float) for axis in range(3)]
    return _finite(np.column_stack([*places, radius]))


def _corners(body: PosedBody, time: float) -> np.ndarray:
    extent = body.shape.extent(3)
    if not body.description.visible or not np.isfinite(extent).all():
        return np.empty((0, 4))
    matrix, corners = body.matrix(time), np.array(list(product(*zip(*extent, strict=True))))
    return _finite(np.column_stack([corners @ matrix[:, :3].T + matrix[:, 3], np.zeros(8)]))


def _finite(balls: np.ndarray) -> np.ndarray:
    return balls[np.isfinite(balls).all(axis=1)]
