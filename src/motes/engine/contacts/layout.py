"""The arrays through which Python and the motion kernel hand a leg to the compiled resolver."""

from typing import NamedTuple

import numpy as np

from motes.geometry.surfaces import Surfaces

SKIN = 4e-7
"""Every surface is this much thicker, as a share of its coordinates: a few steps of a float32.

A particle rests two skins off a surface, so no rounding can put it on the other side.
"""

WHOLE_LEG = 1.0 - 1e-5
"""A flight that lasts this share of a leg lasts all of it, but for rounding."""

REBOUNDS, STICKS, KILLS = range(3)

SETTINGS = ("radius", "restitution", "friction", "roughness", "adhesion")
RADIUS, RESTITUTION, FRICTION, ROUGHNESS, ADHESION = range(len(SETTINGS))

OBSTACLE = np.dtype(
    [
        ("response", np.int64),
        ("is_reshaped", np.int64),
        ("slack", np.float64),  # How far from the surface a particle that is born on it may be.
        ("constants", np.float64, len(SETTINGS)),
        ("lines", np.int64, len(SETTINGS)),  # The line of the log for each formula, or -1.
    ]
)

# The lines of the log, in which the motion kernel describes each candidate's flight.
START, START_VELOCITY, SPAN, DRAG, FIXED_LINES = 0, 3, 6, 7, 9
AGE = 8  # At the begin of the leg, so it is negative for a particle that is born in it.

# The numbers of a pose, which says where an obstacle is during one slice of a leg. The obstacle's
# frame is stretched by its scale at the slice's end, so that lengths in it are the world's.
FRAME_AT_BEGIN = 0  # Three rows of four that take the world to the frame.
FRAME_AT_END = 12
WORLD_FROM_OBJECT = 24  # Three rows of four, at the end.
SCALE = 36
LOW, HIGH = 39, 42  # The corners of a box around all that it passes through.
MAGNITUDE = 45  # The largest coordinates whose rounding can carry a point across it.
WOBBLE = 48  # How far its true motion strays from the straight one between the two frames.
POSE = 49


class Course(NamedTuple):
    """The obstacles during one leg."""

    surfaces: Surfaces
    obstacles: np.ndarray
    poses: np.ndarray
    """(slices, obstacles, POSE)"""
    seconds: float
    dt: float
    meter: float
    least_radius: float
    anything_turns: bool


class Particles(NamedTuple):
    """What the resolver changes. An array that the emitter does not keep is empty."""

    position: np.ndarray
    velocity: np.ndarray
    lifetime: np.ndarray
    holder: np.ndarray
    """One more than the index of the obstacle that it is stuck to, negated if it only clings."""
    anchor: np.ndarray
    hit_age: np.ndarray
    hit_speed: np.ndarray
    hit_normal: np.ndarray
    hit_position: np.ndarray
