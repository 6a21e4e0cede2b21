"""Rules: what particles do at the end of each step, beyond moving."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Any, NoReturn

from motes.base.errors import EffectError
from motes.model.containers import EMPTY
from motes.model.description import Description, Nested, described
from motes.model.field_types import FieldType
from motes.model.fields import Anything, Condition, Count, EmitterName, Rate

SETTABLE = ("position", "velocity", "mass", "lifetime")
"""What a rule may set, besides attributes."""


@described
class Rule(Description):
    """Changes, kills, emits from or reports particles. Rules run in order as each step ends."""

    when: Condition = True
    """Which particles it applies to. It may also use `born`, `dying` and `hit`."""
    set: Mapping[str, Anything] = EMPTY
    """New values for `position`, `velocity`, `mass`, `lifetime` or attributes."""
    kill: Condition = False
    """Whether they die."""
    emit: EmitterName | None = None
    """An emitter that gives birth with its origin at the particle."""
    count: Count = 1.0
    """How many it emits each time."""
    rate: Rate | None = None
    """How many it emits a second, for as long as `when` holds, instead of `count`."""
    _: KW_ONLY
    event: str | None = None
    """The name of an event, which `Simulation.events` gives for each time that `when` holds."""

    def _check(self) -> None:
        if self.emit is None and (self.count != 1 or self.rate is not None):
            field = "count" if self.rate is None else "rate"
            raise EffectError('needs "emit", the name of the emitter that gives birth.', field)
        if self.count != 1 and self.rate is not None:
            raise EffectError('a rule takes "count" or "rate", not both.', "rate")
        if self.event is not None and not self.event.strip():
            raise EffectError('must be a name, such as "landed".', "event")


class _Function(FieldType[Callable[..., object]]):
    """A Python function, which cannot be saved."""

    wording = "a function of (particles, dt)"

    def read(self, raw: object) -> Callable[..., object]:
        if not callable(raw):
            raise self.refusal(raw)
        return raw

    def write(self, value: object) -> NoReturn:
        raise EffectError("a Script is Python code, and cannot be saved. Say it with a Rule.")


@described
class Script(Description):
    """A rule written in Python, for what formulas cannot say. It cannot be saved as TOML."""

    function: Annotated[Callable[[Any, float], object], _Function()]
    """Called as `function(particles, dt)` once a step, with writable NumPy arrays."""


class RuleOrScript(Nested[Rule | Script]):
    """An item of an emitter's `rules`. A table is always a `Rule`."""

    def __init__(self) -> None:
        super().__init__(Rule)

    def read(self, raw: object) -> Rule | Script:
        if callable(raw) and not isinstance(raw, type):
            raise self.refusal(raw, " Wrap a function: Script(function).")
        return raw if isinstance(raw, Script) else super().read(raw)
