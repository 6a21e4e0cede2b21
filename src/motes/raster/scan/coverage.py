"""Scan conversion: finds the nearest triangle or ball at each sample of a band of rows.

A primitive is a row in a set of columns: its box in pixels, its owner, and what its kind adds.
*Nearness* is a reversed depth that is linear on the screen: 1 / z in perspective, and else -z. Of
two primitives that are as near, the later one wins.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import ArgumentBlock, Struct, struct
from motes.backend.ir import F32, I32, I64
from motes.backend.tracing import (
    Traced,
    TracedArray,
    TracedStruct,
    TracedVariable,
    Tracer,
    select,
    traced,
)
from motes.raster.layers import FAR

LANES = 16
SAMPLES = np.array([(0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625)])
"""Places in a pixel, on a turned grid, so that a nearly level edge passes them one by one."""
NO_PRIMITIVE = 0x7FFF_FFFF
JOINED = 16
"""A fragment's mask has a bit for each sample, and this if it shares them with the one before."""

BOX = ("left", "right", "top", "bottom")
EDGES = tuple(f"edge{n}_{part}" for n in range(3) for part in "xyc")
TRIANGLE = (*BOX, "owner", *EDGES, "near_x", "near_y", "near_c", "nearest")
"""Edges and nearness are linear in the pixel's offset from the corner of the box."""
BALL = (*BOX, "owner", "x", "y", "pixels", "depth", "radius")


@struct
class ScanArguments(Struct):
    """The primitives that a scan loop draws."""

    columns: ArgumentBlock
    """The address of each column, in the order of `TRIANGLE` or `BALL`."""
    count: int
    limit: float
    pitch: int
    """The pixels in a row of the sample buffers."""


@struct
class MapArguments(ScanArguments):
    """The arguments of `draw_map`: some primitives, and the depth map to draw them into."""

    nearness: Annotated[np.ndarray, np.float32, (-1, -1)]


@struct
class FragmentArguments(ScanArguments):
    """Where `draw_fragments` lists fragments: those of band n go from `starts[n]` to the next."""

    width: int
    """The pixels in a row of the image, by which fragments are numbered."""
    rows: int
    """The height of a band."""
    starts: Annotated[np.ndarray, np.int64]
    pixel: Annotated[np.ndarray, np.uint32]
    shape: Annotated[np.ndarray, np.uint32]
    mask: Annotated[np.ndarray, np.uint32]


@struct
class SampleBuffers(Struct):
    """What `draw_fragments` takes: one thread's depth buffer and visibility buffer for a band."""

    nearness: Annotated[np.ndarray, np.float32]
    shapes: Annotated[np.ndarray, np.uint32]
    job: int = 0
    """The address of some `FragmentArguments`, which the caller keeps alive."""


class Primitives(NamedTuple):
    """Triangles or balls that have been set up for drawing."""

    columns: dict[str, np.ndarray]
    size: int
    limit: float
    """Nothing nearer than this is drawn."""
    are_balls: bool

    def column_block(self) -> ArgumentBlock:
        """Their `ScanArguments.columns`."""
        names = BALL if self.are_balls else TRIANGLE
        block = ArgumentBlock(len(names))
        for slot, name in enumerate(names):
            column = self.columns[name]
            if name in ("top", "bottom"):  # These are read in whole vectors.
                column = np.concatenate([column[: self.size], np.zeros(LANES, np.float32)])
            block[slot] = column
        return block


_Columns = dict[str, TracedArray]


class _CoverageTest(NamedTuple):
    """The code that tells which samples one primitive covers."""

    span: Callable[[Traced], tuple[Traced, Traced]]
    """From the middle of a row to bounds on its x. Both are measured from the box's corner."""
    test: Callable[[Traced, Traced], tuple[Traced, Traced]]
    """From samples' x and y to whether they are inside, and how near."""


def _triangle(t: Tracer, columns: _Columns, n: Traced) -> _CoverageTest:
    edges = [[columns[f"edge{k}_{part}"][n] for part in "xyc"] for k in range(3)]
    near_x, near_y, near_c, nearest = (columns[name][n] for name in TRIANGLE[-4:])
    runs = [t.f32(-1.0) / a for a, _, _ in edges]

    def span(y: Traced) -> tuple[Traced, Traced]:
        left, right = t.f32(-FAR), t.f32(FAR)
        for (a, b, c), run in zip(edges, runs, strict=True):
            crossing = (b * y + c + b.max(0 - b) * 0.5) * run
            left = select(a > 0, crossing.max(left), left)
            right = select(a < 0, crossing.min(right), right)
        return left, right

    def test(x: Traced, y: Traced) -> tuple[Traced, Traced]:
        first, second, third = (x * a + (y * b + c) >= 0 for a, b, c in edges)
        return first & second & third, (x * near_x + (y * near_y + near_c)).min(nearest)

    return _CoverageTest(span, test)


