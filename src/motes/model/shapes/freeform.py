"""Shapes of any form: meshes, and formulas."""

from collections.abc import Hashable
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated

import numpy as np

from motes.assets.cache import stamp
from motes.base.errors import EffectError
from motes.formula.graph import Node
from motes.formula.library import where
from motes.formula.program import Program
from motes.formula.scope import BoundField, Kind, Scope, Stored, Written, constant_scope
from motes.formula.vectors import column_vector, named_parts
from motes.geometry import contours, outlines
from motes.geometry.animation import MeshAnimation
from motes.geometry.outlines import Outline
from motes.geometry.paint import SurfacePaint
from motes.geometry.triangles import Triangles
from motes.model.containers import Maybe
from motes.model.description import described
from motes.model.field_types import (
    Converted,
    FieldType,
    Integer,
    NumberArray,
    Schema,
    default,
    is_number,
)
from motes.model.fields import Bounds, Number, OptionalFile, Points, Positive, ValueType
from motes.model.shapes import scatter
from motes.model.shapes.painting import ColorGrid
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.shape import Region, Shape, cached
from motes.model.shapes.skinning import on_moving_surface
from motes.model.wording import within

_DIFFERENCE_STEP = 0.125
"""The share of a step over which the rate of an animation's `time` is differenced."""
_ONLY_SURFACE = 'an animated mesh gives birth only on its surface. Use region = "surface".'

_Rows = Converted[np.ndarray | None, Points | None]
_Vertices = Annotated[
    _Rows, Maybe(NumberArray(np.float32, 2, wording="a list of points, [x, y, z]"))
]
_Faces = Annotated[
    _Rows, Maybe(NumberArray(np.int32, 2, wording="rows of 3 or more numbers of vertices"))
]


class _AnimationName(FieldType[str | int]):
    """Text, or a whole number from 0."""

    wording = "an animation's name or number"

    def read(self, raw: object) -> str | int:
        if not (isinstance(raw, str) or is_number(raw)):
            raise self.refusal(raw)
        return str(raw) if isinstance(raw, str) else Integer(minimum=0).read(raw)

    def schema(self) -> Schema:
        return {"type": ["string", "integer"], "x-kind": "text"}


@described
class Mesh(Shape):
    """A model from a file, or from arrays. On a canvas it is its silhouette, seen from +z.

    `shape_color` is its texture, its vertices' colour or its material's.
    """

    file: OptionalFile = default(None)
    """An OBJ, STL, PLY, OFF, glTF or GLB file."""
    size: Positive | None = None
    """Centres it, and makes its longest side this long."""
    _: KW_ONLY
    vertices: _Vertices = default(None)
    """Instead of a file: its points. Points of two numbers are a flat figure."""
    faces: _Faces = default(None)
    """With `vertices`: the corners of each face, counted from 0."""
    animation: Annotated[str | int, _AnimationName()] | None = None
    """The name or number of one of a glTF file's animations, which then loops."""
    time: Number = "t"
    """The moment of the animation that shows, in seconds."""

    def _check(self) -> None:
        if self.animation is None and self.time != "t":
            raise EffectError('means nothing without an "animation".', "time")
        if self.animation is not None and self.file is None:
            raise EffectError('needs a glTF "file".', "animation")
        given = [part is not None for part in (self.file, self.vertices, self.faces)]
        if given not in ([True, False, False], [False, True, True]):
            raise EffectError('a mesh needs either a "file", or "vertices" and "faces".')
        if self.vertices is None or self.faces is None:
            return
        if self.vertices.shape[1] not in (2, 3):
            raise EffectError("must have 3 numbers each, or 2 for a flat figure.", "vertices")
        if self.faces.shape[1] < 3 or not len(self.faces):
            raise EffectError("must be one or more rows of at least 3 corners.", "faces")
        if self.faces.min() < 0 or self.faces.max() >= len(self.vertices):
            raise EffectError(f"must name vertices from 0 to {len(self.vertices) - 1}.", "faces")

    def files(self) -> list[Path]:
        from motes.assets.meshes import buffer_files

        return [self.file, *buffer_files(self.file)] if self.file else []

    def stamps(self) -> Hashable:
        from motes.assets.meshes import paint_files

        return super().stamps(), *map(stamp, paint_files(self.file) if self.file else ())

    @property
    def shows_paint(self) -> bool:
        return self.animation is not None

    @cached
    def paint(self, dimensions: int) -> SurfacePaint | None:
        from motes.assets.meshes import read_paint

        if dimensions == 2:
            grid = self.color_grid(2)
            return grid.as_paint(self.outline().triangles) if grid else None
        with within("file"):
            return read_paint(self.file) if self.file else None

    @cached
    def color_grid(self, dimensions: int) -> ColorGrid | None:
        paint, flip = self.paint(3), (1, -1 if dimensions == 2 else 1, 1)
        return ColorGrid(self.surface().corners * flip, paint, dimensions) if paint else None

    @cached
    def motion(self) -> MeshAnimation | None:
        if self.file is None or self.animation is None:
            return None
        from motes.assets.meshes import read_animated

        with within("animation"):
            rest, animation = read_animated(self.file, self.animation)
        return animation if self.size is None else animation.placed(*self._fit(rest))

    def _sampler(self, p: Scope) -> Sampler:
        sampler = Sampler(p)
        if self.animation is not None:
            now, step = p(self.time), p.dt * _DIFFERENCE_STEP
            before, after = ((now - p.at_time(p.t + x)(self.time)) / -x for x in (-step, step))
            # Where the time jumps, as when its formula wraps, the other side has the rate.
            sampler.animation_time = now, where(abs(before) < abs(after), before, after).wrapped()
        return sampler

    def _distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        if (motion := self.motion()) is None:
            return super()._distribution(dimensions, region)
        return self._on_moving_surface(motion, region, None)

    def _colored_distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        if motion := self.motion():
            return self._on_moving_surface(motion, region, self.paint(3))
        if dimensions == 3 and region == "surface":
            return scatter.on_surface(self.surface(), self.paint(3))
        plain, grid = self._distribution(dimensions, region), self.color_grid(dimensions)
        if grid is None:
            return plain

        def draw(sampler: Sampler) -> ShapeSample:
            sample = plain.draw(sampler)
            return sample._replace(color=grid.at(sample.position))

        return ShapeDistribution(draw, {**plain.tables, **grid.tables})

    def _on_moving_surface(
        self, motion: MeshAnimation, region: Region, paint: SurfacePaint | None
    ) -> ShapeDistribution:
        if region != "surface":
            raise EffectError(_ONLY_SURFACE)
        return on_moving_surface(self.surface(), motion, paint)

    def _lattice(self, dimensions: int, spacing: float) -> np.ndarray:
        if self.animation is not None:
            raise EffectError(_ONLY_SURFACE)
        return super()._lattice(dimensions, spacing)

    def _extent(self, dimensions: int) -> np.ndarray:
        motion = self.motion()
        return motion.reach()[0] if motion and dimensions == 3 else super()._extent(dimensions)

    def _fit(self, mesh: Triangles) -> tuple[np.ndarray, float]:
        """The point that `size` takes to the origin, and its factor."""
        low, high = mesh.bounds
        return (low + high) / 2, (self.size or 1) / ((high - low).max() or 1)

    def _as_given(self) -> Triangles:
        if self.file is not None:
            from motes.assets.meshes import read_mesh

            with within("file"):
                return read_mesh(self.file)
        from motes.geometry.polygons import triangulated

        assert self.vertices is not None and self.faces is not None
        is_flat = self.vertices.shape[1] == 2
        vertices = np.insert(self.vertices, 1, 0, axis=1) if is_flat else self.vertices
        counts = np.full(len(self.faces), self.faces.shape[1])
        return Triangles(vertices, triangulated(vertices, self.faces.ravel(), counts))

    def _surface(self) -> Triangles:
        if self.file and self.animation is not None and (motion := self.motion()):
            from motes.assets.meshes import read_animated

            return read_animated(self.file, self.animation).rest.moved_to(motion.vertices_at(0))
        mesh = self._as_given()
        if self.size is None:
            return mesh
        middle, scale = self._fit(mesh)
        return Triangles((mesh.vertices - middle) * scale, mesh.faces)

    def _outline(self) -> Outline:
        corners = self.surface().corners
        is_flat = self.vertices is not None and self.vertices.shape[1] == 2
        seen = corners[..., ::2] if is_flat else corners[..., :2] * (1, -1)
        return outlines.around(contours.area_of_triangles(seen))

    def _why_no_volume(self) -> str:
        name = f'"{self.file.name}"' if self.file else "this mesh"
        return (
            f"{name} is open along {len(self.surface().rim):,} edges, so it has no volume. "
            'Close its holes, or use region = "surface".'
        )


