"""Loops for programs with work that only a few scattered rows need."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from motes.backend.llvm import (
    I1,
    I32,
    I64,
    TYPES,
    gather,
    intrinsic,
    scatter,
    splat,
    vector_of,
)
from motes.backend.loop import Loop
from motes.backend.steps import StepWriter
from motes.formula.operations import BOOL
from motes.formula.program import Program, Step

_LIST_LENGTH = 256
_LONG_SPARSE_WORK = 60


@contextmanager
def _each_bit(b: Any, bits: Any, first_place: Any) -> Iterator[tuple[Any, Any]]:
    """Repeats its body for each lane whose bit is set, and at least once, counting places."""
    before, each, done = b.block, b.append_basic_block(), b.append_basic_block()
    b.branch(each)
    b.position_at_end(each)
    left, place = b.phi(I64), b.phi(I64)
    yield intrinsic(b, "cttz", I64, left, I1(0)), place
    rest = b.and_(left, b.sub(left, I64(1)))
    for phi, first, then in ((left, bits, rest), (place, first_place, b.add(place, I64(1)))):
        phi.add_incoming(first, before)
        phi.add_incoming(then, each)
    b.cbranch(b.icmp_unsigned("!=", rest, I64(0)), each, done)
    b.position_at_end(done)


class ListingLoop(Loop):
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
        with _each_bit(b, bits, self.first_free) as (lane, place):
            for name, value in values.items():
                number = b.extract_element(self._as_stored(value), lane)
                b.store(number, b.gep(self.addresses[name], [place], source_etype=number.type))


def is_worth_deferring(program: Program) -> bool:
    sparse_work = sum(step.varying for step in program.steps[program.dense_steps :])
    has_flags = BOOL in (program.inputs("column") | program.outputs()).values()
    return sparse_work > max(_LONG_SPARSE_WORK, program.work) and not has_flags


class DeferringLoop(Loop):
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
        tolerated = b.select(is_last, I64(0), I64(_LIST_LENGTH))
        with b.if_then(b.icmp_signed(">", b.load(self.length), tolerated), likely=False):
            self._run_listed(later)
        return intrinsic(b, "ctpop", I64, bits)

    def _list(self, bits: Any) -> None:
        b, length = self.builder, self.builder.load(self.length)
        b.store(b.add(length, intrinsic(b, "ctpop", I64, bits)), self.length)
        # With no bit set, this writes one entry past the list's end, which saves a branch.
        with _each_bit(b, bits, length) as (lane, place):
            b.store(b.trunc(b.add(self.row, lane), I32), self._entry(place))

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
