"""The tree and the clearance grid against trimesh's brute force."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from motes.backend.scalar import bound
from motes.geometry.bvh import tree_of
from motes.geometry.bvh_layout import leaf_range
from motes.geometry.clearance import clearance_of
from motes.geometry.points import column_of
from motes.geometry.surfaces import MESH, Surface, packed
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
    trees = tree_of(soup(seed + 1, 5)[1]), tree_of(corners)
    surfaces = packed([Surface(MESH, tree=tree) for tree in trees])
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


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_the_clearance_never_exceeds_the_true_distance(seed, count):
    random, corners = soup(seed, count)
    grid, points = clearance_of(corners), random.normal(size=(200, 3)) * 2
    cells = np.clip((points - grid.low) // grid.cell, 0, np.subtract(grid.distances.shape, 1))
    assert (grid.distances[tuple(cells.astype(int).T)] <= distances(corners, points) + 1e-5).all()


def test_the_middle_of_a_hollow_mesh_is_known_to_be_clear():
    grid = clearance_of(trimesh.creation.icosphere(4).triangles.astype(np.float32))
    assert grid.distances[tuple(side // 2 for side in grid.distances.shape)] > 0.3


def test_thousands_of_equal_triangles_each_get_one_place():
    nodes = tree_of(np.tile(np.eye(3), (5000, 1, 1))).nodes
    leaves = sorted(leaf_range(link) for link in nodes["links"].ravel() if link < 0)
    assert [n for leaf in leaves for n in range(*leaf)] == list(range(5000))
