"""Batches: the marks of one look of one emitter, from particles to records that painters read."""

from typing import Any

import numpy as np

from motes.backend.kernel import Kernel
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.raster.binning import NOWHERE, Bins
from motes.raster.marks import Marker, Setting
from motes.raster.native import REAL, WHOLE, WORD, Arguments, Code, Layout, aligned, routine
from motes.raster.painting import BATCH, coarse_spreader, painter
from motes.raster.records import REASONS, plan_records
from motes.raster.tiles import LANES, TileFormat

_CHUNK = 4096
"""So many marks are worked out at a time, and packed while they are still in cache."""
_NS_PER_MARK = 8
_PACKING = Layout(
    columns=[WORD],
    pitch=WHOLE,
    size=WHOLE,
    records=[REAL],
    first=WHOLE,
    reaches=[WORD],
    keys=[WORD],
)


class Batch:
    """Its kernel writes columns: the record's words, then the mark's reach and its place in order."""

    def __init__(self, view: Any, number: int, marker: Marker, setting: Setting, form: TileFormat):
        self.number, self.marker, self.count = number, marker, 0
        self.is_sorted = form.channels > 3 and not setting.optics.is_canvas
        crowd = view.crowds[number]
        self._brush, columns = plan_records(marker, crowd.scope(), setting, form, number)
        program = Program({f"mark.{n}": node for n, node in enumerate(columns)})
        self._kernel = Kernel(program, view.uniforms, view.backend)
        self._dtypes, self._form = program.outputs(), form
        self._columns = np.empty((len(columns), 0), np.float32)
        self._packing = Arguments(_PACKING, size=self._brush.record_size)
        self.arguments = Arguments(BATCH, spread=coarse_spreader(form))
        if marker.texels is not None:
            self.arguments.update({"texels": marker.texels, "texel_count": len(marker.texels)})
        self._pack: Any = None

    def compile(self) -> None:
        self._kernel.prepare()
        self.arguments.update({"painter": painter(self._brush, self._form)})
        self._pack = _packer(self.is_sorted).run

    def prepare(self, view: Any, crowd: Any, tables: dict[str, np.ndarray]) -> int:
        """Binds this frame's arrays, and returns the number of its marks."""
        self.count = 0
        if crowd.count:
            self.count, own = self.marker.prepare(view, crowd)
            self._kernel.bind(crowd.columns)
            if own or tables:
                self._kernel.bind(own | tables)
        if self.count > self._columns.shape[1]:
            self._grow()
        return self.count

    @property
    def room(self) -> int:
        """How many of the frame's marks are its own, with those that only fill the last vector."""
        return self.count + -self.count % LANES

    def _grow(self) -> None:
        # An odd number of cache lines, so that the columns do not evict each other.
        pitch = ((self.count + self.count // 2) // LANES + 1 | 1) * LANES
        self._columns = aligned(len(self._columns) * pitch).reshape(-1, pitch)
        self._kernel.bind(
            {
                name: column.view(dtype)
                for (name, dtype), column in zip(self._dtypes.items(), self._columns, strict=True)
            }
        )
        records = aligned(pitch * self._brush.record_size)
        self._packing.update({"columns": self._columns, "pitch": pitch, "records": records})
        self.arguments.update({"records": records})

    def enter(self, bins: Bins, first: int, threads: int) -> None:
        """Works out its marks, and gives them the numbers from `first` on."""
        if not self._pack:
            self.compile()
        self._packing.update({"first": first, "reaches": bins.reaches, "keys": bins.keys})
        self.arguments.update({"first": first, "stop": first + self.count})
        threads = threads if self.count * _NS_PER_MARK > WORTH_A_THREAD_NS else 1
        each(self._enter_chunk, -(-self.count // _CHUNK), threads)

    def _enter_chunk(self, number: int) -> None:
        start, stop = number * _CHUNK, min((number + 1) * _CHUNK, self.count)
        self._kernel.run(start, stop)
        self._pack(self._packing.address, start, stop, 0)

    def hidden(self) -> np.ndarray:
        """How many of this frame's marks were left out for each of the `REASONS`."""
        columns = self._columns[:, : self.count].view(UINT)
        reasons = columns[0][columns[self._brush.record_size] == NOWHERE]
        return np.bincount(reasons, minlength=len(REASONS))


@routine
def _packer(code: Code, is_sorted: bool) -> None:
    """Turns columns into records, so that a painter finds all of a mark in one cache line."""
    address, start, stop, _ = code.parameters
    given, lanes = _PACKING.read(address), code.constant(np.arange(LANES), WORD)
    with code.loop(start, stop, LANES) as row:
        columns, number = given.columns + row, given.first + row
        with code.loop(0, given.size, 4) as word:
            a, b, c, d = (columns.vector((word + n) * given.pitch, LANES) for n in range(4))
            front, back = a.pick(range(2 * LANES), b), c.pick(range(2 * LANES), d)
            turned = front.pick(np.arange(4 * LANES).reshape(4, -1).T.ravel().tolist(), back)
            for n in range(LANES):
                given.records[(row + n) * given.size + word] = turned.pick(range(4 * n, 4 * n + 4))
        reach = columns.vector(given.size * given.pitch, LANES)
        given.reaches[number] = reach.unless(lanes >= (stop - row).to(WORD), NOWHERE)
        if is_sorted:
            order = columns.vector((given.size + 1) * given.pitch, LANES)
            pairs = np.arange(2 * LANES).reshape(2, -1).T.ravel().tolist()
            given.keys[number * 2] = (lanes + number.to(WORD)).pick(pairs, order)
