"""Reads the geometry of mesh files. Axes and units stay as the file has them."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np

from motes.assets.cache import cached_by_file
from motes.assets.meshes.faces import MAX_FILE_BYTES, PolygonMesh, cut_off, refuse_too_many
from motes.assets.meshes.gltf import GLTF_SUFFIXES, buffer_files, read_gltf
from motes.assets.meshes.obj_off_stl import read_obj, read_off, read_stl
from motes.assets.meshes.ply import read_ply
from motes.assets.reading import naming
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import read_bytes
from motes.geometry.polygons import triangulated
from motes.geometry.triangles import Triangles

__all__ = ["buffer_files", "read_mesh"]

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply, ".off": read_off}


@partial(cached_by_file, others=buffer_files)
def read_mesh(path: Path) -> Triangles:
    with naming(path):
        suffix = path.suffix.lower()
        if suffix not in (*_READERS, *GLTF_SUFFIXES):
            kinds = ", ".join((*_READERS, *GLTF_SUFFIXES))
            raise EffectError(f"is not a kind of mesh that motes reads. Use one of {kinds}.")
        data = read_bytes(path, MAX_FILE_BYTES)
        if not data or data.isspace():
            raise EffectError("is empty")
        if data.startswith(b"version https://git-lfs"):
            raise EffectError('is only a Git LFS pointer. Fetch the file with "git lfs pull".')
        with np.errstate(all="ignore"):
            faces = read_gltf(data, path) if suffix in GLTF_SUFFIXES else _READERS[suffix](data)
            triangles = _checked(faces)
    if left_out := _left_out(faces):
        message = f"{path}: only its faces are read, without motion. {left_out}"
        warnings.warn(message, EffectWarning, stacklevel=2)
    return triangles


def _left_out(mesh: PolygonMesh) -> str:
    counts = {**mesh.left_out, "faces of fewer than 3 corners": int((mesh.counts < 3).sum())}
    listed = ", ".join(f"{what} ({count:,})" for what, count in counts.items() if count)
    return listed and f"Left out: {listed}."


def _checked(mesh: PolygonMesh) -> Triangles:
    vertices, corners, counts = mesh.vertices.astype(np.float32), mesh.corners, mesh.counts
    if not (counts > 2).any():
        cause = _left_out(mesh) or "It is cut off, or holds only points and lines."
        raise EffectError(f"has no faces. {cause}")
    refuse_too_many(int(np.maximum(counts - 2, 0).sum()))
    if not 0 <= corners.min() <= corners.max() < len(vertices):
        raise cut_off(f"a face is not among its {len(vertices):,} vertices")
    if not np.isfinite(vertices).all():
        raise EffectError("has a vertex that is not a finite number")
    return Triangles(vertices, triangulated(vertices, corners.astype(np.int64), counts))
