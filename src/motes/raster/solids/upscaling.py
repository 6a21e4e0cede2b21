"""Enlarges planes that were shaded at every few pixels."""

import numpy as np

from motes.base.threads import split
from motes.raster.native import REAL, WHOLE, Arguments, Code, Layout, Value, routine

_CELLS = 8
_NS_PER_PIXEL = 0.5
_PLANES = Layout(
    small=[REAL],
    pitch=WHOLE,
    small_plane=WHOLE,
    large=[REAL],
    width=WHOLE,
    plane=WHOLE,
    planes=WHOLE,
)


def small_size(width: int, height: int, step: int) -> tuple[int, int]:
    """The cells across and down. Cell (i, j) lies at the middle of pixel (step * i, step * j)."""
    return width // step + _CELLS + 2, height // step + 2


def enlarge(small: np.ndarray, large: np.ndarray, step: int, rows: range, threads: int) -> None:
    """Fills some rows of each plane of `large` linearly from the cells of `small`."""
    arguments = Arguments(
        _PLANES,
        small=small,
        pitch=small.shape[2],
        small_plane=small[0].size,
        large=large,
        width=large.shape[2],
        plane=large[0].size,
        planes=len(large),
    )
    run, cost = _enlarge(step).run, _NS_PER_PIXEL * large[:, 0].size
    split(lambda a, b: run(arguments.address, a, b, 0), rows.start, rows.stop, threads, cost)


@routine
def _enlarge(code: Code, step: int) -> None:
    address, top, bottom, _ = code.parameters
    given, span = _PLANES.read(address), _CELLS * step
    cells, shares = np.divmod(np.arange(span), step)
    tail, blocks = code.scratch(REAL, span), given.width // span
    with code.loop(0, given.planes) as plane, code.loop(top, bottom) as y:
        above = given.small + (given.small_plane * plane + y // step * given.pitch)
        row = given.large + (given.plane * plane + y * given.width)
        down = (y - y // step * step).to(REAL) * (1 / step)

        def block(n: Value) -> Value:
            def between_rows(cell: Value) -> Value:
                upper, lower = (above.vector(cell + k, _CELLS) for k in (0, given.pitch))
                return (upper + (lower - upper) * down).pick(cells)

            left, right = between_rows(n * _CELLS), between_rows(n * _CELLS + 1)
            return left + (right - left) * code.constant(shares / step)

        with code.loop(0, blocks) as n:
            row[n * span] = block(n)
        tail[0] = block(blocks)
        with code.loop(blocks * span, given.width) as x:
            row[x] = tail[x - blocks * span]
