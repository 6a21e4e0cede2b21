"""Percentiles, roots and random numbers as kernel functions, which cannot call NumPy or libm."""

import math

from numpy import ndarray

from motes.formula.hashing import hash32

_OUTLIERS = 0.02
_MASK = 0xFFFFFFFF


def kth_smallest(values: ndarray, k: int) -> float:
    """Hoare's quickselect. It reorders the values, so that none before index `k` is larger."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[(low + high) >> 1], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < k:
            low = i
        if k < i:
            high = j
    return values[k]


def near_top(values: ndarray) -> float:
    """The 98th percentile: the highest value but for a few outliers. It reorders the values."""
    last = len(values) - 1
    return float(kth_smallest(values, last - math.ceil(_OUTLIERS * last))) if last >= 0 else 0.0


def median(values: ndarray) -> float:
    """It reorders the values, of which there must be some."""
    half = len(values) >> 1
    upper = kth_smallest(values, half)
    return upper if len(values) & 1 else (kth_smallest(values[:half], half - 1) + upper) / 2


def side_of_cube(volume: float, dimensions: int) -> float:
    """The square or cube root of a positive number. Newton's method descends on the latter."""
    side = math.sqrt(max(volume, 1.0) if dimensions == 3 else volume)
    while dimensions == 3:
        better = (2 * side + volume / (side * side)) / 3
        if not better < side:
            break
        side = better
    return side


def hashed(x: int) -> int:
    """The hash of a number's low 32 bits."""
    return hash32(x & _MASK)


def random_fraction(key: int) -> float:
    """From 0 up to but not including 1, and always the same for one key."""
    return (hashed(key) >> 8) * 2.0**-24
