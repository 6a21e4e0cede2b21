"""The thread on which the effect plays. It makes frames only while a tab is ready for one."""

import json
import logging
import threading
from collections import deque
from collections.abc import Callable
from io import BytesIO
from time import perf_counter
from typing import Any

import numpy as np
from PIL import Image

from motes.app.live.player import Player
from motes.base.errors import EffectError
from motes.engine.checks import warnings_for
from motes.model.effect import Effect

_FRAME_SECONDS = 1 / 60
_MOST_WAITING_CONTROLS = 10_000
_SETTLE_SECONDS = 0.5
"""Warnings, and the reason for an empty picture, wait until things have been so for this long."""
_LAST_FRAME_SECONDS = 5
_SMOOTHING = 0.15


class Stage:
    """Other threads leave word through its methods, and read its attributes."""

    def __init__(self) -> None:
        self.frame: bytes | None = None
        self.problem: EffectError | None = None
        self.warnings: list[str] = []
        self.view: dict[str, Any] = {}
        """The camera's fields as the hand has left them, if it has moved the view."""
        self._player = Player(repeats=True)
        self._mail = threading.Condition()
        self._controls: deque[tuple[str, list[Any]]] = deque(maxlen=_MOST_WAITING_CONTROLS)
        self._next_effect: Effect | None = None
        self._must_clear = self._is_watched = self._is_stopped = False
        self._unchecked_since: float | None = None
        self._working_since: float | None = None
        self._began = self._filled_at = perf_counter()
        self._edits = 0
        self._timings = np.array([0.0, 0.0, _FRAME_SECONDS])

    def start(self, on_news: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=self._run, args=[on_news], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._leave(_is_stopped=True)
        self._thread.join(_LAST_FRAME_SECONDS)

    @property
    def is_busy(self) -> bool:
        """Whether the next frame is noticeably late, as it is while kernels compile."""
        since = self._working_since
        return since is not None and perf_counter() - since > _SETTLE_SECONDS

    def show(self, effect: Effect) -> None:
        self._leave(_next_effect=effect)

    def clear(self) -> None:
        """Forgets the effect, its time and its view, before another file is shown."""
        self._leave(_must_clear=True, _next_effect=None)

    def set_watched(self, is_watched: bool) -> None:
        if is_watched != self._is_watched:
            self._leave(_is_watched=is_watched)

    def control(self, method: str, arguments: list[Any]) -> None:
        self._controls.append((method, arguments))
        self._leave()

    def _leave(self, **word: Any) -> None:
        with self._mail:
            vars(self).update(word)
            self._mail.notify()

    def _run(self, on_news: Callable[[], None]) -> None:
        while self._wait_for_work():
            self._working_since = perf_counter()
            try:
                self._work()
                self.problem = self._player.problem
            except Exception as error:  # The user's edits must outlive a fault of ours.
                logging.getLogger(__name__).exception("The effect could not be played.")
                self._player.clear()
                self._player.problem = EffectError(f"could not be played: {error!r}")
                self.problem = self._player.problem
            self._working_since = None
            on_news()

    def _wait_for_work(self) -> bool:
        with self._mail:
            while not (self._is_stopped or self._next_effect or self._must_clear):
                is_busy = self._controls or self._unchecked_since or not self._player.is_at_rest
                rest = self._began + _FRAME_SECONDS - perf_counter()
                if self._is_watched and is_busy and rest <= 0:
                    break
                self._mail.wait(rest if self._is_watched and is_busy else None)
            return not self._is_stopped

    def _work(self) -> None:
        player, began = self._player, perf_counter()
        with self._mail:
            effect, must_clear = self._next_effect, self._must_clear
            self._next_effect, self._must_clear = None, False
        if must_clear:
            player.clear()
        for _ in range(len(self._controls)):
            method, arguments = self._controls.popleft()
            getattr(player, method)(*arguments)
        if effect:
            player.show(effect)
            self._unchecked_since, self._edits = began, self._edits + 1
        elif self._unchecked_since and began - self._unchecked_since > _SETTLE_SECONDS:
            self._unchecked_since = None
            self.warnings = [] if player.problem else warnings_for(player.effect)
        interval, self._began = began - self._began, began
        if self._is_watched and (pixels := player.next_frame()) is not None:
            self._publish(pixels, interval)

    def _publish(self, pixels: np.ndarray, interval: float) -> None:
        """A frame is the length of its header, the header as JSON, and the picture."""
        player = self._player
        timings = [player.simulate_seconds, player.draw_seconds, interval]
        # A frame that waited for the compiler should not linger in the averages.
        self._timings += (
            np.minimum(timings, 4 * self._timings + 0.01) - self._timings
        ) * _SMOOTHING
        self.view = _camera_fields(player.camera) if player.is_view_moved else {}
        header = json.dumps(self._header(pixels)).encode()
        picture = _encoded(pixels, is_exact=player.is_at_rest)
        self.frame = len(header).to_bytes(4) + header + picture

    def _header(self, pixels: np.ndarray) -> dict[str, Any]:
        player = self._player
        simulate, draw, interval = self._timings.tolist()
        return {
            "edits": self._edits,
            "time": player.playback.shown_time(player.repeats),
            "duration": player.effect.duration,
            "isPlaying": player.is_playing,
            "repeats": player.repeats,
            "canOrbit": player.camera is not None,
            "isViewMoved": player.is_view_moved,
            "counts": player.playback.counts(),
            "simulate": 1000 * simulate,
            "draw": 1000 * draw,
            "fps": 1 / max(interval, 1e-3),
            "size": pixels.shape[1::-1],
            "scale": pixels.shape[1] / player.size[0],
            "notice": self._notice(),
        }

    def _notice(self) -> str:
        player = self._player
        reason = "" if player.problem or not player.effect.emitters else player.why_empty()
        if not reason:
            self._filled_at = self._began
        is_lasting = self._began - self._filled_at > max(_SETTLE_SECONDS, player.effect.duration)
        return reason if is_lasting or not player.is_playing else ""


def _camera_fields(camera: Any) -> dict[str, Any]:
    fields = {
        "position": camera.position,
        "look_at": camera.look_at,
        **({"height": camera.height} if camera.height else {"fov": camera.fov}),
    }
    return {name: np.round(value, 3).tolist() for name, value in fields.items()}


def _encoded(pixels: np.ndarray, is_exact: bool) -> bytes:
    """JPEG keeps up with motion. A picture that will stay is sent without loss."""
    picture, file = (
        Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1),
        BytesIO(),
    )
    if is_exact:
        picture.convert("RGB").save(file, "BMP")
    else:
        picture.save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()
