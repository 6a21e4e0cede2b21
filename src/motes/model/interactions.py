"""Forces between particles. Solvers in the runtime do the work that involves neighbours."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import ClassVar

from numpy import ndarray

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, column_vector
from motes.model.description import described, type_name
from motes.model.field_types import default
from motes.model.fields import Amount, Number, OptionalBounds, Positive, Share, Vector
from motes.model.forces import Force, Pull

FLOCK_SENSES = ("away", "heading", "middle")

_DROP_METERS = 0.05
_WINGSPAN_METERS = 0.25
_SIGHT_SPACINGS = 3.0
_MAX_SIGHT_SPACINGS = 100.0
_CRUISE_RATE = 2.0
"""How quickly, per second, a member of a flock gets back to its cruising speed."""


@described
class Interaction(Force, abstract=True):
    """A force that particles exert on each other."""

    _: KW_ONLY
    group: str = ""
    """Emitters whose forces have the same type and group feel each other."""

    def act(self, p: Scope) -> Pull:
        return Pull()

    def rest_spacing(self, meter: float) -> float | None:
        """How far apart `region = "fill"` sets particles, if this force has a say."""
        return None


@described
class Liquid(Interaction):
    """Makes particles an incompressible liquid, which pours, splashes and pools."""

    spacing: Positive | None = None
    """The distance between particles at rest, 0.05 meters by default. They keep half from walls."""
    viscosity: Share = 0.02
    """From 0, which splashes for longest, to 1, which creeps like honey."""
    cohesion: Share = 0.1
    """How strongly it holds together in drops and strands."""

    def rest_spacing(self, meter: float) -> float:
        return self.spacing or _DROP_METERS * meter


@described
class Repel(Interaction):
    """Makes particles solid grains, which do not overlap and pile up."""

    spacing: Positive | None = None
    """The diameter of a grain: 0.05 meters unless given."""
    friction: Amount = 0.6
    """About the slope at which a heap stands, and Coulomb's coefficient on walls."""

    def rest_spacing(self, meter: float) -> float:
        return self.spacing or _DROP_METERS * meter


@described
class Flock(Interaction):
    """Makes particles fly together, as birds and fish do."""

    spacing: Positive | None = None
    """The distance that they try to keep: 0.25 meters unless given."""
    separation: Amount = "40 * meter"
    """The acceleration away from a neighbour that is about to touch."""
    alignment: Amount = 4.0
    """How quickly they turn to their neighbours' heading, per second."""
    cohesion: Amount = "3 * meter"
    """The acceleration toward their neighbours, and for strays, toward the flock."""
    speed: Amount = "2 * meter"
    """The speed at which they cruise."""
    sight: Positive | None = None
    """How far they see each other: three spacings unless given."""

    def rest_spacing(self, meter: float) -> float:
        return self.spacing or _WINGSPAN_METERS * meter

    def reach(self, meter: float) -> float:
        """The distance within which others are neighbours."""
        spacing = self.rest_spacing(meter)
        sight = self.sight or _SIGHT_SPACINGS * spacing
        if not spacing <= sight <= _MAX_SIGHT_SPACINGS * spacing:
            maximum = _MAX_SIGHT_SPACINGS * spacing
            message = f"must be from the spacing, {spacing:g}, to {maximum:g}."
            raise EffectError(message, f"{self.path}.sight")
        return sight

    def act(self, p: Scope) -> Pull:
        away, heading, middle = (_solver_output(p, f"flock.{name}") for name in FLOCK_SENSES)
        alignment = p(self.alignment)
        course = f.normalize(heading * alignment + f.normalize(p.velocity) * _CRUISE_RATE)
        return Pull(
            acceleration=away * p(self.separation) + middle * p(self.cohesion),
            drag=alignment + _CRUISE_RATE,
            air=course * p(self.speed),
        )


@described
class Gas(Interaction):
    """Particles heat, feed and ride a grid of incompressible air, which flows round objects.

    `heat`, `fuel`, `smoke`, `radius`, `stir` and `drag` are each particle's own. Emitters that
    share the air take the other fields from the first of them.
    """

    _: KW_ONLY
    heat: Amount = "exp(-age)"
    """How hot a particle makes the air round it. A flame's heat is about 1."""
    fuel: Amount = 0.0
    """The fuel that it gives the air, which burns. More than 1 burns for longer."""
    smoke: Amount = 0.0
    """The smoke that it gives the air."""
    radius: Amount | None = None
    """How far round itself a particle heats and feeds the air. By default 0.15 meters with fuel or
    smoke, and otherwise as far as the next cells."""
    buoyancy: Number = "5 * meter"
    """The upward acceleration of air whose heat is 1. Negative sinks, as cold fog does."""
    cooling: Amount = 0.5
    """How quickly the air loses its heat, per second."""
    vorticity: Amount = 1.0
    """How strongly swirls are kept spinning, which makes smoke billow. 0 is a smooth flow."""
    burn: Amount = 4.0
    """How quickly fuel burns, per second."""
    soot: Amount = 1.0
    """The smoke that a unit of fuel leaves."""
    expansion: Amount = 1.5
    """How much burning swells the air: a unit of fuel makes it exp(expansion) times as large."""
    dissipation: Amount = 0.4
    """How quickly smoke thins, per second."""
    disturbance: Amount = 0.6
    """How strongly the edge of moving smoke or fuel is broken into small billows."""
    wind: Vector = 0.0
    """The velocity of the air outside the bounds, which blows through them."""
    stir: Share = "exp(-20 * age)"
    """How much of its own velocity a particle gives to the air."""
    drag: Amount = 30.0
    """How quickly particles take on the air's velocity, per second. Embers need less."""
    bounds: OptionalBounds = default(None)
    """The lowest and highest corner of the grid. Without them it follows fuel and smoke; other air
    covers the canvas, or 6 meters above the emitters."""
    spacing: Positive | None = None
    """The side of a cell: 0.05 meters for fuel and smoke, or 0.025 on a canvas. Other air has about
    64,000 cells, or 16,000 on a canvas."""

    @property
    def gives_gas(self) -> bool:
        """Whether it may give fuel or smoke."""
        return bound(self.fuel).value != 0 or bound(self.smoke).value != 0

    def act(self, p: Scope) -> Pull:
        return Pull(drag=p(self.drag), air=_solver_output(p, "gas.air"))


@described
class PairForce(Interaction, abstract=True):
    """A force that every particle exerts on every other, summed by a loop of its own."""

    max_particles: ClassVar[int] = 30_000
    """The work grows with the square of their number, so more are refused."""

    @property
    def channel(self) -> str:
        """Names the sum. Particles feel each other if their channel and group are the same."""
        return type_name(type(self))

    def traits(self, p: Scope) -> Sequence[Node | float]:
        """One to three numbers that the loop needs to know of each particle."""
        raise NotImplementedError

    @staticmethod
    def loop(points: ndarray, traits: ndarray, sums: ndarray, start: int, stop: int) -> None:
        """A kernel function that writes `sums` for these blocks of `LANES` particles.

        Each array has a row of four float32 for each particle, and `sums` has whole blocks.
        """
        raise NotImplementedError

    def summed(self, p: Scope) -> Vec:
        """What the loop found for this particle, for `act` to use."""
        return _solver_output(p, f"{self.channel}.sum")


def _solver_output(p: Scope, name: str) -> Vec:
    """A vector that a solver works out for each particle before it moves."""
    return column_vector(name, p.dimensions)
