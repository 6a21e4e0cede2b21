"""A least-recently-used cache of what was read from files, checked against their timestamps."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from pathlib import Path
from typing import Any, Protocol, TypeVar, TypeVarTuple

from motes.base.files import FilePath

MAX_BYTES = 512 << 20
MAX_FILES = 64


class _Measured(Protocol):
    """A value that knows its size in memory."""

    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=_Measured)
Options = TypeVarTuple("Options")

_kept: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.Lock()


def stamp(path: FilePath) -> Hashable:
    """A value that changes whenever the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None  # Whoever reads the file says what is wrong with it.
    return os.path.abspath(path), status.st_mtime_ns, status.st_size


def cached_by_file(
    read: Callable[[Path, *Options], T], others: Callable[[Path], list[Path]] = lambda _: []
) -> Callable[[FilePath, *Options], T]:
    """Decorates a reader with the cache. Its results are shared, so callers must not change them.

    `others` lists the further files that it reads for a path.
    """

    @wraps(read)
    def read_once(path: FilePath, *options: *Options) -> T:
        key = read, options, stamp(path), *map(stamp, others(Path(path)))
        with _lock:
            if key in _kept:
                _kept.move_to_end(key)
                return _kept[key]
        result = read(Path(path), *options)
        with _lock:
            _kept[key] = result
            while len(_kept) > 1 and _is_overfull():
                _kept.popitem(last=False)
        return result

    return read_once


def _is_overfull() -> bool:
    return len(_kept) > MAX_FILES or sum(kept.nbytes for kept in _kept.values()) > MAX_BYTES
