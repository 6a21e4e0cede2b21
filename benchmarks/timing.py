"""How contenders are timed, and what a benchmark reports."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

THREADS = 2


class Result(NamedTuple):
    """Two costs in one unit. The target is met when `peer / ours` is at least `target`, so
    "within 2 times" is a target of 0.5."""

    workload: str
    ours: float
    peer_name: str
    peer: float
    unit: str
    target: float | None = None


def race(*contenders: Callable[[], object], rounds: int = 9) -> list[float]:
    """Each contender's median time in seconds, after one call to warm up.

    They take turns, so that a busy moment of the machine falls on all alike.
    """
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - start)
    return [median(taken[1:]) for taken in times]
