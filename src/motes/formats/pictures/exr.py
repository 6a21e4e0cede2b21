"""OpenEXR: linear light with premultiplied alpha, in half floats."""

import io
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import numpy as np

from motes.base.extras import import_extra
from motes.formats.pictures.writer import Writer

_BRIGHTEST = float(np.finfo(np.float16).max)


class ExrWriter(Writer):
    """A writer of single OpenEXR images."""

    segment_suffix = ".exr"
    wants_linear = True

    def check(self) -> None:
        _library()

    def write_segment(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        (light,) = frames
        exr = _library()
        header = {"compression": exr.ZIP_COMPRESSION, "type": exr.scanlineimage}
        if self.footage.stamp:
            header["comments"] = self.footage.stamp
        # OpenEXR writes an array that is not contiguous wrongly, with no error.
        halves = np.ascontiguousarray(np.minimum(light, _BRIGHTEST), np.float16)
        # Given a name, it hides a full disk in a RuntimeError, or does not notice one at all.
        exr.File(header, {"RGBA": halves}).write(encoded := io.BytesIO())
        file.write_bytes(encoded.getvalue())


def _library() -> ModuleType:
    return import_extra("OpenEXR", "exr", "Writing EXR")
