"""Points and lines."""

import numpy as np

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.vectors import Vec
from motes.geometry import outlines
from motes.geometry.arrays import bounds_of, unit
from motes.geometry.outlines import Outline
from motes.geometry.sweeps import tube
from motes.geometry.triangles import Triangles, no_triangles
from motes.model.description import described
from motes.model.shapes import scatter
from motes.model.shapes.dimensions import Polyline, Thickness
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.shape import Region, Shape


@described
class Point(Shape):
    """The origin. Its normals point every way."""

    def _surface(self) -> Triangles:
        return no_triangles()

    def _outline(self) -> Outline:
        return outlines.polyline(np.zeros((1, 2)))

    def _distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        return ShapeDistribution(
            lambda sampler: ShapeSample(Vec([0.0] * dimensions), sampler.direction())
        )

    def _why_no_volume(self) -> str:
        return 'a point cannot be filled. Give the emitter a shape, such as a "box".'


@described
class Line(Shape):
    """A path through points. With a thickness it is a tube, or on a canvas a band."""

    points: Polyline
    """Its two or more points. In 3D, points of two numbers lie on the ground, as [x, z]."""
    thickness: Thickness = 0.0
    """The diameter. Its ends and bends are round."""
    closed: bool = False
    """Whether the last point is joined to the first."""

    def _check(self) -> None:
        if (self.points == self.points[0]).all():
            raise EffectError('are all the same. For one place, use type = "point".', "points")

    def path_in(self, dimensions: int) -> np.ndarray:
        """Its points with none repeated, but for the first at the end of a closed line."""
        points = np.r_[self.points, self.points[:1]] if self.closed else self.points
        if points.shape[1] > dimensions:
            raise EffectError("must be [x, y] on a canvas, but have 3 numbers each.", "points")
        if points.shape[1] < dimensions:
            points = np.insert(points, 1, 0, axis=1)
        return points[np.r_[True, (points[1:] != points[:-1]).any(axis=1)]]

    def _extent(self, dimensions: int) -> np.ndarray:
        return bounds_of(self.path_in(dimensions)) + np.array([[-0.5], [0.5]]) * self.thickness

    def _surface(self) -> Triangles:
        if not self.thickness:
            return no_triangles()
        return tube(self.path_in(3)[: -1 if self.closed else None], self.thickness / 2, self.closed)

    def _outline(self) -> Outline:
        if not self.thickness:
            return outlines.polyline(self.path_in(2))
        import shapely

        return outlines.around(shapely.LineString(self.path_in(2)).buffer(self.thickness / 2))

    def _distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        if dimensions == 2 or (self.thickness and region != "edge"):
            return super()._distribution(dimensions, region)
        path = self.path_in(3)
        segments = np.stack([path[:-1], path[1:]], axis=1)
        along = scatter.on_segments(segments, unit(np.diff(path, axis=0)))

        def draw(sampler: Sampler) -> ShapeSample:
            position, heading, *_ = along.draw(sampler)
            return ShapeSample(position, f.normalize(f.cross(heading, sampler.direction())))

        return ShapeDistribution(draw, along.tables)

    def _closed_surface(self) -> Triangles:
        if not self.thickness:
            raise EffectError('a line needs a "thickness" to be filled.')
        return self.surface()
