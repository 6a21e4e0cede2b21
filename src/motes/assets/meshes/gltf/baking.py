"""Bakes a glTF animation into the tables of a `MeshAnimation`."""

from itertools import product as corners_of
from typing import NamedTuple

import numpy as np

from motes.assets.meshes.gltf.deformation import influences, per_vertex
from motes.assets.meshes.gltf.document import GltfDocument
from motes.assets.meshes.gltf.keyframes import Keyframes
from motes.assets.meshes.gltf.scene import MeshPart, inverse_binds, local_matrix
from motes.assets.meshes.gltf.transforms import product, transformed
from motes.base.errors import EffectError
from motes.geometry.animation import JOINT_CHANNELS, MeshAnimation
from motes.geometry.arrays import bounds_of, frozen

MAX_NUMBERS = 64_000_000
"""The limit on the numbers in the channels over time, and again on those in the morph targets."""
TOLERANCE = 1e-4
"""How far a vertex may stray between samples, as a share of the mesh's size."""
_MAX_HALVINGS = 10
_PROBES = (0.25, 0.5, 0.75)


class _Joint(NamedTuple):
    """A matrix that moves vertices: a node's, between two that never change."""

    node: int | None
    inner: np.ndarray
    outer: np.ndarray


class AnimationBaker:
    """A single-use baker of some channels, for the vertices of a scene's parts in their order."""

    def __init__(
        self,
        document: GltfDocument,
        parts: list[MeshPart],
        channels: dict[tuple[int, str], Keyframes],
    ) -> None:
        self._document, self._keyframes = document, channels
        nodes = enumerate(document.json.get("nodes", ()))
        self._parents = {child: n for n, node in nodes for child in node.get("children", ())}
        self._joints: list[_Joint] = []
        self._first_joints: dict[object, int] = {}
        self._morphs = [self._moving_targets(part) for part in parts]
        self._parts, targets = parts, max(map(len, self._morphs))
        _refuse_too_many(3 * targets * sum(part.size * len(part.instances) for part in parts))
        self._targets = targets

    def baked(self, size: float) -> MeshAnimation:
        """`size` is about how large the mesh is in the scene."""
        each = [copy for n in range(len(self._parts)) for copy in self._copies(n)]
        vertices, joints, weights, morphs, numbers = (
            _joined(rows) for rows in zip(*each, strict=True)
        )
        _refuse_endless(vertices, weights, morphs)
        order = np.argsort(-weights, axis=1, kind="stable")[:, : (weights > 0).sum(axis=1).max()]
        joints, weights = (np.take_along_axis(x, order, axis=1) for x in (joints, weights))
        used, joints = np.unique(np.where(weights > 0, joints, joints[:, :1]), return_inverse=True)
        self._joints, joints = [self._joints[n] for n in used], joints.reshape(weights.shape)
        times, channels = self._samples(_boxes(vertices, joints), TOLERANCE * size)
        first_morph = JOINT_CHANNELS * len(used) + numbers.ravel() * self._targets
        morphs = morphs.reshape(len(vertices), self._targets, 3)
        return MeshAnimation(
            times=frozen(times),
            channels=frozen(channels),
            vertices=frozen(vertices),
            joints=frozen(joints * JOINT_CHANNELS, np.uint32),
            weights=frozen(weights),
            morphs=frozen(morphs),
            first_morph=frozen(first_morph, np.uint32),
        )

    def _moving_targets(self, part: MeshPart) -> list[int]:
        """The morph targets whose weights the animation changes."""
        keys = None if part.number is None else self._keyframes.get((part.number, "weights"))
        targets = part.primitive.get("targets", ())[: keys.values.shape[-1] if keys else 0]
        return [
            n
            for n, x in enumerate(targets)
            if keys and "POSITION" in x and keys.values[..., n].any()
        ]

    def _copies(self, number: int) -> list[tuple[np.ndarray, ...]]:
        """For each copy of a part: vertices, joints, weights, morphs, and the part's number."""
        part, document = self._parts[number], self._document
        is_morphed = (part.number, "weights") in self._keyframes
        attributes, targets = part.primitive["attributes"], part.primitive.get("targets", ())
        points = document.accessor(attributes["POSITION"], "VEC3") if is_morphed else part.points
        shifts = [
            per_vertex(document, targets[n]["POSITION"], "VEC3", part.size)
            for n in self._morphs[number]
        ]
        morphs = np.hstack([np.empty((part.size, 0)), *shifts])
        joints, weights = np.zeros((part.size, 1), int), np.ones((part.size, 1))
        if part.skin is not None:
            joints, weights = influences(
                document,
                part.primitive,
                part.size,
                len(document.item("skins", part.skin)["joints"]),
            )
        numbers = np.full((part.size, 1), number)
        return [
            (points, joints + self._first_joint(part, instance), weights, morphs, numbers)
            for instance in part.instances
        ]

    def _first_joint(self, part: MeshPart, instance: np.ndarray) -> int:
        key = part.skin, part.number if part.skin is None else None, instance.tobytes()
        if key not in self._first_joints:
            self._first_joints[key] = len(self._joints)
            if part.skin is None:
                self._joints.append(_Joint(part.number, instance, np.eye(4)))
            else:
                nodes = self._document.item("skins", part.skin)["joints"]
                pairs = zip(nodes, inverse_binds(self._document, part.skin), strict=True)
                self._joints += [_Joint(node, bind, instance) for node, bind in pairs]
        return self._first_joints[key]

    def _samples(self, boxes: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Begins with the keys, and halves each span that is not yet straight enough."""
        keyed = list(self._keyframes.values())
        times = np.unique(np.concatenate([[0.0], *(keys.times for keys in keyed)]).clip(min=0))
        steps = [x.times[1:] for x in keyed if x.interpolation == "STEP"]
        steps += [x.times[1:][np.diff(x.times) == 0] for x in keyed]
        jumps = np.unique(np.concatenate([[], *steps]))
        times = np.sort(np.r_[times, np.nextafter(jumps[jumps > 0], 0)])
        times = np.r_[times, times[-1]] if len(times) == 1 else times
        channels, spans = self._channels(times), np.flatnonzero(np.diff(times) > 1e-5)
        for _ in range(_MAX_HALVINGS):
            errors = np.zeros(len(spans))
            for share in _PROBES:
                exact = self._channels(times[spans] + share * np.diff(times)[spans])
                straight = channels[spans] * (1 - share) + channels[spans + 1] * share
                errors = np.maximum(errors, _error_bounds(exact - straight, boxes, tolerance))
            if not len(spans := spans[errors > tolerance]):
                break
            middles = (times[spans] + times[spans + 1]) / 2
            _refuse_too_many(channels.size + len(spans) * channels.shape[1])
            times = np.insert(times, spans + 1, middles)
            channels = np.insert(channels, spans + 1, self._channels(middles), axis=0)
            spans = np.add.outer(spans + np.arange(len(spans)), (0, 1)).ravel()
        _refuse_endless(channels)
        return times, channels

    def _channels(self, times: np.ndarray) -> np.ndarray:
        count, width = len(times), JOINT_CHANNELS * len(self._joints)
        _refuse_too_many(count * (width + self._targets * len(self._parts)))
        placed: dict[int | None, np.ndarray] = {None: np.eye(4)[None]}
        channels = np.zeros((count, width + self._targets * len(self._parts)))
        for n, (node, inner, outer) in enumerate(self._joints):
            matrices = product(outer, product(self._placed(node, times, placed), inner))
            columns = matrices[:, :3].swapaxes(1, 2).reshape(-1, JOINT_CHANNELS)
            channels[:, n * JOINT_CHANNELS : (n + 1) * JOINT_CHANNELS] = columns
        for n, (part, targets) in enumerate(zip(self._parts, self._morphs, strict=True)):
            if targets and part.number is not None:
                weights = self._keyframes[part.number, "weights"].at(times)[:, targets]
                channels[:, width + n * self._targets :][:, : len(targets)] = weights
        return channels

    def _placed(
        self, node: int | None, times: np.ndarray, known: dict[int | None, np.ndarray]
    ) -> np.ndarray:
        """A node's matrix to the scene at each time, or one for all."""
        chain, parent = [], node
        while parent not in known:
            assert parent is not None
            chain.append(parent)
            parent = self._parents.get(parent)
            _refuse_too_many(len(chain) * 1000)
        for number in reversed(chain):
            paths = [
                x for x in ("translation", "rotation", "scale") if (number, x) in self._keyframes
            ]
            moving = {path: self._keyframes[number, path].at(times) for path in paths}
            own = local_matrix(self._document.item("nodes", number), moving)
            known[number] = product(known[self._parents.get(number)], own)
        return known[node]


def _joined(rows: tuple[np.ndarray, ...]) -> np.ndarray:
    """End to end, with zeros after those that are narrower."""
    width = max(each.shape[1] for each in rows)
    return np.concatenate([np.pad(each, [(0, 0), (0, width - each.shape[1])]) for each in rows])


def _boxes(vertices: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(joints, 8, 3): the corners of the box around the vertices that each moves."""
    order = np.argsort(joints.ravel(), kind="stable")
    groups = np.split(order // joints.shape[1], np.cumsum(np.bincount(joints.ravel()))[:-1])
    return np.array([list(corners_of(*bounds_of(vertices[group]).T)) for group in groups])


def _error_bounds(errors: np.ndarray, boxes: np.ndarray, tolerance: float) -> np.ndarray:
    """How far those errors of the channels can move a vertex, at each time."""
    width = JOINT_CHANNELS * len(boxes)
    matrices = errors[:, :width].reshape(len(errors), len(boxes), 4, 3).swapaxes(2, 3)
    by_joints = [
        np.abs(transformed(matrices, corner)).max(axis=(1, 2)) for corner in boxes.swapaxes(0, 1)
    ]
    # A morph target moves a vertex by less than the mesh's size.
    by_morphs = np.abs(errors[:, width:]).max(axis=1, initial=0) * tolerance / TOLERANCE
    bounds: np.ndarray = np.max([*by_joints, by_morphs], axis=0)
    return bounds


def _refuse_too_many(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise EffectError(
            f"has an animation of more than the limit of {MAX_NUMBERS:,} numbers. Export a "
            "shorter one, or one with fewer joints and morph targets."
        )


def _refuse_endless(*tables: np.ndarray) -> None:
    if not all(np.isfinite(table.astype(np.float32)).all() for table in tables):
        raise EffectError("has an animation that leaves the finite numbers")
