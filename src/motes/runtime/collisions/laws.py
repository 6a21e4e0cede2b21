"""The laws of contact response, for the resolver and for the graph of a lone plane alike.

Each function is both graph code and a kernel function. In a graph, numbers are `Node`s and vectors
are `Vec`s. In a kernel function they are floats and `Parts`. Velocities are as the wall sees them,
and a normal points to the particle's side.
"""

from typing import Any

from motes.formula.graph import Node, maximum, minimum
from motes.formula.library import dot, length, normalize, sqrt, where

TINY = 1e-30
"""Keeps a divisor from being 0."""


def share_flown(first: Any, last: Any, slope: Any) -> Any:
    """Where the parabola from height `first` to `last` that sets out at `slope` reaches zero."""
    curve = last - first - slope
    root = sqrt(maximum(slope * slope - 4 * curve * first, 0.0))
    rises = slope > 0
    share = where(rises, slope + root, 2 * first) / (where(rises, -2 * curve, root - slope) + TINY)
    return minimum(maximum(share, 0.0), 1.0)


def is_impact(closing: Any, pressure: Any, dt: Any) -> Any:
    """Whether it comes in faster than two steps of the `pressure` that holds it to the wall give.

    A gentler touch is part of resting or sliding: it does not rebound, and rules see no hit.
    """
    return closing > 2 * dt * maximum(pressure, 0.0)


def rebound(velocity: Any, normal: Any, closing: Any, restitution: Any, friction: Any) -> Any:
    """The change of velocity at an impact: Newton's restitution, with Coulomb's friction."""
    impulse = (1 + restitution) * closing
    return normal * impulse + braking(velocity, normal, friction, impulse)


def braking(velocity: Any, normal: Any, friction: Any, impulse: Any) -> Any:
    """What friction takes from the sliding part of a velocity, under that impulse from the wall."""
    sliding = velocity - normal * dot(velocity, normal)
    return sliding * -share_lost(length(sliding), friction, impulse)


def share_lost(speed: Any, friction: Any, impulse: Any) -> Any:
    """Coulomb's law. Friction can stop a slide, but never reverse it."""
    if isinstance(friction, Node) and friction.equals(0):
        return friction  # So the graph of a smooth floor has none of this.
    return minimum(maximum(friction, 0.0) * impulse / (speed + TINY), 1.0)


def scattered(velocity: Any, normal: Any, roughness: Any, direction: Any) -> Any:
    """Turns a velocity toward a random direction, on the open side of the wall."""
    heading, outward = normalize(velocity), where(dot(direction, normal) > 0, direction, -direction)
    share = minimum(maximum(roughness, 0.0), 1.0)
    return normalize(heading + (outward - heading) * share) * length(velocity)


def stays_down(leaving: Any, pressure: Any, seconds: Any) -> Any:
    """Whether a rebound is so low that it would land again in that time, and so slides instead."""
    return leaving <= 0.5 * seconds * pressure
