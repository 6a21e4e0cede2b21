"""A simulation's present moment, as renderers and exporters see it."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock
from motes.base.errors import EffectError
from motes.base.side_tables import side_table
from motes.compiler import headings, jumps, scales
from motes.compiler.layout import SCALE_COLUMNS
from motes.compiler.poses import steered_scale, tracks_of, with_mount
from motes.compiler.variables import clock_scope, present_scope
from motes.engine import particles
from motes.engine.checks import check_pictures
from motes.engine.framing import Framing, Viewpoint
from motes.engine.inputs import ParamValue, fixed_values
from motes.engine.instance import Instance, PosedBody
from motes.engine.scalars import ScalarEvaluator
from motes.engine.sharing import shared
from motes.engine.simulation import Simulation, present_of
from motes.formula.graph import Node, as_node, column, uniform
from motes.formula.program import Program
from motes.formula.scope import BoundField, FieldValue, Scope, bound
from motes.formula.vectors import Value, Vec, as_vec, named_parts, parts_of
from motes.runtime.clock import Clock
from motes.runtime.tracks import uniforms_of_track

TRAIL_DELAY = "trail.delay"
"""A variable of the particles that have a trail and can jump: `jumps.seconds_behind`."""


def view_of(sim: Simulation) -> "View":
    """The view of a simulation's present moment, which is valid until the next change.

    The same object is returned until something is first scaled.
    """
    if not isinstance(sim, Simulation):
        raise EffectError(f"needs a Simulation(effect), not {type(sim).__name__}.", "sim")
    playhead, kept = present_of(sim), side_table(sim)
    view = kept.get(View)
    if not isinstance(view, View) or view.scaled != playhead.instance.scaled:
        compiler = playhead.instance.compiler
        with sim.effect.locating():
            shared(compiler.effect, check_pictures, lambda: check_pictures(compiler))
        view = kept[View] = View(playhead.instance, fixed_values(sim.params), kept.get(View))
    view.clock.show(playhead.moment)
    return view


@struct
class ViewUniforms(Struct):
    """The uniforms that an open shutter winds."""

    t: float = 0.0
    rewind: float = 0.0


@struct
class ViewClock(Struct):
    """The moment that a picture shows. Kernel functions use its methods too."""

    steps: Clock
    uniforms: ViewUniforms
    moment: float = 0.0
    time: float = 0.0
    """In seconds. It differs from the moment's while the clock is rewound."""

    def show(self, moment: float) -> None:
        steps, now = self.steps, self.uniforms
        self.moment, self.time = moment, moment / steps.rate
        now.t, now.rewind = steps.t_at(moment), 0.0

    def seconds_into_step(self) -> float:
        """How long after the last step the moment is."""
        return min(max(self.moment - self.steps.step, 0.0), 1.0) * self.steps.dt

    def rewind(self, seconds: float) -> None:
        """Takes the clock, poses and particles back along their motion, for an open shutter."""
        steps, now = self.steps, self.uniforms
        self.time = self.moment / steps.rate - seconds
        now.t, now.rewind = steps.t_at(self.moment - seconds * steps.rate), seconds


