"""The frames of a render or an export: the moments that they show."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

from motes.base.errors import EffectError

MAX_FRAMES = 1_000_000
LATEST_SECOND = 1_000_000
FPS_RANGE = (0.01, 1000)
Fps = float | Fraction | str
_NTSC_RATES = [Fraction(1000 * whole, 1001) for whole in (24, 30, 48, 60, 120)]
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
    length: float, fps: Fps, start: float | None, duration: float | None, time: float | None
) -> Timeline:
    """Checks the time arguments. `length` is the effect's own duration."""
    rate = rate_of(fps)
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


def rate_of(fps: Fps) -> Fraction:
    """The exact frame rate. Text may be a fraction, and 29.97 and its like mean NTSC's rates."""
    if isinstance(fps, str):
        parts = re.fullmatch(r"\s*(\d{1,9}\.?\d{0,20})\s*(?:/\s*([1-9]\d{0,8})\s*)?", fps)
        if not parts:
            raise EffectError(
                f"must be a number or a fraction such as 30000/1001, not {fps!r}", "fps"
            )
        fps = Fraction(parts[1]) / int(parts[2] or 1)
    rate = _within(fps, "fps", *FPS_RANGE)
    exact = (x for x in _NTSC_RATES if rate in (round(float(x), 2), round(float(x), 3)))
    return next(exact, Fraction(rate).limit_denominator(1001))


def _within(value: object, name: str, minimum: float, maximum: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise EffectError(f"must be a number, not {value!r}", name)
    if not (value <= maximum and minimum <= float(value)):
        raise EffectError(f"must be from {minimum} to the limit of {maximum:,}, not {value}", name)
    return float(value)
