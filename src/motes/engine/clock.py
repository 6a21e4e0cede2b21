"""Time as a count of whole steps, and the uniforms that tell kernels what time it is."""

import math
from typing import NamedTuple

from motes.engine.cells import Cells as Uniforms

SNAP = 1e-6
"""A moment this close to a step, in steps, is on it."""


class Leg(NamedTuple):
    """A stretch of the current step, in seconds. A leg that is not kept is a frame's preview."""

    begin: float
    end: float
    is_kept: bool


class Clock:
    """A *moment* is a time counted in steps. Step n runs from moment n up to n + 1."""

    def __init__(
        self, steps_per_second: float, loop_duration: float | None, uniforms: Uniforms
    ) -> None:
        self.cycle = 0 if loop_duration is None else max(1, round(loop_duration * steps_per_second))
        """The steps in a loop, or 0."""
        self.rate = steps_per_second if loop_duration is None else self.cycle / loop_duration
        self.dt = 1 / self.rate
        self.step = 0
        """The step that is to be taken next, or is being taken."""
        uniforms["dt"].value, uniforms["steps_per_second"].value = self.dt, self.rate
        names = ("step", "cycle_step", "left.begin", "left", "t.step", "t.middle", "t")
        self._cells = [uniforms[name] for name in names]

    @property
    def cycle_start(self) -> int:
        return self.step - self.step % self.cycle if self.cycle else 0

    def split(self, moment: float) -> tuple[int, float]:
        """Its step, and how far into that step it is."""
        step = math.floor(moment + SNAP)
        return step, 0.0 if moment - step < SNAP else moment - step

    def t_at(self, moment: float) -> float:
        """What formulas see as `t`. The end of the current step comes before a loop's wrap."""
        if not self.cycle:
            return moment / self.rate
        phase = round(moment - self.cycle_start, 6)
        return (phase if 0 <= phase <= self.cycle else phase % self.cycle) / self.rate

    def enter(self, begin: float, end: float, is_kept: bool = True) -> Leg:
        """Sets the uniforms for the leg between two fractions of the current step."""
        step, cycle_step, left_begin, left, t_step, t_middle, t = self._cells
        phase, rate = self.step % self.cycle if self.cycle else self.step, self.rate
        step.value, cycle_step.value = self.step + 1, phase
        left_begin.value, left.value = 1 - begin, 1 - end
        t_step.value, t.value = phase / rate, (phase + end) / rate
        t_middle.value = (phase + (begin + end) / 2) / rate
        return Leg((self.step + begin) / rate, (self.step + end) / rate, is_kept)
