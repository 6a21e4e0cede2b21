"""What a particle is at the moment of its birth, as graph code."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from motes.base.errors import EffectError, blame
from motes.compiler.poses import Frame, Pose, glances, scope_after, velocity_between
from motes.compiler.variables import clock_scope
from motes.engine.carrier import birth_frame, to_birth_frame
from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, constant, editable, lane, lookup, maximum, uniform
from motes.formula.hashing import hash32
from motes.formula.library import clamp, normalize, sqrt, vec, where
from motes.formula.operations import FLOAT, UINT
from motes.formula.rotations import from_up
from motes.formula.scope import BoundField, Scope
from motes.formula.vectors import Color, Vec, parts_of, rebuilt
from motes.model.shapes import Point, ShapeSample

if TYPE_CHECKING:
    from motes.engine.pool import Pool

PLACE = "before a particle is born"


class Variant(NamedTuple):
    """What sets one of an emitter's birth kernels apart from the others."""

    is_steered: bool = False
    parent: str | None = None
    """The emitter whose rule gives the births."""
    given: tuple[str, ...] = ()
    """Fields and attributes whose values are read from tables, by `given_row`."""
    changes: tuple[tuple[str, Any], ...] = ()
    """Fields that are replaced."""

    @property
    def is_placed_by_hand(self) -> bool:
        """Whether its births have a pose of their own, in place of the emitter's."""
        return bool({"position", "rotation"} & {*self.given, *dict(self.changes)})


class SpawnInfo(NamedTuple):
    """Which birth a row is. `lead` is the share of the step that is left after it."""

    key: Node
    lead: Node
    number: Node
    out_of: Node


def nth_birth() -> Node:
    """A row's place in the batch that is being born."""
    return lane() - uniform("birth.row", UINT)


def given_row() -> Node:
    """A table of one row serves every birth, since a lookup's index is clamped."""
    return nth_birth() + uniform("birth.skipped", UINT)


def _from_event(table: str, dtype: str = FLOAT) -> Node:
    """What the rule that gives a birth has logged about it."""
    return lookup(table, lookup("child.row", nth_birth(), UINT), dtype)


def spawn_info(variant: Variant) -> SpawnInfo:
    nth = nth_birth()
    if variant.parent is not None:
        index, count = lookup("child.index", nth, UINT), _from_event("event.count", UINT)
        key = hash32(hash32(index) ^ _from_event("event.key", UINT))
        return SpawnInfo(key, lookup("child.lead", nth).widen(), index.widen(), count.widen())
    nth = nth * uniform("birth.stride", UINT)
    key = hash32(hash32(nth + uniform("birth.first", UINT)) ^ uniform("birth.series", UINT))
    number, whole = nth.widen() + uniform("birth.first"), uniform("birth.whole")
    lead = clamp(1 - (uniform("birth.origin") + number * uniform("birth.gap")))
    return SpawnInfo(key, lead, where(whole > 0, number, 0.0), maximum(whole, 1.0))


