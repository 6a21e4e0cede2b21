import math

import numpy as np
import pytest

import motes as m
import motes.gl
from motes.raster.gpu.game_camera import game_camera

LENS = np.array([[1.5, 0, 0.2, 0], [0, 2, 0, 0], [0, 0, -1.01, -0.4], [0, 0, -1, 0]])
VIEW = np.array([[0.8, 0, -0.6, 1], [0, 1, 0, -2], [0.6, 0, 0.8, -7], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("canvas", "arguments", "message"),
    [
        (None, {"offset": (1, math.nan)}, "offset: must be two finite numbers"),
        (None, {"zoom": 0}, "zoom: must be a number above 0"),
        (None, {"only": "particle"}, 'Did you mean "particles"'),
        (None, {"view": VIEW}, "projection: must be given too"),
        ((9, 9), {"view": VIEW, "projection": LENS}, "Place a canvas with offset and zoom"),
    ],
)
def test_a_mistake_is_named(canvas, arguments, message):
    with pytest.raises(m.EffectError, match=message):
        motes.gl.draw(m.Simulation(m.Effect(m.Emitter(), canvas=canvas)), **arguments)


@pytest.mark.parametrize(
    ("view", "projection", "message"),
    [
        (np.eye(3), LENS, "view: must be a 4 x 4 matrix"),
        (VIEW, "lens", "projection: must be a 4 x 4 matrix"),
        (VIEW * math.nan, LENS, "finite numbers"),
        (np.diag([1, 0, 1, 1]), LENS, "view: flattens the world"),
        (LENS, VIEW, "swapped"),
    ],
)
def test_a_matrix_that_is_no_camera(view, projection, message):
    with pytest.raises(m.EffectError, match=message):
        game_camera(view, projection, (64, 48))


@pytest.mark.parametrize(
    "change",
    [np.eye(4), np.diag([3, 3, 3, 1]), np.diag([1, 1, -1, 1]), np.eye(4)[[0, 2, 1, 3]]],
    ids=["plain", "scaled", "left-handed", "z up"],
)
def test_points_land_where_the_games_matrices_put_them(change):
    view, points = VIEW @ change, np.random.default_rng(0).uniform(-0.5, 0.5, (9, 3))
    proj, (a, b, _) = game_camera(view, LENS, (64, 48))
    x, y, z, w = LENS @ view @ np.vstack([points.T, np.ones(9)])
    across, down, depth = proj.project(points).T
    np.testing.assert_allclose([across, down], [(1 + x / w) * 32, (1 - y / w) * 24])
    np.testing.assert_allclose(a + b / depth, (1 + z / w) / 2)
