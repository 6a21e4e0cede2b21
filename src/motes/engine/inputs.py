"""Checks what a program hands to a running simulation."""

import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sized
from numbers import Real
from typing import Any, TypeVar

from motes.base import limits
from motes.base.errors import EffectError, suggest
from motes.compiler.variables import param_value
from motes.formula.scope import Kind
from motes.formula.vectors import Color, size_of, wording
from motes.model.effect import CONSTANT_PARAM, Effect, ParamValue, constant_params
from motes.model.field_types import LARGEST
from motes.model.fields import ValueType

T = TypeVar("T")

_COLOR = ValueType(Kind.COLOR)


def number(value: Any, path: str) -> float:
    """A finite number that is not negative."""
    is_real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (is_real and 0 <= value <= sys.float_info.max):
        raise EffectError(f"must be a number from 0 up, not {value!r:.40}.", path)
    return float(value)


def time(value: Any) -> float:
    seconds = number(value, "time")
    if seconds > limits.LATEST_TIME:
        raise EffectError(f"{seconds:g} s is beyond the limit of {limits.LATEST_TIME:g} s.", "time")
    return seconds


def truth(value: Any, path: str) -> bool:
    """A tuple, such as that of pygame's mouse buttons, would always be true."""
    if isinstance(value, Sized):
        raise EffectError(f"must be True or False, not {value!r:.40}.", path)
    return bool(value)


def count(value: Any) -> int:
    births = round(number(value, "count"))
    if births > limits.PARTICLES:
        raise EffectError(f"is above the limit of {limits.PARTICLES:,} live particles.", "count")
    return births


def vector(value: Any, size: int, path: str) -> list[float]:
    try:
        parts = [float(part) for part in ([value] if isinstance(value, Real) else value)]
    except (TypeError, ValueError, OverflowError):
        parts = []
    if len(parts) != size or isinstance(value, str) or not all(abs(x) <= LARGEST for x in parts):
        wanted = "a finite number" if size == 1 else f"{size} finite numbers"
        raise EffectError(f"must be {wanted}, not {value!r:.60}.", path)
    return parts


def scale(value: Any, size: int) -> list[float]:
    """One number stands for every axis."""
    return (
        vector(value, 1, "scale") * size
        if isinstance(value, Real)
        else vector(value, size, "scale")
    )


def table(value: Any, path: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise EffectError(f"must be a dict of names and values, not {value!r:.40}.", path)
    return value


def named(options: Mapping[str, T], name: object, what: str) -> T:
    if not isinstance(name, str) or name not in options:
        advice = suggest(name, options) or f" It has: {', '.join(options) or 'none'}."
        raise _Unknown(f'the effect has no {what} "{name!s:.60}".{advice}')
    return options[name]


class _Unknown(EffectError, KeyError):
    """An unknown name. One that was looked up with brackets is expected to fail as a key too."""


class Params(MutableMapping[str, Any]):
    """A simulation's params by name. A new value holds from the next moment on."""

    def __init__(
        self,
        effect: Effect,
        on_change: Callable[[str, Any], None],
        changing_value: Callable[[str], ParamValue],
    ) -> None:
        """`changing_value` gives the present value of one that changes by itself."""
        self._names, self._values = dict.fromkeys(effect.params), constant_params(effect)
        self._on_change, self._changing_value = on_change, changing_value
        self._colors = {x for x in self._names if isinstance(param_value(self[x]), Color)}

    def __getitem__(self, name: str) -> Any:
        named(self._names, name, "param")
        return self._values[name] if name in self._values else self._changing_value(name)

    def __setitem__(self, name: str, value: Any) -> None:
        old = self[name]
        if not (type(value) is float is type(old) and abs(value) <= LARGEST):
            try:
                value = _like(CONSTANT_PARAM.read(value), old)
                if name in self._colors:
                    _COLOR.read(value)
            except EffectError as error:
                raise EffectError(error.message, f"params.{name}") from None
        if value != self._values.get(name):
            self._values[name] = value
            self._on_change(name, value)

    def __delitem__(self, name: str) -> None:
        raise EffectError("a param cannot be removed.", f"params.{name}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))


def fixed_values(params: Params) -> dict[str, ParamValue]:
    """The params' values, without the params that still change by themselves."""
    return dict(params._values)


def _like(value: Any, old: Any) -> Any:
    """A colour may be given as three numbers, and three numbers as a colour."""
    new, was = param_value(value), param_value(old)
    if size_of(new) != size_of(was):
        raise EffectError(f"must be {wording(was)}, not {wording(new)}.")
    return value
