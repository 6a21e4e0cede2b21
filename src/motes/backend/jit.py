"""Compiles a module for this processor, and loads it."""

import ctypes
import sys
from collections.abc import Callable

import llvmlite.binding as llvm

from motes.backend import code_cache, targets
from motes.backend.blocks import Entry, entry_at
from motes.backend.ir import Effort, Module
from motes.backend.targets import Target
from motes.base.version import package_digest

compilations = 0
"""How many modules this process has compiled or read from the disk."""

_index_errors: list[str] = []


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)
def _note_index_error(place: bytes, index: int, length: int) -> None:
    if not _index_errors:
        _index_errors.append(f"{place.decode()}: index {index} is outside a length of {length}")


llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
llvm.add_symbol("motes_index_error", ctypes.cast(_note_index_error, ctypes.c_void_p).value)
if sys.platform == "win32":
    # Code with a large stack frame calls this, and the JIT's linker does not find it alone.
    llvm.add_symbol(
        "__chkstk", ctypes.cast(ctypes.WinDLL("ntdll")["__chkstk"], ctypes.c_void_p).value
    )


def prepared(
    text: str, target: Target, effort: Effort, context: llvm.ContextRef
) -> tuple[llvm.ModuleRef, llvm.TargetMachine]:
    """Parses, checks and optimises a module, ready for its target's machine to compile."""
    module, is_light = llvm.parse_assembly(text, context), effort is Effort.LIGHT
    machine = llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=1 if is_light else 2, **_options(target)
    )
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    module.verify()
    if effort is not Effort.NONE:
        options = llvm.create_pipeline_tuning_options(speed_level=1)
        options.loop_vectorization = options.slp_vectorization = False
        builder = llvm.create_pass_builder(machine, options)
        (_light_passes() if is_light else builder.getModulePassManager()).run(module, builder)
    return module, machine


def _light_passes() -> llvm.ModulePassManager:
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    return passes


def _options(target: Target) -> dict[str, object]:
    return {"codemodel": "default"} if target is targets.WASM else {"jit": True}


class Library:
    """Owns the machine code of one entry point, which is read from the disk if it is there."""

    def __init__(
        self, key: str, write: Callable[[Module, str], object], effort: Effort, checks_indices: bool
    ) -> None:
        global compilations
        compilations += 1
        target, self._checks_indices = targets.host(), checks_indices
        key = (
            f"{package_digest()} {llvm.llvm_version_info} {target} {effort} {checks_indices} {key}"
        )
        code, source = code_cache.read(key), Module(target, checks_indices)
        if code is None:
            write(source, "run")
        # A context of its own frees the module's types and constants along with it.
        self._context = llvm.create_context()
        effort = effort if code is None else Effort.NONE
        module, machine = prepared(str(source), target, effort, self._context)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.set_object_cache(lambda _, made: code_cache.write(key, made), lambda _: code)
        self._engine.finalize_object()
        self._engine.set_object_cache()
        self.address = int(self._engine.get_function_address("run"))

    def entry(self) -> Entry:
        """A function that releases the GIL, and keeps this library alive."""
        function = entry_at(self.address)
        vars(function)["library"] = self

        def checked(address: int, start: int, stop: int) -> int:
            result = int(function(address, start, stop))
            if _index_errors:
                raise IndexError(_index_errors.pop())
            return result

        return checked if self._checks_indices else function

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit, llvmlite's lock may be gone already.
        if hasattr(self, "_engine") and not is_exiting():
            self._engine.close()
