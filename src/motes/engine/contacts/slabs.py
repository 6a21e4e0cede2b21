"""The look-up of `geometry.clearance` as graph code, which clears whole vectors of particles."""

from typing import Any

import numpy as np

from motes.engine.contacts import layout
from motes.formula.graph import Node, least, lookup, most, uniform
from motes.formula.library import dot, floor, where
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, each, uniform_vector
from motes.geometry.clearance import REACH, slab_of

TABLE = "contacts.slabs"


def may_touch(name: str, is_near: Node, radius: Node, start: Vec, end: Vec) -> Node:
    """Narrows down the paths that are near a mesh. Its uniforms come from `grid_numbers`."""
    start, end = _in_cells(f"{name}.begin", start), _in_cells(f"{name}.end", end)
    last = uniform_vector(f"{name}.last", len(start))
    gap = radius * uniform(f"{name}.per_unit") + uniform(f"{name}.pad")
    middle = (start + end) * 0.5
    # The mesh leaves the grid's outer cells empty.
    for beyond in abs(middle - last * 0.5) - abs(end - middle) - (last * 0.5 - 0.5):
        is_near &= ~(beyond > gap)
    centre = each(lambda x, top: floor(least(most(x, 0.0), top)), middle + 0.5, last)
    # The far ones all read one cell, which spares the cache.
    cell = where(is_near, dot(centre, uniform_vector(f"{name}.strides", len(start))), 0.0).as_uint()
    normal, low, high = slab_of(lookup(TABLE, cell + uniform(f"{name}.first").as_uint(), UINT))
    start, end, normal = start - centre, end - centre, Vec(normal[: len(start)])
    room, before, after = most(REACH - gap, 0.0), dot(normal, start), dot(normal, end)
    is_in_reach = (dot(start, start) < room * room) & (dot(end, end) < room * room)
    is_off_slab = (least(before, after) > high + gap) | (most(before, after) < low - gap)
    return is_near & ~(is_in_reach & is_off_slab)


def grid_numbers(form: Any, poses: np.ndarray, pad: float, dimensions: int) -> dict[str, Any]:
    """For a leg. `pad` covers rounding. A mesh that turns far, or is absent, clears nothing."""
    pose, (_, rows, columns) = poses[0], form["cells"].tolist()
    scale = pose[layout.SCALE : layout.LOW]
    if len(poses) > 1 or not scale.min() > 0:
        return {"pad": np.inf}
    per_unit = 1 / (scale * form["cell"])
    # A canvas lies in the middle one of three layers of cells.
    first = form["firsts"][2] + (dimensions == 2)
    numbers = {"first": first, "per_unit": per_unit.max(), "pad": pad * per_unit.max()}
    numbers |= {"last": form["cells"] - 1, "strides": np.array([rows * columns, columns, 1])}
    for when, at in (("begin", layout.FRAME_AT_BEGIN), ("end", layout.FRAME_AT_END)):
        matrix = pose[at : at + 12].reshape(3, 4) * per_unit[:, None]
        numbers |= {f"{when}.{axis}": matrix[axis, :3] for axis in range(dimensions)}
        numbers[f"{when}.shift"] = matrix[:, 3] - form["low"] / form["cell"]
    return numbers


def _in_cells(name: str, point: Vec) -> Vec:
    size = len(point)
    turned = Vec(dot(uniform_vector(f"{name}.{axis}", size), point) for axis in range(size))
    return turned + uniform_vector(f"{name}.shift", size)
