"""The one decorator for Numba loops. Only lazily imported `_kernels` modules import this."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles on first use, releases the GIL, and caches on disk where that can be written.

    A kernel calls only kernels of its own file, because Numba's cache misses edits elsewhere.
    It allocates nothing, and so does without reference counts, which cost more than its arithmetic.
    """
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Any:
    """As `compiled`, for a small helper that must melt into its callers."""
    return _compile(function, forceinline=True)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    options |= {"nogil": True, "_nrt": False}
    try:
        return numba.njit(function, error_model="numpy", cache=True, **options)
    except RuntimeError:  # No folder for the cache can be written.
        return numba.njit(function, error_model="numpy", **options)
