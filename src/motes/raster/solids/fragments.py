"""Fragments: the pieces of surface that pixels show, kept in bands of rows for threads to share.

They pass through three steps. Drawing says which shape each is of, resolving finds its depth,
normal, material and how much of it shows, and shading finds its light.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motes.base.threads import each
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, column, constant, lookup, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.raster.layers import FAR, Layers
from motes.raster.lens import Lens, Projection
from motes.raster.lighting import Lighting, Surface
from motes.raster.native import Arguments, aligned
from motes.raster.objects import MATERIAL
from motes.raster.scan import coverage
from motes.raster.scan.triangles import triangle_at
from motes.raster.shader import Arrays, Shader, divided, flat, kept_shader, looked_up
from motes.raster.solids.blending import LAYING, lay_down

ROWS = 24
_WORDS = ("pixel", "shape", "mask")
_REALS = (
    *("place.0", "place.1", "level", "facing.0", "facing.1", "facing.2", "share"),
    *(f"paint.{n}" for n in range(MATERIAL)),
)
_SPARE = 2 * coverage.LANES
"""Room that the native loops may read or write past a band's last fragment."""
_buffers: list[tuple[np.ndarray, np.ndarray]] = []


class Fragments:
    def __init__(self, view: View, lens: Lens) -> None:
        self._width, self._height, self._threads = lens.width, lens.height, view.threads
        self._counts = [0] * -(-lens.height // ROWS)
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
        self._light = np.empty((4, size), np.float32)
        self._columns = flat("shine", self._light)
        self._columns |= zip(_WORDS, np.zeros((len(_WORDS), size), np.uint32), strict=True)
        self._columns |= zip(_REALS, np.empty((len(_REALS), size), np.float32), strict=True)

    def draw(self, shapes: coverage.Primitives, is_layered: bool) -> None:
        pitch = -(-self._width // 4) * 4
        arguments = shapes.arguments(width=self._width, height=self._height, pitch=pitch, rows=ROWS)
        run = coverage.draw_fragments(shapes.are_balls, is_layered).run

        def draw_band(band: int) -> int:
            buffers = _clean_buffers(4 * pitch * ROWS)
            count: int = run(arguments.address, band, *(part.ctypes.data for part in buffers))
            _buffers.append(buffers)
            return count

        while True:
            arguments.update(
                {"starts": self._starts} | {name: self._columns[name] for name in _WORDS}
            )
            self._counts = each(draw_band, len(self._counts), self._threads)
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

    def lay_down(self, layers: Layers, with_depth: bool = True) -> None:
        arguments = Arguments(
            LAYING,
            **{name: self._columns[name] for name in ("pixel", "mask", "level")},
            light=self._light,
            room=self._light.shape[1],
            color=layers.color,
            depths=layers.depths,
            plane=layers.depth.size,
        )
        run = lay_down(with_depth).run
        self._in_bands(lambda start, stop: run(arguments.address, start, stop, 0))

    def _in_bands(self, work: Callable[[int, int], Any]) -> None:
        starts = self._starts.tolist()
        spans = [(starts[n], starts[n] + count) for n, count in enumerate(self._counts) if count]
        each(lambda n: work(*spans[n]), len(spans), self._threads)


def _clean_buffers(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The samples of a band, which no other thread has. They are shared by all pictures."""
    try:
        while len((buffers := _buffers.pop())[0]) < size:
            pass
    except IndexError:
        buffers = aligned(size), aligned(size, np.uint32)
        buffers[0][:], buffers[1][:] = -FAR, coverage.NOBODY
    return buffers


def resolver(view: View, lens: Lens, are_balls: bool) -> Shader:
    """It looks up the shapes as they were drawn, "material" by their owner, and the layers."""

    def stores() -> dict[str, Any]:
        shape, mask = column("shape", UINT), column("mask", UINT)
        bits = [((mask >> n) & 1).as_float() for n in range(4)]
        # The middle of the samples that it covers is inside it, which the pixel's may not be.
        inset = Vec(f.dot(Vec(bits), Vec(axis)) for axis in coverage.SAMPLES.T) * (1 / sum(bits))
        place = divided(column("pixel", UINT), uniform("lens.width")) + inset
        depth, normal = (_ball_at if are_balls else triangle_at)(shape, place, lens.is_perspective)
        material = looked_up("material", MATERIAL, lookup("owner", shape))
        found = placed_among_layers(lens, place, depth, normal, sum(bits) * 0.25)
        found |= named_parts("place", place) | named_parts("facing", normal)
        return found | named_parts("paint", material)

    return kept_shader(view, ("resolver", lens.is_perspective, are_balls), stores)


def _ball_at(shape: Node, pixel: Vec, is_perspective: bool) -> tuple[Node, Vec]:
    x, y, pixels, depth, radius = (lookup(name, shape) for name in coverage.BALL[-5:])
    u, v = (pixel - f.vec(x, y)) * (1 / pixels)
    bulge = f.sqrt(f.max(1 - u * u - v * v, 0.0))
    sight = f.vec(0.0, 0.0, 1.0)
    if is_perspective:
        aside = f.vec(x - uniform("lens.center.0"), y - uniform("lens.center.1"))
        sight = f.normalize(f.vec(aside, uniform("lens.focal")))
    normal = f.vec(u * sight.z, v * sight.z, -(u * sight.x + v * sight.y)) - sight * bulge
    return depth - radius * bulge, f.normalize(normal)


def placed_among_layers(
    lens: Lens, place: Vec, depth: Node, normal: Vec, share: Any
) -> dict[str, Any]:
    """A fragment's "level" in the layers, and the "share" of its pixel that they leave to it."""
    if lens.is_canvas:
        return {"level": uniform("canvas.level"), "share": share}
    projection, pixel = Projection(lens), column("pixel", UINT)
    there, hiding, behind = looked_up("depths", 3, pixel)

    def slope(step: Any) -> Any:
        """The gentler of the steps on both sides, since one may be a cliff."""
        before = there - lookup("depths.0", pixel - step)
        after = lookup("depths.0", pixel + step) - there
        return f.max(f.min(before, after), 0.0) + f.min(f.max(before, after), 0.0)

    # Where two surfaces cut, the line between them is found from their slopes.
    theirs = f.vec(slope(1), slope(projection.width.as_uint()))
    ray = projection.from_pixel(place, constant(1)) if lens.is_perspective else f.vec(0.0, 0.0, 1.0)
    own = Vec(normal[:2]) / (projection.scale_at(depth) * f.max(-f.dot(normal, ray), 0.3))
    slack = 1e-5 * abs(depth) + 1e-20
    gap = there + f.dot(theirs, f.fract(place) - 0.5) - depth + slack
    ahead = f.clamp(0.5 + gap / (f.length(theirs - own) * share + slack))
    shown = f.mix(f.where(depth < behind, 1 - hiding, 0.0), 1.0, ahead)
    return {"level": depth, "share": share * shown}


def surface_of_fragment(lens: Lens) -> Surface:
    depth: Any = 0.0 if lens.is_canvas else column("level")
    point = Projection(lens).from_pixel(column_vector("place", 2), depth)
    return Surface(point, column_vector("facing", 3), column_vector("paint", MATERIAL))


def lit_shader(view: View, lens: Lens, lighting: Lighting) -> Shader:
    def stores() -> dict[str, Any]:
        light = lighting.on_surface(surface_of_fragment(lens))
        return named_parts("shine", f.min(light, FAR) * column("share"))

    return kept_shader(view, ("lit", lighting), stores)
