"""Writes a kernel function, and all that it calls, as LLVM functions.

A resumable function becomes a state machine. Its one parameter is the address of its *frame*: the
point to go on from, a whole number as its result, its arguments, and then its variables. The frame
of a function that it calls comes next. It returns 0 when it is done, or the address of a request.
"""

import ast
import inspect
from collections.abc import Callable, Hashable, Sequence
from types import FunctionType
from typing import cast
from weakref import WeakKeyDictionary

from motes.backend.blocks import SLOT_BYTES
from motes.backend.functions import memory
from motes.backend.functions.arithmetic import combined, converted, is_known, truth
from motes.backend.functions.expressions import ExpressionWriter
from motes.backend.functions.library import EMITTERS, FOLDED, UNROLLED
from motes.backend.functions.memory import FunctionBuilder, Variable, slot_bytes
from motes.backend.functions.syntax import source_of
from motes.backend.functions.values import (
    Array,
    StructList,
    StructRef,
    at_run_time,
    constant,
    leaves,
    matched,
    signature,
    with_leaves,
)
from motes.backend.ir import I64, POINTER, VOID, BasicBlock, Builder, Module, Type, Value

RESULT_SLOT, FIRST_ARGUMENT_SLOT = 1, 2

_written: WeakKeyDictionary[Module, dict[Hashable, "Callee"]] = WeakKeyDictionary()


class KernelError(TypeError):
    """The error for Python that a kernel function cannot have. It names the line."""


class Callee:
    """A function that has been written for one set of argument types."""

    def __init__(self, writer: "_FunctionWriter") -> None:
        b = writer.builder
        self.name, self._returns, self.result = f"@{b.name}", b.result, writer.result
        self.result_offset = writer.result_offset
        self.stack_bytes = None if b.frame_bytes is None else b.frame_bytes + writer.deepest_call
        """What the frames of a resumable function and those that it calls take. Else None."""
        self.suspends = bool(writer.resume_points)

    def call(self, b: Builder, args: Sequence[object]) -> object:
        if self.stack_bytes is not None:
            raise TypeError("a resumable function is called with `yield from`")
        returned = b.call(self.name, self._returns, leaves(tuple(args)))
        if isinstance(self.result, Value):
            return returned
        places = iter(range(self._returns.bits))
        return with_leaves(
            self.result, lambda leaf: b.write(leaf.type, f"extractvalue {returned}, {next(places)}")
        )


def callee_for(
    module: Module, function: FunctionType, args: Sequence[object], is_plain: bool = False
) -> Callee:
    """Translates a function, unless the module has it for such arguments already.

    `is_plain` says that no `yield` of it is reached on this target, so that it needs no frame.
    """
    written, key = _written.setdefault(module, {}), (function, signature(tuple(args)), is_plain)
    if key not in written:
        written[key] = Callee(_FunctionWriter(module, function, args, is_plain))
    return written[key]


def arguments_for(
    function: FunctionType, args: Sequence[object], named: dict[str, object] | None = None
) -> list[object]:
    """A value for each parameter. Constants stay constants only where it is annotated `Const`."""
    parameters = source_of(function).tree.args.args
    if named or len(args) != len(parameters):
        bound = inspect.signature(function).bind(*args, **named or {})
        bound.apply_defaults()
        args = bound.args
    return [
        arg if getattr(parameter.annotation, "id", "") == "Const" else at_run_time(arg)
        for parameter, arg in zip(parameters, args, strict=True)
    ]


