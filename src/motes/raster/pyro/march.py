"""Marches rays through a medium, a tile of the picture at a time.

A tile's rays advance together, so that the look's graph runs over many steps at once.
"""

import math
from typing import Annotated

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import Const, code_of, unoptimized
from motes.backend.functions.intrinsics import atomic_add, call, store_vector
from motes.backend.functions.requests import Buffer, Resumable, allocate, load, parallel
from motes.backend.functions.simd import LANES, gather, joined, lane_numbers, vector
from motes.backend.graphs.kernel import graph_code
from motes.base.errors import blame
from motes.engine.view import EmitterView
from motes.formula.vectors import Value
from motes.geometry.surfaces import Record
from motes.model.looks import Pyro
from motes.raster.medium import Medium, medium_of
from motes.raster.medium_graphs import RESULTS, STEP_COLUMNS, detail_of, step_program
from motes.raster.pyro import light, noise
from motes.raster.pyro.rays import (
    MAX_RAYS,
    NEVER,
    STEP,
    RayCamera,
    Rays,
    aim,
    ray_camera,
    take_step,
)
from motes.raster.pyro.reading import Detail, LitGas, detail_now, fill_coarse, read_samples
from motes.raster.pyro.slabs import (
    PIXELS,
    RAY_WIDTH,
    SLAB_COLUMNS,
    SLAB_WORDS,
    SPENT,
    SUMS,
    TILE,
    write_slab,
)
from motes.raster.splats import SplatPieces
from motes.raster.tasks import DerivedUniforms, FrameState, perform
from motes.runtime.launch import Launch, bind_tables
from motes.runtime.linker import NamedTable
from motes.runtime.plan import GraphPlan
from motes.runtime.solvers.gas.grid import Grid, zero
from motes.runtime.tables import Table, make_room, new_table, resize

_STEPS_A_SLAB = 24
_BATCH = 256
"""So many samples are shaded at once."""
_SHARE_A_SAMPLE = 0.07
"""A ray shortens its stride until a sample adds about so much to its alpha or its light."""
_NEXT_TILE, _SLABS = 0, 1
_RESULT = len(STEP_COLUMNS) - len(RESULTS)

_WORKSPACE = np.dtype(
    [
        ("rows", np.float32, (TILE + 1, SUMS, TILE)),
        ("before", np.float32, (SUMS, PIXELS)),
        ("samples", np.float32, (_BATCH, 4, 4)),
        ("sums", np.float32, (MAX_RAYS, RAY_WIDTH)),
        ("lines", np.float32, (MAX_RAYS, 2, 4)),
        ("steps", np.float32, (4, MAX_RAYS)),
        ("in_gas", np.int32, MAX_RAYS + LANES),
    ]
)
"""One thread's memory."""


