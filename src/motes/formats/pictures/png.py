"""Writes PNG and animated PNG.

They are written here rather than by Pillow, for speed and memory: one fixed filter is quicker than
trying them all, a large sheet is streamed in bands of rows, and an animation reuses its frames'
compressed data as it is.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from motes.formats.pictures.writer import Writer

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ENDING = b"\0\0\0\0IEND\xaeB`\x82"
_RGBA = 6
_UP_FILTER = 2


class PngWriter(Writer):
    """A writer of single PNG images."""

    def write_segment(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        write_png(file, self.footage.size, frames, self.footage.stamp)


class ApngWriter(PngWriter):
    """A writer of animated PNG."""

    def join(self, segments: Iterable[Path], file: Path) -> None:
        footage = self.footage
        delay = (1 / footage.fps).limit_denominator(min(0xFFFF, int(0xFFFF * footage.fps)))
        placing = struct.pack(">4I2H2B", *footage.size, 0, 0, *delay.as_integer_ratio(), 0, 0)
        with open(file, "wb") as out:
            _begin(out, footage.size)
            _put(out, b"acTL", struct.pack(">II", footage.count, 0))
            for n, segment in enumerate(segments):
                data = b"".join(body for kind, body in _chunks(segment) if kind == b"IDAT")
                _put(out, b"fcTL", struct.pack(">I", max(0, 2 * n - 1)) + placing)
                if n:
                    _put(out, b"fdAT", struct.pack(">I", 2 * n) + data)
                else:
                    _put(out, b"IDAT", data)
            out.write(ENDING)


def write_png(
    file: Path, size: tuple[int, int], bands: Iterable[np.ndarray], comment: str = ""
) -> None:
    """Writes one picture from bands of its rows, each (rows, width, 4), from the top down."""
    compressor = zlib.compressobj(level=1)  # Higher levels gain little on dithered light.
    above = np.zeros(4 * size[0], np.uint8)
    with open(file, "wb") as out:
        _begin(out, size)
        if comment:
            _put(out, b"tEXt", b"Comment\0" + comment.encode("ascii"))
        for band in bands:
            rows = band.reshape(len(band), -1)
            lines = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
            lines[:, 0] = _UP_FILTER
            np.subtract(rows[0], above, out=lines[0, 1:])
            np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
            above = rows[-1]
            _put(out, b"IDAT", compressor.compress(lines.data))
        _put(out, b"IDAT", compressor.flush())
        out.write(ENDING)


def read_png(file: Path) -> np.ndarray:
    """The (height, width, 4) pixels of a segment."""
    from PIL import Image

    with Image.open(file) as picture:
        return np.asarray(picture)


def _begin(out: BinaryIO, size: tuple[int, int]) -> None:
    out.write(SIGNATURE)
    _put(out, b"IHDR", struct.pack(">2I5B", *size, 8, _RGBA, 0, 0, 0))
    _put(out, b"sRGB", b"\0")


def _put(out: BinaryIO, kind: bytes, body: bytes) -> None:
    if body:
        out.write(struct.pack(">I4s", len(body), kind))
        out.write(body)
        out.write(struct.pack(">I", zlib.crc32(body, zlib.crc32(kind))))


def _chunks(file: Path) -> Iterator[tuple[bytes, bytes]]:
    data, at = file.read_bytes(), len(SIGNATURE)
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at + 8 : at + 8 + length]
        at += length + 12
