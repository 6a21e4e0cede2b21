"""The pools that share one force between particles, read and written as one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import HostObject, Struct, struct
from motes.backend.functions.entries import unoptimized
from motes.backend.functions.requests import Resumable, request
from motes.backend.functions.simd import vector
from motes.backend.uniforms import UniformBlock
from motes.base.errors import EffectError
from motes.geometry.scratch import Scratch
from motes.runtime.launch import Launch
from motes.runtime.linker import Linker
from motes.runtime.plan import GraphPlan
from motes.runtime.pool import Pool
from motes.runtime.spawning import mark_rows
from motes.runtime.state import World

BULLET_SPEED = "solver.bullet_speed"
"""The uniform that tells a census from which speed a particle takes no part."""

POSITION, VELOCITY, TRAITS, FIRST_OWN_COLUMN = range(4)
"""Numbers for the columns that solvers use. Each solver numbers its own after these."""


@struct
class GroupPool(Struct):
    """One pool of a group."""

    emitter: int
    pool: Pool
    census: Launch
    columns: Annotated[ndarray, np.int64, (-1, 2)]
    """For each of the solver's columns, the pool's first and how many parts there are."""
    start: int = 0
    stop: int = 0
    """Its range in `Members.rows`."""

    def column(self, which: int) -> ndarray:
        """The bits of a number or vector of every row, as (parts, capacity)."""
        first = self.columns[which, 0]
        return self.pool.rows.bits[first : first + self.columns[which, 1]]


@dataclass(frozen=True, eq=False)
class GroupPlan:
    """The emitters that feel each other through one force."""

    path: str
    """Of the first one's force, for errors."""
    censuses: dict[int, GraphPlan]
    """For each emitter, the graph that marks the rows that take part, and stores their traits."""
    columns: tuple[str, ...]
    """The names of the solver's columns, from `TRAITS` on. A vector's is without its parts'."""
    max_members: int
    spacing: float | None = None
    """How far apart members lie, if they take up room."""


@struct
class Group(HostObject):
    """The pools that feel each other through one force, and memory for its solver to work in."""

    pools: Sequence[GroupPool]
    scratch: Scratch
    max_members: int

    def __init__(self, plan: GroupPlan, linker: Linker, *uniforms: UniformBlock) -> None:
        """`uniforms` are the solver's own, for its censuses to read."""
        self.plan, self._dimensions, pools = plan, linker.plan.dimensions, []
        for emitter, graph in plan.censuses.items():
            stored = list(linker.plan.emitters[emitter].columns)
            places = [_place(name, stored) for name in ("position", "velocity", *plan.columns)]
            census = linker.launch(graph, emitter, linker.marks, linker.uniforms.plus(*uniforms))
            pool, columns = linker.pools[emitter][0], np.array(places, np.int64)
            pools.append(GroupPool(emitter=emitter, pool=pool, census=census, columns=columns))
        super().__init__(pools=pools, scratch=Scratch(), max_members=plan.max_members)

    def keeps(self, which: int) -> bool:
        """Whether any of its pools has that column."""
        parts = 0
        for own in self.pools:
            parts += own.columns[which, 1]
        return parts > 0

    def refusal(self, members: int) -> EffectError:
        limit, path = self.max_members, self.plan.path
        if self.plan.spacing is None:
            return EffectError(
                f"{members:,} particles that all feel each other would take too long: the limit "
                f'is {limit:,}. Emit fewer, or set a "capacity".',
                path,
            )
        wider = 1.01 * self.plan.spacing * (members / limit) ** (1 / self._dimensions)
        return EffectError(
            f"{members:,} particles that feel each other would not fit in memory: the limit is "
            f"{limit:,}. Emit fewer, or fill at a spacing of {wider:.3g}.",
            f"{path}.spacing",
        )


def _place(name: str, stored: list[str]) -> tuple[int, int]:
    """The first of the stored columns that make up a number or a vector, and how many do."""
    parts = [n for n, column in enumerate(stored) if name in (column, column.rpartition(".")[0])]
    return min(parts, default=0), len(parts)


