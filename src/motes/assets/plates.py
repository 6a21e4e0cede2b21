"""Plates: the footage that lies behind an effect, as a still, a numbered sequence or a video."""

import math
import warnings
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from motes.assets.images import SUFFIXES, read_opaque_image
from motes.base.errors import EffectError, EffectWarning
from motes.base.extras import require_av
from motes.base.limits import FRAME_SIDE
from motes.base.numbered import frames_named

if TYPE_CHECKING:
    from av import VideoFrame

Size = tuple[int, int]

_EARLY = 1.01e-3
"""A frame counts from so many seconds before its time, which files round to milliseconds."""
_LONGEST_SKIP = 2.0
"""To get further ahead than so many seconds, it seeks."""
_UNSPECIFIED, _BT601, _BT709 = 2, 5, 1
_HIGH_DYNAMIC_RANGE = (16, 18)
"""The transfer functions PQ and HLG."""


class Plate(Protocol):
    """A source of opaque pictures. After its last, that one stays."""

    size: Size
    """As it is meant to be seen."""

    def picture(self, time: float, fps: float, size: Size) -> np.ndarray:
        """(height, width, 4) bytes of sRGB: its middle, scaled to just cover that size.

        It is the same array for as long as it is the same picture. `fps` is a sequence's rate.
        """
        ...


def is_video(path: Path) -> bool:
    return path.suffix.lower() not in SUFFIXES or path.suffix.lower() == ".gif"


def open_plate(path: Path) -> Plate:
    return _VideoPlate(path) if is_video(path) else _PicturePlate(path)


class _PicturePlate:
    """One image, or a sequence of them."""

    def __init__(self, path: Path) -> None:
        frames = frames_named(path)
        if "#" in path.name and not (frames or path.exists()):
            raise EffectError("no file has this name with a number for its #", file=path)
        first = min(frames, default=0)
        if gap := next((n for n in range(first, first + len(frames)) if n not in frames), None):
            raise EffectError(f"its frame {gap} is missing", file=path)
        self._files = list(frames.values()) or [path]
        self.size: Size = read_opaque_image(self._files[0]).size
        self._shown: tuple[object, np.ndarray] = None, np.empty(0)

    def picture(self, time: float, fps: float, size: Size) -> np.ndarray:
        from PIL import Image, ImageOps

        file = self._files[min(max(math.floor(time * fps + 1e-4), 0), len(self._files) - 1)]
        if self._shown[0] != (file, size):
            image = read_opaque_image(file)
            if image.size != size:
                image = ImageOps.fit(image, size, Image.Resampling.BICUBIC)
            self._shown = (file, size), np.asarray(image.convert("RGBA"))
        return self._shown[1]


class _VideoPlate:
    """A video, of which only the frame that shows and the next are held."""

    def __init__(self, path: Path) -> None:
        require_av()
        from av.video.reformatter import VideoReformatter

        from motes.assets.media import moving_pictures, open_media

        self._path, self._container, self._converter = path, open_media(path), VideoReformatter()
        # Left to the garbage collector, the file would stay locked on Windows.
        closing = weakref.finalize(self, self._container.close)
        closing.atexit = False  # A render's thread may still be reading it then.
        if (stream := moving_pictures(self._container)) is None or not stream.codec_context:
            raise EffectError("has no pictures that motes can decode", file=path)
        if max(stream.width, stream.height) > FRAME_SIDE:
            raise EffectError(f"is larger than the limit of {FRAME_SIDE} pixels a side", file=path)
        self._stream, stream.thread_type = stream, "AUTO"
        self._frames = self._decoded()
        if (first := next(self._frames, None)) is None:
            raise EffectError("is cut off before its first picture", file=path)
        self._origin, self._now, self._next = first.time, first, next(self._frames, None)
        self._turns = round(first.rotation / 90) % 4
        stored = round(first.width * float(stream.sample_aspect_ratio or 1)) or 1, first.height
        self.size: Size = (stored[1], stored[0]) if self._turns % 2 else stored
        self._shown: tuple[object, np.ndarray] = None, np.empty(0)
        if first.color_trc in _HIGH_DYNAMIC_RANGE:
            message = f"{path}: it is HDR, and will look pale. Convert it to BT.709 first."
            warnings.warn(message, EffectWarning, stacklevel=2)

    def picture(self, time: float, fps: float, size: Size) -> np.ndarray:
        wanted = self._origin + max(time, 0) + _EARLY
        if wanted < self._now.time or (self._next and wanted > self._next.time + _LONGEST_SKIP):
            self._seek(wanted)
        while self._next and self._next.time <= wanted:
            self._now, self._next = self._next, next(self._frames, None)
        if self._shown[0] != (self._now.pts, size):
            self._shown = (self._now.pts, size), self._converted(self._now, size)
        return self._shown[1]

    def _decoded(self) -> Iterator["VideoFrame"]:
        return _timed_frames(self._container.decode(self._stream), self._path)

    def _seek(self, wanted: float) -> None:
        """Some formats land after the time that is asked for, so it tries ever earlier."""
        from motes.assets.media import damage_is_refused

        for back in (0, 1, 4, 16, 64, math.inf):
            place = max(wanted - back, self._origin - 1) / float(self._stream.time_base or 1)
            with damage_is_refused(self._path):
                self._container.seek(int(place), stream=self._stream)
            self._frames = self._decoded()
            if (first := next(self._frames, None)) and first.time <= wanted:
                self._now, self._next = first, next(self._frames, None)
                return
        raise EffectError("cannot be sought in, so it may be damaged", file=self._path)

    def _converted(self, frame: "VideoFrame", size: Size) -> np.ndarray:
        from motes.assets.media import damage_is_refused

        scale = max(size[0] / self.size[0], size[1] / self.size[1])
        sides = [max(round(own * scale), x) for own, x in zip(self.size, size, strict=True)]
        width, height = sides[::-1] if self._turns % 2 else sides
        matrix = frame.colorspace
        if matrix == _UNSPECIFIED:  # As players do, it goes by the size.
            matrix = _BT709 if max(frame.width, frame.height) >= 1280 else _BT601
        scaled = partial(self._converter.reformat, interpolation="BICUBIC", dst_color_range="JPEG")
        with damage_is_refused(self._path, "has colours that motes cannot convert"):
            converted = scaled(frame, width, height, "rgba", matrix)
        pixels = np.rot90(converted.to_ndarray().view(np.uint32)[..., 0], self._turns)
        left, top = (sides[0] - size[0]) // 2, (sides[1] - size[1]) // 2
        words = np.ascontiguousarray(pixels[top : top + size[1], left : left + size[0]])
        if any(part.is_alpha for part in frame.format.components):
            words = words | np.uint32(0xFF00_0000)
        return words[..., None].view(np.uint8)


def _timed_frames(frames: Iterator["VideoFrame"], path: Path) -> Iterator["VideoFrame"]:
    from motes.assets.media import damage_is_refused

    with damage_is_refused(path):
        for frame in frames:
            frame.pts = frame.dts if frame.pts is None else frame.pts
            if frame.pts is not None:
                yield frame
