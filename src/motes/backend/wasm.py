"""Moves structs and their code to WebAssembly: one module, and an image of its memory.

The module is LLVM's object file, which runs as it is, so no linker is needed. Its host supplies
`env.__linear_memory`, `env.__stack_pointer` and `env.__indirect_function_table`, puts the export
named "1" at index 1 of that table and so on, and answers `requests` as Python's `run` does.
"""

import ctypes
from collections.abc import Sequence

import llvmlite.binding as llvm
import numpy as np

from motes.backend import code_cache
from motes.backend.blocks import SLOT_BYTES, HostObject, Memory, address_of, reachable, size_of
from motes.backend.code import Code
from motes.backend.ir import Effort, Module
from motes.backend.jit import prepared
from motes.backend.targets import WASM
from motes.base.version import package_digest

IMAGE_START = 1 << 20
"""The address of the image. Below it lie the module's constants, and the stack, growing down."""
_ALIGNMENT = 8
_HEADER_BYTES, _CUSTOM_SECTION = 8, 0


def compile_wasm(codes: Sequence[Code]) -> bytes:
    """A module that exports each entry point under its place in that list, counted from 1."""
    keys = [code.key for code in codes]
    key = f"{package_digest()} {llvm.llvm_version_info} {WASM} {keys}"
    if (made := code_cache.read(key)) is not None:
        return made
    source = Module(WASM)
    with code_cache.lock:
        for number, code in enumerate(codes, 1):
            entry = code.write_into(source, f"entry.{number}")
            entry.attributes += f' "wasm-export-name"="{number}"'
    for function in source.functions:  # The browser optimises it for speed again.
        function.attributes += " minsize optsize" * ("optnone" not in function.attributes)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module, machine = prepared(str(source), WASM, Effort.FULL, llvm.create_context())
    code_cache.write(key, made := _without_custom_sections(machine.emit_object(module)))
    return made


class MemoryImage:
    """A copy of all the memory that some structs lead to, with its addresses moved.

    The address of a `Code`'s machine code becomes its place in `codes`, counted from 1.
    """

    def __init__(self, roots: Sequence[Memory]) -> None:
        memories = reachable(roots)
        # Like pieces of code lie side by side, where they compress better.
        self.codes = sorted((x for x in memories if isinstance(x, Code)), key=_kind_of)
        self.memories = memories  # Their ids must not be used again.
        # Arrays may be views of one another or of a struct, and what overlaps must go on doing so.
        spans: dict[int, list[int]] = {}
        span = [0, 0]
        for memory in sorted(memories, key=address_of):
            start, size = address_of(memory), size_of(memory)
            if start >= span[1]:
                span = [start, start]
            span[1], spans[id(memory)] = max(span[1], start + size), span
        self.data, shifts = bytearray(), dict[int, int]()
        for memory in memories:
            start, end = span = spans[id(memory)]
            if id(span) not in shifts:
                shifts[id(span)] = IMAGE_START + len(self.data) - start
                self.data += ctypes.string_at(start, end - start) + bytes(
                    (start - end) % _ALIGNMENT
                )
        self._shifts = {id(memory): shifts[id(spans[id(memory)])] for memory in memories}
        for memory in memories:
            self._relocate(memory)

    def address_of(self, memory: Memory) -> int:
        return address_of(memory) + self._shifts[id(memory)]

    def blank(self, memory: Memory) -> None:
        """Leaves out what that memory holds."""
        start = self.address_of(memory) - IMAGE_START
        self.data[start : start + size_of(memory)] = bytes(size_of(memory))

    def _relocate(self, memory: Memory) -> None:
        if isinstance(memory, np.ndarray):
            return
        start, slots = self.address_of(memory) - IMAGE_START, size_of(memory) // SLOT_BYTES
        words = np.frombuffer(self.data, np.int64, slots, start)
        for slot, held in memory.held.items():
            words[slot] += self._shifts[id(held)]
        if isinstance(memory, HostObject):
            words[HostObject.fields["handle"].slot] = 0
        if isinstance(memory, Code):
            words[Code.fields["address"].slot] = 1 + self.codes.index(memory)


def _kind_of(code: Code) -> str:
    """A graph's kind of loop, or a kernel function's name."""
    return code.key if code.key.startswith("motes.") else code.key.rpartition(" ")[2]


def _without_custom_sections(module: bytes) -> bytes:
    """They hold symbols and relocations, which only a linker reads."""
    kept, at = bytearray(module[:_HEADER_BYTES]), _HEADER_BYTES
    while at < len(module):
        end, size, bits = at + 1, 0, 0
        while module[end - 1] & 0x80 or end == at + 1:  # The size is in LEB128.
            size, bits, end = size | (module[end] & 0x7F) << bits, bits + 7, end + 1
        if module[at] != _CUSTOM_SECTION:
            kept += module[at : end + size]
        at = end + size
    return bytes(kept)
