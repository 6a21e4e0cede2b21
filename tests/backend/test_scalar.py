"""Compiled scalar code must give what Python gives for the same function."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import pytest

from motes.backend.hints import list_lanes
from motes.backend.scalar import bound

ENTRY = np.dtype([("count", np.int32), ("weights", np.float32, 2), ("total", np.float64)])
OFFSETS = (0.5, -2.0, 7.0)


class Pair(NamedTuple):
    low: float
    high: float


def ordered(a, b):
    if a > b:
        a, b = b, a
    return Pair(a, b)


def halvings(n):
    steps = 0
    while n > 1:
        n = n >> 1 if n & 1 == 0 else 3 * n + 1
        steps += 1
        if steps == 40:
            break
    return steps


def work(table, entries, limits, start, stop):
    for row in range(start, stop):
        entry = entries[row]
        if not limits.low < table[row, 0] <= limits.high or row == 3:
            continue
        low, high = ordered(table[row, 0], table[row][1])
        for offset in OFFSETS:
            entry.total += max(low + offset, -high, 0.0) / len(table)
        entry.count = halvings(abs(int(100 * low))) ^ row
        entry.weights[row & 1] = sqrt(abs(high)) * OFFSETS[min(row, 2)] + (low < 0 and high > 0)


def test_native_code_matches_python():
    table = np.random.default_rng(0).normal(size=(50, 2))
    native, plain = np.zeros(50, ENTRY), np.zeros(50, ENTRY).view(np.recarray)
    bound(work, table, native, Pair(-1.0, 1.5))(1, 48)
    work(table, plain, Pair(-1.0, 1.5), 1, 48)
    assert native.tobytes() == plain.tobytes()
    assert np.count_nonzero(native["count"]) > 30


def listing(records, small, listed, start, stop):
    count = 0
    for row in range(start, stop):
        holds = ~(abs(records[row].lanes - 0.5) > np.maximum(records[row].lanes * 0.1, 0.2))
        count = list_lanes(listed, count, 8 * row + int(small[row]), holds)
    listed[len(listed) - 1] = count


def test_lanes_and_unsigned_numbers_match_python():
    random = np.random.default_rng(0)
    records = random.random(800, np.float32).view([("lanes", np.float32, 8)])
    small, (native, plain) = random.integers(256, size=100, dtype=np.uint8), np.zeros((2, 809), int)
    bound(listing, records, small, native)(0, 100)
    listing(records.view(np.recarray), small, plain, 0, 100)
    assert native[-1] == plain[-1] > 200
    assert np.array_equal(native[: native[-1]], plain[: plain[-1]])


def narrowing(out, start, stop):
    total = 0
    total += 0.5
    out[0] = total


def comprehending(out, start, stop):
    out[0] = [n for n in range(stop)][start]  # noqa: C416


def striding(out, start, stop):
    for row in range(start, stop, 2):
        out[row] = 1


def finishing(out, start, stop):
    while start < stop:
        break
    else:
        out[0] = 1


def naming(out, start, stop):
    out[0] = max(start, stop, key=abs)


@pytest.mark.parametrize("function", [narrowing, comprehending, striding, finishing, naming])
def test_what_would_differ_from_python_is_refused(function):
    with pytest.raises(TypeError, match="cannot"):
        bound(function, np.zeros(1))


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        bound(narrowing, np.zeros(8)[::2])
