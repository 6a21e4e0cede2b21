"""What each member of a flock senses of its neighbours."""

import numpy as np
from numpy import float32, ndarray

from motes.base.loops import compiled
from motes.geometry._quads import dot, get, put, splat

ZERO, ONE = float32(0), float32(1)
_TINY = float32(1e-12)
_ROOM = float32(1.5)
"""They start to avoid each other at this many spacings, so as to stop at about one."""


@compiled
def sense(
    start: int,
    stop: int,
    points: ndarray,
    table: ndarray,
    counts: ndarray,
    headings: ndarray,
    spacing: float,
    sight: float,
    directions: ndarray,
    senses: ndarray,
) -> None:
    """Writes three rows for each: the way out of the crush, the heading, the way to the middle.

    Each is at most about 1 long.
    """
    room = _ROOM * spacing
    for i in range(start, stop):
        away = heading = middle = splat(ZERO)
        for k in range(counts[i]):
            j = table[i, k]
            offset = get(points, j) - get(points, i)
            heading += get(headings, j)
            middle += offset
            squared = dot(offset, offset)
            if squared < _TINY * room * room:
                away += get(directions, i * 40503 % len(directions))
            elif squared < room * room:
                away -= offset * (ONE / np.sqrt(squared) - ONE / room)
        each = ONE / float32(max(counts[i], 1))
        put(senses, 3 * i, away * (ONE / max(np.sqrt(dot(away, away)), ONE)))
        put(senses, 3 * i + 1, heading * each)
        put(senses, 3 * i + 2, middle * (each / sight))
