"""A stable radix sort, for drawing from back to front."""

import numpy as np

from motes.backend.functions.requests import Buffer, Resumable, allocate

_BITS = 11
_DIGITS = 1 << _BITS


def room_to_sort(memory: Buffer, count: int) -> Resumable[np.ndarray]:
    """Two halves, each a row of keys and a row of values, as uint32."""
    words = yield from allocate(memory, np.uint32, 4 * count)
    return words.reshape(2, 2, count)


def sorted_values(room: np.ndarray, count: int) -> np.ndarray:
    """The first so many values of the first half, in the rising order of their keys."""
    starts = np.empty(_DIGITS, np.uint32)
    for turn in range(3):
        keys, values, out = room[turn & 1, 0], room[turn & 1, 1], room[1 - (turn & 1)]
        starts[:], total, shift = 0, 0, turn * _BITS
        for n in range(count):
            starts[keys[n] >> shift & (_DIGITS - 1)] += 1
        for digit in range(_DIGITS):
            starts[digit], total = total, total + starts[digit]
        for n in range(count):
            key = keys[n]
            place = starts[key >> shift & (_DIGITS - 1)]
            starts[key >> shift & (_DIGITS - 1)] = place + 1
            out[0, place], out[1, place] = key, values[n]
    return room[1, 1, :count]
