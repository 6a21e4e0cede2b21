"""A pool: one emitter's live particles, as columns in birth order."""

import math
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.intrinsics import copy_numbers
from motes.backend.functions.requests import Resumable
from motes.runtime.tables import Table, resize

ID, KEY, BORN_STEP, BORN_LEAD, POSITION = range(5)
"""The first columns of every pool. Velocity and lifetime follow the position."""


@struct
class ColumnIndex(Struct):
    """The columns that kernel functions use. A vector has its first, and one not kept has -1."""

    velocity: int
    lifetime: int
    was: int
    """The position as the step began."""
    carry: int
    heading: int
    holder: int
    anchor: int
    hit_age: int
    hit_speed: int
    hit_normal: int
    hit_position: int
    trail: int
    trail_jumps: int
    jump_count: int


@struct
class Progress(Struct):
    """How far a schedule has come. Its moments count from `base`, the start of a loop's cycle."""

    base: int = 0
    start: float = 0.0
    stop: float = math.inf
    run: int = 0
    """How often it has been started by hand, so that each time looks different."""
    made: int = 0
    anchor: float = 0.0
    total: float = 0.0
    per_step: float = -1.0
    """From the moment `anchor`, at which `total` births were due, so many more are each step.
    It is negative until the first."""
    bursts_until: float = -math.inf
    spaced: int = 0
    walked: float = 0.0
    walked_until: float = -math.inf
    is_paused: bool = False
    """Stops a loop from starting it again."""


@struct
class Pool(Struct):
    """The rows of one emitter, and all else that a step changes.

    The dead stay in place until they are compacted away. Rows not yet processed in this step are at
    the end. An emitter has two pools: the one that steps keep, and a copy for frames between steps.
    """

    own: Table
    kept: Table
    """The table of the pool that steps keep."""
    is_borrowing: bool = False
    """Whether a frame's pool uses that table, to which it may only append."""
    progress: Progress
    carried: Annotated[np.ndarray, np.float64, (12,)]
    """The pose that a local emitter left its particles in."""
    count: int = 0
    next_id: int = 0
    newborn: int = 0
    unmoved: int = 0
    unruled: int = 0
    batches: int = 0
    """How many batches the newborn came in. More than one have to be sorted into birth order."""
    steps_uncompacted: int = 0
    was_full: bool = False

    @property
    def rows(self) -> Table:
        return self.kept if self.is_borrowing else self.own

    def clear(self) -> None:
        self.count = self.newborn = self.unmoved = self.unruled = self.batches = 0


def borrow(frame: Pool, kept: Pool) -> None:
    """Makes a frame's pool the same as the kept one, without copying a row."""
    copy_numbers(frame, kept)
    copy_numbers(frame.progress, kept.progress)
    frame.carried[:], frame.is_borrowing = kept.carried, True


def stop_borrowing(pool: Pool) -> Resumable[None]:
    """Gives a pool rows of its own, which it may then change."""
    if pool.is_borrowing:
        yield from resize(pool.own, pool.kept.capacity, 0)
        for column in range(pool.own.columns):
            pool.own.bits[column, : pool.count] = pool.kept.bits[column, : pool.count]
        pool.is_borrowing = False
