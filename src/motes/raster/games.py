"""What the ways to draw in a game share: the checks of their arguments, and a rehearsal."""

import math
from collections.abc import Callable, Iterable, Sequence

from motes.base.errors import EffectError, suggest
from motes.engine.simulation import Simulation, playhead_of
from motes.engine.view import View, view_of
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.field_types import is_number
from motes.model.rules import Script

FRAME_TIME = 1 / 60
"""What the film's `shutter` is a share of."""
_LARGEST_REHEARSAL = 320
_MAX_ZOOM = 1e6


def emitter_names(view: View, only: Iterable[str] | str) -> list[str]:
    names = list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    for name in names:
        if not isinstance(name, str) or name not in view.effect.emitters:
            advice = suggest(str(name), view.effect.emitters)
            raise EffectError(f'there is no emitter named "{name}".{advice}', "only")
    return names


def checked_offset(offset: Sequence[float]) -> tuple[float, float]:
    try:
        x, y = offset
        x, y = float(x), float(y)
    except (TypeError, ValueError, OverflowError):
        x = y = math.nan
    if not math.isfinite(x + y):
        raise EffectError(f"must be two finite numbers, not {offset!r}.", "offset")
    return x, y


def checked_zoom(zoom: float) -> float:
    if not ((type(zoom) is int or is_number(zoom)) and 1 / _MAX_ZOOM <= zoom <= _MAX_ZOOM):
        raise EffectError(
            f"must be a number above 0, from a millionth to a million, not {zoom!r:.40}.", "zoom"
        )
    return float(zoom)


def rehearse(effect: Effect, draw: Callable[[Simulation, tuple[int, int]], None]) -> None:
    """Compiles all that stepping an effect needs, and has it drawn at a small size.

    Its Scripts are not called.
    """
    sim = Simulation(_without_scripts(effect))
    effect = sim.effect
    playhead_of(sim).instance.prepare()
    width, height = (min(math.ceil(x), _LARGEST_REHEARSAL) for x in effect.canvas or (320, 180))
    draw(sim, (width, height))
    # Solids and lights compile only once there is something to draw.
    camera = view_of(sim).camera()
    for name in effect.emitters:
        sim.emit(name, 1, position=camera.look_at if camera else (width / 2, height / 2))
    sim.advance(1.5 / effect.steps_per_second)
    draw(sim, (width, height))


def _without_scripts(effect: Effect) -> Effect:
    """Idle scripts take their places, so that the rules around them compile to the same code."""
    effect = Effect(effect) if isinstance(effect, Emitter) else effect
    if not isinstance(effect, Effect):
        return effect  # Simulation says what is wrong with it.
    idle = Script(lambda particles, dt: None)
    changed = {
        name: emitter.replace(rules=[idle if isinstance(r, Script) else r for r in emitter.rules])
        for name, emitter in effect.emitters.items()
        if any(isinstance(rule, Script) for rule in emitter.rules)
    }
    return effect.replace(emitters={**effect.emitters, **changed}) if changed else effect
