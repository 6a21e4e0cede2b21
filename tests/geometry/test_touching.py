"""The tree and the clearance grid against trimesh's brute force."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from motes.backend.scalar import bound
from motes.geometry.bvh import tree_of
from motes.geometry.bvh_layout import leaf_range
from motes.geometry.clearance import grid_of, is_clear_of_mesh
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


def clear(surfaces, points, gaps, found, start, stop):
    form = surfaces.forms[0]
    for row in range(start, stop):
        point = column_of(points, row)
        found[row] = is_clear_of_mesh(surfaces, form, grid_of(form), point, gaps[row])


def are_clear(corners, points, gaps):
    found = np.empty(len(points), bool)
    bound(clear, packed([mesh_of(corners)]), points.T.copy(), gaps, found)(0, len(points))
    return found


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_no_point_is_called_clear_by_more_than_its_true_distance(seed, count):
    random, corners = soup(seed, count)
    points = corners[random.integers(count, size=200), 0] + random.normal(size=(200, 3)) * 0.2
    assert not are_clear(corners, points, distances(corners, points) + 1e-6).any()


def test_points_a_little_off_a_mesh_are_known_to_be_clear():
    ball = trimesh.creation.icosphere(3)
    points = np.vstack([ball.vertices * 0.9, np.clip(ball.vertices * 1.1, -1, 1)])
    points = points[np.abs(np.linalg.norm(points, axis=1) - 1) > 0.09]
    assert are_clear(ball.triangles, points, np.full(len(points), 0.02)).all()


def test_thousands_of_equal_triangles_each_get_one_place():
    nodes = tree_of(np.tile(np.eye(3), (5000, 1, 1))).nodes
    leaves = sorted(leaf_range(link) for link in nodes["links"].ravel() if link < 0)
    assert [n for leaf in leaves for n in range(*leaf)] == list(range(5000))
