"""Pixel art: splats are made on the canvas's own pixels, and those are then enlarged."""

from typing import NamedTuple

import numpy as np

from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks import Look
from motes.raster.cutting import rewritten
from motes.raster.projection import Projection, Projector
from motes.raster.splats import PIXEL, Paint, RenderState, Splat, SplatShader

_HALF_DIAGONAL = 0.71


class _CanvasProjector(Projector):
    """Takes a canvas to its own pixels, wherever and however large a frame shows it."""

    focal, center = as_node(1.0), f.vec(0.0, 0.0)


def whole_radius(radius: Node) -> Node:
    """Half of the nearest whole number of pixels across, which is at least one."""
    return f.max(f.floor(2 * radius + 0.5), 1.0) * 0.5


def splat_in_frame(shader: SplatShader[Look], p: Scope, state: RenderState) -> Splat:
    """A look's splat. In pixel art, all the pixels that show one of the canvas's are alike."""
    if not (state.is_pixelated and state.projector.is_canvas):
        return shader.splat(p, state)
    splat = shader.splat(p, state._replace(projector=_CanvasProjector(True, False)))
    zoom, origin = Projector.focal, f.floor(Projector.center + 0.5)
    middles = dict(zip(PIXEL, _middle_of_canvas_pixel(origin, zoom), strict=True))
    *light, alpha = rewritten(
        [*splat.paint.light, as_node(splat.paint.alpha)], lambda node, _: middles.get(node)
    )
    old = splat.footprint
    footprint = old._replace(
        center=old.center * zoom + origin,
        radii=(old.radii + f.where(zoom == 1, 0.0, _HALF_DIAGONAL)) * zoom,
        is_round=False,
        motion=old.motion and old.motion * zoom,
    )
    return splat._replace(footprint=footprint, paint=Paint(Vec(light), alpha), is_smooth=None)


def _middle_of_canvas_pixel(origin: Vec, zoom: Node) -> Vec:
    # A little before a pixel's middle, which a zoom such as 1.5 puts right on a border.
    middle: Vec = f.floor((PIXEL - (origin + 1 / 64)) * (1 / zoom)) + 0.5
    return middle


class Enlargement(NamedTuple):
    """A frame of the canvas's own pixels, and the row and column of it that each of ours shows."""

    projection: Projection
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def to(cls, proj: Projection) -> "Enlargement":
        columns, rows = (
            np.floor((np.arange(side) + 0.5 - 1 / 64 - np.floor(at + 0.5)) / proj.focal)
            for side, at in zip((proj.width, proj.height), proj.center, strict=True)
        )
        corner = -float(columns[0]), -float(rows[0])
        columns, rows = ((each - each[0]).astype(int) for each in (columns, rows))
        return cls(Projection(int(columns[-1]) + 1, int(rows[-1]) + 1, 1.0, corner), rows, columns)

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return pixels.take(self.columns, axis=1).take(self.rows, axis=0)
