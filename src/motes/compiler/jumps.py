"""Tells a particle's jumps from its motion, so that trails do not cross them.

A rule or Script that sets `position` may be moving a particle smoothly, as round an orbit, or
throwing it across the screen. So may an object that the particle is stuck to. Such a *shift* is a
jump unless it is like the particle's flight in that step, or like the shifts just before it.
"""

from motes.compiler.layout import JUMP_COUNT, Layout
from motes.formula.graph import Node, column, maximum, uniform
from motes.formula.library import length, where
from motes.formula.program import Program
from motes.formula.vectors import Value, Vec, column_vector, parts_of

MIN_JUMP = 1e-3
"""In meters."""
_FLIGHTS = 2.1
"""A rule that reflects a particle at a wall shifts it by up to twice its flight."""
_PACES, _PACE_KEPT = 3.0, 0.5
"""A shift may be so many times the `pace`, the length of recent shifts, which decays each step."""
_BEND = 0.7
"""Or it may differ from the last shift by this share of its length."""


def shift_to(position: Vec, meter: float) -> tuple[Vec, Node]:
    """Graph code for the shift that ends at that position, and whether it is a jump."""
    shift = position - column_vector("jump.from", len(position))
    size, change = length(shift), length(shift - column_vector("jump.last", len(position)))
    usual = maximum(column("jump.flight") * _FLIGHTS, column("jump.pace") * _PACES)
    return shift, (size > maximum(usual, MIN_JUMP * meter)) & (change > size * _BEND)


def seconds_behind() -> Node:
    """How out of date a particle that rules move is in a frame between steps, which runs none."""
    is_ruled = (column("jump.pace") > column("jump.flight")) & (column("jump.was_stuck") == 0)
    seconds: Node = where(is_ruled, (1 - uniform("left")) * uniform("dt"), 0.0)
    return seconds


def jump_programs(layout: Layout) -> list[Program] | None:
    """The programs that run before and after an emitter's rules, and in frames between steps."""
    if not layout.watches_shifts:
        return None
    size, meter = layout.effect.dimensions, layout.effect.meter
    position, was_stuck = column_vector("position", size), column("jump.was_stuck") > 0
    flight = length(layout.in_world(layout.stored_state())["velocity"]) * uniform("dt")
    before: dict[str, Value] = {
        "jump.from": where(was_stuck, column_vector("jump.from", size), position),
        "jump.flight": where(was_stuck, 0.0, flight),
    }
    shift, is_jump = shift_to(position, meter)
    pace = maximum(where(is_jump, 0.0, length(shift)), column("jump.pace") * _PACE_KEPT)
    after: dict[str, Value] = {
        "jump.from": position,
        "jump.last": shift,
        "jump.pace": where(pace > 1e-6 * meter, pace, 0.0),
        "jump.was_stuck": where(layout.is_stuck(), 1.0, 0.0),
    }
    between: dict[str, Value] = {}
    if JUMP_COUNT in layout.columns:
        after[JUMP_COUNT] = column(JUMP_COUNT) + is_jump.as_float()
        between[JUMP_COUNT] = column(JUMP_COUNT) + (is_jump & was_stuck).as_float()
    return [Program(parts_of(stores)) for stores in (before, after, between)]
