import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motes.geometry.neighbours import NeighbourSearch, padded


def listed(points, radius, maximum, threads=1):
    """Each point's neighbours, by the caller's own indices."""
    near = NeighbourSearch(points.shape[1], radius, maximum, threads).among(padded(points))
    lists = [near.order[row[:count]] for row, count in zip(near.table, near.counts, strict=True)]
    return [sorted(lists[place]) for place in np.argsort(near.order)]


def by_brute_force(points, radius):
    squared = ((points[:, None] - points[None]) ** 2).sum(axis=2)
    np.fill_diagonal(squared, np.inf)
    return [list(np.flatnonzero(row <= np.float32(radius) ** 2)) for row in squared]


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    dimensions=st.sampled_from([2, 3]),
    count=st.integers(0, 300),
    radius=st.sampled_from([1e-3, 0.3, 1.0, 250.0]),
    widths=st.tuples(*[st.sampled_from([0, 0.5, 4, 30, 3000])] * 3),
    away=st.sampled_from([0, -7.5, 1e5]),
    is_on_lattice=st.booleans(),
)
def test_the_search_equals_brute_force(
    seed, dimensions, count, radius, widths, away, is_on_lattice
):
    places = np.random.default_rng(seed).uniform(-1, 1, (count, dimensions)) * widths[:dimensions]
    points = (((places.round() if is_on_lattice else places) + away) * radius).astype(np.float32)
    assert listed(points, radius, maximum=300) == by_brute_force(points, radius)


@pytest.mark.parametrize("far", [1e9, -3e38, np.inf, np.nan])
def test_a_point_flung_far_away_changes_nothing(far):
    points = np.random.default_rng(0).uniform(-3, 3, (200, 3)).astype(np.float32)
    flung = np.concatenate([points, np.full((1, 3), far, np.float32)])
    assert listed(flung, 1.0, maximum=32) == [*by_brute_force(points, 1.0), []]


def test_the_lists_do_not_depend_on_the_threads():
    points = np.random.default_rng(0).uniform(0, 20, (8000, 3)).astype(np.float32)
    assert listed(points, 1.0, 32, threads=1) == listed(points, 1.0, 32, threads=3)


@pytest.mark.parametrize("count", [100, 200_000])
def test_a_crowd_at_one_point_is_sampled_and_counted(count):
    near = NeighbourSearch(3, 1.0, maximum=32).among(padded(np.ones((count, 3))))
    assert near.counts.max() == 32
    assert abs(near.counts * near.thinning / count - 1).max() < 0.02
    assert not (near.table[:, : near.counts.min()] == np.arange(count)[:, None]).any()
