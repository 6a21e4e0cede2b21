"""What the readers of meshes and fields share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from motes.base.errors import EffectError, warnings_as
from motes.base.files import decode_text


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Gives the file's name to errors inside."""
    try:
        yield
    except EffectError as error:
        error.file = error.file or str(path)
        raise


def plain_text(data: bytes) -> bytes:
    """A text file as UTF-8 with Unix line ends. It stays bytes, which NumPy can scan in place."""
    return decode_text(data).encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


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
    raise EffectError(f"has {decode_text(word[:20])!r} in place of a {wanted}.{hint}")


def _is_number(word: bytes, dtype: type) -> bool:
    try:
        (float if dtype is np.float64 else int)(word)
    except ValueError:
        return False
    return True
