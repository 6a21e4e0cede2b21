"""The outline of a tile map. It uses NumPy alone, since a game may change its level as it runs."""

from functools import cached_property

import numpy as np

from motes.geometry.arrays import frozen
from motes.geometry.outlines import Outline

_HALVES = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]])


class TileOutline(Outline):
    """The outline of a [row, column] grid. Sides in line are one segment, so nothing snags."""

    def __init__(self, grid: np.ndarray, size: float) -> None:
        self._grid, self._size = grid.astype(np.int8), size
        rises, steps = (
            np.diff(cells, axis=0, prepend=0, append=0) for cells in (self._grid, self._grid.T)
        )
        tops, bottoms = _runs(rises > 0), _runs(rises < 0)[:, ::-1]
        lefts, rights = _runs(steps > 0)[:, ::-1, ::-1], _runs(steps < 0)[..., ::-1]
        super().__init__(np.concatenate([tops, bottoms, lefts, rights]) * size, is_closed=True)

    @cached_property
    def triangles(self) -> np.ndarray:
        start, end = _runs(self._grid > 0).transpose(1, 0, 2)[:, :, None, None]
        return frozen((start + _HALVES * (end - start + (0, 1))).reshape(-1, 3, 2) * self._size)

    @cached_property
    def corner_normals(self) -> np.ndarray:
        return frozen(np.tile((_HALVES - 0.5) * 2**0.5, (len(self.triangles) // 2, 1, 1)))


def _runs(marks: np.ndarray) -> np.ndarray:
    """(count, 2 ends, 2): where each run of marks along a row begins and ends, as (x, y)."""
    rows, columns = np.nonzero(np.diff(marks, axis=1, prepend=False, append=False))
    return np.stack([columns, rows], axis=1).reshape(-1, 2, 2)
