"""The resolver: flies each candidate again, from wall to wall, until its time is used up.

A particle only ever moves along paths that were swept and found clear. Whatever the physics
asks for, it cannot end on the far side of a surface.
"""

from typing import NamedTuple

import numpy as np

from motes.engine.contacts.layout import (
    ADHESION,
    AGE,
    DRAG,
    FRICTION,
    KILLS,
    RADIUS,
    REBOUNDS,
    RESTITUTION,
    ROUGHNESS,
    SPAN,
    START,
    START_VELOCITY,
    STICKS,
    WHOLE_LEG,
    WOBBLE,
    WORLD_FROM_OBJECT,
    Course,
    Particles,
)
from motes.engine.contacts.response import (
    Arc,
    along,
    arc_between,
    end_within,
    landed,
    leaning,
    pressure,
    rebound,
    sliding,
    wrapped,
)
from motes.engine.contacts.triage import BATCH, list_needy
from motes.engine.contacts.walls import (
    NO_WALL,
    Path,
    Wall,
    earliest_touch,
    height_over,
    in_own_units,
    logged,
    resting_place,
    safe_part,
    setting,
    shortened,
    skin_of,
    surface_velocity,
    to_frame,
    transformed,
    wall_at,
)
from motes.geometry.points import (
    ZERO,
    Point,
    column_of,
    dot,
    length,
    minus,
    moved,
    set_column,
)

MOST_TOUCHES = 100
"""In one slice. A particle that would need more gives up the rest of its way."""
MOST_STALLS = 6


class Particle(NamedTuple):
    """One row, and what holds for it through the whole leg."""

    arrays: Particles
    log: np.ndarray
    row: int
    push: Point


class State(NamedTuple):
    position: Point
    velocity: Point
    clings_to: int
    is_changed: bool
    has_stopped: bool


def resolve(
    course: Course, arrays: Particles, log: np.ndarray, flags: np.ndarray, start: int, stop: int
) -> None:
    """Resolves the flagged rows, and clears their flags."""
    rows = np.empty(BATCH, np.int64)
    while start < stop:
        needy = list_needy(course, arrays, log, flags, start, min(start + BATCH, stop), rows)
        for n in range(needy):
            if _holder(course, arrays, rows[n]) <= 0:
                _fly(course, arrays, log, rows[n])
            if _holder(course, arrays, rows[n]) > 0:
                _carry(course, arrays, log, rows[n])
        start += BATCH


def _holder(course: Course, arrays: Particles, row: int) -> int:
    """Checked, because it is used as an index and may have come from a file."""
    is_valid = len(arrays.holder) and abs(arrays.holder[row]) <= len(course.obstacles)
    return int(arrays.holder[row]) if is_valid else 0


def _fly(course: Course, arrays: Particles, log: np.ndarray, row: int) -> None:
    """Times here count slices from the leg's begin."""
    start, velocity = logged(log, START, row), logged(log, START_VELOCITY, row)
    free_end, free_velocity = column_of(arrays.position, row), column_of(arrays.velocity, row)
    span, drag, age = log[SPAN, row], log[DRAG, row], log[AGE, row]
    push = arc_between(start, velocity, free_velocity, drag, span).push
    particle, slices = Particle(arrays, log, row, push), len(course.poses)
    seconds = course.seconds / slices
    begin = min(max(0.0, -age / seconds), slices)
    end = begin + span / seconds if begin + span / seconds < slices * WHOLE_LEG else 1.0 * slices
    first = min(int(begin), slices - 1)
    last = max(first, min(int(end), slices - 1))
    state = State(start, velocity, -1 - _holder(course, arrays, row), False, False)
    if age <= 0.0:
        state = _off_its_birthplace(course, course.poses[first], particle, state, begin - first)
    for index in range(first, last + 1):
        poses, since, until = course.poses[index], max(begin - index, 0.0), min(end - index, 1.0)
        arc = Arc(state.position, state.velocity, push, drag, seconds * (until - since))
        if state.clings_to >= 0:
            arc, state = _clinging(course, poses, particle, arc, state, since)
        is_as_flown = index == last and not state.is_changed
        target, velocity = (free_end, free_velocity) if is_as_flown else along(arc, arc.seconds)
        path = Path(state.position, since, target, until)
        state = State(target, velocity, state.clings_to, state.is_changed, False)
        state = _cross(course, poses, particle, path, arc, state, age + seconds * (index + until))
        if state.has_stopped:
            break
    if state.is_changed:
        set_column(arrays.position, row, state.position)
        set_column(arrays.velocity, row, state.velocity)
        if len(arrays.holder) and not state.has_stopped:
            arrays.holder[row] = -1 - state.clings_to


