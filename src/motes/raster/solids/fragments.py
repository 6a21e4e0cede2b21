"""Fragments: the pieces of surface that pixels show, kept in bands of rows for threads to share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from motes.base.threads import each
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import column
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.raster.layers import Layers
from motes.raster.lens import Lens, Optics
from motes.raster.lighting import Lighting, Surface
from motes.raster.lighting.props import MATERIAL
from motes.raster.lighting.shader import Arrays, Shader

COLUMNS = (
    *("x", "y", "depth", "normal.0", "normal.1", "normal.2", "cover", "owner"),
    *(f"material.{n}" for n in range(MATERIAL)),
    *(f"light.{n}" for n in range(4)),
)
"""The rows of a band's array, as the kernels number them."""
BAND = 48
NO_DEPTHS = np.empty((3, 0, 0), np.float32)

Drawing = Callable[[int, np.ndarray], int]
"""Fills an array with the fragments of the band at a top row, and counts them, even if too many."""


def surface_of_fragment(lens: Lens) -> Surface:
    pixel = f.vec(column("x"), column("y")) + 0.5
    point = Optics(lens).from_pixel(pixel, column("depth"))
    point = Vec((point.x, point.y, 0.0)) if lens.is_canvas else point
    normal = f.normalize(column_vector("normal", 3))
    return Surface(point, normal, column_vector("material", MATERIAL))


def lit_shader(view: View, lens: Lens, lighting: Lighting) -> Shader:
    return Shader(view, named_parts("light", lighting.on_surface(surface_of_fragment(lens))))


class Fragments:
    def __init__(self, lens: Lens, threads: int) -> None:
        self._width, self._height, self._threads = lens.width, lens.height, threads
        self._tops = range(0, lens.height, BAND)
        self._bands = [np.empty((len(COLUMNS), 0), np.float32) for _ in self._tops]
        self._counts = [0] * len(self._tops)
        self._spare_samples: list[tuple[np.ndarray, np.ndarray]] = []

    def draw(self, drawing: Drawing) -> None:
        def draw_band(n: int) -> int:
            while (count := drawing(self._tops[n], self._bands[n])) > self._bands[n].shape[1]:
                # An odd number of cache lines keeps the rows from evicting each other.
                room = (count * 3 // 2 // 16 | 1) * 16 + 32
                self._bands[n] = np.empty((len(COLUMNS), room), np.float32)
            return count

        self._counts = each(draw_band, len(self._tops), self._threads)

    @contextmanager
    def samples(self, top: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Lends the scratch in which a band is drawn. The kernels leave it clean."""
        try:
            samples, seen = self._spare_samples.pop()
        except IndexError:
            samples = np.empty((BAND, self._width, 4, 5), np.float32)
            seen = np.zeros((BAND, self._width), np.uint8)
        yield samples, seen[: self._height - top]
        self._spare_samples.append((samples, seen))

    def shade(self, shader: Shader, tables: Arrays) -> None:
        for band, count in zip(self._bands, self._counts, strict=True):
            if count:
                shader.run(tables | dict(zip(COLUMNS, band, strict=True)), count)

    def lay_down(self, layers: Layers, level: float | None, with_depth: bool = True) -> None:
        """`level` is the one depth that they all have on a canvas."""
        from motes.raster.solids._kernels import lay_down

        depths = layers.depths if with_depth else NO_DEPTHS
        arguments = layers.color, depths, math.nan if level is None else level
        filled = [pair for pair in zip(self._bands, self._counts, strict=True) if pair[1]]
        each(lambda n: lay_down(*filled[n], *arguments), len(filled), self._threads)


def boxes_round(lens: Lens, middles: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Left, right, top and bottom of the pixels that spheres in view space (3, n) may touch."""
    nearest = middles[2] - radii
    if lens.is_perspective:
        depths = np.maximum([nearest, middles[2] + radii], 1e-6 * lens.near)[:, None]
        low = ((middles[:2] - radii) / depths).min(axis=0)
        high = ((middles[:2] + radii) / depths).max(axis=0)
    else:
        low, high = middles[:2] - radii, middles[:2] + radii
    center = np.reshape(lens.center, (2, 1))
    return pixel_boxes(lens, low * lens.focal + center, high * lens.focal + center)


def pixel_boxes(lens: Lens, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Boxes of whole pixels round corners (2, n), and a last one round them all."""
    boxes = np.empty((low.shape[1] + 1, 4), np.int32)
    for axis, side in enumerate((lens.width, lens.height)):
        boxes[:-1, 2 * axis] = first = np.clip(low[axis], 0, side)
        boxes[:-1, 2 * axis + 1] = last = np.clip(np.ceil(high[axis]), 0, side)
        boxes[-1, 2 * axis : 2 * axis + 2] = first.min(initial=side), last.max(initial=0)
    return boxes


def copies_drawing(
    fragments: Fragments,
    lens: Lens,
    layers: Layers,
    kernel: Callable[..., int],
    boxes: np.ndarray,
    materials: np.ndarray,
    is_layered: bool,
    *geometry: Any,
) -> Drawing:
    """Binds `draw_balls` or `draw_meshes`. On a canvas, what comes later is always on top."""
    depths = NO_DEPTHS if lens.is_canvas else layers.depths
    shared = depths, lens.near, boxes, np.ascontiguousarray(materials, np.float32), is_layered

    def drawing(top: int, out: np.ndarray) -> int:
        if top >= boxes[-1, 3] or top + BAND <= boxes[-1, 2]:
            return 0
        with fragments.samples(top) as scratch:
            return kernel(*scratch, top, *shared, out, *geometry)

    return drawing
