"""Clears most candidates with a few look-ups, before any of them is swept."""

import numpy as np

from motes.engine.contacts.layout import (
    AGE,
    FRAME_AT_BEGIN,
    FRAME_AT_END,
    RADIUS,
    SCALE,
    SKIN,
    START,
    Course,
    Particles,
)
from motes.engine.contacts.walls import is_near, logged, setting, transformed
from motes.geometry.clearance import grid_of, is_clear_of_mesh, is_clear_of_primitive
from motes.geometry.points import (
    column_of,
    inverse,
    length,
    minus,
    moved,
    point_at,
    size_of,
    stretched,
)
from motes.geometry.surfaces import MESH

BATCH = 512
_SAMPLES = ((1 / 2, 1 / 2), (5 / 6, 1 / 6), (1 / 6, 1 / 6), (1 / 2, 1 / 6))
"""Points on a path, and how far along it each must vouch for, as shares of its length."""


def list_needy(
    course: Course,
    arrays: Particles,
    log: np.ndarray,
    flags: np.ndarray,
    start: int,
    stop: int,
    rows: np.ndarray,
) -> int:
    """Clears the flags, lists the flagged rows that need the resolver, and returns how many."""
    flagged = needy = 0
    for row in range(start, stop):
        rows[flagged] = row
        flagged += flags[row] != 0
        flags[row] = 0
    if len(course.poses) > 1:
        return flagged
    is_needy = np.empty(BATCH, np.int64)
    for n in range(flagged):
        is_needy[n] = log[AGE, rows[n]] <= 0.0 or (len(arrays.holder) and arrays.holder[rows[n]])
    for index in range(len(course.obstacles)):
        _mark_near(course, index, arrays.position, log, rows, flagged, is_needy)
    for n in range(flagged):
        rows[needy] = rows[n]
        needy += is_needy[n]
    return needy


def _mark_near(
    course: Course,
    index: int,
    ends: np.ndarray,
    log: np.ndarray,
    rows: np.ndarray,
    count: int,
    is_needy: np.ndarray,
) -> None:
    pose, form = course.poses[0, index], course.surfaces.forms[index]
    shrink, grid = inverse(point_at(pose, SCALE)), grid_of(form)
    for n in range(count):
        start, end = logged(log, START, rows[n]), column_of(ends, rows[n])
        radius = max(setting(course.obstacles[index], RADIUS, log, rows[n]), course.least_radius)
        radius += SKIN * (course.meter + radius + size_of(start) + size_of(end))
        if len(course.obstacles) > 1 and not is_near(pose, start, end, radius):
            continue
        first = stretched(transformed(pose, FRAME_AT_BEGIN, start), shrink)
        way = minus(stretched(transformed(pose, FRAME_AT_END, end), shrink), first)
        way_length, gap = length(way), radius * size_of(shrink)
        # The middle alone clears most paths. For the rest, it and two more points share the way.
        for share, stretch in _SAMPLES:
            point, reach = moved(first, way, share), gap + way_length * stretch
            if form.kind == MESH:
                is_clear = is_clear_of_mesh(course.surfaces, form, grid, point, reach)
            else:
                is_clear = is_clear_of_primitive(form.kind, point_at(form.half, 0), point, reach)
            if is_clear == (stretch == 1 / 2):
                break
        is_needy[n] |= not is_clear
