"""The loops of the grains. Lengths are in the largest diameter and times in sub-steps.

Row `2 i` of `motion` is a grain's velocity and row `2 i + 1` its shift. After the grains, each
nearby wall has such a pair of rows, which nothing moves.
"""

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled, inlined
from motes.geometry._quads import Quad, dot, get, put, splat

ZERO, HALF, ONE = float32(0), float32(0.5), float32(1)
_COINCIDENT = float32(1e-3)
_TOUCHING = float32(0.05)
_SLOP = float32(0.005)
"""An overlap this small is left alone, so that a heap at rest does not tremble."""
_SLACK = float32(0.02)
"""A gap this small counts as closed. Feeding it to the impulses would make a deep pile ring."""
_GRIP = float32(0.4)
"""Grains that cannot roll heap up far more steeply than the friction between two of them says."""
_LONGEST_SHIFT = float32(0.4)


@inlined
def _recalled(starts: ndarray, partners: ndarray, impulses: ndarray, owner: int, who: int) -> Quad:
    """The impulse that this pair had in the last sub-step."""
    if owner + 1 >= len(starts):  # It sat out the last sub-step.
        return splat(ZERO)
    for contact in range(starts[owner], starts[owner + 1]):
        if partners[contact] == who:
            return get(impulses, contact)
    return splat(ZERO)


@inlined
def _wall_name(planes: ndarray, wall: int) -> int:
    """A negative number that tells one grain's walls apart from one sub-step to the next."""
    name = 0
    for axis in range(3):
        lean = planes[2 * wall, axis]
        name = 3 * name + (lean > HALF) + 2 * (lean < -HALF)
    return -1 - name


@compiled
def list_contacts(
    near: tuple[ndarray, ndarray, ndarray, ndarray],
    walls: tuple[ndarray, ndarray, ndarray],
    material: ndarray,
    directions: ndarray,
    names: ndarray,
    last: tuple[ndarray, ndarray, ndarray],
    memory: tuple[ndarray, ndarray, ndarray],
    ends: ndarray,
    normals: ndarray,
    terms: ndarray,
) -> int:
    """Lists each pair once, under its older grain, and returns how many there are.

    A row of `terms` is the gap, the friction, and the share of an impulse that each end takes.
    """
    order, points, table, counts = near
    planes, distances, wall_starts = walls
    last_starts, last_partners, last_impulses = last
    starts, partners, impulses = memory
    contact = 0
    for i in range(len(points)):
        radius, friction, mass = material[i, 0], material[i, 1], material[i, 2]
        for k in range(wall_starts[i] - wall_starts[i + 1], counts[i]):
            if k < 0:
                wall = wall_starts[i + 1] + k
                j, normal, gap = len(points) + wall, get(planes, 2 * wall), distances[wall] - radius
                if gap > _TOUCHING:
                    continue  # The engine's contacts see to the first touch.
                name = partners[contact] = _wall_name(planes, wall)
                terms[contact, 1], terms[contact, 2] = friction, ONE
            else:
                j = np.intp(table[i, k])
                if order[j] < order[i]:
                    continue
                offset = get(points, i) - get(points, j)
                distance = np.sqrt(dot(offset, offset))
                if distance > _COINCIDENT:
                    normal = offset * (ONE / distance)
                else:
                    normal = get(directions, (i * 40503 + j * 7919) % len(directions))
                gap = distance - radius - material[j, 0]
                name, partners[contact] = names[j], j + 1
                terms[contact, 1] = _GRIP * HALF * (friction + material[j, 1])
                terms[contact, 2] = material[j, 2] / (mass + material[j, 2])
            ends[contact, 0], ends[contact, 1] = i, j
            terms[contact, 0], terms[contact, 3] = gap, ONE - terms[contact, 2]
            put(normals, contact, normal)
            recalled = _recalled(last_starts, last_partners, last_impulses, names[i], name)
            put(impulses, contact, recalled)
            contact += 1
        starts[i + 2] = contact
    return contact


@inlined
def _exchange(
    motion: ndarray, a: int, b: int, change: Quad, share_a: float, share_b: float
) -> None:
    put(motion, a, get(motion, a) + change * share_a)
    put(motion, b, get(motion, b) - change * share_b)


@compiled
def solve_contacts(
    ends: ndarray,
    normals: ndarray,
    terms: ndarray,
    impulses: ndarray,
    parted: ndarray,
    iterations: int,
    motion: ndarray,
) -> None:
    """Sequential impulses within Coulomb's cone, starting from those of the last sub-step."""
    for contact in range(len(ends)):
        a, b = 2 * np.intp(ends[contact, 0]), 2 * np.intp(ends[contact, 1])
        _exchange(motion, a, b, get(impulses, contact), terms[contact, 2], terms[contact, 3])
    for _ in range(iterations):
        for contact in range(len(ends)):
            a, b = 2 * np.intp(ends[contact, 0]), 2 * np.intp(ends[contact, 1])
            gap, friction = terms[contact, 0], terms[contact, 1]
            share_a, share_b = terms[contact, 2], terms[contact, 3]
            normal, old = get(normals, contact), get(impulses, contact)
            stopping = old - (get(motion, a) - get(motion, b))
            along = dot(stopping, normal)
            pressing = max(along - max(gap - _SLACK, ZERO), ZERO)
            rubbing = stopping - normal * along
            squared, most = dot(rubbing, rubbing), friction * pressing
            if squared > most * most:
                rubbing *= most / np.sqrt(squared)
            new = normal * pressing + rubbing
            put(impulses, contact, new)
            _exchange(motion, a, b, new - old, share_a, share_b)

            opening = dot(get(motion, a + 1) - get(motion, b + 1), normal)
            change = max(-gap - _SLOP - opening, -parted[contact])
            if change:
                parted[contact] += change
                _exchange(motion, a + 1, b + 1, normal * change, share_a, share_b)
    for row in range(1, len(motion), 2):
        shift = get(motion, row)
        put(motion, row, shift * (_LONGEST_SHIFT / max(np.sqrt(dot(shift, shift)), _LONGEST_SHIFT)))
