"""The events that rules report, which wait in a bounded queue until the program reads them."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motes.base.errors import EffectWarning
from motes.base.limits import UNREAD_EVENTS
from motes.engine.particles import ids
from motes.runtime.clock import SNAP
from motes.runtime.host import Runtime
from motes.runtime.plan import ReportPlan, RulesPlan
from motes.runtime.step import CollectReports


class ParticleEvent(NamedTuple):
    """A moment at which a rule with an `event` held for one particle."""

    name: str
    emitter: str
    time: float
    position: tuple[float, ...]
    velocity: tuple[float, ...]
    id: int


class EventQueue:
    """Unread events, as rows of float64: the report's number, time, id, position and velocity."""

    def __init__(self, reports: Sequence[ReportPlan], dimensions: int) -> None:
        self._reports, self._dimensions, self._width = reports, dimensions, 3 + 2 * dimensions
        self._numbers = {report.path: n for n, report in enumerate(reports)}
        self._unread, self._lost = bytearray(), 0
        self.since = 0.0
        """The moment before which nothing is reported: a prewarm's end, or the last seek's."""

    @property
    def rows(self) -> np.ndarray:
        return np.frombuffer(bytes(self._unread)).reshape(-1, self._width)

    @rows.setter
    def rows(self, rows: np.ndarray) -> None:
        rows = rows.astype(float).reshape(-1, self._width)
        if not (
            np.isin(rows[:, 0], range(len(self._reports))).all() and np.isfinite(rows[:, 1:3]).all()
        ):
            raise ValueError("an event is out of range")
        self._unread = bytearray(rows.tobytes())

    def collect(self, runtime: Runtime, request: CollectReports) -> None:
        """Takes up what a pass of rules has just logged."""
        (emitter, number, start, stop), clock = request, runtime.clock
        if clock.step + 1 <= self.since:
            return
        plan = runtime.plan.emitters[emitter].rules[number]
        assert isinstance(plan, RulesPlan)
        logs = runtime.world.emitters[emitter].rules[number].reports
        for report, log in zip(plan.reports, logs, strict=True):
            rows = np.flatnonzero(log.floats[0, start:stop]) + start
            moments = clock.step + 1 - log.floats[1, rows].astype(float)
            is_new = moments >= self.since - SNAP
            rows, moments = rows[is_new], moments[is_new]
            heads = np.full(len(rows), self._numbers[report.path]), moments / clock.rate
            columns = [*heads, ids(runtime, emitter, rows), *log.floats[2:, rows]]
            self._unread += np.column_stack(columns).tobytes()
        if (excess := len(self._unread) // (8 * self._width) - UNREAD_EVENTS) > 0:
            del self._unread[: 8 * self._width * excess]
            self._lost += excess

    def pass_over(self, moment: float, seconds: float) -> None:
        """Comes before a seek. Unread events from that time on are dropped, as they come again."""
        self.since = moment
        if self._unread:
            rows = self.rows
            self.rows = rows[rows[:, 1] < seconds]

    def take(self) -> list[ParticleEvent]:
        if not self._unread:
            return []
        rows, lost, size = self.rows, self._lost, self._dimensions
        self._unread, self._lost = bytearray(), 0
        if lost:
            warnings.warn(
                f"The oldest {lost:,} events were lost, since at most {UNREAD_EVENTS:,} wait "
                "unread. Call events() after each advance.",
                EffectWarning,
                stacklevel=3,
            )
        events = []
        for number, time, particle, *state in rows[rows[:, 1].argsort(kind="stable")].tolist():
            report, place, velocity = self._reports[int(number)], state[:size], state[size:]
            facts = time, tuple(place), tuple(velocity), int(particle)
            events.append(ParticleEvent(report.name, report.emitter, *facts))
        return events
