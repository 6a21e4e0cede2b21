"""Arrays that are used again, because fresh memory costs a page fault every 4 kB."""

import math

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from motes.base.memory import aligned

_SPARE = 1.25


class Scratch:
    def __init__(self) -> None:
        self._memory: dict[str, ndarray] = {}
        self._arrays: dict[str, ndarray] = {}

    def array(self, name: str, *shape: int, dtype: DTypeLike = np.float32) -> ndarray:
        """As `np.empty`. It is good until the next call with that name, which has the same type."""
        array = self._arrays.get(name)
        if array is None or array.shape != shape:
            size = math.prod(shape) * np.dtype(dtype).itemsize
            if name not in self._memory or len(self._memory[name]) < size:
                self._memory[name] = aligned(int(size * _SPARE), np.uint8)
            array = self._arrays[name] = np.ndarray(shape, dtype, self._memory[name])
        return array
