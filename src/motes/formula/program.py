"""A graph in execution order, with common subexpressions merged: what a back end runs."""

import struct
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from motes.base.errors import EffectError
from motes.base.limits import KERNEL_OPERATIONS
from motes.formula.graph import Node, Scalar, as_node
from motes.formula.operations import BOOL, DOUBLE, FLOAT, UINT

_INPUTS = ("uniform", "column", "lookup")
_PADDED = {DOUBLE: "d", FLOAT: "f4x", UINT: "I4x", BOOL: "?7x"}


class Instruction(NamedTuple):
    """One operation of a program.

    `args` are the numbers of earlier instructions. For an input, `value` is its name; for a
    literal, its index in `Program.literals`; for a constant, its number, floats in hexadecimal.
    """

    op: str
    dtype: str
    args: tuple[int, ...]
    value: Any
    varying: bool


class Program:
    """A graph as a list of instructions, to be run for every row of some arrays.

    Each of `stores` is written to the array of its name, as float32 unless `float64` is set. A
    row's inputs are all read before any of its results is written.

    A run counts the rows where `count` holds. The `sparse` stores may be skipped in other rows.

    `append` is a second, costlier condition that a row must also meet to be counted. With it, the
    sparse stores are append buffers: a run that counts `n` rows fills `n` elements, starting at
    the index of its first row.

    `once` promises that it is run only for row 0, which allows far shorter code.
    """

    def __init__(
        self,
        stores: Mapping[str, Scalar],
        count: Node | None = None,
        sparse: Mapping[str, Scalar] | None = None,
        float64: bool = False,
        append: Node | None = None,
        once: bool = False,
    ) -> None:
        self.instructions: list[Instruction] = []
        self.literals: list[float] = []
        self._float64 = float64
        self._by_node: dict[Node, int] = {}
        self._numbers: dict[Instruction, int] = {}
        self.stores = {name: self._result(value) for name, value in stores.items()}
        self.count = None if count is None else self._add(as_node(count).as_bool())
        self.dense_length = len(self.instructions)
        """The instructions after this many serve only the sparse stores."""
        self.append = None if append is None else self._add(append)
        self.sparse = {name: self._result(value) for name, value in (sparse or {}).items()}
        del self._by_node, self._numbers
        self.work = sum(
            instruction.varying for instruction in self.instructions[: self.dense_length]
        )
        """The operations that every row takes."""
        self.is_scalar = once and not self.work and count is None
        self._inputs: dict[str, dict[str, str]] = {op: {} for op in _INPUTS}
        for instruction in self.instructions:
            if instruction.op in _INPUTS:
                self._inputs[instruction.op][instruction.value] = instruction.dtype

    @cached_property
    def structure(self) -> str:
        """A digest of all that its code depends on. Names count only by where they first appear."""
        names: dict[str, int] = {}

        def anonymous(name: str) -> int:
            return names.setdefault(name, len(names))

        instructions = [
            (*s[:3], anonymous(s.value) if s.op in _INPUTS else s.value) for s in self.instructions
        ]
        results = [
            [(anonymous(k), n) for k, n in each.items()] for each in (self.stores, self.sparse)
        ]
        text = repr((instructions, results, self.count, self.append))
        return blake2b(text.encode(), digest_size=24).hexdigest()

    @cached_property
    def literal_bytes(self) -> bytes:
        """Each literal in its own type, padded to eight bytes."""
        codes = [
            _PADDED[instruction.dtype]
            for instruction in self.instructions
            if instruction.op == "literal"
        ]
        return struct.pack("=" + "".join(codes), *self.literals)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The type of each array that it reads or writes row by row."""
        return self.inputs("column") | self.outputs()

    @cached_property
    def slots(self) -> dict[tuple[str, str], int]:
        """Its argument block, after the literals: the address of each "uniform" and "column", and
        of each "lookup" table with its "last" index."""
        slots = [("uniform", name) for name in self.inputs("uniform")]
        slots += [("column", name) for name in self.columns]
        slots += [(role, name) for name in self.inputs("lookup") for role in ("lookup", "last")]
        return {slot: n for n, slot in enumerate(slots, len(self.literals))}

    def inputs(self, op: str) -> dict[str, str]:
        """The type of each "column", "lookup" table or "uniform" that it reads, by name."""
        return self._inputs[op]

    def outputs(self) -> dict[str, str]:
        return {name: self.instructions[n].dtype for name, n in (self.stores | self.sparse).items()}

    def _result(self, value: Scalar) -> int:
        node = as_node(value)
        if node.dtype in (FLOAT, DOUBLE):
            node = node.widen() if self._float64 else node.narrow()
        return self._add(node)

    def _add(self, root: Node) -> int:
        numbers, waiting = self._by_node, [root]
        while waiting:
            node = waiting[-1]
            missing = [arg for arg in node.args if arg not in numbers]
            if missing:
                waiting.extend(reversed(missing))
            elif waiting.pop() not in numbers:
                numbers[node] = self._number(node)
        return numbers[root]

    def _number(self, node: Node) -> int:
        value = node.value
        if node.op == "literal":
            self.literals.append(int(value) if node.dtype == UINT else value)
            value = len(self.literals) - 1
        elif isinstance(value, float):
            value = value.hex()
        args = tuple([self._by_node[arg] for arg in node.args])
        instruction = Instruction(node.op, node.dtype, args, value, node.varying)
        number = self._numbers.setdefault(instruction, len(self.instructions))
        if number == len(self.instructions):
            if number == KERNEL_OPERATIONS:
                raise EffectError(
                    f"its formulas need more than the limit of {KERNEL_OPERATIONS:,} operations."
                )
            self.instructions.append(instruction)
        return number


def inputs_of(roots: Iterable[Node]) -> set[str]:
    """The names of all columns, tables and uniforms that these nodes depend on."""
    waiting = list(roots)
    seen = set(waiting)
    while waiting:
        fresh = set(waiting.pop().args) - seen
        seen |= fresh
        waiting.extend(fresh)
    return {node.value for node in seen if isinstance(node.value, str)}