def _ball(t: Tracer, columns: _Columns, n: Traced) -> _CoverageTest:
    middle_x, middle_y = columns["x"][n] - columns["left"][n], columns["y"][n] - columns["top"][n]
    shrink = t.f32(1.0) / columns["pixels"][n]
    depth, radius = columns["depth"][n], columns["radius"][n]

    def test(x: Traced, y: Traced) -> tuple[Traced, Traced]:
        u, v = (x - middle_x) * shrink, (y - middle_y) * shrink
        room = (1 - v * v) - u * u
        return room >= 0, room.sqrt() * radius - depth

    return _CoverageTest(lambda y: (t.f32(-FAR), t.f32(FAR)), test)


class _Band:
    """The code that draws into one band, whose rows are the entry point's range."""

    def __init__(
        self,
        t: Tracer,
        given: TracedStruct,
        are_balls: bool,
        places: np.ndarray,
        nearness: TracedArray,
    ) -> None:
        """`places` are those of a pixel's samples, and `nearness` starts at the band's top."""
        self.tracer, self.given, self.nearness = t, given, nearness
        self.top, self.bottom, self._limit = t.start, t.stop, given.limit.cast(F32)
        names = BALL if are_balls else TRIANGLE
        self.columns = {name: given.columns[n].as_array(F32) for n, name in enumerate(names)}
        self._set_up = _ball if are_balls else _triangle
        self.samples, self.step = len(places), LANES // len(places)
        pixels = np.arange(self.step).repeat(self.samples)
        self._across = t.f32(pixels + np.tile(places[:, 0], self.step))
        self._down = t.f32(np.tile(places[:, 1], self.step))

    def index(self, x: Traced, y: Traced) -> Traced:
        return ((y - self.top) * self.given.pitch + x) * self.samples

    @contextmanager
    def each_primitive(self) -> Iterator[Traced]:
        """Loops over the shapes that reach the band. Most do not, so many are tested at once."""
        t = self.tracer
        with t.range(0, self.given.count, LANES) as first:
            tops, bottoms = (self.columns[side].load_vector(first, LANES) for side in BOX[2:])
            left = TracedVariable(
                ((tops < self.bottom.cast(F32)) & (bottoms > self.top.cast(F32))).mask_bits()
            )
            with t.while_loop(lambda: left.get() > 0):
                yield first + left.get().trailing_zeros()
                left.set(left.get() & (left.get() - 1))

    def box(self, n: Traced) -> list[Traced]:
        left, right, top, bottom = (self.columns[name][n].cast(I64) for name in BOX)
        return [left & -self.step, right, top.max(self.top), bottom.min(self.bottom)]

    def draw(self, n: Traced, shapes: TracedArray | None = None) -> None:
        """Depth-tests a primitive's samples, and notes its number in `shapes` where it wins."""
        t, columns = self.tracer, self.columns
        shape = self._set_up(t, columns, n)
        left, top = columns["left"][n], columns["top"][n]
        width = columns["right"][n] - left
        *_, first_row, last_row = self.box(n)
        with t.range(first_row, last_row) as y:
            down = y.cast(F32) - top
            first, last = (x.max(-1).min(width) for x in shape.span(down + 0.5))
            start = (first.max(0) + left).cast(I64) & -self.step
            stop = ((last + 1).min(width) + left).cast(I64)
            with t.range(start, stop, self.step) as x:
                inside, near = shape.test(self._across + (x.cast(F32) - left), self._down + down)
                index = self.index(x, y)
                before = self.nearness.load_vector(index, LANES)
                wins = inside & (near >= before) & (near < self._limit)
                # Outside its box, a sliver's widened edges would reach far beyond its corners.
                across = self._across + x.cast(F32)
                wins = wins & (across > left) & (across < columns["right"][n])
                self.nearness[index] = select(wins, near, before)
                if shapes:
                    shapes[index] = select(wins, n.cast(I32), shapes.load_vector(index, LANES))


