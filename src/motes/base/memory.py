"""Allocates arrays that are aligned for SIMD code."""

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64


def aligned(count: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % CACHE_LINE
    return spare[start : start + size].view(dtype)
