"""The commonest case, one plane that stays put, solved inside the motion kernel.

It is the resolver's physics for a single wall, as graph code. Every particle pays for a few
comparisons, and only vectors in which one lands run the rest.
"""

from functools import reduce
from typing import Any, NamedTuple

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


class _Arc(NamedTuple):
    origin: Vec
    velocity: Vec
    push: Vec
    drag: Any

    def after(self, seconds: Node) -> "_Arc":
        kept, coasted, pushed = quick_arc_factors(self.drag, seconds)
        position = self.origin + self.velocity * coasted + self.push * pushed
        return self._replace(origin=position, velocity=self.velocity * kept + self.push * coasted)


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
    heads_out = dot(outward, flight.start_velocity) >= -1e-5 * length(flight.start_velocity)
    side = where(where(is_born_on, heads_out, first >= 0), 1.0, -1.0)
    normal, lift = outward * side, where(is_born_on, 2 * skin - side * first, 0.0)
    first, last = (side * height + lift - (radius + skin) for height in (first, last))
    touches = (last < 0) & (last < first)

    arc = _Arc(flight.start, flight.start_velocity, flight.push, flight.drag)
    flown = flight.span * _share_flown(first, last, dot(arc.velocity, normal) * flight.span, skin)
    arc = arc.after(flown)
    resting_level = side * level + (radius + 2 * skin)
    arc = arc._replace(origin=_on_level(arc.origin, normal, resting_level))
    closing, age = most(-dot(arc.velocity, normal), 0.0), flight.start_age + flown
    if isinstance(contact, Kill):
        is_hit, end = touches, arc
        sparse = {"lifetime": where(touches, least(age, p.lifetime), p.lifetime)}
    else:
        is_hit = touches & (closing > 2 * p.dt * most(-dot(arc.push, normal), 0.0))
        end, sparse = _going_on(p, contact, arc, normal, is_hit, flight.span - flown), {}
    height = most(dot(end.origin, normal), resting_level)
    position = where(touches, _on_level(end.origin, normal, height), flight.end + normal * lift)
    sparse |= named_parts("position", position)
    sparse |= named_parts("velocity", where(touches, end.velocity, flight.end_velocity))
    if wants_hits:
        hit = {"hit_age": age, "hit_speed": closing} | named_parts("hit_normal", normal)
        sparse |= _first_hit(
            is_hit & (age <= p.lifetime), hit | named_parts("hit_position", arc.origin)
        )
    return Landing(flight.end, flight.end_velocity, {}, sparse, is_near & flight.moving)


def _share_flown(first: Node, last: Node, slope: Node, skin: Node) -> Node:
    """Where the parabola from height `first` to `last` that sets out at `slope` reaches zero."""
    first = where(first > 3 * skin, first, 0.0)
    curve = last - first - slope
    root = sqrt(most(slope * slope - 4 * curve * first, 0.0))
    rises = slope > 0
    share = where(rises, slope + root, 2 * first) / (where(rises, -2 * curve, root - slope) + _TINY)
    return least(most(share, 0.0), 1.0)


def _going_on(p: Scope, contact: Any, arc: _Arc, normal: Vec, is_hit: Node, seconds: Node) -> _Arc:
    """Rebounds, or slides if the rebound is too low to last, for the seconds that are left."""
    friction, is_bounce = most(p(contact.friction), 0.0), isinstance(contact, Bounce)
    restitution = where(is_hit, most(p(contact.restitution), 0.0), 0.0) if is_bounce else 0.0
    closing = most(-dot(arc.velocity, normal), 0.0)
    sliding = _braked(_on_level(arc.velocity, normal, 0.0), friction, (1 + restitution) * closing)
    velocity = sliding + normal * (restitution * closing)
    if is_bounce and not p(contact.roughness).equals(0):
        scatter = p.direction(f"{contact.stream}.scatter", fresh=True)
        scatter = where(dot(scatter, normal) > 0, scatter, -scatter)
        roughness = where(is_hit, least(most(p(contact.roughness), 0.0), 1.0), 0.0)
        velocity = normalize(mix(normalize(velocity), scatter, roughness)) * length(velocity)

    kept, coasted, pushed = quick_arc_factors(arc.drag, seconds)
    free = velocity * kept + arc.push * coasted
    slides = dot(velocity, normal) <= -0.5 * seconds * dot(arc.push, normal)
    pressed = where(slides, most(-dot(free, normal), 0.0), 0.0)
    held = _braked(free + normal * pressed, friction, pressed)
    position = arc.origin + velocity * coasted + arc.push * pushed
    if not friction.equals(0):
        position += (held - free) * (pushed / (coasted + _TINY))
    return arc._replace(origin=position, velocity=held)


def _first_hit(is_hit: Node, hit: dict[str, Node]) -> dict[str, Node]:
    is_first = is_hit & (column("hit_age") < 0)
    return {name: where(is_first, value, column(name)) for name, value in hit.items()}


def _braked(velocity: Vec, friction: Node, impulse: Node) -> Vec:
    if friction.equals(0):
        return velocity
    return velocity * most(1 - friction * impulse / (length(velocity) + _TINY), 0.0)


def _on_level(point: Vec, normal: Vec, level: Any) -> Vec:
    return point + normal * (level - dot(point, normal))
