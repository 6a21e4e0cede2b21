"""A program as one LLVM function, which loops over SIMD vectors of rows."""

from motes.backend.graphs.instructions import TYPES, GraphWriter
from motes.backend.ir import F64, I1, I8, I32, I64, POINTER, Builder, Type, Value
from motes.formula.operations import BOOL
from motes.formula.program import Instruction, Program

_ROWS_AHEAD = 192
"""The processor's own prefetcher stops at each page, and loses track of many columns."""


class VectorLoop:
    """The plain loop over a range of rows.

    The last, partial vector runs the same code as the others, with masked loads and stores.
    """

    row: Value
    """The first row of the vector in hand."""
    rows_left: Value
    is_full: Value
    first_free: Value
    """Where the next row is appended."""
    loaded: dict[str, Value]

    def __init__(self, builder: Builder, program: Program) -> None:
        self.builder, self.program, self.lanes = builder, program, builder.module.target.lanes
        self.addresses = {name: self._argument("column", name) for name in program.columns}

    def write(self) -> None:
        b, (_, start, stop) = self.builder, self.builder.parameters
        writer = GraphWriter(b, self.program.instructions, self.lanes, self._leaf, self._table)
        writer.hoist()
        before, loop, end = b.block, b.new_block(), b.new_block()
        b.branch(loop)
        b.block = loop
        self.row = row = b.phi(I64)
        total = b.phi(I64)
        following = b.binary("add", row, I64(self.lanes))
        self.is_full = b.binary("icmp sle", following, stop)
        self.rows_left, self.first_free = b.binary("sub", stop, row), b.binary("add", start, total)
        count = b.binary("add", total, self._body(writer))
        for phi, first, then in ((row, start, following), (total, I64(0), count)):
            phi.add(first, before)
            phi.add(then, b.block)
        b.branch_if(b.binary("icmp slt", following, stop), loop, end)
        b.block = end
        b.ret(count)

    def _body(self, writer: GraphWriter) -> Value:
        """Writes the work on one vector of rows, and returns how many of them it counts."""
        b, program = self.builder, self.program
        late = self._load_early()
        results = {name: writer.vector(number) for name, number in program.stores.items()}
        if program.count is None:
            self._store(results)
            return I64(0)
        counted = writer.vector(program.count)
        self._store(results)
        counted = b.binary("and", counted, self._in_range())
        bits = b.mask_bits(counted)
        if program.sparse:
            with b.if_then(b.binary("icmp ne", bits, I64(0))):
                self.loaded |= self._load(late)
                values = {name: writer.vector(number) for name, number in program.sparse.items()}
                self._store_lanes(values, counted)
        return b.intrinsic("ctpop", I64, bits)

    def _load_early(self) -> dict[str, str]:
        """Returns the columns that can wait: only sparse stores read or overwrite them."""
        b, program, columns = self.builder, self.program, self.program.inputs("column")
        dense = program.instructions[: program.dense_length]
        early = {each.value for each in dense if each.op == "column"} | program.stores.keys()
        self.loaded = self._load({name: columns[name] for name in columns if name in early})
        ahead = b.binary("add", self.row, I64(_ROWS_AHEAD))
        for name in self.loaded:
            if columns[name] != BOOL:
                b.prefetch(b.offset(self.addresses[name], ahead, I32))
        return {name: columns[name] for name in columns if name not in early}

    def _leaf(self, instruction: Instruction) -> Value:
        b, value = self.builder, instruction.value
        match instruction.op:
            case "column":
                return self.loaded[value]
            case "lane":
                first = b.splat(b.cast("trunc", self.row, I32), self.lanes)
                return b.binary("add", first, I32.of(range(self.lanes)))
            case "literal":
                return b.load(TYPES[instruction.dtype], b.offset(b.parameters[0], value, I64))
        return b.load(F64, self._argument("uniform", value))

    def _table(self, name: str) -> tuple[Value, Value]:
        return self._argument("lookup", name), self._argument("last", name, I32)

    def _argument(self, role: str, name: str, kind: Type = POINTER) -> Value:
        b = self.builder
        return b.load(kind, b.offset(b.parameters[0], self.program.slots[role, name], I64))

    def _in_range(self) -> Value:
        b = self.builder
        left = b.splat(b.cast("trunc", self.rows_left, I32), self.lanes)
        return b.binary("icmp slt", I32.of(range(self.lanes)), left)

    def _place(self, name: str, kind: Type) -> Value:
        return self.builder.offset(self.addresses[name], self.row, kind.element)

    def _load(self, columns: dict[str, str]) -> dict[str, Value]:
        b = self.builder
        kinds = {
            name: (I8 if dtype == BOOL else TYPES[dtype]).vector(self.lanes)
            for name, dtype in columns.items()
        }
        with b.if_else(self.is_full, likely=True) as (full, partial):
            with full:
                whole = {n: b.load(k, self._place(n, k)) for n, k in kinds.items()}
                whole_block = b.block
            with partial:
                mask = self._in_range()
                part = {n: b.masked_load(k, self._place(n, k), mask) for n, k in kinds.items()}
                part_block = b.block
        loaded = {name: b.phi(kind) for name, kind in kinds.items()}
        for name, phi in loaded.items():
            phi.add(whole[name], whole_block)
            phi.add(part[name], part_block)
        return {
            name: b.binary("icmp ne", x, x.type(0)) if columns[name] == BOOL else x
            for name, x in loaded.items()
        }

    def _as_stored(self, value: Value) -> Value:
        return self.builder.cast("zext", value, I8) if value.type.element is I1 else value

    def _store(self, results: dict[str, Value]) -> None:
        with self.builder.if_else(self.is_full, likely=True) as (full, partial):
            with full:
                for name, result in results.items():
                    value = self._as_stored(result)
                    self.builder.store(value, self._place(name, value.type))
            with partial:
                self._store_lanes(results, self._in_range())

    def _store_lanes(self, results: dict[str, Value], mask: Value) -> None:
        for name, result in results.items():
            value = self._as_stored(result)
            self.builder.masked_store(value, self._place(name, value.type), mask)


class ScalarRow(VectorLoop):
    """Writes row 0 of a program in which nothing varies."""

    def write(self) -> None:
        b, program = self.builder, self.program
        writer = GraphWriter(b, program.instructions, self.lanes, self._leaf, self._table)
        results = {name: writer.value(number) for name, number in program.stores.items()}
        for name, result in results.items():
            b.store(self._as_stored(result), self.addresses[name])
        b.ret(I64(0))
