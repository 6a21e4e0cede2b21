"""What a particle is at the moment of its birth, as graph code."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from motes.base.errors import EffectError, blame
from motes.compiler.carrier import birth_frame, to_birth_frame
from motes.compiler.layout import Layout
from motes.compiler.poses import (
    Frame,
    Pose,
    glances,
    pose_of,
    scale_of,
    scope_after,
    velocity_between,
)
from motes.compiler.scales import is_scalable, mean_factor, particle_scale
from motes.compiler.variables import BEFORE_BIRTH, clock_scope, names_read
from motes.formula.elementary import cosine, sine
from motes.formula.graph import (
    Node,
    as_node,
    constant,
    editable,
    lane,
    lookup,
    maximum,
    select,
    uniform,
)
from motes.formula.hashing import hash32
from motes.formula.library import clamp, normalize, sqrt, vec, where
from motes.formula.operations import FLOAT, UINT
from motes.formula.program import Program
from motes.formula.rotations import from_up
from motes.formula.scope import BoundField, Scope, bound
from motes.formula.vectors import Color, Value, Vec, as_vec, each, parts_of, rebuilt
from motes.model.description import bind, unbound
from motes.model.emitter import Emitter
from motes.model.interactions import Interaction
from motes.model.shapes import Point, Shape, ShapeSample
from motes.model.shapes.painting import ColorGrid
from motes.runtime.plan import BirthPlan, GraphPlan

_FILL_METERS = 0.05


class Variant(NamedTuple):
    """What sets one of an emitter's birth graphs apart from the others."""

    is_steered: bool = False
    parent: str | None = None
    """The emitter whose rule gives the births."""
    given: tuple[str, ...] = ()
    """Fields and attributes whose values are read from tables, by `given_row`."""
    changes: tuple[tuple[str, Hashable], ...] = ()
    """Fields that are replaced."""

    @property
    def is_placed_by_hand(self) -> bool:
        """Whether its births have a pose of their own, in place of the emitter's."""
        return bool({"position", "rotation", "scale"} & {*self.given, *dict(self.changes)})


class SpawnInfo(NamedTuple):
    """Which birth a row is. `lead` is the share of the step that is left after it."""

    key: Node
    lead: Node
    number: Node
    out_of: Node
    strip: Node
    """A number that the births of one ribbon share."""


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
        lead, strip = lookup("child.lead", nth).widen(), _from_event("event.strip", UINT)
        return SpawnInfo(key, lead, index.widen(), count.widen(), strip)
    nth = nth * uniform("birth.stride", UINT)
    key = hash32(hash32(nth + uniform("birth.first", UINT)) ^ uniform("birth.series", UINT))
    number, whole = nth.widen() + uniform("birth.first"), uniform("birth.whole")
    lead = clamp(1 - (uniform("birth.origin") + number * uniform("birth.gap")))
    # A loop's bursts have the same series in every cycle, so the step tells them apart.
    strip = uniform("birth.series", UINT) ^ hash32(select(whole > 0, uniform("step", UINT), 0))
    return SpawnInfo(key, lead, where(whole > 0, number, 0.0), maximum(whole, 1.0), strip)


def birth_plan(
    layout: Layout, parents: Mapping[str, Layout], shape: Shape | None, variant: Variant
) -> BirthPlan:
    """`shape` is what the emitter emits from, unless the variant changes that."""
    effect, emitter, tables = layout.effect, layout.emitter, {}
    if variant.changes:
        changed = unbound(emitter).replace(**dict(variant.changes))
        emitter = bind(changed.fitted(effect.dimensions), emitter.path, emitter.stream)
        shape = shape if emitter.shape == layout.emitter.shape else emitter.shape
    with blame(f"{emitter.path}.region"):
        if emitter.region == "fill":
            tables = _lattice(shape, effect.dimensions, _rest_spacing(emitter, effect.meter))
            grid = _color_grid(emitter, shape, effect.dimensions)
            tables |= grid.tables if grid else {}
        elif shape is not None:
            tables = shape.tables(effect.dimensions, emitter.region, _is_colored(emitter))
    sites = len(tables.get("lattice.0", ()))
    with blame(emitter.path):
        birth = Birth(layout, parents, emitter, shape, variant, sites)
        return BirthPlan(GraphPlan(Program(birth.stores()), tables), birth.lifetime, sites)


