"""A mesh's animation as tables: morph targets, then linear blend skinning.

Its channels are sampled so finely that they can be read between samples along straight lines. So
any moment can be posed by itself, natively or in a graph, with no skeleton to walk.
"""

from math import ceil, sqrt
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import bound
from motes.backend.functions.intrinsics import load_vector, store_vector

JOINT_CHANNELS = 12
"""A joint's matrix: where it takes x, y and z, and then the origin."""
_SLACK = 1e-3
"""Between samples, a vertex that is both morphed and skinned may leave their box a little."""


class MeshAnimation(NamedTuple):
    """A baked animation, in which a rigid part is a joint too. Arrays are float32 or uint32."""

    times: np.ndarray
    """Rising from 0 to the end. Where the pose jumps, a time stands twice."""
    channels: np.ndarray
    """(times, channels): each joint's matrix, and then the weights of morph targets."""
    vertices: np.ndarray
    """(vertices, 3), in the bind pose."""
    joints: np.ndarray
    """(vertices, influences): the first channel of each joint that moves a vertex."""
    weights: np.ndarray
    morphs: np.ndarray
    """(vertices, targets, 3): displacements."""
    first_morph: np.ndarray
    """(vertices,): the channel of the weight of each one's first target."""

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    def placed(self, origin: np.ndarray, scale: float) -> "MeshAnimation":
        """The same motion of `(point - origin) * scale`."""
        channels = self.channels.astype(float)
        for first in np.unique(self.joints).tolist():
            channels[:, first + 9 : first + JOINT_CHANNELS] -= origin
            channels[:, first : first + JOINT_CHANNELS] *= scale
        return self._replace(channels=channels.astype(np.float32))

    def reach(self) -> tuple[np.ndarray, float]:
        """The corners of the box around every pose, and the highest speed of any vertex."""
        box, speed = np.array([[np.inf] * 3, [-np.inf] * 3]), np.zeros(1)
        earlier = np.zeros((len(self.vertices), 4), np.float32)
        bound(_measure, Skinner(self), earlier, box, speed)(0, len(self.times))
        return box + np.ptp(box, axis=0).max() * _SLACK * np.array([[-1], [1]]), float(speed[0])

    def vertices_at(self, time: float) -> np.ndarray:
        bound(_pose_once, skinner := Skinner(self), float(time))(0, 0)
        return skinner.posed[:, :3].copy()


@struct
class Skinner(Struct):
    """Poses an animation's vertices. Its methods are kernel functions."""

    times: Annotated[np.ndarray, np.float32]
    channels: Annotated[np.ndarray, np.float32, (-1, -1)]
    vertices: Annotated[np.ndarray, np.float32, (-1, 3)]
    joints: Annotated[np.ndarray, np.uint32, (-1, -1)]
    weights: Annotated[np.ndarray, np.float32, (-1, -1)]
    morphs: Annotated[np.ndarray, np.float32, (-1, -1, 3)]
    first_morph: Annotated[np.ndarray, np.uint32]
    now: Annotated[np.ndarray, np.float32]
    """The channels at one moment, with room to read a vector at the last."""
    posed: Annotated[np.ndarray, np.float32, (-1, 4)]
    """The posed vertices. The fourth number of each row is padding."""
    phase: float = -1.0
    """The moment of the animation that `posed` shows."""

    def __init__(self, animation: MeshAnimation) -> None:
        now = np.zeros(animation.channels.shape[1] + 1, np.float32)
        posed = np.zeros((len(animation.vertices), 4), np.float32)
        super().__init__(**animation._asdict(), now=now, posed=posed)

    def pose(self, time: float) -> bool:
        """Updates `posed` to a time. Returns whether it changed."""
        phase = looped(time, float(self.times[len(self.times) - 1]))
        if phase == self.phase:
            return False
        self._sample(phase)
        self._skin()
        self.phase = phase
        return True

    def _sample(self, phase: float) -> None:
        times, before, after = self.times, 0, len(self.times) - 1
        while after - before > 1:
            middle = (before + after) >> 1
            before, after = (middle, after) if times[middle] <= phase else (before, middle)
        span = float(times[after]) - times[before]
        self._blend(before, after, (phase - times[before]) / span if span > 0 else 1.0)

    def _blend(self, before: int, after: int, share: float) -> None:
        for n in range(self.channels.shape[1]):
            first = self.channels[before, n]
            self.now[n] = first + (self.channels[after, n] - first) * np.float32(share)

    def _skin(self) -> None:
        now, posed, joints, weights = self.now, self.posed.reshape(-1), self.joints, self.weights
        vertices, morphs, first_morph = self.vertices, self.morphs, self.first_morph
        for n in range(len(vertices)):
            x, y, z = vertices[n, 0], vertices[n, 1], vertices[n, 2]
            for target in range(morphs.shape[1]):
                weight, shift = now[first_morph[n] + target], morphs[n, target]
                x, y, z = x + shift[0] * weight, y + shift[1] * weight, z + shift[2] * weight
            point = _moved(now, joints[n, 0], x, y, z) * weights[n, 0]
            for k in range(1, joints.shape[1]):
                point += _moved(now, joints[n, k], x, y, z) * weights[n, k]
            store_vector(posed, 4 * n, point)


def looped(time: float, duration: float) -> float:
    """Wraps a time into a loop. A whole number of rounds gives its end, but 0 gives its start."""
    if not (0 < abs(time) < 1e15 and duration > 0):
        return 0.0
    return time - duration * (ceil(time / duration - 1e-6) - 1)


def _moved(now: np.ndarray, joint: int, x: float, y: float, z: float) -> np.ndarray:
    a, b, c, origin = [load_vector(now, joint + 3 * n, 4) for n in range(4)]
    return (a * x + b * y) + (c * z + origin)


def _pose_once(skinner: Skinner, time: float, _start: int, _stop: int) -> None:
    skinner.pose(time)


def _measure(
    skinner: Skinner, earlier: np.ndarray, box: np.ndarray, speed: np.ndarray, start: int, stop: int
) -> None:
    posed = skinner.posed
    for row in range(start, stop):
        skinner._blend(row, row, 0.0)
        skinner._skin()
        span, furthest = float(skinner.times[row]) - skinner.times[max(row - 1, 0)], 0.0
        for n in range(len(posed)):
            square = 0.0
            for axis in range(3):
                place = float(posed[n, axis])
                box[0, axis], box[1, axis] = min(box[0, axis], place), max(box[1, axis], place)
                square += (place - earlier[n, axis]) * (place - earlier[n, axis])
                earlier[n, axis] = place
            furthest = max(furthest, square)
        if span > 1e-5:
            speed[0] = max(speed[0], sqrt(furthest) / span)
