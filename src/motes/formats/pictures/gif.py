"""Writes GIF. A first pass over the frames picks the palette, and a second writes what changed.

Pillow compresses each frame, but the file is put together here so that it streams: Pillow's own
`save_all` holds every frame in memory.
"""

import struct
import warnings
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

from motes.base.errors import EffectWarning
from motes.formats.pictures.palette import Palette
from motes.formats.pictures.png import PngWriter, read_png

HIGHEST_FPS = 50
"""Browsers play any delay under 2 hundredths of a second as 10."""
_TRANSPARENT = 255
_MIN_ALPHA = 128
_HAS_256_COLORS = 0xF7
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
_KEEP, _ERASE = 1, 2


class GifWriter(PngWriter):
    """A writer of animated GIF. Frames wait as PNG segments until the palette is known."""

    def check(self) -> None:
        if self.footage.fps > HIGHEST_FPS and self.footage.count > 1:
            message = f"A GIF plays at most {HIGHEST_FPS} fps, so some frames are left out of it."
            warnings.warn(message, EffectWarning, stacklevel=2)

    def join(self, segments: Iterable[Path], file: Path) -> None:
        palette, delays = Palette(map(self._visible_pixels, segments), _TRANSPARENT), self._delays()
        shown = np.full(self.footage.size[::-1], _TRANSPARENT, np.uint8)
        with open(file, "wb") as out:
            out.write(b"GIF89a" + struct.pack("<HH3B", *self.footage.size, _HAS_256_COLORS, 0, 0))
            out.write(palette.colors.tobytes().ljust(3 * 256, b"\0") + _LOOP_FOR_EVER)
            for frame, segment in enumerate(segments):
                if frame not in delays:
                    continue
                pixels = read_png(segment)
                indices = palette.indices(pixels, dithers=not self.footage.is_pixel_art)
                if self.footage.transparent:
                    indices[pixels[..., 3] < _MIN_ALPHA] = _TRANSPARENT
                    out.write(_encoded(indices, (0, 0), delays[frame], _ERASE))
                else:
                    out.write(_encoded(*_changes(shown, indices), delays[frame], _KEEP))
                    shown = indices
            out.write(b";")

    def _visible_pixels(self, segment: Path) -> np.ndarray:
        pixels = read_png(segment)
        return pixels[pixels[..., 3] >= _MIN_ALPHA] if self.footage.transparent else pixels

    def _delays(self) -> dict[int, int]:
        """The frames that are shown, each with its hundredths of a second."""
        footage = self.footage
        fps = min(footage.fps, Fraction(HIGHEST_FPS))
        count = max(1, round(footage.count * fps / footage.fps))
        delays = replace(footage, fps=fps, count=count).durations(100)
        return {int(n * footage.fps / fps): delay for n, delay in enumerate(delays)}


def _changes(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """The smallest patch that turns one frame into the next, and its corner."""
    differs = before != after
    differs[0, 0] |= not differs.any()
    rows, columns = np.flatnonzero(differs.any(axis=1)), np.flatnonzero(differs.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    corner = int(columns[0]), int(rows[0])
    return np.where(differs[box], after[box], np.uint8(_TRANSPARENT)), corner


def _encoded(indices: np.ndarray, corner: tuple[int, int], delay: int, disposal: int) -> bytes:
    options = {"duration": 10 * delay, "disposal": disposal, "transparency": _TRANSPARENT}
    return b"".join(GifImagePlugin.getdata(Image.fromarray(indices), corner, **options))
