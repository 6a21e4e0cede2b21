"""The memory through which the motion graph hands an interval to the resolver."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.code import Code
from motes.backend.functions.requests import Buffer
from motes.geometry.bvh import LEAF, NODE
from motes.geometry.points import Point
from motes.geometry.surfaces import FORM, Record, Surfaces
from motes.runtime.pool import POSITION, ColumnIndex, Pool
from motes.runtime.tables import Table

SKIN = 4e-7
"""Every surface is this much thicker, as a share of its coordinates: a few steps of a float32.

A particle rests two skins off a surface, so no rounding can put it on the other side.
"""

ROUNDING = 8 * SKIN
"""How much wider the motion graph takes every bound, as a share of its coordinates."""

WHOLE_INTERVAL = 1.0 - 1e-5
"""A flight that lasts this share of an interval lasts all of it, but for rounding."""

REBOUNDS, STICKS, KILLS = range(3)

SETTINGS = ("radius", "restitution", "friction", "roughness", "adhesion")
RADIUS, RESTITUTION, FRICTION, ROUGHNESS, ADHESION = range(len(SETTINGS))

COLLIDER = np.dtype(
    [
        ("body", np.int64),
        ("bounds", np.float64, (2, 3)),  # The corners of its own box, or zeros for a plane.
        ("response", np.int64),
        ("is_reshaped", np.int64),
        ("slack_share", np.float64),  # The slack, as a share of its size.
        ("slack", np.float64),  # How far from the surface a particle that is born on it may be.
        ("travel", np.float64),  # How far a plane moves along its normal in the interval.
        ("sweep", np.float64),  # How far a closed, animated mesh's surface may have moved in it.
        ("constants", np.float64, len(SETTINGS)),
        ("lines", np.int64, len(SETTINGS)),  # The line of the log for each formula, or -1.
    ]
)

POSE = np.dtype(
    [
        # Three rows of four that take the world to the collider's frame. The frame is stretched by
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
"""Where a collider is during one slice of an interval."""
POSE_BYTES = POSE.itemsize

BOUNDS = np.dtype(
    [
        ("low", np.float64, 3),  # The broad phase: the corners of a box in the world,
        ("high", np.float64, 3),
        ("normal", np.float64, 3),  # or a plane.
        ("level", np.float64),
        ("pad", np.float64),  # Covers rounding. It is infinite if nothing may be cleared.
        ("begin", np.float64, (3, 4)),  # The mid phase: the collider's frame at both ends,
        ("end", np.float64, (3, 4)),
        ("half", np.float64, 3),  # and in that a box's size,
        ("per_unit", np.float64),  # or a mesh's distance grid.
        ("first", np.float64),
        ("last", np.float64, 3),
        ("cell_strides", np.float64, 3),
    ]
)
"""What the motion graph knows of a collider. Number k of a field is the uniform
`bounds.{collider}.{field}.{k}`. After the last collider's comes one box around all solids."""

# The lines of the log, in which the motion graph describes each candidate's flight. After the
# fixed ones come the settings that are formulas, and last, if a surface is rough, a direction.
START, START_VELOCITY, SPAN, DRAG, FIXED_LINES = 0, 3, 6, 7, 9
AGE = 8  # At the begin of the interval, so it is negative for a particle that is born in it.


def bounds_uniforms(names: Iterable[str]) -> dict[str, int]:
    """Where each of these uniforms is among the floats of an array of `BOUNDS`, if it is there."""
    offsets = {field: place[1] for field, place in (BOUNDS.fields or {}).items()}
    parts = {name: name.split(".") for name in names if name.startswith("bounds.")}
    return {
        name: (int(collider) * BOUNDS.itemsize + offsets[field]) // 8 + int(k)
        for name, (_, collider, field, k) in parts.items()
    }


@struct
class CollisionScene(Struct):
    """Some colliders during one interval."""

    forms: Annotated[np.ndarray, FORM]
    nodes: Annotated[np.ndarray, NODE]
    leaves: Annotated[np.ndarray, LEAF]
    slabs: Annotated[np.ndarray, np.uint32]
    colliders: Annotated[np.ndarray, COLLIDER]
    is_still: bool
    keys: Annotated[np.ndarray, np.float64, (-1, 3, 3, 4)]
    """Each collider's pose at the interval's begin, middle and end."""
    key_buffer: Buffer
    pose_buffer: Buffer
    follow: Code
    """The entry point of `colliders.pose_colliders`."""
    dt: float
    meter: float
    min_radius: float
    version: int = 0
    slices: int = 0
    seconds: float = 0.0
    anything_turns: bool = False

    @property
    def surfaces(self) -> Surfaces:
        return Surfaces(self.forms, self.nodes, self.leaves, self.slabs)

    @property
    def poses(self) -> np.ndarray:
        """(slices, colliders)"""
        count = len(self.colliders)
        memory = self.pose_buffer.memory[: POSE_BYTES * self.slices * count]
        return memory.view(POSE).reshape(self.slices, count)


@struct
class Contacts(Struct):
    """One emitter's collisions: what its particles can meet, and the log of those that may have."""

    scene: CollisionScene
    bounds: Annotated[np.ndarray, BOUNDS]
    bounded_version: int = 0
    log: Table
    """The lines of each candidate, and last its row."""
    kept: Pool
    frame: Pool
    is_previewing: bool = False
    columns: ColumnIndex
    dimensions: int
    prepare: Code
    """The entry point of `bounds.prepare_contacts`."""


class ContactColumns(NamedTuple):
    """The columns that the resolver changes. One that the emitter does not keep is empty."""

    floats: np.ndarray
    index_of: ColumnIndex
    dimensions: int

    @property
    def position(self) -> np.ndarray:
        return self.floats[POSITION : POSITION + self.dimensions]

    @property
    def velocity(self) -> np.ndarray:
        return self.floats[self.index_of.velocity :][: self.dimensions]

    @property
    def holder(self) -> np.ndarray:
        """1 + the index of the collider that it is stuck to, negated if it only clings."""
        return self.number(self.index_of.holder)

    @property
    def lifetime(self) -> np.ndarray:
        return self.number(self.index_of.lifetime)

    @property
    def carry(self) -> np.ndarray:
        """The velocity that a local emitter lends a particle, on top of the particle's own."""
        return self.vector(self.index_of.carry)

    @property
    def heading(self) -> np.ndarray:
        return self.vector(self.index_of.heading)

    def number(self, column: int) -> np.ndarray:
        values: np.ndarray = self.floats[max(column, 0)]
        return values[: len(values) if column >= 0 else 0]

    def vector(self, first: int) -> np.ndarray:
        return self.floats[max(first, 0) :][: self.dimensions if first >= 0 else 0]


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
