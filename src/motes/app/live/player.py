"""Interactive playback, shared by the window and the studio."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from motes.app.live.change_set import has_automatic_camera
from motes.app.live.dynamic_resolution import DynamicResolution, fitted, scaled
from motes.app.live.orbit import Orbit, seen_point
from motes.app.live.playback import Playback
from motes.base.errors import EffectError
from motes.compiler.variables import soundtrack_of
from motes.engine.framing import Viewpoint
from motes.engine.sharing import shared
from motes.engine.view import view_of
from motes.model.effect import Effect
from motes.raster.renderer import ViewportRenderer

_NOTHING = Effect(canvas=(640, 360))
_LARGEST_PICTURE = (3840, 2160)
_SHARPEN_SECONDS = 0.15
"""A paused picture is drawn in full once the controls have been idle for this long."""
_REFRAME_SECONDS = 0.6
"""An automatic camera stays put for this long after an edit, or it would hide what a drag does."""


class Player:
    """An effect played in real time, with the user's controls and view.

    The controls only record what was asked; `show` and `next_frame` do the work. An effect that
    fails sets `problem`, and the last one that worked goes on playing.
    """

    def __init__(self, seed: int | None = None, repeats: bool = False, gpu: bool = False) -> None:
        self.problem: EffectError | None = None
        self.is_playing = True
        self.repeats = repeats
        self.simulate_seconds = self.draw_seconds = 0.0
        self.playback = Playback(_NOTHING, seed)
        self.camera: Viewpoint | None = None
        self._fallback: Effect | None = None
        self._orbit = Orbit()
        self._own_camera: Viewpoint | None = None
        self._pointer: Sequence[float] | None = None
        self._is_pressed = self._was_clicked = False
        self._room = (640.0, 360.0)
        self._resolution = DynamicResolution()
        self._renderer = ViewportRenderer((1, 1), gpu=gpu)
        self._drawn_size = (1, 1)
        self._drawn_effect: Effect | None = None
        self._drawn_at = self._shown_at = perf_counter()
        self._is_stale = True

    @property
    def effect(self) -> Effect:
        return self.playback.effect

    @property
    def soundtrack(self) -> Path | None:
        """It is None too if the plate cannot be read, which drawing reports."""
        with suppress(EffectError):
            return shared(self.effect, soundtrack_of, partial(soundtrack_of, self.effect))
        return None

    @property
    def size(self) -> tuple[int, int]:
        """The picture's size at full resolution."""
        shape = tuple(self.effect.canvas or self._room)
        return fitted(shape, tuple(map(min, fitted(shape, self._room), _LARGEST_PICTURE)))

    @property
    def is_view_moved(self) -> bool:
        return self.camera is not None and self._orbit != Orbit()

    @property
    def is_at_rest(self) -> bool:
        """True when only a control can bring another frame."""
        return not (self.is_playing or self._is_stale or self._drawn_size != self.size)

    def show(self, effect: Effect) -> None:
        """Goes on from the present moment with another effect."""
        try:
            with effect.locating():
                self.playback.change(effect, must_be_exact=not self.is_playing)
            self.problem, self._fallback = None, self._drawn_effect
        except EffectError as error:
            self.problem = error
        self._is_stale, self._shown_at = True, perf_counter()

    def clear(self) -> None:
        """Forgets the effect, its time and its view."""
        self.playback = Playback(_NOTHING, self.playback.seed)
        self.problem = self._fallback = self._drawn_effect = self._own_camera = None
        self.is_playing, self._resolution = True, DynamicResolution()
        self.home()

    def toggle(self) -> None:
        self.is_playing, self._is_stale = not self.is_playing, True
        self._drawn_at = perf_counter()

    def restart(self) -> None:
        self.playback.start_seek(0)
        self._is_stale, self._drawn_at = True, perf_counter()

    def seek(self, time: float) -> None:
        self.playback.start_seek(min(max(time, 0), self.effect.duration))
        self.is_playing, self._is_stale = False, True

    def repeat(self, repeats: bool) -> None:
        self.repeats, self._is_stale = bool(repeats), True

    def resize(self, room: Sequence[float]) -> None:
        self._room, self._is_stale = (max(room[0], 1), max(room[1], 1)), True

    def point(self, at: Sequence[float]) -> None:
        """Places the pointer, from 0 to 1 across and down the picture."""
        self._pointer = at

    def press(self, down: bool) -> None:
        self._is_pressed = bool(down)
        self._was_clicked |= self._is_pressed and self.is_playing

    def orbit(self, by: Sequence[float]) -> None:
        if self._own_camera:
            self._look(self._orbit.turned(by[0], by[1], self._own_camera))

    def pan(self, by: Sequence[float]) -> None:
        if self._own_camera:
            self._look(self._orbit.panned(by[0], by[1], self._own_camera))

    def zoom(self, notches: float) -> None:
        if self._own_camera:
            self._look(self._orbit.zoomed(notches))

    def home(self) -> None:
        self._look(Orbit())

    def next_frame(self) -> np.ndarray | None:
        """The picture as it is now, at `size` or smaller. None if the last one still stands."""
        began = perf_counter()
        elapsed = began - self._drawn_at
        is_moving = self.is_playing or self._is_stale
        if self.is_at_rest or (not is_moving and elapsed < _SHARPEN_SECONDS):
            return None
        self._drawn_at, self._is_stale = began, False
        try:
            with self.effect.locating():
                self._move(elapsed)
                self.simulate_seconds = perf_counter() - began
                pixels = self._draw(self._resolution.scale if is_moving else 1)
        except EffectError as error:
            self._fall_back(error)
            return None
        self.draw_seconds = perf_counter() - began - self.simulate_seconds
        if is_moving:
            self._resolution.record(self.draw_seconds)
        self._drawn_effect = self.effect
        return pixels

    def why_empty(self) -> str:
        return self._renderer.why_empty()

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
        if self.camera is None:
            return None
        return tuple(seen_point(self.camera, self.size, np.multiply(self._pointer, self.size)))

    def _draw(self, scale: float) -> np.ndarray:
        is_automatic = has_automatic_camera(self.effect)
        if is_automatic and self._own_camera and perf_counter() - self._shown_at < _REFRAME_SECONDS:
            self._is_stale = True
        else:
            self._own_camera = view_of(self.playback.sim).camera(self.size)
        self.camera = self._own_camera
        if self.camera and self.is_view_moved:
            self.camera = self._orbit.applied(self.camera)
        size = scaled(self.size, scale)
        if size != self._drawn_size:
            self._renderer, self._drawn_size = ViewportRenderer(size, gpu=self._renderer.gpu), size
        self._renderer.camera = self.camera
        return self._renderer.draw(self.playback.sim)

    def _fall_back(self, error: EffectError) -> None:
        time = self.playback.target_time
        nothing = Effect(canvas=self.effect.canvas, duration=self.effect.duration)
        self.playback = Playback(self._fallback or nothing, self.playback.seed)
        self.playback.start_seek(time)
        self.problem, self._is_stale = self.problem or error, True
        self._fallback = self._drawn_effect = None
