"""The background: one colour, or a picture made from a gradient, a formula or an image."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np

from motes.base.errors import blame
from motes.base.srgb import exactly_decoded
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import lane
from motes.formula.scope import BoundField, bound
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.model.scene import Gradient
from motes.raster.caching import scope_key
from motes.raster.film.background import background_field, background_formula, is_one_color
from motes.raster.projection import Projection
from motes.raster.shader import Shader, pixel_of_row
from motes.raster.tables import named_planes


class BackgroundLayer:
    """The background of one size of frame. `color` is the graph of a pixel's background.

    One that is not a plain colour is drawn into a picture, which is kept while it stays the same.
    """

    def __init__(self, view: View, proj: Projection, transparent: bool) -> None:
        self.is_transparent = transparent
        self._size = proj.width, proj.height
        self._background = background = view.effect.film.background
        self._shader: Shader | None = None
        self._made_for: object = None
        self._picture = np.empty((0, 0, 0), np.float32)
        self.color = f.vec(column_vector("sky", 3), 1.0)
        self.is_plain = transparent or is_one_color(view)
        self.key: Hashable = "picture"
        """It settles `color`."""
        if transparent:
            self.color, self.key = f.vec(0.0, 0.0, 0.0, 0.0), "clear"
        elif self.is_plain:
            self.color = f.vec(_formula(view), 1.0)
            self.key = scope_key(view), background_field(view)
        elif isinstance(background, Gradient):  # Its shader makes one column of the picture.
            key: Hashable = (
                "gradient",
                scope_key(view),
                *map(bound, background.gradient),
                *(background.at or ()),
            )
            middle = f.vec(0.0, lane().as_float() + 0.5)
            self._shader = Shader(view, key, lambda: named_parts("sky", _formula(view, middle)))
        elif isinstance(background, BoundField):
            key = "background", scope_key(view), background
            self._shader = Shader(view, key, lambda: named_parts("sky", f.max(_formula(view), 0.0)))

    def state(self) -> list[float]:
        """What its picture depends on."""
        return self._shader.uniform_values() if self._shader else []

    def picture(self) -> np.ndarray:
        """Planes of linear red, green and blue. There are none if it is plain."""
        if not self.is_plain and (state := self.state()) != self._made_for:
            width, height = self._size
            if not self._picture.size:
                self._picture = np.empty((3, height, width), np.float32)
            if self._shader and isinstance(self._background, Gradient):
                rows = np.empty((3, height, 1), np.float32)
                self._shader.run(named_planes("sky", rows), height)
                self._picture[:] = rows
            elif self._shader:
                self._shader.run(named_planes("sky", self._picture), width * height)
            elif isinstance(self._background, Path):
                self._picture[:] = _covering_image(self._background, width, height)
            self._made_for = state
        return self._picture

    def brightness(self, row: int) -> float:
        """The sum of red, green and blue along a row of its picture, if it has one."""
        return 0.0 if self.is_plain else 3 * float(self.picture()[:, row].mean())


def _formula(view: View, pixel: Vec | None = None) -> Vec:
    return Vec(to_linear(background_formula(view, pixel or pixel_of_row())))


def _covering_image(file: Path, width: int, height: int) -> np.ndarray:
    """The middle of an image, laid over black and scaled so that it just covers the frame."""
    from PIL import Image

    from motes.assets.images import read_image

    with blame("film.background"):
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
