"""Depth maps of solids, for shadows."""

from typing import Protocol

import numpy as np

from motes.backend.blocks import address_of
from motes.base.threads import each
from motes.engine.view import View
from motes.raster.layers import FAR
from motes.raster.projection import Projection
from motes.raster.scan import coverage
from motes.raster.scan.triangles import FaceSet, pose_tables
from motes.raster.tables import Arrays

_ROWS = 128


class CasterMap(Protocol):
    """A depth map that shadow casters are drawn into: a `DepthMap`, or the GPU's."""

    is_kept: bool
    """Whether it still holds in the next frame what was drawn into it."""

    @property
    def size(self) -> tuple[int, int]: ...

    def clear(self, width: int, height: int, border: int) -> None:
        """So many cells along its edges will stay clear."""

    def add_faces(self, view: View, faces: FaceSet, poses: np.ndarray, copies: int = 1) -> None: ...

    def add_balls(self, view: View, middles: np.ndarray, radii: np.ndarray) -> None: ...

    def tables(self, name: str) -> Arrays:
        """What graphs must be given to look it up by that name."""


class DepthMap:
    """A reversed depth buffer: each cell holds the greatest -z of what has been drawn.

    All is measured in cells, from the middle of the first.
    """

    is_kept = True

    def __init__(self) -> None:
        self._border = 0
        self._memory = np.full(1, -FAR, np.float32)
        self.cells = self._memory.reshape(1, 1)
        self.proj = Projection(1, 1, 1.0, (0.5, 0.5))
        """Replace it after clearing, for a view in perspective. Cells then hold 1 / z."""

    def clear(self, width: int, height: int, border: int = 0) -> None:
        """Its rows may come out a little longer than `width`."""
        self._border = border
        pitch = -(-width // coverage.LANES) * coverage.LANES
        if pitch * height > len(self._memory):
            self._memory = np.empty(pitch * height * 5 // 4, np.float32)
        self.cells = self._memory[: pitch * height].reshape(height, pitch)
        self.cells.fill(-FAR)
        self.proj = Projection(pitch, height, 1.0, (0.5, 0.5))

    @property
    def size(self) -> tuple[int, int]:
        return self.cells.shape[1], self.cells.shape[0]

    def tables(self, name: str) -> Arrays:
        for rows in (self.cells, self.cells.T):
            rows[: self._border] = rows[len(rows) - self._border :] = -FAR
        return {name: self.cells.reshape(-1)}

    def add_faces(self, view: View, faces: FaceSet, poses: np.ndarray, copies: int = 1) -> None:
        self._add(view, faces.set_up(view, self.proj, pose_tables(poses), copies))

    def add_balls(self, view: View, middles: np.ndarray, radii: np.ndarray) -> None:
        """Draws balls, from float32 arrays of their (3, n) middles and their radii."""
        (x, y), (height, width) = middles[:2] + 0.5, self.cells.shape
        sides = (-radii, radii + 1)
        box = [
            np.floor(at + side).clip(0, maximum)
            for at, maximum in ((x, width), (y, height))
            for side in sides
        ]
        columns = dict(zip(coverage.BALL, [*box, x, x, y, radii, middles[2], radii], strict=True))
        self._add(view, coverage.Primitives(columns, len(x), FAR, are_balls=True))

    def _add(self, view: View, shapes: coverage.Primitives) -> None:
        height, pitch = self.cells.shape
        arguments = coverage.MapArguments(
            columns=shapes.column_block(),
            count=shapes.size,
            limit=shapes.limit,
            pitch=pitch,
            nearness=self.cells,
        )
        draw, address = coverage.draw_map(shapes.are_balls).load(), address_of(arguments)
        tops = range(0, height, _ROWS)
        each(
            lambda n: draw(address, tops[n], min(tops[n] + _ROWS, height)), len(tops), view.threads
        )
