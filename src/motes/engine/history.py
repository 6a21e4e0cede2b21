"""Reads where particles have been, for trails, from the ring of places that each keeps."""

from typing import NamedTuple

import numpy as np

from motes.runtime.host import Runtime
from motes.runtime.plan import HistoryPlan
from motes.runtime.pool import POSITION


class Past(NamedTuple):
    """Some moments of every row's way. The first is now."""

    ages: np.ndarray
    """Seconds before now, (k,)."""
    positions: np.ndarray
    """(k, dimensions, rows)"""
    jumps: np.ndarray | None
    """How often each had jumped by then, (k, rows), if any can."""


def recall(runtime: Runtime, emitter: int, moment: float, seconds: float) -> Past:
    """Now, and the places back to the first that is `seconds` before the last whole step."""
    ring, clock, size = (
        runtime.plan.emitters[emitter].history,
        runtime.clock,
        runtime.plan.dimensions,
    )
    assert ring is not None
    pool, columns = runtime.pool(emitter), runtime.world.emitters[emitter].columns
    floats, taken = pool.rows.floats[:, : pool.count], _taken(ring, clock.step)
    back = np.round(moment - taken * ring.every, 6) / clock.rate
    is_wanted = (back > 0) & (clock.step - (taken + 1) * ring.every < seconds * clock.rate)
    places = taken[is_wanted] % ring.places
    firsts = np.concatenate([[POSITION], columns.trail + places * size])
    counts = (
        floats[[columns.jump_count, *(columns.trail_jumps + places)]] if ring.may_jump else None
    )
    ages = np.concatenate([[0.0], back[is_wanted]])
    return Past(ages, floats[firsts[:, None] + np.arange(size)], counts)


def resampled(
    ring: HistoryPlan, other: HistoryPlan, places: np.ndarray, position: np.ndarray, step: int
) -> np.ndarray:
    """A ring's columns at that step, from the `places` of another and the rows' positions."""
    theirs, ours = _taken(other, step)[::-1], _taken(ring, step)
    known = places.reshape(other.places, *position.shape)[theirs % other.places]
    known = np.concatenate([known, position[None]])
    index = np.interp(ours * ring.every, [*theirs * other.every, step], range(len(known)))
    low = np.minimum(index.astype(int), len(known) - 2)
    share = (index - low).astype(np.float32)[:, None, None]
    made = np.empty((ring.places, *position.shape), np.float32)
    made[ours % ring.places] = known[low] * (1 - share) + known[low + 1] * share
    return made.reshape(ring.places * len(position), position.shape[1])


def _taken(ring: HistoryPlan, step: int) -> np.ndarray:
    """The numbers of the places that the ring holds at that step, newest first."""
    return step // ring.every - np.arange(ring.places)
