"""Refuses at once a birth rate that the engine would refuse only after seconds, and gigabytes."""

from motes.base.errors import EffectError
from motes.base.limits import PARTICLES
from motes.model.effect import Effect
from motes.model.emitter import Emitter


def check_birth_rate(effect: Effect) -> None:
    for name, emitter in effect.emitters.items():
        if not emitter.capacity and _births_in_a_second(emitter, effect) > PARTICLES:
            raise EffectError(
                f"is past the limit for playing live, of {PARTICLES:,} births a second. "
                'Emit fewer, or set a "capacity".',
                f"emitters.{name}.rate",
            )


def _births_in_a_second(emitter: Emitter, effect: Effect) -> float:
    """The births in one second, if numbers and params alone decide them, and otherwise 0."""

    def known(value: object) -> object:
        is_param = isinstance(value, str) and value in effect.params
        return effect.params[str(value)].value if is_param else value

    match known(emitter.rate), known(emitter.start), known(emitter.stop):
        case float(rate), _, None:
            return rate
        case float(rate), float(start), float(stop):
            return rate * min(stop - start, 1)
    return 0
