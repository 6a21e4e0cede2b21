"""Solids as they are seen along one direction, for shadows."""

import numpy as np

from motes.base.threads import each
from motes.engine.view import View
from motes.raster.layers import FAR
from motes.raster.lens import Lens
from motes.raster.native import Arguments
from motes.raster.scan import cover
from motes.raster.scan.triangles import Faces, SetUp, pose_tables

_ROWS = 128


class NearnessMap:
    """The greatest -z at each cell. Everything is measured in cells, from the middle of the first."""

    def __init__(self) -> None:
        self._memory = np.full(1, -FAR, np.float32)
        self.cells = self._memory.reshape(1, 1)

    def clear(self, width: int, height: int) -> None:
        """Its rows may come out a little longer than `width`."""
        pitch = -(-width // cover.LANES) * cover.LANES
        if pitch * height > len(self._memory):
            self._memory = np.empty(pitch * height * 5 // 4, np.float32)
        self.cells = self._memory[: pitch * height].reshape(height, pitch)
        self.cells.fill(-FAR)

    def add_faces(self, view: View, faces: Faces, poses: np.ndarray, copies: int = 1) -> None:
        height, width = self.cells.shape
        lens = Lens(width, height, 1.0, (0.5, 0.5))
        self._add(view, faces.set_up(view, lens, pose_tables(poses), copies), False)

    def add_balls(self, view: View, middles: np.ndarray, radii: np.ndarray) -> None:
        (x, y), (height, width) = middles[:2] + 0.5, self.cells.shape
        left, right = (np.clip(np.floor(x + side), 0, width) for side in (-radii, radii + 1))
        top, bottom = (np.clip(np.floor(y + side), 0, height) for side in (-radii, radii + 1))
        table = np.array([left, right, top, bottom, x, x, y, radii, middles[2], radii], np.float32)
        self._add(view, SetUp(dict(zip(cover.BALL, table, strict=True)), len(x), FAR), True)

    def _add(self, view: View, shapes: SetUp, are_balls: bool) -> None:
        height, pitch = self.cells.shape
        sizes = {"count": shapes.count, "pitch": pitch, "height": height, "rows": _ROWS}
        arguments = Arguments(cover.BAND, limit=shapes.limit, **sizes, **shapes.columns)
        run, bands = cover.draw_map(are_balls).run, self.cells[::_ROWS]
        each(lambda n: run(arguments.address, n, bands[n].ctypes.data, 0), len(bands), view.threads)
