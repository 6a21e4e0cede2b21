"""Solids that are given by their dimensions. On a canvas, each is its own cross-section."""

import math
from typing import ClassVar

import numpy as np

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import editable
from motes.formula.vectors import Vec
from motes.geometry import outlines
from motes.geometry.arrays import circle_points, unit
from motes.geometry.outlines import Outline
from motes.geometry.sweeps import UPRIGHT, extrude, lathe
from motes.geometry.triangles import Triangles
from motes.model.description import described
from motes.model.field_types import default
from motes.model.fields import Positive
from motes.model.shapes import sampling
from motes.model.shapes.dimensions import ThreeSides, half_sides
from motes.model.shapes.flat import ROUND
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.shape import Shape, or_meters


class SolidShape(Shape):
    """A closed solid, centred on its origin."""

    _is_solid: ClassVar[bool] = True

    def _half(self, dimensions: int) -> np.ndarray:
        """Half its size along each axis."""
        raise NotImplementedError

    def _extent(self, dimensions: int) -> np.ndarray:
        return np.array([-self._half(dimensions), self._half(dimensions)])


@described
class Sphere(SolidShape):
    """A ball."""

    radius: Positive | None = None
    """Half a meter by default."""

    def _half(self, dimensions: int) -> np.ndarray:
        return np.full(dimensions, or_meters(self.radius, 0.5, dimensions))

    def _surface(self) -> Triangles:
        meridian = circle_points(64)[np.arange(-16, 17)]
        return lathe((meridian * self._half(3)[0], meridian))

    def _outline(self) -> Outline:
        return outlines.convex(ROUND * self._half(2))

    def _on_face(self) -> ShapeDistribution:
        return sampling.in_ball(self._half(2)[0], 2)

    def _on_outline(self) -> ShapeDistribution:
        return sampling.on_ball(self._half(2)[0], 2)

    def _on_surface(self) -> ShapeDistribution:
        return sampling.on_ball(self._half(3)[0], 3)

    def _in_volume(self) -> ShapeDistribution:
        return sampling.in_ball(self._half(3)[0], 3)


@described
class Box(SolidShape):
    """A box. Surfaces have two sides, so it is also a container."""

    size: ThreeSides = default(None)
    """Its sides along x, y and z. One meter by default."""

    def _half(self, dimensions: int) -> np.ndarray:
        return half_sides(self.size, dimensions, dimensions)

    def _surface(self) -> Triangles:
        half = self._half(3)
        return extrude(outlines.rectangle(-half[:2], half[:2]), UPRIGHT, -half[2], half[2])

    def _outline(self) -> Outline:
        return outlines.rectangle(*self._extent(2))

    def _on_face(self) -> ShapeDistribution:
        return sampling.in_box(self._half(2))

    def _on_outline(self) -> ShapeDistribution:
        return sampling.on_box(self._half(2))

    def _on_surface(self) -> ShapeDistribution:
        return sampling.on_box(self._half(3))

    def _in_volume(self) -> ShapeDistribution:
        return sampling.in_box(self._half(3))


@described
class Column(SolidShape, abstract=True):
    """A round solid that stands upright."""

    radius: Positive | None = None
    """Half a meter by default."""
    height: Positive | None = None
    """One meter by default."""

    def _half(self, dimensions: int) -> np.ndarray:
        radius = or_meters(self.radius, 0.5, dimensions)
        return np.array([radius, or_meters(self.height, 1, dimensions) / 2, radius][:dimensions])

    def _revolved(self, sampler: Sampler, sample: ShapeSample) -> ShapeSample:
        """Scales a sample of the unit profile to this solid, and revolves it."""
        return _about_up(
            sampler, sample._replace(position=sample.position * sampling.sizes(self._half(3)[:2]))
        )


@described
class Cylinder(Column):
    """A cylinder with closed ends."""

    def _surface(self) -> Triangles:
        r, h, _ = self._half(3)
        return lathe(*_straight_strips([(0, -h), (r, -h), (r, h), (0, h)]))

    def _outline(self) -> Outline:
        return outlines.rectangle(*self._extent(2))

    def _on_surface(self) -> ShapeDistribution:
        def draw(sampler: Sampler) -> ShapeSample:
            radius, half_height, _ = self._half(3)
            end = sampler.sign()
            side = ShapeSample(f.vec(1, sampler.signed()), f.vec(1, 0))
            cap = ShapeSample(f.vec(sampler.radius(2), end), f.vec(0, end))
            return self._revolved(sampler, sampler.choice([2 * half_height, radius], [side, cap]))

        return ShapeDistribution(draw)

    def _in_volume(self) -> ShapeDistribution:
        return ShapeDistribution(
            lambda sampler: self._revolved(
                sampler, ShapeSample(f.vec(sampler.radius(2), sampler.signed()), f.vec(1, 0))
            )
        )


