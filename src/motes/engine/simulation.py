"""The public face of the engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from numbers import Integral
from typing import Any, NoReturn, Self, TypeVar, cast

from motes.backend.kernel import BACKENDS
from motes.base import limits
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.base.threads import thread_count
from motes.engine import inputs
from motes.engine.particles import Particles, snapshot
from motes.engine.schedule import Batch
from motes.engine.seeking import Seeker
from motes.engine.tracks import Track
from motes.engine.world import World
from motes.formula.hashing import name_bits
from motes.model.description import placed
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.shapes import Shape

Method = TypeVar("Method", bound=Callable[..., Any])


def _located(method: Method) -> Method:
    """Gives errors the file and line of the field that they are about."""

    @wraps(method)
    def located(self: "Simulation", *args: Any, **named: Any) -> Any:
        try:
            return method(self, *args, **named)
        except EffectError as error:
            if not error.path.startswith(("emitters.", "objects.")):
                raise
            with self.effect.locating():
                raise

    return cast(Method, located)


class Simulation:
    """An effect as it runs. The same effect, seed and input give the same bits on any machine,
    at any frame rate, with any number of threads, and on either back end."""

    def __init__(
        self,
        effect: Effect,
        seed: int | None = None,
        params: Mapping[str, Any] | None = None,
        threads: int | None = None,
        backend: str = "native",
    ) -> None:
        effect = Effect(effect) if isinstance(effect, Emitter) else effect
        if not isinstance(effect, Effect):
            raise EffectError(
                f"must be an Effect, such as motes.load gives, not {effect!r:.40}.", "effect"
            )
        if backend not in BACKENDS:
            raise EffectError(
                f'must be "native" or "numpy".{suggest(backend, BACKENDS)}', "backend"
            )
        seed = effect.seed if seed is None else seed
        if not isinstance(seed, Integral) or not 0 <= int(seed) <= 2**64:
            raise EffectError(f"must be a whole number from 0 to 2**64, not {seed!r:.40}.", "seed")
        self._effect: Effect = effect
        with effect.locating():
            self._world: World = World(effect, int(seed), thread_count(threads), backend)
        self._seeker: Seeker = Seeker(self._world)
        self._step: int = 0
        self._fraction: float = 0.0
        self._emits: int = 0
        self._view: Any = None
        self._params: inputs.Params = inputs.Params(effect.params, self._param_changed)
        self._params.update(inputs.table({} if params is None else params, "params"))

    @property
    def effect(self) -> Effect:
        return self._effect

    @property
    def time(self) -> float:
        """Seconds since the start. In a loop it runs on, while the `t` of formulas wraps."""
        return (self._step + self._fraction) / self._world.clock.rate

    @property
    def params(self) -> inputs.Params:
        """The effect's params, which can be set: `sim.params["power"] = 4`."""
        return self._params

    @_located
    def advance(self, seconds: float) -> None:
        """Moves on by any amount of time."""
        world, begin = self._world, self._step + self._fraction
        if inputs.number(seconds, "seconds") == 0:
            return
        self._check_time(self.time + seconds)
        steps, fraction = world.clock.split(self._fraction + seconds * world.clock.rate)
        for track in world.tracks:
            track.sweep(self._step, begin, self._step + steps + fraction)
        world.end_preview()
        self._seeker.run_to(self._step + steps)
        self._step, self._fraction = self._step + steps, fraction

    @_located
    def seek(self, time: float) -> None:
        """Goes to a time. Going back replays the effect with today's params and poses."""
        self._check_time(inputs.number(time, "time"))
        step, fraction = self._world.clock.split(time * self._world.clock.rate)
        is_back = (step, fraction) < (self._step, self._fraction - 1e-9)
        for track in self._world.tracks:
            if is_back:
                track.aim(track.latest(), teleport=True)
            elif step + fraction > self._step + self._fraction:
                track.sweep(self._step, self._step + self._fraction, step + fraction)
        if is_back:
            self._seeker.replay_to(step)
        else:
            self._seeker.run_to(step, is_seek=True)
        self._step, self._fraction = step, fraction

    def __len__(self) -> int:
        return sum(pool.live_count() for pool in self._present().parents_first)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, emitter: object) -> bool:
        return emitter in self.effect.emitters

    __iter__ = None  # Else Python would ask __getitem__ for 0, 1, 2 and so on.

    def __getitem__(self, emitter: str) -> Particles:
        """A snapshot of an emitter's live particles."""
        pool = inputs.named(self._present().pools, emitter, "emitter")
        return snapshot(pool, pool.live_rows())

    @property
    def finished(self) -> bool:
        """Whether nothing lives and no birth is scheduled."""
        pools, moment = self._present().parents_first, self._step + self._fraction
        if not all(pool.schedule.is_over(moment) for pool in pools):
            return False
        return not any(pool.live_count() or pool.owes_children() for pool in pools)

    def clear(self) -> None:
        """Removes every live particle, without running its rules. Births go on."""
        world = self._before_input()
        for pool in world.parents_first:
            world.settle_births(pool, self._fraction, inclusive=True)
            pool.clear()

    @property
    def pointer(self) -> tuple[float, ...]:
        """Formulas see it at once. A pose that follows it is swept over the next advance."""
        return tuple(self._world.pointer.latest())

    @pointer.setter
    def pointer(self, point: Sequence[float]) -> None:
        world, parts = self._world, inputs.vector(point, self.effect.dimensions, "pointer")
        is_first = world.pointer not in world.tracks
        if is_first or parts != world.pointer.latest():
            self._steer([world.pointer])
            world.set_pointer(parts, teleport=is_first or bool(world.clicked.value))

    @property
    def pressed(self) -> bool:
        return bool(self._world.pressed.value)

    @pressed.setter
    def pressed(self, is_pressed: bool) -> None:
        if bool(is_pressed) != self.pressed:
            self._steer([])
            self._world.pressed.value = bool(is_pressed)

    def click(self) -> None:
        """Makes `clicked` true for one step."""
        world = self._before_input()
        world.clicked.value = 1
        world.set_pointer(world.pointer.latest(), teleport=True)

    def move(
        self,
        name: str,
        position: Sequence[float] | None = None,
        rotation: Sequence[float] | float | None = None,
        teleport: bool = False,
    ) -> None:
        """Gives an emitter or object a pose, in place of its own formulas.

        It is swept there over the next advance, unless this is its first move or a teleport.
        """
        body, size = self._body(name), self.effect.dimensions
        place = None if position is None else inputs.vector(position, size, "position")
        angles = (
            None if rotation is None else inputs.vector(rotation, 3 if size == 3 else 1, "rotation")
        )
        self._steer([body.place, body.angles])
        body.steer(place, angles, teleport)

    @_located
    def start(self, emitter: str) -> None:
        """Starts an emitter's births over, from now. A steady one that is running goes on."""
        pool = inputs.named(self._world.pools, emitter, "emitter")
        self._before_input().settle_births(pool, self._fraction)
        pool.schedule.start(self._step + self._fraction)

    def stop(self, emitter: str) -> None:
        """Ends an emitter's scheduled births. Its particles live on."""
        pool = inputs.named(self._world.pools, emitter, "emitter")
        self._before_input().settle_births(pool, self._fraction)
        pool.schedule.stop(self._step + self._fraction)

    @_located
    def reshape(self, name: str, shape: Shape) -> None:
        """Gives an object or emitter another shape."""
        body = self._body(name)
        if not isinstance(shape, Shape):
            raise EffectError(f"must be a shape, such as motes.Box(), not {shape!r:.40}.", "shape")
        shape = placed(shape, f"{body.description.path}.shape")
        shape.extent(self.effect.dimensions)
        self._steer([])
        body.shape = shape
        for pool in self._world.parents_first:
            if body in (pool.body, pool.body.mount):
                pool.nursery.forget()

    @_located
    def emit(self, emitter: str, count: int = 1, **fields: Any) -> None:
        """Gives birth at once. Any birth field or attribute may be given, also as a row for each.

        `position` puts the emitter's origin there, in the world.
        """
        pool = inputs.named(self._world.pools, emitter, "emitter")
        size = round(inputs.number(count, "count"))
        if size > limits.PARTICLES:
            raise EffectError(
                f"is above the limit of {limits.PARTICLES:,} live particles.", "count"
            )
        variant, tables = inputs.emission(pool, size, fields)
        world = self._before_input()
        world.settle_births(pool, self._fraction)
        for track in world.tracks:
            track.publish_latest(world.uniforms)
        series = name_bits(f"{world.seed} {emitter} {self._emits}")
        pool.nursery.deliver(
            Batch("count", series, 0, size, self._fraction, 0.0, size), variant, tables
        )
        self._emits += 1

    def save(self, path: FilePath) -> None:
        """Writes a checkpoint, from which `restore` goes on bit for bit."""
        from motes.engine.checkpoint import write_checkpoint

        self._present()
        write_checkpoint(self, path)

    @classmethod
    def restore(cls, path: FilePath, threads: int | None = None, backend: str = "native") -> Self:
        """Opens a checkpoint. The files that its effect names must be as they were."""
        from motes.engine.checkpoint import read_checkpoint

        return cast(Self, read_checkpoint(cls, path, threads, backend))

    def __reduce__(self) -> NoReturn:
        # Kernels hold the addresses of its arrays, so a copy would write into the original's.
        raise TypeError(
            "a Simulation cannot be copied or pickled. Use sim.save(path) and Simulation.restore."
        )

    def __repr__(self) -> str:
        return f"<Simulation at {self.time:g} s>"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return import_module("motes.app.notebook").show_simulation(self)

    @_located
    def _present(self) -> World:
        """The world, showing this very moment."""
        world, fraction = self._world, round(self._fraction, 9)
        if world.previewed != fraction:
            self._seeker.run_to(self._step)
            world.preview(fraction)
        return world

    def _before_input(self) -> World:
        self._world.end_preview()
        self._seeker.run_to(self._step)
        self._seeker.note_input()
        return self._world

    def _steer(self, tracks: list[Track]) -> None:
        """Comes before input that lasts."""
        world = self._world
        world.end_preview()
        self._seeker.note_input(is_lasting=True)
        world.tracks += [track for track in tracks if track not in world.tracks]

    def _param_changed(self, name: str, value: Any) -> None:
        self._steer([])
        self._world.set_param(name, value)

    def _body(self, name: str) -> Any:
        world = self._world
        if isinstance(name, str) and name in world.pools:
            return world.pools[name].body
        return inputs.named({**world.pools, **world.bodies}, name, "emitter or object")

    @staticmethod
    def _check_time(time: float) -> None:
        if time > limits.LATEST_TIME:
            raise EffectError(
                f"{time:g} s is beyond the limit of {limits.LATEST_TIME:g} s.", "time"
            )
