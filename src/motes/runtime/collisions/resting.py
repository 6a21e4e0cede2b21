"""Particles that are on a surface as a slice begins: born on it, clinging to it or stuck to it."""

from math import inf

from motes.geometry.points import Point, column_of, dot, length, minus, moved, point_at, size_of
from motes.geometry.surfaces import SPHERE, Record
from motes.runtime.collision_state import ADHESION, Candidate, CollisionScene, radius_at, setting
from motes.runtime.collisions.frames import skin_of, surface_velocity
from motes.runtime.collisions.response import Arc, ParticleState, with_push
from motes.runtime.collisions.walls import Crossing, height_over

_SHRINKAGE = 0.01
"""Midway through a slice, lengths in a turning collider's frame are short by under this share."""


def off_its_birthplace(crossing: Crossing, state: ParticleState, time: float) -> ParticleState:
    """Moves a particle that is born on a surface to the side that it heads for, or the outside."""
    scene, carry = crossing.scene, crossing.candidate.arrays.carry
    position, velocity, clings_to, is_changed, _ = state
    for index in range(len(crossing.poses)):
        pose, collider = crossing.poses[index], scene.colliders[index]
        skin = skin_of(pose, position, position, scene.meter)
        reach = 1.5 * skin + (collider.slack + pose.wobble if collider.slack > 0.0 else 0.0)
        height, outward = height_over(scene, index, pose, position, time, reach)
        if abs(height) <= reach:
            surface = surface_velocity(pose, position, crossing.seconds)
            rising = max(dot(velocity, outward), dot(minus(velocity, surface), outward))
            if len(carry) and pose.moves:  # The chord of a carrier's turn points inward.
                own = minus(velocity, column_of(carry, crossing.candidate.row))
                rising = max(rising, dot(own, outward))
                skin += _SHRINKAGE * abs(height)
            side = -1.0 if rising < -1e-5 * length(velocity) else 1.0
            position = moved(position, outward, side * max(2.0 * skin - side * height, 0.0))
            if setting(crossing.candidate, collider, ADHESION) > 0.0:
                clings_to = index
            is_changed = True
    return ParticleState(position, velocity, clings_to, is_changed, False)


def out_of_deformed(
    crossing: Crossing, state: ParticleState, time: float, age: float
) -> ParticleState:
    """Lifts a particle over an animated mesh whose new pose has passed it, and pushes it along."""
    scene = crossing.scene
    position, velocity, clings_to, is_changed, _ = state
    for index in range(len(crossing.poses)):
        pose, sweep = crossing.poses[index], scene.colliders[index].sweep
        if sweep > 0.0:
            rest = radius_at(scene, crossing.candidate, index)
            sweep *= size_of(point_at(pose.scale, 0))
            height, outward = height_over(scene, index, pose, position, time, sweep + rest)
            if height < rest:
                skin = skin_of(pose, position, position, scene.meter + rest)
                position = moved(position, outward, rest + 2.0 * skin - height)
                # It kept up by its own speed, and lacks the rest. A newborn has not yet moved.
                own, lack = max(dot(velocity, outward), 0.0), (rest - height) / scene.seconds
                wanted = min(lack + (own if age > 0.0 else 0.0), sweep / scene.seconds)
                velocity = moved(velocity, outward, max(wanted - own, 0.0))
                is_changed = True
    return ParticleState(position, velocity, clings_to, is_changed, False)


def clinging(
    crossing: Crossing, arc: Arc, state: ParticleState, time: float
) -> tuple[Arc, ParticleState]:
    """Adds the pull of adhesion, which reaches as far as one step can stray from a curve."""
    scene, candidate, index = crossing.scene, crossing.candidate, state.clings_to
    pose, adhesion = crossing.poses[index], setting(candidate, scene.colliders[index], ADHESION)
    speed = length(minus(arc.velocity, surface_velocity(pose, arc.origin, crossing.seconds)))
    reach = _resting_reach(scene, pose, radius_at(scene, candidate, index), arc.origin)
    reach += (2.0 * adhesion * scene.dt + 0.2 * speed) * scene.dt
    height, outward = height_over(scene, index, pose, arc.origin, time, reach)
    if abs(height) > reach:
        return arc, ParticleState(state.position, state.velocity, -1, True, False)
    if scene.surfaces.forms[index].kind == SPHERE:
        # A pull that lags behind round a curve would speed the particle up without end.
        middle = moved(arc.origin, arc.velocity, 0.5 * arc.seconds)
        halfway = time + 0.5 * arc.seconds / crossing.seconds
        outward = height_over(scene, index, pose, middle, halfway, inf)[1]
    arc = with_push(arc, moved(arc.push, outward, -adhesion if height >= 0.0 else adhesion))
    return arc, ParticleState(state.position, state.velocity, index, True, False)


def is_resting_on(scene: CollisionScene, candidate: Candidate, index: int, point: Point) -> bool:
    """At the end of the interval."""
    pose = scene.poses[len(scene.poses) - 1, index]
    reach = _resting_reach(scene, pose, radius_at(scene, candidate, index), point)
    return abs(height_over(scene, index, pose, point, 1.0, reach)[0]) <= reach


def _resting_reach(scene: CollisionScene, pose: Record, radius: float, point: Point) -> float:
    """A particle that lies on the collider is within this distance of it."""
    return radius + 8.0 * skin_of(pose, point, point, scene.meter + radius)
