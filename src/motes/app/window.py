"""Plays an effect in a window."""

import os
import sys
import time
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from motes.app.jobs.job import Size, size_of
from motes.app.live.player import Player
from motes.app.live.speaker import Speaker
from motes.app.live.watched_files import WatchedFiles
from motes.base.errors import EffectError
from motes.base.extras import import_extra
from motes.base.files import FilePath
from motes.formats.loading import load
from motes.formats.sizes import shrunk_to_fit
from motes.model.effect import Effect
from motes.model.input_files import assets_of
from motes.raster.gpu.contexts import has_real_gpu
from motes.raster.renderer import Renderer

if TYPE_CHECKING:
    from pygame.event import Event

_SIZE = (1280, 720)
_SHARE_OF_DESKTOP = 0.9
_FPS = 60
_POLL_SECONDS = 0.2
_NO_DISPLAY = (
    "there is no display to open a window on. Run this on a desktop, "
    'or write a video with "motes render".'
)


def play(
    effect: Effect | FilePath,
    *,
    size: Size = None,
    seed: int | None = None,
    gpu: bool | None = None,
) -> None:
    """Plays an effect in a window until that is closed, and reloads its file when that is saved.

    Esc quits, Space pauses and R restarts. The mouse is `pointer`, `pressed` and `clicked`.
    In 3D, dragging orbits (with Shift, pans), the wheel zooms, and F goes back to the camera.
    It draws with OpenGL if `gpu` is set, and by default if there is a real GPU.
    """
    effect = load(effect)
    first_size = None if size is None else size_of(size, effect)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = import_extra("pygame", "play", "Playing in a window")
    if gpu:
        Renderer(gpu=True)  # It says what is missing.
    player = Player(seed, gpu=has_real_gpu() if gpu is None else gpu)
    player.show(effect)
    if player.problem:
        raise player.problem
    speaker = Speaker(pygame)
    try:
        _open_display(pygame)
        _Window(pygame, player, first_size, speaker).run()
    finally:
        speaker.close()
        pygame.display.quit()


def _open_display(pygame: ModuleType) -> None:
    try:
        pygame.display.init()
    except pygame.error:
        raise EffectError(_NO_DISPLAY) from None
    # Without a display SDL falls back on a driver that shows nothing, and cannot be quit.
    is_unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    if is_unseen and not os.environ.get("SDL_VIDEODRIVER"):
        raise EffectError(_NO_DISPLAY)


class _Window:
    """A pygame window that shows a player and passes it the keyboard and mouse."""

    def __init__(
        self, pygame: ModuleType, player: Player, size: tuple[int, int] | None, speaker: Speaker
    ) -> None:
        self._pygame, self._player, self._speaker = pygame, player, speaker
        self._path = player.effect.file
        self._files = WatchedFiles([self._path, *assets_of(player.effect)] if self._path else [])
        self._looked = time.monotonic()
        self._error: EffectError | None = None
        self._title = ""
        self._picture = pygame.Rect(0, 0, 1, 1)
        self._is_open = True
        self._update_title()
        pygame.display.set_mode(size or self._first_size(), pygame.RESIZABLE)
        self._fit()

    def run(self) -> None:
        clock = self._pygame.time.Clock()
        while self._is_open:
            self._follow_files()
            if (pixels := self._player.next_frame()) is not None:
                self._paint(pixels)
            self._play_sound()
            self._update_title()
            clock.tick(_FPS)
            for event in self._pygame.event.get():
                self._handle(event)

    def _play_sound(self) -> None:
        player, effect = self._player, self._player.effect
        try:
            file = player.soundtrack if player.is_playing and not self._error else None
            self._speaker.follow(
                file, player.playback.sim.time, effect.duration if effect.loop else None
            )
        except EffectError as error:
            self._error = error

    def _first_size(self) -> tuple[int, int]:
        desktop = [side * _SHARE_OF_DESKTOP for side in self._pygame.display.get_desktop_sizes()[0]]
        return shrunk_to_fit(self._player.effect.canvas or _SIZE, desktop)

    def _fit(self) -> None:
        self._player.resize(self._pygame.display.get_surface().get_size())

    def _handle(self, event: "Event") -> None:
        pygame, player = self._pygame, self._player
        if event.type == pygame.QUIT:
            self._close()
        elif event.type in (pygame.VIDEORESIZE, pygame.WINDOWEXPOSED):
            self._fit()
        elif event.type == pygame.KEYDOWN:
            actions = {
                pygame.K_ESCAPE: self._close,
                pygame.K_SPACE: player.toggle,
                pygame.K_r: player.restart,
                pygame.K_f: player.home,
            }
            actions.get(event.key, lambda: None)()
        elif event.type == pygame.MOUSEWHEEL:
            player.zoom(event.y)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button == 1:
            self._point(event.pos)
            player.press(event.type == pygame.MOUSEBUTTONDOWN)
        elif event.type == pygame.MOUSEMOTION:
            self._point(event.pos)
            if any(event.buttons):
                pans = pygame.key.get_mods() & pygame.KMOD_SHIFT or not event.buttons[0]
                (player.pan if pans else player.orbit)([n / self._picture.h for n in event.rel])

    def _point(self, pixel: tuple[int, int]) -> None:
        box = self._picture
        self._player.point([(pixel[0] - box.x) / box.w, (pixel[1] - box.y) / box.h])

    def _close(self) -> None:
        self._is_open = False

    def _paint(self, pixels: np.ndarray) -> None:
        pygame = self._pygame
        screen = pygame.display.get_surface()
        picture = pygame.image.frombuffer(pixels, pixels.shape[1::-1], "RGBX")
        if picture.get_size() != self._player.size:
            picture = pygame.transform.smoothscale(picture.convert(32), self._player.size)
        self._picture = picture.get_rect(center=screen.get_rect().center)
        if self._picture.size != screen.get_size():
            screen.fill("black")
        screen.blit(picture, self._picture)
        pygame.display.flip()

    def _follow_files(self) -> None:
        if not self._path or time.monotonic() - self._looked < _POLL_SECONDS:
            return
        self._looked = time.monotonic()
        if changed := self._files.changed():
            try:
                effect = load(self._path)
                self._player.show(effect, files_changed=changed != [self._path])
                self._files.watch([self._path, *assets_of(effect)])
                self._error = None
            except EffectError as error:
                self._error = error

    def _update_title(self) -> None:
        """Shows the name, or else the error, in the title. An error also goes to the terminal."""
        error = self._error or self._player.problem
        name = self._path.stem if self._path else "effect"
        state = "" if self._player.is_playing else " (paused)"
        title = f"{error or name + state} - motes"
        if title != self._title:
            self._title = title
            self._pygame.display.set_caption(title)
            if error:
                print(error, file=sys.stderr, flush=True)
