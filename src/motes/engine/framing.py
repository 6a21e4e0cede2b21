"""Places a camera for an effect that has none, by watching a thinned-out run of it."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.compiler.variables import present_scope
from motes.engine.bodies import Body
from motes.engine.cells import LiveUniforms
from motes.engine.pool import Pool
from motes.engine.seeking import Seeker
from motes.engine.world import World
from motes.formula.graph import as_node, maximum
from motes.formula.vectors import named_parts
from motes.model.description import unbound
from motes.model.interactions import Interaction
from motes.model.rules import Script

_FOV = 40.0
_TOWARD_EYE = np.array([0.0, math.sin(math.radians(12)), math.cos(math.radians(12))])
_UPWARD = np.array([0.0, _TOWARD_EYE[2], -_TOWARD_EYE[1]])
_MARGIN = 1.12
_SAMPLE_SIZE = 400
_GLIMPSES = 20
_LONGEST_WATCH = 20.0
_STRAYS = 0.1
"""This percentage of particles may be left out of the picture."""


class Viewpoint(NamedTuple):
    position: tuple[float, ...]
    look_at: tuple[float, ...]
    fov: float
    height: float | None


class Framing:
    """Where the effect goes, as balls: a row of x, y, z and radius for each."""

    def __init__(self, world: World, params: Mapping[str, Any]) -> None:
        groups = [balls for balls in _watch(world, params) if len(balls)]
        self._groups = groups or [np.array([[0.0, 0.0, 0.0, 1.0]])]
        lows = [np.percentile(g[:, :3] - g[:, 3:], _STRAYS, axis=0) for g in self._groups]
        highs = [np.percentile(g[:, :3] + g[:, 3:], 100 - _STRAYS, axis=0) for g in self._groups]
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        self._middle, self._size = (low + high) / 2, float((high - low).max())
        self._cameras: dict[float, Viewpoint] = {}

    def camera(self, aspect: float) -> Viewpoint:
        """It holds the effect in a picture that is `aspect` times as wide as it is high."""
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


def _watch(real: World, params: Mapping[str, Any]) -> list[np.ndarray]:
    """Samples of each emitter's particles, and the corners of each visible object."""
    effect = unbound(real.effect)
    emitters = {name: _tamed(emitter) for name, emitter in effect.emitters.items()}
    world = World(effect.replace(emitters=emitters), real.seed, real.threads, real.backend)
    world.sample_size = _SAMPLE_SIZE
    for name, value in params.items():
        world.set_param(name, value)
    seeker, boxes = Seeker(world), []
    seen: dict[str, list[np.ndarray]] = {name: [] for name in world.pools}
    last = min(effect.duration, _LONGEST_WATCH) * world.clock.rate
    # The squares watch the start closely, where a short burst is over soon.
    shares = np.linspace(0, 1, _GLIMPSES)
    for step in sorted({round(last * share) for share in (*shares, *shares**2)}):
        seeker.run_to(step)
        world.preview(0.0)
        for name, pool in world.pools.items():
            seen[name].append(_sample(pool))
        boxes += [_corners(body, step / world.clock.rate) for body in world.bodies.values()]
    clouds = [np.concatenate(parts) for parts in seen.values()]
    if not any(map(len, clouds)):
        real.clock.enter(0.0, real.previewed or 0.0)
        clouds = [_sample(pool) for pool in real.parents_first]
    return clouds + boxes


def _tamed(emitter: Any) -> Any:
    """Without what a thinned run would get wrong, or what must not run twice."""
    forces = [force for force in emitter.forces if not isinstance(force, Interaction)]
    rules = [rule for rule in emitter.rules if not isinstance(rule, Script)]
    is_tame = (len(forces), len(rules)) == (len(emitter.forces), len(emitter.rules))
    return emitter if is_tame else emitter.replace(forces=forces, rules=rules)


def _sample(pool: Pool) -> np.ndarray:
    rows = pool.live_rows()
    rows = rows[:: len(rows) // _SAMPLE_SIZE + 1]
    p, size = present_scope(pool.world.effect, pool.layout.stored_state()), as_node(0.0)
    for look in pool.emitter.look:
        for side in named_parts("", look.at_middle(p)(look.size)).values():
            size = maximum(side, size)
    columns = {name: pool.rows[name][rows] for name in pool.rows.dtypes}
    radius = (
        evaluate({"size": size}, columns, len(rows), LiveUniforms(pool.world.uniforms))["size"] / 2
    )
    places = pool.rows.block("position")[:, rows].T.astype(float)
    return _finite(np.column_stack([places, radius]))


def _corners(body: Body, time: float) -> np.ndarray:
    extent = body.shape.extent(3)
    if not body.description.visible or not np.isfinite(extent).all():
        return np.empty((0, 4))
    matrix, corners = body.matrix(time), np.array(list(product(*zip(*extent, strict=True))))
    return _finite(np.column_stack([corners @ matrix[:, :3].T + matrix[:, 3], np.zeros(8)]))


def _finite(balls: np.ndarray) -> np.ndarray:
    return balls[np.isfinite(balls).all(axis=1)]
