"""One sub-step of grains, on arrays. Lengths are in the largest diameter and times in sub-steps.

Grains are spheres that do not roll. Each contact keeps its impulse from one sub-step to the next,
which is what lets a heap stand without creeping. Overlaps are shifted away with no gain in speed.
"""

import numpy as np
from numpy import ndarray

from motes.geometry.neighbours import Neighbours, directions
from motes.runtime.solvers import _grain_kernels as kernels
from motes.runtime.solvers._grain_kernels import Memory
from motes.runtime.solvers.walls import Walls

REACH = 1 + kernels.FARTHEST_GAP
WALL_REACH = 0.6
MAX_NEIGHBOURS = {2: 16, 3: 32}
ITERATIONS = 5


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
    count, wall_count = len(velocity), int(walls.counts.sum())
    room = int(near.counts.sum()) + wall_count
    motion = np.zeros((count + wall_count, 2, 4), np.float32)
    motion[:count, 0] = velocity
    grains = kernels.Grains(names, material, motion.reshape(-1, 4))
    normals, terms, impulses = np.empty((3, room, 4), np.float32)
    starts, partners = np.empty(count + 2, np.intp), np.empty(room, np.int32)
    ends, (averages, parted) = np.empty((room, 2), np.uint32), np.empty((2, room), np.float32)
    memory = Memory(starts, partners, impulses)
    contacts = kernels.Contacts(ends, normals, terms, averages, parted, memory)
    used = kernels.list_contacts(near, walls, grains, directions(dimensions), last, contacts)
    kernels.solve_contacts(contacts, used, ITERATIONS, grains.motion)
    memory = Memory(starts, partners[:used], impulses[:used])
    return motion[:count, 0].copy(), motion[:count, 1].copy(), memory
