"""Drawing a place on a shape, as graph code: the pieces that shapes build their formulas from."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, count
from typing import Any, NamedTuple

import numpy as np

from motes.formula import library as f
from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, editable
from motes.formula.scope import Scope
from motes.formula.vectors import Color, Vec
from motes.model.containers import EMPTY


class ShapeSample(NamedTuple):
    position: Vec
    normal: Vec
    color: Color = Color((1.0, 1.0, 1.0))


class Sampler:
    """Independent draws, each fixed for the particle."""

    def __init__(self, p: Scope) -> None:
        self._p, self._streams = p, (f"shape.{n}" for n in count())

    def share(self) -> Node:
        return self._p.random(next(self._streams))

    def signed(self) -> Node:
        return 2 * self.share() - 1

    def sign(self) -> Node:
        return f.where(self.share() < 0.5, -1.0, 1.0)

    def turn(self) -> Vec:
        """A point on the unit circle."""
        turns = self.share()
        return f.vec(cosine(turns), sine(turns))

    def direction(self) -> Vec:
        return self._p.direction(next(self._streams))

    def radius(self, dimensions: int) -> Node:
        """How far out a point of the unit disc or ball is: the largest of that many shares."""
        return f.max(*[self.share() for _ in range(dimensions)])

    def among(self, weights: Sequence[float], spots: Sequence[ShapeSample]) -> ShapeSample:
        """One of a few spots, each as likely as its weight."""
        draw, (position, normal, _) = self.share(), spots[0]
        for passed, spot in zip(accumulate(weights), spots[1:], strict=False):
            is_later = draw >= editable(passed / sum(weights))
            position = f.where(is_later, spot.position, position)
            normal = f.where(is_later, spot.normal, normal)
        return ShapeSample(position, normal)


class ShapeDistribution(NamedTuple):
    draw: Callable[[Sampler], ShapeSample]
    tables: Mapping[str, np.ndarray] = EMPTY


def sizes(numbers: Any) -> Vec:
    """Numbers that can change without compiling again."""
    return Vec(editable(number) for number in numbers)


def in_ball(radius: float, dimensions: int) -> ShapeDistribution:
    def draw(dice: Sampler) -> ShapeSample:
        outward = dice.turn() if dimensions == 2 else dice.direction()
        return ShapeSample(outward * (editable(radius) * dice.radius(dimensions)), outward)

    return ShapeDistribution(draw)


def on_ball(radius: float, dimensions: int) -> ShapeDistribution:
    def draw(dice: Sampler) -> ShapeSample:
        outward = dice.turn() if dimensions == 2 else dice.direction()
        return ShapeSample(outward * editable(radius), outward)

    return ShapeDistribution(draw)


def in_box(half: np.ndarray) -> ShapeDistribution:
    """Its normal is that of the nearest side."""

    def draw(dice: Sampler) -> ShapeSample:
        position = Vec(dice.signed() for _ in half) * sizes(half)
        depths = sizes(half) - abs(position)
        nearest = f.min(*depths)
        normal = Vec(f.where(x < 0, -1.0, 1.0) for x in position)
        return ShapeSample(
            position, f.normalize(normal * Vec((d <= nearest).as_float() for d in depths))
        )

    return ShapeDistribution(draw)


def on_box(half: np.ndarray) -> ShapeDistribution:
    def draw(dice: Sampler) -> ShapeSample:
        inside, side, axes = [dice.signed() for _ in half], dice.sign(), range(len(half))
        faces = [
            ShapeSample(
                Vec(side if k == axis else inside[k] for k in axes) * sizes(half),
                Vec(side if k == axis else 0.0 for k in axes),
            )
            for axis in axes
        ]
        return dice.among([np.delete(half, axis).prod() or 1e-30 for axis in axes], faces)

    return ShapeDistribution(draw)


def in_space(
    flat: ShapeDistribution, axes: np.ndarray, is_face: bool, depth: float = 0
) -> ShapeDistribution:
    """A figure's sampler, placed by `FLAT` or `UPRIGHT`. A face's normal is its front."""

    def placed(*parts: Any) -> Vec:
        return Vec(f.dot(f.vec(*parts), Vec(map(float, column))) for column in axes.T)

    def draw(dice: Sampler) -> ShapeSample:
        position, normal, color = flat.draw(dice)
        height = dice.sign() * editable(depth / 2) if depth else 0.0
        return ShapeSample(
            placed(position, height), placed(0, 0, 1) if is_face else placed(normal, 0), color
        )

    return ShapeDistribution(draw, flat.tables)
