"""What a format must do to take pictures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from motes.base.files import retry_while_locked


@dataclass(frozen=True)
class Footage:
    """The frames that a writer will be given."""

    size: tuple[int, int]
    fps: Fraction
    count: int
    transparent: bool = False
    threads: int = 1
    stamp: str = ""
    """A line of ASCII that the files of a sequence carry, to name the job that made them."""

    def durations(self, ticks_per_second: int) -> list[int]:
        """Each frame's length in whole ticks, rounded so that the errors do not add up."""
        ticks = [round(n * ticks_per_second / self.fps) for n in range(self.count + 1)]
        return [int(length) for length in np.diff(ticks)]


class Writer(ABC):
    """Encodes runs of frames as pieces, each a file of its own, and then joins the pieces.

    A piece does not depend on any other. So memory stays flat however long the render is, a
    killed one loses only its last piece, and pieces can be made on other machines.
    """

    piece_suffix = ".png"
    piece_frames = 1
    wants_linear = False
    """Whether frames are premultiplied linear floats, rather than straight 8-bit sRGB."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self.check()

    def check(self) -> None:  # noqa: B027
        """Refuses footage that the format cannot hold."""

    @abstractmethod
    def write_piece(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        """Frames are (height, width, 4)."""

    def join(self, pieces: Iterable[Path], file: Path) -> None:
        """Writes the whole. A format of single pictures has one piece, which is the whole.

        `pieces` can be gone through more than once.
        """
        (piece,) = pieces
        retry_while_locked(lambda: piece.replace(file))

    def companions(self, path: Path) -> dict[Path, str]:
        """Text files that go beside the output."""
        return {}
