"""Tables: columns of equal length in one buffer, as a structure of arrays."""

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Buffer, GrowBuffer, Resumable

_LINE = 16
"""Four-byte numbers in a cache line."""
_MIN_ROWS = 256
_LARGE = 50_000


@struct
class Table(Struct):
    """Columns that lie one after another, each with room for `capacity` rows."""

    buffer: Buffer
    columns: int
    capacity: int = 0
    item_size: int = 4

    @property
    def bits(self) -> np.ndarray:
        """All columns as uint32, (columns, capacity)."""
        size = 4 * self.columns * self.capacity
        return self.buffer.memory[:size].view(np.uint32).reshape(self.columns, self.capacity)

    @property
    def floats(self) -> np.ndarray:
        return self.bits.view(np.float32)

    def add_columns(self, count: int, value: float) -> None:
        """Not for kernel functions."""
        if count:
            self.buffer.grow(4 * (self.columns + count) * self.capacity)
            self.columns += count
            self.floats[-count:] = value

    def is_tight(self, rows: int) -> bool:
        """Whether so many rows leave too little room for the dead to gather between compactions."""
        return rows * (1.17 if rows > _LARGE else 1.5) > self.capacity


def new_table(columns: int, item_size: int = 4) -> Table:
    return Table(buffer=Buffer(), columns=columns, item_size=item_size)


def capacity_for(rows: int) -> int:
    """Room for that many rows, with some to spare."""
    lines = max(_MIN_ROWS, int(rows * (1.25 if rows > _LARGE else 2.0))) // _LINE + 1
    # An odd number of lines keeps the columns from competing for the same cache sets.
    return (lines | 1) * _LINE


def make_room(table: Table, rows: int) -> Resumable[None]:
    """Makes sure of room for so many rows, in a table that is about to be written anew."""
    if rows > table.capacity:
        yield from resize(table, capacity_for(rows), 0)


def resize(table: Table, capacity: int, kept: int) -> Resumable[None]:
    """Makes sure of that capacity. If it has to grow, only the first `kept` rows survive."""
    old = table.capacity
    if capacity > old:
        yield GrowBuffer(table.buffer, table.columns * capacity * table.item_size)
        table.capacity, memory, size = capacity, table.buffer.memory, table.item_size
        if not kept:
            memory[: table.columns * old * size] = 0
        for column in range(table.columns - 1, 0, -1):
            to, source = column * capacity * size, column * old * size
            memory[to : to + kept * size] = memory[source : source + kept * size]
