"""Walks a glTF scene's nodes, and gathers their meshes into one set of triangles."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motes.assets.meshes.faces import PolygonMesh, cut_off, of_triangles, refuse_too_many
from motes.assets.meshes.gltf.deformation import morphed, skinned
from motes.assets.meshes.gltf.document import (
    INSTANCING,
    VISIBILITY,
    GltfDocument,
    JsonObject,
    extension,
    refuse_compressed,
)
from motes.assets.meshes.gltf.transforms import mirrors, product, transformed, trs_matrices

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_TRS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3"}


class _PlacedNode(NamedTuple):
    """A node with what it inherits from its ancestors."""

    node: JsonObject
    scene_from_node: np.ndarray
    is_visible: bool
    number: int | None = None


class MeshPart(NamedTuple):
    """A primitive as one node shows it. In the whole mesh, its copies lie end to end."""

    number: int | None
    """The number of that node."""
    primitive: JsonObject
    points: np.ndarray
    """Morphed as they are at rest, but not yet skinned or placed."""
    skin: int | None
    instances: np.ndarray

    @property
    def size(self) -> int:
        return len(self.points)


class SceneReader:
    """A single-use reader of a document's default scene."""

    def __init__(self, document: GltfDocument) -> None:
        self._document, self._json = document, document.json
        self._vertices, self._corners = [np.empty((0, 3))], [np.empty(0, np.int64)]
        self._vertex_count = self._triangle_count = 0
        self.parts: list[MeshPart] = []
        self._left_out: Counter[str] = Counter()
        if self._json.get("scenes"):
            scene = document.item("scenes", self._json.get("scene", 0))
            self._nodes = self._placed(scene.get("nodes", ()))
        else:
            self._nodes = self._every_node

    def faces(self) -> PolygonMesh:
        holders = [placed for placed in self._nodes.values() if "mesh" in placed.node]
        meshes = range(len(self._json.get("meshes", ())))
        if not (holders or self._json.get("scenes")):  # The file is a library of bare meshes.
            holders = [_PlacedNode({"mesh": mesh}, np.eye(4), True) for mesh in meshes]
        for placed in holders:
            if placed.is_visible:
                self._add_mesh(placed)
        used = {placed.node["mesh"] for placed in holders}
        self._left_out["meshes outside the default scene"] = len(set(meshes) - used)
        faces = of_triangles(np.concatenate(self._vertices), np.concatenate(self._corners))
        return faces._replace(left_out=self._left_out)

    def _placed(self, roots: Iterable[int]) -> dict[int, _PlacedNode]:
        """These nodes and their descendants, by number."""
        found: dict[int, _PlacedNode] = {}
        waiting = [(number, _PlacedNode({}, np.eye(4), True)) for number in roots]
        while waiting:
            number, parent = waiting.pop()
            if number in found:
                raise cut_off(f"node {number} has two parents, or is its own")
            node = self._document.item("nodes", number)
            is_visible = parent.is_visible and extension(node, VISIBILITY).get("visible", True)
            matrix = product(parent.scene_from_node, local_matrix(node))
            found[number] = _PlacedNode(node, matrix, is_visible, number)
            waiting += [(child, found[number]) for child in node.get("children", ())]
        return found

    @cached_property
    def _every_node(self) -> dict[int, _PlacedNode]:
        nodes = self._json.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        return self._placed(number for number in range(len(nodes)) if number not in children)

    def _add_mesh(self, placed: _PlacedNode) -> None:
        document, node = self._document, placed.node
        mesh, instances = document.item("meshes", node["mesh"]), self._instances(node)
        joint_matrices = self._joint_matrices(node["skin"]) if "skin" in node else None
        weights = node.get("weights") or mesh.get("weights") or ()
        for primitive in mesh["primitives"]:
            mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
            if mode not in (_TRIANGLES, _STRIP, _FAN):
                self._left_out["sets of points or lines"] += 1
                continue
            if "POSITION" not in attributes:
                self._left_out["primitives without positions"] += 1
                continue
            if "bufferView" not in document.item("accessors", attributes["POSITION"]):
                refuse_compressed(primitive)
            points = morphed(document, primitive, weights)
            faces = _triangles(self._corners_of(primitive, len(points)), mode)
            skin = node.get("skin") if "JOINTS_0" in attributes else None
            self.parts.append(MeshPart(placed.number, primitive, points, skin, instances))
            if joint_matrices is None or skin is None:
                self._add_copies(points, faces, product(placed.scene_from_node, instances))
            else:  # The joints alone place a skinned mesh: its own node's transform is ignored.
                points, is_mirrored = skinned(document, primitive, points, joint_matrices)
                faces = np.where(is_mirrored[faces[:, :1]], faces[:, ::-1], faces)
                self._add_copies(points, faces, instances)

    def _add_copies(self, points: np.ndarray, faces: np.ndarray, matrices: np.ndarray) -> None:
        self._triangle_count += len(matrices) * max(len(faces), len(points) // 3, 1)
        refuse_too_many(self._triangle_count)
        starts = self._vertex_count + len(points) * np.arange(len(matrices))
        wound = np.where(mirrors(matrices)[:, None, None], faces[:, ::-1], faces)
        self._vertices.append(transformed(matrices[:, None], points).reshape(-1, 3))
        self._corners.append((wound + starts[:, None, None]).ravel())
        self._vertex_count += len(matrices) * len(points)

    def _instances(self, node: JsonObject) -> np.ndarray:
        """A matrix for each copy of the node's mesh. Most nodes have one, the identity."""
        attributes = extension(node, INSTANCING).get("attributes", {})
        given = {
            name: self._document.accessor(attributes[name.upper()], kind)
            for name, kind in _TRS.items()
            if name.upper() in attributes
        }
        refuse_too_many(max(map(len, given.values()), default=0))
        return trs_matrices(**given)

    def _joint_matrices(self, number: int) -> np.ndarray:
        """For each joint of a skin, the transform from the mesh as it was bound to the scene."""
        skin = self._document.item("skins", number)
        joints = [self._nodes.get(joint) or self._every_node[joint] for joint in skin["joints"]]
        matrices = np.array([joint.scene_from_node for joint in joints])
        return product(matrices, inverse_binds(self._document, number))

    def _corners_of(self, primitive: JsonObject, vertices: int) -> np.ndarray:
        if "indices" not in primitive:
            return np.arange(vertices)
        corners = self._document.accessor(primitive["indices"], "SCALAR").ravel().astype(np.int64)
        if corners.min(initial=0) < 0 or corners.max(initial=0) >= vertices:
            raise cut_off(f"a face is not among its {vertices:,} vertices")
        return corners


def inverse_binds(document: GltfDocument, number: int) -> np.ndarray:
    """For each joint of a skin, the transform from the mesh as it was bound to that joint."""
    skin = document.item("skins", number)
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (len(skin["joints"]), 1, 1))
    columns = document.accessor(skin["inverseBindMatrices"], "MAT4").reshape(-1, 4, 4)
    if len(columns) < len(skin["joints"]):
        raise cut_off(f"skins[{number}] has fewer inverse bind matrices than joints")
    return columns[: len(skin["joints"])].swapaxes(1, 2)


def local_matrix(node: JsonObject, moving: dict[str, np.ndarray] | None = None) -> np.ndarray:
    """With `moving`, rows that replace some of the node's properties, it gives one for each row."""
    if "matrix" in node and not moving:
        return np.array(node["matrix"], float).reshape(4, 4).T
    given = {name: np.array(node[name], float) for name in _TRS if name in node}
    return trs_matrices(**given | moving) if moving else trs_matrices(**given).reshape(4, 4)


def _triangles(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    n = np.arange(len(corners) - 2)
    picks = (n, n + 1 + n % 2, n + 2 - n % 2) if mode == _STRIP else (0 * n, n + 1, n + 2)
    return corners[np.stack(picks, axis=1)]
