"""A spin barrier, which takes several threads through stages too short to wake a thread for.

A stage is cut into pieces, and begins when all of the last one's are done. A thread that waits too
long for that leaves, so none burns a core while another is held up. Whoever does a stage's last
piece need not wait, so the work is always finished.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import unoptimized
from motes.backend.functions.intrinsics import atomic_add, atomic_load
from motes.backend.functions.requests import Resumable
from motes.base.memory import CACHE_LINE
from motes.geometry.scratch import Scratch

_LINE = CACHE_LINE // 4


class SpinBarrier(NamedTuple):
    """For each stage, a claim on each piece and then a count of those done, a cache line apart."""

    counters: ndarray

    @property
    def pieces(self) -> int:
        return self.counters.shape[1] - 1

    def claim(self, stage: int, piece: int) -> bool:
        """Whether the piece is this thread's to do."""
        return atomic_add(self.counters[stage, piece], 0, 1) == 0

    def finish_piece(self, stage: int) -> None:
        atomic_add(self.counters[stage, self.pieces], 0, 1)

    def wait(self, stage: int, patience: int) -> bool:
        """Whether the stage is done. It looks up to so many times, about a nanosecond each."""
        for _ in range(patience + 1):
            if atomic_load(self.counters[stage, self.pieces], 0) == self.pieces:
                return True
        return False


@unoptimized
def new_barrier(scratch: Scratch, stages: int, pieces: int) -> Resumable[SpinBarrier]:
    counters = yield from scratch.array(np.int32, stages * (pieces + 1) * _LINE)
    counters[:] = 0
    return SpinBarrier(counters.reshape(stages, pieces + 1, _LINE))
