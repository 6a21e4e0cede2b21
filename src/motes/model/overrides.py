"""Changes to an effect by name, as `--set` gives them: `power=9`, `emitters.jet.rate=500`."""

import re
from collections.abc import Iterable, Mapping

from motes.base.errors import EffectError, suggest
from motes.model.containers import FrozenMapping
from motes.model.description import Description, fields_of, stated, type_name
from motes.model.effect import Effect, Param
from motes.model.field_types import is_numeral, refuse_decimal_comma
from motes.model.toml_reading import parse_toml
from motes.model.wording import shown, within

_STEP = re.compile(r'"([^"]*)"|([^.\[\]]+)')


def parse_setting(setting: str) -> tuple[str, object]:
    """Splits NAME=VALUE. The value is TOML, in which words and formulas need no quotes."""
    name, equals, text = (part.strip() for part in setting.partition("="))
    if not (name and equals and text):
        raise EffectError(f"{shown(setting)} must be NAME=VALUE, such as power=9.")
    with within(name):
        refuse_decimal_comma(text)
        try:
            return name, parse_toml(f"value = {text}")["value"]
        except EffectError as error:
            if text[0] in "[{":
                raise EffectError(error.message) from None
    if is_numeral(text):
        return name, float(text)
    return name, {"true": True, "false": False}.get(text.lower(), text)


def overridden(effect: Effect, settings: Mapping[str, object]) -> Effect:
    """A copy with these params and fields changed. A list's items go by number or by type."""
    fields = fields_of(Effect)
    for name, value in settings.items():
        steps = [quoted or bare for quoted, bare in _STEP.findall(name)]
        if steps and steps[0] in effect.params and (len(steps) == 1 or steps[0] not in fields):
            steps = ["params", *steps]
        field = steps[0].lower() if steps else ""
        is_new_param = field == "params" and len(steps) == 2 and steps[1] not in effect.params
        if field not in fields or is_new_param:
            advice = _advice(steps[1] if is_new_param else name, effect)
            raise EffectError(f"is not a param or a field's path.{advice}", name)
        changed = _changed(effect, steps, value)
        assert isinstance(changed, Effect)
        effect = changed
    return effect


def _advice(name: str, effect: Effect) -> str:
    for group in ("emitters", "objects"):
        if name.partition(".")[0] in getattr(effect, group):
            return f' Did you mean "{group}.{name}"?'
    params = f" Its params are {', '.join(effect.params)}." if effect.params else ""
    return suggest(name, [*effect.params, *fields_of(Effect)]) or params or " It has no params."


def _changed(holder: object, steps: list[str], value: object) -> object:
    if not steps:
        keeps_slider = isinstance(holder, Param) and not isinstance(value, Mapping | Param)
        return _changed(holder, ["value"], value) if keeps_slider else value
    if isinstance(holder, Description):
        return _changed_field(holder, steps, value)
    if isinstance(holder, FrozenMapping):
        name, *rest = steps
        if name not in holder and rest:
            raise EffectError(f"there is no such name.{_options(name, holder)}", name)
        with within(name):
            return {**holder, name: _changed(holder.get(name), rest, value)}
    if isinstance(holder, tuple):
        index, rest = _item_of(holder, steps)
        with within(f"[{index}]"):
            return (*holder[:index], _changed(holder[index], rest, value), *holder[index + 1 :])
    if holder is None:
        return {steps[0]: _changed(None, steps[1:], value)}
    raise EffectError(f"{shown(holder)} has no parts. Set it as a whole.", steps[0])


def _changed_field(holder: Description, steps: list[str], value: object) -> object:
    name, fields = steps[0].lower(), fields_of(type(holder))
    if name == "type" and len(steps) == 1 and name not in fields:
        return {**stated(holder), "type": value}
    if name not in fields:
        advice = _options(name, fields)
        raise EffectError(f"{type_name(type(holder))} has no such field.{advice}", name)
    with within(name):
        changed = _changed(getattr(holder, name), steps[1:], value)
    return holder.replace(**{name: changed})


def _item_of(items: tuple[object, ...], steps: list[str]) -> tuple[int, list[str]]:
    """Which item the first step means, and the steps that are left."""
    step, types = steps[0].lower(), [type_name(type(item)) for item in items]
    index = int(step) if re.fullmatch("[0-9]{1,9}", step) else {"x": 0, "y": 1, "z": 2}.get(step)
    if index is not None and index < len(items):
        return index, steps[1:]
    if step in types:
        return types.index(step), steps[1:]
    if index is None and len(items) == 1:
        return 0, steps
    advice = f"Count from [0] to [{len(items) - 1}]." if items else "The list is empty."
    raise EffectError(f"there is no such item. {advice}", step if index is None else f"[{index}]")


def _options(name: str, known: Iterable[str]) -> str:
    return suggest(name, known) or f" It has: {', '.join(list(known)[:40]) or 'none'}."
