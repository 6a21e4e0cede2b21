"""The integrator: one interval of a particle's motion, as graph code.

Forces add up to `dv/dt = push - drag * v`, sampled in the middle of the interval. That is then
solved exactly, so drag is stable at any strength and a thrown particle's arc is the same at any
step rate.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from motes.formula.elementary import polynomial
from motes.formula.graph import Node, as_node, maximum, select
from motes.formula.library import dot, exp, length, log, sqrt, where
from motes.formula.program import inputs_of
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, column_vector, each, named_parts
from motes.model.forces import Force, Pull

_SERIES_BELOW = 0.5
"""Below this product of drag and time, the closed forms cancel to garbage in float32."""
_SLOWEST = 1e-15
"""Drag would take lower speeds on to denormal numbers, which stall some processors."""


class Trajectory(NamedTuple):
    """A particle's flight through an interval of `span` seconds, if nothing is in the way."""

    start: Vec
    start_velocity: Vec
    end: Vec
    end_velocity: Vec
    span: Node
    start_age: Node
    moving: Node
    push: Vec
    drag: Node
    is_newborn: Node

    def carried(self, carry: Vec) -> "Trajectory":
        """The flight as the world sees it, if its velocities are in a frame that moves so fast."""
        return self._replace(
            start_velocity=self.start_velocity + carry,
            end_velocity=self.end_velocity + carry,
            push=self.push + carry * self.drag,
        )


class Landing(NamedTuple):
    """How contacts end a flight, with the further parts of the motion graph's `Program`."""

    position: Vec
    velocity: Vec
    sparse: dict[str, Node]
    counted: Node | None
    append: Node | None = None


class Motion(NamedTuple):
    """Where forces alone take a particle, and the push and drag that they added up to."""

    position: Vec
    velocity: Vec
    push: Vec
    drag: Node


def arc_factors(drag: Node, seconds: Node) -> tuple[Node | float, Node, Node]:
    """The factors `kept`, `coasted` and `pushed` of the exact solution.

    With them, `v = v0 * kept + push * coasted` and `x = x0 + v0 * coasted + push * pushed`.
    """
    if drag.equals(0):
        return 1.0, seconds, 0.5 * seconds * seconds
    z = drag * seconds
    terms = 7 if z.varying else 14
    second = polynomial(z, [(-1) ** n / math.factorial(n + 2) for n in range(terms)])
    first = 1 - z * second
    is_small, kept = z < _SERIES_BELOW, exp(-z)
    inverse = 1 / maximum(z, _SERIES_BELOW)
    kept = select(is_small, 1 - z * first, kept)
    first = select(is_small, first, (1 - kept) * inverse)
    second = select(is_small, second, (1 - first) * inverse)
    return kept, first * seconds, second * seconds * seconds


def integrate(
    forces: Sequence[Force], scope_at: Callable[[Vec, Vec], Scope], x: Vec, v: Vec, span: Node
) -> Motion:
    """`scope_at` gives the middle of the interval for a position and a velocity."""
    # A term in the acceleration here would open closed orbits into spirals.
    middle = x + v * (span * 0.5)
    unknown = scope_at(middle, column_vector("unknown", len(x)))
    pulls = [force.act(unknown) for force in forces]
    steering = [n for n, pull in enumerate(pulls) if "unknown" in _columns_read(pull)]

    def pulls_at(velocity: Vec) -> list[Pull]:
        p = scope_at(middle, velocity)
        return [forces[n].act(p) if n in steering else pull for n, pull in enumerate(pulls)]

    if steering:
        pulls = pulls_at(_solve(pulls_at(v), x, v, span * 0.5).velocity)
    return _solve(pulls, x, v, span)


def _columns_read(pull: Pull) -> set[str]:
    parts = [named_parts("", value).values() for value in pull if value is not None]
    return {name.partition(".")[0] for name in inputs_of([n for nodes in parts for n in nodes])}


def _solve(pulls: Sequence[Pull], x: Vec, v: Vec, span: Node) -> Motion:
    push = sum((p.acceleration for p in pulls if p.acceleration is not None), x * 0.0)
    for top in (pull.top_acceleration for pull in pulls if pull.top_acceleration is not None):
        push = _capped(push, top)
    drag = as_node(0.0)
    for pull in pulls:
        rate = _drag_rate(pull, v, span)
        drag, push = drag + rate, push if pull.air is None else push + pull.air * rate
    kept, coasted, pushed = arc_factors(drag, span)
    velocity, travel = v * kept + push * coasted, v * coasted + push * pushed
    for top in (pull.top_speed for pull in pulls if pull.top_speed is not None):
        velocity, travel = _capped(velocity, top), _capped(travel, top * span)
    if not drag.equals(0):
        velocity = each(lambda part: select(abs(part) < _SLOWEST, 0.0, part), velocity)
    return Motion(x + travel, velocity, push, drag)


def _drag_rate(pull: Pull, v: Vec, span: Node) -> Node | float:
    rate = 0.0 if pull.drag is None else maximum(pull.drag, 0.0)
    if pull.quadratic is None:
        return rate
    # With this rate, drag alone leaves exactly the speed that the quadratic law would.
    initial = maximum(pull.quadratic, 0.0) * length(v if pull.air is None else v - pull.air)
    y = initial * span
    return rate + initial * select(
        y < 0.03, polynomial(y, (1, -1 / 2, 1 / 3, -1 / 4)), log(1 + y) / y
    )


def _capped(vector: Vec, top: Node | float) -> Vec:
    top, square = maximum(top, 0.0), dot(vector, vector)
    return vector * where(square > top * top, top / sqrt(square), 1.0)
