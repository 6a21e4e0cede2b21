"""Which parts of an effect an edit has touched, and so how much must be done again."""

from typing import Any, NamedTuple

from motes.compiler.variables import names_read
from motes.model.description import bind, values_of
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.interactions import Interaction
from motes.model.looks import Trail

_INPUTS = {"pointer", "pressed", "clicked"}
_AFTER_BIRTH = {"forces", "collide", "rules", "look"}
_SURFACE = {"color", "gloss", "glow", "visible"}


class Traits(NamedTuple):
    """To be compared with those of the effect before."""

    motion: Any
    """What decides where particles are, as opposed to how they look."""
    bursts: Any
    """What decides the births that may not come again, and so would never show an edit."""
    takes_input: bool


def traits_of(effect: Effect) -> Traits:
    whole = bind(effect)
    emitters, objects = list(whole.emitters.values()), list(whole.objects.values())

    def with_params(*parts: Any) -> Any:
        names = names_read(parts) & set(effect.params)
        return parts, {name: effect.params[name].value for name in names}

    return Traits(
        motion=with_params(
            *(_fields(emitter, {"look"}) for emitter in emitters),
            *(_fields(thing, _SURFACE) for thing in objects),
            [look.seconds for each in emitters for look in each.look if isinstance(look, Trail)],
            (effect.duration, effect.canvas, effect.loop, effect.seed),
            (effect.prewarm, effect.steps_per_second, [*effect.emitters, *effect.objects]),
        ),
        bursts=with_params(*(_fields(each, _AFTER_BIRTH) for each in emitters if each.burst)),
        takes_input=bool(_INPUTS & names_read(whole)),
    )


def structure_of(effect: Effect) -> Any:
    """All that a running simulation cannot change: not params' values, nor most forces."""
    return (
        _fields(effect, {"params", "emitters"}),
        [_without_own_forces(emitter) for emitter in effect.emitters.values()],
        [*effect.emitters, *effect.objects],
        {name: _kind(param.value) for name, param in effect.params.items()},
    )


def has_automatic_camera(effect: Effect) -> bool:
    return effect.camera is None and effect.canvas is None


def _without_own_forces(emitter: Emitter) -> Any:
    """Forces between particles may depend on the others, so with one of those, all are kept."""
    interacts = any(isinstance(force, Interaction) for force in emitter.forces)
    return _fields(emitter, set() if interacts else {"forces"})


def _kind(value: Any) -> Any:
    return len(value) if isinstance(value, tuple) else type(value)


def _fields(description: Any, without: set[str]) -> dict[str, Any]:
    return {name: value for name, value in values_of(description).items() if name not in without}
