"""The commonest case, one plane that stays put, solved inside the motion kernel.

It is the resolver's physics for a single wall, as graph code. Every particle pays for a few
comparisons, and only vectors in which one lands run the rest.
"""

from functools import reduce
from typing import Any

import numpy as np

from motes.engine.contacts.arcs import quick_arc_factors
from motes.engine.contacts.layout import SKIN
from motes.engine.flight import Flight, Landing
from motes.formula.graph import Node, column, least, literal, most
from motes.formula.library import dot, length, mix, normalize, sqrt, where
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, named_parts
from motes.model.contacts import Bounce, Contact, Kill, Slide

_TINY = 1e-30


def suits_plane(contact: Contact) -> bool:
    """Whether the contact needs no memory of the last step."""
    return isinstance(contact, Bounce | Kill) or (
        isinstance(contact, Slide) and contact.adhesion.value == 0  # type: ignore[union-attr]
    )


def land_on_plane(
    p: Scope, flight: Flight, contact: Any, plane: np.ndarray, radius: Node, wants_hits: bool
) -> Landing:
    """`plane` is the outward normal and then the level: `dot(normal, x) == level` on it."""
    outward, level = Vec(map(literal, plane[:-1].tolist())), literal(float(plane[-1]))
    is_level = np.count_nonzero(plane[:-1]) == 1
    magnitude = abs(level) if is_level else reduce(most, abs(flight.end))
    skin = SKIN * (p.meter + radius + magnitude)
    first, last = dot(outward, flight.start), dot(outward, flight.end)
    reach = radius + 2.5 * skin
    is_near = (least(first, last) <= level + reach) & (most(first, last) >= level - reach)

    first, last = first - level, last - level
    is_born_on = (flight.start_age <= 0) & (abs(first) <= 1.5 * skin)
    heads_out = dot(outward, flight.start_velocity) >= -1e-5 * sum(abs(flight.start_velocity))
    side = where(where(is_born_on, heads_out, first >= 0), 1.0, -1.0)
    normal, lift = outward * side, where(is_born_on, 2 * skin - side * first, 0.0)
    first, last = (side * height + lift - (radius + skin) for height in (first, last))
    touches = (last < 0) & (last < first)

    slope = dot(flight.start_velocity, normal) * flight.span
    flown = flight.span * _share_flown(first, last, slope, skin)
    kept, coasted, pushed = quick_arc_factors(flight.drag, flown)
    resting_level = side * level + (radius + 2 * skin)
    place = flight.start + flight.start_velocity * coasted + flight.push * pushed
    place, impact = (
        _on_level(place, normal, resting_level),
        flight.start_velocity * kept + flight.push * coasted,
    )
    closing, age = most(-dot(impact, normal), 0.0), flight.start_age + flown
    if isinstance(contact, Kill):
        is_hit, position, velocity = touches, place, impact
        sparse = {"lifetime": where(touches, least(age, p.lifetime), p.lifetime)}
    else:
        is_hit = touches & (closing > 2 * p.dt * most(-dot(flight.push, normal), 0.0))
        kick = _kick(p, contact, impact, normal, closing, is_hit)
        position, velocity = _going_on(
            p, contact, flight, impact, kick, normal, flown, resting_level
        )
        sparse = {}
    position = where(touches, position, flight.end + normal * lift)
    velocity = where(touches, velocity, flight.end_velocity)
    for name, new, old in (
        ("position", position, flight.end),
        ("velocity", velocity, flight.end_velocity),
    ):
        sparse |= {f"{name}.{n}": part for n, part in enumerate(new) if part is not old[n]}
    if wants_hits:
        hit = {"hit_age": age, "hit_speed": closing} | named_parts("hit_normal", normal)
        sparse |= _first_hit(is_hit & (age <= p.lifetime), hit | named_parts("hit_position", place))
    if isinstance(contact, Kill) or not is_level:
        return Landing(flight.end, flight.end_velocity, {}, sparse, is_near)
    lies, position, velocity = _lying(p, contact, flight, outward, level + radius + 2 * skin, skin)
    return Landing(position, velocity, {}, sparse, is_near & ~lies)


