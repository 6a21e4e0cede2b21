"""The colours of an OBJ file: those of its vertices, and its materials' colours and textures."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motes.assets.meshes.faces import PolygonMesh, cut_off
from motes.assets.meshes.materials import CornerPaint, TextureSet, beside, warn_of_missing
from motes.assets.meshes.obj_off_stl import lines_after, obj_text, words_per_line
from motes.assets.reading import parse_numbers, plain_text
from motes.base.errors import EffectError
from motes.base.files import read_bytes

_MAX_LIBRARY_BYTES = 16 << 20
_OPTIONS = re.compile(r"(?:-(?:imfchan|type)\s+\S+\s+|-\w+\s+(?:(?:[-+.\d]+|on|off)\s+)+)*")
"""The options that may stand before a texture's name."""


class _Material(NamedTuple):
    """An entry of an MTL file."""

    color: tuple[float, ...] = (1.0, 1.0, 1.0)
    opacity: float = 1.0
    texture: str = ""


def libraries_of(data: bytes, path: Path) -> list[Path]:
    names = re.findall(rb"(?im)^[ \t]*mtllib[ \t]+([^\n]*\S)", plain_text(data))
    # One name may have spaces in it, and one line may have several names.
    each = (part for name in names for part in re.split(r"(?i)(?<=\.mtl)\s+", name.decode()))
    return list(dict.fromkeys(beside(path, name) for name in each))


def textures_of(library: Path, path: Path) -> list[Path]:
    with suppress(EffectError):
        return [beside(path, x.texture) for x in _materials(library).values() if x.texture]
    return []


def obj_paint(data: bytes, path: Path, mesh: PolygonMesh) -> CornerPaint:
    text, materials = obj_text(data), dict[str, _Material]()
    for library in libraries_of(data, path):
        try:
            materials |= _materials(library)
        except EffectError as error:
            warn_of_missing(path, f'the material file "{library.name}"', error)
    statements = re.findall(rb"\n[ \t]*(f|vt|usemtl)[ \t]([^\n]*)", text)
    kinds = np.array([kind for kind, _ in statements])
    used = [
        materials.get(rest.strip().decode(), _Material())
        for x, rest in statements
        if x == b"usemtl"
    ]
    used.insert(0, _Material())
    textures = TextureSet(path, len({each.texture for each in used} - {""}))
    numbers = np.array([textures.add(x.texture) if x.texture else -1 for x in used])
    # Programs write any colour beside a texture, and mean the texture alone.
    tints = np.array([(*x.color, x.opacity) for x in used])
    tints[numbers >= 0, :3] = 1
    of_face = np.cumsum(kinds == b"usemtl")[kinds == b"f"]
    of_corner = np.repeat(of_face, mesh.counts[: len(of_face)])
    colors = tints[of_corner] * _vertex_colors(text)[mesh.corners]
    before = np.repeat(np.cumsum(kinds == b"vt")[kinds == b"f"], mesh.counts[: len(of_face)])
    uvs = _uvs(text, before) if textures.textures else np.zeros((len(colors), 2))
    return CornerPaint(colors, uvs, numbers[of_corner], textures.textures)


def _materials(library: Path) -> dict[str, _Material]:
    """By their names in lower case."""
    materials, name = dict[str, _Material](), ""
    text = plain_text(read_bytes(library, _MAX_LIBRARY_BYTES)).decode()
    for keyword, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+([^\n]*\S)", text):
        keyword, material = keyword.lower(), materials.get(name, _Material())
        numbers = [float(x) for x in re.findall(r"-?\d*\.?\d+(?:e-?\d+)?", rest.partition("#")[0])]
        if keyword == "newmtl":
            name = rest.partition("#")[0].strip().encode().lower().decode()
        elif keyword == "kd" and numbers:
            materials[name] = material._replace(color=tuple((numbers * 3)[:3]))
        elif keyword == "d" and numbers:
            materials[name] = material._replace(opacity=numbers[0])
        elif keyword == "map_kd":
            materials[name] = material._replace(texture=_OPTIONS.sub("", rest, 1).strip('"'))
    return materials


def _rows(lines: list[bytes], first: int, count: int, missing: float) -> np.ndarray:
    """Some of the numbers on each line."""
    joined = b"\n".join(lines)
    numbers, widths = np.r_[parse_numbers(joined), missing], words_per_line(joined)[: len(lines)]
    places = (np.cumsum(widths) - widths)[:, None] + np.arange(first, first + count)
    return numbers[np.where((widths >= first + count)[:, None], places, -1)]


def _vertex_colors(text: bytes) -> np.ndarray:
    colors = _rows(lines_after(b"v", text), 3, 3, 1.0)
    return np.insert(colors / (255 if colors.max() > 2 else 1), 3, 1, axis=1)


def _uvs(text: bytes, before: np.ndarray) -> np.ndarray:
    """`before` counts, for each corner, the texture vertices that came before its face."""
    given = np.r_[[(0, 0)], _rows(lines_after(b"vt", text), 0, 2, 0.0)]
    words = b" ".join(lines_after(b"f", text)).split()
    seconds = [(word + b"//").split(b"/")[1] or b"0" for word in words]
    numbers = parse_numbers(b" ".join(seconds), np.int64)
    if len(numbers) == len(before):
        numbers = np.where(numbers < 0, numbers + before + 1, numbers)
        if 0 <= numbers.min() <= numbers.max() < len(given):
            uvs: np.ndarray = given[numbers] * (1, -1) + (0, 1)
            return uvs
    raise cut_off(f"a face is not among its {len(given) - 1:,} texture vertices")
