"""The instructions that the rasteriser's kernel functions need besides the back end's own."""

import numpy as np

from motes.backend.functions.library import emits
from motes.backend.ir import F32, I32
from motes.backend.tracing import FUSED


def fuse_arithmetic() -> None:
    """Lets products and sums fuse in the rest of the calling function, as suits pixels."""


emits(fuse_arithmetic)(lambda b: setattr(b, "float_flags", FUSED))


def keep_loops_rolled() -> None:
    """Stops LLVM from unrolling the calling function's loops, which slows those that are short."""


emits(keep_loops_rolled)(lambda b: setattr(b, "attributes", f"{b.attributes} optsize noinline"))


def lane_numbers(lanes: int) -> np.ndarray:
    """The vector 0, 1, 2 and so on."""
    return np.arange(lanes, dtype=np.int32)


emits(lane_numbers)(lambda _, lanes: I32.of(range(lanes)))


def splat(constant: float, lanes: int) -> np.ndarray:
    """An f32 constant in every lane."""
    return np.full(lanes, constant, np.float32)


emits(splat)(lambda _, constant, lanes: F32.vector(lanes)(constant))
