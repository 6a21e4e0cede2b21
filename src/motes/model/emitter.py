"""Emitters: when, where and how particles are born, and what acts on them afterwards."""

import builtins
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, Self

from motes.base import limits
from motes.base.errors import EffectError
from motes.formula.graph import Node
from motes.formula.scope import FieldValue, Kind
from motes.formula.vectors import Vec
from motes.model import interactions, mutual  # noqa: F401  (Their forces join the family.)
from motes.model.contacts import Contact
from motes.model.containers import EMPTY, FrozenMapping
from motes.model.description import (
    Description,
    Nested,
    described,
    fields_of,
    members,
    stated,
    values_of,
)
from motes.model.field_types import Integer
from motes.model.fields import (
    Amount,
    Angles,
    Anything,
    Count,
    Length,
    Number,
    NumberOrVector,
    ObjectName,
    Rate,
    ValueType,
    Vector,
)
from motes.model.forces import Force
from motes.model.looks import Look, Sprite
from motes.model.presets import PRESET, Preset
from motes.model.rules import Rule, RuleOrScript, Script
from motes.model.shapes import Region, Shape

GROUPS = {
    "start from": ("preset",),
    "when": ("rate", "burst", "spacing", "start", "stop"),
    "where": ("shape", "region", "position", "rotation", "align", "scale", "object", "offset"),
    "how": ("direction", "spread", "speed", "velocity", "inherit"),
    "what": ("lifetime", "mass", "attributes"),
    "life": ("forces", "collide", "rules", "look", "space"),
    "limits": ("capacity", "when_full"),
}
"""An emitter's fields under the headings that editors show."""

_TIMINGS = ("rate", "burst", "spacing")
_Seconds = Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0, allow_inf=True)]


@described
class Burst(Description):
    """Many particles born at one moment."""

    count: Count
    """How many."""
    at: Sequence[Amount] = (0.0,)
    """The times at which it fires."""
    every: (
        Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=limits.SHORTEST_REPEAT)] | None
    ) = None
    """Repeats it, this many seconds apart."""


