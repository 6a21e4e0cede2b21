"""What an emitter's contacts add to the end of its motion graph."""

from typing import NamedTuple

from motes.compiler.contacts.broad_phase import may_meet
from motes.compiler.contacts.plane import LonePlane
from motes.compiler.integrator import Landing, Trajectory
from motes.compiler.layout import Layout
from motes.compiler.variables import age_at
from motes.formula.graph import column, editable, maximum, uniform
from motes.formula.library import where
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, named_parts
from motes.runtime.collision_state import WHOLE_INTERVAL


class ContactGraph(NamedTuple):
    """All that the graph code of an emitter's contacts depends on, besides its layout."""

    kinds: tuple[int, ...]
    """Of each collider's surface."""
    min_radius: float
    carries_stuck: bool
    """Whether a collider may move or change under the particles that are stuck to it."""
    plane: tuple[float, ...] | None
    """The normal and level of a lone plane, which the graph settles without the resolver."""

    def land(self, layout: Layout, p: Scope, flight: Trajectory, carry: Vec | None) -> Landing:
        """`carry` is the velocity that a local emitter lends. Flight and landing lack it."""
        in_world = flight if carry is None else flight.carried(carry)
        contacts = [collider.contact for collider in layout.colliders]
        radii = [maximum(p(contact.radius), editable(self.min_radius)) for contact in contacts]
        if self.plane is not None:
            landing = LonePlane(p, in_world, contacts[0], self.plane, radii[0]).land(
                layout.keeps_hits
            )
            return landing if carry is None else _without(carry, landing)
        begin = uniform("left_at_begin")
        is_near, is_candidate = may_meet(self.kinds, radii, flight.start, flight.end)
        whole_span = (begin - uniform("left")) * uniform("dt") * WHOLE_INTERVAL
        is_candidate |= (age_at(begin) <= 0) | (flight.span < whole_span)
        if "holder" in layout.columns:
            is_candidate |= abs(column("holder")) > 0
        position, velocity = flight.end, flight.end_velocity
        if layout.clings:
            is_near |= column("holder") < 0
        if layout.sticks:
            is_stuck = layout.is_stuck()
            position = where(is_stuck, flight.start, position)
            velocity = where(is_stuck, 0.0, velocity)
            is_near = where(is_stuck, editable(self.carries_stuck) > 0, is_near)
        entry = layout.log.entry(p, in_world)
        return Landing(position, velocity, entry, is_near, flight.moving & is_candidate)


def _without(carry: Vec, landing: Landing) -> Landing:
    """The landing, with the particle's own velocity in place of that in the world."""
    lent = named_parts("velocity", carry)
    sparse = {name: x - lent[name] if name in lent else x for name, x in landing.sparse.items()}
    return landing._replace(velocity=landing.velocity - carry, sparse=sparse)
