"""What every look has."""

from dataclasses import KW_ONLY
from typing import Annotated

from motes.formula.scope import FieldValue, Kind, Scope
from motes.formula.vectors import Value
from motes.model.description import Description, described
from motes.model.fields import Amount, Color, Share, ValueType


@described
class Look(Description, abstract=True):
    """How an emitter's particles are drawn."""

    _: KW_ONLY
    # A number here, but a sprite's may be a vector.
    size: Annotated[FieldValue[Value], ValueType(Kind.NUMBER, minimum=0)] = "0.1 * meter"
    """The diameter."""
    color: Color = "white"
    """Its colour."""
    opacity: Share = 1.0
    """From invisible at 0 to whole at 1."""
    intensity: Amount = 1.0
    """Multiplies its light. Above 1 it is brighter than white, and blooms."""
    light: Amount = 1.0
    """How strongly its glow lights objects and smoke; 0 for not at all."""
    shadow: Share = 1.0
    """How much of the sun it blocks; 0 for none."""

    def at_middle(self, p: Scope) -> Scope:
        """The scope with this look's own variables, such as `uv`, set to the look's centre."""
        return p
