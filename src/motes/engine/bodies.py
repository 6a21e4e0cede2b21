"""Emitters and objects as things with a place, which live input can steer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from motes.compiler.poses import Pose, frame_of
from motes.compiler.variables import clock_scope
from motes.engine.cells import Cells as Uniforms
from motes.engine.scalars import ScalarEvaluator
from motes.engine.sharing import shared
from motes.engine.tracks import Track
from motes.formula.scope import Scope
from motes.formula.vectors import Vec

if TYPE_CHECKING:
    from motes.engine.world import World


class Body:
    """`description` is a placed object or emitter, and `mount` the body that it rides on."""

    def __init__(
        self, world: "World", name: str, description: Any, mount: "Body | None" = None
    ) -> None:
        self._world, self.name, self.description, self.mount = world, name, description, mount
        self.shape: Any = description.shape
        self.place = Track(f"track.{description.path}.position")
        self.angles = Track(f"track.{description.path}.rotation")
        self._probes: dict[bool, ScalarEvaluator] = {}
        # Poses are asked for at any time, so they have a clock and tracks of their own.
        cells = world.uniforms.items()
        self._uniforms = Uniforms(
            cell for cell in cells if not cell[0].startswith(("t.", "track."))
        )
        self._last: tuple[Any, np.ndarray] = (None, np.empty(0))

    @property
    def is_steered(self) -> bool:
        is_own = bool(self.place.keys or self.angles.keys)
        return is_own or (self.mount is not None and self.mount.is_steered)

    @property
    def is_still(self) -> bool:
        """Whether its pose is fixed for good, unless it is steered later."""
        return not self.is_steered and self.probe(False).inputs <= {"seed", "dt", "duration"}

    def tracks(self) -> list[Track]:
        return [self.place, self.angles, *(self.mount.tracks() if self.mount else ())]

    def steer(
        self, position: Sequence[float] | None, rotation: Sequence[float] | None, teleport: bool
    ) -> None:
        if position is not None:
            self.place.aim(position, teleport)
        if rotation is not None:
            # From 350 degrees to 10 is a turn of 20.
            last = self.angles.keys[-1][1] if self.angles.keys else rotation
            nearest = [b - 360 * round((b - a) / 360) for a, b in zip(last, rotation, strict=True)]
            self.angles.aim(nearest, teleport)

    def pose(
        self, p: Scope, seconds: Any, is_steered: bool, own: Any = None, angles: Any = None
    ) -> Pose:
        """Graph code for that many seconds into the step. `own` stands in for its description."""
        frames = [frame_of(p, own or self.description, seconds, is_steered, angles)]
        if self.mount is not None:
            scope = clock_scope(self._world.effect, "to an object")
            frames.append(frame_of(scope, self.mount.description, seconds, is_steered))
        return Pose(frames)

    def probe(self, is_steered: bool) -> ScalarEvaluator:
        if is_steered not in self._probes:
            world = self._world
            entries = shared(
                world.effect, (self.name, "pose", is_steered), lambda: self._entries(is_steered)
            )
            self._probes[is_steered] = ScalarEvaluator(entries, self._uniforms, world.backend)
        return self._probes[is_steered]

    def _entries(self, is_steered: bool) -> list[Any]:
        size = self._world.effect.dimensions
        pose = self.pose(self._world.pose_scope(self.name), 0.0, is_steered)
        axes = [pose.stretch(Vec(axis.tolist())) for axis in np.eye(size)]
        columns = [*axes, pose.point(Vec([0.0] * size))]
        return [column[row] for row in range(size) for column in columns]

    def matrix(self, time: float) -> np.ndarray:
        """`world_from_body` at that time, (d, d + 1). Equal results in a row are one array."""
        world, is_steered = self._world, self.is_steered
        probe = self.probe(is_steered)
        if probe.inputs:
            moment = round(time * world.clock.rate, 6)
            self._uniforms["t.step"].value = world.clock.t_at(moment)
            for track in (world.pointer, *(self.tracks() if is_steered else ())):
                track.publish(self._uniforms, moment, moment, world.clock.dt)
        entries = probe()
        if entries != self._last[0]:
            self._last = entries, np.reshape(entries, (world.effect.dimensions, -1))
            self._last[1].flags.writeable = False
        return self._last[1]
