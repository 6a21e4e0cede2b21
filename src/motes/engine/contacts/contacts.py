"""One emitter's contacts: what they add to its motion kernel, and the call that follows it."""

from collections.abc import Callable, Hashable
from operator import is_not
from typing import Any

import numpy as np

from motes.base.threads import split
from motes.engine.contacts import layout, slabs
from motes.engine.contacts.candidates import Sieve
from motes.engine.contacts.obstacles import Obstacle, obstacles_of
from motes.engine.contacts.plane import land_on_plane, suits_plane
from motes.engine.contacts.resolver import resolve
from motes.engine.contacts.terrain import Terrain
from motes.engine.flight import Flight, Landing
from motes.engine.variables import age_at
from motes.formula.graph import Node, column, most, uniform
from motes.formula.library import where
from motes.formula.operations import FLOAT
from motes.formula.scope import Scope
from motes.geometry import surfaces
from motes.model.contacts import Kill, Stick
from motes.model.shapes import Circle, Cone, Cylinder, Torus

_NS_PER_CANDIDATE, _NS_PER_MESH_CANDIDATE = 200, 1500
"""Most of a mesh's candidates hit it, because the kernel has cleared the rest."""
_ROUND_SHAPES = (Circle, Cone, Cylinder, Torus)
"""Particles are born on their true curves, but meet their facets."""


def contacts_of(pool: Any) -> "Contacts | None":
    obstacles = obstacles_of(pool.emitter.collide, pool.world.bodies)
    return Contacts(pool, obstacles) if obstacles else None


