"""Hints to the compiler, which the rasteriser's kernel functions give as their first calls."""

from motes.backend.functions.library import emits
from motes.backend.tracing import FUSED


def fuse_arithmetic() -> None:
    """Lets products and sums fuse in the rest of the calling function, as suits pixels."""


emits(fuse_arithmetic)(lambda b: setattr(b, "float_flags", FUSED))


def keep_loops_rolled() -> None:
    """Stops LLVM from unrolling the calling function's loops, which slows those that are short."""


emits(keep_loops_rolled)(lambda b: setattr(b, "attributes", f"{b.attributes} optsize noinline"))
