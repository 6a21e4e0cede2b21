"""Moves vectors between a pool's (parts, capacity) blocks and a solver's padded rows."""

from numpy import float32, ndarray

from motes.base.loops import compiled
from motes.geometry._quads import dot, get, put, quad

ZERO, ONE = float32(0), float32(1)


@compiled
def gather(block: ndarray, rows: ndarray, places: ndarray, scale: float, out: ndarray) -> None:
    parts = len(block)
    for k in range(len(rows)):
        row = rows[k]
        z = block[2, row] if parts > 2 else ZERO
        put(out, places[k], quad(block[0, row], block[1, row], z, 0) * scale)


@compiled
def scatter(block: ndarray, rows: ndarray, places: ndarray, scale: float, vectors: ndarray) -> None:
    for axis in range(len(block)):
        for k in range(len(rows)):
            block[axis, rows[k]] = vectors[places[k], axis] * scale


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
