"""The resolver: flies each candidate again, from wall to wall, until its time is used up.

A particle only ever moves along paths that were swept and found clear. Whatever the physics
asks for, it cannot end on the far side of a surface.
"""

from motes.backend.functions.intrinsics import prefetch
from motes.geometry.distance_grid import is_clear
from motes.geometry.points import (
    ZERO,
    add,
    column_of,
    inverse,
    minus,
    point_at,
    set_column,
    size_of,
)
from motes.runtime.collision_state import (
    AGE,
    DRAG,
    SKIN,
    SPAN,
    START,
    START_VELOCITY,
    WHOLE_INTERVAL,
    Candidate,
    CollisionScene,
    ContactColumns,
    Contacts,
    logged,
    logged_vector,
    radius_at,
)
from motes.runtime.collisions.frames import (
    in_own_units,
    is_near,
    surface_velocity,
    to_frame,
    to_world,
    turned_along,
)
from motes.runtime.collisions.impacts import cross_slice
from motes.runtime.collisions.response import Arc, ParticleState, along, arc_between
from motes.runtime.collisions.resting import (
    clinging,
    is_resting_on,
    off_its_birthplace,
    out_of_deformed,
)
from motes.runtime.collisions.walls import Crossing, Segment

_PATIENCE = 8
"""After so many candidates that were not plainly clear, only one in so many is tried, until one is.

The answer never changes a result. It is a power of two.
"""


def resolve(contacts: Contacts, start: int, stop: int) -> None:
    """Settles these entries of the log."""
    scene, pool = contacts.scene, contacts.frame if contacts.is_previewing else contacts.kept
    arrays = ContactColumns(pool.rows.floats, contacts.columns, contacts.dimensions)
    lines = contacts.log.columns - 1
    log, rows = contacts.log.floats[:lines], contacts.log.bits[lines]
    vain_tries = 0
    for entry in range(start, stop):
        _fetch(arrays, rows[min(entry + 2, stop - 1)])
        candidate = Candidate(arrays, rows[entry], log, entry)
        holder, is_spared = _holder(scene, candidate), False
        if holder == 0 and (vain_tries < _PATIENCE or entry & (_PATIENCE - 1) == 0):
            is_spared = _is_plainly_clear(scene, candidate)
            vain_tries = 0 if is_spared else vain_tries + 1
        if holder <= 0 and not is_spared:
            _fly(scene, candidate)
        if _holder(scene, candidate) > 0:
            _carry(scene, candidate)
        if holder > 0 and len(arrays.heading):
            _turn_heading(scene, candidate, holder - 1)


def _fetch(arrays: ContactColumns, row: int) -> None:
    for axis in range(len(arrays.position)):
        prefetch(arrays.position[axis], row)
        prefetch(arrays.velocity[axis], row)


def _holder(scene: CollisionScene, candidate: Candidate) -> int:
    """Checked, because it is used as an index and may have come from a file."""
    holders, row = candidate.arrays.holder, candidate.row
    return int(holders[row]) if len(holders) and abs(holders[row]) <= len(scene.colliders) else 0


def _is_plainly_clear(scene: CollisionScene, candidate: Candidate) -> bool:
    """Clears most flights that touch nothing, at a fraction of the cost of a sweep."""
    is_whole = logged(candidate, SPAN) >= scene.seconds * WHOLE_INTERVAL
    if len(scene.poses) > 1 or logged(candidate, AGE) <= 0.0 or not is_whole:
        return False
    start = logged_vector(candidate, START)
    end = column_of(candidate.arrays.position, candidate.row)
    for index in range(len(scene.colliders)):
        pose, radius = scene.poses[0, index], radius_at(scene, candidate, index)
        radius += SKIN * (scene.meter + radius + size_of(start) + size_of(end))
        if is_near(pose, start, end, radius):
            first = in_own_units(pose, to_frame(pose, start, 0.0))
            way = minus(in_own_units(pose, to_frame(pose, end, 1.0)), first)
            gap = radius * size_of(inverse(point_at(pose.scale, 0)))
            if not is_clear(scene.surfaces, index, first, way, gap):
                return False
    return True


