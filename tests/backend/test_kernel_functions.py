"""A compiled kernel function must give what Python gives for the same function."""

import math
from collections.abc import Sequence
from math import sqrt
from types import SimpleNamespace
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from motes.backend import code
from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import Const, bound, code_of
from motes.backend.functions.intrinsics import append_lanes
from motes.backend.functions.requests import Buffer, allocate, load, parallel, request, resume, run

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
        count = append_lanes(listed, count, 8 * row + int(small[row]), holds)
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
    for row in range(0, stop, start):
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
    with pytest.raises(TypeError, match=r"test_kernel_functions.py:\d+: cannot"):
        bound(function, np.zeros(1))


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        bound(narrowing, np.zeros(8)[::2])


def whole_numbers(given, out, start, stop):
    for row in range(stop - 1, start - 1, -1):
        a, b, x = given[row, 0], given[row, 1], given[row, 0] / 8
        out[row, 0], out[row, 1] = a // b, a % b
        out[row, 2], out[row, 3], out[row, 4] = math.floor(x), math.ceil(x), round(x)


def test_division_and_rounding_are_pythons():
    given = np.array([(a, b) for a in range(-20, 21) for b in (-7, -1, 2, 5)])
    native, plain = np.zeros((2, len(given), 5), int)
    bound(whole_numbers, given, native)(0, len(given))
    whole_numbers(given, plain, 0, len(given))
    assert np.array_equal(native, plain)


def widths(single, double, start, stop):
    for row in range(start, stop):
        double[row, 0] = single[row] * 0.1 + single[row] / 3
        double[row, 1] = float(single[row]) * 0.1 + single[row] * double[row, 0]


def test_float32_stays_float32_as_in_numpy():
    single = np.random.default_rng(0).random(50, np.float32)
    native, plain = np.zeros((2, 50, 2))
    bound(widths, single, native)(0, 50)
    widths(single, plain, 0, 50)
    assert np.array_equal(native, plain)
    assert np.array_equal(native[:, 0], native[:, 0].astype(np.float32))


@struct
class Jar(Struct):
    beans: int = 0
    weights: Annotated[np.ndarray, np.float64]

    @property
    def weight(self):
        total = 0.0
        for weight in self.weights[: self.beans]:
            total += weight
        return total


@struct
class Shelf(Struct):
    jars: Sequence[Jar]
    spare: Jar | None = None
    room: Buffer
    weight: float = 0.0
    counting: code.Code


@request
class AskForBeans(NamedTuple):
    weight: float


def number_rows(out, scale, start, stop):
    for row in range(start, stop):
        out[row] = row * scale
    return stop - start


def count_rows(shelf: Shelf, rows: int, scale: Const):
    out = yield from allocate(shelf.room, np.int32, rows)
    return (yield from parallel(number_rows, (out, scale), 0, rows, 3, 1e4))


def refill(jar):
    jar.beans = yield AskForBeans(jar.weight)
    return jar.beans, jar.weight


def stock(shelf: Shelf, extra: float):
    total = 0
    for jar in shelf.jars:
        beans, weight = yield from refill(jar)
        total, shelf.weight = total + beans, shelf.weight + weight + extra
    yield from load(shelf.counting)
    total += yield from resume(shelf.counting, shelf, 1000)
    return total if shelf.spare is None else -1


def test_a_resumable_function_goes_on_after_each_request():
    jars = [Jar(beans=n, weights=np.array([1.0, 2, 4])) for n in (1, 3)]
    shelf, asked = Shelf(jars=jars, room=Buffer(), counting=code_of(count_rows, scale=7)), []

    def serve(wanted):
        asked.append(wanted.weight)
        return 2

    assert run(code_of(stock), (shelf, 0.25), SimpleNamespace(answer=serve)) == 1004
    assert (asked, shelf.weight, [jar.beans for jar in jars]) == ([1, 7], 6.5, [2, 2])
    assert np.array_equal(shelf.room.memory[:4000].view(np.int32), np.arange(1000) * 7)


def overrun(table, start, stop):
    table[1][start:stop][0] = 1


@pytest.mark.parametrize(("start", "stop"), [(-1, 2), (2, 2), (3, 5)])
def test_the_checked_mode_names_the_line_and_spares_the_memory(start, stop, monkeypatch):
    monkeypatch.setattr(code, "CHECKS_INDICES", True)
    table = np.zeros((3, 4))
    with pytest.raises(IndexError, match=r"test_kernel_functions.py:\d+: index"):
        bound(overrun, table)(start, stop)
    assert not table.any()
    bound(overrun, table)(3, 4)
    assert table[1, 3] == 1
