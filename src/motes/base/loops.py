"""The one decorator for Numba loops. Only lazily imported `_kernels` modules import this."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles on first use, releases the GIL, and caches on disk where that can be written.

    A kernel allocates nothing, and so does without reference counts, which cost more than its
    arithmetic. It may use functions and classes of other files, but not their constants.
    """
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Any:
    """As `compiled`, for a small helper that must melt into its callers."""
    return _compile(function, forceinline=True)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    # Numba's cache watches only the function's own file, but it keeps code by the function's name.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    options |= {"nogil": True, "_nrt": False}
    try:
        return numba.njit(function, error_model="numpy", cache=True, **options)
    except RuntimeError:  # No folder for the cache can be written.
        return numba.njit(function, error_model="numpy", **options)


@cache
def _fingerprint(name: str) -> str:
    """Of a module's source, and of that of each module in its package that it takes code from."""
    module, package = sys.modules[name], name.partition(".")[0]
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    homes = {getattr(thing, "__module__", name) for thing in vars(module).values()}
    for home in sorted(homes - {name, None}):
        if home.startswith(f"{package}."):
            digest.update(_fingerprint(home).encode())
    return digest.hexdigest()[:8]
