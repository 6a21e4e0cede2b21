"""Graph rewriting: replaces nodes, and cuts a graph into its per-particle and per-pixel parts."""

from collections.abc import Callable, Iterable, Mapping

from motes.formula.graph import Node, Scalar, as_node, column, lookup
from motes.formula.operations import BOOL, DOUBLE, UINT
from motes.formula.program import Program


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


def rewritten(
    roots: list[Node], replace: Callable[[Node, tuple[Node, ...]], Node | None]
) -> list[Node]:
    """A copy of a graph. `replace` may give another for each node, given its copied arguments."""
    copies: dict[Node, Node] = {}
    for node in in_order(roots):
        args = tuple([copies[arg] for arg in node.args])
        copy = replace(node, args)
        if copy is None and args:
            copy = Node(node.op, node.dtype, args, node.value, node.varying, node.grows)
        copies[node] = node if copy is None else copy
    return [copies[root] for root in roots]


def cut(
    roots: list[Node], is_late: Callable[[Node], bool], carries_uniforms: bool = True
) -> tuple[list[Node], dict[str, Node]]:
    """Gives the part of a graph that depends on the late nodes, and the *fields* that it reads.

    Those are columns of 32 bits, which hold what it needs of the rest.
    """
    late, needed = set[Node](), dict.fromkeys(roots)
    for node in in_order(roots):
        if is_late(node) or not late.isdisjoint(node.args):
            late.add(node)
            needed.update(dict.fromkeys(node.args))
    border = [
        node
        for node in needed
        if node not in late and (node.varying or carries_uniforms) and not _is_constant(node)
    ]
    numbers = Program({str(n): node for n, node in enumerate(border)}).stores.values()
    names: dict[int, str] = {}
    fields: dict[str, Node] = {}
    readers = {
        node: _carry(node, names.setdefault(number, f"field.{len(names)}"), fields)
        for node, number in zip(border, numbers, strict=True)
    }
    return rewritten(roots, lambda node, _: readers.get(node)), fields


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


def read_at(node: Node, row: Node) -> Node | None:
    """What stands in for a node that reads the row in hand, to read another. Else None."""
    if node.op == "lane":
        return row
    return lookup(node.value, row, node.dtype) if node.op == "column" else None


def at_row(values: Iterable[Node], row: Node, splat: Node | None = None) -> list[Node]:
    """A particle's values, for the particle in another row. The lane `splat` is left as it is."""
    return rewritten(list(values), lambda node, _: None if node is splat else read_at(node, row))


ShaderInputs = Mapping[str, Scalar | Callable[[Node], Node]]
"""What stands in for a column of a graph, or for a table as a function of the index."""


def substituted(roots: Iterable[Scalar], inputs: ShaderInputs) -> list[Node]:
    """A copy of a graph that was written for arrays, with these inputs in their place."""

    def replace(node: Node, args: tuple[Node, ...]) -> Node | None:
        given = inputs.get(node.value) if node.op in ("column", "lookup") else None
        if given is None or callable(given) != (node.op == "lookup"):
            return None
        if callable(given):
            return given(args[0])
        return as_node(given).as_uint() if node.dtype == UINT else as_node(given).narrow()

    return rewritten([as_node(root) for root in roots], replace)
