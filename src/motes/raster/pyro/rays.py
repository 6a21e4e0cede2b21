"""The rays of a frame, in the cells of a medium's box, and their walk through it."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import Const
from motes.backend.functions.intrinsics import (
    append_lanes,
    count_lanes,
    load_vector,
    store_vector,
)
from motes.backend.functions.simd import LANES, gather, lane_numbers, splat, truncated, vector
from motes.geometry.quads import dot, quad_of
from motes.geometry.surfaces import Record
from motes.raster.medium import Medium
from motes.raster.medium_graphs import SHEET_METERS
from motes.raster.pyro.slabs import TILE

STEP = 0.25
"""The shortest step, in cells of depth. Steps are counted in these, from the eye."""
NEVER = 1e9
MAX_RAYS = (TILE + 1) ** 2 + LANES - 1 & -LANES
_RAYS_A_CELL = 3.2
_MIN_RAYS = 6
_FARTHEST = 8e6
"""In steps. A float32 can count no further."""


class RayCamera(NamedTuple):
    """Where a frame's rays go. Vectors are quads."""

    eye: ndarray
    forward: ndarray
    right: ndarray
    down: ndarray
    """Those two are for one pixel."""
    center: tuple[float, float]
    is_perspective: bool
    near: float
    first_tile: tuple[int, int]
    tiles: tuple[int, int]
    across: int
    """The rays along a tile's side."""


class Rays(NamedTuple):
    """The rays of one tile, as arrays."""

    lines: ndarray
    """Two quads each: its place at step 0, and a step's way and length."""
    next_steps: ndarray
    last_steps: ndarray
    strides: ndarray
    """How many steps its latest sample stands for."""
    longest_strides: ndarray


def ray_camera(medium: Medium, proj: Record, is_pixelated: bool, dimensions: Const) -> RayCamera:
    """Pixel art is marched on the canvas's own pixels."""
    spacing, is_perspective = medium.air.spacing, proj.is_perspective > 0
    right, down, forward = [quad_of(proj.axes[n]) for n in range(3)]
    eye = (quad_of(proj.eye) - medium.box().corner) * np.float32(1 / spacing)
    focal, center = proj.focal, vector(proj.center[0], proj.center[1])
    first, stop = splat(0, 2), vector(proj.width, proj.height)
    if is_pixelated:
        first, stop = (
            (first - center - 1) / np.float32(focal),
            (stop - center + 1) / np.float32(focal),
        )
        focal, center = 1.0, splat(0, 2)
    scale, near = focal if is_perspective else focal * spacing, proj.near / spacing
    size, low, high = quad_of(medium.size), splat(np.inf, 2), splat(-np.inf, 2)
    for n in range(8):
        offset = size * vector(n & 1, n >> 1 & 1, n >> 2, 0) - 0.5 - eye
        depth = dot(offset, forward) if is_perspective else np.float32(1)
        pixel = vector(dot(offset, right), dot(offset, down)) * np.float32(scale / depth) + center
        is_behind = is_perspective and depth <= near
        low = np.minimum(low, first if is_behind else pixel - 1)
        high = np.maximum(high, stop if is_behind else pixel + 1)
    low, high = np.minimum(np.maximum(first, low), stop), np.maximum(np.minimum(stop, high), first)
    left, top = [math.floor(low[k] / TILE) for k in (0, 1)]
    tiles = [max(math.ceil(high[k] / TILE) - x, 0) for k, x in enumerate((left, top))]
    pixels_a_cell = scale
    if is_perspective:
        aim = proj.seen_height * proj.focal / proj.full_height / spacing
        pixels_a_cell = scale / max(aim, float(dot(size * 0.5 - eye, forward)))
    gaps = min(max(math.ceil(TILE * _RAYS_A_CELL / pixels_a_cell), _MIN_RAYS), TILE)
    return RayCamera(
        eye,
        forward,
        right * np.float32(1 / scale),
        down * np.float32(1 / scale),
        (float(center[0]), float(center[1])),
        is_perspective,
        near,
        (left, top),
        (tiles[0], tiles[1]),
        1 + (TILE if dimensions == 2 else gaps),
    )


