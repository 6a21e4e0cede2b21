"""The easel: bins a frame's marks, and has threads paint and develop its tiles."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.batch import Batch
from motes.raster.binning import Bins
from motes.raster.bloom import Bloom
from motes.raster.developing import FILM, developer, keeper
from motes.raster.film import Stock
from motes.raster.layers import Layers
from motes.raster.native import Arguments, Routine, aligned
from motes.raster.painting import coarse_spreader, tile_walker
from motes.raster.tiles import (
    BLOCKS,
    DEPTH_PLANES,
    FRAME,
    LANES,
    TILE_FLOATS,
    TILE_HEIGHT,
    TILE_WIDTH,
    TileFormat,
)

_NS_PER_ENTRY, _NS_PER_TILE = 60, 2000
_RUNS_PER_THREAD = 16
"""Tiles are handed out in this many runs, so that threads finish together."""
_ENTRIES_PER_RUN = 100_000
"""Heavy frames take more runs, so that an interrupt is soon heard."""

_KEPT_EASELS = 3

_spare_tiles: list[tuple[np.ndarray, int]] = []
_spare_easels: dict[tuple[Any, ...], "Easel"] = {}


class Easel:
    """All that is kept from frame to frame for one size and stock."""

    def __init__(self, size: tuple[int, int], stock: Stock, has_depth: bool) -> None:
        self._size, self._stock = size, stock
        self._across, self._down = -(-size[0] // TILE_WIDTH), -(-size[1] // TILE_HEIGHT)
        form = TileFormat(stock.channels, has_depth)
        self._spreader = coarse_spreader(form)
        self._walker = tile_walker(form)
        self._bins = Bins()
        self._film = Arguments(FILM, width=size[0], height=size[1])
        self._painting = self._frame((keeper if stock.has_bloom else developer)(stock))
        self._batches: list[int] = []

    def _frame(self, finish: Routine) -> Arguments:
        width, height = self._size
        given = {"finish": finish, "spread": self._spreader, "film": self._film}
        return Arguments(FRAME, width=width, height=height, across=self._across, **given)

    def paint(
        self,
        batches: Sequence[Batch],
        layers: Layers | None,
        film: Mapping[str, Any],
        bloom: float,
        threads: int,
    ) -> int:
        """Draws prepared batches. `film` has the frame's pixels, and whatever else the stock needs.

        Returns 0 if no mark was in the frame.
        """
        entries = self._bin(batches, threads)
        self._film.update(film)
        if layers:
            self._film.update({"layers": layers.color})
            self._painting.update({name: getattr(layers, name) for name in DEPTH_PLANES})
        developing = self._developing if self._stock.has_bloom else None
        self._walk(self._painting, entries, threads)
        if developing:
            self._film.update({"starts": self._bins.starts})
            self._bloom.spread(bloom)
            self._walk(developing, 0, threads)
        return entries

    def _bin(self, batches: Sequence[Batch], threads: int) -> int:
        bins, first = self._bins, 0
        is_sorted = any(batch.is_sorted for batch in batches)
        bins.make_room(sum(batch.room for batch in batches), is_sorted)
        for batch in batches:
            batch.enter(bins, first, threads)
            first += batch.room
        entries = bins.fill(first, is_sorted, self._across, self._down, threads)
        addresses = [batch.arguments.address for batch in batches]
        if addresses != self._batches:
            self._batches = addresses
            self._painting.update({"batches": np.array(addresses, np.int64)})
        self._painting.update({"starts": bins.starts, "entries": bins.entries})
        return entries

    @cached_property
    def _bloom(self) -> Bloom:
        return Bloom(*self._size)

    @cached_property
    def _developing(self) -> Arguments:
        """With bloom, a second walk paints nothing, and develops the tiles that were kept."""
        tiles, means, glow = self._across * self._down, self._bloom.means, self._bloom.glow
        self._film.update(
            {
                "kept": aligned(tiles * BLOCKS * self._stock.channels * LANES),
                "means": means,
                "means_pitch": means.shape[1],
                "glow": glow,
                "glow_pitch": glow.shape[1],
            }
        )
        frame = self._frame(developer(self._stock))
        frame.update({"starts": np.zeros(tiles + 1, np.int64)})
        return frame

    def _walk(self, frame: Arguments, entries: int, threads: int) -> None:
        tiles = self._across * self._down
        is_all_written = self._stock.output != "screen" or self._stock.has_layers
        if entries * _NS_PER_ENTRY + is_all_written * tiles * _NS_PER_TILE < WORTH_A_THREAD_NS:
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


@contextmanager
def easel_for(size: tuple[int, int], stock: Stock, has_depth: bool) -> Iterator[Easel]:
    """Lends an easel. Effects share them, so that a new one finds its easel ready."""
    key = size, stock, has_depth
    easel = _spare_easels.pop(key, None) or Easel(*key)
    yield easel
    _spare_easels[key] = easel
    for oldest in list(_spare_easels)[:-_KEPT_EASELS]:
        _spare_easels.pop(oldest, None)
