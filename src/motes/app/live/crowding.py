"""Refuses at once a rate that the engine would refuse only after seconds, and gigabytes."""

from motes.base.errors import EffectError
from motes.base.limits import PARTICLES
from motes.model.contacts import Kill
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.values import Range


def check_crowding(effect: Effect) -> None:
    for name, emitter in effect.emitters.items():
        if (crowd := _sure_crowd(emitter, effect)) > PARTICLES:
            raise EffectError(
                f"would keep {crowd:,.0f} particles alive, past the limit of {PARTICLES:,}. "
                'Emit fewer, shorten their lifetime, or set a "capacity".',
                f"emitters.{name}.rate",
            )


def _sure_crowd(emitter: Emitter, effect: Effect) -> float:
    """How many are certain to be alive at once. What is not a plain number counts as 0."""
    if emitter.capacity or emitter.rules or any(isinstance(c, Kill) for c in emitter.collide):
        return 0
    if not isinstance(emitter.start, float):
        return 0
    stop = effect.duration if emitter.stop is None else _least(emitter.stop, effect)
    seconds = min(_least(emitter.lifetime, effect), min(stop, effect.duration) - emitter.start)
    return _least(emitter.rate, effect) * seconds


def _least(value: object, effect: Effect) -> float:
    if isinstance(value, Range):
        return min(_least(value.min, effect), _least(value.max, effect))
    if isinstance(value, str) and value in effect.params:
        value = effect.params[value].value
    return max(value, 0) if isinstance(value, float) else 0
