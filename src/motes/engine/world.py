"""An effect in motion: its pools and bodies, and the order of a step."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from motes.base import limits
from motes.base.errors import EffectError
from motes.compiler.births import PLACE
from motes.compiler.variables import clock_scope, param_value
from motes.engine.bodies import Body
from motes.engine.cells import Cells as Uniforms
from motes.engine.clock import SNAP, Clock, Leg
from motes.engine.nursery import Nursery
from motes.engine.pool import Counters, Pool
from motes.engine.sharing import shared
from motes.engine.tracks import Track
from motes.formula.hashing import hash32
from motes.formula.scope import Scope
from motes.formula.vectors import named_parts
from motes.model.description import bind
from motes.model.effect import Effect
from motes.model.interactions import Interaction
from motes.model.shapes import Shape

_MAX_GENERATIONS = 100
"""In one step. A chain of births that is longer has no end."""


class World:
    """The clock counts kept steps. What lies between them is a preview, which is taken back."""

    def __init__(self, effect: Effect, seed: int, threads: int, backend: str) -> None:
        self.effect = shared(effect, "placed", lambda: bind(effect))
        self.threads, self.backend = threads, backend
        self.seed, self.seed_bits = seed, _folded(seed)
        self.uniforms = uniforms = Uniforms()
        self.clock = Clock(
            effect.steps_per_second, effect.duration if effect.loop else None, uniforms
        )
        uniforms["seed"].value, uniforms["duration"].value = self.seed_bits, effect.duration
        self.pressed, self.clicked = uniforms["pressed"], uniforms["clicked"]
        for name, param in effect.params.items():
            self.set_param(name, param.value)
        self.pointer = Track("track.pointer")
        self.set_pointer(_middle_of_view(effect), teleport=True)
        self.pointer.publish_latest(uniforms)
        self.tracks: list[Track] = []
        """Those that live input has set."""
        self.sample_size: int | None = None
        """If set, no batch of births is larger: the rest are left out evenly."""
        self.bodies = {name: Body(self, name, thing) for name, thing in self.effect.objects.items()}
        self.parents = _parents(effect)
        self.pools = {name: Pool(self, name) for name in effect.emitters}
        self.parents_first = [self.pools[name] for name in _in_order(self.parents)]
        self._build()
        self._before_preview: list[tuple[Counters, Any]] = []
        self.previewed: float | None = None
        """The fraction of the step that the pools show, if they are in a preview."""

    def take_step(self) -> None:
        self.end_preview()
        leg = self._begin_leg(1.0, is_kept=True)
        if self.interactions:
            self._interact()
        for pool in self.parents_first:
            pool.move(leg)
            pool.apply_rules()
        if self._has_cycle:
            self._catch_up_children(leg)
        for pool in self.parents_first:
            pool.end_leg(leg)
        self.clock.step += 1
        self.clicked.value = 0

    def preview(self, fraction: float) -> None:
        """Shows a moment of the next step: scheduled births, motion and contacts, no rules."""
        if self.previewed == fraction:
            return
        self.end_preview()
        self._before_preview = []
        for pool in self.parents_first:
            only_adds = not fraction and pool.emitter.when_full == "skip" and not pool.is_local
            rows = None if only_adds else pool.rows.in_use().copy()
            self._before_preview.append((pool.counters(), rows))
        self.previewed = -1.0
        leg = self._begin_leg(fraction, is_kept=False)
        for pool in self.parents_first:
            if fraction:
                pool.move(leg)
            pool.end_leg(leg)
        self.previewed = fraction

    def end_preview(self) -> None:
        if self.previewed is not None:
            for pool, before in zip(self.parents_first, self._before_preview, strict=True):
                pool.restore(*before)
            self.previewed, self._before_preview = None, []

    def settle_births(self, pool: Pool, fraction: float, inclusive: bool = False) -> None:
        """Makes a pool's births before that fraction of the step final, ahead of some input."""
        self.end_preview()
        self._enter(fraction, is_kept=False)
        if fraction or inclusive:
            pool.give_birth(fraction if inclusive else fraction - 2 * SNAP)

    def set_param(self, name: str, value: Any) -> None:
        if isinstance(value, float):
            self.uniforms[f"param.{name}"].value = value
            return
        # A colour that is given without alpha is opaque.
        self.uniforms[f"param.{name}.3"].value = 1
        for part, node in named_parts(f"param.{name}", param_value(value)).items():
            self.uniforms[part].value = node.value

    def set_pointer(self, point: list[float], teleport: bool) -> None:
        self.pointer.aim(point, teleport)
        self.show_pointer()

    def reshape(self, body: Body, shape: Shape) -> None:
        """A shape that an emitter cannot use is refused, and changes nothing."""
        pools = [pool for pool in self.parents_first if body in (pool.body, pool.body.mount)]
        before, body.shape = body.shape, shape
        try:
            nurseries = [Nursery(pool) for pool in pools]
        except EffectError:
            body.shape = before
            raise
        for pool, nursery in zip(pools, nurseries, strict=True):
            pool.nursery = nursery

    def show_pointer(self) -> None:
        """Formulas, but for poses, see where it was last sent."""
        for axis, part in enumerate(self.pointer.latest()):
            self.uniforms[f"pointer.{axis}"].value = part

    def pose_scope(self, name: str) -> Scope:
        """For one pose of a body. An emitter's may differ by particle, so this is a first one's."""
        if name in self.bodies:
            return clock_scope(self.effect, "to an object")
        samples = self.parent_samples(name) | self.pools[name].layout.attributes
        known = {variable: sample * 0.0 for variable, sample in samples.items()}
        return clock_scope(self.effect, PLACE).given(id=0.0, index=0.0, count=1.0, **known)

    def parent_samples(self, name: str) -> dict[str, Any]:
        """A sample of each variable that any parent gives that emitter's births."""
        layouts = [self.pools[parent].layout for parent in self.parents[name]]
        return {variable: x for layout in layouts for variable, x in layout.as_parent().items()}

    def all_bodies(self) -> list[Body]:
        """The objects', and then the emitters'."""
        return [*self.bodies.values(), *(pool.body for pool in self.parents_first)]

    def prepare(self) -> None:
        """Compiles all that a step is likely to run."""
        for pool in self.parents_first:
            pool.prepare()

    def thinning(self, births: int) -> int:
        return 1 if self.sample_size is None else max(1, -(-births // self.sample_size))

    def has_room_for(self, births: int) -> bool:
        """Whether so many more would stay within the limit on live particles."""
        room = limits.PARTICLES - births
        pools = self.parents_first
        return sum(p.rows.count for p in pools) <= room or sum(map(Pool.needed, pools)) <= room

    def _build(self) -> None:
        pools = self.parents_first
        for body in self.bodies.values():
            body.probe(is_steered=False)
        for pool in pools:
            pool.plan()
        self.interactions: list[Any] = []
        if any(isinstance(force, Interaction) for pool in pools for force in pool.emitter.forces):
            from motes.runtime.solvers import interactions_of

            self.interactions = interactions_of(self)
        for pool in pools:
            added = [each.columns for each in self.interactions if pool in each.pools]
            pool.build({name: dtype for columns in added for name, dtype in columns.items()})
        for pool in pools:
            pool.build_rules()
        order = {pool.name: n for n, pool in enumerate(pools)}
        links = [(parent, child) for child in order for parent in self.parents[child]]
        self._has_cycle = any(order[parent] >= order[child] for parent, child in links)

    def _enter(self, fraction: float, is_kept: bool) -> Leg:
        clock = self.clock
        for track in self.tracks:
            track.publish(self.uniforms, clock.step, clock.step + fraction, clock.dt)
        return clock.enter(0.0, fraction, is_kept)

    def _begin_leg(self, fraction: float, is_kept: bool) -> Leg:
        leg = self._enter(fraction, is_kept)
        for pool in self.parents_first:
            pool.give_birth(fraction)
            pool.begin_leg(leg)
        return leg

    def _interact(self) -> None:
        for interaction in self.interactions:
            interaction.before_motion()
        for interaction in self.interactions:
            if interaction.takes_over:
                interaction.move()
                for pool in interaction.pools:
                    pool.unmoved = 0
        self.clock.enter(0.0, 1.0)

    def _catch_up_children(self, leg: Leg) -> None:
        """In a cycle of emitters, some are born after their pool has had its turn."""
        for _ in range(_MAX_GENERATIONS):
            waiting = [pool for pool in self.parents_first if pool.unruled]
            if not waiting:
                return
            for pool in waiting:
                pool.move(leg)
                pool.apply_rules()
        raise EffectError(
            f'feeds "{waiting[0].name}" without end: it passed the limit of {_MAX_GENERATIONS} '
            'generations in one step. Give the rule a "when" that runs out.',
            waiting[0].fed_by,
        )


def _folded(seed: int) -> int:
    bits = 0
    for shift in range(0, max(seed.bit_length(), 1), 32):
        bits = hash32((bits + (seed >> shift) + 1) & 0xFFFFFFFF)
    return bits


def _middle_of_view(effect: Effect) -> list[float]:
    if effect.canvas is not None:
        return [side / 2 for side in effect.canvas]
    target = effect.camera.look_at if effect.camera is not None else None
    is_fixed = isinstance(target, tuple) and all(isinstance(part, float) for part in target)
    return list(target) if is_fixed and target and len(target) == 3 else [0.0] * 3


def _parents(effect: Effect) -> dict[str, list[str]]:
    """For each emitter, those whose rules emit from it."""
    parents: dict[str, list[str]] = {name: [] for name in effect.emitters}
    for name, emitter in effect.emitters.items():
        for child in {getattr(rule, "emit", None) for rule in emitter.rules} - {None}:
            parents[str(child)].append(name)
    return parents


def _in_order(parents: dict[str, list[str]]) -> list[str]:
    graph, listed = {name: list(feeders) for name, feeders in parents.items()}, list(parents)
    while True:
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            ring = error.args[1]
            parent, child = min(pairwise(ring), key=lambda e: listed.index(e[1]))
            graph[child].remove(parent)
