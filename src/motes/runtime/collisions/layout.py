"""The arrays through which Python and the motion kernel hand a leg to the compiled resolver."""

from typing import NamedTuple

import numpy as np

from motes.geometry.points import Point
from motes.geometry.surfaces import Record, Surfaces

SKIN = 4e-7
"""Every surface is this much thicker, as a share of its coordinates: a few steps of a float32.

A particle rests two skins off a surface, so no rounding can put it on the other side.
"""

WHOLE_LEG = 1.0 - 1e-5
"""A flight that lasts this share of a leg lasts all of it, but for rounding."""

REBOUNDS, STICKS, KILLS = range(3)

SETTINGS = ("radius", "restitution", "friction", "roughness", "adhesion")
RADIUS, RESTITUTION, FRICTION, ROUGHNESS, ADHESION = range(len(SETTINGS))

COLLIDER = np.dtype(
    [
        ("response", np.int64),
        ("is_reshaped", np.int64),
        ("slack", np.float64),  # How far from the surface a particle that is born on it may be.
        ("constants", np.float64, len(SETTINGS)),
        ("lines", np.int64, len(SETTINGS)),  # The line of the log for each formula, or -1.
    ]
)

POSE = np.dtype(
    [
        # Three rows of four that take the world to the obstacle's frame. The frame is stretched by
        # its scale at the slice's end, so that lengths in it are the world's.
        ("frame_at_begin", np.float64, (3, 4)),
        ("frame_at_end", np.float64, (3, 4)),
        ("moves", np.int64),  # Whether those two differ.
        ("world_from_object", np.float64, (3, 4)),  # At the end.
        ("scale", np.float64, 3),
        ("low", np.float64, 3),  # The corners of a box around all that it passes through.
        ("high", np.float64, 3),
        ("magnitude", np.float64, 3),  # The largest coordinates whose rounding can cross it.
        ("wobble", np.float64),  # How far it strays from the straight way between the two frames.
    ]
)
"""Where an obstacle is during one slice of a leg."""

# The lines of the log, in which the motion kernel describes each candidate's flight. After the
# fixed ones come the settings that are formulas, and last, if a surface is rough, a direction.
START, START_VELOCITY, SPAN, DRAG, FIXED_LINES = 0, 3, 6, 7, 9
AGE = 8  # At the begin of the leg, so it is negative for a particle that is born in it.


class CollisionScene(NamedTuple):
    """The obstacles during one leg."""

    surfaces: Surfaces
    colliders: np.ndarray
    poses: np.ndarray
    """(slices, obstacles)"""
    seconds: float
    dt: float
    meter: float
    min_radius: float
    anything_turns: bool


class ContactColumns(NamedTuple):
    """What the resolver changes. An array that the emitter does not keep is empty."""

    position: np.ndarray
    velocity: np.ndarray
    carry: np.ndarray
    """What a local emitter lends a particle. Its velocity in the world is the sum of the two."""
    heading: np.ndarray
    lifetime: np.ndarray
    holder: np.ndarray
    """One more than the index of the obstacle that it is stuck to, negated if it only clings."""
    anchor: np.ndarray
    hit_age: np.ndarray
    hit_speed: np.ndarray
    hit_normal: np.ndarray
    hit_position: np.ndarray


class Candidate(NamedTuple):
    """A particle that may have met something: its row, and its entry in the log."""

    arrays: ContactColumns
    row: int
    log: np.ndarray
    entry: int


def logged(candidate: Candidate, line: int) -> float:
    return float(candidate.log[line, candidate.entry])


def logged_vector(candidate: Candidate, line: int) -> Point:
    return logged(candidate, line), logged(candidate, line + 1), logged(candidate, line + 2)


def setting(candidate: Candidate, collider: Record, which: int) -> float:
    line = collider.lines[which]
    return max(0.0, collider.constants[which] if line < 0 else logged(candidate, line))


def radius_at(scene: CollisionScene, candidate: Candidate, index: int) -> float:
    return max(setting(candidate, scene.colliders[index], RADIUS), scene.min_radius)
