"""Hands a simulation's time and particles to one of an edited effect, which goes on from there."""

from typing import Any

import numpy as np

from motes.engine.pool import Pool
from motes.engine.seeking import State, state_of
from motes.engine.simulation import Simulation
from motes.engine.world import World
from motes.model.description import unplaced
from motes.model.interactions import Interaction


def hand_over(old: Simulation, new: Simulation) -> bool:
    """False, with nothing changed, if the effects are too different. `new` must not have run."""
    if _skeleton(old._world) != _skeleton(new._world):
        return False
    old._present()
    state = state_of(old._world)
    rows = {name: _rows(old._world.pools[name], pool) for name, pool in new._world.pools.items()}
    new._seeker.resume(State(state.step, state.counters, rows, state.interactions))
    new._step, new._fraction = old._step, old._fraction
    return True


def _skeleton(world: World) -> tuple[Any, ...]:
    """What the meaning of its state depends on."""
    effect = world.effect
    pools = {name: _pool_skeleton(pool) for name, pool in world.pools.items()}
    clock = world.clock.rate, world.clock.cycle, effect.prewarm
    return world.seed, effect.dimensions, list(effect.objects), clock, pools


def _pool_skeleton(pool: Pool) -> tuple[Any, ...]:
    emitter = unplaced(pool.emitter)
    burst = emitter.burst and (emitter.burst.at, emitter.burst.every)
    timing = emitter.rate is None, emitter.spacing is None, burst, emitter.start, emitter.stop
    between = [force for force in emitter.forces if isinstance(force, Interaction)]
    kept = [name for name in pool.rows.dtypes if name.startswith(("attribute.", "trail."))]
    touched = [(type(contact), contact.object) for contact in emitter.collide]
    return timing, between, kept, touched, emitter.space, emitter.capacity


def _rows(old: Pool, new: Pool) -> np.ndarray:
    """Columns that the old effect had no use for start as they would at birth."""
    rows = np.zeros((len(new.rows.dtypes), old.rows.count), np.uint32)
    for row, name in zip(rows, new.rows.dtypes, strict=True):
        if name in old.rows:
            row[:] = old.rows[name][: len(row)].view(np.uint32)
        elif name == "mass":
            row.view(np.float32)[:] = 1
    return rows
