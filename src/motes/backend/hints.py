"""Advice to the processor, for the plain Python that `backend.scalar` compiles."""

import numpy as np


def prefetch(numbers: np.ndarray, index: int) -> None:
    """Starts to load an element of a flat array into the cache. Any index is harmless."""
