import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from motes.geometry import outlines
from motes.geometry.alias import alias_table
from motes.geometry.chords import grid_points
from motes.geometry.contours import area_of_cells, area_of_triangles, surface_at_zero
from motes.geometry.polygons import triangulated
from motes.geometry.sweeps import FLAT, extrude
from motes.geometry.triangles import Triangles, from_corners

CUBE = np.array(trimesh.creation.box().triangles)


@given(st.lists(st.sampled_from([0, 1e-9, 0.5, 1, 1, 2, 3, 1e4]), min_size=1).filter(any))
def test_an_alias_table_gives_each_item_its_share(weights):
    keep, alias = alias_table(np.array(weights, float))
    keep = keep.clip(0, 1)
    shares = (keep + np.bincount(alias, 1 - keep, len(keep))) / len(keep)
    assert shares == approx(np.array(weights) / sum(weights), abs=1e-12)


@given(arrays(bool, 12))
def test_flipped_faces_are_turned_outward(flipped):
    cube = from_corners(np.where(flipped[:, None, None], CUBE[:, ::-1], CUBE))
    assert (cube.outward == np.where(flipped, -1, 1)).all()
    assert (cube.normals * cube.corners).sum(axis=2) == approx(0.5)


@pytest.mark.parametrize(
    ("other", "volume"),
    [
        (CUBE[:, ::-1] * 2, 56),
        (CUBE[:, ::-1] * 2 + 9, 72),
        (CUBE * 4 + (2, 0, 1), 104),
        (CUBE * 2, 64),
    ],
    ids=["cavity", "inverted neighbour", "overlap", "part inside"],
)
def test_the_volume_of_two_shells(other, volume):
    both = from_corners(np.r_[CUBE * 4, other])
    assert len(grid_points(both.corners + 0.5, both.outward)) == volume


def test_a_round_mesh_is_shaded_smooth():
    ball = trimesh.creation.icosphere(2)
    surface = Triangles(ball.vertices, ball.faces)
    assert surface.normals == approx(surface.corners, abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_any_level_has_the_area_and_volume_of_its_tiles(seed):
    grid = np.random.default_rng(seed).random((14, 20)) < 0.3 + seed / 14
    outline = outlines.around(area_of_cells(grid, 1))
    blocks = extrude(outline, FLAT, 0, 1)
    assert outlines.signed_areas(outline.triangles).sum() == grid.sum()
    assert blocks.is_closed
    assert len(grid_points(blocks.corners + 0.5, blocks.outward)) == grid.sum()


def test_a_ring_that_crosses_itself_is_filled_throughout():
    angles = np.arange(5) * 4 * np.pi / 5
    star = outlines.enclosed([np.stack([np.cos(angles), np.sin(angles)], axis=1)])
    inner_radius = np.cos(2 * np.pi / 5) / np.cos(np.pi / 5)
    assert star.area == approx(5 * inner_radius * np.sin(np.pi / 5))


@pytest.mark.parametrize("first", range(8))
@pytest.mark.parametrize("step", [1, -1])
def test_a_concave_face_keeps_its_area_and_its_side(first, step):
    ring = np.array([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], float)
    corners = np.roll(np.arange(8), first)[::step]
    faces = triangulated(np.insert(ring, 2, 0, axis=1), corners, np.array([8]))
    areas = outlines.signed_areas(ring[faces]) * step
    assert areas.min() >= 0 and areas.sum() == 7


def test_a_formula_keeps_its_sharp_corners():
    box = np.array([(-1.0,) * 3, (1.1,) * 3])
    cube = surface_at_zero(lambda points: np.abs(points).max(axis=1) - 0.5, box, 16)
    assert cube.is_closed and cube.areas.sum() == approx(6, rel=0.005)


def test_the_silhouette_of_a_fine_mesh():
    corners = np.array(trimesh.creation.icosphere(5).triangles)[..., :2]
    assert area_of_triangles(corners).area == approx(np.pi, rel=0.002)