@described
class Cone(Column):
    """A cone with a closed base and its tip up. Its origin is halfway up."""

    def _surface(self) -> Triangles:
        r, h, _ = self._half(3)
        return lathe(*_straight_strips([(0, -h), (r, -h), (0, h)]))

    def _outline(self) -> Outline:
        return outlines.convex(np.array([(0, -1), (1, 1), (-1, 1)]) * self._half(2))

    def _side_normal(self) -> Vec:
        radius, half_height, _ = self._half(3)
        return sampling.sizes(unit(np.array([2 * half_height, radius])))

    def _on_surface(self) -> ShapeDistribution:
        def draw(sampler: Sampler) -> ShapeSample:
            radius, half_height, _ = self._half(3)
            out = sampler.radius(2)
            side = ShapeSample(f.vec(out, 1 - 2 * out), self._side_normal())
            base = ShapeSample(f.vec(out, -1), f.vec(0, -1))
            slant = math.sqrt(radius**2 + 4 * half_height**2)
            return self._revolved(sampler, sampler.choice([slant, radius], [side, base]))

        return ShapeDistribution(draw)

    def _in_volume(self) -> ShapeDistribution:
        def draw(sampler: Sampler) -> ShapeSample:
            down = sampler.radius(3)
            point = f.vec(down * sampler.radius(2), 1 - 2 * down)
            return self._revolved(sampler, ShapeSample(point, self._side_normal()))

        return ShapeDistribution(draw)


@described
class Torus(SolidShape):
    """A ring that lies flat."""

    radius: Positive | None = None
    """From its centre to the middle of its tube. Half a meter by default."""
    thickness: Positive | None = None
    """The diameter of its tube. Half of `radius` by default."""

    def _radii(self, dimensions: int) -> tuple[float, float]:
        radius = or_meters(self.radius, 0.5, dimensions)
        thickness = self.thickness or radius / 2
        if thickness > 2 * radius:
            raise EffectError(f"must be at most twice the radius, {2 * radius:g}.", "thickness")
        return radius, thickness / 2

    def _check(self) -> None:
        if self.radius:
            self._radii(3)

    def _half(self, dimensions: int) -> np.ndarray:
        ring, tube = self._radii(dimensions)
        return np.full(2, ring + tube) if dimensions == 2 else np.array([ring, 0, ring]) + tube

    def _surface(self) -> Triangles:
        ring, tube = self._radii(3)
        section = circle_points(32)[np.arange(-1, 32)]
        return lathe((section * tube + (ring, 0), section))

    def _outline(self) -> Outline:
        ring, tube = self._radii(2)
        rings = [ROUND * (ring + tube), ROUND[::-1] * (ring - tube)]
        return outlines.around(outlines.enclosed(rings))

    def _on_surface(self) -> ShapeDistribution:
        return self._around(sampling.on_ball(self._radii(3)[1], 2))

    def _in_volume(self) -> ShapeDistribution:
        return self._around(sampling.in_ball(self._radii(3)[1], 2))

    def _around(self, section: ShapeDistribution) -> ShapeDistribution:
        def draw(sampler: Sampler) -> ShapeSample:
            ring = editable(self._radii(3)[0])
            position, normal, *_ = section.draw(sampler)
            # The outer half of the tube is the larger. A point trades places with its mirror
            # image just often enough to make up for that, so no draw is ever thrown away.
            mirror = f.vec(f.where(sampler.signed() * ring < position.x, 1.0, -1.0), 1)
            return _about_up(
                sampler, ShapeSample(position * mirror + f.vec(ring, 0), normal * mirror)
            )

        return ShapeDistribution(draw)


def _about_up(sampler: Sampler, sample: ShapeSample) -> ShapeSample:
    """Revolves a sample of (radius, y) about the upright axis, by a random angle."""
    x, z = sampler.turn()
    position, normal = (f.vec(v.x * x, v.y, v.x * z) for v in sample[:2])
    return ShapeSample(position, normal)


def _straight_strips(corners: list[tuple[float, float]]) -> list[tuple[np.ndarray, np.ndarray]]:
    profile = outlines.polyline(np.array(corners))
    return list(zip(profile.segments, np.stack([profile.normals] * 2, axis=1), strict=True))
