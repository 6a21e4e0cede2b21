"""A glTF file's container: its JSON, its extensions, and the arrays in its buffers."""

import base64
import json
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from motes.assets.meshes.faces import MAX_FILE_BYTES, MAX_TRIANGLES, cut_off, refuse_too_many
from motes.assets.meshes.materials import beside
from motes.base.errors import EffectError
from motes.base.files import read_bytes

JsonObject = dict[str, Any]

INSTANCING, VISIBILITY = "EXT_mesh_gpu_instancing", "KHR_node_visibility"
_SUPPORTED = (INSTANCING, VISIBILITY, "KHR_mesh_quantization")
_WITHOUT_GEOMETRY = (
    *("KHR_materials_", "KHR_techniques_", "KHR_texture_", "EXT_texture_", "MSFT_texture_"),
    *("KHR_lights_", "EXT_lights_", "KHR_animation_", "KHR_xmp"),
)
"""How the names begin of the extensions that move no vertex."""
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_NUMBERS = 40 * MAX_TRIANGLES
"""A small file can name one large accessor again and again, as morph targets for example."""


@contextmanager
def malformed_is_refused() -> Iterator[None]:
    """Turns what Python raises on JSON of the wrong structure into an `EffectError`."""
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


class GltfDocument:
    """A parsed .gltf or .glb file. Its buffers are read when they are first needed."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.path, self._binary, self._numbers_read = path, b"", 0
        if data.startswith(b"glTF"):
            version, total, json_length = struct.unpack_from("<3I", data, 4)
            _check_version(version)
            if len(data) < total:
                raise cut_off(f"it has {len(data):,} of its {total:,} bytes")
            data, self._binary = data[20 : 20 + json_length], data[28 + json_length :]
        self.json: JsonObject = json.loads(data)
        self._buffer = cache(self._read_buffer)
        _check_version(self.json["asset"]["version"])
        _check_required(self.json.get("extensionsRequired", ()))

    def item(self, kind: str, number: int) -> JsonObject:
        """An entry in one of the file's lists, such as "nodes"."""
        if not 0 <= number < len(self.json.get(kind, ())):
            raise cut_off(f"it refers to {kind}[{number}], which it does not have")
        found: JsonObject = self.json[kind][number]
        return found

    def buffer_files(self) -> list[Path]:
        uris = [buffer["uri"] for buffer in self.json["buffers"] if "uri" in buffer]
        return [self._beside(uri) for uri in uris if not uri.startswith("data:")]

    def image_files(self) -> list[Path]:
        uris = [image["uri"] for image in self.json.get("images", ()) if "uri" in image]
        return [beside(self.path, unquote(uri)) for uri in uris if not uri.startswith("data:")]

    def image(self, number: int) -> bytes:
        image = self.item("images", number)
        if "uri" not in image:
            view = self.item("bufferViews", image["bufferView"])
            return self._buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]
        if image["uri"].startswith("data:"):
            return base64.b64decode(image["uri"].partition(",")[2])
        return read_bytes(beside(self.path, unquote(image["uri"])), MAX_FILE_BYTES)

    def accessor(self, number: int, kind: str) -> np.ndarray:
        """Rows of float64, with sparse values put in and normalized integers scaled."""
        accessor, width = self.item("accessors", number), _WIDTHS[kind]
        dtype, count = np.dtype(_TYPES[accessor["componentType"]]), accessor["count"]
        refuse_too_many(count // 3)
        self._numbers_read += count * width
        if self._numbers_read > _MAX_NUMBERS:
            raise EffectError(f"unpacks to more than the limit of {_MAX_NUMBERS:,} numbers")
        if accessor.get("type", kind) != kind:
            raise cut_off(f"accessors[{number}] should be of the type {kind}")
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

    def _rows(self, source: JsonObject, dtype: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.item("bufferViews", source["bufferView"])
        data = self._buffer(view["buffer"])
        start = view.get("byteOffset", 0) + source.get("byteOffset", 0)
        stride = view.get("byteStride") or width * dtype.itemsize
        end = start + (count - 1) * stride + width * dtype.itemsize
        if min(start, stride) < 0 or end > len(data):
            raise cut_off("a buffer is too short for what it should hold")
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize))

    def _read_buffer(self, number: int) -> bytes:
        buffer = self.item("buffers", number)
        uri = buffer.get("uri")
        if uri is None and number == 0:
            return self._binary
        if uri is None:
            refuse_compressed(buffer)  # Such a buffer stands in for the unpacked data.
            raise cut_off(f"buffers[{number}] has no data")
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return read_bytes(self._beside(uri), MAX_FILE_BYTES)

    def _beside(self, uri: str) -> Path:
        name = unquote(uri).replace("\\", "/")
        if ":" in name or name.startswith("/") or ".." in name.split("/"):
            raise EffectError(f"needs {uri[:80]!r}, which is not in its folder. Export it as .glb.")
        return self.path.parent / name


def extension(part: JsonObject, name: str) -> JsonObject:
    found: JsonObject = part.get("extensions", {}).get(name, {})
    return found


def _check_version(version: object) -> None:
    if not str(version).startswith("2"):
        raise EffectError("is not glTF 2. Export it again as glTF 2.0.")


def refuse_compressed(part: JsonObject) -> None:
    """For a part that has no plain data, in a file that does not say which extension it needs."""
    _check_required(name for name in part.get("extensions", ()) if name in _COMPRESSIONS)


def _check_required(extensions: Iterable[str]) -> None:
    for name in extensions:
        if name in _COMPRESSIONS:
            raise EffectError(f"is compressed with {name}. Export it again without compression.")
        if name not in _SUPPORTED and not name.startswith(_WITHOUT_GEOMETRY):
            raise EffectError(
                f"requires the extension {name[:80]!r}, which motes does not read. "
                "Export it again without that."
            )
