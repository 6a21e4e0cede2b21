"""Native loops that add soft oval blobs to grids: puffs that shade, and drops that merge.

Blobs are the columns of a table. Its first rows are x, y and the reach along each, in cells,
and the slant: how far x shifts from one row to the next.
A grid's rows are `pitch` long, of which the last `SPARE` cells take what spills over.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from motes.raster.layers import FAR
from motes.raster.native import REAL, WHOLE, Code, Layout, Value, routine

SPARE = 8
BLOBS = Layout(table=[REAL], count=WHOLE, grid=[REAL], pitch=WHOLE, plane=WHOLE, planes=WHOLE)
"""The routines take these, and the first and last row of the grid to fill."""

DROP_REACH = 1.6
"""How far a drop's field spreads, in radii."""
_FRONT_RADII = 3.0


class _Blobs:
    def __init__(self, code: Code) -> None:
        address, self._top, self._bottom, _ = code.parameters
        self._code, self.given = code, BLOBS.read(address)

    def read(self, row: int, n: Value) -> Value:
        value: Value = self.given.table[self.given.count * row + n]
        return value

    @contextmanager
    def cells(self, n: Value, share: float = 1.0) -> Iterator[tuple[Value, Value]]:
        """Loops over runs of cells. Gives their index, and 1 - (distance / reach) ** 2, or 0."""
        code = self._code
        x, y = self.read(0, n), self.read(1, n)
        wide, high = self.read(2, n) * share, self.read(3, n) * share
        across, down = code.constant(1.0) / wide, code.constant(1.0) / high

        def span(middle: Value, reach: Value, first: Value, last: Value) -> list[Value]:
            ends = (middle - reach + 1, middle + reach + 1)
            return [end.at_least(first.to(REAL)).at_most(last.to(REAL)).to(WHOLE) for end in ends]

        slant, lanes = self.read(4, n), code.constant(np.arange(SPARE, dtype=float))
        top, bottom = span(y, high, self._top, self._bottom)
        with code.loop(top, bottom) as row:
            middle, v = x + (row.to(REAL) - y) * slant, (row.to(REAL) - y) * down
            left, right = span(middle, wide, code.whole(0), self.given.pitch - SPARE)
            with code.loop(left, right, SPARE) as column:
                u = (lanes + (column.to(REAL) - middle)) * across
                yield row * self.given.pitch + column, ((1 - v * v) - u * u).at_least(0)

    def add(self, index: Value, amount: Value) -> None:
        self.given.grid[index] = self.given.grid.vector(index, SPARE) + amount


@routine
def spread_puffs(code: Code) -> None:
    """Further rows are z, the length along z and the peak. Two running sums along z give depth."""
    puffs = _Blobs(code)
    given = puffs.given
    with code.loop(0, given.count) as n:
        start, length = puffs.read(5, n), puffs.read(6, n)
        slope, steps = puffs.read(7, n) / length, []
        for z, rise in ((start, slope), (start + length, 0 - slope)):
            held = z.at_least(1).at_most((given.planes - 2).to(REAL))
            layer = held.to(WHOLE)
            share = held - layer.to(REAL)
            steps += [(layer, rise * (1 - share)), (layer + 1, rise * share)]
        with puffs.cells(n) as (index, room):
            for layer, amount in steps:
                puffs.add(layer * given.plane + index, room * room * amount)


@routine
def spread_drops(code: Code, extras: int) -> None:
    """Further rows are depth, radius and the extras.

    The planes are the depth of the drop in front, which starts far away; the sums of the field,
    alone and times the depth and its square; and for the drops near the front, the sums of the
    field, alone and times the depth and extras.
    """
    drops = _Blobs(code)
    given = drops.given
    with code.loop(0, given.count) as n, drops.cells(n, 1 / DROP_REACH) as (index, room):
        front = given.grid.vector(index, SPARE)
        given.grid[index] = front.unless(room > 0, front.at_most(drops.read(5, n)))
    with code.loop(0, given.count) as n:
        depth, radius, *others = (drops.read(5 + k, n) for k in range(2 + extras))
        falloff = code.constant(1 / _FRONT_RADII) / radius
        with drops.cells(n) as (index, room):
            field, front = room * room, given.grid.vector(index, SPARE)
            lag = ((front - depth) * falloff).unless(front >= FAR, 0)
            near = field * (1 - lag * lag).at_least(0)
            sums = [
                field,
                field * depth,
                field * (depth * depth),
                near,
                *(near * part for part in (depth, *others)),
            ]
            for k, amount in enumerate(sums, start=1):
                drops.add(given.plane * k + index, amount)
