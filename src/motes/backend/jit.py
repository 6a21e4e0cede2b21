"""Compiles LLVM IR for this processor, and keeps the most recently used results."""

import ctypes
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import llvmlite.binding as llvm

from motes.backend import code_cache
from motes.base.version import package_digest

KEPT_LIBRARIES = 512

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
if sys.platform == "win32":
    # Code with a large stack frame calls this, and the JIT's linker does not find it alone.
    llvm.add_symbol(
        "__chkstk", ctypes.cast(ctypes.WinDLL("ntdll")["__chkstk"], ctypes.c_void_p).value
    )

CPU = llvm.get_host_cpu_name()
FEATURES = llvm.get_host_cpu_features()
LANES = 16 if FEATURES.get("avx512f") else 8
CAN_ROUND = FEATURES.get("sse4.1", True)
"""False on an x86 that has no instruction for floor, where LLVM would call the C library."""


class Library:
    """Machine code. It lives as long as this object."""

    def __init__(self, key: str, write_ir: Callable[[], str], optimize: bool) -> None:
        machine = llvm.llvm_version_info, sys.platform, CPU, FEATURES.flatten()
        key = f"{package_digest()} {machine} {optimize} {key}"
        with _compiling:
            code = code_cache.read(key)
            # A context of its own frees the module's types and constants along with it.
            self._context = llvm.create_context()
            module = llvm.parse_assembly(write_ir() if code is None else "", self._context)
            module.triple = llvm.get_process_triple()
            machine = llvm.Target.from_triple(module.triple).create_target_machine(
                cpu=CPU, features=FEATURES.flatten(), opt=2, jit=True
            )
            module.data_layout = str(machine.target_data)
            module.verify()
            if optimize and code is None:
                options = llvm.create_pipeline_tuning_options(speed_level=1)
                passes = llvm.create_pass_builder(machine, options)
                passes.getModulePassManager().run(module, passes)
            self._engine = llvm.create_mcjit_compiler(module, machine)
            self._engine.set_object_cache(
                lambda _, made: code_cache.write(key, made), lambda _: code
            )
            self._engine.finalize_object()
            self._engine.set_object_cache()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def function(self, name: str, result: Any, *arguments: Any) -> Any:
        """A ctypes function that releases the GIL, and keeps its code alive."""
        function: Any = ctypes.CFUNCTYPE(result, *arguments)(self.address(name))
        function.library = self
        return function

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit, the lock that Numba has given to llvmlite may be gone already.
        if hasattr(self, "_engine") and not is_exiting():
            self._engine.close()


def compile_module(ir_text: str, optimize: bool = False) -> Library:
    """`optimize` runs LLVM's passes first, which code that keeps variables in memory needs."""
    return library_for(ir_text, lambda: ir_text, optimize)


def library_for(key: str, write_ir: Callable[[], str], optimize: bool = False) -> Library:
    """Takes the code from the disk if it is there. With motes' source, the key settles the IR."""
    global compilations
    compilations += 1
    return Library(key, write_ir, optimize)


def cached(key: Hashable, build: Callable[[], Any]) -> Any:
    """What `build` gave for this key, shared by the whole process."""
    with _compiling:
        if key not in _cache:
            _cache[key] = build()
            if len(_cache) > KEPT_LIBRARIES:
                _cache.popitem(last=False)
        _cache.move_to_end(key)
        return _cache[key]


compilations = 0
"""How many modules this process has compiled or read from the disk."""
_cache: OrderedDict[Hashable, Any] = OrderedDict()
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling._at_fork_reinit,  # type: ignore[attr-defined]
    )
