"""Reads the geometry of mesh files. Axes and units stay as the file has them."""

from functools import partial
from pathlib import Path

import numpy as np

from motes.assets.cache import cached_by_file
from motes.assets.meshes.faces import MOST_FILE_BYTES, Faces, cut_off, refuse_too_many
from motes.assets.meshes.gltf import buffer_files, read_gltf
from motes.assets.meshes.plain import read_obj, read_off, read_stl
from motes.assets.meshes.ply import read_ply
from motes.assets.reading import naming
from motes.base.errors import EffectError
from motes.base.files import read_bytes
from motes.geometry.polygons import triangulated
from motes.geometry.triangles import Triangles

__all__ = ["buffer_files", "read_mesh"]

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply, ".off": read_off}
_GLTF = (".gltf", ".glb")


@partial(cached_by_file, others=buffer_files)
def read_mesh(path: Path) -> Triangles:
    with naming(path):
        suffix = path.suffix.lower()
        if suffix not in (*_READERS, *_GLTF):
            kinds = ", ".join((*_READERS, *_GLTF))
            raise EffectError(f"is not a kind of mesh that motes reads. Use one of {kinds}.")
        data = read_bytes(path, MOST_FILE_BYTES)
        if not data or data.isspace():
            raise EffectError("is empty")
        if data.startswith(b"version https://git-lfs"):
            raise EffectError('is only a Git LFS pointer. Fetch the file with "git lfs pull".')
        with np.errstate(all="ignore"):
            return _checked(read_gltf(data, path) if suffix in _GLTF else _READERS[suffix](data))


def _checked(mesh: Faces) -> Triangles:
    vertices, corners, counts = mesh.vertices.astype(np.float32), mesh.corners, mesh.counts
    if not (counts > 2).any():
        raise EffectError("has no faces: it is cut off, or holds only points and lines")
    refuse_too_many(int(np.maximum(counts - 2, 0).sum()))
    if not 0 <= corners.min() <= corners.max() < len(vertices):
        raise cut_off(f"a face is not among its {len(vertices):,} vertices")
    if not np.isfinite(vertices).all():
        raise EffectError("has a vertex that is not a finite number")
    return Triangles(vertices, triangulated(vertices, corners.astype(np.int64), counts))
