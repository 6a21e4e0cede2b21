"""Spelling things in POV-Ray's scene language.

Its space is left-handed, so z is negated. A scene then looks the same through its usual camera.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from motes.formats.exporters.scenery import triangles_of
from motes.geometry.triangles import Triangles
from motes.model.shapes import Box, Cone, Cylinder, Plane, Shape, Sphere

MIRROR = np.array([1, 1, -1], np.float32)
_ROWS_AT_ONCE = 10_000
_SHADES = 20
_ALL_DIGITS = repeat(7)


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def literal(value: ArrayLike) -> str:
    """A number or a vector."""
    return "".join(rows([np.array([value])], ""))


def rows(
    columns: Sequence[np.ndarray], end: str = ",\n", digits: Iterable[int] = _ALL_DIGITS
) -> Iterator[str]:
    """Text with a row of numbers and vectors for each row of the columns."""
    row = ",".join(map(_pattern, columns, digits)) + end
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        table = np.column_stack([column[start : start + _ROWS_AT_ONCE] for column in columns])
        finite = np.nan_to_num(table.astype(np.float64), posinf=1e30, neginf=-1e30) + 0.0
        yield row * len(table) % tuple(finite.ravel().tolist())


def _pattern(column: np.ndarray, digits: int) -> str:
    number = "%d" if column.dtype.kind in "iub" else f"%.{digits}g"
    return number if column.ndim == 1 else f"<{','.join([number] * column.shape[1])}>"


def matrix(pose: np.ndarray) -> str:
    """POV-Ray's `matrix` for a (3, 4) pose in the exporters' space."""
    return f"matrix {literal((pose.T * MIRROR).ravel())}"


def solid(shape: Shape, dimensions: int, pattern: np.ndarray | None = None) -> str:
    """The shape in its own frame, not mirrored. Nothing, if it has no surface.

    `pattern` has a material for each corner of each face.
    """
    x, y, z = (*shape.extent(dimensions)[1], 0)[:3]
    exact = {
        Plane: "plane { y, 0 }",
        Sphere: f"sphere {{ 0, {x:.7g} }}",
        Box: f"box {{ -{literal((x, y, z))}, {literal((x, y, z))} }}",
        Cylinder: f"cylinder {{ -{y:.7g} * y, {y:.7g} * y, {x:.7g} }}",
        Cone: f"cone {{ -{y:.7g} * y, {x:.7g}, {y:.7g} * y, 0 }}",
    }
    if dimensions == 3 and pattern is None and type(shape) in exact:
        return exact[type(shape)]
    return smooth_mesh(triangles_of(shape, dimensions), pattern)


def smooth_mesh(surface: Triangles, pattern: np.ndarray | None) -> str:
    """A `mesh2` with normals, without the wholly clear faces. Empty if that leaves none."""
    is_whole = (surface.areas > 0) & (pattern is None or pattern[..., -1].any(axis=1))
    if not is_whole.any():
        return ""
    normals, numbers = np.unique(
        surface.normals[is_whole].reshape(-1, 3).round(4), axis=0, return_inverse=True
    )
    faces = surface.faces[is_whole]
    lists = {"vertex_vectors": _listed(surface.vertices), "normal_vectors": _listed(normals)}
    if pattern is None:
        lists["face_indices"] = _listed(faces)
    else:
        # Each texture is costly, so materials that look alike share one.
        levels = (
            np.sqrt(pattern[is_whole].reshape(-1, pattern.shape[2]).clip(0)) * _SHADES
        ).round()
        palette, picks = np.unique((levels / _SHADES) ** 2, axis=0, return_inverse=True)
        textures = (f"texture {{ Motes_Surface({arguments(row)}) }}" for row in palette)
        lists["texture_list"] = "\n".join([f"{len(palette)},", *textures])
        lists["face_indices"] = _listed(faces, *picks.reshape(-1, 3).T)
    return _mesh(**lists, normal_indices=_listed(numbers.reshape(-1, 3)))


def plain_mesh(surface: Triangles) -> str:
    return _mesh(vertex_vectors=_listed(surface.vertices), face_indices=_listed(surface.faces))


def arguments(material: np.ndarray) -> str:
    """A material as `Motes_Surface` takes it."""
    return ", ".join(map(literal, (material[:3], *material[3:])))


def _listed(*columns: np.ndarray) -> str:
    return f"{len(columns[0])},\n{''.join(rows(columns))[:-2]}"


def _mesh(**lists: str) -> str:
    parts = (f"{name} {{ {items} }}" for name, items in lists.items())
    return "\n".join(["mesh2 {", *parts, "inside_vector <0.3, 1, 0.1> }"])


def section(name: str, lines: Sequence[str]) -> list[str]:
    """Lines of a frame's file that count only when that part of it is asked for."""
    return [f"#if (Motes_Wants({quoted(name)}))", *(f"  {line}" for line in lines), "#end"]


def declared(**values: ArrayLike) -> list[str]:
    return [f"#declare Motes_{name} = {literal(value)};" for name, value in values.items()]
