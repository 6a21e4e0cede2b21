"""Triangles and balls as the vertex shaders of solids and of shadow maps read them."""

from typing import NamedTuple

import numpy as np

from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import Vec
from motes.raster.gpu.nodes import QUAD, VERTEX, record_field
from motes.raster.gpu.passes import MAX_QUADS
from motes.raster.gpu.stage import DrawCall, Stage
from motes.raster.scan.triangles import FaceSet
from motes.raster.shader import VectorUniforms

INSTANCES = "instances"
"""The records of what is being drawn. A mesh's begin with its pose, as three rows of four."""
POSE_FIELDS = 12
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


def mesh_vertex(mesh: str) -> MeshVertex:
    """For the `FaceSet` that `Instancer.draw_faces` is given under that name."""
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
    return MeshVertex(owner, own, normal, point, f.normalize(turned))


def instance_fields(number: Node, first: int, count: int) -> Vec:
    return Vec(record_field(INSTANCES, 0, first + n, number) for n in range(count))


class Instancer:
    """Draws a quad, or a copy of some faces, for each record. Its passes read its `uniforms`."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self.uniforms = stage, VectorUniforms(INSTANCES, {"first": 1, "faces": 1})

    def draw_quads(self, call: DrawCall, records: np.ndarray) -> None:
        count = self._write(records)
        for first in range(0, count, MAX_QUADS):
            self.uniforms.values[0] = first
            self._stage.draw(call, min(count - first, MAX_QUADS))

    def draw_faces(
        self, call: DrawCall, mesh: str, faces: FaceSet, records: np.ndarray, copies: int
    ) -> None:
        """The faces are uploaded only when another set is given under that name."""
        if self._stage.has_changed(mesh, faces):
            tables = faces.tables.items()
            self._stage.write_tables({mesh + name.removeprefix("mesh"): x for name, x in tables})
        if self._write(records) and faces.faces:
            self.uniforms.values[1] = faces.faces
            self._stage.draw(call, faces.faces * copies)

    def _write(self, records: np.ndarray) -> int:
        columns = np.ascontiguousarray(records, np.float32)
        self._stage.write_records(INSTANCES, [(columns, columns.shape[1])])
        return int(columns.shape[1])
