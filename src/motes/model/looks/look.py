"""What every look has."""

from dataclasses import KW_ONLY

from motes.formula.scope import Scope
from motes.model.description import Description, described
from motes.model.fields import Amount, Color, Share


@described
class Look(Description, abstract=True):
    """How an emitter's particles are drawn."""

    _: KW_ONLY
    size: Amount = "0.1 * meter"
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
        """Adds the variables that only this look knows, so that one value stands for it all."""
        return p
