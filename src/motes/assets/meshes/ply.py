"""Reads PLY: as text, and binary in both byte orders.

As with OBJ, polygons are kept whole for the sake of concave faces, and each count in the header is
checked against the length of the file before anything is allocated.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motes.assets.meshes.faces import PolygonMesh, cut_off
from motes.assets.meshes.materials import CornerPaint, TextureSet
from motes.assets.reading import parse_numbers, plain_text
from motes.base.errors import EffectError
from motes.base.files import decode_text

_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_MAX_PREAMBLE = 1 << 16
"""How far to look for the format line. Some programs put comments before it."""
_STRIP_ENDS = (-1, 0xFFFFFFFF)
"""-1, as a signed and as an unsigned number."""
_CHANNELS = ("red", "green", "blue", "alpha")
_WHITES = {"float32": 1, "float64": 1, "uint16": 65535}
_UV_NAMES = ("st", "uv", ("texture_u", "texture_v"))
_OLD_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}


class _Property(NamedTuple):
    """A column that the header declares: one number or one list in each row."""

    name: str
    dtype: np.dtype
    is_list: bool
    length_dtype: np.dtype
    """For a list, the type of the length that goes before it."""
    white: float
    """The highest level, if it is a part of a colour."""


class _Element(NamedTuple):
    """A table that the header declares, such as "vertex" or "face"."""

    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    """A property's values, end to end, and how many of them each row has."""

    values: np.ndarray
    lengths: np.ndarray


def read_ply(data: bytes) -> PolygonMesh:
    elements, read = _tables(data)
    vertex, face = read.get("vertex", {}), read.get("face", {})
    if not all(axis in vertex and (vertex[axis].lengths == 1).all() for axis in "xyz"):
        raise EffectError('has no vertices with "x", "y" and "z"')
    polygons, strips = _corners(face), _strip_triangles(_corners(read.get("tristrips", {})))
    return PolygonMesh(
        np.stack([vertex[axis].values for axis in "xyz"], axis=1),
        np.concatenate([polygons.values, strips.ravel()]),
        np.concatenate([polygons.lengths, np.full(len(strips), 3)]),
        {"edges": sum(element.rows for element in elements if element.name == "edge")},
    )


def ply_paint(data: bytes, path: Path, mesh: PolygonMesh) -> CornerPaint:
    """The colours of its vertices and faces, or its textures."""
    elements, read = _tables(data)
    corners, colors = mesh.corners.astype(int), np.ones((len(mesh.corners), 4))
    rows = {"vertex": corners, "face": np.repeat(np.arange(len(mesh.counts)), mesh.counts)}

    def at_corners(element: str, name: str) -> np.ndarray | None:
        column = read.get(element, {}).get(name)
        is_plain = column is not None and (column.lengths == 1).all()
        return column.values.take(rows[element], mode="clip") if column and is_plain else None

    for element in (each for each in elements if each.name in rows):
        for part in element.properties:
            channel = part.name.removeprefix("diffuse_")
            if channel in _CHANNELS and (levels := at_corners(element.name, part.name)) is not None:
                colors[:, _CHANNELS.index(channel)] *= levels / part.white
    if not colors[:, 3].any():  # Scanners write an alpha that they do not mean.
        colors[:, 3] = 1
    pairs = ([at_corners("vertex", name) for name in pair] for pair in _UV_NAMES)
    uvs = next(
        (np.stack([u, v], axis=1) for u, v in pairs if u is not None and v is not None), None
    )
    if (given := read.get("face", {}).get("texcoord")) and len(given.values) == 2 * len(corners):
        uvs = given.values.reshape(-1, 2)
    names = texture_names(data) if uvs is not None else []
    textures, chosen = TextureSet(path, len(names)), at_corners("face", "texnumber")
    numbers = np.array([*map(textures.add, names)] or [-1])
    numbers = numbers.take(0 * corners if chosen is None else chosen.astype(int), mode="clip")
    colors[numbers >= 0] = 1  # Programs write the texture's own colours beside it.
    uvs = colors[:, :2] if uvs is None else uvs * (1, -1) + (0, 1)
    return CornerPaint(colors, uvs, numbers, textures.textures)


def texture_names(data: bytes) -> list[str]:
    header = decode_text(data[:_MAX_PREAMBLE].partition(b"end_header")[0])
    return re.findall(r"(?im)^comment[ \t]+texturefile[ \t]+([^\r\n]*\S)", header)


def _tables(data: bytes) -> tuple[list[_Element], dict[str, dict[str, _Column]]]:
    if not re.search(rb"format\s+binary_", data[:_MAX_PREAMBLE], re.I):
        data = plain_text(data)
    end = re.search(rb"end_header[ \t]*\r?\n", data, re.I)
    if not end or data[:3].lower() != b"ply":
        raise cut_off('it has no header from "ply" to "end_header"')
    is_text, elements = _header(decode_text(data[: end.start()]).lower())
    # Text is read as if it were a binary file in which everything is a double.
    body = _Body(parse_numbers(data[end.end() :]).tobytes() if is_text else data[end.end() :])
    return elements, {element.name: body.columns(element) for element in elements}


