"""Textures: an image's frames with their mip maps, and the graph code that samples them."""

import weakref
from collections.abc import Hashable
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from motes.assets.atlas import Flipbook, is_atlas, read_atlas
from motes.assets.cache import stamp
from motes.assets.images import has_alpha, read_image
from motes.base.errors import EffectError
from motes.base.srgb import exactly_decoded, exactly_encoded
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, each
from motes.model.input_files import companions_of
from motes.model.looks import Sprite, Strip
from motes.raster import srgb
from motes.raster.appearance import multiplies
from motes.raster.splats import Paint, SplatShader

TexturedLook = TypeVar("TexturedLook", bound=Sprite | Strip, covariant=True)

_SMOOTH_TEXEL = 4
"""A texture whose texels are drawn this many pixels wide has no detail for shading to miss."""
_MIN_SMOOTH_RADIUS = 48
_MOMENTS = 4096
"""A flipbook whose frames last unequally long has a table of the frame at so many moments."""
_TIE = 1e-3
"""In texels. A pixel that lies on the border of two takes the later one, on any processor."""
_made: dict[Hashable, "MipTexture"] = {}


class TexturedShader(SplatShader[TexturedLook], Generic[TexturedLook]):
    """The splat shader of a look that may have a `texture`."""

    @cached_property
    def texture(self) -> "MipTexture | None":
        return _texture_of(self.look) if self.look.texture else None

    @property
    def structure(self) -> Hashable:
        file = self.look.texture
        return file and tuple(map(stamp, (file, *companions_of(file))))

    @property
    def texels(self) -> np.ndarray | None:
        return self.texture.texels if self.texture else None

    @property
    def tables(self) -> dict[str, np.ndarray]:
        return self.texture.tables if self.texture else {}


def _texture_of(look: Sprite | Strip) -> "MipTexture":
    """A look's texture, shared by all looks that use the file for as long as that is cached."""
    file, grid = look.texture, getattr(look, "frames", None) or (1, 1)
    assert file
    try:
        source = read_atlas(file) if is_atlas(file) else read_image(file)
    except EffectError as error:
        raise EffectError(str(error), f"{look.path}.texture") from None
    key = id(source), tuple(grid), multiplies(look)
    if key not in _made:
        book = source if isinstance(source, Flipbook) else _cut_up(source, look, *grid)
        # What multiplies is clear where it is white, and needs no alpha for that.
        _made[key] = MipTexture(book, is_glow=not (book.has_alpha or multiplies(look)))
        weakref.finalize(source, _made.pop, key, None)
    return _made[key]