class Contacts:
    def __init__(self, pool: Any, obstacles: list[Obstacle]) -> None:
        self.obstacles, self._pool = obstacles, pool
        world, effect = pool.world, pool.world.effect
        self._terrain = Terrain(world, obstacles)
        self.nearest = self._terrain.nearest
        self._name = f"{pool.emitter.path}.contacts"
        self._sieve = Sieve(self._name, world.uniforms, effect.dimensions, effect.meter)
        self._formulas: list[Any] = []
        for record, obstacle in zip(self._terrain.records, obstacles, strict=True):
            self._describe(record, obstacle.contact)
        self._sticks = any(isinstance(obstacle.contact, Stick) for obstacle in obstacles)
        self._clings = self._may_be_set(layout.ADHESION)
        self._scatters = self._may_be_set(layout.ROUGHNESS)
        self.columns = {"holder": FLOAT} if self._sticks or self._clings else {}
        if self._sticks:
            self.columns |= {f"anchor.{axis}": FLOAT for axis in range(effect.dimensions)}
        lines = layout.FIXED_LINES + len(self._formulas) + 3 * self._scatters
        self._log, self._flags = np.zeros((lines, 0), np.float32), np.zeros(0, bool)
        self._arrays: dict[str, np.ndarray] = {}
        self._bound_numbers: tuple[Any, ...] = ()
        self._bound_inputs: tuple[Any, ...] = ()
        self._aimed_at: object = None
        self.structure: Hashable = None
        """All that `land` depends on, besides the effect."""
        self._plane: np.ndarray | None = None
        self._follow(0.0, 0.0)

    def prepare(self, leg: Any) -> bool:
        """Sets the uniforms for a leg, and returns whether the kernel must be built again."""
        before = self.structure
        self._follow(leg.begin, leg.end)
        return self.structure != before

    def land(self, p: Scope, flight: Flight) -> Landing:
        """Graph code for the end of the motion kernel."""
        least_radius = uniform(f"{self._name}.least_radius")
        radii = [most(p(obstacle.contact.radius), least_radius) for obstacle in self.obstacles]
        if self._plane is not None:
            contact, wants_hits = self.obstacles[0].contact, self._pool.layout.keeps_hits
            return land_on_plane(p, flight, contact, self._plane, radii[0], wants_hits)
        solids, begin = self._terrain.solids, uniform("left.begin")
        is_near, is_in_doubt = self._sieve.may_meet(solids, radii, flight.start, flight.end)
        whole_span = (begin - uniform("left")) * uniform("dt") * layout.WHOLE_LEG
        is_in_doubt |= (age_at(begin) <= 0) | (flight.span < whole_span)
        if self.columns:
            is_in_doubt |= abs(column("holder")) > 0
        position, velocity = flight.end, flight.end_velocity
        if self._clings:
            is_near |= column("holder") < 0
        if self._sticks:
            is_stuck = column("holder") > 0
            position, velocity = (
                where(is_stuck, flight.start, position),
                where(is_stuck, 0.0, velocity),
            )
            is_carried = uniform(f"{self._name}.carries") > 0
            is_near = where(is_stuck, is_carried, is_near)
        sparse = {f"log.{line}": node for line, node in self._logged(p, flight).items()}
        sparse["log.flag"] = flight.moving & is_in_doubt
        return Landing(position, velocity, {}, sparse, is_near)

    def compile(self) -> None:
        """Compiles the resolver now, and not at the first collision."""
        self._resolver(self._pool.rows, 0.0)

    def arrays(self, rows: Any) -> dict[str, np.ndarray]:
        """What the kernel needs bound besides the pool's columns."""
        if self._plane is not None:
            return {}
        capacity = len(rows["position.0"])
        if len(self._flags) < capacity:
            self._log = np.zeros((len(self._log), capacity), np.float32)
            self._flags = np.zeros(capacity, bool)
            self._arrays = {f"log.{line}": array for line, array in enumerate(self._log)}
            self._arrays["log.flag"] = self._flags
        self._arrays[slabs.TABLE] = self._terrain.surfaces.slabs
        return self._arrays

    def resolve(self, rows: Any, start: int, stop: int, leg: Any) -> None:
        """Settles the candidates that the kernel has just flagged."""
        count = 0 if self._plane is not None else np.count_nonzero(self._flags[start:stop])
        if not count:
            return
        work = self._resolver(rows, leg.end - leg.begin)
        cost = _NS_PER_MESH_CANDIDATE if surfaces.MESH in self._terrain.kinds else _NS_PER_CANDIDATE
        ns_each = 0.5 + cost * count / (stop - start)
        split(work, start, stop, self._pool.world.threads, ns_each)

    def _resolver(self, rows: Any, seconds: float) -> Callable[[int, int], None]:
        from motes.backend.scalar import bound

        course = self._terrain.course(seconds, self._pool.least_radius)
        inputs = course.surfaces, course.poses, rows.arrays, self._log
        if course[3:] != self._bound_numbers or any(map(is_not, inputs, self._bound_inputs)):
            self._bound_numbers, self._bound_inputs = course[3:], inputs
            self._bound = bound(resolve, course, self._particles(rows), self._log, self._flags)
        return self._bound

    def _follow(self, begin: float, end: float) -> None:
        terrain, uniforms = self._terrain, self._pool.world.uniforms
        terrain.follow(begin, end)
        uniforms[f"{self._name}.least_radius"].value = self._pool.least_radius
        if self._sticks:
            is_carried = not terrain.is_still or terrain.records["is_reshaped"].any()
            uniforms[f"{self._name}.carries"].value = bool(is_carried)
        if terrain.passages is not self._aimed_at:
            self._aimed_at = terrain.passages
            terrain.records["slack"] = [self._slack(n) for n in range(len(self.obstacles))]
            self._sieve.aim(terrain)
            self._plane = self._lone_plane()
        self._plane = self._plane if terrain.is_still else None
        self.structure = self._plane is not None and self._plane.tobytes(), tuple(terrain.kinds)

    def _lone_plane(self) -> np.ndarray | None:
        """Its normal and level, if the only obstacle is a plane that the kernel can handle."""
        surface, pose = self._terrain.solids[0].surface, self._terrain.passages[0].poses[0]
        if len(self.obstacles) > 1 or surface.kind != surfaces.PLANE:
            return None
        *normal, shift = pose[layout.FRAME_AT_END + 4 :][:4] * surface.half[1]
        plane = np.array([*normal[: self._pool.world.effect.dimensions], -shift])
        return plane if any(normal) and suits_plane(self.obstacles[0].contact) else None

    def _slack(self, index: int) -> float:
        """How far off an obstacle the emitter's births may be, if they are meant to be on it."""
        emitter, (name, body, _) = self._pool.emitter, self.obstacles[index]
        bounds, pose = self._terrain.solids[index].bounds, self._terrain.passages[index].poses[-1]
        rides = emitter.object == name and not emitter.own_shape
        if body is None or not (rides or emitter.shape == body.shape):
            return 0.0
        size = 1.0 if bounds is None else np.abs(bounds * pose[layout.SCALE : layout.LOW]).max()
        is_faceted = self._terrain.solids[index].surface.kind == surfaces.MESH
        return float(
            size * (0.005 if is_faceted and isinstance(body.shape, _ROUND_SHAPES) else 1e-6)
        )

    def _describe(self, record: Any, contact: Any) -> None:
        responses = {Stick: layout.STICKS, Kill: layout.KILLS}
        record["response"], record["lines"] = responses.get(type(contact), layout.REBOUNDS), -1
        for which, name in enumerate(layout.SETTINGS):
            slot = getattr(contact, name, None)
            if slot is None or isinstance(slot.value, float):
                record["constants"][which] = 0.0 if slot is None else slot.value
                continue
            if slot not in self._formulas:
                self._formulas.append(slot)
            record["lines"][which] = layout.FIXED_LINES + self._formulas.index(slot)

    def _may_be_set(self, which: int) -> bool:
        records = self._terrain.records
        return bool(
            ((records["constants"][:, which] > 0) | (records["lines"][:, which] >= 0)).any()
        )

    def _logged(self, p: Scope, flight: Flight) -> dict[int, Node]:
        """What the resolver needs to know of a flight, by its line in the log."""
        lines = dict(enumerate(flight.start, layout.START))
        lines |= enumerate(flight.start_velocity, layout.START_VELOCITY)
        lines |= {layout.SPAN: flight.span, layout.DRAG: flight.drag}
        lines[layout.AGE] = age_at(uniform("left.begin"))
        lines |= enumerate(map(p, self._formulas), layout.FIXED_LINES)
        if self._scatters:
            lines |= enumerate(p.direction("contacts.scatter", fresh=True), len(self._log) - 3)
        return lines

    def _particles(self, rows: Any) -> layout.Particles:
        one, several = np.zeros(0, np.float32), np.zeros((0, 0), np.float32)
        hits = self._pool.layout.keeps_hits
        return layout.Particles(
            rows.block("position"),
            rows.block("velocity"),
            rows["lifetime"],
            rows["holder"] if self.columns else one,
            rows.block("anchor") if self._sticks else several,
            rows["hit_age"] if hits else one,
            rows["hit_speed"] if hits else one,
            rows.block("hit_normal") if hits else several,
            rows.block("hit_position") if hits else several,
        )
