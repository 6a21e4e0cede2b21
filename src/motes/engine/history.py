"""Where particles have been, for trails: a ring of earlier positions kept with each."""

import math
from typing import NamedTuple

import numpy as np

from motes.compiler import jumps
from motes.engine.clock import Clock
from motes.engine.storage import Storage

_FEW_PLACES, _MAX_PLACES = 32, 1024
_PLACES_A_SECOND = 60
"""A trail keeps at least this many, if there are so many steps and it has room."""


class Past(NamedTuple):
    """Some moments of every row's way. The first is now."""

    ages: np.ndarray
    """Seconds before now, (k,)."""
    positions: np.ndarray
    """(k, dimensions, rows)"""
    jumps: np.ndarray | None
    """How often each had jumped by then, (k, rows), if any can."""


class History:
    """The ring's layout and upkeep. A place is taken each time that `every` steps have passed.

    A *coarse* one has the layout of the first release's checkpoints: about 32 places at any length.
    """

    def __init__(
        self, seconds: float, clock: Clock, dimensions: int, may_jump: bool, is_coarse: bool = False
    ) -> None:
        self._seconds, self._clock, self._size, self.may_jump = seconds, clock, dimensions, may_jump
        steps = math.ceil(seconds * clock.rate)
        minimum = math.ceil(steps / _FEW_PLACES)
        if not is_coarse:
            fine = max(int(clock.rate / _PLACES_A_SECOND), math.ceil(steps / _MAX_PLACES))
            minimum = min(minimum, fine)
        # In a loop, the places must be taken at the same steps of every cycle.
        fitting = [n for n in range(minimum, 2 * minimum + 1) if clock.cycle % n == 0]
        self.every = min(fitting, default=minimum)
        self._places = math.ceil(steps / self.every) + 1
        self.position_columns = [
            f"trail.{n}.{axis}" for n in range(self._places) for axis in range(dimensions)
        ]
        counts = [jumps.COUNT, *(f"trail_jumps.{n}" for n in range(self._places))]
        self.columns = self.position_columns + (counts if may_jump else [])

    def begin(self, rows: Storage, start: int, stop: int) -> None:
        """The newborn have always been at their birthplace."""
        self._ring(rows)[:, :, start:stop] = rows.block("position")[:, start:stop]
        if self.may_jump:
            rows.block("trail_jumps")[:, start:stop] = 0

    def record(self, rows: Storage) -> None:
        """Called at the end of a step."""
        taken, rest = divmod(self._clock.step + 1, self.every)
        if not rest:
            place, count = taken % self._places, rows.count
            self._ring(rows)[place, :, :count] = rows.block("position")[:, :count]
            if self.may_jump:
                rows.block("trail_jumps")[place, :count] = rows[jumps.COUNT][:count]

    def recall(self, rows: Storage, moment: float, seconds: float) -> Past:
        """Now, and the places back to the first that is `seconds` before the last whole step."""
        clock, count = self._clock, rows.count
        taken = self._taken(clock.step)
        back = np.round(moment - taken * self.every, 6) / clock.rate
        is_wanted = (back > 0) & (clock.step - (taken + 1) * self.every < seconds * clock.rate)
        places, counts = taken[is_wanted] % self._places, None
        positions = [rows.block("position")[None, :, :count], self._ring(rows)[places, :, :count]]
        if self.may_jump:
            earlier = rows.block("trail_jumps")[places, :count]
            counts = np.vstack([rows[jumps.COUNT][:count], earlier])
        return Past(np.concatenate([[0.0], back[is_wanted]]), np.concatenate(positions), counts)

    def coarse(self) -> "History":
        return History(self._seconds, self._clock, self._size, False, is_coarse=True)

    def resampled(
        self, other: "History", ring: np.ndarray, position: np.ndarray, step: int
    ) -> np.ndarray:
        """Its `position_columns` at that step, from another history's and the rows' positions."""
        theirs, ours = other._taken(step)[::-1], self._taken(step)
        known = ring.reshape(other._places, *position.shape)[theirs % other._places]
        known = np.concatenate([known, position[None]])
        index = np.interp(ours * self.every, [*theirs * other.every, step], range(len(known)))
        low = np.minimum(index.astype(int), len(known) - 2)
        share = (index - low).astype(np.float32)[:, None, None]
        places = np.empty((self._places, *position.shape), np.float32)
        places[ours % self._places] = known[low] * (1 - share) + known[low + 1] * share
        return places.reshape(len(self.position_columns), position.shape[1])

    def _taken(self, step: int) -> np.ndarray:
        """The numbers of the places that the ring holds at that step, newest first."""
        return step // self.every - np.arange(self._places)

    def _ring(self, rows: Storage) -> np.ndarray:
        return rows.block("trail").reshape(self._places, self._size, -1)
