"""What each mesh format's reader returns, and the limits that they share."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from motes.base.errors import EffectError

MAX_FILE_BYTES = 512 << 20
MAX_TRIANGLES = 10_000_000


class PolygonMesh(NamedTuple):
    """A file's polygons, before they are checked and split into triangles."""

    vertices: np.ndarray
    corners: np.ndarray
    """The numbers of every face's vertices, from 0, laid end to end."""
    counts: np.ndarray
    """How many corners each face has."""
    left_out: Mapping[str, int] = MappingProxyType({})
    """How many the file has of each kind of thing that a mesh cannot hold."""


def of_triangles(vertices: np.ndarray, corners: np.ndarray) -> PolygonMesh:
    return PolygonMesh(vertices, corners, np.full(len(corners) // 3, 3))


def refuse_too_many(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise EffectError(f"has more than the limit of {MAX_TRIANGLES:,} triangles")


def cut_off(what: str) -> EffectError:
    return EffectError(f"is cut off or damaged: {what}")
