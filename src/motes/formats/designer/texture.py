"""Finds the picture of an imported effect: in a file beside it, or packed inside it."""

import base64
import io
import os
import re
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from motes.assets.images import MAX_FILE_BYTES, decode_image
from motes.base.errors import EffectError
from motes.base.files import read_bytes
from motes.formats.designer.settings import Settings
from motes.model.wording import shown

MAX_UNPACKED_BYTES = 32 << 20
LONGEST_PACKED_SIDE = 2048

_NAME, _DATA = "textureFileName", "textureImageData"


class DesignerTexture(NamedTuple):
    """The image that a Particle Designer effect draws its particles with."""

    data: bytes
    """A whole image file."""
    file: Path | None
    """Where it is, unless it was packed. A packed one is given as a PNG."""
    aspect: float
    """Its height over its width."""
    has_alpha: bool


def texture_of(settings: Settings) -> DesignerTexture:
    name, packed = os.fsdecode(settings.text(_NAME)), settings.text(_DATA).strip()
    file = _beside(settings.path, name)
    if file and (settings.is_cocos or not packed):
        data = read_bytes(file, MAX_FILE_BYTES)
        image = decode_image(data, file)
        return DesignerTexture(data, file, image.height / image.width, image.has_transparency_data)
    if not packed:
        missing = f"{shown(name)} is not beside this file" if name else "no texture is named"
        raise settings.error(_NAME, f"{missing}, and none is embedded in it.")
    try:
        return _as_png(_unpacked(packed), settings.path)
    except EffectError as error:
        raise settings.error(_DATA, f"the embedded texture {error.message.rstrip('.')}.") from None


def _beside(effect: Path, name: str) -> Path | None:
    """The texture file near the effect, if any. A name made elsewhere may have the wrong folder."""
    path = PurePosixPath(name.strip().replace("\\", "/"))
    is_below = not path.is_absolute() and ".." not in path.parts and ":" not in name
    if is_below and os.path.isfile(effect.parent / path):
        return effect.parent / path
    files = sorted(effect.parent.glob("*"), key=lambda file: (file.name != path.name, file.name))
    # A name that was not saved as Unicode has lost its accented letters, so any others match.
    parts = re.split("\N{REPLACEMENT CHARACTER}+", path.name.lower())
    pattern = r"[^\0-\x7f]+".join(map(re.escape, parts))
    found = [file for file in files if re.fullmatch(pattern, file.name.lower()) and file.is_file()]
    is_ambiguous = len(parts) > 1 and len(found) > 1
    return found[0] if found and not is_ambiguous else None


def _unpacked(packed: str | bytes) -> bytes:
    try:
        data = packed if isinstance(packed, bytes) else base64.b64decode(packed)
        if data[:2] not in (b"\x1f\x8b", b"\x78\x9c", b"\x78\xda", b"\x78\x01"):
            return data
        gzip_or_zlib = zlib.decompressobj(zlib.MAX_WBITS | 32)
        data = gzip_or_zlib.decompress(data, MAX_UNPACKED_BYTES + 1)
    except (ValueError, zlib.error):
        raise EffectError("is cut off or damaged") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise EffectError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
    return data


def _as_png(data: bytes, source: Path) -> DesignerTexture:
    image = decode_image(data, source)
    if max(image.size) > LONGEST_PACKED_SIDE:
        raise EffectError(f"is larger than the limit of {LONGEST_PACKED_SIDE} pixels a side")
    has_alpha = image.has_transparency_data
    if image.format != "PNG":
        png = io.BytesIO()
        image.convert("RGBA" if has_alpha else "RGB").save(png, "PNG", icc_profile=None)
        data = png.getvalue()
    return DesignerTexture(data, None, image.height / image.width, has_alpha)
