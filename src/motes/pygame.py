"""Effects in a pygame game: `motes.pygame.draw(sim, screen)`. Works with pygame-ce and pygame."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from motes.base.errors import EffectError, suggest
from motes.base.limits import FRAME_SIDE
from motes.engine.simulation import Simulation, playhead_of
from motes.engine.view import View, view_of
from motes.raster.compositor import Target
from motes.raster.lens import Lens, lens_of
from motes.raster.pipeline import pipeline_of

if TYPE_CHECKING:
    from pygame import Rect, Surface

    from motes.model.effect import Effect

__all__ = ["draw", "prepare"]


def __dir__() -> list[str]:
    return __all__


_FRAME_TIME = 1 / 60
"""What the film's `shutter` is a share of."""
_LARGEST_REHEARSAL = 320


def draw(
    sim: Simulation,
    screen: "Surface",
    offset: Sequence[float] = (0, 0),
    only: Iterable[str] | str | None = None,
) -> None:
    """Draws over what is on the screen, within its clip rect, one canvas pixel to one pixel.

    `offset` is added to every position. `only` lists the emitters to draw, and leaves out the
    objects. The film's background and bloom are not drawn: they would touch every pixel.
    """
    view = view_of(sim)
    names = None if only is None else _emitters(view, only)
    if not hasattr(screen, "get_clip"):
        raise EffectError(f"must be a pygame Surface, not {type(screen).__name__}.", "screen")
    clip = screen.get_clip()
    if not (clip.width and clip.height):
        return
    lens = _lens(view, screen, clip, offset)
    if screen.get_bytesize() == 4:
        return _draw(view, lens, screen, clip.topleft, names)
    import pygame

    # Through bytes, since a blit would leave out what its colour key or alpha hides.
    pixels = bytearray(pygame.image.tobytes(screen.subsurface(clip), "RGBX"))
    copy = pygame.image.frombuffer(pixels, clip.size, "RGBX")
    _draw(view, lens, copy, (0, 0), names)
    screen.blit(copy, clip)


def prepare(effect: "Effect") -> None:
    """Compiles now all that stepping and drawing the effect need, so that no frame waits for it."""
    import pygame

    sim = Simulation(effect)
    effect = sim.effect
    playhead_of(sim).world.prepare()
    size = [min(math.ceil(side), _LARGEST_REHEARSAL) for side in effect.canvas or (320, 180)]
    surfaces = [pygame.Surface(size, flags, 32) for flags in (0, pygame.SRCALPHA)]
    for surface in surfaces:
        draw(sim, surface)
    # Solids and lights compile only once there is something to draw.
    camera = view_of(sim).camera()
    middle = camera.look_at if camera else (size[0] / 2, size[1] / 2)
    for name in effect.emitters:
        sim.emit(name, 1, position=middle)
    sim.advance(1.5 / effect.steps_per_second)
    for surface in surfaces:
        draw(sim, surface)


def _emitters(view: View, only: Iterable[str] | str) -> list[str]:
    names: list[Any] = (
        list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    )
    for name in names:
        if not isinstance(name, str) or name not in view.effect.emitters:
            advice = suggest(str(name), view.effect.emitters)
            raise EffectError(f'there is no emitter named "{name}".{advice}', "only")
    return names


def _lens(view: View, screen: "Surface", clip: "Rect", offset: Any) -> Lens:
    """Its frame is the clip rect."""
    try:
        x, y = offset
        x, y = float(x) - clip.x, float(y) - clip.y
    except (TypeError, ValueError, OverflowError):
        x = y = math.nan
    if not math.isfinite(x + y):
        raise EffectError(f"must be two finite numbers, not {offset!r}.", "offset")
    width, height = clip.size
    if max(width, height) > FRAME_SIDE:
        raise EffectError(
            f"is above the limit of {FRAME_SIDE} pixels a side. Draw within a clip rect.", "screen"
        )
    if view.effect.canvas:
        return Lens(width, height, 1.0, (x, y))
    with view.effect.locating():
        lens = lens_of(view, screen.get_size())
    return lens.cropped(width, height, (lens.center[0] + x, lens.center[1] + y))


def _draw(
    view: View, lens: Lens, screen: "Surface", corner: tuple[int, int], only: list[str] | None
) -> None:
    (red, green, blue, _), pitch = screen.get_shifts(), screen.get_pitch() // 4
    shifts = red, green, blue, 48 - red - green - blue
    screen.lock()
    try:
        pixels = screen._pixels_address + 4 * (corner[1] * pitch + corner[0])
        pipeline = pipeline_of(view, "screen", screen.get_masks()[3] != 0)
        pipeline.draw(lens, Target(pixels, pitch, shifts), _FRAME_TIME, only)
    finally:
        screen.unlock()
