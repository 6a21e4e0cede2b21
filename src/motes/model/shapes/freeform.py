"""Shapes of any form: meshes, and formulas."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated

import numpy as np

from motes.base.errors import EffectError
from motes.formula.graph import Node, column
from motes.formula.program import Program
from motes.formula.scope import BoundField, Kind, Stored, Written, constant_scope
from motes.formula.vectors import Vec
from motes.geometry import contours, outlines
from motes.geometry.outlines import Outline
from motes.geometry.triangles import Triangles
from motes.model.containers import Maybe
from motes.model.description import described
from motes.model.field_types import Converted, Integer, NumberArray, default
from motes.model.fields import Bounds, OptionalFile, Points, Positive, ValueType
from motes.model.shapes.shape import Shape
from motes.model.wording import within

_Rows = Converted[np.ndarray | None, Points | None]
_Vertices = Annotated[
    _Rows, Maybe(NumberArray(np.float32, 2, wording="a list of points, [x, y, z]"))
]
_Faces = Annotated[
    _Rows, Maybe(NumberArray(np.int32, 2, wording="rows of 3 or more numbers of vertices"))
]


@described
class Mesh(Shape):
    """A model from a file, or from arrays. On a canvas it is its silhouette, seen from +z."""

    file: OptionalFile = default(None)
    """An OBJ, STL, PLY, OFF, glTF or GLB file."""
    size: Positive | None = None
    """Centres it, and makes its longest side this long."""
    _: KW_ONLY
    vertices: _Vertices = default(None)
    """Instead of a file: its points. Points of two numbers are a flat figure."""
    faces: _Faces = default(None)
    """With `vertices`: the corners of each face, counted from 0."""

    def _check(self) -> None:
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
        mesh = self._as_given()
        if self.size is None:
            return mesh
        low, high = mesh.bounds
        scale = self.size / ((high - low).max() or 1)
        return Triangles((mesh.vertices - (low + high) / 2) * scale, mesh.faces)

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

        names = [f"position.{k}" for k in range(dimensions)]
        scope = constant_scope(dimensions).given(position=Vec(map(column, names)))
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
