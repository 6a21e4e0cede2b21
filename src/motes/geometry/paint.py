"""The colours of a set of triangles: one at each corner, times a texture's."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motes.geometry.arrays import frozen

REPEAT, MIRROR, CLAMP = range(3)
MAX_TEXELS = 1 << 24
"""The most texels in all of a surface's textures together, so that float32 can count them."""


class PaintTexture(NamedTuple):
    """A picture on a surface. (0, 0) is its top left corner, and (1, 1) its bottom right."""

    pixels: np.ndarray
    """(height, width, 4) bytes of sRGB, with straight alpha."""
    wraps: tuple[int, int] = (REPEAT, REPEAT)


_BLANK = PaintTexture(np.full((1, 1, 4), 255, np.uint8))


class SurfacePaint:
    """The corner colours and textures of a triangle mesh.

    `colors` is (faces, 3, 4) of sRGB and alpha, and `uvs` is (faces, 3, 2).
    `numbers` gives each face's texture, or -1 for none.
    """

    def __init__(
        self,
        colors: np.ndarray,
        uvs: np.ndarray | None = None,
        numbers: np.ndarray | None = None,
        textures: Sequence[PaintTexture] = (),
    ) -> None:
        self.colors = frozen(np.nan_to_num(colors).clip(0, 1))
        self._uvs, self._numbers, self._textures = uvs, numbers, [*textures, _BLANK]

    @property
    def nbytes(self) -> int:
        return 2 * self.colors.nbytes + sum(texture.pixels.nbytes for texture in self._textures)

    @cached_property
    def is_opaque(self) -> bool:
        is_solid = all((texture.pixels[..., 3] == 255).all() for texture in self._textures)
        return is_solid and bool((self.colors[..., 3] > 0.999).all())

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        """Arrays with a row for each face. What would be the same in all is left out.

        A "texture" is its first texel, its width and height, and its two wraps.
        """
        count, rows = len(self.colors), {}
        if (self.colors != 1).any():
            rows["colors"] = self.colors.reshape(count, 12)
        if self._uvs is not None and self._numbers is not None and len(self._textures) > 1:
            sizes = [(*texture.pixels.shape[1::-1], *texture.wraps) for texture in self._textures]
            starts = np.cumsum([0] + [width * height for width, height, *_ in sizes])
            rows["uvs"] = np.nan_to_num(self._uvs).clip(-1e6, 1e6).reshape(count, 6)
            rows["texture"] = np.column_stack([starts[:-1], sizes])[self._numbers]
        return {name: frozen(row) for name, row in rows.items()}

    @cached_property
    def texels(self) -> np.ndarray:
        """Every texture's pixels, end to end, each as one word with red in its lowest byte."""
        words = [np.ascontiguousarray(x.pixels).view("<u4").ravel() for x in self._textures]
        return frozen(np.concatenate(words), np.uint32)
