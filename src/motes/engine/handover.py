"""Goes on from a simulation's present moment with an edited effect."""

from typing import Any

import numpy as np

from motes.compiler.motion import Mover
from motes.engine.pool import Pool
from motes.engine.seeking import state_of
from motes.engine.simulation import Simulation, playhead_of, present_of
from motes.engine.world import World
from motes.model.description import bind, unbound
from motes.model.effect import Effect
from motes.model.interactions import Interaction


def change_forces(sim: Simulation, effect: Effect) -> None:
    """Takes up an effect that differs only in forces on single particles. All else stays built."""
    playhead = playhead_of(sim)
    world, edited = playhead.world, bind(effect)
    movers = {}
    for name, pool in world.pools.items():
        before, was = pool.emitter, world.effect
        if unbound(before).forces != effect.emitters[name].forces:
            pool.emitter, world.effect = edited.emitters[name], edited
            try:
                movers[name] = Mover(pool)
            finally:  # One that is refused must leave all as they were.
                pool.emitter, world.effect = before, was
    playhead.before_lasting_input()
    for name, mover in movers.items():
        world.pools[name].emitter, world.pools[name].mover = edited.emitters[name], mover
    world.effect = edited


def hand_over(old: Simulation, new: Simulation) -> bool:
    """False, with nothing changed, if the effects are too different. `new` must not have run."""
    before, after = playhead_of(old), playhead_of(new)
    if _skeleton(before.world) != _skeleton(after.world):
        return False
    state = state_of(present_of(old).world)
    rows = {name: _rows(before.world.pools[name], pool) for name, pool in after.world.pools.items()}
    after.resume(state._replace(rows=rows), before.fraction)
    return True


def _skeleton(world: World) -> tuple[Any, ...]:
    """What the meaning of its state depends on."""
    effect = world.effect
    pools = {name: _pool_skeleton(pool) for name, pool in world.pools.items()}
    clock = world.clock.rate, world.clock.cycle, effect.prewarm
    return world.seed, effect.dimensions, list(effect.objects), clock, pools


def _pool_skeleton(pool: Pool) -> tuple[Any, ...]:
    emitter = unbound(pool.emitter)
    burst = emitter.burst and (emitter.burst.at, emitter.burst.every)
    timing = emitter.rate is None, emitter.spacing is None, burst, emitter.start, emitter.stop
    between = [force for force in emitter.forces if isinstance(force, Interaction)]
    kept = [name for name in pool.rows.dtypes if name.startswith(("attribute.", "trail."))]
    touched = [(type(contact), contact.object) for contact in emitter.collide]
    trail = pool.history and pool.history.every
    return timing, between, kept, trail, touched, emitter.space, emitter.capacity


def _rows(old: Pool, new: Pool) -> np.ndarray:
    """Columns that the old effect had no use for start as they would at birth."""
    rows = np.zeros((len(new.rows.dtypes), old.rows.count), np.uint32)
    for row, name in zip(rows, new.rows.dtypes, strict=True):
        if name in old.rows:
            row[:] = old.rows[name][: len(row)].view(np.uint32)
    return rows
