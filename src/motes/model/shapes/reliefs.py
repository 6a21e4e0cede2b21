"""Shapes that stand upright and may have depth: text, and vector artwork."""

from typing import ClassVar

import numpy as np

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import editable
from motes.geometry import outlines
from motes.geometry.arrays import bounds_of
from motes.geometry.outlines import Outline
from motes.geometry.paint import SurfacePaint
from motes.geometry.sweeps import UPRIGHT, extrude, extruded_colors
from motes.geometry.topology import next_corner
from motes.geometry.triangles import Triangles
from motes.model.description import described, type_name
from motes.model.field_types import default
from motes.model.fields import File, OptionalFile, Positive
from motes.model.shapes import sampling, scatter
from motes.model.shapes.dimensions import Thickness
from motes.model.shapes.flat import Figure
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.shape import cached, or_meters
from motes.model.wording import within

MAX_CHARACTERS = 2000


class Relief(Figure):
    """A figure that faces +z, and is a solid if it has `depth`."""

    _axes: ClassVar[np.ndarray] = UPRIGHT
    depth: float

    def _surface(self) -> Triangles:
        return extrude(self._cached_figure(3), UPRIGHT, -self.depth / 2, self.depth / 2)

    def _on_surface(self) -> ShapeDistribution:
        if not self.depth:
            return super()._on_surface()
        return scatter.on_surface(self.surface(), self.paint(3), weighs_alpha=True)

    def _on_edge(self) -> ShapeDistribution:
        return sampling.in_space(
            self._edge_distribution(3), UPRIGHT, is_face=False, depth=self.depth
        )

    def _closed_surface(self) -> Triangles:
        if not self.depth:
            raise EffectError(
                f'flat {type_name(type(self))} has no volume. Give it a "depth", or use '
                'region = "surface".'
            )
        return self.surface()


@described
class Text(Relief):
    """Lettering in any script, centred on its origin. In 3D it stands upright and faces +z."""

    text: str
    """What it says. Each line is centred."""
    font: OptionalFile = default(None)
    """A .ttf or .otf file. The built-in font has Latin letters, and lends them to any other."""
    height: Positive | None = None
    """The height of a capital letter. One meter by default."""
    depth: Thickness = 0.0
    """In 3D, how thick the letters are."""

    def _check(self) -> None:
        if not self.text.strip():
            raise EffectError("must not be blank.", "text")
        if len(self.text) > MAX_CHARACTERS:
            raise EffectError(f"is longer than the limit of {MAX_CHARACTERS:,} characters.", "text")

    def _figure(self, dimensions: int) -> Outline:
        import shapely

        from motes.assets.lettering import lettering

        with within("font" if self.font else "text"):
            area = lettering(self.text, self.font)
        centre = np.reshape(area.bounds, (2, 2)).mean(axis=0)
        scale = or_meters(self.height, 1, dimensions) * np.array([1, -1])
        return outlines.around(shapely.transform(area, lambda points: (points - centre) * scale))


@described
class Svg(Relief):
    """Vector artwork, centred on its origin. In 3D it stands upright and faces +z.

    Its fills and strokes count. `shape_color` is their paint, which an object shows by default.
    """

    file: File
    """An SVG file."""
    height: Positive | None = None
    """The height of the artwork itself, not of its page. One meter by default."""
    depth: Thickness = 0.0
    """In 3D, how thick it is."""

    @property
    def shows_paint(self) -> bool:
        return True

    @cached
    def paint(self, dimensions: int) -> SurfacePaint:
        _, colors, edge_colors = self._artwork(dimensions)
        is_solid = self.depth > 0
        return SurfacePaint(
            colors if dimensions == 2 else extruded_colors(colors, edge_colors, is_solid)
        )

    @cached
    def _artwork(self, dimensions: int) -> tuple[Outline, np.ndarray, np.ndarray]:
        """The outline, the colours at its triangles' corners, and those at its segments' ends."""
        from motes.assets.svg import read_svg

        with within("file"):
            corners, colors = read_svg(self.file)
        low, high = bounds_of(corners)
        scale = or_meters(self.height, 1, dimensions) / (high - low)[1]
        outline, starts = outlines.of_triangles((corners - (low + high) / 2) * scale)
        return outline, colors, colors.reshape(-1, 4)[np.c_[starts, next_corner(starts)]]

    def _figure(self, dimensions: int) -> Outline:
        return self._artwork(dimensions)[0]

    def _face_distribution(self, dimensions: int) -> ShapeDistribution:
        outline, colors, _ = self._artwork(dimensions)
        return scatter.on_face(outline, SurfacePaint(colors))

    def _edge_distribution(self, dimensions: int) -> ShapeDistribution:
        outline, _, colors = self._artwork(dimensions)
        return scatter.on_segments(outline.segments, outline.normals, colors=colors[..., :3])

    def _in_volume(self) -> ShapeDistribution:
        self._closed_surface()
        face = sampling.in_space(self._face_distribution(3), UPRIGHT, is_face=False)

        def draw(sampler: Sampler) -> ShapeSample:
            sample = face.draw(sampler)
            position = sample.position + f.vec(0, 0, sampler.signed() * editable(self.depth / 2))
            return sample._replace(position=position, normal=f.normalize(position))

        return ShapeDistribution(draw, face.tables)
