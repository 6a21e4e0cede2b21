"""The interface that every image, animation and video format implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from motes.base.files import retry_while_locked
from motes.formats.pictures.soundtrack import Soundtrack


@dataclass(frozen=True)
class Footage:
    """The size, rate and number of the frames that a writer will be given."""

    size: tuple[int, int]
    fps: Fraction
    count: int
    transparent: bool = False
    threads: int = 1
    stamp: str = ""
    """A line of ASCII that the files of a sequence carry, to name the job that made them."""
    padding: int = 2
    """Pixels round each frame of a sheet that repeat its edge, so filtering reaches no other."""
    is_pixel_art: bool = False
    """If so, no colour is dithered, or lost to compression where the format has a choice."""
    sound: Soundtrack | None = None

    def durations(self, ticks_per_second: int) -> list[int]:
        """Each frame's length in whole ticks, rounded so that the errors do not add up."""
        ticks = [round(n * ticks_per_second / self.fps) for n in range(self.count + 1)]
        return [int(length) for length in np.diff(ticks)]


class Writer(ABC):
    """The base of picture writers, which encode frames as segments and then join the segments.

    A segment is a run of frames in a file of its own, and depends on no other. So memory stays flat
    however long the render is, a killed render loses only its last segment, and segments can be
    made on other machines.
    """

    segment_suffix = ".png"
    segment_frames = 1
    wants_linear = False
    """Whether frames are premultiplied linear floats, rather than straight 8-bit sRGB."""

    sound_codec = ""
    """The audio codec, or nothing if the format holds no sound."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self.check()

    def check(self) -> None:  # noqa: B027
        """Refuses footage that the format cannot hold."""

    @abstractmethod
    def write_segment(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        """Encodes one segment, from frames of (height, width, 4)."""

    def join(self, segments: Iterable[Path], file: Path) -> None:
        """Joins the segments, which may be iterated more than once. A still has just one."""
        (segment,) = segments
        retry_while_locked(lambda: segment.replace(file))

    def companions(self, path: Path) -> dict[Path, str]:
        """Text files that go beside the output."""
        return {}
