"""Particles that are on a surface as a slice begins: born on it, clinging to it or stuck to it."""

from math import inf

from motes.engine.contacts.frames import skin_of, surface_velocity
from motes.engine.contacts.layout import ADHESION, Candidate, Course, radius_at, setting
from motes.engine.contacts.response import Arc, State, with_push
from motes.engine.contacts.walls import Crossing, height_over
from motes.geometry.points import Point, column_of, dot, length, minus, moved
from motes.geometry.surfaces import SPHERE, Record

_SHRINKAGE = 0.01
"""Midway through a slice, lengths in a turning obstacle's frame are short by under this share."""


def off_its_birthplace(crossing: Crossing, state: State, time: float) -> State:
    """Moves a particle that is born on a surface to the side that it heads for, or the outside."""
    course, carry = crossing.course, crossing.candidate.arrays.carry
    position, velocity, clings_to, is_changed, _ = state
    for index in range(len(crossing.poses)):
        pose, obstacle = crossing.poses[index], course.obstacles[index]
        skin = skin_of(pose, position, position, course.meter)
        reach = 1.5 * skin + (obstacle.slack + pose.wobble if obstacle.slack > 0.0 else 0.0)
        height, outward = height_over(course, index, pose, position, time, reach)
        if abs(height) <= reach:
            surface = surface_velocity(pose, position, crossing.seconds)
            rising = max(dot(velocity, outward), dot(minus(velocity, surface), outward))
            if len(carry) and pose.moves:  # The chord of a carrier's turn points inward.
                own = minus(velocity, column_of(carry, crossing.candidate.row))
                rising = max(rising, dot(own, outward))
                skin += _SHRINKAGE * abs(height)
            side = -1.0 if rising < -1e-5 * length(velocity) else 1.0
            position = moved(position, outward, side * max(2.0 * skin - side * height, 0.0))
            if setting(crossing.candidate, obstacle, ADHESION) > 0.0:
                clings_to = index
            is_changed = True
    return State(position, velocity, clings_to, is_changed, False)


def clinging(crossing: Crossing, arc: Arc, state: State, time: float) -> tuple[Arc, State]:
    """Adds the pull of adhesion, which reaches as far as one step can stray from a curve."""
    course, candidate, index = crossing.course, crossing.candidate, state.clings_to
    pose, adhesion = crossing.poses[index], setting(candidate, course.obstacles[index], ADHESION)
    speed = length(minus(arc.velocity, surface_velocity(pose, arc.origin, crossing.seconds)))
    reach = _resting_reach(course, pose, radius_at(course, candidate, index), arc.origin)
    reach += (2.0 * adhesion * course.dt + 0.2 * speed) * course.dt
    height, outward = height_over(course, index, pose, arc.origin, time, reach)
    if abs(height) > reach:
        return arc, State(state.position, state.velocity, -1, True, False)
    if course.surfaces.forms[index].kind == SPHERE:
        # A pull that lags behind round a curve would speed the particle up without end.
        middle = moved(arc.origin, arc.velocity, 0.5 * arc.seconds)
        halfway = time + 0.5 * arc.seconds / crossing.seconds
        outward = height_over(course, index, pose, middle, halfway, inf)[1]
    arc = with_push(arc, moved(arc.push, outward, -adhesion if height >= 0.0 else adhesion))
    return arc, State(state.position, state.velocity, index, True, False)


def is_resting_on(course: Course, candidate: Candidate, index: int, point: Point) -> bool:
    """At the end of the leg."""
    pose = course.poses[len(course.poses) - 1, index]
    reach = _resting_reach(course, pose, radius_at(course, candidate, index), point)
    return abs(height_over(course, index, pose, point, 1.0, reach)[0]) <= reach


def _resting_reach(course: Course, pose: Record, radius: float, point: Point) -> float:
    """A particle that lies on the obstacle is within this distance of it."""
    return radius + 8.0 * skin_of(pose, point, point, course.meter + radius)
