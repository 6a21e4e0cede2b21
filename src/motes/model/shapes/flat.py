"""Flat shapes. On a canvas they face the viewer, and in 3D they lie on the ground."""

from typing import ClassVar

import numpy as np

from motes.base.errors import EffectError
from motes.geometry import outlines
from motes.geometry.arrays import circle_points
from motes.geometry.outlines import Outline
from motes.geometry.sweeps import FLAT, extrude
from motes.geometry.triangles import Triangles
from motes.model.description import described
from motes.model.field_types import default
from motes.model.fields import Positive
from motes.model.shapes import sampling, scatter
from motes.model.shapes.dimensions import Ring, TwoSides, half_sides
from motes.model.shapes.sampling import ShapeDistribution
from motes.model.shapes.shape import Region, Shape, cached, or_meters

ROUND = circle_points(128)
_FAR = 1000
"""How far the mesh of an endless plane reaches, in meters."""


class Figure(Shape):
    """A shape that is drawn in a plane, and set into space along `_axes`."""

    _axes: ClassVar[np.ndarray] = FLAT

    def _figure(self, dimensions: int) -> Outline:
        """Its outline, in the units of an effect with that many dimensions."""
        raise NotImplementedError

    @cached
    def _cached_figure(self, dimensions: int) -> Outline:
        return self._figure(dimensions)

    def _face_distribution(self, dimensions: int) -> ShapeDistribution:
        return scatter.on_face(self._cached_figure(dimensions))

    def _edge_distribution(self, dimensions: int) -> ShapeDistribution:
        return scatter.on_outline(self._cached_figure(dimensions))

    def _outline(self) -> Outline:
        return self._cached_figure(2)

    def _surface(self) -> Triangles:
        return extrude(self._cached_figure(3), self._axes)

    def _on_face(self) -> ShapeDistribution:
        return self._face_distribution(2)

    def _on_outline(self) -> ShapeDistribution:
        return self._edge_distribution(2)

    def _on_surface(self) -> ShapeDistribution:
        return sampling.in_space(self._face_distribution(3), self._axes, is_face=True)

    def _on_edge(self) -> ShapeDistribution:
        return sampling.in_space(self._edge_distribution(3), self._axes, is_face=False)


@described
class Circle(Figure):
    """A disc. Its "edge" is a ring."""

    radius: Positive | None = None
    """Half a meter by default."""

    def _radius(self, dimensions: int) -> float:
        return or_meters(self.radius, 0.5, dimensions)

    def _figure(self, dimensions: int) -> Outline:
        return outlines.convex(ROUND * self._radius(dimensions))

    def _face_distribution(self, dimensions: int) -> ShapeDistribution:
        return sampling.in_ball(self._radius(dimensions), 2)

    def _edge_distribution(self, dimensions: int) -> ShapeDistribution:
        return sampling.on_ball(self._radius(dimensions), 2)


@described
class Rect(Figure):
    """A rectangle."""

    size: TwoSides = default(None)
    """Its sides along x and z, or along x and y on a canvas. One meter by default."""

    def _figure(self, dimensions: int) -> Outline:
        half = half_sides(self.size, 2, dimensions)
        return outlines.rectangle(-half, half)

    def _face_distribution(self, dimensions: int) -> ShapeDistribution:
        return sampling.in_box(half_sides(self.size, 2, dimensions))

    def _edge_distribution(self, dimensions: int) -> ShapeDistribution:
        return sampling.on_box(half_sides(self.size, 2, dimensions))


@described
class Polygon(Figure):
    """What a ring of points encloses. It may be concave, and may cross itself."""

    points: Ring
    """Its corners in order: [x, z] in 3D, and [x, y] on a canvas."""

    def _figure(self, dimensions: int) -> Outline:
        outline = outlines.around(outlines.enclosed([self.points]))
        if not len(outline.segments):
            raise EffectError('enclose nothing. For a line, use type = "line".', "points")
        return outline


@described
class Plane(Shape):
    """Endless level ground through the origin. It is for objects: it has no even sample."""

    def _surface(self) -> Triangles:
        return extrude(outlines.rectangle((-_FAR, -_FAR), (_FAR, _FAR)), FLAT)

    def _outline(self) -> Outline:
        far = or_meters(None, _FAR, 2)
        return outlines.rectangle((-far, 0), (far, far))

    def _extent(self, dimensions: int) -> np.ndarray:
        return np.array([[-np.inf, 0, -np.inf], [np.inf, 0, np.inf]])[:, :dimensions]

    def _distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        raise _endless()

    def _lattice(self, dimensions: int, spacing: float) -> np.ndarray:
        raise _endless()


def _endless() -> EffectError:
    return EffectError(
        'a plane is endless, so particles cannot be spread over it. Give the emitter a "rect".'
    )
