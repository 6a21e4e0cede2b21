"""Smooth noise: of a number (gradient noise) and of a vector (waves that have no divergence)."""

import math
import random
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from motes.base.errors import EffectError
from motes.formula.elementary import off_whole
from motes.formula.graph import Node, as_node, editable, maximum, minimum, unary
from motes.formula.hashing import hash32, name_bits
from motes.formula.vectors import Vec

if TYPE_CHECKING:
    from motes.formula.scope import Scope

_AXIS_MULTIPLIERS = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)
_GAINS = (2.0, 1.55, 1.45, 1.35)
"""For 1 to 4 axes, what brings the peaks to about 1."""
_CELLS = 2.0**22
_WAVES = 12
_CYCLES_PER_SWIRL = (0.35, 0.85)


def noise(point: Any, time: Any = None) -> Node:
    """Smooth noise from -1 to 1 with features about 1 across. `time` is one more axis."""
    axes = [*(point if isinstance(point, tuple) else [point]), *([] if time is None else [time])]
    cells, offsets = [], []
    for axis, multiplier in zip(axes, _AXIS_MULTIPLIERS, strict=False):
        # The shift keeps the zeros of the lattice off whole numbers, such as ids.
        x = as_node(axis).as_float() + 0.37
        whole = unary("floor", x)
        cell = (whole + _CELLS).as_uint() * multiplier
        cells.append((cell, cell + multiplier))
        offsets.append((x - whole).wrapped())
    value = _blend(cells, offsets, 0, []) * (_GAINS[len(cells) - 1] / 127.5)
    return minimum(1.0, maximum(-1.0, value))


def _blend(cells: list[tuple[Node, Node]], offsets: list[Node], cell: Any, away: list[Node]) -> Any:
    """Blends the two sides of the next axis, or at a corner gives its slope times `away`."""
    if len(away) == len(cells):
        bits = hash32(cell)
        return sum((((bits >> 8 * n) & 255).as_float() - 127.5) * x for n, x in enumerate(away))
    x = offsets[len(away)]
    low, high = (
        _blend(cells, offsets, cells[len(away)][side] + cell, [*away, x - side]) for side in (0, 1)
    )
    return low + (high - low) * (x * x * x * (x * (x * 6 - 15) + 10))


def curl(point: Any, time: Any = 0.0) -> Vec:
    """A flow without divergence, of about length 1, whose swirls change once per unit of time."""
    if not isinstance(point, Vec):
        raise EffectError("curl needs a vector, such as position.")
    waves = _waves("curl", len(point))
    return _flow(waves, point, [as_node(time) * wave.pace + wave.phase for wave in waves])


def swirls(p: "Scope", stream: str, point: Vec, cycles_per_second: Any, drift: Any) -> Vec:
    """One octave of `curl` that depends on the seed, travels at `drift`, and repeats in a loop."""
    waves, phases = _waves(stream, len(point)), []
    seeded = p.seeded(stream)
    for n, wave in enumerate(waves):
        pace = cycles_per_second * editable(wave.pace)
        if isinstance(drift, tuple):
            pace = pace - sum(editable(k) * d for k, d in zip(wave.cycles, drift, strict=True))
        if p.period is not None:
            pace = unary("round", pace * p.period) / p.period
        phases.append(pace * p.t + seeded * (61.0 + 7 * n * n) + editable(wave.phase))
    return _flow(waves, point, phases)


class _Wave(NamedTuple):
    cycles: list[float]
    push: list[float]
    pace: float
    phase: float


def _flow(waves: list[_Wave], point: Vec, phases: list[Node]) -> Vec:
    """Each wave pushes across its own direction, so it has no divergence, nor has their sum."""
    total: Any = 0.0
    for wave, phase in zip(waves, phases, strict=True):
        along = sum(x * editable(k) for x, k in zip(point, wave.cycles, strict=True))
        x = off_whole(along + off_whole(phase))
        # A cubic is near enough to a sine, and its slope is as smooth across the wrap.
        total = Vec(map(editable, wave.push)) * (x * (0.25 - x * x)) + total
    return Vec(total)


@lru_cache(maxsize=256)
def _waves(stream: str, dimensions: int) -> list[_Wave]:
    draw = random.Random(name_bits(stream)).random
    amplitude = math.sqrt(840 / _WAVES)  # The cubic's mean square is 1 / 840.

    def direction() -> list[float]:
        while not 0.01 < _dot(v := [2 * draw() - 1 for _ in range(dimensions)], v) < 1:
            pass
        return _unit(v)

    waves: list[_Wave] = []
    directions: list[list[float]] = []
    pushes: list[list[float]] = []
    for n in range(_WAVES):
        ahead = _max_apart([direction() for _ in range(12)], directions)
        others = [direction() for _ in range(6)]
        across = [[x - a * _dot(v, ahead) for x, a in zip(v, ahead, strict=True)] for v in others]
        push = _max_apart([_unit(v) for v in across], pushes)
        directions.append(ahead)
        pushes.append(push)
        low, high = _CYCLES_PER_SWIRL
        cycles = low + (high - low) * (n * 5 % _WAVES + draw()) / _WAVES
        pace = (0.15 + 0.4 * draw()) * (-1) ** n
        waves.append(
            _Wave([cycles * x for x in ahead], [amplitude * x for x in push], pace, draw())
        )
    return waves


def _max_apart(candidates: list[list[float]], taken: list[list[float]]) -> list[float]:
    def crowding(v: list[float]) -> float:
        squares = [_dot(v, other) * _dot(v, other) for other in taken]
        return math.fsum(square * square for square in squares)

    return min(candidates, key=crowding)


def _dot(a: list[float], b: list[float]) -> float:
    return math.fsum([x * y for x, y in zip(a, b, strict=True)])


def _unit(v: list[float]) -> list[float]:
    return [x / math.sqrt(_dot(v, v)) for x in v]
