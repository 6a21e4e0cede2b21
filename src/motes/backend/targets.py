"""The machines that code is written for."""

from functools import cache
from typing import NamedTuple


class Target(NamedTuple):
    """A kind of processor, in LLVM's terms. Every target computes the same bits."""

    triple: str
    cpu: str
    features: str
    lanes: int
    """How many rows a graph's loop takes at once."""
    can_round: bool = True
    """False on an x86 with no instruction for floor, where LLVM would call the C library."""
    has_python: bool = True
    """Whether its host can compile code, and run a graph in NumPy, when it is asked to."""
    has_threads: bool = True
    """Without them, all of memory can be read, and what is read can be written back unharmed."""


WASM = Target(
    "wasm32-unknown-unknown",
    "generic",
    "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext",
    lanes=4,
    has_python=False,
    has_threads=False,
)


@cache
def host() -> Target:
    """The processor that this program runs on."""
    import llvmlite.binding as llvm

    features = llvm.get_host_cpu_features()
    return Target(
        llvm.get_process_triple(),
        llvm.get_host_cpu_name(),
        features.flatten(),
        lanes=16 if features.get("avx512f") else 8,
        can_round=features.get("sse4.1", True),
    )
