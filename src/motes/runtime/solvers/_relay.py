"""Lets several threads take a kernel through stages too short to wake a thread for.

A stage is cut into pieces, and begins when all of the last one's are done. A thread that waits too
long for that leaves, so none burns a core while another is held up. Whoever does a stage's last
piece need not wait, so the work is always finished.
"""

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numpy import ndarray

from motes.base.loops import inlined
from motes.geometry._instructions import INT, Memory, instruction

_LINE = 16
"""Each counter has a cache line to itself."""


def new_tally(stages: int, pieces: int) -> ndarray:
    """For each stage, who has claimed each piece, and then how many are done."""
    return np.zeros((stages, pieces + 1, _LINE), np.int32)


@instruction(types.int32, None)
def _count_in(builder: IRBuilder, counter: Memory) -> Value:
    return builder.atomic_rmw("add", counter.data, INT(1), "acq_rel")


@instruction(types.int32, None)
def _read(builder: IRBuilder, counter: Memory) -> Value:
    return builder.load_atomic(counter.data, "acquire", align=4, typ=INT)


@inlined
def claim(tally: ndarray, stage: int, piece: int) -> bool:
    """Whether the piece is this thread's to do."""
    return bool(_count_in(tally[stage, piece]) == 0)


@inlined
def hand_in(tally: ndarray, stage: int) -> None:
    _count_in(tally[stage, -1])


@inlined
def is_done(tally: ndarray, stage: int, patience: int) -> bool:
    """Looks up to so many times, which takes about a nanosecond each."""
    done, pieces = tally[stage, -1], tally.shape[1] - 1
    while patience and _read(done) < pieces:
        patience -= 1
    return bool(_read(done) == pieces)
