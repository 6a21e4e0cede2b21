"""The public face of the engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from numbers import Integral
from typing import Any, NoReturn, Self, TypeVar, cast

from motes.backend.graphs.kernel import BACKENDS
from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath
from motes.base.threads import thread_count
from motes.engine import inputs
from motes.engine.bodies import Body
from motes.engine.emission import emission
from motes.engine.particles import Particles, snapshot
from motes.engine.playhead import Playhead
from motes.engine.pool import Pool
from motes.engine.world import World
from motes.formula.rotations import ANGLES_IN
from motes.model.description import bind, unbound
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.shapes import Shape

Method = TypeVar("Method", bound=Callable[..., Any])


def _located(method: Method) -> Method:
    """Gives errors the file and line of the field that they are about."""

    @wraps(method)
    def located(self: "Simulation", /, *args: Any, **named: Any) -> Any:
        try:
            return method(self, *args, **named)
        except EffectError as error:
            if not error.path.startswith(("emitters.", "objects.")):
                raise
            with self.effect.locating():
                raise

    return cast(Method, located)


class Simulation:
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
            self._world: World = World(effect, int(seed), thread_count(threads), backend)
        self._playhead: Playhead = Playhead(self._world)
        self._params: inputs.Params = inputs.Params(effect.params, self._param_changed)
        self._params.update(inputs.table({} if params is None else params, "params"))

    @property
    def effect(self) -> Effect:
        return unbound(self._world.effect)

    @property
    def time(self) -> float:
        """Seconds since the start. In a loop it runs on, while the `t` of formulas wraps."""
        return self._playhead.time

    @property
    def params(self) -> inputs.Params:
        """The effect's params, which can be set: `sim.params["power"] = 4`."""
        return self._params

    @_located
    def advance(self, seconds: float) -> None:
        """Moves on by any amount of time."""
        if seconds := inputs.number(seconds, "seconds"):
            inputs.time(self.time + seconds)
            self._playhead.advance(seconds)

    @_located
    def seek(self, time: float) -> None:
        """Goes to a time. Going back replays the effect with today's params and poses."""
        self._playhead.seek(inputs.time(time))

    def __len__(self) -> int:
        return sum(pool.live_count() for pool in self._present().parents_first)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, emitter: object) -> bool:
        return emitter in self.effect.emitters

    __iter__ = None  # Else Python would ask __getitem__ for 0, 1, 2 and so on.

    def __getitem__(self, emitter: str) -> Particles:
        """A snapshot of an emitter's live particles."""
        pool = self._pool(emitter)
        self._present()
        return snapshot(pool, pool.live_rows())

    @property
    def finished(self) -> bool:
        """Whether nothing lives and no birth is scheduled."""
        pools, moment = self._present().parents_first, self._playhead.moment
        if not all(pool.schedule.is_over(moment) for pool in pools):
            return False
        return not any(pool.live_count() or pool.owes_children() for pool in pools)

    def clear(self) -> None:
        """Removes every live particle, without running its rules. Births go on."""
        self._playhead.before_input(self._world.parents_first, inclusive=True)
        for pool in self._world.parents_first:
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
            self._playhead.before_lasting_input(world.pointer)
            world.set_pointer(parts, teleport=is_first or bool(world.clicked.value))

    @property
    def pressed(self) -> bool:
        return bool(self._world.pressed.value)

    @pressed.setter
    def pressed(self, is_pressed: bool) -> None:
        if (is_pressed := inputs.truth(is_pressed, "pressed")) != self.pressed:
            self._playhead.before_lasting_input()
            self._world.pressed.value = is_pressed

    def click(self) -> None:
        """Makes `clicked` true for one step."""
        world = self._world
        self._playhead.before_input()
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
        angles = None if rotation is None else inputs.vector(rotation, ANGLES_IN[size], "rotation")
        self._playhead.before_lasting_input(body.place, body.angles)
        body.steer(place, angles, teleport)

    @_located
    def start(self, emitter: str) -> None:
        """Starts an emitter's births over, from now. A steady one that is running goes on."""
        pool = self._pool(emitter)
        self._playhead.before_input([pool])
        pool.schedule.start(self._playhead.moment)

    def stop(self, emitter: str) -> None:
        """Ends an emitter's scheduled births. Its particles live on."""
        pool = self._pool(emitter)
        self._playhead.before_input([pool])
        pool.schedule.stop(self._playhead.moment)

    @_located
    def reshape(self, name: str, shape: Shape) -> None:
        """Gives an object or emitter another shape."""
        body = self._body(name)
        if not isinstance(shape, Shape):
            raise EffectError(f"must be a shape, such as motes.Box(), not {shape!r:.40}.", "shape")
        shape = bind(shape, f"{body.description.path}.shape")
        shape.extent(self.effect.dimensions)
        self._playhead.before_lasting_input()
        self._world.reshape(body, shape)

    @_located
    def emit(self, /, emitter: str, count: int = 1, **fields: Any) -> None:
        """Gives birth at once. Any birth field or attribute may be given, also as a row for each.

        `position` puts the emitter's origin there, in the world.
        """
        pool = self._pool(emitter)
        count = inputs.count(count)
        self._playhead.emit(pool, count, *emission(pool, count, fields))

    def save(self, path: FilePath) -> None:
        """Writes a checkpoint, from which `restore` goes on bit for bit."""
        from motes.engine.checkpoint import write_checkpoint
        from motes.model.input_files import check_checkpoint_path

        shapes = [body.shape for body in self._world.all_bodies() if body.shape is not None]
        check_checkpoint_path(self.effect, shapes, path)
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
        return self._playhead.present()

    def _pool(self, emitter: str) -> Pool:
        return inputs.named(self._world.pools, emitter, "emitter")

    def _param_changed(self, name: str, value: Any) -> None:
        self._playhead.before_lasting_input()
        self._world.set_param(name, value)

    def _body(self, name: str) -> Body:
        world = self._world
        if isinstance(name, str) and name in world.pools:
            return world.pools[name].body
        return inputs.named({**world.pools, **world.bodies}, name, "emitter or object")


def playhead_of(sim: Simulation) -> Playhead:
    """The way in for the rest of motes. The world is not yet brought up to its moment."""
    return sim._playhead


def present_of(sim: Simulation) -> Playhead:
    """As `playhead_of`, with the world showing this very moment."""
    sim._present()
    return sim._playhead
