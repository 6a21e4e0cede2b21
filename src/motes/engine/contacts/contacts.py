"""One emitter's contacts: what they add to its motion kernel, and the work that follows it."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

from motes.compiler.contacts import mid_phase as doubts
from motes.compiler.contacts.broad_phase import BroadPhase
from motes.compiler.contacts.colliders import Collider, colliders_of
from motes.compiler.contacts.log import CandidateLog
from motes.compiler.contacts.plane import LonePlane, suits_plane
from motes.compiler.flight import Landing, Trajectory
from motes.compiler.variables import age_at
from motes.engine.clock import Leg
from motes.engine.contacts.terrain import ColliderSet
from motes.engine.pool_kernel import Sequel
from motes.formula.graph import column, maximum, uniform
from motes.formula.library import where
from motes.formula.operations import FLOAT
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, named_parts
from motes.geometry import surfaces
from motes.model.contacts import Stick
from motes.model.shapes import Circle, Cone, Cylinder, Torus
from motes.runtime.collisions import layout
from motes.runtime.collisions.resolver import resolve

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_NS_PER_CANDIDATE, _NS_PER_MESH_CANDIDATE = 200, 1200
"""Most of a mesh's candidates hit it, because the kernel has cleared the rest."""
_ROUND_SHAPES = (Circle, Cone, Cylinder, Torus)
"""Particles are born on their true curves, but meet their facets."""
_FACETS_SLACK, _ROUNDING_SLACK = 5e-3, 1e-6
"""As shares of an object's size."""


def contacts_of(pool: "Pool") -> "Contacts | None":
    colliders = colliders_of(pool.emitter.collide, pool.world.bodies)
    return Contacts(pool, colliders) if colliders else None


def _without(carry: Vec, landing: Landing) -> Landing:
    """The landing, with the particle's own velocity in place of that in the world."""
    lent = named_parts("velocity", carry)
    sparse = {name: x - lent[name] if name in lent else x for name, x in landing.sparse.items()}
    return landing._replace(velocity=landing.velocity - carry, sparse=sparse)


