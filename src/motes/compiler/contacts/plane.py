"""The commonest case, one plane that stays put, solved inside the motion graph.

It applies the resolver's `laws` to a single wall. Every particle pays for a few
comparisons, and only those that land run the rest.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from motes.compiler.integrator import Landing, Trajectory
from motes.compiler.layout import Layout, timing_of
from motes.formula.graph import Node, column, literal, maximum, minimum
from motes.formula.library import dot, where
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, parts_of
from motes.geometry.surfaces import PLANE
from motes.model.contacts import Bounce, Contact, Kill, Slide
from motes.runtime.collision_state import SKIN
from motes.runtime.collisions import laws, poses
from motes.runtime.collisions.arcs import quick_arc_factors
from motes.runtime.plan import CollidersPlan, ScalarsPlan


class _Impact(NamedTuple):
    """Where a flight first meets the plane, if it `happens`."""

    happens: Node
    normal: Vec
    """Toward the particle's side."""
    lift: Node
    """How far one that is born on the plane is moved to that side."""
    resting_level: Node
    flown: Node
    place: Vec
    velocity: Vec
    closing: Node


def lone_plane(layout: Layout, found: CollidersPlan, pose: ScalarsPlan) -> tuple[float, ...] | None:
    """A plane's normal and level, if it is the only collider and the motion graph can settle it.

    Its pose must be known now, and its contact must need no memory of the last step.
    """
    form = found.surfaces.forms[0]
    is_lone = len(found.records) == 1 and form["kind"] == PLANE and found.is_still
    if not is_lone or layout.sticks or layout.clings or "seed" in pose.inputs:
        return None
    timing = timing_of(layout.effect)
    key = pose.evaluate({"dt": 1 / timing.rate, "duration": timing.duration}, {}).reshape(3, 4)
    with np.errstate(all="ignore"):
        poses.complete(key, layout.effect.dimensions)
        poses.thicken(key)
        row, shift = poses.frame_row(key, key, 1)
    plane = np.array([*row[: layout.effect.dimensions], -shift]) * form["half"][1]
    return tuple(plane.tolist()) if np.isfinite(plane).all() and plane[:-1].any() else None


