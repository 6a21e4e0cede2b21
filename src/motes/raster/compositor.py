"""Bins a frame's splats, and has threads paint its tiles and write them to the picture."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from motes.backend.blocks import Struct, address_of, struct
from motes.backend.code import Code
from motes.backend.functions.entries import code_of
from motes.backend.functions.intrinsics import call
from motes.backend.tracing import loaded
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.film.bloom import Bloom
from motes.raster.film.graphs import FilmFormat
from motes.raster.film.writing import FilmArguments, tile_saver, tile_writer
from motes.raster.layers import Layers
from motes.raster.scene import FilmSettings
from motes.raster.tiles.batch import RecordArguments, SplatBatch
from motes.raster.tiles.binning import Bins
from motes.raster.tiles.layout import BLOCKS, LANES, TILE_HEIGHT, TILE_WIDTH, TileFormat
from motes.raster.tiles.painting import TilePass, coarse_upsampler, tile_loop

_NS_PER_ENTRY, _NS_PER_TILE = 100, 2000
_SMALL_FRAME = WORTH_A_THREAD_NS // _NS_PER_ENTRY
"""A small frame has fewer splats than this, and fewer entries."""
_RUNS_PER_THREAD = 16
"""Tiles are handed out in this many runs, so that threads finish together."""
_ENTRIES_PER_RUN = 50_000
"""Heavy frames take more runs, so that an interrupt is soon heard."""


class RenderTarget(NamedTuple):
    """The memory that a frame goes to: its first pixel's address, and the words in a row.

    On a screen, `shifts` say where red, green, blue and alpha lie in a word.
    """

    pixels: int
    pitch: int
    shifts: tuple[int, ...] = ()


@struct
class _SmallFrame(Struct):
    """The stages of a frame that is too small to share between threads, and needs no sorting."""

    batches: Sequence[RecordArguments]
    bins: Bins
    tile_loop: Code
    painting: TilePass


def _draw_small_frame(frame: _SmallFrame, splats: int, _: int) -> int:
    """Runs the stages in one call from Python, and returns the number of entries.

    If those are worth threads, or need more room, it stops after the records and returns -1.
    """
    bins = frame.bins
    for batch in frame.batches:
        if batch.stop > batch.first:
            assert batch.graph is not None
            call(batch.graph, batch.graph_arguments, 0, batch.stop - batch.first)
            call(batch.packer, batch, 0, batch.stop - batch.first)
    bins.splats, bins.pieces = splats, 1
    call(bins.count_entries, bins, 0, 1)
    top, bottom = bins.touched_rows()
    entries = call(bins.prefix_sum, bins, top, bottom)
    if entries >= _SMALL_FRAME or bins.room_for(entries) > len(bins.entries):
        return -1
    call(bins.scatter_entries, bins, 0, 1)
    call(frame.tile_loop, frame.painting, top * bins.across, bottom * bins.across)
    return entries


class Compositor:
    """The tile passes for one size, film format and list of batches, with their buffers."""

    def __init__(
        self,
        size: tuple[int, int],
        film: FilmFormat,
        tile_format: TileFormat,
        batches: Sequence[SplatBatch],
        backend: str,
    ) -> None:
        self.film, self.batches, self._size, self._tile_format = film, batches, size, tile_format
        across, down = -(-size[0] // TILE_WIDTH), -(-size[1] // TILE_HEIGHT)
        self._tiles = across * down
        covers = film.output == "linear" or film.has_layers or film.has_bloom
        self._writes_all = covers or not film.is_over_pixels
        loop = tile_loop(tile_format, self._writes_all)
        self._loop = loop.load()
        is_sorted = any(batch.is_sorted for batch in batches)
        self._bins = Bins(across, down, is_sorted)
        for batch in batches:
            batch.arguments.bins = self._bins
        self._film = FilmArguments(*size, self._bins.starts)
        finish = tile_saver(film.for_bloom()) if film.has_bloom else tile_writer(film)
        self._painting = self._tile_pass(finish, paints=True)
        self._bloom: tuple[Bloom, TilePass] | None = None
        if film.has_bloom:
            # A second pass only writes out the tiles that the first has saved.
            bloom = Bloom(*size)
            self._film.saved = aligned(self._tiles * BLOCKS * film.channels * LANES)
            self._film.means, self._film.means_pitch = bloom.means, bloom.means.shape[1]
            self._film.glow, self._film.glow_pitch = bloom.glow, bloom.glow.shape[1]
            self._bloom = bloom, self._tile_pass(tile_writer(film), paints=False)
        self._draw_small: Callable[[int, int], int] | None = None
        if backend == "native" and not (is_sorted or self._writes_all):
            self._small_frame = _SmallFrame(
                batches=[batch.arguments for batch in batches],
                bins=self._bins,
                tile_loop=loop,
                painting=self._painting,
            )
            entry = code_of(_draw_small_frame).load()
            self._draw_small = partial(entry, address_of(self._small_frame))
        self._target: RenderTarget | None = None
        self._settings: FilmSettings | None = None
        self._layers: Layers | None = None

    def _tile_pass(self, finish: Code, paints: bool) -> TilePass:
        return TilePass(
            width=self._size[0],
            height=self._size[1],
            bins=self._bins,
            paints=paints,
            batches=[batch.arguments for batch in self.batches],
            upsampler=loaded(coarse_upsampler(self._tile_format)),
            finish=loaded(finish),
            film=self._film,
        )

    def lay_plate(self, plate: np.ndarray, target: RenderTarget) -> None:
        """Sets the footage to draw over. It comes before `paint`, which may skip pixels."""
        self._film.plate = plate.view(np.uint32).ravel()
        if not self._writes_all:
            ctypes.memmove(target.pixels, plate.ctypes.data, plate.nbytes)

    def paint(
        self,
        splats: int,
        target: RenderTarget,
        settings: FilmSettings,
        layers: Layers | None,
        threads: int,
    ) -> int:
        """Draws the batches as they were last prepared. Returns 0 if no splat was in the frame."""
        if not (splats or self._writes_all):
            return 0
        bins, film = self._bins, self._film
        if target is not self._target:
            film.pixels, film.pitch = target.pixels, target.pitch
            film.shifts[:] = target.shifts or 0
            self._target = target
        if settings is not self._settings:
            film.exposure, film.background[:] = settings.exposure, settings.background
            self._settings = settings
        if layers and layers is not self._layers:
            film.layers = layers.color
            film.depths = self._painting.depths = layers.depths
            self._layers = layers
        bins.reserve(splats)
        if self._draw_small and splats < _SMALL_FRAME:
            entries = self._draw_small(splats, 0)
            if entries >= 0:
                return entries
        else:
            for batch in self.batches:
                batch.write_records(threads)
        entries = bins.fill(splats, threads)
        self._run(self._painting, entries, threads)
        if self._bloom:
            bloom, writing = self._bloom
            bloom.blur(settings.bloom, threads)
            self._run(writing, 0, threads)
        return entries

    def _run(self, tile_pass: TilePass, entries: int, threads: int) -> None:
        tiles, loop, address = self._tiles, self._loop, address_of(tile_pass)
        if entries * _NS_PER_ENTRY + self._writes_all * tiles * _NS_PER_TILE < WORTH_A_THREAD_NS:
            loop(address, 0, tiles)
            return
        runs = min(max(threads * _RUNS_PER_THREAD, entries // _ENTRIES_PER_RUN), tiles)
        each(lambda n: loop(address, tiles * n // runs, tiles * (n + 1) // runs), runs, threads)
