"""The visible objects' poses and materials in one frame, for kernel functions and for Python."""

import math
from collections.abc import Hashable, Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Resumable
from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.model.shapes import Mesh, Shape
from motes.raster.caching import per_simulation
from motes.raster.matrices import compose
from motes.raster.mesh_poses import MeshPose, PoseCopy
from motes.raster.objects import (
    MATERIAL,
    OPACITY,
    PosedObject,
    can_cast,
    material_plan,
    visible_bodies,
)
from motes.raster.scan.triangles import FaceSet
from motes.raster.tasks import FrameState, Task, frame_of, perform
from motes.runtime.bodies import pose_at
from motes.runtime.launch import Scalars, evaluate
from motes.runtime.plan import ScalarsPlan

OBJECT = np.dtype(
    [
        ("matrix", float, (3, 4)),
        ("material", float, MATERIAL),
        ("is_finite", float),
        ("box", float, (2, 3)),
        ("can_cast", float),
        ("body", np.int64),
    ]
)
"""An object's record. `matrix` takes it to the world, and `box` bounds it in its own frame."""
POSE_FIELDS = 12
CASTING_OPACITY = 0.5
_PARTS = {"matrix": POSE_FIELDS, "material": MATERIAL, "is_finite": 1}


def object_table_of(view: View) -> "ObjectTable":
    """The simulation's table, with the objects' present shapes. Run it for poses and materials."""
    table = per_simulation(view, ObjectTable, lambda: ObjectTable(frame_of(view)))
    table.follow_shapes()
    return table


def posed_objects(view: View) -> list[PosedObject]:
    """The visible objects as they are now, but for those whose pose is not finite."""
    table = object_table_of(view)
    if not table.bodies:
        return []
    table.perform()
    return [table.posed(n) for n in np.flatnonzero(table.records["is_finite"]).tolist()]


