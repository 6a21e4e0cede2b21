"""Bins a frame's splats, and has threads paint its tiles and write them to the picture."""

from collections.abc import Sequence
from typing import NamedTuple

from motes.backend.blocks import address_of
from motes.backend.code import Code
from motes.backend.tracing import loaded
from motes.base.memory import aligned
from motes.base.threads import WORTH_A_THREAD_NS, each
from motes.raster.film.bloom import Bloom
from motes.raster.film.graphs import FilmFormat
from motes.raster.film.writing import FilmArguments, tile_saver, tile_writer
from motes.raster.layers import Layers
from motes.raster.tiles.batch import SplatBatch
from motes.raster.tiles.binning import Bins
from motes.raster.tiles.layout import BLOCKS, LANES, TILE_HEIGHT, TILE_WIDTH, TileFormat
from motes.raster.tiles.painting import TilePass, coarse_upsampler, tile_loop

_NS_PER_ENTRY, _NS_PER_TILE = 100, 2000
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


class FilmSettings(NamedTuple):
    """The film's numbers in one frame. `exposure` is a factor, and `background` a plain colour."""

    exposure: float
    bloom: float
    background: Sequence[float]


class Compositor:
    """The tile passes for one size, film format and list of batches, with their buffers."""

    def __init__(
        self,
        size: tuple[int, int],
        film: FilmFormat,
        tile_format: TileFormat,
        batches: Sequence[SplatBatch],
    ) -> None:
        self.film, self.batches, self._size, self._tile_format = film, batches, size, tile_format
        across, down = -(-size[0] // TILE_WIDTH), -(-size[1] // TILE_HEIGHT)
        self._tiles = across * down
        self._writes_all = film.output != "screen" or film.has_layers
        self._loop = tile_loop(tile_format, self._writes_all).load()
        self._bins = Bins(across, down, any(batch.is_sorted for batch in batches))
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

    def paint(
        self, target: RenderTarget, settings: FilmSettings, layers: Layers | None, threads: int
    ) -> int:
        """Draws the batches as they were last prepared. Returns 0 if no splat was in the frame."""
        bins, film, count = self._bins, self._film, 0
        bins.reserve(sum([batch.padded_count for batch in self.batches]))
        for batch in self.batches:
            batch.write_records(bins, count, threads)
            count += batch.padded_count
        if not (count or self._writes_all):
            return 0
        entries = bins.fill(count, threads)
        if target != self._target:
            film.pixels, film.pitch = target.pixels, target.pitch
            film.shifts[:] = target.shifts or 0
            self._target = target
        if settings is not self._settings:
            film.exposure, film.background[:] = settings.exposure, settings.background
            self._settings = settings
        if layers and layers is not self._layers:
            film.layers, self._painting.depths = layers.color, layers.depths
            self._layers = layers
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
