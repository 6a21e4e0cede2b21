"""A `Pyro`'s participating medium: each cell's density and glow, in a box round the visible gas."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import Const, code_of, inlined, unoptimized
from motes.backend.functions.intrinsics import call, count_lanes, load_vector, store_vector
from motes.backend.functions.requests import Buffer, Resumable, allocate, load, reserve
from motes.backend.functions.simd import LANES, shuffle, splat, store_rows, vector
from motes.backend.graphs.kernel import graph_code
from motes.base.errors import blame
from motes.base.memory import aligned
from motes.engine.view import EmitterView, View
from motes.model.looks import Pyro
from motes.model.shapes import Plane
from motes.raster.appearance import gas_of
from motes.raster.caching import per_simulation
from motes.raster.medium_graphs import CELL_COLUMNS, cell_program
from motes.raster.tasks import FrameState, Task, frame_of
from motes.runtime.launch import Launch
from motes.runtime.plan import GraphPlan
from motes.runtime.solvers.gas.advection import look_ahead
from motes.runtime.solvers.gas.air import Air
from motes.runtime.solvers.gas.grid import SOLID, CellStrip, Grid, zero
from motes.runtime.solvers.gas.solver import air_of

_FAINTEST = 2e-4
"""Less gas than this is not drawn."""
_MARGIN = 4
_BATCH = 128
"""In strips."""
_OPAQUE = 30.0


class MediumBox(NamedTuple):
    """A `Medium`'s arrays. On a canvas they are one cell deep."""

    cells: ndarray
    """Heat, smoke, fuel, and the optical depth of a cell, by z, y and x."""
    matter: ndarray
    """The glow and the optical depth of a cell, as the means of two cells a side."""
    corner: ndarray
    """A quad: where the middle of the first cell is in the world."""


def medium_of(view: View, emitter: EmitterView, look: Pyro) -> "Medium":
    return per_simulation(view, (Medium, look.path), lambda: Medium(frame_of(view), emitter, look))