def _cross(
    course: Course,
    poses: np.ndarray,
    particle: Particle,
    path: Path,
    arc: Arc,
    free: State,
    end_age: float,
) -> State:
    """Takes a particle through one slice. `free` is how it would end if nothing were met."""
    seconds, log, row = course.seconds / len(course.poses), particle.log, particle.row
    velocity, clings_to = free.velocity, free.clings_to
    walls, stalls, index = (NO_WALL, NO_WALL, NO_WALL), 0, -1
    for touches in range(MOST_TOUCHES):
        index, touch, skin = earliest_touch(course, poses, path, log, row, -1)
        if index < 0:
            return State(path.end, velocity, clings_to, free.is_changed or touches > 0, False)
        obstacle, pose = course.obstacles[index], poses[index]
        wall, gone = wall_at(pose, path, touch, skin, seconds), shortened(path, touch.share)
        place, seconds_left = gone.end, seconds * (path.until - gone.until)
        gone = safe_part(course, poses, gone, log, row)
        arc = landed(arc, path.end, wall, place, seconds_left)
        adhesion = setting(obstacle, ADHESION, log, row)
        push = moved(particle.push, wall.normal, -adhesion)
        arc = Arc(arc.origin, arc.velocity, push, arc.drag, arc.seconds)
        clings_to = index if adhesion > 0.0 else clings_to

        closing = dot(minus(wall.velocity, arc.velocity), wall.normal)
        is_hit = obstacle.response != REBOUNDS or closing > 2.0 * pressure(arc, wall) * course.dt
        age, resting = max(end_age - arc.seconds, 0.0), moved(gone.end, wall.normal, skin)
        if is_hit:
            _note_hit(particle.arrays, row, age, closing, wall.normal, resting)
        if obstacle.response == KILLS:
            particle.arrays.lifetime[row] = min(particle.arrays.lifetime[row], age)
        elif obstacle.response == STICKS:
            anchor = in_own_units(pose, resting_place(pose, path, touch, skin))
            set_column(particle.arrays.anchor, row, anchor)
            particle.arrays.holder[row] = index + 1
        if obstacle.response != REBOUNDS:
            return State(resting, arc.velocity, -1, True, True)

        arc, slides = _rebounded(arc, wall, is_hit, obstacle, log, row)
        walls = leaning(walls, wall, place, seconds_left)
        if slides:
            arc = sliding(arc, walls, setting(obstacle, FRICTION, log, row))
        end, velocity = end_within(arc, walls if slides else (wall, NO_WALL, NO_WALL))
        if slides and wall.bend > 0.0:
            carried = moved(place, wall.velocity, seconds_left)
            end, velocity = wrapped(end, velocity, particle.push, wall, carried)
        path = Path(gone.end, gone.until, end, path.until)
        stalls = stalls + 1 if slides and touch.share < 1e-3 else 0
        if stalls == MOST_STALLS:
            break
    velocity = walls[0].velocity if stalls else arc.velocity
    return State(_given_up(course, poses, particle, path, index), velocity, clings_to, True, False)


def _rebounded(
    arc: Arc, wall: Wall, is_hit: bool, obstacle: np.record, log: np.ndarray, row: int
) -> tuple[Arc, bool]:
    """The arc after an impact, and whether it is too low to leave the wall in this slice."""
    restitution = setting(obstacle, RESTITUTION, log, row) if is_hit else 0.0
    roughness = min(setting(obstacle, ROUGHNESS, log, row), 1.0) if is_hit else 0.0
    scatter = logged(log, len(log) - 3, row) if roughness > 0.0 else ZERO
    friction = setting(obstacle, FRICTION, log, row)
    velocity = rebound(arc.velocity, wall, restitution, friction, roughness, scatter)
    arc = Arc(arc.origin, velocity, arc.push, arc.drag, arc.seconds)
    leaving = dot(minus(velocity, wall.velocity), wall.normal)
    return arc, leaving <= 0.5 * pressure(arc, wall) * arc.seconds + wall.skin


