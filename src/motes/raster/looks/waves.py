"""Noise for pixels, made of waves that bend each other. It needs no hashing, and so is cheap."""

import math
from collections.abc import Callable
from functools import cache

from motes.formula import library as f
from motes.formula.elementary import off_whole
from motes.formula.graph import Node
from motes.formula.scope import Scope
from motes.formula.vectors import Vec

Random = Callable[[str], Node]
_OCTAVES = 3


def randoms_of(p: Scope, stream: str) -> Random:
    """A particle's random numbers by name, each made once however often it is shaded."""
    return cache(lambda name: p.random(f"{stream}.{name}"))


def wave(turns: Node) -> Node:
    """Like a sine, from -1 to 1, for a quarter of the work."""
    part = off_whole(turns)
    return part * (8 - 16 * abs(part))


def billows(uv: Vec, random: Random, progress: Node) -> list[Node]:
    """Octaves from -1 to 1, the largest first. Each particle's are its own, and churn with age."""
    angle, churn = random("turn") * math.tau, progress * 0.35
    axis = f.vec(f.cos(angle), f.sin(angle)) * 0.65
    x, y, octaves = f.dot(axis, uv), f.cross(axis, uv), []
    for n in range(_OCTAVES):
        first, second, third = (random(f"phase{n}.{k}") for k in range(3))
        a = wave(x + (first + churn))
        b = wave(y * 0.9 - x * 0.45 + a * 0.07 + (second - churn))
        c = wave(y * 0.95 + x * 0.6 + b * 0.08 + third)
        octaves.append((a + b + c) * 0.4)
        x, y = x * 1.7 - y * 1.3 + c * 0.07, x * 1.3 + y * 1.7 + a * 0.07
    return octaves


def relief(uv: Vec, toward: Vec, random: Random, progress: Node) -> Node:
    """Multiplies the light on billows, which are brighter on the side that faces it."""
    here, nearer = billows(uv, random, progress), billows(uv + toward * 0.06, random, progress)
    return f.max(0.95 + (here[0] - nearer[0]) * 1.2 + (here[1] - nearer[1]) * 0.6, 0.3)
