"""Uniforms: named numbers that are the same for every row, and that graphs read in place."""

from collections.abc import Iterable, Iterator, Mapping
from typing import cast

import numpy as np

from motes.backend.blocks import SLOT_BYTES, Struct, address_of


class UniformBlock:
    """Some declared uniforms, as float64. Whoever holds the block is their one writer."""

    def __init__(self, names: Iterable[str], values: np.ndarray | None = None) -> None:
        """`values` is memory to use in place, and `names` may map to places in that."""
        self.index = names if isinstance(names, dict) else {x: n for n, x in enumerate(names)}
        self.values = np.zeros(len(self.index)) if values is None else values
        self.address = address_of(self.values)

    @classmethod
    def holding(cls, values: Mapping[str, float]) -> "UniformBlock":
        return cls(list(values), np.array(list(values.values()), float))

    @classmethod
    def over(cls, numbers: Struct, prefix: str = "") -> "UniformBlock":
        """The fields of a struct that has only floats, for a kernel function to write."""
        names = [prefix + name for name in numbers.fields]
        return cls(names, np.frombuffer(cast(bytes, numbers)))

    def __getitem__(self, name: str) -> float:
        return float(self.values[self.index[name]])

    def __setitem__(self, name: str, value: float) -> None:
        self.values[self.index[name]] = value

    def update(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self.values[self.index[name]] = value


class Uniforms(Mapping[str, float]):
    """The uniforms that a graph may read: a read-only view of some blocks."""

    def __init__(
        self, *blocks: UniformBlock, tables: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self._blocks, self.tables = blocks, {} if tables is None else tables
        """Constant arrays that any such graph may look up."""
        self._homes = {name: block for block in blocks for name in block.index}
        if len(self._homes) < sum(len(block.index) for block in blocks):
            twice = {n for b in blocks for n in b.index if self._homes[n] is not b}
            raise ValueError(f"uniforms are declared twice: {sorted(twice)}")

    def plus(self, *blocks: UniformBlock) -> "Uniforms":
        return Uniforms(*self._blocks, *blocks, tables=self.tables)

    def place_of(self, name: str) -> tuple[np.ndarray, int]:
        """The array that holds a uniform, and the uniform's address."""
        if name not in self._homes:
            raise KeyError(f'no block declares the uniform "{name}"')
        block = self._homes[name]
        return block.values, block.address + SLOT_BYTES * block.index[name]

    def __getitem__(self, name: str) -> float:
        return self._homes[name][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)
