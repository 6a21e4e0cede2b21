"""The flight of a particle under a steady push and drag, for numbers and graph nodes alike."""

from typing import Any


def quick_arc_factors(drag: Any, seconds: Any) -> tuple[Any, Any, Any]:
    """Solves `dv/dt = push - drag * v`, with a rational function in place of the exponential.

    Afterwards the velocity is `kept * v + coasted * push`, and the particle has moved by
    `coasted * v + pushed * push`. It is exact without drag, and stable with any.

    `integrator.arc_factors` is exact with drag too, but only as a graph, and its exponential
    takes four times the operations. Contacts need these several times a hit, and only for part of
    a step. They are off by at most 1.2 % of their values without drag.
    """
    x = drag * seconds
    series = 1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24)))
    kept = 1.0 / (1.0 + x * series)
    coasted = seconds * kept * series
    pushed = seconds * seconds * kept * (1 / 2 + x * (1 / 3 + x * (1 / 8 + x * (1 / 24))))
    return kept, coasted, pushed
