"""Live input that moves: the pointer, and the poses that `Simulation.move` gives."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Buffer, Resumable, reserve

_KEY_BYTES = 32
_VALUE, _RATE, _HEADING, _IS_SET = 0, 3, 6, 9


def uniforms_of_track(name: str) -> list[str]:
    """What graphs read of a track: its value, its rate a second, its heading, and if it is set."""
    parts = [f"{name}{part}.{axis}" for part in ("", ".rate", ".heading") for axis in range(3)]
    return [*parts, f"{name}.is_set"]


@struct
class Track(Struct):
    """Up to three numbers that run in straight lines between keys."""

    buffer: Buffer
    length: int = 0
    target: Annotated[np.ndarray, np.float64, (3,)]
    """Where it is to go during the next advance, if it `has_target`."""
    has_target: bool = False
    heading: Annotated[np.ndarray, np.float64, (3,)]
    """The way that it last moved."""
    in_step: Annotated[np.ndarray, np.float64]
    """Its uniforms over the current interval, for births."""
    in_pose: Annotated[np.ndarray, np.float64]
    """Its uniforms at the moment for which a pose was last asked."""

    @property
    def keys(self) -> np.ndarray:
        """Rows of a moment and three values."""
        memory = self.buffer.memory[: _KEY_BYTES * self.length]
        return memory.view(np.float64).reshape(self.length, 4)

    @property
    def latest(self) -> np.ndarray:
        """Where it was last sent, though it may not have got there yet."""
        return self.target if self.has_target else self.keys[self.length - 1, 1:]

    def set_keys(self, keys: Sequence[Sequence[float]]) -> None:
        self.buffer.grow(_KEY_BYTES * len(keys))
        self.length, self.has_target = len(keys), False
        for row, key in zip(self.keys, keys, strict=True):
            row[:] = (*key, 0, 0)[:4]

    def aim(self, values: Sequence[float], teleport: bool = False) -> None:
        if teleport or not self.length:
            self.set_keys([(0.0, *values)])
        else:
            self.target[: len(values)], self.has_target = values, True


def sweep(track: Track, step: int, begin: float, end: float) -> Resumable[None]:
    """Spreads the way to the target over an advance. Keys before `step` are done with."""
    if not track.has_target:
        return
    yield from reserve(track.buffer, _KEY_BYTES * (track.length + 2))
    last = track.length - 1
    first = max(_keys_until(track, step - 1.0) - 1, 0) if last else 1
    track.length += 2
    keys, has_moved = track.keys, False
    keys[last + 1, 0], keys[last + 2, 0] = begin, end
    for axis in range(3):
        here, there = keys[last, 1 + axis], track.target[axis]
        keys[last + 1, 1 + axis], keys[last + 2, 1 + axis] = here, there
        has_moved = has_moved or here != there
    for axis in range(3 * has_moved):
        track.heading[axis] = track.target[axis] - keys[last, 1 + axis]
    keys[: len(keys) - first] = keys[first:]
    track.length, track.has_target = len(keys) - first, False


def publish(track: Track, uniforms: np.ndarray, begin: float, end: float, dt: float) -> None:
    """Sets its value at the moment `begin`, and the rate that takes it on to its value at `end`."""
    per_second = 1 / ((end - begin) * dt) if end > begin else 0.0
    uniforms[_IS_SET] = track.length > 0
    for axis in range(3 * (track.length > 0)):
        start = uniforms[_VALUE + axis] = _value_at(track, begin, axis)
        uniforms[_RATE + axis] = (_value_at(track, end, axis) - start) * per_second
        uniforms[_HEADING + axis] = track.heading[axis]


def publish_latest(track: Track) -> None:
    """Shows births the track at rest where it was last sent."""
    for axis in range(3 * (track.length > 0)):
        track.in_step[_VALUE + axis], track.in_step[_RATE + axis] = track.latest[axis], 0.0


def _value_at(track: Track, moment: float, axis: int) -> float:
    keys, after = track.keys, _keys_until(track, moment)
    before = keys[max(after - 1, 0)]
    start: float = before[1 + axis]
    if 0 < after < len(keys):
        share = (moment - before[0]) / (keys[after, 0] - before[0])
        start += (keys[after, 1 + axis] - start) * share
    return start


def _keys_until(track: Track, moment: float) -> int:
    """How many keys lie at or before that moment, by bisection."""
    keys, low, high = track.keys, 0, track.length
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if moment < keys[middle, 0] else (middle + 1, high)
    return low
