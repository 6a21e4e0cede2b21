"""Reading files as people save them, and writing so that a failure loses nothing."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from motes.base.errors import EffectError

FilePath = str | os.PathLike[str]


def read_bytes(path: FilePath, limit: int) -> bytes:
    """Reads a whole file of at most `limit` bytes."""
    try:
        if not Path(path).is_file():
            is_folder = Path(path).is_dir()
            raise EffectError("is a folder, not a file" if is_folder else "no such file", file=path)
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise EffectError(f"is larger than the limit of {limit >> 20} MB", file=path)
            return file.read()
    except OSError as error:
        raise EffectError(f"cannot be read: {error.strerror}", file=path) from None


def read_text(path: FilePath, limit: int) -> str:
    """Reads UTF-8, or UTF-16 with a byte order mark. Line ends are left as they are."""
    data = read_bytes(path, limit)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EffectError("is not UTF-8 text. Save it as UTF-8.", file=path, line=line) from None


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yields an empty file beside `path`, with its suffix, that takes its place on success.

    Missing folders are made, and a place that cannot be written is refused on entry. A link is
    written through, and a file that is replaced passes on its permissions.
    """
    final = Path(os.path.realpath(path) if os.path.islink(path) else path)
    temporary = final.parent / f".{final.stem[:64]}.{os.urandom(4).hex()}.part{final.suffix}"
    try:
        if final.is_dir():
            raise EffectError("cannot be written: it is a folder", file=final)
        final.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except (FileExistsError, NotADirectoryError):
        raise EffectError("cannot be written: its folder is a file", file=final) from None
    except OSError as error:
        raise EffectError(f"cannot be written: {error.strerror}", file=final) from None
    try:
        yield temporary
        with suppress(OSError):
            temporary.chmod(final.stat().st_mode & 0o777)
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