class _FunctionWriter(ExpressionWriter):
    """Compiles the statements of a function, for one set of argument types."""

    def __init__(
        self, module: Module, function: FunctionType, args: Sequence[object], is_plain: bool
    ) -> None:
        source = self._source = source_of(function)
        is_resumable = source.is_resumable and not is_plain
        kinds = [POINTER] if is_resumable else [leaf.type for leaf in leaves(tuple(args))]
        name = f"{function.__name__}.{len(module.functions)}"
        super().__init__(FunctionBuilder(module, name, kinds, VOID), function)
        self.result: object = None
        self.result_offset = self.deepest_call = 0
        self._loops: list[tuple[BasicBlock, BasicBlock]] = []
        self.resume_points: list[BasicBlock] = []
        self._next_frame = Value(POINTER, "%next_frame")
        b, start = self.builder, self.builder.block
        b.attributes += vars(function).get("attributes", "")
        if is_resumable:
            b.result, b.frame_bytes = I64, SLOT_BYTES * FIRST_ARGUMENT_SLOT
        passed = iter(b.parameters)
        for parameter, arg in zip(source.tree.args.args, args, strict=True):
            if not is_resumable:
                self._set(parameter.arg, with_leaves(arg, lambda _: next(passed)))
            elif any(leaves(arg)):
                self.variables[parameter.arg] = Variable.reserved(b, arg)
            else:
                self._set(parameter.arg, arg)
        self._run(source.tree.body)
        if self.result is None:
            self._return(None)
        b.close("unreachable")
        if is_resumable:
            self._dispatch(start)

    def _run(self, statements: list[ast.stmt], then: BasicBlock | None = None) -> None:
        b = self.builder
        for statement in statements:
            if b.block.is_closed:
                break
            site = b.site = f"{self._source.file}:{statement.lineno}"
            try:
                self.visit(statement)
            except KernelError:
                raise
            except (TypeError, AttributeError, LookupError, ValueError) as error:
                line = ast.unparse(statement).partition("\n")[0]
                raise KernelError(f"{site}: cannot compile `{line}`: {error}") from error
        if then is not None:
            b.branch(then)

    def call(self, function: object, args: list[object], named: dict[str, object]) -> object:
        if function in FOLDED and all(map(is_known, args)) and callable(function):
            return function(*args, **named)
        if unroll := UNROLLED.get(function):
            given = [x if is_known(x) else self.items(x) for x in args]
            return tuple(unroll(*given, **named))
        if function in EMITTERS:
            return EMITTERS[function](self.builder, *args, **named)
        if isinstance(function, type) and issubclass(function, tuple):
            return cast(Callable[..., object], function)(*args, **named)
        if not isinstance(function, FunctionType):
            raise TypeError(f"{function} cannot be called")
        args = arguments_for(function, args, named)
        callee = callee_for(self.builder.module, function, args)
        if callee.stack_bytes is not None and not callee.suspends:
            callee = callee_for(self.builder.module, function, args, is_plain=True)
        if callee.stack_bytes is None:
            return callee.call(self.builder, args)
        return ResumableCall(callee.name, tuple(args), callee)

    # Variables

    def _set(self, name: str, value: object) -> None:
        is_constant = name in self._source.assigned_once and not any(leaves(value))
        if is_constant or name in self._source.registers:
            self.registers[name] = value
        elif name != "_":
            if name not in self.variables:
                self.variables[name] = Variable.reserved(self.builder, at_run_time(value))
            self.variables[name].set(value)

    def _assign(self, target: ast.expr, value: object) -> None:
        b = self.builder
        match target:
            case ast.Name(id=name):
                self._set(name, value)
            case ast.Tuple(elts=targets):
                for part, item in zip(targets, self.items(value), strict=True):
                    self._assign(part, item)
            case ast.Attribute(attr=name):
                owner = self.visit(target.value)
                if isinstance(owner, StructRef):
                    memory.write_field(b, owner, name, value)
                else:
                    memory.write(b, memory.record_field(b, owner, name), value)
            case ast.Subscript():
                memory.write(b, self.place(self.visit(target.value), target.slice), value)
            case _:
                self.generic_visit(target)

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(self.visit(node.value), ResumableCall):
            raise TypeError("a resumable function is called with `yield from`")

    def visit_Assert(self, node: ast.Assert) -> None:
        """Assertions are for the type checker, and are left out as with `python -O`."""

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self._assign(node.target, self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        change = self.visit(node.value)
        total = combined(self.builder, type(node.op), self.visit(node.target), change)
        self._assign(node.target, total)

    # Branches and loops

    def visit_Return(self, node: ast.Return) -> None:
        self._return(None if node.value is None else self.visit(node.value))

    def _return(self, value: object) -> None:
        b = self.builder
        if self.result is None and value is not None:
            self._declare_result(at_run_time(value))
        if b.frame_bytes is not None:
            Variable.in_slots(b, self.result, b.parameters[0], self.result_offset).set(value)
            return b.ret(I64(0))
        parts = [converted(b, part, leaf.type) for leaf, part in matched(self.result, value)]
        if isinstance(self.result, Value) or not parts:
            return b.ret(*parts)
        whole = Value(b.result, "poison")
        for place, part in enumerate(parts):
            whole = b.write(b.result, f"insertvalue {whole}, {part}, {place}")
        return b.ret(whole)

    def _declare_result(self, like: object) -> None:
        b, kinds = self.builder, [leaf.type for leaf in leaves(like)]
        self.result = like
        if b.frame_bytes is None and kinds:
            several = Type("{" + ", ".join(kind.text for kind in kinds) + "}", bits=len(kinds))
            b.result = like.type if isinstance(like, Value) else several
        elif kinds == [I64]:
            self.result_offset = SLOT_BYTES * RESULT_SLOT
        elif b.frame_bytes is not None:
            self.result_offset = b.frame_bytes
            b.frame_bytes += sum(map(slot_bytes, kinds))

    def visit_If(self, node: ast.If) -> None:
        b, holds = self.builder, truth(self.builder, self.visit(node.test))
        if not isinstance(holds, Value):
            return self._run(node.body if holds else node.orelse)
        after = b.new_block()
        otherwise = b.new_block() if node.orelse else after
        self.go_on_if(holds, otherwise)
        self._run(node.body, after)
        if node.orelse:
            b.block = otherwise
            self._run(node.orelse, after)
        b.block = after
        return None

    def visit_While(self, node: ast.While) -> None:
        b = self.builder
        test, after = b.new_block(), b.new_block()
        b.branch(test)
        b.block = test
        self.go_on_if(self.visit(node.test), after)
        self._loop_body(node, test, after)
        b.block = after

    def visit_For(self, node: ast.For) -> None:
        """Over a range, an array or a sequence of structs; or over a tuple, which is unrolled."""
        b = self.builder
        match node.iter:
            case ast.Call(func=ast.Name(id="range"), args=args):
                limits = [self.visit(arg) for arg in args]
                return self._count(node, lambda index: index, *[0] * (len(args) == 1), *limits)
        items = self.visit(node.iter)
        if isinstance(items, Array | StructList):
            kept = Variable.reserved(b, items)
            kept.set(items)
            length = self.call(len, [items], {})
            return self._count(node, lambda index: self._item(kept.get(), index), 0, length)
        after = b.new_block()
        for item in self.items(items):
            following = b.new_block()
            self._assign(node.target, item)
            self._loop_body(node, following, after)
            b.block = following
        b.branch(after)
        b.block = after
        return None

    def _item(self, items: object, index: object) -> object:
        if isinstance(items, StructList):
            return memory.listed_struct(self.builder, items, index)
        assert isinstance(items, Array)
        return memory.read(self.builder, memory.element(self.builder, items, index))

    def _count(
        self,
        node: ast.For,
        item_at: Callable[[object], object],
        start: object,
        stop: object,
        step: object = 1,
    ) -> None:
        if not isinstance(step, int):
            raise TypeError("a range's step must be a constant")
        b = self.builder
        test, following, after = b.new_block(), b.new_block(), b.new_block()
        counter, end = Variable.reserved(b, I64(0)), Variable.reserved(b, I64(0))
        counter.set(start)
        end.set(stop)
        b.branch(test)
        b.block = test
        index = counter.get()
        self.go_on_if(combined(b, ast.Lt if step > 0 else ast.Gt, index, end.get()), after)
        self._assign(node.target, item_at(index))
        self._loop_body(node, following, after)
        b.block = following
        counter.set(b.binary("add nsw", constant(counter.get()), I64(step)))
        # Unrolling a loop of unknown length takes long to compile, and gains little.
        hint = b.module.metadata('!{!"llvm.loop.unroll.runtime.disable"}')
        b.branch(test, ", !llvm.loop " + b.module.metadata(f"distinct !{{!self, {hint}}}"))
        b.block = after

    def _loop_body(
        self, node: ast.For | ast.While, following: BasicBlock, after: BasicBlock
    ) -> None:
        if node.orelse:
            raise TypeError("a loop cannot have an else")
        self._loops.append((following, after))
        self._run(node.body, following)
        self._loops.pop()

    def visit_Continue(self, node: ast.Continue) -> None:
        self.builder.branch(self._loops[-1][0])

    def visit_Break(self, node: ast.Break) -> None:
        self.builder.branch(self._loops[-1][1])

    # Suspending and resuming

    def visit_Yield(self, node: ast.Yield) -> Value:
        """Hands the host a request: its kind, and then its fields. The reply replaces the kind."""
        b, request = self.builder, at_run_time(node.value and self.visit(node.value))
        fields = I64(getattr(request, "KIND")), request  # noqa: B009
        address = b.reserve(I64, sum(1 for _ in leaves(fields)))
        slots = tuple(
            b.cast("ptrtoint", x, I64) if x.type is POINTER else x for x in leaves(fields)
        )
        Variable.in_slots(b, slots, address).set(slots)
        resumed = b.new_block()
        self._suspend(b.cast("ptrtoint", address, I64), resumed)
        b.block = resumed
        return b.load(I64, address)

    def visit_YieldFrom(self, node: ast.YieldFrom) -> object:
        b, call, frame = self.builder, self.visit(node.value), self._next_frame
        if not isinstance(call, ResumableCall):
            return call
        function, callee = call.function, call.callee
        Variable.in_slots(b, (I64(0), I64(0), call.args), frame).set((0, 0, call.args))
        if isinstance(function, Value):
            (kept := Variable.reserved(b, function)).set(function)
        again, done = b.new_block(), b.new_block()
        b.branch(again)
        b.block = again
        if isinstance(function, Value):
            request = b.call(constant(kept.get()).name, I64, [frame, I64(0), I64(0)])
        else:
            request = b.call(function, I64, [frame])
        self.go_on_if(request, done)
        self._suspend(request, again)
        b.block = done
        if callee is None:
            return b.load(I64, b.offset(frame, RESULT_SLOT, I64))
        self.deepest_call = max(self.deepest_call, callee.stack_bytes or 0)
        return Variable.in_slots(b, callee.result, frame, callee.result_offset).get()

    def _suspend(self, request: Value, resumed: BasicBlock) -> None:
        self.resume_points.append(resumed)
        self.builder.store(I64(len(self.resume_points)), self.builder.parameters[0])
        self.builder.ret(request)

    def _dispatch(self, start: BasicBlock) -> None:
        """Ends the entry block with the jump to where the function last stopped."""
        b, frame = self.builder, self.builder.parameters[0]
        cases = [f"i64 {n}, label %{at.label}" for n, at in enumerate(self.resume_points, 1)]
        with b.at(b.entry):
            b.write(
                VOID, f"{self._next_frame.name} = getelementptr i8, {frame}, i64 {b.frame_bytes}"
            )
            b.close(f"switch {b.load(I64, frame)}, label %{start.label} [{' '.join(cases)}]")


class ResumableCall:
    """A call that has not begun, as a generator object is. `yield from` runs it."""

    def __init__(
        self, function: str | Value, args: tuple[object, ...], callee: Callee | None
    ) -> None:
        """`function` is its name, or else the address of an entry point, which has no `callee`."""
        self.function, self.args, self.callee = function, args, callee
