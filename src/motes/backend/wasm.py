"""Moves structs and their code to WebAssembly: one module, and an image of its memory.

The module is LLVM's object file, which runs as it is, so no linker is needed. Its host supplies
`env.__linear_memory`, `env.__stack_pointer` and `env.__indirect_function_table`, puts the export
named "1" at index 1 of that table and so on, and answers `requests` as Python's `run` does.
"""

import ctypes
from collections.abc import Sequence

import llvmlite.binding as llvm
import numpy as np

from motes.backend.blocks import SLOT_BYTES, HostObject, Memory, address_of, reachable, size_of
from motes.backend.code import Code
from motes.backend.ir import Effort, Module
from motes.backend.jit import prepared
from motes.backend.targets import WASM

IMAGE_START = 1 << 20
"""The address of the image. Below it lie the module's constants, and the stack, growing down."""
_ALIGNMENT = 64
_HEADER_BYTES, _CUSTOM_SECTION = 8, 0


def compile_wasm(codes: Sequence[Code]) -> bytes:
    """A module that exports each entry point under its place in that list, counted from 1."""
    source = Module(WASM)
    for number, code in enumerate(codes, 1):
        code.write_into(source, f"entry.{number}").attributes += f' "wasm-export-name"="{number}"'
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module, machine = prepared(str(source), WASM, Effort.FULL, llvm.create_context())
    return _without_custom_sections(machine.emit_object(module))


class MemoryImage:
    """A copy of all the memory that some structs lead to, with its addresses moved.

    The address of a `Code`'s machine code becomes its place in `codes`, counted from 1.
    """

    def __init__(self, roots: Sequence[Memory]) -> None:
        memories = reachable(roots)
        self.codes = [memory for memory in memories if isinstance(memory, Code)]
        self.data = bytearray()
        self._shifts: dict[int, int] = {}
        end = shift = -1
        # Arrays may be views of one another or of a struct, and what overlaps must go on doing so.
        for memory in sorted(memories, key=address_of):
            start, size = address_of(memory), size_of(memory)
            if start > end:
                self.data += bytes((start - len(self.data)) % _ALIGNMENT)
                end, shift = start, IMAGE_START + len(self.data) - start
            if start + size > end:
                self.data += ctypes.string_at(end, start + size - end)
                end = start + size
            self._shifts[id(memory)] = shift
        self._memories = memories  # Their ids must not be used again.
        for memory in memories:
            self._relocate(memory)

    def address_of(self, memory: Memory) -> int:
        return address_of(memory) + self._shifts[id(memory)]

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
