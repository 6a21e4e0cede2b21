"""Plays an effect's sound through pygame, in step with what a window shows."""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

from motes.base.errors import EffectWarning

_RATE = 48_000
_CHUNK_SAMPLES = _RATE // 4
_MAX_DRIFT = 0.12
"""In seconds. Further than this from the picture, the sound begins anew."""
_RESTART_SECONDS = 1.0
"""The shortest time between two restarts, since a heavy scene never keeps up."""


class Speaker:
    """Streams a soundtrack to pygame's mixer, which is opened for the first sound."""

    def __init__(self, pygame: ModuleType) -> None:
        self._pygame, self._is_missing = pygame, False
        self._chunks: Iterator[np.ndarray] | None = None
        self._source: object = None
        self._zero = self._began = -np.inf
        """The wall clock's readings at the time 0, and when the sound last began."""

    def follow(self, file: Path | None, now: float, period: float | None) -> None:
        """Keeps the sound at the time `now`, once a frame. Without a file, it is silent."""
        clock, mixer = time.monotonic(), self._pygame.mixer
        has_strayed = abs(clock - self._zero - now) > _MAX_DRIFT
        if self._chunks and ((file, period) != self._source or has_strayed):
            mixer.Channel(0).stop()
            self._chunks = None
        if file and not self._chunks and clock - self._began > _RESTART_SECONDS and self._open():
            from motes.assets.sound import played

            self._chunks = played(file, _RATE, now, _CHUNK_SAMPLES, period)
            self._source = file, period
            self._zero, self._began = clock - now, clock
        if self._chunks and not mixer.Channel(0).get_queue():
            levels = (next(self._chunks).clip(-1, 1) * 32767).astype(np.int16)
            mixer.Channel(0).queue(mixer.Sound(buffer=levels))
        if not file:
            self._began = -np.inf

    def close(self) -> None:
        if self._source:
            self._pygame.mixer.quit()

    def _open(self) -> bool:
        if not (self._is_missing or self._source):
            try:
                self._pygame.mixer.init(_RATE, -16, 2, allowedchanges=0)
            except self._pygame.error as error:
                self._is_missing = True
                warnings.warn(f"It plays without sound: {error}", EffectWarning, stacklevel=2)
        return not self._is_missing
