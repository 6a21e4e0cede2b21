"""Makes pixels from light that was worked out at every few of them, in one pass over memory."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from motes.base.threads import split
from motes.raster.native import REAL, WHOLE, Arguments, Code, Layout, Pointer, Value, routine

_CELLS = 8
"""So many cells of a row are spread out at a time."""
_ALPHA, _DIFFUSE = 3, 4
_NS_PER_PIXEL = 0.7
_PLANES = Layout(
    cells=[REAL],
    pitch=WHOLE,
    cells_plane=WHOLE,
    albedo=[REAL],
    behind=[REAL],
    target=[REAL],
    width=WHOLE,
    plane=WHOLE,
)


class Details(NamedTuple):
    """Planes of red, green and blue that keep every pixel. Either may be missing."""

    albedo: np.ndarray | None
    """It multiplies the cells' diffuse light."""
    behind: np.ndarray | None
    """It shows through the cells' alpha."""


def small_size(width: int, height: int, step: int) -> tuple[int, int]:
    """The cells across and down. Cell (i, j) lies at the middle of pixel (step * i, step * j)."""
    return width // step + _CELLS + 2, height // step + 2


def upscale(
    cells: np.ndarray, step: int, details: Details, target: np.ndarray, rows: range, threads: int
) -> None:
    """Fills some rows of `target`, linearly between the cells.

    Their planes are red, green, blue and alpha, and then with an albedo, the diffuse light.
    """
    arguments = Arguments(_PLANES, cells=cells, pitch=cells.shape[2], cells_plane=cells[0].size)
    arguments.update({"target": target, "width": target.shape[2], "plane": target[0].size})
    given = {name: planes for name, planes in details._asdict().items() if planes is not None}
    arguments.update(given)
    run = _upscale(step, len(target), "albedo" in given, "behind" in given).run
    cost = _NS_PER_PIXEL * target[:, 0].size
    split(lambda a, b: run(arguments.address, a, b, 0), rows.start, rows.stop, threads, cost)


@routine
def _upscale(code: Code, step: int, planes: int, has_albedo: bool, has_behind: bool) -> None:
    address, top, bottom, _ = code.parameters
    given, span = _PLANES.read(address), _CELLS * step
    blocks, spares = given.width // span, [code.scratch(REAL, span) for _ in range(3)]
    with code.loop(top, bottom) as y, code.loop(0, planes) as plane:
        first, is_color = given.plane * plane + y * given.width, plane < _ALPHA
        # Alpha has no details, so it reads those of red and leaves them out.
        detail = first.unless(~is_color, y * given.width)
        albedo, behind, target = given.albedo + detail, given.behind + detail, given.target + first

        def block(n: Value, albedo: Pointer, behind: Pointer) -> Value:
            light = _spread(given, step, plane, y, n)
            if has_albedo:
                diffuse = _spread(given, step, (plane + _DIFFUSE).unless(~is_color, 0), y, n)
                light = light.unless(is_color, light + diffuse * albedo.vector(0, span))
            if has_behind:
                light += (1 - _spread(given, step, code.whole(_ALPHA), y, n)) * behind.vector(
                    0, span
                )
            return light

        with code.loop(0, blocks) as n:
            target[n * span] = block(n, albedo + n * span, behind + n * span)
        # The row's last pixels go through spare memory, so that nothing past it is touched.
        done = blocks * span
        with code.when(done < given.width):
            with code.loop(done, given.width) as x:
                if has_albedo:
                    spares[0][x - done] = albedo[x]
                if has_behind:
                    spares[1][x - done] = behind[x]
            spares[2][0] = block(blocks, spares[0], spares[1])
            with code.loop(done, given.width) as x:
                target[x] = spares[2][x - done]


def _spread(given: SimpleNamespace, step: int, plane: Value, y: Value, block: Value) -> Value:
    """One block of one row of pixels, from one plane of cells."""
    above: Pointer = given.cells + (given.cells_plane * plane + y // step * given.pitch)
    down = (y - y // step * step).to(REAL) * (1 / step)
    cells, shares = np.divmod(np.arange(_CELLS * step), step)

    def between_rows(cell: Value) -> Value:
        upper, lower = (above.vector(cell + k, _CELLS) for k in (0, given.pitch))
        between: Value = upper + (lower - upper) * down
        return between.pick(cells.tolist())

    left, right = between_rows(block * _CELLS), between_rows(block * _CELLS + 1)
    pixels: Value = left + (right - left) * y.code.constant(shares / step)
    return pixels
