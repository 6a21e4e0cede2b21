"""The one block of memory through which native code finds a program's numbers and arrays."""

import ctypes
from collections.abc import Mapping

import numpy as np

from motes.formula.program import Program

SLOT_BYTES = 8


class Uniforms(dict[str, ctypes.c_double]):
    """Numbers by name, in cells that kernels read in place. A new cell holds 0."""

    def __missing__(self, name: str) -> ctypes.c_double:
        return self.setdefault(name, ctypes.c_double())


class Arguments:
    """A slot for each: the literals, then the address of each uniform and of each column, then
    each table's address followed by its last index."""

    def __init__(self, program: Program, uniforms: Uniforms) -> None:
        self._tables = program.inputs("lookup")
        self._columns = program.inputs("column") | program.outputs()
        self._cells = {name: uniforms[name] for name in program.inputs("uniform")}
        slots = [("uniform", name) for name in self._cells]
        slots += [("column", name) for name in self._columns]
        slots += [(role, name) for name in self._tables for role in ("lookup", "last")]
        self._slots = {slot: n for n, slot in enumerate(slots, len(program.literals))}
        self._block = (ctypes.c_uint64 * (len(program.literals) + len(slots)))()
        ctypes.memmove(self._block, program.literal_bytes, len(program.literal_bytes))
        for name, cell in self._cells.items():
            self._block[self._slots["uniform", name]] = ctypes.addressof(cell)
        self._dtypes = self._tables | self._columns
        self.address = ctypes.addressof(self._block)
        self.arrays: dict[str, np.ndarray] = {}
        self.rows = -1 if self._dtypes else 2**31
        """How many rows every column has, or -1 until all arrays are bound."""

    def slot(self, role: str, name: str) -> int:
        """Where a "uniform", "column", "lookup" or a table's "last" is in the block."""
        return self._slots[role, name]

    def bind(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Takes those of the arrays that the program names."""
        bound = self.arrays
        for name in self._dtypes:
            array = arrays.get(name)
            if array is not None and array is not bound.get(name):
                self.rows = -1
                self._point(name, array)
        if self.rows < 0 and len(bound) == len(self._dtypes):
            self.rows = min([len(bound[name]) for name in self._columns], default=2**31)

    def unbound(self) -> list[str]:
        return [name for name in self._dtypes if name not in self.arrays]

    def _point(self, name: str, array: np.ndarray) -> None:
        dtype = self._dtypes[name]
        is_same_bits = (dtype, array.dtype.char) in (("uint32", "i"), ("bool", "B"))
        is_flat = array.ndim == 1 and array.flags.c_contiguous
        if not (is_flat and (array.dtype == dtype or is_same_bits)):
            raise TypeError(f"{name} must be a flat, contiguous array of {dtype}")
        array = array.view(dtype) if is_same_bits else array
        if name in self._columns:
            self._block[self._slots["column", name]] = array.ctypes.data
        if name in self._tables:
            array = array if len(array) else np.zeros(1, dtype)
            self._block[self._slots["lookup", name]] = array.ctypes.data
            self._block[self._slots["last", name]] = min(len(array), 2**31) - 1
        self.arrays[name] = array
