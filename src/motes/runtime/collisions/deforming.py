"""Colliders that are animated meshes. Each interval meets them in the pose of its end."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.code import Code
from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import Resumable, load, resume
from motes.base.memory import aligned
from motes.geometry.animation import Skinner
from motes.geometry.bvh import LEAF, NODE, WIDTH
from motes.runtime.collision_state import CollisionScene
from motes.runtime.launch import Scalars, evaluate
from motes.runtime.state import World


@struct
class DeformedCollider(Struct):
    """One collider of a scene, with what rewrites its BVH."""

    index: int
    time: Scalars
    skinner: Skinner
    faces: Annotated[np.ndarray, np.int32, (-1, 3)]
    speed: float


@struct
class DeformingScene(CollisionScene):
    """A scene with deformed colliders. It has its own copy of their nodes and leaves."""

    deformed: Sequence[DeformedCollider]
    follow_rigidly: Code

    def __init__(self, rigid: CollisionScene, deformed: list[DeformedCollider]) -> None:
        fields = {name: getattr(rigid, name) for name in CollisionScene.fields}
        super().__init__(**fields)
        self.deformed, self.follow_rigidly = deformed, rigid.follow
        self.nodes, self.leaves = aligned(len(rigid.nodes), NODE), aligned(len(rigid.leaves), LEAF)
        self.nodes[:], self.leaves[:] = rigid.nodes, rigid.leaves
        self.follow = code_of(deform_colliders)


def deform_colliders(world: World, scene: DeformingScene) -> Resumable[None]:
    yield from load(scene.follow_rigidly)
    yield from resume(scene.follow_rigidly, world, scene)
    clock = world.clock
    for each in scene.deformed:
        world.pose_start.t_start = clock.t_at(round(clock.begin * clock.rate, 6))
        values = yield from evaluate(each.time)
        begin = values[0]
        world.pose_start.t_start = clock.t_at(round(clock.end * clock.rate, 6))
        values = yield from evaluate(each.time)
        seconds = min(abs(values[0] - begin), 4 * scene.seconds)
        scene.colliders[each.index].sweep = each.speed * seconds
        if each.skinner.pose(values[0]):
            _refit(scene, each)
            scene.version += 1


def _refit(scene: DeformingScene, deformed: DeformedCollider) -> None:
    """Moves the triangles, and shrinks or grows the boxes round them. The tree keeps its form."""
    form, posed, faces = scene.forms[deformed.index], deformed.skinner.posed, deformed.faces
    for n in range(len(faces)):
        leaf, lane = scene.leaves[form.leaves + n // WIDTH], n % WIDTH
        for axis in range(3):
            leaf.a[axis, lane] = posed[faces[n, 0], axis]
            leaf.b[axis, lane] = posed[faces[n, 1], axis]
            leaf.c[axis, lane] = posed[faces[n, 2], axis]
    first, count = form.first_leaf, (len(faces) + WIDTH - 1) // WIDTH
    while first:
        for place in range(first, first + count):
            parent, lane = scene.nodes[form.nodes + (place - 1) // WIDTH], (place - 1) % WIDTH
            for axis in range(3):
                if first == form.first_leaf:
                    leaf = scene.leaves[form.leaves + place - first]
                    a, b, c = leaf.a[axis], leaf.b[axis], leaf.c[axis]
                    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
                else:
                    node = scene.nodes[form.nodes + place]
                    low, high = node.low[axis] + 0.0, node.high[axis] + 0.0
                parent.low[axis, lane], parent.high[axis, lane] = _ends(low, high)
        first, count = (first - 1) // WIDTH, (count + WIDTH - 1) // WIDTH


def _ends(low: np.ndarray, high: np.ndarray) -> tuple[np.float32, np.float32]:
    """The least and the greatest lane. Unused ones hold NaN, and the first is always used."""
    lanes = np.empty((2, WIDTH), np.float32)
    lanes[0], lanes[1] = low, high
    least, greatest = lanes[0, 0], lanes[1, 0]
    for lane in range(1, WIDTH):
        least = lanes[0, lane] if lanes[0, lane] < least else least
        greatest = lanes[1, lane] if lanes[1, lane] > greatest else greatest
    return least, greatest
