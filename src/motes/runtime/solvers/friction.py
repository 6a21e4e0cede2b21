"""One sub-step of grains, by sequential impulses. Lengths are in the largest diameter.

The method is that of Catto, "Iterative Dynamics with Temporal Coherence" (2005). Grains are spheres
that do not roll. Each contact starts from its impulse in the last sub-step, which is what lets a
heap stand without creeping. Overlaps are shifted away with no gain in speed.

Row `2 i` of `motion` is a grain's velocity and row `2 i + 1` its shift. After the grains, each
nearby wall has such a pair of rows, which nothing moves.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined
from motes.backend.functions.simd import splat, vector
from motes.geometry.neighbours import Neighbours
from motes.geometry.quads import dot
from motes.runtime.solvers.walls import Walls

_MAX_GAP = 0.35
"""Grains further apart than this are not expected to meet in one sub-step."""
REACH, WALL_REACH = 1 + _MAX_GAP, 0.6
MAX_NEIGHBOURS = {2: 16, 3: 32}
ITERATIONS = 5
_COINCIDENT = 1e-3
_TOUCHING = 0.05
"""This and the next two are in diameters of the smaller grain."""
_SLOP = 0.005
"""An overlap this small is left alone, so that a heap at rest does not tremble."""
_SLACK = 0.02
"""A gap this small counts as closed. Feeding it to the impulses would make a deep pile ring."""
_GRIP = 0.4
"""Grains that cannot roll heap up far more steeply than the friction between two of them says."""
_LONGEST_SHIFT = 0.4
_EASING, _AVERAGING = 0.02, 0.02
"""In each sub-step an impulse gives way so much toward its average, and that follows it so much.
Without this a deep pile would bob like a spring."""


class ContactCache(NamedTuple):
    """A sub-step's impulses, for the next to start from. Grains are named by their rank."""

    starts: ndarray
    """Of the contacts that are listed under each rank."""
    partners: ndarray
    impulses: ndarray
    """Each is followed by the average, over some time, of its part along the normal."""


def cache_bytes(starts: int, contacts: int) -> int:
    return 8 * starts + 20 * contacts


def cache_in(memory: ndarray, starts: int, contacts: int) -> ContactCache:
    """The cache that lies in these bytes: its impulses, starts and partners, end to end."""
    starts_at = 16 * contacts
    partners_at = starts_at + 8 * starts
    return ContactCache(
        memory[starts_at:partners_at].view(np.int64),
        memory[partners_at : partners_at + 4 * contacts].view(np.int32),
        memory[:starts_at].view(np.float32).reshape(contacts, 4),
    )


class Grains(NamedTuple):
    """The grains, in the order of their `Neighbours`."""

    near: Neighbours
    walls: Walls
    directions: ndarray
    """Evenly spread quads, for parting those that coincide."""
    ranks: ndarray
    material: ndarray
    """Each radius, friction and mass."""
    motion: ndarray


GRAIN_CONTACT = np.dtype(
    [
        ("normal", np.float32, 4),
        ("a", np.uint32),  # The two rows of `motion`.
        ("b", np.uint32),
        ("gap", np.float32),
        ("friction", np.float32),
        ("share", np.float32),  # How much of an impulse goes to `a`.
        ("diameter", np.float32),  # Of the smaller grain.
        ("average", np.float32),
        ("parted", np.float32),  # How far the shifts have parted the two.
    ]
)


class ContactList(NamedTuple):
    """This sub-step's contacts. The arrays run side by side."""

    terms: ndarray
    """`GRAIN_CONTACT` records."""
    partners: ndarray
    impulses: ndarray