@described
class Emitter(Description):
    """Gives birth to particles, and says how they live and look.

    With no `rate`, `burst` or `spacing`, it waits for a rule or for `Simulation.emit`.
    """

    _: KW_ONLY
    preset: Annotated[Preset, PRESET] | None = None
    """A ready-made emitter, whose fields the others override. Any of `rate`, `burst` and
    `spacing` replaces all three of its own, and `attributes` are added to its own. To take away a
    field that may be empty, such as its shape or its forces, give `false`."""

    rate: Rate | None = None
    """Births a second. The first is at `start`."""
    burst: Annotated[Burst, Nested(Burst, short="count")] | None = None
    """How many are born at time 0, or a burst with times of its own."""
    spacing: Length | None = None
    """One birth each time that the emitter has moved this far."""
    start: Amount = 0.0
    """When births begin. It and `stop` are worked out once, as a run or a loop starts."""
    stop: _Seconds | None = None
    """When births end."""

    shape: Shape | None = None
    """Where particles are born. By default the shape of `object`, or else a point."""
    region: Region = "surface"
    """A solid's skin or a flat shape's face, a solid's inside, a flat shape's outline, or an
    even lattice inside, for liquids and grains."""
    position: Vector = 0.0
    """Where its origin is."""
    rotation: Angles = 0.0
    """In degrees: about x, then y, then z; on a canvas, one angle, clockwise."""
    align: Annotated[FieldValue[Vec], ValueType(Kind.VECTOR, words=("velocity",))] | None = None
    """Turns its own up along its motion, or along a vector."""
    scale: NumberOrVector = 1.0
    """Multiplies its shape, offset, speeds and sizes, evenly or along each of its own axes. A
    negative part mirrors them, and its sprites."""
    object: ObjectName | None = None
    """An object that it rides on. Its pose is then relative to that object."""
    offset: Vector = 0.0
    """Added to each particle's place of birth, last of all."""

    direction: Annotated[FieldValue[Vec], ValueType(Kind.VECTOR, words=("up", "normal"))] = "up"
    """Which way particles set off, in the emitter's frame. "normal" leaves the shape."""
    spread: Annotated[FieldValue[Node], ValueType(Kind.NUMBER, minimum=0, maximum=180)] = 0.0
    """The half-angle, in degrees, of the cone round `direction`. 180 is all round."""
    speed: Number = 0.0
    """How fast particles set off."""
    velocity: Vector = 0.0
    """Added to the velocity at birth, in the emitter's frame."""
    inherit: Number = 0.0
    """The share that particles take of the velocity of their birthplace, or of their parent."""

    lifetime: _Seconds = 1.0
    """Seconds from birth to death. It may be `inf`."""
    mass: Length = 1.0
    """What the force of a push is divided by."""
    attributes: Mapping[str, Anything] = EMPTY
    """Your own variables for each particle, with their values at birth."""

    forces: Sequence[Force] = ()
    """What accelerates the particles."""
    collide: Sequence[Contact] = ()
    """What they do when they meet objects."""
    rules: Sequence[Annotated[Rule | Script, RuleOrScript()]] = ()
    """What else happens to them, in order, at the end of each step."""
    look: Sequence[Look] = (Sprite(),)
    """How they are drawn: one look, several, or none."""
    space: Literal["world", "local"] = "world"
    """With "local", live particles are carried along with the emitter."""

    capacity: Annotated[int, Integer(minimum=1, maximum=limits.PARTICLES)] | None = None
    """The most that may be alive at once. By default it grows as needed."""
    when_full: Literal["skip", "recycle"] = "skip"
    """At its capacity, whether births are skipped or take the place of the oldest particles."""

    def __init__(self, /, *args: builtins.object, **named: builtins.object) -> None:
        for name, nothing in removable_fields().items():
            if name in named and (named[name] is None or named[name] is False):
                named[name] = nothing
        super().__init__(*args, **named)
        if self.preset is not None:
            own = {name: value for name, value in values_of(self).items() if name in named}
            vars(self)["_own"] = FrozenMapping(own)
            self._set_key()
            self._take_preset(self.preset, 3)

    def _check(self) -> None:
        start, stop = self.start, self.stop
        if isinstance(start, float) and isinstance(stop, float) and stop < start:
            raise EffectError(f"{stop:g} is before the start, {start:g}.", "stop")

    @property
    def own_shape(self) -> bool:
        """False if it has no shape, or only its preset's."""
        return stated(self).get("shape") is not None

    def fitted(self, dimensions: int) -> Self:
        """An equal emitter in which the fields from a preset suit this many dimensions."""
        if self.preset is None:
            return self
        fitted = copy(self)
        fitted._take_preset(self.preset, dimensions)
        return fitted

    def _take_preset(self, preset: Preset, dimensions: int) -> None:
        own, ready = vars(self)["_own"], _fields_of_preset(preset, dimensions)
        replaced = {*own, *(_TIMINGS if any(name in own for name in _TIMINGS) else ())}
        vars(self).update((name, ready[name]) for name in ready if name not in replaced)
        vars(self)["attributes"] = FrozenMapping(
            {**ready["attributes"], **own.get("attributes", {})}
        )

    @classmethod
    def _home_of(cls, name: str) -> str:
        if name in members(Force):
            return f' It is a force: forces = [{{ type = "{name}" }}].'
        if name in fields_of(Sprite):
            return f' It belongs to a look: look = {{ type = "sprite", {name} = ... }}.'
        if name in ("duration", "loop", "prewarm", "seed", "canvas"):
            return " It belongs to the effect. In a file, put it above the first [table]."
        return ""

    def _stated(self) -> dict[str, builtins.object]:
        # A field that equals its default still overrides a preset.
        return super()._stated() if self.preset is None else dict(vars(self)["_own"])

    def _identity(self) -> Iterable[builtins.object]:
        return [vars(self)["_own"]] if "_own" in vars(self) else super()._identity()


@cache
def removable_fields() -> dict[str, tuple[()] | None]:
    """The fields that may be empty, and what each then holds. TOML says `false` for None."""
    return {
        name: None if field.default is None else ()
        for name, field in fields_of(Emitter).items()
        if isinstance(field.default, tuple | None)
    }


@lru_cache(maxsize=256)
def _fields_of_preset(preset: Preset, dimensions: int) -> dict[str, Any]:
    return values_of(Emitter(**preset.table(dimensions)))


def preset(name: str, scale: float = 1.0, **fields: object) -> Emitter:
    """A ready-made emitter, such as "fire", at any scale. Other fields override its own."""
    return Emitter(preset={"type": name, "scale": scale}, **fields)
