"""One running copy of an effect: its compiler, its runtime, and the live input that it has had."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.compiler.births import Variant
from motes.compiler.compiler import Setup, compiler_of
from motes.compiler.layout import Layout
from motes.compiler.poses import Posed, tracks_of
from motes.compiler.scales import with_stated_scale
from motes.compiler.variables import (
    clock_scope,
    is_set,
    middle_of_view,
    param_parts,
    param_uniforms,
)
from motes.engine.events import EventQueue
from motes.engine.particles import ScriptRunner
from motes.engine.sharing import shared
from motes.formula.colors import hex_of
from motes.formula.graph import constant
from motes.formula.hashing import name_bits
from motes.formula.rotations import ANGLES_IN
from motes.formula.vectors import Color, Vec, named_parts
from motes.model.effect import Effect, ParamValue
from motes.model.shapes import Shape
from motes.runtime.host import Runtime, load_all
from motes.runtime.plan import POINTER_TRACK, BirthPlan
from motes.runtime.state import Spawner

_KEPT_SPAWNERS = 32


class Instance:
    """An effect's runtime, addressed by name, whose plan is kept up to date with live input."""

    def __init__(self, effect: Effect, seed: int, threads: int, backend: str) -> None:
        self.effect, self.compiler, self.setup = effect, compiler_of(effect), Setup()
        self.index = {name: n for n, name in enumerate(self.compiler.order)}
        """Each emitter's number in the runtime."""
        scripts = ScriptRunner([self.layout(name) for name in self.index])
        plan = self.compiler.plan(self.setup)
        self.events = EventQueue(plan.reports, plan.dimensions)
        self.runtime = Runtime(plan, seed, threads, backend, scripts, self.events.collect)
        self.scaled: tuple[str, ...] = ()
        """The emitters and objects that state no scale, but have been given one."""
        self.is_stale = False
        """Whether the runtime's plan is out of date. It is replaced only between steps."""
        self.live_tracks: dict[str, int] = {}
        """How many numbers each track has that live input has set."""
        self.has_targets = self.is_clicked = False
        self._spawners: dict[BirthPlan, Spawner] = {}
        self._input = self.runtime.linker.input
        self.runtime.linker.params.update(param_uniforms(effect))
        self.pointer = self.runtime.linker.track(POINTER_TRACK)
        self.pointer.aim(middle_of_view(effect))
        self.show_pointer()

    def layout(self, emitter: str) -> Layout:
        return self.compiler.layouts[emitter]

    def step(self) -> None:
        if self.is_stale:
            self.refresh()
        self.runtime.step()
        if self.is_clicked:
            self.set_clicked(False)

    def refresh(self) -> None:
        if self.is_stale:
            self.runtime.load(self.compiler.plan(self.setup))
            self.is_stale = False

    def prepare(self) -> None:
        """Compiles all that a step or `emit` is likely to run, also once emitters are steered."""
        paths = frozenset(emitter.path for emitter in self.compiler.effect.emitters.values())
        for setup in (self.setup._replace(steered=paths), self.setup):
            self.setup, self.is_stale = setup, True
            self.refresh()
            self.runtime.prepare()
            variants = Variant(), Variant(given=("position",))
            load_all(*(self._spawner(name, each) for name in self.index for each in variants))

    def change_forces(self, effect: Effect) -> None:
        """Goes on with an effect that has the same columns. One that is refused changes nothing."""
        compiler = self.compiler.with_forces(self._stating_scales(effect))
        compiler.plan(self.setup)
        self.effect, self.compiler, self.is_stale = effect, compiler, True

    def _stating_scales(self, effect: Effect) -> Effect:
        for name in self.scaled:
            effect = shared(effect, ("scaled", name), partial(with_stated_scale, effect, name))
        return effect

    def set_param(self, name: str, value: ParamValue) -> None:
        params = self.runtime.linker.params
        params.update(param_parts(name, value))
        if is_set(name) in params.index:
            params[is_set(name)] = True

    def param_at(self, name: str, t: float) -> ParamValue:
        """The value of a param that changes by itself. A colour's is a hex code."""
        value = clock_scope(self.compiler.effect, "to a param", constant(t)).variable(name)
        found = evaluate(named_parts("", value), uniforms=self.runtime.linker.lasting, wide=True)
        parts = [float(part[0]) for part in found.values()]
        if isinstance(value, Color):
            return hex_of(parts)
        return tuple(parts) if isinstance(value, Vec) else parts[0]

    @property
    def is_pressed(self) -> bool:
        return bool(self._input["pressed"])

    def set_pressed(self, is_pressed: bool) -> None:
        self._input["pressed"] = is_pressed

    def set_clicked(self, is_clicked: bool) -> None:
        self._input["clicked"] = self.is_clicked = is_clicked

    def point_at(self) -> list[float]:
        """Where the pointer was last sent."""
        point: list[float] = self.pointer.latest[: self.effect.dimensions].tolist()
        return point

    def show_pointer(self) -> None:
        """Formulas, but for poses, see where it was last sent."""
        self._input.update({f"pointer.{axis}": x for axis, x in enumerate(self.point_at())})

    def aim(self, track: str, values: Sequence[float], teleport: bool) -> None:
        self.runtime.linker.track(track).aim(values, teleport)
        self.live_tracks[track], self.has_targets = len(values), True

    def steer(
        self,
        thing: Posed,
        position: Sequence[float] | None,
        rotation: Sequence[float] | None,
        scale: Sequence[float] | None,
        teleport: bool,
    ) -> None:
        """To be given a scale, the thing must have one: see `make_scalable`."""
        place, angles, *factors = tracks_of(thing)
        if scale is not None:
            # A mirroring is not swept, or it would pass through a scale of nothing.
            keys = self.runtime.linker.track(factors[0]).keys
            flips = len(keys) > 0 and bool((keys[-1, 1 : 1 + len(scale)] * scale < 0).any())
            self.aim(factors[0], scale, teleport or flips)
        if position is not None:
            self.aim(place, position, teleport)
        if rotation is not None:
            # From 350 degrees to 10 is a turn of 20.
            keys = self.runtime.linker.track(angles).keys
            last = keys[-1, 1 : 1 + len(rotation)].tolist() if len(keys) else rotation
            nearest = [b - 360 * round((b - a) / 360) for a, b in zip(last, rotation, strict=True)]
            self.aim(angles, nearest, teleport)
        if (position, rotation, scale) != (None, None, None):
            self.note_steered(thing)

    def make_scalable(self, name: str) -> Posed:
        """Only an effect that uses a scale pays for one, so this compiles the effect anew."""
        self.scaled += (name,)
        self.compiler, self.is_stale = compiler_of(self._stating_scales(self.effect)), True
        self._spawners.clear()
        self.refresh()
        return self.compiler.bodies_by_name[name]

    def note_steered(self, thing: Posed) -> None:
        if thing.path not in self.setup.steered:
            self.setup = self.setup._replace(steered=self.setup.steered | {thing.path})
            self.is_stale = True

    def track_sizes(self, thing: Posed) -> dict[str, int]:
        size = self.effect.dimensions
        return dict(zip(tracks_of(thing), (size, ANGLES_IN[size], size), strict=False))

    def reshape(self, thing: Posed, shape: Shape) -> None:
        """A shape that an emitter cannot use is refused, and changes nothing."""
        setup = self.setup._replace(shapes={**self.setup.shapes, thing.path: shape})
        self.compiler.plan(setup)
        self.setup, self.is_stale = setup, True

    def emit(
        self,
        emitter: str,
        variant: Variant,
        tables: Mapping[str, np.ndarray],
        count: int,
        number: int,
        fraction: float,
    ) -> None:
        """`number` counts the calls, so that each looks different."""
        spawner = self._spawner(emitter, variant)
        spawner.launch.arguments.bind(tables)
        series = name_bits(f"{self.runtime.seed} {emitter} {number}")
        self.runtime.emit(self.index[emitter], spawner, count, series, fraction)

    def _spawner(self, emitter: str, variant: Variant) -> Spawner:
        birth = self.compiler.birth(emitter, variant, self.setup)
        if birth not in self._spawners:
            if len(self._spawners) == _KEPT_SPAWNERS:
                del self._spawners[next(iter(self._spawners))]
            self._spawners[birth] = self.runtime.linker.spawner(birth, self.index[emitter], "count")
        return self._spawners[birth]


