"""Time as a count of whole steps, and the uniforms that tell graphs what time it is.

A *moment* is a time counted in steps: step n runs from moment n up to n + 1. An *interval* is the
part of the current step that is being simulated.
"""

import math

from motes.backend.blocks import Struct, struct

SNAP = 1e-6
"""A moment this close to a step, in steps, is on it."""


@struct
class ClockUniforms(Struct):
    """The interval, as graphs read it. Only `Clock.enter` writes it."""

    step: float = 0.0
    """The number of the next step, which a particle born in this one has as its `born_step`."""
    cycle_step: float = 0.0
    left_at_begin: float = 0.0
    left: float = 0.0
    """The share of the step that is still to come at the interval's end."""
    t_middle: float = 0.0
    t: float = 0.0


@struct
class StartUniforms(Struct):
    """The `t` from which poses count their seconds."""

    t_start: float = 0.0


@struct
class Clock(Struct):
    """The present step, and the interval within it."""

    rate: float
    dt: float
    cycle: int
    """The steps in a loop, or 0."""
    uniforms: ClockUniforms
    start: StartUniforms
    step: int = 0
    """The step that is to be taken next, or is being taken."""
    begin: float = 0.0
    end: float = 0.0
    """The interval's ends, in seconds."""

    @property
    def cycle_start(self) -> int:
        return self.step - self.step % self.cycle if self.cycle else 0

    def t_at(self, moment: float) -> float:
        """What formulas see as `t`. The end of the current step comes before a loop's wrap."""
        if not self.cycle:
            return moment / self.rate
        phase = round(moment - self.cycle_start, 6)
        if not 0 <= phase <= self.cycle:
            phase -= self.cycle * math.floor(phase / self.cycle)
        return phase / self.rate

    def enter(self, begin: float, end: float) -> None:
        """Begins the interval between two fractions of the current step."""
        now, phase, rate = self.uniforms, self.step - self.cycle_start, self.rate
        now.step, now.cycle_step = self.step + 1, phase
        now.left_at_begin, now.left = 1 - begin, 1 - end
        now.t_middle, now.t = (phase + (begin + end) / 2) / rate, (phase + end) / rate
        self.start.t_start = phase / rate
        self.begin, self.end = (self.step + begin) / rate, (self.step + end) / rate


def split_moment(moment: float) -> tuple[int, float]:
    """Its step, and how far into that step it is."""
    step = math.floor(moment + SNAP)
    return step, 0.0 if moment - step < SNAP else moment - step
