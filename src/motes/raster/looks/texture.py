"""Textures: an image's frames with their mip maps, and the graph code that samples them."""

import weakref

import numpy as np

from motes.assets.images import has_alpha, read_image
from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, each
from motes.model.looks import Sprite
from motes.raster import srgb
from motes.raster.splats import Paint, RenderState

_SMOOTH_TEXEL = 4
"""A texture whose texels are drawn this many pixels wide has no detail for shading to miss."""
_MIN_SMOOTH_RADIUS = 48
_made: dict[tuple[int, int, int], "MipTexture"] = {}


def texture_of(look: Sprite) -> "MipTexture":
    """A sprite's texture, shared by all looks that use the image for as long as that is cached."""
    assert look.texture
    try:
        image, is_glow = read_image(look.texture), not has_alpha(look.texture)
    except EffectError as error:
        raise EffectError(f"{error.file}: {error.message}", f"{look.path}.texture") from None
    columns, rows = look.frames or (1, 1)
    height, width = image.shape[:2]
    if width % columns or height % rows:
        raise EffectError(
            f"{columns} x {rows} frames do not fit {look.texture.name}, which is {width} x "
            f"{height} pixels. Its width must divide by the columns, and its height by the rows.",
            f"{look.path}.frames",
        )
    key = id(image), columns, rows
    if key not in _made:
        _made[key] = MipTexture(image, columns, rows, is_glow)
        weakref.finalize(image, _made.pop, key, None)
    return _made[key]


class MipTexture:
    """The frames of an image with their mip maps, and the graph code that samples them.

    `texels` are bytes of sRGB times alpha, and alpha: level by level, then frame by frame. `levels`
    holds each level's first texel, width and height. A glow is an image with no alpha.
    """

    def __init__(self, image: np.ndarray, columns: int, rows: int, is_glow: bool) -> None:
        self._frames, self._is_glow = columns * rows, is_glow
        self._is_grey = bool((image[..., :2] == image[..., 1:3]).all())
        cells = image.reshape(rows, image.shape[0] // rows, columns, -1, 4).swapaxes(1, 2)
        cells = cells.reshape(-1, *cells.shape[2:])
        self.smooth_radius = max(_SMOOTH_TEXEL * max(cells.shape[1:3]) / 2, _MIN_SMOOTH_RADIUS)
        alpha = cells[..., 3:]
        level = np.concatenate([srgb.exactly_decoded(cells[..., :3]) * alpha, alpha], -1)
        packed = [_packed(level)]
        while level[0, ..., 0].size > 1:
            level = _halved(_halved(level).swapaxes(1, 2)).swapaxes(1, 2)
            packed.append(_packed(level))
        firsts = np.cumsum([0] + [level.size for level in packed])
        table = [(first, *level.shape[:0:-1]) for first, level in zip(firsts, packed, strict=False)]
        self.levels = np.array(table, np.uint32).ravel()
        self.texels = np.concatenate([level.ravel() for level in packed])

    def at(
        self, uv: Vec, radii: Vec, progress: Node, is_pixelated: bool, state: RenderState
    ) -> Paint:
        level = _MipLevel(radii, len(self.levels) // 3)
        place = f.clamp(uv * 0.5 + 0.5) * level.size
        sample = level.nearest if is_pixelated else level.blended
        channels = (0, 3) if self._is_grey else (0, 1, 2, 3)
        position = progress * self._frames - (0.0 if is_pixelated else 0.5)
        position = f.clamp(position, 0.0, self._frames - 1.0) if self._frames > 1 else as_node(0.0)
        frame = f.floor(position)
        texel = sample(place, frame, channels)
        if self._frames > 1 and not is_pixelated:
            following = sample(place, f.min(frame + 1, self._frames - 1.0), channels)
            texel = f.mix(texel, following, position - frame)
        *parts, alpha = texel
        color = Vec(parts * (3 // len(parts))) * (1 / 255 if self._is_glow else 1 / (alpha + 1e-6))
        light = each(srgb.decoded, color) if state.is_linear else color
        if self._is_glow:
            return Paint(light, f.clamp(f.max(*light)))
        return Paint(light * (alpha * (1 / 255)), alpha * (1 / 255))


class _MipLevel:
    """The mip level that suits a sprite of these radii."""

    def __init__(self, radii: Vec, count: int) -> None:
        full = Vec(lookup("levels", n, UINT).as_float() for n in (1, 2))
        shrinking = f.max(*(full / (2 * radii)))
        number = f.clamp(f.log(shrinking) * (1 / np.log(2)) + 0.4, 0.0, count - 1.0).as_uint()
        self._first, self._width, self._height = (
            lookup("levels", number * 3 + n, UINT) for n in range(3)
        )
        self.size = f.vec(self._width.as_float(), self._height.as_float())

    def _texel(self, x: Node, y: Node, frame: Node, channels: tuple[int, ...]) -> Vec:
        first = self._first + frame.as_uint() * (self._width * self._height)
        bits = lookup("texels", first + y.as_uint() * self._width + x.as_uint(), UINT)
        return Vec(((bits >> 8 * n) & 255).as_float() for n in channels)

    def nearest(self, place: Vec, frame: Node, channels: tuple[int, ...]) -> Vec:
        x, y = f.min(place, self.size - 1)
        return self._texel(x, y, frame, channels)

    def blended(self, place: Vec, frame: Node, channels: tuple[int, ...]) -> Vec:
        place = f.clamp(place - 0.5, 0.0, self.size - 1)
        low = f.floor(place)
        high, share = f.min(low + 1, self.size - 1), place - low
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
    color = srgb.exactly_encoded(level[..., :3] / np.maximum(alpha, 1e-9)) * alpha
    levels = np.concatenate([color, alpha], -1) * 255 + 0.5
    return levels.astype(np.uint8, order="C").view(np.uint32)[..., 0]
