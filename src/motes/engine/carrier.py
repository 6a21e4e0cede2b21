"""`space = "local"`: carries live particles along as their emitter's frame moves."""

from typing import TYPE_CHECKING, Any

import numpy as np

from motes.engine.pool_kernel import PoolKernel
from motes.formula.library import cross, dot, vec
from motes.formula.program import Program
from motes.formula.rotations import Turn
from motes.formula.vectors import Vec, column_vector, parts_of, uniform_vector

if TYPE_CHECKING:
    from motes.engine.pool import Pool


def frame_uniforms(name: str, size: int) -> tuple[Turn, Vec]:
    *axes, origin = (uniform_vector(f"{name}.{n}", size) for n in range(size + 1))
    return Turn(axes), origin


class Carrier:
    """`matrix` is the pose that the particles were last carried to, and are born in."""

    def __init__(self, pool: "Pool") -> None:
        self._pool, size = pool, pool.world.effect.dimensions
        self._names = f"carried.{pool.name}", f"carrying.{pool.name}"
        (old_axes, old_origin), (axes, origin) = (frame_uniforms(n, size) for n in self._names)
        turn = axes.after(_inverse(old_axes))
        position = turn(column_vector("position", size) - old_origin) + origin
        velocity = turn(column_vector("velocity", size))
        stores = parts_of({"position": position, "velocity": velocity})
        self.kernel = PoolKernel(pool, Program(stores))
        self.place(pool.body.matrix(0.0))

    def place(self, matrix: Any) -> None:
        self.matrix = np.asarray(matrix, float)
        self._publish(self._names[0], self.matrix)

    def carry(self, time: float) -> None:
        pool, matrix = self._pool, self._pool.body.matrix(time)
        # A frame that is scaled to nothing could never be undone.
        if matrix is self.matrix or not np.abs(matrix[:, :-1]).sum(axis=0).all():
            return
        if not np.array_equal(matrix, self.matrix):
            self._publish(self._names[1], matrix)
            self.kernel.run(0, pool.rows.count)
        self.place(matrix)

    def _publish(self, name: str, matrix: np.ndarray) -> None:
        for (axis, n), entry in np.ndenumerate(matrix):
            self._pool.world.uniforms[f"{name}.{n}.{axis}"].value = entry


def _inverse(axes: Turn) -> Turn:
    if len(axes) == 2:
        a, b = axes
        rows, volume = [vec(b.y, -b.x), vec(-a.y, a.x)], cross(a, b)
    else:
        a, b, c = axes
        rows, volume = [cross(b, c), cross(c, a), cross(a, b)], dot(a, cross(b, c))
    return Turn(Vec(column) / volume for column in zip(*rows, strict=True))
