from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import run
from motes.geometry.neighbours import Neighbours, NeighbourSearch
from motes.geometry.quads import padded
from motes.geometry.scratch import Scratch


@struct
class Crowd(Struct):
    """Points, and room for a copy of what a search finds."""

    order: Annotated[np.ndarray, np.int32]
    points: Annotated[np.ndarray, np.float32, (-1, 4)]
    table: Annotated[np.ndarray, np.uint32, (-1, -1)]
    counts: Annotated[np.ndarray, np.int32]
    thinning: Annotated[np.ndarray, np.float32]


def search_and_copy(search: NeighbourSearch, crowd: Crowd, scratch: Scratch, threads: int):
    near = yield from search.among(crowd.points, scratch, threads)
    crowd.order[:], crowd.counts[:], crowd.thinning[:] = near.order, near.counts, near.thinning
    for i in range(len(near.order)):
        crowd.table[i] = near.table[i]


def searched(points, radius, maximum, threads=1):
    (count, dimensions), table = points.shape, np.zeros((len(points), maximum), np.uint32)
    order, counts = np.zeros((2, count), np.int32)
    near = Neighbours(order, padded(points), table, counts, np.zeros(count, np.float32))
    search = NeighbourSearch(dimensions=dimensions, radius=radius, maximum=maximum)
    run(code_of(search_and_copy), (search, Crowd(**near._asdict()), Scratch(), threads))
    return near


def listed(points, radius, maximum, threads=1):
    """Each point's neighbours, by the caller's own indices."""
    near = searched(points, radius, maximum, threads)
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
    near = searched(np.ones((count, 3)), 1.0, maximum=32)
    assert near.counts.max() == 32
    assert abs(near.counts * near.thinning / count - 1).max() < 0.02
    assert not (near.table[:, : near.counts.min()] == np.arange(count)[:, None]).any()
