"""How contenders are timed, and what a benchmark reports."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

THREADS = 2


class Result(NamedTuple):
    """Two costs in one unit."""

    workload: str
    ours: float
    peer_name: str
    peer: float
    unit: str


def race(
    *contenders: Callable[[], object],
    rounds: int = 9,
    summary: Callable[[list[float]], float] = median,
) -> list[float]:
    """Each contender's median time in seconds, or another summary, after one call to warm up.

    They take turns, so that a busy moment of the machine falls on all alike.
    """
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - start)
    return [summary(taken[1:]) for taken in times]
