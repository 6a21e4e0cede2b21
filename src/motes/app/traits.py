"""Which parts of an effect an edit has touched, and so how much must be done again."""

from typing import Any, NamedTuple

from motes.engine.variables import names_read
from motes.model.description import placed, values_of
from motes.model.effect import Effect
from motes.model.looks import Trail

_INPUTS = {"pointer", "pressed", "clicked"}
_AFTER_BIRTH = {"forces", "collide", "rules", "look"}
_SURFACE = {"color", "gloss", "glow", "visible"}


class Traits(NamedTuple):
    """To be compared with those of the effect before."""

    structure: Any
    """All of it, but of each param only its name and its kind of value."""
    motion: Any
    """What decides where particles are, as opposed to how they look."""
    bursts: Any
    """What decides the births that may not come again, and so would never show an edit."""
    takes_input: bool


def traits_of(effect: Effect) -> Traits:
    whole = placed(effect)
    emitters, objects = list(whole.emitters.values()), list(whole.objects.values())

    def with_params(*parts: Any) -> Any:
        names = names_read(parts) & set(effect.params)
        return parts, {name: effect.params[name].value for name in names}

    kinds = {name: _kind(param.value) for name, param in effect.params.items()}
    return Traits(
        structure=(_fields(effect, {"params"}), kinds, [*effect.emitters, *effect.objects]),
        motion=with_params(
            *(_fields(emitter, {"look"}) for emitter in emitters),
            *(_fields(thing, _SURFACE) for thing in objects),
            [look.seconds for each in emitters for look in each.look if isinstance(look, Trail)],
            (effect.duration, effect.canvas),
        ),
        bursts=with_params(*(_fields(each, _AFTER_BIRTH) for each in emitters if each.burst)),
        takes_input=bool(_INPUTS & names_read(whole)),
    )


def _kind(value: Any) -> Any:
    return len(value) if isinstance(value, tuple) else type(value)


def _fields(description: Any, without: set[str]) -> dict[str, Any]:
    return {name: value for name, value in values_of(description).items() if name not in without}
