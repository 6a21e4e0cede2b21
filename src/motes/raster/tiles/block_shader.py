"""Graphs that run on a block of pixels at a time, inside a traced loop."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from motes.backend import ir
from motes.backend.graphs.instructions import GraphWriter
from motes.backend.ir import I32
from motes.backend.tracing import Traced, TracedArray, Tracer
from motes.formula.graph import Node, as_node, column
from motes.formula.operations import BOOL, DOUBLE, UINT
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


def in_order(roots: Iterable[Node]) -> list[Node]:
    """Every node that these depend on, after its own arguments."""
    found: dict[Node, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        if missing := [arg for arg in waiting[-1].args if arg not in found]:
            waiting += reversed(missing)
        else:
            found[waiting.pop()] = None
    return list(found)


def rewritten(roots: list[Node], replace: Callable[[Node], Node | None]) -> list[Node]:
    """A copy of a graph, with each node replaced for which `replace` gives another."""
    copies: dict[Node, Node] = {}
    for node in in_order(roots):
        copy = replace(node)
        if copy is None and node.args:
            args = tuple([copies[arg] for arg in node.args])
            copy = Node(node.op, node.dtype, args, node.value, node.varying, node.grows)
        copies[node] = node if copy is None else copy
    return [copies[root] for root in roots]


def split(
    results: Iterable[Node | float], per_pixel: Iterable[Node]
) -> tuple[BlockShader, dict[str, Node]]:
    """Cuts a graph where pixels come in. Gives the fragment shader, and the fields it reads."""
    roots, shaded = [as_node(result) for result in results], set(per_pixel)
    needed = dict.fromkeys(roots)
    for node in in_order(roots):
        if not shaded.isdisjoint(node.args):
            shaded.add(node)
            needed.update(dict.fromkeys(node.args))
    border = [node for node in needed if node not in shaded and not _is_constant(node)]
    numbers = Program({str(n): node for n, node in enumerate(border)}).stores.values()
    names: dict[int, str] = {}
    fields: dict[str, Node] = {}
    readers = {
        node: _carry(node, names.setdefault(number, f"field.{len(names)}"), fields)
        for node, number in zip(border, numbers, strict=True)
    }
    return BlockShader.of(rewritten(roots, readers.get)), fields


def _is_constant(node: Node) -> bool:
    return node.op == "constant" or (node.op.startswith("to_") and _is_constant(node.args[0]))


def _carry(node: Node, name: str, fields: dict[str, Node]) -> Node:
    """Puts a node into fields of 32 bits, and returns the node that reads it back."""
    if node.dtype == DOUBLE:
        fields[name], fields[f"{name}.rest"] = node.narrow(), node - node.narrow().widen()
        return column(name).widen() + column(f"{name}.rest").widen()
    if node.dtype == BOOL:
        fields[name] = node.as_float()
        return column(name).as_bool()
    fields[name] = node
    return column(name, node.dtype)
