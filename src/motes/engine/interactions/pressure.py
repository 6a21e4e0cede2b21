"""One sub-step of a liquid, on arrays. Lengths are in spacings and times in sub-steps.

As in position-based fluids, each particle's smoothed density is a constraint. It is met twice. The
pressure, carried over from the last sub-step, stops the velocities from compressing the liquid.
What compression there is anyway is shifted away without any gain in speed, so that particles born
on top of each other spread out and never explode.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.base.threads import split
from motes.engine.interactions import _liquid_kernels as kernels
from motes.engine.interactions.walls import Walls
from motes.geometry._lanes import LANES, records
from motes.geometry.neighbours import Neighbours
from motes.geometry.scratch import Scratch

REACH = 2.0
WALL_REACH = 1.5
"""Behind a wall the liquid is thought to go on, its first layer half a spacing deep."""
MOST_NEIGHBOURS = {2: 32, 3: 72}
MOMENTUM = (0.3, 0.6, 0.8, 0.0)
"""For each iteration, how much of its change is made again before the next."""
_NS_TO_MEASURE, _NS_TO_ITERATE = 60, 10
"""For each slot of eight pairs."""


class Flow(NamedTuple):
    velocity: ndarray
    shift: ndarray
    pressure: ndarray


class PressureSolver:
    def __init__(self, dimensions: int, threads: int) -> None:
        self._dimensions, self._threads, self._scratch = dimensions, threads, Scratch()
        self._smoothing = kernels.Smoothing(kernel_unit(dimensions), _wall_lines(dimensions))
        self._jitter = np.zeros((0, 4), np.float32)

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
        blocks = len(pairs.wall_counts)
        work = self._room_for_work(blocks * LANES)
        walls = walls._replace(normals=vectors(walls.normals), velocities=vectors(walls.velocities))
        drops = kernels.Drops(
            vectors(near.points),
            vectors(velocity),
            records(material),
            last_pressure,
            vectors(self._jitter_for(count)),
        )

        def measure(start: int, stop: int) -> None:
            kernels.list_pairs(start, stop, near, pairs)
            kernels.measure(start, stop, near, pairs, walls, drops, self._smoothing, work)

        def run(kernel: Callable[..., None], ns_per_slot: float, *arguments: object) -> None:
            ns_each = ns_per_slot * len(pairs.indices) / max(blocks, 1)
            split(lambda a, b: kernel(a, b, *arguments), 0, blocks, self._threads, ns_each)

        run(measure, _NS_TO_MEASURE)
        run(kernels.accelerate, _NS_TO_ITERATE, pairs, walls, work)
        for momentum in MOMENTUM:
            run(kernels.press, _NS_TO_ITERATE, pairs, work, momentum)
            run(kernels.accelerate, _NS_TO_ITERATE, pairs, walls, work)
        velocity, shift = self._scratch.array("flow", 2, blocks * LANES, 4)
        kernels.finish(pairs, work, vectors(velocity), vectors(shift))
        return Flow(velocity[:count], shift[:count], work.pressure["f0"][:count])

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
        def room(name: str, parts: int) -> ndarray:
            return records(self._scratch.array(name, rows, parts))

        return kernels.Work(
            free=room("free", 2 * self._dimensions),
            motion=room("motion", 2 * self._dimensions),
            needs=room("needs", 2),
            give=room("give", 1),
            settled=room("settled", 2),
            pressure=room("pressure", 2),
        )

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
