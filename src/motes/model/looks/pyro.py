"""The look that draws gas itself, and not the particles that feed it."""

from dataclasses import KW_ONLY

from motes.formula.graph import Node, as_node
from motes.formula.scope import GAS_VARIABLES, Scope
from motes.formula.vectors import Vec
from motes.model.description import described
from motes.model.fields import Amount, Color, Share
from motes.model.looks.look import Look


@described
class Pyro(Look):
    """The fire and smoke in its emitter's `Gas`, drawn as a volume. It has no use for `size`.

    Its fields are formulas in `gas.heat`, `gas.smoke`, `gas.fuel` and `position`, not of a
    particle. `detail`, `light` and `shadow` are the same for all the gas.
    """

    _: KW_ONLY
    density: Amount = "80 * gas.smoke * sqrt(gas.smoke) / meter"
    """How strongly it absorbs: a layer d thick lets exp(-density * d) of the light through."""
    color: Color = "#484543"
    """The colour of the smoke, where white light falls on it."""
    glow: Amount = "120 * gas.heat ** 5 * min(gas.smoke + gas.fuel, 1) / meter"
    """The light that it emits for each unit of thickness. White is 1."""
    glow_color: Color = "blackbody(750 + 950 * gas.heat)"
    """The colour of that light."""
    detail: Share = 0.7
    """How strongly it is broken into billows and wisps that are finer than the cells."""

    def at_point(self, everywhere: Scope, position: Vec, gas: Vec | list[Node]) -> Scope:
        """The scope of its fields. `gas` is the heat, the smoke and the fuel."""
        known = everywhere.given(position=position, **dict(zip(GAS_VARIABLES, gas, strict=True)))
        known.context = "to a Pyro, which draws the gas and not a particle"
        return known

    def at_any_point(self, everywhere: Scope) -> Scope:
        """The scope of its fields at an arbitrary point, for finding errors."""
        return self.at_point(everywhere, everywhere.up, [as_node(1.0)] * len(GAS_VARIABLES))
