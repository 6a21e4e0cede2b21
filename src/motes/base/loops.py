"""The one decorator for Numba loops. Only lazily imported `_kernels` modules import this."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles on first use, releases the GIL, and caches on disk where that can be written.

    A kernel allocates nothing, and so does without reference counts, which cost more than its
    arithmetic. It may use functions and classes of other files, but not their constants.
    """
    # Numba's cache watches only the function's own file, but it keeps code by the function's name.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder for the cache can be written.
        return numba.njit(function, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """For a function that only kernels call. It melts into them, and is cached with them."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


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