def _lying(
    p: Scope, contact: Any, flight: Flight, normal: Vec, resting_level: Node, skin: Node
) -> tuple[Node, Vec, Vec]:
    """Whether a particle rests or slides on top all through the flight, and how that ends.

    Most that touch a floor lie on it, so they are spared the search for a hit.
    """
    height, pressed = dot(normal, flight.start), -dot(normal, flight.end_velocity)
    is_flush = (abs(height - resting_level) <= 0.5 * skin) & (
        dot(normal, flight.start_velocity) == 0
    )
    lies = is_flush & (pressed > 0)
    sliding = _on_level(flight.end_velocity, normal, 0.0)
    braking = _braking(sliding, p(contact.friction), pressed)
    _, coasted, pushed = quick_arc_factors(flight.drag, flight.span)
    slid = flight.end + braking * (pushed / (coasted + _TINY))
    position = Vec(
        a if n.equals(0) else b for n, a, b in zip(normal, slid, flight.start, strict=True)
    )
    return (
        lies,
        where(lies, position, flight.end),
        where(lies, sliding + braking, flight.end_velocity),
    )


def _share_flown(first: Node, last: Node, slope: Node, skin: Node) -> Node:
    """Where the parabola from height `first` to `last` that sets out at `slope` reaches zero."""
    first = where(first > 3 * skin, first, 0.0)
    curve = last - first - slope
    root = sqrt(most(slope * slope - 4 * curve * first, 0.0))
    rises = slope > 0
    share = where(rises, slope + root, 2 * first) / (where(rises, -2 * curve, root - slope) + _TINY)
    return least(most(share, 0.0), 1.0)


def _kick(p: Scope, contact: Any, impact: Vec, normal: Vec, closing: Node, is_hit: Node) -> Vec:
    """The change of velocity at the impact."""
    is_bounce = isinstance(contact, Bounce)
    restitution = where(is_hit, most(p(contact.restitution), 0.0), 0.0) if is_bounce else 0.0
    impulse = (1 + restitution) * closing
    kick = normal * impulse + _braking(_on_level(impact, normal, 0.0), p(contact.friction), impulse)
    if not is_bounce or p(contact.roughness).equals(0):
        return kick
    scatter = p.direction("contacts.scatter", fresh=True)
    scatter = where(dot(scatter, normal) > 0, scatter, -scatter)
    roughness = where(is_hit, least(most(p(contact.roughness), 0.0), 1.0), 0.0)
    return (
        normalize(mix(normalize(impact + kick), scatter, roughness)) * length(impact + kick)
        - impact
    )


def _going_on(
    p: Scope,
    contact: Any,
    flight: Flight,
    impact: Vec,
    kick: Vec,
    normal: Vec,
    flown: Node,
    resting_level: Node,
) -> tuple[Vec, Vec]:
    """The end of the flight after a kick: a rebound, or a slide if that is too low to last.

    The motion is linear, so the kick's effect adds to the free flight, and where the kick has
    no part along an axis, that axis costs nothing.
    """
    seconds = flight.span - flown
    kept, coasted, pushed = quick_arc_factors(flight.drag, seconds)
    leaving, falling = dot(impact + kick, normal), dot(flight.push, normal)
    rising = leaving * kept + falling * coasted
    pressed = where(leaving <= -0.5 * seconds * falling, most(-rising, 0.0), 0.0)
    velocity = flight.end_velocity + kick * kept
    braking = _braking(_on_level(velocity, normal, 0.0), p(contact.friction), pressed)
    position = flight.end + kick * coasted + braking * (pushed / (coasted + _TINY))
    height = resting_level + most(leaving * coasted + falling * pushed, 0.0)
    return _on_level(position, normal, height), _on_level(
        velocity + braking, normal, rising + pressed
    )


def _first_hit(is_hit: Node, hit: dict[str, Node]) -> dict[str, Node]:
    is_first = is_hit & (column("hit_age") < 0)
    return {name: where(is_first, value, column(name)) for name, value in hit.items()}


def _braking(sliding: Vec, friction: Node, impulse: Node) -> Vec:
    """What Coulomb friction takes from a velocity along the plane."""
    if friction.equals(0):
        return sliding * 0.0
    return sliding * -least(most(friction, 0.0) * impulse / (length(sliding) + _TINY), 1.0)


def _on_level(point: Vec, normal: Vec, level: Any) -> Vec:
    return point + normal * (level - dot(point, normal))
