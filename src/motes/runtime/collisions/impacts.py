"""Takes a particle through one slice of an interval, from each wall that it meets to the next."""

from motes.backend.functions.values import Parts
from motes.geometry.points import Point, add, dot, length, minus, moved, set_column
from motes.geometry.surfaces import Record
from motes.runtime.collision_state import (
    ADHESION,
    FRICTION,
    KILLS,
    REBOUNDS,
    RESTITUTION,
    ROUGHNESS,
    Candidate,
    logged_vector,
    setting,
)
from motes.runtime.collisions import laws
from motes.runtime.collisions.frames import in_own_units, to_frame, to_world
from motes.runtime.collisions.response import (
    Arc,
    ParticleState,
    adhering,
    end_within,
    landed,
    leaning,
    pressure,
    sliding,
    with_velocity,
    wrapped,
)
from motes.runtime.collisions.walls import (
    NO_WALL,
    Crossing,
    Hit,
    Segment,
    Wall,
    first_hit,
    safe_part,
    shortened,
    wall_at,
)

MAX_TOUCHES = 100
"""In one slice. A particle that would need more gives up the rest of its way."""
_MAX_STALLS = 6
"""Touches in a row that get a sliding particle nowhere, as in the tip of a funnel."""


def cross_slice(
    crossing: Crossing, path: Segment, arc: Arc, free: ParticleState, end_age: float
) -> ParticleState:
    """`path` is the chord of `arc`, and `free` is how that would end if nothing were met."""
    candidate, velocity, clings_to = crossing.candidate, free.velocity, free.clings_to
    walls, stalls, index = (NO_WALL, NO_WALL, NO_WALL), 0, -1
    for touches in range(MAX_TOUCHES):
        hit = first_hit(crossing, path, -1)
        if hit.collider < 0:
            return ParticleState(
                path.end, velocity, clings_to, free.is_changed or touches > 0, False
            )
        index, collider = hit.collider, crossing.scene.colliders[hit.collider]
        wall, gone = wall_at(crossing, path, hit), shortened(path, hit.touch.share)
        place, seconds_left = gone.end, crossing.seconds * (path.until - gone.until)
        gone = safe_part(crossing, gone)
        adhesion = setting(candidate, collider, ADHESION)
        rest = landed(arc, path.end, wall, place, seconds_left)
        arc = adhering(rest, arc.seconds - rest.seconds, crossing.push, wall.normal, adhesion)
        clings_to = index if adhesion > 0.0 else clings_to

        closing = dot(minus(wall.velocity, arc.velocity), wall.normal)
        is_impact = laws.is_impact(closing, pressure(arc, wall), crossing.scene.dt)
        is_hit = collider.response != REBOUNDS or is_impact
        age, resting = max(end_age - arc.seconds, 0.0), moved(gone.end, wall.normal, wall.skin)
        if is_hit:
            _note_hit(candidate, age, closing, wall.normal, resting)
        if collider.response != REBOUNDS:
            _stop(crossing, hit, age, arc.velocity)
            return ParticleState(resting, arc.velocity, -1, True, True)

        arc, slides = _rebounded(candidate, collider, arc, wall, is_hit)
        walls = leaning(walls, wall, place, seconds_left) if touches else (wall, NO_WALL, NO_WALL)
        if slides:
            arc = sliding(arc, walls, setting(candidate, collider, FRICTION))
            end, velocity = end_within(arc, walls)
        else:
            end, velocity = end_within(arc, (wall, NO_WALL, NO_WALL))
        if slides and wall.bend > 0.0:
            carried = moved(place, wall.velocity, seconds_left)
            end, velocity = wrapped(end, velocity, crossing.push, wall, carried)
        path = Segment(gone.end, gone.until, end, path.until)
        stalls = stalls + 1 if slides and hit.touch.share < 1e-3 else 0
        if stalls == _MAX_STALLS:
            break
    velocity = walls[0].velocity if stalls else arc.velocity
    return ParticleState(_given_up(crossing, path, index), velocity, clings_to, True, False)


def _note_hit(
    candidate: Candidate, age: float, closing: float, normal: Point, place: Point
) -> None:
    arrays, row = candidate.arrays, candidate.row
    columns, ages = arrays.index_of, arrays.number(arrays.index_of.hit_age)
    if len(ages) and ages[row] < 0.0 and age <= arrays.lifetime[row]:
        ages[row], arrays.floats[columns.hit_speed, row] = age, max(closing, 0.0)
        set_column(arrays.vector(columns.hit_normal), row, normal)
        set_column(arrays.vector(columns.hit_position), row, place)


def _stop(crossing: Crossing, hit: Hit, age: float, velocity: Point) -> None:
    """Kills the particle, or sticks it to the collider."""
    arrays, row, index = crossing.candidate.arrays, crossing.candidate.row, hit.collider
    if crossing.scene.colliders[index].response == KILLS:
        arrays.lifetime[row] = min(arrays.lifetime[row], age)
    else:
        set_column(
            arrays.vector(arrays.index_of.anchor),
            row,
            in_own_units(crossing.poses[index], hit.resting_place),
        )
        arrays.holder[row] = index + 1
        if len(arrays.heading) and dot(velocity, velocity) > 0.0:
            set_column(arrays.heading, row, velocity)


def _rebounded(
    candidate: Candidate, collider: Record, arc: Arc, wall: Wall, is_hit: bool
) -> tuple[Arc, bool]:
    """The arc after an impact, and whether it is too low to leave the wall in this slice."""
    restitution = setting(candidate, collider, RESTITUTION) if is_hit else 0.0
    friction = setting(candidate, collider, FRICTION)
    relative = minus(arc.velocity, wall.velocity)
    closing = -dot(relative, wall.normal)
    # A chord can meet a wall that its arc is already leaving. That counts as grazing it.
    before, normal = Parts(moved(relative, wall.normal, min(closing, 0.0))), Parts(wall.normal)
    leaving = laws.rebound(before, normal, max(closing, 0.0), restitution, friction) + before
    roughness = setting(candidate, collider, ROUGHNESS)
    if is_hit and roughness > 0.0:
        direction = Parts(logged_vector(candidate, len(candidate.log) - 3))
        leaving = laws.scattered(leaving, normal, roughness, direction)
    arc = with_velocity(arc, add(wall.velocity, leaving))
    rising = dot(leaving, wall.normal) - wall.skin
    return arc, laws.stays_down(rising, pressure(arc, wall), arc.seconds)


def _given_up(crossing: Crossing, path: Segment, index: int) -> Point:
    """Leaves a particle where it is on the last collider that it met.

    If that would carry it through another, it is being crushed, and the slower one keeps it.
    """
    carried = _ridden(crossing.poses[index], path)
    ride = Segment(path.start, path.since, carried, path.until)
    other = first_hit(crossing, ride, index).collider
    kept = carried if other < 0 else _ridden(crossing.poses[other], path)
    return kept if length(minus(kept, path.start)) < length(minus(carried, path.start)) else carried


def _ridden(pose: Record, path: Segment) -> Point:
    return to_world(pose, in_own_units(pose, to_frame(pose, path.start, path.since)))
