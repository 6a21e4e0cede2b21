"""Turns the numbers and colours that are being edited into params.

A new effect must be traced all over again, which takes many frames. A param takes no time to set.
So the first step of a drag pays for tracing, and the rest are as quick as any slider.
"""

import math
import re
from typing import Any

from motes.base.errors import EffectError
from motes.formula.scope import Slot
from motes.model.description import placed, walk
from motes.model.effect import Effect
from motes.model.overrides import overridden

_MOST_KNOBS = 8
_NOT_A_VALUE = re.compile(r"\.(at|weights)\[\d+\]$")


class Knobs:
    def __init__(self, effect: Effect) -> None:
        self._constants = _constants_of(effect)
        self._paths: list[str] = []

    def fitted(self, effect: Effect) -> Effect:
        """An effect that does the same, with a param for each value that has lately changed."""
        before, now = self._constants, _constants_of(effect)
        changed = [path for path in now if before.get(path, now[path]) != now[path]]
        if now.keys() != before.keys() or len(changed) > _MOST_KNOBS:
            changed = []  # This is no drag.
        kept = [path for path in self._paths if path in now]
        added = [path for path in changed if path not in kept]
        self._constants, self._paths = now, (kept + added)[-_MOST_KNOBS:]
        if not self._paths:
            return effect
        names = {path: f"edited_value_{n}" for n, path in enumerate(self._paths)}
        params = {name: now[path] for path, name in names.items()}
        try:
            return overridden(effect.replace(params={**effect.params, **params}), names)
        except EffectError:  # A name has a dot in it, or a field takes no param.
            self._paths = []
            return effect


def _constants_of(effect: Effect) -> dict[str, Any]:
    """By path, the numbers and hex colours that stand where a formula could."""
    slots = (slot for _, slot in walk(placed(effect)) if isinstance(slot, Slot))
    return {
        path: value
        for slot in slots
        for path, value in walk(slot.value, slot.path)
        if _is_constant(value) and not _NOT_A_VALUE.search(path)
    }


def _is_constant(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith("#")
    return isinstance(value, float) and math.isfinite(value)
