"""The thread on which the effect plays. It makes frames only while a tab is ready for one."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter

from motes.app.live.player import Player
from motes.app.studio.field_values import HandleValues
from motes.app.studio.frame_stream import FrameStream
from motes.app.studio.json_data import to_json
from motes.app.studio.picking import picked
from motes.app.studio.wireframes import shapes_of, version_of
from motes.base.errors import EffectError
from motes.engine.checks import warnings_for
from motes.engine.view import view_of
from motes.model.effect import Effect

_FRAME_SECONDS = 1 / 60
_EDIT_SECONDS = 0.05
"""The longest that a frame is put off for an edit which is being read."""
_MAX_WAITING_CONTROLS = 10_000
_SETTLE_SECONDS = 0.5
"""Warnings, and the notice that a frame is late, are held back for this long."""
_LAST_FRAME_SECONDS = 5
_PICK_SECONDS = 5


class RenderThread:
    """The thread that runs the player.

    Other threads queue work through its methods, and read the results from its attributes.
    """

    def __init__(self) -> None:
        self.problem: EffectError | None = None
        self.warnings: list[str] = []
        self.streams: list[FrameStream] = []
        self._player = Player(repeats=True, pauses_exactly=True)
        self._changed = threading.Condition()
        self._controls: deque[Callable[[], None]] = deque(maxlen=_MAX_WAITING_CONTROLS)
        self._next_effect: Effect | None = None
        self._must_clear = self._files_changed = self._is_stopped = False
        self._handle_cache: tuple[Effect, HandleValues, dict[str, str]] | None = None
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

    @property
    def effect(self) -> Effect:
        """The effect that plays, which is the last that worked."""
        return self._player.effect

    def show(self, effect: Effect, files_changed: bool = False) -> None:
        with self._notifying():
            self._next_effect = effect
            self._files_changed |= files_changed

    def clear(self) -> None:
        """Forgets the effect, its time and its view, before another file is shown."""
        with self._notifying():
            self._must_clear, self._next_effect = True, None

    def open_stream(self) -> FrameStream:
        with self._notifying():
            self.streams = [*self.streams, stream := FrameStream(self._player)]
        return stream

    def close_stream(self, stream: FrameStream) -> None:
        with self._notifying():
            self.streams = [other for other in self.streams if other is not stream]

    def set_wanted(self, stream: FrameStream, is_wanted: bool) -> None:
        with self._notifying():
            stream.is_wanted = is_wanted

    def control(
        self, method: str, arguments: list[object], stream: FrameStream | None = None
    ) -> None:
        """Calls a method of the player, for the viewport of the tab that asks."""

        def call() -> None:
            if stream:
                self._player.viewport = stream.viewport
                stream.seeks += method == "seek"
            getattr(self._player, method)(*arguments)

        with self._notifying():
            self._controls.append(call)

    def pick(self, at: Sequence[float]) -> tuple[str, str] | None:
        """Waits for what is seen at a point of the viewport that was last pointed at."""
        player = self._player
        answer: Future[tuple[str, str] | None] = Future()

        def call() -> None:
            found = None
            with suppress(EffectError):  # Drawing reports it.
                found = picked(player.playback.sim, player.viewport.camera, player.size, at)
            answer.set_result(found)

        with self._notifying():
            self._controls.append(call)
        return answer.result(_PICK_SECONDS)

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
                wanted = [stream.viewport for stream in self.streams if stream.is_wanted]
                is_at_rest = all(map(self._player.is_at_rest, wanted))
                has_work = wanted and (self._controls or self._unchecked_since or not is_at_rest)
                rest = max(self._frame_due, self._edit_due) - perf_counter()
                if has_work and rest <= 0:
                    break
                self._changed.wait(rest if has_work else None)
            return not self._is_stopped

    def _work(self) -> None:
        player, began = self._player, perf_counter()
        with self._changed:
            effect, must_clear = self._next_effect, self._must_clear
            files_changed, self._next_effect = self._files_changed, None
            self._must_clear = self._files_changed = False
        if must_clear:
            player.clear()
            self.warnings = []
        for _ in range(len(self._controls)):
            self._controls.popleft()()
        if effect:
            player.show(effect, files_changed)
            self._unchecked_since, self._edits = began, self._edits + 1
        elif self._unchecked_since and began - self._unchecked_since > _SETTLE_SECONDS:
            self._unchecked_since = None
            self.warnings = [] if player.problem else warnings_for(player.effect)
        self._frame_due = began + _FRAME_SECONDS
        self._make_frames(shows_edit=effect is not None)

    def _make_frames(self, shows_edit: bool) -> None:
        player = self._player
        streams = {stream.viewport: stream for stream in self.streams if stream.is_wanted}
        frames = player.next_frames(streams)
        is_overtaken = self._next_effect or perf_counter() < self._edit_due
        if frames and (shows_edit or not player.is_playing or not is_overtaken):
            header = self._header()
            for viewport, pixels in frames.items():
                streams[viewport].encode(pixels, header)

    def _header(self) -> dict[str, object]:
        """The part of a frame's header that all tabs share. `edits` counts the effects shown."""
        effect, sim = self.effect, self._player.playback.sim
        if self._handle_cache is None or self._handle_cache[0] is not effect:
            shapes = shapes_of(effect).items()
            versions = {path: version_of(shape, effect.dimensions) for path, shape in shapes}
            self._handle_cache = effect, HandleValues(effect), versions
        _, values, versions = self._handle_cache
        now = values.at(view_of(sim).clock.uniforms.t, sim.pointer)
        return {"edits": self._edits, "values": to_json(now), "shapes": versions}
