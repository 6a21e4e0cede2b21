"""Effects in an OpenGL game, as with arcade, pyglet or moderngl: `motes.gl.draw(sim)`."""

from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike

from motes.base.errors import EffectError
from motes.engine.simulation import Simulation
from motes.engine.view import View, view_of
from motes.model.effect import Effect
from motes.raster.games import FRAME_TIME, checked_offset, checked_zoom, emitter_names, rehearse
from motes.raster.gpu.contexts import context_of_thread
from motes.raster.gpu.game_camera import game_camera
from motes.raster.gpu.pipeline import gpu_pipeline_of
from motes.raster.projection import game_projection, projection_of

__all__ = ["draw", "prepare"]


def __dir__() -> list[str]:
    return __all__


def draw(
    sim: Simulation,
    *,
    offset: Sequence[float] = (0, 0),
    zoom: float = 1,
    only: Iterable[str] | str | None = None,
    view: ArrayLike | None = None,
    projection: ArrayLike | None = None,
) -> None:
    """Draws over what is in the current context's framebuffer, within its viewport.

    A point of a canvas lands at `point * zoom + offset`, in pixels from the viewport's top left.
    A 3D effect is seen through its own camera, or through the game's 4 x 4 matrices `view` and
    `projection`. With those, the game's depth buffer hides particles. `only` lists the emitters to
    draw, and leaves out the objects. The film's background and bloom are not drawn.
    """
    seen = view_of(sim)
    names = None if only is None else emitter_names(seen, only)
    x, y = checked_offset(offset)
    zoom = checked_zoom(zoom)
    _check_matrices(seen, view, projection)
    context = context_of_thread()
    _, _, width, height = context.device.begin().viewport
    try:
        if not (width and height):
            return
        depth_terms = None
        if view is not None and projection is not None:
            camera, depth_terms = game_camera(view, projection, (width, height))
            proj = camera.zoomed(zoom, x, y)
        elif seen.effect.canvas:
            proj = game_projection(width, height, zoom, x, y)
        else:
            with seen.effect.locating():
                proj = projection_of(seen, (width, height)).zoomed(zoom, x, y)
        pipeline = gpu_pipeline_of(sim, seen, context, "screen", False)
        pipeline.draw(proj, FRAME_TIME, names, depth_terms)
    finally:
        context.device.end()


def prepare(effect: Effect) -> None:
    """Compiles now all that stepping and drawing the effect need, so that no frame waits for it.

    The game's context must be current. Nothing is drawn, and the effect's Scripts are not called.
    """
    context = context_of_thread()

    def draw_unseen(sim: Simulation, size: tuple[int, int]) -> None:
        seen = view_of(sim)
        proj, pipeline = (
            projection_of(seen, size),
            gpu_pipeline_of(sim, seen, context, "screen", False),
        )
        context.device.begin().hide()
        try:
            for depth_terms in (None,) if proj.is_canvas else (None, (1.0, -1.0, 1.0)):
                pipeline.draw(proj, FRAME_TIME, None, depth_terms)
        finally:
            context.device.end()

    rehearse(effect, draw_unseen)


def _check_matrices(seen: View, view: object, projection: object) -> None:
    if (view is None) != (projection is None):
        missing, given = ("view", "projection") if view is None else ("projection", "view")
        raise EffectError(f"must be given too, with {given}.", missing)
    if view is not None and seen.effect.canvas:
        raise EffectError("is for 3D effects. Place a canvas with offset and zoom.", "view")
