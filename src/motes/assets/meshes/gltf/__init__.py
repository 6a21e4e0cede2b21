"""Reads glTF 2 and GLB: the default scene's triangles, their colours and their animations.

No dependency of motes reads glTF. Most of the work is not parsing, which `json` and NumPy do, but
posing the meshes (instances, morph targets, skins) and keeping to limits and to one folder.
"""

from pathlib import Path

import numpy as np

from motes.assets.meshes.faces import PolygonMesh
from motes.assets.meshes.gltf.baking import AnimationBaker
from motes.assets.meshes.gltf.document import GltfDocument, malformed_is_refused
from motes.assets.meshes.gltf.keyframes import animation_names, channels_of
from motes.assets.meshes.gltf.paint import gltf_paint
from motes.assets.meshes.gltf.scene import SceneReader
from motes.assets.meshes.materials import CornerPaint
from motes.geometry.animation import MeshAnimation
from motes.geometry.arrays import bounds_of

GLTF_SUFFIXES = (".gltf", ".glb")


class GltfFile:
    """A parsed file. Its `mesh` is the scene as it stands before any animation."""

    def __init__(self, data: bytes, path: Path) -> None:
        with malformed_is_refused():
            self._document = GltfDocument(data, path)
            self._scene = SceneReader(self._document)
            self.mesh: PolygonMesh = self._scene.faces()
            self.animations = animation_names(self._document)

    def paint(self) -> CornerPaint:
        with malformed_is_refused():
            return gltf_paint(self._document, self._scene.parts, self.mesh.corners)

    def animation(self, which: str | int) -> tuple[MeshAnimation, int]:
        """The baked animation, and how many of its channels move no vertex and are left out."""
        with malformed_is_refused():
            channels = channels_of(self._document, which)
            known = {target: keys for target, keys in channels.items() if keys is not None}
            size = float(np.ptp(bounds_of(self.mesh.vertices), axis=0).max()) or 1.0
            baker = AnimationBaker(self._document, self._scene.parts, known)
            return baker.baked(size), len(channels) - len(known)


def files_named(data: bytes, path: Path) -> tuple[list[Path], list[Path]]:
    """The other files that hold its numbers, and those that hold its pictures."""
    with malformed_is_refused():
        document = GltfDocument(data, path)
        return document.buffer_files(), document.image_files()