@traced
def draw_map(t: Tracer, are_balls: bool) -> None:
    """Draws the nearness of primitives at the middle of each cell, for a range of rows."""
    given = t.arguments(MapArguments)
    nearness = given.nearness + t.start * given.pitch
    band = _Band(t, given, are_balls, np.array([(0.5, 0.5)]), nearness)
    with band.each_primitive() as n:
        band.draw(n)


@traced
def draw_fragments(t: Tracer, are_balls: bool, is_layered: bool) -> Traced:
    """Lists a fragment for each primitive in each pixel of a band, and returns their number.

    It counts on when there is no more room. If layered, the primitives of one owner hide only each
    other. The buffers are left clean.
    """
    buffers = t.arguments(SampleBuffers)
    band = _Band(
        t, TracedStruct(FragmentArguments, buffers.job), are_balls, SAMPLES, buffers.nearness
    )
    fragments, owners = _FragmentList(band, buffers.shapes), band.columns["owner"]
    owner = TracedVariable(t.f32(0.0))
    with band.each_primitive() as n:
        if is_layered:
            with t.if_then(~owners[n].equals(owner.get())):
                fragments.flush()
            owner.set(owners[n])
        band.draw(n, buffers.shapes)
        fragments.include(band.box(n))
    fragments.flush()
    return fragments.count.get()


class _FragmentList:
    """The code that turns a band's samples into fragments, and clears the sample buffers."""

    _NOWHERE = (NO_PRIMITIVE, 0, NO_PRIMITIVE, 0)

    def __init__(self, band: _Band, shapes: TracedArray) -> None:
        self._band, self._tracer, self._shapes = band, band.tracer, shapes
        number = band.top // band.given.rows
        self._first, self._last = band.given.starts[number], band.given.starts[number + 1] - 4
        self._box = [TracedVariable(band.tracer.i64(side)) for side in self._NOWHERE]
        self.count = TracedVariable(band.tracer.i64(0))

    def include(self, box: list[Traced]) -> None:
        for n, (side, new) in enumerate(zip(self._box, box, strict=True)):
            side.set(new.max(side.get()) if n % 2 else new.min(side.get()))

    def flush(self) -> None:
        band, t = self._band, self._tracer
        left, right, top, bottom = (side.get() for side in self._box)
        with t.range(top, bottom) as y, t.range(left, right, band.step) as x:
            index, pixel = band.index(x, y), y * band.given.width + x
            shapes = self._shapes.load_vector(index, LANES)
            is_empty = shapes.equals(NO_PRIMITIVE)
            with t.if_then(~is_empty.all()):
                firsts = shapes.shuffle([n // 4 * 4 for n in range(LANES)])
                is_whole = shapes.equals(firsts) & ~is_empty
                with t.builder.if_else(is_whole.all()) as (then, otherwise):
                    with then:
                        pixels = t.i32(np.arange(4)) + pixel.cast(I32)
                        masks = t.i32(np.full(4, 15))
                        self._add(pixels, shapes.shuffle([0, 4, 8, 12]), masks, t.i64(4))
                    with otherwise, t.range(0, band.step) as k:
                        self._split(pixel + k, self._shapes.load_vector(index + k * 4, 4))
                self._shapes[index] = t.i32(np.full(LANES, NO_PRIMITIVE))
                band.nearness[index] = t.f32(np.full(LANES, -FAR))
        for side, nowhere in zip(self._box, self._NOWHERE, strict=True):
            side.set(nowhere)

    def _split(self, pixel: Traced, shapes: Traced) -> None:
        """Each sample adds a fragment, unless it is empty or an earlier one has its shape."""
        zero = self._tracer.i64(0)
        joined, done = zero, shapes.equals(NO_PRIMITIVE).mask_bits()
        for sample in range(4):
            shape = shapes.extract(sample)
            mask, is_new = shapes.equals(shape).mask_bits(), (done & 1 << sample).equals(0)
            self._add(pixel, shape, mask | joined, select(is_new, 1, zero))
            joined, done = select(is_new, JOINED, joined), done | mask

    def _add(self, pixel: Traced, shape: Traced, mask: Traced, count: Traced) -> None:
        given = self._band.given
        place = (self._first + self.count.get()).min(self._last)
        given.pixel[place], given.shape[place], given.mask[place] = pixel, shape, mask
        self.count.set(self.count.get() + count)
