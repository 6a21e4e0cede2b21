"""Depth maps of solids, for shadows."""

from typing import Annotated

import numpy as np

from motes.backend.blocks import ArgumentBlock, Struct, address_of, struct
from motes.backend.code import Code
from motes.backend.functions.intrinsics import call
from motes.backend.functions.requests import Resumable, load
from motes.base.threads import each
from motes.engine.view import View
from motes.formula.program import Program
from motes.raster.caching import per_process
from motes.raster.layers import FAR
from motes.raster.projection import Projection
from motes.raster.scan import coverage
from motes.raster.scan.triangles import (
    FaceSet,
    nearness_limit,
    pose_tables,
    set_up_stores,
    set_up_uniforms,
    set_up_values,
)
from motes.raster.tables import Arrays, named_planes
from motes.raster.tasks import FrameState
from motes.runtime.launch import Launch, run_range
from motes.runtime.plan import GraphPlan

_ROWS = 128


class DepthMap:
    """A reversed depth buffer: each cell holds the greatest -z of what has been drawn.

    All is measured in cells, from the middle of the first.
    """

    def __init__(self) -> None:
        self._border = 0
        self._memory = np.full(1, -FAR, np.float32)
        self.cells = self._memory.reshape(1, 1)

    def clear(self, width: int, height: int, border: int = 0) -> None:
        """Empties the map, and pads its rows to whole vectors. `border` cells will stay clear."""
        self._border = border
        pitch = -(-width // coverage.LANES) * coverage.LANES
        if pitch * height > len(self._memory):
            self._memory = np.empty(pitch * height * 5 // 4, np.float32)
        self.cells = self._memory[: pitch * height].reshape(height, pitch)
        self.cells.fill(-FAR)

    @property
    def size(self) -> tuple[int, int]:
        return self.cells.shape[1], self.cells.shape[0]

    def tables(self, name: str) -> Arrays:
        for rows in (self.cells, self.cells.T):
            rows[: self._border] = rows[len(rows) - self._border :] = -FAR
        return {name: self.cells.reshape(-1)}

    def add_faces(self, view: View, faces: FaceSet, poses: np.ndarray, copies: int = 1) -> None:
        proj = Projection(*self.size, 1.0, (0.5, 0.5))
        self._add(view, faces.set_up(view, proj, pose_tables(poses), copies))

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


@struct
class FixedDepthMap(Struct):
    """A depth map of one size and one set of faces, which a kernel function can draw."""

    poses: Annotated[np.ndarray, np.float32, (12, -1)]
    """A column for each shape: its matrix to view space, row by row."""
    set_up: Launch
    painter: Code
    scan: coverage.MapArguments

    def __init__(self, frame: FrameState, faces: FaceSet, proj: Projection) -> None:
        """In perspective, its cells hold 1 / z. The width must be a whole number of vectors."""
        poses = np.zeros((12, len(faces.starts) - 1), np.float32)
        columns = np.zeros((len(coverage.TRIANGLE), faces.faces + coverage.LANES), np.float32)
        uniforms, block = set_up_uniforms(), ArgumentBlock(len(columns))
        uniforms.values[:] = set_up_values(faces.faces, proj)
        for slot, column in enumerate(columns):
            block[slot] = column
        key = FixedDepthMap, proj.is_perspective
        program = per_process(key, lambda: Program(set_up_stores(proj.is_perspective, False)))
        arrays = faces.tables | named_planes("pose", poses)
        arrays |= zip(coverage.TRIANGLE, columns, strict=True)
        scan = coverage.MapArguments(
            columns=block,
            count=faces.faces,
            limit=nearness_limit(proj),
            pitch=proj.width,
            nearness=np.zeros((proj.height, proj.width), np.float32),
        )
        set_up = frame.launch(GraphPlan(program, arrays), uniforms)
        super().__init__(poses=poses, set_up=set_up, painter=coverage.draw_map(False), scan=scan)
        self.faces = faces

    def drawn(self, threads: int) -> Resumable[np.ndarray]:
        """Its cells, for the `poses` as they are now."""
        self.scan.nearness.reshape(-1)[:] = -FAR
        if self.scan.count:
            yield from run_range(self.set_up, 0, self.scan.count, threads)
            yield from load(self.painter)
            call(self.painter, self.scan, 0, len(self.scan.nearness))
        return self.scan.nearness
