"""Arithmetic on points of three float64s, for kernel functions. In 2D the third is zero."""

from math import sqrt

import numpy as np

Point = tuple[float, float, float]

ZERO = (0.0, 0.0, 0.0)


def add(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def times(a: Point, factor: float) -> Point:
    return a[0] * factor, a[1] * factor, a[2] * factor


def stretched(a: Point, factors: Point) -> Point:
    return a[0] * factors[0], a[1] * factors[1], a[2] * factors[2]


def inverse(a: Point) -> Point:
    return 1.0 / a[0], 1.0 / a[1], 1.0 / a[2]


def moved(a: Point, way: Point, amount: float) -> Point:
    return a[0] + way[0] * amount, a[1] + way[1] * amount, a[2] + way[2] * amount


def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def length(a: Point) -> float:
    return sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


def size_of(a: Point) -> float:
    """The largest coordinate, whatever its sign."""
    return max(abs(a[0]), abs(a[1]), abs(a[2]))


def unit(a: Point) -> Point:
    """The vector at length 1. Zero stays zero."""
    return times(a, 1.0 / (length(a) + 1e-300))


def point_at(numbers: np.ndarray, first: int) -> Point:
    """The point at `first` in a flat array."""
    return float(numbers[first]), float(numbers[first + 1]), float(numbers[first + 2])


def column_of(block: np.ndarray, row: int) -> Point:
    """One particle's vector, from a (2 or 3, count) block."""
    z = float(block[2, row]) if len(block) == 3 else 0.0
    return float(block[0, row]), float(block[1, row]), z


def set_column(block: np.ndarray, row: int, a: Point) -> None:
    block[0, row], block[1, row] = a[0], a[1]
    if len(block) == 3:
        block[2, row] = a[2]
