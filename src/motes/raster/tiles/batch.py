"""Batches: the marks of one look of one emitter, from particles to records that painters read."""

from typing import NamedTuple

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.base.errors import blame
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.engine.cells import LiveUniforms
from motes.engine.sharing import shared
from motes.engine.view import View
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.raster.caching import look_key, per_process
from motes.raster.marks import Marker, Setting
from motes.raster.native import REAL, WHOLE, WORD, Arguments, Code, Layout, routine
from motes.raster.tiles.binning import NOWHERE, Bins
from motes.raster.tiles.layout import ALPHA, LANES, TileFormat
from motes.raster.tiles.painting import BATCH, Recipe, coarse_spreader, painter
from motes.raster.tiles.records import REASONS, plan_records

_CHUNK = 4096
"""So many marks are worked out at a time, and packed while they are still in cache."""
_NS_PER_MARK = 20
_PACKING = Layout(
    columns=[WORD],
    pitch=WHOLE,
    size=WHOLE,
    records=[REAL],
    reaches=[WORD],
    keys=[WORD],
)


class _Plan(NamedTuple):
    """`program` writes columns: a record's words, the mark's reach, and its place in the order."""

    recipe: Recipe
    program: Program


def _plan_for(view: View, number: int, marker: Marker, setting: Setting, form: TileFormat) -> _Plan:
    """Kept with the effect too, since a game starts many simulations of it."""
    crowd, look = view.crowds[number], marker.look

    def plan() -> _Plan:
        with blame(look.path):
            recipe, columns = plan_records(marker, crowd.scope(), setting, form, number)
            return _Plan(recipe, Program({f"mark.{n}": node for n, node in enumerate(columns)}))

    kind: type = type(marker)
    key = kind, look.path, marker.structure, setting, form, number
    return shared(view.effect, key, lambda: per_process((key, look_key(view, crowd, look)), plan))


class Batch:
    """`room` is how many of the frame's marks are its own, with those that fill the last vector."""

    def __init__(self, view: View, number: int, marker: Marker, setting: Setting, form: TileFormat):
        self.crowd, self.count, self.room, self._marker = view.crowds[number], 0, 0, marker
        self.is_sorted = form.channels > ALPHA and not setting.projection.is_canvas
        recipe, program = _plan_for(view, number, marker, setting, form)
        self._kernel, self._size = (
            Kernel(program, LiveUniforms(view.uniforms), view.backend),
            recipe.record_size,
        )
        self._kernel.prepare()
        self._pack = _packer(self.is_sorted)
        self._columns = np.empty((len(program.stores), 0), np.float32)
        self._bound: object = None
        self._packing = Arguments(_PACKING, size=self._size)
        self.arguments = Arguments(
            BATCH, painter=painter(recipe, form), spread=coarse_spreader(form)
        )
        if marker.texels is not None:
            self.arguments.update({"texels": marker.texels, "texel_count": len(marker.texels)})

    def prepare(self, is_shown: bool, tables: dict[str, np.ndarray] | None) -> None:
        """Counts this frame's marks, and binds its arrays."""
        crowd, count = self.crowd, 0
        if is_shown and crowd.count:
            count, own = self._marker.prepare(crowd)
            if crowd.columns is not self._bound:
                self._bound = crowd.columns
                self._kernel.bind(crowd.columns)
            if own or tables:
                self._kernel.bind(own | (tables or {}))
        self.count, self.room = count, count + -count % LANES
        if count > self._columns.shape[1]:
            self._grow()

    def _grow(self) -> None:
        # An odd number of cache lines, so that the columns do not evict each other.
        pitch = ((self.count + self.count // 2) // LANES + 1 | 1) * LANES
        self._columns = aligned(len(self._columns) * pitch).reshape(-1, pitch)
        outputs = zip(self._kernel.program.outputs().items(), self._columns, strict=True)
        self._kernel.bind({name: column.view(dtype) for (name, dtype), column in outputs})
        self.arguments["records"] = records = aligned(pitch * self._size)
        self._packing.update({"columns": self._columns, "pitch": pitch, "records": records})

    def enter(self, bins: Bins, first: int, threads: int) -> None:
        """Works out its marks, and gives them the numbers from `first` on."""
        count = self.count
        self._first, self.arguments["first"], self.arguments["stop"] = first, first, first + count
        self._packing["reaches"], self._packing["keys"] = bins.reaches, bins.keys
        if count > _CHUNK:
            threads = threads if count * _NS_PER_MARK > WORTH_A_THREAD_NS else 1
            each(self._enter_chunk, -(-count // _CHUNK), threads)
        elif count:
            self._enter_chunk(0)

    def _enter_chunk(self, number: int) -> None:
        start, stop = number * _CHUNK, min((number + 1) * _CHUNK, self.count)
        self._kernel.run(start, stop)
        self._pack.run(self._packing.address, start, stop, self._first)

    def hidden(self) -> np.ndarray:
        """How many of this frame's marks were left out for each of the `REASONS`."""
        columns = self._columns[:, : self.count].view(UINT)
        reasons = columns[0][columns[self._size] == NOWHERE]
        return np.bincount(reasons, minlength=len(REASONS))


@routine
def _packer(code: Code, is_sorted: bool) -> None:
    """Turns columns into records, so that a painter finds all of a mark in one cache line."""
    address, start, stop, first = code.parameters
    given, lanes = _PACKING.read(address), code.constant(np.arange(LANES), WORD)
    with code.loop(start, stop, LANES) as row:
        columns, number = given.columns + row, first + row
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
