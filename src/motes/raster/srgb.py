"""sRGB as polynomials, for pixels: good to a twentieth of a level, and several times quicker."""

from collections.abc import Callable
from functools import cache

import numpy as np

from motes.base.srgb import TOE, TOE_SLOPE
from motes.formula import library as f
from motes.formula.elementary import polynomial
from motes.formula.graph import Node


def _fit(
    function: Callable[[np.ndarray], np.ndarray], minimum: float, degree: int, relative: bool
) -> list[float]:
    """The polynomial in `x - 0.5` that is nearest to a function, from `minimum` to 1."""
    x = minimum + (1 - minimum) * np.sin(np.linspace(0, np.pi / 2, 64)) ** 2
    weights = function(x) ** -0.6 if relative else None
    return [round(float(c), 7) for c in np.polyfit(x - 0.5, function(x), degree, w=weights)[::-1]]


@cache
def _encoder() -> list[float]:
    return _fit(lambda root: 1.055 * root ** (2 / 2.4) - 0.055, (TOE / TOE_SLOPE) ** 0.5, 7, False)


@cache
def _decoder() -> list[float]:
    return _fit(lambda x: ((x + 0.055) / 1.055) ** 2.4, TOE, 5, True)


def _polynomial(x: Node, coefficients: list[float]) -> Node:
    """The even and the odd terms apart, so that neither waits for the other."""
    return polynomial(x * x, coefficients[::2]) + x * polynomial(x * x, coefficients[1::2])


def encoded(linear: Node) -> Node:
    """Light outside 0 to 1 is clipped."""
    linear = f.clamp(linear)
    curve = _polynomial(f.sqrt(linear) - 0.5, _encoder())
    return f.where(linear > TOE / TOE_SLOPE, curve, linear * TOE_SLOPE)


def decoded(srgb: Node) -> Node:
    return f.where(srgb > TOE, _polynomial(srgb - 0.5, _decoder()), srgb * (1 / TOE_SLOPE))