@struct
class RayMarch(SplatPieces):
    """Makes the slabs of a `Pyro` look."""

    medium: Medium
    numbers: DerivedUniforms
    sun: Annotated[ndarray, np.float64, (3,)]
    diagonals: Annotated[ndarray, np.float64, (8, 3)]
    lamps: Annotated[ndarray, np.float64, (-1, 6)]
    detail: Annotated[ndarray, np.float64, (1,)]
    graph: Launch
    steps: Table
    slabs: Table
    counters: Annotated[ndarray, np.int32, (2,)]
    noise: Buffer
    coarse: Buffer
    distances: Buffer
    layers: Buffer
    work: Buffer
    has_noise: bool = False
    is_pixelated: bool

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Pyro) -> None:
        view = frame.view

        def values() -> dict[str, Value]:
            return light.light_values(view) | {"pyro.detail.0": detail_of(view, look)}

        super().__init__(frame=frame, emitter=emitter.index, needs_particles=False)
        self.code = code_of(RayMarch.run, dimensions=view.effect.dimensions)
        self.medium, self.counters = medium_of(view, emitter, look), np.zeros(2, np.int32)
        self.numbers = numbers = DerivedUniforms(frame, (RayMarch, look.path), values)
        lamps = sum(name.startswith("pyro.lamps.") for name in numbers.block.index) // 6
        self.sun, self.detail = numbers.vector("pyro.sun", 3), numbers.vector("pyro.detail", 1)
        self.diagonals = numbers.vector("pyro.diagonals", 8, 3)
        self.lamps = numbers.vector("pyro.lamps", lamps, 6)
        self.steps, self.slabs = new_table(len(STEP_COLUMNS)), new_table(len(SLAB_COLUMNS))
        with view.effect.locating(), blame(look.path):
            plan = GraphPlan(step_program(view, look), {}, False)
        self.graph = frame.launch(plan, numbers.block, tables=[(self.steps, STEP_COLUMNS)])
        self.graph.code = graph_code(plan.program, False)
        self.texels = Buffer()
        self.noise, self.coarse, self.distances, self.layers, self.work = (
            Buffer() for _ in range(5)
        )
        self.is_pixelated = view.effect.film.pixelated and view.effect.canvas is not None

    def named_tables(self) -> list[NamedTable]:
        return [(self.slabs, SLAB_COLUMNS)]

    @unoptimized
    def run(self, dimensions: Const = 3) -> Resumable[None]:
        medium, threads, self.count, self.texel_count = self.medium, self.frame.world.threads, 0, 0
        yield from perform(medium)
        medium.is_ready = False  # The light is about to be written over it.
        camera = ray_camera(medium, self.frame.projections[0], self.is_pixelated, dimensions)
        tiles = camera.tiles[0] * camera.tiles[1]
        if not (medium.size[0] and tiles):
            return
        yield from perform(self.numbers)
        gas = yield from self._lit_gas(dimensions)
        yield from resize(self.steps, threads * _BATCH + 16, 0)
        bind_tables(self.graph, self.steps)
        assert self.graph.code is not None and self.texels is not None
        yield from load(self.graph.code)
        work = yield from allocate(self.work, _WORKSPACE, threads)
        detail, self.counters[_SLABS] = detail_now(medium, self.detail[0], dimensions), 4 * tiles
        given = self, gas, detail, camera, work, medium.air.grid(dimensions).size
        while True:
            # If the slabs do not fit, all is done again with room for them.
            yield from make_room(self.slabs, self.counters[_SLABS])
            room = self.slabs.capacity
            yield from allocate(self.texels, np.uint32, room * SLAB_WORDS)
            zero(self.counters)
            yield from parallel(_march_tiles, given, 0, threads, threads, 1e5 * tiles / threads)
            if self.counters[_SLABS] <= room:
                break
        self.count = self.counters[_SLABS]
        self.texel_count = self.count * SLAB_WORDS

    @unoptimized
    def _lit_gas(self, dimensions: Const) -> Resumable[LitGas]:
        box, threads, side = self.medium.box(), self.frame.world.threads, noise.SIDE + 1
        texels = yield from allocate(self.noise, np.int8, side * side * side * noise.WIDTH)
        table = texels.reshape(side, side, side, noise.WIDTH)
        if not self.has_noise:
            yield from parallel(noise.fill_noise, (table,), 0, side, threads, 1e6)
            self.has_noise = True
        deep, high, wide = box.matter.shape[:3]
        rows = yield from allocate(self.coarse, np.float32, 16 * deep * high * wide)
        steps = yield from allocate(self.distances, np.float32, deep * high * wide)
        layers = yield from allocate(self.layers, np.float32, 8 * (high + 2) * wide)
        coarse, distances = rows.reshape(deep, high, wide, 4, 4), steps.reshape(deep, high, wide)
        gas = LitGas(box.cells, coarse, distances, table)
        given = (
            self,
            self.medium.air.grid(dimensions),
            gas,
            layers.reshape(2, 4 * (high + 2) * wide),
        )
        yield from parallel(_light_up, given, 0, 2, threads, 15.0 * deep * high * wide)
        return gas


def _light_up(
    march: RayMarch, grid: Grid, gas: LitGas, layers: ndarray, start: int, stop: int
) -> None:
    """Two jobs, which two threads can do at once."""
    box, (_, high, wide), spacing = (
        march.medium.box(),
        gas.distances.shape,
        march.medium.air.spacing,
    )
    if start == 0:
        light.sweep_sun(
            gas.cells,
            march.sun,
            layers[0, : 4 * (high + 1) * wide].reshape(2 * high + 2, 2 * wide),
        )
    if stop == 2:
        fill_coarse(march.medium, grid, gas)
        light.sweep_around(
            box.matter, march.diagonals, layers[1].reshape(high + 2, wide, 4), gas.coarse
        )
        corner = box.corner + vector(0.5, 0.5, 0.5, 0) * np.float32(spacing)
        light.add_lamps(march.lamps, corner, 2 * spacing, march.frame.world.meter, gas.coarse)


