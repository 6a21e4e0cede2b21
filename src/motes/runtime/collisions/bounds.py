"""Sets the numbers that the broad and mid phase of a motion graph read."""

import math

from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Resumable
from motes.geometry.surfaces import BORDER, MESH, PLANE, Record
from motes.runtime.collision_state import ROUNDING, CollisionScene, Contacts
from motes.runtime.collisions.colliders import follow_colliders
from motes.runtime.state import World


@lightly_optimized
def prepare_contacts(world: World, contacts: Contacts) -> Resumable[None]:
    """Readies an emitter's contacts for the clock's interval."""
    yield from follow_colliders(world, contacts.scene)
    if contacts.bounded_version != contacts.scene.version:
        _set_bounds(contacts, world.dimensions)
        contacts.bounded_version = contacts.scene.version


def _set_bounds(contacts: Contacts, dimensions: int) -> None:
    scene = contacts.scene
    whole = contacts.bounds[len(scene.colliders)]
    for axis in range(3):
        whole.low[axis], whole.high[axis] = math.inf, -math.inf
    for index in range(len(scene.colliders)):
        bounds, kind = contacts.bounds[index], scene.forms[index].kind
        if kind == PLANE:
            upward = scene.poses[scene.slices - 1, index].frame_at_end[1]
            bounds.normal, bounds.level = upward[:3], -upward[3]
            bounds.pad = scene.colliders[index].travel + ROUNDING * (scene.meter + abs(upward[3]))
            continue
        _set_box(scene, index, bounds)
        _set_own_frame(scene, index, bounds, dimensions)
        for axis in range(3 * (kind != BORDER)):
            whole.low[axis] = min(whole.low[axis], bounds.low[axis])
            whole.high[axis] = max(whole.high[axis], bounds.high[axis])


def _set_box(scene: CollisionScene, index: int, bounds: Record) -> None:
    """A box in the world around all that the collider passes through. A border's is inside it."""
    wobble = magnitude = 0.0
    for axis in range(3):
        bounds.low[axis], bounds.high[axis] = math.inf, -math.inf
        for row in scene.poses:
            pose = row[index]
            wobble, magnitude = max(wobble, pose.wobble), max(magnitude, pose.magnitude[axis])
            bounds.low[axis] = min(bounds.low[axis], pose.low[axis])
            bounds.high[axis] = max(bounds.high[axis], pose.high[axis])
    bounds.pad = ROUNDING * (scene.meter + magnitude)
    pad = bounds.pad + scene.colliders[index].slack + wobble
    for axis in range(3):
        bounds.low[axis] -= -pad if scene.forms[index].kind == BORDER else pad
        bounds.high[axis] += -pad if scene.forms[index].kind == BORDER else pad


def _set_own_frame(scene: CollisionScene, index: int, bounds: Record, dimensions: int) -> None:
    """For the mid phase. A mesh's frame counts in the cells of its distance grid."""
    pose, form, is_mesh = scene.poses[0, index], scene.forms[index], scene.forms[index].kind == MESH
    if scene.slices > 1 or not pose.low[0] < math.inf:  # It turns far or is absent: clear nothing.
        bounds.pad = math.inf
        return
    bounds.per_unit = 0.0
    for axis in range(3):
        stretch = 1 / (pose.scale[axis] * form.cell) if is_mesh else 1.0
        for n in range(4):
            origin = form.low[axis] / form.cell if is_mesh and n == 3 else 0.0
            bounds.begin[axis, n] = pose.frame_at_begin[axis, n] * stretch - origin
            bounds.end[axis, n] = pose.frame_at_end[axis, n] * stretch - origin
        bounds.half[axis] = form.half[axis] * pose.scale[axis]
        bounds.last[axis] = form.cells[axis] - 1
        bounds.per_unit = max(bounds.per_unit, stretch)
    bounds.pad *= bounds.per_unit
    bounds.first = form.slabs + (dimensions == 2)  # A canvas lies in the middle of three layers.
    strides = bounds.cell_strides
    strides[0], strides[1], strides[2] = form.cells[1] * form.cells[2], form.cells[2], 1
