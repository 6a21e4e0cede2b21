"""Graph code that clears most of the paths that are in an obstacle's box, in its own frame.

Each test reads uniforms under a name, and has a function that gives their values for a leg. Their
`pad` covers rounding. While an obstacle turns far, or is absent, nothing is cleared.
"""

import operator
from functools import reduce

import numpy as np

from motes.formula.graph import Node, lookup, maximum, minimum, uniform
from motes.formula.library import dot, floor, where
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, each, uniform_vector
from motes.geometry.distance_grid import REACH, slab_of
from motes.geometry.surfaces import Record

SLABS = "contacts.slabs"

Numbers = dict[str, float | np.ndarray]


def may_touch_box(name: str, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    """Clears the paths that stay well inside, as those in a tank do."""
    start, end = _in_frame(f"{name}.begin", start), _in_frame(f"{name}.end", end)
    room = uniform_vector(f"{name}.half", len(start)) - (radius + uniform(f"{name}.pad"))
    inside = each(operator.lt, each(maximum, abs(start), abs(end)), room)
    return is_near & ~reduce(operator.and_, inside)


def box_numbers(form: Record, poses: np.ndarray, pad: float) -> Numbers:
    if not _is_plain(poses):
        return {"pad": np.inf}
    return {"pad": pad, "half": form["half"] * poses[0]["scale"]} | _frames(poses[0], np.ones(3), 0)


def may_touch_mesh(name: str, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    """The look-up of `geometry.clearance`, for a path of one stride. Lengths are in cells."""
    start, end = _in_frame(f"{name}.begin", start), _in_frame(f"{name}.end", end)
    last = uniform_vector(f"{name}.last", len(start))
    gap = radius * uniform(f"{name}.per_unit") + uniform(f"{name}.pad")
    middle = (start + end) * 0.5
    # The mesh leaves the grid's outer cells empty.
    for beyond in abs(middle - last * 0.5) - abs(end - middle) - (last * 0.5 - 0.5):
        is_near &= ~(beyond > gap)
    centre = each(lambda x, top: floor(minimum(maximum(x, 0.0), top)), middle + 0.5, last)
    # The far ones all read one cell, which spares the cache.
    cell = where(is_near, dot(centre, uniform_vector(f"{name}.strides", len(start))), 0.0).as_uint()
    normal, low, high = slab_of(lookup(SLABS, cell + uniform(f"{name}.first").as_uint(), UINT))
    start, end, normal = start - centre, end - centre, Vec(normal[: len(start)])
    room, before, after = maximum(REACH - gap, 0.0), dot(normal, start), dot(normal, end)
    is_in_reach = (dot(start, start) < room * room) & (dot(end, end) < room * room)
    is_off_slab = (minimum(before, after) > high + gap) | (maximum(before, after) < low - gap)
    return is_near & ~(is_in_reach & is_off_slab)


def mesh_numbers(form: Record, poses: np.ndarray, pad: float, dimensions: int) -> Numbers:
    if not _is_plain(poses):
        return {"pad": np.inf}
    per_unit, (_, rows, columns) = 1 / (poses[0]["scale"] * form["cell"]), form["cells"].tolist()
    return _frames(poses[0], per_unit, form["low"] / form["cell"]) | {
        "first": form["slabs"] + (dimensions == 2),  # A canvas lies in the middle of three layers.
        "per_unit": per_unit.max(),
        "pad": pad * per_unit.max(),
        "last": form["cells"] - 1,
        "strides": np.array([rows * columns, columns, 1]),
    }


def _is_plain(poses: np.ndarray) -> bool:
    return len(poses) == 1 and poses[0]["low"][0] < np.inf


def _frames(pose: Record, stretch: np.ndarray, origin: np.ndarray | float) -> Numbers:
    numbers: Numbers = {}
    for when in ("begin", "end"):
        matrix = pose[f"frame_at_{when}"] * stretch[:, None]
        numbers |= {f"{when}.{axis}": matrix[axis, :3] for axis in range(3)}
        numbers[f"{when}.shift"] = matrix[:, 3] - origin
    return numbers


def _in_frame(name: str, point: Vec) -> Vec:
    size = len(point)
    turned = Vec(dot(uniform_vector(f"{name}.{axis}", size), point) for axis in range(size))
    return turned + uniform_vector(f"{name}.shift", size)
