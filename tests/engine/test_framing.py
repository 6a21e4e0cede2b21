import numpy as np
import pytest
from support.running import after, lone

import motes as m
from motes.engine.view import view_of
from motes.raster.projection import camera_projection


@pytest.mark.parametrize(
    "fields",
    [
        {"rate": 5000, "speed": 8, "spread": 15, "lifetime": 1.6, "forces": m.Gravity()},
        {"burst": 300, "speed": 400, "spread": 180, "lifetime": 0.3, "position": (900, 0, -50)},
        {"rate": 100, "position": ["3 * t", 0, 0]},
    ],
)
@pytest.mark.parametrize("size", [(160, 90), (90, 160)])
def test_the_automatic_camera_holds_the_whole_effect_and_little_else(fields, size):
    sim = lone(**fields)
    camera = view_of(sim).camera(size)
    places = np.concatenate([after(sim, 0.05).position for _ in range(100)])
    shares = camera_projection(size, camera).project(places)[:, :2] / size
    assert ((shares > 0) & (shares < 1)).all(axis=1).mean() > 0.995
    assert np.ptp(shares, axis=0).max() > 0.65
    assert view_of(sim).camera(size) == camera