class LonePlane:
    """Graph code for a flight against one plane.

    `plane` is the outward normal and then the level: `dot(normal, x) == level` on it.
    """

    def __init__(
        self, p: Scope, flight: Trajectory, contact: Contact, plane: tuple[float, ...], radius: Node
    ) -> None:
        self._p, self._flight, self._contact, self._radius = p, flight, contact, radius
        self._friction = p(contact.friction) if isinstance(contact, Bounce | Slide) else 0.0
        self._outward = Vec(map(literal, plane[:-1]))
        self._level = literal(plane[-1])
        self._is_level = np.count_nonzero(plane[:-1]) == 1
        magnitude = abs(self._level) if self._is_level else reduce(maximum, abs(flight.end))
        self._skin = SKIN * (p.meter + radius + magnitude)

    def land(self, keeps_hits: bool) -> Landing:
        p, flight, impact = self._p, self._flight, self._impact()
        age, is_killed = flight.start_age + impact.flown, isinstance(self._contact, Kill)
        if is_killed:
            is_hit, position, velocity = impact.happens, impact.place, impact.velocity
        else:
            pressure = -dot(flight.push, impact.normal)
            is_hit = impact.happens & laws.is_impact(impact.closing, pressure, p.dt)
            position, velocity = self._going_on(impact, self._kick(impact, is_hit))
        position = where(impact.happens, position, flight.end + impact.normal * impact.lift)
        velocity = where(impact.happens, velocity, flight.end_velocity)
        free = parts_of({"position": flight.end, "velocity": flight.end_velocity})
        landed = parts_of({"position": position, "velocity": velocity})
        sparse = {name: node for name, node in landed.items() if node is not free[name]}
        if is_killed:
            sparse["lifetime"] = where(impact.happens, minimum(age, p.lifetime), p.lifetime)
        if keeps_hits:
            sparse |= _first_hit(is_hit & (age <= p.lifetime), age, impact)
        if is_killed or not self._is_level:
            return Landing(flight.end, flight.end_velocity, sparse, self._is_near())
        lies, position, velocity = self._lying()
        return Landing(position, velocity, sparse, self._is_near() & ~lies)

    def _is_near(self) -> Node:
        first, last = dot(self._outward, self._flight.start), dot(self._outward, self._flight.end)
        level, reach = self._level, self._radius + 2.5 * self._skin
        return (minimum(first, last) <= level + reach) & (maximum(first, last) >= level - reach)

    def _impact(self) -> _Impact:
        flight, outward, skin = self._flight, self._outward, self._skin
        start, velocity, push = flight.start, flight.start_velocity, flight.push
        first, last = dot(outward, start) - self._level, dot(outward, flight.end) - self._level
        is_born_on = flight.is_newborn & (abs(first) <= 1.5 * skin)
        heads_out = dot(outward, velocity) >= -1e-5 * sum(abs(velocity))
        side = where(where(is_born_on, heads_out, first >= 0), 1.0, -1.0)
        normal, lift = outward * side, where(is_born_on, 2 * skin - side * first, 0.0)
        first, last = (side * height + lift - (self._radius + skin) for height in (first, last))
        happens = (last < 0) & (last < first)

        first = where(first > 3 * skin, first, 0.0)
        flown = flight.span * laws.share_flown(first, last, dot(velocity, normal) * flight.span)
        kept, coasted, pushed = quick_arc_factors(flight.drag, flown)
        resting_level = side * self._level + (self._radius + 2 * skin)
        place = _on_level(start + velocity * coasted + push * pushed, normal, resting_level)
        # Drag takes speed in step with distance, which is known better than the time.
        rising = dot(velocity + push * flown, normal) + flight.drag * first
        velocity = _on_level(velocity * kept + push * coasted, normal, rising)
        return _Impact(
            happens, normal, lift, resting_level, flown, place, velocity, maximum(-rising, 0.0)
        )

    def _kick(self, impact: _Impact, is_hit: Node) -> Vec:
        """The change of velocity at the impact."""
        p, contact, normal, before = self._p, self._contact, impact.normal, impact.velocity
        elastic = maximum(p(contact.restitution), 0.0) if isinstance(contact, Bounce) else 0.0
        restitution = where(is_hit, elastic, 0.0)
        kick: Vec = laws.rebound(before, normal, impact.closing, restitution, self._friction)
        if isinstance(contact, Bounce) and not p(contact.roughness).equals(0):
            roughness = where(is_hit, p(contact.roughness), 0.0)
            direction = p.direction("contacts.scatter", fresh=True)
            kick = laws.scattered(before + kick, normal, roughness, direction) - before
        return kick

    def _going_on(self, impact: _Impact, kick: Vec) -> tuple[Vec, Vec]:
        """The end of the flight after a kick: a rebound, or a slide if that is too low to last.

        The motion is linear, so the kick's effect adds to the free flight, and where the kick has
        no part along an axis, that axis costs nothing.
        """
        flight, normal, seconds = self._flight, impact.normal, self._flight.span - impact.flown
        kept, coasted, pushed = quick_arc_factors(flight.drag, seconds)
        leaving, falling = dot(impact.velocity + kick, normal), dot(flight.push, normal)
        rising = leaving * kept + falling * coasted
        pressed = where(laws.stays_down(leaving, -falling, seconds), maximum(-rising, 0.0), 0.0)
        velocity = flight.end_velocity + kick * kept
        braking = laws.braking(velocity, normal, self._friction, pressed)
        position = flight.end + kick * coasted + braking * (pushed / (coasted + laws.TINY))
        height = impact.resting_level + maximum(leaving * coasted + falling * pushed, 0.0)
        velocity = _on_level(velocity + braking, normal, rising + pressed)
        return _on_level(position, normal, height), velocity

    def _lying(self) -> tuple[Node, Vec, Vec]:
        """Whether a particle rests or slides on top all through the flight, and how that ends.

        Most that touch a floor lie on it, so they are spared the search for a hit.
        """
        flight, normal, skin = self._flight, self._outward, self._skin
        off = dot(normal, flight.start) - (self._level + self._radius + 2 * skin)
        pressed = -dot(normal, flight.end_velocity)
        lies = (abs(off) <= 0.5 * skin) & (dot(normal, flight.start_velocity) == 0) & (pressed > 0)
        braking = laws.braking(flight.end_velocity, normal, self._friction, pressed)
        _, coasted, pushed = quick_arc_factors(flight.drag, flight.span)
        slid = flight.end + braking * (pushed / (coasted + laws.TINY))
        position = _across(normal, flight.start, slid)
        velocity = _across(normal, normal * 0.0, flight.end_velocity + braking)
        return lies, where(lies, position, flight.end), where(lies, velocity, flight.end_velocity)


def _first_hit(is_hit: Node, age: Node, impact: _Impact) -> dict[str, Node]:
    is_first = is_hit & (column("hit_age") < 0)
    hit = {"hit_age": age, "hit_speed": impact.closing}
    hit |= parts_of({"hit_normal": impact.normal, "hit_position": impact.place})
    return {name: where(is_first, value, column(name)) for name, value in hit.items()}


def _on_level(point: Vec, normal: Vec, level: Node | float) -> Vec:
    return point + normal * (level - dot(point, normal))


def _across(axis: Vec, one: Vec, other: Vec) -> Vec:
    """The part of `one` on an axis of the world, and the other parts of `other`."""
    return Vec(b if n.equals(0) else a for n, a, b in zip(axis, one, other, strict=True))
