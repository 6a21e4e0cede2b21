"""A stable sort, for putting newborn rows in birth order."""

import numpy as np

from motes.backend.functions.requests import Buffer, Resumable, allocate

ITEM = np.dtype([("key", np.float64), ("row", np.uint32), ("index", np.uint32)])


def items_to_sort(scratch: Buffer, count: int) -> Resumable[np.ndarray]:
    """Room for so many items, and as many again for `sort_descending` to work in."""
    return (yield from allocate(scratch, ITEM, 2 * count))


def sort_descending(room: np.ndarray) -> np.ndarray:
    """Sorts the first half of the room by a natural merge sort, and returns the half that has them.

    Births come in a few runs that are in order already, so few passes are needed.
    """
    count = len(room) >> 1
    items, spare = room[:count], room[count:]
    while _run_end(items, 0) < count:
        start = 0
        while start < count:
            middle = _run_end(items, start)
            stop = _run_end(items, middle)
            left, right = start, middle
            for place in range(start, stop):
                takes_right = left == middle or (
                    right < stop and items[right].key > items[left].key
                )
                spare[place] = items[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
            start = stop
        items, spare = spare, items
    return items


def _run_end(items: np.ndarray, start: int) -> int:
    stop = min(start + 1, len(items))
    while stop < len(items) and items[stop].key <= items[stop - 1].key:
        stop += 1
    return stop


def sortable(key: float) -> float:
    """A share of a step, with NaN as 0, since a NaN would keep the runs from ever merging."""
    return key if key > 0.0 else 0.0
