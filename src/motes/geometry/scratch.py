"""Temporary arrays for kernel functions."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import Const, unoptimized
from motes.backend.functions.requests import Buffer, Resumable, item_size, reserve

_MAX_ARRAYS = 40


@struct
class Scratch(Struct):
    """A stack of buffers that are used again, because fresh memory costs a page fault every 4 kB.

    Each array has a buffer to itself, so it stays where it is when a later one grows.
    """

    buffers: Sequence[Buffer]
    used: int = 0

    def __init__(self) -> None:
        super().__init__(buffers=[Buffer() for _ in range(_MAX_ARRAYS)])

    def release(self) -> None:
        """Takes back every array."""
        self.used = 0

    @unoptimized
    def array(self, dtype: DTypeLike, count: int) -> Resumable[ndarray]:
        """As `np.empty`."""
        memory = yield from self._next(count * item_size(dtype))
        return memory.view(dtype)[:count]

    @unoptimized
    def rows(self, count: int, width: Const = 4) -> Resumable[ndarray]:
        """Rows of float32, which are quads unless a width is given."""
        memory = yield from self._next(4 * count * width)
        return memory.view(np.float32).reshape(count, width)

    def _next(self, size: int) -> Resumable[ndarray]:
        self.used += 1
        yield from reserve(self.buffers[self.used - 1], size)
        return self.buffers[self.used - 1].memory[:size]
