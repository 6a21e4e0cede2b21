"""The code cache: what has been compiled, kept in memory and on disk between runs.

Whatever goes wrong on the disk only costs a compilation.
"""

import os
import re
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")

MAX_KEPT = 512
MAX_BYTES = 200 << 20
_CHECKSUM = sha256().digest_size
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}\.code")

lock = threading.RLock()
"""Held while anything is built or compiled, so that no two threads do the same."""
_kept: OrderedDict[Hashable, object] = OrderedDict()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lock.acquire,
        after_in_parent=lock.release,
        after_in_child=lock._at_fork_reinit,  # type: ignore[attr-defined]
    )


def cached(key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this key, shared by the whole process. The least recently used go."""
    with lock:
        if key not in _kept:
            _kept[key] = build()
            if len(_kept) > MAX_KEPT:
                _kept.popitem(last=False)
        _kept.move_to_end(key)
        return cast(T, _kept[key])


def folder() -> Path | None:
    """`MOTES_CACHE_DIR` if it is set, where empty means none, or else the user's cache folder."""
    if "MOTES_CACHE_DIR" in os.environ:
        return Path(os.environ["MOTES_CACHE_DIR"]) if os.environ["MOTES_CACHE_DIR"] else None
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    chosen = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    home = Path(os.path.expanduser(chosen or usual))
    return home / "motes" if home.is_absolute() else None


def read(key: str) -> bytes | None:
    path = _path_of(key)
    with suppress(OSError):
        data = b"" if path is None else path.read_bytes()
        if data[:_CHECKSUM] == sha256(data[_CHECKSUM:]).digest():
            return data[_CHECKSUM:]
    return None


def write(key: str, code: bytes) -> None:
    path = _path_of(key)
    if path is None:
        return
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary = path.with_stem(os.urandom(32).hex())
        temporary.write_bytes(sha256(code).digest() + code)
        temporary.replace(path)
        # A full cache is slow to go through, so one write in 32 trims a sixteenth of it.
        if int(path.stem, 16) % 32 == 0:
            trim(path.parent, path.stem[0])


def trim(place: Path, prefix: str = "") -> None:
    """Removes the oldest entries beyond the limit, and no file that is not an entry.

    With a `prefix` of hex digits, the entries that begin so are held to their share of the limit.
    """
    names = [name for name in os.listdir(place) if name.startswith(prefix)]
    paths = [place / name for name in names if _ENTRY_NAME.fullmatch(name)]
    entries = [(path.stat(), path) for path in paths]
    room = MAX_BYTES // 16 ** len(prefix)
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        room -= status.st_size
        if room < 0:
            path.unlink(missing_ok=True)


def _path_of(key: str) -> Path | None:
    place = folder()
    return None if place is None else place / f"{sha256(key.encode()).hexdigest()}.code"
