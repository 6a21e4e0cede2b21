"""Turns the fields that `Simulation.emit` is given into a birth graph's variant and tables."""

from collections.abc import Mapping

import numpy as np

from motes.base.errors import EffectError, blame, suggest
from motes.compiler.births import Variant
from motes.compiler.layout import Layout
from motes.engine.inputs import table
from motes.formula.vectors import Color, Value, Vec, named_parts, size_of, wording
from motes.model.description import unbound
from motes.model.emitter import GROUPS

_BIRTH_FIELDS = [
    name for group in ("where", "how", "what") for name in GROUPS[group] if name != "object"
]
_FIRST_FIELDS = [name for name in _BIRTH_FIELDS if name != "scale"]
"""The first release's birth fields, which hide an attribute of the same name. An attribute hides
a later field."""
_NOT_NUMBERS = ("shape", "region", "align", "attributes")
_NOT_NEGATIVE = ("spread", "lifetime")


def emission(
    layout: Layout, count: int, fields: dict[str, object]
) -> tuple[Variant, dict[str, np.ndarray]]:
    """Sorts the fields given to `emit` into tables of numbers, and the rest."""
    given: list[str] = []
    changes: dict[str, object] = {}
    attributes: dict[str, object] = {}
    tables: dict[str, np.ndarray] = {}
    for name, value in _spelled_out(layout, fields).items():
        rows = None if name in _NOT_NUMBERS else _numbers(value)
        if rows is not None:
            given.append(name)
            with blame(name.removeprefix("attribute.")):
                tables |= _tables(name, rows, layout.sample_of(name), count)
        elif name.startswith("attribute."):
            attributes[name.removeprefix("attribute.")] = value
            changes["attributes"] = {**unbound(layout.emitter).attributes, **attributes}
        else:
            changes[name] = value
    checked = unbound(layout.emitter).replace(**changes) if changes else None
    kept = tuple((name, _hashable(getattr(checked, name))) for name in sorted(changes))
    return Variant(given=tuple(sorted(given)), changes=kept), tables


class _Frozen(dict[str, object]):
    """A table of attributes that can be part of a key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def _hashable(value: object) -> object:
    return _Frozen(value) if isinstance(value, Mapping) else value


def _spelled_out(layout: Layout, fields: dict[str, object]) -> dict[str, object]:
    """Attributes may be given in `attributes`, or by their own names."""
    attributes, spelled = table(fields.pop("attributes", {}), "attributes"), {}
    for name, value in {**attributes, **fields}.items():
        if name in layout.attributes and (name in attributes or name not in _FIRST_FIELDS):
            spelled[f"attribute.{name}"] = value
        elif name in _BIRTH_FIELDS and name in fields:
            spelled[name] = value
        else:
            advice = suggest(name, [*_BIRTH_FIELDS, *layout.attributes])
            raise EffectError(
                f'is not a birth field or attribute of "{layout.name}".{advice}', str(name)
            )
    return spelled


def _numbers(value: object) -> np.ndarray | None:
    """The value as an array, if it is made of plain numbers."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _tables(name: str, rows: np.ndarray, like: Value, count: int) -> dict[str, np.ndarray]:
    one = (len(like),) if isinstance(like, Vec) else ()
    if rows.shape == () and rows == 0 and not isinstance(like, Color):
        rows = np.zeros(one)  # As in an emitter, a lone 0 is the zero vector.
    if name == "scale" and (rows.shape == () or (rows.shape == (count,) != one)):
        rows = np.repeat(rows[..., None], size_of(like), axis=-1)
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
    if name == "mass" and (parts <= 0).any():
        raise EffectError("must be more than 0.")
    if isinstance(like, Color) and ((parts < 0) | (parts > 1)).any():
        raise EffectError("is a colour, whose numbers run from 0 to 1. Divide 0 to 255 by 255.")
    opaque = [np.ones(1, np.float32)] * isinstance(like, Color)
    return dict(zip(named_parts(f"given.{name}", like), [*parts, *opaque], strict=True))