def _cut_up(image: np.ndarray, look: Sprite | Strip, columns: int, rows: int) -> Flipbook:
    assert look.texture
    height, width = image.shape[:2]
    if width % columns or height % rows:
        raise EffectError(
            f"{columns} x {rows} frames do not fit {look.texture.name}, which is {width} x "
            f"{height} pixels. Its width must divide by the columns, and its height by the rows.",
            f"{look.path}.frames",
        )
    cells = image.reshape(rows, height // rows, columns, -1, 4).swapaxes(1, 2)
    return Flipbook(cells.reshape(-1, *cells.shape[2:]), has_alpha(look.texture))


class Sampling(NamedTuple):
    """How a texture is read."""

    is_linear: bool
    is_nearest: bool = False
    is_pixel_art: bool = False
    """If so, only its own colours are read, however small it is drawn."""
    wraps: bool = False
    """Whether its right edge leads into its left."""


class FrameChoice(NamedTuple):
    """The frame that shows, and if it fades into the next, how far it has."""

    number: Node
    fade: Node | None = None


class MipTexture:
    """The frames of an image with their mip maps, and the graph code that samples them.

    `texels` are bytes of sRGB times alpha, and alpha: level by level, then frame by frame. `levels`
    holds each level's first texel, width and height. In a glow, black is clear.
    """

    def __init__(self, book: Flipbook, is_glow: bool) -> None:
        cells, self.pivot = book.cells, book.pivot
        self._frames, self._is_glow = len(cells), is_glow
        self._is_grey = bool((cells[..., :2] == cells[..., 1:3]).all())
        self.smooth_radius = max(_SMOOTH_TEXEL * max(cells.shape[1:3]) / 2, _MIN_SMOOTH_RADIUS)
        alpha = cells[..., 3:]
        level = np.concatenate([exactly_decoded(cells[..., :3]) * alpha, alpha], -1)
        packed = [_packed(level)]
        while level[0, ..., 0].size > 1:
            level = _halved(_halved(level).swapaxes(1, 2)).swapaxes(1, 2)
            packed.append(_packed(level))
        firsts = np.cumsum([0] + [level.size for level in packed])
        table = [(first, *level.shape[:0:-1]) for first, level in zip(firsts, packed, strict=False)]
        self.levels = np.array(table, np.uint32).ravel()
        self.texels = np.concatenate([level.ravel() for level in packed])
        # A sprite that is out of focus reads its mean colour from the texels, once for each splat.
        self.tables: dict[str, np.ndarray] = {"levels": self.levels, "texels": self.texels}
        if book.durations:
            ends = np.cumsum([0, *book.durations])
            moments = (np.arange(_MOMENTS) + 0.5) * (ends[-1] / _MOMENTS)
            self.tables["moments"] = np.interp(moments, ends, range(len(ends))).astype(np.float32)

    def frame_at(self, progress: Node, blends: bool) -> FrameChoice:
        """The frame at some progress through a flipbook that is played once."""
        if self._frames == 1:
            return FrameChoice(as_node(0.0))
        is_even = "moments" not in self.tables
        position = progress * self._frames if is_even else lookup("moments", progress * _MOMENTS)
        position = f.clamp(position - 0.5 * blends, 0.0, self._frames - 1.0)
        return FrameChoice(number := f.floor(position), position - number if blends else None)

    def frame_numbered(self, number: Node) -> FrameChoice:
        """The frame of a number, which wraps. NaN shows the first."""
        count = float(self._frames)
        # The half keeps the division from rounding a multiple of the count down.
        return FrameChoice(f.floor(f.clamp((f.floor(number) + 0.5) % count, 0.0, count - 0.5)))

    def at(self, uv: Vec, radii: Vec, frame: FrameChoice, sampling: Sampling) -> Paint:
        level = _MipLevel(radii, 1 if sampling.is_pixel_art else len(self.levels) // 3)
        place = f.clamp(uv * 0.5 + 0.5) * level.size
        channels = (0, 3) if self._is_grey else (0, 1, 2, 3)

        def sample(number: Node) -> Vec:
            if sampling.is_nearest:
                return level.nearest(place, number, channels)
            return level.blended(place, number, channels, sampling.wraps)

        texel = sample(frame.number)
        if frame.fade is not None:
            texel = f.mix(texel, sample(f.min(frame.number + 1, self._frames - 1.0)), frame.fade)
        *parts, alpha = texel
        color = Vec(parts * (3 // len(parts))) * (1 / 255 if self._is_glow else 1 / (alpha + 1e-6))
        light = each(srgb.decoded, color) if sampling.is_linear else color
        if not self._is_glow:
            return Paint(light * (alpha * (1 / 255)), alpha * (1 / 255))
        brightest = f.max(*light)
        return Paint(light, f.sign(brightest) if sampling.is_pixel_art else f.clamp(brightest))


class _MipLevel:
    """The mip level that suits a sprite of these radii."""

    def __init__(self, radii: Vec, count: int) -> None:
        full = Vec(lookup("levels", n, UINT).as_float() for n in (1, 2))
        shrinking = f.max(*(full / (2 * radii)))
        number = f.clamp(f.log(shrinking) * (1 / np.log(2)) + 0.4, 0.0, count - 1.0)
        number = (number * (count > 1)).as_uint()
        self._first, self._width, self._height = (
            lookup("levels", number * 3 + n, UINT) for n in range(3)
        )
        self.size = f.vec(self._width.as_float(), self._height.as_float())

    def _texel(self, x: Node, y: Node, frame: Node, channels: tuple[int, ...]) -> Vec:
        first = self._first + frame.as_uint() * (self._width * self._height)
        bits = lookup("texels", first + y.as_uint() * self._width + x.as_uint(), UINT)
        return Vec(((bits >> 8 * n) & 255).as_float() for n in channels)

    def nearest(self, place: Vec, frame: Node, channels: tuple[int, ...]) -> Vec:
        x, y = f.min(place + _TIE, self.size - 1)
        return self._texel(x, y, frame, channels)

    def blended(self, place: Vec, frame: Node, channels: tuple[int, ...], wraps: bool) -> Vec:
        last, held = self.size - 1, f.clamp(place - 0.5, 0.0, self.size - 1)
        if wraps:
            held = f.vec(f.where(place.x < 0.5, self.size.x, 0.0) + place.x - 0.5, held.y)
        low = f.floor(held)
        high, share = f.min(low + 1, last), held - low
        if wraps:
            high = f.vec(f.where(low.x < last.x, high.x, 0.0), high.y)
        a, b, c, d = (
            self._texel(x, y, frame, channels) for y in (low.y, high.y) for x in (low.x, high.x)
        )
        return f.mix(f.mix(a, b, share.x), f.mix(c, d, share.x), share.y)


def _halved(level: np.ndarray) -> np.ndarray:
    """Averages along the second axis. An odd length shares rows, so that no light is lost."""
    length = level.shape[1]
    if length == 1:
        return level
    if length % 2 == 0:
        return (level[:, ::2] + level[:, 1::2]) / 2
    half = length // 2
    n = np.arange(half, dtype=np.float32)[:, None, None]
    return (
        level[:, :-1:2] * (half - n) + level[:, 1::2] * half + level[:, 2::2] * (n + 1)
    ) / length


def _packed(level: np.ndarray) -> np.ndarray:
    alpha = level[..., 3:]
    color = exactly_encoded(level[..., :3] / np.maximum(alpha, 1e-9)) * alpha
    levels = np.concatenate([color, alpha], -1) * 255 + 0.5
    return levels.astype(np.uint8, order="C").view(np.uint32)[..., 0]
