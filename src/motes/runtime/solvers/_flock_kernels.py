"""What each member of a flock senses of its neighbours."""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled
from motes.geometry._quads import dot, get, put, splat
from motes.geometry.neighbours import Neighbours

ZERO, ONE = float32(0), float32(1)
_TINY = float32(1e-12)
_ROOM = float32(1.5)
"""They start to avoid each other at this many spacings, so as to stop at about one."""


class Birds(NamedTuple):
    headings: ndarray
    spacing: float32
    sight: float32
    directions: ndarray
    """For parting those that coincide."""


@compiled
def sense(
    start: int, stop: int, near: Neighbours, birds: Birds, senses: tuple[ndarray, ndarray, ndarray]
) -> None:
    """Writes each one's way out of the crush, its neighbours' heading, and the way to their middle.

    Each is at most about 1 long.
    """
    headings, spacing, sight, directions = birds
    points, counts, room = near.points, near.counts, _ROOM * spacing
    for i in range(start, stop):
        away = heading = middle = splat(ZERO)
        for j in near.table[i, : counts[i]]:
            offset = get(points, j) - get(points, i)
            heading += get(headings, j)
            middle += offset
            squared = dot(offset, offset)
            if squared < _TINY * room * room:
                away += get(directions, i * 40503 % len(directions))
            elif squared < room * room:
                away -= offset * (ONE / np.sqrt(squared) - ONE / room)
        each = ONE / float32(max(counts[i], 1))
        put(senses[0], i, away * (ONE / max(np.sqrt(dot(away, away)), ONE)))
        put(senses[1], i, heading * each)
        put(senses[2], i, middle * (each / sight))
