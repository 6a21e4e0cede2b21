"""Places a camera for an effect that has none, by watching a thinned-out run of it."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from motes.backend.kernel import evaluate
from motes.engine.bodies import Body
from motes.engine.pool import Pool
from motes.engine.seeking import Seeker
from motes.engine.variables import present_scope
from motes.engine.world import World
from motes.formula.graph import as_node, most
from motes.formula.vectors import named_parts
from motes.model.description import unplaced
from motes.model.interactions import Interaction
from motes.model.rules import Script

_FOV = 40.0
_TOWARD_EYE = np.array([0.0, math.sin(math.radians(12)), math.cos(math.radians(12))])
_UPWARD = np.array([0.0, _TOWARD_EYE[2], -_TOWARD_EYE[1]])
_MARGIN = 1.1
_SAMPLE_SIZE = 400
_GLIMPSES = 20
_LONGEST_WATCH = 20.0
_STRAYS = 0.1
"""This percentage of particles, at each end of each axis, may be left out of the picture."""


class Viewpoint(NamedTuple):
    position: tuple[float, ...]
    look_at: tuple[float, ...]
    fov: float
    height: float | None


def frame_whole_effect(world: World, params: Mapping[str, Any]) -> Viewpoint:
    """It fits a square picture, and so any that is wider."""
    corners = np.concatenate(_watch(world, params) or [_box([-1.0] * 3, [1.0] * 3)])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    offsets = corners - middle
    aside = np.maximum(np.abs(offsets[:, 0]), np.abs(offsets @ _UPWARD))
    needed = offsets @ _TOWARD_EYE + _MARGIN * aside / math.tan(math.radians(_FOV / 2))
    distance = max(float(needed.max()), 1.5 * float(np.abs(offsets).max())) or 1.0
    eye = middle + _TOWARD_EYE * distance
    return Viewpoint(tuple(eye.tolist()), tuple(middle.tolist()), _FOV, None)


def _watch(real: World, params: Mapping[str, Any]) -> list[np.ndarray]:
    """The corners of boxes round each emitter's particles and each visible object."""
    effect = unplaced(real.effect)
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
            seen[name].append(_reaches(pool))
        boxes += [_object_box(body, step / world.clock.rate) for body in world.bodies.values()]
    clouds = [np.concatenate(parts) for parts in seen.values()]
    if not any(map(len, clouds)):
        real.clock.enter(0.0, real.previewed or 0.0)
        clouds = [_reaches(pool) for pool in real.parents_first]
    boxes += [_box(*np.percentile(c, [_STRAYS, 100 - _STRAYS], axis=0)) for c in clouds if len(c)]
    return [box for box in boxes if len(box)]


def _tamed(emitter: Any) -> Any:
    """Without what a thinned run would get wrong, or what must not run twice."""
    forces = [force for force in emitter.forces if not isinstance(force, Interaction)]
    rules = [rule for rule in emitter.rules if not isinstance(rule, Script)]
    is_tame = (len(forces), len(rules)) == (len(emitter.forces), len(emitter.rules))
    return emitter if is_tame else emitter.replace(forces=forces, rules=rules)


def _reaches(pool: Pool) -> np.ndarray:
    """Two opposite corners of each of a sample of its particles."""
    rows = pool.live_rows()
    rows = rows[:: len(rows) // _SAMPLE_SIZE + 1]
    p, size = present_scope(pool.world.effect, pool.layout.stored_state()), as_node(0.0)
    for look in pool.emitter.look:
        for side in named_parts("", look.at_middle(p)(look.size)).values():
            size = most(side, size)
    columns = {name: pool.rows[name][rows] for name in pool.rows.dtypes}
    radius = evaluate({"size": size}, columns, len(rows), pool.world.uniforms)["size"][:, None] / 2
    places = pool.rows.block("position")[:, rows].T.astype(float)
    corners = np.concatenate([places - radius, places + radius])
    return corners[np.isfinite(corners).all(axis=1)]


def _object_box(body: Body, time: float) -> np.ndarray:
    extent = body.shape.extent(3)
    if not body.description.visible or not np.isfinite(extent).all():
        return np.empty((0, 3))
    matrix = body.matrix(time)
    corners = _box(*extent) @ matrix[:, :3].T + matrix[:, 3]
    return corners[np.isfinite(corners).all(axis=1)]


def _box(low: Any, high: Any) -> np.ndarray:
    return np.array(list(product(*zip(low, high, strict=True))))
