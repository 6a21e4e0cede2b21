"""The loops of the grains. Lengths are in the largest diameter and times in sub-steps.

Row `2 i` of `motion` is a grain's velocity and row `2 i + 1` its shift. After the grains, each
nearby wall has such a pair of rows, which nothing moves.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._quads import Quad, dot, get, part, put, quad, splat
from motes.geometry.neighbours import Neighbours
from motes.runtime.solvers.walls import Walls

ZERO, HALF, ONE = float32(0), float32(0.5), float32(1)
FARTHEST_GAP = 0.35
"""Grains further apart than this are not expected to meet in one sub-step."""
_COINCIDENT = float32(1e-3)
_TOUCHING = float32(0.05)
"""This and the next two are in diameters of the smaller grain."""
_SLOP = float32(0.005)
"""An overlap this small is left alone, so that a heap at rest does not tremble."""
_SLACK = float32(0.02)
"""A gap this small counts as closed. Feeding it to the impulses would make a deep pile ring."""
_GRIP = float32(0.4)
"""Grains that cannot roll heap up far more steeply than the friction between two of them says."""
_LONGEST_SHIFT = float32(0.4)
_EASING, _AVERAGING = float32(0.02), float32(0.02)
"""In each sub-step an impulse gives way so much toward its average, and that follows it so much.
Without this a deep pile would bob like a spring."""


class Memory(NamedTuple):
    """A sub-step's contacts. A grain's name in the next is 1 plus its index, or 0 if it is new."""

    starts: ndarray = np.zeros(2, np.intp)
    """Of the contacts that are listed under each name."""
    partners: ndarray = np.zeros(0, np.int32)
    impulses: ndarray = np.zeros((0, 4), np.float32)
    """Each is followed by the average, over some time, of its part along the normal."""


class Grains(NamedTuple):
    names: ndarray
    material: ndarray
    """Each radius, friction and mass."""
    motion: ndarray


class Contacts(NamedTuple):
    ends: ndarray
    """The two rows of `motion`."""
    normals: ndarray
    terms: ndarray
    """The gap, the friction, the first end's share of an impulse, and the smaller diameter."""
    averages: ndarray
    parted: ndarray
    """How far the shifts have parted the two."""
    memory: Memory


@inlined
def _recalled(last: Memory, owner: int, partner: int) -> Quad:
    """The impulse that this pair had in the last sub-step."""
    if owner + 1 >= len(last.starts):  # It sat out the last sub-step.
        return splat(ZERO)
    for contact in range(last.starts[owner], last.starts[owner + 1]):
        if last.partners[np.uintp(contact)] == partner:
            return get(last.impulses, contact)
    return splat(ZERO)


@inlined
def _wall_name(normal: Quad) -> int:
    """A negative number that tells one grain's walls apart from one sub-step to the next."""
    name = 0
    for axis in range(3):
        lean = part(normal, axis)
        name = 3 * name + (lean > HALF) + 2 * (lean < -HALF)
    return -1 - name


@inlined
def _write(contacts: Contacts, index: int, i: int, j: int, normal: Quad, terms: Quad) -> None:
    row = np.uintp(index)
    contacts.ends[row, 0], contacts.ends[row, 1], contacts.parted[row] = 2 * i, 2 * j, ZERO
    put(contacts.normals, index, normal)
    put(contacts.terms, index, terms)


@compiled
def list_contacts(
    near: Neighbours,
    walls: Walls,
    grains: Grains,
    directions: ndarray,
    last: Memory,
    contacts: Contacts,
) -> int:
    """Lists each pair once, under its older grain, and returns how many there are."""
    names, material, motion = grains
    starts, partners, impulses = contacts.memory
    starts[0] = starts[1] = count = 0
    wall_end = len(names)
    for i in range(len(names)):
        radius, friction, mass = material[i, 0], material[i, 1], material[i, 2]
        for wall in range(walls.counts[i]):
            normal, gap = get(walls.normals[wall], i), walls.distances[wall, i] - radius
            if gap <= _TOUCHING * (
                radius + radius
            ):  # The engine's contacts see to the first touch.
                put(motion, 2 * wall_end, get(walls.velocities[wall], i))
                _write(contacts, count, i, wall_end, normal, quad(gap, friction, ONE, 2 * radius))
                partners[count] = _wall_name(normal)
                put(impulses, count, _recalled(last, names[i], partners[count]))
                count, wall_end = count + 1, wall_end + 1
        for j in near.table[i, : near.counts[i]]:
            if near.order[j] < near.order[i]:
                continue
            offset = get(near.points, i) - get(near.points, j)
            distance = np.sqrt(dot(offset, offset))
            gap = distance - radius - material[j, 0]
            if gap > FARTHEST_GAP:
                continue
            if distance > _COINCIDENT:
                normal = offset * (ONE / distance)
            else:
                normal = get(directions, (i * 40503 + j * 7919) % len(directions))
            grip = _GRIP * HALF * (friction + material[j, 1])
            share, size = material[j, 2] / (mass + material[j, 2]), 2 * min(radius, material[j, 0])
            _write(contacts, count, i, j, normal, quad(gap, grip, share, size))
            partners[np.uintp(count)] = j + 1
            put(impulses, count, _recalled(last, names[i], names[j]))
            count += 1
        starts[i + 2] = count
    return count


@inlined
def _exchange(motion: ndarray, a: int, b: int, change: Quad, share: float) -> None:
    put(motion, a, get(motion, a) + change * share)
    put(motion, b, get(motion, b) - change * (ONE - share))


@compiled
def solve_contacts(contacts: Contacts, count: int, iterations: int, motion: ndarray) -> None:
    """Sequential impulses within Coulomb's cone, starting from those of the last sub-step."""
    ends, normals, terms, averages, parted, (_, _, impulses) = contacts
    for contact in range(np.uintp(count)):
        normal, last = get(normals, contact), get(impulses, contact)
        surplus = dot(last, normal) - part(last, 3)
        averages[contact] = part(last, 3) + _AVERAGING * surplus
        impulse = last * quad(1, 1, 1, 0) - normal * (_EASING * surplus)
        put(impulses, contact, impulse)
        _exchange(motion, ends[contact, 0], ends[contact, 1], impulse, terms[contact, 2])
    for _ in range(iterations):
        for contact in range(np.uintp(count)):
            a, b = ends[contact, 0], ends[contact, 1]
            gap, friction = terms[contact, 0], terms[contact, 1]
            share, size = terms[contact, 2], terms[contact, 3]
            normal, old = get(normals, contact), get(impulses, contact)
            stopping = old - (get(motion, a) - get(motion, b))
            along = dot(stopping, normal)
            pressing = max(along - max(gap - _SLACK * size, ZERO), ZERO)
            rubbing = stopping - normal * along
            squared, maximum = dot(rubbing, rubbing), friction * pressing
            if squared > maximum * maximum:
                rubbing *= maximum / np.sqrt(squared)
            new = normal * pressing + rubbing
            put(impulses, contact, new)
            _exchange(motion, a, b, new - old, share)

            opening = dot(get(motion, a + 1) - get(motion, b + 1), normal)
            change = max(-gap - _SLOP * size - opening, -parted[contact])
            if change:
                parted[contact] += change
                _exchange(motion, a + 1, b + 1, normal * change, share)
    for contact in range(np.uintp(count)):
        impulses[contact, 3] = averages[contact]
    for row in range(1, len(motion), 2):
        shift = get(motion, row)
        put(motion, row, shift * (_LONGEST_SHIFT / max(np.sqrt(dot(shift, shift)), _LONGEST_SHIFT)))
