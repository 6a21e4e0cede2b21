"""Merges drops into one surface, on a grid whose cells are a few to a drop.

A drop is x, y and radius in cells, then depth and radius in the world, then its material. A cell
of `sums` holds the field, the field of the front drops, their depth, the thickness, and the
colour, glow and opacity, of which depth and material are weighted by their field.
"""

import math

import numpy as np
from numpy import ndarray as Array

from motes.base.loops import compiled, inlined

f32 = np.float32

REACH = f32(1.6)
"""How far a drop's field spreads, in radii."""
_EDGE = f32((1 - REACH**-2) ** 2)
"""The field at the rim of a lone drop."""
_CHORD = f32(4 / REACH**2)
"""Makes the field of a drop of radius 1 add up to its volume."""
_FRONT_RADII = f32(3.0)
_FAR = f32(1e30)


@inlined
def _span(middle: float, reach: float, first: int, last: int) -> tuple[int, int]:
    return int(max(middle - reach + 1, first)), int(max(min(middle + reach + 1, last), 0))


@compiled
def spread_drops(drops: Array, front: Array, sums: Array, top: int, bottom: int) -> None:
    """Fills some rows of the grid."""
    front[top:bottom] = _FAR
    sums[top:bottom] = 0
    for n in range(len(drops)):
        cx, cy, radius = drops[n, 0], drops[n, 1], drops[n, 2]
        first, last = _span(cy, radius, top, bottom)
        for y in range(first, last):
            half = math.sqrt(max(radius * radius - (f32(y) - cy) ** 2, f32(0)))
            left, right = _span(cx, half, 0, front.shape[1])
            for x in range(left, right):
                front[y, x] = min(front[y, x], drops[n, 3])
    for n in range(len(drops)):
        cx, cy, reach, depth = drops[n, 0], drops[n, 1], drops[n, 2] * REACH, drops[n, 3]
        first, last = _span(cy, reach, top, bottom)
        if first >= last:
            continue
        shrink, falloff = f32(1) / (reach * reach), f32(1) / (_FRONT_RADII * drops[n, 4])
        chord, red, green, blue = _CHORD * drops[n, 4], drops[n, 5], drops[n, 6], drops[n, 7]
        glow, opacity = drops[n, 9], drops[n, 10]
        for y in range(first, last):
            room = max(f32(1) - (f32(y) - cy) ** 2 * shrink, f32(0))
            left, right = _span(cx, math.sqrt(room) * reach, 0, front.shape[1])
            for x in range(left, right):
                field = (room - (f32(x) - cx) ** 2 * shrink) ** 2
                sums[y, x, 0] += field
                sums[y, x, 3] += field * chord
                lag = (depth - front[y, x]) * falloff if front[y, x] < _FAR else f32(0)
                if lag * lag < 1:
                    weight = field * (f32(1) - lag * lag)
                    sums[y, x, 1] += weight
                    sums[y, x, 2] += weight * depth
                    sums[y, x, 4] += weight * red
                    sums[y, x, 5] += weight * green
                    sums[y, x, 6] += weight * blue
                    sums[y, x, 7] += weight * glow
                    sums[y, x, 8] += weight * opacity
    for y in range(top, bottom):
        for x in range(front.shape[1]):
            front[y, x] = sums[y, x, 2] / sums[y, x, 1] if sums[y, x, 1] > 1e-6 else _FAR


