"""A piece of native code: how to write it for any target, and its machine code for this one."""

import os
from collections.abc import Callable

from motes.backend.blocks import Entry, HostObject, struct
from motes.backend.code_cache import cached, lock
from motes.backend.ir import I64, POINTER, Builder, Effort, Module

CHECKS_INDICES = os.environ.get("MOTES_CHECK_INDICES", "") not in ("", "0")
"""Whether kernel functions check every index, which is slow. It is meant for tests."""


@struct
class Code(HostObject):
    """One entry point. It is compiled on first use, and lives as long as this object."""

    address: int = 0
    """Of its machine code, or 0 until it is loaded."""

    def __init__(self, key: str, write: Callable[[Builder], None], effort: Effort) -> None:
        super().__init__()
        self.key, self._write, self._effort = key, write, effort
        self.entry: Entry | None = None

    def write_into(self, module: Module, name: str) -> Builder:
        self._write(builder := Builder(module, name, (POINTER, I64, I64)))
        return builder

    def load(self) -> Entry:
        """Compiles it, or reads it from the disk. The result keeps the machine code alive."""
        if self.entry is None:
            from motes.backend import jit

            with lock:
                if self.entry is None:
                    library = jit.Library(self.key, self.write_into, self._effort, CHECKS_INDICES)
                    self.address, self.entry = library.address, library.entry()
        return self.entry


def code_for(key: str, write: Callable[[Builder], None], effort: Effort = Effort.NONE) -> Code:
    """The one `Code` of that key. With motes' own source, the key must settle all that is written.

    `write` fills in the entry function.
    """
    return cached((key, CHECKS_INDICES), lambda: Code(key, write, effort))
