"""Writes a Python function, and all that it calls, as LLVM functions."""

import ast
import builtins
import inspect
from functools import cache, reduce
from typing import Any, NoReturn

from llvmlite import ir

from motes.backend.llvm import I1, I64, POINTER, filled
from motes.backend.scalar.built_ins import BUILT_INS
from motes.backend.scalar.values import (
    Array,
    as_value,
    chosen,
    combined,
    compared,
    load_slots,
    mapped,
    numbers_of,
    room_for,
    store_slots,
    truth,
)

Translated = dict[tuple[Any, str], "_Function"]


def call(builder: Any, function: Any, args: list[Any], translated: Translated) -> Any:
    """Calls a built-in, makes a named tuple, or calls a function, translating it if need be."""
    if function in BUILT_INS:
        return BUILT_INS[function](builder, *args)
    if isinstance(function, type):
        return function(*args)
    key = function, repr(mapped(lambda number: str(number.type), tuple(args)))
    if key not in translated:
        translated[key] = _Function(builder.module, function, tuple(args), translated)
    callee = translated[key]
    room = room_for(builder, callee.result)
    builder.call(callee.native, [room, *numbers_of(tuple(args))])
    return load_slots(builder, room, callee.result)


@cache
def _definition(function: Any) -> Any:
    return ast.parse(inspect.getsource(function)).body[0]