class View:
    """A read-only window on a simulation, with its own clock for an open shutter to wind."""

    def __init__(
        self, instance: Instance, params: Mapping[str, ParamValue], earlier: object = None
    ) -> None:
        """It takes over an `earlier` view's automatic camera."""
        runtime = self.runtime = instance.runtime
        self._instance, self._first_params = instance, dict(params)
        self.scaled = instance.scaled
        if isinstance(earlier, View) and "framing" in vars(earlier):
            self.framing = earlier.framing
        self.clock = ViewClock(steps=runtime.clock, uniforms=ViewUniforms())
        self.effect = instance.compiler.effect
        self.threads, self.backend = runtime.threads, runtime.backend
        interval = UniformBlock.over(runtime.clock.uniforms)
        steps = {name: interval.index[name] for name in ("step", "cycle_step", "left")}
        bodies = instance.compiler.bodies
        tracks = [track for thing in bodies for track in tracks_of(thing)[2:]]
        self.uniforms = runtime.linker.lasting.plus(
            UniformBlock.over(self.clock.uniforms),
            UniformBlock(steps, interval.values),
            *(UniformBlock(uniforms_of_track(x), runtime.linker.track(x).in_step) for x in tracks),
        )
        self.bodies = {name: PosedBody(instance, name) for name in self.effect.objects}
        self.emitters = [EmitterView(self, instance, name) for name in self.effect.emitters]
        self.cache: dict[Hashable, object] = {}
        """For whoever draws or exports it to keep their kernels in."""
        self._evaluators: dict[BoundField[Value], ScalarEvaluator] = {}

    @property
    def time(self) -> float:
        return self.clock.time

    def scope(self) -> Scope:
        return clock_scope(self.effect, "outside an emitter")

    def number(self, field: FieldValue[Node]) -> float:
        """A field's value now."""
        return self._evaluator(bound(field))()[0]

    def vector(self, field: FieldValue[Vec]) -> tuple[float, ...]:
        """A field's value now. A colour ends with its alpha."""
        return tuple(self._evaluator(bound(field))())

    def _evaluator(self, field: BoundField[Value]) -> ScalarEvaluator:
        if field not in self._evaluators:
            with self.effect.locating():
                parts = named_parts("", self.scope()(field)).values()
            self._evaluators[field] = ScalarEvaluator(parts, self.uniforms, self.backend)
        return self._evaluators[field]

    def camera(self, size: tuple[int, int] = (1, 1)) -> Viewpoint | None:
        """None on a canvas. Only an automatic one's distance depends on the picture's size."""
        camera = self.effect.camera
        if self.effect.canvas is not None:
            return None
        if camera is None:
            return self.framing.camera(size[0] / size[1])
        height, focus = (
            None if x is None else self.number(x) for x in (camera.height, camera.focus)
        )
        aperture, roll = self.number(camera.aperture), self.number(camera.roll)
        position, target = self.vector(camera.position), self.vector(camera.look_at)
        return Viewpoint(position, target, self.number(camera.fov), height, focus, aperture, roll)

    @cached_property
    def framing(self) -> Framing:
        """What places the camera of an effect that has none."""
        return Framing(self._instance, self._first_params)

    def why_empty(self) -> str:
        """Why there is nothing to draw, or nothing if particles live or drawn gas lingers."""
        runtime, emitters = self._instance.runtime, self.effect.emitters.values()
        if runtime.live_count() or any(solver.lingers for solver in runtime.world.solvers):
            return ""
        pools = {name: runtime.pool(index) for name, index in self._instance.index.items()}
        if full := [name for name, pool in pools.items() if pool.was_full]:
            return f'"{full[0]}" was full: raise its "capacity"'
        if any(pool.next_id for pool in pools.values()):
            return 'no particle is alive: check "lifetime", "stop", and what kills them'
        if any(emitter.rate or emitter.burst or emitter.spacing for emitter in emitters):
            return 'there were no births: check "rate", "burst", "start" and "stop"'
        return 'there were no births: no emitter has a "rate", "burst" or "spacing"'


class EmitterView:
    """One emitter's rows, oldest first. Some may be dead."""

    def __init__(self, view: View, instance: Instance, name: str) -> None:
        self._view, self._runtime, self.index = view, instance.runtime, instance.index[name]
        self._layout = instance.layout(name)
        _, self.pool = instance.runtime.linker.pools[self.index]
        self.name, self.emitter = name, self._layout.emitter
        self._kernels: dict[Hashable, tuple[Kernel, dict[str, Value]]] = {}

    @property
    def count(self) -> int:
        return self.pool.count

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The arrays that its scope reads. It stays the same dict for as long as they do."""
        return self._runtime.columns_of(self.pool.rows, self._layout.columns)

    def live_count(self) -> int:
        return self._runtime.live_count(self.index)

    def scope(self) -> Scope:
        layout, effect = self._layout, self._view.effect
        state = layout.in_world(layout.stored_state())
        if layout.keeps_heading:
            velocity = as_vec(state["velocity"])
            heading = headings.latest_heading(velocity, layout.is_stuck(), effect.meter)
            state[headings.VARIABLE] = heading
        if layout.history is not None and layout.history.may_jump:
            state[TRAIL_DELAY] = jumps.seconds_behind() if layout.watches_shifts else as_node(0.0)
        if layout.is_scaled:
            state[scales.VARIABLE] = self._scale()
        return present_scope(effect, state)

    def _scale(self) -> Vec:
        if self._layout.keeps_scale:
            return Vec(map(column, SCALE_COLUMNS))
        # A local emitter's particles are scaled as it is now.
        p = self._view.scope().given(id=0.0, index=0.0, count=1.0)
        seconds, things = (1 - uniform("left")) * p.dt, with_mount(self._view.effect, self.emitter)
        return scales.particle_scale(*(steered_scale(p, x, seconds) for x in things))

    def evaluate(
        self, key: Hashable, build: Callable[[Scope], Mapping[str, Value]]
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
        """The ids of the live particles."""
        return particles.ids(self._runtime, self.index, self._runtime.live_rows(self.index))
