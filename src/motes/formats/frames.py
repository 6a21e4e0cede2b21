"""The frames of a render or an export: the moments that they show, and their files' names."""

import math
import os
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from pathlib import Path

from motes.base.errors import EffectError

MAX_FRAMES = 1_000_000
LATEST_SECOND = 1_000_000
FPS_RANGE = (0.01, 1000)
_SNAP = 1e-6
"""In frames. 0.1 s at 30 fps is 3 frames, though the product of those floats is a little more."""


@dataclass(frozen=True)
class Timeline:
    """The times of a sequence of frames.

    Frame `n` shows `start + n / fps`. The frame at the very end is left out, so that loops close.
    """

    start: float
    fps: Fraction
    count: int
    is_still: bool = False

    def time_of(self, frame: int) -> float:
        return self.start + float(frame / self.fps)


def timeline_of(
    length: float, fps: float, start: float | None, duration: float | None, time: float | None
) -> Timeline:
    """Checks the time arguments. `length` is the effect's own duration."""
    rate = Fraction(_within(fps, "fps", *FPS_RANGE)).limit_denominator(1001)
    if time is not None:
        if start or duration is not None:
            raise EffectError("is one still, so it takes no start or duration", "time")
        return Timeline(_within(time, "time", 0, LATEST_SECOND), rate, 1, is_still=True)
    first = _within(0 if start is None else start, "start", 0, LATEST_SECOND)
    seconds = _within(length if duration is None else duration, "duration", 0, LATEST_SECOND)
    if seconds == 0:
        raise EffectError("must be more than 0. For one still, give a time instead.", "duration")
    count = max(1, math.ceil(seconds * rate - _SNAP))
    if count > MAX_FRAMES:
        raise EffectError(f"makes {count:,} frames; the limit is {MAX_FRAMES:,}", "duration")
    return Timeline(first, rate, count)


def _within(value: object, name: str, minimum: float, maximum: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise EffectError(f"must be a number, not {value!r}", name)
    if not (value <= maximum and minimum <= float(value)):
        raise EffectError(f"must be from {minimum} to the limit of {maximum:,}, not {value}", name)
    return float(value)


@dataclass(frozen=True)
class Numbered:
    """The names of a sequence of files, such as `frames/####.png`."""

    folder: Path
    before: str
    digits: int
    after: str

    def path_of(self, frame: int) -> Path:
        return self.folder / f"{self.before}{frame:0{self.digits}d}{self.after}"

    def existing(self, count: int) -> list[int]:
        """The frames below `count` that have a file, in any letter case."""
        pattern = rf"{re.escape(self.before)}([0-9]+){re.escape(self.after)}"
        found = (re.fullmatch(pattern, name, re.IGNORECASE) for name in names_in(self.folder))
        return sorted({int(match[1]) for match in found if match and int(match[1]) < count})


def names_in(folder: Path) -> list[str]:
    """The names in a folder, or none if there is no such folder yet."""
    try:
        return os.listdir(os.path.realpath(folder))
    except OSError:
        return []


def numbered(path: Path) -> Numbered | None:
    """The sequence that the last run of `#` in the file's name stands for, if there is one."""
    match = re.fullmatch(r"(.*?)(#+)([^#]*)", path.name, re.DOTALL)
    return Numbered(path.parent, match[1], len(match[2]), match[3]) if match else None
