"""Finds the emitter or object that is seen at a point of the picture."""

import math
from collections.abc import Sequence

import numpy as np

from motes.engine.framing import Viewpoint
from motes.engine.instance import PosedBody
from motes.engine.simulation import Simulation
from motes.engine.view import view_of
from motes.raster.projection import Projection, camera_projection, canvas_projection

_REACH = 0.025
"""How near a particle must be, as a share of the picture's height."""
_CROWD = 4
"""Fewer particles than this, such as a few drops of rain, do not hide an object."""


def picked(
    sim: Simulation, camera: Viewpoint | None, size: tuple[int, int], at: Sequence[float]
) -> tuple[str, str] | None:
    """The section and name of what is seen `at` a point, from 0 to 1 across and down."""
    view, pixel = view_of(sim), np.multiply(at, size)
    if camera:
        projection = camera_projection(size, camera)
    else:
        projection = canvas_projection(size, sim.effect.canvas or size)
    # On a canvas all are as deep, and the last is drawn on top.
    bodies = [body for body in reversed(view.bodies.values()) if body.description.visible]
    depths = {body.name: _depth_of(body, view.time, projection, pixel) for body in bodies}
    nearest = min(depths.values(), default=math.inf)
    crowds = {
        name: _count_near(sim[name].position, projection, pixel, nearest)
        for name, emitter in sim.effect.emitters.items()
        if emitter.look
    }
    if max(crowds.values(), default=0) >= (_CROWD if nearest < math.inf else 1):
        return "emitters", max(crowds, key=crowds.__getitem__)
    return ("objects", min(depths, key=depths.__getitem__)) if nearest < math.inf else None


def _count_near(points: np.ndarray, projection: Projection, pixel: np.ndarray, depth: float) -> int:
    with np.errstate(all="ignore"):
        seen = projection.project(points)
        is_near = np.hypot(*(seen[:, :2] - pixel).T) < _REACH * projection.height
    return int(np.count_nonzero(is_near & (seen[:, 2] <= depth) & (seen[:, 2] > projection.near)))


def _depth_of(body: PosedBody, time: float, projection: Projection, pixel: np.ndarray) -> float:
    """The depth at which the pixel's ray first meets the body, by the Möller-Trumbore test."""
    origin, direction = projection.ray(*pixel)
    matrix = body.matrix(time)
    if projection.is_canvas:
        flat = body.shape.outline().triangles @ matrix[:, :2].T + matrix[:, 2]
        corners, origin = np.insert(flat, 2, 0, axis=2), origin - direction
    else:
        surface, motion = body.shape.surface(), body.shape.motion()
        vertices = motion.vertices_at(time) if motion else surface.vertices
        corners = (vertices @ matrix[:, :3].T + matrix[:, 3])[surface.faces]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    across, offset = np.cross(direction, second), origin - corners[:, 0]
    turned = np.cross(offset, first)
    with np.errstate(all="ignore"):
        parts = (offset * across).sum(axis=1), turned @ direction, (second * turned).sum(axis=1)
        u, v, depths = parts / (first * across).sum(axis=1)
        is_hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (depths > 0)
    return float(depths[is_hit].min(initial=math.inf))
