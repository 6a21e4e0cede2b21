"""The colour at a point of a painted shape, as graph code: on a face, or from the nearest face."""

from collections.abc import Mapping

import numpy as np

from motes.backend.graphs.kernel import evaluate
from motes.formula import library as f
from motes.formula.graph import Node, column, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Color, Vec, as_vec, column_vector, named_parts
from motes.geometry.arrays import R2_STEPS, bounds_of, frozen
from motes.geometry.paint import CLAMP, MIRROR, PaintTexture, SurfacePaint
from motes.model.shapes.sampling import sizes

_GRID_CELLS = {2: 256**2, 3: 40**3}
_SAMPLES_PER_CELL = 4


def paint_tables(name: str, paint: SurfacePaint) -> dict[str, np.ndarray]:
    """The tables that `paint_at` looks up."""
    tables = {f"{name}.{part}": rows.ravel() for part, rows in paint.rows.items()}
    return tables | ({f"{name}.texels": paint.texels} if "texture" in paint.rows else {})


def paint_at(name: str, paint: SurfacePaint, face: Node, shares: Vec) -> Color:
    """The colour on a face, at the barycentric coordinates of its second and third corners."""
    rows = {part: table_row(f"{name}.{part}", face, x.shape[1]) for part, x in paint.rows.items()}
    return painted(
        name,
        paint,
        {part: blended(x, shares) for part, x in rows.items() if part != "texture"},
        rows.get("texture"),
    )


def painted(
    name: str, paint: SurfacePaint, blends: Mapping[str, Vec], texture: Vec | None
) -> Color:
    """The colour at a point, from its interpolated "colors" and "uvs" and its face's texture."""
    color = blends.get("colors", Vec([1.0] * 4))
    if texture is not None:
        # In sRGB, which is within a level or two of the product of the light.
        color = color * _texture_at(f"{name}.texels", texture, blends["uvs"])
    return Color(color[:3], 1.0 if paint.is_opaque else color[3])


def table_row(table: str, item: Node, width: int) -> Vec:
    return Vec(lookup(table, item * width + k) for k in range(width))


def blended(corners: Vec, shares: Vec) -> Vec:
    """Barycentric interpolation of `corners`, which are three vectors, end to end."""
    size = len(corners) // 3
    a, b, c = (Vec(corners[k * size : (k + 1) * size]) for k in range(3))
    return a + (b - a) * shares.x + (c - a) * shares.y


def _texture_at(texels: str, texture: Vec, uv: Vec) -> Vec:
    """A bilinear sample of a texture."""
    first, size, wraps = texture[0], Vec(texture[1:3]), texture[3:]
    place = uv * size - 0.5
    low = f.floor(place)
    xs, ys = ([_wrapped(low[n] + k, size[n], wraps[n]) for k in (0, 1)] for n in (0, 1))
    a, b, c, d = (_unpacked(lookup(texels, first + y * size.x + x, UINT)) for y in ys for x in xs)
    share = place - low
    return f.mix(f.mix(a, b, share.x), f.mix(c, d, share.x), share.y)


def _wrapped(texel: Node, size: Node, wrap: Node) -> Node:
    turns = f.floor((texel + 0.5) / size)
    within = texel - turns * size
    within = f.where((wrap == MIRROR) & (f.fract(turns * 0.5) > 0), size - 1 - within, within)
    return f.clamp(f.where(wrap == CLAMP, texel, within), 0.0, size - 1)


def _unpacked(word: Node) -> Vec:
    return Vec(((word >> shift) & 255).as_float() * (1 / 255) for shift in range(0, 32, 8))


class ColorGrid:
    """A grid of the nearest face's colour, for points that lie on no face.

    In a plane, it is that of the face in front: the one with the highest z.
    """

    def __init__(self, corners: np.ndarray, paint: SurfacePaint, dimensions: int) -> None:
        from scipy.ndimage import distance_transform_edt

        points, colors = _samples(corners, paint, _SAMPLES_PER_CELL * _GRID_CELLS[dimensions])
        self._low, high = bounds_of(corners[..., :dimensions])
        sides = np.maximum(high - self._low, (high - self._low).max() / 100 or 1.0)
        cell = (sides.prod() / _GRID_CELLS[dimensions]) ** (1 / dimensions)
        self._counts = np.ceil(sides / cell).astype(int)
        self._per_unit = self._counts / sides
        cells = ((points[:, :dimensions] - self._low) * self._per_unit).astype(int)
        places = tuple(cells.clip(0, self._counts - 1).T)
        depths, pixels = np.full(self._counts, -np.inf), np.zeros((*self._counts, 4), np.uint8)
        np.maximum.at(depths, places, points[:, -1])
        is_front = points[:, -1] == depths[places]
        pixels[tuple(axis[is_front] for axis in places)] = colors[is_front] * 255 + 0.5
        nearest = distance_transform_edt(
            np.isinf(depths), return_distances=False, return_indices=True
        )
        self._pixels = pixels[tuple(nearest)]
        self.tables = {"shape.grid": frozen(self._pixels.view("<u4").ravel(), np.uint32)}

    def at(self, position: Vec) -> Color:
        cell = f.floor((position - sizes(self._low)) * sizes(self._per_unit))
        strides = np.cumprod([1, *self._counts[:0:-1]])[::-1]
        index = f.dot(f.clamp(cell, 0.0, sizes(self._counts - 1)), sizes(strides))
        return Color(_unpacked(lookup("shape.grid", index, UINT))[:3])

    def as_paint(self, corners: np.ndarray) -> SurfacePaint:
        """The grid as a texture on other triangles in its plane."""
        uvs = (corners - self._low) * self._per_unit / self._counts
        texture = PaintTexture(self._pixels.swapaxes(0, 1), (CLAMP, CLAMP))
        return SurfacePaint(
            np.ones((len(corners), 3, 4)), uvs, np.zeros(len(corners), int), [texture]
        )


def colors_on(paint: SurfacePaint, faces: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`paint_at` for arrays: a row of sRGB and alpha for each of `faces` and row of `shares`."""
    color = paint_at("paint", paint, column("face", UINT), column_vector("shares", 2))
    columns = {"face": faces.astype(np.uint32), **{f"shares.{n}": shares[:, n] for n in (0, 1)}}
    parts = named_parts("color", f.vec(as_vec(color), color.alpha))
    found = evaluate(parts, columns | paint_tables("paint", paint), len(faces))
    return np.stack([found[name] for name in parts], axis=1)


def _samples(corners: np.ndarray, paint: SurfacePaint, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points that are spread evenly over some triangles, and their colours."""
    solid = np.pad(corners.astype(float), [(0, 0), (0, 0), (0, 3 - corners.shape[2])])
    a, b, c = solid.transpose(1, 0, 2)
    totals = np.cumsum(np.linalg.norm(np.cross(b - a, c - a), axis=1))
    faces = np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count))
    # A low-discrepancy sequence, folded onto the triangle.
    shares = np.outer(np.arange(count), R2_STEPS) % 1
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    points = a[faces] + (b - a)[faces] * shares[:, :1] + (c - a)[faces] * shares[:, 1:]
    return points, colors_on(paint, faces, shares)
