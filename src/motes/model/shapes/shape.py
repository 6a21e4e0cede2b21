"""What every shape can do. A new shape needs only `_surface` and `_outline`."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from pathlib import Path
from typing import ClassVar, Literal, TypeVar, TypeVarTuple, cast

import numpy as np

from motes.assets.cache import stamp
from motes.base.errors import EffectError
from motes.base.limits import PARTICLES
from motes.formula.scope import METER_IN, Scope
from motes.geometry.animation import MeshAnimation
from motes.geometry.chords import flat_grid_points, grid_points
from motes.geometry.outlines import Outline, signed_areas
from motes.geometry.paint import SurfacePaint
from motes.geometry.triangles import Triangles
from motes.model.description import Description, type_name, unbound, values_of
from motes.model.shapes import scatter
from motes.model.shapes.painting import ColorGrid
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.wording import within

Region = Literal["surface", "volume", "edge", "fill"]

_ADVISED_COUNT = 4_000_000
"""Advice on a spacing aims at this many particles, which a liquid can also take."""


S = TypeVar("S", bound="Shape")
Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


def cached(method: Callable[[S, *Arguments], T]) -> Callable[[S, *Arguments], T]:
    """Caches a method by the shape's value and files, so that an edit elsewhere meshes nothing."""

    @wraps(method)
    def shared(shape: S, *arguments: *Arguments) -> T:
        with within(shape.path):
            return cast(T, _result_of(method, shape.stamps(), unbound(shape), *arguments))

    return shared


@lru_cache(maxsize=96)
def _result_of(method: Callable[..., object], stamps: Hashable, *arguments: object) -> object:
    return method(*arguments)


