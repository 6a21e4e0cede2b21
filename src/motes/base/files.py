"""Reading files as people save them, and writing so that a failure loses nothing."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal

import webencodings

from motes.base.errors import EffectError

FilePath = str | os.PathLike[str]

LOCK_SECONDS = 2.0
"""How long to wait for a locked file. Virus scanners and indexers hold a new file briefly."""
_RETRY_SECONDS = 0.05
STEM_LETTERS = 64
"""How much of an output's name a temporary name repeats, which keeps it within every limit."""


class NotReplacedError(OSError):
    """The error when a finished file cannot replace its output. `kept` is where it is instead."""

    kept: Path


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


def decode_text(data: bytes, errors: Literal["strict", "replace"] = "replace") -> str:
    """The text of any user's file: UTF-8, or UTF-16 with a byte order mark, which is dropped."""
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text


def read_text(path: FilePath, limit: int) -> str:
    """Reads a text file, and refuses bytes that are not text. Line ends are left as they are."""
    try:
        return decode_text(read_bytes(path, limit), "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EffectError("is not UTF-8 text. Save it as UTF-8.", file=path, line=line) from None


def target_of(path: FilePath) -> Path:
    """The file that writing to `path` changes: the path itself, or where its link leads."""
    return Path(os.path.realpath(path) if os.path.islink(path) else path)


def counted_names(path: Path) -> Iterator[Path]:
    """The path, and then without end `a-2.png`, `a-3.png` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in count(2))


def other_names(path: Path, word: str) -> Iterator[Path]:
    """Names to use in place of `path`, without end: `a-word.png`, `a-word-2.png` and so on."""
    return counted_names(path.with_stem(f"{path.stem}-{word}"))


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yields an empty file beside `path`, with its suffix, that is published there on success.

    Missing folders are made, and a place that cannot be written is refused on entry.
    """
    temporary = _temporary_for(path)
    try:
        yield temporary
        publish(temporary, path)
    except BaseException as error:
        if not (isinstance(error, NotReplacedError) and error.kept == temporary):
            _discard(temporary)
        raise


def publish(finished: Path, path: FilePath) -> None:
    """Renames a finished file to `path`, which keeps its link, its owner and its permissions.

    If that fails, the file is kept under another name, which the `NotReplacedError` gives.
    """
    target = target_of(path)
    with suppress(OSError):
        _pass_on_permissions(target.stat(), finished)
    try:
        retry_while_locked(lambda: finished.replace(target))
    except OSError as cause:
        kept = _set_aside(finished, target)
        reason = (cause.strerror or str(cause)).rstrip(".")
        error = NotReplacedError(f"{path}: cannot be replaced: {reason}. The new file is {kept}")
        error.kept = kept
        raise error from cause


def retry_while_locked(action: Callable[[], object]) -> None:
    """Retries on `PermissionError`, which on Windows means another program has the file open."""
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            action()
            return
        time.sleep(_RETRY_SECONDS)
    action()


def check_writable(path: FilePath) -> None:
    """Raises before the work starts if `atomic_path` would fail after it."""
    check_folder_writable(path)
    check_replaceable(path)


def check_folder_writable(path: FilePath) -> None:
    """Makes the folder of `path`, and refuses one that takes no new file of such a name."""
    probe, name = _temporary_for(path), target_of(path).name
    try:
        if len(name) > STEM_LETTERS:  # The system must also take a name as long as the real one.
            with _refusing(Path(path)):
                probe = probe.rename(probe.with_name(f".{os.urandom(4).hex()}{name[9:]}"))
    finally:
        _discard(probe)


def check_replaceable(path: FilePath) -> None:
    """Refuses a path at which something stands that a new file cannot replace."""
    target = target_of(path)
    with _refusing(target):
        _check_kind(target)
        if sys.platform == "win32" and target.exists():
            try:
                retry_while_locked(lambda: _open_exclusively(target))
            except PermissionError as error:
                if error.winerror != _SHARING_VIOLATION:
                    raise
                raise EffectError(
                    "is open in another program. Close it there, or give another name.", file=path
                ) from None


def _temporary_for(path: FilePath) -> Path:
    target = target_of(path)
    temporary = (
        target.parent
        / f".{target.stem[:STEM_LETTERS]}.{os.urandom(4).hex()}.part{Path(path).suffix}"
    )
    with _refusing(target):
        _check_kind(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    return temporary


def _check_kind(target: Path) -> None:
    if target.is_dir():
        raise EffectError("cannot be written: it is a folder", file=target)
    if target.exists() and not target.is_file():
        raise EffectError("cannot be written: it is a device or a pipe, not a file", file=target)
    if sys.platform == "win32" and target.exists() and not os.access(target, os.W_OK):
        raise EffectError("cannot be written: it is read-only", file=target)


@contextmanager
def _refusing(target: Path) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise EffectError("cannot be written: its folder is a file", file=target) from None
    except OSError as error:
        raise EffectError(f"cannot be written: {error.strerror}", file=target) from None


def _pass_on_permissions(old: os.stat_result, new: Path) -> None:
    if sys.platform != "win32":  # There, a file takes the permissions of its folder.
        new.chmod(old.st_mode & 0o777)
        os.chown(new, -1, old.st_gid)
        os.chown(new, old.st_uid, -1)  # Last, since only root may do this.


def _set_aside(finished: Path, target: Path) -> Path:
    try:
        return finished.rename(
            next(p for p in other_names(target, "new") if not os.path.lexists(p))
        )
    except OSError:
        return finished


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        retry_while_locked(temporary.unlink)


if sys.platform == "win32":
    _DELETE, _OPEN_EXISTING, _SHARING_VIOLATION = 0x10000, 3, 32

    def _open_exclusively(path: Path) -> None:
        """Opens and closes a file as replacing it would, which `open` has no mode for."""
        import ctypes
        from ctypes.wintypes import HANDLE

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateFileW.restype = HANDLE
        handle = kernel.CreateFileW(str(path), _DELETE, 0, None, _OPEN_EXISTING, 0, None)
        if handle == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        kernel.CloseHandle(HANDLE(handle))
