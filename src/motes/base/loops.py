"""The one decorator for Numba loops. Only lazily imported `_kernels` modules import this."""

from collections.abc import Callable
from typing import Any

import numba

from motes.base.version import package_digest

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles on first use, releases the GIL, and caches on disk where that can be written.

    A kernel allocates nothing, and so does without reference counts, which cost more than its
    arithmetic. It may use functions and classes of other files, but not their constants.
    """
    # Numba's cache watches only the function's own file, but it keeps code by the function's name.
    function.__qualname__ += f"_{package_digest()[:16]}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder for the cache can be written.
        return numba.njit(function, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """For a function that only kernels call. It melts into them, and is cached with them."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
