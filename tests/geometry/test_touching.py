"""The tree and the clearance grid against trimesh's brute force."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from motes.backend.functions.entries import bound
from motes.geometry.bvh import tree_of
from motes.geometry.distance_grid import is_clear
from motes.geometry.points import column_of
from motes.geometry.sphere_cast import Sweep, first_touch, nearest
from motes.geometry.surfaces import MESH, Surface, mesh_of, packed


def soup(seed, count):
    random = np.random.default_rng(seed)
    sizes = random.choice([0.02, 0.3, 2], (count, 1, 1))
    corners = random.normal(size=(count, 1, 3)) + sizes * random.normal(size=(count, 3, 3))
    return random, corners.astype(np.float32)


def meshes(*corners):
    return packed([Surface(MESH, mesh=mesh_of(each)) for each in corners])


def distances(corners, points):
    pairs = np.repeat(points, len(corners), axis=0)
    closest = trimesh.triangles.closest_point(np.tile(corners, (len(points), 1, 1)), pairs)
    return np.linalg.norm(closest - pairs, axis=1).reshape(len(points), -1).min(axis=1)


def ask(surfaces, scale, starts, ways, radius, found, start, stop):
    for row in range(start, stop):
        sweep = Sweep(column_of(starts, row), column_of(ways, row), radius, 1e-9)
        found[0, row] = first_touch(surfaces, 1, scale, sweep).share
        found[1, row] = nearest(surfaces, 1, scale, sweep.start, 1e9)[0]


@given(st.integers(0, 10**6), st.integers(1, 80), st.sampled_from([1e-4, 0.2]))
def test_sweeps_and_distances_equal_brute_force(seed, count, radius):
    random, corners = soup(seed, count)
    scale = tuple(random.uniform(0.5, 2, 3).tolist())
    surfaces = meshes(soup(seed + 1, 20)[1], corners)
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


def clear(surfaces, starts, ways, gaps, found, start, stop):
    for row in range(start, stop):
        found[row] = is_clear(surfaces, 0, column_of(starts, row), column_of(ways, row), gaps[row])


def are_clear(corners, starts, ways, gaps):
    found = np.empty(len(starts), bool)
    bound(clear, meshes(corners), starts.T.copy(), ways.T.copy(), gaps, found)(0, len(starts))
    return found


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([0, 0.1, 1]))
def test_no_path_that_comes_within_the_gap_is_cleared(seed, count, speed):
    random, corners = soup(seed, count)
    points = corners[random.integers(count, size=200), 0] + random.normal(size=(200, 3)) * 0.15
    ways, shares = random.normal(size=(200, 3)) * speed, random.random(200)
    starts = points - ways * shares[:, None]
    assert not are_clear(corners, starts, ways, distances(corners, points) + 1e-6).any()


@pytest.mark.parametrize("height", [-0.03, 0.02])
def test_paths_that_skim_a_smooth_mesh_are_known_to_be_clear(height):
    ball = trimesh.creation.icosphere(4)
    ways = 0.05 * np.cross(ball.vertices, (0.6, 0.0, 0.8))
    starts = ball.vertices * (1 + height) - ways / 2
    assert are_clear(ball.triangles, starts, ways, np.full(len(ways), 1e-3)).mean() > 0.99


@pytest.mark.parametrize("distance", [0, 1e4])
@pytest.mark.parametrize("reach", [0.01, 1e3])
def test_no_ray_slips_between_triangles(distance, reach):
    ball = trimesh.creation.icosphere(3)
    corners = (ball.triangles + distance).astype(np.float32)
    aims = np.vstack([corners[:, 0], corners[:, :2].mean(axis=1, dtype=float)])
    ways = reach * (distance - aims + np.random.default_rng(0).uniform(-0.3, 0.3, aims.shape))
    shares, _ = found = np.empty((2, len(aims)))
    path = (aims - ways).T.copy(), ways.T.copy()
    bound(ask, meshes(corners[:1], corners), (1.0, 1.0, 1.0), *path, 1e-8, found)(0, len(aims))
    assert shares.max() <= 1


@pytest.mark.parametrize("count", [0, 1, 8, 9, 64, 65, 5000])
@pytest.mark.parametrize("spread", [0, 1])
def test_each_triangle_gets_one_place_even_if_all_share_a_centre(count, spread):
    sizes = np.arange(1.0, count + 1)
    corners = sizes[:, None, None] * [(1, 0, 0), (0, 1, 0), (spread - 1, -1, 0)]
    placed = tree_of(corners).leaves["a"][:, 0].ravel()
    assert np.array_equal(np.sort(placed[:count]), sizes)
    assert np.isnan(placed[count:]).all()
