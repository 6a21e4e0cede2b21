"""Native loops that find the nearest triangle or ball at each sample of a band of rows.

A shape is a row in a set of columns: its box in pixels, its owner, and what its kind adds.
Nearness is any measure that falls with depth. Of two that are as near, the later one wins.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from motes.raster.layers import FAR
from motes.raster.native import REAL, WHOLE, WORD, Arguments, Code, Layout, Value, Variable, routine

LANES = 16
SAMPLES = np.array([(0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625)])
"""Places in a pixel, on a turned grid, so that a nearly level edge passes them one by one."""
NOBODY = 0x7FFF_FFFF
JOINED = 16
"""A fragment's mask has a bit for each sample, and this if it shares them with the one before."""

BOX = ("left", "right", "top", "bottom")
EDGES = tuple(f"edge{n}_{part}" for n in range(3) for part in "xyc")
TRIANGLE = (*BOX, "owner", *EDGES, "near_x", "near_y", "near_c", "nearest")
"""Edges and nearness are linear in the pixel's offset from the corner of the box."""
BALL = (*BOX, "owner", "x", "y", "pixels", "depth", "radius")

BAND = Layout(
    **{name: [REAL] for name in (*TRIANGLE, *BALL)},
    count=WHOLE,
    limit=REAL,
    pitch=WHOLE,
    height=WHOLE,
    rows=WHOLE,
    starts=[WHOLE],
    pixel=[WORD],
    shape=[WORD],
    mask=[WORD],
    width=WHOLE,
)
"""Nothing nearer than `limit` is drawn. A band is `rows` high, its buffers have `pitch` pixels to
a row, and its fragments go in `pixel`, `shape` and `mask` from its start to the next band's."""


class Primitives(NamedTuple):
    """Shapes that are ready to be drawn."""

    columns: dict[str, np.ndarray]
    size: int
    limit: float
    """Nothing nearer than this is drawn."""
    are_balls: bool

    def arguments(self, **sizes: int) -> Arguments:
        given = {name: self.columns[name] for name in (BALL if self.are_balls else TRIANGLE)}
        for name in ("top", "bottom"):  # These are read in whole vectors.
            given[name] = np.concatenate([given[name][: self.size], np.zeros(LANES, np.float32)])
        return Arguments(BAND, count=self.size, limit=self.limit, **sizes, **given)


class _Shape(NamedTuple):
    span: Callable[[Value], tuple[Value, Value]]
    """From the middle of a row to bounds on its x. Both are measured from the box's corner."""
    test: Callable[[Value, Value], tuple[Value, Value]]
    """From samples' x and y to whether they are inside, and how near."""


def _triangle(code: Code, band: SimpleNamespace, n: Value) -> _Shape:
    edges = [[getattr(band, f"edge{k}_{part}")[n] for part in "xyc"] for k in range(3)]
    near_x, near_y, near_c, nearest = (getattr(band, name)[n] for name in TRIANGLE[-4:])
    runs = [code.constant(-1.0) / a for a, _, _ in edges]

    def span(y: Value) -> tuple[Value, Value]:
        left, right = code.constant(-FAR), code.constant(FAR)
        for (a, b, c), run in zip(edges, runs, strict=True):
            crossing = (b * y + c + b.at_least(0 - b) * 0.5) * run
            left = left.unless(a > 0, crossing.at_least(left))
            right = right.unless(a < 0, crossing.at_most(right))
        return left, right

    def test(x: Value, y: Value) -> tuple[Value, Value]:
        first, second, third = (x * a + (y * b + c) >= 0 for a, b, c in edges)
        return first & second & third, (x * near_x + (y * near_y + near_c)).at_most(nearest)

    return _Shape(span, test)


def _ball(code: Code, band: SimpleNamespace, n: Value) -> _Shape:
    middle_x, middle_y = band.x[n] - band.left[n], band.y[n] - band.top[n]
    shrink, depth, radius = code.constant(1.0) / band.pixels[n], band.depth[n], band.radius[n]

    def test(x: Value, y: Value) -> tuple[Value, Value]:
        u, v = (x - middle_x) * shrink, (y - middle_y) * shrink
        room = (1 - v * v) - u * u
        return room >= 0, room.sqrt() * radius - depth

    return _Shape(lambda y: (code.constant(-FAR), code.constant(FAR)), test)


