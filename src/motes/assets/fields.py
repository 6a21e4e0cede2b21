"""Reads grids of vectors for the `Field` force: NumPy's .npy, and Unreal's .fga.

An .fga file is only a list of numbers. NumPy parses a .npy header, but `np.load` is avoided: it
allocates whatever the header claims before it finds that the file is too short.
"""

import io
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motes.assets.cache import cached_by_file
from motes.assets.reading import naming, parse_numbers, plain_text
from motes.base.errors import EffectError
from motes.base.files import read_bytes

MAX_FILE_BYTES = 512 << 20
_FGA_HEADER = 9  # The grid's three counts, then the two corners of its box.


class VectorGrid(NamedTuple):
    """A vector field, sampled on a regular grid."""

    vectors: np.ndarray
    """Read-only float32, (nx, ny, 2) or (nx, ny, nz, 3), with the axes as the file has them."""
    bounds: list[list[float]] | None = None
    """The two corners of the box that the file states, unless that box is empty."""

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes


@cached_by_file
def read_field(path: Path) -> VectorGrid:
    with naming(path):
        reader = {".npy": _read_npy, ".fga": _read_fga}.get(path.suffix.lower())
        if reader is None:
            raise EffectError("is not a kind of vector field that motes reads: use .npy or .fga")
        return reader(read_bytes(path, MAX_FILE_BYTES))


def checked_field(array: np.ndarray) -> np.ndarray:
    """A read-only float32 copy of `array`, if it is a grid of vectors."""
    if array.ndim not in (3, 4) or array.shape[-1] != array.ndim - 1 or not array.size:
        raise EffectError(
            f"has the shape {array.shape}, but a field is (nx, ny, nz, 3), "
            "or (nx, ny, 2) on a canvas"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        field = np.array(array, np.float32, order="C")
    if not np.isfinite(field).all():
        raise EffectError("holds NaN or infinity. Replace them, as numpy.nan_to_num does.")
    field.flags.writeable = False
    return field


def _read_npy(data: bytes) -> VectorGrid:
    """Reads a .npy file, after checking its header against its length."""
    stream, npy = io.BytesIO(data), np.lib.format
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(stream)
    except Exception:  # The header is Python syntax, and fails in as many ways.
        raise EffectError("is cut off, or was not written by numpy.save") from None
    if dtype.kind not in "fiu":
        raise EffectError(f"holds {dtype} values, but a field holds plain numbers")
    count = math.prod(shape)
    if min(shape, default=0) < 0 or count * dtype.itemsize > len(data) - stream.tell():
        raise EffectError(f"is cut off: it is too short for its shape {shape}")
    values = np.frombuffer(data, dtype, count, stream.tell())
    return VectorGrid(checked_field(values.reshape(shape, order="F" if is_fortran else "C")))


def _read_fga(data: bytes) -> VectorGrid:
    numbers = parse_numbers(plain_text(data).replace(b",", b" "))
    counts = numbers[:3]
    if len(numbers) < _FGA_HEADER or not (np.isfinite(counts).all() and (counts >= 1).all()):
        raise EffectError("must begin with the grid's three counts and the two corners of its box")
    nx, ny, nz = (int(count) for count in counts)
    vectors = numbers[_FGA_HEADER:]
    if len(vectors) != 3 * nx * ny * nz:
        raise EffectError(
            f"is cut off or damaged: a grid of {nx} x {ny} x {nz} needs "
            f"{3 * nx * ny * nz} numbers, and it has {len(vectors)}"
        )
    vectors = vectors.reshape(nz, ny, nx, 3).transpose(2, 1, 0, 3)  # x runs fastest in the file.
    box = numbers[3:_FGA_HEADER].reshape(2, 3)
    is_stated = np.isfinite(box).all() and (box[0] < box[1]).all()
    return VectorGrid(checked_field(vectors), box.tolist() if is_stated else None)
