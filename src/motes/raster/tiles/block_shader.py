"""Graphs that run on a block of pixels at a time, inside a traced loop."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from motes.backend import ir
from motes.backend.graphs.instructions import GraphWriter
from motes.backend.ir import I32
from motes.backend.tracing import Traced, TracedArray, Tracer
from motes.formula.graph import Node
from motes.formula.operations import UINT
from motes.formula.program import Instruction, Program
from motes.raster.tiles.layout import LANES


class BlockShader(NamedTuple):
    """A fragment shader: a graph of columns and constants alone. Equal ones make equal code."""

    instructions: tuple[Instruction, ...]
    results: tuple[int, ...]

    @classmethod
    def of(cls, results: Iterable[Node | float]) -> "BlockShader":
        program = Program({str(n): result for n, result in enumerate(results)})
        return cls(tuple(program.instructions), tuple(program.stores.values()))

    def run(
        self,
        t: Tracer,
        inputs: Mapping[str, Traced],
        table: tuple[TracedArray, Traced] | None = None,
    ) -> list[Traced]:
        """`inputs` are the columns, as scalars or vectors. `table` is an array and its length."""

        def leaf(instruction: Instruction) -> ir.Value:
            value = inputs[instruction.value].splat(LANES)
            return value.bitcast(I32.vector(LANES)) if instruction.dtype == UINT else value

        def lookup(_name: str) -> tuple[ir.Value, ir.Value]:
            assert table is not None
            return table[0], (table[1] - 1).cast(I32)

        writer = GraphWriter(t.builder, self.instructions, LANES, leaf, lookup)
        return [Traced(t, writer.vector(result)) for result in self.results]
