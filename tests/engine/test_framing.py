import numpy as np
import pytest
from running import after, lone

import motes as m
from motes.engine.view import view_of
from motes.raster.lens import camera_lens


@pytest.mark.parametrize(
    "fields",
    [
        {"rate": 5000, "speed": 8, "spread": 15, "lifetime": 1.6, "forces": m.Gravity()},
        {"burst": 300, "speed": 400, "spread": 180, "lifetime": 0.3, "position": (900, 0, -50)},
        {"rate": 100, "position": ["3 * t", 0, 0]},
    ],
)
def test_the_automatic_camera_holds_the_whole_effect_and_little_else(fields):
    sim = lone(**fields)
    camera = view_of(sim).camera
    places = np.concatenate([after(sim, 0.05).position for _ in range(100)])
    pixels = camera_lens((100, 100), camera).project(places)[:, :2]
    assert ((pixels > 0) & (pixels < 100)).all(axis=1).mean() > 0.995
    assert np.ptp(pixels, axis=0).max() > 50
    assert view_of(sim).camera == camera
