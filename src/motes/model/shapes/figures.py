"""Shapes made from pictures and tile maps."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np

from motes.assets.images import read_image
from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import editable, lookup
from motes.formula.vectors import Color
from motes.geometry import outlines
from motes.geometry.arrays import frozen
from motes.geometry.contours import area_below_zero, area_of_cells
from motes.geometry.outlines import Outline
from motes.geometry.sweeps import FLAT, UPRIGHT, extrude
from motes.geometry.tiles import TileOutline
from motes.geometry.triangles import Triangles
from motes.model.description import described
from motes.model.field_types import Converted, NumberArray, Schema, is_list
from motes.model.fields import File, Points, Positive
from motes.model.shapes import sampling, scatter
from motes.model.shapes.flat import Figure
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.shape import Shape, or_meters
from motes.model.wording import within

MAX_TILES = 1_000_000
_MAX_SAMPLED_SIDE = 2048
_MAX_TRACED_SIDE = 512


@described
class Image(Figure):
    """A picture, centred on its origin. In 3D it stands upright and faces +z.

    Particles are born in proportion to its alpha, and `shape_color` is the pixel's colour. Its
    edge, and its form as an object, is where the alpha is half of the highest.
    """

    _axes: ClassVar[np.ndarray] = UPRIGHT

    file: File
    """A PNG, JPEG, WebP, GIF, BMP, TIFF or TGA file."""
    height: Positive | None = None
    """One meter by default. The width follows from the picture."""

    def half_size(self, dimensions: int) -> np.ndarray:
        """Half the width and height of the whole picture, clear parts included."""
        rows, columns, _ = self._pixels().shape
        return np.array([columns / rows, 1]) * or_meters(self.height, 1, dimensions) / 2

    def _pixels(self, max_side: int | None = None) -> np.ndarray:
        with within("file"):
            pixels = read_image(self.file)
        step = -(-max(pixels.shape[:2]) // max_side) if max_side else 1
        return _shrunk(pixels, step) if step > 1 else pixels

    def _visible(self, max_side: int) -> np.ndarray:
        pixels = self._pixels(max_side)
        if not pixels[..., 3].any():
            raise EffectError("is wholly transparent.", "file", self.file)
        return pixels

    def _figure(self, dimensions: int) -> Outline:
        alpha, half = self._visible(_MAX_TRACED_SIDE)[..., 3], self.half_size(dimensions)
        pixel = 2 * half / alpha.shape[::-1]
        # A border of its own pixels carries opaque sides out to the frame, where they are cut.
        levels = np.pad(alpha.max() / 2 - alpha.T, 1, "edge")
        area = area_below_zero(levels, -half - pixel / 2, pixel, np.array([-half, half]))
        return outlines.around(area)

    def _face_distribution(self, dimensions: int) -> ShapeDistribution:
        pixels, half = self._visible(_MAX_SAMPLED_SIDE), self.half_size(dimensions)
        rows, columns = np.nonzero(pixels[..., 3])
        shown, cells = pixels[rows, columns], np.stack([columns, rows], axis=1)
        table = scatter.AliasTable(shown[:, 3], "area", cell=cells, color=shown[:, :3])

        def draw(sampler: Sampler) -> ShapeSample:
            item = table.draw(sampler)
            cell = item["cell"] + f.vec(sampler.uniform(), sampler.uniform())
            position = cell * sampling.sizes(2 * half / pixels.shape[1::-1]) - sampling.sizes(half)
            return ShapeSample(position, f.normalize(position), Color(item["color"]))

        return ShapeDistribution(draw, table.tables)

    def _edge_distribution(self, dimensions: int) -> ShapeDistribution:
        pixels, half = self._visible(_MAX_TRACED_SIDE), self.half_size(dimensions)
        edge, counts = super()._edge_distribution(dimensions), np.array(pixels.shape[1::-1])

        def draw(sampler: Sampler) -> ShapeSample:
            sample = edge.draw(sampler)
            point = (sample.position + sampling.sizes(half)) * sampling.sizes(counts / (2 * half))
            # Half a pixel in, since the colour of a clear pixel means nothing.
            column, row = f.clamp(f.floor(point - sample.normal / 2), 0, sampling.sizes(counts - 1))
            first = (row * editable(counts[0]) + column).as_uint() * 4
            return sample._replace(color=Color(lookup("shape.pixels", first + k) for k in range(3)))

        return ShapeDistribution(draw, {**edge.tables, "shape.pixels": frozen(pixels.ravel())})


class _TileGrid(NumberArray):
    """Rows of numbers or of characters, held as ones and zeros."""

    def __init__(self) -> None:
        super().__init__(np.float64, 2, wording='rows of numbers, or of text such as "##..#"')

    def read(self, raw: object) -> np.ndarray:
        rows = raw.strip("\r\n").splitlines() if isinstance(raw, str) else raw
        if is_list(rows) and len(rows) and all(isinstance(row, str) for row in rows):
            lines = list(map(str, rows))
            width = max(map(len, lines))
            self._refuse_large(width * len(rows))
            rows = [[mark not in " .0" for mark in line.ljust(width)] for line in lines]
        cells = super().read(rows)
        self._refuse_large(cells.size)
        return frozen(cells > 0, np.uint8)

    def _refuse_large(self, count: int) -> None:
        if count > MAX_TILES:
            raise EffectError(f"has {count:,} tiles, above the limit of {MAX_TILES:,}.")

    def write(self, value: np.ndarray) -> object:
        return ["".join(".#"[cell] for cell in row) for row in value.tolist()]

    def schema(self) -> Schema:
        return {"type": ["array", "string"], "x-kind": "array"}


@described
class Tiles(Shape):
    """A game's level, with its first tile's corner at the origin.

    On a canvas its rows run down. In 3D they run along z, and each tile is a cube on the ground.
    """

    grid: Annotated[Converted[np.ndarray, Points | Sequence[str]], _TileGrid()]
    """A number above 0 is a tile. In text, anything but a space, "." or "0" is one."""
    size: Positive | None = None
    """The side of a tile. One meter by default."""

    def _outline(self) -> Outline:
        return TileOutline(self.grid, or_meters(self.size, 1, 2))

    def _surface(self) -> Triangles:
        size = or_meters(self.size, 1, 3)
        return extrude(outlines.around(area_of_cells(self.grid, size)), FLAT, 0, size)

    def _closed_surface(self) -> Triangles:
        return self.surface()


def _shrunk(pixels: np.ndarray, step: int) -> np.ndarray:
    """Each block of `step` pixels a side as one, with its colours weighted by alpha."""
    sums = pixels.copy()
    sums[..., :3] *= pixels[..., 3:]
    for axis in (0, 1):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], step), axis)
    sums[..., :3] /= np.maximum(sums[..., 3:], 1e-30)
    return sums