@request
class TooManyMembers(NamedTuple):
    """Tells the host that a group has more members than it may. The step cannot go on."""

    group: Group
    members: int

    def answer(self, host: object) -> None:
        raise self.group.refusal(self.members)


class Members(NamedTuple):
    """The particles that take part in a force, and where each is in the solver's arrays."""

    group: Group
    rows: ndarray
    """Each one's row in its pool, pool after pool."""
    places: ndarray

    @property
    def size(self) -> int:
        return len(self.rows)

    def reorder(self, order: ndarray) -> None:
        """From now on, the arrays hold member `order[place]` at each place."""
        for place in range(len(order)):
            self.places[order[place]] = place

    def pool_numbers(self) -> Resumable[ndarray]:
        """The index of each one's pool in the group."""
        numbers = yield from self.group.scratch.array(np.int32, self.size)
        for number in range(len(self.group.pools)):
            own = self.group.pools[number]
            for place in self.places[own.start : own.stop]:
                numbers[place] = number
        return numbers

    def read(self, which: int) -> Resumable[ndarray]:
        """The bits of a column, or of its first part, as int32."""
        bits = yield from self.group.scratch.array(np.int32, self.size)
        for own in self.group.pools:
            column = own.column(which)[0]
            for k in range(own.start, own.stop):
                bits[self.places[k]] = column[self.rows[k]]
        return bits

    def write(self, which: int, bits: ndarray) -> None:
        for own in self.group.pools:
            column = own.column(which)[0]
            for k in range(own.start, own.stop):
                column[self.rows[k]] = bits[self.places[k]]

    @unoptimized
    def read_quads(self, which: int, scale: float = 1.0, first: int = 0) -> Resumable[ndarray]:
        """Up to three parts of a column, from the `first` on."""
        quads = yield from self.group.scratch.rows(self.size)
        self.copy_quads(which, quads, scale, first)
        return quads

    def copy_quads(self, which: int, quads: ndarray, scale: float = 1.0, first: int = 0) -> None:
        """The same, into given rows. Parts that the column lacks become 0."""
        for own in self.group.pools:
            block = own.column(which).view(np.float32)[first:]
            for k in range(own.start, own.stop):
                row = self.rows[k]
                x, y, z = [block[part, row] if len(block) > part else 0.0 for part in (0, 1, 2)]
                quads[self.places[k]] = vector(x, y, z, 0) * scale

    def write_quads(self, which: int, quads: ndarray, scale: float = 1.0) -> None:
        """To the pools that have the column."""
        for own in self.group.pools:
            block = own.column(which).view(np.float32)
            for k in range(own.start, own.stop if len(block) else 0):
                row, quad = self.rows[k], quads[self.places[k]] * scale
                block[0, row], block[1, row] = quad[0], quad[1]
                if len(block) > 2:
                    block[2, row] = quad[2]


@unoptimized
def find_members(world: World, group: Group) -> Resumable[Members]:
    """The particles that take part as the clock's interval begins. It stores their traits too.

    This begins a solver's work, so it releases the group's scratch arrays.
    """
    room = count = 0
    for own in group.pools:
        room += own.pool.count
    group.scratch.release()
    both = yield from group.scratch.array(np.int32, 2 * room)
    for own in group.pools:
        yield from mark_rows(world, own.pool, own.census)
        own.start = count
        own.stop = count = _list(world.marks.buffer.memory[: own.pool.count], count, both, room)
    if count > group.max_members:
        yield TooManyMembers(group, count)
    return Members(group, both[:count], both[room : room + count])


def _list(marks: ndarray, count: int, both: ndarray, room: int) -> int:
    """Appends each marked row to the first half of `both`, and its place to the second."""
    for row in range(len(marks)):
        both[count], both[room + count] = row, count
        count += marks[row] != 0
    return count
