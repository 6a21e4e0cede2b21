"""The native back end: a program as one loop over vectors of rows."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import ir

from motes.backend import jit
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
    gather,
    intrinsic,
    like,
    load,
    masked,
    prefetch,
    scatter,
    splat,
    vector_of,
)
from motes.backend.steps import StepWriter
from motes.formula.operations import BOOL
from motes.formula.program import Program, Step

_LIST_LENGTH = 256
_LONG_SPARSE_WORK = 60
_ROWS_AHEAD = 192
"""The processor's own prefetcher stops at each page, and loses track of many columns."""


@cache
def _writers() -> str:
    """The source that writes the IR. Code that was kept on disk is stale once that changes."""
    names = ("native.py", "steps.py", "llvm.py", "arguments.py")
    return "".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


def native_function(program: Program, arguments: Arguments, is_tally_rare: bool) -> Any:
    """`function(arguments.address, start, stop)` runs those rows and returns the tally."""
    loop = _DeferringLoop if is_tally_rare and _is_worth_deferring(program) else _Loop
    loop = loop if program.listing is None else _ListingLoop
    key = f"{program.structure} {loop.__name__} {jit.LANES} {jit.CAN_ROUND}"

    def build() -> Any:
        library = jit.library_for(
            key + _writers(), lambda: str(loop(program, arguments, jit.LANES).module)
        )
        return library.function("run", ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 2)

    return jit.cached(key, build)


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


class _ListingLoop(_Loop):
    """Lists are written side by side, so that a few scattered rows cost few cache lines."""

    def _set_up(self) -> None:
        self.count = self.builder.alloca(I64)

    def _body(self, writer: StepWriter) -> Any:
        b, program = self.builder, self.program
        assert program.tally is not None and program.listing is not None
        late = self._load_early()
        self._store({name: writer.vector(number) for name, number in program.stores.items()})
        tallied = b.and_(writer.vector(program.tally), self._in_range())
        b.store(I64(0), self.count)
        with b.if_then(b.icmp_unsigned("!=", self._bits(tallied), I64(0))):
            self.loaded |= self._load(late)
            bits = self._bits(b.and_(tallied, writer.vector(program.listing)))
            with b.if_then(b.icmp_unsigned("!=", bits, I64(0))):
                b.store(intrinsic(b, "ctpop", I64, bits), self.count)
                self._append({name: writer.vector(n) for name, n in program.sparse.items()}, bits)
        return b.load(self.count)

    def _append(self, values: dict[str, Any], bits: Any) -> None:
        b = self.builder
        before, each, done = b.block, b.append_basic_block(), b.append_basic_block()
        b.branch(each)
        b.position_at_end(each)
        left, place = b.phi(I64), b.phi(I64)
        lane = intrinsic(b, "cttz", I64, left, I1(1))
        for name, value in values.items():
            number = b.extract_element(self._as_stored(value), lane)
            b.store(number, b.gep(self.addresses[name], [place], source_etype=number.type))
        rest, following = b.and_(left, b.sub(left, I64(1))), b.add(place, I64(1))
        for phi, first, then in ((left, bits, rest), (place, self.first_free, following)):
            phi.add_incoming(first, before)
            phi.add_incoming(then, each)
        b.cbranch(b.icmp_unsigned("!=", rest, I64(0)), each, done)
        b.position_at_end(done)


def _is_worth_deferring(program: Program) -> bool:
    sparse_work = sum(step.varying for step in program.steps[program.dense_steps :])
    has_flags = BOOL in (program.inputs("column") | program.outputs()).values()
    return sparse_work > max(_LONG_SPARSE_WORK, program.work) and not has_flags


class _DeferringLoop(_Loop):
    """For long sparse work, such as a bounce, which would run for a whole vector to serve one row.

    Tallied rows are left as they were and listed. Now and then, the whole program runs on the
    listed rows, gathered into full vectors.
    """

    def _set_up(self) -> None:
        self.listed = self.builder.alloca(I32, _LIST_LENGTH + 2 * self.lanes)
        self.length, self.cursor = self.builder.alloca(I64), self.builder.alloca(I64)
        self.builder.store(I64(0), self.length)

    def _body(self, writer: StepWriter) -> Any:
        b, later = self.builder, writer.copy()
        self._load_early()
        assert self.program.tally is not None
        tallied = writer.vector(self.program.tally)
        results = {name: writer.vector(number) for name, number in self.program.stores.items()}
        for name in [name for name in results if name in self.loaded]:
            results[name] = b.select(tallied, self.loaded[name], results[name])
        self._store(results)
        bits = self._bits(b.and_(tallied, self._in_range()))
        self._list(bits)
        is_last = b.icmp_signed("<=", self.left, I64(self.lanes))
        is_due = b.icmp_signed(
            ">", b.load(self.length), b.select(is_last, I64(0), I64(_LIST_LENGTH))
        )
        with b.if_then(is_due, likely=False):
            self._run_listed(later)
        return intrinsic(b, "ctpop", I64, bits)

    def _list(self, bits: Any) -> None:
        b, length = self.builder, self.builder.load(self.length)
        b.store(b.add(length, intrinsic(b, "ctpop", I64, bits)), self.length)
        before, each, done = b.block, b.append_basic_block(), b.append_basic_block()
        b.branch(each)
        b.position_at_end(each)
        left, place = b.phi(I64), b.phi(I64)
        # With no bit set, this writes one entry past the list's end, which saves a branch.
        row = b.add(self.row, intrinsic(b, "cttz", I64, left, I1(0)))
        b.store(b.trunc(row, I32), self._entry(place))
        rest = b.and_(left, b.sub(left, I64(1)))
        for phi, first, then in ((left, bits, rest), (place, length, b.add(place, I64(1)))):
            phi.add_incoming(first, before)
            phi.add_incoming(then, each)
        b.cbranch(b.icmp_unsigned("!=", rest, I64(0)), each, done)
        b.position_at_end(done)

    def _run_listed(self, writer: StepWriter) -> None:
        b, kind = self.builder, vector_of(I32, self.lanes)
        length = b.load(self.length)
        # The last vector is filled up with its last row, which is then written alike several times.
        last = b.load(self._entry(b.sub(length, I64(1))))
        b.store(splat(b, last, self.lanes), self._entry(length, kind), align=4)
        b.store(I64(0), self.cursor)
        each, done = b.append_basic_block(), b.append_basic_block()
        b.branch(each)
        b.position_at_end(each)
        cursor = b.load(self.cursor)
        rows = b.load(self._entry(cursor, kind), align=4)
        writer.leaf = lambda step: self._gathered(step, rows)
        numbers = self.program.stores | self.program.sparse
        for name, value in {name: writer.vector(n) for name, n in numbers.items()}.items():
            scatter(b, value, self.addresses[name], rows)
        b.store(following := b.add(cursor, I64(self.lanes)), self.cursor)
        b.cbranch(b.icmp_signed("<", following, length), each, done)
        b.position_at_end(done)
        b.store(I64(0), self.length)

    def _gathered(self, step: Step, rows: Any) -> Any:
        if step.op == "column":
            return gather(self.builder, TYPES[step.dtype], self.addresses[step.value], rows)
        return rows if step.op == "lane" else self._leaf(step)

    def _entry(self, place: Any, kind: Any = I32) -> Any:
        address = self.builder.gep(self.listed, [place])
        return address if kind is I32 else self.builder.bitcast(address, kind.as_pointer())
