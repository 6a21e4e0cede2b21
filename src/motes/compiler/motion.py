"""The kernels that move a pool's particles, and hand them to its contacts."""

from enum import IntEnum, auto
from functools import partial
from typing import TYPE_CHECKING

from motes.compiler.flight import Landing, Motion, Trajectory, fly
from motes.compiler.headings import latest_heading
from motes.compiler.variables import age_at, life_scope, seconds_flown
from motes.engine.carrier import carried
from motes.engine.clock import Leg
from motes.engine.pool_kernel import PoolKernel
from motes.formula.graph import as_node, maximum, uniform
from motes.formula.library import where
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, column_vector, named_parts, parts_of
from motes.model.forces import Force, Pull

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_LEAN_OPERATIONS = 150
"""A kernel longer than this gains too little from a lean twin to be worth compiling twice."""


class Stride(IntEnum):
    """The kinds of motion kernel."""

    EXACT = auto()
    """Each row flies from its birth, if that is in the leg."""
    LEAN = auto()
    """All rows fly for the whole leg, so they share the costly factors."""
    KICK = auto()
    """Forces change the velocity, and nothing moves."""
    DRIFT = auto()
    """Rows move straight, and meet objects."""


class _NeighboursPush(Force):
    def act(self, p: Scope) -> Pull:
        return Pull(acceleration=column_vector("push", p.dimensions))


class Mover:
    def __init__(self, pool: "Pool") -> None:
        self._pool, self._forces = pool, list(pool.emitter.forces)
        if "push.0" in pool.rows:
            self._forces.append(_NeighboursPush())
        self._tables = {name: t for force in self._forces for name, t in force.tables().items()}
        self._kernels: dict[Stride, PoolKernel] = {}
        # Rules need to know exactly where a particle died.
        self._stops_at_death = bool(pool.emitter.rules)
        is_short = self._shared_program(Stride.EXACT).work < _LEAN_OPERATIONS
        # The newborn of a local emitter each invert its frame, which the old need not.
        self._has_lean = (is_short or pool.is_local) and not self._stops_at_death

    def prepare(self) -> None:
        self._kernel(Stride.EXACT).prepare()
        if self._has_lean:
            self._kernel(Stride.LEAN).prepare()

    def run(self, leg: Leg, start: int, newborn: int, stride: Stride = Stride.EXACT) -> None:
        """Moves the rows from `start` on. The last `newborn` of them were born in this step."""
        pool = self._pool
        stop, contacts = pool.rows.count, pool.contacts if stride is not Stride.KICK else None
        if stop <= start:
            return
        if contacts is not None and contacts.prepare(leg):
            self._kernels.clear()
        arrays, sequel = (None, None) if contacts is None else contacts.attachments()
        split = start
        if stride is Stride.EXACT and self._has_lean and start < stop - newborn:
            split = stop - newborn
            self._kernel(Stride.LEAN).run(start, split, arrays, sequel)
        if split < stop:
            self._kernel(stride).run(split, stop, arrays, sequel)

    def _kernel(self, stride: Stride) -> PoolKernel:
        if stride not in self._kernels:
            # The newborn of one step are alike: if one is near an object, most are.
            is_for_newborn = stride is Stride.EXACT and self._has_lean
            kernel = PoolKernel(self._pool, self._shared_program(stride), not is_for_newborn)
            kernel.bind(self._tables)
            self._kernels[stride] = kernel
        return self._kernels[stride]

    def _shared_program(self, stride: Stride) -> Program:
        pool = self._pool
        if self._tables:  # A field's file may change between one simulation and the next.
            return self._program(stride)
        key = stride, pool.contacts and pool.contacts.structure
        return pool.shared(key, partial(self._program, stride))

    def _program(self, stride: Stride) -> Program:
        pool, state = self._pool, self._pool.layout.stored_state()
        begin, lifetime = uniform("left.begin"), state["lifetime"]
        span = (begin - uniform("left")) * uniform("dt")
        start_age = age_at(begin)
        moving, since = start_age < lifetime, (1 - begin) * uniform("dt")
        if stride is not Stride.LEAN:
            span = seconds_flown(begin, lifetime if self._stops_at_death else None)
            since += maximum(-start_age, 0.0)
            start_age, moving = maximum(start_age, 0.0), moving & (span > 0)
        start, t = state["position"], uniform("t.middle", grows=True)
        x, v, carry = start, state["velocity"], None
        if pool.is_local and stride is not Stride.KICK:
            x, v, carry = carried(pool.name, x, v, since, span)

        def scope_at(position: Vec, velocity: Vec) -> Scope:
            now = state | {"position": position, "velocity": velocity}
            return life_scope(pool.world.effect, now, start_age + span * 0.5, t)

        if stride is Stride.DRIFT:
            motion = Motion(x + v * span, v, v * 0.0, as_node(0.0))
        else:
            motion = fly(self._forces, scope_at, x, v, span)
        if stride is Stride.KICK:
            return Program(named_parts("velocity", motion.velocity))
        landing = Landing(motion.position, motion.velocity, {}, {}, None)
        if pool.contacts is not None:
            is_newborn = as_node(False) if stride is Stride.LEAN else start_age <= 0
            flight = Trajectory(
                start, v, *motion[:2], span, start_age, moving, *motion[2:], is_newborn
            )
            landing = pool.contacts.land(scope_at(start, v), flight, carry)
        stores = parts_of({"position": landing.position, "velocity": landing.velocity})
        if carry is not None:
            stores |= named_parts("carry", where(pool.is_stuck(), 0.0, carry))
        if pool.layout.keeps_heading:
            # As the flight starts, because a contact, drag or a rule may yet stop it.
            setting_out = v if carry is None else v + carry
            heading = latest_heading(setting_out, pool.is_stuck(), pool.world.effect.meter)
            stores |= named_parts("heading", heading)
        changed = {name: n for name, n in stores.items() if n.op != "column" or n.value != name}
        return Program(
            changed | landing.stores, landing.tally, landing.sparse, append=landing.listing
        )
