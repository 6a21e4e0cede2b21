"""Reads pictures, for textures, backgrounds and the `Image` shape."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from motes.assets.cache import cached_by_file
from motes.assets.color_profiles import in_srgb
from motes.base.errors import EffectError, warnings_as
from motes.base.files import FilePath, read_bytes
from motes.base.limits import FRAME_SIDE

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 256 << 20
# Pillow knows more formats, but it reads some of them by running other programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "TGA")
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tga", ".tif", ".tiff")
_TOO_LARGE = f"is larger than the limit of {FRAME_SIDE} pixels a side. Scale it down."

# Pillow logs some damage as well as raising it, which would print beside our own message.
logging.getLogger("PIL").addHandler(logging.NullHandler())


@dataclass(frozen=True, eq=False)
class _Picture:
    """A decoded image, as the cache keeps it."""

    pixels: np.ndarray
    has_alpha: bool

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes


def read_image(path: FilePath) -> np.ndarray:
    """Read-only (height, width, 4) float32 from 0 to 1: sRGB, straight alpha, top row first."""
    return _read(path).pixels


def has_alpha(path: FilePath) -> bool:
    """Whether the file states any transparency. If not, `read_image` gives alpha 1 throughout."""
    return _read(path).has_alpha


def read_opaque_image(path: Path) -> "Image":
    """A Pillow image of opaque, 8-bit sRGB, over black. It is not cached."""
    from PIL import Image

    image = decode_image(read_bytes(path, MAX_FILE_BYTES), path)
    is_described = image.info.keys() & {"icc_profile", "gamma", "cicp"}
    if image.mode == "RGB" and not (is_described or image.has_transparency_data):
        return image
    pixels = _converted(image, path).pixels
    return Image.fromarray((pixels[..., :3] * pixels[..., 3:] * 255 + 0.5).astype(np.uint8))


@cached_by_file
def _read(path: Path) -> _Picture:
    return _converted(decode_image(read_bytes(path, MAX_FILE_BYTES), path), path)


def _converted(image: "Image", path: Path) -> _Picture:
    if image.mode.startswith(("I", "F")):
        pixels = _from_deep_grey(image)
    else:
        pixels = np.asarray(image.convert("RGBA"), np.float32)
        pixels /= 255
    pixels[..., :3] = in_srgb(pixels[..., :3], image, path)
    pixels.flags.writeable = False
    return _Picture(pixels, image.has_transparency_data)


def decode_image(data: bytes, path: Path) -> "Image":
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with warnings_as("ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if max(image.size) <= FRAME_SIDE:
                image.load()
                ImageOps.exif_transpose(image, in_place=True)
                return image
        problem = _TOO_LARGE
    except Image.DecompressionBombError:
        problem = _TOO_LARGE
    except UnidentifiedImageError:
        problem = f"is cut off, or not one of {', '.join(_FORMATS)}" if data else "is empty"
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        problem = f"is cut off or damaged ({error})"
    raise EffectError(problem, file=path)


def _from_deep_grey(image: "Image") -> np.ndarray:
    """Pillow's own conversion would clip these levels to 255 instead of scaling them."""
    levels = np.asarray(image)
    white = 1 if image.mode == "F" else 65535
    pixels = np.empty((*levels.shape, 4), np.float32)
    pixels[..., :3] = np.nan_to_num(levels / np.float32(white)).clip(0, 1)[..., None]
    pixels[..., 3] = levels != image.info.get("transparency", np.nan)
    return pixels
