"""Fragments: the pieces of surface that pixels show, kept in bands of rows for threads to share.

They pass through three steps. Drawing says which shape each is of, resolving finds its depth,
normal, material and how much of it shows, and shading finds its light.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motes.backend.blocks import address_of
from motes.backend.functions.entries import code_of
from motes.base.memory import aligned
from motes.base.threads import each
from motes.engine.view import View
from motes.raster.layers import FAR, Layers
from motes.raster.objects import MATERIAL
from motes.raster.projection import Projection
from motes.raster.scan import coverage
from motes.raster.shader import Shader
from motes.raster.solids.blending import BlendArguments, blend_fragments
from motes.raster.tables import Arrays, named_planes

ROWS = 24
"""Those of one band."""
_U32_COLUMNS = ("pixel", "shape", "mask")
_F32_COLUMNS = (
    *("place.0", "place.1", "level", "facing.0", "facing.1", "facing.2", "share"),
    *(f"paint.{n}" for n in range(MATERIAL)),
)
_SPARE = 2 * coverage.LANES
"""Room that the native loops may read or write past a band's last fragment."""
_buffers: list[coverage.SampleBuffers] = []


class Fragments:
    """A list of fragments as columns, with room for each band of rows."""

    def __init__(self, view: View, proj: Projection) -> None:
        self._width, self._height, self._threads = proj.width, proj.height, view.threads
        self._counts = [0] * -(-proj.height // ROWS)
        self._starts = np.zeros(len(self._counts) + 1, np.int64)
        self._make_room()

    def _has_room(self) -> bool:
        return bool((np.diff(self._starts) - _SPARE >= self._counts).all())

    def _make_room(self) -> None:
        """Leaves enough for what is in each band to grow, or to move to the bands near it."""
        nearby = sliding_window_view(np.pad(self._counts, 2), 5).max(axis=1)
        rooms = (nearby * 5 // 4 + max(self._counts) // 8 + 2 * _SPARE) // 16 * 16
        self._starts[1:] = np.cumsum(rooms)
        # An odd number of cache lines keeps the columns from evicting each other.
        size = (self._starts[-1] // 16 | 1) * 16
        self._light = np.empty((5, size), np.float32)
        self._columns = named_planes("lit", self._light[:4]) | {"cover": self._light[4]}
        self._columns |= zip(
            _U32_COLUMNS, np.zeros((len(_U32_COLUMNS), size), np.uint32), strict=True
        )
        self._columns |= zip(
            _F32_COLUMNS, np.empty((len(_F32_COLUMNS), size), np.float32), strict=True
        )

    def draw(self, shapes: coverage.Primitives, is_layered: bool) -> None:
        """Makes the fragments of these shapes. If a band overflows, it grows and draws again."""
        pitch = -(-self._width // 4) * 4
        draw = coverage.draw_fragments(shapes.are_balls, is_layered).load()

        def draw_band(job: coverage.FragmentArguments, band: int) -> int:
            buffers = _clean_buffers(4 * pitch * ROWS)
            buffers.job = address_of(job)
            count = draw(address_of(buffers), band * ROWS, min((band + 1) * ROWS, self._height))
            _buffers.append(buffers)
            return count

        while True:
            job = coverage.FragmentArguments(
                columns=shapes.column_block(),
                count=shapes.size,
                limit=shapes.limit,
                width=self._width,
                pitch=pitch,
                rows=ROWS,
                starts=self._starts,
                **{name: self._columns[name] for name in _U32_COLUMNS},
            )
            self._counts = each(partial(draw_band, job), len(self._counts), self._threads)
            if self._has_room():
                return
            self._make_room()

    def take(self, pixels: np.ndarray) -> None:
        """Makes one fragment for each of these pixels, which are numbered in rising order."""
        starts = np.arange(1, len(self._counts)) * ROWS * self._width
        bands = np.split(pixels, np.searchsorted(pixels, starts))
        self._counts = [len(band) for band in bands]
        if not self._has_room():
            self._make_room()
        for n, band in enumerate(bands):
            self._columns["pixel"][self._starts[n] :][: len(band)] = band
            self._columns["mask"][self._starts[n] :][: len(band)] = 0

    def run(self, shader: Shader, tables: Arrays) -> None:
        if any(self._counts):
            self._in_bands(shader.bound(tables | self._columns))

    def blend_into(self, layers: Layers, with_depth: bool = True, erases: bool = False) -> None:
        """Blends the fragments. With `erases`, "cover" and not alpha says how much they hide."""
        arguments = BlendArguments(
            **{name: self._columns[name] for name in ("pixel", "mask", "level")},
            light=self._light,
            color=layers.color.reshape(4, -1),
            depths=layers.depths.reshape(3, -1),
        )
        blend = code_of(blend_fragments, with_depth=with_depth, planes=4 + erases).load()
        self._in_bands(partial(blend, address_of(arguments)))

    def _in_bands(self, work: Callable[[int, int], object]) -> None:
        starts = self._starts.tolist()
        spans = [(starts[n], starts[n] + count) for n, count in enumerate(self._counts) if count]
        each(lambda n: work(*spans[n]), len(spans), self._threads)


def _clean_buffers(size: int) -> coverage.SampleBuffers:
    """The samples of a band, which no other thread has. They are shared by all pictures."""
    try:
        while len((buffers := _buffers.pop()).nearness) < size:
            pass
    except IndexError:
        buffers = coverage.SampleBuffers(nearness=aligned(size), shapes=aligned(size, np.uint32))
        buffers.nearness[:], buffers.shapes[:] = -FAR, coverage.NO_PRIMITIVE
    return buffers
