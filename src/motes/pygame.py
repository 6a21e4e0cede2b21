"""Effects in a pygame game: `motes.pygame.draw(sim, screen)`. Works with pygame-ce and pygame."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from motes.base.errors import EffectError
from motes.base.limits import FRAME_SIDE
from motes.engine.simulation import Simulation
from motes.engine.view import View, view_of
from motes.model.effect import Effect
from motes.raster.compositor import RenderTarget
from motes.raster.film.pixel_formats import RGBA_SHIFTS, packed_pixels, rgba_table
from motes.raster.games import FRAME_TIME, checked_offset, checked_zoom, emitter_names, rehearse
from motes.raster.pipeline import pipeline_of
from motes.raster.projection import Projection, game_projection, projection_of

if TYPE_CHECKING:
    from pygame import Rect, Surface

__all__ = ["draw", "prepare"]


def __dir__() -> list[str]:
    return __all__


def draw(
    sim: Simulation,
    screen: "Surface",
    offset: Sequence[float] = (0, 0),
    only: Iterable[str] | str | None = None,
    *,
    zoom: float = 1,
) -> None:
    """Draws over what is on the screen, within its clip rect.

    A point of a canvas lands at `point * zoom + offset`. `only` lists the emitters to draw, and
    leaves out the objects. The film's background and bloom are not drawn: they would touch every
    pixel.
    """
    view = view_of(sim)
    names = None if only is None else emitter_names(view, only)
    try:
        clip = screen.get_clip()
    except AttributeError:
        message = f"must be a pygame Surface, not {type(screen).__name__}."
        raise EffectError(message, "screen") from None
    if not clip:
        return
    projection = _projection(view, screen, clip, offset, checked_zoom(zoom))
    pipeline = pipeline_of(view, "screen", _is_layer(screen))
    if screen.get_bytesize() == 4:
        screen.lock()
        try:
            pixels, pitch, shifts = screen._pixels_address, screen.get_pitch(), screen.get_shifts()
            target = _target(pixels + clip.y * pitch + clip.x * 4, pitch, shifts)
            return pipeline.draw(projection, target, FRAME_TIME, names)
        finally:
            screen.unlock()
    copy = _copy_of_24_bits if screen.get_bytesize() == 3 else _copy_by_table
    with copy(screen, clip) as words:
        pipeline.draw(
            projection, RenderTarget(words.ctypes.data, clip.width, RGBA_SHIFTS), FRAME_TIME, names
        )


def prepare(effect: Effect) -> None:
    """Compiles now all that stepping and drawing the effect need, so that no frame waits for it.

    The effect's Scripts are not called.
    """
    import pygame

    def draw_on_both_kinds(sim: Simulation, size: tuple[int, int]) -> None:
        for flags in (0, pygame.SRCALPHA):
            draw(sim, pygame.Surface(size, flags, 32))

    rehearse(effect, draw_on_both_kinds)


def _projection(
    view: View, screen: "Surface", clip: "Rect", offset: Sequence[float], zoom: float
) -> Projection:
    """The projection whose frame is the clip rect."""
    x, y = checked_offset(offset)
    x, y = x - clip.x, y - clip.y
    width, height = clip.size
    if width > FRAME_SIDE or height > FRAME_SIDE:
        raise EffectError(
            f"is above the limit of {FRAME_SIDE} pixels a side. Draw within a clip rect.", "screen"
        )
    if view.effect.canvas:
        return game_projection(width, height, zoom, x, y)
    with view.effect.locating():
        projection = projection_of(view, screen.get_size())
    return projection.cropped(width, height, projection.center).zoomed(zoom, x, y)


def _is_layer(screen: "Surface") -> bool:
    """Whether a surface's alpha bits mean transparency.

    On macOS opaque surfaces have such bits too. There the display reports SRCALPHA, and so does
    every subsurface.
    """
    if not screen.get_masks()[3]:
        return False
    import pygame

    whole = screen.get_abs_parent()
    return bool(whole.get_flags() & pygame.SRCALPHA) and whole is not pygame.display.get_surface()


@lru_cache
def _target(pixels: int, pitch_in_bytes: int, shifts: tuple[int, ...]) -> RenderTarget:
    """Part of a 32-bit surface, to be drawn on in place."""
    red, green, blue, _ = shifts
    return RenderTarget(pixels, pitch_in_bytes // 4, (red, green, blue, 48 - red - green - blue))


@contextmanager
def _copy_of_24_bits(screen: "Surface", clip: "Rect") -> Iterator[np.ndarray]:
    import pygame

    # Through bytes, since a blit would leave out what its colour key or alpha hides.
    pixels = bytearray(pygame.image.tobytes(screen.subsurface(clip), "RGBX"))
    yield np.frombuffer(pixels, np.uint32)
    screen.blit(pygame.image.frombuffer(pixels, clip.size, "RGBX"), clip)


@contextmanager
def _copy_by_table(screen: "Surface", clip: "Rect") -> Iterator[np.ndarray]:
    """An RGBA copy of 8 or 16 bits. Only changed pixels go back, as that loses precision."""
    masks = tuple(screen.get_masks())
    if any(masks):
        table = rgba_table(masks)
    else:
        palette = [(color.r, color.g, color.b, 255) for color in screen.get_palette()]
        table = np.array(palette, np.uint8).view(np.uint32)
    stored = np.asarray(screen.get_view("2")).T[clip.top : clip.bottom, clip.left : clip.right]
    before = table.take(stored, mode="clip")
    after = before.copy()
    yield after
    changed = np.nonzero(after != before)
    if any(masks):
        stored[changed] = packed_pixels(after[changed], masks)
        return
    colors, which = np.unique(after[changed], return_inverse=True)
    nearest = [screen.map_rgb(color) for color in colors[:, None].view(np.uint8)[:, :3].tolist()]
    indices = np.array(nearest, np.uint8)[which]
    # A palette may hold one colour twice, and a game may tell the two apart.
    stored[changed] = np.where(table.take(indices) == before[changed], stored[changed], indices)
