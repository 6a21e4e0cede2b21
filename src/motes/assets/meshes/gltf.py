"""glTF 2 and GLB: the triangles of the default scene, where its nodes put them."""

import base64
import json
import struct
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from motes.assets.cache import stamp
from motes.assets.meshes.faces import (
    MOST_FILE_BYTES,
    Faces,
    cut_off,
    of_triangles,
    refuse_too_many,
)
from motes.assets.reading import plain_text
from motes.base.errors import EffectError
from motes.base.files import read_bytes

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read_gltf(data: bytes, path: Path) -> Faces:
    with _malformed_is_refused():
        document = _Document(data, path)
        vertices, corners, total, triangles = [np.empty((0, 3))], [np.empty(0, np.int64)], 0, 0
        for points, faces in document.primitives():
            triangles += max(len(faces), len(points) // 3)
            refuse_too_many(triangles)
            vertices.append(points)
            corners.append(faces.ravel() + total)
            total += len(points)
        return of_triangles(np.concatenate(vertices), np.concatenate(corners))


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold a .gltf file's numbers. Whoever reads it reports any fault."""
    return _buffer_files(path, stamp(path)) if path.suffix.lower() == ".gltf" else []


@lru_cache(maxsize=64)
def _buffer_files(path: Path, version: Hashable) -> list[Path]:
    with suppress(EffectError), _malformed_is_refused():
        buffers = _Document(read_bytes(path, MOST_FILE_BYTES), path).json["buffers"]
        uris = [buffer["uri"] for buffer in buffers]
        return [_beside(path, uri) for uri in uris if not uri.startswith("data:")]
    return []


@contextmanager
def _malformed_is_refused() -> Iterator[None]:
    try:
        yield
    except EffectError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        struct.error,
    ) as error:
        raise cut_off(f"it is not valid glTF ({type(error).__name__}: {str(error)[:80]})") from None


class _Document:
    def __init__(self, data: bytes, path: Path) -> None:
        self._path, self._binary = path, b""
        if data.startswith(b"glTF"):
            _, total, json_length = struct.unpack_from("<3I", data, 4)
            if len(data) < total:
                raise cut_off(f"it has {len(data):,} of its {total:,} bytes")
            data, self._binary = data[20 : 20 + json_length], data[28 + json_length :]
        self.json = json.loads(plain_text(data))
        self._buffer = cache(self._read_buffer)
        if not str(self.json["asset"]["version"]).startswith("2"):
            raise EffectError("is not glTF 2. Export it again as glTF 2.0.")
        for name in _COMPRESSIONS.intersection(self.json.get("extensionsRequired", ())):
            raise EffectError(f"is compressed with {name}. Export it again without compression.")

    def primitives(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The vertices, in the scene, and the triangles of each part of each node's mesh."""
        for mesh, matrix in self._placed_meshes():
            turn = matrix[:3, :3]
            is_mirrored = np.dot(np.cross(turn[0], turn[1]), turn[2]) < 0
            for part in self.json["meshes"][mesh]["primitives"]:
                mode = part.get("mode", _TRIANGLES)
                if mode in (_TRIANGLES, _STRIP, _FAN) and "POSITION" in part["attributes"]:
                    points = self._accessor(part["attributes"]["POSITION"], 3)
                    faces = _triangles(self._corners(part, len(points)), mode)
                    placed = (points[:, None] * turn).sum(axis=2) + matrix[:3, 3]
                    yield placed, faces[:, ::-1] if is_mirrored else faces

    def _placed_meshes(self) -> Iterator[tuple[int, np.ndarray]]:
        if not self.json.get("scenes"):
            yield from ((mesh, np.eye(4)) for mesh in range(len(self.json.get("meshes", ()))))
            return
        scene = self.json["scenes"][self.json.get("scene", 0)]
        waiting, seen = [(number, np.eye(4)) for number in scene.get("nodes", ())], set()
        while waiting:
            number, parent = waiting.pop()
            if number in seen:
                raise cut_off(f"node {number} has two parents, or is its own")
            seen.add(number)
            node = self.json["nodes"][number]
            matrix = (parent[:, :, None] * _matrix(node)).sum(axis=1)
            waiting += [(child, matrix) for child in node.get("children", ())]
            if "mesh" in node:
                yield node["mesh"], matrix

    def _corners(self, part: Any, vertices: int) -> np.ndarray:
        if "indices" not in part:
            return np.arange(vertices)
        corners = self._accessor(part["indices"], 1).ravel().astype(np.int64)
        if corners.min(initial=0) < 0 or corners.max(initial=0) >= vertices:
            raise cut_off(f"a face is not among its {vertices:,} vertices")
        return corners

    def _accessor(self, number: int, width: int) -> np.ndarray:
        accessor = self.json["accessors"][number]
        dtype, count = np.dtype(_TYPES[accessor["componentType"]]), accessor["count"]
        refuse_too_many(count // 3)
        values = np.zeros((count, width))
        if "bufferView" in accessor:
            values[:] = self._rows(accessor, dtype, count, width)
        if sparse := accessor.get("sparse"):
            index_dtype = np.dtype(_TYPES[sparse["indices"]["componentType"]])
            rows = self._rows(sparse["indices"], index_dtype, sparse["count"], 1).ravel()
            values[rows] = self._rows(sparse["values"], dtype, sparse["count"], width)
        return (
            np.maximum(values / np.iinfo(dtype).max, -1) if accessor.get("normalized") else values
        )

    def _rows(self, source: Any, dtype: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.json["bufferViews"][source["bufferView"]]
        data = self._buffer(view["buffer"])
        start = view.get("byteOffset", 0) + source.get("byteOffset", 0)
        stride = view.get("byteStride") or width * dtype.itemsize
        end = start + (count - 1) * stride + width * dtype.itemsize
        if min(start, stride) < 0 or end > len(data):
            raise cut_off("a buffer is too short for what it should hold")
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize))

    def _read_buffer(self, number: int) -> bytes:
        uri = self.json["buffers"][number].get("uri")
        if uri is None:
            return self._binary
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return read_bytes(_beside(self._path, uri), MOST_FILE_BYTES)


def _beside(path: Path, uri: str) -> Path:
    name = unquote(uri).replace("\\", "/")
    if ":" in name or name.startswith("/") or ".." in name.split("/"):
        raise EffectError(f"needs {uri[:80]!r}, which is not in its folder. Export it as .glb.")
    return path.parent / name


def _matrix(node: Any) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    axes, matrix = np.eye(3), np.eye(4)
    turned = axes + 2 * np.cross((x, y, z), np.cross((x, y, z), axes) + w * axes)
    matrix[:3, :3] = turned.T * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _triangles(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    n = np.arange(len(corners) - 2)
    picks = (n, n + 1 + n % 2, n + 2 - n % 2) if mode == _STRIP else (0 * n, n + 1, n + 2)
    return corners[np.stack(picks, axis=1)]
