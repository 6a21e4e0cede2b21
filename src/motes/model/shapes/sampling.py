"""Uniform sampling of simple shapes, in closed form, as graph code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from motes.formula import library as f
from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, Operand, constant, editable
from motes.formula.scope import Scope
from motes.formula.vectors import Color, Vec
from motes.model.containers import EMPTY


class ShapeSample(NamedTuple):
    """A point on or in a shape, with the normal and the colour there."""

    position: Vec
    normal: Vec
    color: Color = Color((1.0, 1.0, 1.0))
    velocity: Vec | None = None
    """The velocity of the point, if the shape is animated."""


class Sampler:
    """A source of independent random draws, each fixed for the particle's life."""

    def __init__(self, p: Scope) -> None:
        self._p, self._streams = p, (f"shape.{n}" for n in count())
        self.animation_time: tuple[Node, Node] = constant(0), constant(0)
        """For an animated shape: the moment that it shows, and how fast that runs."""

    def uniform(self) -> Node:
        return self._p.random(next(self._streams))

    def signed(self) -> Node:
        return 2 * self.uniform() - 1

    def sign(self) -> Node:
        return f.where(self.uniform() < 0.5, -1.0, 1.0)

    def turn(self) -> Vec:
        """A point on the unit circle."""
        turns = self.uniform()
        return f.vec(cosine(turns), sine(turns))

    def in_triangle(self) -> Vec:
        """A uniform point in a triangle, as the weights of its second and third corners."""
        u, v = self.uniform(), self.uniform()
        # The square's far half is folded onto the triangle.
        return f.where(u + v > 1, f.vec(1 - u, 1 - v), f.vec(u, v))

    def direction(self) -> Vec:
        return self._p.direction(next(self._streams))

    def radius(self, dimensions: int) -> Node:
        """The radius of a uniform point in the unit disc or ball: the largest of 2 or 3 draws."""
        return f.max(*[self.uniform() for _ in range(dimensions)])

    def choice(self, weights: Sequence[float], samples: Sequence[ShapeSample]) -> ShapeSample:
        """One of a few samples, each as likely as its weight."""
        draw, (position, normal, *_) = self.uniform(), samples[0]
        for passed, sample in zip(accumulate(weights), samples[1:], strict=False):
            is_later = draw >= editable(passed / sum(weights))
            position = f.where(is_later, sample.position, position)
            normal = f.where(is_later, sample.normal, normal)
        return ShapeSample(position, normal)


class ShapeDistribution(NamedTuple):
    """A way to sample a shape: `draw` builds the graph, which may look up `tables`."""

    draw: Callable[[Sampler], ShapeSample]
    tables: Mapping[str, np.ndarray] = EMPTY


def sizes(numbers: Iterable[float]) -> Vec:
    """A vector of literals, which can change without compiling again."""
    return Vec(editable(number) for number in numbers)


def in_ball(radius: float, dimensions: int) -> ShapeDistribution:
    def draw(sampler: Sampler) -> ShapeSample:
        outward = sampler.turn() if dimensions == 2 else sampler.direction()
        return ShapeSample(outward * (editable(radius) * sampler.radius(dimensions)), outward)

    return ShapeDistribution(draw)


def on_ball(radius: float, dimensions: int) -> ShapeDistribution:
    def draw(sampler: Sampler) -> ShapeSample:
        outward = sampler.turn() if dimensions == 2 else sampler.direction()
        return ShapeSample(outward * editable(radius), outward)

    return ShapeDistribution(draw)


def in_box(half: np.ndarray) -> ShapeDistribution:
    """Points inside a box, each with the normal of the nearest side."""

    def draw(sampler: Sampler) -> ShapeSample:
        position = Vec(sampler.signed() for _ in half) * sizes(half)
        depths = sizes(half) - abs(position)
        nearest = f.min(*depths)
        normal = Vec(f.where(x < 0, -1.0, 1.0) for x in position)
        return ShapeSample(
            position, f.normalize(normal * Vec((d <= nearest).as_float() for d in depths))
        )

    return ShapeDistribution(draw)


def on_box(half: np.ndarray) -> ShapeDistribution:
    def draw(sampler: Sampler) -> ShapeSample:
        inside, side, axes = [sampler.signed() for _ in half], sampler.sign(), range(len(half))
        faces = [
            ShapeSample(
                Vec(side if k == axis else inside[k] for k in axes) * sizes(half),
                Vec(side if k == axis else 0.0 for k in axes),
            )
            for axis in axes
        ]
        return sampler.choice([np.delete(half, axis).prod() or 1e-30 for axis in axes], faces)

    return ShapeDistribution(draw)


def in_space(
    flat: ShapeDistribution, axes: np.ndarray, is_face: bool, depth: float = 0
) -> ShapeDistribution:
    """A 2D distribution set into 3D along `FLAT` or `UPRIGHT`. A face's normal is its front."""

    def lifted(*parts: Operand) -> Vec:
        return Vec(f.dot(f.vec(*parts), Vec(map(float, column))) for column in axes.T)

    def draw(sampler: Sampler) -> ShapeSample:
        position, normal, color, _ = flat.draw(sampler)
        height = sampler.sign() * editable(depth / 2) if depth else 0.0
        return ShapeSample(
            lifted(position, height), lifted(0, 0, 1) if is_face else lifted(normal, 0), color
        )

    return ShapeDistribution(draw, flat.tables)
