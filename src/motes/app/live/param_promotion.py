"""Promotes the numbers and colours that are being edited to params.

A new effect must be traced all over again, which takes many frames. A param takes no time to set.
So the first step of a drag pays for tracing, and the rest are as quick as any slider.
"""

import math
import re
from collections.abc import Mapping

import numpy as np

from motes.base.errors import EffectError
from motes.formula.scope import BoundField
from motes.model.description import Description, bind, walk
from motes.model.effect import Effect
from motes.model.overrides import overridden

_MAX_PROMOTED = 8
_CONTAINERS = (Description, Mapping, tuple)
_NOT_A_VALUE = re.compile(r"\.(at|weights|ease)(\[\d+\])+$")


class ParamPromoter:
    """A record of the constants edited lately, which it replaces by params in each new effect."""

    def __init__(self, effect: Effect) -> None:
        self._constants = _constants_of(effect)
        self._names: dict[str, str] = {}
        """The params' names, by the paths of the values that they stand for."""
        self._promoted = effect
        self._structure: list[object] = []

    def promoted(self, effect: Effect) -> Effect:
        """An effect that does the same, with a param for each value that has lately changed."""
        parts = dict(walk(effect))
        if self._structure_of(parts) == self._structure:
            return self._with_new_values(effect, parts)
        self._choose(_constants_of(effect))
        try:
            with_params = effect.replace(params=self._params(effect)) if self._names else effect
            self._promoted = overridden(with_params, self._names)
        except EffectError:  # A name has a dot in it, or a field takes no param.
            self._names, self._promoted = {}, effect
        self._structure = self._structure_of(parts)
        return self._promoted

    def _with_new_values(self, effect: Effect, parts: dict[str, object]) -> Effect:
        """The effect when only promoted values changed. Overriding anew would recheck it all."""
        if not self._names:
            return effect
        self._constants |= {path: parts[path] for path in self._names}
        sections = {re.split(r"[.\[]", path)[0] for path in self._names}
        kept = {section: getattr(self._promoted, section) for section in sections}
        return effect.replace(params=self._params(effect), **kept)

    def _choose(self, now: dict[str, object]) -> None:
        before, self._constants = self._constants, now
        changed = [path for path in now if before.get(path, now[path]) != now[path]]
        if now.keys() != before.keys() or len(changed) > _MAX_PROMOTED:
            changed = []  # More than a drag would change.
        paths = [path for path in dict.fromkeys([*self._names, *changed]) if path in now]
        self._names = {path: f"edited_value_{n}" for n, path in enumerate(paths[-_MAX_PROMOTED:])}

    def _params(self, effect: Effect) -> dict[str, object]:
        return {**effect.params, **{n: self._constants[path] for path, n in self._names.items()}}

    def _structure_of(self, parts: dict[str, object]) -> list[object]:
        """What must stay equal for a promotion to be reused: all but params and their values."""

        def comparable(path: str, value: object) -> object:
            if isinstance(value, np.ndarray):
                return value.shape, value.tobytes()
            is_promoted = path in self._names and _is_constant(value)
            return type(value) if is_promoted or isinstance(value, _CONTAINERS) else value

        own = (part for part in parts.items() if not part[0].startswith("params."))
        return [(path, comparable(path, value)) for path, value in own]


def _constants_of(effect: Effect) -> dict[str, object]:
    """By path, the numbers and hex colours that stand where a formula could."""
    parts = (part for path, part in walk(bind(effect)) if not path.startswith("params."))
    fields = (part for part in parts if isinstance(part, BoundField))
    return {
        path: value
        for field in fields
        for path, value in walk(field.value, field.path)
        if _is_constant(value) and not _NOT_A_VALUE.search(path)
    }


def _is_constant(value: object) -> bool:
    if isinstance(value, str):
        return value.startswith("#")
    return isinstance(value, float) and math.isfinite(value)
