"""What the readers of meshes and fields share."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from motes.base.errors import EffectError, warnings_as


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Gives the file's name to errors inside."""
    try:
        yield
    except EffectError as error:
        error.file = error.file or str(path)
        raise


def plain_text(data: bytes) -> bytes:
    """Text as any editor saves it, without its byte order mark and with Unix line ends."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def parse_numbers(text: bytes, dtype: type = np.float64) -> np.ndarray:
    """The numbers in `text`, which holds nothing else but white space."""
    if not text or text.isspace():
        return np.empty(0, dtype)
    try:
        # Older NumPy only warns when it stops short.
        with warnings_as("error", DeprecationWarning):
            return np.fromstring(text, dtype, sep=" ")
    except (ValueError, DeprecationWarning):
        word = next((word for word in text.split() if not _is_number(word, dtype)), text)
    hint = " Write decimals with a point, not a comma." if b"," in word else ""
    wanted = "number" if dtype is np.float64 else "whole number"
    raise EffectError(f"has {word[:20].decode(errors='replace')!r} in place of a {wanted}.{hint}")


def _is_number(word: bytes, dtype: type) -> bool:
    try:
        (float if dtype is np.float64 else int)(word)
    except ValueError:
        return False
    return True
