"""A set of obstacles as they move and change shape, in the form that compiled loops read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from motes.base.threads import split
from motes.engine.contacts import layout
from motes.engine.contacts.obstacles import Obstacle, Solid, border_of, solid_of
from motes.engine.contacts.poses import Passage, passage, slices_for, solid_matrix
from motes.engine.contacts.queries import measure
from motes.geometry.surfaces import packed

_NS_PER_QUERY = 30


class Nearest(NamedTuple):
    """The points that are within reach of a surface. Vectors are (dimensions, len(rows))."""

    rows: np.ndarray
    closest: np.ndarray
    velocity: np.ndarray
    height: np.ndarray
    """Negative inside, or behind an open surface."""
    normal: np.ndarray
    """Outward. The edges of a canvas face into it."""


class Terrain:
    def __init__(self, world: Any, obstacles: Sequence[Obstacle]) -> None:
        self.world, self.obstacles = world, obstacles
        self.records = np.zeros(len(obstacles), layout.OBSTACLE)
        self.solids: list[Solid] = []
        self.kinds: list[int] = []
        self.passages: list[Passage] = []
        """A new list whenever a pose has changed."""
        self._shapes: list[Any] = []
        self._keys: list[bytes] = []
        self.is_still = False

    def follow(self, begin: float, end: float) -> None:
        """Brings the shapes and poses up to date for a leg."""
        bodies = [obstacle.body for obstacle in self.obstacles]
        shapes = [body and body.shape for body in bodies]
        if not self._shapes or any(a is not b for a, b in zip(shapes, self._shapes, strict=True)):
            self._reshape(shapes)
        is_still = all(body is None or body.is_still for body in bodies)
        if not (is_still and self.is_still):
            self._move(begin, end)
        self.is_still = is_still

    def course(self, seconds: float, least_radius: float = 0.0) -> layout.Course:
        effect, rate = self.world.effect, self.world.clock.rate
        return layout.Course(
            self.surfaces,
            self.records,
            self._poses,
            # A difference of two times is rounded differently in each cycle of a loop.
            max(round(seconds * rate, 6), 1e-6) / rate,
            1 / rate,
            float(effect.meter),
            float(least_radius),
            any(way.turns for way in self.passages),
        )

    def nearest(
        self, obstacle: Obstacle, points: np.ndarray, reach: float, begin: float, end: float
    ) -> Nearest:
        """Asks about (dimensions, count) points at the time `end`, on either side of a surface.

        The surface's velocity is that between the two times.
        """
        from motes.backend.scalar import bound

        self.follow(begin, end)
        points = np.ascontiguousarray(points, np.float32)
        dimensions, count = points.shape
        found = np.empty((7, count), np.float32)
        index = [other.name for other in self.obstacles].index(obstacle.name)
        work = bound(measure, self.course(end - begin), index, points, float(reach), found)
        split(work, 0, count, self.world.threads, _NS_PER_QUERY)
        rows = np.flatnonzero(found[0] < np.inf)
        found = found.take(rows, axis=1)
        height, normal, velocity = found[0], found[1:][:dimensions], found[4:][:dimensions]
        return Nearest(rows, points.take(rows, axis=1) - height * normal, velocity, height, normal)

    def _reshape(self, shapes: list[Any]) -> None:
        effect = self.world.effect
        self.solids = [
            border_of(effect.canvas)[0] if shape is None else solid_of(shape, effect.dimensions)
            for shape in shapes
        ]
        self.surfaces = packed([solid.surface for solid in self.solids])
        self.records["is_reshaped"] = [
            body is not None and body.shape is not body.description.shape
            for _, body, _ in self.obstacles
        ]
        self.kinds = [solid.surface.kind for solid in self.solids]
        self._shapes, self._keys, self.is_still = shapes, [], False

    def _move(self, begin: float, end: float) -> None:
        bodies = [obstacle.body for obstacle in self.obstacles]
        keys = [self._keys_of(body, begin, end, 1) for body in bodies]
        slices = max(map(slices_for, keys))
        if slices > 1:
            keys = [self._keys_of(body, begin, end, slices) for body in bodies]
        stamps = [matrices.tobytes() for matrices in keys]
        if stamps == self._keys:
            return
        self.passages = [
            self.passages[n] if self._keys[n : n + 1] == [stamp] else passage(keys[n], solid.bounds)
            for n, (stamp, solid) in enumerate(zip(stamps, self.solids, strict=True))
        ]
        self._poses, self._keys = np.stack([way.poses for way in self.passages], axis=1), stamps

    def _keys_of(self, body: Any, begin: float, end: float, slices: int) -> np.ndarray:
        """Its poses at the begin, middle and end of each slice."""
        count = 2 * slices
        if body is None or body.is_still:
            matrix = border_of(self.world.effect.canvas)[1] if body is None else body.matrix(end)
            return np.array([solid_matrix(matrix)] * (count + 1))
        times = [begin + (end - begin) * n / count for n in range(count)] + [end]
        matrices = [body.matrix(time) for time in times]
        return np.array([solid_matrix(matrix) for matrix in matrices])
