"""`space = "local"`: carries live particles along as their emitter's frame moves.

During a leg, the frame follows a parabola through three poses. The motion kernel adds its chord to
each flight, so contacts sweep it. A particle's `velocity` column is its own motion, and its
`carry` column is what the frame lends it. A jump of the frame is not motion, and comes first.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from motes.compiler import jumps
from motes.compiler.variables import age_at
from motes.engine.clock import Leg
from motes.engine.pool_kernel import PoolKernel
from motes.formula.graph import Node, column, maximum, uniform
from motes.formula.library import cross, dot, length, vec, where
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.rotations import RotationMatrix
from motes.formula.vectors import Vec, column_vector, each, parts_of, uniform_vector

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_LAST, _BEGIN, _RATE, _CURVE = "carried", "carrying", "carrying_rate", "carrying_curve"
"""The uniforms of the frame: where it was left, and the terms of its parabola, in seconds."""
_MIN_JUMP, _MAX_NUDGE = 1e-4, 0.5
"""In meters. A smaller change of pose is rounding, and a larger one by a param is a jump."""
_BISECTIONS = 14
_LOPSIDED = 0.7
"""A smooth motion does not keep putting this share of its way into one half of its time."""


class Carried(NamedTuple):
    """Where the frame alone takes a particle, its own velocity as turned, and the velocity lent."""

    position: Vec
    velocity: Vec
    carry: Vec


def birth_frame(name: str, size: int) -> tuple[RotationMatrix, Vec]:
    """The axes and origin that an emitter's particles are born in, until the leg places them."""
    return _frame(_LAST, name, size)


def to_birth_frame(name: str, position: Vec, velocity: Vec) -> tuple[Vec, Vec]:
    """Takes a particle there from the frame that `Carrier.show` gave."""
    (axes, origin), (now, here) = (_frame(which, name, len(position)) for which in (_LAST, _BEGIN))
    turn = axes.after(_inverse(now))
    return turn(position - here) + origin, turn(velocity)


def carried(name: str, position: Vec, velocity: Vec, since: Node, span: Node) -> Carried:
    """Graph code for a flight of `span` seconds that starts `since` seconds into the step."""
    rate, curve = (_frame(which, name, len(position)) for which in (_RATE, _CURVE))
    axes_rate, origin_rate = _moved(rate, curve, 2 * since + span)
    axes, origin = _frame_at(name, len(position), since)
    gradient = axes_rate.after(_inverse(axes))
    turning = gradient(position - origin)
    # The difference of two rounded origins keeps particles in step with a far, slow emitter.
    shift = _frame_at(name, len(position), since + span)[1] - origin
    return Carried(
        position + (shift + turning * span),
        velocity + gradient(velocity) * span,
        origin_rate + turning,
    )


