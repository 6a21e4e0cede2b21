"""Where emitters and objects are, as graph code."""

from typing import NamedTuple

from motes.compiler.scalars import CONSTANT_UNIFORMS, scalars_plan
from motes.compiler.scales import is_scalable
from motes.compiler.variables import clock_scope, names_read
from motes.formula.graph import Node, uniform
from motes.formula.library import length, normalize, where
from motes.formula.operations import BOOL
from motes.formula.rotations import RotationMatrix, from_angles, from_up
from motes.formula.scope import BoundField, Scope
from motes.formula.vectors import Vec, each, uniform_vector
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.scene import Object
from motes.runtime.plan import POINTER_TRACK, BodyPlan

Posed = Object | Emitter

_TRACKED = ("position", "rotation", "scale")
_GLANCE = 0.125
"""Velocities come from the poses this share of a step before and after."""


class Frame(NamedTuple):
    """An affine transform that scales, then turns, then moves to `origin`."""

    origin: Vec
    turn: RotationMatrix
    scale: Node | Vec | float = 1.0
    scales_speeds: bool = False
    """An emitter's own scale does, and an object's does not."""

    def stretch(self, vector: Vec) -> Vec:
        return self.turn(vector * self.scale)

    def direction(self, vector: Vec) -> Vec:
        """Mirrored where the scale is negative, and turned. Its length stays."""
        return self.turn(vector * each(lambda part: where(part < 0, -1.0, 1.0), self.scale))


class Pose(tuple[Frame, ...]):
    """Frames from the innermost out: an emitter's own, then that of the object it rides on."""

    def point(self, point: Vec) -> Vec:
        for frame in self:
            point = frame.stretch(point) + frame.origin
        return point

    def stretch(self, vector: Vec) -> Vec:
        for frame in self:
            vector = frame.stretch(vector)
        return vector

    def velocity(self, vector: Vec) -> Vec:
        for frame in self:
            vector = frame.stretch(vector) if frame.scales_speeds else frame.direction(vector)
        return vector

    def normal(self, normal: Vec) -> Vec:
        for frame in self:
            is_even = not isinstance(frame.scale, Vec)
            normal = (
                frame.direction(normal) if is_even else frame.turn(normalize(normal / frame.scale))
            )
        return normal


def swept(name: str, size: int, seconds: Node | float) -> Vec:
    """A `Track`, that many seconds after the moment at which it was published."""
    return uniform_vector(name, size) + uniform_vector(f"{name}.rate", size) * seconds


def scope_after(p: Scope, seconds: Node | float) -> Scope:
    """The clock and the swept pointer, that many seconds into the step."""
    t = uniform("t_start", grows=True) + seconds
    return p.at_time(t).given(pointer=swept(POINTER_TRACK, p.dimensions, seconds))


def tracks_of(thing: Posed) -> tuple[str, ...]:
    """The names of the tracks of its position, its rotation, and its scale if it states one."""
    return tuple(f"track.{thing.path}.{x}" for x in _TRACKED[: 2 + is_scalable(thing)])


def scale_of(p: Scope, thing: Posed, seconds: Node | float, is_steered: bool) -> Node | Vec:
    """A body's scale, that many seconds into the step."""
    now = scope_after(p, seconds)
    return steered_scale(now, thing, seconds) if is_steered else now(thing.scale)


def steered_scale(now: Scope, thing: Posed, seconds: Node | float) -> Node | Vec:
    """What `move` has given, that many seconds into the step, or else its own formula."""
    if not is_scalable(thing):
        return now(thing.scale)
    track = tracks_of(thing)[2]
    given = swept(track, now.dimensions, seconds)
    return where(uniform(f"{track}.is_set", BOOL), given, now(thing.scale))


def body_plan(effect: Effect, p: Scope, thing: Posed, is_steered: bool) -> BodyPlan:
    size, pose = effect.dimensions, pose_of(effect, p, thing, 0.0, is_steered)
    columns = {n: pose.stretch(Vec(float(n == k) for k in range(size))) for n in range(size)}
    columns[3] = pose.point(Vec([0.0] * size))
    entries = scalars_plan(
        columns[n][row] if n in columns and row < size else 0.0
        for row in range(3)
        for n in range(4)
    )
    tracks = [name for each in with_mount(effect, thing) for name in tracks_of(each)]
    is_still = not is_steered and entries.inputs <= CONSTANT_UNIFORMS
    return BodyPlan(entries, (POINTER_TRACK, *(tracks if is_steered else ())), is_still)


def pose_of(
    effect: Effect,
    p: Scope,
    thing: Posed,
    seconds: Node | float,
    is_steered: bool,
    angles: Node | Vec | None = None,
) -> Pose:
    """A body's pose, that many seconds into the step. `angles` stand in for its rotation."""
    frames = [_frame_of(p, thing, seconds, is_steered, angles)]
    for mount in with_mount(effect, thing)[1:]:
        frames.append(_frame_of(clock_scope(effect, "to an object"), mount, seconds, is_steered))
    return Pose(frames)


def mount_of(effect: Effect, thing: Posed) -> Object | None:
    """The object that an emitter rides on."""
    return effect.objects[thing.object] if isinstance(thing, Emitter) and thing.object else None


def with_mount(effect: Effect, thing: Posed) -> list[Posed]:
    mount = mount_of(effect, thing)
    return [thing] if mount is None else [thing, mount]


def _frame_of(
    p: Scope,
    thing: Posed,
    seconds: Node | float,
    is_steered: bool,
    given_angles: Node | Vec | None = None,
) -> Frame:
    """The frame of a bound emitter or object. If it is steered, its tracks may override it."""
    now = scope_after(p, seconds)
    origin, angles = now(thing.position), now(thing.rotation)
    heading = None
    if isinstance(thing.align, BoundField):
        heading = now(thing.align)
    elif thing.align == "velocity":
        before, after = (scope_after(p, at)(thing.position) for at in glances(p, seconds))
        heading = after - before
        if "pointer" in names_read(thing.position):
            resting = uniform_vector(f"{POINTER_TRACK}.heading", p.dimensions)
            heading = where(length(heading) > 0, heading, resting)
    if is_steered:
        place, turn = tracks_of(thing)[:2]
        is_moved = uniform(f"{place}.is_set", BOOL)
        origin = where(is_moved, swept(place, p.dimensions, seconds), origin)
        given = swept(turn, 3, seconds)
        is_turned = uniform(f"{turn}.is_set", BOOL)
        angles = where(is_turned, given if p.dimensions == 3 else given.x, angles)
        if thing.align == "velocity" and heading is not None:
            heading = where(is_moved, uniform_vector(f"{place}.heading", p.dimensions), heading)
    turned = from_angles(angles if given_angles is None else given_angles)
    turned = turned if heading is None else from_up(heading).after(turned)
    return Frame(
        origin, turned, scale_of(p, thing, seconds, is_steered), isinstance(thing, Emitter)
    )


def glances(p: Scope, seconds: Node | float) -> tuple[Node, Node]:
    """The two times, around that one, whose poses give a velocity by central difference."""
    return seconds - p.dt * _GLANCE, seconds + p.dt * _GLANCE


def velocity_between(p: Scope, before: Pose, after: Pose, point: Vec) -> Vec:
    """The velocity of a point that the poses at the two `glances` carry."""
    # The origins are subtracted by themselves, while they are still wide.
    zero = point * 0.0
    moved = (after.point(zero) - before.point(zero)) + (
        after.stretch(point) - before.stretch(point)
    )
    return moved * (1 / (2 * _GLANCE * p.dt))