class Birth:
    """Lowers an emitter's birth fields. `state` holds the particle, by the names of variables."""

    def __init__(self, pool: "Pool", emitter: Any, variant: Variant, sites: int = 1) -> None:
        self._pool, self._emitter, self._variant, self._sites = pool, emitter, variant, sites
        self.spawn = spawn = spawn_info(variant)
        self.attributes: dict[str, Any] = {}
        self.id = nth_birth() + uniform("birth.id", UINT)
        p = clock_scope(pool.world.effect, PLACE, key=spawn.key)
        self._seconds = (1 - spawn.lead) * p.dt
        p = scope_after(p, self._seconds).given(**self._parent_variables())
        p = p.given(id=self.id.widen(), index=spawn.number, count=spawn.out_of)
        p = self._with_early_attributes(p)
        pose, spot = self._pose(p, self._seconds), self._spot(p)
        placed = p.given(
            position=pose.point(spot.position),
            normal=pose.normal(spot.normal),
            shape_color=spot.color,
        )
        position = placed.position + self._field(placed, "offset")
        placed = reduce(self._with_attribute, emitter.attributes, placed.given(position=position))
        velocity = self._launch(placed, pose) + pose.direction(self._field(placed, "velocity"))
        inherit = self._field(placed, "inherit")
        if not inherit.equals(0):
            velocity = velocity + self._source_velocity(p, spot.position) * inherit
        if pool.is_local and variant.is_placed_by_hand:
            position, velocity = to_birth_frame(pool.name, position, velocity)
        self.state = {
            "position": position,
            "velocity": velocity,
            "lifetime": maximum(self._field(placed, "lifetime"), 0.0),
            "mass": self._field(placed, "mass"),
        }

    def stores(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """A value for each of a pool's columns but a trail's. Those it knows nothing of are 0."""
        attributes = {f"attribute.{name}": value for name, value in self.attributes.items()}
        values = {
            **parts_of(self.state | attributes | {"was": self.state["position"]}),
            "id": self.id,
            "key": self.spawn.key,
            "born_step": uniform("step", UINT),
            "born_lead": self.spawn.lead,
            "hit_age": -1.0,
        }
        return {
            name: values.get(name, constant(0, dtype))
            for name, dtype in columns.items()
            if not name.startswith(("trail.", "trail_jumps."))
        }

    def _parent_variables(self) -> dict[str, Any]:
        """Those of every emitter that feeds this one. What this birth's parent lacks is 0."""
        world, parent = self._pool.world, self._variant.parent
        unknown = world.parent_samples(self._pool.name)
        variables = {name: rebuilt(name, x, lambda _: constant(0)) for name, x in unknown.items()}
        if parent is not None:
            for name, sample in world.pools[parent].layout.as_parent().items():
                variables[name] = rebuilt(f"event.{name}", sample, _from_event)
        return variables

    def _with_early_attributes(self, p: Scope) -> Scope:
        """Those that do not need the particle's place come first, so that most fields see them."""
        for name in self._emitter.attributes:
            with suppress(EffectError):
                p = self._with_attribute(p, name)
        return p

    def _with_attribute(self, p: Scope, name: str) -> Scope:
        if name not in self.attributes:
            slot = self._emitter.attributes[name]
            value = self._value(p, f"attribute.{name}", slot)
            with blame(slot.path):
                self.attributes[name] = self._pool.layout.as_attribute(name, value)
        return p.given(**{name: self.attributes[name]})

    def _value(self, p: Scope, name: str, slot: BoundField) -> Any:
        if name not in self._variant.given:
            return p(slot)
        sample = self._pool.layout.sample_of(name)
        return rebuilt(f"given.{name}", sample, lambda part: lookup(part, given_row()))

    def _field(self, p: Scope, name: str) -> Any:
        return self._value(p, name, getattr(self._emitter, name))

    def _pose(self, p: Scope, seconds: Any) -> Pose:
        pool, variant, size = self._pool, self._variant, p.dimensions
        if pool.is_local and variant.parent is None and not variant.is_placed_by_hand:
            axes, origin = birth_frame(pool.name, size)
            return Pose([Frame(origin, axes)])
        angles = self._field(p, "rotation") if "rotation" in variant.given else None
        pose = pool.body.pose(p, seconds, variant.is_steered, self._emitter, angles)
        if "position" in variant.given:
            return _with_origin(pose, self._field(p, "position"))
        if variant.parent is None:
            return pose
        index = lookup("child.index", nth_birth(), UINT).as_float()
        place, stride = (rebuilt(f"event.{x}", p.up, _from_event) for x in ("place", "stride"))
        pose = _with_origin(pose, place + stride * index)
        if self._emitter.align == "velocity":
            turn = from_up(p.variable("parent.velocity"))
            return Pose([*pose[:-1], pose[-1]._replace(turn=turn.after(pose[-1].turn))])
        return pose

    def _spot(self, p: Scope) -> ShapeSample:
        if self._emitter.region == "fill":
            number = (nth_birth() * uniform("birth.stride", UINT)).widen() + uniform("birth.first")
            site = number % editable(self._sites)
            place = rebuilt("lattice", p.up, lambda part: lookup(part, site))
            return ShapeSample(place, p.up, Color((1.0, 1.0, 1.0)))
        shape = self._pool.shape_of(self._emitter) or Point()
        return shape.sample(p, self._emitter.region)

    def _launch(self, p: Scope, pose: Pose) -> Vec:
        """The velocity that `direction`, `spread` and `speed` give, in the world."""
        way = "given" if "direction" in self._variant.given else self._emitter.direction
        if way in ("up", "normal"):
            axis = p.up if way == "up" else p.normal
        else:
            axis = normalize(self._field(p, "direction"))
        spread, stream = self._field(p, "spread"), self._emitter.spread.stream
        if not spread.equals(0):
            axis = from_up(axis)(_in_cone(p, clamp(spread, 0.0, 180.0) * (1 / 360), stream))
        axis = axis if way == "normal" else pose.direction(axis)
        return axis * self._field(p, "speed")

    def _source_velocity(self, p: Scope, point: Vec) -> Vec:
        if self._variant.parent is not None:
            return p.variable("parent.velocity")
        before, after = (self._pose(p, seconds) for seconds in glances(p, self._seconds))
        return velocity_between(p, before, after, point)


def _with_origin(pose: Pose, origin: Vec) -> Pose:
    """The pose, turned as it is, with the emitter's origin at a point of the world."""
    inner = [frame._replace(origin=origin * 0.0) for frame in pose]
    return Pose([*inner[:-1], inner[-1]._replace(origin=origin)])


def _in_cone(p: Scope, half_turns: Node, stream: str) -> Vec:
    """A direction within that angle of up, with none more likely than another."""
    share = p.random(f"{stream}.tilt")
    if p.dimensions == 2:
        turns = (2 * share - 1) * half_turns
        return vec(sine(turns), -cosine(turns))
    drop = share * 2 * sine(half_turns * 0.5) ** 2
    radius, around = sqrt(maximum(drop * (2 - drop), 0.0)), p.random(f"{stream}.around")
    return vec(radius * cosine(around), 1 - drop, radius * sine(around))