class _Band:
    """The code for one band. The routine takes the arguments, its number, and its two buffers."""

    def __init__(self, code: Code, places: np.ndarray) -> None:
        address, number, nearness, shapes = code.parameters
        self.code, self.band = code, BAND.read(address)
        self.nearness, self.shapes = nearness.pointing_at(REAL), shapes.pointing_at(WORD)
        self.top = number * self.band.rows
        self.bottom = (self.top + self.band.rows).at_most(self.band.height)
        self.samples, self.step = len(places), LANES // len(places)
        pixels = np.arange(self.step).repeat(self.samples)
        self._across = code.constant(pixels + np.tile(places[:, 0], self.step))
        self._down = code.constant(np.tile(places[:, 1], self.step))

    def index(self, x: Value, y: Value) -> Value:
        return ((y - self.top) * self.band.pitch + x) * self.samples

    @contextmanager
    def each_shape(self) -> Iterator[Value]:
        """Loops over the shapes that reach the band. Most do not, so many are tested at once."""
        code, band = self.code, self.band
        with code.loop(0, band.count, LANES) as first:
            tops, bottoms = band.top.vector(first, LANES), band.bottom.vector(first, LANES)
            left = Variable(((tops < self.bottom.to(REAL)) & (bottoms > self.top.to(REAL))).bits())
            with code.repeat(lambda: left.get() > 0):
                yield first + left.get().lowest_bit()
                left.set(left.get() & (left.get() - 1))

    def box(self, n: Value) -> list[Value]:
        left, right, top, bottom = (getattr(self.band, name)[n].to(WHOLE) for name in BOX)
        return [left & -self.step, right, top.at_least(self.top), bottom.at_most(self.bottom)]

    def draw(self, n: Value, shape: _Shape, names_it: bool) -> None:
        code, band = self.code, self.band
        left, top, width = band.left[n], band.top[n], band.right[n] - band.left[n]
        *_, first_row, last_row = self.box(n)
        with code.loop(first_row, last_row) as y:
            down = y.to(REAL) - top
            first, last = (x.at_least(-1).at_most(width) for x in shape.span(down + 0.5))
            start = (first.at_least(0) + left).to(WHOLE) & -self.step
            stop = ((last + 1).at_most(width) + left).to(WHOLE)
            with code.loop(start, stop, self.step) as x:
                inside, near = shape.test(self._across + (x.to(REAL) - left), self._down + down)
                index = self.index(x, y)
                before = self.nearness.vector(index, LANES)
                wins = inside & (near >= before) & (near < band.limit)
                # Outside its box, a sliver's widened edges would reach far beyond its corners.
                across = self._across + x.to(REAL)
                wins = wins & (across > left) & (across < band.right[n])
                self.nearness[index] = before.unless(wins, near)
                if names_it:
                    self.shapes[index] = self.shapes.vector(index, LANES).unless(wins, n.to(WORD))


@routine
def draw_map(code: Code, are_balls: bool) -> None:
    """Draws the nearness of shapes at the middle of each cell."""
    band = _Band(code, np.array([(0.5, 0.5)]))
    with band.each_shape() as n:
        band.draw(n, (_ball if are_balls else _triangle)(code, band.band, n), False)


@routine
def draw_fragments(code: Code, are_balls: bool, is_layered: bool) -> Value:
    """Lists a fragment for each shape in each pixel, and counts on when there is no more room.

    If layered, the shapes of one owner hide only each other. The buffers are left clean.
    """
    band = _Band(code, SAMPLES)
    shapes, fragments = band.band, _FragmentList(band, code.parameters[1])
    owner = Variable(code.constant(0.0))
    with band.each_shape() as n:
        if is_layered:
            with code.when(~shapes.owner[n].equals(owner.get())):
                fragments.empty()
            owner.set(shapes.owner[n])
        band.draw(n, (_ball if are_balls else _triangle)(code, shapes, n), True)
        fragments.include(band.box(n))
    fragments.empty()
    return fragments.count.get()


class _FragmentList:
    """Turns the samples that have been drawn since it was last emptied into fragments."""

    _NOWHERE = (NOBODY, 0, NOBODY, 0)

    def __init__(self, band: _Band, number: Value) -> None:
        self._band, self._code = band, band.code
        self._first, self._last = band.band.starts[number], band.band.starts[number + 1] - 4
        self._box = [Variable(band.code.whole(side)) for side in self._NOWHERE]
        self.count = Variable(band.code.whole(0))

    def include(self, box: list[Value]) -> None:
        for n, (side, new) in enumerate(zip(self._box, box, strict=True)):
            side.set(new.at_least(side.get()) if n % 2 else new.at_most(side.get()))

    def empty(self) -> None:
        band, code = self._band, self._code
        left, right, top, bottom = (side.get() for side in self._box)
        with code.loop(top, bottom) as y, code.loop(left, right, band.step) as x:
            index, pixel = band.index(x, y), y * band.band.width + x
            shapes = band.shapes.vector(index, LANES)
            is_empty = shapes.equals(NOBODY)
            with code.when(~is_empty.all()):
                is_whole = (
                    shapes.equals(shapes.pick([n // 4 * 4 for n in range(LANES)])) & ~is_empty
                )
                with code.either(is_whole.all()) as (then, otherwise):
                    with then:
                        pixels = code.constant(np.arange(4), WORD) + pixel.to(WORD)
                        masks = code.constant(np.full(4, 15), WORD)
                        self._add(pixels, shapes.pick([0, 4, 8, 12]), masks, code.whole(4))
                    with otherwise, code.loop(0, band.step) as k:
                        self._split(pixel + k, band.shapes.vector(index + k * 4, 4))
                band.shapes[index] = code.constant(np.full(LANES, NOBODY), WORD)
                band.nearness[index] = code.constant(np.full(LANES, -FAR))
        for side, nowhere in zip(self._box, self._NOWHERE, strict=True):
            side.set(nowhere)

    def _split(self, pixel: Value, shapes: Value) -> None:
        """Each sample adds a fragment, unless it is empty or an earlier one has its shape."""
        zero = self._code.whole(0)
        joined, done = zero, shapes.equals(NOBODY).bits()
        for sample in range(4):
            shape = shapes.lane(sample)
            mask, is_new = shapes.equals(shape).bits(), (done & 1 << sample).equals(0)
            self._add(pixel, shape, mask | joined, zero.unless(is_new, 1))
            joined, done = joined.unless(is_new, JOINED), done | mask

    def _add(self, pixel: Value, shape: Value, mask: Value, count: Value) -> None:
        band = self._band.band
        place = (self._first + self.count.get()).at_most(self._last)
        band.pixel[place], band.shape[place], band.mask[place] = pixel, shape, mask
        self.count.set(self.count.get() + count)
