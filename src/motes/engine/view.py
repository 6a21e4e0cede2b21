"""A simulation's present moment, as renderers and exporters see it."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.base.errors import EffectError
from motes.compiler import headings, jumps
from motes.compiler.variables import clock_scope, present_scope
from motes.engine.checks import check_pictures
from motes.engine.framing import Framing, Viewpoint
from motes.engine.history import Past
from motes.engine.pool import Pool
from motes.engine.scalars import ScalarEvaluator
from motes.engine.sharing import shared
from motes.engine.simulation import Simulation, present_of
from motes.engine.world import World
from motes.formula.program import Program
from motes.formula.scope import BoundField, Scope
from motes.formula.vectors import Vec, named_parts, parts_of

TRAIL_DELAY = "trail.delay"
"""A variable of the particles that have a trail and can jump: `jumps.seconds_behind`."""


def view_of(sim: Simulation) -> "View":
    """It is one object for the simulation's whole life, and is valid until that changes."""
    if not isinstance(sim, Simulation):
        raise EffectError(f"needs a Simulation(effect), not {type(sim).__name__}.", "sim")
    playhead = present_of(sim)
    if playhead.view is None:
        with sim.effect.locating():
            shared(sim.effect, "checked", lambda: check_pictures(playhead.world))
        playhead.view = View(playhead.world, sim.params)
    playhead.view.show(playhead.moment)
    return playhead.view


def _declared(world: World) -> Uniforms:
    """The uniforms that a frame may read."""
    clock = ("t", "dt", "duration", "step", "cycle_step", "steps_per_second", "left", "rewind")
    pointer = [f"pointer.{axis}" for axis in range(world.effect.dimensions)]
    params = [name for name in world.uniforms if name.startswith("param.")]
    names = (*clock, "seed", *pointer, "pressed", "clicked", *params)
    return Uniforms(
        *(UniformBlock([n], np.frombuffer(memoryview(world.uniforms[n]))) for n in names)
    )


class View:
    def __init__(self, world: World, params: Mapping[str, Any]) -> None:
        self._world, self._first_params = world, dict(params)
        self.effect, self.uniforms, self.bodies = world.effect, _declared(world), world.bodies
        self.threads, self.backend = world.threads, world.backend
        self.emitters = [EmitterView(self, pool) for pool in world.pools.values()]
        self.cache: dict[Hashable, Any] = {}
        """For whoever draws or exports it to keep their kernels in."""
        self._probes: dict[BoundField, tuple[ScalarEvaluator, bool]] = {}
        self._framing: Framing | None = None
        self._chosen: Viewpoint | None = None
        self._t, self._rewind = world.uniforms["t"], world.uniforms["rewind"]

    def show(self, moment: float) -> None:
        self.moment = moment
        self.rewind(0.0)

    def rewind(self, seconds: float) -> None:
        """Takes the clock, poses and particles back along their motion, for an open shutter."""
        clock = self._world.clock
        self.time = self.moment / clock.rate - seconds
        self._t.value, self._rewind.value = clock.t_at(self.moment - seconds * clock.rate), seconds

    def scope(self) -> Scope:
        return clock_scope(self.effect, "outside an emitter")

    def evaluate(self, slot: BoundField) -> Any:
        """A number, or a tuple. A colour's ends with its alpha."""
        if slot not in self._probes:
            with self.effect.locating():
                value = self.scope()(slot)
            probe = ScalarEvaluator(named_parts("", value).values(), self.uniforms, self.backend)
            self._probes[slot] = probe, isinstance(value, Vec)
        probe, is_vector = self._probes[slot]
        return tuple(probe()) if is_vector else probe()[0]

    def camera(self, size: tuple[int, int] = (1, 1)) -> Viewpoint | None:
        """None on a canvas. Only an automatic one's distance depends on the picture's size."""
        camera = self.effect.camera
        if self.effect.canvas is not None or self._chosen is not None:
            return self._chosen
        if camera is None:
            self._framing = self._framing or Framing(self._world, self._first_params)
            return self._framing.camera(size[0] / size[1])
        height = None if camera.height is None else self.evaluate(camera.height)
        position, target, fov = map(self.evaluate, (camera.position, camera.look_at, camera.fov))
        return Viewpoint(position, target, fov, height)

    def look_through(self, camera: Viewpoint | None) -> None:
        """Sets the effect's camera aside for another, until it is given None."""
        self._chosen = camera

    def why_empty(self) -> str:
        """Why there is nothing to draw, or nothing if particles live."""
        pools = self._world.parents_first
        if any(pool.live_count() for pool in pools):
            return ""
        if full := [pool.name for pool in pools if pool.was_full]:
            return f'"{full[0]}" was full: raise its "capacity"'
        if any(pool.next_id for pool in pools):
            return 'no particle is alive: check "lifetime", "stop", and what kills them'
        if any(p.emitter.rate or p.emitter.burst or p.emitter.spacing for p in pools):
            return 'there were no births: check "rate", "burst", "start" and "stop"'
        return 'there were no births: no emitter has a "rate", "burst" or "spacing"'


class EmitterView:
    """One emitter's rows, oldest first. Some may be dead."""

    def __init__(self, view: View, pool: Pool) -> None:
        self._view, self._pool = view, pool
        self.name, self.emitter = pool.name, pool.emitter
        self._kernels: dict[Hashable, tuple[Kernel, dict[str, Any]]] = {}

    @property
    def count(self) -> int:
        return self._pool.rows.count

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The arrays that its scope reads. It stays the same dict for as long as they do."""
        return self._pool.rows.arrays

    def live_count(self) -> int:
        return self._pool.live_count()

    def scope(self) -> Scope:
        pool, effect = self._pool, self._view.effect
        state = pool.layout.in_world(pool.layout.stored_state())
        if pool.layout.keeps_heading:
            heading = headings.latest_heading(state["velocity"], pool.is_stuck(), effect.meter)
            state[headings.VARIABLE] = heading
        if pool.history is not None and pool.history.may_jump:
            state[TRAIL_DELAY] = jumps.seconds_behind() if pool.watches_shifts else 0.0
        return present_scope(effect, state)

    def evaluate(
        self, key: Hashable, build: Callable[[Scope], Mapping[str, Any]]
    ) -> dict[str, np.ndarray]:
        """Values for the live particles, a row each. A colour's row ends with its alpha."""
        view, count = self._view, self.count
        if key not in self._kernels:
            p = self.scope()
            with view.effect.locating():
                values = dict(build(p))
            parts = parts_of({f"={name}": value for name, value in values.items()})
            program = Program(parts | {"=": p.alive}, p.alive)
            self._kernels[key] = Kernel(program, view.uniforms, view.backend), values
        kernel, values = self._kernels[key]
        results = {name: np.empty(count, dtype) for name, dtype in kernel.program.outputs().items()}
        kernel.bind(self.columns | results)
        do_all_live = kernel.run(0, count, view.threads) == count
        rows = slice(None) if do_all_live else np.flatnonzero(results["="])
        gathered = {}
        for name, value in values.items():
            columns = [results[part][rows] for part in named_parts(f"={name}", value)]
            gathered[name] = np.stack(columns, axis=1) if isinstance(value, Vec) else columns[0]
        return gathered

    def ids(self) -> np.ndarray:
        """Of the live particles."""
        return self._pool.ids(self._pool.live_rows())

    def history(self, seconds: float) -> Past:
        """Where every row has been in the last so many seconds. Only for one with a trail."""
        assert self._pool.history is not None
        return self._pool.history.recall(self._pool.rows, self._view.moment, seconds)