@compiled
def smooth_depths(
    source: Array, target: Array, step: int, taps: int, cliff: float, start: int, stop: int
) -> None:
    """Blurs flattened depths along one axis. Taps count in pairs, so slopes keep to the rim."""
    for n in range(start, stop):
        depth, total, weights = source[n], f32(0), f32(1)
        if depth < _FAR:
            for tap in range(1, min(taps, n // step, (len(source) - 1 - n) // step) + 1):
                before, after = source[n - tap * step] - depth, source[n + tap * step] - depth
                bend = abs(before + after) + f32(0.25) * abs(before - after)
                weight = (f32(1) - bend / f32(cliff)) * f32(1 - tap / (taps + 1))
                if not weight > 0:
                    break
                total, weights = total + weight * (before + after), weights + weight + weight
        target[n] = depth + total / weights


@inlined
def _slope(before: float, after: float, cliff: float) -> float:
    if abs(before) < cliff and abs(after) < cliff:
        return f32(0.5) * (before + after)
    return before if abs(before) < cliff else after if abs(after) < cliff else f32(0)


@compiled
def find_normals(
    depths: Array, sums: Array, cell: float, growth: float, cliff: float, top: int, bottom: int
) -> None:
    """Puts the weighted depth and normal in `sums`. A cell is `cell + growth * depth` wide."""
    for y in range(max(top, 1), min(bottom, len(depths) - 1)):
        for x in range(1, depths.shape[1] - 1):
            depth, weight = depths[y, x], sums[y, x, 1]
            if depth >= _FAR:
                continue
            per_cell = f32(1 / (cell + growth * depth))
            nx = _slope(depth - depths[y, x - 1], depths[y, x + 1] - depth, cliff) * per_cell
            ny = _slope(depth - depths[y - 1, x], depths[y + 1, x] - depth, cliff) * per_cell
            # Where the field thins out, the surface curves away as the rim of a drop does.
            gx, gy = sums[y, x - 1, 1] - sums[y, x + 1, 1], sums[y - 1, x, 1] - sums[y + 1, x, 1]
            sine = math.sqrt(min(max((f32(1) - weight) / (f32(1) - _EDGE), f32(0)), f32(0.98)))
            outward = sine / math.sqrt(gx * gx + gy * gy + f32(1e-3))
            ahead = math.sqrt((f32(1) - sine * sine) / (nx * nx + ny * ny + f32(1)))
            sums[y, x, 2] = weight * depth
            sums[y, x, 9] = weight * (nx * ahead + gx * outward)
            sums[y, x, 10] = weight * (ny * ahead + gy * outward)
            sums[y, x, 11] = -weight * ahead


@compiled
def water_fragments(
    sums: Array,
    corner: Array,
    pixels_per_cell: float,
    bulge: float,
    solid: Array,
    box: Array,
    top: int,
    bottom: int,
    out: Array,
) -> int:
    """Counts the fragments in a band of pixels. Their thickness takes the place of gloss."""
    count, step = 0, f32(1 / pixels_per_cell)
    for y in range(max(top, box[2]), min(bottom, box[3])):
        v = (f32(y) + f32(0.5) - corner[1]) * step
        j = int(v)
        v -= f32(j)
        for x in range(box[0], box[1]):
            u = (f32(x) + f32(0.5) - corner[0]) * step
            i = int(u)
            a, b, c, d = sums[j, i, 0], sums[j, i + 1, 0], sums[j + 1, i, 0], sums[j + 1, i + 1, 0]
            if a + b + c + d < _EDGE:
                continue
            u -= f32(i)
            w3 = u * v
            w0, w1, w2 = f32(1) - u - v + w3, u - w3, v - w3
            gx, gy = b - a + (d - c - b + a) * v, c - a + (d - c - b + a) * u
            per_pixel = math.sqrt(gx * gx + gy * gy) * step + f32(1e-6)
            cover = min(f32(0.5) + (a * w0 + b * w1 + c * w2 + d * w3 - _EDGE) / per_pixel, f32(1))
            if cover <= 0:
                continue
            if count >= out.shape[1]:
                count += 1
                continue
            for k, row in enumerate((7, 2, 11, 8, 9, 10, 12, 13, 3, 4, 5)):
                out[row, count] = (
                    sums[j, i, k + 1] * w0
                    + sums[j, i + 1, k + 1] * w1
                    + sums[j + 1, i, k + 1] * w2
                    + sums[j + 1, i + 1, k + 1] * w3
                )
            if out[7, count] < 1e-5:
                continue
            unweigh = f32(1) / out[7, count]
            for row in (2, 8, 9, 10, 12, 13):
                out[row, count] *= unweigh
            depth = out[2, count] - f32(bulge)
            if solid.shape[1] and depth > solid[0, y, x]:
                cover *= f32(1) - solid[1, y, x] if depth < solid[2, y, x] else f32(0)
            out[0, count], out[1, count], out[2, count], out[6, count] = x, y, depth, cover
            count += cover > 0
    return count
