"""Compiles plain Python functions that branch and loop over numbers, tuples and arrays.

The swept resolver is some hundred small functions. Numba takes half a minute over them, because it
optimises each again inside every caller. Here they become one module, optimised once.

Floats are 64 bits wide and whole numbers too, whatever an array holds. A variable keeps the type
that it is first given. A small `np.empty` lives on the stack. No index is checked, and a negative
one does not count from the end. `int` needs a finite number, and `and` and `or` give conditions.
A record's row of float32s is a vector, on which arithmetic works lane by lane.

The same functions also run as ordinary Python, for debugging.
"""

import ctypes
import inspect
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir

from motes.backend import jit
from motes.backend.llvm import F64, I1, I64, POINTER
from motes.backend.scalar.translation import call
from motes.backend.scalar.values import Array, load_slots, rebuilt

__all__ = ["bound"]


def bound(function: Callable[..., None], *args: Any) -> Callable[[int, int], None]:
    """Gives `function(*args, start, stop)` as native code that releases the GIL.

    The arguments are numbers, C-contiguous arrays, and tuples of those.
    """
    numbers: list[float] = []
    kinds: list[Any] = []
    _flatten(args, numbers, kinds)
    signature = tuple(kinds)
    native, layout = jit.cached((function, signature), lambda: _compiled(function, signature))
    block = layout.pack(*numbers)

    def run(start: int, stop: int, _kept_alive: Any = args) -> None:
        native(block, start, stop)

    return run


def _flatten(value: Any, numbers: list[float], kinds: list[Any]) -> None:
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("native code needs contiguous arrays")
        numbers += (value.ctypes.data, *value.shape)
        kinds.append((value.dtype, value.ndim))
    elif isinstance(value, tuple):
        kinds.append((type(value), len(value)))
        for part in value:
            _flatten(part, numbers, kinds)
    else:
        numbers.append(value)
        kinds.append(float if isinstance(value, float) else int)


def _compiled(function: Callable[..., None], kinds: tuple[Any, ...]) -> tuple[Any, struct.Struct]:
    codes: list[str] = []
    like = _example(list(reversed(kinds)), codes)

    def write_ir() -> str:
        entry = ir.Function(ir.Module(), ir.FunctionType(I1, [POINTER, I64, I64]), "run")
        builder = ir.IRBuilder(entry.append_basic_block())
        block, start, stop = entry.args
        call(builder, function, [*load_slots(builder, block, like), start, stop], {})
        builder.ret(I1(0))
        return str(entry.module)

    # A function from outside motes is not in the package's digest.
    key = f"{function.__qualname__} {kinds} {Path(inspect.getfile(function)).read_bytes()!r}"
    library = jit.library_for(key, write_ir, optimize=True)
    native = library.function("run", None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)
    return native, struct.Struct("=" + "".join(codes))


def _example(kinds: list[Any], codes: list[str]) -> Any:
    """Undoes `_flatten` with a stand-in for each number, and notes how to pack those."""
    kind = kinds.pop()
    if not isinstance(kind, tuple):
        codes.append("d" if kind is float else "q")
        return F64(0) if kind is float else I64(0)
    what, count = kind
    if isinstance(what, np.dtype):
        codes.append("Q" + "q" * count)
        return Array(ir.Constant(POINTER, None), (I64(0),) * count, what)
    return rebuilt(what, [_example(kinds, codes) for _ in range(count)])
