"""The thread on which the effect plays. It makes frames only while a tab is ready for one."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from motes.app.live.player import Player
from motes.app.studio.frame_encoder import FrameEncoder
from motes.base.errors import EffectError
from motes.engine.checks import warnings_for
from motes.engine.framing import Viewpoint
from motes.model.effect import Effect

_FRAME_SECONDS = 1 / 60
_EDIT_SECONDS = 0.05
"""The longest that a frame is put off for an edit which is being read."""
_MAX_WAITING_CONTROLS = 10_000
_SETTLE_SECONDS = 0.5
"""Warnings, and the notice that a frame is late, are held back for this long."""
_LAST_FRAME_SECONDS = 5


class RenderThread:
    """The thread that runs the player.

    Other threads queue work through its methods, and read the results from its attributes.
    """

    def __init__(self) -> None:
        self.frame: bytes | None = None
        self.problem: EffectError | None = None
        self.warnings: list[str] = []
        self.moved_camera: Viewpoint | None = None
        """The camera, if the user has orbited, panned or zoomed it."""
        self._player = Player(repeats=True)
        self._encoder = FrameEncoder(self._player)
        self._changed = threading.Condition()
        self._controls: deque[tuple[str, list[object]]] = deque(maxlen=_MAX_WAITING_CONTROLS)
        self._next_effect: Effect | None = None
        self._must_clear = self._is_watched = self._is_stopped = False
        self._unchecked_since: float | None = None
        self._working_since: float | None = None
        self._frame_due = self._edit_due = 0.0
        self._edits = 0

    def start(self, on_update: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=self._run, args=[on_update], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._notifying():
            self._is_stopped = True
        self._thread.join(_LAST_FRAME_SECONDS)

    @property
    def is_busy(self) -> bool:
        """Whether the next frame is noticeably late, as it is while kernels compile."""
        since = self._working_since
        return since is not None and perf_counter() - since > _SETTLE_SECONDS

    @property
    def sound(self) -> tuple[Path | None, float]:
        """The soundtrack of the effect that plays, and that effect's duration."""
        return self._player.soundtrack, self._player.effect.duration

    def show(self, effect: Effect) -> None:
        with self._notifying():
            self._next_effect = effect

    def clear(self) -> None:
        """Forgets the effect, its time and its view, before another file is shown."""
        with self._notifying():
            self._must_clear, self._next_effect = True, None

    def set_watched(self, is_watched: bool) -> None:
        with self._notifying():
            self._is_watched = is_watched

    def control(self, method: str, arguments: list[object]) -> None:
        with self._notifying():
            self._controls.append((method, arguments))

    @contextmanager
    def expecting_edit(self) -> Iterator[None]:
        """Holds back frames inside, so that the coming edit does not wait behind one."""
        self._edit_due = perf_counter() + _EDIT_SECONDS
        try:
            yield
        finally:
            with self._notifying():
                self._edit_due = 0.0

    @contextmanager
    def _notifying(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify()

    def _run(self, on_update: Callable[[], None]) -> None:
        while self._wait_for_work():
            self._working_since = perf_counter()
            try:
                self._work()
            except Exception as error:  # The user's edits must outlive a fault of ours.
                logging.getLogger(__name__).exception("The effect could not be played.")
                self._player.clear()
                self._player.problem = EffectError(f"could not be played: {error!r}")
            self.problem, self._working_since = self._player.problem, None
            on_update()

    def _wait_for_work(self) -> bool:
        with self._changed:
            while not (self._is_stopped or self._next_effect or self._must_clear):
                has_work = self._controls or self._unchecked_since or not self._player.is_at_rest
                rest = max(self._frame_due, self._edit_due) - perf_counter()
                if self._is_watched and has_work and rest <= 0:
                    break
                self._changed.wait(rest if self._is_watched and has_work else None)
            return not self._is_stopped

    def _work(self) -> None:
        player, began = self._player, perf_counter()
        with self._changed:
            effect, must_clear = self._next_effect, self._must_clear
            self._next_effect, self._must_clear = None, False
        if must_clear:
            player.clear()
            self.warnings = []
        for _ in range(len(self._controls)):
            method, arguments = self._controls.popleft()
            getattr(player, method)(*arguments)
        if effect:
            player.show(effect)
            self._unchecked_since, self._edits = began, self._edits + 1
        elif self._unchecked_since and began - self._unchecked_since > _SETTLE_SECONDS:
            self._unchecked_since = None
            self.warnings = [] if player.problem else warnings_for(player.effect)
        self._frame_due = began + _FRAME_SECONDS
        if self._is_watched:
            self._make_frame(shows_edit=effect is not None)

    def _make_frame(self, shows_edit: bool) -> None:
        player = self._player
        pixels = player.next_frame()
        is_overtaken = self._next_effect or perf_counter() < self._edit_due
        if pixels is not None and (shows_edit or not player.is_playing or not is_overtaken):
            self.moved_camera = player.camera if player.is_view_moved else None
            self.frame = self._encoder.encode(pixels, self._edits)
