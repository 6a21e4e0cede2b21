"""Reads mesh files: their faces, colours and animations. Axes and units stay as they are."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motes.assets.cache import cached_by_file, stamp
from motes.assets.meshes.faces import MAX_FILE_BYTES, PolygonMesh, cut_off, refuse_too_many
from motes.assets.meshes.gltf import GLTF_SUFFIXES, GltfFile, files_named
from motes.assets.meshes.materials import beside
from motes.assets.meshes.obj_off_stl import read_obj, read_off, read_stl
from motes.assets.meshes.obj_paint import libraries_of, obj_paint, textures_of
from motes.assets.meshes.ply import ply_paint, read_ply, texture_names
from motes.assets.reading import naming
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import read_bytes
from motes.geometry.animation import MeshAnimation
from motes.geometry.paint import SurfacePaint
from motes.geometry.polygons import triangulated
from motes.geometry.triangles import Triangles

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply, ".off": read_off}
SUFFIXES = (*_READERS, *GLTF_SUFFIXES)
_PAINTERS = {".obj": obj_paint, ".ply": ply_paint}


class AnimatedMesh(NamedTuple):
    """A mesh as it stands before any animation, and one animation of its vertices."""

    rest: Triangles
    animation: MeshAnimation

    @property
    def nbytes(self) -> int:
        return self.rest.nbytes + self.animation.nbytes


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold a mesh's numbers. Whoever reads it reports any fault."""
    return _files_named(path, stamp(path))[0] if path.suffix.lower() in GLTF_SUFFIXES else []


def paint_files(path: Path) -> list[Path]:
    """The other files that hold its colours."""
    suffix = path.suffix.lower()
    named = _files_named(path, stamp(path))[1] if suffix in (*_PAINTERS, *GLTF_SUFFIXES) else []
    return [*named, *(x for each in named if suffix == ".obj" for x in textures_of(each, path))]


@partial(cached_by_file, others=buffer_files)
def read_mesh(path: Path) -> Triangles:
    with _contents(path) as (data, suffix):
        mesh, gltf = _parsed(data, suffix, path)
        triangles = _checked(mesh)
    if gltf and gltf.animations:
        first = f'"{gltf.animations[0][:40]}"' if gltf.animations[0] else 0
        _warn(
            path, mesh, {"animations": len(gltf.animations)}, f" Play one with animation = {first}."
        )
    else:
        _warn(path, mesh, {})
    return triangles


@partial(cached_by_file, others=buffer_files)
def read_animated(path: Path, which: str | int) -> AnimatedMesh:
    with _contents(path) as (data, suffix):
        if suffix not in GLTF_SUFFIXES:
            raise EffectError("has no animations. Only glTF and GLB files do.")
        gltf = GltfFile(data, path)
        rest, (animation, unread) = _checked(gltf.mesh), gltf.animation(which)
    _warn(path, gltf.mesh, {"channels that animate no node's pose or morphs": unread})
    return AnimatedMesh(rest, animation)


@partial(cached_by_file, others=lambda path: [*buffer_files(path), *paint_files(path)])
def read_paint(path: Path) -> SurfacePaint:
    """For the faces that `read_mesh` gives. A file without colours is white."""
    with _contents(path) as (data, suffix):
        mesh, gltf = _parsed(data, suffix, path)
        count = len(_checked(mesh).faces)
        if not (gltf or suffix in _PAINTERS):
            return SurfacePaint(np.ones((count, 3, 4)))
        points = mesh.vertices.astype(np.float32)[mesh.corners.astype(np.int64)]
        paint = gltf.paint() if gltf else _PAINTERS[suffix](data, path, mesh)
        return paint.on(triangulated(points, np.arange(len(points)), mesh.counts))


def _parsed(data: bytes, suffix: str, path: Path) -> tuple[PolygonMesh, GltfFile | None]:
    gltf = GltfFile(data, path) if suffix in GLTF_SUFFIXES else None
    return gltf.mesh if gltf else _READERS[suffix](data), gltf


@contextmanager
def _contents(path: Path) -> Iterator[tuple[bytes, str]]:
    """The file's bytes and its suffix."""
    with naming(path), np.errstate(all="ignore"):
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            kinds = ", ".join(SUFFIXES)
            raise EffectError(f"is not a kind of mesh that motes reads. Use one of {kinds}.")
        data = read_bytes(path, MAX_FILE_BYTES)
        if not data or data.isspace():
            raise EffectError("is empty")
        if data.startswith(b"version https://git-lfs"):
            raise EffectError('is only a Git LFS pointer. Fetch the file with "git lfs pull".')
        yield data, suffix


@lru_cache(maxsize=64)
def _files_named(path: Path, version: Hashable) -> tuple[list[Path], list[Path]]:
    with suppress(EffectError), _contents(path) as (data, suffix):
        if suffix == ".ply":
            return [], [beside(path, name) for name in texture_names(data)]
        return ([], libraries_of(data, path)) if suffix == ".obj" else files_named(data, path)
    return [], []


def _warn(path: Path, mesh: PolygonMesh, more: dict[str, int], advice: str = "") -> None:
    if left_out := _left_out(mesh._replace(left_out={**mesh.left_out, **more})):
        message = f"{path}: only its faces are read. {left_out}{advice}"
        warnings.warn(message, EffectWarning, stacklevel=3)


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
