"""Processor instructions for the plain Python that `backend.scalar` compiles."""

import numpy as np


def prefetch(numbers: np.ndarray, index: int) -> None:
    """Starts to load an element of a flat array into the cache. Any index is harmless."""


def list_lanes(listed: np.ndarray, count: int, first: int, holds: np.ndarray) -> int:
    """Appends `first + lane` for each lane that holds, with no branch, and gives the new count.

    There must be room for every lane.
    """
    lanes = np.flatnonzero(holds)
    listed[count : count + len(lanes)] = first + lanes
    return count + len(lanes)
