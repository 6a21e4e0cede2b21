"""Loops for programs with work that only a few scattered rows need."""

from collections.abc import Iterator
from contextlib import contextmanager

from motes.backend.graphs.instructions import TYPES, GraphWriter
from motes.backend.graphs.loop import VectorLoop
from motes.backend.ir import I1, I32, I64, Builder, Value
from motes.formula.operations import BOOL
from motes.formula.program import Instruction, Program

_QUEUE_LENGTH = 256
_LONG_SPARSE_WORK = 60


@contextmanager
def _each_bit(b: Builder, bits: Value, first_place: Value) -> Iterator[tuple[Value, Value]]:
    """Repeats its body for each lane whose bit is set, and at least once, counting places."""
    before, each, done = b.block, b.new_block(), b.new_block()
    b.branch(each)
    b.block = each
    left, place = b.phi(I64), b.phi(I64)
    yield b.intrinsic("cttz", I64, left, I1(0)), place
    rest = b.binary("and", left, b.binary("sub", left, I64(1)))
    following = b.binary("add", place, I64(1))
    for phi, first, then in ((left, bits, rest), (place, first_place, following)):
        phi.add(first, before)
        phi.add(then, each)
    b.branch_if(b.binary("icmp ne", rest, I64(0)), each, done)
    b.block = done


class AppendingLoop(VectorLoop):
    """The loop of a program with append buffers, where scattered rows cost few cache lines."""

    def _body(self, writer: GraphWriter) -> Value:
        b, program, count = self.builder, self.program, self.builder.alloca(I64)
        assert program.count is not None and program.append is not None
        late = self._load_early()
        self._store({name: writer.vector(number) for name, number in program.stores.items()})
        counted = b.binary("and", writer.vector(program.count), self._in_range())
        b.store(I64(0), count)
        with b.if_then(b.binary("icmp ne", b.mask_bits(counted), I64(0))):
            self.loaded |= self._load(late)
            bits = b.mask_bits(b.binary("and", counted, writer.vector(program.append)))
            with b.if_then(b.binary("icmp ne", bits, I64(0))):
                b.store(b.intrinsic("ctpop", I64, bits), count)
                self._append({name: writer.vector(n) for name, n in program.sparse.items()}, bits)
        return b.load(I64, count)

    def _append(self, values: dict[str, Value], bits: Value) -> None:
        b = self.builder
        with _each_bit(b, bits, self.first_free) as (lane, place):
            for name, value in values.items():
                number = b.extract(self._as_stored(value), lane)
                b.store(number, b.offset(self.addresses[name], place, number.type))


def is_worth_deferring(program: Program) -> bool:
    sparse_work = sum(each.varying for each in program.instructions[program.dense_length :])
    has_flags = BOOL in program.columns.values()
    return sparse_work > max(_LONG_SPARSE_WORK, program.work) and not has_flags


class DeferringLoop(VectorLoop):
    """A loop for long sparse work, such as a bounce, which would run on a whole vector for one row.

    Counted rows are left as they were, and queued. Now and then, the whole program runs on the
    queued rows, gathered into full vectors.
    """

    def __init__(self, builder: Builder, program: Program) -> None:
        super().__init__(builder, program)
        self._queue = builder.alloca(I32, _QUEUE_LENGTH + 2 * self.lanes)
        self._length, self._cursor = builder.alloca(I64), builder.alloca(I64)
        builder.store(I64(0), self._length)

    def _body(self, writer: GraphWriter) -> Value:
        b, later = self.builder, writer.copy()
        self._load_early()
        assert self.program.count is not None
        counted = writer.vector(self.program.count)
        results = {name: writer.vector(number) for name, number in self.program.stores.items()}
        for name in [name for name in results if name in self.loaded]:
            results[name] = b.select(counted, self.loaded[name], results[name])
        self._store(results)
        bits = b.mask_bits(b.binary("and", counted, self._in_range()))
        self._enqueue(bits)
        is_last = b.binary("icmp sle", self.rows_left, I64(self.lanes))
        tolerated = b.select(is_last, I64(0), I64(_QUEUE_LENGTH))
        with b.if_then(b.binary("icmp sgt", b.load(I64, self._length), tolerated), likely=False):
            self._run_queue(later)
        return b.intrinsic("ctpop", I64, bits)

    def _enqueue(self, bits: Value) -> None:
        b, length = self.builder, self.builder.load(I64, self._length)
        b.store(b.binary("add", length, b.intrinsic("ctpop", I64, bits)), self._length)
        # With no bit set, this writes one entry past the queue's end, which saves a branch.
        with _each_bit(b, bits, length) as (lane, place):
            b.store(b.cast("trunc", b.binary("add", self.row, lane), I32), self._entry(place))

    def _run_queue(self, writer: GraphWriter) -> None:
        b, length = self.builder, self.builder.load(I64, self._length)
        # The last vector is filled up with its last row, which is then written alike several times.
        last = b.load(I32, self._entry(b.binary("sub", length, I64(1))))
        b.store(b.splat(last, self.lanes), self._entry(length))
        b.store(I64(0), self._cursor)
        each, done = b.new_block(), b.new_block()
        b.branch(each)
        b.block = each
        cursor = b.load(I64, self._cursor)
        rows = b.load(I32.vector(self.lanes), self._entry(cursor))
        writer.leaf = lambda instruction: self._gathered(instruction, rows)
        numbers = self.program.stores | self.program.sparse
        for name, value in {name: writer.vector(n) for name, n in numbers.items()}.items():
            b.scatter(value, self.addresses[name], rows)
        b.store(following := b.binary("add", cursor, I64(self.lanes)), self._cursor)
        b.branch_if(b.binary("icmp slt", following, length), each, done)
        b.block = done
        b.store(I64(0), self._length)

    def _gathered(self, instruction: Instruction, rows: Value) -> Value:
        if instruction.op == "column":
            address = self.addresses[instruction.value]
            return self.builder.gather(TYPES[instruction.dtype], address, rows)
        return rows if instruction.op == "lane" else self._leaf(instruction)

    def _entry(self, place: Value) -> Value:
        return self.builder.offset(self._queue, place, I32)
