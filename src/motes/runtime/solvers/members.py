"""The particles of several emitters, read and written as one set of arrays."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy import ndarray

from motes.engine.storage import Storage
from motes.runtime.solvers import _member_kernels as kernels


class Members:
    """Some rows of each storage, at first one storage after another. Vectors are padded."""

    def __init__(self, storages: Sequence[Storage], rows: Sequence[ndarray]) -> None:
        ends = list(accumulate(map(len, rows), initial=0))
        self._places = np.arange(ends[-1])
        """Where each one is in the arrays."""
        self._parts = [
            (storage, own, self._places[first:last])
            for storage, own, (first, last) in zip(storages, rows, pairwise(ends), strict=True)
        ]

    def __len__(self) -> int:
        return len(self._places)

    def reorder(self, order: ndarray) -> None:
        """From now on, the arrays are in this order."""
        kernels.invert(order, self._places)

    def kinds(self) -> ndarray:
        """The index of each one's storage."""
        kinds = np.zeros(len(self), np.intp)
        for index, (_, _, places) in enumerate(self._parts[1:], 1):
            kinds[places] = index
        return kinds

    def read(self, name: str) -> ndarray:
        values = np.empty(len(self), self._parts[0][0].dtypes[name])
        for storage, rows, places in self._parts:
            kernels.copy(storage[name].view(np.uint32), rows, places, values.view(np.uint32))
        return values

    def write(self, name: str, values: ndarray) -> None:
        bits = np.ascontiguousarray(values, self._parts[0][0].dtypes[name]).view(np.uint32)
        for storage, rows, places in self._parts:
            kernels.copy(bits, places, rows, storage[name].view(np.uint32))

    def read_vectors(self, name: str, scale: float = 1.0) -> ndarray:
        vectors = np.empty((len(self), 4), np.float32)
        for storage, rows, places in self._parts:
            kernels.gather(storage.block(name), rows, places, np.float32(scale), vectors)
        return vectors

    def write_vectors(self, name: str, vectors: ndarray, scale: float = 1.0) -> None:
        for storage, rows, places in self._parts:
            kernels.scatter(storage.block(name), rows, places, np.float32(scale), vectors)
