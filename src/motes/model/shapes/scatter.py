"""Uniform sampling of anything that is made of segments, triangles or pixels, through tables."""

import math

import numpy as np

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import Node, editable, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Color, Vec
from motes.geometry.alias import alias_table
from motes.geometry.arrays import frozen, unit
from motes.geometry.chords import even_chords
from motes.geometry.outlines import Outline, signed_areas
from motes.geometry.paint import SurfacePaint
from motes.geometry.topology import next_corner
from motes.geometry.triangles import Triangles
from motes.model.shapes.painting import blended, paint_at, paint_tables, table_row
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample


class AliasTable:
    """A weighted choice in constant time, by Walker's alias method (1977).

    Each item has a row in every array of `vectors`, and a draw gives the chosen item's rows.
    """

    def __init__(
        self, weights: np.ndarray, measure: str, keeps_numbers: bool = False, **vectors: np.ndarray
    ) -> None:
        """Items of no weight are left out, and the rest renumbered, unless it `keeps_numbers`."""
        drawable = np.flatnonzero(weights > 0)
        if not len(drawable):
            raise EffectError(f"has no {measure} for particles to be born in.")
        drawable = np.arange(len(weights)) if keeps_numbers else drawable
        # One draw has too few bits to be fair among millions, so two pick a row and a column.
        self._side = math.isqrt(len(drawable) - 1) + 1
        keep, alias = alias_table(np.pad(weights[drawable], (0, self._side**2 - len(drawable))))
        self._widths = {name: rows.shape[1] for name, rows in vectors.items()}
        self.tables = {"shape.keep": frozen(keep), "shape.alias": frozen(alias, np.uint32)}
        self.tables |= {
            f"shape.{name}": frozen(rows[drawable].ravel()) for name, rows in vectors.items()
        }

    def draw(self, sampler: Sampler) -> dict[str, Vec]:
        return self.rows(self.pick(sampler))

    def pick(self, sampler: Sampler) -> Node:
        """An item's number."""
        side = editable(self._side)
        row, column = (f.min(sampler.uniform() * side, side - 1).as_uint() for _ in range(2))
        cell = row * side.as_uint() + column
        is_kept = sampler.uniform() < lookup("shape.keep", cell)
        return f.where(is_kept, cell, lookup("shape.alias", cell, UINT))

    def rows(self, item: Node) -> dict[str, Vec]:
        return {x: table_row(f"shape.{x}", item, width) for x, width in self._widths.items()}


def on_surface(
    surface: Triangles, paint: SurfacePaint | None = None, weighs_alpha: bool = False
) -> ShapeDistribution:
    """Points on a mesh. With `weighs_alpha` they are opaque, and fewer where paint is faint."""
    return _on_triangles(surface.corners, surface.normals, surface.areas, paint, weighs_alpha)


def on_face(outline: Outline, paint: SurfacePaint | None = None) -> ShapeDistribution:
    """Points inside an outline. The normal leans toward the nearer parts of the outline."""
    if not outline.is_closed:
        return on_outline(outline)
    corners = outline.triangles
    return _on_triangles(corners, outline.corner_normals, signed_areas(corners), paint, True)


def on_outline(outline: Outline) -> ShapeDistribution:
    """Points along an outline. On an open line, the normal points to either side at random."""
    along = on_segments(outline.segments, outline.normals)

    def either_side(sampler: Sampler) -> ShapeSample:
        sample = along.draw(sampler)
        return sample._replace(normal=sample.normal * sampler.sign())

    return along if outline.is_closed else ShapeDistribution(either_side, along.tables)


def on_rim(surface: Triangles) -> ShapeDistribution:
    corners = surface.corners.reshape(-1, 3).astype(np.float64)
    segments = np.stack([corners[surface.rim], corners[next_corner(surface.rim)]], axis=1)
    away = np.cross(segments[:, 1] - segments[:, 0], surface.face_normals[surface.rim // 3])
    return on_segments(segments, unit(away))


def in_volume(surface: Triangles) -> ShapeDistribution:
    """Points inside a closed mesh. The normal points away from the middle of its box."""
    chords = even_chords(surface)
    away = unit(chords - surface.bounds.mean(axis=0))
    return on_segments(chords, away[:, 0], away[:, 1], "volume")


def on_segments(
    segments: np.ndarray,
    normals: np.ndarray,
    end_normals: np.ndarray | None = None,
    measure: str = "length",
    colors: np.ndarray | None = None,
) -> ShapeDistribution:
    """Points along segments. `colors` has a colour for both ends of each."""
    start, along = segments[:, 0], segments[:, 1].astype(np.float64) - segments[:, 0]
    turn = {} if end_normals is None else {"turn": end_normals - normals}
    tints = {} if colors is None else {"first": colors[:, 0], "last": colors[:, 1]}
    lengths = np.linalg.norm(along, axis=1)
    table = AliasTable(
        lengths, measure, False, start=start, along=along, normal=normals, **turn | tints
    )

    def draw(sampler: Sampler) -> ShapeSample:
        item, share = table.draw(sampler), sampler.uniform()
        normal = f.normalize(item["normal"] + item["turn"] * share) if turn else item["normal"]
        sample = ShapeSample(item["start"] + item["along"] * share, normal)
        color = Color(f.mix(item["first"], item["last"], share)) if tints else sample.color
        return sample._replace(color=color)

    return ShapeDistribution(draw, table.tables)


def _on_triangles(
    corners: np.ndarray,
    normals: np.ndarray,
    areas: np.ndarray,
    paint: SurfacePaint | None,
    weighs_alpha: bool,
) -> ShapeDistribution:
    corners, normals = (rows.reshape(-1, 3 * corners.shape[2]) for rows in (corners, normals))
    alphas = paint.colors[..., 3] if paint and weighs_alpha and not paint.is_opaque else None
    weights = areas if alphas is None else areas * alphas.mean(axis=1)
    faint = {} if alphas is None else {"alphas": alphas}
    table = AliasTable(
        weights, "area", paint is not None, corners=corners, normals=normals, **faint
    )

    def draw(sampler: Sampler) -> ShapeSample:
        face = table.pick(sampler)
        item, shares = table.rows(face), sampler.in_triangle()
        shares = _leaning(sampler, shares, item["alphas"]) if faint else shares
        position, normal = blended(item["corners"], shares), blended(item["normals"], shares)
        sample = ShapeSample(position, f.normalize(normal))
        color = paint_at("paint", paint, face, shares) if paint else sample.color
        return sample._replace(color=Color(color) if weighs_alpha else color)

    return ShapeDistribution(draw, table.tables | (paint_tables("paint", paint) if paint else {}))


def _leaning(sampler: Sampler, shares: Vec, weights: Vec) -> Vec:
    """Turns even shares of a triangle's corners into ones whose density is linear between them.

    Such a density is a mix of three that each rise toward one corner, so one of those is picked.
    """
    choice, rest = sampler.uniform() * sum(weights), sampler.radius(3)
    is_second, is_third = choice >= weights[0], choice >= weights[0] + weights[1]
    corner = f.vec((is_second & ~is_third).as_float(), is_third.as_float())
    return f.mix(corner, shares, rest)