class Contacts:
    """What one emitter's particles can meet, and the code that settles those meetings."""

    def __init__(self, pool: "Pool", colliders: list[Collider]) -> None:
        self.colliders, self._pool = colliders, pool
        world, effect = pool.world, pool.world.effect
        self._name = f"{pool.emitter.path}.contacts"
        self._terrain = ColliderSet(world, colliders)
        self._sieve = BroadPhase(self._name, world.uniforms, effect.dimensions, effect.meter)
        self._log = CandidateLog(
            [collider.contact for collider in colliders], self._terrain.records
        )
        self.sticks = any(isinstance(collider.contact, Stick) for collider in colliders)
        self.sticks_to_objects = any(isinstance(x.contact, Stick) and x.body for x in colliders)
        self._clings = self._log.may_be_set(layout.ADHESION)
        self.columns = {"holder": FLOAT} if self.sticks or self._clings else {}
        if self.sticks:
            self.columns |= {f"anchor.{axis}": FLOAT for axis in range(effect.dimensions)}
        self.structure: Hashable = None
        """All that `land` depends on, besides the effect."""
        self._plane: np.ndarray | None = None
        self._aimed_at: object = None
        self._seconds = 0.0
        self._resolver: Callable[[int, int], int] | None = None
        self._arrays: dict[str, np.ndarray] = {}
        self._bound_rows: object = None
        self._bound_numbers: tuple[float, ...] = ()
        self._follow(0.0, 0.0)

    def prepare(self, leg: Leg) -> bool:
        """Sets the uniforms for a leg, and returns whether the kernel must be built again."""
        before = self.structure
        self._follow(leg.begin, leg.end)
        return self.structure != before

    def land(self, p: Scope, flight: Trajectory, carry: Vec | None = None) -> Landing:
        """Graph code for the end of the motion kernel.

        `carry` is the velocity that a local emitter lends. The flight's and the landing's lack it.
        """
        in_world = flight if carry is None else flight.carried(carry)
        min_radius = uniform(f"{self._name}.least_radius")
        radii = [maximum(p(collider.contact.radius), min_radius) for collider in self.colliders]
        if self._plane is not None:
            plane = LonePlane(p, in_world, self.colliders[0].contact, self._plane, radii[0])
            landing = plane.land(self._pool.layout.keeps_hits)
            return landing if carry is None else _without(carry, landing)
        kinds, begin = self._terrain.kinds, uniform("left.begin")
        is_near, is_in_doubt = self._sieve.may_meet(kinds, radii, flight.start, flight.end)
        whole_span = (begin - uniform("left")) * uniform("dt") * layout.WHOLE_LEG
        is_in_doubt |= (age_at(begin) <= 0) | (flight.span < whole_span)
        if self.columns:
            is_in_doubt |= abs(column("holder")) > 0
        position, velocity = flight.end, flight.end_velocity
        if self._clings:
            is_near |= column("holder") < 0
        if self.sticks:
            is_stuck = column("holder") > 0
            position = where(is_stuck, flight.start, position)
            velocity = where(is_stuck, 0.0, velocity)
            is_near = where(is_stuck, uniform(f"{self._name}.carries") > 0, is_near)
        entry = self._log.entry(p, in_world)
        return Landing(position, velocity, {}, entry, is_near, flight.moving & is_in_doubt)

    def attachments(self) -> tuple[dict[str, np.ndarray] | None, Sequel | None]:
        """The arrays that the kernel needs besides the pool's, and what settles its candidates."""
        if self._plane is not None:
            return None, None
        terrain, rows = self._terrain, self._pool.rows
        numbers = self._seconds, self._pool.min_radius
        if self._bound_rows is not rows.arrays or self._bound_numbers != numbers:
            self._resolver, self._bound_rows, self._bound_numbers = None, rows.arrays, numbers
            self._arrays = self._log.arrays(rows.capacity) | {doubts.SLABS: terrain.surfaces.slabs}
        cost = _NS_PER_MESH_CANDIDATE if surfaces.MESH in terrain.kinds else _NS_PER_CANDIDATE
        return self._arrays, Sequel(self._resolve, cost)

    def compile(self) -> None:
        """Compiles the resolver now, and not at the first collision."""
        self._resolve(0, 0)

    def _resolve(self, start: int, stop: int) -> None:
        """Two threads may come here at once, and then both bind it alike."""
        if self._resolver is None:
            from motes.backend.functions.entries import bound

            scene = self._terrain.scene(self._seconds, self._pool.min_radius)
            self._resolver = bound(
                resolve, scene, self._particles(), self._log.lines, self._log.rows
            )
        self._resolver(start, stop)

    def _follow(self, begin: float, end: float) -> None:
        terrain, uniforms = self._terrain, self._pool.world.uniforms
        terrain.follow(begin, end)
        self._seconds = terrain.rounded(end - begin)
        uniforms[f"{self._name}.least_radius"].value = self._pool.min_radius
        if self.sticks:
            is_carried = not terrain.is_still or terrain.records["is_reshaped"].any()
            uniforms[f"{self._name}.carries"].value = bool(is_carried)
        if terrain.passages is not self._aimed_at:
            self._aimed_at, self._bound_rows = terrain.passages, None
            terrain.records["slack"] = [self._slack(n) for n in range(len(self.colliders))]
            self._sieve.aim(terrain)
            self._plane = self._lone_plane()
        self._plane = self._plane if terrain.is_still else None
        self.structure = self._plane is not None and self._plane.tobytes(), tuple(terrain.kinds)

    def _lone_plane(self) -> np.ndarray | None:
        """Its normal and level, if the only obstacle is a plane that the kernel can handle."""
        surface, pose = self._terrain.solids[0].surface, self._terrain.passages[0].poses[0]
        if len(self.colliders) > 1 or surface.kind != surfaces.PLANE:
            return None
        *normal, shift = pose["frame_at_end"][1] * surface.half[1]
        plane = np.array([*normal[: self._pool.world.effect.dimensions], -shift])
        return plane if any(normal) and suits_plane(self.colliders[0].contact) else None

    def _slack(self, index: int) -> float:
        """How far off an obstacle the emitter's births may be, if they are meant to be on it."""
        emitter, (name, body, _) = self._pool.emitter, self.colliders[index]
        rides = emitter.object == name and not emitter.own_shape
        if body is None or not (rides or emitter.shape == body.shape):
            return 0.0
        surface, bounds = self._terrain.solids[index]
        scale = self._terrain.passages[index].poses[-1]["scale"]
        size = 1.0 if bounds is None else float(np.abs(bounds * scale).max())
        is_faceted = surface.kind == surfaces.MESH and isinstance(body.shape, _ROUND_SHAPES)
        return size * (_FACETS_SLACK if is_faceted else _ROUNDING_SLACK)

    def _particles(self) -> layout.ContactColumns:
        rows, hits = self._pool.rows, self._pool.layout.keeps_hits
        one, several = np.zeros(0, np.float32), np.zeros((0, 0), np.float32)
        return layout.ContactColumns(
            rows.block("position"),
            rows.block("velocity"),
            rows.block("carry") if self._pool.is_local else several,
            rows.block("heading") if self._pool.layout.keeps_heading else several,
            rows["lifetime"],
            rows["holder"] if self.columns else one,
            rows.block("anchor") if self.sticks else several,
            rows["hit_age"] if hits else one,
            rows["hit_speed"] if hits else one,
            rows.block("hit_normal") if hits else several,
            rows.block("hit_position") if hits else several,
        )
