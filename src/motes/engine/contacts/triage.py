"""Clears most candidates with a few look-ups, and sends for the memory that the rest will need."""

import numpy as np

from motes.backend.hints import prefetch
from motes.engine.contacts.layout import (
    AGE,
    FRAME_AT_BEGIN,
    FRAME_AT_END,
    RADIUS,
    SCALE,
    SKIN,
    SPAN,
    START,
    START_VELOCITY,
    WHOLE_LEG,
    Course,
    Particles,
)
from motes.engine.contacts.walls import is_near, logged, setting, transformed
from motes.geometry.clearance import doubtful_part, is_clear_of_primitive
from motes.geometry.points import (
    Point,
    column_of,
    inverse,
    minus,
    moved,
    point_at,
    size_of,
    stretched,
)
from motes.geometry.surfaces import MESH
from motes.geometry.walks import MOST_SCOUTED, scout

BATCH = 2048
_BOX_NUMBERS = 6 * MOST_SCOUTED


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
    flagged, needy = _list_flagged(flags, start, stop, rows), 0
    if len(course.poses) > 1:
        return flagged
    is_needy = np.empty(BATCH, np.int64)
    for n in range(flagged):
        row = rows[n]
        _fetch(log, START, START + 3, row)
        _fetch(arrays.position, 0, len(arrays.position), row)
        is_partial = (log[AGE, row] <= 0.0) | (log[SPAN, row] < course.seconds * WHOLE_LEG)
        is_needy[n] = is_partial or (len(arrays.holder) and arrays.holder[row])
    for index in range(len(course.obstacles)):
        _mark_near(course, index, arrays.position, log, rows, flagged, is_needy)
    for n in range(flagged):
        rows[needy] = rows[n]
        needy += is_needy[n]
    for n in range(needy):
        _fetch(log, START_VELOCITY, len(log), rows[n])
        _fetch(arrays.velocity, 0, len(arrays.velocity), rows[n])
    return needy


def _list_flagged(flags: np.ndarray, start: int, stop: int, rows: np.ndarray) -> int:
    count = 0
    for row in range(start, stop):
        rows[count] = row
        count += flags[row] != 0
    for n in range(count):
        flags[rows[n]] = 0
    return count


def _fetch(block: np.ndarray, first: int, end: int, row: int) -> None:
    for line in range(first, end):
        prefetch(block[line], row)


def _mark_near(
    course: Course,
    index: int,
    ends: np.ndarray,
    log: np.ndarray,
    rows: np.ndarray,
    count: int,
    is_needy: np.ndarray,
) -> None:
    """Marks the rows that may touch one obstacle, and scouts its tree where they may."""
    pose, form = course.poses[0, index], course.surfaces.forms[index]
    shrink = inverse(point_at(pose, SCALE))
    boxes, boxed = np.empty(_BOX_NUMBERS, np.float64), 0
    for n in range(count):
        start, end = logged(log, START, rows[n]), column_of(ends, rows[n])
        radius = max(setting(course.obstacles[index], RADIUS, log, rows[n]), course.least_radius)
        radius += SKIN * (course.meter + radius + size_of(start) + size_of(end))
        if len(course.obstacles) > 1 and not is_near(pose, start, end, radius):
            continue
        first = stretched(transformed(pose, FRAME_AT_BEGIN, start), shrink)
        way = minus(stretched(transformed(pose, FRAME_AT_END, end), shrink), first)
        gap = radius * size_of(shrink)
        if form.kind != MESH:
            is_needy[n] |= not is_clear_of_primitive(form, first, way, gap)
            continue
        since, until = doubtful_part(course.surfaces, form, first, way, gap)
        is_needy[n] |= since <= until
        if since <= until and boxed < MOST_SCOUTED:
            _put_box(boxes, 6 * boxed, moved(first, way, since), moved(first, way, until), gap)
            boxed += 1
    scout(course.surfaces, form, boxes, boxed)


def _put_box(boxes: np.ndarray, first: int, a: Point, b: Point, gap: float) -> None:
    for axis in range(3):
        boxes[first + axis] = min(a[axis], b[axis]) - gap
        boxes[first + 3 + axis] = max(a[axis], b[axis]) + gap