@struct
class ObjectTable(Task):
    """The task that keeps an `OBJECT` record for each visible object, and poses their meshes."""

    records: Annotated[np.ndarray, OBJECT]
    materials: Sequence[Scalars]
    animations: Sequence[Task]
    copies: Sequence[PoseCopy]
    changes: int = 0
    """It goes up when any mesh changes its form."""

    def __init__(self, frame: FrameState) -> None:
        self.bodies = visible_bodies(frame.view)
        super().__init__(frame, records=np.zeros(len(self.bodies), OBJECT), materials=[])
        self.animations, self.copies = [], []
        self.mesh_poses: dict[int, MeshPose] = {}
        self.records["body"] = [body.index for body in self.bodies]
        self.shapes: list[Shape] = []
        """It is another list once an object has been reshaped."""
        self._plans: Sequence[ScalarsPlan] = ()
        self._patterns: Sequence[bool] = ()
        self._faces: dict[Hashable, FaceSet] = {}

    def follow_shapes(self) -> None:
        view, shapes = self.frame.view, [body.shape for body in self.bodies]
        if list(map(id, shapes)) != list(map(id, self.shapes)):
            found = [material_plan(view, body.description, body.shape) for body in self.bodies]
            self._plans, self._patterns = zip(*found, strict=True)
            self.materials = [self.frame.scalars(plan) for plan in self._plans]
            self.records["can_cast"] = list(map(can_cast, self.bodies))
            if view.effect.dimensions == 3:
                self.records["box"] = [shape.extent(3) for shape in shapes]
            self.mesh_poses = {
                n: MeshPose(self.frame, body.description, shape, not self.is_always_opaque(n))
                for n, (body, shape) in enumerate(zip(self.bodies, shapes, strict=True))
                if isinstance(shape, Mesh) and shape.animation is not None
            }
            self.animations, self.copies = [*self.mesh_poses.values()], []
            self.shapes, self._faces = shapes, {}

    def posed(self, number: int) -> PosedObject:
        """One object, as it was when the table last ran."""
        record, description = self.records[number], self.bodies[number].description
        matrix, material = record["matrix"].copy(), tuple(record["material"].tolist())
        shape, has_pattern = self.shapes[number], self._patterns[number]
        changes = self.mesh_poses[number].changes if number in self.mesh_poses else 0
        return PosedObject(description, shape, matrix, material, has_pattern, number, changes)

    @property
    def casters(self) -> list[int]:
        """The numbers of the objects that cast shadows while they are opaque enough."""
        numbers: list[int] = np.flatnonzero(self.records["can_cast"]).tolist()
        return numbers

    def is_always_opaque(self, number: int) -> bool:
        return self._plans[number].constants[OPACITY] == 1

    def faces_of(
        self, numbers: Sequence[int], is_lit: bool = True, is_decimated: bool = False
    ) -> FaceSet:
        """The faces of some objects, which all callers share. They follow animations."""
        if (key := (tuple(numbers), is_lit, is_decimated)) not in self._faces:
            shapes, dimensions = (
                [self.shapes[n] for n in numbers],
                self.frame.view.effect.dimensions,
            )
            faces = self._faces[key] = FaceSet(shapes, dimensions, is_lit, is_decimated)
            for place, number in enumerate(numbers):
                if pose := self.mesh_poses.get(number):
                    corners, normals = faces.arrays_of(place)
                    self.copies = [
                        *self.copies,
                        PoseCopy(pose=pose, corners=corners, normals=normals),
                    ]
                    self.copies[-1].follow()
        return self._faces[key]

    def uniforms_of(self, number: int) -> UniformBlock:
        """The "matrix", "material" and "is_finite" of one, as vectors under its path."""
        path = self.bodies[number].description.path
        names = [f"{path}.{part}.{n}" for part, size in _PARTS.items() for n in range(size)]
        return UniformBlock(names, self.records[number : number + 1].view(float))

    @lightly_optimized
    def run(self) -> Resumable[None]:
        frame = self.frame
        for n in range(len(self.records)):
            pose = yield from pose_at(frame.world, self.records[n].body, frame.clock.time)
            material = yield from evaluate(self.materials[n])
            record, size = self.records[n], 0.0
            record.matrix[:], record.material[:] = pose.reshape(3, 4), material
            if frame.world.dimensions == 2:
                record.matrix[2, 2] = 1
            for number in pose:
                size = max(abs(number), size) if math.isfinite(number) else math.inf
            record.is_finite = size < math.inf
        for animation in self.animations:
            yield from perform(animation)
        for copy in self.copies:
            self.changes += copy.changes != copy.pose.changes
            copy.follow()


# Kernel functions


def casts_shadow(record: np.recarray) -> bool:
    is_solid = record.material[OPACITY] >= CASTING_OPACITY
    return bool(is_solid and record.is_finite and record.can_cast)


def extent_along(record: np.recarray, axis: np.ndarray) -> tuple[float, float]:
    """The least and greatest dot product of a direction with a corner of an object's box."""
    matrix = record.matrix
    low = high = axis[0] * matrix[0, 3] + axis[1] * matrix[1, 3] + axis[2] * matrix[2, 3]
    for n in range(3):
        slope = axis[0] * matrix[0, n] + axis[1] * matrix[1, n] + axis[2] * matrix[2, n]
        one, other = slope * record.box[0, n], slope * record.box[1, n]
        low, high = low + min(one, other), high + max(one, other)
    return low, high


def write_pose(
    columns: np.ndarray, row: int, matrix: np.ndarray, record: np.recarray, is_shown: bool
) -> bool:
    """Puts a matrix times an object's into twelve columns, and says whether that changed them.

    One that is not shown gets zeros, which leave its faces no area.
    """
    pose, has_changed = np.empty((3, 4), np.float64), False
    compose(pose, matrix, record.matrix)
    for n in range(POSE_FIELDS):
        number = np.float32(pose.reshape(-1)[n] if is_shown else 0.0)
        has_changed = has_changed or columns[n, row] != number
        columns[n, row] = number
    return has_changed
