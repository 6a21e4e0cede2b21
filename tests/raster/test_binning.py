"""Each tile lists exactly the splats that touch it, in the order of painting."""

import numpy as np
import pytest

from motes.raster.tiles.binning import CULLED, Bins


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_bins_match_a_search_of_every_splat(is_sorted, threads):
    chance, count, across, down = np.random.default_rng(0), 30_000, 8, 5
    left, right = np.sort(chance.integers(across, size=(2, count)), axis=0)
    top, bottom = np.sort(chance.integers(down, size=(2, count)), axis=0)
    is_drawn, bins = chance.random(count) < 0.9, Bins(across, down, is_sorted)
    bins.reserve(count)
    rectangles = left | right << 8 | top << 16 | bottom << 24
    bins.rectangles[:count] = np.where(is_drawn, rectangles, CULLED)
    order = chance.permutation(count) if is_sorted else np.arange(count)
    if is_sorted:
        bins.keys[order] = np.arange(count) << 32 | order

    assert bins.fill(count, threads) == bins.starts[-1]
    for tile, (y, x) in enumerate(np.ndindex(down, across)):
        touches = is_drawn & (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        listed = bins.entries[bins.starts[tile] : bins.starts[tile + 1]]
        assert np.array_equal(listed, order[touches[order]])
