"""`Simulation`, the engine's public class. It checks its arguments for the `Playhead`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from numbers import Integral
from typing import Any, NoReturn, Self, TypeVar, cast

from motes.backend.graphs.kernel import BACKENDS
from motes.base import limits
from motes.base.display import Displayable
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.base.threads import thread_count
from motes.compiler.poses import Posed
from motes.engine import inputs
from motes.engine.emission import emission
from motes.engine.events import ParticleEvent
from motes.engine.instance import Instance
from motes.engine.particles import Particles, snapshot
from motes.engine.playhead import Playhead
from motes.formula.rotations import ANGLES_IN
from motes.model.description import bind
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.shapes import Shape
from motes.runtime.host import Runtime
from motes.runtime.plan import POINTER_TRACK

Method = TypeVar("Method", bound=Callable[..., Any])


def _located(method: Method) -> Method:
    """Gives errors the file and line of the field that they are about."""

    @wraps(method)
    def located(self: "Simulation", /, *args: Any, **named: Any) -> Any:
        try:
            return method(self, *args, **named)
        except EffectError as error:
            _raise_located(error, self.effect)

    return cast(Method, located)


def _raise_located(error: EffectError, effect: Effect) -> NoReturn:
    if not error.path.startswith(("emitters.", "objects.")):
        raise error
    with effect.locating():
        raise error


class Simulation(Displayable):
    """An effect as it runs. The same effect, seed and input give the same bits at any frame
    rate, with any number of threads, and on either back end."""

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
        with effect.locating():
            self._instance: Instance = Instance(effect, int(seed), thread_count(threads), backend)
        self._playhead: Playhead = Playhead(self._instance)
        self._params: inputs.Params = inputs.Params(
            effect, partial(_set_param, self._playhead), partial(_param_now, self._playhead)
        )
        self._params.update(inputs.table({} if params is None else params, "params"))

    @property
    def effect(self) -> Effect:
        return self._instance.effect

    @property
    def time(self) -> float:
        """Seconds since the start. In a loop it runs on, while the `t` of formulas wraps."""
        return self._playhead.time

    @property
    def params(self) -> inputs.Params:
        """The effect's params, which can be set: `sim.params["power"] = 4`."""
        return self._params

    def advance(self, seconds: float) -> None:
        """Moves on by any amount of time."""
        playhead = self._playhead
        if type(seconds) is not float or not 0 < seconds <= limits.LATEST_TIME - playhead.time:
            seconds = inputs.number(seconds, "seconds")
            inputs.time(playhead.time + seconds)
        try:  # `_located` would cost a tenth of a small effect's step.
            if seconds:
                playhead.advance(seconds)
        except EffectError as error:
            _raise_located(error, self.effect)

    @_located
    def seek(self, time: float) -> None:
        """Goes to a time. Going back replays the effect with today's params and poses."""
        self._playhead.seek(inputs.time(time))

    def __len__(self) -> int:
        return self._present(only_counts=True).live_count()

    def __bool__(self) -> bool:
        return True

    def __contains__(self, emitter: object) -> bool:
        return emitter in self.effect.emitters

    __iter__ = None  # Else Python would ask __getitem__ for 0, 1, 2 and so on.

    def __getitem__(self, emitter: str) -> Particles:
        """A snapshot of an emitter's live particles."""
        index, runtime = self._index(emitter), self._present()
        return snapshot(runtime, index, self._instance.layout(emitter), runtime.live_rows(index))

    @property
    def finished(self) -> bool:
        """Whether nothing lives, no birth is scheduled, and no `Pyro` has gas left to draw."""
        return self._present(only_counts=True).is_finished(self._playhead.moment)

    def clear(self) -> None:
        """Removes every live particle, without running its rules, and all gas. Births go on."""
        self._playhead.before_input(self._instance.index.values(), inclusive=True)
        for pool in self._instance.runtime.kept_pools():
            pool.clear()
        for solver in self._instance.runtime.world.solvers:
            for owner, field in solver.counts():
                setattr(owner, field, 0)

    @property
    def pointer(self) -> tuple[float, ...]:
        """Formulas see it at once. A pose that follows it is swept over the next advance."""
        return tuple(self._instance.point_at())

    @pointer.setter
    def pointer(self, point: Sequence[float]) -> None:
        instance, parts = self._instance, inputs.vector(point, self.effect.dimensions, "pointer")
        is_first = POINTER_TRACK not in instance.live_tracks
        if is_first or parts != instance.point_at():
            self._playhead.before_lasting_input()
            instance.aim(POINTER_TRACK, parts, teleport=is_first or instance.is_clicked)
            instance.show_pointer()

    @property
    def pressed(self) -> bool:
        return self._instance.is_pressed

    @pressed.setter
    def pressed(self, is_pressed: bool) -> None:
        if (is_pressed := inputs.truth(is_pressed, "pressed")) != self.pressed:
            self._playhead.before_lasting_input()
            self._instance.set_pressed(is_pressed)

    def click(self) -> None:
        """Makes `clicked` true for one step."""
        self._playhead.before_input()
        self._instance.set_clicked(True)
        self._instance.pointer.aim(self._instance.point_at(), teleport=True)

    def move(
        self,
        name: str,
        position: Sequence[float] | None = None,
        rotation: Sequence[float] | float | None = None,
        teleport: bool = False,
        *,
        scale: Sequence[float] | float | None = None,
    ) -> None:
        """Gives an emitter or object a pose, in place of its own formulas.

        It is swept there over the next advance, unless this is its first move or a teleport. A
        negative part of `scale` mirrors it, at once.
        """
        thing, size = self._thing(name), self.effect.dimensions
        place = None if position is None else inputs.vector(position, size, "position")
        angles = None if rotation is None else inputs.vector(rotation, ANGLES_IN[size], "rotation")
        factors = None if scale is None else inputs.scale(scale, size)
        if factors is not None:
            thing = self._playhead.make_scalable(name)
        self._playhead.before_lasting_input()
        self._instance.steer(thing, place, angles, factors, teleport)

    @_located
    def start(self, emitter: str) -> None:
        """Starts an emitter's births over, from now. A steady one that is running goes on."""
        index = self._index(emitter)
        self._playhead.before_input([index])
        self._instance.runtime.start(index, self._playhead.moment)

    def stop(self, emitter: str) -> None:
        """Ends an emitter's scheduled births. Its particles live on."""
        index = self._index(emitter)
        self._playhead.before_input([index])
        self._instance.runtime.stop(index, self._playhead.moment)

    @_located
    def reshape(self, name: str, shape: Shape) -> None:
        """Gives an object or emitter another shape."""
        thing = self._thing(name)
        if not isinstance(shape, Shape):
            raise EffectError(f"must be a shape, such as motes.Box(), not {shape!r:.40}.", "shape")
        shape = bind(shape, f"{thing.path}.shape")
        shape.extent(self.effect.dimensions)
        self._playhead.before_lasting_input()
        self._instance.reshape(thing, shape)

    @_located
    def emit(self, /, emitter: str, count: int = 1, **fields: Any) -> None:
        """Gives birth at once. Any birth field or attribute may be given, also as a row for each.

        `position` puts the emitter's origin there, in the world.
        """
        self._index(emitter)
        count, layout = inputs.count(count), self._instance.layout(emitter)
        variant, tables = emission(layout, count, fields)
        if "scale" in (*variant.given, *dict(variant.changes)):
            self._playhead.make_scalable(emitter)
        self._playhead.emit(emitter, count, variant, tables)

    def events(self) -> list[ParticleEvent]:
        """Returns, and forgets, what rules with an `event` have reported, in the order of time.

        An event arrives once its step is over. A seek passes over those on its way.
        """
        return self._instance.events.take()

    def save(self, path: FilePath) -> None:
        """Writes a checkpoint, from which `restore` goes on bit for bit."""
        from motes.engine.checkpoint import write_checkpoint

        self._present(only_counts=True)
        write_checkpoint(self._playhead, inputs.fixed_values(self.params), path)

    @classmethod
    def restore(cls, path: FilePath, threads: int | None = None, backend: str = "native") -> Self:
        """Opens a checkpoint. The files that its effect names must be as they were."""
        from motes.engine.checkpoint import read_checkpoint

        def start(effect: Effect, seed: int, params: Mapping[str, Any]) -> tuple[Self, Playhead]:
            sim = cls(effect, seed, params, threads, backend)
            return sim, sim._playhead

        return read_checkpoint(path, start)

    def __reduce__(self) -> NoReturn:
        # Native code holds the addresses of its arrays, so a copy would write into the original's.
        raise TypeError(
            "a Simulation cannot be copied or pickled. Use sim.save(path) and Simulation.restore."
        )

    def __repr__(self) -> str:
        return f"<Simulation at {self.time:g} s>"

    @_located
    def _present(self, only_counts: bool = False) -> Runtime:
        return self._playhead.present(only_counts)

    def _index(self, emitter: str) -> int:
        inputs.named(self.effect.emitters, emitter, "emitter")
        return self._instance.index[emitter]

    def _thing(self, name: str) -> Posed:
        return inputs.named(self._instance.compiler.bodies_by_name, name, "emitter or object")


def _set_param(playhead: Playhead, name: str, value: inputs.ParamValue) -> None:
    playhead.before_lasting_input()
    playhead.instance.set_param(name, value)


def _param_now(playhead: Playhead, name: str) -> inputs.ParamValue:
    return playhead.instance.param_at(name, playhead.instance.runtime.clock.t_at(playhead.moment))


def playhead_of(sim: Simulation) -> Playhead:
    """The way in for the rest of motes. The runtime is not yet brought up to its moment."""
    return sim._playhead


def present_of(sim: Simulation) -> Playhead:
    """As `playhead_of`, with the runtime showing this very moment."""
    sim._present()
    return sim._playhead
