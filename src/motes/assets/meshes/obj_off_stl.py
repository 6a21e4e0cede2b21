"""Reads OBJ, OFF and STL.

These readers keep each polygon whole, so that a concave face is triangulated correctly; a fan of
triangles would cover area outside it. They also refuse a file that is cut off. No dependency of
motes reads meshes.
"""

import re

import numpy as np

from motes.assets.meshes.faces import PolygonMesh, cut_off, of_triangles
from motes.assets.reading import parse_numbers, plain_text
from motes.base.errors import EffectError
from motes.geometry.arrays import ragged

_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_obj(data: bytes) -> PolygonMesh:
    text = obj_text(data)
    vertices = _points(lines_after(b"v", text))
    rows = re.sub(rb"/\S*", b"", b"\n".join(lines_after(b"f", text)))
    corners, counts = parse_numbers(rows, np.int64), words_per_line(rows)
    if len(corners) != counts.sum():  # NumPy reads "- 1" as one number.
        raise cut_off("a face has a sign without a number")
    if len(corners) and counts[-1] < 3:
        raise cut_off("its last face has fewer than 3 corners")
    if (corners < 0).any():
        # These count back from the last vertex that came before their face.
        is_vertex = np.array(re.findall(rb"\n[ \t]*([vf])[ \t]", text)) == b"v"
        corners += np.where(corners < 0, np.repeat(np.cumsum(is_vertex)[~is_vertex], counts) + 1, 0)
    left_out = {
        "points and lines": len(lines_after(b"[pl]", text)),
        "free-form curves and surfaces": len(lines_after(b"(?:curv|surf)", text)),
    }
    return PolygonMesh(vertices, corners - 1, counts, left_out)


def read_off(data: bytes) -> PolygonMesh:
    text = _without_comments(data)
    header = re.match(rb"\s*(?:(?:ST)?C?N?OFF)?\s*(\d{1,12})\s+(\d{1,12})[^\n]*\n", text, re.I)
    if not header:
        raise EffectError(
            'must begin with "OFF" and the numbers of its vertices and faces, as text'
        )
    vertex_count, face_count = map(int, header.groups())
    lines = [line for line in text[header.end() :].split(b"\n") if line.strip()]
    if len(lines) < vertex_count + face_count:
        raise cut_off(f"it is too short for {vertex_count:,} vertices and {face_count:,} faces")
    rows = b"\n".join(lines[vertex_count : vertex_count + face_count])
    numbers, widths = parse_numbers(rows), words_per_line(rows)[:face_count]
    starts = np.cumsum(widths) - widths
    counts = numbers[starts].astype(np.int64)
    if ((counts < 0) | (counts >= widths)).any():
        raise cut_off("a face has fewer corners than it says")
    face, place = ragged(counts)  # A colour may follow the corners.
    return PolygonMesh(_points(lines[:vertex_count]), numbers[starts[face] + 1 + place], counts)


def read_stl(data: bytes) -> PolygonMesh:
    # Some binary files begin with "solid" too, so only their length tells them from text.
    count = int.from_bytes(data[80:_STL_HEADER], "little")
    room, spare = divmod(len(data) - _STL_HEADER, _STL_FACET.itemsize)
    if room >= count:
        # A program that streams its facets may never go back to count them.
        if not spare or (not count and not data[-spare:].strip(b"\0\r\n\x1a ")):
            count = room
        elif not count:
            raise cut_off("its last triangle is not whole")
        vertices = np.frombuffer(data, _STL_FACET, count, _STL_HEADER)["corners"].reshape(-1, 3)
        return of_triangles(vertices, np.arange(len(vertices)))
    text = plain_text(data).lower()
    if not text.lstrip().startswith(b"solid") or b"\0" in text[:1000]:
        raise cut_off(f"it is too short for its {count:,} triangles")
    vertices = _points(lines_after(b"vertex", text))
    if len(vertices) % 3 or not re.search(rb"end ?solid", text[text.rfind(b"vertex") + 1 :]):
        raise cut_off('it does not end with whole facets and "endsolid"')
    return of_triangles(vertices, np.arange(len(vertices)))


def obj_text(data: bytes) -> bytes:
    """In lower case, with each statement on one line after a line break."""
    return b"\n" + _without_comments(data).replace(b"\\\n", b" ").lower()


def _without_comments(data: bytes) -> bytes:
    return re.sub(rb"#[^\n]*", b"", plain_text(data))


def lines_after(keyword: bytes, text: bytes) -> list[bytes]:
    """The rest of each line that begins with the keyword."""
    return re.findall(rb"\n[ \t]*%b[ \t]([^\n]*)" % keyword, text)


def _points(lines: list[bytes]) -> np.ndarray:
    """The first three numbers of each line. A weight or a colour may follow them."""
    rows = b"\n".join(lines)
    numbers, widths = parse_numbers(rows), words_per_line(rows)[: len(lines)]
    if (widths < 3).any():
        raise cut_off(f"vertex {widths.argmin() + 1:,} has fewer than 3 coordinates")
    return numbers[(np.cumsum(widths) - widths)[:, None] + np.arange(3)]


def words_per_line(text: bytes) -> np.ndarray:
    letters = np.frombuffer(b" " + text + b"\n", np.uint8)
    is_space = letters <= ord(" ")
    words = np.flatnonzero(is_space[:-1] & ~is_space[1:])
    return np.diff(np.searchsorted(words, np.flatnonzero(letters == ord("\n"))), prepend=0)
