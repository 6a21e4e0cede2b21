"""Bins a frame's marks, and has threads paint its tiles and write them to the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.film.bloom import Bloom
from motes.raster.film.graphs import FilmFormat
from motes.raster.film.writing import FILM, tile_saver, tile_writer
from motes.raster.layers import Layers
from motes.raster.native import Arguments, Routine
from motes.raster.tiles.batch import Batch
from motes.raster.tiles.binning import Bins
from motes.raster.tiles.layout import (
    BLOCKS,
    DEPTH_PLANES,
    FRAME,
    LANES,
    TILE_FLOATS,
    TILE_HEIGHT,
    TILE_WIDTH,
    TileFormat,
)
from motes.raster.tiles.painting import coarse_spreader, tile_walker

_NS_PER_ENTRY, _NS_PER_TILE = 100, 2000
_RUNS_PER_THREAD = 16
"""Tiles are handed out in this many runs, so that threads finish together."""
_ENTRIES_PER_RUN = 50_000
"""Heavy frames take more runs, so that an interrupt is soon heard."""

_spare_tiles: list[tuple[np.ndarray, int]] = []


class Target(NamedTuple):
    """Where a frame goes: its first pixel's address, and the words from one row to the next.

    On a screen, `shifts` say where red, green, blue and alpha lie in a word.
    """

    pixels: int
    pitch: int
    shifts: tuple[int, ...] = ()


class Compositor:
    """All that is kept from frame to frame for one size, film and list of batches."""

    def __init__(
        self, size: tuple[int, int], film: FilmFormat, form: TileFormat, batches: Sequence[Batch]
    ) -> None:
        self.film, self.batches, self._size, self._form = film, batches, size, form
        self._across, down = -(-size[0] // TILE_WIDTH), -(-size[1] // TILE_HEIGHT)
        self._tiles = self._across * down
        self._writes_all = film.output != "screen" or film.has_layers
        self._walker = tile_walker(form, self._writes_all)
        self._bins = Bins(self._across, down, any(batch.is_sorted for batch in batches))
        self._writing = Arguments(FILM, width=size[0], height=size[1], starts=self._bins.starts)
        self._painting = self._frame(
            tile_saver(film.for_bloom()) if film.has_bloom else tile_writer(film)
        )
        addresses = np.array([batch.arguments.address for batch in batches], np.int64)
        self._painting.update({"starts": self._bins.starts, "batches": addresses})
        self._target: Target | None = None
        if film.has_bloom:
            self._add_bloom()

    def _frame(self, finish: Routine) -> Arguments:
        width, height = self._size
        given = {"finish": finish, "spread": coarse_spreader(self._form), "film": self._writing}
        return Arguments(FRAME, width=width, height=height, across=self._across, **given)

    def _add_bloom(self) -> None:
        """With bloom, a second walk paints nothing, and writes out the tiles that were saved."""
        self._bloom = bloom = Bloom(*self._size)
        self._writing["kept"] = aligned(self._tiles * BLOCKS * self.film.channels * LANES)
        for name, grid in (("means", bloom.means), ("glow", bloom.glow)):
            self._writing.update({name: grid, f"{name}_pitch": grid.shape[1]})
        self._second_walk = self._frame(tile_writer(self.film))
        self._second_walk["starts"] = np.zeros(self._tiles + 1, np.int64)

    def load_film(self, exposure: float, bloom: float, background: Sequence[float]) -> None:
        self._writing["exposure"], self._bloom_strength = exposure, bloom
        self._writing.update({f"background.{n}": part for n, part in enumerate(background)})

    def paint(self, target: Target, layers: Layers | None, threads: int) -> int:
        """Draws the batches as they were last prepared. Returns 0 if no mark was in the frame."""
        bins, count = self._bins, 0
        bins.make_room(sum([batch.room for batch in self.batches]))
        for batch in self.batches:
            batch.enter(bins, count, threads)
            count += batch.room
        if not (count or self._writes_all):
            return 0
        entries = bins.fill(count, threads)
        self._painting["entries"] = bins.entries
        if target != self._target:
            self._set_target(target)
        if layers:
            self._writing["layers"] = layers.color
            self._painting.update({name: getattr(layers, name) for name in DEPTH_PLANES})
        self._walk(self._painting, entries, threads)
        if self.film.has_bloom:
            self._bloom.spread(self._bloom_strength, threads)
            self._walk(self._second_walk, 0, threads)
        return entries

    def _set_target(self, target: Target) -> None:
        self._target, self._writing["pixels"], self._writing["pitch"] = target, *target[:2]
        self._writing.update({f"shifts.{n}": shift for n, shift in enumerate(target.shifts)})

    def _walk(self, frame: Arguments, entries: int, threads: int) -> None:
        tiles = self._tiles
        if entries * _NS_PER_ENTRY + self._writes_all * tiles * _NS_PER_TILE < WORTH_A_THREAD_NS:
            return self._paint_tiles(frame, 0, tiles)
        runs = min(max(threads * _RUNS_PER_THREAD, entries // _ENTRIES_PER_RUN), tiles)
        each(
            lambda n: self._paint_tiles(frame, tiles * n // runs, tiles * (n + 1) // runs),
            runs,
            threads,
        )

    def _paint_tiles(self, frame: Arguments, start: int, stop: int) -> None:
        try:
            tile = _spare_tiles.pop()
        except IndexError:
            floats = aligned(TILE_FLOATS)
            tile = floats, floats.ctypes.data
        self._walker.run(frame.address, start, stop, tile[1])
        _spare_tiles.append(tile)
