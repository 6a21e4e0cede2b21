"""Formulas that have one value at a time, such as a rate or a pose."""

from collections.abc import Iterable

from motes.formula.graph import Node, as_node
from motes.formula.program import Program
from motes.runtime.plan import ScalarsPlan

CONSTANT_UNIFORMS = frozenset(("dt", "duration", "seed"))
"""The uniforms that formulas can read, and that stay the same for a simulation's life."""


def scalars_plan(values: Iterable[Node | float]) -> ScalarsPlan:
    nodes = [as_node(value).as_float() for value in values]
    unknown = {str(n): node for n, node in enumerate(nodes) if not node.is_known}
    constants = tuple(float(node.value) if node.is_known else 0.0 for node in nodes)
    return ScalarsPlan(constants, Program(unknown, float64=True, once=True) if unknown else None)