class PosedBody:
    """An object of a running effect, as renderers and exporters see it."""

    def __init__(self, instance: Instance, name: str) -> None:
        self._instance, self.name = instance, name
        self.description = instance.compiler.effect.objects[name]
        self.index = instance.compiler.body_index[self.description.path]
        self._last = b"", np.empty(0)

    @property
    def shape(self) -> Shape:
        return self._instance.setup.shapes.get(self.description.path, self.description.shape)

    @property
    def is_still(self) -> bool:
        """Whether its pose and form are fixed for good, unless it is steered later."""
        is_rigid = getattr(self.shape, "animation", None) is None
        return is_rigid and self._instance.runtime.plan.bodies[self.index].is_still

    def matrix(self, time: float) -> np.ndarray:
        """`world_from_body` at that time, (d, d + 1). Equal results in a row are one array."""
        pose = self._instance.runtime.pose(self.index, time)
        if pose.tobytes() != self._last[0]:
            self._last = pose.tobytes(), pose_matrix(pose, self._instance.effect.dimensions)
            self._last[1].flags.writeable = False
        return self._last[1]


def pose_matrix(pose: np.ndarray, dimensions: int) -> np.ndarray:
    """A copy of the runtime's twelve numbers, as (d, d + 1)."""
    return pose.reshape(3, 4)[:dimensions].take([*range(dimensions), 3], axis=1)
