"""Lookups of adjacent entries, as a filter or an interpolation makes them, read in one go.

A processor's gather loads each lane by itself. Loading a few entries for each lane, and sorting
them into vectors afterwards, takes about as long as one gather does.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from motes.backend.ir import I1, I32, I64, Builder, Type, Value
from motes.formula.operations import FLOAT, UINT
from motes.formula.program import Instruction

_MAX_WIDTH = 4


class Run(NamedTuple):
    """So many adjacent entries of a table, from the index that the instruction `first` gives."""

    table: str
    first: int
    width: int


def find_runs(instructions: Sequence[Instruction]) -> dict[Instruction, tuple[Run, int]]:
    """Each lookup that is part of a run, with its place in that."""
    offsets: dict[tuple[str, int], dict[Instruction, int]] = defaultdict(dict)
    for lookup in instructions:
        if lookup.op == "lookup" and lookup.varying and lookup.dtype in (FLOAT, UINT):
            first, offset = _index_and_offset(instructions, lookup.args[0])
            offsets[lookup.value, first][lookup] = offset
    return {
        lookup: (Run(table, first, 2 if max(lookups.values()) < 2 else _MAX_WIDTH), offset)
        for (table, first), lookups in offsets.items()
        if len(lookups) > 1
        for lookup, offset in lookups.items()
    }


def _index_and_offset(instructions: Sequence[Instruction], number: int) -> tuple[int, int]:
    """Takes a small constant off an index."""
    index = instructions[number]
    if index.op == "add":
        for first, other in (index.args, index.args[::-1]):
            added = instructions[other]
            if added.op == "constant" and 0 <= int(added.value) < _MAX_WIDTH:
                return first, int(added.value)
    return number, 0


def read_run(
    b: Builder, kind: Type, table: tuple[Value, Value], first: Value, width: int
) -> list[Value]:
    """A vector for each entry of a run. `table` is an address and its last index.

    As in any lookup, an index past the end reads the last entry.
    """
    (address, last), lanes = table, first.type.lanes
    starts = b.intrinsic("usub.sat", I32, last, I32(width - 2))
    sticks_out = b.mask_bits(b.binary("icmp uge", first, b.splat(starts, lanes)))
    with b.if_else(b.binary("icmp eq", sticks_out, I64(0)), likely=True) as (inside, at_end):
        with inside:
            rows = (_pairs if width == 2 else _rows)(b, kind, address, first)
            quick = [b.shuffle(rows, rows, range(n, lanes * width, width)) for n in range(width)]
            quick_block = b.block
        with at_end:
            indices = [b.binary("add", first, first.type(n)) for n in range(width)]
            held = [b.intrinsic("umin", first.type, x, b.splat(last, lanes)) for x in indices]
            slow = [b.gather(kind, address, index) for index in held]
            slow_block = b.block
    entries = [b.phi(kind.vector(lanes)) for _ in range(width)]
    for entry, if_inside, if_at_end in zip(entries, quick, slow, strict=True):
        entry.add(if_inside, quick_block)
        entry.add(if_at_end, slow_block)
    return [*entries]


def _pairs(b: Builder, kind: Type, address: Value, first: Value) -> Value:
    """Two entries for each lane, end to end. A gather takes each pair as one long word."""
    lanes, addresses = first.type.lanes, b.offset(address, first, kind)
    words = b.masked_load(I64.vector(lanes), addresses, I1.vector(lanes)(1))
    return b.bitcast(words, kind.vector(2 * lanes))


def _rows(b: Builder, kind: Type, address: Value, first: Value) -> Value:
    """`_MAX_WIDTH` entries for each lane, end to end."""
    picks = [b.cast("zext", b.extract(first, I32(n)), I64) for n in range(first.type.lanes)]
    rows = [b.load(kind.vector(_MAX_WIDTH), b.offset(address, pick, kind)) for pick in picks]
    while len(rows) > 1:
        halves = zip(rows[::2], rows[1::2], strict=True)
        rows = [b.shuffle(x, y, range(2 * x.type.lanes)) for x, y in halves]
    return rows[0]