class Carrier:
    """Follows a local emitter's frame. `matrix` is the pose that its particles were left in."""

    def __init__(self, pool: "Pool") -> None:
        self._pool, size, uniforms = pool, pool.world.effect.dimensions, pool.world.uniforms
        entries = [(n, axis) for axis in range(size) for n in range(size + 1)]
        self._cells = {
            which: [uniforms[f"{which}.{pool.name}.{n}.{axis}"] for n, axis in entries]
            for which in (_LAST, _BEGIN, _RATE, _CURVE)
        }
        self._meters = np.array([1.0] * size + [1 / pool.world.effect.meter])
        self.kernel = PoolKernel(pool, pool.shared("carrier", self._placing))
        self.place(pool.body.matrix(0.0))

    def place(self, matrix: Any) -> None:
        self.matrix = np.asarray(matrix, float)
        self._publish(_LAST, self.matrix)

    def show(self, time: float) -> None:
        """Gives the frame at that time to the births that are placed by hand."""
        self._publish(_BEGIN, self._pose(time, self.matrix))

    def begin_leg(self, leg: Leg) -> None:
        """Sets the frame's motion, and puts the newborn, or after a jump all, where they start."""
        pool = self._pool
        first = self._pose(leg.begin, self.matrix)
        last = self._pose(leg.end, first)
        begin = first if self._has_jumped_to(first) else self.matrix
        middle = self._pose((leg.begin + leg.end) / 2, first)
        curve = 2 * (first + last) - 4 * middle
        if (jump := self._jump_within(leg, first, middle, last)) is not None:
            begin, curve = begin + jump, 0 * curve
        steps = round((leg.end - leg.begin) * pool.world.clock.rate, 6)
        self._publish(_BEGIN, begin)
        per_second = pool.world.clock.rate / steps if steps else 0.0
        self._publish(_RATE, (last - begin - curve) * per_second)
        self._publish(_CURVE, curve * (per_second * per_second))
        count = pool.rows.count
        self.kernel.run(count - pool.newborn if begin is self.matrix else 0, count)
        self.place(last if steps else begin)

    def _placing(self) -> Program:
        """From the frame that rows were left or born in, to the frame as their flight starts."""
        pool, size = self._pool, self._pool.world.effect.dimensions
        old_axes, old_origin = birth_frame(pool.name, size)
        axes, origin = _frame_at(pool.name, size, maximum(-age_at(1.0), 0.0))
        turn, position = axes.after(_inverse(old_axes)), column_vector("position", size)
        placed = {
            "position": turn(position - old_origin) + origin,
            "velocity": turn(column_vector("velocity", size)),
        }
        if pool.layout.keeps_heading:
            placed["heading"] = turn(column_vector("heading", size))
        is_stuck = pool.is_stuck()
        placed = {name: where(is_stuck, column_vector(name, size), x) for name, x in placed.items()}
        if jumps.COUNT in pool.rows:
            meters = length(placed["position"] - position) / pool.world.effect.meter
            is_old = column("born_step", UINT) != uniform("step", UINT)
            is_jump = is_old & (meters > jumps.MIN_JUMP)
            placed[jumps.COUNT] = column(jumps.COUNT) + is_jump.as_float()
        return Program(parts_of(placed))

    def _pose(self, time: float, otherwise: np.ndarray) -> np.ndarray:
        """A frame that is scaled to nothing could never be undone, so it is passed over."""
        matrix = self._pool.body.matrix(time)
        return matrix if matrix is otherwise or matrix[:, :-1].any(axis=0).all() else otherwise

    def _has_jumped_to(self, first: np.ndarray) -> bool:
        """Whether a pose that has changed between two steps is a teleport or a loop's restart.

        Params and headings can only change between steps, so a small change by them is motion.
        """
        if first is self.matrix or self._distance(first, self.matrix) < _MIN_JUMP:
            return False
        body = self._pool.body
        inputs = body.probe(body.is_steered).inputs
        if not any(name.startswith("param.") or ".heading." in name for name in inputs):
            return True
        moved = math.dist(first[:, -1], self.matrix[:, -1]) * self._meters[-1]
        is_reversed = ((first * self.matrix)[:, :-1].sum(axis=0) < 0).any()
        return bool(moved > _MAX_NUDGE or is_reversed)

    def _jump_within(
        self, leg: Leg, first: np.ndarray, middle: np.ndarray, last: np.ndarray
    ) -> np.ndarray | None:
        """The change of pose where its formula breaks, as `t % 1` does. Bisection finds that."""
        begin, end, whole = leg.begin, leg.end, self._distance(first, last)
        for _ in range(_BISECTIONS):
            early, late = self._distance(first, middle), self._distance(middle, last)
            if whole < _MIN_JUMP or not max(early, late) > _LOPSIDED * whole:
                return None
            if early > late:
                end, last, whole = (begin + end) / 2, middle, early
            else:
                begin, first, whole = (begin + end) / 2, middle, late
            middle = self._pose((begin + end) / 2, first)
        return last - first

    def _distance(self, one: np.ndarray, other: np.ndarray) -> float:
        """In meters, about how far apart two poses put a point a meter from the origin."""
        return float(np.abs((one - other) * self._meters).max())

    def _publish(self, which: str, matrix: np.ndarray) -> None:
        for cell, entry in zip(self._cells[which], matrix.ravel().tolist(), strict=True):
            cell.value = entry


def _frame(which: str, name: str, size: int) -> tuple[RotationMatrix, Vec]:
    *axes, origin = (uniform_vector(f"{which}.{name}.{n}", size) for n in range(size + 1))
    return RotationMatrix(axes), origin


def _frame_at(name: str, size: int, seconds: Node) -> tuple[RotationMatrix, Vec]:
    """That many seconds into the step."""
    begin, rate, curve = (_frame(which, name, size) for which in (_BEGIN, _RATE, _CURVE))
    axes, _ = _moved(begin, _moved(rate, curve, seconds), seconds)
    _, origin = _moved(begin, _moved(rate, curve, seconds.widen()), seconds.widen())
    return axes, each(Node.narrow, origin)


def _moved(
    frame: tuple[RotationMatrix, Vec], rate: tuple[RotationMatrix, Vec], seconds: Node
) -> tuple[RotationMatrix, Vec]:
    axes = RotationMatrix(
        axis + change * seconds for axis, change in zip(frame[0], rate[0], strict=True)
    )
    return axes, frame[1] + rate[1] * seconds


def _inverse(axes: RotationMatrix) -> RotationMatrix:
    """Zero, if they are flat."""
    if len(axes) == 2:
        a, b = axes
        rows, volume = [vec(b.y, -b.x), vec(-a.y, a.x)], cross(a, b)
    else:
        a, b, c = axes
        rows, volume = [cross(b, c), cross(c, a), cross(a, b)], dot(a, cross(b, c))
    factor = where(abs(volume) > 1e-30, 1 / volume, 0.0)
    return RotationMatrix(Vec(axis) * factor for axis in zip(*rows, strict=True))
