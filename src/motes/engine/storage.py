"""Where particles live: one array per component, oldest first, all in one block."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motes.base.memory import aligned

_LINE = 16
"""Elements in a cache line."""
_MIN_ROWS = 256
_LARGE = 50_000


class Storage:
    """Columns of four-byte numbers. The first `count` rows are in use, by the dead too.

    Scratch arrays are as long as columns, but keep nothing when rows move or the block grows.
    """

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.dtypes = dict(columns)
        self._order = {name: n for n, name in enumerate(columns)}
        self.count = 0
        self.data = np.zeros((len(columns), 0), np.uint32)
        self.arrays: dict[str, np.ndarray] = {}
        """Columns and scratch by name. Growing replaces this dict with another."""
        self.grow(0)

    @property
    def capacity(self) -> int:
        return self.data.shape[1]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self.dtypes

    def in_use(self) -> np.ndarray:
        """The bits of all columns, (columns, count)."""
        return self.data[:, : self.count]

    def refill(self, bits: np.ndarray) -> None:
        """Goes back to what `in_use` gave."""
        if bits.shape[1] > self.capacity:
            self.count = 0
            self.grow(bits.shape[1])
        self.count = bits.shape[1]
        self.in_use()[:] = bits

    def block(self, name: str) -> np.ndarray:
        """The columns `name.0` and on, as one (parts, capacity) array."""
        if name not in self._blocks:
            parts = [n for column, n in self._order.items() if column.startswith(f"{name}.")]
            self._blocks[name] = self.data[parts[0] : parts[-1] + 1].view(np.float32)
        return self._blocks[name]

    def scratch(self, name: str, dtype: Any = np.float32) -> np.ndarray:
        """The array of that name, made if there is none."""
        if name not in self.arrays:
            self.arrays[name] = np.zeros(self.capacity, dtype)
        return self.arrays[name]

    def is_tight(self, rows: int) -> bool:
        """Whether so many rows leave too little room for the dead to gather between squeezes."""
        return rows * (1.17 if rows > _LARGE else 1.5) > self.capacity

    def grow(self, rows: int) -> None:
        """Makes room for that many rows, with some to spare."""
        lines = max(_MIN_ROWS, int(rows * (1.25 if rows > _LARGE else 2))) // _LINE + 1
        # An odd number of lines keeps the columns from competing for the same cache sets.
        shape = len(self.dtypes), (lines | 1) * _LINE
        data = aligned(shape[0] * shape[1], np.uint32).reshape(shape)
        data[:, : self.count] = self.data[:, : self.count]
        arrays = {name: data[n].view(self.dtypes[name]) for name, n in self._order.items()}
        self.data, self.arrays = data, arrays
        self._blocks: dict[str, np.ndarray] = {}
