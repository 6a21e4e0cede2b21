"""The native back end: picks a program's loop, and compiles it or finds it compiled."""

import ctypes
from typing import Any

from motes.backend import jit
from motes.backend.arguments import Arguments
from motes.backend.loop import Loop
from motes.backend.sparse_loops import DeferringLoop, ListingLoop, is_worth_deferring
from motes.formula.program import Program


def native_function(program: Program, arguments: Arguments, is_tally_rare: bool) -> Any:
    """`function(arguments.address, start, stop)` runs those rows and returns the tally."""
    loop = DeferringLoop if is_tally_rare and is_worth_deferring(program) else Loop
    loop = loop if program.listing is None else ListingLoop
    key = f"{program.structure} {loop.__name__} {jit.LANES} {jit.CAN_ROUND}"

    def build() -> Any:
        library = jit.library_for(key, lambda: str(loop(program, arguments, jit.LANES).module))
        return library.function("run", ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 2)

    return jit.cached(key, build)
