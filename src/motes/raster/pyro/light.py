"""Carries light through the cells of a medium, by sweeping them downstream.

The brightest sun that casts shadows has a sweep of its own. All other light, the fire's too,
travels along the eight diagonals of a grid of half the resolution.
"""

import math
from itertools import product

import numpy as np
from numpy import ndarray

from motes.backend.functions.entries import inlined
from motes.backend.functions.simd import splat, vector
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.scope import bound
from motes.formula.vectors import Value, Vec
from motes.geometry.quads import dot
from motes.model.scene import Lamp, Sun
from motes.raster.lighting.lights import color_of_light, lights_of, place_of_lamp, travel_of_sun
from motes.raster.lighting.shading import LAMP_RADIUS

_FROM_BELOW = 0.4
"""The ambient light from below, as a share of its mean."""
_THINNING = 0.3
"""Light from all around fades at this share of the density, since much of it is scattered on."""
_OTHER_SUNS = 0.8


def light_values(view: View) -> dict[str, Value]:
    """The graphs of the lights' uniforms, in the world's axes.

    "sun" points toward the sun, and "diagonals" is the colour that enters along each of the eight.
    "lamps" has a place and a colour for each lamp, and then a row to spare.
    """
    p, lights, is_canvas = view.scope(), lights_of(view), view.effect.canvas is not None
    suns = [x for x in lights if isinstance(x, Sun) and x.shadows]
    key = max(suns, key=_brightness, default=None)
    ways = [[sign / math.sqrt(3) for sign in way[::-1]] for way in product((1, -1), repeat=3)]
    dark, lamps = f.vec(0.0, 0.0, 0.0), list[Vec]()
    toward, sunlight, diagonals = f.vec(0.0, 1.0, 0.0), dark, [dark] * len(ways)
    for light in lights:
        color = color_of_light(p, light)
        if isinstance(light, Lamp):
            lamps += [place_of_lamp(p, light, view.effect.meter), color * view.effect.meter**2]
        elif isinstance(light, Sun):
            travel = travel_of_sun(p, light, is_canvas)
            if light is key:
                toward, sunlight = -travel, color
                continue
            shares = [f.max(f.dot(travel, Vec(way)), 0.0) ** 2 for way in ways]
            scale = color * (_OTHER_SUNS * len(ways) / sum(shares))
            diagonals = [x + scale * share for x, share in zip(diagonals, shares, strict=True)]
        else:
            rises = [(way[1] > 0) != is_canvas for way in ways]
            weights = [_FROM_BELOW if x else 2 - _FROM_BELOW for x in rises]
            diagonals = [x + color * weight for x, weight in zip(diagonals, weights, strict=True)]
    return {
        "pyro.sun": toward,
        "pyro.sunlight": sunlight,
        "pyro.diagonals": Vec(part for color in diagonals for part in color),
        "pyro.lamps": Vec(part for vector in (*lamps, dark, dark) for part in vector),
    }


def _brightness(sun: Sun) -> float:
    intensity = bound(sun.intensity).value
    return intensity if isinstance(intensity, float) else 1.0


def sweep_sun(cells: ndarray, toward: ndarray, layer: ndarray) -> None:
    """Replaces each cell's optical depth with the fourth root of the sun that reaches it.

    `layer` is room for one layer of numbers, with a spare row at each end.
    """
    deep, high, wide = cells.shape[:3]
    total = abs(toward[0]) + abs(toward[1]) + abs(toward[2])
    across, up, through = [np.float32(abs(toward[k]) / total) for k in range(3)]
    length, rise = np.float32(0.25 / total), -1 if toward[1] > 0 else 1
    layer.reshape(-1)[:] = 1
    for k in range(deep):
        for j in range(high):
            y = _nth(j, high, toward[1] > 0)
            row, own, before = (
                cells[_nth(k, deep, toward[2] > 0), y],
                layer[y + 1],
                layer[y + 1 - rise],
            )
            last = np.float32(1)
            for i in range(wide):
                x = _nth(i, wide, toward[0] > 0)
                kept, others = _transmittance(row[x, 3] * length), before[x] * up + own[x] * through
                row[x, 3] = (last * across + others) * (0.6 + 0.4 * kept)
                own[x] = last = last * (across * kept) + (others * kept + 1e-6)


@inlined
def _nth(n: int, count: int, is_backward: bool) -> int:
    return count - 1 - n if is_backward else n


@inlined
def _transmittance(depth: np.float32) -> np.float32:
    """Close to exp(-depth)."""
    return 1 / (1 + depth * (1 + 0.5 * depth))


def sweep_around(matter: ndarray, diagonals: ndarray, layer: ndarray, out: ndarray) -> None:
    """Adds to the last quad of each row of `out` the mean light, and the share of the sky it sees.

    `layer` is room for one layer of quads, with a spare row at each end.
    """
    deep, high, wide = matter.shape[:3]
    length = 2 / math.sqrt(3)
    for way in range(8):
        outside = vector(diagonals[way, 0], diagonals[way, 1], diagonals[way, 2], 1)
        for quad in layer.reshape((high + 2) * wide, 4):
            quad[:] = outside
        for k in range(deep):
            for j in range(high):
                y, z = _nth(j, high, way & 2 > 0), _nth(k, deep, way & 4 > 0)
                own, before, last = layer[y + 1], layer[y + 2 if way & 2 else y], outside
                for i in range(wide):
                    x = _nth(i, wide, way & 1 > 0)
                    cell = matter[z, y, x].copy()
                    kept = _transmittance(cell[3] * (length * _THINNING))
                    given = cell * vector(1, 1, 1, 0) * (length * _THINNING * (0.5 + 0.5 * kept))
                    arriving = (last + (before[x] + own[x])) * (1 / 3)
                    own[x] = last = arriving * kept + (given + 1e-9)
                    out[z, y, x, 3] += (arriving + last) * (1 / 16)


def add_lamps(lamps: ndarray, corner: ndarray, spacing: float, meter: float, out: ndarray) -> None:
    """Adds lamps' light to `out`, shaded as the sky is. `corner` is its first cell in the world."""
    deep, high, wide = out.shape[:3]
    nearest = np.float32(max(LAMP_RADIUS * meter, spacing))
    for lamp in lamps[: len(lamps) - 1]:
        start, color = (
            corner - vector(lamp[0], lamp[1], lamp[2], 0),
            vector(lamp[3], lamp[4], lamp[5], 0),
        )
        for z in range(deep):
            for y in range(high):
                for x in range(wide):
                    offset, light = start + vector(x, y, z, 0) * splat(spacing, 4), out[z, y, x, 3]
                    light[:] = light + color * (
                        light[3] / (dot(offset, offset) + nearest * nearest)
                    )
