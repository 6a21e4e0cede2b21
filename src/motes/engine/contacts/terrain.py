"""A set of obstacles as they move and change shape, in the form that compiled loops read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from motes.compiler.contacts.colliders import (
    Collider,
    ColliderShape,
    border_of,
    border_pose,
    collider_shape,
)
from motes.engine.bodies import Body
from motes.engine.contacts.poses import ColliderMotion, passage, slices_for, solid_matrix
from motes.geometry.surfaces import packed
from motes.model.shapes import Shape
from motes.runtime.collisions import layout

if TYPE_CHECKING:
    from motes.engine.world import World


class ColliderSet:
    def __init__(self, world: "World", colliders: Sequence[Collider]) -> None:
        self._world, self._bodies = world, [collider.body for collider in colliders]
        self._canvas = world.effect.canvas or (0, 0)
        self.records = np.zeros(len(colliders), layout.COLLIDER)
        self.solids: list[ColliderShape] = []
        self.kinds: list[int] = []
        self.passages: list[ColliderMotion] = []
        """A new list whenever a pose has changed."""
        self._shapes: list[Shape | None] = []
        self._keys: list[bytes] = []
        self.is_still = False

    def follow(self, begin: float, end: float) -> None:
        """Brings the shapes and poses up to date for a leg."""
        shapes = [None if body is None else body.shape for body in self._bodies]
        if not self._shapes or any(a is not b for a, b in zip(shapes, self._shapes, strict=True)):
            self._reshape(shapes)
        is_still = all(body is None or body.is_still for body in self._bodies)
        if not (is_still and self.is_still):
            self._move(begin, end)
        self.is_still = is_still

    def rounded(self, seconds: float) -> float:
        """A difference of two times, which would be rounded differently in each cycle of a loop."""
        rate = self._world.clock.rate
        return max(round(seconds * rate, 6), 1e-6) / rate

    def scene(self, seconds: float, min_radius: float = 0.0) -> layout.CollisionScene:
        effect, rate = self._world.effect, self._world.clock.rate
        return layout.CollisionScene(
            self.surfaces,
            self.records,
            self._poses,
            self.rounded(seconds),
            1 / rate,
            float(effect.meter),
            float(min_radius),
            any(way.turns for way in self.passages),
        )

    def _reshape(self, shapes: list[Shape | None]) -> None:
        dimensions = self._world.effect.dimensions
        self.solids = [
            border_of(self._canvas) if shape is None else collider_shape(shape, dimensions)
            for shape in shapes
        ]
        self.surfaces = packed([solid.surface for solid in self.solids])
        self.records["is_reshaped"] = [
            body is not None and body.shape is not body.description.shape for body in self._bodies
        ]
        self.kinds = [solid.surface.kind for solid in self.solids]
        self._shapes, self._keys, self.is_still = shapes, [], False

    def _move(self, begin: float, end: float) -> None:
        keys = [self._keys_of(body, begin, end, 1) for body in self._bodies]
        slices = max(map(slices_for, keys))
        if slices > 1:
            keys = [self._keys_of(body, begin, end, slices) for body in self._bodies]
        stamps = [matrices.tobytes() for matrices in keys]
        if stamps == self._keys:
            return
        self.passages = [
            self.passages[n] if self._keys[n : n + 1] == [stamp] else passage(keys[n], solid.bounds)
            for n, (stamp, solid) in enumerate(zip(stamps, self.solids, strict=True))
        ]
        self._poses, self._keys = np.empty((slices, len(keys)), layout.POSE), stamps
        for n, way in enumerate(self.passages):
            self._poses[:, n] = way.poses

    def _keys_of(self, body: Body | None, begin: float, end: float, slices: int) -> np.ndarray:
        """Its poses at the begin, middle and end of each slice."""
        count = 2 * slices
        if body is None or body.is_still:
            matrix = border_pose(self._canvas) if body is None else body.matrix(end)
            return np.array([solid_matrix(matrix)] * (count + 1))
        times = [begin + (end - begin) * n / count for n in range(count)] + [end]
        return np.array([solid_matrix(body.matrix(time)) for time in times])
