"""One sub-step of grains, on arrays. Lengths are in the largest diameter and times in sub-steps.

Grains are spheres that do not roll. Each contact keeps its impulse from one sub-step to the next,
which is what lets a heap stand without creeping. Overlaps are shifted away with no gain in speed.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.engine.interactions import _grain_kernels as kernels
from motes.engine.interactions.walls import Walls
from motes.geometry.neighbours import Neighbours, directions

REACH = 1.35
WALL_REACH = 0.6
MOST_NEIGHBOURS = {2: 16, 3: 32}
ITERATIONS = 5


class Memory(NamedTuple):
    """The last sub-step's contacts. A grain's name is 1 plus its index then, or 0 if it is new."""

    starts: ndarray = np.zeros(2, np.intp)
    partners: ndarray = np.zeros(0, np.int32)
    impulses: ndarray = np.zeros((0, 4), np.float32)


def solve(
    near: Neighbours,
    walls: Walls,
    velocity: ndarray,
    material: ndarray,
    names: ndarray,
    last: Memory,
    dimensions: int,
) -> tuple[ndarray, ndarray, Memory]:
    """Returns the velocities, the shifts, and what to remember.

    Arrays are in the order of `near`. `material` holds each radius, friction and mass.
    """
    count = len(velocity)
    room = int(near.counts.sum()) + len(walls.distances)
    normals, terms, impulses = np.empty((3, room, 4), np.float32)
    ends = np.empty((room, 2), np.uint32)
    starts, partners = np.zeros(count + 2, np.intp), np.empty(room, np.int32)
    grains = near[:4], tuple(walls), material, directions(dimensions), names
    used = kernels.list_contacts(
        *grains, tuple(last), (starts, partners, impulses), ends, normals, terms
    )
    motion = np.zeros((count + len(walls.distances), 2, 4), np.float32)
    motion[:count, 0], motion[count:, 0] = velocity, walls.planes[1::2]
    contacts = ends[:used], normals, terms, impulses, np.zeros(used, np.float32)
    kernels.solve_contacts(*contacts, ITERATIONS, motion.reshape(-1, 4))
    return (
        motion[:count, 0].copy(),
        motion[:count, 1].copy(),
        Memory(starts, partners[:used], impulses[:used]),
    )
