"""What the readers of meshes' colours share: textures, and the files beside a mesh."""

import warnings
from collections.abc import Callable, Hashable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from motes.assets.images import MAX_FILE_BYTES, decode_image
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import read_bytes
from motes.geometry.paint import MAX_TEXELS, REPEAT, PaintTexture, SurfacePaint

MAX_TEXTURE_SIDE = 2048
_MAX_TEXTURES = 1024


class CornerPaint(NamedTuple):
    """A row for each corner of each of a file's polygons. See `SurfacePaint`."""

    colors: np.ndarray
    uvs: np.ndarray
    numbers: np.ndarray
    textures: list[PaintTexture]

    def on(self, triangles: np.ndarray) -> SurfacePaint:
        """For triangles that are given by the numbers of those corners."""
        numbers = self.numbers[triangles[:, 0]]
        return SurfacePaint(self.colors[triangles], self.uvs[triangles], numbers, self.textures)


class TextureSet:
    """The textures of one mesh, each read once. Together they keep within `MAX_TEXELS`."""

    def __init__(self, mesh: Path, count: int) -> None:
        """`count` is the most that will be added."""
        if count > _MAX_TEXTURES:
            raise EffectError(f"has more than the limit of {_MAX_TEXTURES:,} textures")
        self.textures: list[PaintTexture] = []
        self._mesh, self._numbers = mesh, dict[Hashable, int]()
        self._side = min(MAX_TEXTURE_SIDE, int(((MAX_TEXELS - 1) / max(count, 1)) ** 0.5))

    def add(
        self,
        name: str,
        read: Callable[[], bytes] | None = None,
        wraps: tuple[int, int] = (REPEAT, REPEAT),
        cutoff: float | None = None,
    ) -> int:
        """Adds a texture, and returns its number, or -1 with a warning if it cannot be read.

        Without `read`, `name` is a file beside the mesh.
        With a `cutoff`, it is opaque where its alpha is at least that, and else clear.
        """
        key = name, wraps, cutoff
        if key not in self._numbers:
            try:
                data = read() if read else read_bytes(beside(self._mesh, name), MAX_FILE_BYTES)
                image = decode_image(data, self._mesh)
            except EffectError as error:
                warn_of_missing(self._mesh, f'the texture "{name[:80]}"', error)
                self._numbers[key] = -1
                return -1
            if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them.
                image = image.point(lambda level: level / 257).convert("L")
            image = image.convert("RGBA")
            if cutoff == 0:  # Before it is scaled, which would darken what is clear.
                image.putalpha(255)
            image.thumbnail((self._side, self._side))
            pixels = np.array(image)
            if cutoff is not None:
                pixels[..., 3] = 255 * (pixels[..., 3] >= 255 * cutoff)
            self._numbers[key] = len(self.textures)
            self.textures.append(PaintTexture(pixels, wraps))
        return self._numbers[key]


def warn_of_missing(mesh: Path, what: str, error: EffectError) -> None:
    warnings.warn(f"{mesh}: {what} is left out: {error.message}", EffectWarning, stacklevel=2)


def beside(mesh: Path, name: str) -> Path:
    """A file in the mesh's folder. Of a path that leads elsewhere, only the last name counts."""
    given = PurePosixPath(name.replace("\\", "/").replace("\0", ""))
    is_inside = not (given.is_absolute() or ".." in given.parts or ":" in name)
    return mesh.parent / (given if is_inside else given.name.rpartition(":")[2])
