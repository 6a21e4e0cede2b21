"""What casts sharp shadows: objects, and the particles of `Ball` and `Model` looks."""

import math
from collections.abc import Sequence

import numpy as np

from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.scope import Scope, bound
from motes.model.looks import Ball, Look, Model
from motes.model.shapes import Shape
from motes.raster.appearance import model_axes
from motes.raster.caching import per_simulation
from motes.raster.layers import FAR
from motes.raster.matrices import composed
from motes.raster.objects import PosedObject
from motes.raster.scan.depth_map import CasterMap
from motes.raster.scan.triangles import FaceSet

_MAX_FACES = 150_000
"""Models with more than this between them cast the shadows of balls."""
_BALL_SHARE_OF_REACH = 0.7


def is_casting(look: Look) -> bool:
    return isinstance(look, Ball | Model) and bound(look.shadow).value != 0


def add_objects(
    view: View,
    target: CasterMap,
    objects: Sequence[PosedObject],
    matrix: np.ndarray,
    is_decimated: bool = False,
) -> None:
    """Draws objects into a depth map. `matrix` takes the world to the map."""
    if not objects:
        return
    casters = per_simulation(view, (_ObjectCasters, is_decimated), _ObjectCasters)
    shapes = [posed.shape for posed in objects]
    if casters.faces is None or casters.shapes != shapes:
        casters.shapes, casters.faces = shapes, FaceSet(shapes, 3, False, is_decimated)
    matrices = composed(matrix, np.array([posed.matrix for posed in objects]))
    target.add_faces(view, casters.faces, matrices)


class _ObjectCasters:
    """The faces of the objects that cast shadows, kept until one of them is reshaped."""

    shapes: Sequence[Shape] = ()
    faces: FaceSet | None = None


class ParticleCasters:
    """One look's particles in this frame, as shadow casters.

    A depth map cannot hold a faint shadow, so a translucent particle shrinks instead.
    """

    def __init__(self, view: View, emitter: EmitterView, look: Look) -> None:
        self._faces: FaceSet | None = None
        if isinstance(look, Model):
            key = "casters", look.path
            self._faces = per_simulation(view, key, lambda: FaceSet([look.shape], 3, is_lit=False))

        def build(p: Scope) -> dict[str, Node]:
            solidity = f.clamp(p(look.opacity) * p(look.color).alpha) * f.clamp(p(look.shadow))
            size = as_node(p(look.size)) * f.sqrt(solidity)
            axes = model_axes(p, look) if isinstance(look, Model) else []
            rows = f.vec(p.position, size, *(axis * size for axis in axes))
            is_sound = (f.abs(sum(rows)) < FAR) & (size > 0)
            return {str(n): row for n, row in enumerate(f.where(is_sound, rows, 0.0))}

        table = np.array([*emitter.evaluate(("caster", look.path), build).values()])
        # Its rows are the middle, the size, and a model's three axes.
        self._table = table if table[3].all() else table[:, table[3] > 0]
        self.middles = self._table[:3]
        self.radii = self._table[3] * (self._faces.reach if self._faces else 0.5)

    def add_to(self, view: View, target: CasterMap, matrix: np.ndarray) -> None:
        count, faces = len(self.radii), self._faces
        if faces and faces.faces * count <= _MAX_FACES:
            poses = np.vstack([self._table[4:], self.middles]).reshape(4, 3, -1).T
            target.add_faces(view, faces, composed(matrix, poses), count)
        else:
            scale = math.hypot(*matrix[0, :3]) * (_BALL_SHARE_OF_REACH if faces else 1)
            middles = self.rotated(matrix[:, :3]) + matrix[:, 3:].astype(np.float32)
            target.add_balls(view, middles, self.radii * scale)

    def rotated(self, rotation: np.ndarray) -> np.ndarray:
        """The middles times a (3, 3) matrix, without waking the threads of a matrix library."""
        return np.einsum("ij,jn->in", rotation.astype(np.float32), self.middles, order="C")
