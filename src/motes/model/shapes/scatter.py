"""Uniform sampling of anything that is made of segments, triangles or pixels, through tables."""

import math

import numpy as np

from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.graph import Node, editable, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec
from motes.geometry.alias import alias_table
from motes.geometry.arrays import frozen, unit
from motes.geometry.chords import even_chords
from motes.geometry.outlines import Outline, signed_areas
from motes.geometry.topology import next_corner
from motes.geometry.triangles import Triangles
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample


class AliasTable:
    """A weighted choice in constant time, by Walker's alias method (1977).

    Each item has a row in every array of `vectors`, and a draw gives the chosen item's rows.
    """

    def __init__(self, weights: np.ndarray, measure: str, **vectors: np.ndarray) -> None:
        drawable = np.flatnonzero(weights > 0)
        if not len(drawable):
            raise EffectError(f"has no {measure} for particles to be born in.")
        # One draw has too few bits to be fair among millions, so two pick a row and a column.
        self._side = math.isqrt(len(drawable) - 1) + 1
        keep, alias = alias_table(np.pad(weights[drawable], (0, self._side**2 - len(drawable))))
        self._widths = {name: rows.shape[1] for name, rows in vectors.items()}
        self.tables = {"shape.keep": frozen(keep), "shape.alias": frozen(alias, np.uint32)}
        self.tables |= {
            f"shape.{name}": frozen(rows[drawable].ravel()) for name, rows in vectors.items()
        }

    def draw(self, sampler: Sampler) -> dict[str, Vec]:
        side = editable(self._side)
        row, column = (f.min(sampler.uniform() * side, side - 1).as_uint() for _ in range(2))
        cell = row * side.as_uint() + column
        is_kept = sampler.uniform() < lookup("shape.keep", cell)
        item = f.where(is_kept, cell, lookup("shape.alias", cell, UINT))
        return {name: _row(f"shape.{name}", item, width) for name, width in self._widths.items()}


def on_surface(surface: Triangles) -> ShapeDistribution:
    return _on_triangles(surface.corners, surface.normals, surface.areas)


def on_face(outline: Outline) -> ShapeDistribution:
    """Points inside an outline. The normal leans toward the nearer parts of the outline."""
    if not outline.is_closed:
        return on_outline(outline)
    return _on_triangles(outline.triangles, outline.corner_normals, signed_areas(outline.triangles))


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
) -> ShapeDistribution:
    start, along = segments[:, 0], segments[:, 1].astype(np.float64) - segments[:, 0]
    turn = {} if end_normals is None else {"turn": end_normals - normals}
    lengths = np.linalg.norm(along, axis=1)
    table = AliasTable(lengths, measure, start=start, along=along, normal=normals, **turn)

    def draw(sampler: Sampler) -> ShapeSample:
        item, share = table.draw(sampler), sampler.uniform()
        normal = f.normalize(item["normal"] + item["turn"] * share) if turn else item["normal"]
        return ShapeSample(item["start"] + item["along"] * share, normal)

    return ShapeDistribution(draw, table.tables)


def _on_triangles(corners: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> ShapeDistribution:
    size = corners.shape[2]
    table = AliasTable(
        areas, "area", corners=corners.reshape(-1, 3 * size), normals=normals.reshape(-1, 3 * size)
    )

    def draw(sampler: Sampler) -> ShapeSample:
        item, u, v = table.draw(sampler), sampler.uniform(), sampler.uniform()
        # The square's far half is folded onto the triangle.
        u, v = f.where(u + v > 1, f.vec(1 - u, 1 - v), f.vec(u, v))

        def between(parts: Vec) -> Vec:
            a, b, c = (Vec(parts[k * size : (k + 1) * size]) for k in range(3))
            return a + (b - a) * u + (c - a) * v

        return ShapeSample(between(item["corners"]), f.normalize(between(item["normals"])))

    return ShapeDistribution(draw, table.tables)


def _row(table: str, item: Node, width: int) -> Vec:
    return Vec(lookup(table, item * width + k) for k in range(width))
