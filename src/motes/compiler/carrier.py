"""`space = "local"`: graph code that carries particles along as their emitter's frame moves.

`runtime.carrier` follows that frame. A particle's `velocity` column is its own motion, and its
`carry` column is what the frame lends it.
"""

from typing import NamedTuple

from motes.compiler.jumps import MIN_JUMP
from motes.compiler.layout import JUMP_COUNT, Layout
from motes.compiler.variables import age_at
from motes.formula.graph import Node, column, maximum, uniform
from motes.formula.library import cross, dot, length, vec, where
from motes.formula.operations import UINT
from motes.formula.program import Program
from motes.formula.rotations import RotationMatrix
from motes.formula.vectors import Vec, column_vector, each, parts_of
from motes.runtime.carrier import BEGIN, CURVE, FRAMES, LAST, RATE

_Frame = tuple[RotationMatrix, Vec]
"""Axes and an origin."""


class Carried(NamedTuple):
    """Where the frame alone takes a particle, its own velocity as turned, and the velocity lent."""

    position: Vec
    velocity: Vec
    carry: Vec


def birth_frame(size: int) -> _Frame:
    """The frame that an emitter's particles are born in, until the interval places them."""
    return _frame(LAST, size)


def to_birth_frame(position: Vec, velocity: Vec) -> tuple[Vec, Vec]:
    """Moves a particle into the `birth_frame`, from the frame at the moment of an `emit`."""
    (axes, origin), (now, here) = (_frame(which, len(position)) for which in (LAST, BEGIN))
    turn = axes.after(_inverse(now))
    return turn(position - here) + origin, turn(velocity)


def carried(position: Vec, velocity: Vec, since: Node, span: Node) -> Carried:
    """Graph code for a flight of `span` seconds that starts `since` seconds into the step."""
    rate, curve = (_frame(which, len(position)) for which in (RATE, CURVE))
    axes_rate, origin_rate = _moved(rate, curve, 2 * since + span)
    axes, origin = _frame_at(len(position), since)
    gradient = axes_rate.after(_inverse(axes))
    turning = gradient(position - origin)
    # The difference of two rounded origins keeps particles in step with a far, slow emitter.
    shift = _frame_at(len(position), since + span)[1] - origin
    return Carried(
        position + (shift + turning * span),
        velocity + gradient(velocity) * span,
        origin_rate + turning,
    )


def placing_program(layout: Layout) -> Program:
    """From the frame that rows were left or born in, to the frame as their flight starts."""
    size = layout.effect.dimensions
    old_axes, old_origin = birth_frame(size)
    axes, origin = _frame_at(size, maximum(-age_at(1.0), 0.0))
    turn, position = axes.after(_inverse(old_axes)), column_vector("position", size)
    placed = {
        "position": turn(position - old_origin) + origin,
        "velocity": turn(column_vector("velocity", size)),
    }
    if layout.keeps_heading:
        placed["heading"] = turn(column_vector("heading", size))
    is_stuck = layout.is_stuck()
    placed = {name: where(is_stuck, column_vector(name, size), x) for name, x in placed.items()}
    stores = parts_of(placed)
    if JUMP_COUNT in layout.columns:
        meters = length(placed["position"] - position) / layout.effect.meter
        is_old = column("born_step", UINT) != uniform("step", UINT)
        stores[JUMP_COUNT] = column(JUMP_COUNT) + (is_old & (meters > MIN_JUMP)).as_float()
    return Program(stores)


def _frame(which: int, size: int) -> _Frame:
    *axes, origin = (
        Vec(uniform(f"{FRAMES[which]}.{row}.{n}") for row in range(size)) for n in (*range(size), 3)
    )
    return RotationMatrix(axes), origin


def _frame_at(size: int, seconds: Node) -> _Frame:
    """That many seconds into the step."""
    begin, rate, curve = (_frame(which, size) for which in (BEGIN, RATE, CURVE))
    axes, _ = _moved(begin, _moved(rate, curve, seconds), seconds)
    _, origin = _moved(begin, _moved(rate, curve, seconds.widen()), seconds.widen())
    return axes, each(Node.narrow, origin)


def _moved(frame: _Frame, rate: _Frame, seconds: Node) -> _Frame:
    pairs = zip(frame[0], rate[0], strict=True)
    axes = RotationMatrix(axis + change * seconds for axis, change in pairs)
    return axes, frame[1] + rate[1] * seconds


def _inverse(axes: RotationMatrix) -> RotationMatrix:
    """The inverse matrix, or zero if the axes are flat."""
    if len(axes) == 2:
        a, b = axes
        rows, volume = [vec(b.y, -b.x), vec(-a.y, a.x)], cross(a, b)
    else:
        a, b, c = axes
        rows, volume = [cross(b, c), cross(c, a), cross(a, b)], dot(a, cross(b, c))
    factor = where(abs(volume) > 1e-30, 1 / volume, 0.0)
    return RotationMatrix(Vec(axis) * factor for axis in zip(*rows, strict=True))
