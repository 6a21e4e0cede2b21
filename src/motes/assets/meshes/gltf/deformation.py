"""Morph targets and linear blend skinning, which move a glTF primitive's vertices in that order."""

from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np

from motes.assets.meshes.faces import cut_off
from motes.assets.meshes.gltf.document import GltfDocument, JsonObject
from motes.assets.meshes.gltf.transforms import mirrors, transformed


def morphed(document: GltfDocument, primitive: JsonObject, weights: Sequence[float]) -> np.ndarray:
    """The primitive's vertices, plus each morph target's displacements times its weight."""
    points = document.accessor(primitive["attributes"]["POSITION"], "VEC3")
    for target, weight in zip(primitive.get("targets", ()), weights, strict=False):
        if weight and "POSITION" in target:
            points += weight * per_vertex(document, target["POSITION"], "VEC3", len(points))
    return points


def skinned(
    document: GltfDocument, primitive: JsonObject, points: np.ndarray, joint_matrices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The vertices in the scene, and whether each one's joints mirror it."""
    joints, weights = influences(document, primitive, len(points), len(joint_matrices))
    posed = np.zeros_like(points)
    for joint, weight in zip(joints.T, weights.T, strict=True):
        posed += weight[:, None] * transformed(joint_matrices[joint], points)
    return posed, (weights * mirrors(joint_matrices)[joints]).sum(axis=1) > 0.5


def influences(
    document: GltfDocument, primitive: JsonObject, vertices: int, joint_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each vertex, the numbers of its joints, and their weights."""
    attributes = primitive["attributes"]
    sets = list(takewhile(lambda n: f"JOINTS_{n}" in attributes, count()))
    joints, weights = (
        np.hstack([per_vertex(document, attributes[f"{name}_{n}"], "VEC4", vertices) for n in sets])
        for name in ("JOINTS", "WEIGHTS")
    )
    # Quantized weights miss a sum of 1. A vertex with none follows its first joint.
    weights[~weights.any(axis=1), 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    joints = np.where(weights != 0, joints, 0).astype(np.int64)
    if joints.min(initial=0) < 0 or joints.max(initial=0) >= joint_count:
        raise cut_off(f"a vertex's joint is not among the {joint_count:,} of its skin")
    return joints, weights


def per_vertex(document: GltfDocument, accessor: int, kind: str, vertices: int) -> np.ndarray:
    rows = document.accessor(accessor, kind)
    if len(rows) != vertices:
        raise cut_off(f"accessors[{accessor}] has {len(rows):,} rows for {vertices:,} vertices")
    return rows
