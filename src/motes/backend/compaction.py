"""Stream compaction: removes unwanted rows from a block of columns, in place and in order."""

import numpy as np

from motes.backend.functions.intrinsics import (
    compress,
    count_lanes,
    load_vector,
    store_vector,
    target_lanes,
)

NS_PER_ELEMENT = 0.4


def compact(block: np.ndarray, keep: np.ndarray, count: int, start: int, stop: int) -> None:
    """Moves those of the first `count` rows that `keep` marks to the front of these columns.

    `block` is (columns, rows) of four-byte whole numbers. It and `keep` have a multiple of 16 rows.
    Every row is written, and only the kept ones are stepped past, so writes never overtake reads.
    """
    for column in block[start:stop]:
        kept = 0
        if target_lanes() == 16:  # Only AVX-512 can compress a vector in one instruction.
            for row in range(0, count, 16):
                is_kept = load_vector(keep, row, 16)
                store_vector(column, kept, compress(load_vector(column, row, 16), is_kept))
                kept += count_lanes(is_kept)
        else:
            for row in range(count):
                column[kept] = column[row]
                kept += keep[row]
