"""Gravity and charge between all particles, by direct summation with Plummer softening."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

import numpy as np
from numpy import ndarray

from motes.backend.functions.simd import LANES, gather, lane_numbers, store_rows
from motes.formula.graph import Node
from motes.formula.scope import Scope
from motes.model.description import described
from motes.model.fields import Amount, Number
from motes.model.forces import Pull
from motes.model.interactions import PairForce

_COINCIDENT = 1e-12


@described
class Mutual(PairForce):
    """Makes all particles attract each other by their mass, or repel by like charges."""

    strength: Number = "meter ** 3"
    """The acceleration toward another is `strength * mass / r²`, with the other's mass."""
    softening: Amount = "0.1 * meter"
    """The force fades within about this distance, so that a near miss flings nothing away."""
    _: KW_ONLY
    charge: Number | None = None
    """If given, it acts in place of gravity: two repel with a force of `strength * q * q / r²`."""

    @property
    def channel(self) -> str:
        return "mutual.gravity" if self.charge is None else "mutual.charge"

    def traits(self, p: Scope) -> Sequence[Node]:
        source = p.mass if self.charge is None else p(self.charge)
        return source, p(self.softening) ** 2 / 2

    @staticmethod
    def loop(points: ndarray, traits: ndarray, sums: ndarray, start: int, stop: int) -> None:
        for first in range(start * LANES, stop * LANES, LANES):
            own = np.minimum(lane_numbers(LANES) + first, len(points) - 1)
            here, softness = gather(points, own, 3), gather(traits, own, 2)[1]
            total = here * 0
            for other in range(len(points)):
                offset = np.stack([points[other, axis] for axis in range(3)]) - here
                # Each gives half of the softening, so that the two forces are equal and opposite.
                squared = np.sum(offset * offset, axis=0) + (softness + traits[other, 1])
                weight = traits[other, 0] / (squared * np.sqrt(squared))
                total += offset * np.where(squared > _COINCIDENT, weight, 0)
            store_rows(sums, first, total)

    def act(self, p: Scope) -> Pull:
        response = 1.0 if self.charge is None else -p(self.charge) / p.mass
        return Pull(acceleration=self.summed(p) * (p(self.strength) * response))