def _march_tiles(
    march: RayMarch,
    gas: LitGas,
    detail: Detail,
    camera: RayCamera,
    workspaces: ndarray,
    axes: tuple[int, ...],
    start: int,
    _stop: int,
) -> None:
    """One thread's work: it takes tiles until none is left."""
    work, count = workspaces[start], camera.across * camera.across
    rays = Rays(work.lines, *[work.steps[n] for n in range(4)])
    while True:
        number = atomic_add(march.counters, _NEXT_TILE, 1)
        if number >= camera.tiles[0] * camera.tiles[1]:
            return
        tile = (
            camera.first_tile[0] + number % camera.tiles[0],
            camera.first_tile[1] + number // camera.tiles[0],
        )
        step, is_first = aim(rays, march.medium, camera, tile, len(axes)), True
        work.sums[:count] = 0
        while step < NEVER:
            first, has_gas = math.floor(step / _STEPS_A_SLAB) * _STEPS_A_SLAB, False
            while step < first + _STEPS_A_SLAB:
                now = np.float32(step)
                listed, step = take_step(rays, count, gas.distances, now, work.in_gas)
                for n in range(0, listed, _BATCH):
                    batch = work.in_gas[n : min(n + _BATCH, listed)]
                    _shade(march, gas, detail, work, rays, batch, now, start * _BATCH, len(axes))
                    has_gas |= _accumulate(march, work.sums, rays, batch, now, start * _BATCH)
            if has_gas:
                if is_first:
                    work.before[:], is_first = 0, False
                _add_slab(
                    march, work, camera.across, tile, (first * STEP, (first + _STEPS_A_SLAB) * STEP)
                )


def _shade(
    march: RayMarch,
    gas: LitGas,
    detail: Detail,
    work: Record,
    rays: Rays,
    batch: ndarray,
    step: np.float32,
    first_row: int,
    dimensions: Const,
) -> None:
    """Runs the look's graph for a sample of each of these rays, in a thread's own rows."""
    samples, columns, count = work.samples[: len(batch)], march.steps.floats, len(batch)
    for n in range(count):
        start, way, stride = (
            rays.lines[batch[n], 0],
            rays.lines[batch[n], 1],
            rays.strides[batch[n]],
        )
        place = start + way * (step + 0.5 * stride)
        samples[n, 3] = np.where(lane_numbers(4) < 3, place, way[3] * stride)
    read_samples(gas, detail, samples, dimensions)
    corner, spacing = march.medium.box().corner, np.float32(march.medium.air.spacing)
    for n in range(0, count, LANES):
        parts = gather(work.samples.reshape(_BATCH, _RESULT), lane_numbers(LANES) + n, _RESULT)
        places = [parts[12 + k] * spacing + corner[k] for k in range(3)]
        for k, values in enumerate((*parts[:12], *places, parts[15])):
            store_vector(columns[k], first_row + n, values)
    assert march.graph.code is not None
    call(march.graph.code, march.graph.arguments, first_row, first_row + count)


def _accumulate(
    march: RayMarch, sums: ndarray, rays: Rays, batch: ndarray, step: np.float32, first_row: int
) -> bool:
    """Adds the graph's results to the rays' sums. Says whether any can be seen."""
    columns, brightest = march.steps.floats, np.float32(0)
    for n in range(len(batch)):
        ray = batch[n]
        paint = vector(*[columns[_RESULT + k, first_row + n] for k in range(4)]) * (
            1 - sums[ray, 3]
        )
        weight, depth = paint[3] + 0.1 * paint[0], (step + 0.5 * rays.strides[ray]) * STEP
        total = sums[ray] + joined(paint, vector(weight, weight * depth, 0, 0))
        sums[ray], brightest = total, max(brightest, weight, paint[1], paint[2])
        seen = paint[3] + paint[0] / (0.5 + total[0])
        rays.longest_strides[ray] = max(
            np.floor(rays.strides[ray] * _SHARE_A_SAMPLE / (seen + 1e-3)), 1.0
        )
        rays.next_steps[ray] = NEVER if total[3] > 1 - SPENT else rays.next_steps[ray]
    return bool(brightest > 1e-5)


def _add_slab(
    march: RayMarch, work: Record, across: int, tile: tuple[int, int], depths: tuple[float, float]
) -> None:
    number, spacing = atomic_add(march.counters, _SLABS, 1), march.medium.air.spacing
    if number < march.slabs.capacity:
        assert march.texels is not None
        words = march.texels.memory.view(np.uint32)[number * SLAB_WORDS :]
        write_slab(work.sums, across, work.rows, work.before, depths, words)
        row = tile[0] * TILE, tile[1] * TILE, depths[0] * spacing, depths[1] * spacing
        for k, value in enumerate(row):
            march.slabs.floats[k, number] = value