def _given_up(
    course: Course, poses: np.ndarray, particle: Particle, path: Path, index: int
) -> Point:
    """Leaves a particle where it is on the last obstacle that it met.

    If that would carry it through another, it is being crushed, and the slower one keeps it.
    """
    carried = _ridden(poses[index], path)
    ride = Path(path.start, path.since, carried, path.until)
    other = earliest_touch(course, poses, ride, particle.log, particle.row, index)[0]
    kept = carried if other < 0 else _ridden(poses[other], path)
    return kept if length(minus(kept, path.start)) < length(minus(carried, path.start)) else carried


def _ridden(pose: np.ndarray, path: Path) -> Point:
    local = in_own_units(pose, to_frame(pose, path.start, path.since))
    return transformed(pose, WORLD_FROM_OBJECT, local)


def _note_hit(
    arrays: Particles, row: int, age: float, closing: float, normal: Point, place: Point
) -> None:
    if len(arrays.hit_age) and arrays.hit_age[row] < 0.0 and age <= arrays.lifetime[row]:
        arrays.hit_age[row], arrays.hit_speed[row] = age, max(closing, 0.0)
        set_column(arrays.hit_normal, row, normal)
        set_column(arrays.hit_position, row, place)


def _carry(course: Course, arrays: Particles, log: np.ndarray, row: int) -> None:
    """Moves a stuck particle with its obstacle, and lets go if the surface there has gone."""
    slices, index = len(course.poses), int(arrays.holder[row]) - 1
    pose, obstacle = course.poses[slices - 1, index], course.obstacles[index]
    position = transformed(pose, WORLD_FROM_OBJECT, column_of(arrays.anchor, row))
    set_column(arrays.position, row, position)
    set_column(arrays.velocity, row, surface_velocity(pose, position, course.seconds / slices))
    if obstacle.is_reshaped:
        reach = _resting_reach(course, pose, obstacle, position, log, row)
        if abs(height_over(course, index, pose, position, 1.0, reach)[0]) > reach:
            arrays.holder[row] = 0


def _resting_reach(
    course: Course, pose: np.ndarray, obstacle: np.record, point: Point, log: np.ndarray, row: int
) -> float:
    """A particle that lies on the obstacle is within this distance of it."""
    radius = max(setting(obstacle, RADIUS, log, row), course.least_radius)
    return radius + 8.0 * skin_of(pose, point, point, course.meter + radius)


def _off_its_birthplace(
    course: Course, poses: np.ndarray, particle: Particle, state: State, time: float
) -> State:
    """Moves a particle that is born on a surface to the side that it heads for, or the outside."""
    position, velocity, clings_to, is_changed, _ = state
    for index in range(len(poses)):
        pose, obstacle = poses[index], course.obstacles[index]
        skin = skin_of(pose, position, position, course.meter)
        reach = 1.5 * skin + (obstacle.slack + pose[WOBBLE] if obstacle.slack > 0.0 else 0.0)
        height, outward = height_over(course, index, pose, position, time, reach)
        if abs(height) <= reach:
            surface = surface_velocity(pose, position, course.seconds / len(course.poses))
            rising = max(dot(velocity, outward), dot(minus(velocity, surface), outward))
            side = -1.0 if rising < -1e-5 * length(velocity) else 1.0
            position = moved(position, outward, side * max(2.0 * skin - side * height, 0.0))
            if setting(obstacle, ADHESION, particle.log, particle.row) > 0.0:
                clings_to = index
            is_changed = True
    return State(position, velocity, clings_to, is_changed, False)


def _clinging(
    course: Course, poses: np.ndarray, particle: Particle, arc: Arc, state: State, time: float
) -> tuple[Arc, State]:
    """Adds the pull of adhesion, which reaches as far as one step can stray from a curve."""
    index, seconds = state.clings_to, course.seconds / len(course.poses)
    pose, obstacle = poses[index], course.obstacles[index]
    adhesion = setting(obstacle, ADHESION, particle.log, particle.row)
    speed = length(minus(arc.velocity, surface_velocity(pose, arc.origin, seconds)))
    reach = _resting_reach(course, pose, obstacle, arc.origin, particle.log, particle.row)
    reach += (2.0 * adhesion * course.dt + 0.2 * speed) * course.dt
    height, outward = height_over(course, index, pose, arc.origin, time, reach)
    if abs(height) <= reach:
        push = moved(arc.push, outward, -adhesion if height >= 0.0 else adhesion)
        arc = Arc(arc.origin, arc.velocity, push, arc.drag, arc.seconds)
    else:
        index = -1
    return arc, State(state.position, state.velocity, index, True, False)
