"""Finds the wall that a particle meets, by following its path in each collider's moving frame."""

from math import inf
from typing import NamedTuple

import numpy as np

from motes.geometry.points import ZERO, Point, dot, length, minus, moved, point_at, times, unit
from motes.geometry.sphere_cast import MISS, Sweep, Touch, first_touch, nearest
from motes.geometry.surfaces import Record
from motes.runtime.collision_state import Candidate, CollisionScene, radius_at
from motes.runtime.collisions.frames import (
    is_near,
    skin_of,
    surface_velocity,
    to_frame,
    world_normal,
)


class Crossing(NamedTuple):
    """One candidate's way through one slice of an interval."""

    scene: CollisionScene
    candidate: Candidate
    poses: np.ndarray
    seconds: float
    push: Point
    """The acceleration that its forces give it."""


class Segment(NamedTuple):
    """A straight piece of a path. Its times are shares of the slice."""

    start: Point
    since: float
    end: Point
    until: float


class Hit(NamedTuple):
    """The first touch on a path. Its vectors are in the collider's frame."""

    collider: int
    """-1 if none is touched."""
    touch: Touch
    skin: float
    resting_place: Point


class Wall(NamedTuple):
    """A surface where it is touched, taken as flat."""

    normal: Point
    velocity: Point
    end_normal: Point
    end_level: float
    """At the path's end, a centre rests on it where `dot(end_normal, centre)` is this."""
    skin: float
    bend: float


NO_WALL = Wall(ZERO, ZERO, ZERO, -1.0, 0.0, 0.0)


def first_hit(crossing: Crossing, path: Segment, but: int) -> Hit:
    """The collider `but` is left out."""
    scene, first = crossing.scene, Hit(-1, MISS, 0.0, ZERO)
    for index in range(len(crossing.poses)):
        pose, radius = crossing.poses[index], radius_at(scene, crossing.candidate, index)
        skin = skin_of(pose, path.start, path.end, scene.meter + radius)
        if index != but and is_near(pose, path.start, path.end, radius + skin):
            start = to_frame(pose, path.start, path.since)
            way = minus(to_frame(pose, path.end, path.until), start)
            sweep = Sweep(start, way, radius + skin, 1e-3 * skin)
            touch = first_touch(scene.surfaces, index, point_at(pose.scale, 0), sweep)
            if touch.share <= 1.0 and touch.share < first.touch.share:
                resting = moved(moved(start, way, touch.share), touch.normal, skin - touch.gap)
                first = Hit(index, touch, skin, resting)
    return first


def shortened(path: Segment, share: float) -> Segment:
    end = moved(path.start, minus(path.end, path.start), share)
    return Segment(path.start, path.since, end, path.since + (path.until - path.since) * share)


def safe_part(crossing: Crossing, path: Segment) -> Segment:
    """As much of a path that ends on a wall as crosses none.

    In a turning frame a straight path is bent, so part of it is not part of the whole's chord.
    """
    if not crossing.scene.anything_turns or path.since == path.until:
        return path
    for share in (0.999, 0.9, 0.5):
        if first_hit(crossing, shortened(path, share), -1).collider < 0:
            return shortened(path, share)
    return shortened(path, 0.0)


def wall_at(crossing: Crossing, path: Segment, hit: Hit) -> Wall:
    pose, touch = crossing.poses[hit.collider], hit.touch
    _, _, place, time = shortened(path, touch.share)
    slope = world_normal(pose, touch.normal, path.until)
    level = dot(touch.normal, minus(hit.resting_place, to_frame(pose, ZERO, path.until)))
    shrink = 1.0 / length(slope)
    end_normal = times(slope, shrink)
    normal = unit(world_normal(pose, touch.normal, time)) if pose.moves else end_normal
    velocity = surface_velocity(pose, place, crossing.seconds)
    return Wall(normal, velocity, end_normal, level * shrink, hit.skin, touch.bend)


def height_over(
    scene: CollisionScene, index: int, pose: Record, point: Point, time: float, reach: float
) -> tuple[float, Point]:
    """The height over a collider, which may be infinite beyond reach, and the outward normal."""
    if not is_near(pose, point, point, reach):
        return inf, ZERO
    framed = to_frame(pose, point, time)
    height, outward = nearest(scene.surfaces, index, point_at(pose.scale, 0), framed, reach)
    return height, unit(world_normal(pose, outward, time))
