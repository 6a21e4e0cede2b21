"""Follows a set of colliders as their bodies move."""

import numpy as np

from motes.backend.functions.entries import lightly_optimized
from motes.backend.functions.requests import Resumable, allocate, load, reserve, resume
from motes.geometry.surfaces import BORDER, PLANE
from motes.runtime.bodies import pose_at
from motes.runtime.collision_state import POSE_BYTES, CollisionScene
from motes.runtime.collisions import poses
from motes.runtime.state import World


def follow_colliders(world: World, scene: CollisionScene) -> Resumable[None]:
    """Brings a scene up to the clock's interval. Its `version` goes up if any pose has changed."""
    yield from load(scene.follow)
    yield from resume(scene.follow, world, scene)


@lightly_optimized
def pose_colliders(world: World, scene: CollisionScene) -> Resumable[None]:
    """The work of `follow_colliders`, as an entry point, so that it is compiled only once."""
    clock, count = world.clock, len(scene.colliders)
    # A difference of two times would be rounded differently in each cycle of a loop.
    scene.seconds = max(round((clock.end - clock.begin) * clock.rate, 6), 1e-6) / clock.rate
    if scene.is_still and scene.version:
        return
    slices, has_moved, fresh = 1, scene.slices != 1, np.empty((3, 3, 4), np.float64)
    for index in range(count):
        yield from _take_keys(world, scene, index, fresh)
        slices = max(slices, poses.slices_for(fresh))
        for n in range(36):
            has_moved = has_moved or fresh.reshape(-1)[n] != scene.keys[index].reshape(-1)[n]
        scene.keys[index] = fresh
    if not has_moved and slices == 1:
        return
    yield from reserve(scene.pose_buffer, POSE_BYTES * slices * count)
    room = yield from allocate(scene.key_buffer, np.float64, 12 * (2 * slices + 1))
    keys = room.reshape(2 * slices + 1, 3, 4)
    scene.slices, scene.anything_turns = slices, False
    for index in range(count):
        if slices > 1:
            yield from _take_keys(world, scene, index, keys)
        else:
            keys[:] = scene.keys[index]
        _set_poses(scene, index, keys)
    scene.version += 1


def _take_keys(
    world: World, scene: CollisionScene, index: int, keys: np.ndarray
) -> Resumable[None]:
    """A collider's poses at even times through the interval."""
    begin, end, last = world.clock.begin, world.clock.end, len(keys) - 1
    for n in range(len(keys)):
        key, form = keys[n], scene.forms[index]
        if form.kind == BORDER:
            key[:] = 0
            key[0, 0], key[1, 1], key[0, 3], key[1, 3] = 1, 1, form.half[0], form.half[1]
        else:
            time = end if n == last else begin + (end - begin) * n / last
            pose = yield from pose_at(world, scene.colliders[index].body, time)
            key[:] = pose.reshape(3, 4)
        poses.complete(key, world.dimensions)


def _set_poses(scene: CollisionScene, index: int, keys: np.ndarray) -> None:
    collider, is_plane = scene.colliders[index], scene.forms[index].kind == PLANE
    for key in keys:
        poses.thicken(key)
    is_turning, is_absent = poses.turns(keys), np.empty(poses.MAX_SLICES, np.bool_)
    scene.anything_turns = scene.anything_turns or is_turning
    for n in range(scene.slices):
        pose = scene.poses[n, index]
        is_absent[n] = not poses.set_frames(pose, keys[2 * n], keys[2 * n + 2])
        if not is_plane:
            poses.bound_solid(pose, keys[2 * n : 2 * n + 3], collider.bounds, is_turning)
    if is_plane:
        collider.travel = poses.bound_plane(scene.poses, index, is_turning)
    for n in range(scene.slices):
        if is_absent[n]:
            poses.make_absent(scene.poses[n, index])
    size, scale = 1.0 * is_plane, scene.poses[scene.slices - 1, index].scale
    for n in range(6):
        size = max(size, abs(collider.bounds[n // 3, n % 3] * scale[n % 3]))
    collider.slack = size * collider.slack_share if collider.slack_share else 0.0
