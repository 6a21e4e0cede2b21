"""Checks that the parts of an effect go together: names, references and dimensions."""

import keyword
import unicodedata
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from motes.base.errors import EffectError, blame, suggest
from motes.formula.colors import parse_color
from motes.formula.graph import constant
from motes.formula.parser import FUNCTIONS, names_in
from motes.formula.scope import (
    BUILT_INS,
    EVERYWHERE,
    INPUT,
    BoundField,
    Kind,
    Scope,
    constant_scope,
)
from motes.formula.vectors import Value
from motes.model.contacts import EDGES
from motes.model.description import Description, bind, fields_of, walk
from motes.model.emitter import Emitter
from motes.model.fields import Varying
from motes.model.interactions import Gas
from motes.model.looks import Model, Pyro, Sprite
from motes.model.rules import SETTABLE, Rule
from motes.model.shapes import Mesh, Plane
from motes.model.values import Curve
from motes.model.wording import listed, shown, within

if TYPE_CHECKING:
    from motes.model.effect import Effect

_MAX_LIGHTS = 32
_MAX_PLANES = 12
_VARIABLES = (*sorted(BUILT_INS), "along")
_NUMBERING = ("id", "index", "count", "parent")
"""What an emitter's pose can know of the particle that is about to be born."""


def check_effect(effect: "Effect") -> None:
    if effect.canvas is not None and effect.camera is not None:
        raise EffectError('an effect has a "camera" (3D) or a "canvas" (2D), not both.', "camera")
    for name in effect.params:
        check_variable_name(name, f"params.{name}")
    for name in effect.objects:
        if name in effect.emitters:
            raise EffectError("is also an emitter's name. Rename one of them.", f"objects.{name}")
        if name == EDGES and effect.canvas is not None:
            raise EffectError("already names the border of the canvas.", f"objects.{name}")
    for name, emitter in effect.emitters.items():
        with within(f"emitters.{name}"):
            _check_attributes(emitter, effect)
            _check_objects(emitter, effect)
            _check_rules(emitter, effect)
            _check_looks(emitter, effect)
    _check_lighting(effect)
    _check_animations(effect)
    _check_values(bind(effect))


def _check_lighting(effect: "Effect") -> None:
    """Limits the lights and visible planes, since each is evaluated at every pixel."""
    if len(effect.lights or ()) > _MAX_LIGHTS:
        raise EffectError(f"has more than the limit of {_MAX_LIGHTS} lights.", "lights")
    planes = [n for n, o in effect.objects.items() if o.visible and isinstance(o.shape, Plane)]
    if len(planes) > _MAX_PLANES:
        raise EffectError(
            f'is over the limit of {_MAX_PLANES} visible planes. Set "visible" to false.',
            f"objects.{planes[_MAX_PLANES]}",
        )


def _check_animations(effect: "Effect") -> None:
    for path, part in walk(effect):
        if isinstance(part, Mesh) and part.animation is not None and effect.canvas:
            raise EffectError("is for 3D. On a canvas, a mesh stands still.", f"{path}.animation")
        if isinstance(part, Model) and getattr(part.shape, "animation", None) is not None:
            message = "is for objects and emitters. As a particle, a mesh keeps one pose."
            raise EffectError(message, f"{path}.shape.animation")


def _check_values(effect: "Effect") -> None:
    """Finds misspelt names and vectors of the wrong size. Formulas' types show when compiled."""
    earlier = [*EVERYWHERE]
    for name, param in effect.params.items():
        _check_fields(param, _scope(effect, earlier, "to a param", params=()))
        earlier.append(name)
    _check_fields(
        (tuple(effect.objects.values()), effect.camera, effect.lights, effect.film),
        _scope(effect, _VARIABLES),
    )
    before_birth = _scope(effect, (*EVERYWHERE, *INPUT))
    for emitter in effect.emitters.values():
        _check_fields((emitter.rate, emitter.spacing), before_birth)
        posing = _scope(effect, (*EVERYWHERE, *INPUT, *_NUMBERING, *emitter.attributes))
        _check_fields((emitter.position, emitter.rotation, emitter.align, emitter.scale), posing)
        gas = ["gas"] * any(isinstance(force, Gas) for force in emitter.forces)
        for look in emitter.look:
            if isinstance(look, Pyro) and not gas:
                raise EffectError('draws gas, so its emitter needs a "gas" force.', look.path)
        _check_fields(emitter, _scope(effect, (*_VARIABLES, *emitter.attributes, *gas)))


