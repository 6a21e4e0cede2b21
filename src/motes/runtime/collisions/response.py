"""Arcs against walls: when in its arc a particle lands, and how up to three walls bend the rest."""

from math import sqrt
from typing import NamedTuple

from motes.geometry.points import (
    Point,
    add,
    cross,
    dot,
    length,
    minus,
    moved,
    times,
    unit,
)
from motes.runtime.collisions import laws
from motes.runtime.collisions.arcs import quick_arc_factors
from motes.runtime.collisions.walls import NO_WALL, Wall

Walls = tuple[Wall, Wall, Wall]
"""The wall just met, and up to two others that the particle still leans on."""


class Arc(NamedTuple):
    """A flight under `dv/dt = push - drag * v`, up to the end of a slice."""

    origin: Point
    velocity: Point
    push: Point
    drag: float
    seconds: float


class ParticleState(NamedTuple):
    """Where the resolver has got a particle to."""

    position: Point
    velocity: Point
    clings_to: int
    """The index of a collider, or -1."""
    is_changed: bool
    """Whether it has left the flight that the motion graph gave it."""
    has_stopped: bool


def with_velocity(arc: Arc, velocity: Point) -> Arc:
    return Arc(arc.origin, velocity, arc.push, arc.drag, arc.seconds)


def with_push(arc: Arc, push: Point) -> Arc:
    return Arc(arc.origin, arc.velocity, push, arc.drag, arc.seconds)


def along(arc: Arc, seconds: float) -> tuple[Point, Point]:
    """The position and velocity after this long."""
    kept, coasted, pushed = _factors(arc.drag, seconds)
    position = moved(moved(arc.origin, arc.velocity, coasted), arc.push, pushed)
    return position, moved(times(arc.velocity, kept), arc.push, coasted)


def arc_between(
    origin: Point, velocity: Point, end_velocity: Point, drag: float, seconds: float
) -> Arc:
    kept, coasted, _ = _factors(drag, seconds)
    push = times(moved(end_velocity, velocity, -kept), 1.0 / coasted if seconds > 1e-9 else 0.0)
    return Arc(origin, velocity, push, drag, seconds)


def landed(arc: Arc, end: Point, wall: Wall, place: Point, seconds_left: float) -> Arc:
    """The rest of the arc, from where it meets a wall that its chord meets at `place`.

    The chord finds the wall, but its speed there is the arc's mean, which would gain or lose
    energy at each bounce. So the height over the wall is fitted with a parabola.
    """
    rising = dot(wall.velocity, wall.normal)
    last = min(dot(minus(end, place), wall.normal) - rising * seconds_left, 0.0)
    first = dot(minus(arc.origin, place), wall.normal) + rising * (arc.seconds - seconds_left)
    first = first if first > 3.0 * wall.skin else 0.0
    slope = (dot(arc.velocity, wall.normal) - rising) * arc.seconds
    left = arc.seconds * (1.0 - laws.share_flown(first, last, slope))
    position, velocity = along(arc, arc.seconds - left)
    height = dot(minus(position, place), wall.normal) - rising * (seconds_left - left)
    # Drag takes speed in step with distance, which makes up for the parabola where it is strong.
    velocity = moved(velocity, wall.normal, arc.drag * height)
    return Arc(moved(position, wall.normal, -height), velocity, arc.push, arc.drag, left)


def adhering(arc: Arc, flown: float, forces: Point, normal: Point, adhesion: float) -> Arc:
    """Turns the pull of adhesion toward a wall. What it did along that, in flight, is undone."""
    pull = minus(arc.push, forces)
    velocity = moved(arc.velocity, moved(pull, normal, -dot(pull, normal)), -flown)
    return Arc(arc.origin, velocity, moved(forces, normal, -adhesion), arc.drag, arc.seconds)


def leaning(walls: Walls, wall: Wall, place: Point, seconds_left: float) -> Walls:
    """Adds a wall, and forgets those that the particle has left or that are the same one."""
    second = third = NO_WALL
    for older in (walls[2], walls[1], walls[0]):
        carried = moved(place, older.velocity, seconds_left)
        gap = dot(older.end_normal, carried) - older.end_level
        if gap <= 3.0 * older.skin and -0.9995 < dot(older.normal, wall.normal) < 0.999999:
            second, third = older, second
    return wall, second, third


