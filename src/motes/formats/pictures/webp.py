"""Writes WebP.

Pillow encodes each frame, but the animation is put together here so that it streams: Pillow's own
`save_all` holds every frame in memory, and would encode each again.
"""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from motes.base.errors import EffectError
from motes.formats.pictures.writer import Writer

MAX_BYTES = (1 << 32) - 2
_QUALITY = 92
_IS_ANIMATED, _HAS_ALPHA = 0x02, 0x10
_REPLACES_THE_LAST_FRAME = b"\x02"


class WebpWriter(Writer):
    """A writer of WebP. Stills, pixel art and alpha are lossless, and all else is lossy."""

    segment_suffix = ".webp"

    def write_segment(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        (pixels,) = frames
        is_exact = self.footage.count == 1 or self.footage.is_pixel_art
        Image.fromarray(pixels).save(file, "WEBP", lossless=is_exact, quality=_QUALITY, method=3)

    def join(self, segments: Iterable[Path], file: Path) -> None:
        footage = self.footage
        if footage.count == 1:
            return super().join(segments, file)
        size = _uint24(footage.size[0] - 1, footage.size[1] - 1)
        flags = _IS_ANIMATED | _HAS_ALPHA * footage.transparent
        with open(file, "wb") as out:
            out.write(b"RIFF\0\0\0\0WEBP")
            out.write(_chunk(b"VP8X", struct.pack("<I", flags) + size))
            out.write(_chunk(b"ANIM", bytes(6)))  # A clear background, and endless loops.
            for segment, milliseconds in zip(segments, footage.durations(1000), strict=True):
                placing = _uint24(0, 0) + size + _uint24(milliseconds) + _REPLACES_THE_LAST_FRAME
                out.write(_chunk(b"ANMF", placing + b"".join(_picture_chunks(segment))))
                if out.tell() > MAX_BYTES:
                    raise EffectError("passes WebP's limit of 4 GB. Use .webm.", "output")
            length = out.tell()
            out.seek(4)
            out.write(struct.pack("<I", length - 8))


def _uint24(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2)


def _picture_chunks(file: Path) -> Iterator[bytes]:
    data, at = file.read_bytes(), 12
    while at < len(data):
        kind, length = struct.unpack_from("<4sI", data, at)
        end = at + 8 + length + length % 2
        if kind in (b"ALPH", b"VP8 ", b"VP8L"):
            yield data[at:end]
        at = end