@struct
class Medium(Task):
    """The task that fills a `MediumBox`, for whichever of the lights and the rays asks first."""

    air: Air
    graph: Launch
    columns: Annotated[ndarray, np.float32, (len(CELL_COLUMNS), _BATCH * LANES)]
    casts: Annotated[ndarray, np.float32]
    """By the number in `SOLID`, the optical depth of a cell."""
    first: Annotated[ndarray, np.int64, (3,)]
    """The box's first cell in the air's window."""
    size: Annotated[ndarray, np.int64, (3,)]
    """It is all 0 if nothing shows."""
    memory: Buffer
    listed: Buffer
    is_ready: bool = False
    moment: float = 0.0

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Pyro) -> None:
        view = frame.view
        gas = gas_of(emitter)
        columns = aligned(len(CELL_COLUMNS) * _BATCH * LANES).reshape(len(CELL_COLUMNS), -1)
        with view.effect.locating(), blame(look.path):
            program = cell_program(view, look)
        graph = frame.launch(
            GraphPlan(program, dict(zip(CELL_COLUMNS, columns, strict=True)), False)
        )
        graph.code = graph_code(program, False)  # A native loop calls it, whatever the back end.
        casts = [x.visible and not isinstance(x.shape, Plane) for x in view.effect.objects.values()]
        super().__init__(frame, air=air_of(view.runtime, gas.group), graph=graph, columns=columns)
        self.code = code_of(Medium.run, dimensions=view.effect.dimensions)
        self.casts = np.array([0, *casts], np.float32) * np.float32(_OPAQUE)
        self.first, self.size = np.zeros((2, 3), np.int64)
        self.memory, self.listed = Buffer(), Buffer()

    def box(self) -> MediumBox:
        x, y, z = self.size[0], self.size[1], self.size[2]
        floats, air, deep = self.memory.memory.view(np.float32), self.air, (z + 1) // 2
        corner = [air.origin[k] + (air.corner[k] + self.first[k]) * air.spacing for k in range(3)]
        return MediumBox(
            floats[: 4 * x * y * z].reshape(z, y, x, 4),
            floats[4 * x * y * z :][: x * y * deep].reshape(deep, y // 2, x // 2, 4),
            vector(*corner, 0),
        )

    @unoptimized
    def run(self, dimensions: Const = 3) -> Resumable[None]:
        if self.is_ready and self.moment == self.frame.clock.moment:
            return
        self.is_ready = False
        zero(self.size)
        if self.air.levels[0].live:
            grid = self.air.grid(dimensions)
            heat = yield from look_ahead(self.air, self.frame.clock.seconds_into_step(), dimensions)
            listed = yield from allocate(self.listed, np.int32, len(grid.strips))
            count = self._find_box(grid, heat, listed)
            floats = self.size[0] * self.size[1] * (4 * self.size[2] + (self.size[2] + 1) // 2)
            yield from reserve(self.memory, 4 * floats + 64)
            assert self.graph.code is not None
            yield from load(self.graph.code)
            zero(self.memory.memory[: 4 * floats + 64])
            self._fill(grid, heat, listed[:count])
        self.is_ready, self.moment = True, self.frame.clock.moment

    def _find_box(self, grid: Grid, heat: int, listed: ndarray) -> int:
        """Lists the strips that have gas, and returns how many do. `heat` is its first plane."""
        count, low, high = 0, splat(np.inf, 4), splat(-np.inf, 4)
        for number in range(len(grid.strips)):
            row = grid.strips[number]
            warmth, smoke, fuel = [grid.load(heat + k, row[3]) for k in range(3)]
            gas = np.maximum(np.maximum(smoke, fuel), warmth * 0.1)
            if count_lanes(gas > _FAINTEST):
                place = vector(row[0], row[1], row[2], 0)
                low, high = np.minimum(low, place), np.maximum(high, place)
                listed[count], count = number, count + 1
        if count:
            self.first[2], self.size[2] = 0, 1
            for axis, side in enumerate(grid.size):
                unit = LANES if axis == 0 else 4
                last = int(high[axis]) + (LANES - 1) * (axis == 0) + _MARGIN
                self.first[axis] = max(int(low[axis]) - _MARGIN & -unit, 0)
                self.size[axis] = min(last + unit & -unit, side) - self.first[axis]
        return count

    def _fill(self, grid: Grid, heat: int, listed: ndarray) -> None:
        box, columns, spacing = self.box(), self.columns, np.float32(self.air.spacing)
        for start in range(0, len(listed), _BATCH):
            batch = listed[start : min(start + _BATCH, len(listed))]
            for n in range(len(batch)):
                strip = grid.strip(batch[n])
                for k in (0, 1, 2):
                    store_vector(columns[k], n * LANES, grid.load(heat + k, strip.at))
                for k, cells in enumerate(strip.coordinates()):
                    place = np.float32(cells - self.first[k]) * spacing + box.corner[k]
                    store_vector(columns[3 + k], n * LANES, place)
            assert self.graph.code is not None
            call(self.graph.code, self.graph.arguments, 0, len(batch) * LANES)
            for n in range(len(batch)):
                self._keep(box, grid.strip(batch[n]), n * LANES)
        for number in range(len(grid.strips) if len(self.casts) > 1 and len(listed) else 0):
            self._add_solids(box, grid, grid.strip(number))

    @inlined
    def _keep(self, box: MediumBox, strip: CellStrip, row: int) -> None:
        x, y, z = [(*strip.place, 0)[k] - self.first[k] for k in range(3)]
        gas = [load_vector(self.columns[k], row, LANES) for k in range(3)]
        spacing = np.float32(self.air.spacing)
        found = [load_vector(self.columns[6 + k], row, LANES) * spacing for k in range(4)]
        store_rows(box.cells[z, y], x, np.stack((*gas, found[3])))
        sums = [shuffle(part, 0, 2, 4, 6) + shuffle(part, 1, 3, 5, 7) for part in found]
        for n in (0, 1, 2, 3):
            quad = vector(*[part[n] for part in sums]) * (1 / (1 << len(strip.place)))
            box.matter[z // 2, y // 2, x // 2 + n] += quad

    @inlined
    def _add_solids(self, box: MediumBox, grid: Grid, strip: CellStrip) -> None:
        """Objects near the gas keep the sun from it."""
        x, y, z = [(*strip.place, 0)[k] - self.first[k] for k in range(3)]
        is_inside = 0 <= x < self.size[0] and 0 <= y < self.size[1] and 0 <= z < self.size[2]
        if is_inside and count_lanes(grid.load(SOLID, strip.at) > 0):
            for lane in range(LANES):
                box.cells[z, y, x + lane, 3] += self.casts[int(grid.planes[SOLID, strip.at + lane])]
