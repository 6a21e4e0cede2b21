"""Moves numbers between some rows of a pool's columns and their places in a solver's arrays.

A pool holds a vector as a (parts, capacity) block, and a solver as a padded row.
"""

from numpy import float32, ndarray, uintp

from motes.base.loops import compiled
from motes.geometry._quads import dot, get, lowest, part, put, quad

ZERO, ONE = float32(0), float32(1)


@compiled
def copy(source: ndarray, sources: ndarray, targets: ndarray, target: ndarray) -> None:
    for k in range(len(sources)):
        target[uintp(targets[k])] = source[uintp(sources[k])]


@compiled
def invert(order: ndarray, places: ndarray) -> None:
    for place in range(len(order)):
        places[order[place]] = place


@compiled
def gather(block: ndarray, rows: ndarray, places: ndarray, scale: float, out: ndarray) -> None:
    for k in range(len(rows)):
        row = uintp(rows[k])
        z = block[2, row] if len(block) > 2 else ZERO
        put(out, places[k], quad(block[0, row], block[1, row], z, 0) * scale)


@compiled
def scatter(block: ndarray, rows: ndarray, places: ndarray, scale: float, vectors: ndarray) -> None:
    for k in range(len(rows)):
        row, vector = uintp(rows[k]), get(vectors, places[k]) * scale
        block[0, row], block[1, row] = part(vector, 0), part(vector, 1)
        if len(block) > 2:
            block[2, row] = part(vector, 2)


@compiled
def apply_ramps(ramps: ndarray, traits: ndarray) -> None:
    """Makes four numbers of each two traits. `ramps` has rows for a base, two gains and a cap."""
    base, first, second, cap = get(ramps, 0), get(ramps, 1), get(ramps, 2), get(ramps, 3)
    for i in range(len(traits)):
        given = get(traits, i)
        put(traits, i, lowest(base + first * part(given, 0) + second * part(given, 1), cap))


@compiled
def take_out_shifts(velocity: ndarray, shift: ndarray, drifted: ndarray) -> None:
    """Adds what the contacts did to each velocity, less what only its shift can have caused."""
    for i in range(len(velocity)):
        travel = get(velocity, i) + get(shift, i)
        rebound = get(drifted, i) - travel
        squared = dot(rebound, rebound)
        if squared > float32(1e-10) * dot(travel, travel):
            by_shift = min(max(float32(-2) * dot(get(shift, i), rebound) / squared, ZERO), ONE)
            put(velocity, i, get(velocity, i) + rebound * (ONE - by_shift))