def list_contacts(
    grains: Grains,
    last: ContactCache,
    found: ContactList,
    ends: ndarray,
    span: tuple[int, int],
    first: tuple[int, int],
) -> int:
    """Lists the pairs whose older grain is in the `span`, and notes where each grain's list `ends`.

    `first` gives the first free contact, and the first free pair of rows for a wall. It returns
    the next free contact.
    """
    near, walls, directions, ranks, material, motion = grains
    contacts, partners, impulses = found
    count, wall_end = first
    for i in range(span[0], span[1]):
        radius, friction, mass = material[i, 0], material[i, 1], material[i, 2]
        for wall in range(walls.counts[i]):
            normal, gap = walls.normals[wall, i].copy(), walls.distances[wall, i] - radius
            if gap <= _TOUCHING * (2 * radius):  # The colliders see to the first touch.
                motion[2 * wall_end] = walls.velocities[wall, i].copy()
                motion[2 * wall_end + 1] = splat(0, 4)
                _describe(contacts[count], i, wall_end, normal, (gap, friction, 1.0, 2 * radius))
                partners[count] = _wall_name(normal)
                impulses[count] = _cached(last, ranks[i], partners[count])
                count, wall_end = count + 1, wall_end + 1
        for j in near.table[i, : near.counts[i]]:
            if near.order[j] < near.order[i]:
                continue
            offset = near.points[i] - near.points[j]
            distance = np.sqrt(dot(offset, offset))
            gap = distance - radius - material[j, 0]
            if gap > _MAX_GAP:
                continue
            if distance > _COINCIDENT:
                normal = offset * (1 / distance)
            else:
                normal = directions[(i * 40503 + j * 7919) % len(directions)].copy()
            grip = _GRIP / 2 * (friction + material[j, 1])
            share, size = material[j, 2] / (mass + material[j, 2]), 2 * min(radius, material[j, 0])
            _describe(contacts[count], i, j, normal, (gap, grip, share, size))
            partners[count], impulses[count] = j + 1, _cached(last, ranks[i], ranks[j])
            count += 1
        ends[i] = count
    return count


@inlined
def _describe(
    contact: np.record, i: int, j: int, normal: ndarray, terms: tuple[float, float, float, float]
) -> None:
    contact.a, contact.b, contact.normal, contact.parted = 2 * i, 2 * j, normal, 0.0
    contact.gap, contact.friction, contact.share, contact.diameter = terms


@inlined
def _cached(last: ContactCache, owner: int, partner: int) -> ndarray:
    """The impulse that this pair had in the last sub-step."""
    if owner >= 0 and owner + 1 < len(last.starts):  # Or else it sat out the last sub-step.
        for contact in range(last.starts[owner], last.starts[owner + 1]):
            if last.partners[contact] == partner:
                return last.impulses[contact].copy()
    return splat(0, 4)


def _wall_name(normal: ndarray) -> int:
    """A negative number that tells one grain's walls apart from one sub-step to the next."""
    name = 0
    for axis in range(3):
        name = 3 * name + (normal[axis] > 0.5) + 2 * (normal[axis] < -0.5)
    return -1 - name


@inlined
def _exchange(motion: ndarray, a: int, b: int, change: ndarray, share: float) -> None:
    motion[a] += change * share
    motion[b] -= change * (1 - share)


def sweep(found: ContactList, motion: ndarray, is_first: bool, start: int, stop: int) -> None:
    """Goes once through these contacts. The first sweep applies the last sub-step's impulses, and
    each of the `ITERATIONS` after it corrects them, within Coulomb's cone."""
    contacts, _, impulses = found
    if is_first:
        for n in range(start, stop):
            contact, last = contacts[n], impulses[n].copy()
            surplus = dot(last, contact.normal) - last[3]
            contact.average = last[3] + _AVERAGING * surplus
            impulses[n] = impulse = last * vector(1, 1, 1, 0) - contact.normal * (_EASING * surplus)
            _exchange(motion, contact.a, contact.b, impulse, contact.share)
    else:
        for n in range(start, stop):
            _relax(contacts[n], impulses[n], motion)


def take_apart(motion: ndarray, velocity: ndarray, shift: ndarray, start: int, stop: int) -> None:
    """Gives these grains' velocities and shifts, after the last sweep."""
    for i in range(start, stop):
        velocity[i], wanted = motion[2 * i].copy(), motion[2 * i + 1].copy()
        shift[i] = wanted * (_LONGEST_SHIFT / max(np.sqrt(dot(wanted, wanted)), _LONGEST_SHIFT))


def _relax(contact: np.record, impulse: ndarray, motion: ndarray) -> None:
    """Solves one contact, as if the others stood still."""
    a, b, gap, share, size = contact.a, contact.b, contact.gap, contact.share, contact.diameter
    normal, old = contact.normal.copy(), impulse.copy()
    stopping = old - (motion[a] - motion[b])
    along = dot(stopping, normal)
    pressing = max(along - max(gap - _SLACK * size, 0.0), 0.0)
    rubbing = stopping - normal * along
    squared, maximum = dot(rubbing, rubbing), contact.friction * pressing
    if squared > maximum * maximum:
        rubbing *= maximum / np.sqrt(squared)
    impulse[:] = new = normal * pressing + rubbing
    _exchange(motion, a, b, new - old, share)

    opening = dot(motion[a + 1] - motion[b + 1], normal)
    change = max(-gap - _SLOP * size - opening, -contact.parted)
    if change:
        contact.parted += change
        _exchange(motion, a + 1, b + 1, normal * change, share)
