import numpy as np
import pytest
from raster.drawing import light, one

import motes as m

DOT = one(m.Sprite(size=1, mask="disc"), (0, 0, 0))


@pytest.mark.parametrize("field", ["fov", "height"])
def test_a_view_that_a_formula_closes_is_the_narrowest_one(field):
    assert light(DOT, camera=m.Camera((0, 0, 5), **{field: "40 * t"})).min() > 0.9


def test_a_view_never_opens_so_far_that_it_turns_over():
    above = one(m.Sprite(size=100, mask="disc"), (0, 300, 0))
    rows, _ = np.nonzero(light(above, camera=m.Camera((0, 0, 5), fov="200 + t")))
    assert len(rows) and rows.max() < 48


@pytest.mark.parametrize(
    "wrong", [{"position": (0, "1 / t", 5)}, {"look_at": ("log(t)", 0, 0)}, {"fov": "1 / t"}]
)
def test_a_camera_that_is_not_finite_is_named(wrong):
    with pytest.raises(m.EffectError, match=f"camera.{next(iter(wrong))}: must be finite"):
        light(DOT, camera=m.Camera(**wrong))
