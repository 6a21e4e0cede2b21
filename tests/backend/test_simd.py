"""Each SIMD instruction must do what its body says in NumPy."""

import numpy as np
import pytest

from motes.backend import code
from motes.backend.functions.entries import bound
from motes.backend.functions.intrinsics import store_vector
from motes.backend.functions.simd import (
    LANES,
    gather,
    lane_numbers,
    shuffle,
    splat,
    store_rows,
    truncated,
    vector,
)


def rows_of(width, count):
    rows = np.random.default_rng(width).random((count, width), np.float32)
    return rows.view([("row", np.float32, width)]).ravel()


def permute(source, indices, out, start, stop):
    width = len(source[0].row)
    rows, written = [x.view(np.float32).reshape(len(x), width) for x in (source, out)]
    for block in range(start, stop):
        parts = gather(rows, indices[block], width - 1)
        total = np.sum(parts[:1] * 2, axis=0)
        store_rows(written, block * LANES, np.stack((*parts[1:], total)))


@pytest.mark.parametrize("width", [2, 4, 6, 8])
def test_gathering_and_storing_rows_match_numpy(width):
    source, (native, plain) = rows_of(width, 50), rows_of(width, 48).reshape(2, 24)
    indices = np.random.default_rng(0).integers(50, size=(3, LANES), dtype=np.uint32)
    bound(permute, source, indices, native)(0, 3)
    permute(source.view(np.recarray), indices, plain, 0, 3)
    assert native.tobytes() == plain.tobytes()
    assert np.array_equal(native["row"][:, -2], 2 * source["row"][indices.ravel(), 0])


def build(numbers, out, start, stop):
    picked = gather(numbers, truncated(splat(0.6, LANES) * (lane_numbers(LANES) + start)))
    store_vector(out, 0, picked + shuffle(vector(1, 0.5, stop, numbers[0]), 3, 2, 1, 0, 0, 1, 2, 3))


def test_building_vectors_matches_numpy():
    numbers, (native, plain) = np.arange(3, 13, dtype=np.float32), np.zeros((2, LANES), np.float32)
    bound(build, numbers, native)(1, 7)
    build(numbers, plain, 1, 7)
    assert native.tolist() == plain.tolist() == [6, 11, 4.5, 6, 7, 6.5, 14, 10]


@pytest.mark.parametrize(("index", "room"), [(50, 8), (-1, 8), (0, 7)])
def test_the_checked_mode_checks_every_lane(index, room, monkeypatch):
    monkeypatch.setattr(code, "CHECKS_INDICES", True)
    indices = np.int32([[0, 0, 0, 0, 0, index, 0, 0]])
    with pytest.raises(IndexError, match=r"test_simd.py:\d+: index"):
        bound(permute, rows_of(4, 50), indices, rows_of(4, room))(0, 1)
