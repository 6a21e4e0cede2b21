"""Reads glTF 2 and GLB: the triangles of the default scene, as it stands before any animation.

No dependency of motes reads glTF. Most of the work is not parsing, which `json` and NumPy do, but
posing the meshes (instances, morph targets, skins) and keeping to limits and to one folder.
"""

from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from motes.assets.cache import stamp
from motes.assets.meshes.faces import MAX_FILE_BYTES, PolygonMesh
from motes.assets.meshes.gltf.document import GltfDocument, malformed_is_refused
from motes.assets.meshes.gltf.scene import SceneReader
from motes.base.errors import EffectError
from motes.base.files import read_bytes

GLTF_SUFFIXES = (".gltf", ".glb")


def read_gltf(data: bytes, path: Path) -> PolygonMesh:
    with malformed_is_refused():
        return SceneReader(GltfDocument(data, path)).faces()


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold a glTF file's numbers. Whoever reads it reports any fault."""
    return _buffer_files(path, stamp(path)) if path.suffix.lower() in GLTF_SUFFIXES else []


@lru_cache(maxsize=64)
def _buffer_files(path: Path, version: Hashable) -> list[Path]:
    with suppress(EffectError), malformed_is_refused():
        return GltfDocument(read_bytes(path, MAX_FILE_BYTES), path).buffer_files()
    return []
