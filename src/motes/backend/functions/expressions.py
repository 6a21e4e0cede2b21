"""Compiles the expressions of a kernel function."""

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from types import FunctionType
from typing import NoReturn

import numpy as np

from motes.backend.functions import memory
from motes.backend.functions.arithmetic import (
    chosen,
    combined,
    is_known,
    number,
    part_by_part,
    truth,
)
from motes.backend.functions.memory import FunctionBuilder, Variable
from motes.backend.functions.values import (
    REFERENCES,
    Array,
    Method,
    Parts,
    StructList,
    StructRef,
    at_run_time,
    constant,
    leaves,
)
from motes.backend.ir import I1, BasicBlock, Value


class ExpressionWriter(ast.NodeVisitor, ABC):
    """Each `visit_` method writes the code for an expression, and returns what that stands for."""

    def __init__(self, builder: FunctionBuilder, function: FunctionType) -> None:
        self.builder, self._globals = builder, function.__globals__
        self.registers: dict[str, object] = {}
        self.variables: dict[str, Variable] = {}

    @abstractmethod
    def call(self, function: object, args: list[object], named: dict[str, object]) -> object:
        """Writes a call."""

    def generic_visit(self, node: ast.AST) -> NoReturn:
        raise TypeError(f"kernel functions have no {type(node).__name__}")

    def go_on_if(self, condition: object, otherwise: BasicBlock) -> None:
        """Goes on in a new block where the condition holds."""
        b, then = self.builder, self.builder.new_block()
        b.branch_if(constant(truth(b, condition)), then, otherwise)
        b.block = then

    def place(self, array: Array, index: ast.expr) -> Array:
        """The part of an array that a subscript names."""
        parts = index.elts if isinstance(index, ast.Tuple) else [index]
        for part in parts:
            if not isinstance(part, ast.Slice):
                array = memory.element(self.builder, array, self.visit(part))
            elif part.step is None and part is parts[-1]:
                ends = [end and self.visit(end) for end in (part.lower, part.upper)]
                array = memory.sliced(self.builder, array, *ends)
            else:
                raise TypeError("a slice must be the last index, and have no step")
        return array

    def items(self, value: object) -> Sequence[object]:
        """The parts of a tuple."""
        if not isinstance(value, tuple) or isinstance(value, REFERENCES):
            raise TypeError("a tuple is needed")
        return value

    def _spread(self, nodes: Sequence[ast.expr]) -> Iterator[object]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                yield from self.items(self.visit(node.value))
            else:
                yield self.visit(node)

    def visit_Constant(self, node: ast.Constant) -> object:
        return node.value

    def visit_Name(self, node: ast.Name) -> object:
        if node.id in self.registers:
            return self.registers[node.id]
        if node.id in self.variables:
            return self.variables[node.id].get()
        return self._globals[node.id] if node.id in self._globals else getattr(builtins, node.id)

    def visit_Tuple(self, node: ast.Tuple) -> object:
        return tuple(self._spread(node.elts))

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> object:
        (loop,), outer, results = node.generators, dict(self.registers), []
        if loop.ifs:
            raise TypeError("a comprehension cannot have a condition")
        for item in self.items(self.visit(loop.iter)):
            self._bind(loop.target, item)
            results.append(self.visit(node.elt))
        self.registers = outer
        return tuple(results)

    visit_ListComp = visit_GeneratorExp

    def _bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Tuple):
            for part, item in zip(target.elts, self.items(value), strict=True):
                self._bind(part, item)
        else:
            self.registers[ast.unparse(target)] = value

    def visit_Attribute(self, node: ast.Attribute) -> object:
        b, owner, name = self.builder, self.visit(node.value), node.attr
        if isinstance(owner, StructRef) and name in owner.cls.fields:
            return memory.read_field(b, owner, name)
        if isinstance(owner, Array):
            if not owner.shape:
                return memory.read(b, memory.record_field(b, owner, name))
            if name not in ("shape", "dtype"):
                return Method(getattr(np.ndarray, name), owner)
        member = getattr(owner.cls if isinstance(owner, StructRef) else type(owner), name, None)
        if isinstance(owner, tuple) and isinstance(member, property):
            return self.call(member.fget, [owner], {})
        if isinstance(owner, tuple) and isinstance(member, FunctionType):
            return Method(member, owner)
        return getattr(owner, name)

    def visit_Subscript(self, node: ast.Subscript) -> object:
        b, owner = self.builder, self.visit(node.value)
        if isinstance(owner, Array):
            return memory.read(b, self.place(owner, node.slice))
        index = self.visit(node.slice)
        if isinstance(owner, StructList):
            return memory.listed_struct(b, owner, index)
        if isinstance(owner, Value):
            return b.extract(owner, memory.whole(b, index))
        if is_known(index):
            item = owner[index]
            return Parts(item) if isinstance(owner, Parts) and isinstance(index, slice) else item
        value, *others = self.items(owner)
        for n, other in enumerate(others, 1):
            value = chosen(b, combined(b, ast.Eq, index, n), other, value)
        return value

    def visit_Slice(self, node: ast.Slice) -> object:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def visit_Call(self, node: ast.Call) -> object:
        function, args = self.visit(node.func), list(self._spread(node.args))
        named = {str(keyword.arg): self.visit(keyword.value) for keyword in node.keywords}
        if isinstance(function, Method):
            return self.call(function.function, [function.owner, *args], named)
        return self.call(function, args, named)

    def visit_BinOp(self, node: ast.BinOp) -> object:
        return combined(self.builder, type(node.op), self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> object:
        b, x = self.builder, self.visit(node.operand)
        match node.op:
            case ast.Not():
                holds = truth(b, x)
                return b.invert(holds) if isinstance(holds, Value) else not holds
            case ast.USub() if is_known(x):
                return -x
            case ast.USub():
                return part_by_part(lambda part: b.negate(number(b, part)), x)
            case ast.Invert() if is_known(x):
                return ~x
            case ast.Invert() if number(b, x).type is not I1:
                return b.invert(x)
        raise TypeError("that operator is not what Python's would be")

    def visit_Compare(self, node: ast.Compare) -> object:
        b, sides = self.builder, [self.visit(side) for side in (node.left, *node.comparators)]
        pairs = zip(node.ops, sides, sides[1:], strict=False)
        tests = [combined(b, type(op), x, y) for op, x, y in pairs]
        return reduce(lambda x, y: combined(b, ast.BitAnd, x, y), tests)

    def visit_BoolOp(self, node: ast.BoolOp) -> object:
        b, stops_at = self.builder, isinstance(node.op, ast.Or)
        outcomes: list[tuple[Value, BasicBlock]] = []
        after: BasicBlock | None = None
        for operand in node.values:
            holds = truth(b, self.visit(operand))
            if holds is stops_at or operand is node.values[-1]:
                break
            if isinstance(holds, Value):
                after = after or b.new_block()
                outcomes.append((I1(stops_at), b.block))
                self.go_on_if(b.invert(holds) if stops_at else holds, after)
        if after is None:
            return holds
        outcomes.append((constant(holds), b.block))
        b.branch(after)
        b.block = after
        result = b.phi(I1)
        for outcome in outcomes:
            result.add(*outcome)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> object:
        b, holds = self.builder, truth(self.builder, self.visit(node.test))
        if not isinstance(holds, Value):
            return self.visit(node.body if holds else node.orelse)
        ends, after = [], b.new_block()
        arms = b.new_block(), b.new_block()
        b.branch_if(holds, *arms)
        for b.block, arm in zip(arms, (node.body, node.orelse), strict=True):
            ends.append((self.visit(arm), b.block))
        # A constant in the first arm takes the type of the second, if it can.
        first, second = (value for value, _ in ends)
        is_second = is_known(first) and isinstance(second, Value) and second.type.is_float
        like = at_run_time(second if is_second else first)
        result = Variable(b, like, [b.alloca(leaf.type) for leaf in leaves(like)])
        for value, b.block in ends:
            result.set(value)
            b.branch(after)
        b.block = after
        return result.get()
