"""The kernel function that blends shaded fragments over the layers."""

from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import Const, inlined
from motes.backend.functions.intrinsics import count_lanes, load_vector, store_vector
from motes.backend.functions.simd import lane_numbers
from motes.raster.intrinsics import fuse_arithmetic
from motes.raster.layers import FULL_COVER
from motes.raster.scan.coverage import JOINED, LANES


@struct
class BlendArguments(Struct):
    """The columns of some fragments, and the flat planes of the `Layers` that they go over."""

    pixel: Annotated[np.ndarray, np.uint32]
    mask: Annotated[np.ndarray, np.uint32]
    level: Annotated[np.ndarray, np.float32]
    light: Annotated[np.ndarray, np.float32, (5, -1)]
    color: Annotated[np.ndarray, np.float32, (4, -1)]
    depths: Annotated[np.ndarray, np.float32, (3, -1)]


def blend_fragments(
    given: BlendArguments, start: int, stop: int, with_depth: Const, planes: Const
) -> None:
    """Blends a range of fragments, and may read a little past it.

    Fragments that share a pixel's samples lie side by side, so they are summed and then blended.
    A run of fragments that each have the next pixel to themselves is blended as one vector.
    The last of the light's `planes` says how much it hides.
    """
    n = start
    while n < stop:
        pixel = given.pixel[n]
        in_a_row = count_lanes(load_vector(given.pixel, n, LANES) == lane_numbers(LANES) + pixel)
        if (in_a_row == LANES) & (n + LANES <= stop) & (given.mask[n + LANES] < JOINED):
            light = [load_vector(given.light[k], n, LANES) for k in range(planes)]
            _blend(given, pixel, light, load_vector(given.level, n, LANES), LANES, with_depth)
            n += LANES
            continue
        sums, level = [given.light[k, n] for k in range(planes)], given.level[n]
        n += 1
        while (n < stop) & (given.mask[n] >= JOINED):
            sums = [sums[k] + given.light[k, n] for k in range(planes)]
            level = min(given.level[n], level)
            n += 1
        _blend(given, pixel, sums, level, 0, with_depth)


@inlined
def _blend(
    given: BlendArguments,
    pixel: int,
    light: list[np.ndarray],
    level: np.ndarray,
    lanes: Const,
    with_depth: Const,
) -> None:
    """Lays premultiplied light over so many pixels, or with no lanes, a scalar over one."""
    fuse_arithmetic()
    alpha = light[len(light) - 1]
    for channel, added in enumerate(light[:4]):
        under = _load(given.color[channel], pixel, lanes)
        _store(given.color[channel], pixel, under * (1 - alpha) + added, lanes)
    if with_depth:
        depth, cover, behind = [_load(given.depths[k], pixel, lanes) for k in range(3)]
        is_front, was_full = (level <= depth) & (alpha > 0), cover > FULL_COVER
        fills_the_rest = (alpha > 1 - cover - 0.01) & (alpha > 0)
        # Only two depths are kept, so all that leaves some of a pixel open shares the nearer one.
        covered = np.where(was_full, alpha, cover + alpha * (1 - cover))
        if_front = np.where(was_full, depth, behind)
        if_behind = np.where(fills_the_rest, np.minimum(level, behind), behind)
        _store(given.depths[0], pixel, np.where(is_front, level, depth), lanes)
        _store(given.depths[1], pixel, np.where(is_front, covered, cover), lanes)
        _store(given.depths[2], pixel, np.where(is_front, if_front, if_behind), lanes)


@inlined
def _load(plane: np.ndarray, pixel: int, lanes: Const) -> np.ndarray:
    return load_vector(plane, pixel, lanes) if lanes else plane[pixel]


@inlined
def _store(plane: np.ndarray, pixel: int, value: np.ndarray, lanes: Const) -> None:
    if lanes:
        store_vector(plane, pixel, value)
    else:
        plane[pixel] = value
