"""The native back end: a program as one loop over vectors of rows."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import ir

from motes.backend import jit
from motes.backend.arguments import Arguments
from motes.backend.llvm import (
    F64,
    I1,
    I8,
    I32,
    I64,
    POINTER,
    TYPES,
    Emitter,
    filled,
    intrinsic,
    like,
    masked,
    splat,
)
from motes.formula.operations import BOOL
from motes.formula.program import Program, Step


@cache
def _writers() -> str:
    """The source that writes the IR. Code that was kept on disk is stale once that changes."""
    names = ("native.py", "llvm.py", "arguments.py")
    return "".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


def native_function(program: Program, arguments: Arguments) -> Any:
    """`function(arguments.address, start, stop)` runs those rows and returns the tally."""

    key = f"{program.structure} {jit.LANES} {jit.CAN_ROUND}"

    def build() -> Any:
        library = jit.library_for(
            key + _writers(), lambda: str(_Loop(program, arguments, jit.LANES).module)
        )
        return library.function("run", ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 2)

    return jit.cached(key, build)


def read_argument(builder: Any, block: Any, arguments: Arguments, step: Step) -> Any:
    """What `Emitter` wants for a literal, uniform or lookup, or the address of a column."""

    def read(role: str, kind: Any) -> Any:
        place = builder.gep(block, [I64(arguments.slot(role, step.value))], source_etype=I64)
        return builder.load(place, typ=kind)

    if step.op == "literal":
        return read("literal", F64)
    address = read(step.op, POINTER)
    if step.op == "lookup":
        return address, builder.trunc(read("last", I64), I32)
    return builder.load(address, typ=F64) if step.op == "uniform" else address


class _Loop:
    """The last, partial vector runs the same code as the others, with masked loads and stores."""

    def __init__(self, program: Program, arguments: Arguments, lanes: int) -> None:
        self.program, self.arguments, self.lanes = program, arguments, lanes
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(I64, [POINTER, I64, I64]), "run")
        function.attributes.add("nounwind")
        self.block, start, stop = function.args
        self.builder = b = ir.IRBuilder(entry := function.append_basic_block())
        columns = program.inputs("column") | program.outputs()
        self.addresses = {name: self._leaf(Step("address", "", (), name, True)) for name in columns}
        emitter = Emitter(b, program, lanes, self._leaf)
        emitter.hoist()
        loop, end = function.append_basic_block(), function.append_basic_block()
        b.branch(loop)
        b.position_at_end(loop)
        self.row, total = b.phi(I64), b.phi(I64)
        following = b.add(self.row, I64(lanes))
        self.is_full, self.left = b.icmp_signed("<=", following, stop), b.sub(stop, self.row)
        tally = b.add(total, self._body(emitter))
        for phi, first, then in ((self.row, start, following), (total, I64(0), tally)):
            phi.add_incoming(first, entry)
            phi.add_incoming(then, b.block)
        b.cbranch(b.icmp_signed("<", following, stop), loop, end)
        b.position_at_end(end)
        b.ret(tally)

    def _body(self, emitter: Emitter) -> Any:
        b, program = self.builder, self.program
        dense = program.steps[: program.dense_steps]
        columns = {step.value: step.dtype for step in program.steps if step.op == "column"}
        # What only the sparse stores read is loaded when they run, unless it is overwritten first.
        early = {s.value for s in dense if s.op == "column"} | (columns.keys() & program.stores)
        self.loaded = self._load({n: dtype for n, dtype in columns.items() if n in early})
        results = {name: emitter.vector(number) for name, number in program.stores.items()}
        if program.tally is None:
            self._store(results)
            return I64(0)
        tallied = emitter.vector(program.tally)
        self._store(results)
        tallied = b.and_(tallied, self._in_range())
        bits = b.zext(b.bitcast(tallied, ir.IntType(self.lanes)), I64)
        if program.sparse:
            with b.if_then(b.icmp_unsigned("!=", bits, I64(0))):
                self.loaded |= self._load({n: t for n, t in columns.items() if n not in early})
                values = {name: emitter.vector(number) for name, number in program.sparse.items()}
                self._store_lanes(values, tallied)
        return intrinsic(b, "ctpop", I64, bits)

    def _leaf(self, step: Step) -> Any:
        if step.op == "column":
            return self.loaded[step.value]
        if step.op == "lane":
            first = splat(self.builder, self.builder.trunc(self.row, I32), self.lanes)
            return self.builder.add(first, self._offsets())
        step = step._replace(op="column") if step.op == "address" else step
        return read_argument(self.builder, self.block, self.arguments, step)

    def _offsets(self) -> Any:
        return ir.VectorType(I32, self.lanes)(list(range(self.lanes)))

    def _in_range(self) -> Any:
        left = splat(self.builder, self.builder.trunc(self.left, I32), self.lanes)
        return self.builder.icmp_signed("<", self._offsets(), left)

    def _place(self, name: str, kind: Any) -> Any:
        return self.builder.gep(self.addresses[name], [self.row], source_etype=kind.element)

    def _load(self, columns: dict[str, str]) -> dict[str, Any]:
        b = self.builder
        kinds = {
            name: ir.VectorType(I8 if dtype == BOOL else TYPES[dtype], self.lanes)
            for name, dtype in columns.items()
        }
        with b.if_else(self.is_full, likely=True) as (full, partial):
            with full:
                whole = {n: b.load(self._place(n, k), typ=k, align=1) for n, k in kinds.items()}
                whole_block = b.block
            with partial:
                mask = self._in_range()
                part = {n: masked(b, "load", k, self._place(n, k), mask) for n, k in kinds.items()}
                part_block = b.block
        loaded = {name: b.phi(kind) for name, kind in kinds.items()}
        for name, phi in loaded.items():
            phi.add_incoming(whole[name], whole_block)
            phi.add_incoming(part[name], part_block)
        return {
            name: b.icmp_unsigned("!=", x, filled(x.type, 0)) if columns[name] == BOOL else x
            for name, x in loaded.items()
        }

    def _as_stored(self, value: Any) -> Any:
        return self.builder.zext(value, like(value, I8)) if value.type.element == I1 else value

    def _store(self, results: dict[str, Any]) -> None:
        with self.builder.if_else(self.is_full, likely=True) as (full, partial):
            with full:
                for name, result in results.items():
                    value = self._as_stored(result)
                    self.builder.store(value, self._place(name, value.type), align=1)
            with partial:
                self._store_lanes(results, self._in_range())

    def _store_lanes(self, results: dict[str, Any], mask: Any) -> None:
        for name, result in results.items():
            value = self._as_stored(result)
            masked(self.builder, "store", value.type, self._place(name, value.type), mask, value)
