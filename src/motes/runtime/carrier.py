"""`space = "local"`: follows the frame that carries an emitter's particles along.

During an interval, the frame follows a parabola through three poses. The motion graph adds its
chord to each flight, so contacts sweep it. A jump of the frame is not motion, and comes first.
"""

import math

import numpy as np

from motes.backend.functions.requests import Resumable
from motes.runtime.bodies import pose_at
from motes.runtime.history import begin_history
from motes.runtime.launch import run_over
from motes.runtime.state import EmitterState, World

FRAMES = ("carried", "carrying", "carrying_rate", "carrying_curve")
"""The uniforms of the frame: where it was left, and the terms of its parabola, in seconds."""
LAST, BEGIN, RATE, CURVE = range(4)
_MIN_JUMP, _MAX_NUDGE = 1e-4, 0.5
"""In meters. A smaller change of pose is rounding, and a larger one by a param is a jump."""
_BISECTIONS = 14
_LOPSIDED = 0.7
"""A smooth motion does not keep putting this share of its way into one half of its time."""


def follow_frame(world: World, emitter: EmitterState) -> Resumable[None]:
    """Sets the frame's motion, and puts the newborn, or after a jump all, where they start."""
    assert emitter.carrier is not None
    clock, pool, frames = world.clock, world.pool_of(emitter), emitter.carrier.frames
    poses = np.empty((4, 12), np.float64)
    first, middle, last, end = poses[0], poses[1], poses[2], poses[3]
    yield from take_pose(world, emitter, clock.begin, pool.carried, first)
    yield from take_pose(world, emitter, clock.end, first, last)
    yield from take_pose(world, emitter, (clock.begin + clock.end) / 2, first, middle)
    has_jumped = _has_jumped(world, emitter, pool.carried, first)
    frames[LAST], frames[BEGIN], end[:] = pool.carried, first if has_jumped else pool.carried, last
    for n in range(12):
        frames[CURVE, n] = 2 * (first[n] + last[n]) - 4 * middle[n]
    breaks = yield from _narrow_to_break(world, emitter, first, middle, last)
    steps = round((clock.end - clock.begin) * clock.rate, 6)
    per_second = clock.rate / steps if steps else 0.0
    for n in range(12):
        if breaks:
            frames[BEGIN, n] += last[n] - first[n]
            frames[CURVE, n] *= 0
        frames[RATE, n] = (end[n] - frames[BEGIN, n] - frames[CURVE, n]) * per_second
        frames[CURVE, n] *= per_second * per_second
    start = 0 if has_jumped or breaks else pool.count - pool.newborn
    yield from run_over(emitter.carrier.placing, pool.rows, start, pool.count, world.threads)
    pool.carried[:] = end if steps else frames[BEGIN]
    begin_history(world, emitter, pool, pool.count - pool.newborn)  # Their birthplaces have moved.


def take_pose(
    world: World, emitter: EmitterState, time: float, otherwise: np.ndarray, out: np.ndarray
) -> Resumable[None]:
    """A frame that is scaled to nothing could never be undone, so it is passed over."""
    pose = yield from pose_at(world, emitter.body, time)
    is_flat = False
    for axis in range(world.dimensions):
        is_flat = is_flat or not (pose[axis] or pose[4 + axis] or pose[8 + axis])
    out[:] = otherwise if is_flat else pose.reshape(12)


def _has_jumped(world: World, emitter: EmitterState, old: np.ndarray, new: np.ndarray) -> bool:
    """Whether a pose that has changed between two steps is a teleport or a loop's restart.

    Params and headings can only change between steps, so a small change by them is motion.
    """
    assert emitter.carrier is not None
    if _distance(world, old, new) < _MIN_JUMP:
        return False
    squared, is_reversed = 0.0, False
    for n in range(3):
        squared += (new[4 * n + 3] - old[4 * n + 3]) * (new[4 * n + 3] - old[4 * n + 3])
        along = new[n] * old[n] + new[4 + n] * old[4 + n] + new[8 + n] * old[8 + n]
        is_reversed = is_reversed or along < 0
    moved = math.sqrt(squared) * (1 / world.meter)
    return not emitter.carrier.is_nudged or moved > _MAX_NUDGE or is_reversed


def _narrow_to_break(
    world: World, emitter: EmitterState, first: np.ndarray, middle: np.ndarray, last: np.ndarray
) -> Resumable[bool]:
    """Whether the pose's formula breaks, as `t % 1` does. If so, those poses are its two sides."""
    begin, end, whole = world.clock.begin, world.clock.end, _distance(world, first, last)
    for _ in range(_BISECTIONS):
        early, late = _distance(world, first, middle), _distance(world, middle, last)
        if whole < _MIN_JUMP or not max(early, late) > _LOPSIDED * whole:
            return False
        if early > late:
            end, last[:], whole = (begin + end) / 2, middle, early
        else:
            begin, first[:], whole = (begin + end) / 2, middle, late
        yield from take_pose(world, emitter, (begin + end) / 2, first, middle)
    return True


def _distance(world: World, one: np.ndarray, other: np.ndarray) -> float:
    """In meters, about how far apart two poses put a point a meter from the origin."""
    farthest = 0.0
    for n in range(12):
        farthest = max(farthest, abs((one[n] - other[n]) * (1 / world.meter if n & 3 == 3 else 1)))
    return farthest
