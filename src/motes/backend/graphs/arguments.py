"""The argument block of a compiled graph."""

import ctypes
from collections.abc import Mapping

import numpy as np

from motes.backend.blocks import ArgumentBlock, array_at
from motes.backend.uniforms import Uniforms
from motes.formula.program import Program

_SAME_BITS = {"uint32": np.int32, "bool": np.uint8}
"""Arrays of these types may stand in for those."""


class GraphArguments(ArgumentBlock):
    """A program's literals, and the addresses of its uniforms and arrays, as in `Program.slots`."""

    def __init__(self, program: Program, uniforms: Uniforms) -> None:
        super().__init__(len(program.literals) + len(program.slots))
        self.program, self._slots = program, program.slots
        self._tables, self._columns = program.inputs("lookup"), program.columns
        self._dtypes = self._tables | self._columns
        ctypes.memmove(self.words, program.literal_bytes, len(program.literal_bytes))
        for name in program.inputs("uniform"):
            self.point(self._slots["uniform", name], *uniforms.place_of(name))
        self._arrays: dict[str, np.ndarray] = {}
        self.rows = -1 if self._dtypes else 2**31
        """How many rows every column has, or -1 until all arrays are bound."""
        if uniforms.tables:
            self.bind(uniforms.tables)

    def bind(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Takes those of the arrays that the program names."""
        bound = self._arrays
        for name in self._dtypes:
            array = arrays.get(name)
            if array is not None and array is not bound.get(name):
                self.rows = -1
                self._bind_one(name, array)
        if self.rows < 0 and len(bound) == len(self._dtypes):
            self.rows = min([len(bound[name]) for name in self._columns], default=2**31)

    def unbound(self) -> list[str]:
        return [name for name in self._dtypes if name not in self._arrays]

    def read_back(self, rows: int) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """The uniforms and arrays that the slots point to now, whoever has set them."""
        words, slots = self.words, self._slots
        uniforms = {
            name: ctypes.c_double.from_address(words[slots["uniform", name]]).value
            for name in self.program.inputs("uniform")
        }
        arrays = {
            name: array_at(words[slots["column", name]], dtype, rows)
            for name, dtype in self._columns.items()
        }
        for name, dtype in self._tables.items():
            length = words[slots["last", name]] + 1
            arrays[name] = array_at(words[slots["lookup", name]], dtype, length)
        return uniforms, arrays

    def _bind_one(self, name: str, array: np.ndarray) -> None:
        dtype = self._dtypes[name]
        is_same_bits = dtype in _SAME_BITS and array.dtype == _SAME_BITS[dtype]
        is_flat = array.ndim == 1 and array.flags.c_contiguous
        if not (is_flat and (array.dtype == dtype or is_same_bits)):
            raise TypeError(f"{name} must be a flat, contiguous array of {dtype}")
        if name in self._columns:
            self.point(self._slots["column", name], array, array.ctypes.data)
        if name in self._tables:
            table = array if len(array) else np.zeros(1, dtype)
            self.point(self._slots["lookup", name], table, table.ctypes.data)
            self.words[self._slots["last", name]] = min(len(table), 2**31) - 1
        self._arrays[name] = array
