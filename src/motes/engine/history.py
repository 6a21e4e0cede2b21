"""Carries the rings of places that trails keep over to rings of another length."""

import numpy as np

from motes.runtime.plan import HistoryPlan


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