def _is_colored(emitter: Emitter) -> bool:
    return "shape_color" in names_read(emitter)


def _color_grid(emitter: Emitter, shape: Shape | None, dimensions: int) -> ColorGrid | None:
    return shape.color_grid(dimensions) if shape and _is_colored(emitter) else None


def _rest_spacing(emitter: Emitter, meter: float) -> float:
    spacings = [f.rest_spacing(meter) for f in emitter.forces if isinstance(f, Interaction)]
    return next(filter(None, spacings), _FILL_METERS * meter)


def _lattice(shape: Shape | None, dimensions: int, spacing: float) -> dict[str, np.ndarray]:
    sites = np.empty(0) if shape is None else shape.lattice(dimensions, spacing)
    if not len(sites):
        raise EffectError(f'"fill" needs a shape with room for particles {spacing:g} apart.')
    return {f"lattice.{axis}": np.ascontiguousarray(sites[:, axis]) for axis in range(dimensions)}


class Birth:
    """The graph of a newborn particle, from an emitter's birth fields."""

    def __init__(
        self,
        layout: Layout,
        parents: Mapping[str, Layout],
        emitter: Emitter,
        shape: Shape | None,
        variant: Variant,
        sites: int = 1,
    ) -> None:
        self._layout, self._parents, self._emitter = layout, parents, emitter
        self._shape, self._variant, self._sites = shape or Point(), variant, sites
        self.spawn = spawn = spawn_info(variant)
        self.attributes: dict[str, Value] = {}
        self.id = nth_birth() + uniform("birth.id", UINT)
        p = clock_scope(layout.effect, BEFORE_BIRTH, key=spawn.key)
        self._seconds = (1 - spawn.lead) * p.dt
        p = scope_after(p, self._seconds).given(**self._parent_variables())
        p = p.given(id=self.id.widen(), index=spawn.number, count=spawn.out_of)
        p = self._with_early_attributes(p)
        pose, on_shape = self._pose(p, self._seconds), self._sample_shape(p)
        placed = p.given(
            position=pose.point(on_shape.position),
            normal=pose.normal(on_shape.normal),
            shape_color=on_shape.color,
        )
        scale, mounts_scale = self._scales(p, pose)
        position = placed.position + self._field(placed, "offset") * scale
        placed = reduce(self._with_attribute, emitter.attributes, placed.given(position=position))
        velocity = self._launch(placed, pose) + pose.velocity(self._field(placed, "velocity"))
        inherit = self._field(placed, "inherit")
        if not inherit.equals(0):
            velocity = velocity + self._source_velocity(p, on_shape.position) * inherit
            if on_shape.velocity is not None:
                velocity = velocity + pose.stretch(on_shape.velocity) * inherit
        if layout.is_local and variant.is_placed_by_hand:
            position, velocity = to_birth_frame(position, velocity)
        self.lifetime = maximum(self._field(placed, "lifetime"), 0.0)
        self._state = {"position": position, "was": position, "velocity": velocity}
        self._state |= {"lifetime": self.lifetime, "mass": self._field(placed, "mass")}
        self._state["scale"] = particle_scale(scale, mounts_scale)

    def stores(self) -> dict[str, Node | float]:
        """A value for each of a pool's columns but a trail's. Those it knows nothing of are 0."""
        attributes = {f"attribute.{name}": value for name, value in self.attributes.items()}
        values: dict[str, Node | float] = {
            **parts_of(self._state | attributes),
            "id": self.id,
            "key": self.spawn.key,
            "born_step": uniform("step", UINT),
            "born_lead": self.spawn.lead,
            "hit_age": -1.0,
            "strip": self.spawn.strip,
        }
        return {
            name: values.get(name, constant(0, dtype))
            for name, dtype in self._layout.columns.items()
            if not name.startswith(("trail.", "trail_jumps."))
        }

    def _parent_variables(self) -> dict[str, Value]:
        """The variables of all emitters that feed this one. What this birth's parent lacks is 0."""
        variables = {
            name: rebuilt(name, sample, lambda _: constant(0))
            for layout in self._parents.values()
            for name, sample in layout.as_parent().items()
        }
        if self._variant.parent is not None:
            for name, sample in self._parents[self._variant.parent].as_parent().items():
                variables[name] = rebuilt(f"event.{name}", sample, _from_event)
        return variables

    def _with_early_attributes(self, p: Scope) -> Scope:
        """Adds the attributes that do not need the particle's place, for most fields to read."""
        for name in self._emitter.attributes:
            with suppress(EffectError):
                p = self._with_attribute(p, name)
        return p

    def _with_attribute(self, p: Scope, name: str) -> Scope:
        if name not in self.attributes:
            field = bound(self._emitter.attributes[name])
            value = self._value(p, f"attribute.{name}", field)
            with blame(field.path):
                self.attributes[name] = self._layout.as_attribute(name, value)
        return p.given(**{name: self.attributes[name]})

    def _value(self, p: Scope, name: str, field: BoundField) -> Any:
        if name not in self._variant.given:
            return p(field)
        sample = self._layout.sample_of(name)
        return rebuilt(f"given.{name}", sample, lambda part: lookup(part, given_row()))

    def _field(self, p: Scope, name: str) -> Any:
        return self._value(p, name, getattr(self._emitter, name))

    def _pose(self, p: Scope, seconds: Node) -> Pose:
        layout, variant, size = self._layout, self._variant, p.dimensions
        if layout.is_local and variant.parent is None and not variant.is_placed_by_hand:
            axes, origin = birth_frame(size)
            return Pose([Frame(origin, axes)])
        angles = self._field(p, "rotation") if "rotation" in variant.given else None
        pose = pose_of(layout.effect, p, self._emitter, seconds, variant.is_steered, angles)
        if "scale" in variant.given or "scale" in dict(variant.changes):
            pose = Pose([pose[0]._replace(scale=self._field(p, "scale")), *pose[1:]])
        if "position" in variant.given:
            return _with_origin(pose, self._field(p, "position"))
        if variant.parent is None:
            return pose
        index = lookup("child.index", nth_birth(), UINT).as_float()
        place, stride = (rebuilt(f"event.{x}", p.up, _from_event) for x in ("place", "stride"))
        pose = _with_origin(pose, place + stride * index)
        if self._emitter.align == "velocity":
            turn = from_up(as_vec(p.variable("parent.velocity")))
            return Pose([*pose[:-1], pose[-1]._replace(turn=turn.after(pose[-1].turn))])
        return pose

    def _scales(self, p: Scope, pose: Pose) -> tuple[Value, Value | None]:
        """The emitter's own, and that of the object that it rides on."""
        own, *mounts = (each(as_node, frame.scale) for frame in pose)
        if not pose[0].scales_speeds:  # A local emitter's frame has it in its axes.
            own = scale_of(p, self._emitter, self._seconds, self._variant.is_steered)
        return own, next(iter(mounts), None)

    def _sample_shape(self, p: Scope) -> ShapeSample:
        if self._emitter.region == "fill":
            number = (nth_birth() * uniform("birth.stride", UINT)).widen() + uniform("birth.first")
            site = number % editable(self._sites)
            place = rebuilt("lattice", p.up, lambda part: lookup(part, site))
            grid = _color_grid(self._emitter, self._shape, p.dimensions)
            return ShapeSample(place, p.up, grid.at(place) if grid else Color((1.0, 1.0, 1.0)))
        return self._shape.sample(p, self._emitter.region, _is_colored(self._emitter))

    def _launch(self, p: Scope, pose: Pose) -> Vec:
        """The velocity that `direction`, `spread` and `speed` give, in the world."""
        way = "given" if "direction" in self._variant.given else self._emitter.direction
        if way in ("up", "normal"):
            axis = p.up if way == "up" else p.normal
        else:
            axis = normalize(self._field(p, "direction"))
        spread, stream = self._field(p, "spread"), bound(self._emitter.spread).stream
        if not spread.equals(0):
            axis = from_up(axis)(_in_cone(p, clamp(spread, 0.0, 180.0) * (1 / 360), stream))
        if way != "normal":
            axis = pose.velocity(axis)
        elif is_scalable(self._emitter) and pose[0].scales_speeds:
            axis *= mean_factor(particle_scale(each(as_node, pose[0].scale)), p.dimensions)
        return axis * self._field(p, "speed")

    def _source_velocity(self, p: Scope, point: Vec) -> Vec:
        if self._variant.parent is not None:
            return as_vec(p.variable("parent.velocity"))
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