def _fly(scene: CollisionScene, candidate: Candidate) -> None:
    """The motion graph has left it where it would end if it met nothing."""
    arrays, row, slices = candidate.arrays, candidate.row, len(scene.poses)
    start, velocity = logged_vector(candidate, START), logged_vector(candidate, START_VELOCITY)
    free_end, free_velocity = column_of(arrays.position, row), column_of(arrays.velocity, row)
    carry = ZERO
    if len(arrays.carry):
        carry = column_of(arrays.carry, row)
        free_velocity = add(free_velocity, carry)
    drag, age, seconds = logged(candidate, DRAG), logged(candidate, AGE), scene.seconds / slices
    push = arc_between(start, velocity, free_velocity, drag, logged(candidate, SPAN)).push
    begin, end = _slices_flown(scene, candidate)
    first = min(int(begin), slices - 1)
    last = max(first, min(int(end), slices - 1))
    state = ParticleState(start, velocity, -1 - _holder(scene, candidate), False, False)
    for index in range(first, last + 1):
        crossing = Crossing(scene, candidate, scene.poses[index], seconds, push)
        since, until = max(begin - index, 0.0), min(end - index, 1.0)
        if age <= 0.0 and index == first:
            state = off_its_birthplace(crossing, state, since)
        if index == first:
            state = out_of_deformed(crossing, state, since, age)
        arc = Arc(state.position, state.velocity, push, drag, seconds * (until - since))
        if state.clings_to >= 0:
            arc, state = clinging(crossing, arc, state, since)
        is_as_flown = index == last and not state.is_changed
        target, velocity = (free_end, free_velocity) if is_as_flown else along(arc, arc.seconds)
        path = Segment(state.position, since, target, until)
        free = ParticleState(target, velocity, state.clings_to, state.is_changed, False)
        state = cross_slice(crossing, path, arc, free, age + seconds * (index + until))
        if state.has_stopped:
            break
    if state.is_changed:
        set_column(arrays.position, row, state.position)
        set_column(arrays.velocity, row, minus(state.velocity, carry))
        if len(arrays.holder) and not state.has_stopped:
            arrays.holder[row] = -1 - state.clings_to


def _slices_flown(scene: CollisionScene, candidate: Candidate) -> tuple[float, float]:
    """When its flight begins and ends, in slices from the begin of the interval."""
    slices = 1.0 * len(scene.poses)
    per_second = slices / scene.seconds
    begin = min(max(0.0, -logged(candidate, AGE) * per_second), slices)
    end = begin + logged(candidate, SPAN) * per_second
    return begin, end if end < slices * WHOLE_INTERVAL else slices


def _turn_heading(scene: CollisionScene, candidate: Candidate, index: int) -> None:
    """Turns a stuck particle's heading with its collider."""
    heading = column_of(candidate.arrays.heading, candidate.row)
    for part in range(len(scene.poses)):
        heading = turned_along(scene.poses[part, index], heading)
    set_column(candidate.arrays.heading, candidate.row, heading)


def _carry(scene: CollisionScene, candidate: Candidate) -> None:
    """Moves a stuck particle with its collider, and lets go if the surface there has gone."""
    arrays, row, slices = candidate.arrays, candidate.row, len(scene.poses)
    index = _holder(scene, candidate) - 1
    pose = scene.poses[slices - 1, index]
    position = to_world(pose, column_of(arrays.vector(arrays.index_of.anchor), row))
    set_column(arrays.position, row, position)
    set_column(arrays.velocity, row, surface_velocity(pose, position, scene.seconds / slices))
    if len(arrays.carry):
        set_column(arrays.carry, row, ZERO)
    if scene.colliders[index].is_reshaped and not is_resting_on(scene, candidate, index, position):
        arrays.holder[row] = 0
