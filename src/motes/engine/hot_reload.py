"""Hot reload: goes on from a simulation's present moment with an edited effect."""

import numpy as np

from motes.engine.instance import Instance
from motes.engine.simulation import Simulation, playhead_of
from motes.model.effect import Effect
from motes.model.interactions import Interaction
from motes.model.looks import Pyro
from motes.runtime.host import PoolState
from motes.runtime.plan import EmitterPlan


def change_forces(sim: Simulation, effect: Effect) -> None:
    """Takes up an effect that differs only in forces on single particles. All else stays built."""
    playhead = playhead_of(sim)
    playhead.instance.change_forces(effect)
    playhead.before_lasting_input()


def hand_over(old: Simulation, new: Simulation) -> bool:
    """Copies the particles and time of `old` into `new`, which must not have run.

    Returns False, with nothing changed, if the effects are too different.
    """
    before, after = playhead_of(old), playhead_of(new)
    if _skeleton(before.instance) != _skeleton(after.instance):
        return False
    before.catch_up()
    snapshot, were = before.instance.runtime.snapshot(), before.instance.runtime.plan.emitters
    known = {was.name: (was, pool) for was, pool in zip(were, snapshot.pools, strict=True)}
    pools = [_moved(*known[now.name], now) for now in after.instance.runtime.plan.emitters]
    after.resume(snapshot._replace(pools=pools), before.fraction)
    return True


def _skeleton(instance: Instance) -> tuple[object, ...]:
    """What two instances must have in common for one's state to be valid in the other."""
    effect, runtime = instance.effect, instance.runtime
    emitters = {plan.name: _emitter_skeleton(effect, plan) for plan in runtime.plan.emitters}
    clock = runtime.clock.rate, runtime.clock.cycle, effect.prewarm
    return runtime.seed, effect.dimensions, list(effect.objects), clock, emitters


def _emitter_skeleton(effect: Effect, plan: EmitterPlan) -> tuple[object, ...]:
    emitter = effect.emitters[plan.name]
    burst = emitter.burst and (emitter.burst.at, emitter.burst.every)
    timing = emitter.rate is None, emitter.spacing is None, burst, emitter.start, emitter.stop
    between = [force for force in emitter.forces if isinstance(force, Interaction)]
    draws_air = any(isinstance(look, Pyro) for look in emitter.look)  # That decides its grid.
    kept = [
        name
        for name in plan.columns
        if name.startswith(("attribute.", "trail.", "scale.", "strip"))
    ]
    touched = [(type(contact), contact.object) for contact in emitter.collide]
    trail = plan.history and plan.history.every
    return timing, between, draws_air, kept, trail, touched, emitter.space, emitter.capacity


def _moved(old: EmitterPlan, pool: PoolState, new: EmitterPlan) -> PoolState:
    """Columns that the old effect had no use for start at zero."""
    known, zeros = dict(zip(old.columns, pool.rows, strict=True)), np.zeros_like(pool.rows[0])
    return pool._replace(rows=np.stack([known.get(name, zeros) for name in new.columns]))
