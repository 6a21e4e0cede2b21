"""One sub-step of a liquid, on arrays. Lengths are in spacings and times in sub-steps.

As in position-based fluids, each particle's smoothed density is a constraint. It is met twice. The
pressure, carried over from the last sub-step, stops the velocities from compressing the liquid.
What compression there is anyway is shifted away without any gain in speed, so that particles born
on top of each other spread out and never explode.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.base import threads
from motes.geometry._lanes import LANES, records
from motes.geometry.neighbours import Neighbours
from motes.geometry.scratch import Scratch
from motes.runtime.solvers import _liquid_kernels as kernels
from motes.runtime.solvers._relay import new_tally
from motes.runtime.solvers.walls import Walls

REACH = 2.0
WALL_REACH = 1.5
"""Behind a wall the liquid is thought to go on, its first layer half a spacing deep."""
MAX_NEIGHBOURS = {2: 24, 3: 72}
_PADDED = np.dtype((np.float32, 4))
_NS_PER_SLOT = 150
_PIECES_PER_THREAD = 4


class Flow(NamedTuple):
    velocity: ndarray
    shift: ndarray
    pressure: ndarray


class PressureSolver:
    def __init__(self, dimensions: int, max_threads: int) -> None:
        self._dimensions, self._threads, self._scratch = dimensions, max_threads, Scratch()
        self._unit, self._wall_lines = kernel_unit(dimensions), _wall_lines(dimensions)
        self._jitter = np.zeros((0, 4), np.float32)
        self._work: kernels.Work | None = None

    def solve(
        self,
        near: Neighbours,
        walls: Walls,
        velocity: ndarray,
        material: ndarray,
        last_pressure: ndarray,
    ) -> Flow:
        """Arrays are in the order of `near`. The next call overwrites the result.

        A row of `material` is a particle's half of the mixing and of the cohesion between two, and
        its grip and hold on walls.
        """
        count, vectors = len(velocity), self._vectors
        pairs = self._room_for_pairs(near, walls)
        work = self._room_for_work(len(pairs.wall_counts) * LANES)
        drops = kernels.Drops(
            near,
            walls._replace(normals=vectors(walls.normals), velocities=vectors(walls.velocities)),
            vectors(near.points),
            vectors(velocity),
            records(material),
            last_pressure,
            vectors(self._jitter_for(count)),
            self._unit,
            self._wall_lines,
        )
        worth = 1 + _NS_PER_SLOT * len(pairs.indices) // threads.WORTH_A_THREAD_NS
        team = min(self._threads, worth)
        pieces = _PIECES_PER_THREAD if team > 1 else 1
        tally = new_tally(kernels.STAGES, team * pieces)
        threads.each(lambda n: kernels.solve(n * pieces, tally, pairs, drops, work), team, team)
        velocity, shift = (rows[:count].view(_PADDED) for rows in (work.velocity, work.shift))
        return Flow(velocity, shift, work.pressure["f0"][:count])

    def _vectors(self, padded: ndarray) -> ndarray:
        return records(padded, self._dimensions)

    def _room_for_pairs(self, near: Neighbours, walls: Walls) -> kernels.Pairs:
        blocks, array = -(-len(near.counts) // LANES), self._scratch.array
        starts = array("starts", blocks + 1, dtype=np.intp)
        wall_counts = array("wall_counts", blocks, dtype=np.uint8)
        kernels.count_slots(near.counts, walls.counts, starts, wall_counts)
        slots = int(starts[-1])
        indices = array("indices", slots, LANES, dtype=np.uint32)
        gradients = records(array("gradients", slots * LANES, self._dimensions))
        return kernels.Pairs(starts, indices, gradients, wall_counts)

    def _room_for_work(self, rows: int) -> kernels.Work:
        if self._work is None or len(self._work.give) != rows:
            size = self._dimensions
            widths = {"free": 2 * size, "motion": 2 * size, "give": 1, "velocity": 4, "shift": 4}
            self._work = kernels.Work._make(
                records(self._scratch.array(name, rows, widths.get(name, 2)))
                for name in kernels.Work._fields
            )
        return self._work

    def _jitter_for(self, count: int) -> ndarray:
        """Each row is the same, however many are drawn."""
        if len(self._jitter) < count:
            self._jitter = np.random.default_rng(0).random((2 * count, 4), np.float32)
        return self._jitter


def _layer_density(depth: ndarray, dimensions: int) -> ndarray:
    """The kernel, summed over a layer of the rest lattice at this distance."""
    sideways = np.array(list(product((-1, 0, 1), repeat=dimensions - 1)))
    distance = np.sqrt(depth[:, None] * depth[:, None] + (sideways * sideways).sum(axis=1))
    rest = np.maximum(1 - distance / REACH, 0)
    return (rest * rest * rest * rest * (1 + 2 * distance)).sum(axis=1)


def kernel_unit(dimensions: int) -> np.float32:
    """What scales the kernel so that the rest lattice has a density of 1."""
    return np.float32(1 / _layer_density(np.array([-1.0, 0.0, 1.0]), dimensions).sum())


def wall_table(dimensions: int) -> ndarray:
    distance = np.arange(WALL_REACH * kernels.WALL_SAMPLES + 1) / kernels.WALL_SAMPLES
    behind = sum(_layer_density(distance + depth, dimensions) for depth in (0.5, 1.5))
    return np.asarray(behind * kernel_unit(dimensions), np.float32)


def _wall_lines(dimensions: int) -> ndarray:
    """The straight line through each two entries of `wall_table`, and then one of zeros."""
    table = wall_table(dimensions).astype(float)
    rises = np.diff(table, append=0) * kernels.WALL_SAMPLES
    bases = table - rises * np.arange(len(table)) / kernels.WALL_SAMPLES
    return records(np.stack([bases, rises], axis=1).astype(np.float32))