class _Function(ast.NodeVisitor):
    """A function for one set of argument types. It returns its result through a pointer."""

    def __init__(self, module: Any, function: Any, args: Any, translated: Translated) -> None:
        kind = ir.FunctionType(ir.VoidType(), [POINTER, *(n.type for n in numbers_of(args))])
        self.native = ir.Function(module, kind, module.get_unique_name(function.__name__))
        self.native.linkage = "internal"
        self.result: Any = None
        self._globals, self._translated = vars(builtins) | function.__globals__, translated
        self._builder = ir.IRBuilder(self.native.append_basic_block())
        self._variables: dict[str, tuple[Any, Any]] = {}
        self._loops: list[tuple[Any, Any]] = []
        definition, passed = _definition(function), iter(self.native.args[1:])
        names = [argument.arg for argument in definition.args.args]
        self._fixed = dict(zip(names, mapped(lambda _: next(passed), args), strict=True))
        for node in ast.walk(definition):
            match node:
                case ast.Name(id=name, ctx=ast.Store()) if name in self._fixed:
                    self._assign(node, self._fixed.pop(name))
                case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]) | ast.keyword():
                    self.generic_visit(node)
        self._run(definition.body)
        if not self._builder.block.is_terminated:
            self._builder.ret_void()

    def generic_visit(self, node: ast.AST) -> NoReturn:
        raise TypeError(f"{self.native.name}: cannot compile {ast.unparse(node)}")

    def _run(self, statements: list[ast.stmt], then: Any = None) -> None:
        for statement in statements:
            self.visit(statement)
        if then is not None and not self._builder.block.is_terminated:
            self._builder.branch(then)

    def _branch(self, condition: Any, otherwise: Any) -> None:
        """Goes on in a new block where the condition holds."""
        then = self.native.append_basic_block()
        self._builder.cbranch(truth(self._builder, condition), then, otherwise)
        self._builder.position_at_end(then)

    def _blocks(self, count: int) -> list[Any]:
        return [self.native.append_basic_block() for _ in range(count)]

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple):
            for part, element in zip(target.elts, value, strict=True):
                self._assign(part, element)
        elif not isinstance(target, ast.Name):
            self._place(target).write(self._builder, value)
        elif target.id != "_":
            if target.id not in self._variables:
                self._variables[target.id] = room_for(self._builder, value), value
            store_slots(self._builder, *self._variables[target.id], value)

    def _place(self, node: Any, array: Any = None) -> Array:
        array = array or self.visit(node.value)
        if isinstance(node, ast.Attribute):
            return array.field(self._builder, node.attr)
        index = self.visit(node.slice)
        for position in index if isinstance(index, tuple) else (index,):
            array = array.element(self._builder, position)
        return array

    def _loop_body(self, body: list[ast.stmt], following: Any, after: Any) -> None:
        self._loops.append((following, after))
        self._run(body, following)
        self._loops.pop()

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._assign(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._assign(node.target, self.visit(ast.BinOp(node.target, node.op, node.value)))

    def visit_Return(self, node: ast.Return) -> None:
        value = None if node.value is None else self.visit(node.value)
        self.result = value if self.result is None else self.result
        store_slots(self._builder, self.native.args[0], self.result, value)
        self._builder.ret_void()

    def visit_If(self, node: ast.If) -> None:
        otherwise, after = self._blocks(2)
        self._branch(self.visit(node.test), otherwise)
        self._run(node.body, after)
        self._builder.position_at_end(otherwise)
        self._run(node.orelse, after)
        self._builder.position_at_end(after)

    def visit_While(self, node: ast.While) -> None:
        test, after = self._blocks(2)
        self._builder.branch(test)
        self._builder.position_at_end(test)
        self._branch(self.visit(node.test), after)
        self._loop_body(node.body, test, after)
        self._builder.position_at_end(after)

    def visit_For(self, node: ast.For) -> None:
        """Over a range that counts up by one, or over a tuple, which is unrolled."""
        (after,) = self._blocks(1)
        match node.iter:
            case ast.Call(func=ast.Name(id="range"), args=[_] | [_, _] as limits):
                start, stop = [I64(0), *map(self.visit, limits)][-2:]
                self._count(node, start, stop, after)
            case ast.Call():
                self.generic_visit(node.iter)
            case _:
                self._unroll(node, after)
        self._builder.position_at_end(after)

    def _count(self, node: ast.For, start: Any, stop: Any, after: Any) -> None:
        builder, (test, following) = self._builder, self._blocks(2)
        before = builder.block
        builder.branch(test)
        builder.position_at_end(test)
        counter = builder.phi(I64)
        counter.add_incoming(start, before)
        self._branch(compared(builder, ast.Lt, counter, stop), after)
        self._assign(node.target, counter)
        self._loop_body(node.body, following, after)
        builder.position_at_end(following)
        counter.add_incoming(builder.add(counter, I64(1)), following)
        builder.branch(test)

    def _unroll(self, node: ast.For, after: Any) -> None:
        for value in self.visit(node.iter):
            (following,) = self._blocks(1)
            self._assign(node.target, value)
            self._loop_body(node.body, following, after)
            self._builder.position_at_end(following)
        self._builder.branch(after)

    def visit_Continue(self, node: ast.Continue) -> None:
        self._builder.branch(self._loops[-1][0])

    def visit_Break(self, node: ast.Break) -> None:
        self._builder.branch(self._loops[-1][1])

    def visit_Constant(self, node: ast.Constant) -> Any:
        return as_value(node.value)

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id in self._variables:
            return load_slots(self._builder, *self._variables[node.id])
        return self._fixed[node.id] if node.id in self._fixed else as_value(self._globals[node.id])

    def visit_Tuple(self, node: ast.Tuple) -> Any:
        return tuple(map(self.visit, node.elts))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.visit(node.value)
        if isinstance(owner, Array):
            return self._place(node, owner).read(self._builder)
        return as_value(getattr(owner, node.attr))

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        owner = self.visit(node.value)
        if isinstance(owner, Array):
            return self._place(node, owner).read(self._builder)
        index = self.visit(node.slice)
        if isinstance(index, ir.Constant):
            return owner[index.constant]
        value = owner[0]
        for n, other in enumerate(owner[1:], 1):
            is_it = compared(self._builder, ast.Eq, index, I64(n))
            value = chosen(self._builder, is_it, other, value)
        return value

    def visit_Call(self, node: ast.Call) -> Any:
        args = [self.visit(argument) for argument in node.args]
        return call(self._builder, self.visit(node.func), args, self._translated)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return combined(self._builder, type(node.op), self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        builder, operand = self._builder, self.visit(node.operand)
        match node.op:
            case ast.Not():
                return builder.not_(truth(builder, operand))
            case ast.Invert() if operand.type != I1:
                return builder.xor(operand, filled(operand.type, -1))
            case ast.USub():
                return builder.neg(operand) if operand.type == I64 else builder.fneg(operand)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        numbers = [self.visit(side) for side in (node.left, *node.comparators)]
        pairs = zip(node.ops, numbers, numbers[1:], strict=False)
        tests = [compared(self._builder, type(op), a, b) for op, a, b in pairs]
        return reduce(self._builder.and_, tests)

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        builder, is_and = self._builder, isinstance(node.op, ast.And)
        room, (after,) = room_for(builder, I1(0)), self._blocks(1)
        for operand in node.values:
            holds = truth(builder, self.visit(operand))
            store_slots(builder, room, holds, holds)
            self._branch(holds if is_and else builder.not_(holds), after)
        builder.branch(after)
        builder.position_at_end(after)
        return load_slots(builder, room, I1(0))

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        builder, (otherwise, after) = self._builder, self._blocks(2)
        self._branch(self.visit(node.test), otherwise)
        like = self.visit(node.body)
        room = room_for(builder, like)
        store_slots(builder, room, like, like)
        builder.branch(after)
        builder.position_at_end(otherwise)
        store_slots(builder, room, like, self.visit(node.orelse))
        builder.branch(after)
        builder.position_at_end(after)
        return load_slots(builder, room, like)
