"""What casts sharp shadows: objects, and the particles of `Ball` and `Model` looks."""

import math
from collections.abc import Sequence

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.graph import editable
from motes.formula.program import Program
from motes.formula.scope import bound
from motes.formula.vectors import named_parts
from motes.model.looks import Ball, Look, Model
from motes.raster.appearance import model_axes, opacity_of
from motes.raster.caching import look_key, per_process
from motes.raster.layers import FAR
from motes.raster.matrices import composed
from motes.raster.object_table import POSE_FIELDS, object_table_of
from motes.raster.objects import PosedObject
from motes.raster.scan.depth_map import DepthMap
from motes.raster.scan.triangles import faces_of
from motes.raster.tasks import FrameState, ParticleRows, rows_program

_MAX_FACES = 150_000
"""Models with more than this between them cast the shadows of balls."""
_BALL_SHARE_OF_REACH = 0.7


def is_casting(look: Look) -> bool:
    return isinstance(look, Ball | Model) and bound(look.shadow).value != 0


def add_objects(
    view: View, target: DepthMap, objects: Sequence[PosedObject], matrix: np.ndarray
) -> None:
    """Draws objects into a depth map. `matrix` takes the world to the map."""
    if not objects:
        return
    faces = object_table_of(view).faces_of([posed.number for posed in objects], is_lit=False)
    target.add_faces(view, faces, composed(matrix, np.array([posed.matrix for posed in objects])))


@struct
class ParticleCasters(Struct):
    """One look's particles, as shadow casters.

    A depth map cannot hold a faint shadow, so a translucent particle shrinks instead.
    """

    rows: ParticleRows
    """A model's pose in the world, and for any particle its middle and radius."""
    first: int
    """The column of the middle's x."""
    max_models: int
    """More particles than this cast the shadows of balls, of so large a share of their radius."""
    ball_share: float

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Look) -> None:
        view, self.path = frame.view, look.path
        self.faces = faces = faces_of(view, look) if isinstance(look, Model) else None

        def program() -> Program:
            p = emitter.scope()
            solidity = opacity_of(p, look) * f.clamp(p(look.shadow))
            size = scaled_diameter(p, look) * f.sqrt(solidity)
            row = f.vec(p.position, size * editable(faces.reach if faces else 0.5))
            if isinstance(look, Model):
                axes = [axis * size for axis in model_axes(p, look)]
                row = f.vec(*zip(*axes, p.position, strict=True), row)
            is_sound = p.alive & (f.abs(sum(row)) < FAR) & (size > 0)
            return rows_program(is_sound, named_parts("caster", row))

        with view.effect.locating():
            key = ParticleCasters, look_key(view, emitter, look), faces and faces.reach
            rows = ParticleRows(frame, emitter, per_process(key, program))
        super().__init__(rows=rows, first=POSE_FIELDS if faces else 0)
        self.max_models = _MAX_FACES // max(faces.faces, 1) if faces else 0
        self.ball_share = _BALL_SHARE_OF_REACH if faces else 1.0

    def add_to(self, view: View, target: DepthMap, matrix: np.ndarray) -> None:
        count = self.rows.count
        table = self.rows.table.floats[:, :count]
        if self.faces and count <= self.max_models:
            poses = table[:POSE_FIELDS].T.reshape(-1, 3, 4)
            target.add_faces(view, self.faces, composed(matrix, poses), count)
        else:
            # This wakes no threads of a matrix library.
            rows, middles = matrix.astype(np.float32), table[self.first : self.first + 3]
            middles = np.einsum("ij,jn->in", rows[:, :3], middles, order="C") + rows[:, 3:]
            scale = math.hypot(*matrix[0, :3]) * self.ball_share
            target.add_balls(view, middles, table[self.first + 3] * scale)

    def extent_along(self, axis: np.ndarray) -> tuple[float, float]:
        """The least and greatest dot product of a unit vector with them. A kernel function."""
        x, y, z, radii = [self.rows.table.floats[self.first + n] for n in range(4)]
        low, high = math.inf, -math.inf
        for n in range(self.rows.count):
            middle = axis[0] * x[n] + axis[1] * y[n] + axis[2] * z[n]
            low, high = min(low, middle - radii[n]), max(high, middle + radii[n])
        return low, high
