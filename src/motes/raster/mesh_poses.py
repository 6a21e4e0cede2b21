"""An animated mesh's faces as they are in one frame, for the rasteriser's sets of faces."""

from math import sqrt
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Resumable
from motes.compiler.scalars import scalars_plan
from motes.formula import library as f
from motes.formula.graph import lane, lookup
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.vectors import Vec
from motes.geometry.animation import Skinner
from motes.model.scene import Object
from motes.model.shapes import Mesh
from motes.model.shapes.painting import blended
from motes.raster.objects import OPACITY, FacePoint, material_at, material_tables
from motes.raster.tasks import FrameState, Task
from motes.runtime.launch import Launch, Scalars, evaluate, run_range
from motes.runtime.plan import GraphPlan

_PROBES = ((0, 0), (1, 0), (0, 1), (0.5, 0), (0, 0.5), (0.5, 0.5), (1 / 3, 1 / 3))
"""A face that is clear at all of these is wiped away."""


@struct
class MeshPose(Task):
    """Poses an object's mesh. A face that is wiped away gets no area, and so casts no shadow."""

    time: Scalars
    skinner: Skinner
    faces: Annotated[np.ndarray, np.int32, (-1, 3)]
    fans: Annotated[np.ndarray, np.int32, (-1, 3)]
    outward: Annotated[np.ndarray, np.float32]
    fan_normals: Annotated[np.ndarray, np.float32, (-1, 3)]
    wipe: Launch | None
    shown: Annotated[np.ndarray, np.float32, (2, -1)]
    """Whether each face is: as the wipe last found, and as `corners` has it."""
    corners: Annotated[np.ndarray, np.float32, (-1, 3, 3)]
    normals: Annotated[np.ndarray, np.float32, (-1, 3, 3)]
    """As a `FaceSet` has them."""
    changes: int = 0

    def __init__(self, frame: FrameState, thing: Object, mesh: Mesh, may_be_clear: bool) -> None:
        view, surface, motion = frame.view, mesh.surface(), mesh.motion()
        assert motion is not None
        count, skinner = len(surface.faces), Skinner(motion)
        time = frame.scalars(scalars_plan([view.scope()(mesh.time)]))
        super().__init__(frame, time=time, skinner=skinner, faces=surface.faces, wipe=None)
        self.fans = surface.fans.astype(np.int32).reshape(-1, 3)
        self.outward = surface.outward.astype(np.float32)
        self.fan_normals = np.zeros((surface.fans.max() + 1, 3), np.float32)
        self.shown = np.ones((2, count), np.float32)
        self.corners, self.normals = np.zeros((2, count, 3, 3), np.float32)
        if may_be_clear:
            tables = {"posed": skinner.posed.ravel(), "faces": surface.faces.ravel()}
            tables |= {"outward": self.outward, "shown": self.shown[0]}
            tables |= material_tables(view, thing, mesh)
            self.wipe = frame.launch(GraphPlan(_wipe_program(frame, thing, mesh), tables))

    def run(self) -> Resumable[None]:
        time = yield from evaluate(self.time)
        has_changed, shown = self.skinner.pose(time[0]), self.shown
        if self.wipe is not None:
            yield from run_range(self.wipe, 0, len(self.faces), self.frame.world.threads)
            for n in range(len(self.faces)):
                has_changed = has_changed or shown[0, n] != shown[1, n]
            shown[1] = shown[0]
        if has_changed or not self.changes:
            self._write_corners()
            self._write_normals()
            self.changes += 1

    def _write_corners(self) -> None:
        posed, sums = self.skinner.posed, self.fan_normals
        sums.reshape(-1)[:] = 0
        for n in range(len(self.faces)):
            a, b, c = [[posed[self.faces[n, k], axis] for axis in range(3)] for k in range(3)]
            for axis, (y, z) in enumerate(((1, 2), (2, 0), (0, 1))):
                area = (b[y] - a[y]) * (c[z] - a[z]) - (b[z] - a[z]) * (c[y] - a[y])
                for k, corner in enumerate((a, b, c)):
                    self.corners[n, k, axis] = corner[axis] if self.shown[0, n] else a[axis]
                    sums[self.fans[n, k], axis] += area * self.outward[n]

    def _write_normals(self) -> None:
        for normal in self.fan_normals:
            x, y, z = float(normal[0]), float(normal[1]), float(normal[2])
            scale = 1 / sqrt(x * x + y * y + z * z + 1e-300)
            normal[0], normal[1], normal[2] = x * scale, y * scale, z * scale
        for n in range(len(self.faces)):
            for k in range(3):
                for axis in range(3):
                    self.normals[n, k, axis] = (
                        self.fan_normals[self.fans[n, k], axis] * self.outward[n]
                    )


@struct
class PoseCopy(Struct):
    """A part of a set of faces that follows a pose. An unlit set has no normals."""

    pose: MeshPose
    corners: Annotated[np.ndarray, np.float32]
    normals: Annotated[np.ndarray, np.float32]
    changes: int = 0

    def follow(self) -> None:
        """A kernel function, which Python may call too."""
        if self.changes != self.pose.changes:
            self.corners[:] = self.pose.corners.reshape(-1)
            self.normals[:] = self.pose.normals.reshape(-1)[: len(self.normals)]
            self.changes = self.pose.changes


def _wipe_program(frame: FrameState, thing: Object, mesh: Mesh) -> Program:
    numbers = (lookup("faces", lane() * 3 + k, UINT) for k in range(3))
    a, b, c = (Vec(lookup("posed", n * 4 + axis) for axis in range(3)) for n in numbers)
    normal = f.normalize(f.cross(b - a, c - a)) * lookup("outward", lane())
    points = [FacePoint(lane(), Vec(map(float, shares))) for shares in _PROBES]
    materials = [
        material_at(frame.view, thing, mesh, blended(f.vec(a, b, c), x.shares), normal, x)
        for x in points
    ]
    return Program({"shown": (f.max(*(each[OPACITY] for each in materials)) > 0).as_float()})
