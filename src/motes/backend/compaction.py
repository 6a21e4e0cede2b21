"""Squeezes unwanted rows out of a block of columns, in place and in order."""

import ctypes
from typing import Any

import numpy as np

from motes.base.threads import split

_NS_PER_ELEMENT = 0.4
_WORTH_COMPILING = 4096

_HEAD = """
define void @squeeze(ptr %column, ptr %keep, i64 %count) nounwind {
entry:
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  %kept = phi i64 [0, %entry], [%kept_now, %loop]
  %from = getelementptr i32, ptr %column, i64 %row
  %to = getelementptr i32, ptr %column, i64 %kept
  %flag_at = getelementptr i8, ptr %keep, i64 %row
"""
# Both write every row and step past only the kept ones. Writes never overtake reads.
_ONE_ROW = """
  %flag = load i8, ptr %flag_at
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  %taken = zext i8 %flag to i64
  %next = add i64 %row, 1
"""
_SIXTEEN_ROWS = """
  %flags = load <16 x i8>, ptr %flag_at, align 1
  %mask = icmp ne <16 x i8> %flags, zeroinitializer
  %values = load <16 x i32>, ptr %from, align 4
  %packed = call <16 x i32> @llvm.x86.avx512.mask.compress.v16i32(
      <16 x i32> %values, <16 x i32> %values, <16 x i1> %mask)
  store <16 x i32> %packed, ptr %to, align 4
  %bits = bitcast <16 x i1> %mask to i16
  %wide = zext i16 %bits to i64
  %taken = call i64 @llvm.ctpop.i64(i64 %wide)
  %next = add i64 %row, 16
"""
_TAIL = """
  %kept_now = add i64 %kept, %taken
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %end
end:
  ret void
}
declare <16 x i32> @llvm.x86.avx512.mask.compress.v16i32(<16 x i32>, <16 x i32>, <16 x i1>)
declare i64 @llvm.ctpop.i64(i64)
"""


def squeeze(block: np.ndarray, keep: np.ndarray, count: int, threads: int, backend: str) -> None:
    """Moves those of the first `count` rows that `keep` marks to the front of each column.

    `block` is (columns, rows) of four-byte numbers. It and `keep` have a multiple of 16 rows.
    """
    if backend == "numpy" or count < _WORTH_COMPILING:
        kept = block.take(np.flatnonzero(keep[:count]), axis=1)
        block[:, : kept.shape[1]] = kept
        return
    assert block.shape[1] % 16 == 0 and count <= block.shape[1] == len(keep)
    function, flags = native_squeeze(), keep.ctypes.data

    def columns(start: int, stop: int) -> None:
        for column in block[start:stop]:
            function(column.ctypes.data, flags, count)

    split(columns, 0, len(block), threads, count * _NS_PER_ELEMENT)


def native_squeeze() -> Any:
    from motes.backend import jit

    def build() -> Any:
        library = jit.compile_module(
            _HEAD + (_SIXTEEN_ROWS if jit.LANES == 16 else _ONE_ROW) + _TAIL
        )
        return library.function("squeeze", None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)

    return jit.cached(("squeeze", jit.LANES), build)