def _scope(
    effect: "Effect",
    names: Collection[str],
    context: str = "before a particle is born",
    params: Collection[str] | None = None,
) -> Scope:
    sound = ["sound"] if effect.audio or effect.film.plate else []
    known = *names, *(effect.params if params is None else params), *sound
    variables = dict.fromkeys(known, constant(0))  # Only their names matter.
    return Scope(effect.dimensions, variables, context)


def _check_fields(part: object, p: Scope) -> None:
    for _, value in walk(part):
        if isinstance(value, BoundField):
            _check_field(value, p)
        elif isinstance(value, Description):
            _check_keywords(value, p)


def _check_keywords(description: Description, p: Scope) -> None:
    """Refuses a misspelt keyword, which has been read as a formula of one unknown name."""
    for name, info in fields_of(type(description)).items():
        field, keywords = getattr(description, name), info.type.words
        word = field.value if keywords and isinstance(field, BoundField) else None
        if isinstance(word, str) and word.isidentifier() and word not in p.variables:
            with blame(field.path):
                raise info.type.refusal(word, suggest(word, [*keywords, *p.variables]))


def _check_field(field: BoundField[Value], p: Scope) -> None:
    value, knows_colors = field.value, field.kind.knows_colors
    if isinstance(value, Varying):
        for step, outcome in value.outcomes().items():
            _check_field(field.part(outcome, step), p)
        if isinstance(value, Curve):
            _check_field(field.part(value.over, "over", Kind.NUMBER), p)
    elif isinstance(value, tuple):
        with blame(field.path):
            _check_length(len(value), field.kind, p.dimensions)
        for index, part in enumerate(value):
            _check_field(field.part(part, f"[{index}]", Kind.NUMBER), p)
    elif isinstance(value, str) and not value.startswith("#"):
        with blame(field.path):
            for name in sorted(names_in(value)):
                if not (knows_colors and parse_color(name)):
                    p.variable(name, knows_colors)


@cache
def _check_length(length: int, kind: Kind, dimensions: int) -> None:
    constant_scope(dimensions)(BoundField((0.0,) * length, kind=kind))


def check_variable_name(name: str, path: str) -> None:
    if name in _VARIABLES or name in FUNCTIONS:
        raise EffectError(f'"{name}" is built into formulas. Choose another name.', path)
    is_plain = name.isidentifier() and unicodedata.normalize("NFKC", name) == name
    if not is_plain or keyword.iskeyword(name) or name.startswith("_"):
        raise EffectError(
            f"{shown(name)} cannot be used in a formula. A name is a letter, then letters, digits "
            "or _, and is not one of Python's keywords.",
            path,
        )


def _check_attributes(emitter: Emitter, effect: "Effect") -> None:
    for name in emitter.attributes:
        check_variable_name(name, f"attributes.{name}")
        if name in effect.params:
            raise EffectError("is also a param's name. Rename one of them.", f"attributes.{name}")


def _check_objects(emitter: Emitter, effect: "Effect") -> None:
    if emitter.object in effect.emitters:
        raise EffectError(
            f"{shown(emitter.object)} is an emitter, and emitters ride only on objects. "
            'To give birth at its particles, give it a rule with "emit".',
            "object",
        )
    if emitter.object is not None:
        _check_known(emitter.object, effect.objects, "an object", "object")
    surfaces = [*effect.objects, *([EDGES] if effect.canvas else [])]
    for index, contact in enumerate(emitter.collide):
        path = f"collide[{index}].object"
        for name in contact.object or ():
            if name == EDGES and name not in surfaces:
                raise EffectError('only a canvas has "edges". In 3D, add a box object.', path)
            _check_known(name, surfaces, "an object", path)


def _check_looks(emitter: Emitter, effect: "Effect") -> None:
    for index, look in enumerate(emitter.look):
        if isinstance(look, Sprite) and look.normal is not None and effect.canvas:
            message = 'is for 3D. On a canvas, flatten it with "size = [width, height]".'
            raise EffectError(message, f"look[{index}].normal")


def _check_rules(emitter: Emitter, effect: "Effect") -> None:
    for index, rule in enumerate(emitter.rules):
        if not isinstance(rule, Rule):
            continue
        if rule.emit is not None:
            _check_known(rule.emit, effect.emitters, "an emitter", f"rules[{index}].emit")
        settable = [*SETTABLE, *emitter.attributes]
        for name in rule.set:
            what = "an attribute or a variable that a rule can set"
            _check_known(name, settable, what, f"rules[{index}].set.{name}")


def _check_known(name: str, known: Collection[str], what: str, path: str) -> None:
    if name not in known:
        options = listed([shown(option) for option in known][:12])
        advice = suggest(name, known) or (f" Use {options}." if known else " The effect has none.")
        raise EffectError(f"{shown(name)} is not {what}.{advice}", path)