class _Distance(ValueType):
    """A formula that is evaluated once, for meshing, and so is never bound with the effect."""

    def bind(self, value: Stored, path: str, stream: str) -> Stored:
        return value


@described
class Implicit(Shape):
    """Wherever a formula is negative. It is meshed once, so it cannot read the time or params."""

    distance: Annotated[Converted[Stored, Written], _Distance(Kind.NUMBER)]
    """A formula in `position`, such as "length(position) - 1"."""
    bounds: Bounds
    """The lowest and the highest corner of a box around it. What is outside is cut off."""
    _: KW_ONLY
    resolution: Annotated[int, Integer(minimum=4, maximum=256)] = 64
    """Cells along the box's longest side. A canvas gets eight times as many."""

    def _surface(self) -> Triangles:
        surface = contours.surface_at_zero(self._distances(3), self._box(3), self.resolution)
        if not len(surface.faces):
            raise _nowhere_negative()
        return surface

    def _outline(self) -> Outline:
        area = contours.area_within(self._distances(2), self._box(2), 8 * self.resolution)
        if area.is_empty:
            raise _nowhere_negative()
        return outlines.around(area)

    def _closed_surface(self) -> Triangles:
        return self.surface()

    def _box(self, dimensions: int) -> np.ndarray:
        box = np.array(self.bounds)
        if box.shape[1] != dimensions:
            raise EffectError(f"must have {dimensions} numbers each in {dimensions}D.", "bounds")
        return box

    def _distances(self, dimensions: int) -> contours.Function:
        from motes.backend.graphs.kernel import Kernel
        from motes.backend.uniforms import Uniforms

        position = column_vector("position", dimensions)
        names = list(named_parts("position", position))
        scope = constant_scope(dimensions).given(position=position)
        distance = scope(BoundField[Node](self.distance, "distance", Kind.NUMBER))
        kernel = Kernel(Program({"distance": distance}), Uniforms())

        def distances(points: np.ndarray) -> np.ndarray:
            found = np.empty(len(points), np.float32)
            axes = np.ascontiguousarray(points.T, np.float32)
            kernel.bind(dict(zip(names, axes, strict=True), distance=found))
            kernel.run(0, len(points))
            return np.fmin(found, 1e30).clip(min=-1e30).astype(np.float64)

        return distances


def _nowhere_negative() -> EffectError:
    return EffectError("is not negative anywhere within bounds, so the shape is empty.", "distance")
