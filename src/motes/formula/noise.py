"""Smooth noise, as graph code.

`noise` is gradient noise on a lattice with a quintic fade (Perlin, "Improving Noise", 2002).
`curl` is a divergence-free flow: a sum of random Fourier modes, each perpendicular to its wave
vector (Kraichnan, "Diffusion by a Random Velocity Field", 1970).
"""

import math
import random
from functools import lru_cache
from typing import NamedTuple

from motes.base.errors import EffectError
from motes.formula.elementary import off_whole
from motes.formula.graph import Node, Operand, Scalar, as_node, editable, maximum, minimum, unary
from motes.formula.hashing import hash32, name_bits
from motes.formula.vectors import Vec, as_vec

_AXIS_MULTIPLIERS = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)
_GAINS = (2.0, 1.55, 1.45, 1.35)
"""For 1 to 4 axes, what brings the peaks to about 1."""
_CELLS = 2.0**22
_WAVES = 12
_CYCLES_PER_SWIRL = (0.35, 0.85)


def noise(point: Operand, time: Scalar | None = None) -> Node:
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


def _blend(
    cells: list[tuple[Node, Node]], offsets: list[Node], cell: Node | int, away: list[Node]
) -> Node:
    """Interpolates along the next axis. At a corner, it is the corner's gradient dot `away`."""
    if len(away) == len(cells):
        bits = hash32(as_node(cell))
        gradient = (((bits >> 8 * n) & 255).as_float() - 127.5 for n in range(len(away)))
        return as_node(sum(slope * x for slope, x in zip(gradient, away, strict=True)))
    x = offsets[len(away)]
    low, high = (
        _blend(cells, offsets, cells[len(away)][side] + cell, [*away, x - side]) for side in (0, 1)
    )
    return low + (high - low) * (x * x * x * (x * (x * 6 - 15) + 10))


def curl(point: Operand, time: Scalar = 0.0) -> Vec:
    """A flow without divergence, of about length 1, whose swirls change once per unit of time."""
    if not isinstance(point, Vec):
        raise EffectError("curl needs a vector, such as position.")
    waves = _waves("curl", len(point))
    return _flow(waves, point, [as_node(time) * wave.frequency + wave.phase for wave in waves])


def curl_octave(
    stream: str, point: Vec, t: Node, *, speed: Node, drift: Vec, seed: Node, period: Node | None
) -> Vec:
    """One octave of `curl` that changes `speed` times a second, and travels at `drift`.

    `seed`, from 0 to 1, shifts the phases. With a `period`, the flow repeats after that time.
    """
    waves, phases = _waves(stream, len(point)), []
    for n, wave in enumerate(waves):
        frequency = speed * editable(wave.frequency)
        frequency -= sum(editable(k) * d for k, d in zip(wave.wave_vector, drift, strict=True))
        if period is not None:
            frequency = unary("round", frequency * period) / period
        phases.append(frequency * t + seed * (61.0 + 7 * n * n) + editable(wave.phase))
    return _flow(waves, point, phases)


class _Wave(NamedTuple):
    """One Fourier mode. Its wave vector, frequency and phase are in cycles, not radians."""

    wave_vector: list[float]
    amplitude: list[float]
    frequency: float
    phase: float


def _flow(waves: list[_Wave], point: Vec, phases: list[Node]) -> Vec:
    """The sum of the waves. Each is transverse, so the sum has no divergence."""
    total: Vec | float = 0.0
    for wave, phase in zip(waves, phases, strict=True):
        along = sum(x * editable(k) for x, k in zip(point, wave.wave_vector, strict=True))
        x = off_whole(along + off_whole(phase))
        # A cubic is near enough to a sine, and its slope is as smooth across the wrap.
        total = Vec(map(editable, wave.amplitude)) * (x * (0.25 - x * x)) + total
    return as_vec(total)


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
        ahead = _most_distinct([direction() for _ in range(12)], directions)
        others = [direction() for _ in range(6)]
        across = [[x - a * _dot(v, ahead) for x, a in zip(v, ahead, strict=True)] for v in others]
        push = _most_distinct([_unit(v) for v in across], pushes)
        directions.append(ahead)
        pushes.append(push)
        low, high = _CYCLES_PER_SWIRL
        cycles = low + (high - low) * (n * 5 % _WAVES + draw()) / _WAVES
        frequency = (0.15 + 0.4 * draw()) * (-1) ** n
        waves.append(
            _Wave([cycles * x for x in ahead], [amplitude * x for x in push], frequency, draw())
        )
    return waves


def _most_distinct(candidates: list[list[float]], taken: list[list[float]]) -> list[float]:
    """The candidate direction that is least aligned with those already taken."""

    def alignment(v: list[float]) -> float:
        squares = [_dot(v, other) * _dot(v, other) for other in taken]
        return math.fsum(square * square for square in squares)

    return min(candidates, key=alignment)


def _dot(a: list[float], b: list[float]) -> float:
    return math.fsum([x * y for x, y in zip(a, b, strict=True)])


def _unit(v: list[float]) -> list[float]:
    return [x / math.sqrt(_dot(v, v)) for x in v]