def _corners(element: dict[str, _Column]) -> _Column:
    nothing = _Column(np.empty(0), np.empty(0, int))
    return element.get("vertex_indices") or element.get("vertex_index") or nothing


def _strip_triangles(strips: _Column) -> np.ndarray:
    """A strip ends with its row, or at -1. Every second triangle is turned to face as the first."""
    corners = np.insert(strips.values.astype(float), np.cumsum(strips.lengths), -1)
    is_end = np.isin(corners, _STRIP_ENDS)
    places = np.arange(len(corners))
    is_odd = (places - np.maximum.accumulate(np.where(is_end, places + 1, 0))) % 2
    n = np.flatnonzero(~(is_end[:-2] | is_end[1:-1] | is_end[2:]))
    a, b, c = corners[n], corners[n + 1 + is_odd[n]], corners[n + 2 - is_odd[n]]
    # Strips are also joined by repeating a vertex, which makes triangles that are not meant.
    return np.stack([a, b, c], axis=1)[(a != b) & (b != c) & (c != a)]


def _header(text: str) -> tuple[bool, list[_Element]]:
    order: str | None = None
    elements: list[_Element] = []

    def dtype(name: str) -> np.dtype:
        if name not in (*_OLD_TYPES, *_OLD_TYPES.values()) or order is None:
            raise cut_off(f"its header has no format, or the unknown type {name[:20]!r}")
        return np.dtype(order + np.dtype(_OLD_TYPES.get(name, name)).char if order else "f8")

    for line in text.splitlines():
        match line.split():
            case ["format", name, _] if name in _ORDERS:
                order = _ORDERS[name]
            case ["element", name, rows] if re.fullmatch("[0-9]{1,12}", rows):
                elements.append(_Element(name, int(rows), []))
            case ["property", "list", length, kind, name] if elements:
                elements[-1].properties.append(_Property(name, dtype(kind), True, dtype(length), 1))
            case ["property", kind, name] if elements:
                white = _WHITES.get(_OLD_TYPES.get(kind, kind), 255)
                part = _Property(name, dtype(kind), False, dtype(kind), white)
                elements[-1].properties.append(part)
            case ["format" | "element" | "property", *_]:
                raise cut_off(f"its header has the line {line[:60]!r}")
    return not order, [element for element in elements if element.rows and element.properties]


class _Body:
    """A cursor over the data after the header."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def columns(self, element: _Element) -> dict[str, _Column]:
        """Reads all rows at once if their lists are as long as the first's, as is usual."""
        if element.rows > len(self._data) - self._at:
            raise cut_off(f'it is too short for {element.rows:,} of "{element.name}"')
        start = self._at
        lengths = [len(values) for values in self._row(element)]
        self._at = start
        return self._even_rows(element, lengths) or self._uneven_rows(element)

    def _even_rows(self, element: _Element, lengths: list[int]) -> dict[str, _Column] | None:
        fields: list[tuple[str, np.dtype, tuple[int]]] = []
        for n, (part, length) in enumerate(zip(element.properties, lengths, strict=True)):
            fields += [(f"length{n}", part.length_dtype, (1,))] if part.is_list else []
            fields += [(f"values{n}", part.dtype, (length,))]
        row = np.dtype(fields)
        if self._at + row.itemsize * element.rows > len(self._data):
            return None
        rows, columns = np.frombuffer(self._data, row, element.rows, self._at), {}
        for n, (part, length) in enumerate(zip(element.properties, lengths, strict=True)):
            if part.is_list and (rows[f"length{n}"] != length).any():
                return None
            columns[part.name] = _Column(rows[f"values{n}"].ravel(), np.full(len(rows), length))
        self._at += rows.nbytes
        return columns

    def _uneven_rows(self, element: _Element) -> dict[str, _Column]:
        if not any(part.is_list for part in element.properties):
            raise cut_off(f'it is too short for {element.rows:,} of "{element.name}"')
        columns = zip(*[self._row(element) for _ in range(element.rows)], strict=True)
        return {
            part.name: _Column(np.concatenate(lists), np.array(list(map(len, lists))))
            for part, lists in zip(element.properties, columns, strict=True)
        }

    def _row(self, element: _Element) -> list[np.ndarray]:
        return [
            self._take(part.dtype, self._take(part.length_dtype, 1)[0] if part.is_list else 1)
            for part in element.properties
        ]

    def _take(self, dtype: np.dtype, count: float) -> np.ndarray:
        if not 0 <= float(count) * dtype.itemsize <= len(self._data) - self._at:
            raise cut_off("it ends before its header says")
        values = np.frombuffer(self._data, dtype, int(count), self._at)
        self._at += values.nbytes
        return values
