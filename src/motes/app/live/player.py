"""Interactive playback, shared by the window and the studio."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from motes.app.live.change_set import has_automatic_camera
from motes.app.live.orbit import Orbit, seen_point
from motes.app.live.playback import Playback
from motes.app.live.viewport import LiveViewport
from motes.base.errors import EffectError
from motes.compiler.variables import soundtrack_of
from motes.engine.sharing import shared
from motes.engine.view import view_of
from motes.model.effect import Effect

_EMPTY_EFFECT = Effect(canvas=(640, 360))
_SHARPEN_SECONDS = 0.15
"""A paused picture is drawn in full once the controls have been idle for this long."""
_MAX_SEEK_PAST_END = 10.0
_REFRAME_SECONDS = 0.6
"""An automatic camera stays put for this long after an edit, or it would hide what a drag does."""


class Player:
    """An effect played in real time, with the user's controls and view.

    The controls only record what was asked; `show` and `next_frames` do the work. An effect that
    fails sets `problem`, and the last one that worked goes on playing.
    """

    def __init__(
        self,
        seed: int | None = None,
        repeats: bool = False,
        gpu: bool = False,
        pauses_exactly: bool = False,
    ) -> None:
        """With `pauses_exactly`, a paused picture is a render's: no input or live edit shows."""
        self.problem: EffectError | None = None
        self.is_playing = True
        self.repeats = repeats
        self.simulate_seconds = 0.0
        self.playback = Playback(_EMPTY_EFFECT, seed)
        self.viewport = LiveViewport(gpu)
        """The viewport that the controls act on."""
        self._pauses_exactly = pauses_exactly
        self._orbit = Orbit()
        self._pointer: Sequence[float] | None = None
        self._is_pressed = self._was_clicked = False
        self._drawn_effect: Effect | None = None
        self._earlier_effect: Effect | None = None
        """The last two effects that were drawn. An effect that fails falls back to them."""
        self._drawn_at = self._shown_at = perf_counter()
        self._is_stale = True
        self._revision = self._cleared_revision = 0
        """Counts the changes to what there is to see; and that count when it was last cleared."""

    @property
    def effect(self) -> Effect:
        return self.playback.effect

    @property
    def soundtrack(self) -> Path | None:
        """The file that holds the effect's sound. None too if the plate cannot be read."""
        with suppress(EffectError):
            return shared(self.effect, soundtrack_of, partial(soundtrack_of, self.effect))
        return None

    @property
    def size(self) -> tuple[int, int]:
        """The picture's size at full resolution."""
        return self.viewport.size_for(self.effect)

    @property
    def is_view_moved(self) -> bool:
        return self.effect.canvas is None and self._orbit != Orbit()

    def is_at_rest(self, viewport: LiveViewport) -> bool:
        """True when only a control can bring another frame."""
        is_current = viewport.revision == self._revision and viewport.is_sharp(self.effect)
        return is_current and not (self.is_playing or self._is_stale)

    def show(self, effect: Effect, files_changed: bool = False) -> None:
        """Goes on from the present moment with another effect, or with its files read again."""
        try:
            with effect.locating():
                if files_changed:
                    self.playback = self.playback.started_anew(effect)
                else:
                    self.playback.change(effect, must_be_exact=not self.is_playing)
            self.problem = None
        except EffectError as error:
            self.problem = error
        self._is_stale, self._shown_at = True, perf_counter()

    def clear(self) -> None:
        """Forgets the effect, its time and its view."""
        self.playback = Playback(_EMPTY_EFFECT, self.playback.seed)
        self.problem = self._drawn_effect = self._earlier_effect = None
        self.is_playing, self._cleared_revision = True, self._revision
        self.home()

    def toggle(self) -> None:
        self.is_playing, self._is_stale = not self.is_playing, True
        self._drawn_at = perf_counter()
        if self._pauses_exactly and not self.is_playing:
            self.playback.make_exact(self.repeats)

    def restart(self) -> None:
        self.playback.start_seek(0)
        self._is_stale, self._drawn_at = True, perf_counter()

    def seek(self, time: float) -> None:
        """With `repeats` off the effect runs on past its duration, and can be stepped there."""
        latest = self.effect.duration
        if not self.repeats:
            latest = max(latest, self.playback.sim.time) + _MAX_SEEK_PAST_END
        if self._pauses_exactly:
            self.playback.make_exact(self.repeats)
        self.playback.start_seek(min(max(time, 0), latest))
        self.is_playing, self._is_stale = False, True

    def repeat(self, repeats: bool) -> None:
        self.repeats, self._is_stale = bool(repeats), True

    def resize(self, room: Sequence[float]) -> None:
        self.viewport.room, self._is_stale = room, True

    def point(self, at: Sequence[float]) -> None:
        """Places the pointer, from 0 to 1 across and down the picture."""
        self._pointer = at

    def leave(self) -> None:
        """The pointer has left the picture."""
        self._pointer = None

    def press(self, down: bool) -> None:
        self._is_pressed = bool(down)
        self._was_clicked |= self._is_pressed and self.is_playing

    def orbit(self, by: Sequence[float]) -> None:
        if camera := self.viewport.own_camera:
            self._look(self._orbit.turned(by[0], by[1], camera))

    def pan(self, by: Sequence[float]) -> None:
        if camera := self.viewport.own_camera:
            self._look(self._orbit.panned(by[0], by[1], camera))

    def zoom(self, notches: float) -> None:
        if self.viewport.own_camera:
            self._look(self._orbit.zoomed(notches))

    def home(self) -> None:
        self._look(Orbit())

    def next_frame(self) -> np.ndarray | None:
        """The picture as it is now, at `size` or smaller. None if the last one still stands."""
        return self.next_frames([self.viewport]).get(self.viewport)

    def next_frames(self, viewports: Iterable[LiveViewport]) -> dict[LiveViewport, np.ndarray]:
        """A new picture for each of the viewports that is out of date."""
        began = perf_counter()
        elapsed = began - self._drawn_at
        is_moving = self.is_playing or self._is_stale
        due = [viewport for viewport in viewports if not self.is_at_rest(viewport)]
        if not due or (not is_moving and elapsed < _SHARPEN_SECONDS):
            return {}
        self._drawn_at, self._is_stale = began, False
        self._revision += is_moving
        try:
            with self.effect.locating():
                self._move(elapsed)
                self.simulate_seconds = perf_counter() - began
                frames = {viewport: self._draw(viewport, is_moving) for viewport in due}
        except EffectError as error:
            self._fall_back(error)
            return {}
        if self.effect is not self._drawn_effect:
            self._drawn_effect, self._earlier_effect = self.effect, self._drawn_effect
        return frames

    def _look(self, orbit: Orbit) -> None:
        self._orbit, self._is_stale = orbit, True

    def _move(self, elapsed: float) -> None:
        playback = self.playback
        if not playback.catch_up():
            self._is_stale = True
        elif self.is_playing:
            playback.take_input(self._pointer_in_world(), self._is_pressed, self._was_clicked)
            self._was_clicked = False
            playback.run(elapsed, self.repeats)

    def _pointer_in_world(self) -> Sequence[float] | None:
        if self._pointer is None:
            return None
        if self.effect.canvas:
            return tuple(np.multiply(self._pointer, self.effect.canvas))
        if (camera := self.viewport.camera) is None:
            return None
        return tuple(seen_point(camera, self.size, np.multiply(self._pointer, self.size)))

    def _draw(self, viewport: LiveViewport, is_moving: bool) -> np.ndarray:
        sim = self.playback.sim
        if viewport.revision <= self._cleared_revision:
            viewport.forget_effect()
        is_held = perf_counter() - self._shown_at < _REFRAME_SECONDS
        if is_held and viewport.own_camera and has_automatic_camera(self.effect):
            self._is_stale = True
        else:
            viewport.own_camera = view_of(sim).camera(viewport.size_for(self.effect))
        own, viewport.revision = viewport.own_camera, self._revision
        viewport.camera = self._orbit.applied(own) if own and self.is_view_moved else own
        return viewport.draw(sim, is_moving)

    def _fall_back(self, error: EffectError) -> None:
        time = self.playback.target_time
        nothing = Effect(canvas=self.effect.canvas, duration=self.effect.duration)
        if self._drawn_effect is self.effect:  # It has failed later on.
            self._drawn_effect, self._earlier_effect = self._earlier_effect, None
        self.playback = Playback(self._drawn_effect or nothing, self.playback.seed)
        self.playback.start_seek(time)
        self.problem, self._is_stale = self.problem or error, True
