"""One sub-step of a liquid, on arrays. Lengths are in spacings and times in sub-steps.

As in position-based fluids, each particle's smoothed density is a constraint. It is met twice. The
pressure, carried over from the last sub-step, stops the velocities from compressing the liquid.
What compression there is anyway is shifted away without any gain in speed, so that particles born
on top of each other spread out and never explode.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from motes.base.threads import split
from motes.engine.interactions import _liquid_kernels as kernels
from motes.engine.interactions.walls import Walls
from motes.geometry.neighbours import Neighbours, directions

REACH = 2.0
WALL_REACH = 1.5
"""Behind a wall the liquid is thought to go on, its first layer half a spacing deep."""
MOST_NEIGHBOURS = {2: 32, 3: 72}
_USUAL_NEIGHBOURS = {2: 10, 3: 26}
MOMENTUM = (0.3, 0.6, 0.8, 0.0)
"""For each iteration, how much of its change is made again before the next."""


class Flow(NamedTuple):
    velocity: ndarray
    shift: ndarray
    pressure: ndarray


def solve(
    near: Neighbours,
    walls: Walls,
    velocity: ndarray,
    material: ndarray,
    last_pressure: ndarray,
    dimensions: int,
    threads: int,
) -> Flow:
    """Arrays are in the order of `near`. `material` holds each viscosity, cohesion and grip."""
    count = len(velocity)
    slopes = np.empty(near.table.shape, np.float32)
    own_slope, needs = np.empty((2, count, 4), np.float32)
    free, motion = np.empty((2, 2 * count, 4), np.float32)
    pressure = np.zeros((count, 2), np.float32)
    pressure[:, 0] = last_pressure
    settled = pressure.copy()
    lists = near.points, near.table, near.counts

    def run(kernel: Callable[..., None], ns_per_pair: float, *arguments: Any) -> None:
        ns_each = ns_per_pair * _USUAL_NEIGHBOURS[dimensions]
        split(lambda a, b: kernel(a, b, *lists, *arguments), 0, count, threads, ns_each)

    constants = wall_table(dimensions), kernel_unit(dimensions), directions(dimensions)
    given = near.thinning, *walls, *constants, velocity, material
    run(kernels.measure, 15, *given, slopes, own_slope, needs, free)
    for momentum in np.array(MOMENTUM, np.float32):
        run(kernels.accelerate, 3, slopes, own_slope, *walls, free, pressure, motion)
        run(kernels.press, 3, slopes, own_slope, needs, motion, momentum, settled, pressure)
    run(kernels.accelerate, 3, slopes, own_slope, *walls, free, settled, motion)
    flow = Flow(np.empty_like(velocity), np.empty_like(velocity), settled[:, 0])
    kernels.finish(motion, needs, settled, flow.velocity, flow.shift)
    return flow


def _layer_density(depth: ndarray, dimensions: int) -> ndarray:
    """The kernel, summed over a layer of the rest lattice at this distance."""
    sideways = np.array(list(product((-1, 0, 1), repeat=dimensions - 1)))
    distance = np.sqrt(depth[:, None] * depth[:, None] + (sideways * sideways).sum(axis=1))
    rest = np.maximum(1 - distance / REACH, 0)
    return (rest * rest * rest * rest * (1 + 2 * distance)).sum(axis=1)


@cache
def kernel_unit(dimensions: int) -> np.float32:
    """What scales the kernel so that the rest lattice has a density of 1."""
    return np.float32(1 / _layer_density(np.array([-1.0, 0.0, 1.0]), dimensions).sum())


@cache
def wall_table(dimensions: int) -> ndarray:
    distance = np.arange(WALL_REACH * kernels.WALL_SAMPLES + 1) / kernels.WALL_SAMPLES
    behind = sum(_layer_density(distance + depth, dimensions) for depth in (0.5, 1.5))
    return np.asarray(behind * kernel_unit(dimensions), np.float32)