class Shape(Description):
    """A form in its own frame. Each has a meaning both in 3D and on a canvas."""

    _is_solid: ClassVar[bool] = False
    """Whether its "surface" is a skin even on a canvas, where that is its outline."""

    def sample(self, p: Scope, region: Region, is_colored: bool = True) -> ShapeSample:
        """The graph of a point sampled uniformly from a region. It reads the shape's `tables`.

        Unless it `is_colored`, a mesh's colours are not even read.
        """
        return self._cached_distribution(p.dimensions, region, is_colored).draw(self._sampler(p))

    def tables(
        self, dimensions: int, region: Region, is_colored: bool = True
    ) -> dict[str, np.ndarray]:
        return dict(self._cached_distribution(dimensions, region, is_colored).tables)

    @property
    def shows_paint(self) -> bool:
        """Whether an object of this shape has its colours by default."""
        return False

    def paint(self, dimensions: int) -> SurfacePaint | None:
        """The colours of the faces of `surface`, or on a canvas, of its outline's triangles."""
        return None

    @cached
    def color_grid(self, dimensions: int) -> ColorGrid | None:
        """Its colours, for points that lie on none of its faces."""
        if (paint := self.paint(dimensions)) is None:
            return None
        corners = self.surface().corners if dimensions == 3 else self.outline().triangles
        return ColorGrid(corners, paint, dimensions)

    def motion(self) -> MeshAnimation | None:
        """How the vertices of `surface` move, if they do."""
        return None

    @cached
    def surface(self) -> Triangles:
        """Its triangle mesh in 3D."""
        return self._surface()

    @cached
    def outline(self) -> Outline:
        """Its outline on a canvas."""
        return self._outline()

    @cached
    def extent(self, dimensions: int) -> np.ndarray:
        """The lowest and highest corner of the box around it."""
        return self._extent(dimensions)

    @cached
    def lattice(self, dimensions: int, spacing: float) -> np.ndarray:
        """The centres of the cubes of side `spacing` that fill it, lowest layer first."""
        return self._lattice(dimensions, spacing)

    def files(self) -> list[Path]:
        """Every file that its form is read from."""
        return [value for value in values_of(self).values() if isinstance(value, Path)]

    def stamps(self) -> Hashable:
        """A value that changes whenever its form or its colours do on the disk."""
        return tuple(map(stamp, self.files()))

    def _sampler(self, p: Scope) -> Sampler:
        return Sampler(p)

    @cached
    def _cached_distribution(
        self, dimensions: int, region: Region, is_colored: bool
    ) -> ShapeDistribution:
        return (self._colored_distribution if is_colored else self._distribution)(
            dimensions, region
        )

    def _colored_distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        return self._distribution(dimensions, region)

    def _surface(self) -> Triangles:
        raise NotImplementedError

    def _outline(self) -> Outline:
        raise NotImplementedError

    def _extent(self, dimensions: int) -> np.ndarray:
        return (self.outline() if dimensions == 2 else self.surface()).bounds

    def _distribution(self, dimensions: int, region: Region) -> ShapeDistribution:
        if dimensions == 2:
            is_edge = region == "edge" or (region == "surface" and self._is_solid)
            return self._on_outline() if is_edge else self._on_face()
        if region == "edge":
            return self._on_edge()
        return self._on_surface() if region == "surface" else self._in_volume()

    def _on_face(self) -> ShapeDistribution:
        return scatter.on_face(self.outline())

    def _on_outline(self) -> ShapeDistribution:
        return scatter.on_outline(self.outline())

    def _on_surface(self) -> ShapeDistribution:
        return scatter.on_surface(self.surface())

    def _in_volume(self) -> ShapeDistribution:
        return scatter.in_volume(self._closed_surface())

    def _on_edge(self) -> ShapeDistribution:
        if self._is_solid or self.surface().is_closed:
            raise EffectError(
                f'a solid has no edge, and "{type_name(type(self))}" is one. '
                'Use region = "surface" or "volume".'
            )
        return scatter.on_rim(self.surface())

    def _closed_surface(self) -> Triangles:
        if not self._is_solid and not self.surface().is_closed:
            raise EffectError(self._why_no_volume())
        return self.surface()

    def _why_no_volume(self) -> str:
        return (
            f'this {type_name(type(self))} is flat, and has no volume. Use region = "surface" '
            'or "edge".'
        )

    def _lattice(self, dimensions: int, spacing: float) -> np.ndarray:
        low, high = self.extent(dimensions)
        counts = np.maximum(np.floor((high - low) / spacing + 1e-3), 1)
        first = (low + high - (counts - 1) * spacing) / 2
        if dimensions == 2:
            corners = (self.outline().triangles - first) / spacing
            _refuse_overfull(signed_areas(corners).sum(), counts, spacing)
            cells = flat_grid_points(corners) * (1, -1)
        else:
            surface = self._closed_surface()
            corners = (surface.corners - first) / spacing
            prisms = signed_areas(corners[..., :2]) * corners[..., 2].mean(axis=1)
            _refuse_overfull((prisms * surface.outward).sum(), counts, spacing)
            cells = grid_points(corners, surface.outward)
        if not len(cells):
            raise EffectError(f"is too small or thin to hold a particle of size {spacing:g}.")
        cells = cells[np.argsort(cells[:, 1], kind="stable")]
        return (first + cells * spacing * ((1, -1) if dimensions == 2 else 1)).astype(np.float32)


def or_meters(length: float | None, meters: float, dimensions: int) -> float:
    """`length`, or if it was not given, so many `meters` in the effect's units."""
    return meters * METER_IN[dimensions] if length is None else length


def _refuse_overfull(volume: float, counts: np.ndarray, spacing: float) -> None:
    columns = counts.prod() / counts.min()
    if max(volume, columns) > PARTICLES:
        growth = max(volume / _ADVISED_COUNT, 0) ** (1 / len(counts))
        fitting = (
            1.02 * spacing * max(growth, (columns / _ADVISED_COUNT) ** (1 / (len(counts) - 1)))
        )
        raise EffectError(
            f"filling it at a spacing of {spacing:g} would not fit in memory: it passes the limit "
            f"of {PARTICLES:,} particles. Use a spacing of {fitting:.3g} or more."
        )
