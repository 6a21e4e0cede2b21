"""Packs the triangles that a page draws, which are otherwise most of its file.

The renderer keeps three corners and three normals for each face, as float32. In the file, each
shape's distinct vectors stand once, rounded. What particles collide with is not touched.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Annotated

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.raster.scan.triangles import FaceSet
from motes.raster.tasks import FrameState, Task

_LEVELS = {"mesh.corners": 2**15, "mesh.normals": 2**9}
"""So many steps span the widest side of the box round the vectors."""
_ROUGH_LEVELS = 2**5
"""For normals that faces seldom share. They pack badly, and so rough a surface hides the error."""
_MIN_FACES = 64


@struct
class PackedVectors(Struct):
    """Quantised, delta-coded vectors and their `target`. Integers are byte planes, low first."""

    target: Annotated[np.ndarray, np.float32, (-1, 3)]
    changes: Annotated[np.ndarray, np.uint8, (4, 3, -1)]
    """For each axis, the steps between distinct vectors, zigzag coded: 0, -1, 1 as 0, 1, 2."""
    backs: Annotated[np.ndarray, np.uint8, (4, -1)]
    """For each row: 0 if it is the next distinct vector, or how many rows before it was last."""
    origin: Annotated[np.ndarray, np.float64, (3,)]
    step: float


@struct
class MeshUnpacker(Task):
    """The task that decodes the packed vectors into their tables, the first time that it runs."""

    parts: Sequence[PackedVectors]
    is_done: bool = False

    def run(self) -> None:
        if not self.is_done:
            for part in self.parts:
                _unpack(part)
        self.is_done = True


def unpacker_of(frame: FrameState, meshes: Iterable[FaceSet]) -> MeshUnpacker | None:
    """Packs the larger rigid meshes, whose tables can then be left out of the file."""
    parts, known = [], dict[bytes, tuple[np.ndarray, np.ndarray, np.ndarray, float]]()
    for faces in {id(each): each for each in meshes}.values():
        for name in filter(_LEVELS.__contains__, faces.tables):
            targets = np.split(faces.tables[name].reshape(-1, 3), 3 * np.array(faces.starts[1:]))
            for target in compress(targets, faces.is_rigid):
                if len(target) >= 3 * _MIN_FACES and np.isfinite(target).all():
                    if (key := target.tobytes()) not in known:
                        known[key] = _packed(target, _levels_for(name, target))
                    changes, backs, origin, step = known[key]
                    parts.append(
                        PackedVectors(
                            target=target, changes=changes, backs=backs, origin=origin, step=step
                        )
                    )
    return MeshUnpacker(frame=frame, parts=parts) if parts else None


def _levels_for(table: str, vectors: np.ndarray) -> int:
    is_rough = table == "mesh.normals" and 2 * len(np.unique(vectors, axis=0)) > len(vectors)
    return _ROUGH_LEVELS if is_rough else _LEVELS[table]


def _packed(vectors: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    origin, step = vectors.min(axis=0).astype(float), float(np.ptp(vectors, axis=0).max()) / levels
    whole = np.round((vectors - origin) / (step or 1.0)).astype(np.int64)
    keys = whole @ (levels + 1) ** np.arange(3, dtype=np.int64)
    order, backs = np.argsort(keys, kind="stable"), np.zeros(len(keys), np.int64)
    backs[order[1:]] = np.where(np.diff(keys[order]) == 0, np.diff(order), 0)
    changes = np.diff(whole[backs == 0], axis=0, prepend=0).T
    return _byte_planes(2 * changes ^ changes >> 63), _byte_planes(backs), origin, step


def _byte_planes(numbers: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray([numbers >> shift & 255 for shift in range(0, 32, 8)], np.uint8)


def _unpack(part: PackedVectors) -> None:
    target, whole, distinct = part.target, np.empty(3, np.int64), 0
    whole[:] = 0
    for row in range(len(target)):
        back = sum([part.backs[n, row] << 8 * n for n in range(4)])
        for axis in range(3):
            if back:
                target[row, axis] = target[row - back, axis]
            else:
                change = sum([part.changes[n, axis, distinct] << 8 * n for n in range(4)])
                whole[axis] += change >> 1 ^ -(change & 1)
                target[row, axis] = part.origin[axis] + whole[axis] * part.step
        distinct += back == 0