def aim(
    rays: Rays, medium: Medium, camera: RayCamera, tile: tuple[int, int], dimensions: Const
) -> float:
    """Cuts a tile's rays to the box, and returns the first step that any takes."""
    gaps, top, soonest = camera.across - 1, quad_of(medium.size) - 0.5, np.float32(NEVER)
    pitch, spacing = np.float32(TILE / gaps), np.float32(medium.air.spacing)
    nearest = np.float32(max(camera.near / STEP, -_FARTHEST))
    rays.next_steps[:], rays.longest_strides[:] = NEVER, NEVER
    for row in range(camera.across):
        for column in range(camera.across):
            i, j = tile[0] * gaps + column, tile[1] * gaps + row
            x, y = [
                np.float32((i, j)[k]) * pitch + np.float32(0.5 - camera.center[k]) for k in (0, 1)
            ]
            aside = camera.right * x + camera.down * y
            start = camera.eye if camera.is_perspective else camera.eye + aside
            way = (camera.forward + aside if camera.is_perspective else camera.forward) * STEP
            length, n = np.sqrt(dot(way, way)) * spacing, row * camera.across + column
            slopes = np.where(abs(way) > 1e-12, way, 1e-12)
            low, high = (-0.5 - start) / slopes, (top - start) / slopes
            before, after = np.minimum(low, high), np.maximum(low, high)
            enter = np.floor(max(nearest, before[0], before[1], before[2]))
            leave = min(np.float32(_FARTHEST), after[0], after[1], after[2])
            if dimensions == 2:
                start, way = start * vector(1, 1, 0, 0), splat(0, 4)
                length = np.float32(SHEET_METERS * medium.frame.world.meter)
                enter, leave = np.float32(0), np.float32(0 if enter <= leave else -1)
            rays.lines[n, 0], rays.lines[n, 1] = start, way
            rays.lines[n, 1, 3], rays.last_steps[n] = length, leave
            rays.next_steps[n] = enter if enter <= leave else NEVER
            soonest = min(soonest, rays.next_steps[n])
    return float(soonest)


def take_step(
    rays: Rays, count: int, distances: ndarray, step: np.float32, in_gas: ndarray
) -> tuple[int, float]:
    """Lists the rays that must read the gas at this step. Returns how many, and the next step."""
    (deep, high, wide), listed, soonest = distances.shape, 0, splat(NEVER, LANES)
    # A stride is a power of two that divides its step, so that neighbours mostly read together.
    fitting = np.float32((int(step) | 8) & -(int(step) | 8))
    for first in range(0, count, LANES):
        due = load_vector(rays.next_steps, first, LANES)
        if count_lanes(due <= step):
            line = gather(rays.lines.reshape(MAX_RAYS, 8), lane_numbers(LANES) + first)
            x, y, z = [
                truncated(
                    np.minimum(
                        np.maximum(0.0, (line[k] + line[4 + k] * step) * 0.5 + 0.25), side - 1
                    )
                )
                for k, side in enumerate((wide, high, deep))
            ]
            clear = gather(distances.reshape(-1), (z * high + y) * wide + x)
            # So many steps cross a coarse cell at the least, if it is counted along the axes.
            pace = 2 / (abs(line[4]) + abs(line[5]) + abs(line[6]) + 1e-3)
            wanted = np.minimum(-clear, load_vector(rays.longest_strides, first, LANES))
            stride = np.where(
                wanted >= 8, 8.0, np.where(wanted >= 4, 4.0, np.where(wanted >= 2, 2.0, 1.0))
            )
            stride = np.minimum(stride, fitting)
            skip = np.floor((step + np.maximum((clear - 2) * pace, 0.0)) * 0.25) * 4 + 4 - step
            leap = np.where(clear < 0, stride, skip)
            listed = append_lanes(in_gas, listed, first, (due <= step) & (clear < 0))
            store_vector(rays.strides, first, stride)
            due = np.where((due <= step) | (clear > 0), np.maximum(due, step + leap), due)
            due = np.where(due <= load_vector(rays.last_steps, first, LANES), due, NEVER)
            store_vector(rays.next_steps, first, due)
        soonest = np.minimum(soonest, due)
    return listed, float(min(*[soonest[lane] for lane in range(LANES)]))
