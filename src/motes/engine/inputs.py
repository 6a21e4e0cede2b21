"""Checks what a program hands to a running simulation."""

import math
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from motes.base.errors import EffectError, blame, suggest
from motes.engine.births import Variant
from motes.engine.variables import param_value
from motes.formula.scope import Kind
from motes.formula.vectors import Color, Vec, named_parts, wording
from motes.model.description import unplaced
from motes.model.effect import Param
from motes.model.emitter import GROUPS
from motes.model.fields import Value

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_BIRTH_FIELDS = [
    name for group in ("where", "how", "what") for name in GROUPS[group] if name != "object"
]
_COLOR = Value(Kind.COLOR)
_NOT_NUMBERS = ("shape", "region", "align", "attributes")
_NOT_NEGATIVE = ("spread", "lifetime", "mass")


def number(value: Any, path: str) -> float:
    """A finite number that is not negative."""
    is_real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (is_real and 0 <= value < math.inf):
        raise EffectError(f"must be a number from 0 up, not {value!r:.40}.", path)
    return float(value)


def vector(value: Any, size: int, path: str) -> list[float]:
    try:
        parts = [float(part) for part in ([value] if isinstance(value, Real) else value)]
    except (TypeError, ValueError):
        parts = []
    if len(parts) != size or isinstance(value, str) or not all(map(math.isfinite, parts)):
        wanted = "a finite number" if size == 1 else f"{size} finite numbers"
        raise EffectError(f"must be {wanted}, not {value!r:.60}.", path)
    return parts


def table(value: Any, path: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise EffectError(f"must be a dict of names and values, not {value!r:.40}.", path)
    return value


def named(options: Mapping[str, Any], name: Any, what: str) -> Any:
    if not isinstance(name, str) or name not in options:
        advice = suggest(name, options) or f" It has: {', '.join(options) or 'none'}."
        raise _Unknown(f'the effect has no {what} "{name!s:.60}".{advice}')
    return options[name]


class _Unknown(EffectError, KeyError):
    """A name that was looked up with brackets is expected to fail as a key too."""


class Params(MutableMapping[str, Any]):
    """A simulation's params by name. A new value holds from the next moment on."""

    def __init__(self, params: Mapping[str, Param], on_change: Callable[[str, Any], None]) -> None:
        self._values = {name: param.value for name, param in params.items()}
        self._colors = {
            name for name, value in self._values.items() if isinstance(param_value(value), Color)
        }
        self._on_change = on_change

    def __getitem__(self, name: str) -> Any:
        return named(self._values, name, "param")

    def __setitem__(self, name: str, value: Any) -> None:
        old = self[name]
        if not (type(value) is float is type(old) and math.isfinite(value)):
            try:
                value = _like(Param(value).value, old)
                if name in self._colors:
                    _COLOR.read(value)
            except EffectError as error:
                raise EffectError(error.message, f"params.{name}") from None
        if value != old:
            self._values[name] = value
            self._on_change(name, value)

    def __delitem__(self, name: str) -> None:
        raise EffectError("a param cannot be removed.", f"params.{name}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


def _like(value: Any, old: Any) -> Any:
    """A colour may be given as three numbers, and three numbers as a colour."""
    new, was = param_value(value), param_value(old)
    if isinstance(new, Vec) != isinstance(was, Vec) or (
        isinstance(new, Vec) and len(new) != len(was)
    ):
        raise EffectError(f"must be {wording(was)}, not {wording(new)}.")
    return value


def emission(
    pool: "Pool", count: int, fields: dict[str, Any]
) -> tuple[Variant, dict[str, np.ndarray]]:
    """Sorts the fields given to `emit` into tables of numbers, and the rest."""
    given: list[str] = []
    changes: dict[str, Any] = {}
    tables: dict[str, np.ndarray] = {}
    for name, value in _spelled_out(pool, fields).items():
        rows = None if name in _NOT_NUMBERS else _numbers(value)
        if rows is not None:
            given.append(name)
            with blame(name.removeprefix("attribute.")):
                tables |= _tables(name, rows, pool.shape_of_field(name), count)
        elif name.startswith("attribute."):
            attributes = changes.setdefault("attributes", dict(unplaced(pool.emitter).attributes))
            attributes[name.removeprefix("attribute.")] = value
        else:
            changes[name] = value
    checked = unplaced(pool.emitter).replace(**changes) if changes else None
    kept = tuple((name, _hashable(getattr(checked, name))) for name in sorted(changes))
    return Variant(pool.body.is_steered, None, tuple(sorted(given)), kept), tables


class _Frozen(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def _hashable(value: Any) -> Any:
    return _Frozen(value) if isinstance(value, Mapping) else value


def _spelled_out(pool: "Pool", fields: dict[str, Any]) -> dict[str, Any]:
    """Attributes may be given in `attributes`, or by their own names."""
    attributes, spelled = table(fields.pop("attributes", {}), "attributes"), {}
    for name, value in {**attributes, **fields}.items():
        if name in pool.attributes and (name in attributes or name not in _BIRTH_FIELDS):
            spelled[f"attribute.{name}"] = value
        elif name in _BIRTH_FIELDS and name in fields:
            spelled[name] = value
        else:
            advice = suggest(name, [*_BIRTH_FIELDS, *pool.attributes])
            raise EffectError(
                f'is not a birth field or attribute of "{pool.name}".{advice}', str(name)
            )
    return spelled


def _numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is made of plain numbers."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _tables(name: str, rows: np.ndarray, like: Any, count: int) -> dict[str, np.ndarray]:
    one = (len(like),) if isinstance(like, Vec) else ()
    if rows.shape == () and rows == 0 and not isinstance(like, Color):
        rows = np.zeros(one)  # As in an emitter, a lone 0 is the zero vector.
    if rows.shape not in (one, (count, *one)):
        raise EffectError(
            f"must be {wording(like)}, or an array of shape {(count, *one)}, "
            f"not of shape {rows.shape}."
        )
    with np.errstate(over="ignore"):
        parts = np.ascontiguousarray(rows.reshape(-1, one[0] if one else 1).T, np.float32)
    if not (np.isfinite(parts) | ((parts > 0) & (name == "lifetime"))).all():
        raise EffectError("must hold only finite numbers.")
    if name in _NOT_NEGATIVE and (parts < 0).any():
        raise EffectError("must not be negative.")
    opaque = [np.ones(1, np.float32)] * isinstance(like, Color)
    return dict(zip(named_parts(f"given.{name}", like), [*parts, *opaque], strict=True))
