"""A program as one LLVM function, which loops over vectors of rows."""

from typing import Any

from llvmlite import ir

from motes.backend.arguments import SLOT_BYTES, Arguments
from motes.backend.llvm import (
    F64,
    I1,
    I8,
    I32,
    I64,
    POINTER,
    TYPES,
    filled,
    intrinsic,
    like,
    load,
    masked,
    prefetch,
    splat,
    vector_of,
)
from motes.backend.steps import StepWriter
from motes.formula.operations import BOOL
from motes.formula.program import Program, Step

_ROWS_AHEAD = 192
"""The processor's own prefetcher stops at each page, and loses track of many columns."""


class Loop:
    """The last, partial vector runs the same code as the others, with masked loads and stores."""

    def __init__(self, program: Program, arguments: Arguments, lanes: int) -> None:
        self.program, self.arguments, self.lanes = program, arguments, lanes
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(I64, [POINTER, I64, I64]), "run")
        function.attributes.add("nounwind")
        self.block, start, stop = function.args
        self.builder = b = ir.IRBuilder(entry := function.append_basic_block())
        columns = program.inputs("column") | program.outputs()
        self.addresses = {name: self._argument("column", name) for name in columns}
        writer = StepWriter(b, program.steps, lanes, self._leaf)
        writer.hoist()
        self._set_up()
        loop, end = function.append_basic_block(), function.append_basic_block()
        b.branch(loop)
        b.position_at_end(loop)
        self.row, total = b.phi(I64), b.phi(I64)
        following = b.add(self.row, I64(lanes))
        self.is_full, self.left = b.icmp_signed("<=", following, stop), b.sub(stop, self.row)
        self.first_free = b.add(start, total)
        tally = b.add(total, self._body(writer))
        for phi, first, then in ((self.row, start, following), (total, I64(0), tally)):
            phi.add_incoming(first, entry)
            phi.add_incoming(then, b.block)
        b.cbranch(b.icmp_signed("<", following, stop), loop, end)
        b.position_at_end(end)
        b.ret(tally)

    def _set_up(self) -> None:
        """Writes what comes once, before the loop."""

    def _body(self, writer: StepWriter) -> Any:
        """Writes the work on one vector of rows, and returns its tally."""
        b, program = self.builder, self.program
        late = self._load_early()
        results = {name: writer.vector(number) for name, number in program.stores.items()}
        if program.tally is None:
            self._store(results)
            return I64(0)
        tallied = writer.vector(program.tally)
        self._store(results)
        tallied = b.and_(tallied, self._in_range())
        bits = self._bits(tallied)
        if program.sparse:
            with b.if_then(b.icmp_unsigned("!=", bits, I64(0))):
                self.loaded |= self._load(late)
                values = {name: writer.vector(number) for name, number in program.sparse.items()}
                self._store_lanes(values, tallied)
        return intrinsic(b, "ctpop", I64, bits)

    def _load_early(self) -> dict[str, str]:
        """Returns the columns that can wait: only sparse stores read or overwrite them."""
        program, columns = self.program, self.program.inputs("column")
        early = {step.value for step in program.steps[: program.dense_steps] if step.op == "column"}
        early |= program.stores.keys()
        self.loaded = self._load({name: columns[name] for name in columns if name in early})
        ahead = self.builder.add(self.row, I64(_ROWS_AHEAD))
        for name in self.loaded:
            if columns[name] != BOOL:
                address = self.builder.gep(self.addresses[name], [ahead], source_etype=I32)
                prefetch(self.builder, address)
        return {name: columns[name] for name in columns if name not in early}

    def _leaf(self, step: Step) -> Any:
        b = self.builder
        match step.op:
            case "column":
                return self.loaded[step.value]
            case "lane":
                return b.add(splat(b, b.trunc(self.row, I32), self.lanes), self._offsets())
            case "literal":
                return load(b, TYPES[step.dtype], self.block, SLOT_BYTES * step.value)
            case "uniform":
                return load(b, F64, self._argument("uniform", step.value))
        last = self._argument("last", step.value, I64)
        return self._argument("lookup", step.value), b.trunc(last, I32)

    def _argument(self, role: str, name: str, kind: Any = POINTER) -> Any:
        return load(self.builder, kind, self.block, SLOT_BYTES * self.arguments.slot(role, name))

    def _offsets(self) -> Any:
        return vector_of(I32, self.lanes)(list(range(self.lanes)))

    def _bits(self, holds: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(holds, ir.IntType(self.lanes)), I64)

    def _in_range(self) -> Any:
        left = splat(self.builder, self.builder.trunc(self.left, I32), self.lanes)
        return self.builder.icmp_signed("<", self._offsets(), left)

    def _place(self, name: str, kind: Any) -> Any:
        return self.builder.gep(self.addresses[name], [self.row], source_etype=kind.element)

    def _load(self, columns: dict[str, str]) -> dict[str, Any]:
        b = self.builder
        kinds = {
            name: vector_of(I8 if dtype == BOOL else TYPES[dtype], self.lanes)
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
