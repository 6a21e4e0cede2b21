"""The tree and the clearance grid against trimesh's brute force."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from motes.backend.scalar import bound
from motes.geometry.bvh import tree_of
from motes.geometry.bvh_layout import leaf_range
from motes.geometry.clearance import doubtful_part
from motes.geometry.points import column_of
from motes.geometry.surfaces import mesh_of, packed
from motes.geometry.touching import Sweep, first_touch, nearest


def soup(seed, count):
    random = np.random.default_rng(seed)
    sizes = random.choice([0.02, 0.3, 2], (count, 1, 1))
    corners = random.normal(size=(count, 1, 3)) + sizes * random.normal(size=(count, 3, 3))
    return random, corners.astype(np.float32)


def distances(corners, points):
    pairs = np.repeat(points, len(corners), axis=0)
    closest = trimesh.triangles.closest_point(np.tile(corners, (len(points), 1, 1)), pairs)
    return np.linalg.norm(closest - pairs, axis=1).reshape(len(points), -1).min(axis=1)


def ask(surfaces, scale, starts, ways, radius, found, start, stop):
    for row in range(start, stop):
        sweep = Sweep(column_of(starts, row), column_of(ways, row), radius, 1e-9)
        found[0, row] = first_touch(surfaces, 1, scale, sweep).share
        found[1, row] = nearest(surfaces, 1, scale, sweep.start, 1e9)[0]


@given(st.integers(0, 10**6), st.integers(1, 60), st.sampled_from([1e-4, 0.2]))
def test_sweeps_and_distances_equal_brute_force(seed, count, radius):
    random, corners = soup(seed, count)
    scale = tuple(random.uniform(0.5, 2, 3).tolist())
    surfaces = packed([mesh_of(each) for each in (soup(seed + 1, 5)[1], corners)])
    starts, ways = random.normal(size=(2, 3, 12)) * 2
    shares, heights = found = np.empty((2, 12))
    bound(ask, surfaces, scale, starts, ways, radius, found)(0, 12)
    corners = corners * np.array(scale)
    assert np.abs(heights) == pytest.approx(distances(corners, starts.T), abs=1e-6)
    for start, way, share, height in zip(starts.T, ways.T, shares, heights, strict=True):
        if abs(height) > radius:
            path = distances(corners, start + np.linspace(0, min(share, 1), 30)[:, None] * way)
            assert path.min() > radius - 1e-6
            assert share > 1 or path[-1] == pytest.approx(radius, abs=1e-6)


def doubt(surfaces, starts, ways, gaps, found, start, stop):
    for row in range(start, stop):
        path = column_of(starts, row), column_of(ways, row)
        part = doubtful_part(surfaces, surfaces.forms[0], path[0], path[1], gaps[row])
        found[0, row], found[1, row] = part


def doubtful_parts(corners, starts, ways, gaps):
    found, surfaces = np.empty((2, len(starts))), packed([mesh_of(corners)])
    bound(doubt, surfaces, starts.T.copy(), ways.T.copy(), gaps, found)(0, len(starts))
    return found


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([0, 0.1, 1]))
def test_every_point_within_the_gap_is_in_the_doubtful_part(seed, count, speed):
    random, corners = soup(seed, count)
    points = corners[random.integers(count, size=200), 0] + random.normal(size=(200, 3)) * 0.15
    ways, shares = random.normal(size=(200, 3)) * speed, random.random(200)
    starts = points - ways * shares[:, None]
    since, until = doubtful_parts(corners, starts, ways, distances(corners, points) + 1e-6)
    assert ((since <= shares) & (shares <= until)).all()


@pytest.mark.parametrize("height", [-0.03, 0.02])
def test_paths_that_skim_a_smooth_mesh_are_known_to_be_clear(height):
    ball = trimesh.creation.icosphere(4)
    ways = 0.05 * np.cross(ball.vertices, (0.6, 0.0, 0.8))
    starts = ball.vertices * (1 + height) - ways / 2
    since, until = doubtful_parts(ball.triangles, starts, ways, np.full(len(ways), 1e-3))
    assert (since > until).mean() > 0.99


def test_thousands_of_equal_triangles_each_get_one_place():
    nodes = tree_of(np.tile(np.eye(3), (5000, 1, 1))).nodes
    leaves = sorted(leaf_range(link) for link in nodes["links"].ravel() if link < 0)
    assert [n for leaf in leaves for n in range(*leaf)] == list(range(5000))
