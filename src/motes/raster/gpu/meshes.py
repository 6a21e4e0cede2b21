"""Triangles and balls as the vertex shaders of solids and of shadow maps read them."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Resumable
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import Vec
from motes.raster.gpu.commands import DrawCall, GpuArray, draw, draw_quads, rows_for, write_records
from motes.raster.gpu.nodes import QUAD, VERTEX, record_field
from motes.raster.gpu.stage import Stage
from motes.raster.object_table import POSE_FIELDS, ObjectTable, write_pose
from motes.raster.objects import MATERIAL, OPACITY
from motes.raster.scan.triangles import FaceSet
from motes.raster.shader import VectorUniforms
from motes.raster.tasks import Task, perform

INSTANCES = "instances"
"""The records of what is being drawn. A mesh's begin with its pose, as three rows of four."""
INSTANCE = QUAD + uniform("instances.first.0", UINT)
"""The number of a quad's record."""


class MeshVertex(NamedTuple):
    """The graph of a corner of a face, in its own frame and posed."""

    owner: Node
    """The number of its record."""
    own: Vec
    own_normal: Vec
    point: Vec
    normal: Vec
    face: Node
    shares: Vec
    """Of its face's second and third corners."""


def mesh_vertex(mesh: str) -> MeshVertex:
    """The graph of a vertex of the faces that `add_mesh` has given that name."""
    # Integers divide slowly, but a mesh may have millions of corners.
    per_copy = uniform("instances.faces.0", UINT) * 3
    copy = Node("div", UINT, (VERTEX, per_copy), None, True)
    corner = VERTEX - copy * per_copy
    face = Node("div", UINT, (corner, as_node(3, corner)), None, True)
    owner = lookup(f"{mesh}.owner", face).as_uint() + copy
    own, normal = (
        Vec(lookup(f"{mesh}.{table}", corner * 3 + axis) for axis in range(3))
        for table in ("corners", "normals")
    )
    pose = instance_fields(owner, 0, POSE_FIELDS)
    x, y, z, origin = (Vec(pose[n::4]) for n in range(4))
    # Cofactors turn normals as the winding turns, also when a shape is mirrored or flattened.
    turned = f.cross(y, z) * normal.x + f.cross(z, x) * normal.y + f.cross(x, y) * normal.z
    point = x * own.x + y * own.y + z * own.z + origin
    shares = Vec((corner - face * 3 == n).as_float() for n in (1, 2))
    return MeshVertex(owner, own, normal, point, f.normalize(turned), face, shares)


def instance_fields(number: Node, first: int, count: int) -> Vec:
    return Vec(record_field(INSTANCES, 0, first + n, number) for n in range(count))


def mesh_name(objects: Sequence[int]) -> str:
    """The name of the mesh that holds the faces of the objects with those numbers."""
    return ".".join(["objects", *map(str, objects)])


def add_mesh(stage: Stage, mesh: str, faces: FaceSet) -> Task | None:
    """Lets `mesh_vertex` read those faces under that name, after the task if they are animated."""
    stage.meshes.append(faces)
    tables = {mesh + name.removeprefix("mesh"): x for name, x in faces.tables.items()}
    if not all(faces.is_rigid):
        return stage.uploads(tables)
    stage.add_constants(tables)
    return None


@struct
class Instancer(Struct):
    """Draws a quad, or a copy of some faces, for each record. Its passes read its `block`."""

    array: GpuArray
    section: Annotated[np.ndarray, np.float64, (2,)]
    uniforms: Annotated[np.ndarray, np.float64, (2,)]

    def __init__(self, stage: Stage) -> None:
        self.block = VectorUniforms(INSTANCES, {"first": 1, "faces": 1})
        array, section = stage.array(INSTANCES), stage.pair(f"records.{INSTANCES}.0")
        super().__init__(array=array, section=section, uniforms=self.block.values)

    def write(self, records: np.ndarray, count: int) -> Resumable[None]:
        """Takes a row of uint32 for each field."""
        rows = len(records) * rows_for(count)
        yield from write_records(self.array, rows, self.section, records, count)

    def draw(self, call: DrawCall, records: np.ndarray, count: int, faces: int) -> Resumable[None]:
        """Uploads so many records, and draws them: as quads if `faces` is negative."""
        if count:
            yield from self.write(records, count)
            yield from self.draw_copies(call, count, faces)

    def draw_copies(self, call: DrawCall, count: int, faces: int) -> Resumable[None]:
        self.uniforms[1] = faces
        if faces < 0:
            yield from draw_quads(call, self.uniforms, 0, count)
        elif faces:
            yield from draw(call, faces * count)


@struct
class ObjectBatch(Struct):
    """Objects that one pass draws, while their opacity is from a minimum up to below a limit."""

    objects: ObjectTable
    numbers: Annotated[np.ndarray, np.int64]
    records: Annotated[np.ndarray, np.float32, (POSE_FIELDS + MATERIAL, -1)]
    faces: int
    min_opacity: float
    opacity_limit: float
    instancer: Instancer
    call: DrawCall
    upload: Task | None

    def __init__(
        self,
        objects: ObjectTable,
        numbers: Sequence[int],
        faces: FaceSet,
        opacities: tuple[float, float],
        instancer: Instancer,
        call: DrawCall,
        upload: Task | None,
    ) -> None:
        super().__init__(objects=objects, faces=faces.faces, instancer=instancer, call=call)
        self.upload = upload
        self.numbers, (self.min_opacity, self.opacity_limit) = (
            np.array(numbers, np.int64),
            opacities,
        )
        self.records = np.zeros((POSE_FIELDS + MATERIAL, len(numbers)), np.float32)

    def place(self, from_world: np.ndarray) -> bool:
        """Writes their records, and says whether any shows."""
        any_shows = False
        for n in range(len(self.numbers)):
            record = self.objects.records[self.numbers[n]]
            is_in_range = self.min_opacity <= record.material[OPACITY] < self.opacity_limit
            shows = is_in_range and record.is_finite > 0
            write_pose(self.records, n, from_world, record, shows)
            for part in range(MATERIAL):
                self.records[POSE_FIELDS + part, n] = record.material[part]
            any_shows = any_shows or shows
        return any_shows

    def draw(self) -> Resumable[None]:
        if self.upload is not None:
            yield from perform(self.upload)
        yield from self.instancer.write(self.records.view(np.uint32), len(self.numbers))
        yield from self.instancer.draw_copies(self.call, 1, self.faces)
