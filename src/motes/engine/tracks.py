"""Live input that moves: the pointer, and the poses that `Simulation.move` gives."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from motes.engine.cells import Cells as Uniforms

Values = list[float]


class Track:
    """Numbers that run in straight lines between keys, whose times are moments."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.keys: list[tuple[float, Values]] = []
        self.target: Values | None = None
        """Where it is to go during the next advance."""
        self.heading: Values = []
        """The way that it last moved."""

    def aim(self, values: Sequence[float], teleport: bool = False) -> None:
        if teleport or not self.keys:
            self.keys, self.target = [(0.0, list(values))], None
        else:
            self.target = list(values)

    def latest(self) -> Values:
        return self.target or self.keys[-1][1]

    def sweep(self, step: int, begin: float, end: float) -> None:
        """Spreads the way to the target over an advance. Keys before `step` are done with."""
        if self.target is None:
            return
        here = self.keys[-1][1]
        if self.target != here:
            self.heading = [b - a for a, b in zip(here, self.target, strict=True)]
        past = self.keys[max(0, self._after(step - 1) - 1) :] if len(self.keys) > 1 else []
        self.keys, self.target = [*past, (begin, here), (end, self.target)], None

    def at(self, moment: float) -> Values:
        after = self._after(moment)
        if after in (0, len(self.keys)):
            return self.keys[after - 1 if after else 0][1]
        (begin, start), (end, finish) = self.keys[after - 1 : after + 1]
        share = (moment - begin) / (end - begin)
        return [a + (b - a) * share for a, b in zip(start, finish, strict=True)]

    def publish(self, uniforms: Uniforms, begin: float, end: float, dt: float) -> None:
        """Sets its value at `begin`, and the rate that would take it on to its value at `end`."""
        if self.keys:
            per_second = 1 / ((end - begin) * dt) if end > begin else 0.0
            self._set(uniforms, self.at(begin), self.at(end), per_second)

    def publish_latest(self, uniforms: Uniforms) -> None:
        """Sets it at rest where it was last sent, though it may not have got there yet."""
        if self.keys:
            self._set(uniforms, self.latest(), self.latest(), 0.0)

    def _set(self, uniforms: Uniforms, start: Values, finish: Values, per_second: float) -> None:
        uniforms[f"{self.name}.is_set"].value = 1
        for n, (a, b) in enumerate(zip(start, finish, strict=True)):
            uniforms[f"{self.name}.{n}"].value = a
            uniforms[f"{self.name}.rate.{n}"].value = (b - a) * per_second
        for n, way in enumerate(self.heading):
            uniforms[f"{self.name}.heading.{n}"].value = way

    def state(self) -> list[Any]:
        return [self.keys, self.target, self.heading]

    def restore(self, state: Sequence[Any], checked: Callable[[Any], Values]) -> None:
        keys, target, heading = state
        self.keys = sorted((float(moment), checked(values)) for moment, values in keys)
        self.target = checked(target) if target and keys else None
        self.heading = checked(heading) if heading else []

    def _after(self, moment: float) -> int:
        return bisect_right(self.keys, moment, key=lambda key: key[0])
