"""The background: one colour, or a picture made from a gradient, a formula or an image."""

from pathlib import Path
from typing import Any

import numpy as np

from motes.base.errors import blame
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import uniform
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.model.scene import Gradient
from motes.raster.lens import Lens
from motes.raster.shader import Arrays, Shader, flat, pixel_of_row
from motes.raster.srgb import exactly_decoded


class BackgroundLayer:
    """`color` is the graph of a pixel's background. A picture is kept while it stays the same."""

    def __init__(self, view: View, lens: Lens, transparent: bool) -> None:
        self._background = None if transparent else view.effect.film.background
        self._size = lens.width, lens.height
        self._shader: Shader | None = None
        self._made_for: Any = None
        self._picture = np.empty((0, 0, 0), np.float32)
        self.color: Vec = f.vec(column_vector("sky", 3), 1.0)
        self.is_plain = False
        if self._background is None:
            self.color, self.is_plain = f.vec(0.0, 0.0, 0.0, 0.0), True
        elif not isinstance(self._background, Path | Gradient):
            uv = pixel_of_row() * 2 / f.vec(uniform("lens.width"), uniform("lens.height")) - 1
            color = f.vec(*to_linear(view.scope().given(uv=uv)(self._background)))
            self.is_plain = not any(part.varying for part in color)
            if self.is_plain:
                self.color = f.vec(color, 1.0)
            else:
                self._shader = Shader(view, named_parts("sky", f.max(color, 0.0)))

    def reading(self, view: View) -> Any:
        """What its picture depends on."""
        if isinstance(self._background, Gradient):
            return [view.evaluate(color)[:3] for color in self._background.gradient]
        return self._shader.reading() if self._shader else ()

    def arrays(self, view: View) -> Arrays:
        if not self.is_plain and (reading := self.reading(view)) != self._made_for:
            width, height = self._size
            if not self._picture.size:
                self._picture = np.empty((3, height, width), np.float32)
            if self._shader:
                self._shader.run(flat("sky", self._picture), width * height)
            elif isinstance(self._background, Gradient):
                self._picture[:] = _blended(reading, self._background.at, height)[..., None]
            elif isinstance(self._background, Path):
                with blame("film.background"):
                    self._picture[:] = _covering(self._background, width, height)
            self._made_for = reading
        return flat("sky", self._picture)

    def brightness(self, row: int) -> float:
        """The sum of red, green and blue along a row of its picture, if it has one."""
        return 0.0 if self.is_plain else 3 * float(self._picture[:, row].mean())


def _blended(colors: list[Any], stops: Any, height: int) -> np.ndarray:
    stops = stops or np.linspace(0, 1, len(colors))
    rows = (np.arange(height) + 0.5) / height
    blends = [np.interp(rows, stops, levels) for levels in zip(*colors, strict=True)]
    return exactly_decoded(np.maximum(blends, 0))


def _covering(file: Path, width: int, height: int) -> np.ndarray:
    """The middle of an image, laid over black and scaled so that it just covers the frame."""
    from PIL import Image

    from motes.assets.images import read_image

    pixels = read_image(file)
    rows, columns = pixels.shape[:2]
    scale = min(columns / width, rows / height)
    left, top = max(columns - scale * width, 0) / 2, max(rows - scale * height, 0) / 2
    box = (left, top, columns - left, rows - top)
    planes = (exactly_decoded(pixels[..., n]) * pixels[..., 3] for n in range(3))
    scaled = (
        Image.fromarray(plane.astype(np.float32)).resize(
            (width, height), Image.Resampling.BICUBIC, box
        )
        for plane in planes
    )
    return np.maximum([np.asarray(plane) for plane in scaled], 0)
