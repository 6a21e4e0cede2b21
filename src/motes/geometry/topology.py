"""How the faces of a mesh hang together: shared edges, which side is out, and smooth patches.

A face's side from its corner `k` to the next one is numbered `3 * face + k`, like that corner.
"""

from typing import NamedTuple

import numpy as np

_MAX_CAVITY_WORK = 20_000_000
_CHUNK = 200_000


class Edges(NamedTuple):
    """The edges of a mesh, as the sides of faces that meet in them."""

    first: np.ndarray
    second: np.ndarray
    """With `first`, the two sides of each edge that exactly two faces share."""
    agree: np.ndarray
    """Whether those sides run against each other, as they do between faces that face one way."""
    unpaired: np.ndarray
    """A side of each edge that has an odd number of faces."""


def edges_of(faces: np.ndarray) -> Edges:
    """`faces` number their vertices by position. Those with a repeated vertex are left out."""
    following = np.roll(faces, -1, axis=1)
    sides = np.flatnonzero(np.repeat((faces != following).all(axis=1), 3))
    start, end = faces.ravel()[sides], following.ravel()[sides]
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    heads = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts = np.diff(heads, append=len(order))
    first, second = order[heads[counts == 2]], order[heads[counts == 2] + 1]
    unpaired = order[heads[counts % 2 == 1]]
    return Edges(sides[first], sides[second], start[first] == end[second], sides[unpaired])


def outward_signs(corners: np.ndarray, edges: Edges) -> np.ndarray:
    """-1 for each face that must be flipped so that neighbours agree and solids face out."""
    signs, parts = _agreeing_signs(len(corners), edges)
    a, b, c = (corners - corners.mean(axis=(0, 1), dtype=np.float64)).transpose(1, 0, 2)
    volumes = np.bincount(parts, signs * (np.cross(a, b) * c).sum(axis=1))
    has_two_faces = np.bincount(parts[edges.first // 3], minlength=len(volumes))
    is_shell = 2 * has_two_faces == 3 * np.bincount(parts)
    if not len(edges.unpaired) and volumes.sum() < 0:
        signs, volumes = -signs, -volumes
    inverted = np.flatnonzero(is_shell & (volumes < 0))
    if 0 < len(inverted) * len(corners) <= _MAX_CAVITY_WORK:
        # A shell that faces inward is right if it is the wall of a cavity in another.
        others = ~np.isin(parts, inverted)
        probes = corners[np.unique(parts, return_index=True)[1][inverted]].mean(axis=1)
        is_cavity = winding_numbers(corners[others], signs[others], probes) > 0.5
        signs[np.isin(parts, inverted[~is_cavity])] *= -1
    return signs


def _agreeing_signs(count: int, edges: Edges) -> tuple[np.ndarray, np.ndarray]:
    """Signs by which each connected part faces as most of its faces do, and each face's part."""
    # Node `face` is its front and `face + count` its back. Each side of a part is one component.
    one, other = edges.first // 3, edges.second // 3
    twist = np.where(edges.agree, 0, count)
    sides = _components(
        2 * count, np.r_[one, one + count], np.r_[other + twist, other + count - twist]
    )
    front, back = sides[:count], sides[count:]
    parts = np.unique(np.minimum(front, back), return_inverse=True)[1]
    signs = np.where(front <= back, 1.0, -1.0)
    return signs * np.where(np.bincount(parts, signs) < 0, -1, 1)[parts], parts


def smooth_fans(edges: Edges, face_normals: np.ndarray, min_cosine: float) -> np.ndarray:
    """Labels the corners, alike for those around one vertex that no crease divides."""
    cosines = (face_normals[edges.first // 3] * face_normals[edges.second // 3]).sum(axis=1)
    first, second, agree = (part[cosines > min_cosine] for part in edges[:3])
    at_start = np.where(agree, next_corner(second), second)
    at_end = np.where(agree, second, next_corner(second))
    return _components(
        3 * len(face_normals), np.r_[first, next_corner(first)], np.r_[at_start, at_end]
    )


def next_corner(corner: np.ndarray) -> np.ndarray:
    return corner - corner % 3 + (corner + 1) % 3


def winding_numbers(corners: np.ndarray, signs: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How many times the faces wrap around each point, from the solid angles that they fill."""
    numbers = np.zeros(len(points))
    step = max(1, _CHUNK // max(1, len(corners)))
    for start in range(0, len(points), step):
        rays = corners - np.asarray(points[start : start + step], np.float64)[:, None, None]
        following, lengths = np.roll(rays, -1, axis=2), np.linalg.norm(rays, axis=3)
        spread = ((rays * following).sum(axis=3) * np.roll(lengths, -2, axis=2)).sum(axis=2)
        volumes = (np.cross(rays[:, :, 0], rays[:, :, 1]) * rays[:, :, 2]).sum(axis=2)
        angles = np.arctan2(volumes, lengths.prod(axis=2) + spread)
        numbers[start : start + step] = (angles * signs).sum(axis=1) / (2 * np.pi)
    return numbers


def _components(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1]