def sliding(arc: Arc, walls: Walls, friction: float) -> Arc:
    """The arc as the walls and their friction bend it."""
    wall = walls[0]
    velocity = _velocity_within(arc.velocity, walls)
    free = along(with_velocity(arc, velocity), arc.seconds)[1]
    held = _velocity_within(free, walls)
    relative = minus(held, wall.velocity)
    pressed = length(minus(held, free))
    turning = max(wall.bend * dot(relative, relative) * arc.seconds, -pressed)
    relative = times(relative, 1.0 - laws.share_lost(length(relative), friction, pressed + turning))
    if turning < 0.0:  # It follows a ball's outside as far as its forces hold it there.
        relative = times(unit(moved(relative, wall.normal, turning)), length(relative))
    end_velocity = add(relative, wall.velocity)
    return arc_between(arc.origin, velocity, end_velocity, arc.drag, arc.seconds)


def end_within(arc: Arc, walls: Walls) -> tuple[Point, Point]:
    """Where the arc ends, kept off the walls, and its velocity there."""
    position, velocity = along(arc, arc.seconds)
    a, b, c = walls
    normals = a.end_normal, b.end_normal, c.end_normal
    return _within(position, normals, (a.end_level, b.end_level, c.end_level)), velocity


def wrapped(
    end: Point, velocity: Point, push: Point, wall: Wall, place: Point
) -> tuple[Point, Point]:
    """Bends a slide from `place` round the inside of a sphere, which a tangent leaves at once."""
    centre = moved(place, wall.end_normal, 1.0 / wall.bend)
    radius = dot(centre, wall.end_normal) - wall.end_level
    if length(minus(end, centre)) <= radius:
        return end, velocity
    outward, relative = unit(minus(end, centre)), minus(velocity, wall.velocity)
    turned = unit(moved(relative, outward, -dot(relative, outward)))
    bent = moved(centre, outward, radius)
    speed = sqrt(max(dot(relative, relative) + 2.0 * dot(push, minus(bent, end)), 0.0))
    return bent, moved(wall.velocity, turned, speed)


def pressure(arc: Arc, wall: Wall) -> float:
    """The acceleration toward a wall, as the wall sees it."""
    relative = minus(arc.velocity, wall.velocity)
    across = cross(relative, wall.normal)
    pushing = -dot(moved(arc.push, wall.velocity, -arc.drag), wall.normal)
    return max(max(wall.bend, 0.0) * dot(across, across) + pushing, 0.0)


def _factors(drag: float, seconds: float) -> tuple[float, float, float]:
    return quick_arc_factors(drag, seconds) if drag else (1.0, seconds, 0.5 * seconds * seconds)


def _velocity_within(velocity: Point, walls: Walls) -> Point:
    a, b, c = walls
    levels = dot(a.velocity, a.normal), dot(b.velocity, b.normal), dot(c.velocity, c.normal)
    return _within(velocity, (a.normal, b.normal, c.normal), levels)


def _within(
    point: Point, normals: tuple[Point, Point, Point], levels: tuple[float, float, float]
) -> Point:
    """Lifts a point over three planes: onto one, along it to a crease, along that to a corner."""
    point = _lifted(point, normals[0], normals[0], levels[0])
    second, third = (1, 2) if dot(point, normals[1]) < levels[1] else (2, 1)
    if dot(point, normals[second]) >= levels[second]:
        return point
    crease = cross(normals[0], normals[second])
    point = _lifted(point, cross(crease, normals[0]), normals[second], levels[second])
    return _lifted(point, unit(crease), normals[third], levels[third])


def _lifted(point: Point, way: Point, normal: Point, level: float) -> Point:
    depth, rate = level - dot(point, normal), dot(way, normal)
    is_liftable = depth > 0.0 and abs(rate) > 1e-3 * length(way)
    return moved(point, way, depth / rate) if is_liftable else point
