"""Where particles have been, for trails: a ring of earlier positions kept with each."""

import math

import numpy as np

from motes.engine.clock import Clock
from motes.engine.storage import Storage

_MOST_PLACES = 32


class History:
    def __init__(self, seconds: float, clock: Clock, dimensions: int) -> None:
        self._clock, self._size = clock, dimensions
        steps = math.ceil(seconds * clock.rate)
        least = math.ceil(steps / _MOST_PLACES)
        # In a loop, the places must be taken at the same steps of every cycle.
        fitting = [n for n in range(least, 2 * least + 1) if clock.cycle % n == 0]
        self._every = min(fitting, default=least)
        self._places = math.ceil(steps / self._every) + 1
        self.columns = [
            f"trail.{n}.{axis}" for n in range(self._places) for axis in range(dimensions)
        ]

    def begin(self, rows: Storage, start: int, stop: int) -> None:
        """The newborn have always been at their birthplace."""
        self._ring(rows)[:, :, start:stop] = rows.block("position")[:, start:stop]

    def record(self, rows: Storage) -> None:
        """Called at the end of a step."""
        taken, rest = divmod(self._clock.step + 1, self._every)
        if not rest:
            place = self._ring(rows)[taken % self._places]
            place[:, : rows.count] = rows.block("position")[:, : rows.count]

    def recall(self, rows: Storage, moment: float, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Seconds before now, (k,), and the positions then, (k, d, rows). The first are now's."""
        latest = self._clock.step // self._every
        taken = np.arange(latest, latest - self._places, -1)
        back = np.round(moment - taken * self._every, 6) / self._clock.rate
        is_wanted = (back > 0) & (back < seconds + self._every / self._clock.rate)
        earlier = self._ring(rows)[taken[is_wanted] % self._places, :, : rows.count]
        now = rows.block("position")[None, :, : rows.count]
        return np.concatenate([[0.0], back[is_wanted]]), np.concatenate([now, earlier])

    def _ring(self, rows: Storage) -> np.ndarray:
        return rows.block("trail").reshape(self._places, self._size, -1)
